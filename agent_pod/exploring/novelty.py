"""Tells how new a control is. Many pages share their controls, and so their code: a search box, a wiki's links."""

import math
from collections import Counter
from urllib.parse import urlsplit

from agent_pod.exploring.controls import place_of
from agent_pod.exploring.graph import KnownControl, Node, parent_of

FAIR_SHARE = 25  # After so many actions in one section of an app, what is left there is worth 30% less.

Likeness = tuple[object, ...]


def _section(place: str) -> str:
    return parent_of(place) or place.rstrip("/")


def likenesses(known: KnownControl) -> list[Likeness]:
    """What it shares with its like on the pages beside its own, and with the same form on any page."""
    control = known.control
    markup = control.markup
    identity = control.name if markup.link else control.key.removeprefix(known.node.place)
    parent = parent_of(known.node.place)
    beside: list[Likeness] = [(identity, parent)] if parent and identity and not control.is_row else []
    has_action = markup.form_words.startswith(("/", "http"))
    return [*beside, (identity, markup.form_words)] if has_action else beside


class Novelty:
    """Rates each control from 1, if nothing like it was used, down towards 0."""

    def __init__(self) -> None:
        self._uses: Counter[Likeness] = Counter()
        self._rated: dict[KnownControl, float] = {}  # A control keeps the rating that it had when it was first used.
        self._seen: set[Likeness] = set()
        # Pages by the folder of their address: all, and those that had nothing to use but links and known controls.
        self._pages: Counter[str] = Counter()
        self._dull_pages: Counter[str] = Counter()
        self._actions: Counter[str] = Counter()  # By section.

    def note_screen(self, node: Node) -> None:
        own = [known for known in node.controls.values() if known.node is node and not known.control.markup.link]
        is_dull = all(self._seen.intersection(likenesses(known)) for known in own)
        self._seen.update(likeness for known in own for likeness in likenesses(known))
        self._pages[parent_of(node.place)] += 1
        self._dull_pages[parent_of(node.place)] += is_dull

    def note_action(self, node: Node) -> None:
        self._actions[_section(node.place)] += 1

    def note_use(self, known: KnownControl) -> None:
        if known not in self._rated:
            self._rated[known] = self._rating(known)
            self._uses.update(likenesses(known))

    def of(self, known: KnownControl) -> float:
        link = known.control.markup.link
        place = place_of(link) if link.startswith("http") else known.node.place
        return self._rating(known) / math.sqrt(1 + self._actions[_section(place)] / FAIR_SHARE)

    def _rating(self, known: KnownControl) -> float:
        if known in self._rated:
            return self._rated[known]
        rating = 1 / (1 + max((self._uses[likeness] for likeness in likenesses(known)), default=0))
        link = known.control.markup.link
        if urlsplit(link).scheme.startswith("http") and place_of(link) != known.node.place:
            folder = parent_of(place_of(link))
            rating *= min(1, (2 + self._pages[folder] - self._dull_pages[folder]) / (1 + self._pages[folder]))
        return rating
