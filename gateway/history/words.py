"""The word index: what a session is found by."""

import unicodedata
from collections.abc import Iterable

import regex

from gateway.ids import SESSION
from gateway.store.database import Tx
from gateway.store.tables.history import WordRow
from gateway.store.tables.sessions import Request, SessionRow
from protocol.result import RunResult
from protocol.text import fold

LONGEST_WORD = 40
MOST_WORDS = 300
LONGEST_TEXT = 10_000
SHORTEST_START = 2
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+", regex.VERSION1)
_ACCENTS = regex.compile("[\u0300-\u036f]")


def words_of(text: str) -> list[str]:
    """Without case or accents. Where a script has no spaces, each character is a word."""
    bare = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", fold(text[:LONGEST_TEXT]))))
    return list(dict.fromkeys(word[:LONGEST_WORD] for word in _WORD.findall(bare)))


def session_words(row: SessionRow, request: Request) -> list[str]:
    """A name is also found by the starts of its words, as they are typed."""
    about = (SESSION(row.id), row.name, row.build, row.source, row.target, request.task, *request.steps)
    starts = [word[:end] for word in words_of(row.name) for end in range(SHORTEST_START, len(word))]
    return [*words_of(" ".join(filter(None, about)))[:MOST_WORDS], *starts[:MOST_WORDS]]


async def _index(tx: Tx, number: int, words: Iterable[str]) -> None:
    if rows := [{"word": word, "session_id": number} for word in set(words)]:
        await tx.execute(tx.upsert(WordRow).on_conflict_do_nothing(), rows)


async def index_request(tx: Tx, row: SessionRow, request: Request) -> None:
    row.sort_name = fold(row.name)[:100]
    await _index(tx, row.id, session_words(row, request))


async def index_result(tx: Tx, row: SessionRow, result: RunResult) -> None:
    await _index(tx, row.id, words_of(result.summary)[:MOST_WORDS])
