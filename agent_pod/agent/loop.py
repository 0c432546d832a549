"""The agent's loop, as a graph: the planner, then the executor and the device in turns, then the verifier."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Coroutine
from contextlib import AbstractAsyncContextManager
from typing import Any, Literal, NoReturn, TypedDict

from langgraph.graph import END, START, StateGraph

from agent_pod.agent.agent_context import AgentContext, needs_second_look
from agent_pod.agent.checkpoints import repeats_words
from agent_pod.agent.concurrency import started
from agent_pod.agent.executor import Executor
from agent_pod.agent.history import MAX_EVIDENCE_SCREENS
from agent_pod.agent.intents import (
    ActIntent,
    AssertIntent,
    DoneIntent,
    GiveUpIntent,
    HelpIntent,
    Intent,
    LookIntent,
    NoteIntent,
)
from agent_pod.agent.judge import Judgement, JudgeMode
from agent_pod.agent.observer import Observation
from agent_pod.context.claim_text import is_negative_claim
from agent_pod.context.trace import StepTrace
from protocol.errors import AppFault, TapproofError, Undecided
from skills.llm.transport import untraced

MAX_SEND_BACKS = 3

CheckpointStatus = Literal["passed", "failed", "unproven", "not_reached"]
_ON_DEVICE = ActIntent | LookIntent | NoteIntent | HelpIntent


class LoopState(TypedDict):
    """What passes from one node of the graph to the next."""

    intent: Intent | None
    passed: bool


class AgentLoop(ABC):
    """Works on one goal until it is verified. A subclass says how the work is reported.

    Only the user's own words pass or fail the app: the goal, or a checkpoint that they approved. If a checkpoint that a
    model wrote is false, the goal is judged with that screen among the evidence.
    """

    def __init__(self, context: AgentContext, goal: str, goal_claim: str) -> None:
        self.executor = Executor(context, goal, self._action_trace)
        self._context = context
        self._goal_claim = goal_claim
        self._checkpoints: dict[str, tuple[CheckpointStatus, str]] = {}  # Each with its reason, in order.
        self._approved: set[str] = set()
        self._verified_at: dict[str, int] = {}  # Positions in the history.
        self._refuted: dict[str, Judgement] = {}
        self._send_backs = 0
        self._begun: dict[str, tuple[Observation, asyncio.Task[Judgement]]] = {}  # Claims that are being judged.

    @abstractmethod
    def _action_trace(self, text: str, reason: str) -> AbstractAsyncContextManager[StepTrace]:
        """Report one action."""

    @abstractmethod
    def _check_trace(self, claim: str) -> AbstractAsyncContextManager[StepTrace]:
        """Report the judging of one claim."""

    @abstractmethod
    def _goal_error(self, judgement: Judgement) -> TapproofError:
        """The error for a goal that the executor called done and the verifier refuted."""

    async def run(self) -> None:
        """Returns only if the goal was verified."""
        graph = StateGraph(LoopState)
        graph.add_node("planner", self._plan)
        graph.add_node("executor", self._decide)
        graph.add_node("device", self._act)
        graph.add_node("verifier", self._verify)
        graph.add_edge(START, "planner")
        for node in ("planner", "executor", "device", "verifier"):
            graph.add_conditional_edges(node, _next_node)
        nodes = 3 * (self._context.spec.budgets.steps + MAX_SEND_BACKS) + 10  # Our own budgets always end a run first.
        with untraced():
            await graph.compile().ainvoke(LoopState(intent=None, passed=False), {"recursion_limit": nodes})

    async def _plan(self, state: LoopState) -> LoopState:
        """By default, the goal is the only checkpoint."""
        return state

    async def _decide(self, state: LoopState) -> LoopState:
        states = {
            claim: "verified" if claim in self._verified_at else "not true" if claim in self._refuted else "open"
            for claim in self._checkpoints
            if claim != self._goal_claim
        }
        return LoopState(intent=await self.executor.decide(states), passed=False)

    async def _act(self, state: LoopState) -> LoopState:
        if isinstance(intent := state["intent"], _ON_DEVICE):
            await self.executor.perform(intent)
        return LoopState(intent=None, passed=False)

    async def _verify(self, state: LoopState) -> LoopState:
        match state["intent"]:
            case AssertIntent(claims, then):
                for claim in claims:
                    if not await self._assert(claim):
                        break
                else:
                    return LoopState(intent=then, passed=False)
            case GiveUpIntent(reason):
                await self._give_up(reason)
            case DoneIntent(answer):
                return LoopState(intent=None, passed=await self._finish(answer))
        return LoopState(intent=None, passed=False)

    async def _assert(self, claim: str) -> bool:
        """Judge a claim on the current screen, and tell the executor. Returns whether it holds."""
        if claim not in self._refuted:  # A second try would be a second bet.
            await self._check(claim, limit=1)
        if claim in self._refuted:
            self.executor.tell(self._refuted[claim].message(f"Not true: {claim}"))
        elif claim in self._verified_at:
            self.executor.tell(f"Verified: {claim}")
        return claim in self._verified_at

    async def _finish(self, answer: str) -> bool:
        """Verify the open checkpoints and the goal. Returns False if the executor was sent back."""
        return await self._check_approved() and await self._check_rest(self._goal_claim)

    async def _check_rest(self, goal: str) -> bool:
        """Judge the model's own open checkpoints and the goal side by side, and report them in order."""
        context = self._context
        settled = {*self._verified_at, *self._refuted, self._goal_claim}
        claims = [claim for claim in self._checkpoints if claim not in settled]
        absence = any(map(is_negative_claim, (*claims, goal)))
        try:
            observation, mode = await context.observer.to_judge("auto", context.spec.step_timeout, absence)
        except Undecided:
            # Each tries again by itself, so that the trouble is reported under its step.
            return all([await self._check(claim) for claim in claims]) and await self._check_goal(goal)
        calls = {claim: self._judge_history(claim, observation, mode, whole=claim == goal) for claim in (*claims, goal)}
        async with started(calls.values()) as tasks:
            self._begun = {claim: (observation, task) for claim, task in zip(calls, tasks, strict=True)}
            try:
                for claim in claims:
                    # A refutation of the goal stands, whatever else is unproven: to drop it would be a second bet.
                    if not await self._check(claim) and (await tasks[-1]).verdict != "refuted":
                        return False
                return await self._check_goal(goal)
            finally:
                self._begun = {}

    async def _check_approved(self) -> bool:
        since = 0
        for claim in [text for text in self._checkpoints if text in self._approved]:
            # What was on screen before an earlier checkpoint was reached is no evidence for a later one.
            if claim not in self._verified_at and not await self._check(claim, since=since):
                return False
            since = max(since, self._verified_at.get(claim, 0))
        return True

    async def _check(self, claim: str, since: int = 0, limit: int = MAX_EVIDENCE_SCREENS) -> bool:
        """Judge a checkpoint. Returns False if the executor was sent back for evidence."""
        history = self.executor.history
        self._checkpoints.setdefault(claim, ("not_reached", ""))
        async with self._check_trace(claim) as trace:
            judgement = await self._judge(claim, trace, since, limit)
            self._verified_at.pop(claim, None)
            if judgement.verdict == "holds":
                self._mark(claim, "passed", judgement.reason)
                self._verified_at[claim] = history.add_verified(judgement.as_verified(claim))
            elif judgement.verdict == "unproven":
                self._mark(claim, "unproven", judgement.reason)
                self._send_back(claim, judgement, trace)
            elif claim in self._approved:
                raise AppFault(judgement.message(f"Not true: {claim}"))
            else:
                history.add_refuted(judgement.screen)
                self._refuted[claim] = judgement
                trace.skipped = True
                trace.message = judgement.message("Not true, but the model wrote this check, so it fails nothing")
                self._mark(claim, "unproven", trace.message)
        return judgement.verdict != "unproven"

    async def _check_goal(self, claim: str) -> bool:
        async with self._check_trace(self._goal_claim) as trace:
            judgement = await self._judge(claim, trace, whole=True)
            if judgement.verdict == "refuted":
                raise self._refuted_checkpoint_error() or self._goal_error(judgement)
            if judgement.verdict == "unproven":
                self._mark(self._goal_claim, "unproven", judgement.reason)
                self._send_back(self._goal_claim, judgement, trace)
                return False
            for checkpoint, refutation in self._refuted.items():
                if self._is_asked_for(checkpoint):
                    doubt = f"The model found it all done, but also that this is not true: {checkpoint}"
                    raise Undecided(refutation.message(doubt), "Write what you expect as a check of its own.")
            self._mark(self._goal_claim, "passed", judgement.reason)
            return True

    def _is_asked_for(self, checkpoint: str) -> bool:
        context = self._context
        written = context.for_model(f"{self.executor.goal}\n{context.spec.context}")
        return repeats_words(context.for_model(checkpoint), written)

    async def _give_up(self, reason: str) -> NoReturn:
        """End an attempt that the executor gave up. It fails only if the screens refute the user's goal."""
        async with self._check_trace(self._goal_claim) as trace:
            # A screen that never loads may be the very defect, so it is judged as it is.
            observation = await self._context.observer.settled(self._context.spec.step_timeout)
            judgement = await self._judge_history(self._goal_claim, observation, "auto", whole=True)
            judgement.show_in(trace)
            if judgement.verdict == "refuted":
                blocked = AppFault(judgement.message("The app kept this from being done"), cause="blocked")
                raise self._refuted_checkpoint_error() or blocked
            raise Undecided(
                f"The agent gave up, and the screens do not show that the app is at fault. {reason}",
                "Say more in the task, or add a playbook page.",
                cause="stuck",
            )

    def _refuted_checkpoint_error(self) -> AppFault | None:
        """Once the goal is refuted too, the checkpoints that were false count, and the last says most."""
        error = None
        for claim, judgement in self._refuted.items():
            self._mark(claim, "failed", judgement.reason)
            error = AppFault(judgement.message(f"Not true: {claim}"))
        return error

    async def _judge(
        self, claim: str, trace: StepTrace, since: int = 0, limit: int = MAX_EVIDENCE_SCREENS, whole: bool = False
    ) -> Judgement:
        """Judge a claim on the screens from `since` to the current one. Set `whole` if it is the goal itself."""
        context = self._context
        absence = is_negative_claim(claim)
        while True:
            judging: Awaitable[Judgement]
            if claim in self._begun:
                observation, judging = self._begun.pop(claim)
            else:
                try:
                    observation, mode = await context.observer.to_judge("auto", context.spec.step_timeout, absence)
                except Undecided as unstable:
                    if unstable.cause != "unproven":
                        raise
                    return Judgement("unproven", unstable.message, context.model_view(await context.session.screen()))
                judging = self._judge_history(claim, observation, mode, since, limit, whole)
            trace.screen = observation.evidence.screen
            judgement = await judging
            judgement.show_in(trace)
            if absence or not needs_second_look(judgement, observation):
                return judgement
            absence = True

    def _judge_history(
        self,
        claim: str,
        latest: Observation,
        mode: JudgeMode,
        since: int = 0,
        limit: int = MAX_EVIDENCE_SCREENS,
        whole: bool = False,
    ) -> Coroutine[Any, Any, Judgement]:
        """Begin to judge a claim on the history as it is now."""
        self.executor.add_to_history(latest)
        history = self.executor.history
        verified = [self._context.for_model(claim) for claim in self._verified_at] if whole else None
        decisive = claim in self._approved or claim not in self._checkpoints or whole
        return self._context.judge_screens(claim, history.evidence_screens(since, limit), mode, verified, decisive)

    def _send_back(self, claim: str, judgement: Judgement, trace: StepTrace) -> None:
        """Ask the executor for evidence of an unproven claim. Raises Undecided after too many times."""
        self._send_backs += 1
        if self._send_backs > MAX_SEND_BACKS:
            raise Undecided(judgement.message(f"Could not prove: {claim}"), "Say where it can be seen.")
        trace.skipped = True
        trace.message = f"Not proven yet. {judgement.reason}"
        self.executor.tell(
            f"Not proven yet: {claim}",
            f"The verifier needs evidence: {judgement.reason}\n"
            "Finish any step that is missing and bring the evidence on screen. Do not repeat what is done.",
        )

    def _mark(self, claim: str, status: CheckpointStatus, reason: str = "") -> None:
        """Note a checkpoint's state. An assertion of the executor's becomes one too, so it cannot be dropped."""
        self._checkpoints[claim] = status, reason


def _next_node(state: LoopState) -> str:
    if state["passed"]:
        return END
    if state["intent"] is None:
        return "executor"
    return "device" if isinstance(state["intent"], _ON_DEVICE) else "verifier"
