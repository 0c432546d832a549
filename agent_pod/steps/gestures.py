"""Steps that touch, stroke or scroll the screen."""

from agent_pod.steps.checks import sighting
from agent_pod.steps.fields import press
from agent_pod.steps.matching import choose, matches
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.reach import missing, reach
from agent_pod.steps.scrolling import scroll_area, scroll_until
from agent_pod.steps.trace import Trace
from protocol import actions
from protocol.actions import VECTORS, Direction
from protocol.errors import Undecided
from protocol.screen import Point, Rect, Screen
from protocol.steps import DEFAULT_SCROLLS, DragTo, ScrollBy, SwipeOver, Touch
from protocol.targets import Target

_OPPOSITE: dict[Direction, Direction] = {"up": "down", "down": "up", "left": "right", "right": "left"}
# Strokes stay clear of the edges, where the system has gestures of its own.
STROKE = 0.3


async def touch(pilot: Pilot, command: Touch, trace: Trace, timeout: float, patient: bool) -> None:
    reached = await reach(pilot, command.target, trace, timeout, patient=patient)
    if command.how == "tap":
        await press(pilot, reached, trace)
        return
    trace.touch = (reached.point,)
    gesture = actions.DoubleTap if command.how == "double tap" else actions.LongPress
    await pilot.act(gesture(reached.point, reached.element.ref))


async def drag(pilot: Pilot, command: DragTo, trace: Trace, timeout: float, patient: bool) -> None:
    await reach(pilot, command.to, trace, timeout, touch=False, patient=patient)
    start = await reach(pilot, command.target, trace, timeout, patient=patient)
    if not command.to.at and not any(e.sight == "visible" for e in choose(command.to, start.screen)):
        raise Undecided(f"{command.target} and {command.to} do not fit on one screen.", cause="unsupported")
    end = await reach(pilot, command.to, trace, timeout, touch=False)
    trace.touch = (start.point, end.point)
    await pilot.act(actions.Drag(start.point, end.point, start.element.ref))


def _stroke(direction: Direction, through: Point, screen: Screen, area: Rect) -> tuple[Point, Point]:
    across, down = VECTORS[direction]
    length_x, length_y = across * round(screen.width * STROKE), down * round(screen.height * STROKE)

    def within(x: int, y: int, box: Rect) -> Point:
        return Point(min(max(x, box.left + 1), box.right - 2), min(max(y, box.top + 1), box.bottom - 2))

    start = within(through.x - length_x, through.y - length_y, area.clip(screen.bounds))
    return start, within(start.x + 2 * length_x, start.y + 2 * length_y, screen.bounds)


async def swipe(pilot: Pilot, command: SwipeOver, trace: Trace, timeout: float, patient: bool) -> None:
    if command.target:
        reached = await reach(pilot, command.target, trace, timeout, patient=patient)
        screen, through, area = reached.screen, reached.point, reached.element.bounds
    else:
        screen = await pilot.screen()
        through, area = screen.bounds.centre, screen.bounds
    start, end = _stroke(command.direction, through, screen, area)
    trace.screen, trace.touch = screen, (start, end)
    await pilot.act(actions.Swipe(start, end))


async def _area(pilot: Pilot, within: Target, trace: Trace, timeout: float, patient: bool) -> Rect:
    """The list that the target is, or else the innermost one that it lies in."""
    reached = await reach(pilot, within, trace, timeout, touch=False, patient=patient)
    around = [e.bounds for e in reached.screen.visible if e.scrollable and e.bounds.holds(reached.point)]
    if reached.element.scrollable or not around:
        return reached.element.bounds
    return min(around, key=lambda bounds: bounds.area)


async def scroll(pilot: Pilot, command: ScrollBy, trace: Trace, timeout: float, patient: bool) -> None:
    area = await _area(pilot, command.within, trace, timeout, patient) if command.within else None
    trace.screen = screen = await pilot.screen()
    if (goal := command.until) is None:
        area = area or scroll_area(screen, command.direction)
        trace.touch = _stroke(_OPPOSITE[command.direction], area.centre, screen, area)
        await pilot.act(actions.Scroll(command.direction, area))
        return
    ahead = [element for element in matches(goal, screen) if element.sight == "offscreen"]
    if ahead and command.limit == DEFAULT_SCROLLS and not sighting(pilot, goal, screen):
        await pilot.act(actions.Reveal(ahead[0]))  # The device knows where it is: no need to feel the way.
    await scroll_until(pilot, command.direction, lambda screen: sighting(pilot, goal, screen), command.limit, area)
    async for screen in pilot.watch(timeout):
        trace.screen, trace.evidence = screen, sighting(pilot, goal, screen)
        if trace.evidence:
            return
    raise missing(pilot, goal, screen)
