"""One run, from a clean device to its result."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from agent_pod.replay.book import Book
from agent_pod.replay.recorder import script_of
from agent_pod.replay.wording import Wording
from agent_pod.run.inspections import Inspections
from agent_pod.run.journey import Walker
from agent_pod.run.record import RunRecord
from agent_pod.run.resolver import Resolver
from agent_pod.run.summary import summarise
from agent_pod.run.video import check_video, filming
from agent_pod.steps.pilot import Pilot
from protocol.admission import admit
from protocol.device import DeviceHost, Setup
from protocol.errors import Cause, OverBudget, TapproofError
from protocol.journey import Step
from protocol.result import RunResult, Verdict
from protocol.screen import Notice
from protocol.spec import Blob, RunSpec
from protocol.steps import LaunchApp
from protocol.variables import fill, fill_known, fill_url
from skills.settings import ModelSettings

if TYPE_CHECKING:
    from httpx import AsyncBaseTransport

    from agent_pod.agent.agent import Agent
    from agent_pod.match.matcher import Matcher

LAUNCH = Step(text="Launch the app", command=LaunchApp())
TEARDOWN_SECONDS = 120


@dataclass(frozen=True)
class Workplace:
    """What a run needs beside its spec."""

    host: Callable[[RunSpec], DeviceHost]
    blob: Callable[[Blob], Path]
    models: ModelSettings | None
    matcher: "Matcher | None" = None
    transport: "Callable[[], AsyncBaseTransport] | None" = None  # For HTTP steps, where a policy holds.
    guard: Callable[[], None] = lambda: None  # Raises once the right to the device is gone.

    def setup_for(self, spec: RunSpec, variables: Mapping[str, str]) -> Setup:
        apks = tuple(map(self.blob, spec.apk))
        url, app = spec.url and fill_url(spec.url, variables).strip(), spec.app and fill(spec.app, variables)
        return Setup(spec.platform, url, app, apks, spec.profile, spec.reset, spec.grant_permissions, spec.display)


@dataclass(frozen=True)
class _Ending:
    status: Verdict = "passed"
    cause: Cause | None = None
    message: str = ""


class Execution:
    def __init__(self, spec: RunSpec, secrets: Mapping[str, str], record: RunRecord, workplace: Workplace) -> None:
        self._spec, self._secrets, self._record, self._workplace = spec, secrets, record, workplace
        self._pilot: Pilot | None = None
        self._agent: Agent | None = None
        self._inspections: Inspections | None = None
        self._book = Book(spec)
        self._device_name = ""
        self._began, self._started_at = monotonic(), datetime.now(UTC)

    async def run(self, turn: AbstractAsyncContextManager[object]) -> RunResult:
        """Waits for its `turn` on the device. Whatever happens, cancellation included, it ends in a result."""
        ending = _Ending()
        try:
            admit(self._spec, has_model=self._workplace.models is not None, secrets=self._secrets)
            check_video(self._spec)
            async with turn:
                self._workplace.guard()
                self._began, self._started_at = monotonic(), datetime.now(UTC)
                await self._on_device()
        except TapproofError as error:
            ending = _Ending(error.status, error.cause, str(error))
        except asyncio.CancelledError:
            ending = _Ending("stopped", "cancelled", "The run was stopped.")
        except Exception as error:  # noqa: BLE001  A fault of ours must still end the run, and never as a pass.
            logging.getLogger(__name__).error("%s", self._record.redact.secrets.mask(traceback.format_exc()))
            ending = _Ending("error", "internal", f"Tapproof itself went wrong: {error!r}")
        result = await self._analysed(self._with_proposals(self._result(ending)))
        try:
            self._workplace.guard()
        except TapproofError as error:  # The process may have been frozen, so no verdict is to be trusted.
            return self._result(_Ending(error.status, error.cause, str(error)))
        return result

    async def _on_device(self) -> None:
        spec, record = self._spec, self._record
        variables = spec.env | dict(self._secrets)
        setup = self._workplace.setup_for(spec, variables)
        record.phase("initializing")
        async with self._workplace.host(spec).prepare(setup) as device:
            self._device_name = device.info.name
            pilot = self._pilot = Pilot(device, variables, record.redact, record.found)
            pilot.transport = self._workplace.transport
            record.last_screen = lambda: pilot.last_screen
            record.phase("running")
            try:
                async with filming(device, record, spec.video):
                    await self._drive(pilot)
            except TapproofError as error:
                await self._blame(pilot, error)
                raise
            await pilot.drain()

    async def _blame(self, pilot: Pilot, error: TapproofError) -> None:
        """A target is often missing because the app has just crashed. Then the crash is the cause."""
        if error.cause == "device_lost":
            return
        try:
            await pilot.drain()
        except TapproofError as later:
            if later.status == "failed" and error.cause not in ("crash", "anr"):
                raise

    async def _drive(self, pilot: Pilot) -> None:
        spec, journey = self._spec, self._spec.journey
        agent = self._hire if self._workplace.models else None
        inspections = self._inspections = Inspections(pilot, self._record, spec, self._workplace.blob)
        resolver = Resolver(pilot, self._record, self._book, agent, self._workplace.matcher, spec.frozen, inspections)
        walker = Walker(pilot, self._record, resolver, spec.step_timeout)
        steps = (*journey.setup, *journey.steps) if journey else ()
        has_target = bool(spec.url or spec.app or spec.apk) and (journey is None or journey.launch)
        launch = (LAUNCH,) if has_target and not (steps and steps[0].command == LAUNCH.command) else ()
        budget = asyncio.timeout(spec.budgets.seconds)
        try:
            try:
                async with budget, inspections.auditing():
                    await walker.walk((*launch, *steps))
                    if journey is None:
                        await self._hire().run_task()
            except TimeoutError:
                if not budget.expired():
                    raise
                raise OverBudget(f"The run used up its {spec.budgets.seconds:g} seconds.") from None
        except TapproofError as error:
            if journey and error.cause != "device_lost":
                await self._tear_down_after_failure(walker, journey.teardown)
            raise
        await walker.walk(journey.teardown if journey else ())

    async def _tear_down_after_failure(self, walker: Walker, steps: tuple[Step, ...]) -> None:
        try:
            async with asyncio.timeout(TEARDOWN_SECONDS):
                await walker.walk(steps)
        except (TapproofError, TimeoutError) as error:  # The first failure is the verdict.
            self._record.found(Notice("device", f"The tear-down did not finish. {error}"))

    def _hire(self) -> "Agent":
        if self._agent is None:
            from agent_pod.agent.agent import Agent

            assert self._workplace.models and self._pilot
            self._agent = Agent(self._workplace.models, self._spec, self._pilot, self._record)
        return self._agent

    def _result(self, ending: _Ending) -> RunResult:
        spec, record, pilot = self._spec, self._record, self._pilot
        return record.masked(
            RunResult(
                id=record.id,
                name=spec.name,
                attempt=spec.attempt,
                status=ending.status,
                cause=ending.cause,
                summary=summarise(ending.status, ending.message, record.steps),
                answer=record.answer,
                duration_ms=round((monotonic() - self._began) * 1000),
                findings=tuple(record.findings),
                usage=record.usage,
                steps=tuple(record.steps),
                started_at=self._started_at,
                source=spec.journey.source if spec.journey else None,
                target=fill_known(spec.url or spec.app or "", spec.env) or next((apk.name for apk in spec.apk), ""),
                device=self._device_name,
                helped=record.helped,
                flaky=record.flaky,
                last_screenshot=record.picture(record.last_screen()),
                log=record.store_text("app.log", pilot.log) if pilot and pilot.log else None,
                video=record.video,
            )
        )

    def _with_proposals(self, result: RunResult) -> RunResult:
        spec, pilot = self._spec, self._pilot
        if result.status != "passed" or result.helped or spec.frozen or pilot is None:
            return result
        if self._inspections:
            result = result.model_copy(update=self._inspections.proposals())
        if spec.task is None:
            return result.model_copy(update={"recordings": tuple(self._book.proposals(pilot.secrets))})
        wording = Wording(spec.task, pilot.variables, pilot.secrets)
        return result.model_copy(update={"script": script_of(self._hire().course, wording, spec.platform != "web")})

    async def _analysed(self, result: RunResult) -> RunResult:
        if self._agent is None:
            return result
        try:
            if self._spec.task is not None and result.status != "stopped":
                if self._spec.explained:
                    self._record.phase("analyzing")
                analysis = self._record.masked(await self._agent.report(result))
                result = result.model_copy(update={"analysis": analysis, "usage": self._record.usage})
        except asyncio.CancelledError:
            pass  # The verdict stands; only its account is lost.
        await self._agent.aclose(result)
        return result
