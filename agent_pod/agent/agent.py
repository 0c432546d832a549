"""The entry point for everything that a run asks of a model."""

from dataclasses import replace

from agent_pod.agent.agent_context import AgentContext, needs_second_look
from agent_pod.agent.analysis import analyse_run
from agent_pod.agent.budget import BudgetTracker
from agent_pod.agent.extract_text import extract_text
from agent_pod.agent.find_target import check_finder, find_target
from agent_pod.agent.history import History
from agent_pod.agent.intents import with_variable_names
from agent_pod.agent.judge import Judge, Judgement, JudgeMode
from agent_pod.agent.observer import Observation, Observer
from agent_pod.agent.restating.guard import Restatement
from agent_pod.agent.restating.restater import decide_restated, restate_claim
from agent_pod.agent.restating.words import text_key
from agent_pod.context.action_history import ActionHistory
from agent_pod.context.claim_text import is_negative_claim
from agent_pod.context.device_session import DeviceSession
from agent_pod.context.run_record import RunRecord
from agent_pod.context.trace import StepTrace
from formats.text import contains_words
from formats.variables import fill
from protocol.errors import AppFault, BadInput, Undecided
from protocol.predicates import Predicate
from protocol.result import Analysis, RunResult
from protocol.spec import RunSpec
from protocol.steps import AiCheck
from protocol.targets import Target
from skills.llm.client import ModelClient
from skills.llm.settings import ModelSettings
from skills.llm.trajectory import Trajectory

__all__ = ["Agent", "Judgement"]

MAX_JUDGED_SCREENS = 3  # At most this many screens are judged while a claim waits to come true.


class Agent:
    """Runs tasks and AI actions, finds targets and judges claims, for one run."""

    def __init__(self, settings: ModelSettings, spec: RunSpec, session: DeviceSession, record: RunRecord) -> None:
        budget = BudgetTracker(spec.budgets, record)
        trajectory = Trajectory(settings.trajectory_dir / record.id) if settings.trajectory_dir else None
        client = ModelClient(settings, session.secrets, budget, trajectory)
        judge = Judge(client, spec.context, in_task=bool(spec.task))
        self._context = AgentContext(spec, session, record, client, judge, Observer(session), budget, trajectory)
        self._history = History()

    @property
    def action_history(self) -> ActionHistory:
        """What `run_task` did and verified, in order, without actions that had no effect and without detours."""
        return self._history.action_history(self._context.spec.task or "")

    async def run_task(self) -> None:
        """Run the spec's task. Returns only if it passed."""
        from agent_pod.agent.task import AgentTask  # LangGraph is slow to load, and a claim does without it.

        if not (text := (self._context.spec.task or "").strip()):
            raise BadInput("The task is empty.", "Say what to do and what to check.")
        task = AgentTask(self._context, text)
        self._history = task.executor.history
        await task.run()

    async def run_ai_action(self, text: str, trace: StepTrace) -> ActionHistory:
        """Carry out an action in free words. Its text, and the commands that come back, have ${VARIABLES} by name."""
        from agent_pod.agent.ai_action import AiActionLoop

        trace.resolved_by = "model"
        fill(text, self._context.session.variables)  # Refuses a variable that has no value.
        loop = AiActionLoop(self._context, text, trace)
        await loop.run()
        return loop.executor.history.action_history(text)

    async def find_target(self, target: Target, command: str, trace: StepTrace) -> Target | None:
        return await find_target(self._context, target, command, trace)

    async def extract_text(self, query: str, trace: StepTrace, timeout: float) -> str:
        return await extract_text(self._context, query, trace, timeout)

    async def check_finder(self) -> None:
        """Raise Undecided unless the model finds what is plainly there. Only then does its "not there" count."""
        await check_finder(self._context)

    async def judge_claim(self, claim: AiCheck, trace: StepTrace, timeout: float) -> Judgement:
        """Decide a claim: by code if the model can restate it, or else by the model. Returns only if it holds."""
        context = self._context
        session = context.session
        trace.resolved_by = "model"
        trace.proof = "judged"
        text = session.secrets.mask(fill(claim.text, session.variables))
        absence = is_negative_claim(text)
        restatements: list[Restatement] = []
        deadline = session.now() + timeout
        looks = 0
        while True:
            looks += 1
            try:
                observation, mode = await context.observer.to_judge(claim.mode, timeout, absence)
            except Undecided:
                # A screen that changes during its pixel check ends the wait early. The app still has time then.
                if absence or session.now() < deadline or self._lost_words_of(text):
                    raise
                if (judgement := await self._refute_while_loading(claim, trace)) is None:
                    raise
                break
            in_time = session.now() < deadline
            trace.screen = observation.evidence.screen
            # The screen is read first, since a message may be gone by the time that a slow model has answered.
            if looks == 1:
                restatements = await self._restate(claim.text, mode)
            judgement = self._decide_restated(restatements, observation)
            trace.proof = "proved" if judgement else "judged"
            judgement = judgement or await context.judge_screens(claim.text, [observation.evidence], mode)
            judgement.show_in(trace)
            if not absence and needs_second_look(judgement, observation):
                absence = True
                continue
            if judgement.verdict == "holds":
                return replace(judgement, predicate=self._with_names(judgement.predicate, claim))
            # Like a plain check, a claim waits for what has not come yet. An error that came and went has still come.
            may_wait = looks < MAX_JUDGED_SCREENS and in_time and not absence
            if not (may_wait and await context.observer.wait_for_change(observation.screen, deadline)):
                break
        if judgement.verdict == "refuted":
            raise AppFault(judgement.message(f"Not true: {text}"))
        raise Undecided(judgement.message(f"Could not prove: {text}"), "Bring it on screen, or reword the claim.")

    def _lost_words_of(self, claim: str) -> bool:
        """Whether a text with one of its words has gone since the last action. A plain check may have passed on it."""
        session = self._context.session
        first, last = (
            {element.text for element in screen.visible} if screen else set()
            for screen in (session.effects.first_screen, session.last_screen)
        )
        lost = first.union(session.effects.added) - last
        words = set(text_key(claim))
        return any(words.intersection(text_key(session.secrets.mask(text))) for text in lost)

    async def _refute_while_loading(self, claim: AiCheck, trace: StepTrace) -> Judgement | None:
        """A refutation, if the app is still loading at the timeout and a plain check would fail for a missing text."""
        observation = await self._context.observer.current()
        screen = observation.screen
        if not (screen.busy and observation.is_checked) or screen.interruption or screen.unreadable:
            return None
        judgement = self._decide_restated(await self._restate(claim.text, claim.mode), observation)
        if judgement is None or judgement.verdict != "refuted" or judgement.absence:
            return None
        trace.screen = observation.evidence.screen
        trace.proof = "proved"
        judgement.show_in(trace)
        return judgement

    async def _restate(self, claim: str, mode: JudgeMode) -> list[Restatement]:
        if mode == "visual":
            return []
        self._context.start_turn(f"Restate: {claim}", None)
        return await restate_claim(self._context.client, self._context.for_model(claim))

    def _decide_restated(self, restatements: list[Restatement], observation: Observation) -> Judgement | None:
        session = self._context.session
        earlier = (map(session.secrets.mask, texts) for texts in session.effects.earlier_texts)
        judgement = decide_restated(restatements, observation.evidence, earlier)
        return judgement and self._context.accept(judgement, observation.evidence.screen)

    def _with_names(self, predicate: Predicate | None, claim: AiCheck) -> Predicate | None:
        """The predicate with variables by name. None if a value is built into it, as it would be wrong for another."""
        if predicate is None:
            return None
        variables = self._context.variables_in(claim.text)
        named = with_variable_names(predicate, self._context.session.secrets, variables)
        spelled = str(named)
        if any(f"${{{name}}}" not in spelled or contains_words(spelled, value) for name, value in variables.items()):
            return None
        return named

    async def report(self, result: RunResult) -> Analysis:
        return self._context.record.masked(await analyse_run(self._context, result, self._history))

    async def aclose(self, result: RunResult) -> None:
        if trajectory := self._context.trajectory:
            trajectory.finish(self._context.record.masked(result))
        await self._context.client.aclose()
