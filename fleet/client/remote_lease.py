"""The client of a lease on a pod."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Self
from urllib.parse import quote, urlencode

from fleet.client.connection import RESPONSE_TIMEOUT_SECONDS, NotOnPod, PodConnection, parse_response
from protocol.claim import ClaimLost, RunOrder
from protocol.data import Data
from protocol.errors import LeaseExpired
from protocol.journey import Step
from protocol.lease import LeaseStepResult
from protocol.lease_messages import LeaseScreenResponse, LeaseState, LeaseStepResponse, MaskTexts
from protocol.screen import Screen

OPEN_TIMEOUT_SECONDS = 600  # It may install an APK.


async def _request(
    connection: PodConnection,
    method: str,
    lease_id: str,
    path: str = "",
    body: Data | None = None,
    seconds: float = RESPONSE_TIMEOUT_SECONDS,
) -> bytes:
    try:
        return await connection.request(method, f"/leases/{quote(lease_id, safe='')}{path}", body, seconds=seconds)
    except (ClaimLost, NotOnPod):
        raise LeaseExpired("This device session is over: its device was given up.", "Open a new one.") from None


class RemoteLease:
    """A `DeviceLease` over HTTP. All of its state is on the pod, so any replica can use it."""

    def __init__(self, connection: PodConnection, state: LeaseState) -> None:
        self.id = state.id
        self.info = state.info
        self.spec = state.spec
        self.idle_seconds = state.idle_seconds
        self.history = state.history
        self.shown = state.shown
        self._connection = connection
        # Calls take turns, so one may wait for a step or a run before it has its own time.
        self._timeout = 2 * state.spec.budgets.seconds + RESPONSE_TIMEOUT_SECONDS

    @classmethod
    async def open(cls, connection: PodConnection, order: RunOrder) -> Self:
        return cls(
            connection,
            parse_response(
                LeaseState, await connection.request("POST", "/leases", order, seconds=OPEN_TIMEOUT_SECONDS)
            ),
        )

    @classmethod
    async def find(cls, connection: PodConnection, lease_id: str) -> Self:
        return cls(connection, parse_response(LeaseState, await _request(connection, "GET", lease_id)))

    async def observe(self) -> Screen:
        return parse_response(
            LeaseScreenResponse, await _request(self._connection, "POST", self.id, "/observe", None, self._timeout)
        ).screen

    async def step(self, step: Step, *, allow: Sequence[str] = (), more: bool = False) -> LeaseStepResult:
        path = f"/step?{urlencode({'allow': allow, 'more': more}, doseq=True)}"
        answer = parse_response(
            LeaseStepResponse, await _request(self._connection, "POST", self.id, path, step, self._timeout)
        )
        if answer.kept:
            self.history += (step,)
        return LeaseStepResult(answer.results, answer.screen, answer.toasts, answer.findings)

    async def show(self, screen: Screen) -> None:
        screen = replace(screen, image=None)
        await _request(self._connection, "PUT", self.id, "/shown", LeaseScreenResponse(screen=screen))
        self.shown = screen

    async def mask(self, texts: Sequence[str]) -> tuple[str, ...]:
        return parse_response(
            MaskTexts, await _request(self._connection, "POST", self.id, "/mask", MaskTexts(texts=tuple(texts)))
        ).texts

    async def read_log(self) -> str:
        return (await _request(self._connection, "POST", self.id, "/log", None, self._timeout)).decode(errors="replace")

    async def close(self) -> None:
        with suppress(LeaseExpired):
            await _request(self._connection, "DELETE", self.id, seconds=OPEN_TIMEOUT_SECONDS)
