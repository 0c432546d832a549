"""Records one viewer's input as a journey, for the dashboard's live screen."""

from collections.abc import Callable
from contextlib import suppress

from agent_pod.authoring.step_recorder import StepRecorder
from agent_pod.runner.execution import LAUNCH
from agent_pod.server.live.messages import RecordMessage
from agent_pod.server.reservation import Reservation
from formats.grammar import parse
from formats.saved_journey import save_journey
from formats.spec_secrets import hide_secrets
from formats.variables import escape
from protocol.errors import BadInput
from protocol.journey import Journey, Step
from protocol.screen import Screen
from protocol.spec import RunSpec
from protocol.steps import AiAction, AiCheck

NAME = "Recorded journey"


def _steps_so_far(reservation: Reservation) -> list[str]:
    """Return the plain steps by which the run has reached its screen, since the journey must reach it too."""
    texts = []
    for result in reservation.record.steps if reservation.record else ():
        with suppress(BadInput):
            if result.status == "passed" and not isinstance(parse(result.text), AiAction | AiCheck):
                texts.append(result.text)
    return texts[1:] if texts[:1] == [LAUNCH.text] else texts


def _spec_of(reservation: Reservation, screen: Screen) -> RunSpec:
    """Return what the device was opened with, or else what it shows."""
    assert reservation.device
    if reservation.spec and (reservation.spec.url or reservation.spec.app or reservation.spec.apk):
        return reservation.spec
    platform = reservation.device.info.platform
    target = {"url": escape(screen.foreground)} if platform == "web" else {"app": screen.foreground.partition("/")[0]}
    spec = RunSpec.model_validate({"name": NAME, "journey": Journey(steps=()), "platform": platform} | target)
    return hide_secrets(spec, {})[0]


class ViewerRecording:
    """A recorder on one reservation's device, and the `recording` message that shows it."""

    def __init__(self, reservation: Reservation, screen: Screen, on_change: Callable[[], None]) -> None:
        assert reservation.device
        self._secrets = reservation.redact.secrets
        self.is_on = True
        self._spec = _spec_of(reservation, screen)
        self._earlier = _steps_so_far(reservation)
        # The values of the run's secrets stay with the run, so a password that is typed gets a name of its own.
        taken = self._spec.env | dict.fromkeys(self._spec.secrets, "")
        self.recorder = StepRecorder(reservation.device, taken, on_change)

    async def carry_out(self, message: RecordMessage) -> None:
        if message.do == "stop":
            self.is_on = False
            await self.recorder.finish()
        elif message.do == "remove":
            self.recorder.remove_step(message.index)
        elif message.text in self.recorder.checks:
            self.recorder.add_check(message.text)
        else:
            raise BadInput("The screen has changed since that check was offered.")

    def message(self) -> dict[str, object]:
        secrets = self._secrets
        steps = [secrets.mask_written(text) for text in self.recorder.steps]
        return {
            "type": "recording",
            "on": self.is_on,
            "earlier_steps": len(self._earlier),
            "steps": steps,
            "checks": [check for check in self.recorder.checks if secrets.mask(check) == check] if self.is_on else [],
            "warning": secrets.mask(self.recorder.warning),
            "journey": self._journey(steps),
        }

    def _journey(self, texts: list[str]) -> str:
        spec = self._spec.model_copy(update={"secrets": (*self._spec.secrets, *self.recorder.secrets)})
        with suppress(BadInput):  # There is no step yet.
            steps = tuple(Step(text=text, command=parse(text)) for text in (*self._earlier, *texts))
            return save_journey(NAME, spec, Journey(steps=steps), [apk.name for apk in spec.apk]).text
        return ""
