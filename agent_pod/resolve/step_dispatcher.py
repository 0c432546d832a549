"""Sends each step to the code that runs it, and notes the outcome for the lock."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.run_record import RunRecord
from agent_pod.context.settling import fault_or_interruption
from agent_pod.context.step_text import StepText
from agent_pod.context.trace import StepTrace
from agent_pod.replay.recording_store import RecordedParts, RecordingStore
from agent_pod.replay.step_context import StepContext
from agent_pod.resolve.audit_steps import AuditSteps
from agent_pod.resolve.step_resolver import StepResolver, has_unquoted_target, unquoted_targets
from agent_pod.steps.actionability import TargetMissing
from agent_pod.steps.dispatch import run_plain_step
from agent_pod.steps.evidence import refuse_canvas, refuse_unmarked_control
from agent_pod.steps.readings import choose_reading
from formats.grammar import as_claim
from formats.validation import MODEL_REMEDY
from protocol.errors import AppFault, BadInput
from protocol.journey import Step
from protocol.maestro_steps import MaestroScreenshot
from protocol.steps import (
    AiAction,
    AiCheck,
    AuditCheck,
    Command,
    CompoundStep,
    EitherStep,
    PlainAction,
    PlainCheck,
    WaitForStep,
)

if TYPE_CHECKING:
    from agent_pod.agent.agent import Agent
    from agent_pod.matching.matcher import LocalMatcher


@dataclass(frozen=True)
class StepDispatcher:
    """Runs literal steps and audits itself, and gives any other step to a StepResolver."""

    session: DeviceSession
    record: RunRecord
    recordings: RecordingStore
    agent: "Callable[[], Agent] | None"  # None if no model is set. It is called only once a step needs the model.
    matcher: "LocalMatcher | None"
    frozen: bool
    audits: AuditSteps | None = None  # None on a lease.

    async def run(self, step: Step, command: Command, trace: StepTrace, timeout: float, optional: bool) -> None:
        """Run one step. `optional` means that the journey goes on, or tries again, if it fails."""
        trace.resolved_by = "plain"
        if isinstance(command, AuditCheck):
            await (self.audits or AuditSteps(self.session, self.record)).check(command, trace, timeout)
            return
        if isinstance(command, MaestroScreenshot) and self.audits:
            await self.audits.take_screenshot(command, trace, timeout)
            return
        if self.audits and self.audits.auto_audit and not isinstance(command, PlainCheck | AiCheck | WaitForStep):
            await self.audits.auto_audit.before_step(timeout)
        step_text = StepText(step.text, self.session.variables, self.session.secrets)
        recorded = self.recordings.get(step, step_text)
        if isinstance(command, EitherStep) and not recorded:
            command = await choose_reading(self.session, command, timeout)
        if not isinstance(command, AiAction | AiCheck):
            command = self._for_model(step, command, recorded) or command
        if not isinstance(command, AiAction | AiCheck) and not has_unquoted_target(command):
            await self._run_quoted(command, trace, timeout, optional)
            return
        context = StepContext(self.session, self.record, trace, timeout, step_text)
        resolver = StepResolver(context, recorded, self.agent, self.matcher, self.frozen, optional)
        try:
            if isinstance(command, AiAction):
                parts = await resolver.ai_action(command.text)
            elif isinstance(command, AiCheck):
                parts = await resolver.ai_check(command)
            elif isinstance(command, PlainCheck | WaitForStep):
                parts = await resolver.unquoted_check(command)
            else:
                parts = await resolver.unquoted_action(command)
        except AppFault as fault:
            raise fault_or_interruption(self.session, fault) from None
        self.recordings.add(step, parts, step_text)

    async def extract_text(self, query: str, trace: StepTrace, timeout: float) -> str:
        if self.agent is None:
            raise BadInput("extractTextWithAI needs a model, and none is set.", f"{MODEL_REMEDY}.")
        return await self.agent().extract_text(query, trace, timeout)

    async def _run_quoted(
        self, command: PlainAction | PlainCheck, trace: StepTrace, timeout: float, optional: bool
    ) -> None:
        """What is quoted is never matched or healed."""
        try:
            await run_plain_step(self.session, command, trace, timeout)
        except TargetMissing as missing:
            if trace.screen and missing.target.text and not optional:
                refuse_canvas(trace.screen, str(missing.target))
                refuse_unmarked_control(trace.screen, missing.target)
            raise

    def _for_model(
        self, step: Step, command: PlainAction | PlainCheck, recorded: RecordedParts
    ) -> AiAction | AiCheck | None:
        """The step in free words, if its whole sentence is recorded, or is one for the model to record.

        A recording of a fully quoted step was made before the grammar knew its sentence, and it keeps that meaning.
        """
        if unquoted_targets(command) or not (recorded or (self.agent and has_unquoted_target(command))):
            return None
        parts = command.parts if isinstance(command, CompoundStep) else (command,)
        return as_claim(step.text) if all(isinstance(part, PlainCheck) for part in parts) else AiAction(text=step.text)
