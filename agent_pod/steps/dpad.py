"""Reaching a named item on a TV, by moving the focus."""

from collections import deque
from collections.abc import Callable, Sequence

from agent_pod.steps.pilot import Pilot
from protocol.actions import KeyName, PressKey
from protocol.screen import Element, Screen

MOST_PRESSES = 300
_KEYS: tuple[KeyName, ...] = ("dpad_right", "dpad_down", "dpad_left", "dpad_up")

Place = tuple[str, str, tuple[str, ...]]
Moves = dict[Place, dict[KeyName, Place]]


def _focus(screen: Screen) -> Element | None:
    return min((e for e in screen.visible if e.focused), key=lambda e: e.bounds.area, default=None)


def has_focus(element: Element, screen: Screen) -> bool:
    """A title is focused when the unlabelled card around it is."""
    focus = _focus(screen)
    return element.focused or (
        focus is not None
        and not (focus.text or focus.scrollable or element.clickable)
        and focus.bounds.holds(element.bounds.centre)
    )


def _place(focus: Element | None) -> Place:
    # Rows slide under a focus that stays put, so a place is known by its words where it has any.
    if focus is None:
        return "", "", ()
    return focus.text, focus.id, focus.labels or (() if focus.text else (str(focus.bounds),))


def _towards(focus: Element, goal: Element) -> list[KeyName]:
    x, y = goal.bounds.centre
    ways: dict[KeyName, bool] = {
        "dpad_down": y >= focus.bounds.bottom,
        "dpad_up": y < focus.bounds.top,
        "dpad_right": x >= focus.bounds.right,
        "dpad_left": x < focus.bounds.left,
    }
    return [key for key, leads_there in ways.items() if leads_there]


def _explore(moves: Moves, start: Place) -> KeyName | None:
    """The first key of the shortest known way to a key that was never tried."""
    queue: deque[tuple[Place, KeyName | None]] = deque([(start, None)])
    seen = {start}
    while queue:
        place, first = queue.popleft()
        known = moves.get(place, {})
        if untried := [key for key in _KEYS if key not in known]:
            return first or untried[0]
        for key, after in known.items():
            if after not in seen:
                seen.add(after)
                queue.append((after, first or key))
    return None


async def move_focus(pilot: Pilot, find: Callable[[Screen], Sequence[Element]]) -> Element | None:
    """Head for the item while it shows, and explore while it does not. None if every way was tried."""
    moves: Moves = {}
    headed: set[tuple[Place, KeyName]] = set()
    screen = await pilot.screen()
    for _ in range(MOST_PRESSES):
        goals, focus = find(screen), _focus(screen)
        if reached := [goal for goal in goals if has_focus(goal, screen)]:
            return reached[0]
        here = _place(focus)
        ways = [key for key in _towards(focus, goals[0]) if (here, key) not in headed] if focus and goals else []
        if (key := ways[0] if ways else _explore(moves, here)) is None:
            return None
        if ways:
            headed.add((here, key))
        await pilot.act(PressKey(key))
        screen = await pilot.look()
        moves.setdefault(here, {})[key] = _place(_focus(screen))
    return None
