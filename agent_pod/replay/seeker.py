"""Finds one target by its meaning: on this machine if that is certain, or else by the model. It only ever scrolls."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agent_pod.replay.marks import roles_for
from agent_pod.replay.stage import Stage
from agent_pod.screen.signature import signature
from agent_pod.steps.matching import choose
from agent_pod.steps.scrolling import scroll_area
from protocol.actions import Scroll
from protocol.screen import Element, Screen
from protocol.steps import PlainAction
from protocol.targets import Target
from protocol.variables import fill_all

if TYPE_CHECKING:
    from agent_pod.agent.agent import Agent
    from agent_pod.match.matcher import Matcher

PAGES = 5
SCROLLS_TO_A_PAGE = 2


@dataclass(frozen=True)
class Sighting:
    target: Target
    element: Element | None  # None if only a point is known.
    screen: Screen


class Seeker:
    def __init__(
        self,
        stage: Stage,
        target: Target,
        command: PlainAction,
        agent: "Callable[[], Agent] | None",
        matcher: "Matcher | None",
    ) -> None:
        self._stage, self._target, self._command, self._agent, self._matcher = stage, target, command, agent, matcher
        self._asked: set[str] = set()

    async def here(self) -> Sighting | None:
        """Nobody is asked twice about one screen: that would be a new bet."""
        pilot, trace, roles = self._stage.pilot, self._stage.trace, roles_for(self._command)
        screen, found = await pilot.screen(), None
        if signature(screen) in self._asked:
            return None
        self._asked.add(signature(screen))
        if self._matcher and (
            found := await self._matcher.find(fill_all(self._target, pilot.variables), screen, roles)
        ):
            trace.resolved_by = "match"
        elif self._agent:
            trace.resolved_by = "model"
            found = await self._agent().find(self._target, self._stage.wording.step, trace)
            screen = trace.screen or screen
        if found is None:
            return None
        elements = [] if found.at else choose(fill_all(found, pilot.variables), screen, roles)
        return Sighting(found, elements[0] if len(elements) == 1 else None, screen)

    async def anywhere(self) -> Sighting | None:
        """A model sees only what is in view, so it is shown the next few screenfuls too."""
        pilot = self._stage.pilot
        for page in range(PAGES):
            screen = await pilot.screen()
            if page and (pilot.info.platform == "android-tv" or not any(e.scrollable for e in screen.visible)):
                break
            for _ in range(SCROLLS_TO_A_PAGE if page else 0):
                await pilot.act(Scroll("down", scroll_area(screen, "down")))
            if page and signature(await pilot.look()) in self._asked:
                break
            if sighting := await self.here():
                return sighting
        return None
