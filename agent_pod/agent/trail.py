"""The screens that a drive passed through and what was done between them: for the verifier, and for a recording."""

import re
from dataclasses import dataclass, field, replace

from agent_pod.agent.exhibits import Exhibit
from agent_pod.replay.course import Course, Deed, Ruling, Scene
from protocol import steps
from protocol.screen import Screen
from protocol.steps import PlainAction
from protocol.text import contains_words

EXHIBITS_LIMIT = 8
ACTIONS_LIMIT = 60
_ASKS_TO_RETURN = re.compile(r"\b(back|return\w*|cancel\w*|close\w*|dismiss\w*)\b", re.IGNORECASE)
_OPPOSITES = ({"up", "down"}, {"left", "right"})


@dataclass
class Moment:
    screen: Screen  # Redacted, with its toasts as elements.
    action: str = ""  # What led here and what came of it, in words.
    command: PlainAction | None = None  # If it was carried out.
    effect: bool = True
    claims: list[Ruling] = field(default_factory=list)  # Those verified on this screen.
    deed: Deed | None = None

    @property
    def showed(self) -> bool:
        """Typing is read back, so it happened even if the field looks the same, as a password may."""
        return self.effect or isinstance(self.command, steps.Type)

    def serves(self, goal: str) -> bool:
        """A tap on a row's own button, or on what the goal names, may do what no screen shows until later."""
        if not isinstance(self.command, steps.Touch):
            return False
        label = self.command.target.text or ""
        words = (label, *re.findall(r"\w{4,}", label))
        return bool(self.command.target.anchor) or any(contains_words(goal, word) for word in words)


@dataclass
class Trail:
    moments: list[Moment] = field(default_factory=list)

    def saw(self, screen: Screen) -> None:
        """The screen again, with no action in between. One that was verified or has lost text is kept as it was."""
        last = self.moments[-1] if self.moments else None
        if last is None:
            self.moments.append(Moment(screen))
            return
        changed = _content(last.screen) != _content(screen)
        last.effect = last.effect or changed  # It came late.
        lost = {element.text for element in last.screen.visible} - {element.text for element in screen.visible}
        if (changed and last.claims) or (lost and not last.screen.busy):
            self.moments.append(Moment(screen))
        else:
            last.screen = screen

    def settled(self, scene: Scene) -> None:
        """What the last action has come to by now."""
        last = next((moment for moment in reversed(self.moments) if moment.action), None)
        if last and last.deed:
            last.deed = replace(last.deed, after=scene)

    def verified(self, ruling: Ruling) -> int:
        screen = ruling.scene.screen
        position = next((n for n, m in reversed(list(enumerate(self.moments))) if m.screen is screen), -1)
        self.moments[position].claims.append(ruling)
        return position % len(self.moments)

    def exhibits(self, since: int = 0, limit: int = EXHIBITS_LIMIT) -> list[Exhibit]:
        """All the actions, and the screens that tell most: the last, the verified, then the latest."""
        last = len(self.moments) - 1

        def worth(position: int) -> tuple[bool, bool, bool, bool, int]:
            following = self.moments[min(position + 1, last)]
            half_filled = isinstance(following.command, steps.Type) and position > 0
            moment = self.moments[position]
            return (
                position == last,
                bool(moment.claims),
                not half_filled,
                bool(moment.action) or position == 0,
                position,
            )

        kept = sorted(range(since, last + 1), key=worth)[-limit:]
        exhibits, actions = [], []
        for position, moment in enumerate(self.moments):
            if moment.action and position > last - ACTIONS_LIMIT:
                actions.append(moment.action)
            if position in kept:
                exhibits.append(Exhibit(moment.screen, tuple(actions)))
                actions = []
        return exhibits

    def path(self, goal: str) -> list[Moment]:
        """Without actions that did nothing and, unless the goal is to go back, wrong turns that were taken back."""
        path, keep_returns = self.moments[:1], _ASKS_TO_RETURN.search(goal)
        for position, moment in enumerate(self.moments[1:], 1):
            claims_only = [Moment(moment.screen, claims=moment.claims)] if moment.claims else []
            tried_again = any(later.command == moment.command for later in self.moments[position + 1 :])
            if not moment.showed and moment.serves(goal) and not tried_again:
                # Whatever its pictures differ in, a replay has no effect to require of it.
                path.append(replace(moment, deed=moment.deed and replace(moment.deed, after=moment.deed.before)))
            elif not moment.showed:
                path += claims_only
            elif len(path) > 1 and not (keep_returns or path[-1].serves(goal)) and _undoes(moment, path[-1], path[-2]):
                path[-1:] = claims_only
            else:
                path.append(moment)
        return path

    def course(self, goal: str) -> Course:
        path = self.path(goal)
        # A step that was verified although nothing showed still consists of what was done.
        moments = path if any(moment.deed and moment.showed for moment in path) else self.moments
        return tuple(part for moment in moments for part in (moment.deed, *moment.claims) if part)


def _undoes(back: Moment, there: Moment, origin: Moment) -> bool:
    """Only straight there and back: a longer round trip may have changed something that does not show."""
    toasted = any("toast" in element.labels for element in there.screen.elements)
    if there.claims or toasted or _content(back.screen) != _content(origin.screen):
        return False
    match there.command, back.command:
        case steps.Touch(), steps.Press(key="back"):
            return True
        case steps.ScrollBy(direction=one), steps.ScrollBy(direction=other):
            return {one, other} in _OPPOSITES
    return False


def _content(screen: Screen) -> object:
    """Focus is left out: going back seldom restores it."""
    return screen.foreground, [(e.role, e.text, e.value, e.checked, e.bounds) for e in screen.visible]
