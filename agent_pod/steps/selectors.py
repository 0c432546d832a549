"""Which element a Maestro selector names, and which show one of Verity's fragments."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from agent_pod.steps.dpad import has_focus
from formats.maestro.patterns import matches_pattern
from formats.maestro.values import read_index
from formats.text import affirms, contains_words, same_text
from protocol.screen import Element, Rect, Screen
from protocol.selectors import MaestroSelector, Side, TextFragment, Trait

Path = tuple[int, ...]

_SIDES: dict[Side, Callable[[Rect, Rect], bool]] = {
    "below": lambda one, other: one.top > other.top,
    "above": lambda one, other: one.top < other.top,
    "left of": lambda one, other: one.left < other.left,
    "right of": lambda one, other: one.left > other.left,
}
_TRAITS: dict[Trait, Callable[[Element], bool]] = {
    "text": lambda element: bool(element.text),
    "long-text": lambda element: len(element.text) > 200,
    "square": lambda element: abs(element.bounds.width - element.bounds.height) < 0.03 * element.bounds.height,
}
# An element keeps only the part of its resource id after the "/".
_RESOURCE_ID = re.compile(r"[\w.\\*+]*:id/(.+)")


def texts_of(element: Element) -> list[str]:
    """A row stands for the views inside it, so each of its lines is a text. A region's words are not its own."""
    lines = element.text.splitlines() if element.index else []
    held = "" if element.password else element.value
    return [text for text in dict.fromkeys((held, *lines, *element.parts, element.text, *element.labels)) if text]


def _has_id(element: Element, pattern: str) -> bool:
    resource = _RESOURCE_ID.fullmatch(pattern)
    patterns = (pattern, resource[1]) if resource else (pattern,)
    spellings = (element.id, element.id.rpartition("/")[2], *element.other_ids)
    return any(matches_pattern(one, spelling) for one in patterns for spelling in spellings if spelling)


def _fits_itself(selector: MaestroSelector, element: Element) -> bool:
    sizes = ((selector.width, element.bounds.width), (selector.height, element.bounds.height))
    return (
        # What cannot be checked is not unchecked, or a ticked box's label would pass for `checked: false`.
        all(getattr(element, state) is wanted for state, wanted in selector.states.items())
        and all(wanted is None or abs(wanted - size) <= selector.tolerance for wanted, size in sizes)
        and all(_TRAITS[trait](element) for trait in selector.traits)
        and (selector.id is None or _has_id(element, selector.id))
        and (selector.css is None or selector.css in element.css)
        and (selector.text is None or any(matches_pattern(selector.text, text) for text in texts_of(element)))
    )


def _lines_are_in_order(row: Element, selector: MaestroSelector, side: Side, anchor: MaestroSelector) -> bool:
    """The texts of one row have no bounds of their own, so a later one counts as below or right of an earlier one."""
    own, anchors = (
        [place for place, line in enumerate(row.text.splitlines()) if one.text and matches_pattern(one.text, line)]
        for one in (selector, anchor)
    )
    if not (own and anchors):
        return False
    return own[-1] > anchors[0] if side in ("below", "right of") else own[0] < anchors[-1]


def _above(elements: Iterable[Element]) -> set[Path]:
    return {element.path[:depth] for element in elements for depth in range(1, len(element.path))}


def _containers(nodes: Sequence[Element]) -> list[Element]:
    """Those with no id are not listed. The paths tell of them, and each is taken to be as large as its contents."""
    contents: dict[Path, list[Rect]] = {}
    for node in nodes:
        for depth in range(1, len(node.path)):
            contents.setdefault(node.path[:depth], []).append(node.bounds)
    listed = {node.path for node in nodes}
    boxes = {path: reduce(Rect.union, inside) for path, inside in contents.items() if path not in listed}
    return [Element(0, "text", "", box, box.centre, path=path) for path, box in boxes.items()]


def _holding(found: list[Element], held: list[Element], rows: set[Path], directly: bool) -> list[Element]:
    """A row has taken in the texts that are its children in Maestro's hierarchy, so it is what holds them."""
    own = {element.path for element in held} & rows
    parents = {element.path[:-1] for element in held} if directly else _above(held)
    return [e for e in found if e.path in own or e.path in parents]


def _filtered(selector: MaestroSelector, nodes: Sequence[Element], regions: Sequence[Element]) -> list[Element]:
    """In the hierarchy's order, with controls first."""
    if selector.parent:
        parents = _filtered(selector.parent, nodes, regions)
        if not parents:
            return []
        root = parents[0].path
        nodes, regions = ([e for e in group if e.path[: len(root)] == root] for group in (nodes, regions))
    everything = [*nodes, *regions]
    if selector.describes_itself:
        found = [element for element in nodes if _fits_itself(selector, element)]
        if selector.id or selector.css:
            listed = {element.path for element in found} if selector.css else ()  # Those are regions too.
            found += [region for region in regions if region.path not in listed and _fits_itself(selector, region)]
        not_deepest = _above(found)
        found = [element for element in found if element.path not in not_deepest]
    else:
        outside = len(root) if selector.parent else 0
        found = everything + [box for box in _containers(everything) if len(box.path) >= outside]
    for side, anchor in selector.sides:
        anchors = _filtered(anchor, nodes, regions)
        found = [
            element
            for element in found
            if any(_SIDES[side](element.bounds, other.bounds) for other in anchors)
            or (element in anchors and _lines_are_in_order(element, selector, side, anchor))
        ]
    outer = _above(everything)
    rows = {e.path for e in nodes if e.clickable and (selector.describes_itself or "\n" in e.text or e.path in outer)}
    if selector.child:
        found = _holding(found, _filtered(selector.child, nodes, regions), rows, directly=True)
    for descendant in selector.descendants:
        found = _holding(found, _filtered(descendant, nodes, regions), rows, directly=False)
    if selector.index is not None:
        found.sort(key=lambda element: (element.bounds.top, element.bounds.left))
        index = read_index(str(selector.index))
        return [found[index]] if -len(found) <= index < len(found) else []
    # What lies behind a dialog comes after what is on it.
    return sorted(found, key=lambda e: (e.stale, e.point is None, not e.clickable, e.path))


def find_by_selector(selector: MaestroSelector, screen: Screen, *, covered_too: bool = False) -> Element | None:
    """The first that fits, of what is on screen: Maestro never scrolls by itself, and knows no ties."""
    sights = ("visible", "covered") if covered_too else ("visible",)
    nodes, regions = (
        [element for element in group if element.sight in sights and not element.chrome]
        for group in (screen.elements, screen.regions)
    )
    return next(iter(_filtered(selector, nodes, regions)), None)


def _shows(fragment: TextFragment, element: Element, screen: Screen) -> bool:
    if element.chrome or (fragment.focused and not has_focus(element, screen)):
        return False
    if fragment.verb and element.clickable and contains_words(element.text, f"{fragment.verb} {fragment.words}"):
        return False
    texts = [element.text, element.value or ""] if element.role == "select" else [element.text]
    named = fragment.focused and any(same_text(label, fragment.words) for label in element.labels)
    return named or any(affirms(text, fragment.words) for text in texts)


def find_all_by_selector(selector: MaestroSelector | TextFragment, screen: Screen) -> list[Element]:
    if isinstance(selector, TextFragment):
        unticked = (e for e in screen.elements if selector.verb == "check" and e.checked is False)
        if any(contains_words(text, selector.words) for box in unticked for text in (box.text, *box.labels)):
            return []
        return [element for element in screen.elements if _shows(selector, element, screen)]
    return [first] if (first := find_by_selector(selector, screen)) else []


def matches_toast(selector: MaestroSelector | TextFragment, toast: str) -> bool:
    """Only its words are known of a toast, so they must be all that is asked for."""
    if isinstance(selector, TextFragment):
        return not selector.focused and affirms(toast, selector.words)
    return (
        selector.text is not None
        and selector == MaestroSelector(text=selector.text)
        and matches_pattern(selector.text, toast)
    )
