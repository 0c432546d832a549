"""Carries out the steps that only Maestro flows have. Unlike our own, they never scroll to look for a target."""

import asyncio
from dataclasses import replace

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.stability import StabilityTracker
from agent_pod.context.trace import StepTrace
from agent_pod.screen.signature import signature
from agent_pod.steps import forms, messages, random_text
from agent_pod.steps.actionability import missing_error
from agent_pod.steps.checks import check_holds_now
from agent_pod.steps.css import track_css
from agent_pod.steps.evidence import visible_evidence
from agent_pod.steps.maestro_device import run_device_command
from agent_pod.steps.scrolling import scroll_area
from agent_pod.steps.selectors import find_by_selector, texts_of
from formats.maestro.patterns import matches_pattern
from formats.maestro.values import is_true, read_point
from formats.variables import fill, fill_all
from protocol import actions, steps
from protocol.errors import AppFault, DeviceError, Undecided
from protocol.journey import StepCondition
from protocol.maestro_steps import (
    MaestroAction,
    MaestroClearKeychain,
    MaestroEraseText,
    MaestroInputRandom,
    MaestroPoint,
    MaestroRecording,
    MaestroScreenshot,
    MaestroScrollUntilVisible,
    MaestroSwipe,
    MaestroTap,
    MaestroWaitForAnimation,
)
from protocol.result import Evidence
from protocol.screen import Element, Point, Rect, Screen
from protocol.selectors import MaestroSelector
from protocol.targets import Target, quote

MAX_CENTRING_SCROLLS = 4
# A swipe in a direction ends this far from the screen's edge.
MARGIN = 0.1


def _selector(target: Target) -> MaestroSelector:
    assert isinstance(target.selector, MaestroSelector)
    return target.selector


async def await_target(
    session: DeviceSession, target: Target, trace: StepTrace, timeout: float, *, touch: bool
) -> tuple[Screen, Element]:
    """The element that a selector names, once it is on screen."""
    stability = StabilityTracker(session.info)
    selector = _selector(target)
    helped = False
    async for screen in session.poll(timeout):
        trace.screen = screen
        element = find_by_selector(selector, screen)
        stable = not stability.unstable_reason(screen)
        # Flows tap a disabled control to show that nothing happens, but it may be about to become enabled.
        if element and (not touch or (element.point and (element.enabled or stable))):
            return screen, element
        if not helped and stable and screen.keyboard and find_by_selector(selector, screen, covered_too=True):
            helped = True
            await session.perform(actions.DismissKeyboard())
        elif not helped and stable and element:  # It barely peeks in.
            helped = True
            await session.perform(actions.ScrollIntoView(element))
    if element and element.point:
        return screen, element
    if element := element or find_by_selector(selector, screen, covered_too=True):
        called = messages.element_name(session, element, screen)
        trace.evidence = (Evidence(text=called, bounds=element.bounds),)
        why = messages.why_untouchable(session, element, screen)
        raise AppFault(f"Expected to reach {called}, but {why}.", cause="blocked")
    raise missing_error(session, target, screen)


def _within(place: MaestroPoint, area: Rect) -> Point:
    x, y = (place.x * area.width / 100, place.y * area.height / 100) if place.percent else (place.x, place.y)
    if x > area.width or y > area.height:
        size = f"{area.width} by {area.height} pixels"
        raise Undecided(f"The point {place} lies outside the {size} that it is in.", "Use percent.", cause="bad_input")
    return Point(area.left + min(int(x), area.width - 1), area.top + min(int(y), area.height - 1))


async def _aim(
    session: DeviceSession, target: Target | None, place: MaestroPoint | str | None, trace: StepTrace, timeout: float
) -> tuple[Screen, Point, str]:
    """With the ref of the element that must be at the point, unless the flow names the point itself."""
    place = read_point(place) if isinstance(place, str) else place
    if target is None:
        assert place
        trace.screen = screen = await _settled(session, min(timeout, 2))  # No element tells that the screen is ready.
        return screen, _within(place, screen.bounds), ""
    screen, element = await await_target(session, target, trace, timeout, touch=True)
    if place:
        return screen, _within(place, element.bounds), ""
    return screen, element.point or element.bounds.centre, element.ref if element.point else ""


async def _settled(session: DeviceSession, timeout: float) -> Screen:
    """The screen once it rests, or as it is when the time is up."""
    stability = StabilityTracker(session.info)
    async for screen in session.poll(timeout):
        if not stability.unstable_reason(screen):
            break
    return screen


async def _tap(session: DeviceSession, command: MaestroTap, trace: StepTrace, timeout: float) -> None:
    screen, point, ref = await _aim(session, command.target, command.place, trace, timeout)
    trace.touch = (point,)
    touches: dict[str, actions.TargetedAction] = {
        "tap": actions.Tap(point),
        "double tap": actions.DoubleTap(point),
        "long press": actions.LongPress(point),
    }
    for number in range(command.times):
        await asyncio.sleep(command.gap if number else 0)
        await session.perform(replace(touches[command.how], on="" if number else ref))
    unchanged = command.again_if_unchanged and signature(await _settled(session, timeout)) == signature(screen)
    if unchanged and not session.toasts:
        trace.message = "Nothing changed, so it was touched once more."
        await session.perform(touches[command.how])


async def _swipe(session: DeviceSession, command: MaestroSwipe, trace: StepTrace, timeout: float) -> None:
    screen, start, _ = await _aim(session, command.target, command.start, trace, timeout)
    if isinstance(command.end, MaestroPoint):
        end = _within(command.end, screen.bounds)
    else:
        across = round(screen.width * MARGIN)
        down = round(screen.height * MARGIN)
        end = {
            "up": Point(start.x, min(down, start.y // 2)),
            "down": Point(start.x, max(screen.height - down, (start.y + screen.height) // 2)),
            "left": Point(min(across, start.x // 2), start.y),
            "right": Point(max(screen.width - across, (start.x + screen.width) // 2), start.y),
        }[command.end]
    trace.touch = (start, end)
    await session.perform(actions.Swipe(start, end, round(command.seconds * 1000)))


def _falls_short(command: MaestroScrollUntilVisible, element: Element, area: Rect) -> bool:
    """Whether it should come further in from the edge at which the scrolling brings it."""
    box = element.bounds
    past_edge, past_centre, size = {
        "down": (area.bottom - box.bottom, area.centre.y - box.centre.y, area.height),
        "up": (box.top - area.top, box.centre.y - area.centre.y, area.height),
        "right": (area.right - box.right, area.centre.x - box.centre.x, area.width),
        "left": (box.left - area.left, box.centre.x - area.centre.x, area.width),
    }[command.direction]
    return (command.whole and (past_edge <= 0 or not element.point)) or (command.centred and past_centre < -size / 5)


async def _scroll_until_visible(
    session: DeviceSession, command: MaestroScrollUntilVisible, trace: StepTrace, timeout: float
) -> None:
    nudges = 0
    before = ""
    async for screen in session.poll(timeout):
        trace.screen = screen
        area = scroll_area(screen, command.direction)
        element = find_by_selector(_selector(command.target), screen)
        stuck = before == signature(screen)
        before = signature(screen)
        trace.evidence = visible_evidence(session, command.target, screen) if element else ()
        if element and trace.evidence:
            if stuck or nudges == MAX_CENTRING_SCROLLS or not _falls_short(command, element, area):
                return
            nudges += 1
            # A scroll goes by the size of its area, and a whole one could carry the element past the centre.
            across = area.width // 4
            down = area.height // 4
            area = Rect(area.left + across, area.top + down, area.right - across, area.bottom - down)
        await session.perform(actions.Scroll(command.direction, area))
    trace.screen = screen = await session.screen()
    trace.evidence = visible_evidence(session, command.target, screen)
    if not trace.evidence:
        raise missing_error(session, command.target, screen)


async def _erase(session: DeviceSession, count: int, trace: StepTrace, timeout: float) -> None:
    async for screen in session.poll(timeout):
        trace.screen = screen
        if field := next((e for e in screen.elements if e.role == "field" and e.focused), None):
            break
    else:
        raise AppFault("Expected a field to have the focus, but none has.", cause="input_rejected")
    if field.value and count >= len(field.value):  # Wherever the tap left the cursor.
        await session.perform(actions.TypeText("", replace=True))
        return
    # An empty field gets one press, since a code's boxes pass it on. Some passwords do not tell their length.
    for _ in range(count if field.value or field.password else min(count, 1)):
        await session.perform(actions.PressKey("backspace"))


async def copy_text(session: DeviceSession, target: Target, trace: StepTrace, timeout: float) -> str:
    screen, element = await await_target(session, target, trace, timeout, touch=False)
    pattern = _selector(target).text
    trace.evidence = (Evidence(text=element.role, bounds=element.bounds),)
    if element.password:
        raise Undecided(f"{messages.element_name(session, element, screen)} hides what it holds.")
    lines = [line for line in texts_of(element) if pattern and matches_pattern(pattern, line) and line in element.text]
    if text := element.value or next(iter(lines), element.text):
        return text
    raise AppFault(f"Expected {target} to have a text to copy, but it has none.", cause="target_missing")


async def evaluate_when(
    session: DeviceSession, condition: StepCondition, within: float, trace: StepTrace, timeout: float
) -> bool:
    """Decides a `when` or a `while`."""
    if condition.platform not in (None, session.info.platform.removesuffix("-tv")):
        return False
    await session.scripts.bind(condition.scripts)
    if condition.true is not None and not is_true(fill(condition.true, session.variables)):
        return False
    checks = fill_all(condition.checks, session.variables)
    if not checks:
        return True
    await track_css(session, condition, timeout)
    await _settled(session, within)
    async for screen in session.poll(session.acted_at + within - session.now()):
        trace.screen = screen
        if all(check_holds_now(session, check, screen) for check in checks):
            if any(isinstance(check, steps.VisibleCheck) and check.negated for check in checks):
                trace.screen = await session.wait_until_stable(timeout)
            if all(check_holds_now(session, check, trace.screen) for check in checks):
                return True
    return False


async def run_maestro_step(session: DeviceSession, command: MaestroAction, trace: StepTrace, timeout: float) -> None:
    match command:
        case MaestroTap():
            await _tap(session, command, trace, timeout)
        case MaestroSwipe():
            await _swipe(session, command, trace, timeout)
        case MaestroScrollUntilVisible():
            await _scroll_until_visible(session, command, trace, timeout)
        case MaestroEraseText():
            await _erase(session, command.count, trace, timeout)
        case MaestroInputRandom():
            text = random_text.generate(command.form, command.length)
            trace.message = f"Typed {quote(text)}."
            await forms.type_text(session, steps.TypeStep(text=text), trace, timeout)
        case MaestroWaitForAnimation():
            trace.screen = await _settled(session, timeout)
        case MaestroScreenshot() | MaestroRecording():  # A run writes their files before they get here.
            trace.screen = await session.observe()
            trace.message = "A device session writes no files."
        case MaestroClearKeychain():
            if session.info.platform == "ios":
                raise DeviceError("WebDriverAgent cannot clear the keychain.", cause="unsupported")
            trace.message = "Only iOS has one."
        case _:
            await run_device_command(session, command, trace)
