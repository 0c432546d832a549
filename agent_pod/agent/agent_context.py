"""The objects and helpers that all parts of the agent share."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_pod.agent.budget import BudgetTracker
from agent_pod.agent.judge import Judge, Judgement, JudgeMode
from agent_pod.agent.observer import Observation, Observer
from agent_pod.agent.verifier_input import EvidenceScreen
from agent_pod.context.device_session import DeviceSession
from agent_pod.context.run_record import RunRecord
from agent_pod.context.settling import interruption_error
from agent_pod.steps.predicates import with_toasts
from formats.text import one_line
from formats.variables import fill, variable_names
from protocol.screen import Screen
from protocol.spec import RunSpec
from skills.llm.client import ModelClient
from skills.llm.trajectory import Trajectory


@dataclass(frozen=True)
class AgentContext:
    """One run's device session, record, model client and budget."""

    spec: RunSpec
    session: DeviceSession
    record: RunRecord
    client: ModelClient
    judge: Judge
    observer: Observer
    budget: BudgetTracker
    trajectory: Trajectory | None

    @property
    def device_description(self) -> str:
        info = self.session.info
        return f"{info.platform}: {info.name}\n{info.about_app}".strip()

    def variables_in(self, text: str) -> dict[str, str]:
        """The variables that a text mentions, without secrets."""
        names = set(variable_names(text)) - set(self.session.secrets.names)
        return {name: value for name, value in self.session.variables.items() if name in names}

    def for_model(self, text: str) -> str:
        """The text with variables filled in, and secrets by name."""
        by_name = {name: f"${{{name}}}" for name in variable_names(text)}
        return self.session.secrets.mask(fill(text, by_name | self.variables_in(text)))

    def model_view(self, screen: Screen) -> Screen:
        """The screen with secrets masked and toasts added. A model may see no other kind."""
        return with_toasts(
            self.session.redact(screen), [self.session.secrets.mask(text) for text in self.session.toasts]
        )

    def start_turn(self, title: str, shown: Screen | None) -> None:
        if self.trajectory:
            self.trajectory.start_turn(one_line(self.session.secrets.mask(title), 200), shown.image if shown else None)

    async def judge_screens(
        self,
        claim: str,
        screens: Sequence[EvidenceScreen],
        mode: JudgeMode,
        verified_claims: Sequence[str] | None = None,
        decisive: bool = True,
    ) -> Judgement:
        """Judge a claim on these screens, of which the last is the current one."""
        self.start_turn(f"Verify: {claim}", screens[-1].screen)
        judgement = await self.judge.judge_claim(self.for_model(claim), screens, mode, verified_claims, decisive)
        return self.accept(judgement, screens[-1].screen)

    def accept(self, judgement: Judgement, current: Screen) -> Judgement:
        """Note what a judgement rests on. Raises if it blames an app that was not showing."""
        interruption = interruption_error(self.session, current)
        if judgement.verdict == "refuted" and interruption and interruption.status == "error":
            raise interruption
        if judgement.verdict == "holds":
            self.session.effects.note_expected(judgement.cited)
        return judgement


def needs_second_look(judgement: Judgement, observation: Observation) -> bool:
    """Whether a pass turned out to rest on an absence, on a screen that cannot prove one."""
    screen = observation.screen
    unsettled = screen.timer_due is not None or screen.interruption is not None
    return judgement.verdict == "holds" and judgement.absence and unsettled
