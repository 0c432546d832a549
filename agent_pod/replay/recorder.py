"""From what happened in a step to what the lock keeps of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from agent_pod.replay import choices
from agent_pod.replay.course import Course, Deed, Ruling
from agent_pod.replay.effects import effect_of
from agent_pod.replay.judgements import check_of
from agent_pod.replay.marks import mark_of, name_of, roles_for
from agent_pod.replay.popups import PopUp, find_pop_up, is_consent, is_harmless, pop_up_of
from agent_pod.replay.wording import Wording, secret_lines
from agent_pod.steps.matching import choose
from protocol import steps
from protocol.errors import BadInput
from protocol.grammar import parse
from protocol.recording import Act, Check, Effect, Script
from protocol.screen import Element
from protocol.steps import PlainAction
from protocol.targets import Target
from protocol.variables import fill_all

_ASKS_TO_CLOSE = re.compile(r"\b(clos|dismiss|declin|skip|cancel|reject|accept|pop-?up|cookie)", re.I)
_ASKS_TO_CHECK = re.compile(
    r"\b((verify|assert|expect)(ing)?|(ensur|validat)(e|ing)|mak(e|ing) sure|should|must"
    r"|(check|confirm|see)(ing)? (that|if|whether|[^,;]*(?<!that|hich) (is|are|was|were|has|shows|says|appears)))\b",
    re.I,
)


class NotRecordable(Exception):
    """Its text says why."""


def _by_name(command: PlainAction, wording: Wording) -> PlainAction:
    def target(old: Target) -> Target:
        if old.at:
            raise NotRecordable("it was done at a point, and a lock holds no coordinates")
        named = {"text": old.text and wording.named(old.text), "id": old.id and wording.named(old.id)}
        return old.model_copy(update=named | {"anchor": old.anchor and target(old.anchor)})

    texts = {key: wording.named(part) for key, part in command if key in ("text", "option", "url", "app") and part}
    return command.model_copy(update=texts | {key: target(part) for key, part in command if isinstance(part, Target)})


def spelled(command: PlainAction, wording: Wording) -> str:
    named = _by_name(command, wording)
    if isinstance(command, steps.Type) and isinstance(named, steps.Type):  # noqa: SIM102
        if wording.filled(named.text) != wording.filled(command.text):
            raise NotRecordable("it typed a variable's value in another letter case")
    try:
        if parse(str(named)) == named:
            return str(named)
    except BadInput:
        pass
    raise NotRecordable(f"`{named}` would not be read back as the same action")


def aim(deed: Deed, wording: Wording) -> tuple[Element, Target] | None:
    """What it acted on, and its target filled in."""
    target = getattr(deed.command, "target", None)
    if target is None or target.at:
        return None
    target = fill_all(target, wording.variables)
    found = choose(target, deed.before.screen, roles_for(deed.command))
    return (found[0], target) if len(found) == 1 else None


@dataclass(frozen=True)
class Recorder:
    wording: Wording
    native: bool

    def parts(self, course: Course) -> tuple[Act | Check, ...]:
        """Raises NotRecordable."""
        parts = tuple(self._parts(course))
        if not parts:
            raise NotRecordable("nothing had to be done this time")
        return parts

    def errand(self, course: Course) -> tuple[Act | Check, ...]:
        if _ASKS_TO_CHECK.search(self.wording.unquoted) and not any(isinstance(part, Ruling) for part in course):
            raise NotRecordable("it also checks something, which a replay would miss. Move that to an assert: step")
        return self.parts(course)

    def _parts(self, course: Course) -> Iterator[Act | Check]:
        deeds = [part for part in course if isinstance(part, Deed)]
        if any(secret_lines(scene.screen, self.wording.secrets) for d in deeds for scene in (d.before, d.after)):
            raise NotRecordable("a secret showed across several lines")
        by_chance = [
            deed
            for place, deed in enumerate(deeds)
            if self._puts_away_a_pop_up(deed) and not self._was_the_answer(deed, deeds[:place])
        ]
        by_chance = by_chance if len(by_chance) < len(deeds) else []
        meant = [deed for deed in deeds if deed not in by_chance and not isinstance(deed.command, steps.Pause)]
        aimed = [(deed, aimed) for deed in meant if (aimed := aim(deed, self.wording))]
        open_ = [deed for deed, (e, target) in aimed if choices.is_open(e, target, deed.before.screen, self.wording)]
        if not open_ and choices.compares(self.wording):  # No list shows what was compared, so the whole page counts.
            open_ = [deed for deed, (element, _) in aimed if element.role != "field"][:1]
        waited_out: list[Deed] = []
        for place, part in enumerate(course):
            if isinstance(part, Ruling):
                yield check_of(part, self.wording)
            elif part in by_chance:
                yield self._act(part, None, False).model_copy(update={"occasional": True})
            elif part not in waited_out:
                # Its effect is what showed once the waiting was over and the pop-ups were gone.
                whole, pauses = part, []
                for later in course[place + 1 :]:
                    if isinstance(later, Ruling) or later in meant:
                        break
                    whole = replace(whole, after=replace(later.after, toasts=whole.after.toasts or later.after.toasts))
                    pauses += [later] * isinstance(later.command, steps.Pause)
                if effect := self._effect(whole, last=part in meant[-1:]):
                    waited_out += pauses
                    effect = effect.model_copy(update={"wait": sum(getattr(p.command, "seconds", 0) for p in pauses)})
                yield self._act(part, effect, part in open_)

    def _act(self, deed: Deed, effect: Effect | None, open_: bool) -> Act:
        act = Act(action=spelled(deed.command, self.wording), effect=effect)
        if (aimed := aim(deed, self.wording)) is None:
            return act
        among = choices.among(*aimed, deed.before.screen, self.wording) if open_ else ""
        return act.model_copy(update={"target": mark_of(*aimed, deed.before.screen, self.wording), "among": among})

    def _effect(self, deed: Deed, last: bool) -> Effect | None:
        pop_up = find_pop_up(deed.after.screen, native=self.native)
        effect = effect_of(deed.before, deed.after, self.wording, pop_up.elements if pop_up else ())
        match deed.command:
            case steps.SwipeOver(direction="up" | "down", target=None):
                return None  # It scrolls, and what that brings into view depends on the screen's size.
            case steps.Touch() if (aimed := aim(deed, self.wording)) and aimed[0].role == "field":
                return effect if effect and effect.shows else None  # It may have had the focus already.
            case steps.Touch() | steps.Press() | steps.SwipeOver() | steps.DragTo() | steps.Open():
                return effect
            case steps.Type() | steps.Tick() | steps.Select() if last and effect:
                # These read their control back. What else they set off, such as a search, shows in other texts.
                shows = tuple(sign for sign in effect.shows if not sign.endswith("]"))
                return Effect(shows=shows) if shows else None
        return None

    def _was_the_answer(self, dismissal: Deed, earlier: list[Deed]) -> bool:
        """A dialog that says "Sent" may be all that shows of the tap before it. Then it has to come."""
        cause = next((deed for deed in reversed(earlier) if not isinstance(deed.command, steps.Pause)), None)
        if cause is None or not isinstance(cause.command, steps.Touch | steps.Press) or self._puts_away_a_pop_up(cause):
            return False
        effect = effect_of(cause.before, replace(dismissal.after, toasts=cause.after.toasts), self.wording)
        return effect is None or effect.redraws

    def _puts_away_a_pop_up(self, deed: Deed) -> bool:
        if not isinstance(deed.command, steps.Touch) or (aimed := aim(deed, self.wording)) is None:
            return False
        control, screen = aimed[0], deed.before.screen
        if self.wording.says(name_of(control)) or _ASKS_TO_CLOSE.search(self.wording.unquoted):
            return False
        if is_consent(control, screen):
            return True
        pop_up: PopUp | None = pop_up_of(control, screen, native=self.native) if is_harmless(control) else None
        if pop_up and pop_up.alarming:
            raise NotRecordable("an error was dismissed on the way")
        return pop_up is not None


def script_of(course: Course, wording: Wording, native: bool) -> Script:
    try:
        return Script(parts=Recorder(wording, native).parts(course))
    except NotRecordable as problem:
        return Script(problem=str(problem))
