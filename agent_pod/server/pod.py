"""The pod: it accepts runs and leases from the endpoints, and gives each a reservation of its one device."""

import asyncio
import hashlib
import logging
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from secrets import token_urlsafe
from typing import TYPE_CHECKING, Literal

from cachetools import FIFOCache

from agent_pod.context.run_record import RunRecord
from agent_pod.devices.browser.profiles import find_profile
from agent_pod.runner.execution import RunEnvironment
from agent_pod.runner.local_runner import LocalRunner
from agent_pod.server.blobs import PodBlobStore
from agent_pod.server.claims import Claims
from agent_pod.server.conversations import Conversations, RunStart, has_target, spec_on_lease
from agent_pod.server.lease import LEASE_PREFIX, PodLease
from agent_pod.server.manual_control import ManualControl
from agent_pod.server.metrics import PodMetrics
from agent_pod.server.pod_device import PodDevice
from agent_pod.server.reservation import Turn, lease_over, screen_lost
from agent_pod.server.reservation_queue import ReservationQueue, shutting_down
from agent_pod.server.reserved_host import ReservedHost
from agent_pod.server.retention import RunRetention
from agent_pod.server.settings import PodSettings
from endpoints.backend import Backend
from endpoints.guarded_transport import GuardedTransport
from endpoints.run_request import check_sent_values
from formats.secrets import Secrets
from formats.validation import validate_run
from formats.variables import fill_url
from protocol.claim import PodInfo
from protocol.device import DeviceHost
from protocol.errors import BadInput, Busy, DeviceError, TapproofError
from protocol.events import Event
from protocol.journey import Journey
from protocol.lease import LeaseSummary
from protocol.result import RunResult
from protocol.runner import RunCommand
from protocol.spec import RunSpec
from skills.llm.settings import ModelSettings

if TYPE_CHECKING:
    from agent_pod.matching.matcher import LocalMatcher

VIEWER_LINK_SECONDS = 3600
RECOVERY_SECONDS = 3
DISK_PROBE_BYTES = 128 * 1024  # About one screenshot.


@dataclass(frozen=True)
class _UnfinishedRun:
    spec: RunSpec
    turn: Turn | None  # None if the screen that it was to continue on is gone.
    finishing: asyncio.Task[None]


class Pod:
    """The `Runner` and `LeaseProvider` of one device. Whoever made `host` closes it, after the pod has drained."""

    def __init__(
        self,
        settings: PodSettings,
        host: DeviceHost,
        folder: Path,
        models: ModelSettings | None = None,
        matcher: "LocalMatcher | None" = None,
    ) -> None:
        limits = settings.limits
        self.settings = settings
        self.queue = ReservationQueue(limits)
        self.claims = Claims(self, settings.policy)
        self.device = PodDevice(host, settings, self.claims)
        self.manual_control = ManualControl(self.queue, self.device, self.claims, settings)
        self.metrics = PodMetrics(self.queue)
        self.blobs = PodBlobStore(folder / "blobs", limits, self._blobs_in_use)
        self._folder = folder
        # To a gateway the disk is part of the device, so it tries such a run again elsewhere.
        self._environment = RunEnvironment(
            lambda _: host, self.blobs.path, models, matcher, write_error_cause="device_unavailable"
        )
        self._runner = LocalRunner(folder / "runs", self._environment)
        self._finished = RunRetention(self._runner, limits)
        self._unfinished: dict[str, _UnfinishedRun] = {}
        self._run_ids_by_key: FIFOCache[str, str] = FIFOCache(limits.keys)
        self._conversations = Conversations(self.queue, settings)
        self._lease: PodLease | None = None
        self._warming = False

    def backend(self) -> Backend:
        settings = self.settings
        defaults = {"platform": settings.platform, "device": settings.device, "profile": settings.profile}
        return Backend(
            name=settings.name,
            runner=self,
            leases=self,
            defaults=defaults | settings.target,
            store_apk=self.blobs.store_apk,
            report=self.report,
            report_link=lambda run_id: f"{settings.public_url}/runs/{run_id}/report.html",
            check_url=settings.policy.check,
            viewer_link=self.viewer_link,
            transport=partial(GuardedTransport, settings.policy),
            public_url=settings.public_url if settings.public_host else None,
            accepts_orders=True,
            new_conversation_id=self._conversations.new_id,
        )

    # Readiness.

    @property
    def status(self) -> Literal["ready", "no_device", "draining"]:
        if self.queue.closing:
            return "draining"
        return "no_device" if self._fault() else "ready"

    def about(self) -> PodInfo:
        return PodInfo(
            status=self.status,
            platform=self.settings.platform,
            device=self.device.name,
            has_model=self._environment.models is not None,
            fault=self._fault(),
            run_id=self.settings.run_id,
            claimed=self.claims.in_force is not None,
            limits_targets=True,
            has_mocks_and_state=True,
        )

    def _fault(self) -> str:
        """Return why the pod is not ready, or an empty string."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self._folder) as probe:
                probe.write(bytes(DISK_PROBE_BYTES))
        except OSError as error:
            return f"The pod cannot write to its disk, at {self._folder}: {error.strerror}."
        return self.device.fault or ("The device is starting." if self._warming else "")

    async def warm(self) -> None:
        """Start the device, so that the first caller does not wait for it. Raises if it cannot be used."""
        turn = self.queue.reserve("warm_up")
        self._warming = True  # A claim would be refused meanwhile, so the pod must not say that it is ready.
        try:
            async with turn:
                device = await turn.reservation.open(self.device.prepare(self.device.blank_setup))
                await device.peek()
                await turn.reservation.close()
        except TapproofError as error:
            self.device.fault = str(error)
            raise
        finally:
            self._warming = False

    async def keep_warm(self) -> None:
        """Keep trying to get a lost device back, since nobody sends work to a pod that is not ready. Never returns."""
        while True:
            await asyncio.sleep(RECOVERY_SECONDS)
            if self.device.fault and not self.queue.reservations:
                with suppress(TapproofError):
                    await self.warm()

    # What `Claims` needs.

    @property
    def busy(self) -> bool:
        return self.queue.busy or bool(self._unfinished)

    def check_available(self) -> None:
        if self.queue.closing:
            raise shutting_down()
        if fault := self._fault():
            raise DeviceError(fault)

    def stop_all_work(self) -> asyncio.Task[None]:
        runs = dict(self._unfinished)
        reservations = self.queue.release_all()

        async def stop() -> None:
            for run_id in runs.keys() & self._unfinished.keys():
                await self.cancel(run_id)
            if runs:
                await asyncio.wait([run.finishing for run in runs.values()])
            for reservation in reservations:
                await reservation.gone.wait()
            if not (self.claims.in_force or self.queue.closing or self.queue.reservations):
                self.device.prewarmer.open_spare()

        return asyncio.create_task(stop())

    # Runs.

    async def submit(self, spec: RunSpec, key: str, secrets: Mapping[str, str] | None = None) -> str:
        key = hashlib.sha256(key.encode(errors="replace")).hexdigest()
        if run_id := self._run_id_for(key):
            return run_id
        spec = self._for_this_device(spec)
        secrets = dict(secrets or {})
        if not (spec.conversation or has_target(spec)):
            spec = spec.model_copy(update=self.settings.target)
        if lease := self._open_lease(spec.conversation):
            spec, secrets = spec_on_lease(spec, secrets, lease, self.settings.profile)
        await self._validate(spec, secrets)
        if run_id := self._run_id_for(key):  # The same request came again during the check. Nothing waits after this.
            return run_id
        run_id = self._run_ids_by_key[key] = self._start(spec, secrets)
        return run_id

    def events(self, run_id: str, after: int = 0) -> AsyncIterator[Event]:
        return self._runner.events(run_id, after)

    def history(self, run_id: str) -> tuple[Event, ...]:
        """Return the run's events so far."""
        return self._runner.history(run_id)

    async def send(self, run_id: str, command: RunCommand) -> None:
        await self._runner.send(run_id, command)

    async def cancel(self, run_id: str) -> None:
        await self._runner.cancel(run_id)
        run = self._unfinished.get(run_id)
        if run and run.turn and not run.turn.due.is_set():  # Free its place in the queue at once.
            run.turn.end()

    async def file(self, run_id: str, name: str) -> bytes:
        return await self._runner.file(run_id, name)

    def files(self, run_id: str) -> list[str]:
        folder = self._runner.folder(run_id)
        return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())

    async def report(self, result: RunResult) -> str:
        from viewer.reports.run_html import render_run_html

        folder = self._runner.folder(result.id)
        return await asyncio.to_thread(render_run_html, result, lambda name: (folder / name).read_bytes())

    def viewer_link(self, run_id: str, seconds: int = VIEWER_LINK_SECONDS) -> str | None:
        """Return a link with which a person can watch and take over, or None if the live view is off."""
        if not self.settings.stream_secret:
            return None
        from endpoints.viewer_tokens import create_token

        token = create_token(self.settings.stream_secret, run_id, "viewer", seconds)
        return f"{self.settings.public_url}/stream.html#token={token}"

    def _run_id_for(self, key: str) -> str | None:
        run_id = self._run_ids_by_key.get(key)
        return run_id if run_id and (run_id in self._unfinished or run_id in self._finished) else None

    def _start(self, spec: RunSpec, secrets: Mapping[str, str]) -> str:
        lease = self._open_lease(spec.conversation)
        start = RunStart(spec, continues=lease.reservation) if lease else self._conversations.plan_start(spec)
        name = spec.conversation
        earlier_secrets = [one.redact.secrets for one in self.queue.reservations if name and one.name == name]
        turn = self._turn_for(start)
        environment = self._guarded_environment()

        def access(record: RunRecord) -> tuple[AbstractAsyncContextManager[None], RunEnvironment]:
            if turn is None:
                return _lost_turn(), environment
            record.max_steps = self.settings.limits.steps
            host = ReservedHost(turn.reservation, self.device, start.spec, record, earlier_secrets, self.queue.update)
            return turn, replace(environment, host=lambda _: host)

        run_id = self._runner.start(start.spec, secrets, access, next(iter(earlier_secrets), None))
        self._unfinished[run_id] = _UnfinishedRun(start.spec, turn, asyncio.create_task(self._finish(run_id, turn)))
        return run_id

    def _turn_for(self, start: RunStart) -> Turn | None:
        with self._admitting():
            if start.screen_lost:
                return None
            if start.continues:
                return self.queue.add_turn(start.continues)
            name = start.spec.conversation
            turn = self.queue.reserve("conversation" if name else "run", name, start.spec)
        if name:
            self._conversations.remember(name)
        return turn

    async def _finish(self, run_id: str, turn: Turn | None) -> None:
        try:
            result = await self._runner.result(run_id)
        finally:
            del self._unfinished[run_id]
            if turn:  # A run that was cancelled before it began never entered its turn.
                turn.end()
        logging.getLogger(__name__).info("Run %s: %s", run_id, result.status)
        self.metrics.record_run(result)
        await self._finished.add(run_id)

    # Leases.

    async def lease(self, spec: RunSpec, secrets: Mapping[str, str] | None = None) -> PodLease:
        secrets = secrets or {}
        spec = self._for_this_device(spec).model_copy(update={"task": None, "journey": Journey(steps=())})
        spec = spec if has_target(spec) else spec.model_copy(update=self.settings.target)
        await self._validate(spec, secrets)
        environment = self._guarded_environment()
        with self._admitting():
            turn = self.queue.reserve("lease", f"{LEASE_PREFIX}{token_urlsafe(18)}", spec)
        reservation = turn.reservation
        reservation.redact.absorb(Secrets(secrets))
        try:
            with _masking_errors(secrets):
                async with turn:
                    environment.guard()
                    await reservation.open(self.device.prepare(environment.setup_for(spec, spec.env | dict(secrets))))
                    lease = PodLease(reservation, self.queue, secrets, environment, self.settings.limits.steps)
                    if has_target(spec):
                        await lease.launch()
        except BaseException as error:
            reservation.release()
            if isinstance(error, TapproofError):
                environment.guard()  # If the claim has ended, that is the cause.
            raise
        self._lease = lease
        self.metrics.leases.inc()
        return lease

    async def leased(self, lease_id: str) -> PodLease:
        lease = self._open_lease(lease_id)
        if lease is None:
            raise lease_over()
        return lease

    async def open_leases(self) -> list[LeaseSummary]:
        return [self._lease.summary()] if self._lease and not self._lease.over else []

    async def leases_in_the_way(self, spec: RunSpec) -> list[LeaseSummary]:
        return await self.open_leases()

    def _open_lease(self, lease_id: str | None) -> PodLease | None:
        return self._lease if self._lease and self._lease.id == lease_id and not self._lease.over else None

    # Stopping.

    async def wind_down(self, seconds: float) -> None:
        """Refuse new work, and wait up to `seconds` for what was accepted. Cancelling this only ends the wait."""
        self.queue.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self.queue.reservations:
                    await self.queue.changed().wait()
                if self._unfinished:
                    await asyncio.wait([run.finishing for run in self._unfinished.values()])

    async def drain(self, seconds: float) -> None:
        """Wind down, then stop what is left. Each run ends with a result, and the device is restored."""
        await self.wind_down(seconds)
        await self._runner.aclose()
        await self.stop_all_work()
        await self.device.prewarmer.close_spare()

    # Checks that runs and leases share.

    def _for_this_device(self, spec: RunSpec) -> RunSpec:
        settings = self.settings
        if spec.device not in (None, settings.device):
            raise BadInput("This pod has one device, and a request cannot choose another.", "Leave out device.")
        if spec.platform.removesuffix("-tv") != settings.platform:
            raise BadInput(f"This pod's device is {settings.platform}, and the run needs {spec.platform}.")
        if spec.platform == "web":
            find_profile(spec.profile)
        return spec.model_copy(update={"device": settings.device, "profile": spec.profile or settings.profile})

    async def _validate(self, spec: RunSpec, secrets: Mapping[str, str]) -> None:
        on_ended_lease = (spec.conversation or "").startswith(LEASE_PREFIX) and not self._open_lease(spec.conversation)
        if not on_ended_lease:  # That ends as `lease_expired`, even if it uses variables that ended with the lease.
            with _masking_errors(secrets):
                check_sent_values(spec, secrets)
                validate_run(spec, has_model=self._environment.models is not None, secrets=secrets)
                if spec.url:
                    await self.claims.policy.check_link(fill_url(spec.url, spec.env | dict(secrets)))
        await self.blobs.check_spec(spec)

    @contextmanager
    def _admitting(self) -> Iterator[None]:
        """Check that new work may join the queue now, and count it if it is refused as busy."""
        try:
            self.claims.admit()  # The claim may have changed since the request came in.
            if self.queue.closing:
                raise shutting_down()
            yield
        except Busy:
            self.metrics.refused.inc()
            raise

    def _guarded_environment(self) -> RunEnvironment:
        """Return the environment for work that begins now. It obeys the current claim, and stops when that ends."""
        guard = self.claims.guard()
        policy = self.claims.policy

        def transport() -> GuardedTransport:
            guard()
            return GuardedTransport(policy)

        return replace(self._environment, transport=transport, guard=guard, owner=self.claims.owner)

    def _blobs_in_use(self) -> set[str]:
        specs = [*(one.spec for one in self.queue.reservations), *(run.spec for run in self._unfinished.values())]
        return {blob.sha256 for spec in specs if spec for blob in spec.blobs}


@asynccontextmanager
async def _lost_turn() -> AsyncIterator[None]:
    """Stand in for the turn of a follow-up whose screen is gone. It fails at once, and disturbs nobody."""
    raise screen_lost()
    yield


@contextmanager
def _masking_errors(secrets: Mapping[str, str]) -> Iterator[None]:
    try:
        yield
    except TapproofError as error:
        mask = Secrets(secrets).mask
        error.args = (mask(str(error)),)
        error.message = mask(error.message)
        error.remedy = mask(error.remedy)
        raise error from None
