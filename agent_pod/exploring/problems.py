"""Recognises what is wrong with an app after an action, and tells whether two sightings are one bug."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from agent_pod.exploring.controls import Control, place_of, without_numbers
from agent_pod.exploring.requests import READ_METHODS
from agent_pod.exploring.values import OWN_WORDS
from formats.text import one_line
from protocol.errors import AppFault
from protocol.exploration import BugKind
from protocol.screen import Element, Notice, Screen
from protocol.steps import ContainsCheck, PlainCheck

MAX_TEXT_LENGTH = 200
MAX_LEAK_WORDS = 8  # A longer text is prose, which may well be about these words.
_LEAK = re.compile(r"\[object [A-Z]\w+\]|Invalid Date|(?<![A-Za-z_.`'\"/-])(undefined|NaN|null)(?![A-Za-z_`'\"/-])")
_MEANT = re.compile(
    r"(?i)\b(is|not|or|and|be|allow|default|returns?|if) (undefined|NaN|null)|(null|NaN) values?|[{=]|\": "
)
_TYPE_NAME = re.compile(r"\b(string|number|integer|boolean|object|array)\b")
_ANSWER = re.compile(r"(?P<method>[A-Z]+) (?P<path>/\S*) was answered (?P<status>\d+)")
_VERBATIM = ("code", "pre", "kbd", "samp", "var", "textarea", "option")


@dataclass(frozen=True)
class Problem:
    """One sighting of a bug."""

    kind: BugKind
    text: str
    detail: str = ""
    trigger: Control | None = field(default=None, repr=False, compare=False)  # The control that was used last.
    check: PlainCheck | None = None  # What a journey needs after its last action, to fail on this.
    allow: str = ""  # With this under `allow`, a journey gets past it.
    screen: Screen | None = field(default=None, repr=False, compare=False)

    @property
    def ends_the_episode(self) -> bool:
        return self.kind in ("crash", "hang", "blank_screen")

    def is_same_bug(self, other: "Problem") -> bool:
        """Texts that differ only in their data are one bug, if the same control led to both."""
        if self.kind != other.kind or _thrown_at(self.detail) != _thrown_at(other.detail):
            return False
        if self.kind == "leaked_value" and self.detail == other.detail and len(self.detail.split()) > 3:
            return True  # The same words around it, on another page.
        if self.text == other.text and self.kind not in ("hang", "blank_screen"):
            return True
        if self.kind == "server_error" and _is_same_fault(self, other):
            return True
        families = {problem.trigger and problem.trigger.family for problem in (self, other)}
        return _without_data(self.text) == _without_data(other.text) and len(families) == 1


def _is_same_fault(one: Problem, other: Problem) -> bool:
    """Whether two 5xx answers are for two records of one kind, or for one search and the part that fetches its results.

    Two forms may post to one address, so a write must also come from a control of the same name.
    """
    answers = [found for problem in (one, other) if (found := _ANSWER.fullmatch(problem.text))]
    if len(answers) < 2 or answers[0].group("method", "status") != answers[1].group("method", "status"):
        return False
    is_read = answers[0]["method"] in READ_METHODS
    is_named_alike = bool(one.trigger and other.trigger and one.trigger.description == other.trigger.description)
    short, long = sorted((place_of(f"http://app{answer['path']}").strip("/").split("/") for answer in answers), key=len)
    if short == long:
        return is_read or is_named_alike
    is_search = is_read and is_named_alike and bool(one.trigger and one.trigger.takes_text and one.trigger.name)
    is_nested = all(a == b or "*" in (a, b) for a, b in zip(short, long, strict=False))
    return is_search and is_nested and len(long) - len(short) <= 1 and short != [""]


def without_origin(text: str) -> str:
    return re.sub(r"^([A-Z]+) https?://[^/]+", r"\1 ", text)


def _without_data(text: str) -> str:
    return without_numbers(re.sub(r"(?i)(marigold|juniper|zoë o).*|[0-9a-f-]{16,}", "", text))


def _thrown_at(stack: str) -> str:
    """The function at the top of a stack. The line of a script in a page moves with the page's data."""
    frame = re.search(r"^\s*at (?:([\w$.<>]+) ?\()?", stack, re.MULTILINE)
    return frame[1] or "" if frame else ""


def problem_of_notice(notice: Notice) -> Problem:
    """`notice` is an uncaught exception or a 5xx answer."""
    text = one_line(notice.text, MAX_TEXT_LENGTH)
    if notice.kind == "exception":
        return Problem("exception", text, notice.detail, allow=_steady_words(notice.text))
    text = without_origin(text)
    # The path up to its first id or name tells this error from that of another address.
    folders = re.sub(rf"(?i)(?<=/)[^/\s]*(\d|%|{OWN_WORDS.pattern})\S*", "", text)
    return Problem("server_error", text, allow=_steady_words(folders))


def _steady_words(text: str) -> str:
    """An entry of `allow` fits if all its words are there, so those that change are left out."""
    return " ".join(word for word in text.split()[:12] if not (OWN_WORDS.search(word) or re.search(r"://|\$\{", word)))


def problem_of_fault(fault: AppFault, notice: Notice | None) -> Problem | None:
    """`notice` is the device's last word of a crash. A step that merely could not be done is no problem."""
    if fault.cause not in ("crash", "anr"):
        return None
    kind: BugKind = "crash" if fault.cause == "crash" else "hang"
    return Problem(kind, one_line(fault.message, MAX_TEXT_LENGTH), notice.detail if notice else "")


def dead_link(screen: Screen) -> Problem | None:
    """A page that is refused, such as with 403, is not missing."""
    reason = screen.interruption.reason if screen.interruption else ""
    if not re.fullmatch(r"GET \S+ was answered (404|410)", reason):
        return None
    # No text is absent from an error page, so this fails there whatever the page says.
    check = ContainsCheck(text="Not Found", negated=True)
    return Problem("dead_link", without_origin(reason), check=check)


def leak_in(element: Element) -> str:
    """The value that a program let slip into this element, or "" if there is none."""
    text = (element.value or "") if element.role == "field" else "" if element.described else element.text
    tag = element.style.partition(" ")[0]
    for line in text.splitlines() if tag not in _VERBATIM and element.role != "option" else ():
        found = _LEAK.search(line)
        if not found or len(line.split()) > MAX_LEAK_WORDS or _MEANT.search(line):
            continue
        if "|" in line and _TYPE_NAME.search(line):
            continue
        is_data = found[0] == "null" and ((line.strip() == "null" and tag in ("td", "th")) or element.role == "field")
        is_title = found[0] == line.strip() and element.role == "link"  # Such as an entry in a manual's index.
        if not (is_data or is_title):
            return found[0]
    return ""


def leaked_values(screen: Screen, toasts: tuple[str, ...]) -> Iterator[Problem]:
    """Yield one problem for each such word in view."""
    shown = [*screen.visible, *(Element(0, "text", toast, screen.bounds) for toast in toasts)]
    if screen.page and not any(element.clickable for element in screen.elements) and len(shown) < 3:
        return  # A browser shows a JSON or text file as such a page.
    leaks = {word: element for element in reversed(shown) if (word := leak_in(element))}
    texts = (e.text for e in screen.elements if len(e.text.split()) <= MAX_LEAK_WORDS and not leak_in(e))
    if (
        leaks and len({name for text in texts for name in _TYPE_NAME.findall(text)} - {"number"}) > 1
    ):  # Such as an API's reference.
        leaks = {word: element for word, element in leaks.items() if word not in ("null", "undefined")}
    for word, element in leaks.items():
        where = place_of(screen.foreground) or "The screen"
        line = one_line(element.value if element.role == "field" and element.value else element.text, 80)
        check = ContainsCheck(text=word, negated=True)
        yield Problem("leaked_value", f'{where} shows "{word}"', f"It reads: {line}", check=check)
