"""The model's part in an exploration: it fills in hard forms, and names journeys. It judges nothing."""

from collections.abc import Sequence

from agent_pod.agent.budget import BudgetTracker
from agent_pod.context.run_record import RunRecord
from agent_pod.exploring.episode import Episode
from formats.screen_text import render_screen
from protocol.errors import ModelError, OverBudget
from protocol.exploration import ExploredJourney
from protocol.screen import Notice
from protocol.spec import RunSpec
from skills.llm.client import ModelClient
from skills.llm.settings import ModelSettings
from skills.roles.explorer import name_journeys, suggest_values

MAX_FORMS = 10


class Assistant:
    """If the model cannot be used, that is noted once, and the exploration goes on without it."""

    def __init__(self, settings: ModelSettings, spec: RunSpec, record: RunRecord) -> None:
        self._client = ModelClient(settings, record.redact.secrets, BudgetTracker(spec.budgets, record))
        self._context = spec.context
        self._record = record
        self._forms = 0
        self._is_broken = False

    def _give_up(self, error: ModelError | OverBudget) -> None:
        self._is_broken = True
        self._record.add_notice(Notice("device", f"The exploration went on without the model. {error}"))

    async def form_values(self, episode: Episode) -> dict[str, str]:
        """Return values for the form on the screen, by the keys of its fields."""
        fields = {control.element.index: control.key for control in episode.controls if control.takes_text}
        if self._is_broken or not fields or self._forms >= MAX_FORMS:
            return {}
        self._forms += 1
        screen = render_screen(self._record.mask.screen(episode.screen))
        try:
            values = await suggest_values(self._client, screen, list(fields), self._context)
        except (ModelError, OverBudget) as error:
            self._give_up(error)
            return {}
        return {fields[number]: value for number, value in values.items()}

    async def journey_names(self, journeys: Sequence[ExploredJourney]) -> Sequence[str]:
        try:
            return () if self._is_broken else await name_journeys(self._client, [one.steps for one in journeys])
        except (ModelError, OverBudget) as error:
            self._give_up(error)
            return ()

    async def aclose(self) -> None:
        await self._client.aclose()
