"""`tapproof init`: writes a first journey that passes, and the files around it. It overwrites nothing."""

import asyncio
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from jinja2 import Template
from rich.console import Console

from agent_pod.authoring.checks import checkable_texts, visible_checks
from agent_pod.authoring.device import reading_session
from formats.journey_draft import JourneyDraft
from formats.secrets import Secrets
from protocol.errors import Undecided
from tapproof.commands.run import JourneySelection, RunOptions, run
from tapproof.project_files import JOURNEY_FOLDER, ignore_in_git
from tapproof.stepper import DraftPlanner, open_stepper
from tapproof.suite import outputs
from tapproof.suite.jobs import RunFlags
from tapproof.suite.worker_pool import AttemptPolicy
from tapproof.terminal import Terminal, print_line, styled

JOURNEY = Path(JOURNEY_FOLDER, "first.journey.yaml")
WORKFLOW = Path(".github/workflows/tapproof.yml")
RESULTS = Path("tapproof-results")
NAME = "The app opens"
DEMO_PORT = 8765
MAX_CHECKS = 3


def _demo_draft() -> JourneyDraft:
    program = "tapproof" if shutil.which("tapproof") else f"{shlex.quote(sys.executable)} -m tapproof"
    server = f"{program} demo --serve --port {DEMO_PORT}"
    return JourneyDraft.new({"name": NAME, "url": f"http://127.0.0.1:{DEMO_PORT}/", "server": server})


async def _first_checks(planner: DraftPlanner, draft: JourneyDraft, console: Console) -> list[str]:
    """Open the app twice, and check what it showed both times. A tip of the day would fail the next run."""
    job = planner.plan(draft)
    async with open_stepper(planner, job, lambda text: print_line(console, styled((text, "dim")))) as stepper:
        seen = []
        for _ in range(2):
            await stepper.start(job)
            await stepper.wait_for_load()
            screen = await stepper.device.peek()
            if screen.interruption or screen.away:
                reason = screen.interruption.reason if screen.interruption else screen.away
                raise Undecided(f"The app is not showing: {reason}.", "Nothing was written.")
            seen.append(checkable_texts(screen))
        steady = {text: element for text, element in seen[1].items() if text in seen[0]}
        checks = await visible_checks(reading_session(stepper.device), steady, screen)
    if not checks:
        raise Undecided("The first screen has no steady text to check.", "Record a journey with `tapproof studio`.")
    return [Secrets(job.secrets).mask_written(str(check)) for check in checks[:MAX_CHECKS]]


def _create(path: Path, text: str, console: Console) -> None:
    outputs.make_folder(path.parent)
    if path.exists() or path.is_symlink():
        print_line(console, styled((f"Kept     {path}", "dim")))
        return
    with outputs.writing(path), path.open("x", encoding="utf-8") as file:
        file.write(text)
    print_line(console, styled(("Created  ", "green"), str(path)))


def workflow_text(android: bool) -> str:
    # GitHub's own expressions are in double braces, so the template uses other marks.
    source = files("tapproof").joinpath("templates/workflow.yml.jinja").read_text(encoding="utf-8")
    template = Template(source, "<%", "%>", "<<", ">>", trim_blocks=True, keep_trailing_newline=True)
    return str(template.render(android=android))


def init(flags: RunFlags, settings: Mapping[str, str]) -> int:
    console = Terminal()
    planner = DraftPlanner(JOURNEY, flags, settings)
    has_target = bool(flags.spec or flags.apks)
    is_new = not JOURNEY.exists()
    draft = planner.new_draft(NAME) if has_target or flags.devices else _demo_draft()
    text = ""
    if is_new:
        which = "your app" if has_target else "the demo shop, since no --url, --app or --apk was given"
        print_line(console, styled((f"Opening {which}…", "dim")))
        if not has_target:  # The demo's server starts in the journey's folder.
            outputs.make_folder(JOURNEY.parent)
        draft = draft.splice(0, 0, asyncio.run(_first_checks(planner, draft, console)))
        text = planner.text_to_save(draft)
    _create(JOURNEY, text, console)
    _create(Path("tapproof.toml"), files("tapproof").joinpath("templates/tapproof.toml").read_text("utf-8"), console)
    _create(WORKFLOW, workflow_text(planner.plan(draft).spec.platform.startswith("android")), console)
    if added := ignore_in_git(Path(), [f"{RESULTS}/", ".env"]):
        print_line(console, styled(("Added    ", "green"), f"{' and '.join(added)} to .gitignore"))
    if not is_new:
        return outputs.PASSED
    console.print()
    options = RunOptions(RESULTS, False, None, False, None, AttemptPolicy(), False)
    only_device = replace(RunFlags(), devices=flags.devices, variables=planner.secrets)
    code = run(JourneySelection([JOURNEY], None, (), ()), only_device, options, settings)
    print_line(console, styled("\nNext, record more steps with ", (f"tapproof studio {JOURNEY.as_posix()}", "bold")))
    return code
