"""Checks that something shows: an element, some words, or a toast."""

import io
from collections.abc import Callable

from agent_pod.context.action_effects import MIN_TOAST_SECONDS, AddedText
from agent_pod.context.device_session import DeviceSession
from agent_pod.context.settling import wait_for_state
from agent_pod.context.trace import StepTrace
from agent_pod.steps import messages
from agent_pod.steps.actionability import TargetMissing
from agent_pod.steps.evidence import (
    TextTest,
    cite,
    cite_toast,
    find_shown,
    has_words,
    readable,
    refuse_canvas,
    toast_is,
    toast_says,
)
from agent_pod.steps.locator import find_all, shown_texts, without_undrawn_names
from formats.text import affirms, contains_words, is_loading_sign, same_text
from protocol.errors import AppFault, Undecided
from protocol.screen import Element, Screen
from protocol.steps import ContainsCheck, ToastCheck
from protocol.targets import Target, quote

UNSEEN_TOASTS = "Toasts cannot be seen on this device, so this one is neither present nor absent."
MIN_DECLARED_TOAST_SECONDS = 0.4


def was_drawn(added: AddedText) -> bool:
    """For a message that has gone, only the contrast in an earlier screenshot is left to check."""
    screen = added.screen
    if screen.image is None or screen.pixel_check is None:
        return True
    from PIL import Image

    from agent_pod.screen.contrast import has_contrast

    image = Image.open(io.BytesIO(screen.image))
    left, top, right, bottom = (round(edge * image.width / screen.width) for edge in added.element.bounds)
    return has_contrast(image, (left, top, right, bottom))


class _Presence:
    """Waits until an element or a message that has gone again shows what a check asks for."""

    def __init__(
        self,
        session: DeviceSession,
        trace: StepTrace,
        find: Callable[[Screen], list[Element]],
        fits_message: Callable[[str], bool],
        min_seconds: float = MIN_TOAST_SECONDS,
    ) -> None:
        self._session = session
        self._trace = trace
        self._find = find
        self._fits_message = fits_message
        self._min_seconds = 0 if session.maestro else min_seconds
        self.last_screen: Screen  # As drawn, if its pixels were checked.

    async def wait(self, timeout: float) -> bool:
        if await wait_for_state(
            self._session,
            timeout,
            self._may_show,
            confirm=self._shows,
            meanwhile=self._read_before_it_fades,
            is_loading_state=self._is_loading_sign,
        ):
            return True
        if self.last_screen.unreadable:
            raise Undecided(f"The screen could not be read: {self.last_screen.unreadable}.")
        return False

    def _candidates(self, screen: Screen) -> list[Element]:
        """What styles call covered is among them, since only pixels can tell."""
        return [element for element in self._find(screen) if element.sight != "offscreen" and not element.stale]

    def _past_messages(self, screen: Screen) -> list[str]:
        return [
            text for text in self._session.effects.past_messages(screen, self._min_seconds) if self._fits_message(text)
        ]

    def _may_show(self, screen: Screen) -> bool:
        self._trace.screen = self.last_screen = screen
        return bool(self._candidates(screen) or self._past_messages(screen))

    def _is_loading_sign(self, screen: Screen) -> bool:
        return any(e.role == "progress" or is_loading_sign(e.text) for e in self._candidates(screen))

    async def _read_before_it_fades(self, screen: Screen) -> None:
        """The wait may end while a message is fading out, when its pixels no longer prove that it could be read."""
        effects = self._session.effects
        due = [
            element
            for element in self._candidates(screen)
            if (added := effects.find_added(element.text)) and element.text not in effects.read_in_time
            if self._session.observed_at - added.appeared_at >= self._min_seconds
        ]
        if due and screen.page:
            drawn = await self._session.as_drawn(screen, due)
            effects.read_in_time |= {e.text for e in readable(self._find(drawn))} & {e.text for e in due}

    async def _shows(self, screen: Screen) -> bool:
        session = self._session
        if candidates := self._candidates(screen):
            drawn = await session.as_drawn(screen, candidates)
            if shown := readable(self._find(drawn)):
                self._trace.evidence = cite(session, shown, drawn)
                session.effects.note_expected(element.text for element in shown)
                return True
            if drawn.elements:
                self.last_screen = drawn
                session.effects.note_not_drawn(element.text for element in candidates)
        for text in reversed(self._past_messages(screen)):
            added = session.effects.find_added(text)
            if added is None or was_drawn(added):
                self._trace.screen = added.screen if added else screen
                bounds = added.element.bounds if added else None
                self._trace.evidence = (cite_toast([text])[0].model_copy(update={"bounds": bounds}),)
                session.effects.note_expected([text, *text.splitlines()])
                return True
        return False


def _what_became_of(session: DeviceSession, fits: Callable[[str], bool]) -> str:
    went = any(added.gone and fits(text) for text, added in session.effects.added.items())
    return "It showed, but did not stay. " if went else ""


async def wait_for_visible(session: DeviceSession, target: Target, trace: StepTrace, timeout: float) -> None:
    """Pass once `target` is drawn and the last action's work is over, or once a toast has said it."""

    def fits(text: str) -> bool:
        return toast_is(text, target, same_text)

    presence = _Presence(session, trace, lambda screen: find_shown(session, target, screen), fits)
    if await presence.wait(timeout):
        return
    screen = presence.last_screen
    expected = f"Expected {target} to be visible."
    if there := find_shown(session, target, screen):
        trace.evidence = cite(session, there, screen)
        raise AppFault(f"{expected} {messages.why_not_visible(there[0], screen)}")
    if named := find_all(target, screen):
        trace.evidence = cite(session, named, screen)
        called = messages.element_name(session, named[0], screen)
        raise AppFault(f"{expected} That is only a hidden name of {called}: those words are not drawn.")
    refuse_canvas(screen, str(target))
    words = messages.expected_words(target, screen)
    trace.evidence = cite(session, messages.nearest(words, screen)[:1], screen)
    instead = messages.what_showed_instead(session, words, screen)
    if target.text and target == Target(text=target.text) and readable(find_words(target.text, screen, affirms)):
        instead += f" For a part of a longer text, write: Verify the screen shows {target}."
    absent = TargetMissing(target, f"{expected} {_what_became_of(session, fits)}{instead}")
    absent.cause = "check_failed"
    raise absent


def find_words(words: str, screen: Screen, test: TextTest = contains_words) -> list[Element]:
    """The elements that show these words among their own, in sight or not."""
    having = [e for e in screen.elements if not e.chrome and has_words(shown_texts(e), words, screen, test)]
    return [element for element in having if has_words(shown_texts(without_undrawn_names(element)), words, screen)]


async def wait_for_words(session: DeviceSession, check: ContainsCheck, trace: StepTrace, timeout: float) -> None:
    """Pass once the words are drawn anywhere on the screen."""
    words, test = check.text, affirms if check.affirmed else contains_words

    def fits(text: str) -> bool:
        return toast_says(text, words, test)

    presence = _Presence(session, trace, lambda screen: find_words(words, screen, test), fits)
    if await presence.wait(timeout):
        return
    screen = presence.last_screen
    expected = f"Expected the screen to {'show' if check.affirmed else 'contain'} {quote(words)}."
    if there := find_words(words, screen, test):
        trace.evidence = cite(session, there, screen)
        raise AppFault(f"{expected} {messages.why_not_visible(there[0], screen)}")
    refuse_canvas(screen, quote(words))
    trace.evidence = cite(session, messages.nearest(words, screen)[:1], screen)
    raise AppFault(f"{expected} {_what_became_of(session, fits)}{messages.what_showed_instead(session, words, screen)}")


async def wait_for_toast(session: DeviceSession, check: ToastCheck, trace: StepTrace, timeout: float) -> None:
    """Pass once a toast has said the text. A message that its markup does not call a toast is one when it has gone."""
    text = check.text

    def fits(said: str) -> bool:
        return toast_says(said, text, same_text if check.whole else contains_words)

    def find(screen: Screen) -> list[Element]:
        lines = {line for toast in filter(fits, session.toasts) for line in (toast, *toast.splitlines())}
        found = find_all(Target(text=text), screen, loosely=not check.whole) if lines else []
        return [element for element in found if check.whole or element.text in lines]

    def is_showing() -> bool:
        return any(fits(said) and not added.gone for said, added in session.effects.added.items())

    presence = _Presence(session, trace, find, fits, MIN_DECLARED_TOAST_SECONDS)
    if session.info.sees_toasts and await presence.wait(timeout):
        return
    if session.info.sees_toasts and is_showing() and await presence.wait(timeout):  # It may yet go.
        return
    if not session.info.sees_toasts:  # It may have lost sight of them while waiting.
        trace.screen = await session.screen()
        raise Undecided(UNSEEN_TOASTS)
    if any(map(fits, session.toasts)):
        said = "it was not drawn, or went before anyone could read it"
    elif session.toasts:
        said = f"it said {', '.join(map(quote, session.toasts))}"
    else:
        said = "none has shown since the last action"
    raise AppFault(f"Expected a toast saying {quote(text)}, but {said}.")
