"""What the screen has shown since the last action: its toasts, and all else that the action added."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from formats.text import is_loading_sign
from protocol import actions
from protocol.screen import Element, Screen

MIN_TOAST_SECONDS = 0.9  # A second, less the error of timing it from one observation to the next.
FADE_IN_SECONDS = 0.6
MAX_TOAST_LINES = 4  # More texts than this that leave together are content, not a message.
MAX_ADDED_TEXTS = 2000
MAX_EARLIER_SCREENS = 12
MAX_REWRITTEN_TEXTS = 2  # More than this is a list that was drawn afresh.
_LOADS = (
    actions.Launch
    | actions.OpenUrl
    | actions.PullToRefresh
    | actions.Reload
    | actions.ClearState
    | actions.StopApp
    | actions.KillApp
)


@dataclass
class AddedText:
    """A text that was not in the app before the action."""

    element: Element
    screen: Screen  # One that shows it after it has faded in.
    appeared_at: float
    during_request: bool
    page_time: float | None = None  # When it appeared, by a web page's own clock.
    gone: bool = False
    request_failed: bool = False  # While it showed, which may be why it went.
    is_clock: bool = False  # It gave way to the next reading of a clock or countdown.
    undone: bool = False  # Another text replaced it, or it went with the reply to a request.
    seconds: float = 0  # How long it showed, once it has gone.


def _without_numbers(text: str) -> str:
    return re.sub(r"\d+(?: (\w+?)s?\b)?", r"#\1", text)


def is_list_row(element: Element, screen: Screen) -> bool:
    """Whether another text lines up with it as the rows of a list do."""
    return element.style.startswith(("li ", "td ")) or any(
        other.style == element.style
        and other.bounds.left == element.bounds.left
        and len(other.path) == len(element.path) > 3
        and other.path[-1] == element.path[-1]
        and sum(mine != theirs for mine, theirs in zip(element.path, other.path, strict=True)) == 1
        for other in screen.elements
    )


class ActionEffects:
    """Follows the screens after one action."""

    def __init__(
        self, before: Screen | None, action: actions.Action | None, now: float, earlier: "ActionEffects | None" = None
    ) -> None:
        self.before = before
        self.action = action
        self.first_screen: Screen | None = None
        self.toasts: tuple[str, ...] = ()
        self.added: dict[str, AddedText] = {}
        self.rewritten: set[str] = set()
        self._old_texts = {element.text for element in before.elements} if before else set()
        self._old_in_view = {element.text for element in before.visible} if before else set()
        # The texts and values of the last screens that were acted on, which show what the app calls things.
        values = {element.value for element in before.elements if element.value} if before else set()
        kept = earlier.earlier_texts[1 - MAX_EARLIER_SCREENS :] if earlier else ()
        self.earlier_texts: tuple[set[str], ...] = (*kept, self._old_texts | values)
        self.request_failed = False
        self.unconfirmed: list[Callable[[Screen], object]] = []  # States that counted while a request was unanswered.
        # What earlier actions put in this page. If this one writes the same again, that is its doing too.
        self._added_earlier: set[str] = set()
        if earlier and self.is_input:
            self._added_earlier = (earlier._added_earlier | earlier._off_screen) & self._old_texts
        self._old_refs = {e.ref for e in before.elements if e.text in self._added_earlier} if before else set()
        self._expected: set[str] = set()
        self.read_in_time: set[str] = set()  # A pixel check found these after they had shown for long enough.
        self._not_drawn: set[str] = set()
        self._inferred: set[str] = set()
        self._off_screen: set[str] = set()
        self._scrolled = isinstance(action, actions.Scroll | actions.Swipe)
        self._before_scroll: set[str] = set()  # What had been added when we last scrolled.
        self._observed_at = now
        self._changes = before.page.changes if before and before.page else None
        self._first_look = True
        self._was_waiting = False

    @property
    def is_input(self) -> bool:
        """Whether the action was a touch or a key, as opposed to starting or stopping the app."""
        return self.action is not None and not isinstance(self.action, _LOADS)

    def note_scroll(self) -> None:
        """What comes into the page from now on may have been brought by scrolling, and not by the action."""
        self._scrolled = True
        self._before_scroll = set(self.added)

    def note_expected(self, texts: Iterable[str]) -> None:
        """A step has asked for these texts, so having shown does not count against their absence later."""
        self._expected.update(texts)

    def note_not_drawn(self, texts: Iterable[str]) -> None:
        """A pixel check did not find these texts, so they prove nothing after they have gone either."""
        self._not_drawn.update(set(texts) - self.read_in_time)

    def add_toast(self, text: str) -> None:
        self.toasts += (text,)

    def add_screen(self, screen: Screen, now: float) -> None:
        self.first_screen = self.first_screen or screen
        if any(notice.kind == "request_failed" for notice in screen.notices):
            self.request_failed = True
            for added in self.added.values():
                added.request_failed = True
        if screen.unreadable or not screen.elements:
            return
        changed_at = (self._observed_at + now) / 2
        changes = screen.page.changes if screen.page else None
        earliest, latest = changes.since(self._changes) if changes and self._changes else (None, None)
        self._changes = changes or self._changes
        new = {e.text: e for e in screen.elements if self._is_new(e)}
        leaving = [
            added for text, added in self.added.items() if not added.gone and self._has_left(added, new.get(text))
        ]
        arriving = [element for text, element in new.items() if text not in self.added]
        for added in leaving:
            # On a busy machine, observations are too far apart to tell a toast from a text that was taken back.
            seconds = earliest - added.page_time if earliest and added.page_time else changed_at - added.appeared_at
            self._leave(added, screen, seconds, len(leaving), arriving)
        if self.before and not (self._scrolled or self._is_new_page(screen, len(new))):
            self._off_screen.update(new.keys() - self._old_texts)
            again = {e.text for e in screen.elements if e.text in self._added_earlier and e.ref not in self._old_refs}
            self.rewritten = again if len(again) <= MAX_REWRITTEN_TEXTS else set()
        for element in arriving[: max(0, MAX_ADDED_TEXTS - len(self.added))]:
            if element.sight == "visible" or element.text in self._off_screen:
                appeared_at = self._observed_at if self._first_look else changed_at
                self.added[element.text] = AddedText(element, screen, appeared_at, screen.waiting_for_reply, latest)
        for text, added in self.added.items():
            if not self._has_left(added, new.get(text)) and (added.gone or now - added.appeared_at < FADE_IN_SECONDS):
                during_request = added.during_request or screen.waiting_for_reply
                self.added[text] = replace(
                    added, element=new[text], screen=screen, gone=False, during_request=during_request
                )
        self._observed_at = now
        self._first_look = False
        self._was_waiting = screen.waiting_for_reply

    def _is_new(self, element: Element) -> bool:
        """A toast may wait off the screen, and only slide in."""
        known = self._old_in_view if element.sight == "visible" else self._old_texts
        return bool(element.text) and element.text not in known and not element.chrome

    def _has_left(self, added: AddedText, now: Element | None) -> bool:
        slid_out = now is not None and now.sight == "offscreen" and added.element.sight == "visible"
        return now is None or (slid_out and not self._scrolled)

    def _leave(self, added: AddedText, screen: Screen, seconds: float, together: int, arriving: list[Element]) -> None:
        """Note that a text has gone. If it showed for long enough and removed itself, it was a toast."""
        element = added.element
        added.gone = True
        added.seconds = seconds
        lasted = added.seconds >= MIN_TOAST_SECONDS
        replaced = [e for e in arriving if e.path == element.path and e.bounds.intersection(element.bounds).area]
        went_with_reply = added.during_request and self._was_waiting and not screen.waiting_for_reply
        added.undone = bool(replaced) or added.request_failed or went_with_reply
        if is_loading_sign(element.text) or self._is_toast(element.text):
            return
        placeholder = added.during_request and not screen.waiting_for_reply and not lasted
        is_message = lasted and together <= MAX_TOAST_LINES and not self._is_content(added)
        # A list drops its rows as it scrolls. A message that goes after the scroll was not dropped by it.
        dropped = self._scrolled and (element.text in self._before_scroll or not is_message)
        passed_by = (dropped and element.text not in self._off_screen) or (
            element.text in self._old_texts and not lasted
        )
        if placeholder or passed_by:
            del self.added[element.text]
            return
        next_reading = any(_without_numbers(e.text) == _without_numbers(element.text) for e in replaced)
        added.is_clock = lasted and next_reading and screen.timer_due is not None
        if is_message and element.sight == "visible" and not added.undone:
            self._inferred.add(element.text)
            self.add_toast(element.text)

    def _is_toast(self, text: str) -> bool:
        return any(text == toast or text in toast.splitlines() for toast in self.toasts)

    def _is_content(self, added: AddedText) -> bool:
        """A row, a heading, a count or a typed text that goes again is an effect that was undone, not a message."""
        element = added.element
        shape = _without_numbers(element.text)
        counted = "#" in shape and any(_without_numbers(text) == shape for text in self._old_texts)
        typed = self.before is not None and any(other.value == element.text for other in self.before.elements)
        return element.role not in ("text", "button") or counted or typed or is_list_row(element, added.screen)

    def _is_new_page(self, screen: Screen, new_texts: int) -> bool:
        assert self.before
        if not self.is_input or urlsplit(screen.foreground)[:3] != urlsplit(self.before.foreground)[:3]:
            return True
        kept = sum(element.text in self._old_texts for element in screen.elements if element.text)
        if kept * 2 < len(self._old_texts):
            return True
        if screen.foreground == self.before.foreground:
            return False
        # Only its query or fragment has changed, which an app may do to the page that it is on.
        return new_texts > 3 or {e.ref for e in screen.elements if e.ref}.isdisjoint(
            e.ref for e in self.before.elements
        )

    def find_added(self, message: str) -> AddedText | None:
        """When and where a toast or its first line showed, if an observation saw it."""
        return self.added.get(message) or self.added.get(message.partition("\n")[0])

    def past_messages(self, screen: Screen, min_seconds: float = MIN_TOAST_SECONDS) -> list[str]:
        """The toasts, signs of loading and readings of a clock that count, though they are not on `screen` now.

        One that is still there is left out, since its pixels can be checked.
        """
        signs = [text for text, added in self.added.items() if added.gone and (added.is_clock or is_loading_sign(text))]
        if not (self.toasts or signs):
            return []
        unproven = self._not_drawn | {e.text for e in screen.elements if e.sight != "offscreen" and not e.stale}

        def lasted(toast: str) -> bool:
            added = self.find_added(toast)
            needed = MIN_TOAST_SECONDS if added and added.undone and min_seconds else min_seconds
            return added is None or not added.gone or added.seconds >= needed

        messages = [*filter(lasted, self.toasts), *signs]
        return [text for text in messages if unproven.isdisjoint((text, text.partition("\n")[0]))]

    def unexpected_toasts(self) -> list[str]:
        """The toasts that count against an absence. `out_of_sight` has those that only their going made toasts."""
        return [t for t in self.toasts if t not in self._inferred and self._expected.isdisjoint((t, *t.splitlines()))]

    def out_of_sight(self, screen: Screen) -> list[Element]:
        """What the action added that is not in view on `screen`: off the screen, covered, or gone again."""
        if not self.is_input:
            return []
        added_texts = self._off_screen | self.rewritten
        hidden = [e for e in screen.elements if e.sight != "visible" and e.text in added_texts]
        gone = [replace(added.element, sight="offscreen") for added in self.added.values() if added.gone]
        return [e for e in (*hidden, *gone) if e.text not in self._expected and not is_loading_sign(e.text)]
