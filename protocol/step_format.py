"""Reads the items of a journey file's `steps:`."""

import json
import re
from collections.abc import Callable
from typing import get_args

import regex
from pydantic import JsonValue

from protocol import journey
from protocol.device import Platform
from protocol.grammar import Intent, parse, parse_target
from protocol.journey import Condition, Group, Loop, Request, Retry, SetVariable, Step
from protocol.steps import PlainCheck
from protocol.targets import quote
from protocol.variables import NAME
from protocol.verity import Dialect, parse_step
from protocol.yaml_source import Node

Include = Callable[[Node], Group]
Fields = dict[str, Node]

# The key that says what a step is, and the others that may go with it.
KINDS = {
    "action": (),
    "assert": (),
    "run": ("with",),
    "if": ("then", "else"),
    "repeat": ("steps",),
    "while": ("steps", "max"),
    "until": ("steps", "max"),
    "retry": ("steps",),
    "set": ("from", "http", "totp", "unique", "value", "pattern", "secret"),
    "http": (),
}
COMMON = ("optional", "timeout")
HTTP_KEYS = ("url", "method", "headers", "json", "body", "status", "path")
_ALL_KEYS = tuple(dict.fromkeys([*KINDS, *(key for keys in KINDS.values() for key in keys), *COMMON]))
JSON_PATH = re.compile(r"""\$?(?:\.?[^\s.\[\]$]+|\[-?\d+\]|\[["'][^\]]*["']\])*+""")
_SECONDS = {"ms": 0.001, "s": 1, "sec": 1, "second": 1, "seconds": 1, "min": 60, "m": 60, "": 1}


def read_seconds(node: Node) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]*)", node.text().strip().lower())
    if not found or found[2] not in _SECONDS or not 0 < float(found[1]) * _SECONDS[found[2]] <= 3600:
        raise node.refuse(f"Expected a time of up to an hour, not {node.text()!r}.", "Write seconds: 10, or 500ms.")
    return float(found[1]) * _SECONDS[found[2]]


def read_name(node: Node, name: str | None = None) -> str:
    if not re.fullmatch(NAME, name := name or node.text()):
        raise node.refuse(f"{name!r} cannot name a variable.", "Use letters, digits and _.")
    return name


def read_env(node: Node | None) -> dict[str, str]:
    return {read_name(value, name): value.text() for name, value in node.pairs().items()} if node else {}


def read_platform(node: Node) -> Platform:
    return node.word(get_args(Platform))  # type: ignore[return-value]


def _json(node: Node) -> JsonValue:
    if isinstance(node.value, dict):
        return {key: _json(value) for key, value in node.value.items()}
    if isinstance(node.value, tuple):
        return [_json(item) for item in node.value]
    typed = not node.quoted and re.fullmatch(r"true|false|null|-?(0|[1-9]\d{0,17})(\.\d+)?", node.value)
    return json.loads(node.value) if typed else node.value


def _request(node: Node) -> Request:
    if isinstance(node.value, str):
        return Request(url=node.value)
    fields = node.fields(HTTP_KEYS)
    if "url" not in fields:
        raise node.refuse("An HTTP call needs a url.")
    if "path" in fields and not JSON_PATH.fullmatch(fields["path"].text()):
        raise fields["path"].refuse("This is not a JSON path.", "Write it like $.messages[0].text.")
    method = "POST" if "json" in fields or "body" in fields else "GET"
    return Request.model_validate(
        {key: fields[key].text() for key in ("url", "body", "status", "path") if key in fields}
        | {
            "method": fields["method"].text().upper() if "method" in fields else method,
            "headers": {k: v.text() for k, v in fields["headers"].pairs().items()} if "headers" in fields else {},
            "json_body": _json(fields["json"]) if "json" in fields else None,
        }
    )


def _pattern(node: Node) -> str:
    try:
        if any(int(count) > 1000 for count in re.findall(r"\{(\d+)", node.text())):
            raise node.refuse("A pattern may repeat a part at most 1,000 times.")
        regex.compile(node.text())
    except regex.error as error:
        raise node.refuse(f"This is not a regular expression: {error}.") from None
    return node.text()


def _set(node: Node, fields: Fields) -> SetVariable:
    source: Request | journey.FromScreen | journey.Totp | journey.Unique | journey.Given
    match [key for key in ("from", "http", "totp", "unique", "value") if key in fields]:
        case ["from"] if fields["from"].text().lower() in ("screen", "the screen") and "pattern" in fields:
            source = journey.FromScreen()
        case ["from"]:
            words = fields["from"]
            # YAML takes the quotes off `from: "Total"`, but they were meant.
            unquoted = words.quoted and not re.search(r'"|^id:', words.text())
            target = parse_target(quote(words.text()) if unquoted else words.text())
            if target is None:
                raise words.refuse(f"{words.text()!r} is not a target.", 'Write id:code, or the text below "Code".')
            source = journey.FromScreen(target=target)
        case ["http"]:
            source = _request(fields["http"])
        case ["totp"]:
            source = journey.Totp(secret=fields["totp"].text())
        case ["unique"]:
            source = journey.Unique(form=fields["unique"].word(("text", "number", "email", "name")))
        case ["value"]:
            source = journey.Given(text=fields["value"].text())
        case _:
            raise node.refuse("set: needs exactly one source.", "Add from:, http:, totp:, unique: or value:.")
    return SetVariable(
        name=read_name(fields["set"]),
        source=source,
        pattern=_pattern(fields["pattern"]) if "pattern" in fields else None,
        secret=fields["secret"].flag() if "secret" in fields else "totp" in fields,
    )


def _words(node: Node) -> str:
    return " ".join(node.text().split("\n")).strip()


def _condition(node: Node, negated: bool = False) -> Condition:
    if found := re.fullmatch(r"(?:the )?platform is (not )?(.+)", _words(node), re.I):
        return Condition(platform=read_platform(Node(node.origin, found[2])), negated=negated != bool(found[1]))
    check = parse(_words(node), "assert")
    if not isinstance(check, PlainCheck):
        raise node.refuse("A condition must be a plain check.", 'Write "Accept" is visible, or the platform is web.')
    return Condition(checks=(check,), negated=negated)


class StepReader:
    def __init__(self, include: Include, dialect: Dialect | None = None) -> None:
        self._include, self._dialect = include, dialect or Dialect()

    def steps(self, node: Node | None) -> tuple[Step, ...]:
        if node and isinstance(node.value, str) and not node.empty:
            lines = [line for line in node.value.splitlines() if line.strip()]
            if len(lines) == 1:
                raise node.refuse("Expected a list of steps.", 'Put each on a line of its own, after "- ".')
            return tuple(self._step(Node(node.origin, line)) for line in lines)
        return tuple(self._step(item) for item in (node.items() if node else ()) if not item.empty)

    def _body(self, node: Node, fields: Fields, key: str) -> tuple[Step, ...]:
        if not (steps := self.steps(fields.get(key))):
            raise node.refuse(f"This step needs a list under {key}:.")
        return steps

    def _step(self, node: Node) -> Step:
        with node.blamed():
            if isinstance(node.value, str):
                return self._worded(node, "either")
            if isinstance(node.value, tuple):
                raise node.refuse("A step is a sentence, not a list.", "Check the indentation.")
            self._refuse_verbs(node)
            fields = node.fields(_ALL_KEYS)
            kind = next((kind for kind in KINDS if kind in fields), None)
            if kind is None:
                raise node.refuse("This step does not say what to do.", f"Begin it with one of: {', '.join(KINDS)}.")
            if stray := [key for key in fields if key not in (kind, *KINDS[kind], *COMMON)]:
                raise fields[stray[0]].refuse(f"{stray[0]}: does not go with {kind}:.", 'A new step begins with "- ".')
            options = {
                "optional": "optional" in fields and fields["optional"].flag(),
                "timeout": read_seconds(fields["timeout"]) if "timeout" in fields else None,
            }
            return self._of_kind(kind, node, fields).model_copy(update=options)

    @staticmethod
    def _refuse_verbs(node: Node) -> None:
        key, value = next(iter(node.pairs().items()), ("", node))
        if key.lower() in ("tap", "click", "type", "verify", "press", "scroll", "swipe", "wait", "open", "check"):
            words = f'"{value.value}"' if value.quoted else value.value if isinstance(value.value, str) else "…"
            raise node.refuse(f"Unknown key {key!r}.", f"A step is a sentence. Write: - {key.capitalize()} {words}")

    def _worded(self, node: Node, intent: Intent) -> Step:
        text = _words(node)
        return Step(text=text, command=parse_step(text, intent, self._dialect, node.origin), origin=node.origin)

    def _of_kind(self, kind: str, node: Node, fields: Fields) -> Step:
        head = fields[kind]
        command: Group | Loop | Retry | Request | SetVariable
        match kind:
            case "action" | "assert":
                return self._worded(head, "action" if kind == "action" else "assert")
            case "run":
                command = self._include(head).model_copy(update={"env": read_env(fields.get("with"))})
            case "if":
                steps, otherwise = self._body(node, fields, "then"), self.steps(fields.get("else"))
                command = Group(steps=steps, otherwise=otherwise, when=_condition(head))
            case "repeat":
                command = Loop(steps=self._body(node, fields, "steps"), times=head.count())
            case "while" | "until":
                limit = fields["max"].count() if "max" in fields else journey.DEFAULT_ROUNDS
                command = Loop(
                    steps=self._body(node, fields, "steps"), while_=_condition(head, kind == "until"), limit=limit
                )
            case "retry":
                command = Retry(steps=self._body(node, fields, "steps"), retries=head.count())
            case "set":
                command = _set(node, fields)
            case _:
                command = _request(head)
                return Step(text=f"{command.method} {command.url}", command=command, origin=node.origin)
        return Step(text=f"{kind.capitalize()} {_words(head)}", command=command, origin=node.origin)
