"""Runs the app again and again from a clean start, on the one device that an exploration holds."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext
from typing import TypeVar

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
from protocol.spec import RunSpec

T = TypeVar("T")
AfterSteps = Callable[[DeviceSession], Awaitable[None]]
# Runs a journey as `tapproof run` would, but on the device as it is.
RunJourney = Callable[[Journey, StepHook, AfterSteps | None], Awaitable[RunResult]]
# After one of these, no later run would do better.
_ENDS_ALL: tuple[Cause, ...] = ("internal", "device_lost", "device_unavailable", "lease_expired", "install_failed")


class Trials:
    """Starts each run with the user's set-up, and keeps the safety rules in force after it."""

    def __init__(self, run: RunJourney, device: Device, spec: RunSpec, safety: SafetyRules) -> None:
        self.safety = safety
        self._run = run
        self._device = device
        self._setup = spec.journey or Journey(steps=())
        self._clears_data = spec.reset != "none" or spec.platform == "web"
        self._is_used = False

    def journey_of(self, explored: ExploredJourney) -> Journey:
        return as_journey(explored, self._setup)

    async def _guard(self, session: DeviceSession) -> None:
        if not self.safety.is_guarding:
            screen = await wait_until_settled(session, 5)
            if not self.safety.origins:
                self.safety.origins.add(origin_of(screen.foreground))
        self.safety.is_guarding = True
        session.on_password = lambda _: None  # What the explorer makes up is no secret.

    async def _checked(
        self, journey: Journey, guarded: Sequence[Step], hook: StepHook | None, then: AfterSteps | None
    ) -> RunResult:
        """Reset the app, and run the journey. The rules are lifted for all but the `guarded` steps."""

        @asynccontextmanager
        async def around(session: DeviceSession, device: Device, step: Step) -> AsyncIterator[None]:
            if not any(step is own for own in guarded):
                self.safety.is_guarding = False
                yield
                return
            await self._guard(session)
            await drop_requests(device, self.safety.is_dropped)  # A mutation may have put its own filter there.
            async with hook(session, device, step) if hook else nullcontext():
                yield

        await drop_requests(self._device, self.safety.is_dropped)
        if self._is_used and self._clears_data:
            await self._device.perform(ClearState())
        self._is_used = True
        self.safety.is_guarding = False  # Not earlier, since the last page may still have had a request to send.
        self.safety.held_back.clear()
        result = await self._run(journey, around, then)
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

        result = await self._checked(self._setup, (), None, then)
        if not (outcomes or errors) and self.safety.origins:  # It has started before, so this may be chance.
            result = await self._checked(self._setup, (), None, then)
        if errors:
            raise errors[0]
        if not outcomes:
            kind = AppFault if result.status == "failed" and not self._setup.steps else Undecided
            what = "The set-up did not pass" if self._setup.steps else "The app did not start"
            raise kind(f"{what}: {result.summary}", cause=result.cause if kind is AppFault else _own(result.cause))
        return outcomes[0]

    async def run(self, journey: Journey, hook: StepHook | None = None) -> RunResult:
        """Run a journey from `journey_of`."""
        return await self._checked(journey, journey.steps, hook, None)


def _own(cause: Cause | None) -> Cause:
    """A set-up that fails is the test's trouble, whatever it ran into."""
    return cause if cause in ("unreachable", "bad_input", "http_failed", "model_unavailable") else "unproven"
