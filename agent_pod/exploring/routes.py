"""Makes a list of interactions shorter, for as long as it still leads where it should."""

from collections.abc import Awaitable, Callable
from time import monotonic

from agent_pod.exploring.episode import Interaction

Route = tuple[Interaction, ...]
# Replays a route. It returns the part of it that was needed, or None if it no longer leads there.
Replay = Callable[[Route], Awaitable[Route | None]]


def without_overwritten_values(route: Route) -> Route:
    """Leave out each text or option that is replaced before anything is done with it."""
    kept: list[Interaction] = []
    for interaction in route:
        if interaction.kind in ("type", "select"):
            start = max((at + 1 for at, one in enumerate(kept) if not one.sets_a_value), default=0)
            kept[start:] = [one for one in kept[start:] if one.key != interaction.key]
        kept.append(interaction)
    return tuple(kept)


async def remove_steps(route: Route, replay: Replay, deadline: float) -> Route:
    """Leave out halves, then quarters, and at last pairs and single steps. The last step always stays."""
    size = max(1, (len(route) - 1) // 2)
    while size:
        start = 0
        has_shrunk = False
        while start < len(route) - 1 and monotonic() < deadline:
            end = min(start + size, len(route) - 1)
            if (shorter := await replay((*route[:start], *route[end:]))) is not None:
                route = shorter
                has_shrunk = True
            else:
                start += size if size > 2 else 1
        if size > 2:
            size = max(2, size // 2)
        elif size == 2 or not has_shrunk:
            size -= 1
    return route
