"""Holds a device, and runs the steps of a journey on it one at a time. `studio`, `session` and `init` share it."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import uuid4

from agent_pod.devices.registry import DeviceRegistry
from agent_pod.resolve.step_resolver import has_unquoted_target
from agent_pod.runner.execution import LAUNCH
from agent_pod.server.lease import PodLease
from agent_pod.server.pod import Pod
from agent_pod.server.shared_device import SharedDevice
from formats.journey_draft import JourneyDraft
from formats.lock import recording_key, step_keys
from formats.secrets import Secrets
from formats.variables import escape, fill_all, variable_names
from protocol.errors import BadInput, DeviceError, TapproofError
from protocol.events import Finished
from protocol.journey import Journey, LiteralValue, SetVariable, Step, flatten
from protocol.result import StepResult
from protocol.spec import RunSpec
from protocol.steps import AiAction, AiCheck, AuditCheck, PlainAction, PlainCheck, UploadStep, WaitForLoadStep
from tapproof.local_pod import local_pod
from tapproof.suite.app_servers import AppServers
from tapproof.suite.jobs import Job, JobPlanner, RunFlags
from tapproof.suite.loading import load_tests

IDLE_SECONDS = 30 * 86400  # The command decides when to give the device up.
_ANY_STEP = "Wait 0 seconds"  # A journey with no steps cannot be read.


@dataclass(frozen=True)
class StepOutcome:
    """What came of one item of a journey's `steps`."""

    results: tuple[StepResult, ...]  # One, or several for a step that holds others.
    toasts: tuple[str, ...] = ()

    @property
    def failure(self) -> StepResult | None:
        return next((result for result in self.results if result.status not in ("passed", "skipped")), None)


class DraftPlanner:
    """Reads a draft as `tapproof run` would read its file, with the secrets that have been typed since."""

    def __init__(self, path: Path, flags: RunFlags, settings: Mapping[str, str]) -> None:
        self.path = path
        self.settings = dict(settings)
        self.secrets: dict[str, str] = {}
        self.jobs = JobPlanner(flags, settings)
        self._flags = flags

    def for_file(self, path: Path) -> "DraftPlanner":
        planner = DraftPlanner(path, self._flags, self.settings)
        planner.secrets = self.secrets
        return planner

    def new_draft(self, name: str) -> JourneyDraft:
        """Return a journey with no steps, for the target that the flags name."""
        flags = self._flags
        job = self.plan(JourneyDraft.new({"name": name}))
        if not (job.spec.url or job.spec.app or job.spec.apk):
            raise BadInput("There is nothing to open.", "Give --url, --app or --apk.")
        self.secrets |= job.secrets
        apks = [Path(os.path.relpath(apk, self.path.parent)).as_posix() for apk in flags.apks]
        implied = "android" if apks or job.spec.app else "web"
        keys = {
            "name": name,
            "url": job.spec.url,
            "app": job.spec.app,
            "apk": apks[0] if len(apks) == 1 else apks,
            "platform": job.spec.platform != implied and job.spec.platform,
            "profile": job.spec.profile,
            "reset": flags.spec.get("reset"),
            "env": {name: value for name, value in job.spec.env.items() if name in flags.variables},
        }
        return JourneyDraft.new({key: value for key, value in keys.items() if value})

    def check_syntax(self, draft: JourneyDraft) -> None:
        if draft.steps:
            load_tests(self.path, text=draft.text())

    def plan(self, draft: JourneyDraft) -> Job:
        """Return the draft's first job: that of its first profile, and of its first row of examples."""
        flags = replace(self._flags, variables={**self._flags.variables, **self.secrets})
        self.jobs = JobPlanner(replace(flags, secrets=[*flags.secrets, *self.secrets]), self.settings)
        readable = draft if draft.steps else draft.splice(0, 0, [_ANY_STEP])
        job = self.jobs.jobs(load_tests(self.path, text=readable.text())[0].file, self.path)[0]
        device = next(iter(flags.devices), None) or job.spec.device
        if job.spec.platform.startswith("android"):
            device = device or self.settings.get("ADB_SERIAL") or None
        return replace(job, spec=job.spec.model_copy(update={"device": None if job.spec.platform == "web" else device}))

    def with_step(self, draft: JourneyDraft, index: int, text: str) -> JourneyDraft:
        """Insert a step. A password that it spells out becomes a secret."""
        draft = draft.splice(index, index, [text])
        job = self.plan(draft)
        hidden = steps_of(job)[index].text
        named = {name: job.secrets[name] for name in variable_names(hidden) if name in job.secrets}
        self.secrets |= {name: value for name, value in named.items() if self.settings.get(name) == value}
        spelled_out = {name: value for name, value in named.items() if name not in variable_names(text)}
        if not spelled_out or "\n" in text.strip():
            return draft
        self.secrets |= spelled_out
        return draft.edit(index, hidden)

    def used_secrets(self, draft: JourneyDraft) -> dict[str, str]:
        """Return the secrets that the added steps name, which the saved file must declare."""
        return {name: self.secrets[name] for name in variable_names(draft.text()) if name in self.secrets}

    def text_to_save(self, draft: JourneyDraft) -> str:
        if not draft.steps:
            raise BadInput("There are no steps yet, so there is nothing to save.")
        draft = draft.with_secrets(list(self.used_secrets(draft)))
        self.check_syntax(draft)
        return draft.text()


def steps_of(job: Job) -> tuple[Step, ...]:
    assert job.spec.journey
    return job.spec.journey.steps


def has_check(job: Job) -> bool:
    return any(isinstance(step.command, PlainCheck | AuditCheck | AiCheck) for step in flatten(steps_of(job)))


def _needs_a_run(step: Step) -> bool:
    """Whether the step may need what only a run has: a model, a recording, a baseline or a file."""
    return any(
        isinstance(one.command, AiAction | AiCheck | AuditCheck | UploadStep)
        or (isinstance(one.command, PlainAction | PlainCheck) and has_unquoted_target(one.command))
        for one in flatten([step])
    )


async def _content(path: Path) -> AsyncIterator[bytes]:
    yield await asyncio.to_thread(path.read_bytes)


class JourneyStepper:
    """One device, on which a journey is started and then run step by step."""

    def __init__(self, pod: Pod, planner: DraftPlanner) -> None:
        self.pod = pod
        self._planner = planner
        self._lease: PodLease | None = None
        self._variables: dict[str, str] = {}
        self._to_tear_down: Job | None = None

    @property
    def has_device(self) -> bool:
        return self._lease is not None and not self._lease.over

    @property
    def lease(self) -> PodLease:
        if self._lease is None or self._lease.over:
            raise DeviceError("The app is not open.", "Start it again.", cause="device_lost")
        return self._lease

    @property
    def device(self) -> SharedDevice:
        assert self.lease.reservation.device
        return self.lease.reservation.device

    async def start(self, job: Job) -> None:
        """Take a clean device, and do all that comes before the journey's steps: mocks, sign-in and set-up."""
        await self.stop()
        journey = job.spec.journey
        assert journey
        await self._send_files(job.spec)
        self._lease = await self.pod.lease(job.spec, job.secrets)
        self._variables = job.spec.env | dict(job.secrets)
        self._to_tear_down = job
        before: Sequence[Step] = (*journey.state.steps, LAUNCH) if journey.state else ()
        await self._run_all(job, before, "The sign-in")
        if job.spec.mocks:
            await self.device.start_mocks(fill_all(job.spec.mocks, self._variables))
        await self._run_all(job, (LAUNCH, *journey.setup) if job.spec.mocks else journey.setup, "The set-up")

    async def wait_for_load(self) -> None:
        """Give the app a step's time to come to rest. One that never does is taken as it is."""
        await self.lease.step(Step(text=str(WaitForLoadStep()), command=WaitForLoadStep()))

    async def stop(self) -> None:
        """Run the journey's tear-down, and give the device up."""
        job, self._to_tear_down = self._to_tear_down, None
        if job and job.spec.journey:
            with suppress(TapproofError):  # The app may be on any screen by now.
                await self._run_all(job, job.spec.journey.teardown, "The tear-down")
        if self._lease:
            await self._lease.close()

    async def run(self, job: Job, step: Step, more: bool = False) -> StepOutcome:
        """Run one of the job's steps on the current screen. With `more`, another follows at once."""
        assert job.spec.journey
        allow = job.spec.journey.allow
        # Only what has changed is sent, since a `set` step may have given a variable another value.
        for name, value in (job.spec.env | dict(job.secrets)).items() - self._variables.items():
            setting = SetVariable(name=name, source=LiteralValue(text=escape(value)), secret=name in job.secrets)
            done = await self.lease.step(Step(text=f"Set {name}", command=setting), allow=allow, more=True)
            if (outcome := StepOutcome(done.results)).failure:  # The app has crashed since the last step.
                return outcome
            self._variables[name] = value
        if _needs_a_run(step):
            return await self._run_alone(job, step)
        done = await self.lease.step(step, allow=allow, more=more)
        return StepOutcome(done.results, done.toasts)

    async def _run_all(self, job: Job, steps: Sequence[Step], part: str) -> None:
        for number, step in enumerate(steps, 1):
            if failure := (await self.run(job, step, more=number < len(steps))).failure:
                raise TapproofError(f"{part} did not pass at `{failure.text}`. {failure.message}")

    async def _run_alone(self, job: Job, step: Step) -> StepOutcome:
        """Run a step as a run of its own on the lease's screen. Nothing that it works out is kept."""
        assert job.spec.journey
        journey = Journey(steps=(step,), launch=False, allow=job.spec.journey.allow)
        whole = {id(one): key for one, key in step_keys(job.spec.journey)}
        twins = {whole[id(one)]: key.twin for one, key in step_keys(journey)}
        recordings = tuple(
            recording.model_copy(update={"twin": twins[recording_key(recording)]})
            for recording in job.spec.recordings
            if recording_key(recording) in twins
        )
        changes = {"journey": journey, "recordings": recordings, "conversation": self.lease.id, "audit": False}
        spec = job.spec.model_copy(update=changes | {"mocks": (), "env": {}})
        await self._send_files(spec)
        run_id = await self.pod.submit(spec, uuid4().hex)
        try:
            result = await anext(e.what.result async for e in self.pod.events(run_id) if isinstance(e.what, Finished))
        except asyncio.CancelledError:
            await self.pod.cancel(run_id)
            raise
        outcome = StepOutcome(result.steps)
        if result.status == "passed" or outcome.failure:
            return outcome
        return StepOutcome((StepResult(text=step.text, status=result.status, message=result.summary),))

    async def _send_files(self, spec: RunSpec) -> None:
        for blob in spec.blobs:
            if not self.pod.blobs.has(blob.sha256):
                await self.pod.blobs.put(blob.sha256, _content(self._planner.jobs.path_of(blob)))


@asynccontextmanager
async def open_stepper(planner: DraftPlanner, job: Job, notify: Callable[[str], None]) -> AsyncIterator[JourneyStepper]:
    """Start the job's server and a pod for its device. Leaving restores the device."""
    async with AsyncExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tapproof-")))
        servers = AppServers(scratch, notify, lambda: False)
        stack.push_async_callback(servers.aclose)
        if job.server and (problem := await servers.ensure(job.server, Secrets(job.secrets))):
            raise problem
        hosts = DeviceRegistry(planner.settings)
        stack.push_async_callback(hosts.aclose)
        pod = local_pod(job.spec, hosts, planner.settings, scratch, IDLE_SECONDS)
        stack.push_async_callback(pod.drain, 0)
        stepper = JourneyStepper(pod, planner)
        stack.push_async_callback(stepper.stop)
        yield stepper
