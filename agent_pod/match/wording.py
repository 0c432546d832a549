"""What the words alone say about two labels, before any model is asked."""

import re
from collections.abc import Sequence

from agent_pod.match.vocabulary import CONTRASTS, EXACT, FILLER, PLACES, WIDGETS
from protocol.text import label_key

Words = tuple[str, ...]

_PHRASAL = re.compile(r"\b(log|sign)[ -]?(in|out|on|off|up)\b")
_BADGE = re.compile(r"\s*\(\d+\)$")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_")
_HYPHEN = re.compile(r"(?<=[^\W\d])-(?=[^\W\d])")
_LEADS_TO = re.compile(r"^(?:go to|view|see) (?=\w)")
_PUNCTUATION = frozenset(".,;:!?()'\"")
_TURNING = ("un", "dis", "de", "non", "in", "re")


def words_of(label: str) -> Words:
    """The words that carry its sense. "Login", "log-in" and "Log in" are all the one word "log in"."""
    plain = _HYPHEN.sub(" ", _CAMEL.sub(" ", _BADGE.sub("", label))).replace("&", " and ")
    spaced = _PHRASAL.sub(r"\1_\2", _LEADS_TO.sub("", " ".join(label_key(plain))))
    words = [word.replace("_", " ") for word in spaced.split() if word not in _PUNCTUATION and word not in FILLER]
    if len(words) > 1 and words[-1] in WIDGETS:
        words.pop()
    # A last "a" is a name, as in "Plan A".
    return (*(word for word in words[:-1] if word != "a"), *words[-1:])


def words_asked(text: str, as_written: str) -> Words:
    """With "the" before it, a last "page" says what kind of thing is meant. Without, "Delete page" is a label."""
    words = words_of(text)
    return words[:-1] if len(words) > 1 and words[-1] in PLACES and as_written.lower().startswith("the ") else words


def only_in(one: Sequence[str], other: Sequence[str]) -> Words:
    return tuple(word for word in one if word not in other)


def is_plural(one: Words, other: Words) -> bool:
    """Of a single word only: "Delete message" is not "Delete messages"."""
    return len(one) == len(other) == 1 and len(one[0]) > 3 and (one[0] + "s" == other[0] or other[0] + "s" == one[0])


def _is_exact(word: str) -> bool:
    superlative = len(word) > 5 and word.endswith("est")
    return word in EXACT or superlative or len(word) == 1 or not word.replace(" ", "").replace("'", "").isalpha()


def _turned(word: str, root: str) -> bool:
    """Such as "unfollow" and "following", which are what "Follow" becomes once it has been tapped."""
    stem = root.removesuffix("e")
    endings = (root + "s", stem + "ed", stem + "ing", root + root[-1] + "ed", root + root[-1] + "ing")
    return word in endings or any(word == prefix + root for prefix in _TURNING)


def _opposed(one: str, other: str) -> bool:
    if _turned(one, other) or _turned(other, one):
        return True
    return any(
        one in side and other in rest for sides in CONTRASTS for side in sides for rest in sides if rest is not side
    )


def conflict(asked: Words, label: Words) -> bool:
    """They cannot mean the same, however alike a model finds them."""
    if is_plural(asked, label):
        return False
    ours, theirs = only_in(asked, label), only_in(label, asked)
    if any(map(_is_exact, (*ours, *theirs))) or any(_opposed(one, other) for one in ours for other in theirs):
        return True
    # "Euros to dollars" is not "Dollars to euros".
    return only_in(asked, ours) != only_in(label, theirs)
