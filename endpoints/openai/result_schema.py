"""Fits a run's result to a caller's JSON schema. A schema that some result would violate is refused before the run."""

from functools import cache
from typing import Any, NoReturn

from endpoints.openai.errors import OpenAIRequestError
from protocol.result import RunResult

Schema = dict[str, Any]
MAX_PARTS = 2000  # References can make a short schema very large.
_NOTES = {"title", "description", "default", "examples", "deprecated", "$schema", "$id", "$comment", "$defs"}
_UNDERSTOOD = _NOTES | {
    "definitions",
    "type",
    "enum",
    "const",
    "properties",
    "required",
    "items",
    "additionalProperties",
}
# Zod gives every integer the bounds of a safe one, which no count or duration reaches.
_SAFE_INTEGER = 2**53 - 1
_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}


@cache
def _result_schema() -> Schema:
    schema = RunResult.model_json_schema(mode="serialization")
    schema["properties"]["report"] = {"type": "string"}
    return schema


def _refuse(path: str, problem: str, remedy: str) -> NoReturn:
    raise OpenAIRequestError(
        f"The schema cannot be filled: {path or 'the result'} {problem}.", remedy, param="response_format"
    )


def _choices(schema: Any, root: Schema) -> list[Schema]:
    """Return the schema's alternatives, with references followed, and each with at most one type."""
    if isinstance(schema, bool):
        return [{}] if schema else []
    if "$ref" in schema:
        _, section, name = schema["$ref"].split("/")
        return _choices(root[section][name], root)
    if alternatives := schema.get("anyOf") or schema.get("oneOf"):
        return [choice for one in alternatives for choice in _choices(one, root)]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": kind} for kind in schema["type"]]
    return [schema]


def _choice_for(kind: str, choices: list[Schema]) -> Schema | None:
    fitting = (kind, None, "number") if kind == "integer" else (kind, None)
    return next((choice for choice in choices if choice.get("type") in fitting), None)


def _values(schema: Schema) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _takes_empty_text(ours: Schema, choices: list[Schema]) -> bool:
    """Return whether "" can stand for null, as it can for an answer that a caller has declared as a string."""
    is_text = _choice_for("string", _choices(ours, _result_schema())) is not None
    return is_text and (_choice_for("string", choices) or {}).keys() - _NOTES == {"type"}


class _SchemaCheck:
    """Proves that every value which the result's own schema allows can be fitted to the caller's."""

    def __init__(self, root: Schema) -> None:
        self._root = root
        self._parts = 0

    def check(self, ours: Schema, theirs: Any, path: str) -> None:
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise RecursionError
        choices = _choices(theirs, self._root)
        for own in _choices(ours, _result_schema()):
            kind = own["type"]
            choice = _choice_for(kind, choices)
            if choice is None and kind == "null" and _takes_empty_text(ours, choices):
                continue
            if choice is None:
                _refuse(path, f"can be of the type {kind}", "Allow that type, or leave the field out.")
            self._check_keywords(own, choice, path)
            if kind == "object":
                self._check_object(own, choice, path)
            elif kind == "array" and "items" in choice:
                for item in own.get("prefixItems") or [own["items"]]:
                    self.check(item, choice["items"], f"{path}[]")

    def _check_keywords(self, own: Schema, choice: Schema, path: str) -> None:
        if own["type"] != "null":
            for keyword in sorted(choice.keys() - _UNDERSTOOD):
                unreachable = keyword in ("minimum", "maximum") and abs(choice[keyword]) >= _SAFE_INTEGER
                if not unreachable and choice[keyword] != own.get(keyword):
                    _refuse(path, f"may not meet its {keyword}", "Leave that out.")
        allowed = _values(choice)
        possible = [None] if own["type"] == "null" else _values(own)
        if allowed is None:
            return
        if possible is None:
            _refuse(path, "has no fixed list of values", "Leave out its enum.")
        if missing := [str(value) for value in possible if value not in allowed]:
            _refuse(path, f"can also be {', '.join(missing)}", "Add that to its enum.")

    def _check_object(self, own: Schema, choice: Schema, path: str) -> None:
        fields = own["properties"]
        prefix = f"{path}." if path else ""
        asked = choice.get("properties", {})
        for name in choice.get("required", ()):
            if name not in fields:
                _refuse(path, f"has no {name}", f"Ask for some of: {', '.join(fields)}.")
            if asked and name not in asked:
                _refuse(prefix + name, "is required, and is not among the properties", "Add it there.")
        for name in fields:
            if name in asked or not asked:
                self.check(fields[name], asked.get(name, choice.get("additionalProperties", True)), prefix + name)


def check_schema(schema: Schema) -> None:
    """Raise unless every result can be written in this schema, with its verdict."""
    try:
        _SchemaCheck(schema).check(_result_schema(), schema, "")
        asked = (_choice_for("object", _choices(schema, schema)) or {}).get("properties")
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        message = "The schema is not a valid JSON schema, or is too large."
        raise OpenAIRequestError(message, param="response_format") from None
    if asked and "status" not in asked:  # A run that failed would read like any other.
        raise OpenAIRequestError("The schema leaves out the verdict.", "Add status, a string.", param="response_format")


def fit_to_schema(result: Schema, schema: Schema) -> Any:
    """Keep only the fields that the schema names, at every depth. The schema must have passed `check_schema`."""

    def fit(value: Any, part: Any) -> Any:
        choice = _choice_for(_TYPES.get(type(value), "null"), _choices(part, schema))
        if choice is None:
            return ""  # The check lets only a null come here.
        if isinstance(value, list):
            return [fit(item, choice.get("items", True)) for item in value]
        if not isinstance(value, dict):
            return value
        asked = choice.get("properties") or dict.fromkeys(value, choice.get("additionalProperties", True))
        return {name: fit(field, asked[name]) for name, field in value.items() if name in asked}

    return fit(result, schema)
