"""Cuts the steps to a bug down to the fewest, and confirms that a journey of them fails."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from time import monotonic
from urllib.parse import urlsplit

from agent_pod.context.device_session import DeviceSession
from agent_pod.exploring.controls import Control
from agent_pod.exploring.episode import Episode, Interaction, Outcome
from agent_pod.exploring.graph import Node, ScreenGraph
from agent_pod.exploring.problems import Problem
from agent_pod.exploring.routes import Route, remove_steps
from agent_pod.exploring.trials import Trials
from agent_pod.exploring.values import OWN_WORDS, new_suffix, value_for
from agent_pod.exploring.walk import Sighting
from agent_pod.steps.relative_position import distance
from formats.text import contains_words, one_line
from protocol.exploration import ExploredJourney
from protocol.steps import PlainCheck

MAX_INHERITED_FIELDS = 4
MAX_OTHER_ROWS = 6
MAX_NEARER_SCREENS = 3
MAX_FALLBACKS = 3
PLAIN_TEXT = "Plain"
_TITLES = {
    "crash": "No crash",
    "hang": "No hang",
    "exception": "No exception",
    "server_error": "No server error",
    "dead_link": "No dead link",
    "blank_screen": "No blank screen",
    "leaked_value": "No leaked value",
    "check": "A check holds",
}
_CAUSES = {"crash": "crash", "exception": "crash", "server_error": "crash", "hang": "anr"}


def journey_to(problem: Problem, history: Sequence[Outcome]) -> ExploredJourney:
    """The journey that fails on this problem, and gets past any other on its way."""
    steps = [str(command) for outcome in history for command in outcome.commands]
    entries = dict.fromkeys(one.allow for outcome in history for one in outcome.problems if one.allow)
    # An entry whose words are all in this problem's text would allow this one too.
    allow = tuple(one for one in entries if not all(contains_words(problem.allow, word) for word in one.split()))
    when = f"after {steps[-1][0].lower()}{steps[-1][1:]}" if steps else "on the first screen"
    check = [str(problem.check)] if problem.check else []
    return ExploredJourney(name=one_line(f"{_TITLES[problem.kind]} {when}", 80), steps=(*steps, *check), allow=allow)


def _namesake(control: Control, node: Node) -> Control | None:
    """The screen's control of the same name, or else one in the same place of a row."""
    alike = [known.control for known in node.controls.values() if known.control.element.role == control.element.role]
    named = (one for one in alike if one.name == control.name)
    return next(named, None) or next((one for one in alike if one.is_row and one.family == control.family), None)


class Shrinker:
    """Replays ever shorter lists of interactions, and keeps each one that still shows the bug."""

    def __init__(self, trials: Trials, graph: ScreenGraph, always: Sequence[PlainCheck], sighting: Sighting) -> None:
        self.best: list[Outcome] | None = None
        self._trials = trials
        self._graph = graph
        self._always = always
        self._sighting = sighting
        self._is_unique = False
        self._tried: set[Route] = set()
        self._found: list[list[Outcome]] = []  # Each replay that showed the bug.
        self._other_rows: dict[Interaction, list[Interaction]] = {}  # For each use of a row that the walk stored.
        self._inherited: list[Interaction] = []  # Types what the walk stored in a field, and the last step found there.

    @property
    def _route(self) -> Route:
        return tuple(outcome.interaction for outcome in (self._sighting.history if self.best is None else self.best))

    async def _try(self, route: Route, *, skips_missing: bool = False, may_grow: bool = False) -> bool:
        if route in self._tried or (self.best is not None and len(route) > len(self.best) and not may_grow):
            return False
        self._tried.add(route)
        inherited: list[Interaction] = []

        async def replay(session: DeviceSession) -> list[Outcome] | None:
            episode = Episode(session, self._trials.safety, self._always, new_suffix() if self._is_unique else "")
            problems = await episode.begin()
            remaining = list(route)
            while not any(map(self._sighting.problem.is_same_bug, problems)):
                if not remaining or episode.is_over:
                    return None
                interaction = remaining.pop(0)
                if remaining and episode.is_ticked_already(interaction):  # The step that it undid was left out.
                    continue
                self._note_other_row(episode, interaction)
                inherited[:] = [Interaction.on(f, "type", f.element.value or "") for f in episode.inherited_fields()]
                was_instant = bool(remaining) and self._graph.is_instant(interaction)
                outcome = await episode.perform(interaction, was_instant=was_instant)
                if not (outcome.commands or skips_missing):
                    return None
                problems = outcome.problems
            return episode.history

        history = await self._trials.from_start(replay)
        if history is not None:
            self.best = history
            self._found.append(history)
            self._inherited = inherited[:MAX_INHERITED_FIELDS]
        return history is not None

    def _note_other_row(self, episode: Episode, interaction: Interaction) -> None:
        control = episode.control_for(interaction)
        if control and episode.names_earlier_data(control.name):
            # A list's filters are links that differ only in their query.
            path = urlsplit(control.markup.link)[:3] if urlsplit(control.markup.link).query else None
            filters = [one for one in episode.controls if urlsplit(one.markup.link)[:3] == path]
            filters.sort(key=lambda one: (one.family != control.family, distance(one.element, control.element)))
            others = (one for one in (*episode.other_rows(interaction), *filters) if not OWN_WORDS.search(one.name))
            alike = (Interaction.on(other, interaction.kind, interaction.value) for other in others)
            self._other_rows[interaction] = list(dict.fromkeys(alike))[:MAX_OTHER_ROWS]

    def _shortcuts(self, route: Route) -> Iterator[Route]:
        """The shortest known way to one of the last controls, followed by the rest. The shortest comes first."""
        found = []
        for start in range(len(route)):
            if known := self._graph.controls.get(route[start].key):
                found.append((*known.route, *route[start:]))
        yield from sorted(found, key=len)

    def _on_nearer_screens(self, route: Route) -> Iterator[Route]:
        """The last screen's steps, on other screens that have the same controls. Such pages often share their code."""
        used = [(one, self._graph.controls[one.key]) for one in route if one.key in self._graph.controls]
        tail = list(takewhile(lambda pair: pair[1].node.place == used[-1][1].node.place, reversed(used)))[::-1]
        for node in sorted(self._graph.nodes, key=lambda node: len(node.route)) if tail else ():
            namesakes = [_namesake(known.control, node) for _, known in tail]
            if all(namesakes) and len(node.route) + len(tail) < len(route):
                pairs = zip(tail, filter(None, namesakes), strict=True)
                yield (*node.route, *(Interaction.on(control, one.kind, one.value) for (one, _), control in pairs))

    def _guesses(self, route: Route) -> Iterator[Route]:
        """What most bugs need: only the repeats of the last control, or only what the inputs held in the end."""
        if not route or (known := self._graph.controls.get(route[-1].key)) is None:
            return
        yield (*known.route, *(one for one in route if one.key == route[-1].key))
        settings = {one.key: one for one in route[:-1] if one.sets_a_value}
        final = [one for one in settings.values() if one.value != "False" and one not in known.route]
        yield (*known.route, *final, route[-1])

    async def shrink(self, seconds: float) -> None:
        deadline = monotonic() + seconds
        whole = self._route
        shortcuts = list(self._shortcuts(whole))
        # Twice as long each time, so that a bug that needs the whole history costs few replays.
        doubling = [shortcuts[index] for index in (0, 1, 2, 4, 8) if index < len(shortcuts)]
        for guess in sorted((*doubling, *self._guesses(whole)), key=len):
            if monotonic() < deadline and await self._try(guess):
                break
        if self.best is None and not await self._try(whole, skips_missing=True):
            self._is_unique = any(outcome.writes for outcome in self._sighting.history)
            self._tried.clear()  # The first time may have stored a name that can be stored only once.
            if not await self._try(whole, skips_missing=True):
                return
        await self._remove_steps(deadline)
        if len(route := self._route) > 1 and self._graph.is_instant(route[-2]):  # Its timer may be what throws.
            await self._try(route[:-1])
        for shortcut in list(self._shortcuts(self._route))[:2]:
            if monotonic() < deadline and len(shortcut) < len(self._route) and await self._try(shortcut):
                await self._remove_steps(deadline)
        for nearer in list(self._on_nearer_screens(self._route))[:MAX_NEARER_SCREENS]:
            if monotonic() < deadline and await self._try(nearer):
                break
        await self._simplify_values(deadline)
        await self._leave_earlier_data()

    async def _leave_earlier_data(self) -> None:
        """A server with fresh data lacks what the walk stored, and a journey that needs that would pass there."""
        for index, interaction in enumerate(self._route):
            for other in self._other_rows.get(interaction, ()):
                if await self._try((*self._route[:index], other, *self._route[index + 1 :])):
                    break
        for stored in list(self._inherited):
            *before, last = self._route
            best = self.best
            plain = replace(stored, value=PLAIN_TEXT)
            if await self._try((*before, plain, last), may_grow=True):
                self.best = best  # Any value will do.
            else:
                await self._try((*before, stored, last), may_grow=True)

    async def _simplify_values(self, deadline: float) -> None:
        """An awkward value stays only if the bug needs it."""
        for index, interaction in enumerate(self._route):
            known = self._graph.controls.get(interaction.key)
            if known and interaction.kind == "type" and interaction.value and monotonic() < deadline:
                plain = value_for(known.control, "fitting"), value_for(known.control, "other")
                if interaction.value not in plain:
                    route = self._route
                    await self._try((*route[:index], replace(interaction, value=plain[0]), *route[index + 1 :]))

    async def _remove_steps(self, deadline: float) -> None:
        async def replay(route: Route) -> Route | None:
            return self._route if await self._try(route, skips_missing=True) else None

        await remove_steps(self._route, replay, deadline)

    async def confirmed_journey(self) -> ExploredJourney | None:
        """The shortest journey that fails. One that needed what a replay had just stored gives way to a longer one."""
        if self.best is None:
            return None
        longer = [history for history in reversed(self._found) if history is not self.best]
        for history in (self.best, *longer[:MAX_FALLBACKS], self._sighting.history):
            if journey := await self._confirm(history):
                self.best = history
                return journey
        return None

    async def _confirm(self, history: Sequence[Outcome]) -> ExploredJourney | None:
        """Return the journey if it fails, for this bug and no other reason, when it is run as a user would run it."""
        problem = self._sighting.problem
        explored = journey_to(problem, history)
        journey = self._trials.journey_of(explored)
        result = await self._trials.run(journey)
        failed = [step.text for step in result.steps if step.status == "failed"]
        if result.status != "failed" or self._trials.safety.held_back:
            return None
        if problem.check:
            return explored if failed == [str(problem.check)] else None
        return explored if result.cause == _CAUSES.get(problem.kind, "load_failed") else None
