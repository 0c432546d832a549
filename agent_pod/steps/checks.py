"""The checks that code proves. Each returns with its evidence in the trace, or raises."""

from collections.abc import Callable, Sequence
from functools import partial

from agent_pod.steps import explain
from agent_pod.steps.dpad import has_focus
from agent_pod.steps.fields import CHECKABLE
from agent_pod.steps.matching import as_read_back, choose, distinct, matches, mentions, names, shown
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.reach import TargetMissing, missing, reach
from agent_pod.steps.selectors import names_toast
from agent_pod.steps.stillness import MOSTLY_QUIET_SECONDS, Stillness
from agent_pod.steps.trace import Trace
from protocol.errors import AppFault, Undecided
from protocol.result import Evidence
from protocol.screen import Element, Role, Screen
from protocol.steps import Contains, HasState, IsVisible, PlainCheck, ToastSays
from protocol.targets import Target, quote
from protocol.text import contains_words, one_line, same_text

LONGEST_QUOTE = 300
UNSEEN_TOASTS = "Toasts cannot be seen on this device, so this one is neither present nor absent."

Seen = Callable[[Screen], tuple[Evidence, ...]]


def _cite(pilot: Pilot, elements: Sequence[Element], screen: Screen) -> tuple[Evidence, ...]:
    return tuple(Evidence(text=explain.called(pilot, e, screen), bounds=e.bounds) for e in elements[: explain.LISTED])


def _cite_toasts(pilot: Pilot, text: str | None, fits: Callable[[str, str], bool]) -> tuple[Evidence, ...]:
    said = [toast for toast in pilot.toasts if text and any(fits(part, text) for part in (toast, *toast.splitlines()))]
    return tuple(Evidence(text=f"toast {quote(toast)}") for toast in said[-1:])


def _toast_named(pilot: Pilot, target: Target, fits: Callable[[str, str], bool]) -> tuple[Evidence, ...]:
    if selector := target.selector:
        return _cite_toasts(pilot, str(selector), lambda toast, _: names_toast(selector, toast))
    return _cite_toasts(pilot, _bare_text(target), fits)


def _bare_text(target: Target) -> str | None:
    """The words, if they are all that the target asks for: only then can a toast be meant."""
    return None if target.role not in (None, "text") or target.anchor or target.ordinal else target.text


def _readable(elements: Sequence[Element]) -> list[Element]:
    return [element for element in elements if element.sight == "visible" and not element.stale]


def _has_words(texts: Sequence[str], words: str, screen: Screen) -> bool:
    return any(contains_words(text, wanted) for text in texts for wanted in {words, as_read_back(words, screen)})


def sighting(pilot: Pilot, target: Target, screen: Screen) -> tuple[Evidence, ...]:
    """What shows that `target` is visible now, if anything does."""
    in_sight = _cite(pilot, _readable(matches(target, screen)), screen)
    return in_sight or _toast_named(pilot, target, same_text)


async def _appears(pilot: Pilot, seen: Seen, trace: Trace, timeout: float, patient: bool = True) -> Screen | None:
    """None once it is seen; otherwise the last screen."""
    stillness = Stillness(pilot.info)
    async for screen in pilot.watch(timeout):
        trace.screen, trace.evidence = screen, seen(screen)
        if trace.evidence:
            return None
        if not patient and not stillness.unrest(screen):
            break
    if screen.unreadable:
        raise Undecided(f"The screen could not be read: {screen.unreadable}.")
    return screen


async def _stays_away(pilot: Pilot, what: str, seen: Seen, trace: Trace, timeout: float) -> None:
    stillness, unrest = Stillness(pilot.info), ""
    # The timeout is for the thing to go. Showing that it stays away may take a little longer.
    for allowed in (timeout, 2 * MOSTLY_QUIET_SECONDS):
        async for screen in pilot.watch(allowed):
            trace.screen, trace.evidence = screen, seen(screen)
            if trace.evidence:
                stillness.reset()
            elif not (unrest := stillness.unrest(screen)):
                blind = "" if pilot.info.sees_toasts else " (toasts cannot be seen on this device)"
                trace.evidence = (Evidence(text=f"No {what} on a screen at rest{blind}"),)
                return
        if trace.evidence:
            there = ", ".join(evidence.text for evidence in trace.evidence)
            raise AppFault(f"Expected no {what}, but found {there}.")
        if screen.busy or screen.unreadable:
            break
    raise Undecided(f"Could not prove that there is no {what}: {unrest}.")


async def await_visible(pilot: Pilot, target: Target, trace: Trace, timeout: float, patient: bool) -> None:
    screen = await _appears(pilot, lambda screen: sighting(pilot, target, screen), trace, timeout, patient)
    if screen is None:
        return
    if there := matches(target, screen):
        trace.evidence = _cite(pilot, there, screen)
        raise AppFault(f"Expected {target} to be visible. {explain.out_of_sight(there[0], screen)}")
    words = explain.words_of(target, screen)
    trace.evidence = _cite(pilot, explain.nearest(words, screen)[:1], screen)
    absent = TargetMissing(target, f"Expected {target} to be visible. {explain.instead(pilot, words, screen)}")
    absent.cause = "check_failed"
    raise absent


def _mentioned(pilot: Pilot, target: Target, screen: Screen, toasts: bool = True) -> tuple[Evidence, ...]:
    in_sight = _cite(pilot, [e for e in mentions(target, screen) if e.sight == "visible"], screen)
    return in_sight or (_toast_named(pilot, target, contains_words) if toasts else ())


async def await_gone(pilot: Pilot, target: Target, trace: Trace, timeout: float, *, toasts: bool) -> None:
    if target.anchor:  # With its row missing, a row's button would be absent for the wrong reason.
        await reach(pilot, target.anchor, trace, timeout, touch=False)
    await _stays_away(pilot, str(target), lambda screen: _mentioned(pilot, target, screen, toasts), trace, timeout)


def _on_screen(pilot: Pilot, check: Contains, screen: Screen) -> tuple[Evidence, ...]:
    elements = screen.visible if check.negated else _readable(screen.visible)
    having = [e for e in elements if _has_words(names(e) if check.negated else shown(e), check.text, screen)]
    return _cite(pilot, having, screen) or _cite_toasts(pilot, check.text, contains_words)


async def _screen_contains(pilot: Pilot, check: Contains, trace: Trace, timeout: float) -> None:
    seen = partial(_on_screen, pilot, check)
    if check.negated:
        await _stays_away(pilot, quote(check.text), seen, trace, timeout)
    elif screen := await _appears(pilot, seen, trace, timeout):
        trace.evidence = _cite(pilot, explain.nearest(check.text, screen)[:1], screen)
        raise AppFault(
            f"Expected the screen to contain {quote(check.text)}. {explain.instead(pilot, check.text, screen)}"
        )


async def _toast_says(pilot: Pilot, check: ToastSays, trace: Trace, timeout: float) -> None:
    def seen(screen: Screen) -> tuple[Evidence, ...]:
        said = _cite_toasts(pilot, check.text, same_text)
        showing = _readable(matches(Target(text=check.text), screen))
        return said and (said[0].model_copy(update={"bounds": showing[-1].bounds if showing else None}),)

    if pilot.info.sees_toasts and await _appears(pilot, seen, trace, timeout) is None:
        return
    if not pilot.info.sees_toasts:  # It may have lost sight of them while waiting.
        trace.screen = await pilot.screen()
        raise Undecided(UNSEEN_TOASTS)
    said = f"it said {', '.join(map(quote, pilot.toasts))}" if pilot.toasts else "none has shown since the last action"
    raise AppFault(f"Expected a toast saying {quote(check.text)}, but {said}.")


def _state(element: Element, state: str, screen: Screen) -> bool | None:
    """None if it has no such state: a heading is neither enabled nor unchecked."""
    match state:
        case "checked":
            return element.checked
        case "enabled":
            return element.enabled if element.clickable or not element.enabled else None
        case "selected":
            if element.selected or element.checked is not None:
                return element.selected or bool(element.checked)
            # A page that marks its choice by colour alone would never say that anything is selected.
            says = any(other.selected for other in screen.elements if other.role == element.role)
            return False if says or element.role in ("tab", "option") else None
    return True if has_focus(element, screen) else False if element.clickable else None


def _content(element: Element) -> str:
    return element.text if element.value is None else element.value


def _within(element: Element, screen: Screen) -> list[Element]:
    return [e for e in screen.elements if element.path and e.path[: len(element.path)] == element.path]


def _contents(element: Element, check: Contains, screen: Screen) -> list[str]:
    """A list's words are its rows'. A thing lacks some words only if its part that is out of sight does too."""
    if element.value is not None or not (check.negated or element.role == "list"):
        return [_content(element)]
    within = _within(element, screen)
    return [element.text, *(text for e in (within if check.negated else _readable(within)) for text in shown(e))]


def _roles(check: HasState | Contains) -> Sequence[Role]:
    if isinstance(check, HasState):
        return CHECKABLE if check.state == "checked" else ()
    return () if check.target and check.target.id else ("field", "select")


def _answer(check: HasState | Contains, element: Element, screen: Screen) -> bool | None:
    if isinstance(check, HasState):
        # A component's id is often on a wrapper around its one control.
        wrapped = [e for e in _within(element, screen) if e.clickable] if element in screen.regions else []
        return _state(wrapped[0] if len(distinct(wrapped)) == 1 else element, check.state, screen)
    return None if element.password else _has_words(_contents(element, check, screen), check.text, screen)


async def _element_check(pilot: Pilot, check: HasState | Contains, trace: Trace, timeout: float, patient: bool) -> None:
    assert check.target is not None
    roles = _roles(check)
    # On a TV, looking for the target would move the very focus that is being checked.
    tv_focus = pilot.info.platform == "android-tv" and isinstance(check, HasState) and check.state == "focused"
    if not tv_focus:
        await reach(pilot, check.target, trace, timeout, roles, touch=False, patient=patient)
    stillness, unrest = Stillness(pilot.info), ""
    needs_rest = check.negated and isinstance(check, Contains)
    async for screen in pilot.watch(max(timeout, 2 * MOSTLY_QUIET_SECONDS) if needs_rest else timeout):
        found = _readable(choose(check.target, screen, roles))
        if tv_focus:  # A title may be in several rows, and only one of them can have the focus.
            found = [element for element in found if has_focus(element, screen)] or found
        trace.screen, trace.evidence = screen, _cite(pilot, found, screen)
        answers = {_answer(check, element, screen) for element in found}
        unrest = stillness.unrest(screen) if needs_rest else ""
        if answers == {not check.negated} and not unrest:
            return
        if answers == {None} and found[0].password and not screen.busy:
            break  # No waiting will show what it holds.
    if not found:
        raise missing(pilot, check.target, screen)
    called = explain.called(pilot, found[0], screen)
    if isinstance(check, HasState):
        if None in answers:
            raise Undecided(f"{called} does not say whether it is {check.state}.")
        wanted, actual = ("not ", "") if check.negated else ("", " not")
        raise AppFault(f"Expected {called} {wanted}to be {check.state}, but it is{actual}.")
    if None in answers:
        raise Undecided(f"{called} hides what it holds.")
    if answers == {not check.negated}:
        raise Undecided(f"Could not prove that {called} lacks {quote(check.text)}: {unrest}.")
    held = _contents(explain.masked(pilot, found[0], screen), check, pilot.redact(screen))
    telling = [text for text in held if _has_words([text], check.text, screen)][:1] or list(filter(None, held))
    actual = quote(one_line(" ".join(telling), LONGEST_QUOTE))
    raise AppFault(
        f"Expected {check.target} {'not ' * check.negated}to contain {quote(check.text)}, but it has {actual}."
    )


def holds_now(pilot: Pilot, check: PlainCheck, screen: Screen) -> bool:
    """With no waiting and no scrolling. The screen must be at rest."""
    match check:
        case IsVisible(negated=False):
            return bool(sighting(pilot, check.target, screen))
        case IsVisible():
            return not _mentioned(pilot, check.target, screen)
        case ToastSays():
            if not pilot.info.sees_toasts:
                raise Undecided(UNSEEN_TOASTS)
            return bool(_cite_toasts(pilot, check.text, same_text))
        case Contains(target=None):
            return bool(_on_screen(pilot, check, screen)) != check.negated
    assert check.target is not None
    return {_answer(check, e, screen) for e in _readable(choose(check.target, screen, _roles(check)))} == {
        not check.negated
    }


async def prove(pilot: Pilot, check: PlainCheck, trace: Trace, timeout: float, patient: bool) -> None:
    trace.proof = "proved"
    match check:
        case IsVisible(negated=False):
            await await_visible(pilot, check.target, trace, timeout, patient)
        case IsVisible():
            await await_gone(pilot, check.target, trace, timeout, toasts=True)
        case ToastSays():
            await _toast_says(pilot, check, trace, timeout)
        case Contains(target=None):
            await _screen_contains(pilot, check, trace, timeout)
        case _:
            await _element_check(pilot, check, trace, timeout, patient)
