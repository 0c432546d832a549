"""What every part of the agent works with, and the few things that they all do."""

from dataclasses import dataclass
from time import monotonic

from agent_pod.agent.allowance import Allowance
from agent_pod.agent.judge import Judge, Judgement, Mode
from agent_pod.run.record import RunRecord
from agent_pod.screen.signature import signature
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.predicates import with_toasts
from agent_pod.steps.trace import Trace
from protocol.errors import Undecided
from protocol.screen import Screen
from protocol.spec import RunSpec
from protocol.text import one_line
from protocol.variables import fill, names_in
from skills.client import Client
from skills.trajectory import Trajectory

SETTLE_SECONDS = 2.0


@dataclass(frozen=True)
class Kit:
    spec: RunSpec
    pilot: Pilot
    record: RunRecord
    client: Client
    judge: Judge
    allowance: Allowance
    trajectory: Trajectory | None

    @property
    def device(self) -> str:
        info = self.pilot.info
        return f"{info.platform}: {info.name}\n{info.about_app}".strip()

    def named(self, text: str) -> dict[str, str]:
        """The variables that a text mentions, secrets aside."""
        names = set(names_in(text)) - set(self.pilot.secrets.names)
        return {name: value for name, value in self.pilot.variables.items() if name in names}

    def spelled(self, text: str) -> str:
        """With variables filled in, as a screen would show them, and secrets by name."""
        by_name = {name: f"${{{name}}}" for name in names_in(text)}
        return self.pilot.secrets.mask(fill(text, by_name | self.named(text)))

    def shown(self, screen: Screen) -> Screen:
        """The only kind of screen that a model may see."""
        return with_toasts(self.pilot.redact(screen), [self.pilot.secrets.mask(text) for text in self.pilot.toasts])

    def turn(self, title: str, shown: Screen | None) -> None:
        if self.trajectory:
            self.trajectory.turn(one_line(self.pilot.secrets.mask(title), 200), shown.image if shown else None)

    async def settled(self) -> Screen:
        """At rest if that comes soon. One that is still loading says so itself."""
        try:
            return await self.pilot.rest(SETTLE_SECONDS)
        except Undecided:
            return await self.pilot.screen()

    async def at_rest(self, mode: Mode, timeout: float) -> tuple[Screen, Mode]:
        """A screen fit to judge. A still image with nothing readable, such as a canvas, is judged by its looks."""
        try:
            return await self.pilot.rest(timeout), mode
        except Undecided:
            one, other = await self.pilot.screen(), await self.pilot.look()
            wordless = other.unreadable or all(element.role == "list" for element in other.visible)
            if mode == "tree" or other.busy or not wordless or other.image is None or one.image != other.image:
                raise
            return other, "visual"

    async def changes(self, screen: Screen, deadline: float) -> bool:
        async for later in self.pilot.watch(deadline - monotonic()):
            if signature(later) != signature(screen):
                return True
        return False


def write_down(judgement: Judgement, trace: Trace) -> None:
    trace.screen, trace.evidence, trace.message = judgement.screen, judgement.evidence, judgement.reason
