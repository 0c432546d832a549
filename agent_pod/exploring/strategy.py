"""Chooses what the walk does next. It prefers new controls, then new ways to fill a form, then new pairs of actions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from urllib.parse import parse_qsl, urlsplit

from agent_pod.exploring.controls import Control, place_of
from agent_pod.exploring.episode import Episode, Interaction
from agent_pod.exploring.filling import FormFiller
from agent_pod.exploring.graph import KnownControl, Node, ScreenGraph
from agent_pod.exploring.novelty import Novelty
from agent_pod.exploring.routes import Route

MAX_REPEATS = 5
DEPTH_DISCOUNT = 0.88  # For each step of the way to a control.
TRAVEL_DISCOUNT = 0.6  # For a control that does not show now.
ROWS_TRIED = 2  # If this many rows of a list lead to one screen, the others are taken to lead there too.


@dataclass(frozen=True)
class Choice:
    """An interaction, and how much is to be learnt from it."""

    score: float
    known: KnownControl
    interaction: Interaction
    is_repeat: bool = False  # The last action again, with nothing in between.


class Strategy:
    """Scores each control in the state that the app is in. All its choices follow from the seed."""

    def __init__(self, graph: ScreenGraph, seed: int) -> None:
        self.novelty = Novelty()
        self._graph = graph
        self._random = Random(seed)
        self.filler = FormFiller(graph, self._random)
        self._pairs: set[tuple[str, str]] = set()  # Of a control, and a feature of a state in which it was used.

    def features(self, episode: Episode, recent: Sequence[Interaction]) -> set[str]:
        """What sets this state apart: what the inputs hold, the address's query, and what was just done here."""
        found = {f"after {one.key}" for one in recent if not one.sets_a_value}
        for control in episode.controls:
            element = control.element
            first = self._graph.controls[control.key].control.element
            if control.is_input and (element.checked, element.value) != (first.checked, first.value):
                found.add(f"{control.key} {element.checked} {'' if control.takes_text else element.value}")
        address = urlsplit(episode.screen.foreground)
        return found | {f"?{name}" for name, _ in parse_qsl(address.query)} | {f"#{address.fragment}"} - {"#"}

    def note_use(self, known: KnownControl, features: set[str]) -> None:
        self._pairs |= {(known.control.key, feature) for feature in features}
        self.novelty.note_use(known)

    def _is_like_tried_rows(self, known: KnownControl) -> bool:
        family = known.control.family
        rows = [row for row in known.node.controls.values() if row.control.family == family and row.is_tried]
        return len(rows) >= ROWS_TRIED and len({row.leads_to for row in rows}) == 1

    def _leads_to_known_page(self, known: KnownControl) -> bool:
        """Whether it links to a page to which a way is known that is as good."""
        link = known.control.markup.link
        if not link or urlsplit(link).query or link.endswith("#"):
            return False
        place = place_of(link)
        cost = self._graph.cost
        its_cost = cost(known.route) + 1 + self._graph.unreliability(known)
        return any(node.place == place and cost(node.route) <= its_cost for node in self._graph.nodes)

    def base_score(self, known: KnownControl, node: Node) -> float:
        """What is to be learnt from the control in any state."""
        control = known.control
        if not known.is_usable:
            return 0
        if control.has_button:  # It is given values on the way to that button.
            return 0 if known.is_tried else 3
        if known.submits and any(other.control.is_input for other in node.controls.values()):
            return 3 if self._is_like_tried_rows(known) else self.filler.worth(control, node)
        if not known.is_tried:
            if self._leads_to_known_page(known):
                return 0.5
            return 3 if self._is_like_tried_rows(known) else 9 if control.markup.link else 10
        # Two screens at one address may each have a button of this name.
        is_namesake = node.place == known.node.place and control.key not in node.used and not control.markup.link
        return 4 if is_namesake and not control.is_row else 0

    def has_new_controls(self) -> bool:
        """Whether a control that can be reached has never been used, and is unlike those that have."""
        untried = (known for known in self._graph.controls.values() if not known.is_tried and known.pursuits < 3)
        return any(self.base_score(k, k.node) > 3 and self._graph.route_to(k) is not None for k in untried)

    def _weight(self, known: KnownControl, route: Route) -> float:
        """Users spend most of their time near the first screen, and so does the walk."""
        return self.novelty.of(known) * DEPTH_DISCOUNT ** len(route)

    def best_here(
        self, episode: Episode, node: Node, features: set[str], fresh: Sequence[KnownControl]
    ) -> Choice | None:
        """`fresh` are the controls that the last action brought up, which may soon be gone again."""
        return max(self._choices(episode, node, features, fresh), key=lambda choice: choice.score, default=None)

    def _choices(
        self, episode: Episode, node: Node, features: set[str], fresh: Sequence[KnownControl]
    ) -> Iterator[Choice]:
        last = [outcome.interaction.key for outcome in episode.history[-MAX_REPEATS:]]
        for control in {control.key: control for control in reversed(episode.controls)}.values():
            known = self._graph.controls[control.key]
            if not known.is_usable:
                continue
            leaves = bool(known.leads_to and not known.leads_to.is_dialog) or self._links_away(control, node)
            new_pairs = sum((control.key, feature) not in self._pairs for feature in features)
            is_menu = leaves and sum(control.key in other.controls for other in self._graph.nodes) > 2
            weight: float = 1 if is_menu or control.takes_text else 3 if control.markup.link else 5
            weight = 1 if control.has_button else 6 if known.submits else weight
            if known.ends_episodes or known.idle_tries > 1 or self._is_like_tried_rows(known):
                weight /= 4
            pair_score = weight * new_pairs / (new_pairs + 1) / (1 + known.tries.total()) ** 0.5
            score = max(self.base_score(known, node), pair_score, 0.1)
            is_repeat = last[-1:] == [control.key] and self._is_worth_repeating(known, leaves, last.count(control.key))
            score = 14 if is_repeat else score
            score += 2 * (known in fresh) - (leaves and score > 2) + self._random.random() * min(score, 2) / 2
            yield replace(self.choice_of(control, score * self._weight(known, known.route)), is_repeat=is_repeat)

    def choice_of(self, control: Control, score: float) -> Choice:
        known = self._graph.controls[control.key]
        return Choice(score, known, self._interaction(control, known))

    def _links_away(self, control: Control, node: Node) -> bool:
        return control.markup.link.startswith("http") and place_of(control.markup.link) != node.place

    def _is_worth_repeating(self, known: KnownControl, leaves: bool, in_a_row: int) -> bool:
        """A counter has its limits further on. A link shows all that it can in two uses."""
        control = known.control
        if leaves or known.leads_to or known.idle_tries or control.is_input or control.markup.submits:
            return False
        limit = MAX_REPEATS if control.element.role == "button" and control.element.expanded is None else 2
        rows = (row for row in known.node.controls.values() if row.control.family == control.family and row.is_tried)
        is_first_link = not control.markup.link or all(row is known for row in rows)
        return known.tries.total() == in_a_row < limit and is_first_link and not self._is_like_tried_rows(known)

    def _interaction(self, control: Control, known: KnownControl) -> Interaction:
        if control.takes_text and known.submits:
            return Interaction.on(control, "enter")
        return self.filler.setting(control, "other") if control.is_input else Interaction.on(control, "tap")

    def preparation(self, choice: Choice, episode: Episode, node: Node) -> list[Interaction]:
        """The values to enter before the chosen interaction."""
        if choice.interaction.sets_a_value or choice.is_repeat:
            return []
        return self.filler.before(choice.known, episode, node)

    def best_elsewhere(self, episode: Episode, node: Node | None) -> tuple[float, Node, KnownControl] | None:
        """The control that is most worth going to, of those that do not show now."""
        showing = {control.key for control in episode.controls}
        best = None
        for other in self._graph.nodes:
            own = [
                k for k in other.controls.values() if k.node is other and k.is_usable and k.control.key not in showing
            ]
            # A screen that has had few actions for its size has the most combinations left.
            unexplored = 3 * len(own) / (len(own) + other.actions + 1) if other is not node else 0
            for known in own:
                if (route := self._graph.route_to(known)) is None:
                    continue
                score = max(self.base_score(known, other), unexplored) * self._weight(known, route)
                score *= TRAVEL_DISCOUNT * 0.8**known.pursuits
                if best is None or score > best[0]:
                    best = score, other, known
        return best
