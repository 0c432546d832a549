"""Checks that something does not show, and that the last action did not add it out of sight."""

from collections.abc import Callable
from dataclasses import replace

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.settling import wait_for_absence, wait_for_state
from agent_pod.context.trace import StepTrace
from agent_pod.steps import messages
from agent_pod.steps.actionability import wait_for_actionable
from agent_pod.steps.evidence import (
    cite,
    cite_toast,
    find_shown,
    has_words,
    readable,
    refuse_canvas,
    toast_is,
    toast_says,
)
from agent_pod.steps.locator import drawn_names, element_names
from formats.text import contains_words
from protocol.errors import AppFault, Undecided
from protocol.result import Evidence
from protocol.screen import NOT_DRAWN, Element, Screen
from protocol.selectors import MaestroSelector
from protocol.targets import Target, quote

MIN_DRAWN_SHARE = 0.3  # Less of the words than this is the edge of a neighbouring slide, which nobody can read.

Finder = Callable[[Screen], list[Element]]


def is_partly_drawn(element: Element, words: str | None) -> bool:
    """Whether enough of the words shows in an element that a pixel check found cut off or partly covered."""
    glyphs = element.drawn_text
    start = element.text.lower().find(words.lower()) if words and len(glyphs) == len(element.text) else -1
    span = "".join((glyphs[start : start + len(words)] if words and start >= 0 else glyphs).split())
    return bool(span) and 1 - span.count(NOT_DRAWN) / len(span) >= MIN_DRAWN_SHARE


class _Absence:
    """Looks for everything that counts against the absence of some words or a target."""

    def __init__(
        self,
        session: DeviceSession,
        find: Finder,
        fits_toast: Callable[[str], bool],
        words: str | None,
        by_place: bool = False,
    ) -> None:
        """`by_place` if the target is the second or last of its kind, which says nothing of what is out of sight."""
        self._by_place = by_place
        self._session = session
        self._find = find
        self._fits_toast = fits_toast
        self._words = words

    async def prove(self, what: str, trace: StepTrace, timeout: float, *, only_in_view: bool) -> None:
        """With `only_in_view`, it is enough that the thing goes: whatever showed earlier does not count."""
        session = self._session

        def fail() -> AppFault:
            return AppFault(f"Expected no {what}, but found {', '.join(found.text for found in trace.evidence)}.")

        async def is_present(screen: Screen) -> bool:
            trace.screen = screen
            trace.evidence = await self._in_view(screen)
            if only_in_view:
                session.effects.note_expected(element.text for element in self._find(screen))
                return bool(trace.evidence)
            if toasts := [toast for toast in session.effects.unexpected_toasts() if self._fits_toast(toast)]:
                trace.evidence = trace.evidence or cite_toast(toasts)
                raise fail()  # No waiting undoes it.
            trace.evidence = trace.evidence or self._added_out_of_sight(screen)
            return bool(trace.evidence)

        screen = await wait_for_absence(
            session, timeout, is_present, what=f"there is no {what}", late_timers=not only_in_view
        )
        if screen is None:
            raise fail()
        if self._words:
            refuse_canvas(screen, what)
        if only_in_view:
            session.effects.note_expected(text for text in session.toasts if self._fits_toast(text))
            session.effects.note_expected(e.text for e in self._find(self._out_of_sight(screen)))
        blind = "" if session.info.sees_toasts else " (toasts cannot be seen on this device)"
        trace.evidence = (Evidence(text=f"No {what} on a screen at rest{blind}"),)

    async def _in_view(self, screen: Screen) -> tuple[Evidence, ...]:
        found = self._find(screen)
        drawn = await self._session.as_drawn(screen, found)
        if drawn is not screen:
            found = self._find(drawn) if drawn.elements else found
        showing = [e for e in found if e.sight == "visible" or is_partly_drawn(e, self._words)]
        return cite(self._session, showing, drawn if drawn.elements else screen)

    def _out_of_sight(self, screen: Screen) -> Screen:
        added = self._session.effects.out_of_sight(screen)
        elements = tuple(replace(element, index=index) for index, element in enumerate(added, 1))
        return replace(screen, elements=elements, regions=())

    def _added_out_of_sight(self, screen: Screen) -> tuple[Evidence, ...]:
        session = self._session
        before = session.effects.before
        if session.maestro or self._by_place or before is None:
            return ()
        out_of_sight = self._out_of_sight(screen)
        found = self._find(out_of_sight)
        if not found:
            return ()
        # Words that were there before, and have only moved or changed their wording, were not added.
        in_page = {element.text for element in screen.elements}
        gone = [element for element in found if element.text not in in_page]
        rewritten = any(element.text in session.effects.rewritten for element in found)
        if not rewritten and len(self._find(screen)) + len(gone) <= len(self._find(before)):
            return ()
        where = ", which showed and went again" if found[0] in gone else ", which the last action added out of view"
        return (Evidence(text=messages.element_name(session, found[0], out_of_sight) + where),)


def find_mentions(session: DeviceSession, target: Target, screen: Screen) -> list[Element]:
    """What `target` names, also as part of a longer text, or with a role that people take for the same."""
    if isinstance(target.selector, MaestroSelector):
        return find_shown(session, target, screen) + _cut_short(session, target, screen)
    is_bare = target.text and target == Target(text=target.text)
    return find_shown(session, target, screen, loosely=True) + (
        _outputs(target.text, screen) if target.text and is_bare else []
    )


def _cut_short(session: DeviceSession, target: Target, screen: Screen) -> list[Element]:
    """What a Maestro selector would find if it were whole. A pixel check then tells how much of it is drawn."""
    in_view = [e for e in screen.elements if e.sight != "visible" and e.bounds.intersection(screen.bounds).area]
    if not in_view or screen.pixel_check is None or getattr(target.selector, "index", None) is not None:
        return []
    as_whole = {replace(element, sight="visible"): element for element in in_view}
    others = [element for element in screen.elements if element.sight == "visible"]
    found = find_shown(session, target, replace(screen, elements=(*others, *as_whole)))
    return [as_whole[element] for element in found if element in as_whole]


def _outputs(words: str, screen: Screen) -> list[Element]:
    """The fields that show these words and take no typing, so that the app must have put them there."""
    fixed = (e for e in screen.elements if e.role == "field" and (e.hint == "read-only" or not e.enabled))
    return [field for field in fixed if not field.password and has_words([field.value or ""], words, screen)]


def find_word_mentions(words: str, screen: Screen) -> list[Element]:
    having = [e for e in screen.elements if not e.chrome and has_words(element_names(e), words, screen)]
    return [element for element in having if has_words(drawn_names(element), words, screen)] + _outputs(words, screen)


async def _wait_for_toast_to_go(session: DeviceSession, trace: StepTrace, timeout: float) -> None:
    """`the toast` is the one that the last action brought. It is given twice the timeout, since some stay that long."""
    if not await wait_for_state(session, 2 * timeout, lambda _: session.toasts, is_loading_state=lambda _: True):
        raise Undecided(
            "No toast has shown since the last action, so none can go.", 'Write: Wait for "…" to disappear.'
        )
    words = Target(text=session.toasts[-1].partition("\n")[0])
    await wait_for_hidden(session, words, trace, 2 * timeout, only_in_view=True)


async def wait_for_hidden(
    session: DeviceSession, target: Target, trace: StepTrace, timeout: float, *, only_in_view: bool = False
) -> None:
    """Pass once `target` is absent from a stable screen."""
    if target.container == "toast" and not target.text:
        await _wait_for_toast_to_go(session, trace, timeout)
        return
    before = session.effects.before
    if not (target.literal or target.selector or (before and readable(find_shown(session, target, before)))):
        raise Undecided(
            f"`{target}` did not show before the last action either, so those words may not be its label.",
            "Put its exact text in quotes. Or set a model.",
        )
    if target.anchor:  # With its row missing, a row's button would be absent for the wrong reason.
        await wait_for_actionable(session, target.anchor, trace, timeout, touch=False)
    selector = target.selector
    words = selector.text if isinstance(selector, MaestroSelector) else target.text
    absence = _Absence(
        session,
        lambda screen: find_mentions(session, target, screen),
        lambda toast: toast_is(toast, target, contains_words),
        words,
        by_place=bool(target.ordinal or target.container or target.relation == "in"),
    )
    await absence.prove(str(target), trace, timeout, only_in_view=only_in_view)


async def wait_for_no_words(session: DeviceSession, words: str, trace: StepTrace, timeout: float) -> None:
    """Pass once the words are absent from a stable screen."""
    absence = _Absence(
        session,
        lambda screen: find_word_mentions(words, screen),
        lambda toast: toast_says(toast, words, contains_words),
        words,
    )
    await absence.prove(quote(words), trace, timeout, only_in_view=False)
