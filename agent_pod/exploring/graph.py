"""The graph of an app's screens, and all that is known of each control."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, count

from agent_pod.exploring.controls import Control, dialog_of, heading_of, place_of, without_numbers
from agent_pod.exploring.episode import Episode, Interaction, Outcome
from agent_pod.exploring.routes import Route
from agent_pod.exploring.safety import POSTPONED
from agent_pod.exploring.stored_data import ServerData
from agent_pod.exploring.values import OWN_WORDS
from protocol.exploration import ControlNote, ExploredScreen, Transition
from protocol.picture import Picture

MAX_SCREENS = 200
MAX_NOTES = 300
WRITE_COST = 4
MIN_RECORDS = 25  # So many pages side by side are one for each record, and no menu.
SAME_SCREEN = 0.7  # The share of the smaller screen's parts that the larger must have too.


@dataclass(eq=False)
class Node:
    """One screen."""

    number: int
    name: str
    place: str
    is_dialog: bool
    parts: frozenset[str]  # The families of its controls. Its texts are data.
    route: Route
    trace: Route  # All that was done before it first showed, in case `route` leaves out something that it needs.
    screenshot: Picture | None = None
    controls: dict[str, "KnownControl"] = field(default_factory=dict)
    transitions: dict[int, str] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)  # The keys of the controls that were used here.
    actions: int = 0
    scrolls: int = 0


@dataclass(eq=False)
class KnownControl:
    """A control, from when it was first seen."""

    control: Control
    node: Node
    route: Route
    trace: Route
    bad_routes: set[Route] = field(default_factory=set)  # They led to its screen, but it was not there.
    pursuits: int = 0  # How often the walk has set out for it.
    skipped: str = ""
    skipped_enter: str = ""
    is_held_back: bool = False  # It was skipped for a request that it made.
    is_postponed: bool = False  # It writes, and the walk does not yet.
    failure: str = ""
    failures: int = 0
    tries: Counter[str] = field(default_factory=Counter)  # By the kind of interaction.
    effective_kinds: set[str] = field(default_factory=set)  # The kinds of interaction that had an effect.
    slow_kinds: set[str] = field(default_factory=set)  # The kinds that have once not been instant.
    idle_tries: int = 0  # The latest ones, in a row, that had no effect.
    has_problem: bool = False
    ends_episodes: bool = False
    writes: bool = False
    leads_to: Node | None = None  # Where it last led, if that was another screen.
    works: bool = False  # It has once had an effect that brought no problem, and stayed in the app.
    options: tuple[str, ...] = ()
    skipped_options: dict[str, str] = field(default_factory=dict)  # Each with its reason.

    def note_options(self, options: Sequence[str], episode: Episode) -> None:
        reasons = {option: episode.safety.risk_in(option) for option in options if option.strip()}
        self.options = tuple(option for option, reason in reasons.items() if not reason)
        self.skipped_options = {option: reason for option, reason in reasons.items() if reason}

    @property
    def is_tried(self) -> bool:
        return bool(self.tries)

    @property
    def submits(self) -> bool:
        """A field is taken to, until Enter has done nothing in it."""
        if self.control.takes_text:
            return not self.skipped_enter and ("enter" in self.effective_kinds or not self.tries["enter"])
        return self.control.submits

    @property
    def is_usable(self) -> bool:
        return not (self.skipped or self.is_postponed) and self.failures < 2


def parent_of(place: str) -> str:
    return place.rstrip("/").rpartition("/")[0]


class ScreenGraph:
    """Tells which screen is showing, and remembers the shortest known way to each screen and control."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.controls: dict[str, KnownControl] = {}
        self.bad_routes: set[Route] = set()  # They did not lead to their screen again.
        self.data = ServerData()
        self._linked: defaultdict[str, set[str]] = defaultdict(set)  # The places that links lead to, by their folder.

    def unreliability(self, known: KnownControl) -> float:
        """What a way through the control costs, in steps, because it may not work a second time or on fresh data."""
        name = known.control.name
        return WRITE_COST * (known.writes or self.data.may_lack(known.control)) + (name != without_numbers(name)) / 2

    def is_record(self, place: str) -> bool:
        """Whether it is one of many pages that have a name in their address, where others would have an id."""
        return len(self._linked[parent_of(place)]) >= MIN_RECORDS

    def cost(self, route: Route) -> float:
        if route in self.bad_routes:
            return math.inf
        used = (self.controls[one.key] for one in route if one.key in self.controls and not one.sets_a_value)
        return len(route) + sum(map(self.unreliability, used))

    def is_instant(self, interaction: Interaction) -> bool:
        """Whether it has been tried, and waiting for its animations and timers has never shown anything more."""
        known = self.controls.get(interaction.key)
        return bool(known and known.tries[interaction.kind] and interaction.kind not in known.slow_kinds)

    def route_to(self, known: KnownControl) -> Route | None:
        """The best way to the control that has not failed."""
        routes = (known.route, known.trace)
        return next((one for one in routes if one not in known.bad_routes and one not in self.bad_routes), None)

    def find(self, episode: Episode, opened_by: Control | None) -> Node | None:
        place, is_dialog, parts = self._describe(episode)
        from_row = bool(opened_by and opened_by.is_row and parent_of(place))

        def likeness(node: Node) -> float:
            shared = len(parts & node.parts)
            if node.is_dialog != is_dialog:
                return 0
            if node.place != place:  # The pages of a list's rows have addresses of their own.
                return float(from_row and parent_of(node.place) == parent_of(place) and parts == node.parts)
            return shared / min(len(parts), len(node.parts)) if parts and node.parts else float(parts == node.parts)

        best = max(self.nodes, key=lambda node: (likeness(node), -len(parts ^ node.parts)), default=None)
        return best if best and (likeness(best) >= SAME_SCREEN or len(self.nodes) >= MAX_SCREENS) else None

    def _describe(self, episode: Episode) -> tuple[str, bool, frozenset[str]]:
        screen = episode.screen
        place = place_of(screen.foreground)
        parts = {control.family.removeprefix(place) for control in episode.controls}
        parts = parts or {without_numbers(heading_of(screen))}
        parts |= {f"selected {e.text}" for e in screen.elements if e.role == "tab" and e.selected}
        return place, dialog_of(screen) is not None, frozenset(parts)

    def add(self, episode: Episode, opened_by: Control | None, route: Route) -> Node:
        place, is_dialog, parts = self._describe(episode)
        name = self._new_name(episode, opened_by, place, is_dialog)
        self.nodes.append(Node(len(self.nodes) + 1, name, place, is_dialog, parts, route, episode.trace))
        return self.nodes[-1]

    def _new_name(self, episode: Episode, opened_by: Control | None, place: str, is_dialog: bool) -> str:
        """Its heading, the control that opened it or its title, and a number if all of those are taken."""
        screen = episode.screen
        title = re.split(r" [-–—|•·] ", screen.page.title)[0] if screen.page and not is_dialog else ""
        opener = opened_by.name if opened_by and not opened_by.is_input else ""
        is_link = bool(opened_by and (opened_by.markup.link or opened_by.element.role == "tab"))
        # A button's name says what it does, and not where it leads.
        names = [heading_of(screen), opener if is_link or is_dialog or not screen.page else "", title]
        names += [] if screen.page else [place]
        names = [name for name in names if re.search(r"[^\W\d]{2}", name) and not OWN_WORDS.search(name)]
        taken = {node.name for node in self.nodes}
        base = names[0] if names else "Screen"
        is_named = re.fullmatch(r"(?=.*[^\W\d]{2}).{,30}", opener) and not OWN_WORDS.search(opener) and opener != base
        names += [f"{base} after {opener}"] if is_named else []
        ending = re.findall(r"[^\W\d]{2}[\w-]*", place)[:-3:-1]
        names += [
            f"{base} ({word})" for word in ending if word.lower() not in base.lower() and not OWN_WORDS.search(word)
        ]
        return next(name for name in chain(names, (f"{base} {n}" for n in count(2))) if name not in taken)

    def note_arrival(self, episode: Episode, node: Node, route: Route) -> None:
        node.trace = min(node.trace, episode.trace, key=self.cost)
        node.route = min(node.route, route, key=self.cost)
        if self.cost(node.trace) <= self.cost(node.route):
            node.route = node.trace

    def note_controls(self, episode: Episode, node: Node, route: Route) -> list[KnownControl]:
        """Remember the controls that show now, and return those that are new."""
        new = []
        trace = episode.trace
        cost = cache(self.cost)
        for control in episode.controls:
            known = self.controls.get(control.key)
            if known is None:
                known = self.controls[control.key] = KnownControl(control, node, route, trace)
                known.skipped = episode.reason_to_skip(Interaction.on(control, "tap"), control)
                if control.takes_text:
                    known.skipped_enter = episode.reason_to_skip(Interaction.on(control, "enter"), control)
                known.note_options(control.markup.options, episode)
                new.append(known)
                if Interaction.on(control, "tap").opens_a_page and not known.skipped:
                    place = place_of(control.markup.link)
                    self._linked[parent_of(place)].add(place)
            elif route not in known.bad_routes and (cost(route) < cost(known.route) or known.route in known.bad_routes):
                known.route = route
                known.node = node
            if control.is_input and not known.is_held_back:  # That may depend on the record that it shows.
                known.skipped = episode.reason_to_skip(Interaction.on(control, "tap"), control)
            known.trace = min(known.trace, trace, key=cost)
            node.controls.setdefault(control.key, known)
        self.data.note_arrival(episode.screen.foreground, episode.controls_on_arrival)
        self.data.note_visit(trace, episode.screen, episode.controls)
        return new

    def note_outcome(self, outcome: Outcome, source: Node, target: Node | None) -> None:
        if target and target is not source and outcome.commands and outcome.interaction.kind != "back":
            source.transitions.setdefault(target.number, str(outcome.commands[-1]))
        if (known := self.controls.get(outcome.interaction.key)) is None:
            return
        if outcome.held_back == POSTPONED:
            known.is_postponed = known.writes = self.data.is_kept = True
            return
        if outcome.held_back and outcome.interaction.kind == "enter":
            known.skipped_enter = outcome.held_back
        elif outcome.held_back:
            known.skipped = outcome.held_back
            known.is_held_back = True
        if outcome.failure:
            known.failure = outcome.failure
            known.failures += outcome.interaction.kind == "type" or not known.effective_kinds
        if not outcome.commands:
            return
        known.tries[outcome.interaction.kind] += 1
        source.used.add(known.control.key)
        has_effect = outcome.has_effect and not (outcome.failure and outcome.interaction.kind == "tick")
        known.effective_kinds |= {outcome.interaction.kind} if has_effect else set()
        known.slow_kinds |= set() if outcome.is_instant else {outcome.interaction.kind}
        known.idle_tries = 0 if has_effect else known.idle_tries + 1
        known.has_problem |= bool(outcome.problems)
        known.ends_episodes |= target is None or any(problem.ends_the_episode for problem in outcome.problems)
        known.works |= has_effect and target is not None and not outcome.problems
        known.writes |= outcome.writes
        self.data.is_kept |= outcome.writes
        if not outcome.interaction.sets_a_value:
            known.leads_to = target if target is not source else None

    def screens(self) -> tuple[ExploredScreen, ...]:
        depths = {1: 0}
        waiting = self.nodes[:1]
        for node in waiting:
            for number in node.transitions.keys() - depths.keys():
                depths[number] = depths[node.number] + 1
                waiting.append(self.nodes[number - 1])
        return tuple(
            ExploredScreen(
                number=node.number,
                name=node.name,
                place=node.place,
                depth=depths.get(node.number, 1),
                controls=len(node.controls),
                tried=sum(known.is_tried for known in node.controls.values()),
                transitions=tuple(Transition(step=step, to=to) for to, step in node.transitions.items()),
                screenshot=node.screenshot,
            )
            for node in self.nodes
        )

    def dead_controls(self) -> tuple[ControlNote, ...]:
        """A control that the pages of many records have is listed once, and only if it worked on none of them."""
        alike: defaultdict[object, list[KnownControl]] = defaultdict(list)
        for known in self.controls.values():
            place = known.node.place
            alike[(parent_of(place), known.control.description) if self.is_record(place) else known].append(known)
        idle = (group for group in alike.values() if not any(known.effective_kinds for known in group))
        dead = filter(None, (next(filter(_is_dead, group), None) for group in idle))
        # A row that the walk added may be only text, with a listener for a double tap.
        return _notes((known, "") for known in dead if not OWN_WORDS.search(known.control.name))

    def skipped(self) -> tuple[ControlNote, ...]:
        def reasons() -> Iterator[tuple[KnownControl, str]]:
            for known in self.controls.values():
                if known.skipped or known.skipped_enter:
                    yield known, known.skipped or f"Enter was not pressed in it: {known.skipped_enter}"
                for option, reason in known.skipped_options.items():
                    yield known, f'its option "{option}" was not chosen: {reason}'

        return _notes(reasons())

    def not_reached(self) -> tuple[ControlNote, ...]:
        """A row counts as tried if another of its list was."""
        tried = {(known.node, known.control.family) for known in self.controls.values() if known.is_tried}
        left = (k for k in self.controls.values() if not k.skipped and (k.node, k.control.family) not in tried)
        return _notes((known, known.failure or "the walk ended first") for known in left)


def _is_dead(known: KnownControl) -> bool:
    element = known.control.element
    is_chosen_already = element.selected or (element.role == "radio" and element.checked)
    may_rest = is_chosen_already or known.control.markup.link.strip("#") or element.role in ("field", "slider")
    has_no_choice = len(known.control.markup.options) == 1
    copies = re.match(r"(?i)copy\b.*\bclipboard", known.control.name)  # The clipboard cannot be seen.
    return known.is_tried and not (known.effective_kinds or known.skipped or may_rest or has_no_choice or copies)


def _notes(pairs: Iterator[tuple[KnownControl, str]]) -> tuple[ControlNote, ...]:
    notes = (ControlNote(screen=k.node.number, control=k.control.description, reason=why) for k, why in pairs)
    return tuple(dict.fromkeys(notes))[:MAX_NOTES]
