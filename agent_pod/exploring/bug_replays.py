"""Replays steps from a clean start to see whether a bug shows, and notes where they met the walk's data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from urllib.parse import urlsplit

from agent_pod.context.device_session import DeviceSession
from agent_pod.exploring.controls import Control
from agent_pod.exploring.episode import Episode, History, Interaction
from agent_pod.exploring.graph import ScreenGraph
from agent_pod.exploring.routes import Route
from agent_pod.exploring.sightings import SeenBug
from agent_pod.exploring.stored_data import value_of
from agent_pod.exploring.trials import Trials
from agent_pod.exploring.values import OWN_WORDS, new_suffix
from agent_pod.steps.forms import CHECKABLE
from agent_pod.steps.relative_position import distance
from protocol.steps import PlainCheck

MAX_OTHER_ROWS = 6
PLAIN_TEXT = "Plain"


@dataclass(frozen=True)
class StoredInput:
    """An input that held what the walk had stored, and that the replay did not set."""

    before_step: int
    stored: Interaction  # Sets it to what it held.
    fresh: Interaction  # Sets it to what it held before the walk, or else to a plain text.


@dataclass(frozen=True)
class StoredRow:
    """A control that is named after what the walk stored, and its like that are not."""

    step: int
    control: Control
    others: list[Control]


@dataclass
class Replay:
    """Steps that showed the bug."""

    history: History = ()
    inputs: dict[str, StoredInput] = field(default_factory=dict)  # By key.
    rows: list[StoredRow] = field(default_factory=list)


def _setting(control: Control, value: str) -> Interaction:
    if control.element.role in CHECKABLE:
        return replace(Interaction.on(control, "tick", value), is_spelt_out=True)
    return Interaction.on(control, "type" if control.takes_text else "select", value)


def _other_rows(episode: Episode, interaction: Interaction, control: Control) -> list[Control]:
    link = urlsplit(control.markup.link)
    # A list's filters are links that differ only in their query.
    filters = [one for one in episode.controls if link.query and urlsplit(one.markup.link)[:3] == link[:3]]
    filters.sort(key=lambda one: (one.family != control.family, distance(one.element, control.element)))
    others = {one.key: one for one in (*episode.other_rows(interaction), *filters) if not OWN_WORDS.search(one.name)}
    return list(others.values())[:MAX_OTHER_ROWS]


class BugReplays:
    """All the replays for one bug."""

    def __init__(self, trials: Trials, graph: ScreenGraph, always: Sequence[PlainCheck], bug: SeenBug) -> None:
        self.bug = bug
        self.found: list[Replay] = []
        self.is_unique = False  # Each name that is typed gets a new ending.
        self._trials = trials
        self._graph = graph
        self._always = always

    async def run(self, route: Route, *, skips_missing: bool = False) -> Replay | None:
        """Follow the route until the bug shows. Return None if it does not."""
        replay = await self._trials.from_start(partial(self._follow, route, skips_missing))
        if replay:
            self.found.append(replay)
        return replay

    def _saves_a_text(self, route: Route) -> bool:
        used = (self._graph.controls[one.key] for one in route if one.key in self._graph.controls)
        return any(one.kind == "type" for one in route) and any(known.writes for known in used)

    async def _follow(self, route: Route, skips_missing: bool, session: DeviceSession) -> Replay | None:
        episode = Episode(session, self._trials.safety, self._always, new_suffix() if self.is_unique else "")
        episode.data.may_rename_rows |= self._saves_a_text(route)
        problems = await episode.begin()
        replay = Replay()
        remaining = list(route)
        while not any(map(self.bug.is_same_bug, problems)):
            if not remaining or episode.is_over:
                return None
            interaction = remaining.pop(0)
            if remaining and episode.is_ticked_already(interaction) and not interaction.is_spelt_out:
                continue  # The step that it undid was left out.
            control = episode.control_for(interaction)
            if control and episode.data.names_earlier_data(control.name):
                replay.rows.append(StoredRow(len(episode.history), control, _other_rows(episode, interaction, control)))
            inputs = {one.stored.key: one for one in self._stored_inputs(episode, interaction)}
            was_instant = bool(remaining) and self._graph.is_instant(interaction)
            outcome = await episode.perform(interaction, was_instant=was_instant)
            if not (outcome.commands or skips_missing):
                return None
            problems = outcome.problems
            if outcome.writes or any(map(self.bug.is_same_bug, problems)):
                replay.inputs = inputs | replay.inputs
        replay.history = tuple(episode.history)
        return replay

    def _stored_inputs(self, episode: Episode, following: Interaction) -> Iterator[StoredInput]:
        changed = self._graph.data.changed_inputs(episode.screen.foreground, episode.controls_on_arrival)
        own = {one.key for one in (*episode.trace, following) if one.sets_a_value}
        step = len(episode.history)
        for control in (one for one in episode.controls if one.is_input and one.key not in own):
            value = value_of(control)
            is_earlier_text = control.takes_text and episode.data.names_earlier_data(value)
            fresh = changed.get(control.key, PLAIN_TEXT if is_earlier_text else None)
            if fresh is not None:
                yield StoredInput(step, _setting(control, value), _setting(control, fresh))
