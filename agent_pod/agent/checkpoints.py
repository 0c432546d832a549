"""Tells a checkpoint that the user asked for from one that a model made up."""

import re

from agent_pod.steps.predicates import numbers_in
from formats.phrases import QUOTED
from formats.text import contains_words, normalize_text

STEM_LENGTH = 4


def repeats_words(checkpoint: str, written: str) -> bool:
    """Whether a checkpoint may be what the user wrote: all its quotes and numbers are theirs, and most of its words."""
    quotes = [found[found.lastindex or 0] for found in QUOTED.finditer(checkpoint)]
    if not all(contains_words(written, text) for text in quotes):
        return False
    own = _stems(checkpoint)
    return set(numbers_in(checkpoint)) <= set(numbers_in(written)) and 2 * len(own & _stems(written)) > len(own)


def _stems(text: str) -> set[str]:
    return {word[:STEM_LENGTH] for word in re.findall(r"\w+", normalize_text(text)) if len(word) >= STEM_LENGTH}
