"""Carries out one plain command."""

import asyncio

from agent_pod.steps import checks, fields, gestures, maestro
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.reach import reach, until_it_lands
from agent_pod.steps.scrolling import scroll_area
from agent_pod.steps.trace import Trace
from protocol import actions, steps
from protocol.errors import BadInput, Undecided
from protocol.steps import PlainAction, PlainCheck
from protocol.targets import Target
from protocol.urls import check_link
from protocol.variables import fill_all, fill_url, names_in


async def carry_out(
    pilot: Pilot, command: PlainAction | PlainCheck, trace: Trace, timeout: float, *, patient: bool = True
) -> None:
    """Returns once it is done and its effect has been seen, so a crash is laid at the step that caused it.

    Unless `patient`, a missing target is reported as soon as the screen is at rest without it.
    """
    filled = fill_all(command, pilot.variables)
    _refuse_blank(command, filled)
    if isinstance(command, steps.Open):
        filled = steps.Open(url=fill_url(command.url, pilot.variables))
    await until_it_lands(lambda: _dispatch(pilot, filled, trace, timeout, patient), timeout)
    after = await pilot.screen()
    trace.screen = trace.screen or after


def _refuse_blank(written: PlainAction | PlainCheck, filled: PlainAction | PlainCheck) -> None:
    """No screen shows the empty text, so its absence would always be proved."""
    match filled:
        case (
            steps.Contains(text=str(words))
            | steps.IsVisible(target=Target(text=str(words)) | Target(id=str(words)))
            | steps.WaitFor(target=Target(text=str(words)) | Target(id=str(words)))
        ) if not words.strip():
            raise BadInput(f"There is nothing to look for: {', '.join(names_in(str(written)))} is empty.")


async def _dispatch(
    pilot: Pilot, command: PlainAction | PlainCheck, trace: Trace, timeout: float, patient: bool
) -> None:
    match command:
        case steps.LaunchApp():
            await pilot.act(actions.Launch(command.app, command.restart, command.arguments))
        case steps.QuitApp():
            await pilot.act(actions.StopApp(command.app))
        case steps.ClearData():
            await pilot.act(actions.ClearState())
        case steps.Open():
            await pilot.act(actions.OpenUrl(check_link(command.url)))
        case steps.Locate():
            await pilot.act(actions.SetLocation(command.latitude, command.longitude))
        case steps.HideKeyboard():
            await pilot.act(actions.DismissKeyboard())
        case steps.Press():
            for _ in range(command.times):
                await pilot.act(actions.PressKey(command.key))
        case steps.Refresh():
            await pilot.act(actions.PullToRefresh(scroll_area(await pilot.screen(), "up")))
        case steps.Pause():
            await asyncio.sleep(command.seconds)
        case steps.MoveFocus():
            if pilot.info.platform != "android-tv":
                raise Undecided("Only a TV has a focus to move.", "Use Tap instead.", cause="unsupported")
            await reach(pilot, command.target, trace, timeout, patient=patient)
        case steps.WaitFor(gone=True):
            await checks.await_gone(pilot, command.target, trace, timeout, toasts=False)
        case steps.WaitFor():
            await checks.await_visible(pilot, command.target, trace, timeout, patient)
        case steps.Touch():
            await gestures.touch(pilot, command, trace, timeout, patient)
        case steps.DragTo():
            await gestures.drag(pilot, command, trace, timeout, patient)
        case steps.SwipeOver():
            await gestures.swipe(pilot, command, trace, timeout, patient)
        case steps.ScrollBy():
            await gestures.scroll(pilot, command, trace, timeout, patient)
        case steps.Type():
            await fields.type_text(pilot, command, trace, timeout, patient)
        case steps.Tick():
            await fields.tick(pilot, command, trace, timeout, patient)
        case steps.Select():
            await fields.select(pilot, command, trace, timeout, patient)
        case steps.IsVisible() | steps.HasState() | steps.Contains() | steps.ToastSays():
            await checks.prove(pilot, command, trace, timeout, patient)
        case _:
            await maestro.carry_out(pilot, command, trace, timeout)
