"""One step in progress: what every part of a replay works with."""

from dataclasses import dataclass, field, replace

from agent_pod.replay.course import Scene
from agent_pod.replay.marks import name_of
from agent_pod.replay.popups import PopUp, find_pop_up
from agent_pod.replay.wording import Wording
from agent_pod.run.record import RunRecord
from agent_pod.steps.describe import describe
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.plain import carry_out
from agent_pod.steps.trace import Trace
from protocol.screen import Element, Screen
from protocol.steps import Touch
from protocol.targets import quote
from protocol.text import one_line

MOST_POP_UPS = 3
RECORD_AFRESH = "If the app was meant to change, delete this step's entry from the lock and run with a model."


@dataclass
class Stage:
    pilot: Pilot
    record: RunRecord
    trace: Trace
    timeout: float
    wording: Wording
    dismissals: list[str] = field(default_factory=list)  # Labels that put a pop-up away in this step's recording.
    _dismissed: int = 0

    @property
    def native(self) -> bool:
        return self.pilot.info.platform != "web"

    def remark(self, text: str) -> None:
        self.trace.message = f"{self.trace.message} {text}".strip()

    def scene(self, screen: Screen) -> Scene:
        return Scene(screen, self.pilot.toasts)

    def redacted(self, screen: Screen, *, pictured: bool) -> Scene:
        shown = self.pilot.redact(screen if pictured else replace(screen, image=None))
        return Scene(shown, tuple(map(self.pilot.secrets.mask, self.pilot.toasts)))

    def pop_up(self, screen: Screen, wanted: Element | None = None) -> PopUp | None:
        return find_pop_up(screen, native=self.native, wanted=wanted, also=self.dismissals)

    def reading(self, pop_up: PopUp) -> str:
        return quote(one_line(self.pilot.secrets.mask(pop_up.text), 120))

    async def dismiss(self, pop_up: PopUp | None, screen: Screen) -> bool:
        """Whether it did. What reads like an error stays where it is, for the step to fail on."""
        if pop_up is None or pop_up.alarming or self._dismissed == MOST_POP_UPS:
            return False
        self._dismissed += 1
        command, move = Touch(target=describe(pop_up.control, screen)), Trace()
        await carry_out(self.pilot, command, move, self.timeout)
        await self.record.move(str(command), f"A pop-up was in the way: {self.reading(pop_up)}", move)
        self.remark(f"The pop-up {self.reading(pop_up)} was put away with {quote(name_of(pop_up.control))}.")
        return True
