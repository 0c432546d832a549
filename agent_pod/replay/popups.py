"""Pop-ups that come now and then, and the few controls that put one away without deciding anything."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import reduce

from agent_pod.steps.matching import names
from agent_pod.steps.neighbours import kinship
from protocol.screen import Element, Rect, Screen
from protocol.text import fold, label_key, one_line

_HARMLESS = re.compile(
    r"not now|no,? thanks?( you)?|(maybe |remind me |ask me )?later"
    r"|(close|dismiss)( (dialog|pop-?up|banner|ad))?|got it"
)
_CONSENT = re.compile(r"(accept|allow|reject|decline|agree|i agree|ok|only|necessary)\b.*")
_ALARM = re.compile(
    r"\b(error|exception|fail|wrong|problem|trouble|sorry|oops|unable|cannot|can't|could ?n[o']t|did ?n[o']t|declined"
    r"|denied|refused|rejected|invalid|incorrect|crash|stopp(ed|ing)|(not|n't) responding|expired|unavailable|offline"
    r"|not (found|saved|sent|available|allowed|possible)|try again|retry|timed? ?out|warning|unexpected|unsuccessful"
    r"|no (internet|connection|network)|lost|out of stock|insufficient|forbidden|unauthori[sz]ed)"
)
DIALOG_HEIGHT = 0.75


def reads_like_an_error(text: str) -> bool:
    return bool(_ALARM.search(fold(text)))


@dataclass(frozen=True)
class PopUp:
    control: Element
    elements: Sequence[Element]

    @property
    def text(self) -> str:
        return " ".join(name for e in self.elements if e is not self.control for name in names(e)[:1])

    @property
    def alarming(self) -> bool:
        return any(reads_like_an_error(name) for element in self.elements for name in names(element))


def is_harmless(control: Element) -> bool:
    return control.clickable and any(_HARMLESS.fullmatch(one_line(fold(n)).rstrip(".!")) for n in names(control))


def is_consent(control: Element, screen: Screen) -> bool:
    """An answer to a cookie banner decides something, so it is repeated if it was recorded, but never volunteered."""
    answers = any(_CONSENT.fullmatch(one_line(fold(name))) for name in names(control))
    others = [other for other in screen.visible if other is not control and other.text]
    closest = max((kinship(other, control) for other in others if not other.clickable), default=0)
    return answers and any("cookie" in fold(e.text) for e in (control, *others) if kinship(e, control) >= closest)


def pop_up_of(control: Element, screen: Screen, *, native: bool, wanted: Element | None = None) -> PopUp | None:
    """What the control is part of, if that shuts off the rest of the screen or lies over `wanted`."""
    in_view = [e for e in screen.elements if not e.chrome and e.sight != "offscreen" and e.role != "list"]
    beneath = [element for element in in_view if element.point is None and element.clickable]
    on_top = [element for element in in_view if element.sight == "visible" and element.point]
    depth = max((kinship(control, element) for element in beneath), default=-1)
    own = [element for element in on_top if kinship(control, element) > depth]
    own = own if len(own) > 1 else on_top
    box = reduce(Rect.join, (element.bounds for element in own), control.bounds)
    if beneath:
        modal = not any(element.clickable and element not in own for element in on_top)
        in_the_way = modal or wanted in beneath
    else:  # Android lists only a dialog's own window.
        in_the_way = native and box.height < screen.height * DIALOG_HEIGHT and box.top > screen.height / 8
    # Its words count even where no touch reaches them.
    words = [e for e in in_view if e not in own and kinship(control, e) > depth]
    return PopUp(control, [*own, *words]) if in_the_way else None


def find_pop_up(
    screen: Screen, *, native: bool, wanted: Element | None = None, also: Collection[str] = ()
) -> PopUp | None:
    """One that a harmless control puts away, or a cookie banner with one of the answers in `also`."""
    keys = set(map(label_key, also))
    for control in screen.visible:
        answers = keys & set(map(label_key, names(control))) and is_consent(control, screen)
        allowed = control.point and (is_harmless(control) or answers)
        if allowed and control.enabled and (pop_up := pop_up_of(control, screen, native=native, wanted=wanted)):
            return pop_up
    return None
