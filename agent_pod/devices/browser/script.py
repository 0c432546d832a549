"""Our script inside each frame of the page: its source, and calling it."""

import json
from importlib.resources import files
from typing import Any

from playwright.async_api import Frame

# The parts share one scope. Each may call into a later one, but only once the page is running.
_PARTS = ("watch", "toasts", "sight", "controls", "walk", "words", "read", "hands")


def source() -> str:
    folder = files(__package__) / "page"
    body = "\n".join((folder / f"{part}.js").read_text(encoding="utf-8") for part in _PARTS)
    return f"(() => {{\nif (window.__tapproof) return;\n{body}\n}})();"


async def call(frame: Frame, function: str, *arguments: object) -> Any:
    """None if the frame is a document that scripts are not injected into, such as an error page."""
    return await frame.evaluate(f"window.__tapproof?.{function}(...{json.dumps(arguments)})")
