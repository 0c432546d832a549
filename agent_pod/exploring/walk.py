"""Walks an app, episode by episode, to fill the graph and to collect what goes wrong."""

from collections.abc import Awaitable, Callable, Sequence
from time import monotonic

from agent_pod.context.device_session import DeviceSession
from agent_pod.exploring.controls import Control
from agent_pod.exploring.episode import Episode, Interaction, Outcome
from agent_pod.exploring.graph import KnownControl, Node, ScreenGraph
from agent_pod.exploring.problems import Problem, leak_in
from agent_pod.exploring.routes import Route
from agent_pod.exploring.sightings import SeenBug, Sightings
from agent_pod.exploring.strategy import Choice, Strategy
from agent_pod.exploring.trials import Trials
from protocol.errors import Undecided
from protocol.steps import PlainCheck

MAX_EPISODE_ACTIONS = 30  # A longer one would take long to shrink.
MAX_STALLS = 3  # If this many controls in a row cannot be used, something is in the way.
MAX_BUGS = 50
MAX_SCROLLS = 4
MIN_STALE_ACTIONS = 60  # The walk ends once nothing is new for this many actions,
STALE_ACTIONS_PER_CONTROL = 15  # and this many more for each control.
BACK = Interaction("back")
SCROLL = Interaction("scroll")

# Given a form that was refused, it returns better values by the keys of its fields.
FormHelper = Callable[[Episode], Awaitable[dict[str, str]]]


class Walk:
    """Follows the strategy until the time is up, or until nothing new turns up."""

    def __init__(self, trials: Trials, graph: ScreenGraph, seed: int, always: Sequence[PlainCheck]) -> None:
        self.sightings = Sightings()
        self.actions = 0
        self.on_screen: Callable[[Node, Episode], Awaitable[None]] | None = None
        self.on_bug: Callable[[SeenBug], Awaitable[None]] | None = None
        self.form_helper: FormHelper | None = None
        self._trials = trials
        self._graph = graph
        self._always = always
        self._strategy = Strategy(graph, seed)
        self._deadline = 0.0
        self._max_actions: int | None = None
        self._until: Callable[[], bool] = lambda: False
        self._last_news = 0
        self._goal: KnownControl | None = None
        self._helped: set[Node] = set()
        # Of the current episode.
        self._node: Node | None = None
        self._came_from: list[Node] = []
        self._recent: list[Interaction] = []
        self._fresh: list[KnownControl] = []
        self._route: Route = ()
        self._settings: list[Interaction] = []

    async def run(self, seconds: float, max_actions: int | None, until: Callable[[], bool] = lambda: False) -> None:
        """Walk for so many more seconds and actions at most."""
        self._deadline = monotonic() + seconds
        self._max_actions = None if max_actions is None else self.actions + max_actions
        self._until = until
        idle_episodes = 0
        while not self._graph.nodes or (not self._is_done() and idle_episodes < 5 and self._graph.controls):
            earlier = self.actions
            await self._trials.from_start(self._episode)
            idle_episodes = idle_episodes + 1 if self.actions == earlier else 0

    def _is_done(self) -> bool:
        usable = sum(known.is_usable for known in self._graph.controls.values())
        is_stale = self.actions - self._last_news > MIN_STALE_ACTIONS + STALE_ACTIONS_PER_CONTROL * usable
        is_spent = self._max_actions is not None and self.actions >= self._max_actions
        is_late = monotonic() >= self._deadline
        return is_stale or is_spent or is_late or len(self.sightings.bugs) >= MAX_BUGS or self._until()

    def has_tried_all(self) -> bool:
        return not self._strategy.has_new_controls()

    def resume_writes(self) -> None:
        """Take up the controls whose writes were postponed, as if they had never been used."""
        self._trials.safety.postpones_writes = False
        self._last_news = self.actions
        for node in self._graph.nodes:
            if any(known.is_postponed for known in node.controls.values()):
                self._strategy.filler.forget(node)
        for known in self._graph.controls.values():
            known.is_postponed = False

    async def _episode(self, session: DeviceSession) -> None:
        episode = Episode(session, self._trials.safety, self._always)
        problems = await episode.begin()
        if not episode.is_in_app or not episode.screen.elements:
            screen = episode.screen
            why = screen.interruption.reason if screen.interruption else screen.away or "its first screen is blank"
            raise Undecided(f"The app is not showing: {why}.", "Check its address.")
        self._node = None
        self._came_from = []
        self._settings = []
        await self._arrive(episode, None, ())
        await self._note_problems(problems, episode)
        if goal := self._goal:
            self._goal = None
            await self._follow_from_start(episode, goal)
        limit = len(episode.history) + MAX_EPISODE_ACTIONS
        stalls = 0
        while not (episode.is_over or self._is_done()) and len(episode.history) < limit and stalls < MAX_STALLS:
            earlier = self.actions
            if not await self._step(episode):
                return
            stalls = stalls + 1 if self.actions == earlier else 0

    async def _follow(self, episode: Episode, route: Route, goal: KnownControl) -> bool:
        """Take these steps, and use the goal if it then shows."""
        for interaction in route:
            if episode.is_over or self._is_done() or not (await self._perform(episode, interaction)).commands:
                break
        control = next((control for control in episode.controls if control.key == goal.control.key), None)
        if control and self._node and not (episode.is_over or self._is_done()):
            await self._use(episode, self._node, self._strategy.choice_of(control, 10))
        return control is not None

    async def _follow_from_start(self, episode: Episode, goal: KnownControl) -> None:
        route = self._graph.route_to(goal)
        if route is None or await self._follow(episode, route, goal) or self._is_done():
            return
        is_on_its_screen = self._node is goal.node or not route
        (goal.bad_routes if is_on_its_screen else self._graph.bad_routes).add(route)
        goal.failure = "it was not there again"

    async def _step(self, episode: Episode) -> bool:
        """Do the most promising thing. Return False if that needs a clean start."""
        node = self._node
        if node and self._wants_scroll(episode, node):
            node.scrolls += 1
            before = [element.text for element in episode.screen.visible]
            await self._perform(episode, SCROLL)
            if before == [element.text for element in episode.screen.visible]:
                node.scrolls = MAX_SCROLLS
            return True
        features = self._strategy.features(episode, self._recent) if node else set()
        here = self._strategy.best_here(episode, node, features, self._fresh) if node else None
        elsewhere = self._strategy.best_elsewhere(episode, node)
        if node and here and (elsewhere is None or here.score >= elsewhere[0] or here.known in self._fresh):
            await self._use(episode, node, here)
            return True
        if elsewhere is None:
            return False
        return await self._approach(episode, *elsewhere[1:])

    def _wants_scroll(self, episode: Episode, node: Node) -> bool:
        """A page lists all its controls at once, but a phone only those in view."""
        screen = episode.screen
        if node.scrolls >= MAX_SCROLLS or not any(element.scrollable for element in screen.visible):
            return False
        if screen.page:
            return any(e.sight == "offscreen" and e.bounds.top > 0 and leak_in(e) for e in screen.elements)
        return all(self._strategy.base_score(self._graph.controls[c.key], node) < 9 for c in episode.controls)

    async def _approach(self, episode: Episode, node: Node, goal: KnownControl) -> bool:
        """Go to the goal from here if there is a way, which is quicker than a clean start."""
        goal.pursuits += 1
        if not episode.history:
            await self._follow_from_start(episode, goal)
            return True
        if (way := self._way_to(episode, node, goal)) and await self._follow(episode, way, goal):
            return True
        self._goal = goal
        return False

    def _way_to(self, episode: Episode, node: Node, goal: KnownControl) -> Route:
        showing = {control.key: self._graph.controls[control.key] for control in episode.controls}
        if self._came_from[-1:] == [node] and not episode.screen.away:
            return (BACK,)
        route = self._graph.route_to(goal) or ()
        for start in reversed(range(len(route))):
            if route[start].key in showing and not (start and route[start - 1].sets_a_value):
                return route[start:]
        for known in showing.values():
            is_plain = known.is_usable and not (known.writes or known.control.is_input)
            if is_plain and known.leads_to is node and node is not self._node:
                return (Interaction.on(known.control, "tap"),)
        return ()

    async def _use(self, episode: Episode, node: Node, choice: Choice) -> None:
        for setting in self._strategy.preparation(choice, episode, node):
            is_needless = episode.control_for(setting) is None or episode.is_ticked_already(setting)
            if is_needless or setting.kind == "tap":  # A tap would open options that are not known yet.
                continue
            await self._perform(episode, setting)
            # A value may show or hide so much that it looks like another screen.
            is_gone = self._node is not node and not any(c.key == choice.interaction.key for c in episode.controls)
            if episode.is_over or self._is_done() or is_gone:
                return
        self._strategy.note_use(choice.known, self._strategy.features(episode, self._recent))
        typed = any(control.takes_text and control.element.value for control in episode.controls)
        await self._perform(episode, choice.interaction)
        is_refused = self._node is node and choice.known.control.submits and typed
        if is_refused and self.form_helper and node not in self._helped and not episode.is_over:
            self._helped.add(node)
            await self._retry_with_help(episode, choice.interaction, self.form_helper)

    async def _retry_with_help(self, episode: Episode, submit: Interaction, helper: FormHelper) -> None:
        began = monotonic()
        values = await helper(episode)
        self._deadline += monotonic() - began
        self._strategy.filler.suggested |= values
        settings = [Interaction.on(c, "type", values[c.key]) for c in episode.controls if c.key in values]
        for interaction in (*settings, submit) if settings else ():
            if not episode.is_over:
                await self._perform(episode, interaction)

    async def _perform(self, episode: Episode, interaction: Interaction) -> Outcome:
        source = self._node
        control = episode.control_for(interaction)
        known = self._graph.controls[control.key] if control else None
        outcome = await episode.perform(interaction, was_instant=self._graph.is_instant(interaction))
        if known and outcome.failure and interaction.kind == "select":
            known.options = tuple(option for option in known.options if option != interaction.value)
        way = known.route if known else self._route
        if outcome.commands:
            self.actions += 1
            needed = self._settings if control and control.submits and not interaction.sets_a_value else []
            self._note_setting(interaction)
            self._recent.append(interaction)
            await self._arrive(episode, control, (*way, *(one for one in needed if one not in way), interaction))
        else:  # The screen may have changed by itself, or by the search for the control.
            await self._arrive(episode, None, self._route)
        if source:
            source.actions += 1
            self._strategy.novelty.note_action(source)
            self._graph.note_outcome(outcome, source, self._node)
            self._note_way_back(source, interaction)
        if known and control and control.element.role == "select" and not known.options:
            known.note_options([c.element.text for c in episode.controls if c.element.role == "option"], episode)
        await self._note_problems(outcome.problems, episode)
        return outcome

    def _note_setting(self, interaction: Interaction) -> None:
        """Keep the last value that each input of this screen was given. A second tick undoes the first."""
        if interaction.sets_a_value:
            others = [one for one in self._settings if one.key != interaction.key]
            is_undone = interaction.kind == "tick" and len(others) < len(self._settings)
            self._settings = others if is_undone else [*others, interaction]

    def _note_way_back(self, source: Node, interaction: Interaction) -> None:
        if self._node is source:
            return
        self._recent = []
        self._settings = []
        is_new_page = self._node is None or not (self._node.is_dialog or self._node.place == source.place)
        if interaction.kind == "back":
            self._came_from = self._came_from[:-1]
        else:
            self._came_from = [source] if is_new_page and not source.is_dialog else []

    async def _arrive(self, episode: Episode, opened_by: Control | None, route: Route) -> None:
        """Work out which screen is showing, and note what is new on it."""
        earlier = self._node
        if not episode.is_in_app or episode.is_over:
            self._node = None
            return
        node = self._graph.find(episode, opened_by)
        is_new = node is None
        if node is None:
            node = self._graph.add(episode, opened_by, route)
            self._last_news = self.actions
            if self.on_screen:
                await self.on_screen(node, episode)
        self._node = node
        self._route = route
        if not route:
            self._recent = []
        self._graph.note_arrival(episode, node, route)
        new = self._graph.note_controls(episode, node, route)
        if is_new:
            self._strategy.novelty.note_screen(node)
        self._fresh = new if node is earlier or node.is_dialog else []
        if any(not known.control.is_row for known in new):
            self._last_news = self.actions

    async def _note_problems(self, problems: Sequence[Problem], episode: Episode) -> None:
        for bug in self.sightings.note(tuple(episode.history), problems):
            self._last_news = self.actions
            if self.on_bug:
                await self.on_bug(bug)
