"""Words for a step that went wrong: what was there instead."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from agent_pod.steps.matching import matches, names
from agent_pod.steps.pilot import Pilot
from protocol.screen import Element, Screen
from protocol.targets import Target
from protocol.text import fold
from protocol.view import name

NEAREST = 4
LISTED = 8


def masked(pilot: Pilot, element: Element, screen: Screen) -> Element:
    redacted = pilot.redact(screen)
    if redacted is screen:
        return element
    pairs = zip(screen.elements + screen.regions, redacted.elements + redacted.regions, strict=True)
    return next((safe for own, safe in pairs if own is element), element)


def called(pilot: Pilot, element: Element, screen: Screen) -> str:
    """Masked before it is cut short, since half a secret is not recognised later."""
    return name(masked(pilot, element, screen))


def listed(pilot: Pilot, elements: Sequence[Element], screen: Screen) -> str:
    places = [f"{called(pilot, e, screen)} at {e.bounds.centre.x},{e.bounds.centre.y}" for e in elements[:LISTED]]
    return "; ".join(places) + (f"; and {len(elements) - LISTED} more" if len(elements) > LISTED else "")


def nearest(wanted: str, screen: Screen) -> list[Element]:
    """What is in sight and reads most like `wanted`."""

    def likeness(element: Element) -> float:
        return max(SequenceMatcher(None, fold(wanted)[:200], fold(n)[:200]).ratio() for n in names(element))

    return sorted((element for element in screen.visible if names(element)), key=likeness, reverse=True)[:NEAREST]


def instead(pilot: Pilot, wanted: str, screen: Screen) -> str:
    if screen.away:
        return f"Instead, {screen.away}."
    near = ", ".join(dict.fromkeys(called(pilot, element, screen) for element in nearest(wanted, screen)))
    remarks = [
        f"Nearest on screen: {near}." if near else "The screen is blank.",
        f"Still loading: {screen.busy}." if screen.busy else "",
    ]
    return " ".join(remark for remark in remarks if remark)


def words_of(target: Target, screen: Screen) -> str:
    """The words to compare with: the anchor's, if that is what is missing."""
    if target.anchor and (target.text is None or not matches(target.anchor, screen)):
        return words_of(target.anchor, screen)
    return target.text or target.id or str(target)


def out_of_sight(element: Element, screen: Screen) -> str:
    if element.stale:
        return "It is left over from before the last action."
    if element.sight == "covered":
        return "It is there, but under something opaque."
    if element.bounds.clip(screen.bounds).area:
        return "It is there, but cut off."
    return "It is there, but off screen: scroll to it first."
