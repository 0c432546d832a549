"""Finds a page of sessions, at a cost that does not grow with their number.

A query planner cannot know that one word is rare and another common, so the plan is chosen here: find the condition
that the fewest sessions meet, read part of its index, and test the other conditions on those rows alone.
"""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter
from sqlalchemy import ColumnElement, Select, func, select, tuple_
from sqlalchemy.orm import InstrumentedAttribute

from gateway.db.database import Transaction
from gateway.db.tables.history import WordRow
from gateway.db.tables.sessions import SessionRow
from gateway.history.word_index import build_word, search_words
from protocol.errors import BadInput

Sort = Literal["newest", "oldest", "duration", "shortest", "name", "name_reversed"]
StatusGroup = Literal["working", "needs_person", "no_verdict", "not_passed"]
STATUS_GROUPS = {
    "working": ("booting", "initializing", "running", "analyzing"),
    "needs_person": ("awaiting_human", "awaiting_approval", "awaiting_questions"),
    "no_verdict": ("error", "timed_out", "stopped"),
    "not_passed": ("failed", "error", "timed_out"),
}
Column = InstrumentedAttribute[Any]
SMALL_RESULT_SIZE = 500  # So many are sorted, sooner than met along a sort's index.
MAX_SEARCH_WORDS = 12
_Number = Annotated[int, Field(ge=0, lt=2**31)]
_BY_ID: TypeAdapter[tuple[Any, ...]] = TypeAdapter(tuple[_Number])
# The columns, whether they descend, and the shape of a cursor.
_SORTS: dict[Sort, tuple[tuple[Column, ...], bool, TypeAdapter[tuple[Any, ...]]]] = {
    "newest": ((SessionRow.id,), True, _BY_ID),
    "oldest": ((SessionRow.id,), False, _BY_ID),
    "duration": ((SessionRow.duration_ms, SessionRow.id), True, TypeAdapter(tuple[_Number, _Number])),
    "shortest": ((SessionRow.duration_ms, SessionRow.id), False, TypeAdapter(tuple[_Number, _Number])),
    "name_reversed": ((SessionRow.sort_name, SessionRow.id), True, TypeAdapter(tuple[str, _Number])),
    "name": ((SessionRow.sort_name, SessionRow.id), False, TypeAdapter(tuple[str, _Number])),
}


@dataclass(frozen=True)
class SessionFilter:
    """What the sessions in a list must match."""

    status: str | None = None
    device_id: int | None = None
    build: str | None = None
    suite_id: int | None = None
    platform: str | None = None
    owner: str | None = None
    journey: str | None = None
    text: str = ""


@dataclass(frozen=True)
class _Condition:
    id: Column
    index: Select[Any]  # The ids of the sessions that meet it.
    test: ColumnElement[bool]  # The same for one session, worded so that no planner starts from it.


def _conditions(wanted: SessionFilter, words: list[str]) -> Iterator[_Condition]:
    for name, value in vars(wanted).items():
        if name not in ("text", "build") and value is not None:
            column = getattr(SessionRow, name)
            values = STATUS_GROUPS.get(value, (value,)) if name == "status" else (value,)
            index = select(SessionRow.id).where(column.in_(values))
            yield _Condition(SessionRow.id, index, func.coalesce(column, column).in_(values))
    for word in [*words, build_word(wanted.build)] if wanted.build else words:
        index = select(WordRow.session_id).where(WordRow.word == word)
        test = index.where(WordRow.session_id == SessionRow.id).correlate(SessionRow).scalar_subquery().is_not(None)
        yield _Condition(WordRow.session_id, index, test)


def _ordered_after(
    query: Select[Any], keys: tuple[Column, ...], down: bool, after: tuple[Any, ...] | None
) -> Select[Any]:
    if after:
        place, mark = (tuple_(*keys), after) if len(keys) > 1 else (keys[0], after[0])
        query = query.where(place < mark if down else place > mark)
    return query.order_by(*(key.desc() if down else key for key in keys))


async def _most_selective(tx: Transaction, conditions: list[_Condition]) -> tuple[_Condition, bool]:
    """Return the condition that the fewest recent sessions meet, and whether it has only a few in all."""
    marks = (
        one.index.order_by(one.id.desc()).offset(SMALL_RESULT_SIZE).limit(1).scalar_subquery() for one in conditions
    )
    reach = [mark or 0 for mark in (await tx.execute(select(*marks))).one()]
    return conditions[reach.index(min(reach))], not min(reach)


async def search_sessions(
    tx: Transaction, wanted: SessionFilter, sort: Sort = "newest", cursor: str | None = None, limit: int = 50
) -> tuple[list[SessionRow], str | None]:
    """Return one page of rows, and the cursor of the next page if there is one."""
    keys, down, shape = _SORTS[sort]
    try:
        after = shape.validate_json(base64.urlsafe_b64decode(cursor + "==")) if cursor else None
    except ValueError:
        raise BadInput("cursor: It is not from a list with this sort.", field="cursor") from None
    if len(words := search_words(wanted.text)) > MAX_SEARCH_WORDS:
        words = sorted(words, key=len)[-MAX_SEARCH_WORDS:]
    if wanted.text.strip() and not words:
        return [], None
    conditions = list(_conditions(wanted, words))
    scan = _ordered_after(select(SessionRow.id), keys, down, after)
    scan_size = limit + 1
    if conditions:
        rarest, few = await _most_selective(tx, conditions)
        if few:
            scan = rarest.index
            scan_size = SMALL_RESULT_SIZE
        elif len(keys) == 1:
            scan = _ordered_after(rarest.index, (rarest.id,), down, after)
    tests = (SessionRow.mode != "device", *(one.test for one in conditions))
    # Nor may the planner start from the sort's index, or from the cursor.
    unindexed: tuple[Any, ...] = tuple(func.coalesce(key, key) for key in keys)
    while True:
        query = select(SessionRow).where(SessionRow.id.in_(scan.limit(scan_size).correlate(None)), *tests)
        rows = list(await tx.scalars(_ordered_after(query, unindexed, down, after).limit(limit + 1)))
        if len(rows) > limit or await tx.scalar(scan.offset(scan_size).limit(1)) is None:
            break
        scan_size *= 8
    if len(rows) <= limit:
        return rows, None
    last = shape.dump_json(tuple(getattr(rows[limit - 1], key.key) for key in keys))
    return rows[:limit], base64.urlsafe_b64encode(last).decode().rstrip("=")
