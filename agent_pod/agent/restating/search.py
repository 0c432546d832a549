"""Finds the lines of a screen that one fact of a restated claim can be about."""

import re
from collections.abc import Collection, Sequence

from agent_pod.agent.restating import words as vocabulary
from agent_pod.agent.restating.guard import Fact, spell
from agent_pod.agent.restating.lines import Line, ScreenLines
from agent_pod.agent.restating.words import TextKey, numbers_of, text_key
from agent_pod.context.action_effects import is_list_row
from agent_pod.steps.predicates import RECYCLES_ROWS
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

EarlierScreens = Sequence[Collection[TextKey]]


class FactSearch:
    """One fact on one screen. `earlier` has the lines of each screen that the app showed before."""

    def __init__(
        self, fact: Fact, lines: ScreenLines, out_of_sight: Sequence[Element], earlier: EarlierScreens
    ) -> None:
        self.fact = fact
        self.lines = lines
        self.out_of_sight = out_of_sight
        self.text = spell(fact.text)
        self.key = text_key(self.text)
        self.quoted = fact.text[0].quoted
        self.screens_with_it = [screen for screen in earlier if self.key in screen]
        # The app is known to use these very words, so their absence means something.
        self.is_apps_word = self.quoted or bool(self.screens_with_it and not _KIND_OF_MESSAGE.search(self.text))
        self.roles: list[Role] = [role for word in fact.links for role in vocabulary.ROLES.get(word, ())]
        self.before = earlier[-1] if earlier else ()
        self.place = text_key(spell(fact.place))
        headings = lines.headings(self.place) if fact.place else []
        self.headings = [heading for heading in headings if not fact.on_page or lines.is_page_title(heading)]

    def says(self, words: Collection[str]) -> bool:
        return not self.fact.links.isdisjoint(words)

    def is_in_place(self, line: Line) -> bool:
        anywhere = not self.fact.place or (self.fact.on_page and not self.says(vocabulary.LIST_VERBS))
        return anywhere or self.lines.is_under(line, self.headings) or self.is_of_kind(line)

    def is_of_kind(self, line: Line) -> bool:
        """Whether the place says what the line is, as in "the author Mary Shelley"."""
        return bool(self.place and not self.fact.on_page and self.lines.naming_its_kind(line, self.place))

    def fitting(self, lines: Sequence[Line]) -> list[Line]:
        """Those that are where the clause puts them, and of the kind that it names."""
        in_list = self.says(vocabulary.LIST_NOUNS | {"list"}) and not (self.fact.place or self.fact.value)
        in_list = in_list and not numbers_of(self.key)
        return [
            line
            for line in lines
            if not self.roles or line.element.role in self.roles
            if self.roles or not (self.fact.is_message and line.is_control)
            if self.is_in_place(line)
            if not in_list or is_list_row(line.element, self.lines.screen)
        ]

    def items(self) -> list[Line]:
        """The lines that are the text, as an entry of the app's data."""
        lines = self.fitting(self.lines.saying(self.key))
        names_section = bool(self.headings) and not self.fact.on_page
        return [
            line
            for line in lines
            if self.lines.is_entry(line, in_any_section=names_section and self.lines.is_under(line, self.headings))
        ]

    def is_in_doubt(self, line: Line) -> bool:
        return len(_DOUBT.findall(line.text)) > len(_DOUBT.findall(self.text))

    def is_screens_name(self) -> bool:
        """As in "the Settings page is shown", which a button with that name does not show."""
        return self.fact.next_word in vocabulary.SCREEN_NOUNS

    def is_all_there(self) -> bool:
        """Whether the screen can be read in full, with what is off its edges."""
        screen = self.lines.screen
        goes_on = any(e.hint == RECYCLES_ROWS or (e.scrollable and not screen.page) for e in screen.elements)
        return not (screen.unreadable or goes_on or any(element.style == "canvas" for element in screen.visible))
