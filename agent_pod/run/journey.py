"""Walks a journey: its order, branches, loops and variables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from agent_pod.run.record import RunRecord
from agent_pod.run.resolver import Resolver
from agent_pod.steps.conditions import holds
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.trace import Trace
from agent_pod.steps.values import call, set_variable
from protocol.errors import AppFault, Cause, TapproofError
from protocol.journey import Condition, Group, Loop, Request, Retry, SetVariable, Step
from protocol.variables import fill

# What an optional or retried step may get past. A crash is not among them, nor is anything that blames the set-up.
FORGIVABLE: tuple[Cause, ...] = ("target_missing", "check_failed", "blocked", "input_rejected")


class Walker:
    def __init__(self, pilot: Pilot, record: RunRecord, resolver: Resolver, timeout: float) -> None:
        self._pilot, self._record, self._resolver, self._timeout = pilot, record, resolver, timeout

    async def walk(self, steps: Sequence[Step], timeout: float | None = None, optional: bool = False) -> bool:
        """The first failure stops it, and the rest are recorded as skipped. False if it was `optional` and did."""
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
                self._record.skip(step.text, step.origin)

    async def _step(self, step: Step, timeout: float, optional: bool) -> bool:
        match command := step.command:
            case Group():
                taken = command.when is None or await self._decide(step, command.when, timeout)
                with self._scope(command):
                    return await self._group(command, taken, timeout, optional)
            case Loop():
                return await self._loop(step, command, timeout, optional)
            case Retry():
                for attempt in range(command.retries + 1):
                    if await self.walk(command.steps, timeout, optional or attempt < command.retries):
                        self._record.flaky |= attempt > 0
                        return True
                return False
        async with self._record.step(step.text, step.origin) as trace:
            try:
                await self._do(step, trace, timeout, optional)
            except TapproofError as error:
                if not optional or error.cause not in FORGIVABLE:
                    raise
                trace.skipped, trace.message = True, f"Left out, as the journey allows. {error}"
        return not trace.skipped

    async def _group(self, group: Group, taken: bool, timeout: float, optional: bool) -> bool:
        try:
            done = await self.walk(group.steps if taken else group.otherwise, timeout, optional)
        except TapproofError as error:
            with suppress(TapproofError):  # The first failure is the verdict.
                await self.walk(group.teardown if error.cause != "device_lost" else (), timeout)
            raise
        return await self.walk(group.teardown, timeout, optional) and done

    async def _do(self, step: Step, trace: Trace, timeout: float, optional: bool) -> None:
        trace.resolved_by = "plain"
        match command := step.command:
            case SetVariable():
                await set_variable(self._pilot, command, trace, timeout)
            case Request():
                await call(self._pilot, command, None, trace, timeout)
            case _:
                assert not isinstance(command, Group | Loop | Retry)
                await self._resolver.resolve(step, command, trace, timeout, optional)

    async def _decide(self, step: Step, condition: Condition, timeout: float, must_end: int | None = None) -> bool:
        """It shows as a step, so that a report says why a branch was taken. It is no check: it cannot fail."""
        async with self._record.step(step.text, step.origin) as trace:
            trace.resolved_by = "plain"
            answer = await holds(self._pilot, condition, trace, timeout)
            trace.message = "Its steps are run." if answer else "Its steps are passed over."
            if answer and must_end is not None:
                raise AppFault(f"Expected the loop to end within {must_end} rounds, but it did not.")
        return answer

    async def _loop(self, step: Step, loop: Loop, timeout: float, optional: bool) -> bool:
        rounds = 0
        while rounds != loop.times:
            must_end = loop.limit if rounds == loop.limit and loop.times is None else None
            if loop.while_ and not await self._decide(step, loop.while_, timeout, must_end):
                break
            if not await self.walk(loop.steps, timeout, optional):
                return False
            rounds += 1
        return True

    @contextmanager
    def _scope(self, group: Group) -> Iterator[None]:
        """Parameters end with the sub-journey. What its steps set lives on, as its result."""
        variables, outer = self._pilot.variables, dict(self._pilot.variables)
        local = {name: fill(value, outer) for name, value in group.env.items()}
        for name, value in group.defaults.items():
            if name not in outer | local:
                local[name] = fill(value, outer | local)
        variables |= local
        try:
            yield
        finally:
            for name in local:
                del variables[name]
            variables |= {name: outer[name] for name in local if name in outer}
