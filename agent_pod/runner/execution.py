"""One run, from a clean device to its result."""

import asyncio
import logging
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from agent_pod.context.device_session import DeviceSession, StepHook
from agent_pod.context.javascript.engine import MAX_CPU_SECONDS, ScriptEngine
from agent_pod.context.run_record import RunRecord
from agent_pod.context.settling import wait_for_last_action
from agent_pod.context.step_text import StepText
from agent_pod.replay.recorder import record_script
from agent_pod.replay.recording_store import RecordingStore
from agent_pod.resolve.audit_steps import AuditSteps
from agent_pod.resolve.step_dispatcher import StepDispatcher
from agent_pod.runner.journey_executor import JourneyExecutor
from agent_pod.runner.mocking import mocking
from agent_pod.runner.sign_in import SavedStates, SignIn, new_saved_states, state_key
from agent_pod.runner.summary import summarise
from agent_pod.runner.video import FlowRecordings, check_video, record_video
from formats.explored_journeys import validate_exploration
from formats.validation import validate_run
from formats.variables import fill, fill_known, fill_url
from protocol.device import Device, DeviceHost, DeviceSetup, as_web
from protocol.errors import Cause, OverBudget, TapproofError
from protocol.journey import FromScreen, HttpRequest, Journey, LiteralValue, SetVariable, Step
from protocol.result import RunResult, Verdict
from protocol.screen import Notice
from protocol.spec import Blob, RunSpec
from protocol.steps import LaunchAppStep, OpenUrlStep
from skills.llm.settings import ModelSettings

if TYPE_CHECKING:
    from httpx import AsyncBaseTransport

    from agent_pod.agent.agent import Agent
    from agent_pod.exploring.explorer import Explorer
    from agent_pod.matching.matcher import LocalMatcher

LAUNCH = Step(text="Launch the app", command=LaunchAppStep())
TEARDOWN_SECONDS = 120


@dataclass(frozen=True)
class RunEnvironment:
    """The devices, files and models that a run needs beside its spec."""

    host: Callable[[RunSpec], DeviceHost]
    blob: Callable[[Blob], Path]
    models: ModelSettings | None
    matcher: "LocalMatcher | None" = None
    transport: "Callable[[], AsyncBaseTransport] | None" = None  # For HTTP steps, where a policy holds.
    guard: Callable[[], None] = lambda: None  # Raises once the right to the device is gone.
    write_error_cause: Cause = "internal"  # Of a run whose files cannot be written.
    states: SavedStates = field(default_factory=new_saved_states, repr=False)
    owner: str = ""  # Runs share a saved sign-in only if this is the same.
    step_hook: StepHook | None = None
    after_steps: Callable[[DeviceSession], Awaitable[None]] | None = None  # It comes before the tear-down.

    def new_transport(self) -> "AsyncBaseTransport | None":
        return self.transport() if self.transport else None

    def setup_for(self, spec: RunSpec, variables: Mapping[str, str]) -> DeviceSetup:
        apks = tuple(map(self.blob, spec.apk))
        url = spec.url and fill_url(spec.url, variables).strip()
        app = spec.app and fill(spec.app, variables)
        return DeviceSetup(
            spec.platform,
            url,
            app,
            apks,
            spec.profile,
            spec.reset,
            spec.grant_permissions,
            spec.display,
            web_view_devtools=spec.web_view_devtools,
        )


@dataclass(frozen=True)
class _Ending:
    status: Verdict = "passed"
    cause: Cause | None = None
    message: str = ""


def _hold_back_for_secrets(journey: Journey, record: RunRecord) -> None:
    """If the journey reads a secret from the app, have the record wait for the last step that does."""
    reading = [
        step
        for step in journey.all_steps()
        if isinstance(step.command, SetVariable)
        and step.command.secret
        and isinstance(step.command.source, FromScreen | HttpRequest)
    ]
    if reading:
        runs_once = any(step is reading[-1] for step in (*journey.setup, *journey.steps, *journey.teardown))
        record.hold_back_until(reading[-1] if runs_once else None)


@asynccontextmanager
async def _within(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds) as budget:
            yield
    except TimeoutError:
        if not budget.expired():
            raise
        raise OverBudget(f"The run used up its {seconds:g} seconds.") from None


class RunExecution:
    """Prepares the device, runs the journey or task, and builds the result."""

    def __init__(
        self, spec: RunSpec, secrets: Mapping[str, str], record: RunRecord, environment: RunEnvironment
    ) -> None:
        self._spec = spec
        self._secrets = secrets
        self._record = record
        self._environment = environment
        self._session: DeviceSession | None = None
        self._agent: Agent | None = None
        self._audits: AuditSteps | None = None
        self._explorer: Explorer | None = None
        self._recordings = RecordingStore(spec)
        self._device_name = ""
        self._began = monotonic()
        self._started_at = datetime.now(UTC)

    async def run(self, turn: AbstractAsyncContextManager[object]) -> RunResult:
        """Wait for `turn` on the device, then run. It always returns a result, even if cancelled."""
        ending = _Ending()
        try:
            validate_run(self._spec, has_model=self._environment.models is not None, secrets=self._secrets)
            validate_exploration(self._spec)
            check_video(self._spec)
            async with turn:
                self._environment.guard()
                self._began = monotonic()
                self._started_at = datetime.now(UTC)
                await self._with_scripts()
        except TapproofError as error:
            ending = _Ending(error.status, error.cause, str(error))
        except asyncio.CancelledError:
            ending = _Ending("stopped", "cancelled", "The run was stopped.")
        except Exception as error:  # noqa: BLE001  A fault of ours must still end the run, and never as a pass.
            logging.getLogger(__name__).error("%s", self._record.redact.secrets.mask(traceback.format_exc()))
            ending = _Ending("error", "internal", f"Tapproof itself went wrong: {error!r}")
        result = await self._with_analysis(self._with_proposals(self._result(ending)))
        try:
            self._environment.guard()
        except TapproofError as error:  # The process may have been frozen, so no verdict is to be trusted.
            return self._result(_Ending(error.status, error.cause, str(error)))
        return result

    async def _with_scripts(self) -> None:
        """Work out what a flow's header leaves to its scripts, and then run on the device."""
        spec = self._spec
        redact = self._record.redact
        variables = spec.env | dict(self._secrets)
        async with aclosing(
            ScriptEngine(variables, lambda: redact.secrets, spec.platform, self._environment.new_transport)
        ) as scripts:
            scripts.cpu_seconds = max(MAX_CPU_SECONDS, spec.step_timeout)
            for remark in spec.journey.remarks if spec.journey else ():
                self._record.add_notice(Notice("device", remark))
            async with _within(spec.budgets.seconds):
                for step in spec.journey.definitions if spec.journey else ():
                    await scripts.bind(step.scripts)
                    if isinstance(command := step.command, SetVariable) and isinstance(command.source, LiteralValue):
                        variables[command.name] = fill(command.source.text, variables)
                        if command.secret:
                            redact.add_secret(command.name, variables[command.name])
            await self._on_device(variables, scripts)

    async def _on_device(self, variables: dict[str, str], scripts: ScriptEngine) -> None:
        spec = self._spec
        record = self._record
        setup = self._environment.setup_for(spec, variables)
        if spec.journey and not spec.explore:
            _hold_back_for_secrets(spec.journey, record)
        record.set_phase("initializing")
        async with self._environment.host(spec).prepare(setup) as device:
            self._device_name = device.info.name
            if spec.explore:
                await self._explore(device)
                return
            session = self._session = DeviceSession(device, variables, record.redact, record.add_notice)
            session.files = {file.name: self._environment.blob(file) for file in spec.files}
            session.allowed = spec.journey.allow if spec.journey else ()
            session.scripts = scripts
            session.transport = self._environment.transport
            session.on_password = record.mask.add_typed_password
            record.last_screen = lambda: session.last_screen
            record.set_phase("running")
            try:
                async with record_video(device, record, spec.video), aclosing(FlowRecordings(device, record)) as videos:
                    await self._run_steps(device, session, videos)
                    await wait_for_last_action(session, spec.step_timeout)
            except TapproofError as error:
                try:
                    await self._raise_if_crashed(session, error)
                finally:
                    await self._keep_browser_log(device, error)
                raise
            await session.drain()

    async def _explore(self, device: Device) -> None:
        from agent_pod.runner.exploration import open_explorer

        self._record.set_phase("running")
        opening = open_explorer(self._spec, self._secrets, self._record, self._environment, device)
        async with opening as self._explorer, _within(self._spec.budgets.seconds):
            await self._explorer.explore()

    async def _keep_browser_log(self, device: Device, error: TapproofError) -> None:
        if device.info.platform == "web" and error.cause not in ("device_lost", "anr"):
            with suppress(TapproofError):  # The verdict stands without it.
                self._record.keep_log_entries((await device.drain()).entries)

    async def _raise_if_crashed(self, session: DeviceSession, error: TapproofError) -> None:
        """A target is often missing because the app has just crashed. Then the crash is the cause."""
        if error.cause == "device_lost":
            return
        try:
            await session.drain()
        except TapproofError as later:
            if later.status == "failed" and error.cause not in ("crash", "anr"):
                raise

    async def _run_steps(self, device: Device, session: DeviceSession, videos: FlowRecordings) -> None:
        spec = self._spec
        journey = self._spec.journey
        agent = self._get_agent if self._environment.models else None
        audits = self._audits = AuditSteps(session, self._record, spec, self._environment.blob)
        dispatcher = StepDispatcher(
            session, self._record, self._recordings, agent, self._environment.matcher, spec.frozen, audits
        )
        executor = JourneyExecutor(session, self._record, dispatcher, spec.step_timeout, videos)
        if hook := self._environment.step_hook:
            executor.around_step = partial(hook, session, device)
        steps = (*journey.setup, *journey.steps) if journey else ()
        has_target = bool(spec.url or spec.app or spec.apk) and (journey is None or journey.launch)
        launch = (LAUNCH,) if has_target and not (steps and steps[0].command == LAUNCH.command) else ()
        mocks = mocking(device, session, spec.mocks, spec.step_timeout)
        budget = _within(spec.budgets.seconds)
        try:
            async with budget, self._signed_in(device, session, executor), audits.auditing(), mocks:
                await executor.run_steps((*launch, *steps))
                if journey is None:
                    await self._get_agent().run_task()
                if after_steps := self._environment.after_steps:
                    await after_steps(session)
        except TapproofError as error:
            if journey and error.cause != "device_lost":
                await self._tear_down_after_failure(executor, journey.teardown)
            raise
        await executor.run_steps(journey.teardown if journey else ())

    def _signed_in(
        self, device: Device, session: DeviceSession, executor: JourneyExecutor
    ) -> AbstractAsyncContextManager[None]:
        spec = self._spec
        if not (state := spec.journey and spec.journey.state):
            return nullcontext()
        sign_in = SignIn(state, as_web(device), session, self._record, executor, spec.step_timeout)
        key = state_key(state, spec, session.variables, self._environment.owner)
        return sign_in.signed_in(self._environment.states, key)

    async def _tear_down_after_failure(self, executor: JourneyExecutor, steps: tuple[Step, ...]) -> None:
        try:
            async with asyncio.timeout(TEARDOWN_SECONDS):
                await executor.run_steps(steps)
        except (TapproofError, TimeoutError) as error:  # The first failure is the verdict.
            self._record.add_notice(Notice("device", f"The tear-down did not finish. {error}"))

    def _get_agent(self) -> "Agent":
        if self._agent is None:
            from agent_pod.agent.agent import Agent

            assert self._environment.models and self._session
            self._agent = Agent(self._environment.models, self._spec, self._session, self._record)
        return self._agent

    def _result(self, ending: _Ending) -> RunResult:
        spec = self._spec
        record = self._record
        session = self._session
        record.files.release()
        last_screenshot = record.store_screenshot(record.last_screen())
        log = record.store_text("app.log", session.log) if session and session.log else None
        if problem := record.files.write_error:
            record.add_notice(Notice("device", problem))
            if ending.status == "passed":  # A pass comes with its proof.
                remedy = "Free some space there, or choose another folder."
                ending = _Ending("error", self._environment.write_error_cause, f"{problem} {remedy}")
        summary = summarise(ending.status, record.mask.message(ending.message), record.steps)
        if self._explorer and ending.status != "failed":
            summary = f"{'' if ending.status == 'passed' else summary} {self._explorer.summary}".strip()
        return record.masked(
            RunResult(
                id=record.id,
                name=spec.name,
                attempt=spec.attempt,
                status=ending.status,
                cause=ending.cause,
                summary=summary,
                answer=record.answer,
                duration_ms=round((monotonic() - self._began) * 1000),
                findings=tuple(record.findings),
                usage=record.usage,
                steps=tuple(record.steps),
                started_at=self._started_at,
                source=spec.journey.source if spec.journey else None,
                target=self._target(),
                device=self._device_name,
                helped=record.helped,
                flaky=record.flaky,
                last_screenshot=last_screenshot,
                log=log,
                log_entries=record.log_entries,
                video=record.video,
                exploration=self._explorer.exploration if self._explorer else None,
                files=tuple(record.flow_files),
            )
        )

    def _target(self) -> str:
        """Return what was tested. A follow-up names no address or app, so it is where the run ended."""
        spec = self._spec
        first = next((step.command for step in spec.journey.outer_steps()), None) if spec.journey else None
        # A first step that opens another page replaces the address, which may be only the server's default.
        opened = first.url if isinstance(first, OpenUrlStep) and spec.platform == "web" and "://" in first.url else None
        named = fill_known(opened or spec.url or spec.app or "", spec.env) or next((apk.name for apk in spec.apk), "")
        screen = self._record.last_screen()
        return named or (screen.foreground if screen else "")

    def _with_proposals(self, result: RunResult) -> RunResult:
        spec = self._spec
        session = self._session
        if result.status != "passed" or result.helped or spec.frozen or session is None:
            return result
        if self._audits:
            result = result.model_copy(update=self._audits.proposals())
        if spec.task is None:
            return result.model_copy(update={"recordings": tuple(self._recordings.proposals(session.secrets))})
        step_text = StepText(spec.task, session.variables, session.secrets)
        return result.model_copy(
            update={"script": record_script(self._get_agent().action_history, step_text, spec.platform != "web")}
        )

    async def _with_analysis(self, result: RunResult) -> RunResult:
        if self._agent is None:
            return result
        try:
            if self._spec.task is not None and result.status != "stopped":
                if self._spec.explained:
                    self._record.set_phase("analyzing")
                analysis = self._record.masked(await self._agent.report(result))
                result = result.model_copy(update={"analysis": analysis, "usage": self._record.usage})
        except asyncio.CancelledError:
            pass  # The verdict stands; only its account is lost.
        await self._agent.aclose(result)
        return result
