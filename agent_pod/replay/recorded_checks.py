"""Records a model's judgement so that it can be reused: as conditions, or as a digest of the screen that was judged."""

import hashlib
import io
import itertools
from collections.abc import Callable, Collection
from typing import NamedTuple

from agent_pod.context.action_effects import is_list_row
from agent_pod.context.action_history import ScreenState, VerifiedClaim
from agent_pod.context.claim_text import is_about_address, is_negative_claim
from agent_pod.context.step_text import StepText, digest, has_words
from agent_pod.replay.popups import looks_like_error
from agent_pod.steps.predicates import (
    TOAST_LABEL,
    PredicateResult,
    evaluate,
    is_absence,
    says,
    with_out_of_sight,
    with_toasts,
)
from formats.variables import variable_names
from protocol.errors import Undecided
from protocol.predicates import Condition, Match, Predicate
from protocol.recording import Check
from protocol.screen import Element, Screen

JPEG_BLOCK = 16
MAX_MESSAGE_LINES = 2
MAX_MESSAGE_CANDIDATES = 60


def _pixels(screen: Screen) -> str:
    """A digest of the picture without the system bars, where the time shows."""
    from PIL import Image, ImageDraw

    assert screen.image is not None
    image = Image.open(io.BytesIO(screen.image)).convert("RGB")
    scale = image.height / screen.height
    pen = ImageDraw.Draw(image)
    for bar in (element.bounds for element in screen.elements if element.chrome and element.bounds.area):
        pen.rectangle((0, bar.top * scale - JPEG_BLOCK, image.width, bar.bottom * scale + JPEG_BLOCK), fill=0)
    return hashlib.sha256(image.tobytes()).hexdigest()


class _Basis(NamedTuple):
    """What a judgement rested on, beside the screen's elements."""

    address: bool
    absence: bool


def _screen_digests(claim: str, state: ScreenState, visual: bool, step_text: StepText) -> dict[_Basis | None, str]:
    """A digest of a redacted screen and of the claim with its values, for each basis. Empty if too little can be read.

    The one under None is as in older locks, which kept neither the basis nor some of the states.
    """
    screen = state.screen
    if screen.image is None if visual else screen.unreadable:
        return {}
    elements = [e for e in screen.elements if not (e.chrome or e.stale or e.text in state.toasts)]
    shown = [
        (e.role, e.text, e.labels, e.value, e.sight, e.enabled, e.checked, e.selected, e.focused, e.point is None)
        for e in elements
    ]
    spelled = step_text.secrets.mask(step_text.filled(claim))
    common = spelled, shown, sorted(set(state.toasts)), visual and _pixels(screen)
    address = step_text.secrets.mask(screen.foreground)
    states = [(element.invalid, element.required, element.expanded) for element in elements]
    digests: dict[_Basis | None, str] = {None: digest((*common, address) if is_about_address(spelled) else common)}
    for basis in itertools.starmap(_Basis, itertools.product((False, True), repeat=2)):
        page = basis.address and (address, state.page_facts)
        digests[basis] = digest((*common, states, page, basis.absence and _gone(state)))
    return digests


def _gone(state: ScreenState) -> list[str]:
    """The texts that the last action showed and took away again, but for toasts."""
    there = {*state.toasts, *(element.text for element in state.screen.elements)}
    return sorted({element.text for element in state.out_of_sight} - there)


def judged_as_absence(check: Check, state: ScreenState, step_text: StepText) -> bool | None:
    """None if no model has judged this screen. Otherwise, whether its judgement rested on an absence."""
    for basis, screen in _screen_digests(check.claim, state, check.visual, step_text).items():
        if screen not in check.screens:
            continue
        if basis is not None:
            return basis.absence
        negative = is_negative_claim(check.claim)
        return None if negative and _gone(state) else negative
    return None


def _is_open_absence(check: Check) -> bool:
    """Whether the check denies a kind of message, which an app may put in words that its conditions lack."""
    return any(is_absence(c) and (c.of.pattern or looks_like_error(check.claim)) for c in check.conditions)


def _statements(state: ScreenState) -> list[Element]:
    """The texts of a page that could be a message. What came and went is one only if it reads like an error."""
    there = [e for e in state.screen.elements if not (e.chrome or e.stale or e.clickable)]
    went = [e for e in state.out_of_sight if TOAST_LABEL in e.labels or looks_like_error(e.text)]
    return [element for element in (*there, *went) if has_words(element.text)]


def _wording_digest(texts: Collection[str], step_text: StepText) -> str:
    return digest(sorted({step_text.key(step_text.with_names(text)) for text in texts}))


def new_message(check: Check, state: ScreenState, added: Collection[str], step_text: StepText) -> str:
    """A text that an open absence may be about, though its conditions let it through. "" if there is none.

    That is one of the texts `added` by the last action, which either reads like an error, or is all that sets the
    screen apart from one that a model judged.
    """
    statements = _statements(state)
    texts = {element.text for element in statements}
    if not _is_open_absence(check) or _wording_digest(texts, step_text) in check.screens:
        return ""
    errors = set(filter(looks_like_error, texts))
    new_errors = errors.intersection(added) if looks_like_error(check.claim) else set()
    if new_errors and _wording_digest(errors, step_text) not in check.screens:
        return min(new_errors)
    new = [e for e in statements if e.text in added][:MAX_MESSAGE_CANDIDATES] if check.screens else []
    lines = list(dict.fromkeys(element.text for element in new if not is_list_row(element, state.screen)))
    for start, count in itertools.product(range(len(lines)), range(1, MAX_MESSAGE_LINES + 1)):
        if _wording_digest(texts.difference(lines[start : start + count]), step_text) in check.screens:
            return lines[start]
    return ""


def _with_texts(condition: Condition, change: Callable[[str], str]) -> Condition:
    def match(old: Match | None) -> Match | None:
        return old and old.model_copy(
            update={key: change(text) for key in ("text", "beside") if (text := getattr(old, key))}
        )

    return condition.model_copy(update={"of": match(condition.of), "other": match(condition.other)})


def _with_current_role(match: Match, claim: str, screen: Screen) -> Match:
    """As in a plain step, a button may have become a link, unless the claim is about just that."""
    if match.text is None or match.role not in ("button", "link") or match.role in claim.lower():
        return match
    roles = {element.role for element in screen.elements if says(element, match.text)} & {"button", "link"}
    return match.model_copy(update={"role": roles.pop()}) if len(roles) == 1 else match


def filled_predicate(check: Check, screen: Screen, step_text: StepText) -> Predicate:
    """The check's conditions with its variables filled in, for a redacted screen."""
    conditions = (_with_texts(c, lambda text: step_text.secrets.mask(step_text.filled(text))) for c in check.conditions)
    return Predicate(
        conditions=tuple(c.model_copy(update={"of": _with_current_role(c.of, check.claim, screen)}) for c in conditions)
    )


def evaluate_check(check: Check, state: ScreenState, step_text: StepText) -> PredicateResult:
    """Evaluate the check's conditions on a state from `claim_state`. Raises Undecided."""
    screen = state.screen
    # A toast that has gone counts against an absence only if no step asked for it. It is then out of sight.
    showing = [element.text for element in screen.visible if element.text in state.toasts]
    for_absence = with_out_of_sight(with_toasts(screen, showing), state.out_of_sight)
    return evaluate(filled_predicate(check, screen, step_text), screen, state.toasts, for_absence)


def _as_predicate(claim: str, verified: VerifiedClaim, step_text: StepText) -> Check | None:
    if verified.predicate is None or verified.visual or verified.uses_address or is_about_address(verified.claim):
        return None
    if any(c.times or c.kind == "unordered" for c in verified.predicate.conditions):
        return None  # The lock's format has neither.
    check = Check(
        claim=claim, conditions=tuple(_with_texts(c, step_text.with_names) for c in verified.predicate.conditions)
    )
    matches = [match for condition in check.conditions for match in (condition.of, condition.other) if match]
    used = variable_names(" ".join(f"{match.text} {match.beside}" for match in matches))
    # A value that is built into a pattern or a number would be written down, and be wrong for the next value.
    if set(variable_names(claim)) - set(used) or any(
        m.pattern and step_text.with_names(m.pattern) != m.pattern for m in matches
    ):
        return None
    try:
        return check if evaluate_check(check, verified.state, step_text).holds else None
    except Undecided:
        return None


def record_check(verified: VerifiedClaim, step_text: StepText) -> Check:
    """What the lock keeps of a verified claim. With neither conditions nor screens, it needs a model every time."""
    claim = step_text.with_names(verified.claim)
    if check := _as_predicate(claim, verified, step_text):
        if not _is_open_absence(check):
            return check
        texts = [element.text for element in _statements(verified.state)]
        wordings = (_wording_digest(some, step_text) for some in (texts, list(filter(looks_like_error, texts))))
        return check.model_copy(update={"screens": tuple(dict.fromkeys(wordings))})
    digests = _screen_digests(claim, verified.state, verified.visual, step_text) if verified.single_screen else {}
    uses_address = verified.uses_address or is_about_address(verified.claim)
    screen = digests.get(_Basis(uses_address, verified.absence or is_negative_claim(claim)))
    return Check(claim=claim, screens=(screen,) if screen else (), visual=verified.visual)
