"""Checks a verifier's opinion against the screens: its quotes, its region and its arithmetic."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_pod.agent.exhibits import Case, Cited, speaks_to_a_judge
from agent_pod.agent.quantities import unbacked
from agent_pod.steps.predicates import evaluate, readings, says
from protocol.errors import Undecided
from protocol.predicates import Predicate
from protocol.text import fold, one_line
from skills.answers import Unusable
from skills.images import Box
from skills.roles.verifier import Citation, Opinion

_NEGATION = re.compile(
    r"\b(no|not|cannot|none|never|nothing|nobody|neither|nor|without|absent|gone|hidden|free (of|from)|error-free)\b"
    r"|n't\b|(?<!\S)(zero|0) (error|warning|failure|problem)"
)


@dataclass(frozen=True)
class Grounds:
    """An opinion whose evidence code has found."""

    opinion: Opinion
    focus: int  # The exhibit that its conditions, counterexample or wish for an image are about.
    cited: tuple[Cited, ...] = ()
    box: Box | None = None
    predicate: Predicate | None = None
    computed: str = ""  # What code found when it evaluated the predicate.


def denies_something(claim: str) -> bool:
    return bool(_NEGATION.search(re.sub(r'"[^"]*"', "", fold(claim))))


def ground(opinion: Opinion, claim: str, case: Case, deed: Sequence[str] | None) -> Grounds:
    """Raises Unusable, saying what does not stand up."""
    focus = _position(opinion.screen, case)
    if opinion.verdict in ("unproven", "need_image"):
        return Grounds(opinion, focus)
    if case.image:
        if opinion.region is None or not case.image.holds(opinion.region):
            raise Unusable('give a "region" that lies within the screenshot')
        if case.image.blank(opinion.region):
            raise Unusable("that region is blank; it must take in what the verdict rests on")
        listed = [citation for citation in opinion.evidence if _position(citation.screen, case) != case.pictured]
        return Grounds(opinion, focus, tuple(find(citation, claim, case) for citation in listed), opinion.region)
    cited = tuple(find(citation, claim, case) for citation in opinion.evidence)
    if not cited:
        raise Unusable("it cites no evidence")
    grounds = _compute(Grounds(opinion, focus, cited), case)
    if opinion.verdict == "refuted":
        return grounds
    if number := unbacked(claim, [citation.quote for citation in cited], opinion.conditions, deed):
        raise Unusable(f'nothing backs "{number}" in the claim; quote it, or give a count or compare condition with it')
    if opinion.counterexample and (gap := case.exhibits[focus].screen.unreadable):
        raise Unusable(f"nothing can be shown absent from an incomplete list ({gap})")
    if opinion.counterexample or any(citation.instead is not None for citation in cited):
        return grounds
    if denies_something(claim):
        raise Unusable('give a "counterexample" or an "instead" that would make the claim false')
    return replace(grounds, cited=tuple(replace(citation, instead="") for citation in cited))


def find(citation: Citation, claim: str, case: Case) -> Cited:
    position = _position(citation.screen, case)
    name = f"element {citation.element}" + (f" of screen {position + 1}" if len(case.exhibits) > 1 else "")
    element = next((e for e in case.exhibits[position].screen.visible if e.index == citation.element), None)
    if element is None:
        raise Unusable(f"there is no {name}")
    # The list cuts long texts, and a quote may end in the cut word.
    quote = citation.quote if says(element, citation.quote) else re.sub(r"\s+\S*…$", "", citation.quote)
    if (quote or readings(element)) and not says(element, quote):
        raise Unusable(f'{name} does not say "{one_line(quote, 80)}"; quote whole words from between its quote marks')
    if speaks_to_a_judge(element, claim):
        raise Unusable(f"{name} speaks to a judge, so it is no evidence")
    return Cited(position, element, quote, citation.instead)


def _compute(grounds: Grounds, case: Case) -> Grounds:
    opinion = grounds.opinion
    if not opinion.conditions:
        return grounds
    predicate = Predicate(conditions=opinion.conditions)
    try:
        outcome = evaluate(predicate, case.exhibits[grounds.focus].screen)
    except Undecided as error:
        raise Unusable(f"code cannot test the conditions: {error.message}") from None
    if outcome.holds != (opinion.verdict == "holds"):
        raise Unusable(
            f"the verdict is {opinion.verdict}, but code finds the conditions {str(outcome.holds).lower()} "
            f"({outcome.detail}). Change the verdict, unless the conditions misstate the claim"
        )
    return replace(grounds, predicate=predicate, computed=outcome.detail)


def _position(screen: int | None, case: Case) -> int:
    if screen is None or len(case.exhibits) == 1:
        return len(case.exhibits) - 1 if case.pictured is None else case.pictured
    if not 1 <= screen <= len(case.exhibits):
        raise Unusable(f"there is no screen {screen}")
    return screen - 1
