"""Runs the app again and again from a clean start, on the one device that an exploration holds."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext
from typing import Protocol, TypeVar

from agent_pod.context.device_session import DeviceSession, StepHook
from agent_pod.context.settling import wait_until_settled
from agent_pod.exploring.requests import drop_requests
from agent_pod.exploring.safety import SafetyRules, origin_of
from formats.explored_journeys import as_journey
from protocol.actions import ClearState
from protocol.device import Device
from protocol.errors import AppFault, Cause, TapproofError, Undecided
from protocol.exploration import ExploredJourney
from protocol.journey import Journey, Step
from protocol.result import RunResult

T = TypeVar("T")
AfterSteps = Callable[[DeviceSession], Awaitable[None]]
# After one of these, no later run would do better.
_ENDS_ALL: tuple[Cause, ...] = ("internal", "device_lost", "device_unavailable", "lease_expired", "install_failed")


class RunFromStart(Protocol):
    """Resets the app, and runs a journey as `tapproof run` would. `then` goes on after its steps."""

    async def __call__(
        self, journey: Journey, hook: StepHook | None = None, then: AfterSteps | None = None
    ) -> RunResult: ...


class Trials:
    """Starts each run with the user's set-up, and keeps the safety rules in force after it."""

    def __init__(self, run: RunFromStart, device: Device, setup: Journey, safety: SafetyRules) -> None:
        self.safety = safety
        self._run = run
        self._device = device
        self._setup = setup

    def journey_of(self, explored: ExploredJourney) -> Journey:
        return as_journey(explored, self._setup)

    async def _guard(self, session: DeviceSession) -> None:
        if not self.safety.is_guarding:
            screen = await wait_until_settled(session, 5)
            if not self.safety.origins:
                self.safety.origins.add(origin_of(screen.foreground))
        self.safety.is_guarding = True
        session.on_password = lambda _: None  # What the explorer makes up is no secret.

    async def _checked(self, journey: Journey, hook: StepHook | None, then: AfterSteps | None) -> RunResult:
        self.safety.is_guarding = False
        self.safety.held_back.clear()
        await drop_requests(self._device, self.safety.is_dropped)
        result = await self._run(journey, hook, then)
        if result.status == "stopped":
            raise asyncio.CancelledError
        if result.cause in _ENDS_ALL:
            raise TapproofError(result.summary, cause=result.cause)
        return result

    async def from_start(self, work: Callable[[DeviceSession], Awaitable[T]]) -> T:
        """Do the work on the app's first screen. Raises if the app does not get that far."""
        outcomes: list[T] = []
        errors: list[TapproofError] = []

        async def then(session: DeviceSession) -> None:
            await self._guard(session)
            try:
                outcomes.append(await work(session))
            except TapproofError as error:
                errors.append(error)
            finally:
                if session.last_crash and session.info.platform == "web":  # A page that hangs cannot be drained.
                    await session.perform(ClearState())

        result = await self._checked(self._setup, None, then)
        if not (outcomes or errors) and self.safety.origins:  # It has started before, so this may be chance.
            result = await self._checked(self._setup, None, then)
        if errors:
            raise errors[0]
        if not outcomes:
            kind = AppFault if result.status == "failed" and not self._setup.steps else Undecided
            what = "The set-up did not pass" if self._setup.steps else "The app did not start"
            raise kind(f"{what}: {result.summary}", cause=result.cause if kind is AppFault else _own(result.cause))
        return outcomes[0]

    async def run(self, journey: Journey, hook: StepHook | None = None) -> RunResult:
        """Run a journey from `journey_of`."""
        own_steps: Sequence[Step] = journey.steps

        @asynccontextmanager
        async def guarded(session: DeviceSession, device: Device, step: Step) -> AsyncIterator[None]:
            if not any(step is own for own in own_steps):
                self.safety.is_guarding = False
                yield
                return
            await self._guard(session)
            await drop_requests(device, self.safety.is_dropped)  # A mutation may have put its own filter there.
            async with hook(session, device, step) if hook else nullcontext():
                yield

        return await self._checked(journey, guarded, None)


def _own(cause: Cause | None) -> Cause:
    """A set-up that fails is the test's trouble, whatever it ran into."""
    return cause if cause in ("unreachable", "bad_input", "http_failed", "model_unavailable") else "unproven"
