"""Stores a session's events and log, and follows them from any replica."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import insert, select

from endpoints.run_text import progress_text
from formats.text import one_line
from gateway.context import GatewayContext
from gateway.db.bus import SESSIONS, session_topic
from gateway.db.columns import now
from gateway.db.database import Transaction
from gateway.db.tables.sessions import EventRow, Level, LogRow, SessionRow
from gateway.ids import SESSION
from protocol.events import Event, EventPayload, Finished, Found, Moved, PhaseChanged, StepFinished, StepStarted
from protocol.result import Phase

PAGE_SIZE = 200
MAX_LOG_LINES = 100_000
MAX_LOG_LINE_LENGTH = 4000
MAX_DETAIL_LENGTH = 500


@dataclass(frozen=True)
class SessionLogEntry:
    """A line to write to a session's log."""

    at: datetime
    level: Level
    source: str
    text: str


async def lock_session(tx: Transaction, number: int) -> SessionRow:
    """Lock the session's row. Every change to a session begins with this."""
    if (row := await tx.get(SessionRow, number, with_for_update=True, populate_existing=True)) is None:
        raise SESSION.unknown(number)
    return row


async def record_phase(tx: Transaction, row: SessionRow, phase: Phase, detail: str = "") -> None:
    await record_events(tx, row, [(now(), PhaseChanged(phase=phase, detail=detail))])


async def record_events(tx: Transaction, row: SessionRow, payloads: Sequence[tuple[datetime, EventPayload]]) -> None:
    events = [Event(number=number, at=at, what=what) for number, (at, what) in enumerate(payloads, row.events + 1)]
    if not events:
        return
    row.events += len(events)
    for event in events:
        _update_summary(row, event.what)
    await write_log(tx, row, [line for event in events if (line := _log_entry(event))])
    of_attempt = {"session_id": row.id, "attempt": row.attempts}
    rows = [
        of_attempt
        | {"number": one.number, "kind": one.what.kind, "step": getattr(one.what, "step", None), "event": one}
        for one in events
    ]
    await tx.execute(insert(EventRow).execution_options(render_nulls=True), rows)
    tx.wake(SESSIONS)


def _update_summary(row: SessionRow, what: EventPayload) -> None:
    """Copy the latest status, detail and screenshot to the row, for lists."""
    detail = row.detail
    picture = None
    match what:
        case PhaseChanged():
            row.status = what.phase
            detail = what.detail
        case StepStarted():
            detail = what.text
        case Moved():
            if row.status != "awaiting_human":  # The agent's question stays while a person acts on it.
                detail = what.move.text
            picture = what.move.screenshot
        case StepFinished():
            row.steps = what.step
            picture = what.result.screenshot
        case Finished():
            row.status = what.result.status
            detail = what.result.summary
            picture = what.result.last_screenshot
    row.detail = one_line(detail, MAX_DETAIL_LENGTH)
    if picture:
        row.screenshot = picture.file


def _log_entry(event: Event) -> SessionLogEntry | None:
    level: Level = "info"
    text = progress_text(event)
    match what := event.what:
        case Found():
            level = "warning"
        case StepFinished(result=result) | Finished(result=result) if result.status not in ("passed", "skipped"):
            level = "warning" if result.status == "stopped" else "error"
    if isinstance(what, Finished):
        text = f"{what.result.status.upper()}: {what.result.summary}"
    return SessionLogEntry(event.at, level, "run", text) if text else None


async def write_log(tx: Transaction, row: SessionRow, lines: Sequence[SessionLogEntry]) -> None:
    """Append to the session's log. Lines past the limit are dropped."""
    rows = [
        vars(line) | {"session_id": row.id, "number": number, "text": line.text[:MAX_LOG_LINE_LENGTH]}
        for number, line in enumerate(lines[: MAX_LOG_LINES - row.logs], row.logs + 1)
    ]
    row.logs += len(rows)
    if rows:
        await tx.execute(insert(LogRow), rows)
    tx.wake(session_topic(row.id))


async def read_events(ctx: GatewayContext, number: int, after: int, limit: int) -> tuple[list[Event], int, bool]:
    """Return one page of events, how many the session has in all, and whether it is done."""
    async with ctx.db.read() as tx:
        found = await tx.execute(select(SessionRow.events, SessionRow.stage).where(SessionRow.id == number))
        if (state := found.first()) is None:
            raise SESSION.unknown(number)
        query = select(EventRow.event).where(EventRow.session_id == number, EventRow.number > after)
        events = list(await tx.scalars(query.order_by(EventRow.number).limit(limit))) if after < state.events else []
    return events, state.events, state.stage == "done"


async def follow_events(ctx: GatewayContext, number: int, after: int = 0) -> AsyncIterator[Event]:
    """Yield the events above `after`, up to the result. Raises `NotFound`, also if the session is deleted meanwhile."""
    with ctx.bus.listen(session_topic(number)) as wake:
        while True:
            # Shielded, since a listener that leaves would also cancel the connection's return to the pool.
            events, total, done = await asyncio.shield(read_events(ctx, number, after, PAGE_SIZE))
            for event in events:
                yield event
                after = event.number
                if isinstance(event.what, Finished):
                    return
            if after >= total:
                if done:
                    return
                await wake.wait_up_to(ctx.settings.poll_seconds)
