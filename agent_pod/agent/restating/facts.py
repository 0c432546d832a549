"""Decides one fact of a restated claim on a screen. Whatever is not certain is left undecided, for the verifier."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal

from agent_pod.agent.restating import words as vocabulary
from agent_pod.agent.restating.guard import Fact, spell
from agent_pod.agent.restating.lines import Line, ScreenLines
from agent_pod.agent.restating.words import TextKey, text_key
from agent_pod.context.action_effects import is_list_row
from agent_pod.steps.predicates import RECYCLES_ROWS, has_state, in_state, names
from formats.text import affirms, contains_words
from protocol.predicates import Condition, Match
from protocol.screen import Element, Role

# Such a word names a kind of message, which an app may put in any words.
_KIND_OF_MESSAGE = re.compile(r"error|warning|fail|problem|alert|notice|notification", re.IGNORECASE)


@dataclass(frozen=True)
class Finding:
    """Whether a fact is true, and the elements that show it."""

    holds: bool
    elements: tuple[Element, ...] = ()
    match: Match | None = None  # If it holds: what a replay looks for.
    found: str = ""  # If not: what the screen has in its place.

    def condition(self, fact: Fact) -> Condition:
        assert self.match is not None
        return Condition(kind="absent" if fact.state == "absent" else "present", of=self.match)


class FactReader:
    """Looks for one fact on one screen. `earlier` has the lines that the app showed before, in this run."""

    def __init__(
        self, fact: Fact, lines: ScreenLines, out_of_sight: Sequence[Element], earlier: Collection[TextKey]
    ) -> None:
        self._fact = fact
        self._lines = lines
        self._out_of_sight = out_of_sight
        self._text = spell(fact.text)
        self._key = text_key(self._text)
        self._quoted = fact.text[0].quoted
        # The app is known to use these very words, so their absence means something.
        self._is_apps_word = self._quoted or (self._key in earlier and not _KIND_OF_MESSAGE.search(self._text))
        self._roles: list[Role] = [role for word in fact.links for role in vocabulary.ROLES.get(word, ())]
        self._headings = lines.headings(text_key(spell(fact.place))) if fact.place else []

    def decide(self) -> Finding | None:
        fact = self._fact
        if not self._key or (fact.place and not self._headings):
            return None
        if self._says(vocabulary.PRICE_WORDS) and not _currency(text_key(spell(fact.value))):
            return None
        if fact.state == "absent":
            return self._absence()
        if fact.state != "visible":
            return self._state()
        return (self._with_value() if fact.value else self._presence()) or self._missing()

    def _says(self, words: Collection[str]) -> bool:
        return not self._fact.links.isdisjoint(words)

    def _is_in_place(self, line: Line) -> bool:
        anywhere = not self._fact.place or (self._fact.on_page and not self._says(vocabulary.LIST_VERBS))
        return anywhere or self._lines.is_under(line, self._headings)

    def _fitting(self, lines: Sequence[Line]) -> list[Line]:
        """Those that are where the clause puts them, and of the kind that it names."""
        in_list = self._says(vocabulary.LIST_NOUNS | {"list"}) and not (self._fact.place or self._fact.value)
        in_list = in_list and not _numbers(self._key)
        return [
            line
            for line in lines
            if not self._roles or line.element.role in self._roles
            if self._is_in_place(line)
            if not in_list or is_list_row(line.element, self._lines.screen)
        ]

    def _items(self) -> list[Line]:
        """The lines that are the text, as an entry of the app's data."""
        lines = self._fitting(self._lines.saying(self._key))
        return [line for line in lines if not (line.is_toast or self._lines.is_furniture(line))]

    def _presence(self) -> Finding | None:
        lines = self._lines
        is_statement = any(word.plain in vocabulary.COPULAS for word in self._fact.text)
        if self._quoted and self._says(vocabulary.SAYING_VERBS | vocabulary.MESSAGE_NOUNS):
            return _shown(self._fitting([line for line in lines.all if affirms(line.text, self._text)]), self._text)
        if isinstance(self._key[0], Decimal) and len(self._key) > 1:
            return self._count(self._key, self._text)
        if self._says(vocabulary.LIST_VERBS):
            return self._listed()
        found = self._fitting(lines.saying(self._key))
        if self._roles or (self._quoted and not self._is_screens_name()):
            return _shown(found)
        if self._is_screens_name():
            return _shown([line for line in found if lines.is_heading(line.element)])
        if _numbers(self._key) and (is_statement or not self._text[0].isupper()):
            alike = [line for line in self._fitting(lines.all) if _shape(line.key) == _shape(self._key)]
            return _one_reading([line for line in alike if not line.element.clickable], self._key)
        if is_statement:
            return _shown([line for line in found if not line.element.clickable])
        # A bare word, as in "the total is shown", may be a label with nothing beside it.
        is_name = self._text[0].isupper() and self._fact.of_screen
        is_entry = is_name or self._fact.place or self._says(vocabulary.LIST_NOUNS)
        return self._listed() if is_entry else None

    def _listed(self) -> Finding | None:
        """A name in lower case may be a label, as in "the delivery date". So something must stand beside it."""
        is_name = self._quoted or self._text[0].isupper()
        items = [line for line in self._items() if is_name or line.element.clickable or self._lines.row_of(line)]
        return _shown(items) if self._names_one_item() else None

    def _is_screens_name(self) -> bool:
        """As in "the Settings page is shown", which a button with that name does not show."""
        return self._fact.next_word in vocabulary.SCREEN_NOUNS

    def _names_one_item(self) -> bool:
        """Whether the text is a name. "The price" and "Products" are kinds of thing, and may be mere headings."""
        if self._quoted:
            return True
        is_plural = self._text.endswith("s") and self._fact.next_word not in ("is", "was", "has")
        return not is_plural and (self._text[0].isupper() or (len(self._key) > 1 and self._is_apps_word))

    def _count(self, key: TextKey, words: str) -> Finding | None:
        """A number and its unit, such as "2 rows", which may begin a longer line."""
        lines = self._fitting([line for line in self._lines.all if not line.element.clickable])
        alike = [line for line in lines if _numbers(line.key[:1]) and line.key[1 : len(key)] == key[1:]]
        # "2 rows deleted" says something else.
        alike = [line for line in alike if not "".join(map(str, line.key[len(key) :][:1])).endswith("ed")]
        return _one_reading(alike, key, words)

    def _with_value(self) -> Finding | None:
        fact = self._fact
        value = text_key(spell(fact.value))
        whole = f"{self._text} {spell(fact.value)}"
        if not value:
            return None
        if fact.value[0].start == fact.text[-1].end + 1 and not (
            self._quoted or fact.value[0].quoted or _numbers(value)
        ):
            return None  # One phrase was cut in two.
        # Every line with the subject must agree: "the quantity is 2" is open if two rows have a quantity.
        findings = [self._value_of(line, value) for line in self._fitting(self._lines.all) if not line.is_toast]
        findings += [self._value_held(element, value) for element in self._lines.current if not fact.place]
        about = [finding for finding in findings if finding is not _UNRELATED]
        if not about:
            sentences = self._fitting(self._lines.saying(text_key(whole)))
            return _shown([line for line in sentences if not line.element.clickable])
        return about[0] if len({finding and finding.holds for finding in about}) == 1 else None

    def _value_held(self, control: Element, value: TextKey) -> Finding | None:
        if control.value is None or control.password or text_key(control.text) != self._key:
            return _UNRELATED
        if text_key(control.value) != value or self._says(vocabulary.LIST_VERBS - {"holds", "contains"}):
            return None
        pattern = f"^{re.escape(control.value)}$"[:200]
        return Finding(True, (control,), Match(role=control.role, text=control.text, pattern=pattern))

    def _value_of(self, line: Line, value: TextKey) -> Finding | None:
        """What a line that begins with the subject says of its value: by itself, or by the lines beside it."""
        if line.key[: len(self._key)] != self._key:
            return _UNRELATED
        if rest := line.key[len(self._key) :]:
            if rest == value and not line.element.clickable:
                return _shown([line])
            return _differs(line) if _numbers(value) and _shape(rest) == _shape(value) else _UNRELATED
        for beside in (self._lines.row_of(line), self._lines.card_of(line)):
            cells = [cell for cell in beside if self._may_hold(cell, value, line)]
            if len(cells) != 1:
                continue
            [cell] = cells
            if cell.key != value and _numbers(cell.key) != _numbers(value):
                return _differs(cell, line)
            match = Match(text=cell.text, beside=line.text)
            return Finding(True, tuple(dict.fromkeys((line.element, cell.element))), match)
        return None

    def _may_hold(self, cell: Line, value: TextKey, subject: Line) -> bool:
        """Whether the cell is the value, or another number in its place. A column's heading may give the unit."""
        if cell.element.clickable and cell.element is not subject.element:
            return False
        if len(_numbers(value)) != 1:
            return cell.key == value
        unit = tuple(part for part in value if not isinstance(part, Decimal))
        is_bare = len(cell.key) == 1 and bool(_numbers(cell.key))
        return _shape(cell.key) == _shape(value) or (is_bare and self._lines.heads_column(unit, cell))

    def _state(self) -> Finding | None:
        state = self._fact.state
        assert state not in ("visible", "absent")
        ticks = state in ("checked", "unchecked")
        controls = [
            element
            for element in self._lines.current
            if (element.checked is not None if ticks else element.clickable)
            if not self._roles or element.role in self._roles
            if self._is_in_place(Line(element, ""))
        ]
        named = [control for control in controls if text_key(control.text) == self._key]
        if ticks and not (named or self._quoted):  # "The reminder" may be the only switch that ends in that word.
            named = [control for control in controls if text_key(control.text)[-len(self._key) :] == self._key]
        # Of a switch, "enabled" and "selected" may mean that it is on.
        if len(named) != 1 or (not ticks and has_state(named[0])):
            return None
        [control] = named
        if in_state(control, state):
            return Finding(True, (control,), Match(role=control.role, text=control.text, state=state))
        return None if state == "selected" else Finding(False, (control,), found=f'"{control.text}" is not {state}')

    def _absence(self) -> Finding | None:
        if not (self._quoted or self._says(vocabulary.LIST_VERBS | {"gone"}) or self._text[0].isupper()):
            return None
        if items := self._items():
            is_plain = self._quoted or items[0].element.role != "heading"
            return Finding(False, (items[0].element,), found=f'"{items[0].text}" is there') if is_plain else None
        mentions = [line for line in self._lines.all if contains_words(line.text, self._text)]
        if mentions and self._quoted and not (self._fact.place or self._roles or self._says(vocabulary.LIST_VERBS)):
            return _differs(mentions[0])
        return Finding(True, match=Match(text=self._text)) if self._is_nowhere(self._text) else None

    def _missing(self) -> Finding | None:
        if (self._quoted or self._says(vocabulary.LIST_VERBS)) and self._is_nowhere(self._text):
            return Finding(False, found=f'"{self._text}" is not on the screen')
        return None

    def _is_nowhere(self, words: str) -> bool:
        """Whether the app's own words are nowhere on a screen that can be read in full."""
        screen = self._lines.screen
        goes_on = any(e.hint == RECYCLES_ROWS or (e.scrollable and not screen.page) for e in screen.elements)
        if not self._is_apps_word or screen.unreadable or goes_on:
            return False
        texts = [text for element in (*screen.elements, *self._out_of_sight) for text in names(element)]
        return not any(contains_words(text, words) or _has_run(text_key(text), self._key) for text in texts)


_UNRELATED = Finding(False)  # The line is about something else.


def _shown(lines: Sequence[Line], words: str = "") -> Finding | None:
    if not lines:
        return None
    element = lines[0].element
    return Finding(True, (element,), Match(role=element.role, text=words or lines[0].text))


def _one_reading(alike: Sequence[Line], key: TextKey, words: str = "") -> Finding | None:
    """What lines that begin like the key, but for their numbers, say of it. Nothing, if they disagree."""
    readings = {line.key[: len(key)] for line in alike}
    is_labelled = any(isinstance(part, str) and part.isalpha() for part in key)
    if len(readings) != 1 or not is_labelled:
        return None
    return _shown(alike, words) if readings == {key} else _differs(alike[0])


def _differs(line: Line, subject: Line | None = None) -> Finding:
    elements = tuple(dict.fromkeys(each.element for each in (subject, line) if each))
    return Finding(False, elements, found=f'the screen has "{line.text}"')


def _numbers(key: TextKey) -> list[Decimal]:
    return [part for part in key if isinstance(part, Decimal)]


def _shape(key: TextKey) -> TextKey:
    """The key with all numbers alike."""
    return tuple(Decimal() if isinstance(part, Decimal) else part for part in key)


def _currency(key: TextKey) -> bool:
    return any(isinstance(part, str) and unicodedata.category(part[0]) == "Sc" for part in key)


def _has_run(key: TextKey, run: TextKey) -> bool:
    return any(key[start : start + len(run)] == run for start in range(len(key)))
