"""From a point on the screen to an element, and from an element to the words that are proved to find it again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from agent_pod.steps.forms import CHECKABLE
from agent_pod.steps.locator import VALUE_ROLES, distinct, element_names, locate
from agent_pod.steps.relative_position import distance
from agent_pod.steps.target_generator import MAX_NAME_LENGTH, unique_targets
from formats.grammar import parse_target
from formats.text import without_invisible
from formats.variables import escape, fill_all
from protocol.screen import Element, Point, Role, Screen
from protocol.targets import Target

MAX_LABELS = 3


def elements_at(point: Point, screen: Screen) -> list[Element]:
    """Return all that lies at the point: first what a touch can reach, and among that the smallest."""
    found = [element for element in screen.elements if element.role != "list" and element.bounds.contains(point)]
    return sorted(distinct(found), key=lambda e: (e.sight != "visible", e.point is None, e.bounds.area))


def touched_element(point: Point, screen: Screen) -> Element | None:
    """Return what a person means by touching the point: the innermost control, or else the text."""
    reachable = [element for element in elements_at(point, screen) if element.point or not element.enabled]
    # A scrim, or a framework's root, listens for taps too.
    controls = [e for e in reachable if e.clickable and e.bounds.area * 2 < screen.bounds.area]
    element = next(iter(controls or reachable), None)
    return element and control_of(element, screen)


def _is_inside(inner: Element, outer: Element) -> bool:
    is_nested = inner is not outer and inner.path[: len(outer.path)] == outer.path
    return is_nested and outer.bounds.contains(inner.bounds.centre)


def _stand_in(nameless: Element, screen: Screen) -> Element:
    """Return the switch of which a nameless button is the knob, or the only words in it."""
    around = (other for other in screen.visible if other.role in CHECKABLE and _is_inside(nameless, other))
    inside = [other for other in screen.visible if other.point and _is_inside(other, nameless)]
    has_words = len(inside) == 1 and re.search(r"[^\W\d]{2}", inside[0].text)  # A badge's count is no name.
    return next(around, inside[0] if has_words else nameless)


def control_of(element: Element, screen: Screen) -> Element:
    """Return what a step would name in the element's place. A label, its row and its control are one target."""
    if element.role == "button" and not (element.text or element.labels):
        element = _stand_in(element, screen)
    named = locate(Target(text=element.text), screen) if element.text else []
    if len(named) != 1:
        return element
    is_label = not element.clickable and named[0].role in (*CHECKABLE, *VALUE_ROLES)
    is_nested = element.clickable and (_is_inside(named[0], element) or _is_inside(element, named[0]))
    return named[0] if is_label or is_nested else element


def _by_label_beside(element: Element, screen: Screen) -> Iterator[Target]:
    """A field with no name of its own is called by the words beside it, unless they are another control's label."""
    if element.role in VALUE_ROLES and not element.text:
        taken = {e.text for e in screen.elements if e.role in (*CHECKABLE, *VALUE_ROLES)}
        texts = [e for e in screen.visible if e.role in ("text", "image") and 0 < len(e.text) <= MAX_NAME_LENGTH]
        texts = [text for text in texts if text.text not in taken]
        for label in sorted(texts, key=lambda text: distance(text, element))[:MAX_LABELS]:
            yield Target(text=escape(label.text), role=element.role)


def _by_role(element: Element, screen: Screen) -> Iterator[Target]:
    """A checkbox whose only name is a sign, such as "✔", is called "the checkbox"."""
    if element.role in CHECKABLE and element.text and not re.search(r"\w", "".join(element_names(element))):
        nameless = replace(element, text="", labels=(), id="")
        others = tuple(nameless if other is element else other for other in screen.elements)
        yield from (target for target in unique_targets(nameless, replace(screen, elements=others)) if target.anchor)


def _without_label_marks(element: Element) -> Iterator[Target]:
    """People leave out the colon after a label, the star of a required field, and characters of no width."""
    name = without_invisible(element.text)
    name = name.rstrip(":* ") if element.role in VALUE_ROLES else name
    if name and name != element.text and len(name) <= MAX_NAME_LENGTH:
        yield Target(text=escape(name))


def proven_targets(element: Element, screen: Screen, roles: Sequence[Role] = ()) -> Iterator[Target]:
    """Yield the targets that a step for `roles` resolves to this element and no other, the most readable first."""
    plainer = chain(_by_label_beside(element, screen), _by_role(element, screen), _without_label_marks(element))
    for target in chain(plainer, unique_targets(element, screen)):
        found = locate(fill_all(target, {}), screen, roles)
        if len(found) == 1 and len(distinct([element, *found])) == 1 and parse_target(str(target)) == target:
            yield target


def proven_target(element: Element, screen: Screen, roles: Sequence[Role] = ()) -> Target | None:
    return next(proven_targets(element, screen, roles), None)


def find_again(element: Element, screen: Screen) -> Element | None:
    """Return the same element on a later screen, if it is there."""
    alike = [other for other in screen.elements if other.role == element.role]
    for same in (
        [other for other in alike if element.ref and other.ref == element.ref],
        [other for other in alike if element.id and other.id == element.id],
        [other for other in alike if element.text and other.text == element.text],
        [other for other in alike if other.path == element.path],
    ):
        if len(same) == 1:
            return same[0]
    return None
