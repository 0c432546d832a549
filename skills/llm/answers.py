"""Parses a model's reply into a typed answer, and builds JSON schemas that endpoints accept."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, TypeVar

from pydantic import ValidationError, model_validator

from formats.valid_text import valid_text
from protocol.data import Data

MAX_REPLY_LENGTH = 100_000
_MAX_JSON_STARTS = 200


class InvalidAnswer(Exception):
    """An answer that cannot be used. The message tells the model what to correct."""


def is_blank(value: object) -> bool:
    """Whether it is what a model writes for a field that it must fill in but has no use for."""
    if isinstance(value, dict):
        return all(map(is_blank, value.values()))
    if isinstance(value, list):
        return all(map(is_blank, value))
    return value is not False and value in ("", 0, None)


class AnswerPart(Data):
    """An object that a model writes. An optional field that it left blank counts as left out."""

    blank_has_meaning: ClassVar[tuple[str, ...]] = ()  # The fields for which "" or 0 is an answer.

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        optional = {name for name, field in cls.model_fields.items() if not field.is_required()}
        optional.difference_update(cls.blank_has_meaning)
        return {name: value for name, value in data.items() if not (name in optional and is_blank(value))}


class ModelAnswer(AnswerPart):
    """The base of every role's answer."""

    @classmethod
    def from_prose(cls, text: str) -> Self:
        """The answer in a reply that holds no JSON."""
        raise InvalidAnswer("it holds no JSON object")


A = TypeVar("A", bound=ModelAnswer)


def parse_answer(kind: type[A], reply: str) -> A:
    """The one answer in a reply, whatever prose or thoughts surround it. Raises InvalidAnswer."""
    # Some servers strip the opening tag of a model's thoughts, and a reply may be cut off inside them.
    text = re.split(r"</think(?:ing)?>", reply)[-1]
    text = re.split(r"<think(?:ing)?>", text)[0]
    if len(text) > MAX_REPLY_LENGTH:
        raise InvalidAnswer("it is far too long")
    answers = []
    problem = ""
    for data in _objects(text):
        try:
            answers.append(kind.model_validate(data))
        except ValidationError as error:
            problem = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}".lstrip(": ") for e in error.errors()[:4])
    if any(answer != answers[0] for answer in answers):
        raise InvalidAnswer("it holds several answers; give exactly one")
    if answers:
        return answers[0]
    if problem:
        raise InvalidAnswer(problem)
    return kind.from_prose(text)


def _cleaned(value: Any) -> Any:
    """Without nulls, which models write for a field that they mean to leave out, and with valid text."""
    match value:
        case str():
            return valid_text(value)
        case list():
            return [_cleaned(part) for part in value]
        case dict():
            return {name: _cleaned(part) for name, part in value.items() if part is not None}
    return value


def _objects(text: str) -> list[Any]:
    decoder = json.JSONDecoder(strict=False)
    objects = []
    position = 0
    for _ in range(_MAX_JSON_STARTS):
        if (start := text.find("{", position)) < 0:
            break
        try:
            data, position = decoder.raw_decode(text, start)
            data = _cleaned(data)
        except (ValueError, RecursionError):
            position = start + 1
            continue
        # A server with no tool parser leaves the call in the text.
        wrapped = data.get("arguments", data.get("parameters")) if "name" in data else None
        objects.append(wrapped if isinstance(wrapped, dict) else data)
    return objects


def answer_schema(kind: type[ModelAnswer], choices: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """The answer's JSON schema without references, unions or bounds, which several endpoints refuse.

    A field that is named in `choices` may hold only those values.
    """
    whole = kind.model_json_schema()

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return plain(whole["$defs"][node["$ref"].rpartition("/")[2]])
        if "anyOf" in node:
            return plain(node["anyOf"][0])
        kept: dict[str, Any] = {key: node[key] for key in ("type", "enum", "required") if key in node}
        if "properties" in node:
            kept["properties"] = {name: plain(part) for name, part in node["properties"].items()}
            for name in choices.keys() & kept["properties"].keys():
                kept["properties"][name]["enum"] = list(choices[name])
        if node.get("type") == "array":
            kept["items"] = plain(node.get("items") or node["prefixItems"][0])
        return kept

    return plain(whole)
