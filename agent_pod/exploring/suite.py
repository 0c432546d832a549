"""Keeps the drafted journeys that pass three times, and mends those of their checks that would miss a break."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial
from time import monotonic

from agent_pod.context.device_session import DeviceSession
from agent_pod.exploring.drafting import Draft, Drafter
from agent_pod.exploring.graph import ScreenGraph
from agent_pod.exploring.mutation import JourneyMutator
from agent_pod.exploring.trials import Trials
from protocol.device import Device
from protocol.errors import Undecided
from protocol.exploration import ExploredJourney
from protocol.journey import Step

PASSES = 3
MAX_JOURNEYS = 20
MAX_REPAIRS = 4


class SuiteWriter:
    """The suite of one exploration."""

    def __init__(self, trials: Trials, graph: ScreenGraph) -> None:
        self.drafted = 0
        self.breaks_tried = 0
        self.breaks_noticed = 0
        self._trials = trials
        self._drafter = Drafter(trials, graph)
        self._drafts: list[Draft] = []

    @property
    def journeys(self) -> tuple[ExploredJourney, ...]:
        return tuple(draft.journey for draft in self._drafts if draft.passes >= PASSES)

    def _drop_repeats(self) -> None:
        """A journey that is only the beginning of another adds nothing."""
        for draft in self._drafts[::-1]:
            steps = draft.journey.steps
            if any(other is not draft and other.journey.steps[: len(steps)] == steps for other in self._drafts):
                self._drafts.remove(draft)
                self.drafted -= 1

    def rename(self, names: Sequence[str]) -> None:
        for draft, name in zip((one for one in self._drafts if one.passes >= PASSES), names, strict=True):
            draft.name = name

    async def draft(self, seconds: float, *, after_writes: bool = False) -> None:
        async with aclosing(self._drafter.drafts(seconds, after_writes=after_writes)) as drafts:
            while len(self._drafts) < MAX_JOURNEYS and (draft := await anext(drafts, None)):
                self._drafts.append(draft)
                self.drafted += 1

    async def prove(self, repair_seconds: float) -> None:
        """Run the journeys in turn, as a suite is run, so that what one changes for another shows."""
        deadline = monotonic() + repair_seconds
        self._drop_repeats()
        while waiting := [draft for draft in self._drafts if draft.passes < PASSES]:
            for draft in waiting:
                await self._run(draft, MAX_REPAIRS if monotonic() < deadline else 1)
            self._drop_repeats()

    async def _run(self, draft: Draft, max_repairs: int) -> None:
        journey = self._trials.journey_of(draft.journey)
        begun: list[Step] = []

        @asynccontextmanager
        async def note(_session: DeviceSession, _device: Device, step: Step) -> AsyncIterator[None]:
            begun.append(step)
            yield

        result = await self._trials.run(journey, note)
        if result.status == "passed" and not self._trials.safety.held_back:
            draft.passes += 1
            return
        draft.passes = 0
        draft.repairs += 1
        self._repair(draft, len(begun), result.cause not in ("crash", "anr", None))
        if draft.repairs > max_repairs or not draft.actions:
            self._drafts.remove(draft)

    def _repair(self, draft: Draft, steps_begun: int, may_vary: bool) -> None:
        """Try the next check in place of one that varies. With none left, the journey ends earlier."""
        count = 0
        for index, action in enumerate(draft.actions):
            count += len(action.steps) + bool(action.checks)
            if count >= steps_begun:
                if count == steps_begun and may_vary and len(action.checks) > 1:
                    action.checks.pop(0)
                else:
                    draft.end_before(index)
                return

    async def mutate(self, seconds: float) -> None:
        """Break the journeys' actions in turn, for as long as there is time, and count the breaks that they notice."""
        deadline = monotonic() + seconds
        for draft in (draft for draft in self._drafts if draft.passes >= PASSES):
            if monotonic() > deadline:
                return
            journey = self._trials.journey_of(draft.journey)
            hasty = tuple(step.model_copy(update={"timeout": 1}) for step in journey.steps)
            journey = journey.model_copy(update={"steps": hasty})
            mutator = JourneyMutator(journey, partial(self._trials.run, journey), drops_writes=False)
            with suppress(Undecided):
                async with aclosing(mutator.mutants()) as mutants:
                    async for mutant in mutants:
                        self.breaks_tried += 1
                        self.breaks_noticed += mutant.outcome == "caught"
                        if mutant.outcome == "survived" and mutant.suggestion:
                            await self._strengthen(draft, mutant.step, mutant.suggestion[0])
                        if monotonic() > deadline:
                            return

    async def _strengthen(self, draft: Draft, step: str, check: str) -> None:
        """Put the check after the step, if the journey then still passes three times."""
        actions = [action for action in draft.actions if action.steps[-1] == step]
        if len(actions) != 1:
            return
        earlier = actions[0].checks
        actions[0].checks = [check]
        is_kept = False
        try:
            journey = self._trials.journey_of(draft.journey)
            is_kept = all([(await self._trials.run(journey)).status == "passed" for _ in range(PASSES)])
        finally:
            actions[0].checks = [check] if is_kept else earlier
        self.breaks_noticed += is_kept
