"""Carries out the steps that only Maestro flows have. Unlike our own, they never scroll to look for a target."""

import asyncio
from dataclasses import replace
from time import monotonic
from typing import assert_never

from agent_pod.screen.signature import signature
from agent_pod.steps import explain, fields, made_up
from agent_pod.steps.checks import holds_now, sighting
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.reach import missing
from agent_pod.steps.scrolling import scroll_area
from agent_pod.steps.selectors import selected, texts_of
from agent_pod.steps.stillness import Stillness
from agent_pod.steps.trace import Trace
from protocol import actions, steps
from protocol.errors import AppFault, DeviceError, Undecided
from protocol.journey import Condition
from protocol.maestro.patterns import fits
from protocol.maestro.steps import (
    ClearKeychain,
    Erase,
    MaestroAction,
    Place,
    Seek,
    Settle,
    Snapshot,
    Stroke,
    TouchAt,
    TypeRandom,
)
from protocol.result import Evidence
from protocol.screen import Element, Point, Rect, Screen
from protocol.selectors import Selector
from protocol.targets import Target, quote
from protocol.variables import fill_all

MOST_NUDGES = 4
# A swipe in a direction ends this far from the screen's edge.
MARGIN = 0.1


def _selector(target: Target) -> Selector:
    assert isinstance(target.selector, Selector)
    return target.selector


async def _await_target(
    pilot: Pilot, target: Target, trace: Trace, timeout: float, *, touch: bool
) -> tuple[Screen, Element]:
    stillness, selector, helped = Stillness(pilot.info), _selector(target), False
    async for screen in pilot.watch(timeout):
        trace.screen, element, at_rest = screen, selected(selector, screen), not stillness.unrest(screen)
        # Flows tap a disabled control to show that nothing happens, but it may be about to become enabled.
        if element and (not touch or (element.point and (element.enabled or at_rest))):
            return screen, element
        if not helped and at_rest and screen.keyboard and selected(selector, screen, covered_too=True):
            helped = True
            await pilot.act(actions.DismissKeyboard())
        elif not helped and at_rest and element:  # It barely peeks in.
            helped = True
            await pilot.act(actions.Reveal(element))
    if element and element.point:
        return screen, element
    if element := element or selected(selector, screen, covered_too=True):
        called = explain.called(pilot, element, screen)
        trace.evidence = (Evidence(text=called, bounds=element.bounds),)
        raise AppFault(f"Expected to reach {called}, but something lies over it.", cause="blocked")
    raise missing(pilot, target, screen)


def _within(place: Place, area: Rect) -> Point:
    x, y = (place.x * area.width / 100, place.y * area.height / 100) if place.percent else (place.x, place.y)
    if x > area.width or y > area.height:
        size = f"{area.width} by {area.height} pixels"
        raise Undecided(f"The point {place} lies outside the {size} that it is in.", "Use percent.", cause="bad_input")
    return Point(area.left + min(int(x), area.width - 1), area.top + min(int(y), area.height - 1))


async def _aim(
    pilot: Pilot, target: Target | None, place: Place | None, trace: Trace, timeout: float
) -> tuple[Screen, Point, str]:
    """With the ref of the element that must be at the point, unless the flow names the point itself."""
    if target is None:
        assert place
        trace.screen = screen = await _settled(pilot, min(timeout, 2))  # No element tells that the screen is ready.
        return screen, _within(place, screen.bounds), ""
    screen, element = await _await_target(pilot, target, trace, timeout, touch=True)
    if place:
        return screen, _within(place, element.bounds), ""
    return screen, element.point or element.bounds.centre, element.ref if element.point else ""


async def _settled(pilot: Pilot, timeout: float) -> Screen:
    """The screen once it rests, or as it is when the time is up."""
    stillness = Stillness(pilot.info)
    async for screen in pilot.watch(timeout):
        if not stillness.unrest(screen):
            break
    return screen


async def _touch(pilot: Pilot, command: TouchAt, trace: Trace, timeout: float) -> None:
    screen, point, ref = await _aim(pilot, command.target, command.place, trace, timeout)
    trace.touch = (point,)
    touches: dict[str, actions.Aimed] = {
        "tap": actions.Tap(point),
        "double tap": actions.DoubleTap(point),
        "long press": actions.LongPress(point),
    }
    for number in range(command.times):
        await asyncio.sleep(command.gap * bool(number))
        await pilot.act(replace(touches[command.how], on="" if number else ref))
    unchanged = command.again_if_unchanged and signature(await _settled(pilot, timeout)) == signature(screen)
    if unchanged and not pilot.toasts:
        trace.message = "Nothing changed, so it was touched once more."
        await pilot.act(touches[command.how])


async def _stroke(pilot: Pilot, command: Stroke, trace: Trace, timeout: float) -> None:
    screen, start, _ = await _aim(pilot, command.target, command.start, trace, timeout)
    if isinstance(command.end, Place):
        end = _within(command.end, screen.bounds)
    else:
        across, down = round(screen.width * MARGIN), round(screen.height * MARGIN)
        end = {
            "up": Point(start.x, min(down, start.y // 2)),
            "down": Point(start.x, max(screen.height - down, (start.y + screen.height) // 2)),
            "left": Point(min(across, start.x // 2), start.y),
            "right": Point(max(screen.width - across, (start.x + screen.width) // 2), start.y),
        }[command.end]
    trace.touch = (start, end)
    await pilot.act(actions.Swipe(start, end, round(command.seconds * 1000)))


def _falls_short(command: Seek, element: Element, area: Rect) -> bool:
    """Whether it should come further in from the edge at which the scrolling brings it."""
    box = element.bounds
    past_edge, past_centre, size = {
        "down": (area.bottom - box.bottom, area.centre.y - box.centre.y, area.height),
        "up": (box.top - area.top, box.centre.y - area.centre.y, area.height),
        "right": (area.right - box.right, area.centre.x - box.centre.x, area.width),
        "left": (box.left - area.left, box.centre.x - area.centre.x, area.width),
    }[command.direction]
    return (command.whole and (past_edge <= 0 or not element.point)) or (command.centred and past_centre < -size / 5)


async def _seek(pilot: Pilot, command: Seek, trace: Trace, timeout: float) -> None:
    nudges, before = 0, ""
    async for screen in pilot.watch(timeout):
        trace.screen, area = screen, scroll_area(screen, command.direction)
        element, stuck, before = (
            selected(_selector(command.target), screen),
            before == signature(screen),
            signature(screen),
        )
        trace.evidence = sighting(pilot, command.target, screen) if element else ()
        if element and trace.evidence:
            if stuck or nudges == MOST_NUDGES or not _falls_short(command, element, area):
                return
            nudges += 1
            # A scroll goes by the size of its area, and a whole one could carry the element past the centre.
            across, down = area.width // 4, area.height // 4
            area = Rect(area.left + across, area.top + down, area.right - across, area.bottom - down)
        await pilot.act(actions.Scroll(command.direction, area))
    trace.screen = screen = await pilot.screen()
    trace.evidence = sighting(pilot, command.target, screen)
    if not trace.evidence:
        raise missing(pilot, command.target, screen)


async def _erase(pilot: Pilot, count: int, trace: Trace, timeout: float) -> None:
    async for screen in pilot.watch(timeout):
        trace.screen = screen
        if field := next((e for e in screen.elements if e.role == "field" and e.focused), None):
            break
    else:
        raise AppFault("Expected a field to have the focus, but none has.", cause="input_rejected")
    if field.value and count >= len(field.value):  # Wherever the tap left the cursor.
        await pilot.act(actions.TypeText("", replace=True))
        return
    # An empty field gets one press, since a code's boxes pass it on. Some passwords do not tell their length.
    for _ in range(count if field.value or field.password else min(count, 1)):
        await pilot.act(actions.PressKey("backspace"))


async def copy_text(pilot: Pilot, target: Target, trace: Trace, timeout: float) -> str:
    screen, element = await _await_target(pilot, target, trace, timeout, touch=False)
    pattern = _selector(target).text
    trace.evidence = (Evidence(text=element.role, bounds=element.bounds),)
    if element.password:
        raise Undecided(f"{explain.called(pilot, element, screen)} hides what it holds.")
    lines = [line for line in texts_of(element) if pattern and fits(pattern, line) and line in element.text]
    if text := element.value or next(iter(lines), element.text):
        return text
    raise AppFault(f"Expected {target} to have a text to copy, but it has none.", cause="target_missing")


async def comes_true(pilot: Pilot, condition: Condition, within: float, trace: Trace, timeout: float) -> bool:
    """Decides a `when` or a `while`."""
    if condition.platform not in (None, pilot.info.platform.removesuffix("-tv")):
        return False
    checks = fill_all(condition.checks, pilot.variables)
    if not checks:
        return True
    await _settled(pilot, within)
    async for screen in pilot.watch(pilot.acted_at + within - monotonic()):
        trace.screen = screen
        if all(holds_now(pilot, check, screen) for check in checks):
            if any(isinstance(check, steps.IsVisible) and check.negated for check in checks):
                trace.screen = await pilot.rest(timeout)
            if all(holds_now(pilot, check, trace.screen) for check in checks):
                return True
    return False


async def carry_out(pilot: Pilot, command: MaestroAction, trace: Trace, timeout: float) -> None:
    match command:
        case TouchAt():
            await _touch(pilot, command, trace, timeout)
        case Stroke():
            await _stroke(pilot, command, trace, timeout)
        case Seek():
            await _seek(pilot, command, trace, timeout)
        case Erase():
            await _erase(pilot, command.count, trace, timeout)
        case TypeRandom():
            text = made_up.text(command.form, command.length)
            trace.message = f"Typed {quote(text)}."
            await fields.type_text(pilot, steps.Type(text=text), trace, timeout, True)
        case Settle():
            trace.screen = await _settled(pilot, timeout)
        case Snapshot():
            trace.screen = await pilot.look()
            if trace.screen.image is None:
                raise DeviceError("This window is protected from screenshots.", cause="unsupported")
        case ClearKeychain():
            if pilot.info.platform == "ios":
                raise DeviceError("WebDriverAgent cannot clear the keychain.", cause="unsupported")
            trace.message = "Only iOS has one."
        case _:
            assert_never(command)
