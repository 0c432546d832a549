"""Finds the numbers in a claim that code has not checked, so that a model never does the counting or comparing."""

from collections.abc import Sequence
from decimal import Decimal

import regex

from agent_pod.steps.predicates import numbers_in
from formats.text import contains_words, normalize_text
from protocol.predicates import Condition

_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_NUMBER_WORD = regex.compile(
    rf"(?<!-)\b(?:{'|'.join(word for word in _WORDS if word != 'one')})\b(?!-)"
    # "One" is a number in "one mug", but not in "the red one" or "one of the tabs".
    r"|(?<!\b(?:the|this|that|no|each|which|any|every) |-)\bone(?= (?!(?:of|is|was|has|that|with|in|on|to|and)\b)\w)"
)
_AMOUNT = r"\s*(?:\p{Sc}\s?|[a-z]{3} )?-?\d+(?:[.,]\d+)*"
_COMPARISON = regex.compile(
    rf"(?:\b(?:under|over|below|above|than|at least|at most|exceeds?|between)\b|[<>]=?|[≤≥]){_AMOUNT}"
    rf"|\d+(?:[.,]\d+)* or (?:more|less|fewer)\b"
)
_ARITHMETIC = regex.compile(r"\bsum of\b|\badds? up\b")
_RANKING = regex.compile(
    r"\b(?:cheapest|(?:most|least) expensive|(?:high|low)est[ -]price|(?:sorted|ordered) by price)"
)
_COUNT = regex.compile(r"\b(?:lists?|holds?|shows?|has|have|contains?|are|exactly|only) \d+(?:[.,]\d+)*")
# Between quotation marks, a number is a text to be found. An ordinal or a variable's name counts nothing.
_NO_QUANTITY = regex.compile(r'"[^"]*"|\b\d+(?:st|nd|rd|th)\b|\$\{\w+\}')


def unsupported_quantity(
    claim: str, quotes: Sequence[str], conditions: Sequence[Condition], verified_claims: Sequence[str] | None
) -> str:
    """What the claim counts or compares that neither a condition nor a quote from the screen accounts for.

    `verified_claims` is None unless the claim is a whole goal, whose numbers may only say what to do ("wait 3
    seconds"). It then holds the claims that were verified on the way, whose numbers code has checked already.
    """
    computed = [condition for condition in conditions if condition.kind in ("count", "compare")]
    settled = _in_digits("; ".join(verified_claims or ()))
    constants = {Decimal(str(c.number)) for c in computed if c.number is not None} | set(numbers_in(settled))
    text = _NO_QUANTITY.sub("", _in_digits(claim))
    shown = [_in_digits(quote) for quote in quotes]
    for comparison in _COMPARISON.findall(text):
        if not set(numbers_in(comparison)) <= constants and not any(contains_words(q, comparison) for q in shown):
            return str(comparison)
    if (arithmetic := _ARITHMETIC.search(text)) and not computed and not _ARITHMETIC.search(settled):
        return arithmetic.group()
    # A whole goal may only say what to pick, on a screen that is no longer shown.
    ranking = _RANKING.search(text) if verified_claims is None else None
    ranked = computed or any(condition.kind in ("ordered", "unordered") for condition in conditions)
    if ranking and not ranked and not any(ranking.group() in quote for quote in shown):
        return ranking.group()
    known = constants | {number for quote in shown for number in numbers_in(quote)}
    for condition in conditions:
        if condition.kind == "absent":
            known |= set(numbers_in(f"{condition.of.text} {condition.of.pattern}"))
    counted = text if verified_claims is None else "; ".join(_COUNT.findall(text))
    return next((str(n) for n in numbers_in(counted) if n and n not in known), "")  # Zero is an absence.


def _in_digits(text: str) -> str:
    return _NUMBER_WORD.sub(lambda word: str(_WORDS.index(word.group())), normalize_text(text))
