"""The text of what a page logs or throws, from DevTools' descriptions of its values."""

import re
from dataclasses import dataclass

from agent_pod.devices.browser.cdp import Params

MAX_LINE_LENGTH = 10_000


@dataclass(frozen=True)
class Thrown:
    """An uncaught exception. `url` is that of the script that threw it, and may be empty."""

    text: str
    stack: str
    url: str


def valid(text: str) -> str:
    """Cut short, and without the lone surrogate that half an emoji leaves."""
    return text[:MAX_LINE_LENGTH].encode("utf-8", "replace").decode()


def describe(value: Params) -> str:
    """A value, much as the browser's console shows it."""
    if value["type"] == "string":
        return str(value["value"])
    if "value" in value and "description" not in value:
        return str(value["value"]).lower().replace("none", "null")
    preview = value.get("preview")
    if preview and value.get("subtype") == "array":
        return f"[{', '.join(part.get('value', '') for part in preview['properties'])}]"
    if preview and value.get("description") == "Object":
        return "{" + ", ".join(f"{part['name']}: {part.get('value', '')}" for part in preview["properties"]) + "}"
    return str(value.get("description", value["type"]))


def read_exception(details: Params) -> Thrown:
    value = details.get("exception")
    whole = describe(value) if value else details["text"]
    if not value or value.get("subtype") != "error":
        return Thrown(valid(f"Uncaught: {whole}"), "", details.get("url", ""))
    headline = re.split(r"\n\s+at ", whole, maxsplit=1)[0]
    # A DOMException, or a class that sets `name`, is described by its class.
    own = {part["name"]: part.get("value") for part in value.get("preview", {}).get("properties", ())}
    name, colon, message = headline.partition(":")
    first_frame = re.search(r"^\s+at .*?(https?://[^/\s)]+)", whole, re.MULTILINE)
    url = first_frame[1] if first_frame else details.get("url", "")
    return Thrown(valid(f"{own.get('name') or name}{colon}{message}"), valid(whole), url)
