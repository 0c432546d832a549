"""Reads Maestro's selectors."""

from typing import Any, get_args

from protocol.maestro.patterns import compiled
from protocol.maestro.reading import Fields, Reading
from protocol.selectors import STATES, Selector, Side, Trait
from protocol.targets import Target
from protocol.yaml_source import Node

_SIDES: dict[str, Side] = {"below": "below", "above": "above", "leftOf": "left of", "rightOf": "right of"}
_KIN = {"childOf": "parent", "containsChild": "child"}
_NAMING = ("text", "id", "index", *STATES, *_SIDES, *_KIN, "containsDescendants", "traits", "width", "height")
SELECTOR_KEYS = (*_NAMING, "tolerance")
LONGEST_PATTERN = 10_000


def names_something(fields: Fields) -> bool:
    return any(key in fields for key in _NAMING)


def _pattern(reading: Reading, node: Node) -> str:
    pattern = reading.text(node)
    with reading.noting(node):
        if len(pattern) > LONGEST_PATTERN:
            raise node.refuse(f"A selector's text may have {LONGEST_PATTERN:,} characters.")
        if "${" not in pattern:  # A variable's value may be a secret, which a message must not quote.
            compiled(pattern)
    return pattern


def _nested(reading: Reading, node: Node) -> Selector:
    with reading.noting(node):
        return _selector(reading, node, reading.fields(node, SELECTOR_KEYS, "text"))
    return Selector()


def _selector(reading: Reading, node: Node, fields: Fields) -> Selector:
    # An option that was refused has been reported already.
    if not names_something(fields) and len(fields) == len(node.pairs()):
        raise node.refuse("This does not say which element.", "Give its text: or id:, indented under the command.")
    parts: dict[str, Any] = {}
    for key, value in fields.items():
        if key in ("text", "id"):
            parts[key] = _pattern(reading, value)
        elif key in STATES:
            parts[key] = reading.flag(value)
        elif key in ("index", "width", "height", "tolerance"):
            parts[key] = reading.count(value, 0, -100_000 * (key == "index"), 100_000)
        elif key in _SIDES:
            parts.setdefault("sides", []).append((_SIDES[key], _nested(reading, value)))
        elif key in _KIN:
            parts[_KIN[key]] = _nested(reading, value)
        elif key == "containsDescendants":
            parts["descendants"] = [_nested(reading, item) for item in value.items()]
        elif key == "traits":
            parts[key] = [reading.word(Node(value.origin, word), get_args(Trait)) for word in value.text().split()]
    return Selector.model_validate(parts)


def read_target(reading: Reading, node: Node, fields: Fields | None = None) -> Target:
    """`fields` are given where a command's own options stand among the selector's."""
    return Target(selector=_nested(reading, node) if fields is None else _selector(reading, node, fields))
