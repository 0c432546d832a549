"""Finds what makes a run impossible, before any device is used."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from formats.grammar import MAX_STEP_LENGTH
from formats.grammar.suggestions import nearest_plain_step
from formats.journey_reader import task_steps
from formats.lock import recording_key, step_keys
from formats.maestro.scope import SCRIPT_PREFIX
from formats.mock_reader import check_mock
from formats.platform_support import PLATFORM_NAMES, unsupported_steps
from formats.text import one_line
from formats.uploads import uploads_of
from formats.urls import check_link, check_web_address
from formats.variables import fill_all, fill_url, variable_names
from protocol.errors import BadInput
from protocol.journey import (
    AssertTrue,
    FromModel,
    FromScreen,
    Group,
    HttpRequest,
    Loop,
    Retry,
    RunScript,
    SetVariable,
    Step,
)
from protocol.maestro_steps import MaestroDeviceCommand, MaestroRecording
from protocol.recording import Recording
from protocol.spec import RunSpec
from protocol.steps import AccessibilityCheck, AiAction, AiCheck, ClearDataStep, OpenUrlStep, PauseStep, SetLocationStep

MODEL_REMEDY = "Set VLM_URL (or VLM_PROVIDER) and VLM_MODEL"
_ADDRESS = re.compile(r"://|\w\.\w|\$\{|localhost")


def _location_prefix(step: Step) -> str:
    return f"{step.origin}: " if step.origin else ""


def _unset(steps: Sequence[Step], known: set[str], needed_only: bool = False) -> Iterator[tuple[str, str]]:
    """Adds to `known` what the steps set."""
    for step in steps:
        command = step.command
        own = command.model_dump_json(exclude={"steps", "otherwise", "teardown", "defaults", "written"})
        used = (name for name in variable_names(f"{own} {step.timeout_from}") if not name.startswith(SCRIPT_PREFIX))
        unset = [(_location_prefix(step), name) for name in used if name not in known]
        local = {*command.env, *command.defaults} - known if isinstance(command, Group) else set()
        known |= local
        if isinstance(command, Group):
            unmet = (name for value in command.defaults.values() for name in variable_names(value) if name not in known)
            unset += ((_location_prefix(step), name) for name in unmet)
        if isinstance(command, Group | Loop | Retry):
            unset += _unset(step.children, known, needed_only)
        # A flow's branch for another platform often has variables that only that platform's runs set.
        if not (needed_only and step.maestro and isinstance(command, Group) and command.when):
            yield from unset
        known -= local
        if isinstance(command, SetVariable):
            known.add(command.name)


def unset_variables(spec: RunSpec, needed_only: bool = False) -> list[tuple[str, str]]:
    """Where each is used, and its name. `needed_only` leaves out those that only a flow's branches use."""
    known = {*spec.env, *spec.secrets}
    journey = spec.journey
    unset = list(_unset(journey.definitions, known)) if journey else []
    state = journey.state if journey else None
    browser = [part.model_dump_json() for part in (*spec.mocks, state and state.check) if part]
    head = " ".join(filter(None, (spec.task, spec.url, spec.app, *browser)))
    where = f"{journey.source}: " if journey and journey.source else ""
    unset += [(where, name) for name in variable_names(head) if name not in known]
    if state:  # A run that reuses the sign-in does not get what its steps set.
        unset += _unset(state.steps, set(known))
    steps = (*journey.setup, *journey.steps, *journey.teardown) if journey else ()
    return unset + list(_unset(steps, known, needed_only))


def recorded_steps(spec: RunSpec) -> Iterator[tuple[Step, list[Recording]]]:
    """Every step, with its recordings for the spec's platform: one, or one for each round."""
    by_key = defaultdict(list)
    for recording in spec.recordings:
        if recording.platform == spec.platform:
            by_key[recording_key(recording)].append(recording)
    return ((step, by_key[key]) for step, key in (step_keys(spec.journey) if spec.journey else ()))


def needs_model(step: Step, recordings: Sequence[Recording]) -> bool:
    if isinstance(step.command, SetVariable):
        return isinstance(step.command.source, FromModel)
    return isinstance(step.command, AiAction | AiCheck) and not recordings


def validate_variables(spec: RunSpec, secrets: Mapping[str, str]) -> None:
    for name in spec.secrets:
        if not secrets.get(name):
            raise BadInput(f"The secret {name} has no value.", "Set it in the environment or in .env.")
    for where, name in unset_variables(spec, needed_only=True):
        raise BadInput(
            f"{where}The variable {name} has no value.",
            f"Set it under env:, in the environment or in .env, or pass -e {name}=VALUE.",
        )
    if spec.url:
        (check_web_address if spec.platform == "web" else check_link)(fill_url(spec.url, spec.env | dict(secrets)))


def _validate_mocks_and_state(spec: RunSpec, secrets: Mapping[str, str]) -> None:
    has_state = bool(spec.journey and spec.journey.state)
    if spec.platform != "web" and (spec.mocks or has_state):
        key, remedy = ("mocks", "Point the app at a test server.") if spec.mocks else ("state", "Sign in under setup:.")
        raise BadInput(f"{key}: works only in the browser, and this test runs on {spec.platform}.", remedy)
    if has_state and not spec.url:
        raise BadInput("state: needs the page on which to sign in.", "Give the journey a url:.", field="url")
    for mock in fill_all(spec.mocks, spec.env | dict(secrets)):
        check_mock(mock)


def _needs_a_page(step: Step) -> bool:
    match step.command:
        case SetVariable(source=source):
            return isinstance(source, FromScreen | FromModel)
        case Group() | Loop() | Retry() | HttpRequest() | PauseStep() | SetLocationStep() | ClearDataStep():
            return False
        case RunScript() | AssertTrue() | MaestroRecording():
            return False
    return not isinstance(step.command, MaestroDeviceCommand)


def _opens_a_page(spec: RunSpec) -> bool:
    """Whether the run says where to go before it looks at the screen."""
    if spec.journey is None:
        return bool(_ADDRESS.search(f"{spec.task} {spec.context}"))
    first = next(filter(_needs_a_page, spec.journey.all_steps()), None)
    if first and isinstance(first.command, AiAction):
        return bool(_ADDRESS.search(f"{first.text} {spec.context}"))
    return first is None or isinstance(first.command, OpenUrlStep)


def validate_run(spec: RunSpec, *, has_model: bool, secrets: Mapping[str, str]) -> None:
    """Raise `BadInput` if the run cannot be carried out."""
    validate_variables(spec, secrets)
    _validate_mocks_and_state(spec, secrets)
    if spec.platform == "ios":
        steps = spec.journey.all_steps() if spec.journey else ()
        if spec.audit or any(isinstance(step.command, AccessibilityCheck) for step in steps):
            raise BadInput("Accessibility is audited on the web and on Android, and not on iOS.")
    for step, reason in unsupported_steps(spec):
        raise BadInput(
            f"{_location_prefix(step)}`{step.text}` cannot run on {PLATFORM_NAMES[spec.platform]}: {reason}.",
            "Leave the step out, or put it under `if: the platform is web`.",
        )
    for step, name in uploads_of(spec):
        if not (variable_names(name) or any(file.name == name for file in spec.files)):
            remedy = "A server reads no files of its own. Run the journey with `tapproof run`, which sends them."
            raise BadInput(
                f"{_location_prefix(step)}The file {name} was not sent with this run.", remedy, field="files"
            )
    if not has_model:
        _refuse_what_needs_a_model(spec)
    if spec.platform == "web" and not (spec.url or spec.app or spec.apk or spec.conversation or _opens_a_page(spec)):
        raise BadInput(
            "This test does not say which page or app to open.",
            "Give url: or app: in the journey or the request, or pass --url, --app or --apk.",
            field="url",
        )


def why_model_is_needed(spec: RunSpec) -> tuple[str, str] | None:
    """Name the first step that needs a model, and suggest the nearest plain step."""
    if spec.journey:
        step = next((step for step, recordings in recorded_steps(spec) if needs_model(step, recordings)), None)
    else:
        step = next((step for step in task_steps(spec.task or "") if needs_model(step, ())), None)
    if step is None:
        return None
    if step.maestro:
        return f"{_location_prefix(step)}`{step.text}` is for a model to do", ""
    nearest = nearest_plain_step(step.text[:MAX_STEP_LENGTH], isinstance(step.command, AiCheck))
    why = f"{_location_prefix(step)}`{step.text}` is not plain and has no recording"
    if spec.journey is None and step.origin:
        why = f"Line {step.origin.line}, `{one_line(step.text, 200)}`, is not a plain step"
    return why, f"Did you mean `{nearest}`?"


def _refuse_what_needs_a_model(spec: RunSpec) -> None:
    found = why_model_is_needed(spec)
    if spec.journey is None:
        hint = f"{found[0]}. {found[1]} " if found else ""
        raise BadInput(
            "This task needs a model, and none is set.", f"{hint}{MODEL_REMEDY}, or write it as plain steps."
        )
    if found and not found[1]:
        raise BadInput(f"{found[0]}, and none is set.", f"{MODEL_REMEDY}.")
    if found:
        raise BadInput(
            f"{found[0]}, so it needs a model, and none is set.",
            f"{found[1]} {MODEL_REMEDY}, or write it plainly, with the screen's own words in quotes.",
        )
