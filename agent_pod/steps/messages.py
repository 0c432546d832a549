"""Builds the messages of failed steps: what was there instead."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from agent_pod.context.device_session import DeviceSession
from agent_pod.steps.containers import dialogs_in, members_of
from agent_pod.steps.locator import element_names, find_all
from formats.screen_text import element_summary
from formats.text import normalize_text, one_line
from protocol.screen import Element, Screen
from protocol.targets import Target

MAX_NEAREST = 4
MIN_LIKENESS = 0.6
MAX_LISTED = 8
MAX_COVER_LENGTH = 80
_COMMON_WORDS = {"the", "and", "for", "you", "your", "with", "has", "was", "are"}


def redacted_element(session: DeviceSession, element: Element, screen: Screen) -> Element:
    redacted = session.redact(screen)
    if redacted is screen:
        return element
    pairs = zip(screen.elements + screen.regions, redacted.elements + redacted.regions, strict=True)
    return next((safe for own, safe in pairs if own is element), element)


def element_name(session: DeviceSession, element: Element, screen: Screen) -> str:
    """Masked before it is cut short, since half a secret is not recognised later."""
    return element_summary(redacted_element(session, element, screen))


def list_elements(session: DeviceSession, elements: Sequence[Element], screen: Screen) -> str:
    places = [
        f"{element_name(session, e, screen)} at {e.bounds.centre.x},{e.bounds.centre.y}" for e in elements[:MAX_LISTED]
    ]
    return "; ".join(places) + (f"; and {len(elements) - MAX_LISTED} more" if len(elements) > MAX_LISTED else "")


def _likeness(wanted: str, name: str) -> float:
    """From 0 to 1. A text that has half of the words counts as near, however it is spelled otherwise."""
    wanted, name = (normalize_text(text)[:200] for text in (wanted, name))
    spelling = SequenceMatcher(None, wanted, name).ratio()
    words, others = (set(re.findall(r"\w{3,}", text)) - _COMMON_WORDS for text in (wanted, name))
    shares_words = 0 < len(words) <= 2 * len(words & others)
    return max(spelling, MIN_LIKENESS + spelling / 10) if shares_words else spelling


def nearest(wanted: str, screen: Screen) -> list[Element]:
    """What is in sight and reads like `wanted`, the likest first."""
    scored = [
        (max((_likeness(wanted, name) for name in element_names(element)), default=0), element)
        for element in screen.visible
    ]
    scored.sort(key=lambda pair: -pair[0])
    return [element for likeness, element in scored[:MAX_NEAREST] if likeness >= MIN_LIKENESS]


def _nothing_near(session: DeviceSession, screen: Screen) -> str:
    """Say which screen it is, since the app is then often on another than the test expects."""
    worded = [element for element in screen.visible if element_names(element)]
    if not worded:
        return "The screen is blank."
    in_front = [element for element in worded if element.point] or worded
    first = next((element for element in in_front if element.role == "heading"), in_front[0])
    return f"Nothing like it is on the screen, which shows {element_name(session, first, screen)}."


def open_dialog(session: DeviceSession, screen: Screen) -> str:
    """Name the dialog that has stopped the page, such as a script's alert, if there is one."""
    dialogs = dialogs_in(screen) if any(element.stale for element in screen.elements) else []
    members = members_of(dialogs[0], screen) if dialogs else []
    return f"a dialog is open: {element_name(session, members[0], screen)}" if members else ""


def what_showed_instead(session: DeviceSession, wanted: str, screen: Screen) -> str:
    if screen.away:
        return f"Instead, {screen.away}."
    if dialog := open_dialog(session, screen):
        return f"Instead, {dialog}."
    near = ", ".join(dict.fromkeys(element_name(session, element, screen) for element in nearest(wanted, screen)))
    remarks = [
        f"Nearest on screen: {near}." if near else _nothing_near(session, screen),
        f"Still loading: {screen.busy}." if screen.busy else "",
    ]
    return " ".join(remark for remark in remarks if remark)


def expected_words(target: Target, screen: Screen) -> str:
    """The words to compare with: the anchor's, if that is what is missing."""
    if target.anchor and (target.text is None or not find_all(target.anchor, screen)):
        return expected_words(target.anchor, screen)
    return target.text or target.id or str(target)


def why_untouchable(session: DeviceSession, element: Element, screen: Screen) -> str:
    """Say what takes a touch in the element's place."""
    if element.covered_by in ("inert", "pointer-events: none"):
        return f"the page lets no touch reach it ({element.covered_by})"
    if element.covered_by:
        return f"{one_line(session.secrets.mask(element.covered_by), MAX_COVER_LENGTH)} lies over it"
    over = [e for e in screen.elements if e.point and e.role != "list" and e.bounds.contains(element.bounds.centre)]
    return f"{element_name(session, over[-1], screen) if over else 'something'} lies over it"


def why_not_visible(element: Element, screen: Screen) -> str:
    if element.stale:
        return "It is left over from before the last action."
    if element.sight == "covered":
        return "It is there, but the screenshot does not show it: it is covered, or cannot be read."
    if element.bounds.intersection(screen.bounds).area:
        return "It is there, but cut off."
    return "It is there, but off screen: scroll to it first."
