"""Tells a word that only says what its neighbour is from one that makes a demand of its own."""

import re
from collections.abc import Collection

from agent_pod.agent.restating import words as vocabulary
from agent_pod.agent.restating.words import Phrase, Word
from formats.text import label_key

_NOUNS = vocabulary.SCREEN_NOUNS | vocabulary.MESSAGE_NOUNS | vocabulary.LIST_NOUNS | set(vocabulary.ROLES) - {"headed"}
_STATEMENTS = {
    "error": re.compile(r"^(wrong|invalid|incorrect) \w|\w (failed|declined|expired|required)\W*$", re.IGNORECASE),
    "confirmation": re.compile(r"^thanks? \w|\w \w+[^e]ed\W*$", re.IGNORECASE),
}
_KINDS = vocabulary.SCREEN_NOUNS | {"user", "app", "message", "label"}
_NO_WORD = Word("", 0, 0)


def is_caption(word: Word, clause: Phrase) -> bool:
    """Whether a check may leave out this word, though it is no linking one: `the error "Too short"`.

    In `the "Email" error`, the quoted text is not the error, so a caption must come first, unless that text
    is a statement: `a "Wrong password" error`.
    """
    before, after = _neighbours(word, clause, vocabulary.ARTICLES | {"is"})
    match word.plain:
        case "search":
            return after.plain == "results"
        case "open":
            return before.plain in vocabulary.SCREEN_NOUNS
        case "under":
            return after.plain == "name"
        case "error" | "confirmation" if before.quoted and _STATEMENTS[word.plain].search(before.written):
            return True
        case caption if caption in vocabulary.CAPTIONS:
            skipped = vocabulary.MESSAGE_NOUNS | vocabulary.SAYING_VERBS | {":", "is"}
            return _neighbours(word, clause, skipped)[1].quoted
    # The quoted text may repeat the subject: `the total reads "Total: $5"`.
    quoted = {
        part for other in clause if other.quoted and other.start > word.start for part in label_key(other.written)
    }
    is_subject = _neighbours(word, clause, ())[1].plain in vocabulary.VERBS
    return is_subject and word.plain in quoted - vocabulary.LINKS


def names_another_thing(word: Word, clause: Phrase, used: Collection[Word]) -> bool:
    """Whether a linking word asks for more here, as in "Lunch is listed with a message" or "in both lists"."""
    before, _ = _neighbours(word, clause, vocabulary.ARTICLES | {"'s"})
    if word.plain == "both":
        return before.plain in vocabulary.PREPOSITIONS
    if word.plain in _KINDS and any(other.plain == "listed" for other in clause):  # As in "The user Ada is listed".
        following = _neighbours(word, clause, ())[1]
        if following in used and before not in used:
            return True
    if word.plain == "longer":
        return before.plain != "no"
    if word.plain not in _NOUNS or before is _NO_WORD or before in used:
        return False
    _, after = _neighbours(word, clause, vocabulary.SAYING_VERBS | {":"})
    return not (after in used or before.plain in {"in", "on", "among", "search", *_NOUNS, *vocabulary.CAPTIONS})


def _neighbours(word: Word, clause: Phrase, skipped: Collection[str]) -> tuple[Word, Word]:
    rest = [_NO_WORD, *(other for other in clause if other is word or other.plain not in skipped), _NO_WORD]
    position = rest.index(word)
    return rest[position - 1], rest[position + 1]
