"""Carries out one step by the cheapest way that is certain."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from agent_pod.steps.pilot import Pilot
from agent_pod.steps.plain import carry_out
from agent_pod.steps.reach import TargetMissing
from agent_pod.steps.trace import Trace
from protocol.journey import Step
from protocol.steps import Claim, Command, Errand, PlainAction, PlainCheck

if TYPE_CHECKING:
    from agent_pod.agent.agent import Agent


class Resolver:
    def __init__(self, pilot: Pilot, agent: "Callable[[], Agent] | None") -> None:
        """`agent` is None if no model is set. It is called only once a step needs the model."""
        self._pilot, self._agent = pilot, agent

    async def resolve(self, step: Step, command: Command, trace: Trace, timeout: float) -> None:
        match command:
            case Errand(text=text):
                await self._model(trace).do(text, trace)
            case Claim():
                await self._model(trace).judge(command, trace, timeout)
            case _:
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
