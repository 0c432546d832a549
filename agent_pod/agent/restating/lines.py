"""A screen as lines of text, each with the lines that belong with it."""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

from agent_pod.agent.restating.words import NEGATIONS, TextKey, is_amount, numbers_of, plural_of, text_key
from agent_pod.steps.predicates import TOAST_LABEL, card_of, same_row
from agent_pod.steps.sections import column_of, is_emphasised, landmark_around, section_of
from protocol.screen import Element, Screen

_FURNITURE = ("header row", "header", "navigation", "sidebar", "footer")
_EMPTY_LIST = re.compile(r"^(no|0) \w|\bnothing\b|\bempty\b|\bnot found\b", re.IGNORECASE)
_SUGGESTIONS = re.compile(r"^(did you mean|suggest(ions|ed)|\w+ searches|search history|try)\b", re.IGNORECASE)
_REMOVED = re.compile(r"\b(removed|deleted|undo)\b", re.IGNORECASE)
_PAGER = re.compile(
    r"\bpage \d+ of (?!1\b)|\d ?[-–] ?\d+ of \d|^(next( page)?|older|[›»])\W*$"
    r"|^(load|show|see|view) (more|all \d+)\b|^(\+|and )? ?\d+ more\b",
    re.IGNORECASE,
)
_WHOLE_LIST = ("my", "our", "all", "recent")  # Unlike "Deleted orders", "My orders" are the orders.
_SUBTITLE = re.compile(r"(\w+ )?\w+[^su]s|[\w ]+:|\w+ by [a-z]+")
_ELLIPSIS = re.compile(r"(…|\.\.\.)$")


@dataclass(frozen=True, eq=False)
class Line:
    """One line of an element's text."""

    element: Element
    text: str

    @cached_property
    def key(self) -> TextKey:
        return text_key(self.text)

    @property
    def is_words(self) -> bool:
        """Whether it has letters, and is no control."""
        return not self.element.clickable and any(character.isalpha() for character in self.text)

    @property
    def is_control(self) -> bool:
        return self.element.clickable and not self.is_toast

    @property
    def is_number(self) -> bool:
        """Whether it is a number or an amount, with no words."""
        return is_amount(self.key) or len(self.key) == len(numbers_of(self.key)) == 1

    @property
    def is_toast(self) -> bool:
        return TOAST_LABEL in self.element.labels


class ScreenLines:
    """The lines that a person can read now. What is typed into a field, or struck out, is none of them."""

    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self.current = [element for element in screen.visible if not element.stale and element.role != "list"]
        self.all = [
            Line(element, text)
            for element in self.current
            if not (element.described or element.struck) and element.value is None
            for text in element.text.splitlines()
        ]

    def saying(self, key: TextKey) -> list[Line]:
        return [line for line in self.all if line.key == key]

    def row_of(self, line: Line) -> list[Line]:
        """The other lines of its element, and those level with it."""
        return [other for other in self.all if other is not line and same_row(other.element, line.element)]

    def leads_its_row(self, line: Line) -> bool:
        """Whether no words come before it. The row "Ada, managed by Bob" is not about Bob."""
        return not any(other.is_words and other.element.index < line.element.index for other in self.row_of(line))

    def card_of(self, line: Line) -> list[Line]:
        card = card_of(line.element, self.screen.elements)
        return [other for other in self.all if other.element.index in card]

    def record_of(self, line: Line) -> list[Line]:
        """The lines of its table row or list item, which a narrow page may stack."""
        members = set(map(id, self.record_elements(line)))
        return [other for other in self.all if id(other.element) in members]

    def record_elements(self, line: Line) -> list[Element]:
        """All that its table row or list item holds, whether or not that is in view."""
        row = landmark_around(line.element, ("row",), self.screen)
        return [element for element in self.screen.elements if element.path[: len(row.path)] == row.path] if row else []

    def label_of(self, cell: Line) -> Line | None:
        """The heading of a table cell's column. A narrow page may draw it inside the cell."""
        label = self._cell_labels.get(cell.element.index)
        return label if label and label.key != cell.key else None

    @cached_property
    def _cell_labels(self) -> dict[int, Line]:
        labels = {
            cell.index: line
            for line in self.all
            for cell in column_of(line.element, self.screen) or ()
            # A merged cell moves the cells after it out of their columns.
            if cell.bounds.left < line.element.bounds.right and line.element.bounds.left < cell.bounds.right
        }
        for label, cell in pairwise(self.all):
            shares_cell = cell.element is not label.element and cell.element.path == label.element.path
            if shares_cell and label.is_words and label.element.style.startswith("td "):
                labels[cell.element.index] = label
        return labels

    def naming_its_kind(self, line: Line, kind: TextKey) -> Line | None:
        """What says that the line is of this kind: its column's heading, or "3 products" above a list of three."""
        if (label := self.label_of(line)) and label.key == kind:
            return label
        if (row := landmark_around(line.element, ("row",), self.screen)) is None or not self.leads_its_record(line):
            return None
        rows = sum(mark.kind == "row" and mark.path[:-1] == row.path[:-1] for mark in self.screen.landmarks)
        counts = self.saying((Decimal(rows), *(kind if rows == 1 else plural_of(kind))))
        start = max((title.index for title in self._titles_before(line.element)), default=0)
        return next(
            (c for c in counts if start <= c.element.index < line.element.index and not self.record_of(c)), None
        )

    def has_number_beside(self, line: Line) -> bool:
        """Whether its row has a number. Then it is data, or a label that has its value."""
        record = self.record_of(line) if self.label_of(line) or self.leads_its_record(line) else []
        return any(other.is_number for other in (*self.row_of(line), *record))

    def leads_its_record(self, line: Line) -> bool:
        """Whether its table row or list item is about it, since it is the first there to have letters."""
        record = self.record_of(line)
        labels = [self.label_of(other) for other in record]
        names = (other for other in record if other not in labels and any(map(str.isalpha, other.text)))
        return next(names, None) is line

    def follows_page_title(self, line: Line) -> bool:
        position = self.all.index(line)
        return position > 0 and self.is_page_title(self.all[position - 1])

    def is_marked_removed(self, line: Line) -> bool:
        """Whether its row says that it was removed, or offers to undo that."""
        return any(_REMOVED.search(other.text) for other in self.row_of(line))

    def heads_column(self, key: TextKey, cell: Line) -> bool:
        """Whether a line above the cell, and in its column, says this, with no other heading in between."""
        below = cell.element.bounds
        for line in reversed(self.all):
            box = line.element.bounds
            is_above = box.bottom <= below.top and box.left < below.right and below.left < box.right
            if is_above and (line.key == key or line.element.style.startswith("th ")):
                return line.key == key
        return False

    def headings(self, key: TextKey) -> list[Line]:
        """The headings that end in these words, as "Your shopping basket" does in "basket"."""
        # "The book list" may be headed "Books", and "the order history" "Orders".
        stems = {key, key[:-1] if key[-1:] == ("history",) else key} - {()}
        endings = {key, *(plural_of(stem) for stem in stems)} - {()}
        return [
            line
            for line in self.all
            for ending in endings
            if self.is_heading(line.element) and line.key[-len(ending) :] == ending
            if len(line.key) <= len(ending) + 1 and NEGATIONS.isdisjoint(line.key[: -len(ending)])
            if ending == key or line.key == ending or line.key[0] in _WHOLE_LIST or numbers_of(line.key[:1])
        ]

    def is_heading(self, element: Element) -> bool:
        """A phone marks no headings, so its title is the text that comes first."""
        is_title = not self.screen.page and self.all and element is self.all[0].element and not element.clickable
        return element.role == "heading" or bool(is_title)

    def is_page_title(self, line: Line) -> bool:
        """Whether it is a heading with none before it, other than the app's own name in its header."""
        return self.is_heading(line.element) and all(map(self._is_in_furniture, self._titles_before(line.element)))

    def is_under(self, line: Line, headings: Sequence[Line]) -> bool:
        """Whether the last title before the line is one of these, and the line is in its section."""
        title = next(reversed(self._titles_before(line.element)), None)
        if title is None or all(heading.element is not title for heading in headings):
            return False
        between = (other for other in self.all if title.index < other.element.index < line.element.index)
        if any(self._may_be_subtitle(other, line) for other in between):
            return False
        section = section_of(title, self.screen)
        is_first = not self._titles_before(title)  # A page's title may be in a bar of its own.
        is_card = any(e.style == title.style and e is not title and e.role == "heading" for e in self.current)
        return line.element in section.members or (is_first and not is_card)

    def _may_be_subtitle(self, other: Line, line: Line) -> bool:
        """Whether it stands alone and reads as a title, as "Categories" does. A phone marks no titles."""
        is_alike = bool(line.element.style) and other.element.style == line.element.style
        is_title = other.is_words and _SUBTITLE.fullmatch(other.text)
        return bool(is_title) and not (is_alike or self._is_in_a_row(other.element))

    @cached_property
    def _titles(self) -> list[Element]:
        """Headings, and bold lines that stand alone."""
        return [e for e in self.screen.elements if self.is_heading(e) or self._is_bold_title(e)]

    def _titles_before(self, element: Element) -> list[Element]:
        """The titles of the element's fellow cards are passed over."""
        return [
            other
            for other in self._titles
            if other.index < element.index
            if not (element.style and other.style == element.style and len(other.path) == len(element.path))
        ]

    def _is_bold_title(self, element: Element) -> bool:
        if element.role != "text" or not is_emphasised(element) or element.style.startswith(("th ", "td ", "label ")):
            return False
        return not (self.is_furniture(Line(element, element.text)) or self._is_in_a_row(element))

    def _is_in_a_row(self, element: Element) -> bool:
        is_declared = landmark_around(element, ("row",), self.screen) is not None
        return is_declared or any(other is not element and same_row(other, element) for other in self.current)

    def is_entry(self, line: Line, in_any_section: bool) -> bool:
        """Whether it is surely an entry of the app's data, and no label, filter, echo of a search or notice."""
        if line.is_toast or self.is_furniture(line) or self.is_chip(line) or not self.leads_its_row(line):
            return False
        if any(_EMPTY_LIST.search(other.text) for other in self.all if other.element.role in ("text", "heading")):
            return False
        if any(_SUGGESTIONS.search(other.text) for other in self.all[: self.all.index(line)] if other.is_words):
            return False
        notes = (other for other in self.card_of(line) if not other.element.clickable)
        if not self._is_in_a_row(line.element) and any(_REMOVED.search(note.text) for note in notes):
            return False
        # A later section may be "Recently deleted". Titles that follow each other begin one section.
        titles = [e.index for e in self._titles_before(line.element) if not self._is_in_furniture(e)]
        return in_any_section or not titles or titles[-1] - titles[0] < len(titles)

    def is_chip(self, line: Line) -> bool:
        """Whether it is a tab, or one of a row of buttons, such as filters or recent searches."""
        element = line.element
        level = self.row_of(line)
        is_among_buttons = all(other.element.role == "button" and other.element is not element for other in level)
        return element.role == "tab" or (element.role == "button" and bool(level) and is_among_buttons)

    def may_be_label(self, line: Line) -> bool:
        """Whether words that read as a statement may only ask: "Order shipped" above a column, or beside "No"."""
        if numbers_of(line.key) or ":" in line.text.rstrip(": "):
            return False
        after = (other for other in self.row_of(line) if other.element.index > line.element.index)
        is_label = line.element.style.startswith(("dt ", "th ", "label ", "legend ")) or self.labels_a_control(line)
        return is_label or self.is_furniture(line) or any(not other.is_control for other in after)

    def labels_a_choice(self, line: Line) -> bool:
        """Whether it is the label of a radio button or checkbox, which shows whether or not that is chosen."""
        return any(e.checked is not None and text_key(e.text) == line.key for e in self.current)

    def labels_a_control(self, line: Line) -> bool:
        """Whether it is the label of a field, a select or a choice."""
        fields = (element for element in self.current if element.value is not None or element.role == "field")
        return self.labels_a_choice(line) or any(text_key(field.text) == line.key for field in fields)

    def has_field_beside(self, line: Line) -> bool:
        return any(element.value is not None and same_row(element, line.element) for element in self.current)

    @cached_property
    def has_pages(self) -> bool:
        """Whether a list may go on, on another page."""
        return any(_PAGER.search(element.text) for element in self.screen.elements if element.enabled)

    def is_cut_off(self, line: Line) -> bool:
        return bool(_ELLIPSIS.search(line.text))

    def may_say(self, key: TextKey) -> bool:
        """Whether a line may be these words in another form: cut off with an ellipsis, or as "Lovelace, Ada"."""
        stems = (text_key(_ELLIPSIS.sub("", line.text)) for line in self.all if self.is_cut_off(line))
        is_cut = any(stem and _joined(key).startswith(_joined(stem)) for stem in stems)
        return is_cut or any(set(key) - {"and", "&"} <= set(line.key) for line in self.all)

    def garbling(self, text: str, is_exact: bool) -> Line | None:
        """A line that is this text, but escaped twice, in the wrong encoding, or without its accents.

        The last counts only if the text `is_exact`, since "Resume" is a fair way to write "Résumé".
        """
        mojibake = text.encode().decode("cp1252", "replace")
        unaccented = "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
        garbled = {mojibake, unaccented if is_exact else text, html.escape(text), html.escape(text, quote=False)} - {
            text
        }
        return next((line for line in self.all if line.text in garbled), None)

    def is_furniture(self, line: Line) -> bool:
        """Whether it is a label, a column's heading or part of a menu, which is there whatever the app's data is."""
        return line.text.rstrip().endswith(":") or self._is_in_furniture(line.element)

    def _is_in_furniture(self, element: Element) -> bool:
        return landmark_around(element, _FURNITURE, self.screen) is not None


def _joined(key: TextKey) -> str:
    return " ".join(map(str, key))
