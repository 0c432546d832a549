"""Tells what depends on the data that a server has stored, and so may differ when a journey runs on fresh data."""

import re
from collections.abc import Hashable, Sequence

from agent_pod.exploring.checks import names_a_row, tells_the_page
from agent_pod.exploring.controls import Control, place_of
from agent_pod.exploring.values import OWN_WORDS, is_free_text
from agent_pod.steps.forms import CHECKABLE
from protocol.comparisons import PageCheck
from protocol.exploration import UNIQUE_VARIABLE
from protocol.screen import Screen
from protocol.steps import PlainCheck
from protocol.targets import Target

_COUNT = re.compile(r"^\d+ \w|\(\d+\)$")  # "5 total", "Open (3)"
_FAR_PLACE = re.compile(r"^\w+ the \d\d+(st|nd|rd|th) ")  # Such as the 14th link. Any row before it changes that.
_CUT_OFF = re.compile(r'"… |[^,] …"| … ')  # Other data around such words may cut them elsewhere.


def value_of(control: Control) -> str:
    element = control.element
    return str(element.checked) if element.role in CHECKABLE else element.value or ""


def _values(controls: Sequence[Control]) -> dict[str, str]:
    """What each input holds, by its key. The inputs of a list's rows cannot be told apart."""
    inputs = (one for one in controls if one.is_input and not one.is_row and one.element.role != "radio")
    return {one.key: value_of(one) for one in inputs}


class OwnData:
    """What one episode has typed. Any other word of the explorer's on its screen was stored by an earlier one."""

    def __init__(self, unique: str) -> None:
        self.unique = unique  # If set, each name that is typed ends in it.
        self.typed: list[str] = []
        self.may_rename_rows = bool(unique)  # Before its steps run again.

    def names_earlier_data(self, words: str) -> bool:
        """Whether the words name what another episode stored, which a server with fresh data does not have."""
        typed = self.typed
        if self.unique:
            typed = [value for value in typed if not is_free_text(value)]
            words = re.sub(rf"[A-Za-z]+({self.unique}|\$\{{{UNIQUE_VARIABLE}\}})", "", words)
        return any(word.lower() not in " ".join(typed).lower() for word in OWN_WORDS.findall(words))

    def suits_a_suite(self, step: object) -> bool:
        return not (self.names_earlier_data(str(step)) or _CUT_OFF.search(str(step)) or _FAR_PLACE.match(str(step)))

    def is_steady(self, target: Target, control: Control) -> bool:
        """Whether the target is likely to find the control on other data too."""
        is_by_number = target.anchor and re.search(r"\d", target.anchor.text or "")
        is_by_stored_row = self.may_rename_rows and control.is_row and target.anchor
        return not (self.names_earlier_data(str(target)) or is_by_number or is_by_stored_row)

    def is_in(self, step: object) -> bool:
        """Whether the step has a name that only this episode has stored."""
        return bool(self.unique) and self.unique in str(step)


class ServerData:
    """What is known of a server's data, from how each screen looked when it first showed."""

    def __init__(self) -> None:
        self.is_kept = False  # The app has a server that keeps what it is sent.
        self._first_keys: dict[tuple[Hashable, str], set[str]] = {}  # Of the controls, by trace and place.
        self._later_keys: set[str] = set()  # The same steps had not shown them earlier, as with a list's second page.
        self._first_values: dict[str, dict[str, str]] = {}  # What the inputs held, by address and key.

    def note_arrival(self, address: str, controls: Sequence[Control]) -> None:
        if address not in self._first_values:
            self._first_values[address] = _values(controls)

    def changed_inputs(self, address: str, controls: Sequence[Control]) -> dict[str, str]:
        """The inputs of a page that has just opened which held something else at first, with what that was."""
        first = self._first_values.get(address, {}) if self.is_kept else {}
        return {key: first[key] for key, value in _values(controls).items() if first.get(key, value) != value}

    def note_visit(self, trace: Hashable, screen: Screen, controls: Sequence[Control]) -> None:
        """`trace` is all that was done since a clean start."""
        keys = {control.key for control in controls}
        first_keys = self._first_keys.setdefault((trace, place_of(screen.foreground)), keys) or keys
        self._later_keys |= keys - first_keys

    def may_lack(self, control: Control) -> bool:
        """Whether fresh data may not have the control."""
        return control.key in self._later_keys or bool(OWN_WORDS.search(control.name))

    def varies(self, control: Control) -> bool:
        """Whether other data may take the control away, or give it another name."""
        if self.is_kept:
            return self.may_lack(control) or bool(_COUNT.search(control.name))
        return bool(OWN_WORDS.search(control.name))

    def risk_of(self, check: PlainCheck, before: Screen, screen: Screen, own: OwnData, *, writes: bool) -> int | None:
        """How likely other data is to break the check of an action, from 0 up. None if it must not be used."""
        if not own.suits_a_suite(check):
            return None
        if not self.is_kept:
            return 0
        is_row = not own.is_in(check) and names_a_row(check, before, screen)
        if is_row and getattr(check, "negated", False):  # A row that has gone may only have moved to the next page.
            return None
        # More rows can push any text of a page out of view, but not its heading or its address.
        has_moved = before.foreground != screen.foreground and not writes
        is_by_layout = has_moved and not own.is_in(check) and not tells_the_page(check, screen)
        has_number = not isinstance(check, PageCheck) and bool(re.search(r"\d", str(check)))
        return 4 * is_row + 2 * is_by_layout + has_number
