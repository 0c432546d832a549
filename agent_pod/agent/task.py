"""A whole run in free words, with a plan of checkpoints and perhaps a reply."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agent_pod.agent.agent_context import AgentContext
from agent_pod.agent.concurrency import started
from agent_pod.agent.judge import Judgement
from agent_pod.agent.loop import AgentLoop, CheckpointStatus, LoopState
from agent_pod.context.trace import StepTrace
from protocol.errors import AppFault, ModelError, TapproofError, Undecided
from protocol.result import Checkpoint
from skills.roles.planner import PlannerAnswer, executor_may_plan, plan_task

_QUESTION = re.compile(r"\?|\b(show me|tell me|describe|what|how many|how much)\b", re.IGNORECASE)


class AgentTask(AgentLoop):
    """The agent's loop for a task. Each action and each check is a step of the run."""

    def __init__(self, context: AgentContext, text: str) -> None:
        super().__init__(context, text, f"This task was carried out, and all that it expects is so: {text}")

    async def _plan(self, state: LoopState) -> LoopState:
        """Plan, while the executor chooses its first actions. Those need no checkpoint."""
        context = self._context
        approved = [text.strip() for text in context.spec.checkpoints]
        self._approved.update(approved)
        for claim in (*approved, self._goal_claim):
            self._mark(claim, "not_reached")
        if executor_may_plan(context.client.settings):
            self.executor.wants_plan = True
            state = await self._decide(state)
            plan = self.executor.plan or await self._ask_planner()
        else:
            async with started([self._ask_planner()]) as [planning]:
                state = await self._decide(state)
                plan = await planning
        self.executor.wants_answer = plan.question if plan else bool(_QUESTION.search(self.executor.goal))
        # Beside a plan that a person approved, the planner only says whether the task is a question.
        if plan and not approved:
            # If no checkpoint is in the user's words, the last is kept: that is the end result.
            for claim in list(filter(self._is_asked_for, plan.checkpoints)) or plan.checkpoints[-1:]:
                self._mark(claim, "not_reached")
        context.record.add_plan(tuple(checkpoint.text for checkpoint in context.record.checkpoints))
        return state

    async def _ask_planner(self) -> PlannerAnswer | None:
        """Ask for the plan in a call of its own. None if the model gives none."""
        context = self._context
        context.start_turn("Plan", None)
        try:
            return await plan_task(context.client, self.executor.goal, context.spec.context)
        except ModelError:
            return None

    async def _finish(self, answer: str) -> bool:
        if not self.executor.wants_answer:
            return await super()._finish(answer)
        if not answer:
            self._context.budget.spend_step()
            self.executor.tell("Done, but with no reply", "The user wants a reply: give it as done's text.")
            return False
        goal_claim = f'{self._goal_claim} (The tester replied: "{_unquoted(answer)}")'
        return await self._check_approved() and await self._check_answer(answer) and await self._check_rest(goal_claim)

    async def _check_answer(self, answer: str) -> bool:
        claim = f'The screens bear out this reply to the request ("{_unquoted(self.executor.goal)}"): {answer}'
        async with self._model_step(f"Verify the reply: {answer}") as trace:
            trace.proof = "judged"
            judgement = await self._judge(claim, trace)
            if judgement.verdict == "refuted":  # That is the model's fault, not the app's.
                raise Undecided(f"The screens contradict the model's reply. {judgement.reason}")
            if judgement.verdict == "unproven":
                self._send_back(f"your reply, {answer}", judgement, trace)
                return False
        self._context.record.answer = self._context.for_model(answer)
        return True

    def _goal_error(self, judgement: Judgement) -> TapproofError:
        return AppFault(judgement.message("The app did not do what the task expects"))

    def _mark(self, claim: str, status: CheckpointStatus, reason: str = "") -> None:
        super()._mark(claim, status, reason)
        goal_last = sorted(self._checkpoints.items(), key=lambda item: item[0] == self._goal_claim)
        self._context.record.checkpoints = tuple(
            Checkpoint(text=self.executor.goal if text == self._goal_claim else text, status=state, reason=why)
            for text, (state, why) in goal_last
        )

    @asynccontextmanager
    async def _model_step(self, text: str) -> AsyncIterator[StepTrace]:
        async with self._context.record.step(text) as trace:
            trace.resolved_by = "model"
            yield trace

    @asynccontextmanager
    async def _action_trace(self, text: str, reason: str) -> AsyncIterator[StepTrace]:
        async with self._model_step(text) as trace:
            trace.message = reason
            yield trace

    @asynccontextmanager
    async def _check_trace(self, claim: str) -> AsyncIterator[StepTrace]:
        text = f"Verify the task: {self.executor.goal}" if claim == self._goal_claim else f"Verify that {claim}"
        async with self._model_step(text) as trace:
            trace.proof = "judged"
            try:
                yield trace
            except (AppFault, Undecided) as error:
                self._mark(claim, "failed" if isinstance(error, AppFault) else "unproven", error.message)
                raise


def _unquoted(text: str) -> str:
    """The text made fit to stand between quotation marks, where its numbers are not taken for a part of the claim."""
    return re.sub(r'["“”]', "'", text)
