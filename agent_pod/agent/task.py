"""A free-form task, as a graph: planner, then executor and device in turns, then verifier."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal, TypedDict

from langgraph.graph import END, START, StateGraph

from agent_pod.agent.drive import Drive
from agent_pod.agent.intents import Act, AskForHelp, Assert, Done, GiveUp, Intent, Note
from agent_pod.agent.judge import Judgement
from agent_pod.agent.kit import Kit
from agent_pod.agent.trail import EXHIBITS_LIMIT
from agent_pod.agent.verifying import SEND_BACKS, Verifier
from agent_pod.steps.trace import Trace
from protocol.errors import AppFault, ModelError, Undecided
from protocol.result import Checkpoint
from protocol.view import render
from skills.roles.planner import plan
from skills.wire import untraced

_QUESTION = re.compile(r"\?|\b(show me|tell me|describe|what|how many|how much)\b", re.IGNORECASE)


class Turn(TypedDict):
    intent: Intent | None
    passed: bool


class Task:
    def __init__(self, kit: Kit, text: str) -> None:
        self.drive = Drive(kit, text, self._as_step)
        self._kit = kit
        self._verifier = Verifier(kit, self.drive)
        self._whole = f"This task was carried out, and all that it expects is so: {text}"
        self._checkpoints: dict[str, Checkpoint] = {}
        self._verified_at: dict[str, int] = {}  # Positions on the trail.

    async def run(self) -> None:
        graph = StateGraph(Turn)
        graph.add_node("planner", self._plan)
        graph.add_node("executor", self._decide)
        graph.add_node("device", self._act)
        graph.add_node("verifier", self._verify)
        graph.add_edge(START, "planner")
        graph.add_edge("planner", "executor")
        graph.add_conditional_edges(
            "executor", lambda turn: "device" if isinstance(turn["intent"], Act | Note | AskForHelp) else "verifier"
        )
        graph.add_edge("device", "executor")
        graph.add_conditional_edges("verifier", lambda turn: END if turn["passed"] else "executor")
        nodes = 2 * (self._kit.spec.budgets.steps + SEND_BACKS) + 10  # Our own budgets always end a run first.
        with untraced():
            await graph.compile().ainvoke(Turn(intent=None, passed=False), {"recursion_limit": nodes})

    async def _plan(self, state: Turn) -> Turn:
        kit = self._kit
        shown = kit.shown(await self.drive.see())
        kit.turn("Plan", shown)
        try:
            planned = await plan(kit.client, self.drive.goal, kit.spec.context, kit.device, render(shown))
            texts, self.drive.wants_answer = planned.checkpoints, planned.question
        except ModelError:
            texts, self.drive.wants_answer = (), bool(_QUESTION.search(self.drive.goal))
        # Beside a plan that a person approved, the planner only says whether the task is a question.
        for text in (*(map(str.strip, kit.spec.checkpoints) if kit.spec.checkpoints else texts), self._whole):
            self._mark(text, "not_reached")
        kit.record.planned(tuple(checkpoint.text for checkpoint in kit.record.checkpoints))
        return state

    async def _decide(self, state: Turn) -> Turn:
        checkpoints = {text: text in self._verified_at for text in self._checkpoints if text != self._whole}
        return Turn(intent=await self.drive.decide(checkpoints), passed=False)

    async def _act(self, state: Turn) -> Turn:
        if isinstance(intent := state["intent"], Act | Note | AskForHelp):
            await self.drive.perform(intent)
        return state

    async def _verify(self, state: Turn) -> Turn:
        match state["intent"]:
            case Assert(claim):
                if await self._check(claim, limit=1):
                    self.drive.tell(f"Verified: {claim}")
            case GiveUp(reason):
                async with self._as_check(self._whole) as trace:
                    await self._verifier.blame(self._whole, reason, trace)
            case Done(answer):
                return Turn(intent=None, passed=await self._finish(answer))
        return state

    async def _finish(self, answer: str) -> bool:
        since = 0
        for claim in [text for text in self._checkpoints if text != self._whole]:
            # What was on screen before an earlier checkpoint was reached is no evidence for a later one.
            if claim not in self._verified_at and not await self._check(claim, since=since):
                return False
            since = max(since, self._verified_at[claim])
        if answer and not await self._check_answer(answer):
            return False
        async with self._as_check(self._whole) as trace:
            claim = self._whole + f' (The tester replied: "{_unquoted(answer)}")' * bool(answer)
            judgement = await self._verifier.weigh(claim, trace, whole=True)
            return self._settle(self._whole, judgement, trace)

    async def _check(self, claim: str, since: int = 0, limit: int = EXHIBITS_LIMIT) -> bool:
        async with self._as_check(claim) as trace:
            judgement = await self._verifier.weigh(claim, trace, since, limit)
            if holds := self._settle(claim, judgement, trace):
                self._verified_at[claim] = self.drive.trail.verified(judgement.ruling(claim))
            return holds

    async def _check_answer(self, answer: str) -> bool:
        claim = f'The screens bear out this reply to the request ("{_unquoted(self.drive.goal)}"): {answer}'
        async with self._kit.record.step(f"Verify the reply: {answer}") as trace:
            trace.resolved_by, trace.proof = "model", "judged"
            judgement = await self._verifier.weigh(claim, trace)
            if judgement.verdict == "refuted":  # That is the model's fault, not the app's.
                raise Undecided(f"The screens contradict the model's reply. {judgement.reason}")
            if judgement.verdict == "unproven":
                self._verifier.send_back(f"your reply, {answer}", judgement, trace)
                return False
        self._kit.record.answer = self._kit.spelled(answer)
        return True

    def _settle(self, claim: str, judgement: Judgement, trace: Trace) -> bool:
        if judgement.verdict == "refuted":
            what = "The app did not do what the task expects" if claim == self._whole else f"Not true: {claim}"
            raise AppFault(judgement.about(what))
        if judgement.verdict == "holds":
            self._mark(claim, "passed", judgement.reason)
            return True
        self._mark(claim, "unproven", judgement.reason)
        self._verified_at.pop(claim, None)
        self._verifier.send_back(claim, judgement, trace)
        return False

    def _mark(self, claim: str, status: Literal["passed", "failed", "unproven", "not_reached"], why: str = "") -> None:
        """An assertion of the executor's own becomes a checkpoint too, so it cannot be dropped once made."""
        text = self.drive.goal if claim == self._whole else claim
        self._checkpoints[claim] = Checkpoint(text=text, status=status, reason=why)
        in_order = sorted(self._checkpoints, key=lambda other: other == self._whole)
        self._kit.record.checkpoints = tuple(self._checkpoints[other] for other in in_order)

    @asynccontextmanager
    async def _as_check(self, claim: str) -> AsyncIterator[Trace]:
        text = f"Verify the task: {self.drive.goal}" if claim == self._whole else f"Verify that {claim}"
        async with self._kit.record.step(text) as trace:
            trace.resolved_by, trace.proof = "model", "judged"
            try:
                yield trace
            except (AppFault, Undecided) as error:
                self._mark(claim, "failed" if isinstance(error, AppFault) else "unproven", error.message)
                raise

    @asynccontextmanager
    async def _as_step(self, text: str, reason: str) -> AsyncIterator[Trace]:
        async with self._kit.record.step(text) as trace:
            trace.resolved_by, trace.message = "model", reason
            yield trace


def _unquoted(text: str) -> str:
    """Fit to stand between quotation marks, where its numbers are not taken for a part of the claim."""
    return re.sub(r'["“”]', "'", text)
