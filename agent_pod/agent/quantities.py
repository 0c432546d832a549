"""Which numbers in a claim must be backed by code, so that a model cannot do the counting or comparing itself."""

from collections.abc import Sequence
from decimal import Decimal

import regex

from agent_pod.steps.predicates import numbers_in
from protocol.predicates import Condition
from protocol.text import contains_words, fold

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
_QUOTED = regex.compile(r'"[^"]*"')


def unbacked(claim: str, quotes: Sequence[str], conditions: Sequence[Condition], every_number: bool) -> str:
    """What the claim counts or compares that neither a condition nor a quote from the screen accounts for."""
    computed = [condition for condition in conditions if condition.kind in ("count", "compare")]
    constants = {Decimal(str(condition.number)) for condition in computed if condition.number is not None}
    text, shown = _in_digits(claim), [_in_digits(quote) for quote in quotes]
    for comparison in _COMPARISON.findall(text):
        if not set(numbers_in(comparison)) <= constants and not any(contains_words(q, comparison) for q in shown):
            return str(comparison)
    if not every_number:
        return ""
    if (arithmetic := _ARITHMETIC.search(text)) and not computed:
        return arithmetic.group()
    known = constants | {number for quote in shown for number in numbers_in(quote)}
    for condition in conditions:
        if condition.kind == "absent":
            known |= set(numbers_in(f"{condition.of.text} {condition.of.pattern}"))
    # A number between quotation marks is a text to be found, and zero is an absence.
    return next((str(n) for n in numbers_in(_QUOTED.sub("", text)) if n and n not in known), "")


def _in_digits(text: str) -> str:
    return _NUMBER_WORD.sub(lambda word: str(_WORDS.index(word.group())), fold(text))
