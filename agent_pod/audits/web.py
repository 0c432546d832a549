"""The rules for a web page: axe-core's, and ours for what looks broken."""

import re
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from typing import Any

from agent_pod.audits import flaws
from agent_pod.audits.flaws import Flaw, Rule
from protocol.result import Severity
from protocol.screen import Rect
from protocol.sources import Page
from protocol.targets import quote

_SEVERITIES: dict[str, Severity] = {"minor": "low", "moderate": "medium", "serious": "high", "critical": "critical"}
_VISUAL: dict[str, tuple[Rule, Severity, str]] = {
    "broken": (flaws.BROKEN_IMAGE, "high", "did not load"),
    "clipped": (flaws.CLIPPED_TEXT, "medium", "is cut off"),
    "overlapping": (flaws.OVERLAPPING_TEXT, "medium", "overlaps"),
}


@cache
def _library(with_axe: bool) -> str:
    parts = [(files(__package__) / "page" / name).read_text(encoding="utf-8") for name in ("layout.js", "inspect.js")]
    # Found by its path, since importing its package would load Playwright's synchronous half.
    axe = Path(str(distribution("axe-playwright-python").locate_file("axe_playwright_python/axe.min.js")))
    # An element's id is a global name too, and these would make axe-core take the page for Node.
    return "\n".join(["((module, define) => {", axe.read_text("utf-8") if with_axe else "", ";", *parts, "})();"])


def _called(thing: dict[str, Any]) -> str:
    return f"<{thing['tag']}>" + (f" {quote(thing['text'])}" if thing["text"] else "")


def _bounds(thing: dict[str, Any], frame: Rect | None) -> Rect | None:
    if not thing["bounds"]:
        return frame
    origin = (frame[:2] if frame else (0, 0)) * 2
    bounds = Rect(*(round(edge + start) for edge, start in zip(thing["bounds"], origin, strict=True)))
    return bounds if frame is None or bounds.clip(frame).area else frame


def _violation(found: dict[str, Any], frame: Rect | None) -> Flaw:
    # Tags such as wcag1410 name 1.4.10.
    wcag = tuple(".".join(m.groups()) for tag in found["tags"] if (m := re.fullmatch(r"wcag(\d)(\d)(\d+)", tag)))
    rule = Rule(found["rule"], "accessibility", wcag, f"{found['description']}. See {found['url'].partition('?')[0]}")
    thing, severity = found["thing"], _SEVERITIES.get(found["impact"], "medium")
    problem = f"breaks a rule: {found['help']}"
    bounds = _bounds(thing, frame)
    return Flaw(rule, severity, _called(thing), problem, thing["identity"], thing["words"], bounds, found["detail"])


def _blemish(found: dict[str, Any], frame: Rect | None) -> Flaw:
    (rule, severity, problem), thing = _VISUAL[found["kind"]], found["thing"]
    if other := found.get("other"):
        problem += f" {_called(other)}"
    identity, words = (" ".join(each[part] for each in (thing, other) if each) for part in ("identity", "words"))
    return Flaw(rule, severity, _called(thing), problem, identity, words, _bounds(thing, frame))


async def inspect_page(page: Page, *, accessibility: bool, visual: bool) -> list[Flaw]:
    """The whole of it, and not only what is in view."""
    found = []
    call = f"tapproofInspect({int(accessibility)}, {int(visual)})"
    for answer in await page.ask(_library(accessibility), call):
        found += [_violation(each, answer.frame) for each in answer.value["violations"]]
        found += [_blemish(each, answer.frame) for each in answer.value["blemishes"]]
    return found
