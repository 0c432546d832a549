"""All that a run asks of a model."""

from dataclasses import replace
from time import monotonic

from agent_pod.agent.account import account
from agent_pod.agent.allowance import Allowance
from agent_pod.agent.errand import run_errand
from agent_pod.agent.exhibits import Exhibit
from agent_pod.agent.finding import find_target
from agent_pod.agent.grounds import denies_something
from agent_pod.agent.intents import by_name
from agent_pod.agent.judge import Judge, Judgement
from agent_pod.agent.kit import Kit, write_down
from agent_pod.agent.trail import Trail
from agent_pod.replay.course import Course
from agent_pod.run.record import RunRecord
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.trace import Trace
from protocol.errors import AppFault, BadInput, Undecided
from protocol.predicates import Predicate
from protocol.result import Analysis, RunResult
from protocol.spec import RunSpec
from protocol.steps import Claim
from protocol.targets import Target
from protocol.text import contains_words
from protocol.variables import fill
from skills.client import Client
from skills.settings import ModelSettings
from skills.trajectory import Trajectory

__all__ = ["Agent", "Judgement"]

LOOKS = 3  # At most this many screens are judged while a claim waits to come true.


class Agent:
    def __init__(self, settings: ModelSettings, spec: RunSpec, pilot: Pilot, record: RunRecord) -> None:
        allowance = Allowance(spec.budgets, record)
        trajectory = Trajectory(settings.trajectory_dir / record.id) if settings.trajectory_dir else None
        client = Client(settings, pilot.secrets, allowance, trajectory)
        self._kit = Kit(spec, pilot, record, client, Judge(client, spec.context), allowance, trajectory)
        self._trail = Trail()

    @property
    def course(self) -> Course:
        """What `run_task` did and verified, in order, without actions that had no effect and without detours."""
        return self._trail.course(self._kit.spec.task or "")

    async def run_task(self) -> None:
        """Returns only if the task passed."""
        from agent_pod.agent.task import Task  # LangGraph is slow to load, and journeys do without it.

        if not (text := (self._kit.spec.task or "").strip()):
            raise BadInput("The task is empty.", "Say what to do and what to check.")
        task = Task(self._kit, text)
        self._trail = task.drive.trail
        await task.run()

    async def do(self, errand: str, trace: Trace) -> Course:
        """Give the errand with its ${VARIABLES} by name; so are the commands that come back."""
        trace.resolved_by = "model"
        fill(errand, self._kit.pilot.variables)  # Refuses a variable that has no value.
        return await run_errand(self._kit, errand, trace)

    async def find(self, target: Target, command: str, trace: Trace) -> Target | None:
        return await find_target(self._kit, target, command, trace)

    async def judge(self, claim: Claim, trace: Trace, timeout: float) -> Judgement:
        """Returns only if the claim holds."""
        kit, deadline = self._kit, monotonic() + timeout
        trace.resolved_by, trace.proof = "model", "judged"
        text = kit.pilot.secrets.mask(fill(claim.text, kit.pilot.variables))
        for look in range(1, LOOKS + 1):
            screen, mode = await kit.at_rest(claim.mode, timeout)
            trace.screen, in_time = kit.shown(screen), monotonic() < deadline
            kit.turn(str(claim), trace.screen)
            judgement = await kit.judge.rule(text, [Exhibit(trace.screen)], mode)
            write_down(judgement, trace)
            if judgement.verdict == "holds":
                return replace(judgement, predicate=self._with_names(judgement.predicate, claim))
            # Like a plain check, a claim waits for what has not come yet. An error that came and went has still come.
            if look == LOOKS or not in_time or denies_something(text) or not await kit.changes(screen, deadline):
                break
        if judgement.verdict == "refuted":
            raise AppFault(judgement.about(f"Not true: {text}"))
        raise Undecided(judgement.about(f"Could not prove: {text}"), "Bring it on screen, or reword the claim.")

    def _with_names(self, predicate: Predicate | None, claim: Claim) -> Predicate | None:
        """None if a variable's value is built into it, as it would then be wrong for another value."""
        if predicate is None:
            return None
        variables = self._kit.named(claim.text)
        named = by_name(predicate, self._kit.pilot.secrets, variables)
        spelled = str(named)
        if any(f"${{{name}}}" not in spelled or contains_words(spelled, value) for name, value in variables.items()):
            return None
        return named

    async def report(self, result: RunResult) -> Analysis:
        return self._kit.record.masked(await account(self._kit, result))

    async def aclose(self, result: RunResult) -> None:
        if trajectory := self._kit.trajectory:
            trajectory.finish(self._kit.record.masked(result))
        await self._kit.client.aclose()
