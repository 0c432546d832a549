"""Refuses a restatement that says less than its claim, or something else, whatever model wrote it.

A clause of the claim counts as restated only by one check that has all of its words but the linking ones, and its
negation or state. So a model can neither drop a word nor part a value from its subject.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise, product

from agent_pod.agent.restating import words as vocabulary
from agent_pod.agent.restating.captions import is_caption, names_another_thing
from agent_pod.agent.restating.words import Phrase, Word, split_words
from formats.text import label_key
from skills.roles.restater import CheckState, RestatedCheck

MAX_CLAIM_WORDS = 50
MAX_PHRASE_WORDS = 6
MAX_CLAUSE_PHRASES = 20
MAX_RESTATEMENTS = 100
_OPPOSITE_STATES: dict[CheckState, CheckState] = {
    "visible": "absent",
    "checked": "unchecked",
    "enabled": "disabled",
}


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
    of_screen: bool  # The subject of its clause is "the page" or "the screen".
    is_message: bool  # Its clause calls it a message, an error or the like.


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


def faithful_restatements(claim: str, checks: Sequence[RestatedCheck]) -> list[Restatement]:
    """The ways in which the model's checks can say all that their clauses say.

    A small model often puts a word in the wrong field, or leaves one out. So its check stands for every arrangement of
    the clause's words that has the same state.
    """
    clauses = _clauses(split_words(claim)) if phrases_of(claim) else []
    full = [position for position, clause in enumerate(clauses) if not _is_fragment(clause)]
    if full and full[0] and any(word.plain in vocabulary.SINGULAR_VERBS for word in clauses[full[0]]):
        return []  # "Fish and Chips is listed" names one thing.
    choices: list[dict[int, Fact]] = [{}]
    for position in sorted(range(len(clauses)), key=lambda position: position not in full):
        clause = clauses[position]
        states = _states_given(clause, checks)
        leans_on = _leans_on(position, clause, full)
        extended = []
        for chosen in choices:
            if position in full:
                facts = _facts(clause, states)
            else:
                facts = _fragment_facts(clause, states, chosen[leans_on]) if leans_on in chosen else []
            extended += [chosen | {position: fact} for fact in facts] or [chosen]
        choices = extended[:MAX_RESTATEMENTS]
    return [_restatement(clauses, chosen) for chosen in choices if chosen]


def _states_given(clause: Phrase, checks: Sequence[RestatedCheck]) -> set[CheckState]:
    """The states of the model's checks that are about this clause."""
    words = {part for key in _phrases(clause) for part in key}
    return {check.state for check in checks if words.intersection(label_key(f"{check.text} {check.value}"))}


def _leans_on(position: int, fragment: Phrase, full: Sequence[int]) -> int:
    """The clause that a fragment belongs to, or -1. Between two it may be either's: "A is, and B and C are not"."""
    earlier = max((other for other in full if other < position), default=-1)
    later = min((other for other in full if other > position), default=-1)
    if later < 0 or fragment[0].plain in vocabulary.VERBS:
        return earlier
    return later if earlier < 0 else -1


def _restatement(clauses: Sequence[Phrase], facts: Mapping[int, Fact]) -> Restatement:
    accepted: list[Fact] = []
    for position, clause in enumerate(clauses):
        fact = facts.get(position)
        if fact and _is_elliptic(clause):
            before = facts.get(position - 1)
            fact = replace(fact, links=fact.links | before.links) if before and _is_bare(before) else None
        if fact:
            accepted.append(fact)
        elif {word.plain for word in clause} & vocabulary.NEGATIONS:
            break  # It may govern what follows: "No mug and hat is listed".
    return Restatement(tuple(accepted), whole=len(accepted) == len(clauses))


def _clauses(words: Sequence[Word]) -> list[Phrase]:
    """A comma does not part a clause from its prepositional phrase: "In the basket, the mug is listed, at $5"."""
    clauses: list[Phrase] = [()]
    for word, following in zip(words, (*words[1:], None), strict=True):
        current = clauses[-1]
        leads = current and current[0].plain in vocabulary.PREPOSITIONS and _is_fragment(current)
        trails = following and following.plain in vocabulary.PREPOSITIONS
        if word.plain == "with" and following and following.plain == "no":
            clauses.append((word,))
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


def _facts(clause: Phrase, states: Collection[CheckState]) -> list[Fact]:
    return [fact for fact in _arrangements(clause, None) if fact.state in states]


def _fragment_facts(clause: Phrase, states: Collection[CheckState], beside: Fact) -> list[Fact]:
    """A fragment's check must be that of the clause beside it, with the fragment's words in one field."""
    if any(word.plain in vocabulary.NEGATIONS for word in clause) and not _is_bare(beside):
        return []
    # "The page is headed A, and shows B" says no more of A.
    stands_alone = clause[0].plain not in vocabulary.VERBS or beside.of_screen

    def is_parallel(fact: Fact) -> bool:
        if beside.value or not stands_alone:
            return bool(fact.value) and (fact.text == beside.text or fact.value == beside.value)
        if fact.value and beside.text in (fact.text, fact.value) and not any(map(str.isdigit, spell(fact.value))):
            return False  # In "Dune and Austen are shown", Austen is no value of Dune.
        return _is_bare(beside) or (beside.state != "visible" and not fact.value)

    def keeps_place(fact: Fact) -> bool:
        """In "the title Emma and the author Austen", each noun goes with its own name only."""
        if fact.place == beside.place:
            return True
        has_own = bool(fact.place) and fact.place[0] in clause and _qualifies(fact.place, fact.text, clause)
        is_shared = beside.place and (beside.on_page or beside.place[-1].end + 1 != beside.text[0].start)
        return has_own and not is_shared and vocabulary.PREPOSITIONS.isdisjoint(fact.links | beside.links)

    shared = frozenset() if clause[0].plain in vocabulary.VERBS and stands_alone else beside.links
    if any(word.plain in vocabulary.PRICE_WORDS for word in clause):
        shared -= vocabulary.ROLES.keys()  # In "the $5 price and the Add button", the price is no button.
    return [
        replace(fact, links=fact.links | shared)
        for fact in _arrangements(clause, beside)
        if fact.state in states and keeps_place(fact) and is_parallel(fact)
    ]


@lru_cache(maxsize=256)
def _arrangements(clause: Phrase, beside: Fact | None) -> list[Fact]:
    """Each way to fill a check with the clause's phrases, or those of the clause beside it, that loses nothing."""
    own = list(_phrases(clause).values())
    if len(own) > MAX_CLAUSE_PHRASES:
        return []
    texts, values, places = ([*own, getattr(beside, name, ())] for name in ("text", "value", "place"))
    fields = dict.fromkeys(product(texts, [*values, ()], places))
    facts = (_covering(clause, {"text": t, "value": v, "place": p}, beside) for t, v, p in fields)
    return list(dict.fromkeys(filter(None, facts)))


def _covering(clause: Phrase, parts: dict[str, Phrase], beside: Fact | None) -> Fact | None:
    """The fields as a fact, if they share no word and leave out only linking ones."""
    used = [word for phrase in parts.values() for word in phrase]
    left = [word for word in clause if word not in used]
    if len(set(used)) < len(used):
        return None
    links = frozenset(word.plain for word in left if not is_caption(word, clause))
    if not parts["text"] or len(left) == len(clause) or not links <= vocabulary.LINKS:
        return None
    if any(word.plain != "on" and _has_no_object(word, clause) for word in left):  # As in "Ada is signed in".
        return None
    if links & vocabulary.NEXT_TO and not parts["value"]:
        return None
    # The subject is what comes first, except in "7 is next to Emma".
    if parts["value"] and (parts["value"][0].start < parts["text"][0].start) == links.isdisjoint(vocabulary.NEXT_TO):
        parts["text"], parts["value"] = parts["value"], parts["text"]
    lead = [
        word.plain for word in clause if word.end <= parts["text"][0].start and word.plain not in vocabulary.ARTICLES
    ]
    if lead and lead[-1] in (("in", "on") if parts["value"] else ("in", "on", "for", "of")):
        return None  # The clause is about something that is in it, or belongs to it.
    if any(names_another_thing(word, clause, used) for word in left):
        return None
    if not _may_be_place(parts["place"], parts["text"], clause):
        return None
    after = {name: next((w.plain for w in clause if p and w.start >= p[-1].end), "") for name, p in parts.items()}
    on_page = after["place"] in vocabulary.SCREEN_NOUNS or bool(beside and beside.on_page)
    if (state := _claimed_state(clause, left, beside.state if beside else "visible")) is None:
        return None
    if parts["value"] and state != "visible":
        return None
    of_screen = lead[0] in vocabulary.SCREEN_NOUNS if lead else False
    of_screen = of_screen or bool(beside and beside.of_screen)
    is_message = any(word.plain in vocabulary.MESSAGE_KINDS for word in left) or bool(beside and beside.is_message)
    return Fact(
        **parts,
        state=state,
        links=links,
        next_word=after["text"],
        on_page=on_page,
        of_screen=of_screen,
        is_message=is_message,
    )


def _may_be_place(place: Phrase, text: Phrase, clause: Phrase) -> bool:
    """Whether the clause puts something there: "in the basket", "the basket lists". Not so "the order is Shipped"."""
    if not place or place[0] not in clause or _qualifies(place, text, clause):
        return True
    before = [word.plain for word in clause if word.end <= place[0].start and word.plain not in vocabulary.ARTICLES]
    after = [word.plain for word in clause if word.start >= place[-1].end]
    if before:
        return before[-1] in ("in", "on", "among", "for")
    verb = next((word for word in after if word in vocabulary.VERBS), "")
    return verb not in vocabulary.BEING_VERBS or after[0] in vocabulary.SCREEN_NOUNS


def _qualifies(place: Phrase, text: Phrase, clause: Phrase) -> bool:
    """Whether a noun says where its neighbour belongs: "the basket total", "the book Emma", "the Taxi expense"."""
    if len(place) > 1 or not place[0].written.islower() or place[0].quoted or text[0] not in clause:
        return False
    if place[0].plain in vocabulary.PICTURE_NOUNS:
        return False  # Its name may show though the picture does not.
    neighbours = set(pairwise(word for word in clause if word.plain != "'s"))
    is_name = text[0].quoted or text[0].written[0].isupper()
    return (place[0], text[0]) in neighbours or (is_name and (text[-1], place[0]) in neighbours)


def _has_no_object(word: Word, clause: Phrase) -> bool:
    """Whether it is a preposition that leads to nothing, as "on" is in "Sync is on in Settings" and "is on now"."""
    rest = [other.plain for other in clause if other.start > word.start and other.plain not in vocabulary.ADVERBS]
    return word.plain in vocabulary.PREPOSITIONS and (not rest or rest[0] in vocabulary.PREPOSITIONS)


def _claimed_state(clause: Phrase, links: Sequence[Word], usual: CheckState) -> CheckState | None:
    """The state that the clause's linking words ask for. None if they are more than a check can say."""
    states = [
        vocabulary.STATES[word.plain]
        for word in links
        if word.plain in vocabulary.STATES and (word.plain != "on" or _has_no_object(word, clause))
    ]
    if not states and any(word.plain in ("switched", "turned") for word in links):
        return None
    negations = sum(word.plain in vocabulary.NEGATIONS for word in links)
    if len(states) > 1 or negations > 1:
        return None
    state = states[0] if states else usual
    return _OPPOSITE_STATES.get(state) if negations else state
