"""Cuts the steps to a bug down to the fewest."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, takewhile
from time import monotonic
from urllib.parse import parse_qs, urlsplit

from agent_pod.exploring.bug_replays import BugReplays, Replay
from agent_pod.exploring.controls import Control
from agent_pod.exploring.episode import History, Interaction, trace_of
from agent_pod.exploring.graph import Node, ScreenGraph
from agent_pod.exploring.routes import Route, remove_steps
from agent_pod.exploring.sightings import names_earlier_data
from agent_pod.exploring.values import value_for

MAX_NEARER_SCREENS = 3


def _query_names(control: Control) -> set[str]:
    return set(parse_qs(urlsplit(control.markup.link).query))


def _namesake(control: Control, node: Node) -> Control | None:
    """The screen's control of the same name, or else one in the same place of a row, or with the same kind of query."""
    alike = [known.control for known in node.controls.values() if known.control.element.role == control.element.role]
    named = (one for one in alike if one.name == control.name)
    rows = (one for one in alike if one.is_row and one.family == control.family)
    queries = (one for one in alike if _query_names(one) == _query_names(control) != set())
    return next(chain(named, rows, queries), None)


class Shrinker:
    """Replays ever shorter lists of interactions, and keeps each one that still shows the bug."""

    def __init__(self, replays: BugReplays, graph: ScreenGraph) -> None:
        self.best: Replay | None = None
        self._replays = replays
        self._graph = graph
        self._start: History = ()
        self._tried: set[Route] = set()

    @property
    def _history(self) -> History:
        return self.best.history if self.best else self._start

    @property
    def _route(self) -> Route:
        return trace_of(self._history)

    async def _try(self, route: Route, *, skips_missing: bool = False) -> bool:
        if route in self._tried or (self.best and len(route) > len(self.best.history)):
            return False
        self._tried.add(route)
        replay = await self._replays.run(route, skips_missing=skips_missing)
        if replay is None:
            return False
        if self.best and names_earlier_data(replay.history) and not names_earlier_data(self.best.history):
            return False
        self.best = replay
        return True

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

    async def _repeat(self, history: History, deadline: float) -> bool:
        """Bring the bug about again, by the history's steps or by fewer."""
        self._start = history
        whole = self._route
        shortcuts = list(self._shortcuts(whole))
        # Twice as long each time, so that a bug that needs the whole history costs few replays.
        doubling = [shortcuts[index] for index in (0, 1, 2, 4, 8) if index < len(shortcuts)]
        for guess in sorted((*doubling, *self._guesses(whole)), key=len):
            if monotonic() < deadline and await self._try(guess):
                return True
        self._tried.discard(whole)
        if await self._try(whole, skips_missing=True):
            return True
        # The first time may have stored a name that can be stored only once.
        self._replays.is_unique = any(outcome.writes for outcome in history)
        self._tried.clear()
        if await self._try(whole, skips_missing=True):
            return True
        self._replays.is_unique = False
        return False

    async def shrink(self, seconds: float) -> None:
        """`best` stays None if the bug does not show again."""
        deadline = monotonic() + seconds
        for history in self._replays.bug.starts:
            if await self._repeat(history, deadline):
                break
        else:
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
