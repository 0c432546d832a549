"""Lays the graph of an exploration out as a tree, in which each screen hangs from the nearest one that leads to it."""

from dataclasses import dataclass, field

from protocol.exploration import Exploration, ExploredScreen

MAX_DEPTH = 3  # Deeper screens are listed beside their parent, so that the map fits the page.


@dataclass
class MapBranch:
    """A screen, the step that opens it, and the screens that are first reached from it."""

    screen: ExploredScreen
    step: str = ""
    depth: int = 0
    children: list["MapBranch"] = field(default_factory=list)
    also_leads_to: list[ExploredScreen] = field(default_factory=list)


def screen_map(exploration: Exploration) -> list[MapBranch]:
    """Return the roots: the first screen, and any that no step is known to open."""
    screens = {screen.number: screen for screen in exploration.screens}
    roots: list[MapBranch] = []
    placed: set[int] = set()
    for root in exploration.screens:
        if root.number in placed:
            continue
        placed.add(root.number)
        roots.append(MapBranch(root))
        waiting = [(roots[-1], roots)]
        for branch, siblings in waiting:
            for transition in (one for one in branch.screen.transitions if one.to in screens):
                if transition.to in placed:
                    branch.also_leads_to.append(screens[transition.to])
                    continue
                placed.add(transition.to)
                place = branch.children if branch.depth < MAX_DEPTH else siblings
                step = (
                    transition.step if branch.depth < MAX_DEPTH else f"From {branch.screen.number}: {transition.step}"
                )
                place.append(MapBranch(screens[transition.to], step, branch.depth + 1))
                waiting.append((place[-1], place))
    return roots
