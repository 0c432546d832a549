"""From a point on the screen to an element, and from an element to the words that are proved to find it again."""

from collections.abc import Iterator, Sequence
from itertools import chain

from agent_pod.steps.forms import CHECKABLE
from agent_pod.steps.locator import VALUE_ROLES, distinct, locate
from agent_pod.steps.relative_position import distance
from agent_pod.steps.target_generator import MAX_NAME_LENGTH, unique_targets
from formats.grammar import parse_target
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


def control_of(element: Element, screen: Screen) -> Element:
    """Return the control that a text labels, or else the element itself."""
    if element.text and not element.clickable:
        labelled = locate(Target(text=element.text), screen)
        if len(labelled) == 1 and labelled[0].role in (*CHECKABLE, *VALUE_ROLES):
            return labelled[0]
    return element


def _by_label_beside(element: Element, screen: Screen) -> Iterator[Target]:
    """A field with no name of its own is called by the words beside it."""
    if element.role in VALUE_ROLES and not element.text:
        texts = [e for e in screen.visible if e.role == "text" and 0 < len(e.text) <= MAX_NAME_LENGTH]
        for label in sorted(texts, key=lambda text: distance(text, element))[:MAX_LABELS]:
            yield Target(text=escape(label.text), role=element.role)


def proven_targets(element: Element, screen: Screen, roles: Sequence[Role] = ()) -> Iterator[Target]:
    """Yield the targets that a step for `roles` resolves to this element and no other, the most readable first."""
    for target in chain(_by_label_beside(element, screen), unique_targets(element, screen)):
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
