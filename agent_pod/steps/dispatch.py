"""Runs one plain step."""

import asyncio
from time import monotonic

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.settling import fault_or_interruption, wait_for_last_action, wait_until_settled
from agent_pod.context.trace import StepTrace
from agent_pod.steps import absence, checks, controls, dialogs, forms, gestures, maestro, presence, selects
from agent_pod.steps.actionability import retry_if_moved, wait_for_actionable
from agent_pod.steps.maestro_device import set_permissions
from agent_pod.steps.readings import choose_reading
from agent_pod.steps.scrolling import scroll_area
from formats.urls import check_link, is_relative
from formats.variables import fill_all, fill_url, variable_names
from protocol import actions, steps
from protocol.comparisons import PageCheck, RequestCheck, ValueCheck
from protocol.device_steps import NetworkStep, PermissionStep, RotateStep, SetClockStep
from protocol.errors import AppFault, BadInput, Undecided
from protocol.maestro_steps import MaestroAction
from protocol.screen import Screen
from protocol.steps import PlainAction, PlainCheck
from protocol.targets import Target

REPLY_SECONDS = 1.5
MAESTRO_SETTLE_SECONDS = 0.6
WATCHED_PAUSE_SECONDS = 10
PAUSE_POLL_SECONDS = 0.2
_LEAVES_SCREEN = steps.LaunchAppStep | steps.StopAppStep | steps.ClearDataStep | steps.OpenUrlStep | steps.ReloadStep
_ONLY_WATCHES = PlainCheck | steps.WaitForStep | steps.WaitForLoadStep | steps.PauseStep | steps.ScreenshotStep


async def run_plain_step(
    session: DeviceSession, command: PlainAction | PlainCheck, trace: StepTrace, timeout: float
) -> None:
    """Run the step and observe its effect, so that a crash is laid at the step that caused it."""
    if isinstance(command, steps.EitherStep):
        command = await choose_reading(session, command, timeout)
    if isinstance(command, steps.CompoundStep):
        for part in command.parts:
            trace.screen = None
            await run_plain_step(session, part, trace, timeout)
        return
    filled = fill_all(command, session.variables)
    _refuse_blank(command, filled)
    if isinstance(command, steps.OpenUrlStep):
        filled = command.model_copy(update={"url": fill_url(command.url, session.variables)})
    await _let_last_action_finish(session, command)
    try:
        await retry_if_moved(session, lambda: _dispatch(session, filled, trace, timeout), timeout)
    except (AppFault, Undecided) as fault:
        raise fault_or_interruption(session, fault) from None
    reply_seconds = 0 if isinstance(command, _ONLY_WATCHES) else session.acted_at + REPLY_SECONDS - session.now()
    async for after in session.poll(reply_seconds):
        if not (after.waiting_for_reply or _is_settling_for_maestro(session, after)):
            break
    trace.screen = trace.screen or after


def _is_settling_for_maestro(session: DeviceSession, screen: Screen) -> bool:
    """Maestro lets the app settle after a touch or key, so a flow never checks what lasts only a moment."""
    is_early = session.now() - session.acted_at < MAESTRO_SETTLE_SECONDS
    return session.maestro and session.effects.is_input and bool(screen.busy) and is_early


async def _let_last_action_finish(session: DeviceSession, command: PlainAction | PlainCheck) -> None:
    """What a page does as it loads must not be laid at the first touch, nor a touch's failure be lost by leaving."""
    effects = session.effects
    if isinstance(command, _LEAVES_SCREEN):
        await wait_for_last_action(session, 0)
    elif effects.action and not effects.is_input and not isinstance(command, _ONLY_WATCHES):
        await wait_until_settled(session)


async def _pause(session: DeviceSession, seconds: float) -> None:
    """Wait, and watch meanwhile for what the last action shows and takes away again."""
    end = monotonic() + seconds
    watch_until = min(end - PAUSE_POLL_SECONDS, monotonic() + WATCHED_PAUSE_SECONDS)
    while session.effects.is_input and monotonic() < watch_until:
        await asyncio.sleep(PAUSE_POLL_SECONDS)
        await session.observe()
    await asyncio.sleep(end - monotonic())
    session.invalidate_screen()


def _refuse_blank(written: PlainAction | PlainCheck, filled: PlainAction | PlainCheck) -> None:
    """No screen shows the empty text, so its absence would always be proved."""
    match filled:
        case (
            steps.ContainsCheck(text=str(words))
            | PageCheck(text=str(words))
            | RequestCheck(url=str(words))
            | ValueCheck(operator="contains" | "starts with" | "ends with" | "matches", text=str(words))
            | steps.VisibleCheck(target=Target(text=str(words)) | Target(id=str(words)))
            | steps.WaitForStep(target=Target(text=str(words)) | Target(id=str(words)))
        ) if not words.strip():
            raise BadInput(f"There is nothing to look for: {', '.join(variable_names(str(written)))} is empty.")


async def _dispatch(
    session: DeviceSession, command: PlainAction | PlainCheck, trace: StepTrace, timeout: float
) -> None:
    match command:
        case steps.LaunchAppStep():
            if command.permissions:
                await set_permissions(session, command.permissions, command.app)
            await session.perform(actions.Launch(command.app, command.restart, command.arguments))
        case steps.StopAppStep():
            await session.perform(actions.StopApp(command.app))
        case steps.ClearDataStep():
            await session.perform(actions.ClearState(command.app))
        case steps.OpenUrlStep():
            url = command.url if is_relative(command.url) else check_link(command.url)
            await session.perform(actions.OpenUrl(url, command.in_browser))
        case steps.ReloadStep():
            await session.perform(actions.Reload())
        case RotateStep():
            await session.perform(actions.Rotate(command.orientation))
        case NetworkStep():
            await session.perform(actions.SetOnline(command.online))
        case SetClockStep():
            await session.perform(actions.SetClock(command.time))
        case PermissionStep():
            await session.perform(actions.SetPermission(command.permission, command.granted))
        case steps.SelectAllStep():
            await session.perform(actions.SelectAll())
        case steps.WaitForLoadStep():
            trace.screen = await session.wait_until_stable(timeout)
        case steps.ScreenshotStep():
            trace.screen = await wait_until_settled(session)
            trace.message = command.name or ""
        case steps.SetLocationStep():
            await session.perform(actions.SetLocation(command.latitude, command.longitude))
        case steps.HideKeyboardStep():
            await session.perform(actions.DismissKeyboard())
        case steps.PressKeyStep():
            for _ in range(command.times):
                await session.perform(actions.PressKey(command.key))
        case steps.PullToRefreshStep():
            await session.perform(actions.PullToRefresh(scroll_area(await session.screen(), "up")))
        case steps.PauseStep():
            await _pause(session, command.seconds)
        case steps.MoveFocusStep():
            if session.info.platform != "android-tv":
                raise Undecided("Only a TV has a focus to move.", "Use Tap instead.", cause="unsupported")
            await wait_for_actionable(session, command.target, trace, timeout)
        case steps.WaitForStep(gone=True):
            await absence.wait_for_hidden(session, command.target, trace, timeout, only_in_view=True)
        case steps.WaitForStep():
            await presence.wait_for_visible(session, command.target, trace, timeout)
        case steps.TapStep():
            await gestures.tap(session, command, trace, timeout)
        case steps.DragStep():
            await gestures.drag(session, command, trace, timeout)
        case steps.SwipeStep():
            await gestures.swipe(session, command, trace, timeout)
        case steps.ScrollStep():
            await gestures.scroll(session, command, trace, timeout)
        case steps.TypeStep():
            await forms.type_text(session, command, trace, timeout)
        case steps.TickStep():
            await forms.set_checked(session, command, trace, timeout)
        case steps.SelectStep():
            await selects.select_option(session, command, trace, timeout)
        case steps.SetValueStep():
            await controls.set_value(session, command, trace, timeout)
        case steps.ExpandStep():
            await controls.expand(session, command, trace, timeout)
        case steps.UploadStep():
            await controls.upload(session, command, trace, timeout)
        case steps.SearchStep():
            await controls.search(session, command, trace, timeout)
        case steps.PinchStep():
            await gestures.pinch(session, command, trace, timeout)
        case steps.AnswerDialogStep():
            await dialogs.answer_dialog(session, command, trace, timeout)
        case steps.TapOutsideStep():
            await dialogs.tap_outside(session, command, trace, timeout)
        case _ if isinstance(command, PlainCheck):
            await checks.run_check(session, command, trace, timeout)
        case _:
            assert isinstance(command, MaestroAction)
            await maestro.run_maestro_step(session, command, trace, timeout)
