"""Finds run options wherever a request puts them. One that was ignored would have something else tested."""

import json
import re
from collections.abc import Mapping
from typing import Any

from formats.text import one_line
from protocol.errors import BadInput
from protocol.spec import RunSpec

OPTIONS_KEY = "tapproof"
# Frameworks fill metadata with labels of their own, and these are common ones.
_LABELS = ("name", "context", "task", "conversation", "suite", "attempt", "files")
_METADATA_FIELDS = tuple(field for field in RunSpec.model_fields if field not in _LABELS)
_OTHER_WORD_FOR_URL = re.compile(r"(base|start|target|app|site|page|web|test)?(url|uri|address|target|site)")


def _letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()


_FIELD_BY_LETTERS = {_letters(field): field for field in (*_METADATA_FIELDS, OPTIONS_KEY) if field != "env"}


def merge_options(*sources: Mapping[str, Any]) -> dict[str, Any]:
    """Join the run options from several places in a request. Two values for one option are refused."""
    merged: dict[str, Any] = {}
    for source in sources:
        for key, value in source.items():
            if value is not None and merged.setdefault(key, value) != value:
                raise BadInput(f"The request gives {key} twice, with different values.", "Give it once.", field=key)
    return merged


def refuse_misnamed_options(fields: Mapping[str, Any]) -> None:
    """Refuse a key that must have been meant as a run option, such as `stepTimeout`, or `baseUrl` with an address."""
    for key, value in fields.items():
        meant = _FIELD_BY_LETTERS.get(_letters(key))
        if str(value).startswith(("http://", "https://")) and _OTHER_WORD_FOR_URL.fullmatch(_letters(key)):
            meant = "url"
        if meant not in (None, key) and value is not None:
            shown = one_line(key, 60)
            raise BadInput(f"There is no run option {shown!r}.", f"Did you mean {meant!r}?", field=shown)


def _grouped_options(grouped: object) -> Mapping[str, Any]:
    """Read `metadata.tapproof`. It may be JSON in a text, since OpenAI's types allow only texts in metadata."""
    try:
        options = json.loads(grouped) if isinstance(grouped, str) else grouped
    except (ValueError, RecursionError):
        options = grouped
    if not isinstance(options, Mapping | None):
        raise BadInput(f"{OPTIONS_KEY} must be an object with the fields of a run spec.", field=OPTIONS_KEY)
    return options or {}


def options_in_metadata(metadata: object) -> dict[str, Any]:
    """Return the run options among the labels of a request's metadata."""
    if not isinstance(metadata, Mapping):
        return {}
    options = {key: metadata[key] for key in _METADATA_FIELDS if key in metadata}
    if not isinstance(options.get("env"), Mapping):  # As a text it is a common label, such as "staging".
        options.pop("env", None)
    refuse_misnamed_options(metadata)
    return merge_options(options, _grouped_options(metadata.get(OPTIONS_KEY)))


def refuse_options_in(place: str, fields: object, remedy: str) -> None:
    """Refuse a run option in a part of the request that is not read for them."""
    for name in options_in_metadata(fields):
        shown = one_line(name, 60)
        raise BadInput(f"{shown} is not a field of {place}.", remedy, field=shown)
