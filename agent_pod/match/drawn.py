"""Where to touch words that are drawn, as on a canvas, and that the hierarchy knows nothing of."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_pod.steps.matching import names
from protocol.screen import Element, Rect, Screen
from protocol.targets import Target
from protocol.text import contains_words, same_text

LEAST_CONFIDENCE = 0.9
SURFACE_SHARE = 0.1  # Of the screen. A labelled control this large may be a board that is drawn on.
# In heights of the line: text this near may be the rest of the same label.
WORD_GAP, LINE_GAP = 1.0, 0.25


@dataclass(frozen=True)
class Line:
    text: str
    bounds: Rect  # In the screen's units.
    confidence: float


def _is_surface(element: Element, screen: Screen) -> bool:
    large = element.bounds.clip(screen.bounds).area >= SURFACE_SHARE * screen.bounds.area
    return element.role == "image" or (element.role == "button" and (large or not element.text))


def has_drawing(screen: Screen) -> bool:
    icon = screen.bounds.area / 50
    return any(_is_surface(element, screen) and element.bounds.area > icon for element in screen.visible)


def may_be_drawn(target: Target, screen: Screen) -> bool:
    """Not if the hierarchy has the words anywhere: it knows better whether they can be touched and what they are in."""
    if screen.image is None or target.role in ("field", "select", "checkbox", "radio", "switch", "slider"):
        return False
    known = (text for element in screen.elements for text in (*names(element), element.value or ""))
    return not any(contains_words(text, target.text or "") for text in known)


def drawn_lines(target: Target, lines: Sequence[Line]) -> list[Line]:
    return [line for line in lines if contains_words(line.text, target.text or "")]


def _runs_on(line: Line, other: Line) -> bool:
    left, top, right, bottom = line.bounds
    across, down = round(WORD_GAP * line.bounds.height), round(LINE_GAP * line.bounds.height)
    middle = line.bounds.centre.y
    beside, stacked = (
        Rect(left - across, middle, right + across, middle + 1),
        Rect(left, top - down, right, bottom + down),
    )
    return bool(beside.clip(other.bounds).area or stacked.clip(other.bounds).area)


def _claims(element: Element, screen: Screen) -> bool:
    """Text that is read inside this element is the element's own, or out of reach."""
    if element.role == "list" and not element.chrome:
        return False
    return element.chrome or not element.enabled or element.point is None or not _is_surface(element, screen)


def place_of(target: Target, lines: Sequence[Line], screen: Screen) -> Target | None:
    """The words must be read once on the whole screen, clearly, and as a label of their own."""
    found = drawn_lines(target, lines)
    if len(found) != 1:
        return None
    line, centre = found[0], found[0].bounds.centre
    whole = any(same_text(line.text, words or "") for words in (target.text, target.loose))
    if not whole or line.confidence < LEAST_CONFIDENCE or any(_runs_on(line, o) for o in lines if o is not line):
        return None
    there = [element for element in screen.elements if element.sight == "visible" and element.bounds.holds(centre)]
    if any(_claims(element, screen) for element in there):
        return None
    return Target(at=(round(centre.x / screen.width, 4), round(centre.y / screen.height, 4)))
