"""Writes a journey file. What is written is read back first, and refused unless it means the same."""

from collections.abc import Sequence
from dataclasses import asdict
from decimal import Decimal
from typing import Any

import yaml

from formats.grammar import Intent
from formats.journey_keys import FORMAT, KEYS
from formats.journey_reader import JourneyFile, read_journey
from formats.secrets import looks_secret
from formats.variables import fill
from formats.verity import Dialect, parse_step
from formats.yaml_reader import MAX_FILE_LENGTH, read_documents
from protocol.errors import BadInput
from protocol.journey import (
    AssertTrue,
    Expression,
    FromScreen,
    Group,
    HttpRequest,
    LiteralValue,
    Loop,
    Retry,
    RunScript,
    SetVariable,
    SignInState,
    Step,
    StepCondition,
    TotpCode,
    UniqueValue,
    flatten,
)
from protocol.steps import AiCheck, AuditCheck, Command, PlainCheck

Document = dict[str, Any]
_STEP_LISTS = ("setup", "steps", "teardown")


class UnwritableStep(BadInput):
    """No step of a journey file means the same as this one."""

    def __init__(self, step: Step) -> None:
        super().__init__(
            f"A journey cannot say `{step.text}`, so nothing was saved.",
            "Do it again in a new session, as plain steps.",
        )


def write_journey(file: JourneyFile) -> str:
    """The text that `read_journey` reads as `file`."""
    return dump_document(journey_document(file))


def journey_document(file: JourneyFile) -> Document:
    """The keys and values of the file, for a caller that edits them before `dump_document`."""
    values = {name: key.write(file.spec[key.field]) for name, key in KEYS.items() if key.field in file.spec}
    journey = file.spec.get("journey")
    optional = {
        "description": file.description,
        "tags": list(file.tags),
        "examples": file.examples if isinstance(file.examples, str) else list(file.examples),
        "server": file.server and {key: value for key, value in asdict(file.server).items() if value is not None},
        "phrase": list(file.phrases),
        "apk": list(file.apks),
        **({"profile": file.profiles[0]} if _is_one_word(file.profiles) else {"profiles": list(file.profiles)}),
        "context": file.context,
        "allow": list(journey.allow) if journey else [],
        "state": _state(journey.state) if journey and journey.state else None,
        **{name: _items(getattr(journey, name, ())) for name in _STEP_LISTS},
    }
    values |= {name: value for name, value in optional.items() if value}
    # With `format` among its keys, the file is never taken for Verity's, whose words differ.
    document = {"format": FORMAT} | {name: values[name] for name in KEYS if name in values}
    if journey:
        _check_reads_back(document, file)
    return document


def dump_document(document: Document) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=MAX_FILE_LENGTH)


def _is_one_word(texts: Sequence[str]) -> bool:
    """A lone text with a comma would be read as a list."""
    return len(texts) == 1 and "," not in texts[0] and bool(texts[0])


def _check_reads_back(document: Document, file: JourneyFile) -> None:
    steps = {name: document[name] for name in ("format", "platform", "state", *_STEP_LISTS) if name in document}
    again = read_journey(read_documents(dump_document(steps), "journey")[0]).spec["journey"]
    for step, read in zip(file.spec["journey"].all_steps(), again.all_steps(), strict=False):
        if _meaning(step) != _meaning(read):
            raise UnwritableStep(step)


def _meaning(step: Step) -> object:
    """What a step does, without its wording and without the steps inside it."""
    command = step.command.model_dump(exclude={"steps", "otherwise"})
    return command, step.scripts, step.timeout_from, step.optional, step.timeout, len(list(flatten(step.children)))


def _state(state: SignInState) -> Document:
    check = Step(text=str(state.check), command=state.check)
    return {"steps": _items(state.steps), "check": _condition(check, StepCondition(checks=(state.check,)))}


def _items(steps: Sequence[Step]) -> list[Any]:
    return [_item(step) for step in steps]


def _item(step: Step) -> Document | str:
    options = step.model_dump(include={"optional", "timeout"}, exclude_defaults=True)
    item: Document
    match command := step.command:
        case Group(when=StepCondition() as condition):
            item = {"if": _condition(step, condition), "then": _items(command.steps)}
            if command.otherwise:
                item["else"] = _items(command.otherwise)
        case Loop(while_=None, times=int()):
            item = {"repeat": command.times, "steps": _items(command.steps)}
        case Loop(while_=StepCondition() as condition, times=None):
            words = _condition(step, condition.model_copy(update={"negated": False}))
            item = {"until" if condition.negated else "while": words, "max": command.limit}
            item["steps"] = _items(command.steps)
        case Retry():
            item = {"retry": command.retries, "steps": _items(command.steps)}
        case HttpRequest():
            item = {"http": _request(command)}
        case SetVariable():
            item = _set(command)
        case Group() | Loop() | RunScript() | AssertTrue():
            raise UnwritableStep(step)
        case _:
            intent, words = _sentence(step, needs_key=bool(options))
            if intent == "either":
                return words
            item = {intent: words}
    return item | options


def is_writable(command: Command) -> bool:
    """Whether a journey file can say this step on one line, as it is."""
    return "\n" not in str(command) and parse_step(str(command), "either", Dialect()) == command


def _sentence(step: Step, needs_key: bool) -> tuple[Intent, str]:
    """Words that parse to the step's command. Its own text is preferred, because the lock knows a step by it."""
    key: Intent = "assert" if isinstance(step.command, PlainCheck | AuditCheck | AiCheck) else "action"
    intents: tuple[Intent, ...] = (key,) if needs_key else ("either", key)
    for words in (step.text, str(step.command)):
        for intent in intents:
            if parse_step(words, intent, Dialect()) == step.command:
                return intent, words
    raise UnwritableStep(step)


def _condition(step: Step, condition: StepCondition) -> str:
    match condition.checks, condition.platform:
        case (), str() as platform:
            return f"the platform is not {platform}" if condition.negated else f"the platform is {platform}"
        case (check,), None if not condition.negated and parse_step(str(check), "assert", Dialect()) == check:
            return str(check).removeprefix("Verify ")
    raise UnwritableStep(step)


def _request(request: HttpRequest) -> Document:
    fields = request.model_dump(exclude_defaults=True) | {"method": request.method}
    return {"json" if key == "json_body" else key: value for key, value in fields.items()}


def _set(command: SetVariable) -> Document:
    item: Document = {"set": command.name}
    match source := command.source:
        case HttpRequest():
            item["http"] = _request(source)
        case FromScreen():
            item["from"] = str(source.target) if source.target else "screen"
        case TotpCode():
            item["totp"] = source.secret
        case UniqueValue():
            item["unique"] = source.form
        case LiteralValue():
            item["value"] = source.text
        case Expression():
            item["expression"] = fill(source.source, {})
    if command.pattern is not None:
        item["pattern"] = command.pattern
    if command.secret or isinstance(source, TotpCode) or looks_secret(command.name):  # Those are secret by default.
        item["secret"] = command.secret
    return item


class _Dumper(yaml.SafeDumper):
    """Indents lists, and writes each value on one line in a form that our lenient reader leaves as it is."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # The reader takes curly quotes around a bare value for quotation marks.
        needs_escapes = not text.isprintable() or text.startswith(("“", "‘"))
        return self.represent_scalar("tag:yaml.org,2002:str", text, '"' if needs_escapes else None)

    def represent_number(self, number: float) -> yaml.ScalarNode:
        if number.is_integer():
            return self.represent_int(int(number))
        return self.represent_scalar("tag:yaml.org,2002:float", f"{Decimal(repr(number)):f}")  # With no exponent.


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(float, _Dumper.represent_number)
