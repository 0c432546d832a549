"""A screen as lines of text, each with the lines that belong with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agent_pod.agent.restating.words import TextKey, text_key
from agent_pod.steps.predicates import TOAST_LABEL, card_of, same_row
from protocol.screen import Element, Screen

_FURNITURE = ("header row", "header", "navigation", "sidebar", "footer")


@dataclass(frozen=True, eq=False)
class Line:
    """One line of an element's text."""

    element: Element
    text: str

    @cached_property
    def key(self) -> TextKey:
        return text_key(self.text)

    @property
    def is_toast(self) -> bool:
        return TOAST_LABEL in self.element.labels


class ScreenLines:
    """The lines that a person can read now. What is typed into a field is none of them."""

    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self.current = [element for element in screen.visible if not element.stale and element.role != "list"]
        self.all = [
            Line(element, text)
            for element in self.current
            if not element.described and element.value is None
            for text in element.text.splitlines()
        ]

    def saying(self, key: TextKey) -> list[Line]:
        return [line for line in self.all if line.key == key]

    def row_of(self, line: Line) -> list[Line]:
        """The other lines of its element, and those level with it."""
        return [other for other in self.all if other is not line and same_row(other.element, line.element)]

    def card_of(self, line: Line) -> list[Line]:
        card = card_of(line.element, self.screen.elements)
        return [other for other in self.all if other.element.index in card]

    def heads_column(self, key: TextKey, cell: Line) -> bool:
        """Whether a line above the cell, and in its column, says this."""
        below = cell.element.bounds
        boxes = (line.element.bounds for line in self.saying(key))
        return any(box.bottom <= below.top and box.left < below.right and below.left < box.right for box in boxes)

    def headings(self, key: TextKey) -> list[Line]:
        """The headings that end in these words, as "Your shopping basket" does in "basket"."""
        endings = {key, (*key[:-1], f"{key[-1]}s")} if key else set()  # "The book list" is headed "Books".
        return [line for line in self.all if self.is_heading(line.element) and line.key[-len(key) :] in endings]

    def is_heading(self, element: Element) -> bool:
        """A phone marks no headings, so its title is the text that comes first."""
        is_title = not self.screen.page and self.all and element is self.all[0].element and not element.clickable
        return element.role == "heading" or bool(is_title)

    def is_under(self, line: Line, headings: Sequence[Line]) -> bool:
        """Whether the last heading before the line is one of these. The titles of its fellow cards are passed over."""
        element = line.element
        before = [
            other
            for other in self.screen.elements
            if self.is_heading(other) and other.index < element.index
            if not (element.role == "heading" and element.style and other.style == element.style)
        ]
        return bool(before) and any(heading.element is before[-1] for heading in headings)

    def is_furniture(self, line: Line) -> bool:
        """Whether it is a label, a column's heading or part of a menu, which is there whatever the app's data is."""
        path = line.element.path
        marks = (mark for mark in self.screen.landmarks if mark.kind in _FURNITURE)
        return line.text.rstrip().endswith(":") or any(path[: len(mark.path)] == mark.path for mark in marks)
