"""A device session: a reservation that its caller drives step by step, with the same verdicts as a run."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import aclosing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from agent_pod.context.action_effects import ActionEffects
from agent_pod.context.device_session import DeviceSession
from agent_pod.context.run_record import RunRecord
from agent_pod.context.settling import wait_for_last_action
from agent_pod.replay.recording_store import RecordingStore
from agent_pod.resolve.step_dispatcher import StepDispatcher
from agent_pod.runner.execution import LAUNCH, RunEnvironment
from agent_pod.runner.journey_executor import JourneyExecutor
from agent_pod.server.reservation import Reservation
from agent_pod.server.reservation_queue import ReservationQueue
from endpoints.target_policy import ForbiddenTarget
from protocol.device import DeviceInfo
from protocol.errors import AppFault, BadInput, OverBudget, TapproofError
from protocol.journey import Journey, Step, flatten
from protocol.lease import LeaseStepResult, LeaseSummary
from protocol.result import StepResult
from protocol.screen import Screen
from protocol.steps import AiAction, AiCheck

LEASE_PREFIX = "lease-"
WATCH_INTERVAL_SECONDS = 0.1
MAX_WATCH_SECONDS = 30


class PodLease:
    """The `DeviceLease` of a pod. Each call is one turn of its reservation, so concurrent calls run in order."""

    def __init__(
        self,
        reservation: Reservation,
        queue: ReservationQueue,
        secrets: Mapping[str, str],
        environment: RunEnvironment,
        max_steps: int,
    ) -> None:
        """`reservation` must have its device open."""
        assert reservation.name and reservation.spec and reservation.device
        self.id = reservation.name
        self.spec = reservation.spec
        self.reservation = reservation
        self.history: tuple[Step, ...] = ()
        self.shown: Screen | None = None
        self._queue = queue
        self._device = reservation.device
        self._matcher = environment.matcher
        self._record = RunRecord(Path(self.id), reservation.redact, lambda _: None, max_steps=max_steps, pictures=False)
        variables = self.spec.env | dict(secrets)
        self._session = DeviceSession(self._device, variables, reservation.redact, self._record.add_notice)
        self._session.transport = environment.transport
        self._session.on_password = reservation.mask.add_typed_password  # For watchers. The caller knows it.
        self._findings_reported = 0
        self._actions_known = 0
        self._awaited_effects = self._session.effects
        self._unreported_fault: TapproofError | None = None
        self._watching: asyncio.Task[None] | None = None
        self._ending_scripts = asyncio.create_task(self._end_scripts_with_lease())

    @property
    def info(self) -> DeviceInfo:
        return self._device.info

    @property
    def idle_seconds(self) -> float:
        return self.reservation.idle_seconds

    @property
    def over(self) -> bool:
        return self.reservation.released

    def variables(self) -> tuple[dict[str, str], dict[str, str]]:
        """Return the plain variables and the secrets."""
        values = self._session.variables
        secrets = {name: value for name, value in values.items() if name in self._session.secrets.names}
        return {name: value for name, value in values.items() if name not in secrets}, secrets

    async def launch(self) -> None:
        """Launch the target, in the reservation's first turn. Unlike `step`, it raises a failure."""
        await self._run(LAUNCH)
        self._actions_known = self._device.action_count

    async def show(self, screen: Screen) -> None:
        self.shown = replace(screen, image=None, source=None, pixel_check=None)

    async def mask(self, texts: Sequence[str]) -> tuple[str, ...]:
        return tuple(map(self._session.secrets.mask_written, texts))

    async def observe(self) -> Screen:
        async with self._queue.add_turn(self.reservation):
            self._begin_call()
            screen = await self._look()
        self._watch_pending_work(screen)
        return self._session.redact(screen)

    async def step(self, step: Step, *, allow: Sequence[str] = (), more: bool = False) -> LeaseStepResult:
        async with self._queue.add_turn(self.reservation):
            self._begin_call()
            self._session.allowed = tuple(allow)
            first_result = len(self._record.steps)
            error = await self._try(step, more)
            # A step that passed has just read the screen.
            screen = (None if error else self._session.fresh_screen) or await self._look()
            error = self._with_unreported_fault(error)
            if isinstance(error, AppFault):
                error = self._device.excuse(error, allow) or error
            self._actions_known = self._device.action_count
            if error is None:
                self._add_to_history(step, allow)
            result = LeaseStepResult(
                self._results_of(step, self._record.steps[first_result:], error),
                self._session.redact(screen),
                tuple(map(self._session.secrets.mask, self._session.toasts)),
                tuple(self._record.findings[self._findings_reported :]),
            )
            self._findings_reported = len(self._record.findings)
        if not more:
            self._watch_pending_work(screen)
        return result

    async def read_log(self) -> str:
        async with self._queue.add_turn(self.reservation):
            with self._keeping_faults():
                await self._session.drain()
        return self.reservation.mask.app_text(self._session.log)

    def summary(self) -> LeaseSummary:
        target = self.spec.url or self.spec.app or ""
        return LeaseSummary(self.id, "", self.info.name, target, self.reservation.seconds_left)

    async def close(self) -> None:
        """Give up the device. Whatever is running on it ends with `LeaseExpired`."""
        await self.reservation.close()

    async def _end_scripts_with_lease(self) -> None:
        async with aclosing(self._session.scripts):
            await self.reservation.gone.wait()

    def _begin_call(self) -> None:
        session = self._session
        session.invalidate_screen()
        self.reservation.last_screen = lambda: session.last_screen
        if self._device.action_count != self._actions_known:
            # A run or a person has acted since, so the last step's toasts and other effects prove nothing now.
            session.effects = self._awaited_effects = ActionEffects(None, None, session.now())
            self._actions_known = self._device.action_count

    async def _try(self, step: Step, more: bool) -> TapproofError | None:
        """Run the step and return its error. Unless `more` follow at once, end as a run ends after its last step."""
        if self._unreported_fault:
            return None
        session = self._session
        error = None
        try:
            await self._run(step)
            if more:  # The next step may check a state that would be over after waiting.
                return None
            if session.effects is not self._awaited_effects:
                await wait_for_last_action(session, step.timeout or self.spec.step_timeout)
        except TapproofError as failure:
            error = failure
        self._awaited_effects = session.effects
        with self._keeping_faults():
            await session.drain()
        return error

    async def _run(self, step: Step) -> None:
        for one in flatten([step]):
            if isinstance(one.command, AiAction | AiCheck):
                remedy = 'Write it plainly, with texts in quotes: Tap "Save". Or run it as a task.'
                raise BadInput(f"`{one.text}` is not a plain step.", remedy)
        dispatcher = StepDispatcher(self._session, self._record, RecordingStore(self.spec), None, self._matcher, True)
        executor = JourneyExecutor(self._session, self._record, dispatcher, self.spec.step_timeout)
        try:
            async with asyncio.timeout(self.spec.budgets.seconds):
                await executor.run_steps([step])
        except TimeoutError:
            raise OverBudget(f"The step used up its {self.spec.budgets.seconds:g} seconds.") from None

    async def _look(self) -> Screen:
        """Read the screen. A fault that this brings to light is kept for a step to report."""
        earlier = self._session.last_screen
        with self._keeping_faults():
            await self._session.observe()
        screen = self._session.last_screen
        return screen if screen and screen is not earlier else await self._device.peek()

    @contextmanager
    def _keeping_faults(self) -> Iterator[None]:
        try:
            yield
        except (AppFault, ForbiddenTarget) as fault:
            self._unreported_fault = self._unreported_fault or fault

    def _with_unreported_fault(self, error: TapproofError | None) -> TapproofError | None:
        """Prefer the fault: a target is often missing because the app has just crashed."""
        fault = self._unreported_fault
        self._unreported_fault = None
        return error if fault is None or (error and error.cause in ("crash", "anr")) else fault

    def _results_of(self, step: Step, results: list[StepResult], error: TapproofError | None) -> tuple[StepResult, ...]:
        """Return the step's results. An error that came before or after its own work replaces what went wrong in it."""
        if error is None:
            return tuple(results)
        failure = StepResult(text=step.text, status=error.status, message=str(error), resolved_by="plain")
        failure = self._record.masked(failure)
        if any((result.status, result.message) == (failure.status, failure.message) for result in results):
            return tuple(results)
        if not step.children:
            return (failure,)
        return (*(result for result in results if result.status in ("passed", "skipped")), failure)

    def _add_to_history(self, step: Step, allow: Sequence[str]) -> None:
        self.history += (step,)
        if allow and self.spec.journey:  # A journey that is saved from the history needs them too.
            allowed = tuple(dict.fromkeys((*self.spec.journey.allow, *allow)))
            self.spec = self.spec.model_copy(update={"journey": Journey(steps=(), allow=allowed)})

    def _watch_pending_work(self, screen: Screen) -> None:
        """Keep looking between calls while the last action has work pending.

        A run would see an error that comes late and goes again. The caller may take longer than that to think.
        """
        if self._has_pending_work(screen):
            self._watching = asyncio.create_task(self._watch(screen))

    async def _watch(self, screen: Screen) -> None:
        with suppress(TapproofError):  # The next call meets it too.
            async with self._queue.add_turn(self.reservation):
                while self._has_pending_work(screen) and len(self.reservation.turns) == 1 and not self._queue.closing:
                    await asyncio.sleep(WATCH_INTERVAL_SECONDS)
                    screen = await self._look()

    def _has_pending_work(self, screen: Screen) -> bool:
        session = self._session
        recent = session.now() - session.acted_at < min(self.spec.step_timeout, MAX_WATCH_SECONDS)
        return recent and session.effects.is_input and (bool(screen.busy) or screen.timer_due is not None)
