"""Executes a journey's control flow: order, branches, loops, retries and variables."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext, suppress

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.run_record import RunRecord
from agent_pod.context.settling import wait_for_last_action
from agent_pod.context.trace import StepTrace
from agent_pod.resolve.step_dispatcher import StepDispatcher
from agent_pod.runner.video import FlowRecordings
from agent_pod.steps.conditions import evaluate_condition
from agent_pod.steps.css import track_css
from agent_pod.steps.scripts import assert_true, bind_scripts, refuse_empty_selector, run_script
from agent_pod.steps.variables import send_request, set_variable
from formats.maestro.values import read_retries, read_seconds, read_times
from formats.secrets import looks_secret
from formats.variables import fill, variable_names
from protocol.errors import AppFault, BadInput, Cause, TapproofError
from protocol.journey import AssertTrue, Group, HttpRequest, Loop, Retry, RunScript, SetVariable, Step, StepCondition
from protocol.maestro_steps import MaestroRecording

# What an optional or retried step may get past. A crash is not among them, nor is anything that blames the set-up.
SKIPPABLE_CAUSES: tuple[Cause, ...] = ("target_missing", "check_failed", "blocked", "input_rejected")


class JourneyExecutor:
    """Runs a journey's steps, and hands each action or check to the dispatcher."""

    def __init__(
        self,
        session: DeviceSession,
        record: RunRecord,
        dispatcher: StepDispatcher,
        timeout: float,
        videos: FlowRecordings | None = None,
    ) -> None:
        self._videos = videos
        self._session = session
        self._record = record
        self._dispatcher = dispatcher
        self._timeout = timeout
        self.around_step: Callable[[Step], AbstractAsyncContextManager[None]] = lambda _: nullcontext()

    async def run_steps(self, steps: Sequence[Step], timeout: float | None = None, optional: bool = False) -> bool:
        """Run steps until one fails, and record the rest as skipped.

        Returns False if an `optional` run stopped early.
        """
        remaining = list(reversed(steps))
        try:
            while remaining:
                step = remaining.pop()
                done = await self._step(step, step.timeout or timeout or self._timeout, optional or step.optional)
                if not done and not step.optional:
                    return False
            return True
        finally:
            for step in reversed(remaining):
                self._record.add_skipped_step(step.text, step.origin)

    async def _step(self, step: Step, timeout: float, optional: bool) -> bool:
        self._session.maestro = step.maestro
        match command := step.command:
            case Group():
                taken = command.when is None or await self._decide(step, command.when, timeout)
                if not taken and step.maestro:  # Its env may need what only that branch has.
                    return True
                await self._bind_block(step)
                with self._scope(command, step):
                    done = await self._group(command, taken, timeout, optional)
                    if command.allow:  # What its last action brings about is still allowed.
                        await wait_for_last_action(self._session, timeout)
                    return done
            case Loop():
                await self._bind_block(step)
                return await self._loop(step, command, timeout, optional)
            case Retry():
                await self._bind_block(step)
                retries = (
                    self._count(step, command.retries_from, read_retries) if command.retries_from else command.retries
                )
                for attempt in range(retries + 1):
                    if await self.run_steps(command.steps, timeout, optional or attempt < retries):
                        self._record.flaky |= attempt > 0
                        return True
                return False
        async with self._record.step(step.text, step.origin) as trace:
            try:
                await self._do(step, trace, timeout, optional)
            except TapproofError as error:
                if not optional or error.cause not in SKIPPABLE_CAUSES:
                    raise
                trace.skipped = True
                trace.message = f"Left out, as the journey allows. {error}"
        return not trace.skipped

    async def _bind_block(self, step: Step) -> None:
        """Evaluate the scripts of a step that holds others. That is reported as a step, since it can go wrong."""
        if step.scripts:
            text = ", ".join(f"${{{' '.join(source.split())}}}" for source in step.scripts.values())
            async with self._record.step(f"Evaluate {text}", step.origin) as trace:
                trace.resolved_by = "plain"
                await bind_scripts(self._session, step, trace)

    def _count(self, step: Step, template: str, read: Callable[[str], int]) -> int:
        try:
            return read(fill(template, self._session.variables))
        except BadInput as error:
            raise BadInput(f"{step.origin}: {error.message}", error.remedy) from None

    async def _group(self, group: Group, taken: bool, timeout: float, optional: bool) -> bool:
        try:
            done = await self.run_steps(group.steps if taken else group.otherwise, timeout, optional)
        except TapproofError as error:
            with suppress(TapproofError):  # The first failure is the verdict.
                await self.run_steps(group.teardown if error.cause != "device_lost" else (), timeout)
            raise
        return await self.run_steps(group.teardown, timeout, optional) and done

    async def _do(self, step: Step, trace: StepTrace, timeout: float, optional: bool) -> None:
        trace.resolved_by = "plain"
        if step.scripts:
            await bind_scripts(self._session, step, trace)
        if step.maestro:
            refuse_empty_selector(self._session, step)
            await track_css(self._session, step.command, timeout)
        if step.timeout_from:
            timeout = read_seconds(fill(step.timeout_from, self._session.variables))
        match command := step.command:
            case RunScript():
                await run_script(self._session, command, trace)
            case AssertTrue():
                assert_true(self._session, command, trace)
            case SetVariable():
                await set_variable(self._session, command, trace, timeout, self._dispatcher.extract_text)
                self._record.note_variable_set(step)
            case MaestroRecording(name=name) if self._videos:
                await (self._videos.stop() if name is None else self._videos.start(fill(name, self._session.variables)))
            case HttpRequest():
                await send_request(self._session, command, None, trace, timeout)
            case _:
                assert not isinstance(command, Group | Loop | Retry)
                async with self.around_step(step):
                    await self._dispatcher.run(step, command, trace, timeout, optional)

    async def _decide(self, step: Step, condition: StepCondition, timeout: float, must_end: int | None = None) -> bool:
        """Evaluate a condition. It is reported as a step, to show why a branch was taken, but is not a check."""
        async with self._record.step(step.text, step.origin) as trace:
            trace.resolved_by = "plain"
            answer = await evaluate_condition(self._session, condition, trace, timeout)
            trace.message = "Its steps are run." if answer else "Its steps are passed over."
            if answer and must_end is not None:
                raise AppFault(f"Expected the loop to end within {must_end} rounds, but it did not.")
        return answer

    async def _loop(self, step: Step, loop: Loop, timeout: float, optional: bool) -> bool:
        times = self._count(step, loop.times_from, read_times) if loop.times_from else loop.times
        rounds = 0
        while rounds != times:
            must_end = loop.limit if rounds == loop.limit and times is None else None
            if loop.while_ and not await self._decide(step, loop.while_, timeout, must_end):
                break
            if not await self.run_steps(loop.steps, timeout, optional):
                return False
            rounds += 1
        return True

    @contextmanager
    def _scope(self, group: Group, step: Step) -> Iterator[None]:
        """Set a sub-journey's parameters and `allow` while it runs. Variables that its steps set are kept."""
        variables = self._session.variables
        outer = dict(self._session.variables)
        local = {name: fill(value, outer) for name, value in group.env.items()}
        for name, value in group.defaults.items():
            if name not in outer | local:
                local[name] = fill(value, outer | local)
        for name, written in group.env.items():
            if looks_secret(name) and step.scripts.keys() & variable_names(written):
                self._session.redact.add_secret(name, local[name])
        variables |= local
        allowed = self._session.allowed
        self._session.allowed = (*allowed, *group.allow)
        try:
            yield
        finally:
            self._session.allowed = allowed
            for name in local:
                del variables[name]
            variables |= {name: outer[name] for name in local if name in outer}
