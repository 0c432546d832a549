"""`tapproof run`."""

import asyncio
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError
from rich.console import Console

from protocol.admission import admit
from protocol.errors import BadInput, Undecided
from protocol.journey_format import JourneyFile
from protocol.result import Results, RunResult
from protocol.variables import NAME
from skills.settings import ModelSettings
from tapproof.commands.dry_run import dry_run
from tapproof.saving import check_destination, save
from tapproof.suite import outputs
from tapproof.suite.discovery import Refused, discover
from tapproof.suite.jobs import Flags, Job, Planner, file_of_task
from tapproof.suite.session import Session
from tapproof.suite.sharing import Attempts
from tapproof.terminal import say, totals, words
from viewer.suite import deciding


@dataclass(frozen=True)
class Selection:
    paths: Sequence[Path]
    task: str | None
    tags: Sequence[str]
    without: Sequence[str]


@dataclass(frozen=True)
class Options:
    out: Path
    json: bool
    junit: Path | None
    dry_run: bool
    workers: int | None
    attempts: Attempts
    allow_flaky: bool
    save: Path | None = None
    gateway: str | None = None
    build: str | None = None
    priority: int | None = None

    @property
    def forgiving(self) -> bool:
        """--repeat is a hunt for flakes, so it never forgives one."""
        return self.allow_flaky and self.attempts.repeat == 1


def read_variables(pairs: Sequence[str]) -> dict[str, str]:
    for number, pair in enumerate(pairs, 1):
        if not re.match(f"{NAME}=", pair):  # It is not quoted back, since it may be a secret.
            raise BadInput(f"The -e number {number} is not of the form NAME=value.")
    return dict(pair.split("=", 1) for pair in pairs)


def _jobs_of(planner: Planner, file: JourneyFile, path: Path | None) -> Sequence[Job | Refused]:
    try:
        return planner.jobs(file, path)
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{problem['loc'][-1]}: {problem['msg']}.") from None
    except BadInput as error:
        return [Refused(file.spec["name"] if path else "Task", str(path) if path else None, error)]


def _jobs(selection: Selection, planner: Planner) -> Iterator[Job | Refused]:
    if selection.task is not None:
        if selection.paths:
            raise BadInput("Give either journeys or --task, not both.", "Is the task in quotes?")
        yield from _jobs_of(planner, file_of_task(selection.task), None)
        return
    for found in discover(selection.paths or [Path()], selection.tags, selection.without, planner.given()):
        yield from [found] if isinstance(found, Refused) else _jobs_of(planner, found.file, found.path)


def _admitted(job: Job | Refused, has_model: bool) -> Job | Refused:
    if isinstance(job, Job):
        try:
            admit(job.spec, has_model=has_model, secrets=job.secrets)
        except BadInput as error:
            return Refused(job.spec.name, job.source, error)
    return job


def _check_saving(path: Path, jobs: Sequence[Job | Refused], selection: Selection, flags: Flags) -> None:
    if flags.spec.get("frozen"):
        raise BadInput("--frozen writes nothing, so it does not go with --save.")
    is_a_task = selection.task is not None or all(isinstance(job, Refused) or job.spec.task for job in jobs)
    if len(jobs) > 1 or not is_a_task:
        raise BadInput("--save turns one task, on one profile, into a journey.", "Give --task, or a file with task:.")
    check_destination(path)


def _saved(path: Path, job: Job | Refused, verdict: RunResult, planner: Planner, console: Console) -> bool:
    if isinstance(job, Refused) or verdict.status != "passed":
        say(console, words((f"{path} is not saved, because the task did not pass.", "yellow")))
        return False
    try:
        remarks = save(path, job, verdict, planner.path_of)
    except (BadInput, Undecided) as error:
        say(console, words((str(error), "yellow")))
        return False
    say(console, words(f"Saved: {path}", *((f"\n  {remark}", "yellow") for remark in remarks)))
    return True


def run(selection: Selection, flags: Flags, options: Options, settings: Mapping[str, str]) -> int:
    console, remote = Console(stderr=options.json, highlight=False), options.gateway is not None
    if not remote and (options.build is not None or options.priority is not None):
        raise BadInput("--build and --priority are for a gateway.", "Add --gateway URL, or leave them out.")
    models = None if remote else ModelSettings.from_env(settings)
    has_model = remote or models is not None  # A gateway that has none refuses what needs one.
    if flags.spec.get("frozen") and (flags.spec.get("accept_visual") or flags.spec.get("accept_findings")):
        raise BadInput("--frozen writes nothing, so it does not go with --accept-visual or --accept-findings.")
    planner = Planner(flags, settings)
    jobs = list(_jobs(selection, planner))
    if options.dry_run:
        return dry_run(jobs, console, has_model=has_model, as_json=options.json)
    if options.save:
        _check_saving(options.save, jobs, selection, flags)
    if options.junit:
        outputs.make_folder(options.junit.parent)
        if options.junit.is_dir():
            raise BadInput(f"--junit names the folder {options.junit}.", "Give a file, such as junit.xml.")
    jobs = [_admitted(job, has_model) for job in jobs]
    session = Session(
        options.out, settings, models, planner.path_of, console, options.workers or 1, flags.devices, options.attempts
    )
    if remote:
        return asyncio.run(_at_gateway(session, jobs, _name(selection, jobs), planner, options))
    return _report(asyncio.run(session.run(jobs)), jobs, planner, options, console)[1]


def _name(selection: Selection, jobs: Sequence[Job | Refused]) -> str:
    if len(jobs) == 1 or selection.task is not None:
        return jobs[0].name if isinstance(jobs[0], Refused) else jobs[0].spec.name
    return ", ".join(path.resolve().name for path in selection.paths or [Path()])


async def _at_gateway(
    session: Session, jobs: Sequence[Job | Refused], name: str, planner: Planner, options: Options
) -> int:
    from tapproof.remote.address import Address
    from tapproof.remote.suite import Wish, open_suite

    address, console = Address.read(options.gateway or "", session.settings), session.console
    wish = Wish(name, options.build or None, options.priority or 0, options.forgiving, options.workers, session.devices)
    outputs.make_folder(options.out)
    async with open_suite(address, wish, options.out, planner.path_of, console) as suite:
        attempts = await replace(session, elsewhere=suite).run(jobs)
        # The suite is closed last, so that it cannot pass where the command then does not.
        results, code = await asyncio.to_thread(_report, attempts, jobs, planner, options, console)
        return await suite.conclude(results, code, console)


def _report(
    attempts: Sequence[Sequence[RunResult]],
    jobs: Sequence[Job | Refused],
    planner: Planner,
    options: Options,
    console: Console,
) -> tuple[list[RunResult], int]:
    """The exit code, and all that bears on it."""
    results = [result for runs in attempts for result in runs]
    verdicts = [deciding(runs, options.forgiving) for runs in attempts]
    index = outputs.write_index(options.out, results, options.forgiving)
    if options.junit:
        outputs.write_junit(options.junit, results, options.forgiving)
    report = outputs.report_path(options.out, results[0]) if len(results) == 1 else index
    say(console, words("\n") + totals(verdicts) + words((f"\nReport: {report}", "")))
    unsaved = options.save and not _saved(options.save, jobs[0], verdicts[0], planner, console)
    if options.json:
        sys.stdout.buffer.write(Results(runs=tuple(results)).model_dump_json().encode() + b"\n")
    code = outputs.exit_code(verdicts)
    if unsaved and code == outputs.PASSED:
        fault = RunResult(id="save", name="--save", status="error", summary="The task passed, but was not saved.")
        return [*results, fault], outputs.OTHER
    return results, code
