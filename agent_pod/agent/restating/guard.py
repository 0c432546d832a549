"""Refuses a restatement that says less than its claim, or something else, whatever model wrote it.

A clause of the claim counts as restated only by one check that has all of its words but the linking ones, and its
negation or state. So a model can neither drop a word nor part a value from its subject.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from agent_pod.agent.restating import words as vocabulary
from agent_pod.agent.restating.words import Word, split_words
from formats.text import label_key
from skills.roles.restater import CheckState, RestatedCheck

MAX_CLAIM_WORDS = 50
MAX_PHRASE_WORDS = 6
_OPPOSITE_STATES: dict[CheckState, CheckState] = {
    "visible": "absent",
    "checked": "unchecked",
    "enabled": "disabled",
}

Phrase = tuple[Word, ...]


@dataclass(frozen=True)
class Fact:
    """A check that says all that its clause says."""

    text: Phrase
    value: Phrase
    place: Phrase
    state: CheckState
    links: frozenset[str]  # The clause's other words.
    next_word: str  # The one that follows its text.
    on_page: bool  # Its place is a whole page, not a section of one.


@dataclass(frozen=True)
class Restatement:
    """The facts of a claim. One false fact refutes it. It holds only if they are true, and `whole`."""

    facts: tuple[Fact, ...] = ()
    whole: bool = False


def spell(phrase: Phrase) -> str:
    return " ".join(word.written for word in phrase).replace(" ,", ",").replace(" :", ":").replace(" 's", "'s")


def phrases_of(claim: str) -> list[str]:
    """The parts of the claim that a check may be made of. Empty if no restatement of it could be accepted."""
    words = split_words(claim)
    plain = {word.plain for word in words}
    if len(words) > MAX_CLAIM_WORDS or plain & vocabulary.HEDGES or not plain & vocabulary.VERBS:
        return []
    return list(dict.fromkeys(map(spell, _phrases(tuple(words)).values())))


@lru_cache(maxsize=64)
def _phrases(words: Phrase) -> dict[tuple[str, ...], Phrase]:
    """The runs of words that may be a check's field, by their letters. Of equal ones, the first."""
    phrases: dict[tuple[str, ...], Phrase] = {}
    for start in range(len(words)):
        for end in range(start + 1, min(start + MAX_PHRASE_WORDS, len(words)) + 1):
            if _may_be_phrase(words[start:end]):
                phrases.setdefault(label_key(spell(words[start:end])), words[start:end])
    return phrases


def _may_be_phrase(span: Phrase) -> bool:
    edges = vocabulary.LINKS - vocabulary.LIST_NOUNS - vocabulary.PRICE_WORDS | vocabulary.SEPARATORS
    inside = vocabulary.VERBS - vocabulary.COPULAS | vocabulary.SEPARATORS
    if any(word.quoted for word in span):
        return len(span) == 1
    return not ({span[0].plain, span[-1].plain} & edges or {word.plain for word in span} & inside)


def accept_restatement(claim: str, checks: Sequence[RestatedCheck]) -> Restatement:
    """Keep those of the model's checks that each say all of one clause."""
    if not phrases_of(claim):
        return Restatement()
    clauses = _clauses(split_words(claim))
    full = [position for position, clause in enumerate(clauses) if not _is_fragment(clause)]
    facts = {position: _fact(clauses[position], checks) for position in full}
    for position, clause in enumerate(clauses):
        earlier = max((other for other in full if other < position), default=None)
        later = min((other for other in full if other > position), default=None)
        if position in full:
            continue
        # Between two clauses, a bare name may belong to either: "A is listed, and B and C are not".
        if earlier is not None and (later is None or clause[0].plain in vocabulary.VERBS):
            facts[position] = _fragment_fact(clause, checks, facts[earlier])
        elif earlier is None and later is not None:
            facts[position] = _fragment_fact(clause, checks, facts[later])
    accepted: list[Fact] = []
    for position, clause in enumerate(clauses):
        fact = facts.get(position)
        if fact and _is_elliptic(clause) and not (accepted and _is_bare(accepted[-1]) and facts.get(position - 1)):
            fact = None
        if fact:
            accepted.append(replace(fact, links=fact.links | accepted[-1].links) if _is_elliptic(clause) else fact)
        elif {word.plain for word in clause} & vocabulary.NEGATIONS:
            break  # It may govern what follows: "No mug and hat is listed".
    return Restatement(tuple(accepted), whole=len(accepted) == len(clauses) > 0)


def _clauses(words: Sequence[Word]) -> list[Phrase]:
    """A comma does not part a clause from its prepositional phrase: "In the basket, the mug is listed, at $5"."""
    clauses: list[Phrase] = [()]
    for word, following in zip(words, (*words[1:], None), strict=True):
        current = clauses[-1]
        leads = current and current[0].plain in vocabulary.PREPOSITIONS and _is_fragment(current)
        trails = following and following.plain in vocabulary.PREPOSITIONS
        if word.plain == "with" and following and following.plain == "no":
            clauses.append(())
        elif word.plain not in vocabulary.SEPARATORS:
            clauses[-1] += (word,)
        elif not (word.plain == "," and (leads or trails)):
            clauses.append(())
    return [clause for clause in clauses if clause]


def _is_fragment(clause: Phrase) -> bool:
    """Whether it lacks a verb or a subject, and so leans on the clause beside it."""
    return clause[0].plain in vocabulary.VERBS or not any(word.plain in vocabulary.VERBS for word in clause)


def _is_elliptic(clause: Phrase) -> bool:
    """Whether it leaves its end to the clause before it, as "and the hat is not" does."""
    return clause[-1].plain in vocabulary.COPULAS | {"not", "do", "does"}


def _is_bare(fact: Fact) -> bool:
    """Whether it only says that a name is there, with no statement about it."""
    states = any(word.plain in vocabulary.COPULAS for word in fact.text)
    return fact.state == "visible" and not (fact.value or states)


def _fact(clause: Phrase, checks: Sequence[RestatedCheck]) -> Fact | None:
    for check in checks:
        fact = _covering(clause, check)
        if fact and fact.state == _claimed_state(clause, fact, "visible"):
            return fact
    return None


def _fragment_fact(clause: Phrase, checks: Sequence[RestatedCheck], beside: Fact | None) -> Fact | None:
    """A fragment's check must be that of the clause beside it, with the fragment's words in one field."""
    if beside is None:
        return None
    for check in checks:
        fact = _covering(clause, check, beside)
        if fact is None or fact.place != beside.place:
            continue
        has_subject = clause[0].plain not in vocabulary.VERBS
        if beside.value or not has_subject:
            is_parallel = bool(fact.value) and (fact.text == beside.text or fact.value == beside.value)
        else:
            is_parallel = _is_bare(beside) or (beside.state != "visible" and not fact.value)
        negated = any(word.plain in vocabulary.NEGATIONS for word in clause)
        if negated and not _is_bare(beside):
            continue
        if is_parallel and fact.state == _claimed_state(clause, fact, beside.state):
            return replace(fact, links=fact.links | beside.links)
    return None


def _covering(clause: Phrase, check: RestatedCheck, beside: Fact | None = None) -> Fact | None:
    """The check as a fact, if it is made of the clause's words and leaves out only linking ones."""
    left = list(clause)
    parts: dict[str, Phrase] = {}
    for name in ("text", "value", "place"):
        wanted = label_key(getattr(check, name))
        inherited: Phrase = getattr(beside, name, ())
        phrase = _phrases(clause).get(wanted, ())
        if phrase and all(word in left for word in phrase):
            left = [word for word in left if word not in phrase]
        elif wanted and wanted == label_key(spell(inherited)):
            phrase = inherited
        elif wanted:
            return None
        parts[name] = phrase
    links = frozenset(word.plain for word in left if not _is_caption(word, clause))
    if not parts["text"] or len(left) == len(clause) or not links <= vocabulary.LINKS:
        return None
    if clause[-1] in left and clause[-1].plain in vocabulary.PREPOSITIONS - {"on"}:  # As in "Ada is signed in".
        return None
    if links & vocabulary.NEXT_TO and not parts["value"]:
        return None
    # The subject is what comes first, except in "7 is next to Emma".
    if parts["value"] and (parts["value"][0].start < parts["text"][0].start) == links.isdisjoint(vocabulary.NEXT_TO):
        parts["text"], parts["value"] = parts["value"], parts["text"]
    after = {name: next((w.plain for w in clause if p and w.start >= p[-1].end), "") for name, p in parts.items()}
    on_page = after["place"] in vocabulary.SCREEN_NOUNS or bool(beside and beside.on_page)
    return Fact(**parts, state=check.state, links=links, next_word=after["text"], on_page=on_page)


def _is_caption(word: Word, clause: Phrase) -> bool:
    """Whether the word only says what its neighbour is: `the error "Too short"`, "search results", "page is open"."""
    if word.plain not in vocabulary.CAPTIONS | {"search", "open"}:
        return False
    skipped = vocabulary.MESSAGE_NOUNS | vocabulary.SAYING_VERBS | {":", "is"}
    rest = [other for other in clause if other.plain not in skipped]
    position = rest.index(word)
    neighbours = rest[max(0, position - 1) : position + 2]
    match word.plain:
        case "search":
            return neighbours[-1].plain == "results"
        case "open":
            return neighbours[0].plain in vocabulary.SCREEN_NOUNS
    return any(other.quoted for other in neighbours)


def _claimed_state(clause: Phrase, fact: Fact, usual: CheckState) -> CheckState | None:
    """The state that the clause's linking words ask for. None if they are more than a check can say."""
    used = {*fact.text, *fact.value, *fact.place}
    links = [word for word in clause if word not in used]
    # "On" is a state only at the end.
    states = [
        vocabulary.STATES[w.plain]
        for w in links
        if w.plain in vocabulary.STATES and (w.plain != "on" or w is clause[-1])
    ]
    negations = sum(word.plain in vocabulary.NEGATIONS for word in links)
    if len(states) > 1 or negations > 1:
        return None
    state = states[0] if states else usual
    claimed = _OPPOSITE_STATES.get(state) if negations else state
    return None if fact.value and claimed != "visible" else claimed
