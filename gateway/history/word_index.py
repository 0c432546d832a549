"""Indexes the words by which a session is found."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import combinations

import regex

from formats.text import normalize_text
from gateway.db.database import Transaction
from gateway.db.tables.history import WordRow
from gateway.db.tables.sessions import Request, SessionRow
from gateway.ids import SESSION
from protocol.result import RunResult

MAX_WORD_LENGTH = 40
MAX_WORDS = 300
MAX_TEXT_LENGTH = 10_000
MIN_PREFIX_LENGTH = 2
MAX_CODE_WORDS = 8
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+", regex.VERSION1)
_CODE = regex.compile(r"(?<![a-z0-9])[a-z0-9]++(?:[-._][a-z0-9]++)+")
_ACCENTS = regex.compile("[\u0300-\u036f]")


def _fold(text: str) -> str:
    """Remove case and accents."""
    decomposed = unicodedata.normalize("NFD", normalize_text(text[:MAX_TEXT_LENGTH]))
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


def _distinct(words: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(word[:MAX_WORD_LENGTH] for word in words))


def split_words(text: str) -> list[str]:
    """Return the distinct words, without case or accents. In a script with no spaces, each character is one."""
    return _distinct(_WORD.findall(_fold(text)))


def _codes(text: str) -> Iterator[str]:
    """Yield each part of a code such as TC-1 or shop-1.4.1 that joins several words and has a digit."""
    for code in _CODE.findall(_fold(text)):
        words = code.replace(".", "-").replace("_", "-").split("-")[:MAX_CODE_WORDS]
        for start, end in combinations(range(len(words) + 1), 2):
            part = "-".join(words[start:end])
            if end - start > 1 and any(map(str.isdigit, part)):
                yield part


def search_words(text: str) -> list[str]:
    """Return what a session must have to match a search. A code must match as a whole: 1.4.1 is not 1.4.0."""
    whole_codes = (max(_codes(code), key=len, default="") for code in _CODE.findall(_fold(text)))
    return _distinct((*split_words(text), *filter(None, whole_codes)))


def build_word(build: str) -> str:
    """Return the word by which the build filter finds a session, whatever the case. No search text gives it."""
    return f"build:{build.casefold()}"


def _text_words(text: str) -> list[str]:
    return [*split_words(text)[:MAX_WORDS], *_distinct(_codes(text))[:MAX_WORDS]]


def session_words(row: SessionRow, request: Request) -> list[str]:
    """Return the words to index, with the prefixes of those in the name, for search as you type."""
    about = (SESSION(row.id), row.name, row.build, row.owner, row.source, row.target, request.task, *request.steps)
    starts = [word[:end] for word in split_words(row.name) for end in range(MIN_PREFIX_LENGTH, len(word))]
    build = [build_word(row.build)] if row.build else []
    return [*_text_words(" ".join(filter(None, about))), *starts[:MAX_WORDS], *build]


async def _index(tx: Transaction, number: int, words: Iterable[str]) -> None:
    if rows := [{"word": word, "session_id": number} for word in set(words)]:
        await tx.execute(tx.upsert(WordRow).on_conflict_do_nothing(), rows)


async def index_request(tx: Transaction, row: SessionRow, request: Request) -> None:
    row.sort_name = normalize_text(row.name)[:100]
    await _index(tx, row.id, session_words(row, request))


async def index_result(tx: Transaction, row: SessionRow, result: RunResult) -> None:
    await _index(tx, row.id, _text_words(f"{result.status} {result.summary}"))


async def index_session(tx: Transaction, row: SessionRow, request: Request) -> None:
    """Index a stored session, whether or not it has ended."""
    ending = _text_words(f"{row.status} {row.detail}") if row.stage == "done" else []
    await _index(tx, row.id, [*session_words(row, request), *ending])
