"""Carries out one step by the cheapest way that is certain, and notes how for the lock."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agent_pod.replay.book import Book
from agent_pod.replay.stage import Stage
from agent_pod.replay.wording import Wording
from agent_pod.run.inspections import Inspections
from agent_pod.run.ladder import Ladder, loose_targets
from agent_pod.run.record import RunRecord
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.plain import carry_out
from agent_pod.steps.trace import Trace
from protocol.journey import Step
from protocol.steps import Claim, Command, Errand, Inspection, PlainCheck, WaitFor

if TYPE_CHECKING:
    from agent_pod.agent.agent import Agent
    from agent_pod.match.matcher import Matcher


@dataclass(frozen=True)
class Resolver:
    pilot: Pilot
    record: RunRecord
    book: Book
    agent: "Callable[[], Agent] | None"  # None if no model is set. It is called only once a step needs the model.
    matcher: "Matcher | None"
    frozen: bool
    inspections: Inspections | None = None  # None on a lease.

    async def resolve(self, step: Step, command: Command, trace: Trace, timeout: float, optional: bool) -> None:
        """`optional` if the journey goes on, or tries again, should the step fail."""
        trace.resolved_by = "plain"
        if isinstance(command, Inspection):
            await (self.inspections or Inspections(self.pilot, self.record)).check(command, trace, timeout)
            return
        if self.inspections and self.inspections.rounds and not isinstance(command, PlainCheck | Claim | WaitFor):
            await self.inspections.rounds.before_step(timeout)
        if not isinstance(command, Errand | Claim) and not loose_targets(command):
            await carry_out(self.pilot, command, trace, timeout)  # What is quoted is never matched or healed.
            return
        wording = Wording(step.text, self.pilot.variables, self.pilot.secrets)
        stage = Stage(self.pilot, self.record, trace, timeout, wording)
        ladder = Ladder(stage, self.book.recorded(step, wording), self.agent, self.matcher, self.frozen, optional)
        if isinstance(command, Errand):
            parts = await ladder.errand(command.text)
        elif isinstance(command, Claim):
            parts = await ladder.claim(command)
        elif isinstance(command, PlainCheck | WaitFor):
            parts = await ladder.loose_check(command)
        else:
            parts = await ladder.loose_action(command)
        self.book.passed(step, parts, wording)
