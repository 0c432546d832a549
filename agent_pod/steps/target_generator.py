"""From an element to a target that finds it again: by label, role, id and neighbours, and by place only at worst."""

import re
from collections.abc import Iterator

from agent_pod.steps.locator import distinct, find_all, locate
from agent_pod.steps.relative_position import distance, shared_depth
from formats.grammar import parse_target
from formats.variables import escape, fill_all
from protocol.screen import Element, Screen
from protocol.targets import Relation, Target

MAX_ANCHORS = 8
MAX_NAME_LENGTH = 80
_RELATIONS: tuple[Relation, ...] = ("next to", "below")
_PLAIN_ID = re.compile(r"[\w.:-]+")


def _steady_names(element: Element) -> list[str]:
    """Words outlast numbers: a price or a count is likelier to change than a title."""
    lines = [line.strip() for line in (*element.text.splitlines(), *element.labels) if line.strip()]
    return sorted(lines, key=lambda line: (len(line) > MAX_NAME_LENGTH, not re.search(r"[^\W\d]{2}", line)))


def _own(element: Element) -> list[Target]:
    texts = [escape(name) for name in _steady_names(element)]
    return [*(Target(text=text) for text in texts), *(Target(text=text, role=element.role) for text in texts)]


def _is_one_place(found: list[Element]) -> bool:
    """A link and the line of text around it both go by the link's words."""
    if len(found) != 2:
        return len(found) == 1
    outer, inner = sorted((element.path for element in found), key=len)
    return len(outer) < len(inner) and inner[: len(outer)] == outer


def _is_same_control(inner: Element, element: Element) -> bool:
    """A web component and the control inside it may both be listed, with one name and one box."""
    return inner.bounds == element.bounds and len(inner.path) > len(element.path) and _is_one_place([inner, element])


def _anchors(element: Element, screen: Screen) -> list[Target]:
    others = [other for other in screen.elements if other is not element and not (other.chrome or other.stale)]
    others = sorted(
        (o for o in others if o.text), key=lambda other: (-shared_depth(other, element), distance(other, element))
    )
    names = [name for other in others[:MAX_ANCHORS] for name in _steady_names(other)[:1]]
    unique = [name for name in names if _is_one_place(find_all(Target(text=name), screen))]
    unique.sort(key=lambda name: bool(re.search(r"\d", name)))
    return [Target(text=escape(name)) for name in unique]


def _descriptions(element: Element, screen: Screen) -> Iterator[Target]:
    own = _own(element)
    yield from own
    by_id = [Target(id=element.id)] if _PLAIN_ID.fullmatch(element.id) else []
    # A label that many share is better told apart by its row than by an id, which is often a row number.
    yield from () if own else by_id
    vague = own[0] if own else Target(role=element.role)
    for anchor in _anchors(element, screen):
        for relation in _RELATIONS:
            yield vague.model_copy(update={"relation": relation, "anchor": anchor})
    yield from by_id
    for ordinal in range(1, len(find_all(fill_all(vague, {}), screen)) + 1):
        yield vague.model_copy(update={"ordinal": ordinal})


def unique_targets(element: Element, screen: Screen) -> Iterator[Target]:
    """Yield each target that names the element and no other, the best first."""
    # One that a step cannot spell, such as a text that ends in a backslash, could be neither recorded nor saved.
    for target in (target for target in _descriptions(element, screen) if parse_target(str(target)) == target):
        filled = fill_all(target, {})
        # It must be the only one on the page, not merely the only one in view on a screen of this size.
        rivals = [other for other in find_all(filled, screen) if other.clickable or not element.clickable]
        rivals = [other for other in rivals if not _is_same_control(other, element)]
        if len(rivals) == 1 and len(distinct([element, *locate(filled, screen), *rivals])) == 1:
            yield target


def generate_target(element: Element, screen: Screen) -> Target:
    if target := next(unique_targets(element, screen), None):
        return target
    x, y = element.point or element.bounds.centre
    return Target(at=(round(x / screen.width, 4), round(y / screen.height, 4)))
