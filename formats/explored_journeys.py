"""Turns what an exploration found into journeys, and into their files."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from formats.grammar import parse
from formats.journey_reader import AppServer
from formats.saved_journey import save_journey
from formats.text import one_line
from formats.variables import variable_names
from protocol.errors import BadInput
from protocol.exploration import UNIQUE_VARIABLE, BugOutcome, Exploration, ExploredJourney, ExploreOptions
from protocol.journey import Journey, SetVariable, Step, UniqueValue
from protocol.spec import Budgets, RunSpec
from protocol.steps import PlainCheck, WaitForLoadStep

HEADER = "# Written by tapproof explore."
BUG_CAVEATS: dict[BugOutcome, str] = {
    "unchecked": "It was not shrunk or confirmed",
    "needs_data": "It needs data that the walk stored, so it may not show on fresh data",
    "unsteady": "It showed more than once, but these steps do not always bring it about",
}
_SET_UNIQUE = Step(
    text=f"Set {UNIQUE_VARIABLE}", command=SetVariable(name=UNIQUE_VARIABLE, source=UniqueValue(form="text"))
)


def always_checks(options: ExploreOptions) -> list[PlainCheck]:
    checks = []
    for text in options.always:
        check = parse(text)
        if not isinstance(check, PlainCheck):
            remedy = 'Write it with the screen\'s own words, such as: Verify "Error" is not visible.'
            raise BadInput(f"`{one_line(text, 200)}` is not a plain check.", remedy, field="explore")
        checks.append(check)
    return checks


def as_journey(explored: ExploredJourney, setup: Journey) -> Journey:
    """The explored steps, with all the steps of the user's set-up before them."""
    steps = tuple(Step(text=text, command=parse(text)) for text in explored.steps)
    unique = (_SET_UNIQUE,) if UNIQUE_VARIABLE in variable_names(" ".join(explored.steps)) else ()
    before = (*setup.setup, *setup.steps, *unique)
    return setup.model_copy(update={"setup": before, "steps": steps, "allow": (*setup.allow, *explored.allow)})


def _paths(folder: str, journeys: Iterable[ExploredJourney]) -> Iterator[str]:
    for number, journey in enumerate(journeys, 1):
        slug = re.sub(r"[^a-z0-9]+", "-", journey.name.lower())[:50].strip("-")
        yield f"{folder}/{number:02}-{slug or 'journey'}.journey.yaml"


def bug_paths(exploration: Exploration) -> list[str]:
    return list(_paths("bugs", (bug.journey for bug in exploration.bugs)))


def journey_paths(exploration: Exploration) -> list[str]:
    return list(_paths("journeys", exploration.journeys))


def journey_files(
    exploration: Exploration,
    spec: RunSpec,
    apks: Sequence[str] = (),
    mask: Callable[[str], str] = str,
    server: AppServer | None = None,
) -> dict[str, str]:
    """Return the text of each bug's journey and of the suite, by their paths. `spec` is the exploration's."""
    setup = spec.journey or Journey(steps=())
    plain = spec.model_copy(update={"budgets": Budgets(), "retry_safe": True, "context": "", "video": False})

    def text_of(explored: ExploredJourney, remark: str) -> str:
        saved = save_journey(explored.name, plain, as_journey(explored, setup), apks, mask, server)
        return f"{HEADER} {remark}".strip() + f"\n{saved.text}"

    files = {}
    for path, bug in zip(bug_paths(exploration), exploration.bugs, strict=True):
        state = BUG_CAVEATS.get(bug.outcome, "It fails until this is mended")
        words = "".join(filter(str.isprintable, one_line(bug.text, 200)))
        files[path] = text_of(bug.journey, f"{state}:\n# {words}")
    for path, journey in zip(journey_paths(exploration), exploration.journeys, strict=True):
        files[path] = text_of(journey, "")
    return files


def validate_exploration(spec: RunSpec) -> None:
    """Raise `BadInput` if the spec is of an exploration that cannot be carried out."""
    if spec.explore is None:
        return
    if spec.journey is None:
        raise BadInput(
            "An exploration takes no task.", "Give its set-up as a journey, or as plain steps.", field="task"
        )
    if spec.platform == "android-tv":
        raise BadInput("A TV app cannot be explored.", field="platform")
    if not (spec.url if spec.platform == "web" else spec.app or spec.apk):
        remedy = "Give a url for the browser, or an app or APK for a phone."
        raise BadInput("There is no app to explore.", remedy, field="url")
    always_checks(spec.explore)
    # A set-up that no journey file can spell must not cost a whole walk.
    journey = ExploredJourney(name="Set-up", steps=(str(WaitForLoadStep()),))
    journey_files(Exploration(seed=0, actions=0, journeys=(journey,)), spec)
