"""Chooses an option in a native select, a kit's drop-down or picker, or a field that suggests options."""

import re
from collections.abc import Iterable

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.settling import wait_for_state, wait_until_settled
from agent_pod.context.trace import StepTrace
from agent_pod.steps import messages
from agent_pod.steps.actionability import ActionableElement, TargetMissing, retry_if_moved, wait_for_actionable
from agent_pod.steps.containers import dialogs_in, members_of
from agent_pod.steps.dialogs import ACCEPTS, buttons_named
from agent_pod.steps.forms import CHECKABLE, has_moved_on, tap_element, toggle
from agent_pod.steps.locator import as_read_back, element_names, find_all, locate
from agent_pod.steps.sections import chosen_beside
from formats.text import contains_words, same_text
from protocol import actions
from protocol.errors import AppFault, Undecided
from protocol.screen import Element, Role, Screen
from protocol.steps import SelectStep, TickStep
from protocol.targets import Target, quote

_OPTIONS: tuple[Role, ...] = ("option", "radio")
NO_CHOICE = re.compile(r"\W*|[-–—(\[].*|.*(…|\.\.\.)")
_MENU_PROMPT = re.compile(r"\W*(add|go to|jump to|insert)\b.*", re.IGNORECASE)


def _shows(select: Element, option: str, before: Element) -> bool:
    """It may dress the choice, as "Colour: Red". But a "Dark red" that was there before is not "Red"."""
    held = select.value or select.text
    if held != (before.value or before.text):
        return contains_words(held, option)
    return any(same_text(part, option) for part in (held, *re.split(r"[,:\n]", held)))


def _has_come_up(option: str, before: Screen, screen: Screen, *, as_input: bool = False) -> bool:
    """Whether the option's name newly shows outside the select. With `as_input`, it must be the name of an input."""

    def names(element: Element) -> Iterable[str]:
        if as_input:
            return element_names(element) if element.role in ("field", "select", *CHECKABLE) else ()
        return () if element.role in ("select", "option") else (element.text,)

    def count(where: Screen) -> int:
        shown = (element for element in where.elements if element.sight != "covered")
        return sum(any(same_text(name.rstrip(": ×✕"), option) for name in names(element)) for element in shown)

    return count(screen) > count(before)


def _has_acted_as_menu(option: str, opener: ActionableElement, screen: Screen) -> bool:
    """A menu such as "Add a filter" brings up what was chosen, and resets. A broken form may echo its choice too."""
    prompt = opener.element.value or ""
    if _MENU_PROMPT.fullmatch(prompt):
        return _has_come_up(option, opener.screen, screen)
    return bool(NO_CHOICE.fullmatch(prompt)) and _has_come_up(option, opener.screen, screen, as_input=True)


async def select_option(session: DeviceSession, command: SelectStep, trace: StepTrace, timeout: float) -> None:
    """Open the control, tap the option, confirm it if the picker asks, and read the choice back."""
    option = Target(text=command.option)
    if (command.target.loose or "").lower() == "the menu":  # It may be open already.
        screen = await wait_until_settled(session)
        if any(element.clickable and element.point for element in locate(option, screen)):
            await tap_element(session, await wait_for_actionable(session, option, trace, timeout), trace)
            return
    opener = await wait_for_actionable(session, command.target, trace, timeout, ("select",))
    if not opener.element.clickable and not locate(option, opener.screen):
        # A script's own drop-down is often only a link or a button under the label.
        roles: tuple[Role, ...] = ("select", "button", "link", "field")
        opener = await wait_for_actionable(session, command.target, trace, timeout, roles)
    if opener.element.clickable:  # Otherwise it is the heading of options that already show.
        await tap_element(session, opener, trace)
    is_typed_in = opener.element.role == "field" and opener.element.hint != "read-only"
    if is_typed_in and not find_all(option, await wait_until_settled(session)):
        await session.perform(actions.TypeText(command.option, replace=True))
    await retry_if_moved(session, lambda: _pick(session, command, opener, trace, timeout), timeout)  # Not opened twice.


async def _confirm(session: DeviceSession, opener: ActionableElement, trace: StepTrace) -> None:
    """A picker that stays open has a button such as OK or Done. A dialog that held the control itself is left open."""
    screen = await wait_until_settled(session)
    held_opener = [dialog.path for dialog in dialogs_in(opener.screen)]
    for dialog in (dialog for dialog in dialogs_in(screen) if dialog.path not in held_opener):
        members = members_of(dialog, screen)
        buttons = buttons_named(ACCEPTS, [e for e in members if e.clickable and e.point and e.role == "button"])
        if len(buttons) == 1:
            await tap_element(session, ActionableElement(screen, buttons[0]), trace)


async def _pick(
    session: DeviceSession, command: SelectStep, opener: ActionableElement, trace: StepTrace, timeout: float
) -> None:
    control = opener.element
    called = messages.element_name(session, control, opener.screen)
    try:
        option = await wait_for_actionable(session, Target(text=command.option), trace, timeout, _OPTIONS)
    except TargetMissing as absent:
        raise AppFault(absent.message, cause="target_missing") from None
    if option.element.role == "radio" and not control.clickable:
        await toggle(session, TickStep(target=Target(text=command.option)), option, trace, timeout)
        return
    dialogs = dialogs_in(option.screen)
    await tap_element(session, option, trace)
    if any(option.element in members_of(dialog, option.screen) for dialog in dialogs):
        await _confirm(session, opener, trace)
    chosen = as_read_back(command.option, option.screen)

    def is_chosen(screen: Screen) -> bool:
        alike = [e for e in screen.elements if e.role == control.role]
        now = [e for e in alike if e.ref and e.ref == control.ref] or [e for e in alike if e.path == control.path]
        now = now or [e for e in locate(command.target, screen, (control.role,)) if e.role == control.role]
        beside = [text for e in now for other in chosen_beside(e, screen) for text in element_names(other)]
        if any(_shows(e, chosen, control) for e in now) or any(contains_words(text, chosen) for text in beside):
            return True
        still_open = any(e.role == "option" and command.option in element_names(e) for e in screen.visible)
        # A field or button may show its choice anywhere, or not at all, so only a select is held to it.
        is_held = now and control.role == "select" and not _has_acted_as_menu(chosen, opener, screen)
        return not still_open and has_moved_on(screen) and not is_held

    if control.role not in ("select", "field") or await wait_for_state(session, timeout, is_chosen, needs_reply=True):
        return
    trace.screen = session.last_screen
    trace.touch = ()
    if NO_CHOICE.fullmatch(control.value or "") and trace.screen and _has_come_up(chosen, opener.screen, trace.screen):
        raise Undecided(
            f"{quote(command.option)} has come up on the screen, but {called} does not show it.",
            f"If it is a menu that resets itself, tap it, and then write: Tap {quote(command.option)}.",
        )
    raise AppFault(f"Expected {called} to show {quote(command.option)}, but it does not.", cause="input_rejected")
