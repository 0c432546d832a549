"""What one token lets its bearer see of a pod."""

from dataclasses import dataclass

from agent_pod.server.pod import Pod
from agent_pod.server.stage import Holder
from fronts.tokens import Grant
from protocol.errors import BadInput
from protocol.events import PhaseChanged

_KEYS = {"web": ["back", "home"], "ios": ["back", "home"], "android": ["back", "home", "recents"]}


@dataclass(frozen=True)
class View:
    """The pod's own id covers all that it does. A run's id covers that run, while it is on the device."""

    pod: Pod
    grant: Grant

    def __post_init__(self) -> None:
        if not self.whole_pod:
            try:
                self.pod.history(self.grant.run_id)
            except BadInput:
                raise BadInput("The token is for a run or a pod that is not here.", "Ask for a new link.") from None

    @property
    def whole_pod(self) -> bool:
        return self.grant.run_id == self.pod.settings.run_id

    @property
    def holder(self) -> Holder | None:
        stage = self.pod.stage
        return stage.holder if self.whole_pod or stage.run_id == self.grant.run_id else None

    @property
    def idle(self) -> bool:
        return self.pod.stage.holder is None and not self.pod.stage.line.places

    def masked(self, text: str) -> str:
        return holder.redact.secrets.mask(text) if (holder := self.holder) else text

    def state(self) -> dict[str, object]:
        holder, stage = self.holder, self.pod.stage
        run_id = stage.run_id if self.whole_pod else self.grant.run_id
        happenings = (event.what for event in reversed(self.pod.history(run_id) if run_id else ()))
        phase = next((each for each in happenings if isinstance(each, PhaseChanged)), None)
        may_touch = self.grant.role == "viewer"
        return {
            "type": "state",
            "format": 1,
            "role": self.grant.role,
            "run_id": run_id,
            "phase": phase and phase.phase,
            "question": phase.detail if phase and phase.phase == "awaiting_human" else "",
            "live": holder is not None,
            "can_touch": may_touch and holder is not None,
            "can_open": may_touch and holder is None and self.whole_pod,
            "device": holder.shared.info.name if holder else "",
            "keys": _KEYS[stage.platform.removesuffix("-tv")],
            "secrets": bool(holder and holder.redact.secrets),
        }
