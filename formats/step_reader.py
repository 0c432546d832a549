"""Reads the items of a journey file's `steps:`."""

import json
import re
from collections.abc import Callable
from typing import get_args

import regex
from pydantic import JsonValue

from formats.grammar import Intent, parse, parse_target
from formats.http import check_header
from formats.json_path import check_json_path
from formats.maestro.patterns import check_repeats
from formats.misreadings import is_description
from formats.secrets import looks_secret
from formats.variables import VARIABLE_NAME, escape, variable_names
from formats.verity import Dialect, parse_step
from formats.yaml_reader import YamlNode
from protocol import journey
from protocol.device import Platform
from protocol.journey import Group, HttpRequest, Loop, Retry, SetVariable, Step, StepCondition
from protocol.steps import PlainCheck, VisibleCheck
from protocol.targets import quote

IncludeReader = Callable[[YamlNode], Group]
PhraseReader = Callable[[YamlNode], Group | None]  # The sub-journey, if the step is one of the project's own phrases.
Fields = dict[str, YamlNode]

# The key that says what a step is, and the others that may go with it.
STEP_KEYS = {
    "action": (),
    "assert": (),
    "run": ("with",),
    "if": ("then", "else"),
    "repeat": ("steps",),
    "while": ("steps", "max"),
    "until": ("steps", "max"),
    "retry": ("steps",),
    "set": ("from", "http", "totp", "unique", "value", "expression", "pattern", "secret"),
    "http": (),
}
COMMON_KEYS = ("optional", "timeout")
HTTP_KEYS = ("url", "method", "headers", "json", "body", "status", "path")
_ALL_KEYS = tuple(dict.fromkeys([*STEP_KEYS, *(key for keys in STEP_KEYS.values() for key in keys), *COMMON_KEYS]))
_SECONDS = {"ms": 0.001, "s": 1, "sec": 1, "second": 1, "seconds": 1, "min": 60, "m": 60, "": 1}


def read_seconds(node: YamlNode) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]*)", node.text().strip().lower())
    if not found or found[2] not in _SECONDS or not 0 < float(found[1]) * _SECONDS[found[2]] <= 3600:
        raise node.error(f"Expected a time of up to an hour, not {node.text()!r}.", "Write seconds: 10, or 500ms.")
    return float(found[1]) * _SECONDS[found[2]]


def read_name(node: YamlNode, name: str | None = None) -> str:
    if not re.fullmatch(VARIABLE_NAME, name := name or node.text()):
        raise node.error(f"{name!r} cannot name a variable.", "Use letters, digits and _.")
    return name


def read_env(node: YamlNode | None) -> dict[str, str]:
    return {read_name(value, name): value.text() for name, value in node.pairs().items()} if node else {}


def read_platform(node: YamlNode) -> Platform:
    return node.word(get_args(Platform))  # type: ignore[return-value]


def read_json(node: YamlNode) -> JsonValue:
    if isinstance(node.value, dict):
        return {key: read_json(value) for key, value in node.value.items()}
    if isinstance(node.value, tuple):
        return [read_json(item) for item in node.value]
    typed = not node.quoted and re.fullmatch(r"true|false|null|-?(0|[1-9]\d{0,17})(\.\d+)?", node.value)
    return json.loads(node.value) if typed else node.value


def _request(node: YamlNode) -> HttpRequest:
    if isinstance(node.value, str):
        return HttpRequest(url=node.value)
    fields = node.fields(HTTP_KEYS)
    if "url" not in fields:
        raise node.error("An HTTP call needs a url.")
    if "path" in fields:
        with fields["path"].locate_errors():
            check_json_path(fields["path"].text())
    headers = fields["headers"].pairs() if "headers" in fields else {}
    for name, value in headers.items():
        with value.locate_errors():
            check_header(name, value.text())
    method = "POST" if "json" in fields or "body" in fields else "GET"
    return HttpRequest.model_validate(
        {key: fields[key].text() for key in ("url", "body", "status", "path") if key in fields}
        | {
            "method": fields["method"].text().upper() if "method" in fields else method,
            "headers": {name: value.text() for name, value in headers.items()},
            "json_body": read_json(fields["json"]) if "json" in fields else None,
        }
    )


def _pattern(node: YamlNode) -> str:
    try:
        if any(int(count[:9]) > 1000 for count in re.findall(r"\{0*(\d+)", node.text())):
            raise node.error("A pattern may repeat a part at most 1,000 times.")
        check_repeats(node.text())
        regex.compile(node.text())
    except (regex.error, RecursionError) as error:
        raise node.error(f"This is not a regular expression: {error}.") from None
    return node.text()


def _set(node: YamlNode, fields: Fields) -> SetVariable:
    source: journey.ValueSource
    match [key for key in ("from", "http", "totp", "unique", "value", "expression") if key in fields]:
        case ["from"] if fields["from"].text().lower() in ("screen", "the screen") and "pattern" in fields:
            source = journey.FromScreen()
        case ["from"]:
            words = fields["from"]
            # YAML takes the quotes off `from: "Total"`, but they were meant.
            unquoted = words.quoted and not re.search(r'"|^id:', words.text())
            target = parse_target(quote(words.text()) if unquoted else words.text())
            if target is None:
                raise words.error(f"{words.text()!r} is not a target.", 'Write id:code, or the text below "Code".')
            source = journey.FromScreen(target=target)
        case ["http"]:
            source = _request(fields["http"])
        case ["totp"]:
            source = journey.TotpCode(secret=fields["totp"].text())
        case ["unique"]:
            source = journey.UniqueValue(form=fields["unique"].word(("text", "number", "email", "name")))
        case ["value"]:
            source = journey.LiteralValue(text=fields["value"].text())
        case ["expression"]:
            # A variable is never pasted into the code, where a text from the app could run.
            if variable_names(code := fields["expression"].text()) and "`" not in code:
                raise fields["expression"].error("An expression names a variable bare.", "Write PRICE for ${PRICE}.")
            source = journey.Expression(source=escape(code))
        case _:
            remedy = "Add from:, http:, totp:, unique:, value: or expression:."
            raise node.error("set: needs exactly one source.", remedy)
    name = read_name(fields["set"])
    return SetVariable(
        name=name,
        source=source,
        pattern=_pattern(fields["pattern"]) if "pattern" in fields else None,
        secret=fields["secret"].flag() if "secret" in fields else "totp" in fields or looks_secret(name),
    )


def _words(node: YamlNode) -> str:
    return " ".join(node.text().split("\n")).strip()


def read_condition(node: YamlNode, negated: bool = False) -> StepCondition:
    if found := re.fullmatch(r"(?:the )?platform is (not )?(.+)", _words(node), re.I):
        return StepCondition(platform=read_platform(YamlNode(node.origin, found[2])), negated=negated != bool(found[1]))
    check = parse(_words(node), "assert")
    if not isinstance(check, PlainCheck):
        raise node.error("A condition must be a plain check.", 'Write "Accept" is visible, or the platform is web.')
    target = getattr(check, "target", None)
    is_absence = isinstance(check, VisibleCheck) and check.negated and not check.target.literal
    if target and (is_absence or (is_description(target) and target.loose.lower().startswith("the "))):
        # No model decides a condition, so it would always be false, and its steps would be left out unnoticed.
        message = f"A condition cannot tell what `{target}` is."
        raise node.error(message, 'Put the exact text of the screen in quotes: "Accept cookies" is visible.')
    return StepCondition(checks=(check,), negated=negated)


def no_phrases(_: YamlNode) -> None:
    return None


class StepReader:
    """Reads the lists of steps in one file."""

    def __init__(
        self, include: IncludeReader, dialect: Dialect | None = None, phrases: PhraseReader = no_phrases
    ) -> None:
        self._phrases = phrases
        self._include = include
        self._dialect = dialect or Dialect()

    def steps(self, node: YamlNode | None) -> tuple[Step, ...]:
        if node and isinstance(node.value, str) and not node.empty:
            lines = [line for line in node.value.splitlines() if line.strip()]
            if len(lines) == 1:
                raise node.error("Expected a list of steps.", 'Put each on a line of its own, after "- ".')
            return tuple(self._step(YamlNode(node.origin, line)) for line in lines)
        return tuple(self._step(item) for item in (node.items() if node else ()) if not item.empty)

    def _body(self, node: YamlNode, fields: Fields, key: str) -> tuple[Step, ...]:
        if not (steps := self.steps(fields.get(key))):
            raise node.error(f"This step needs a list under {key}:.")
        return steps

    def _step(self, node: YamlNode) -> Step:
        with node.locate_errors():
            if isinstance(node.value, str):
                return self._sentence(node, "either")
            if isinstance(node.value, tuple):
                raise node.error("A step is a sentence, not a list.", "Check the indentation.")
            self._refuse_verbs(node)
            fields = node.fields(_ALL_KEYS)
            kind = next((kind for kind in STEP_KEYS if kind in fields), None)
            if kind is None:
                raise node.error("This step does not say what to do.", f"Begin it with one of: {', '.join(STEP_KEYS)}.")
            if stray := [key for key in fields if key not in (kind, *STEP_KEYS[kind], *COMMON_KEYS)]:
                raise fields[stray[0]].error(f"{stray[0]}: does not go with {kind}:.", 'A new step begins with "- ".')
            options = {
                "optional": "optional" in fields and fields["optional"].flag(),
                "timeout": read_seconds(fields["timeout"]) if "timeout" in fields else None,
            }
            return self._of_kind(kind, node, fields).model_copy(update=options)

    @staticmethod
    def _refuse_verbs(node: YamlNode) -> None:
        key, value = next(iter(node.pairs().items()), ("", node))
        if key.lower() in ("tap", "click", "type", "verify", "press", "scroll", "swipe", "wait", "open", "check"):
            words = f'"{value.value}"' if value.quoted else value.value if isinstance(value.value, str) else "…"
            raise node.error(f"Unknown key {key!r}.", f"A step is a sentence. Write: - {key.capitalize()} {words}")

    def _sentence(self, node: YamlNode, intent: Intent) -> Step:
        text = _words(node)
        command = self._phrases(node) or parse_step(text, intent, self._dialect, node.origin)
        return Step(text=text, command=command, origin=node.origin)

    def _of_kind(self, kind: str, node: YamlNode, fields: Fields) -> Step:
        head = fields[kind]
        command: Group | Loop | Retry | HttpRequest | SetVariable
        match kind:
            case "action" | "assert":
                return self._sentence(head, "action" if kind == "action" else "assert")
            case "run":
                command = self._include(head).model_copy(update={"env": read_env(fields.get("with"))})
            case "if":
                steps = self._body(node, fields, "then")
                otherwise = self.steps(fields.get("else"))
                command = Group(steps=steps, otherwise=otherwise, when=read_condition(head))
            case "repeat":
                command = Loop(steps=self._body(node, fields, "steps"), times=head.count())
            case "while" | "until":
                limit = fields["max"].count() if "max" in fields else journey.DEFAULT_MAX_ITERATIONS
                command = Loop(
                    steps=self._body(node, fields, "steps"), while_=read_condition(head, kind == "until"), limit=limit
                )
            case "retry":
                command = Retry(steps=self._body(node, fields, "steps"), retries=head.count())
            case "set":
                command = _set(node, fields)
            case _:
                command = _request(head)
                return Step(text=f"{command.method} {command.url}", command=command, origin=node.origin)
        return Step(text=f"{kind.capitalize()} {_words(head)}", command=command, origin=node.origin)
