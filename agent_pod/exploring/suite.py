"""Writes journeys that cover the graph, with a check after each action, and keeps those that pass three times."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from secrets import token_hex
from time import monotonic

from agent_pod.context.device_session import DeviceSession
from agent_pod.exploring.checks import names_a_row, telling_checks
from agent_pod.exploring.controls import Control
from agent_pod.exploring.episode import Episode, Interaction
from agent_pod.exploring.graph import KnownControl, Node, ScreenGraph
from agent_pod.exploring.mutation import JourneyMutator
from agent_pod.exploring.trials import Trials
from agent_pod.exploring.values import OWN_WORDS, value_for
from agent_pod.exploring.walk import BACK
from agent_pod.steps.forms import CHECKABLE
from formats.text import one_line
from protocol.comparisons import PageCheck
from protocol.device import Device
from protocol.errors import Undecided
from protocol.exploration import UNIQUE_VARIABLE, ExploredJourney
from protocol.journey import Step
from protocol.screen import Screen

PASSES = 3
MAX_JOURNEYS = 20
MAX_ACTIONS = 8  # In one journey, after the way to its screen.
MAX_CHECKS_KEPT = 3
MAX_REPAIRS = 4
ROWS_COVERED = 1
WRITING_SHARE = 0.35  # Of the time. Passing three times takes about twice as long as writing.
_COUNT = re.compile(r"^\d+ \w|\(\d+\)$")  # "5 total", "Open (3)"


@dataclass
class _Action:
    """A step, and the checks that could follow it. The first of them does."""

    steps: list[str]
    checks: list[str]
    name: str


@dataclass
class _Draft:
    screen: str
    actions: list[_Action] = field(default_factory=list)
    approach: int = 0  # How many of the actions only lead to the screen.
    passes: int = 0
    repairs: int = 0
    name: str = ""

    @property
    def journey(self) -> ExploredJourney:
        steps = (step for action in self.actions for step in (*action.steps, *action.checks[:1]))
        used = list(dict.fromkeys(action.name for action in self.actions[self.approach :] if action.name))
        name = f"{self.screen}: {', '.join(used[:3])}{' and more' * (len(used) > 3)}" if used else f"Open {self.screen}"
        return ExploredJourney(name=one_line(self.name or name, 80), steps=tuple(steps))

    def end_before(self, index: int) -> None:
        """A journey ends on a check."""
        del self.actions[index:]
        while self.actions and not self.actions[-1].checks:
            self.actions.pop()


class SuiteWriter:
    """Builds each journey on the running app, so that its checks are what the app really showed."""

    def __init__(self, trials: Trials, graph: ScreenGraph) -> None:
        self.breaks_tried = 0
        self.breaks_noticed = 0
        self._trials = trials
        self._graph = graph
        self._drafts: list[_Draft] = []
        self._covered: set[str] = set()
        self._reached: set[Node] = set()
        # Counts and rows on a server change from run to run, also by the suite's own doing.
        self._stores_data = any(known.writes for known in graph.controls.values())

    @property
    def journeys(self) -> tuple[ExploredJourney, ...]:
        return tuple(draft.journey for draft in self._drafts if draft.passes >= PASSES)

    def rename(self, names: Sequence[str]) -> None:
        for draft, name in zip((one for one in self._drafts if one.passes >= PASSES), names, strict=True):
            draft.name = name

    async def write(self, seconds: float) -> None:
        began = monotonic()
        failures: dict[Node, int] = dict.fromkeys(self._graph.nodes, 0)
        while len(self._drafts) < MAX_JOURNEYS and monotonic() < began + WRITING_SHARE * seconds:
            nodes = [node for node in self._graph.nodes if failures[node] < 2]
            node = max(nodes, key=lambda node: (self._worth(node), -node.number), default=None)
            if node is None or not self._worth(node):
                break
            covered = len(self._covered) + len(self._reached)
            draft = await self._trials.from_start(partial(self._draft, node, failures[node] > 0))
            draft.end_before(len(draft.actions))
            if draft.actions and len(self._covered) + len(self._reached) > covered:
                self._drafts.append(draft)
            else:
                failures[node] += 1
        await self._prove(began + 2 * seconds)

    def _wanted(self, known: KnownControl, node: Node) -> bool:
        """Whether the control works, and no journey uses it or its like yet."""
        control = known.control
        if control.key in self._covered or not known.is_usable or OWN_WORDS.search(control.name):
            return False
        varies_with_data = known.comes_with_data or bool(_COUNT.search(control.name))
        if (known.is_tried and not known.works) or (varies_with_data and self._stores_data):
            return False
        rows = [row for row in node.controls.values() if row.control.family == control.family and row is not known]
        alike = [row for row in rows if row.control.key in self._covered and row.leads_to is known.leads_to]
        return (known.is_tried or not rows) and not (len(alike) >= ROWS_COVERED and known.leads_to)

    def _worth(self, node: Node) -> int:
        wanted = sum(self._wanted(known, node) for known in node.controls.values())
        return min(wanted, MAX_ACTIONS) + (3 if node not in self._reached and node.route else 0)

    async def _draft(self, node: Node, is_retry: bool, session: DeviceSession) -> _Draft:
        draft = _Draft(node.name)
        episode = Episode(session, self._trials.safety, (), token_hex(3) if self._stores_data else "")
        await episode.begin()
        wanted = [known for known in node.controls.values() if self._wanted(known, node) and known.node is node]
        opened_by = None
        is_first = node not in self._reached
        route = node.route if is_first or not wanted else min((known.route for known in wanted), key=len)
        for interaction in node.trace if is_retry else route:
            if not await self._add(draft, episode, interaction):
                draft.actions.clear()
                return draft
            opened_by = self._graph.controls[interaction.key].control if interaction.key else None
        if self._graph.find(episode, opened_by) is not node:
            return _Draft(node.name)
        self._graph.compare_with_first_visit(episode)
        used = [outcome.interaction for outcome in episode.history if outcome.interaction.key in self._graph.controls]
        is_filled = any(one.sets_a_value for one in used)  # A form that went in empty still needs a journey.
        self._covered |= {
            one.key for one in used if is_filled or not self._graph.controls[one.key].control.markup.submits
        }
        draft.approach = len(draft.actions)
        self._reached.add(node)
        while len(draft.actions) - draft.approach < MAX_ACTIONS and (control := self._next(episode, node)):
            place = episode.screen.foreground
            self._covered.add(control.key)
            for interaction in self._uses(control, episode):
                if not await self._add(draft, episode, interaction):
                    if len(draft.actions) > draft.approach:  # It may work in a journey that begins with it.
                        self._covered.discard(control.key)
                    return draft
            if reached := self._graph.find(episode, control):
                self._reached.add(reached)
            has_left = reached is not node and control.markup.link and episode.screen.foreground != place
            is_more = any(self._wanted(known, node) for known in node.controls.values())
            if has_left and is_more and not await self._add(draft, episode, BACK):
                return draft
            if reached is not node and not has_left and not (reached and reached.is_dialog):
                break
        return draft

    def _next(self, episode: Episode, node: Node) -> Control | None:
        """First what stays on the screen, then what submits it, and last the links that leave it."""
        showing = [(control, self._graph.controls.get(control.key)) for control in episode.controls]
        wanted = [(control, known) for control, known in showing if known and self._wanted(known, node)]

        def order(pair: tuple[Control, KnownControl]) -> tuple[bool, ...]:
            control, known = pair
            leaves = bool(known.leads_to and not known.leads_to.is_dialog)
            return known.has_problem, not control.is_input, leaves and not control.submits, leaves

        return min(wanted, key=order)[0] if wanted else None

    def _uses(self, control: Control, episode: Episode) -> list[Interaction]:
        element = control.element
        known = self._graph.controls[control.key]
        if control.takes_text:
            if element.value and self._stores_data:  # Changing a stored record would spoil it for other journeys.
                return []
            uses_enter = "enter" in known.effective_kinds and not (known.skipped_enter or control.has_button)
            typing = Interaction.on(control, "type", value_for(control, "fitting"))
            return [typing, Interaction.on(control, "enter")] if uses_enter else [typing]
        if element.role in CHECKABLE and element.checked is not None:
            return [] if element.role == "radio" and element.checked else [Interaction.on(control, "tick")]
        if options := [one for one in known.options if one != element.value and re.search(r"\w", one)]:
            return [Interaction.on(control, "select", options[0])]
        form = [one for one in episode.controls if control.submits and one.markup.form == control.markup.form]
        needed = [one for one in form if one.takes_text and one.element.required and not one.element.value]
        typing_first = [Interaction.on(one, "type", value_for(one, "fitting")) for one in needed]
        return [] if known.options else [*typing_first, Interaction.on(control, "tap")]

    async def _add(self, draft: _Draft, episode: Episode, interaction: Interaction) -> bool:
        """Act, and add the step with its checks. Return False if the journey cannot go on."""
        before = episode.screen
        control = episode.control_for(interaction)
        outcome = await episode.perform(interaction)
        if outcome.failure or outcome.problems or episode.is_over or not episode.is_in_app:
            return False
        if any(self._needs_earlier_data(str(command), episode) for command in outcome.commands):
            return False
        checks = await self._checks(episode, before)
        if not (checks or outcome.has_effect or outcome.writes):
            return True  # It did nothing, so the journey does without it.
        name = control.name.strip(" *:") if control else ""
        name = name if len(name) < 30 and re.search(r"\w", name) and not OWN_WORDS.search(name) else ""
        draft.actions.append(_Action([str(command) for command in outcome.commands], checks[:MAX_CHECKS_KEPT], name))
        return True

    def _needs_earlier_data(self, sentence: str, episode: Episode) -> bool:
        """Words that are cut off may only have been squeezed by the long texts that the walk stored."""
        return episode.names_earlier_data(sentence) or (self._stores_data and bool(re.search(r" …|… ", sentence)))

    async def _checks(self, episode: Episode, before: Screen) -> list[str]:
        """The checks for the last action. Where a server stores data, those that fresh data could break come last."""
        unique = episode.session.variables[UNIQUE_VARIABLE]
        risks: dict[str, tuple[bool, bool]] = {}
        for check in await telling_checks(episode.session, before, episode.screen):
            sentence = str(check)
            is_own = bool(unique) and unique in sentence
            is_data = self._stores_data and not is_own and names_a_row(check, before, episode.screen)
            # A row that has gone may only have moved to the next page.
            if self._needs_earlier_data(sentence, episode) or (is_data and getattr(check, "negated", False)):
                continue
            sentence = sentence.replace(unique, f"${{{UNIQUE_VARIABLE}}}") if is_own else sentence
            has_number = self._stores_data and not isinstance(check, PageCheck) and bool(re.search(r"\d", sentence))
            risks[sentence] = is_data, has_number
        return sorted(risks, key=risks.__getitem__)

    async def _prove(self, deadline: float) -> None:
        """Run the journeys in turn, as a suite is run, so that what one changes for another shows."""
        while waiting := [draft for draft in self._drafts if draft.passes < PASSES]:
            for draft in waiting:
                if monotonic() > deadline and self.journeys:
                    return
                await self._run(draft)

    async def _run(self, draft: _Draft) -> None:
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
        self._repair(draft, len(begun), result.cause == "check_failed")
        if draft.repairs > MAX_REPAIRS or not draft.actions:
            self._drafts.remove(draft)

    def _repair(self, draft: _Draft, steps_begun: int, is_a_check: bool) -> None:
        """Try the next check in place of one that varies. With none left, the journey ends earlier."""
        count = 0
        for index, action in enumerate(draft.actions):
            count += len(action.steps) + bool(action.checks)
            if count >= steps_begun:
                if count == steps_begun and is_a_check and len(action.checks) > 1:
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
                        if mutant.suggestion:
                            await self._strengthen(draft, mutant.step, mutant.suggestion[0])
                        if monotonic() > deadline:
                            return

    async def _strengthen(self, draft: _Draft, step: str, check: str) -> None:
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
