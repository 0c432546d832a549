"""Walks a journey, carrying out each step by the cheapest way that is certain."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from agent_pod.run.record import RunRecord
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.plain import carry_out
from agent_pod.steps.reach import TargetMissing
from agent_pod.steps.trace import Trace
from protocol.errors import TapproofError
from protocol.steps import Claim, Errand, PlainAction, PlainCheck, Step

if TYPE_CHECKING:
    from agent_pod.agent.agent import Agent


class Walker:
    def __init__(self, pilot: Pilot, record: RunRecord, agent: "Callable[[], Agent] | None", timeout: float) -> None:
        """`agent` is None if no model is set. It is called only once a step needs the model."""
        self._pilot, self._record, self._agent, self._timeout = pilot, record, agent, timeout

    async def walk(self, steps: Sequence[Step]) -> None:
        """The first failure stops it, and the steps after that are recorded as skipped."""
        remaining = list(reversed(steps))
        try:
            while remaining:
                await self._step(remaining.pop())
        finally:
            for step in reversed(remaining):
                self._record.skip(step.text, step.origin)

    async def _step(self, step: Step) -> None:
        async with self._record.step(step.text, step.origin) as trace:
            try:
                await self._resolve(step, trace, step.timeout or self._timeout)
            except TapproofError as error:
                if not step.optional or error.cause not in ("target_missing", "check_failed", "blocked"):
                    raise
                trace.skipped, trace.message = True, f"Optional, and left out. {error}"

    async def _resolve(self, step: Step, trace: Trace, timeout: float) -> None:
        match step.command:
            case Errand(text=text):
                await self._model(trace).do(text, trace)
            case Claim() as claim:
                await self._model(trace).judge(claim, trace, timeout)
            case command:
                trace.resolved_by = "plain"
                await self._plain(command, trace, timeout)

    def _model(self, trace: Trace) -> "Agent":
        assert self._agent, "a step that needs a model is refused before the run begins"
        trace.resolved_by = "model"
        return self._agent()

    async def _plain(self, command: PlainAction | PlainCheck, trace: Trace, timeout: float) -> None:
        try:
            await carry_out(self._pilot, command, trace, timeout)
        except TargetMissing as missing:
            if missing.target.literal or self._agent is None:
                raise
            # The words were not quoted, so they may describe the thing and not spell it.
            trace.evidence = ()
            if isinstance(command, PlainCheck):
                await self._model(trace).judge(Claim(text=str(command).removeprefix("Verify ")), trace, timeout)
            else:
                await self._model(trace).do(str(command), trace)
