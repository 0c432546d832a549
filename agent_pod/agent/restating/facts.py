"""Decides one fact of a restated claim on a screen. Whatever is not certain is left undecided, for the verifier."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal

from agent_pod.agent.restating import words as vocabulary
from agent_pod.agent.restating.columns import value_in_column
from agent_pod.agent.restating.finding import UNRELATED, Finding, differs, shown
from agent_pod.agent.restating.guard import Fact, spell
from agent_pod.agent.restating.lines import Line, ScreenLines
from agent_pod.agent.restating.messages import has_new_content, has_new_message, has_similar_text, is_the_message
from agent_pod.agent.restating.values import value_of
from agent_pod.agent.restating.words import (
    TextKey,
    has_currency,
    has_run,
    is_amount,
    numbers_of,
    plural_of,
    shape_of,
    text_key,
)
from agent_pod.context.action_effects import is_list_row
from agent_pod.steps.predicates import RECYCLES_ROWS, has_state, in_state, names
from formats.text import affirms, contains_words
from protocol.predicates import Match
from protocol.screen import Element, Role

# Such a word names a kind of message, which an app may put in any words.
_KIND_OF_MESSAGE = re.compile(r"error|warning|fail|problem|alert|notice|notification", re.IGNORECASE)
# With one of these elsewhere in a sentence, its words need not mean what they say: "Unable to confirm it was sent".
_DOUBT = re.compile(
    r"\b(not|no|none|nothing|zero|never|cannot|unable|fail\w*|unsuccessful|will|if|once|when|until)\b"
    r"|\b(being|to be|almost|nearly|partly|partially|might|should|would|whether)\b"
    r"|n['’]t\b|(?<!\S)0 \w",
    re.IGNORECASE,
)
_ANOTHER_PRICE = re.compile(r"\d[.,]\d\d\b|% off\b|\bprice\b", re.IGNORECASE)
# Under such a title, an amount is a charge, a sum or money that someone has.
_NO_PRODUCT = re.compile(
    r"\b(shipping|delivery|postage|tax|taxes|vat|fee|charge|tip|deposit|discount|saving|saved?|refund|credit|reward"
    r"|(sub)?total|due|owed?|paid|payment|bill|invoice|receipt|order|basket|cart|checkout|summary"
    r"|balance|account|wallet|budget|limit|earning|your?|my)s?\b",
    re.IGNORECASE,
)
_AFTER_A_COUNT = ("found", "of", "where", "sorted", "match", "matching", "total")

EarlierScreens = Sequence[Collection[TextKey]]


class FactReader:
    """Looks for one fact on one screen. `earlier` has the lines of each screen that the app showed before."""

    def __init__(
        self, fact: Fact, lines: ScreenLines, out_of_sight: Sequence[Element], earlier: EarlierScreens
    ) -> None:
        self._fact = fact
        self._lines = lines
        self._out_of_sight = out_of_sight
        self._text = spell(fact.text)
        self._key = text_key(self._text)
        self._quoted = fact.text[0].quoted
        self._screens_with_it = [screen for screen in earlier if self._key in screen]
        # The app is known to use these very words, so their absence means something.
        self._is_apps_word = self._quoted or bool(self._screens_with_it and not _KIND_OF_MESSAGE.search(self._text))
        self._roles: list[Role] = [role for word in fact.links for role in vocabulary.ROLES.get(word, ())]
        self._before = earlier[-1] if earlier else ()
        self._place = text_key(spell(fact.place))
        headings = lines.headings(self._place) if fact.place else []
        self._headings = [heading for heading in headings if not fact.on_page or lines.is_page_title(heading)]

    def decide(self) -> Finding | None:
        fact = self._fact
        if not self._key:
            return None
        if fact.place and not (self._headings or any(map(self._is_of_kind, self._lines.all))):
            # Whichever page this is, it lacks the text. Another place, such as "the email", may be off the screen.
            return self._missing() if fact.on_page and self._quoted and fact.state == "visible" else None
        if self._says(vocabulary.PRICE_WORDS) and not fact.value:
            return self._price()
        if self._says(vocabulary.PRICE_WORDS) and not has_currency(text_key(spell(fact.value))):
            return None
        if fact.state == "absent":
            return self._absence()
        if fact.state != "visible":
            return self._state()
        return (self._with_value() if fact.value else self._presence()) or self._garbled() or self._missing()

    def _says(self, words: Collection[str]) -> bool:
        return not self._fact.links.isdisjoint(words)

    def _is_in_place(self, line: Line) -> bool:
        anywhere = not self._fact.place or (self._fact.on_page and not self._says(vocabulary.LIST_VERBS))
        return anywhere or self._lines.is_under(line, self._headings) or self._is_of_kind(line)

    def _is_of_kind(self, line: Line) -> bool:
        """Whether the place says what the line is, as in "the author Mary Shelley"."""
        return bool(self._place and not self._fact.on_page and self._lines.naming_its_kind(line, self._place))

    def _fitting(self, lines: Sequence[Line]) -> list[Line]:
        """Those that are where the clause puts them, and of the kind that it names."""
        in_list = self._says(vocabulary.LIST_NOUNS | {"list"}) and not (self._fact.place or self._fact.value)
        in_list = in_list and not numbers_of(self._key)
        return [
            line
            for line in lines
            if not self._roles or line.element.role in self._roles
            if self._roles or not (self._fact.is_message and line.is_control)
            if self._is_in_place(line)
            if not in_list or is_list_row(line.element, self._lines.screen)
        ]

    def _items(self) -> list[Line]:
        """The lines that are the text, as an entry of the app's data."""
        lines = self._fitting(self._lines.saying(self._key))
        names_section = bool(self._headings) and not self._fact.on_page
        return [
            line
            for line in lines
            if self._lines.is_entry(line, in_any_section=names_section and self._lines.is_under(line, self._headings))
        ]

    def _presence(self) -> Finding | None:
        lines = self._lines
        is_statement = any(word.plain in vocabulary.COPULAS for word in self._fact.text)
        if self._quoted and (self._fact.is_message or self._says(vocabulary.SAYING_VERBS | vocabulary.MESSAGE_NOUNS)):
            return shown(self._fitting([line for line in lines.all if self._says_it(line)]), self._text)
        if is_amount(self._key) and not self._quoted:
            return self._amount()
        if isinstance(self._key[0], Decimal) and len(self._key) > 1:
            return self._count(self._key, self._text)
        if self._says(vocabulary.LIST_VERBS | vocabulary.LIST_NOUNS) or "results" in text_key(spell(self._fact.place)):
            return self._listed()
        found = self._fitting(lines.saying(self._key))
        if self._roles:  # "The Billing tab is shown" may mean that it is open.
            return shown([line for line in found if line.element.role != "tab" or line.element.selected])
        if self._is_screens_name():
            return shown([line for line in found if lines.is_page_title(line)])
        if self._quoted:
            return shown([line for line in found if not lines.is_chip(line)])
        if numbers_of(self._key) and (is_statement or not self._text[0].isupper()):
            alike = [line for line in self._fitting(lines.all) if shape_of(line.key) == shape_of(self._key)]
            return _one_reading([line for line in alike if not line.element.clickable], self._key)
        if is_statement:
            return shown([line for line in found if not (line.element.clickable or lines.may_be_label(line))])
        # A bare word, as in "the total is shown", may be a label with nothing beside it.
        is_name = self._text[0].isupper() and self._fact.of_screen
        if is_name or self._fact.place:
            return self._listed()
        is_name = self._text[0].isupper() and self._names_one_item()
        return shown([line for line in self._items() if lines.has_number_beside(line)]) if is_name else None

    def _says_it(self, line: Line) -> bool:
        """Whether the line says the quoted text. "Mark as paid" on a button does not say "paid"."""
        if not affirms(line.text, self._text) or self._is_in_doubt(line):
            return False
        if self._fact.is_message and not self._roles:
            return is_the_message(line, self._text, self._lines, self._before)
        return bool(self._roles) or not line.is_control or line.key == self._key

    def _amounts(self) -> list[Line]:
        return self._fitting([line for line in self._lines.all if has_currency(line.key) and not line.is_toast])

    def _amount(self) -> Finding | None:
        """An amount with no subject. In "the balance shows $5", that place must have no other."""
        amounts = self._amounts()
        if self._says(vocabulary.LIST_NOUNS | vocabulary.MESSAGE_NOUNS) or (self._fact.place and len(amounts) > 1):
            return None
        return shown([line for line in amounts if line.key == self._key])

    def _price(self) -> Finding | None:
        """An amount that the claim calls "the price". It must follow the page's title, and have no rival."""
        lines, amounts = self._lines, self._amounts()
        if self._fact.state != "visible" or not is_amount(self._key) or self._says({"amount"}) or len(amounts) != 1:
            return None
        [amount] = amounts
        if amount.is_control or not lines.follows_page_title(amount) or any(o.is_words for o in lines.row_of(amount)):
            return None
        if _NO_PRODUCT.search(lines.all[lines.all.index(amount) - 1].text):
            return None
        others = [line.text for line in lines.all if line.element is amount.element and line is not amount]
        others += [f"{e.text} {e.value or ''}" for e in lines.screen.elements if e is not amount.element]
        if any(has_currency(text_key(text)) or _ANOTHER_PRICE.search(text) for text in others):
            return None
        if amount.key == self._key:
            return shown(amounts)
        return differs(amount) if shape_of(amount.key) == shape_of(self._key) and self._is_all_there() else None

    def _garbled(self) -> Finding | None:
        """A refutation, if the screen has the text, or the value beside it, only in a garbled form."""
        lines, value = self._lines, spell(self._fact.value)
        numbers = numbers_of(text_key(value))
        if numbers and not any(numbers):
            return None
        # A value in words may ask for just that: "Café is shown without its accent".
        if value and not numbers:
            words, line = value, lines.garbling(value, self._fact.value[0].quoted)
            beside = [
                other
                for subject in lines.saying(self._key)
                for other in lines.row_of(subject) or lines.card_of(subject)
            ]
            line = line if line in beside else None
        else:
            words, line = self._text, lines.garbling(self._text, self._is_apps_word and not lines.has_pages)
        texts = [text for element in lines.screen.elements for text in names(element)]
        if not line or line.text == self._text or any(contains_words(text, words) for text in texts):
            return None
        return differs(line) if self._is_all_there() else None

    def _is_in_doubt(self, line: Line) -> bool:
        return len(_DOUBT.findall(line.text)) > len(_DOUBT.findall(self._text))

    def _listed(self) -> Finding | None:
        """A name in lower case may be a label, as in "the delivery date". So something must stand beside it."""
        is_name = self._quoted or self._text[0].isupper()
        items = [line for line in self._items() if is_name or line.element.clickable or self._lines.row_of(line)]
        return shown(items) if self._names_one_item() else None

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
        alike = [line for line in lines if numbers_of(line.key[:1]) and line.key[1 : len(key)] == key[1:]]
        # "2 rows deleted" and "10 rows per page" say something else.
        alike = [line for line in alike if len(line.key) == len(key) or _goes_on_a_count(line.key[len(key) :])]
        elsewhere = [line for line in lines if line not in alike and has_run(_singular(line.key), _singular(key))]
        finding = _one_reading(alike, key, words)
        return finding if finding and all(finding.holds and has_run(line.key, key) for line in elsewhere) else None

    def _with_value(self) -> Finding | None:
        fact = self._fact
        value = text_key(spell(fact.value))
        whole = f"{self._text} {spell(fact.value)}"
        if not value:
            return None
        if value[1:2] == ("of",) and numbers_of(value[2:]) and not self._lines.saying(value):
            value = (value[0], *value[2:])  # "A quantity of 2" is shown as "Quantity: 2".
        if fact.value[0].start == fact.text[-1].end + 1 and not (
            self._quoted or fact.value[0].quoted or numbers_of(value)
        ):
            return None  # One phrase was cut in two.
        totals = [line for line in self._lines.all if "total" in line.key and not has_run(line.key, self._key)]
        if totals and numbers_of(self._key[:1]) and has_currency(value):
            return None  # "3 items with a total of $9" may mean that total, and not the amount beside the count.
        # Every line with the subject must agree: "the quantity is 2" is open if two rows have a quantity.
        lines = [line for line in self._fitting(self._lines.all) if not line.is_toast]
        findings = [self._value_for(line, value) for line in lines]
        findings += [self._value_held(element, value) for element in self._lines.current if not fact.place]
        about = [finding for finding in findings if finding is not UNRELATED]
        if not about:
            sentences = self._fitting(self._lines.saying(text_key(whole)))
            return shown([line for line in sentences if not (line.element.clickable or self._lines.may_be_label(line))])
        return about[0] if len({finding and finding.holds for finding in about}) == 1 else None

    def _value_for(self, line: Line, value: TextKey) -> Finding | None:
        finding = value_of(line, self._key, value, self._lines)
        if finding or line.key != self._key:
            return finding
        is_literal = self._says(vocabulary.NEXT_TO | {"shows", "displays"})
        return value_in_column(line, value, self._lines, is_literal)

    def _value_held(self, control: Element, value: TextKey) -> Finding | None:
        if control.value is None or control.password or text_key(control.text) != self._key:
            return UNRELATED
        if text_key(control.value) != value or self._says(vocabulary.LIST_VERBS - {"holds", "contains"}):
            return None
        pattern = f"^{re.escape(control.value)}$"[:200]
        return Finding(True, (control,), Match(role=control.role, text=control.text, pattern=pattern))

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
        # Of a switch, "enabled" and "selected" may mean that it is on.
        if len(named) != 1 or (not ticks and has_state(named[0])):
            return None
        [control] = named
        if not (ticks or self._roles) and control.enabled:
            return None  # "Autosave is enabled" may be about a setting, not the button that opens it.
        if in_state(control, state):
            return Finding(True, (control,), Match(role=control.role, text=control.text, state=state))
        return None if state == "selected" else Finding(False, (control,), found=f'"{control.text}" is not {state}')

    def _absence(self) -> Finding | None:
        if not (self._quoted or self._says(vocabulary.LIST_VERBS | {"gone"}) or self._text[0].isupper()):
            return None
        if self._is_screens_name():
            return None
        if self._says({"gone"}) and self._says({"has", "have"}) and self._says({"in", "on"}):
            return None  # "Train has gone in the basket" says that it is there.
        if items := self._items():
            item = items[0]
            is_title = self._is_about_a_list() and self._lines.is_page_title(item)
            is_plain = item.element.role != "heading" or (self._quoted and not is_title)
            if not is_plain or self._lines.is_marked_removed(item) or self._may_be_another_rows(item):
                return None
            return Finding(False, (item.element,), found=f'"{item.text}" is there')
        mentions = self._fitting([line for line in self._lines.all if contains_words(line.text, self._text)])
        if mentions and self._quoted and not (self._fact.place or self._roles or self._is_about_a_list()):
            is_open = self._is_in_doubt(mentions[0]) or self._may_be_another_rows(mentions[0])
            return None if is_open else differs(mentions[0])
        if (self._is_about_a_list() or not self._quoted) and not self._is_where_it_was():
            return None
        if not self._is_about_a_list() and self._has_plural():
            return None  # "2 errors" mentions "error".
        is_absent = self._is_nowhere(self._text) and not self._may_be_reworded()
        return Finding(True, match=Match(text=self._text)) if is_absent else None

    def _has_plural(self) -> bool:
        return any(has_run(line.key, plural_of(self._key)) for line in self._lines.all)

    def _may_be_another_rows(self, line: Line) -> bool:
        """Whether the line may be beside the point, as Train's is in: Lunch is shown with no "Overdue"."""
        is_local = self._says({"with"}) and not self._says({"anywhere"})
        lines = self._lines
        return is_local and not line.is_toast and any((lines.record_of(line), lines.row_of(line), lines.card_of(line)))

    def _may_be_reworded(self) -> bool:
        """Whether the quoted text may be the tester's words for something that the screen says."""
        is_name = self._roles or self._fact.value or (self._is_about_a_list() and not self._fact.is_message)
        if is_name or self._screens_with_it or self._says(vocabulary.VERBATIM):
            return False
        is_said = self._fact.is_message or (self._says(vocabulary.SAYING_VERBS) and self._fact.state == "visible")
        if is_said and not numbers_of(self._key) and has_new_message(self._lines, self._before):
            return True
        if self._is_screens_name() and has_new_content(self._lines, self._before):
            return True
        return has_similar_text(self._key, self._lines, self._before)

    def _is_about_a_list(self) -> bool:
        return self._says(vocabulary.LIST_VERBS - {"contain", "contains"} | vocabulary.LIST_NOUNS | {"gone"})

    def _is_where_it_was(self) -> bool:
        """Whether most of this screen was on one that had the text. Its absence from a sign-in page is no proof."""
        keys = {line.key for line in self._lines.all if not self._lines.is_furniture(line)}
        return any(2 * len(keys.intersection(screen)) >= len(keys) > 0 for screen in self._screens_with_it)

    def _missing(self) -> Finding | None:
        value = self._fact.value
        if value and not any(numbers_of(text_key(spell(value)))):
            return None  # The words may say that it is gone: "Train has disappeared", or "is listed 0 times".
        if not (self._quoted or self._is_called_an_entry()) or self._has_plural():
            return None
        if self._is_nowhere(self._text) and not self._may_be_reworded():
            return Finding(False, found=f'"{self._text}" is not on the screen')
        return None

    def _is_called_an_entry(self) -> bool:
        """Whether the clause puts the text in a list. In "the report lists 3 expenses", it is the list's own name."""
        if self._is_screens_name() or self._fact.next_word in ("lists", "holds", "contains", "includes"):
            return False
        if self._says(vocabulary.LIST_VERBS | {"row"}):
            return True
        lines = self._lines
        has_list = any(lines.record_of(line) for line in lines.all if lines.is_under(line, self._headings))
        return has_list and self._says({"in"}) and self._text[0].isupper()

    def _is_all_there(self) -> bool:
        """Whether the screen can be read in full, with what is off its edges."""
        screen = self._lines.screen
        goes_on = any(e.hint == RECYCLES_ROWS or (e.scrollable and not screen.page) for e in screen.elements)
        return not (screen.unreadable or goes_on or any(element.style == "canvas" for element in screen.visible))

    def _is_nowhere(self, words: str) -> bool:
        """Whether the app's own words are nowhere on a screen that can be read in full."""
        screen = self._lines.screen
        if not (self._is_apps_word and self._is_all_there()):
            return False
        if self._lines.may_say(self._key) or ((self._is_about_a_list() or not self._quoted) and self._lines.has_pages):
            return False
        texts = [text for element in (*screen.elements, *self._out_of_sight) for text in names(element)]
        return not any(contains_words(text, words) or has_run(text_key(text), self._key) for text in texts)


def _singular(key: TextKey) -> TextKey:
    """The key with all numbers alike, and "items" like "item"."""
    return tuple(part.removesuffix("s") if isinstance(part, str) else part for part in shape_of(key))


def _goes_on_a_count(rest: TextKey) -> bool:
    return rest[0] in _AFTER_A_COUNT or (has_currency(rest) and len(rest) == 2)


def _one_reading(alike: Sequence[Line], key: TextKey, words: str = "") -> Finding | None:
    """What lines that begin like the key, but for their numbers, say of it. Nothing, if they disagree."""
    readings = {line.key[: len(key)] for line in alike}
    is_labelled = any(isinstance(part, str) and part.isalpha() for part in key)
    if len(readings) != 1 or not is_labelled:
        return None
    return shown(alike, words) if readings == {key} else differs(alike[0])
