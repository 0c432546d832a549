"""Drafts journeys that cover the graph. Each is built on the running app, so its checks are what the app showed."""

import re
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field, replace
from functools import partial
from time import monotonic

from agent_pod.context.device_session import DeviceSession
from agent_pod.exploring.checks import telling_checks
from agent_pod.exploring.controls import Control, place_of
from agent_pod.exploring.episode import Episode, Interaction
from agent_pod.exploring.graph import KnownControl, Node, ScreenGraph, parent_of
from agent_pod.exploring.novelty import Likeness, likenesses
from agent_pod.exploring.routes import Route, remove_steps, without_overwritten_values
from agent_pod.exploring.safety import is_right
from agent_pod.exploring.trials import Trials
from agent_pod.exploring.values import OWN_WORDS, is_free_text, new_suffix, value_for
from agent_pod.exploring.walk import BACK
from agent_pod.steps.forms import CHECKABLE
from agent_pod.steps.selects import NO_CHOICE
from formats.text import one_line
from protocol.exploration import UNIQUE_VARIABLE, ExploredJourney
from protocol.screen import Screen
from protocol.steps import PressKeyStep, StateCheck, TickStep

MAX_ACTIONS = 8  # In one journey, after the way to its screen.
MAX_APPROACH = 10  # A screen that takes more steps gets no journey.
MAX_CHECKS_KEPT = 3
MAX_MENU_LENGTH = 6
MAX_NAME_LENGTH = 30
MAX_ROWS_COVERED = 2  # Of a list whose rows all stay on the screen.
SHORTENING_SECONDS = 5  # For the way to one screen.


@dataclass
class DraftAction:
    """A step, and the checks that could follow it. The first of them does."""

    steps: list[str]
    checks: list[str]
    name: str


@dataclass(eq=False)
class Draft:
    """A journey that may still be changed."""

    screen: str
    actions: list[DraftAction] = field(default_factory=list)
    approach: int = 0  # How many of the actions only lead to the screen.
    passes: int = 0
    repairs: int = 0
    name: str = ""

    @property
    def journey(self) -> ExploredJourney:
        steps = (step for action in self.actions for step in (*action.steps, *action.checks[:1]))
        return ExploredJourney(name=one_line(self.name or self._own_name(), 80), steps=tuple(steps))

    def _own_name(self) -> str:
        """Its screen and its first controls, or else its last step."""
        names = (action.name for action in self.actions[self.approach :])
        used = [name for name in dict.fromkeys(names) if name and name != self.screen]
        if used:
            return f"{self.screen}: {', '.join(used[:3])}{' and more' if len(used) > 3 else ''}"
        steps = [action.steps[-1] for action in self.actions]
        last = next((step for step in steps[::-1] if step != str(PressKeyStep(key="back"))), steps[-1])
        last = last.replace(f"${{{UNIQUE_VARIABLE}}}", "")
        return f"{self.screen}: {last[0].lower()}{last[1:]}"

    def end_before(self, index: int) -> None:
        """A journey ends on a check."""
        del self.actions[index:]
        while self.actions and not self.actions[-1].checks:
            self.actions.pop()


def _does_the_same(row: KnownControl, other: KnownControl) -> bool:
    """Whether two controls of one list are likely to share their code. The links of a menu or a filter do not."""
    one, two = row.control, other.control
    if row.leads_to is not other.leads_to or (one.markup.submits and one.name != two.name):
        return False
    if one.name == two.name or not one.markup.link.startswith("http") or one.markup.link.endswith("#"):
        return True
    return bool(row.leads_to) and place_of(one.markup.link) == place_of(two.markup.link)


class Drafter:
    """Remembers which controls and screens the drafts cover."""

    def __init__(self, trials: Trials, graph: ScreenGraph) -> None:
        self._trials = trials
        self._graph = graph
        self._covered: set[str] = set()
        self._covered_alike: set[Likeness] = set()  # Such as a search box that every page has.
        self._reached: set[Node] = set()
        self._is_after_writes = False

    async def drafts(self, seconds: float, *, after_writes: bool) -> AsyncGenerator[Draft, None]:
        """`after_writes`, the server has the walk's data, so only what a journey's own write leads to is covered."""
        self._is_after_writes = after_writes
        deadline = monotonic() + seconds
        failures: dict[Node, int] = dict.fromkeys(self._graph.nodes, 0)
        while monotonic() < deadline:
            nodes = [node for node in self._graph.nodes if failures[node] < 2 and self._worth(node)]
            if not nodes:
                return
            # A second try is slow, and a long way makes a journey that is hard to read.
            node = max(nodes, key=lambda one: (-failures[one], self._worth(one) / (2 + self._graph.cost(one.route))))
            covered = len(self._covered) + len(self._reached)
            route = await self._shortened_trace(node) if failures[node] else self._route(node)
            draft = Draft(node.name)
            if route is not None and len(route) <= MAX_APPROACH:
                await self._trials.from_start(partial(self._write, draft, node, route))
            draft.end_before(len(draft.actions))
            if len(self._covered) + len(self._reached) <= covered:
                failures[node] += 1
            elif draft.actions:
                yield draft

    def _suits_fresh_data(self, route: Route) -> bool:
        controls = self._graph.controls
        return not self._is_after_writes or any(one.key in controls and controls[one.key].writes for one in route)

    def _shared_with_other_pages(self, known: KnownControl) -> list[Likeness]:
        """What makes it the same as a control of another page. The forms of two pages may only look alike."""
        control = known.control
        if control.markup.form:
            return [likeness for likeness in likenesses(known) if control.markup.form_words in likeness]
        if control.markup.link:
            place = place_of(control.markup.link)
            return [("record", parent_of(place))] if place != known.node.place and self._graph.is_record(place) else []
        return [] if control.is_input or control.submits else likenesses(known)

    def _wanted(self, known: KnownControl, node: Node) -> bool:
        """Whether the control works, and no journey uses it or its like yet."""
        control = known.control
        if control.key in self._covered or not known.is_usable or is_right(control):
            return False
        # A form's button may have been tried only while the form was empty.
        is_broken = known.has_problem if control.markup.submits else known.is_tried and not known.works
        if is_broken or self._graph.data.varies(control):
            return False
        if not self._suits_fresh_data(known.route):
            return False
        if self._covered_alike.intersection(self._shared_with_other_pages(known)):
            return False
        rows = [row for row in node.controls.values() if row.control.family == control.family and row is not known]
        covered = sum(row.control.key in self._covered and _does_the_same(row, known) for row in rows)
        is_menu = len({row.control.name for row in rows}) < MAX_MENU_LENGTH
        is_sampled = known.is_tried or known.writes or is_menu  # The walk tries only a few rows of a long list.
        return is_sampled and covered < (1 if known.leads_to else MAX_ROWS_COVERED)

    def _worth(self, node: Node) -> int:
        if OWN_WORDS.search(node.place):
            return 0
        wanted = sum(self._wanted(known, node) for known in node.controls.values())
        folder = parent_of(node.place)
        is_like_reached = self._graph.is_record(node.place) and any(
            parent_of(one.place) == folder for one in self._reached
        )
        is_new = node not in self._reached and node.route and not (self._is_after_writes or is_like_reached)
        return min(wanted, MAX_ACTIONS) + (3 if is_new else 0)

    def _route(self, node: Node) -> Route:
        wanted = [known.route for known in node.controls.values() if self._wanted(known, node) and known.node is node]
        route = min(wanted, key=len) if wanted and node in self._reached else node.route
        return self._with_plain_values(without_overwritten_values(route))

    def _with_plain_values(self, route: Route) -> Route:
        """The walk's awkward and long texts have no place in a suite."""

        def plain(one: Interaction) -> Interaction:
            if one.kind != "type" or not OWN_WORDS.search(one.value) or is_free_text(one.value):
                return one
            return replace(one, value=value_for(self._graph.controls[one.key].control, "fitting"))

        return tuple(map(plain, route))

    def _opener(self, episode: Episode) -> Control | None:
        known = self._graph.controls.get(episode.trace[-1].key) if episode.trace else None
        return known.control if known else None

    def _is_on(self, node: Node, episode: Episode) -> bool:
        """What an earlier draft has stored can make a screen look like another."""
        found = self._graph.find(episode, self._opener(episode))
        if found is None and self._graph.data.is_kept and not node.is_dialog:
            is_here = place_of(episode.screen.foreground) == node.place
            return is_here and any(control.key in node.controls for control in episode.controls)
        return found is node

    async def _shortened_trace(self, node: Node) -> Route | None:
        """All that the walk did before the screen showed, less what the screen does not need."""

        async def follow(route: Route, session: DeviceSession) -> Route | None:
            episode = Episode(session, self._trials.safety, ())
            await episode.begin()
            for interaction in route:
                await episode.perform(interaction, was_instant=self._graph.is_instant(interaction))
                if episode.is_over or not episode.is_in_app:
                    return None
                if self._is_on(node, episode):
                    return episode.trace
            return None

        async def replay(route: Route) -> Route | None:
            return await self._trials.from_start(partial(follow, route))

        route = await replay(self._with_plain_values(without_overwritten_values(node.trace))) if node.trace else ()
        return route and await remove_steps(route, replay, monotonic() + SHORTENING_SECONDS)

    async def _write(self, draft: Draft, node: Node, route: Route, session: DeviceSession) -> None:
        episode = Episode(session, self._trials.safety, (), new_suffix() if self._graph.data.is_kept else "")
        await episode.begin()
        if not await self._approach(draft, episode, node, route):
            draft.actions.clear()
            return
        unsaved: Control | None = None  # The last input that was changed.
        while True:
            is_full = len(draft.actions) - draft.approach >= MAX_ACTIONS
            control = None if is_full else self._next(episode, node)
            is_same_form = control and unsaved and control.is_input and control.markup.form == unsaved.markup.form
            if unsaved and not is_same_form and (button := self._button_of(unsaved, episode)):
                control = button
            if control is None or not await self._use(draft, episode, node, control):
                return
            unsaved = control if control.is_input else None

    async def _approach(self, draft: Draft, episode: Episode, node: Node, route: Route) -> bool:
        for interaction in route:
            if not await self._add(draft, episode, interaction, needs_check=False):
                return False
        if not self._is_on(node, episode):
            return False
        self._graph.data.note_visit(episode.trace, episode.screen, episode.controls)
        used = [one for one in episode.trace if one.key in self._graph.controls]
        is_filled = any(one.sets_a_value for one in used)  # A form that went in empty still needs a journey.
        self._covered |= {
            one.key for one in used if is_filled or not self._graph.controls[one.key].control.markup.submits
        }
        draft.approach = len(draft.actions)
        self._reached.add(node)
        return True

    async def _use(self, draft: Draft, episode: Episode, node: Node, control: Control) -> bool:
        """Add the control's steps, and come back if it is a link. Return whether the journey can go on."""
        address = episode.screen.foreground
        was_covered = control.key in self._covered
        self._covered.add(control.key)
        for interaction in self._uses(control, episode):
            if not await self._add(draft, episode, interaction):
                if len(draft.actions) > draft.approach and not was_covered:  # It may work at a journey's beginning.
                    self._covered.discard(control.key)
                return False
        self._covered_alike.update(self._shared_with_other_pages(self._graph.controls[control.key]))
        if reached := self._graph.find(episode, control):
            self._reached.add(reached)
        is_same_page = episode.screen.page and place_of(episode.screen.foreground) == place_of(address)
        if is_same_page or self._is_on(node, episode):
            return True
        if control.markup.link:
            is_more = any(self._wanted(known, node) for known in node.controls.values())
            return is_more and await self._add(draft, episode, BACK)
        return bool(reached and reached.is_dialog)

    def _button_of(self, field: Control, episode: Episode) -> Control | None:
        """The button that submits the input's form, and if possible one that no journey uses yet."""
        buttons = [
            one
            for one in episode.controls
            if one.markup.submits and field.has_button and one.markup.form == field.markup.form
            if (known := self._graph.controls.get(one.key)) and known.is_usable and not known.has_problem
        ]
        return min(buttons, key=lambda one: one.key in self._covered, default=None)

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
            if element.value and self._graph.data.is_kept:  # A changed record would spoil other journeys.
                return []
            is_entered = "enter" in known.effective_kinds or known.writes
            uses_enter = is_entered and not (known.skipped_enter or control.has_button)
            typing = Interaction.on(control, "type", value_for(control, "fitting"))
            return [typing, Interaction.on(control, "enter")] if uses_enter else [typing]
        if element.role in CHECKABLE and element.checked is not None:
            return [] if element.role == "radio" and element.checked else [Interaction.on(control, "tick")]
        if options := [one for one in known.options if one != element.value]:
            options.sort(key=lambda option: bool(NO_CHOICE.fullmatch(option)))
            return [Interaction.on(control, "select", options[0])]
        form = [one for one in episode.controls if control.submits and one.markup.form == control.markup.form]
        needed = [one for one in form if one.takes_text and one.element.required and not one.element.value]
        typing_first = [Interaction.on(one, "type", value_for(one, "fitting")) for one in needed]
        return [] if known.options else [*typing_first, Interaction.on(control, "tap")]

    async def _add(self, draft: Draft, episode: Episode, interaction: Interaction, *, needs_check: bool = True) -> bool:
        """Act, and add the step with its checks. Return False if the journey cannot go on."""
        before = episode.screen
        control = episode.control_for(interaction)
        if control and interaction.kind == "type" and interaction.value == (control.element.value or ""):
            return True
        outcome = await episode.perform(interaction)
        if outcome.failure or outcome.problems or episode.is_over or not episode.is_in_app:
            return False
        if not all(map(episode.data.suits_a_suite, outcome.commands)):
            return False
        checks = (await self._checks(episode, before))[:MAX_CHECKS_KEPT]
        if isinstance(tick := outcome.commands[-1], TickStep) and tick.target.ordinal:  # Its row may be renamed.
            checks.append(str(StateCheck(target=tick.target, state="checked", negated=not tick.on)))
        if not (checks or outcome.has_changed_screen or outcome.writes):
            return True  # It did nothing, so the journey does without it.
        if needs_check and not checks:
            return False
        name = control.name.strip(" *:") if control and (control.element.text or control.element.labels) else ""
        is_readable = len(name) < MAX_NAME_LENGTH and re.search(r"[^\W\d]", name) and not OWN_WORDS.search(name)
        steps = [str(command) for command in outcome.commands]
        draft.actions.append(DraftAction(steps, checks, name if is_readable else ""))
        return True

    async def _checks(self, episode: Episode, before: Screen) -> list[str]:
        """The checks for the last action. Where a server stores data, those that fresh data could break come last."""
        own = episode.data
        risks: dict[str, int] = {}
        for check in await telling_checks(episode.session, before, episode.screen):
            risk = self._graph.data.risk_of(check, before, episode.screen, own, writes=episode.history[-1].writes)
            if risk is not None:
                sentence = str(check).replace(own.unique, f"${{{UNIQUE_VARIABLE}}}") if own.unique else str(check)
                risks[sentence] = risk
        return sorted(risks, key=risks.__getitem__)
