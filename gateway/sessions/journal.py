"""A session's events and log: writing them without a gap, and following them from any replica."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import insert, select

from fronts.wording import progress_text
from gateway.farm import Farm
from gateway.ids import SESSION
from gateway.store.bus import SESSIONS, of_session
from gateway.store.columns import now
from gateway.store.database import Tx
from gateway.store.tables.sessions import EventRow, Level, LogRow, SessionRow
from protocol.events import Event, Finished, Found, Happening, Moved, PhaseChanged, StepFinished, StepStarted
from protocol.result import Phase
from protocol.text import one_line

PAGE = 200
MOST_LOG_LINES = 100_000
LONGEST_LOG_LINE = 4000
LONGEST_DETAIL = 500


@dataclass(frozen=True)
class Line:
    at: datetime
    level: Level
    source: str
    text: str


async def lock(tx: Tx, number: int) -> SessionRow:
    """All that changes a session begins with this."""
    if (row := await tx.get(SessionRow, number, with_for_update=True, populate_existing=True)) is None:
        raise SESSION.unknown(number)
    return row


async def announce(tx: Tx, row: SessionRow, phase: Phase, detail: str = "") -> None:
    await record(tx, row, [(now(), PhaseChanged(phase=phase, detail=detail))])


async def record(tx: Tx, row: SessionRow, happenings: Sequence[tuple[datetime, Happening]]) -> None:
    events = [Event(number=number, at=at, what=what) for number, (at, what) in enumerate(happenings, row.events + 1)]
    if not events:
        return
    row.events += len(events)
    for event in events:
        _note(row, event.what)
    await write_log(tx, row, [line for event in events if (line := _line(event))])
    of_attempt = {"session_id": row.id, "attempt": row.attempts}
    rows = [
        of_attempt
        | {"number": one.number, "kind": one.what.kind, "step": getattr(one.what, "step", None), "event": one}
        for one in events
    ]
    await tx.execute(insert(EventRow).execution_options(render_nulls=True), rows)
    tx.wake(SESSIONS)


def _note(row: SessionRow, what: Happening) -> None:
    """The row sums its events up, for lists."""
    detail, picture = row.detail, None
    match what:
        case PhaseChanged():
            row.status, detail = what.phase, what.detail
        case StepStarted():
            detail = what.text
        case Moved():
            detail, picture = what.move.text, what.move.screenshot
        case StepFinished():
            row.steps, picture = what.step, what.result.screenshot
        case Finished():
            row.status, detail, picture = what.result.status, what.result.summary, what.result.last_screenshot
    row.detail, row.screenshot = one_line(detail, LONGEST_DETAIL), picture.file if picture else row.screenshot


def _line(event: Event) -> Line | None:
    level: Level = "info"
    text = progress_text(event)
    match what := event.what:
        case Found():
            level = "warning"
        case StepFinished(result=result) | Finished(result=result) if result.status not in ("passed", "skipped"):
            level = "warning" if result.status == "stopped" else "error"
    if isinstance(what, Finished):
        text = f"{what.result.status.upper()}: {what.result.summary}"
    return Line(event.at, level, "run", text) if text else None


async def write_log(tx: Tx, row: SessionRow, lines: Sequence[Line]) -> None:
    """Lines past the limit are dropped."""
    rows = [
        vars(line) | {"session_id": row.id, "number": number, "text": line.text[:LONGEST_LOG_LINE]}
        for number, line in enumerate(lines[: MOST_LOG_LINES - row.logs], row.logs + 1)
    ]
    row.logs += len(rows)
    if rows:
        await tx.execute(insert(LogRow), rows)
    tx.wake(of_session(row.id))


async def follow(farm: Farm, number: int, after: int = 0) -> AsyncIterator[Event]:
    """The events above `after`, up to the result. Raises `NotFound`, also if the session is deleted meanwhile."""
    with farm.bus.listen(of_session(number)) as wake:
        while True:
            async with farm.db.read() as tx:
                found = await tx.execute(select(SessionRow.events, SessionRow.stage).where(SessionRow.id == number))
                if (state := found.first()) is None:
                    raise SESSION.unknown(number)
                query = select(EventRow.event).where(EventRow.session_id == number, EventRow.number > after)
                events = list(await tx.scalars(query.order_by(EventRow.number).limit(PAGE))) if after < state[0] else []
            for event in events:
                yield event
                after = event.number
                if isinstance(event.what, Finished):
                    return
            if after >= state.events:
                if state.stage == "done":
                    return
                await wake.within(farm.settings.poll_seconds)
