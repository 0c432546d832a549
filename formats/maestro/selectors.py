"""Reads Maestro's selectors."""

from typing import Any, get_args

from formats.maestro.context import Fields, FlowContext
from formats.maestro.patterns import compile_pattern
from formats.maestro.values import read_index
from formats.yaml_reader import YamlNode
from protocol.selectors import STATES, MaestroSelector, Side, Trait
from protocol.targets import Target

_SIDES: dict[str, Side] = {"below": "below", "above": "above", "leftOf": "left of", "rightOf": "right of"}
_RELATIVES = {"childOf": "parent", "containsChild": "child"}
_IDENTIFYING_KEYS = (
    "text",
    "id",
    "css",
    "index",
    *STATES,
    *_SIDES,
    *_RELATIVES,
    "containsDescendants",
    "traits",
    "width",
    "height",
)
SELECTOR_KEYS = (*_IDENTIFYING_KEYS, "tolerance")
# Maestro reads every selector with the options of a tap, though only a tap heeds them.
IGNORED_SELECTOR_KEYS = (
    *("point", "start", "end", "repeat", "delay", "label", "optional"),
    *("retryTapIfNoChange", "waitUntilVisible", "waitToSettleTimeoutMs"),
)
MAX_PATTERN_LENGTH = 10_000


def has_selector(fields: Fields) -> bool:
    return any(key in fields for key in _IDENTIFYING_KEYS)


def _pattern(context: FlowContext, node: YamlNode) -> str:
    pattern = context.text(node)
    with context.collect_errors(node):
        if len(pattern) > MAX_PATTERN_LENGTH:
            raise node.error(f"A selector's text may have {MAX_PATTERN_LENGTH:,} characters.")
        if "${" not in pattern:  # A variable's value may be a secret, which a message must not quote.
            compile_pattern(pattern)
    return pattern


def _nested(context: FlowContext, node: YamlNode) -> MaestroSelector:
    with context.collect_errors(node):
        return _selector(context, node, context.fields(node, SELECTOR_KEYS, "text", IGNORED_SELECTOR_KEYS))
    return MaestroSelector()


def _selector(context: FlowContext, node: YamlNode, fields: Fields) -> MaestroSelector:
    # Any other option, or one that is empty, has been reported already.
    if not has_selector(fields) and node.pairs().keys() <= {*fields, *IGNORED_SELECTOR_KEYS}:
        raise node.error("This does not say which element.", "Give its text: or id:, indented under the command.")
    parts: dict[str, Any] = {}
    for key, value in fields.items():
        if key in ("text", "id"):
            parts[key] = _pattern(context, value)
        elif key == "css":
            parts[key] = context.text(value)
        elif key in STATES:
            parts[key] = context.flag(value)
        elif key == "index":
            parts[key] = context.value(value, read_index)
        elif key in ("width", "height", "tolerance"):
            parts[key] = context.count(value, 0, 0, 100_000)
        elif key in _SIDES:
            parts.setdefault("sides", []).append((_SIDES[key], _nested(context, value)))
        elif key in _RELATIVES:
            parts[_RELATIVES[key]] = _nested(context, value)
        elif key == "containsDescendants":
            parts["descendants"] = [_nested(context, item) for item in value.items()]
        elif key == "traits":
            parts[key] = [context.word(YamlNode(value.origin, word), get_args(Trait)) for word in value.text().split()]
    return MaestroSelector.model_validate(parts)


def read_target(context: FlowContext, node: YamlNode, fields: Fields | None = None) -> Target:
    """`fields` are given where a command's own options stand among the selector's."""
    return Target(selector=_nested(context, node) if fields is None else _selector(context, node, fields))
