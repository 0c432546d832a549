"""Scrolling, and scrolling in search of something."""

from collections.abc import Callable

from agent_pod.screen.signature import signature
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.stillness import Stillness
from protocol.actions import Direction, Scroll
from protocol.screen import Rect, Screen

MORE_CONTENT_SECONDS = 3


def scroll_area(screen: Screen, direction: Direction) -> Rect:
    """The largest list within reach. Sideways, a wide strip beats the page around it."""
    lists = [element.bounds.clip(screen.bounds) for element in screen.visible if element.scrollable]
    if direction in ("left", "right"):
        lists = [area for area in lists if area.width > area.height] or lists
    return max(lists, key=lambda area: area.area, default=screen.bounds)


async def _grew(pilot: Pilot, before: str) -> bool:
    """At the end of a list, more may be on its way."""
    stillness = Stillness(pilot.info)
    async for screen in pilot.watch(MORE_CONTENT_SECONDS):
        if not stillness.unrest(screen):
            break
    return signature(screen) != before


async def scroll_until(
    pilot: Pilot, direction: Direction, found: Callable[[Screen], object], limit: int, area: Rect | None = None
) -> bool:
    """False once the list ends or `limit` scrolls are spent."""
    screen, stalls = await pilot.screen(), 0
    for _ in range(limit):
        if found(screen):
            return True
        before = signature(screen)
        await pilot.act(Scroll(direction, area or scroll_area(screen, direction)))
        screen = await pilot.look()
        # What was added below the fold changes nothing in view, so it takes a second scroll to know the end.
        stalls = 0 if signature(screen) != before or await _grew(pilot, before) else stalls + 1
        screen = await pilot.screen()
        if stalls == 2:
            break
    return bool(found(screen))
