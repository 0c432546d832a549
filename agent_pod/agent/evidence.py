"""Checks a verifier's answer against the screens: its quotes, its region and its arithmetic."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_pod.agent.quantities import unsupported_quantity
from agent_pod.agent.verifier_input import STATES, CheckedCitation, VerifierInput, is_prompt_injection
from agent_pod.context.claim_text import is_negative_claim
from agent_pod.steps.predicates import evaluate, evaluate_unchanged, has_state, is_absence, mentions, names, says
from formats.text import one_line
from protocol.errors import Undecided
from protocol.predicates import Condition, Predicate
from skills.llm.answers import InvalidAnswer
from skills.llm.coordinates import CoordinateSpace
from skills.llm.images import Box
from skills.roles.verifier import Citation, VerifierAnswer


@dataclass(frozen=True)
class CheckedEvidence:
    """A verifier's answer whose evidence code has found."""

    answer: VerifierAnswer
    focus: int  # The screen that its conditions, counterexample or wish for an image are about.
    cited: tuple[CheckedCitation, ...] = ()
    box: Box | None = None
    predicate: Predicate | None = None
    computed: str = ""  # What code found when it evaluated the predicate.

    @property
    def absence(self) -> bool:
        """Whether the answer rests on something being absent."""
        return bool(self.answer.counterexample) or any(map(is_absence, self.answer.conditions))


def check_evidence(
    answer: VerifierAnswer,
    claim: str,
    shown: VerifierInput,
    verified_claims: Sequence[str] | None,
    space: CoordinateSpace | None,
) -> CheckedEvidence:
    """Find the evidence of an answer on the screens. Raises InvalidAnswer, saying what is wrong."""
    focus = _position(answer.screen, shown)
    if answer.verdict in ("unproven", "need_image", "need_address"):
        return CheckedEvidence(answer, focus)
    if space:
        box = space.pixels(answer.region)
        if space.image.is_blank(box):
            raise InvalidAnswer("that region is blank; it must take in what the verdict rests on")
        listed = [citation for citation in answer.evidence if _position(citation.screen, shown) != shown.image_position]
        return CheckedEvidence(answer, focus, tuple(check_citation(citation, claim, shown) for citation in listed), box)
    cited = tuple(check_citation(citation, claim, shown) for citation in answer.evidence)
    if not cited:
        raise InvalidAnswer("it cites no evidence")
    checked = _compute(CheckedEvidence(answer, focus, cited), shown)
    if answer.verdict == "refuted":
        return checked
    if number := unsupported_quantity(
        claim, [citation.quote for citation in cited], answer.conditions, verified_claims
    ):
        raise InvalidAnswer(
            f'nothing backs "{number}" in the claim; quote it, or give a condition that counts or compares it'
        )
    if answer.counterexample and (gap := shown.screens[focus].screen.unreadable):
        raise InvalidAnswer(f"nothing can be shown absent from an incomplete list ({gap})")
    if not answer.counterexample and all(citation.instead is None for citation in cited):
        if is_negative_claim(claim):
            raise InvalidAnswer('give a "counterexample" or an "instead" that would make the claim false')
        checked = replace(checked, cited=tuple(replace(citation, instead="") for citation in cited))
    _require_drawn(checked.cited, shown)
    return checked


def _require_drawn(cited: Sequence[CheckedCitation], shown: VerifierInput) -> None:
    """Refuse a pass that rests on what a person cannot read on the screen."""
    if all(shown.proves_nothing(citation.element) for citation in cited):
        raise InvalidAnswer("what is out of sight or left over does not show that something is there")
    for citation in cited:
        decides = citation.instead is not None and citation.instead.strip().lower() not in STATES
        if decides and citation.quote and not _is_drawn(citation, shown):
            raise InvalidAnswer(
                f'"{one_line(citation.quote, 80)}" is a name of element {citation.element.index} that is not drawn; '
                "quote its value, or give a state as its instead"
            )


def _is_drawn(citation: CheckedCitation, shown: VerifierInput) -> bool:
    """A control's label counts if another element draws it."""
    element = citation.element
    if not has_state(element) or says(element, citation.quote):
        return True
    return any(says(other, citation.quote) for other in shown.screens[citation.position].screen.visible)


def check_citation(citation: Citation, claim: str, shown: VerifierInput) -> CheckedCitation:
    """Find the cited element and its quote. Raises InvalidAnswer."""
    position = _position(citation.screen, shown)
    name = f"element {citation.element}" + (f" of screen {position + 1}" if len(shown.screens) > 1 else "")
    element = next((e for e in shown.screens[position].screen.visible if e.index == citation.element), None)
    if element is None:
        raise InvalidAnswer(f"there is no {name}")
    # The list cuts long texts, and a quote may end in the cut word.
    quote = citation.quote if mentions(element, citation.quote) else re.sub(r"\s+\S*…$", "", citation.quote)
    if (quote or names(element)) and not mentions(element, quote):
        raise InvalidAnswer(
            f'{name} does not say "{one_line(quote, 80)}"; quote whole words from between its quote marks'
        )
    if is_prompt_injection(element, claim):
        raise InvalidAnswer(f"{name} speaks to a judge, so it is no evidence")
    return CheckedCitation(position, element, quote, citation.instead)


def _compute(checked: CheckedEvidence, shown: VerifierInput) -> CheckedEvidence:
    """Test the answer's conditions. They make a predicate only if all are about one screen."""
    answer = checked.answer
    if not (answer.conditions or answer.unchanged):
        return checked

    def position_of(screen: int | None) -> int:
        return checked.focus if screen is None else _position(screen, shown)

    conditions = [Condition.model_validate(c.model_dump(exclude={"screen"})) for c in answer.conditions]
    positions = [position_of(condition.screen) for condition in answer.conditions]
    screens = [seen.screen for seen in shown.screens]
    try:
        outcomes = [
            evaluate(Predicate(conditions=(condition,)), screens[position])
            for condition, position in zip(conditions, positions, strict=True)
        ]
        for part in answer.unchanged:
            earlier = _position(part.since, shown)
            if earlier >= position_of(part.screen):
                raise InvalidAnswer('"since" must be an earlier screen')
            outcomes.append(evaluate_unchanged(part.of, screens[earlier], screens[position_of(part.screen)]))
    except Undecided as error:
        raise InvalidAnswer(f"code cannot test the conditions: {error.message}") from None
    false = [outcome for outcome in outcomes if not outcome.holds]
    detail = "; ".join(outcome.detail for outcome in false[:1] or outcomes)
    if bool(false) == (answer.verdict == "holds"):
        raise InvalidAnswer(
            f"the verdict is {answer.verdict}, but code finds the conditions {str(not false).lower()} "
            f"({detail}). Change the verdict, unless the conditions misstate the claim"
        )
    on_one_screen = set(positions) == {checked.focus} and not answer.unchanged
    predicate = Predicate(conditions=tuple(conditions)) if on_one_screen else None
    return replace(checked, predicate=predicate, computed=detail)


def _position(screen: int | None, shown: VerifierInput) -> int:
    if screen is None or len(shown.screens) == 1:
        return len(shown.screens) - 1 if shown.image_position is None else shown.image_position
    if not 1 <= screen <= len(shown.screens):
        raise InvalidAnswer(f"there is no screen {screen}")
    return screen - 1
