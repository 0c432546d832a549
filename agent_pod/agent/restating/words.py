"""Splits an English claim into words, and knows the few that a plain check may leave out."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from agent_pod.steps.predicates import numbers_in
from formats.phrases import QUOTED
from formats.text import label_key, normalize_text
from protocol.screen import Role
from skills.roles.restater import CheckState


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = _set("the a an")
COPULAS = _set("is are was were be been has have")
BEING_VERBS = COPULAS - {"has", "have"}
SINGULAR_VERBS = _set("is was has appears remains")
LIST_VERBS = _set("lists listed list found hold holds contain contains include includes remains remain among")
SAYING_VERBS = _set("say says saying read reads reading states stating containing")
VERBATIM = _set("read reads reading exactly")  # With these, a quoted text is no paraphrase.
VERBS = (
    COPULAS
    | LIST_VERBS
    | SAYING_VERBS
    | _set("shows show shown showing displays display displayed visible appears appear present gives given see sees")
    | {"costs"}
)
NEXT_TO = frozenset(("next to", "beside", "alongside"))
PREPOSITIONS = _set("in on at with as of for") | NEXT_TO
ADVERBS = _set("there still now also anywhere clearly exactly")
SEPARATORS = _set("and but while , ; .")
NEGATIONS = _set("not no nothing nowhere gone absent")
SCREEN_NOUNS = _set("screen page form")
MESSAGE_NOUNS = _set("message text word words")
CAPTIONS = _set(
    "error confirmation success notice summary label name named called count line"
)  # They say what the quoted text beside them is.
MESSAGE_KINDS = _set("message error confirmation success notice")
PICTURE_NOUNS = _set("photo image picture icon logo avatar thumbnail map chart video")
LIST_NOUNS = _set("table row results")
PRICE_WORDS = _set("price priced costs amount")
ROLES: dict[str, tuple[Role, ...]] = {
    "button": ("button",),
    "link": ("link",),
    "heading": ("heading",),
    "headed": ("heading",),
    "checkbox": ("checkbox",),
    "switch": ("switch", "checkbox"),
    "toggle": ("switch", "checkbox"),
    "tab": ("tab",),
    "field": ("field",),
}
STATES: dict[str, CheckState] = {
    "checked": "checked",
    "ticked": "checked",
    "on": "checked",
    "unchecked": "unchecked",
    "unticked": "unchecked",
    "off": "unchecked",
    "enabled": "enabled",
    "disabled": "disabled",
    "selected": "selected",
}
# With any of these, one false part of a claim need not make all of it false.
HEDGES = _set("or nor if unless when whenever whether until except otherwise before may might never none that untrue")
# All that a check need not look for on the screen. Any other word of its clause must be in it.
LINKS = (
    ARTICLES | VERBS | PREPOSITIONS | NEGATIONS | SCREEN_NOUNS | MESSAGE_NOUNS | LIST_NOUNS | PRICE_WORDS
    | {*ROLES, *STATES, *ADVERBS}
    | _set("its both mention does do should longer switched turned app user i 's :")
)  # fmt: skip
# A text on the screen means the same without these.
_GRAMMAR = ARTICLES | COPULAS | _set("your successfully . , : !")
_WORD = re.compile(
    r"next to\b|['’]s\b|[^\s,;:]+?(?:[,:]\d+[^\s,;:]*?)*(?=n['’]t\b|['’]s\b|[.!]?(?:\s|$)|[,;:](?!\d))|\S"
)

TextKey = tuple[str | Decimal, ...]


@dataclass(frozen=True)
class Word:
    """A word of a claim, or a whole quoted text."""

    written: str
    start: int
    end: int
    quoted: bool = False

    @property
    def plain(self) -> str:
        """How it is looked up in the sets above. A quoted text is in none."""
        if self.quoted or (self.written == "A" and self.start):  # As in "Plan A".
            return ""
        return normalize_text(self.written).replace("n't", "not").replace("!", ".")


Phrase = tuple[Word, ...]


def split_words(claim: str) -> list[Word]:
    words: list[Word] = []
    position = 0
    for quoted in (*QUOTED.finditer(claim), None):
        end = quoted.start() if quoted else len(claim)
        words += (Word(found[0], *found.span()) for found in _WORD.finditer(claim, position, end))
        if quoted:
            words.append(Word(quoted[quoted.lastindex or 0], *quoted.span(), quoted=True))
            position = quoted.end()
    return words


def text_key(text: str) -> TextKey:
    """Equal for texts that say the same: "The record was saved" and "Record successfully saved.", or $5 and $5.00."""

    def read(token: str) -> str | Decimal:
        numbers = numbers_in(token) if re.fullmatch(r"(?!0\d)\d+(,\d{3})*([.,]\d\d)?", token) else []
        return numbers[0] if numbers else token

    tokens = label_key(text)
    # A last "A" is a name, as in "Plan A".
    kept = [t for at, t in enumerate(tokens, 1) if t not in _GRAMMAR or (t == "a" and at == len(tokens))]
    return tuple(map(read, kept))


def numbers_of(key: TextKey) -> list[Decimal]:
    return [part for part in key if isinstance(part, Decimal)]


def shape_of(key: TextKey) -> TextKey:
    """The key with all numbers alike."""
    return tuple(Decimal() if isinstance(part, Decimal) else part for part in key)


def plural_of(key: TextKey) -> TextKey:
    return (*key[:-1], f"{key[-1]}s")


def has_currency(key: TextKey) -> bool:
    return any(isinstance(part, str) and unicodedata.category(part[0]) == "Sc" for part in key)


def is_amount(key: TextKey) -> bool:
    """Whether it is a number with a currency sign, and nothing else."""
    return len(key) == 2 and has_currency(key) and bool(numbers_of(key))


def has_run(key: TextKey, run: TextKey) -> bool:
    return any(key[start : start + len(run)] == run for start in range(len(key)))
