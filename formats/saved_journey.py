"""Turns what a run or a device session did into a journey file, for `--save`, MCP and the gateway."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from formats.grammar import parse_action
from formats.journey_keys import KEYS
from formats.journey_reader import AppServer, JourneyFile, read_journey
from formats.journey_writer import UnwritableStep, dump_document, journey_document
from formats.secrets import map_texts
from formats.variables import variable_names
from formats.yaml_reader import read_documents
from protocol.errors import BadInput
from protocol.journey import (
    FromModel,
    FromScreen,
    Group,
    Journey,
    Loop,
    Retry,
    SetVariable,
    Step,
    StepCondition,
    flatten,
)
from protocol.maestro_steps import (
    ALLOW_ALL,
    MaestroScreenshot,
    MaestroScrollUntilVisible,
    MaestroSwipe,
    MaestroTap,
    MaestroWaitForAnimation,
)
from protocol.recording import Act, Check
from protocol.selectors import MaestroSelector
from protocol.spec import RunSpec
from protocol.steps import AiCheck, AuditCheck, LaunchAppStep, PlainCheck, ScrollStep, SwipeStep, TapStep, VisibleCheck
from protocol.targets import Target, quote

# The values of these keys are our own words, which a short secret might happen to be part of.
_UNMASKED = frozenset({"platform", "reset", "display", "permissions", "secrets", "method", "unique", "set"})
_PATTERN_SYNTAX = re.compile(r"[\\^|*+()\[\]]|\{\d|\$$")


@dataclass(frozen=True)
class SavedJourney:
    """The text of a journey file, and what its user should know about it."""

    text: str
    remarks: tuple[str, ...]


def save_journey(
    name: str,
    spec: RunSpec,
    journey: Journey,
    apks: Sequence[str] = (),
    mask: Callable[[str], str] = str,
    server: AppServer | None = None,
) -> SavedJourney:
    """Write `journey` with the target and options of `spec`. `mask` hides a secret that a step spelled out."""
    converter = _StepConverter(spec)
    steps = {part: converter.steps(getattr(journey, part)) for part in ("setup", "steps", "teardown")}
    if not steps["steps"]:
        raise BadInput("No step has passed in this session yet, so there is nothing to save.")
    state = journey.state and journey.state.model_copy(update={"steps": converter.steps(journey.state.steps)})
    allow = tuple(dict.fromkeys((*journey.allow, *converter.allow)))
    journey = journey.model_copy(update=steps | {"allow": allow, "state": state})
    fields = _options_of(spec) | {"name": name, "env": converter.env, "secrets": spec.secrets, "journey": journey}
    file = JourneyFile(fields, profiles=(spec.profile,) if spec.profile else (), apks=tuple(apks), server=server)
    document = map_texts(journey_document(file), mask, _UNMASKED)

    used = variable_names(str(document | {"env": {}}))
    used += variable_names(str([value for name, value in document["env"].items() if name in used]))
    document["env"] = {name: value for name, value in document["env"].items() if name in used}
    document["secrets"] = [name for name in spec.secrets if name in used]

    remarks = []
    if not any(isinstance(step.command, PlainCheck | AuditCheck | AiCheck) for step in flatten(journey.steps)):
        remarks.append("It has no check, so it would pass whatever the app showed. Add a Verify step.")
    if document["secrets"]:
        remarks.append(f"Set {', '.join(document['secrets'])} in the environment or in .env to run it.")
    if converter.reworded:
        remarks.append("Maestro commands were reworded as plain steps, which refuse a tie between targets.")
    text = dump_document({key: value for key, value in document.items() if value not in ({}, [])})
    return SavedJourney(text, tuple(remarks))


def _options_of(spec: RunSpec) -> dict[str, Any]:
    """The fields of `spec` that a journey's keys can set, where they differ from the defaults."""
    changed = spec.model_dump(exclude_defaults=True).keys() | {"platform"}
    # The steps replace the task, and the file should run on other devices too.
    changed -= {"task", "device", "retry_safe"}
    if spec.journey and not spec.retry_safe:  # In a file of steps it is true by default.
        changed.add("retry_safe")
    return {key.field: getattr(spec, key.field) for key in KEYS.values() if key.field and key.field in changed}


def script_journey(parts: Sequence[Act | Check]) -> Journey:
    """What a model did and verified during a task, as steps: one for each part, and perhaps a closing check."""
    text = dump_document({"steps": list(_script_items(parts))})
    journey: Journey = read_journey(read_documents(text, "journey")[0]).spec["journey"]
    for part, step in zip(parts, journey.steps, strict=False):
        if isinstance(part, Act) and not part.occasional and step.command != parse_action(part.action):
            raise BadInput(f"A journey cannot spell `{part.action}`.")
    return journey


def _script_items(parts: Sequence[Act | Check]) -> Iterator[Any]:
    for part in parts:
        if isinstance(part, Check):
            yield {"assert": part.claim}
        elif part.occasional and part.target:
            yield {"if": f"{quote(part.target.label)} is visible", "then": [part.action]}
        else:
            yield part.action
    # A plain step has no recorded effect, so a journey that ended on an action would pass if that did nothing.
    last = [part for part in parts if isinstance(part, Check) or not part.occasional][-1]
    if isinstance(last, Act) and last.effect:
        for text in (last.effect.title, *last.effect.shows):
            if text and "#" not in text and not text.endswith("]"):  # Numbers and states cannot be checked as text.
                yield str(VisibleCheck(target=Target(text=text)))
                return


class _StepConverter:
    """Rewrites steps in a journey file's own terms: sub-journeys are inlined, and Maestro commands made plain."""

    def __init__(self, spec: RunSpec) -> None:
        self._spec = spec
        self.env = dict(spec.env)
        self.allow: list[str] = []
        self.reworded = False

    def steps(self, steps: Sequence[Step]) -> tuple[Step, ...]:
        return tuple(converted for step in steps for converted in self._step(step))

    def _step(self, step: Step) -> Iterator[Step]:
        def with_command(command: object) -> Step:
            return step.model_copy(update={"command": command})

        if _needs_scripts(step):
            raise UnwritableStep(step)
        match command := step.command:
            case MaestroWaitForAnimation() | MaestroScreenshot():
                pass  # Every step waits for the screen, and keeps a picture of it.
            case Group(when=None):
                self._inline(step, command)
                if step.optional:
                    raise UnwritableStep(step)
                inner = [one.model_copy(update={"timeout": one.timeout or step.timeout}) for one in command.steps]
                yield from self.steps((*inner, *command.teardown))
            case Group():
                self._inline(step, command)
                then, otherwise = self.steps(command.steps), self.steps(command.otherwise)
                yield with_command(Group(steps=then, otherwise=otherwise, when=_plain_condition(command.when)))
                yield from self.steps(command.teardown)
            case Loop(while_=None):
                yield with_command(Loop(steps=self.steps(command.steps), times=command.times))
            case Loop():
                changes = {"steps": self.steps(command.steps), "while_": _plain_condition(command.while_)}
                yield with_command(command.model_copy(update=changes))
            case Retry():
                yield with_command(Retry(steps=self.steps(command.steps), retries=command.retries))
            case SetVariable(source=FromModel()):
                raise UnwritableStep(step)
            case SetVariable(source=FromScreen(target=Target() as target)):
                yield with_command(command.model_copy(update={"source": FromScreen(target=_plain_target(target))}))
            case _:
                plain = _plain_command(command)
                self.reworded |= plain != command
                yield with_command(plain)

    def _inline(self, step: Step, group: Group) -> None:
        """Make a sub-journey's `allow` and variables the journey's, unless a variable would then have two values."""
        self.allow += group.allow
        for name, value in (group.defaults | group.env).items():
            taken = name in self._spec.secrets or self.env.setdefault(name, value) != value
            if taken and (name in group.env or name not in (*self._spec.env, *self._spec.secrets)):
                raise UnwritableStep(step)


def _needs_scripts(step: Step) -> bool:
    """Whether a part of a flow's step is worked out during the run, which a journey cannot say."""
    match step.command:
        case Group(when=StepCondition() as condition) | Loop(while_=StepCondition() as condition) if (
            condition.scripts or condition.true is not None
        ):
            return True
        case Loop(times_from=str()) | Retry(retries_from=str()):
            return True
    return bool(step.scripts or step.timeout_from)


def _plain_target(target: Target) -> Target:
    """A Maestro selector that is just a text or an id says the same as one of our targets."""
    match target.selector:
        case MaestroSelector(text=text, id=id_) as selector if selector == MaestroSelector(text=text, id=id_):
            if (text is None) != (id_ is None) and not _PATTERN_SYNTAX.search(text or id_ or ""):
                return Target(text=text, id=id_ and id_.rpartition("/")[2])
    return target


def _plain_command(command: Any) -> Any:
    match command:
        case MaestroTap(target=Target() as target, place=None, times=1):
            return TapStep(target=_plain_target(target), how=command.how)
        case MaestroScrollUntilVisible():
            return ScrollStep(direction=command.direction, until=_plain_target(command.target))
        case MaestroSwipe(end=str() as direction):
            return SwipeStep(direction=direction, target=command.target and _plain_target(command.target))
        case LaunchAppStep() if command.permissions == ALLOW_ALL:  # A journey grants them by default.
            return command.model_copy(update={"permissions": ()})
        case VisibleCheck():
            return VisibleCheck(target=_plain_target(command.target), negated=command.negated)
    return command


def _plain_condition(condition: StepCondition | None) -> StepCondition | None:
    if condition is None:
        return None
    return condition.model_copy(update={"checks": tuple(map(_plain_command, condition.checks)), "within": None})
