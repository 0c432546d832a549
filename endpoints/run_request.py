"""Turns any caller's input into a run. It reads neither the server's disk nor its environment."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from pydantic import ValidationError

from endpoints import limits
from endpoints.inline_journey import is_resolved, parse_inline_journey, pasted_journey, scalar_text
from formats.explored_journeys import validate_exploration
from formats.journey_reader import JourneyFile, task_as_journey
from formats.secrets import Secrets, looks_secret
from formats.spec_secrets import hide_secrets
from formats.text import one_line
from formats.validation import unset_variables, validate_variables
from formats.variables import VARIABLE_NAME, fill, fill_known, variable_names
from formats.yaml_reader import MAX_FILE_LENGTH, suggestion
from protocol.device import Display
from protocol.errors import BadInput, at_field
from protocol.journey import Journey
from protocol.spec import Blob, Budgets, RunSpec
from protocol.steps import PlainCheck

TARGET_FIELDS = ("url", "app", "apk")


class HasDefaults(Protocol):
    """The part of a `Backend` that parsing needs."""

    @property
    def defaults(self) -> Mapping[str, Any]: ...


@dataclass(frozen=True)
class RunRequest:
    """A run's spec, and the values of its secrets."""

    spec: RunSpec
    secrets: Mapping[str, str] = field(repr=False)


def parse_run_request(
    backend: HasDefaults,
    *,
    text: str | None = None,
    journey: str | None = None,
    options: Mapping[str, Any] | None = None,
    apks: Sequence[Blob] = (),
) -> RunRequest:
    """Parse a request for a run. `options` override the journey. With a `conversation`, no default target is added.

    Free words beside a journey or `options["task"]` are notes for the model. Raises `BadInput`.
    """
    limits.check_shape([text, journey, options])
    given = _options(options)
    words = (text or "").removeprefix("\ufeff").strip()
    if len(words) > MAX_FILE_LENGTH:
        raise BadInput(f"The text is longer than {MAX_FILE_LENGTH:,} characters.")
    pasted, words = pasted_journey(words) or (None, words)
    sent = [one for one in (journey, given.pop("journey", None), pasted) if one is not None]
    task = given.pop("task", None)
    if task is not None and not isinstance(task, str):
        raise BadInput("task: Expected a text.", field="task")
    if len(sent) + (task is not None) > 1:
        raise BadInput(
            "The request holds more than one task or journey.", "Send each in a request of its own.", field="task"
        )
    if not sent and task is None:
        task = words
        words = ""
    notes = "" if words == (task or "").strip() else words
    if any(map(task_as_journey, notes.splitlines())):  # To pass without having run one would be a false pass.
        raise BadInput("The request has steps both in its text and in its task or journey.", "Put them in one place.")
    env, secrets, names = _variables(given, guess=not (sent and is_resolved(sent[0])))
    try:
        with at_field("journey"):
            if sent:
                file = parse_inline_journey(sent[0], env | secrets)
            elif "explore" in given and not (task or "").strip():
                file = JourneyFile({"journey": Journey(steps=())})
            else:
                file = _file_of_task(task or "")
        return _assemble(backend, file, given, apks, notes, _Variables(env, secrets, names))
    except BadInput as error:
        raise _masked(error, secrets) from None


def parse_lease_request(backend: HasDefaults, options: Mapping[str, Any] | None = None) -> RunRequest:
    """Parse a request for a device session. Its spec has an empty journey."""
    limits.check_shape(options)
    given = _options(options)
    if stray := [key for key in ("task", "journey", "conversation") if key in given]:
        raise BadInput(f"A device session takes no {stray[0]}.", "Give its target, and then send steps.")
    file = JourneyFile({"name": "Device session", "journey": Journey(steps=())})
    variables = _Variables(*_variables(given, guess=True))
    try:
        return _assemble(backend, file, given, (), "", variables)
    except BadInput as error:
        raise _masked(error, variables.secrets) from None


@dataclass(frozen=True)
class _Variables:
    env: dict[str, str]
    secrets: dict[str, str] = field(repr=False)
    hidden: set[str]  # The names of secrets, with or without a value.


def _masked(error: BadInput, secrets: Mapping[str, str]) -> BadInput:
    mask = Secrets(secrets).mask
    return BadInput(mask(error.message), mask(error.remedy), field=error.field)


def _known(what: str, fields: object, known: Collection[str]) -> dict[str, Any]:
    if not isinstance(fields, Mapping):
        raise BadInput(f"{what} must be an object.")
    for key in fields:
        if key not in known:
            shown = one_line(str(key), 60)
            raise BadInput(f"{what} has the unknown key {shown!r}.", suggestion(shown, known))
    return {key: value for key, value in fields.items() if value is not None}


def _options(options: Mapping[str, Any] | None) -> dict[str, Any]:
    given = _known("The run spec", {} if options is None else options, RunSpec.model_fields)
    for name, model in (("display", Display), ("budgets", Budgets)):
        if name in given:
            with at_field(name):
                given[name] = _known(name, given[name], model.model_fields)
    apk = given.get("apk", ())
    if not isinstance(apk, list | tuple) or any(isinstance(one, str) for one in apk):
        raise BadInput(
            "apk cannot be a path on the server.", "Attach the APK, or list {sha256, name} of one sent.", field="apk"
        )
    if isinstance(given.get("platform"), str):
        given["platform"] = given["platform"].lower().replace("_", "-")
    # Forms and models fill in a field that they do not mean to use with nothing.
    unused = (*TARGET_FIELDS, "name", "task", "journey", "platform", "profile", "device", "context", "conversation")
    return {key: value for key, value in given.items() if key not in unused or value not in ("", [], ())}


def _pairs(what: str, pairs: object) -> dict[str, str]:
    if not isinstance(pairs, Mapping):
        raise BadInput(f"{what} must be an object of names and values.", field=what)
    for number, (name, value) in enumerate(pairs.items(), 1):
        if not re.fullmatch(VARIABLE_NAME, str(name)):  # It is not quoted back, since it may be a value.
            raise BadInput(
                f"Name number {number} in {what} cannot name a variable.", "Use letters, digits and _.", field=what
            )
        if not isinstance(value, str | int | float):
            raise BadInput(f"{what}.{name} must be a text or a number.", field=what)
    return {name: scalar_text(value) for name, value in pairs.items()}


def _variables(given: dict[str, Any], guess: bool) -> tuple[dict[str, str], dict[str, str], set[str]]:
    """Take the variables out of `given`. With `guess`, a name such as PASSWORD makes a secret, as with `-e`."""
    env = _pairs("env", given.pop("env", {}))
    listed = given.pop("secrets", {})
    if isinstance(listed, list | tuple):
        secrets = {}
        hidden = set(_pairs("secrets", dict.fromkeys(map(str, listed), "")))
    else:
        secrets = _pairs("secrets", listed)
        hidden = set(secrets)
    hidden |= {name for name, value in env.items() if guess and value and looks_secret(name)}
    secrets = {name: env.pop(name) for name in hidden & env.keys()} | secrets
    limits.check_variables(env, secrets)
    return env, secrets, hidden


def _file_of_task(task: str) -> JourneyFile:
    if not (task := task.strip()):
        raise BadInput("The request has no task or journey.", "Say what to do and what to check.", field="task")
    return JourneyFile({"name": task, "task": task})


def name_of_steps(journey: Journey, env: Mapping[str, str]) -> str:
    """Name plain steps after their last check, which says what is tested. The first step is often only a sign-in."""
    checks = [step for step in journey.steps if isinstance(step.command, PlainCheck)]
    return fill_known((checks[-1] if checks else journey.steps[-1]).text, env)


def _with_file_variables(file: JourneyFile, sent: _Variables) -> _Variables:
    """Add the file's variables. The request overrides a journey's `env`, but not a Maestro flow's."""
    values = sent.env | sent.secrets
    hidden = {*sent.hidden, *file.spec.get("secrets", ())}
    for name, written in file.spec.get("env", {}).items():
        if name not in values or file.env_wins:
            _need([used for used in variable_names(written) if used not in values], "variable", "env")
            values[name] = fill(written, values)
            limits.check_variables({name: values[name]}, {})
            if hidden & set(variable_names(written)) or (values[name] and looks_secret(name)):
                hidden.add(name)
    secrets = {name: value for name, value in values.items() if name in hidden}
    env = {name: value for name, value in values.items() if name not in hidden}
    limits.check_variables(env, secrets)
    return _Variables(env, secrets, hidden)


def _need(missing: Sequence[str], kind: str, key: str) -> None:
    for name in missing:
        raise BadInput(
            f"The {kind} {name} has no value.", f'Send it in the run spec: "{key}": {{"{name}": "…"}}.', field=key
        )


def _target(backend: HasDefaults, file: JourneyFile, given: dict[str, Any], apks: Sequence[Blob]) -> dict[str, Any]:
    """Return the request's target, or else its journey's, or else the server's. They are never mixed."""
    target = {key: given[key] for key in TARGET_FIELDS if key in given} | ({"apk": tuple(apks)} if apks else {})
    if file.apks and not target:
        raise BadInput(
            "The journey's apk: is a path, and the server reads no files.",
            "Attach the APK, or name an installed app.",
            field="journey",
        )
    target = target or {key: file.spec[key] for key in TARGET_FIELDS if key in file.spec}
    if target or "conversation" in given:
        return target
    return {key: backend.defaults[key] for key in TARGET_FIELDS if key in backend.defaults}


def _assemble(
    backend: HasDefaults, file: JourneyFile, given: dict[str, Any], apks: Sequence[Blob], notes: str, sent: _Variables
) -> RunRequest:
    if file.context and "context" not in given:
        raise BadInput(
            "The journey's context: is a path, and the server reads no files.",
            "Send that file, or its text, as the context.",
            field="journey",
        )
    if len(file.profiles) > 1 and "profile" not in given:
        raise BadInput(
            "The journey has several profiles, and a request is one run.", "Choose one profile.", field="journey"
        )
    variables = _with_file_variables(file, sent)
    target = _target(backend, file, given, apks)
    own = {"name": "Journey", **file.spec, **({"profile": file.profiles[0]} if file.profiles else {}), **given}
    fields = {key: value for key, value in {**backend.defaults, **own}.items() if key not in TARGET_FIELDS} | target
    if "device" in backend.defaults and fields["device"] != backend.defaults["device"]:
        raise BadInput(
            "This server has one device, and a request cannot choose another.", "Leave out device.", field="device"
        )
    if "platform" not in own and fields.get("platform", "web") == "web" and target.keys() & {"app", "apk"}:
        fields["platform"] = "android"
    if "task" in fields and (journey := task_as_journey(fields["task"])):
        if fields["name"] == fields["task"]:  # Nobody named it.
            fields["name"] = name_of_steps(journey, variables.env)
        fields |= {"task": None, "journey": journey}
    fields.setdefault("retry_safe", bool(fields.get("journey")))
    fields |= {name: dict(file.spec.get(name, {})) | given.get(name, {}) for name in ("display", "budgets")}
    try:
        fields |= {"env": variables.env, "secrets": sorted(variables.hidden)}
        spec = RunSpec.model_validate(fields, extra="forbid")
    except ValidationError as error:
        problem = error.errors()[0]
        where = one_line(".".join(map(str, problem["loc"])), 200)
        raise BadInput(f"{where}: {problem['msg']}.", field=where.partition(".")[0] or None) from None
    if spec.explore:
        spec = spec.exploring(spec.explore).model_copy(update={"name": spec.name} if "name" in given else {})
        validate_exploration(spec)
    spec, secrets = hide_secrets(spec, variables.secrets)
    limits.check_variables(spec.env, secrets)
    name = one_line(Secrets(secrets).mask_written(spec.name).strip().partition("\n")[0], 80)
    spec = spec.model_copy(update={"name": name, "context": "\n\n".join(filter(None, (spec.context, notes)))})
    limits.check_limits(spec)
    if spec.platform == "web" and (spec.app or spec.apk):
        raise BadInput(
            "The platform is web, which has no app or APK.", "Give a url, or another platform.", field="platform"
        )
    if spec.conversation is None:  # A lease has variables of its own, which only the runner knows.
        check_sent_values(spec, secrets)
    return RunRequest(spec, secrets)


def check_sent_values(spec: RunSpec, secrets: Mapping[str, str]) -> None:
    """Check that every variable has a value. The remedies are for a caller, who cannot set the server's environment."""
    _need([name for name in spec.secrets if not secrets.get(name)], "secret", "secrets")
    _need([name for _, name in unset_variables(spec)], "variable", "env")
    try:
        with at_field("url"):  # The variables are known to be set, so only the address can be wrong.
            validate_variables(spec, secrets)
    except BadInput as error:
        raise _masked(error, secrets) from None
