"""A pod's lease, from afar. All of its state is on the pod, so any replica can take it up."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Self
from urllib.parse import quote

from fleet.pod_line import ANSWER_SECONDS, NotThere, PodLine, read
from protocol.claim import ClaimLost, Order
from protocol.data import Data
from protocol.errors import LeaseExpired
from protocol.journey import Step
from protocol.lease import Stepped
from protocol.lease_wire import LeaseState, Sighting, StepAnswer, Texts
from protocol.screen import Screen

OPENING_SECONDS = 600  # It may install an APK.


async def _ask(
    line: PodLine, method: str, lease_id: str, path: str = "", body: Data | None = None, seconds: float = ANSWER_SECONDS
) -> bytes:
    try:
        return await line.ask(method, f"/leases/{quote(lease_id, safe='')}{path}", body, seconds=seconds)
    except (ClaimLost, NotThere):
        raise LeaseExpired("This device session is over: its device was given up.", "Open a new one.") from None


class RemoteLease:
    def __init__(self, line: PodLine, state: LeaseState) -> None:
        self.id, self.info, self.spec, self.idle_seconds = state.id, state.info, state.spec, state.idle_seconds
        self.history, self.shown = state.history, state.shown
        self._line = line
        # Calls take turns, so one may wait for a step or a run before it has its own time.
        self._patience = 2 * state.spec.budgets.seconds + ANSWER_SECONDS

    @classmethod
    async def open(cls, line: PodLine, order: Order) -> Self:
        return cls(line, read(LeaseState, await line.ask("POST", "/leases", order, seconds=OPENING_SECONDS)))

    @classmethod
    async def find(cls, line: PodLine, lease_id: str) -> Self:
        return cls(line, read(LeaseState, await _ask(line, "GET", lease_id)))

    async def observe(self) -> Screen:
        return read(Sighting, await _ask(self._line, "POST", self.id, "/observe", None, self._patience)).screen

    async def step(self, step: Step) -> Stepped:
        answer = read(StepAnswer, await _ask(self._line, "POST", self.id, "/step", step, self._patience))
        if answer.kept:
            self.history += (step,)
        return Stepped(answer.results, answer.screen, answer.toasts, answer.findings)

    async def show(self, screen: Screen) -> None:
        screen = replace(screen, image=None)
        await _ask(self._line, "PUT", self.id, "/shown", Sighting(screen=screen))
        self.shown = screen

    async def mask(self, texts: Sequence[str]) -> tuple[str, ...]:
        return read(Texts, await _ask(self._line, "POST", self.id, "/mask", Texts(texts=tuple(texts)))).texts

    async def close(self) -> None:
        with suppress(LeaseExpired):
            await _ask(self._line, "DELETE", self.id, seconds=OPENING_SECONDS)
