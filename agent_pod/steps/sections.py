"""What a heading heads and what a label labels, for `X contains`."""

import re
from dataclasses import dataclass
from itertools import takewhile

from agent_pod.steps.relative_position import distance, same_row, shared_depth
from protocol.screen import Element, Landmark, Screen

MIN_TITLE_SIZE = 20
MAX_HEADER_ELEMENTS = 2  # A container with no more than this below its heading may be only the heading's own bar.


@dataclass(frozen=True)
class Section:
    """The elements that belong to a heading or label."""

    members: tuple[Element, ...] = ()
    doubtful: tuple[Element, ...] = ()  # They follow it, but the markup does not say whether they belong to it.


def _font_size(element: Element) -> float:
    found = re.search(r"([\d.]+)px", element.style)
    return float(found[1]) if found else 0


def _ends_section(other: Element, heading: Element) -> bool:
    if heading.expanded is not None:
        return other.expanded is not None
    if heading.role == "heading":
        looks_like_one = is_emphasised(other) and _font_size(other) >= max(_font_size(heading), MIN_TITLE_SIZE)
        return looks_like_one or (other.role == "heading" and _font_size(other) >= _font_size(heading))
    return other.role == "heading" or bool(heading.style and other.style == heading.style and is_emphasised(heading))


def is_emphasised(label: Element) -> bool:
    """Whether it is bold, or its tag makes it a label."""
    return bool(re.search(r"^(dt|th|legend|label|caption|b|strong) | [5-9]00$", label.style))


def _block_below(label: Element, following: tuple[Element, ...]) -> Section:
    """The value or list that lies directly under plain words."""
    first = next((other for other in following if not same_row(other, label)), None)
    if first is None or distance(first, label) > 2 * label.bounds.height:
        return Section(doubtful=following)
    depth = shared_depth(first, label)
    members = tuple(other for other in following if other is first or shared_depth(other, first) > depth)
    return Section(members, tuple(e for e in following if e is not first and shared_depth(e, first) <= depth))


def chosen_beside(field: Element, screen: Screen) -> list[Element]:
    """What a field that suggests options shows as chosen. Kits draw that beside the real input, which stays empty."""
    if field.hint != "suggests options":
        return []
    near = (
        e for e in screen.elements if shared_depth(e, field) >= len(field.path) - 2 and e.role in ("text", "button")
    )
    return [e for e in near if same_row(e, field) and not e.described and e.text not in (field.text, *field.labels)]


def landmark_around(element: Element, kinds: tuple[str, ...], screen: Screen) -> Landmark | None:
    """The innermost landmark of these kinds that holds the element."""
    around = [mark for mark in screen.landmarks if mark.kind in kinds and element.path[: len(mark.path)] == mark.path]
    return max(around, key=lambda mark: len(mark.path), default=None)


def column_of(heading: Element, screen: Screen) -> list[Element] | None:
    """The cells under a table's column heading, or None if it is not one."""
    row = landmark_around(heading, ("header row",), screen)
    if row is None or len(heading.path) <= len(row.path):
        return None
    table = landmark_around(heading, ("table",), screen) or row
    rows = {m.path for m in screen.landmarks if m.kind == "row" and m.path[: len(table.path)] == table.path}
    cells = {(*path, heading.path[len(row.path)]) for path in rows}
    lengths = set(map(len, cells))
    return [e for e in screen.elements if any(e.path[:length] in cells for length in lengths)]


def _own_card(label: Element, others: list[Element]) -> list[Element]:
    """The few elements that share a small container with the label and with no other label, as a figure does."""
    depth = max((shared_depth(other, label) for other in others), default=0)
    card = [other for other in others if shared_depth(other, label) == depth]
    is_small = len(card) <= MAX_HEADER_ELEMENTS < len(others) and all(other.style != label.style for other in card)
    return card if is_small and not any(same_row(other, label) for other in card) else []


def _beside(label: Element, after: list[Element]) -> Section | None:
    beside = [e for e in after if same_row(e, label) and e.bounds.height < 4 * label.bounds.height]
    closest = max((shared_depth(e, label) for e in beside), default=0)
    if not beside or closest < max(shared_depth(e, label) for e in after):
        return None
    # The row may be the title bar of what follows, unless the next row has a label like this one.
    below = takewhile(lambda e: e.style != label.style and e.role != "heading", (e for e in after if e not in beside))
    return Section(tuple(e for e in beside if shared_depth(e, label) == closest), tuple(below) if label.style else ())


def section_of(element: Element, screen: Screen) -> Section:
    """Find a label's value, a heading's column, or else what follows in its container, up to the next of its kind."""
    if (column := column_of(element, screen)) is not None:
        return Section(tuple(column))
    others = [e for e in screen.elements if e.index != element.index and not e.chrome and e.role != "list"]
    others = [e for e in others if e.ref != (element.ref or None)]
    after = [e for e in others if e.index > element.index]
    is_heading = element.role == "heading" or element.expanded is not None
    if section := landmark_around(element, ("section", "sidebar", "dialog"), screen):
        after = [e for e in after if e.path[: len(section.path)] == section.path]
    if not is_heading and (card := _own_card(element, others)) and card[0].index < element.index:
        return Section(tuple(card))
    if not is_heading and (value := _beside(element, after)):
        return value
    following = list(takewhile(lambda other: not _ends_section(other, element), after))
    below = [other for other in following if not same_row(other, element)]
    depth = max((shared_depth(other, element) for other in below), default=0)
    members = tuple(other for other in following if shared_depth(other, element) >= depth)
    rest = tuple(other for other in following if shared_depth(other, element) < depth)
    if not is_heading and not is_emphasised(element):
        # Plain words head all that follows only if they open a container of their own.
        inside = {element.index, *(member.index for member in members)}
        outside = [e for e in screen.elements if e.index not in inside and e.role != "list"]
        if not outside or any(e.index < element.index and shared_depth(e, element) >= depth for e in outside):
            return _block_below(element, members)
    return Section(
        members, rest if sum(shared_depth(other, element) >= depth for other in below) <= MAX_HEADER_ELEMENTS else ()
    )
