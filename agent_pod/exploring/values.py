"""What the explorer types: values that fit a field, and awkward ones that a person might really enter."""

import re
import secrets
from typing import Literal

from agent_pod.exploring.controls import Control
from agent_pod.steps.dates import example_value

ValueKind = Literal["fitting", "other", "awkward", "long", "empty"]

_FREE_TEXT: dict[ValueKind, str] = {
    "fitting": "Marigold",
    "other": "Juniper",
    "awkward": "Zoë O'Neil <b>\"&%",
    "long": " ".join(["Marigold and juniper"] * 13),
    "empty": "",
}
_NUMBERS: dict[ValueKind, str] = {"fitting": "2", "other": "7", "awkward": "-1", "long": "9" * 12, "empty": ""}
_NUMBER_WORDS = r"number|numeric|decimal|quantity|qty|amount|price|count|age|weight|height|size"
_FITTING = (
    (r"e-?mail", "marigold@example.com", "juniper@example.com"),
    (r"tel|phone|mobile", "2025550142", "2025550177"),  # A range that is kept for fiction.
    (r"url|website|homepage", "https://example.com/marigold", "https://example.com/juniper"),
    (r"zip|post(al)? ?code", "10115", "94103"),
    (r"year", "2020", "1999"),
    (r"date|birthday", "2020-02-20", "1999-12-31"),
    (r"time", "10:30", "23:59"),
    (r"otp|pin|verification code", "123456", "654321"),
)
_PASSWORD = "Heron-walks-42"
# Whatever shows these words was made by an exploration, and may not be there when a journey runs.
OWN_WORDS = re.compile(r"marigold|juniper|o'neil", re.IGNORECASE)


def is_free_text(text: str) -> bool:
    """Whether it is a name that an app may want to be unique."""
    return text.partition("@")[0] in ("Marigold", "Juniper", "marigold", "juniper")


def new_suffix() -> str:
    """It has no digits, since a text with many of those is taken to change by itself, and is never checked."""
    return "".join(secrets.choice("ghjkmnpqrstvwxz") for _ in range(8))


def with_suffix(text: str, suffix: str) -> str:
    name, at, domain = text.partition("@")
    return f"{name}{suffix}{at}{domain}"


def value_for(field: Control, kind: ValueKind) -> str:
    """Return a value of this kind that the field can hold."""
    element = field.element
    names = " ".join((field.markup.input_type, element.text, *element.labels, element.id))
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", names).lower()
    is_plain = kind in ("fitting", "other")
    fitting = next((pair for pattern, *pair in _FITTING if re.search(rf"\b({pattern})\b", words)), None)
    takes_only_numbers = field.markup.input_type in ("number", "numeric", "decimal", "tel")
    if kind == "empty":
        return ""
    if example := example_value(element):
        return example
    if element.password:
        value = _PASSWORD if is_plain else _FREE_TEXT[kind]
    elif fitting and is_plain:
        value = fitting[kind == "other"]
    elif takes_only_numbers or (re.search(rf"\b({_NUMBER_WORDS})\b", words) and kind != "awkward"):
        value = _NUMBERS[kind]
    else:
        value = _FREE_TEXT[kind]
    return value[: field.markup.max_length].strip()
