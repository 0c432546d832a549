"""Steps on the open dialog: accept it, dismiss it, or tap outside it."""

import re
from functools import reduce
from itertools import product

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.settling import wait_for_state
from agent_pod.context.trace import StepTrace
from agent_pod.steps import messages
from agent_pod.steps.actionability import ActionableElement, wait_for_actionable
from agent_pod.steps.containers import dialogs_in, members_of
from agent_pod.steps.forms import tap_element
from agent_pod.steps.locator import element_names
from formats.text import contains_words
from protocol import actions
from protocol.errors import Undecided
from protocol.screen import Element, Point, Rect, Screen
from protocol.steps import AnswerDialogStep, TapOutsideStep
from protocol.targets import Target

DIALOG = Target(container="dialog")
ACCEPTS = re.compile(r"ok(ay)?|yes\b.*|accept( all)?|confirm|(i )?agree|allow|continue|done|apply|got it|leave", re.I)
DISMISSES = re.compile(r"cancel|close|dismiss|no\b.*|not now|later|decline|reject( all)?|deny|don.t .+|[×✕✖x]", re.I)
MARGIN = 24  # A dialog's padding lies around its words.
GRID = 12


def _buttons(dialog: Element, screen: Screen) -> list[Element]:
    members = members_of(dialog, screen)
    return [e for e in members if e.role in ("button", "link") and e.point and e.bounds.area * 2 < screen.bounds.area]


def buttons_named(pattern: re.Pattern[str], buttons: list[Element]) -> list[Element]:
    return [button for button in buttons if any(pattern.fullmatch(name.strip()) for name in element_names(button))]


async def _open_dialog(session: DeviceSession, target: Target, trace: StepTrace, timeout: float) -> ActionableElement:
    """Wait for the dialog, and for it to stop sliding in."""
    reached = await wait_for_actionable(session, target, trace, timeout, touch=False)
    screen = await wait_for_state(session, timeout, lambda screen: True) or reached.screen
    return ActionableElement(screen, next(iter(dialogs_in(screen) if target.container else ()), reached.element))


async def answer_dialog(session: DeviceSession, step: AnswerDialogStep, trace: StepTrace, timeout: float) -> None:
    """Tap the button that accepts or dismisses the dialog. One with no such button is dismissed with Back or Escape."""
    dialog = await _open_dialog(session, DIALOG, trace, timeout)
    buttons = _buttons(dialog.element, dialog.screen)
    dismissing = buttons_named(DISMISSES, buttons) or [b for b in buttons if contains_words(b.hint, "close")]
    rest = [button for button in buttons if button not in dismissing]
    accepting = buttons_named(ACCEPTS, buttons)
    chosen = accepting or rest if step.accept else dismissing[-1:] or (accepting if len(buttons) == 1 else [])
    trace.screen = dialog.screen
    if len(chosen) == 1:
        trace.message = f"Tapped {messages.element_name(session, chosen[0], dialog.screen)}."
        await tap_element(session, ActionableElement(dialog.screen, chosen[0]), trace)
        return
    listed = messages.list_elements(session, buttons, dialog.screen) or "none"
    unclear = Undecided(
        f"It is not clear how to do that. The dialog's buttons are: {listed}.", 'Write: Tap "…" in the dialog.'
    )
    if step.accept:
        raise unclear
    await session.perform(actions.PressKey("escape" if session.info.platform == "web" else "back"))
    if not await wait_for_state(session, timeout, lambda screen: not dialogs_in(screen)):
        raise unclear


async def tap_outside(session: DeviceSession, step: TapOutsideStep, trace: StepTrace, timeout: float) -> None:
    """Tap the free place that is farthest from the target."""
    reached = await _open_dialog(session, step.target, trace, timeout)
    screen, box = reached.screen, reached.element.bounds
    if box.area > screen.bounds.area * 0.9 and (members := members_of(reached.element, screen)):
        box = reduce(
            Rect.union, (e.bounds for e in members if e.bounds.area * 2 < screen.bounds.area), members[-1].bounds
        )
    taken = [e.bounds for e in screen.elements if e.point and e.clickable and e.bounds.area * 2 < screen.bounds.area]

    def gap(point: Point) -> int:
        return max(box.left - point.x, point.x - box.right, box.top - point.y, point.y - box.bottom)

    grid = (Point(screen.width * x // GRID, screen.height * y // GRID) for x, y in product(range(1, GRID), repeat=2))
    free = [point for point in grid if gap(point) > MARGIN and not any(bounds.contains(point) for bounds in taken)]
    if not free:
        raise Undecided(f"There is no free place outside {step.target}.", "Dismiss it, or tap its own button.")
    trace.screen = screen
    trace.touch = (max(free, key=gap),)
    await session.perform(actions.Tap(trace.touch[0]))
