"""What an action brought about, and whether it has done so again. Without this, a dead button would replay well."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from agent_pod.replay.course import Scene
from agent_pod.replay.popups import reads_like_an_error
from agent_pod.replay.wording import Wording, has_words
from protocol.recording import Effect
from protocol.screen import Element
from protocol.targets import quote

SIGNS = 3
PAGE_SIGNS = 5
LONGEST_SIGN = 80
_TIME = re.compile(r"\d:\d\d")


@dataclass(frozen=True)
class _Fact:
    text: str
    detail: str  # What tells two such facts apart but is never written down: a field's value.
    element: Element
    is_state: bool = False

    @property
    def identity(self) -> tuple[str, str]:
        return self.text, self.detail


def _facts(scene: Scene) -> Iterator[_Fact]:
    """In sight or not, so that neither the screen's size nor scrolling makes a difference."""
    for element in scene.screen.elements:
        if element.chrome or element.stale or element.role in ("progress", "list") or element.text in scene.toasts:
            continue
        lines = [line.strip() for line in element.text.splitlines() if line.strip()] or [*element.labels[:1]]
        yield from (_Fact(line, "", element) for line in lines)
        states = {
            "checked": element.checked is True,
            "unchecked": element.checked is False,
            "selected": element.selected,
            "disabled": not element.enabled,
            "filled": bool(element.value),
        }
        for state in (state for state, holds in states.items() if holds):
            yield _Fact(f"{next(iter(lines), element.role)} [{state}]", element.value or "", element, True)


def _beyond(scene: Scene, other: Scene) -> list[_Fact]:
    """What the one has more of than the other."""
    spare, beyond = Counter(fact.identity for fact in _facts(other)), []
    for fact in _facts(scene):
        spare[fact.identity] -= 1
        beyond += [fact] * (spare[fact.identity] < 0)
    return beyond


def _signs(facts: Sequence[_Fact], wording: Wording, most: int) -> tuple[str, ...]:
    """Words before bare numbers, and headings and controls before other text, which is likelier to be data."""
    telling = [
        fact
        for fact in facts
        if fact.element.sight != "offscreen" and len(fact.text) <= LONGEST_SIGN and not _TIME.search(fact.text)
    ]
    telling = [fact for fact in telling if has_words(fact.text)] or telling
    # A control that came or went as a whole is one sign, whatever its state.
    whole = {id(fact.element) for fact in telling if not fact.is_state}
    telling = [fact for fact in telling if not (fact.is_state and id(fact.element) in whole)]
    telling.sort(key=lambda fact: (fact.element.role != "heading", fact.element.role in ("text", "link", "image")))
    return tuple(dict.fromkeys(wording.shape(fact.text) for fact in telling))[:most]


def effect_of(before: Scene, after: Scene, wording: Wording, pop_up: Collection[Element] = ()) -> Effect | None:
    """`pop_up` is what may have come up in `after` by chance."""
    came, went = _beyond(after, before), _beyond(before, after)
    came = [fact for fact in came if fact.element not in pop_up] or came
    if not after.toasts and len(went) * 2 > len(list(_facts(before))) and (shows := _signs(came, wording, PAGE_SIGNS)):
        titles = _signs([fact for fact in came if fact.element.role == "heading"], wording, 1)
        return Effect(title=next(iter(titles), ""), shows=shows)
    # What the step names is what it is about: "Removed" is not enough if the red scarf is still there.
    named_came, named_went = (
        _signs([fact for fact in facts if has_words(fact.text) and wording.says(fact.text)], wording, 1)
        for facts in (came, went)
    )
    if after.toasts:
        return Effect(shows=(wording.shape(after.toasts[-1]), *named_came), hides=named_went)
    if shows := _signs(came, wording, SIGNS):
        renumbered = {wording.key(fact.text) for fact in came}
        only_numbers = renumbered <= {wording.key(fact.text) for fact in went}
        # A total that changes says little about a row that should go.
        gone = [fact for fact in went if only_numbers and wording.key(fact.text) not in renumbered]
        shows = tuple(dict.fromkeys((*named_came, *shows)))[: 2 if named_came else SIGNS]
        return Effect(shows=shows, hides=named_went or _signs(gone, wording, SIGNS))
    if hides := named_went or _signs(went, wording, SIGNS):
        return Effect(hides=hides)
    return Effect(redraws=True) if _redrawn(before, after) else None


def _redrawn(before: Scene, after: Scene) -> bool:
    one, other = ([(e.text, e.bounds) for e in scene.screen.visible] for scene in (before, after))
    return one != other or before.screen.image != after.screen.image


def lacking(effect: Effect, before: Scene, now: Scene, wording: Wording) -> str:
    """What has yet to happen, or "" if nothing."""
    for toast in filter(reads_like_an_error, now.toasts):
        if not any(wording.fits(toast, sign) for sign in effect.shows):
            return f"a toast said {quote(toast)}"
    came = {*now.toasts, *(fact.text for fact in _beyond(now, before))}
    if effect.title and any(wording.fits(text, effect.title) for text in came):
        return ""
    # On a page that is blank or loading, everything has gone.
    loaded = now.screen.visible and not (now.screen.busy or now.screen.unreadable)
    went = {fact.text for fact in _beyond(before, now)} if effect.hides and loaded else set()
    for signs, seen, verb in ((effect.shows, came, "appear"), (effect.hides, went, "go")):
        missed = [sign for sign in signs if not any(wording.fits(text, sign) for text in seen)]
        if signs and len(missed) * 2 >= len(signs):
            return f"{', '.join(map(quote, missed))} did not {verb}"
    return "nothing changed" if effect.redraws and not _redrawn(before, now) else ""
