"""The one way by which a session gets its verdict, and the one by which it ends."""

import logging

from sqlalchemy import select

from gateway.farm import Farm
from gateway.ids import SESSION
from gateway.sessions.journal import announce, record
from gateway.store.bus import CHORES, FLEET, WORK, of_holder
from gateway.store.columns import now
from gateway.store.database import Tx
from gateway.store.tables.sessions import BodyRow, Chore, SessionRow
from protocol.errors import Cause
from protocol.events import Finished
from protocol.result import RunResult, Verdict


def hand_on(tx: Tx, row: SessionRow, chore: Chore | None = None) -> None:
    """Whoever holds the session loses it. With a chore, it is for any replica to take up."""
    if row.held_until:
        tx.wake(of_holder(row.id))
    row.fence, row.chore, row.held_until = row.fence + 1, chore, 0 if chore else None
    if chore:
        tx.wake(CHORES)


def bare_result(row: SessionRow, status: Verdict, cause: Cause | None, summary: str) -> RunResult:
    """For a session that has none from a pod."""
    about = {"name": row.name, "source": row.source, "target": row.target, "started_at": row.started_at}
    return RunResult.model_validate(
        about | {"id": SESSION(row.id), "status": status, "cause": cause, "summary": summary}
    )


async def conclude(farm: Farm, tx: Tx, row: SessionRow, result: RunResult, *, explain: bool = False) -> None:
    """`row` is locked, and holds no device. With `explain`, the reporter writes before the session ends."""
    body = await tx.get_one(BodyRow, row.id)
    assert body.result is None, "a session has one verdict"
    body.result, row.cause, row.duration_ms = result, result.cause, result.duration_ms
    tx.wake(WORK, FLEET)
    if explain:
        row.stage = "reporting"
        hand_on(tx, row, "report")
        await announce(tx, row, "analyzing")
    else:
        await finish(farm, tx, row, result)


async def finish(farm: Farm, tx: Tx, row: SessionRow, result: RunResult) -> None:
    row.stage, row.finished_at = "done", now()
    hand_on(tx, row)
    await record(tx, row, [(row.finished_at, Finished(result=result))])
    if row.mode == "device":
        return
    for hook in farm.on_finish:
        await hook(tx, row, result)
    exemplar, metrics = {"session": result.id}, farm.metrics
    metrics.verdicts.labels(result.status).inc(exemplar=exemplar)
    metrics.ran.observe(result.duration_ms / 1000, exemplar)
    metrics.tokens.labels("input").inc(result.usage.input_tokens)
    metrics.tokens.labels("output").inc(result.usage.output_tokens)
    logging.getLogger(__name__).info("Ended: %s", result.status, extra=exemplar)


async def give_up(farm: Farm, need: str, why: str) -> None:
    """Ends the sessions that wait with this need, since no device will come."""
    waiting = select(SessionRow).filter_by(stage="waiting", need=need).limit(1).with_for_update(skip_locked=True)
    while True:
        async with farm.db.write() as tx:
            if (row := await tx.scalar(waiting)) is None:
                return
            await conclude(farm, tx, row, bare_result(row, "error", "device_unavailable", why))
