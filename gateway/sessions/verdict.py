"""Sets a session's verdict, and ends the session. No other module does either."""

import logging

from sqlalchemy import select

from gateway.context import GatewayContext
from gateway.db.bus import FLEET, MODEL_JOBS, WORK, lock_topic
from gateway.db.columns import now
from gateway.db.database import Transaction
from gateway.db.tables.sessions import ModelJobKind, SessionBodyRow, SessionRow
from gateway.ids import SESSION
from gateway.sessions.code_analysis import code_analysis
from gateway.sessions.event_log import record_events, record_phase
from protocol.errors import Cause
from protocol.events import Finished
from protocol.result import RunResult, Verdict


def release_lock(tx: Transaction, row: SessionRow, model_job: ModelJobKind | None = None) -> None:
    """Take the session from its replica. With a `model_job`, any replica may then take it up."""
    if row.held_until:
        tx.wake(lock_topic(row.id))
    row.fence += 1
    row.model_job = model_job
    row.held_until = 0 if model_job else None
    if model_job:
        tx.wake(MODEL_JOBS)


def empty_result(row: SessionRow, status: Verdict, cause: Cause | None, summary: str) -> RunResult:
    """Build a result for a session that has none from a pod."""
    about = {"name": row.name, "source": row.source, "target": row.target, "started_at": row.started_at}
    return RunResult.model_validate(
        about | {"id": SESSION(row.id), "status": status, "cause": cause, "summary": summary}
    )


async def set_verdict(
    ctx: GatewayContext, tx: Transaction, row: SessionRow, result: RunResult, *, explain: bool = False
) -> None:
    """Store the verdict on a locked row. With `explain`, the session ends after its analysis is written."""
    body = await tx.get_one(SessionBodyRow, row.id)
    assert body.result is None, "a session has one verdict"
    result = result.model_copy(update={"analysis": result.analysis or code_analysis(result)})
    body.result = result
    row.cause = result.cause
    row.duration_ms = result.duration_ms
    tx.wake(WORK, FLEET)
    if explain:
        row.stage = "reporting"
        release_lock(tx, row, "report")
        await record_phase(tx, row, "analyzing")
    else:
        await finish_session(ctx, tx, row, result)


async def finish_session(ctx: GatewayContext, tx: Transaction, row: SessionRow, result: RunResult) -> None:
    row.stage = "done"
    row.finished_at = now()
    release_lock(tx, row)
    await record_events(tx, row, [(row.finished_at, Finished(result=result))])
    if row.mode == "device":
        return
    for hook in ctx.on_finish:
        await hook(tx, row, result)
    exemplar = {"session": result.id}
    metrics = ctx.metrics
    metrics.verdicts.labels(result.status).inc(exemplar=exemplar)
    metrics.ran.observe(result.duration_ms / 1000, exemplar)
    metrics.tokens.labels("input").inc(result.usage.input_tokens)
    metrics.tokens.labels("output").inc(result.usage.output_tokens)
    logging.getLogger(__name__).info("Ended: %s", result.status, extra=exemplar)


async def fail_waiting_sessions(ctx: GatewayContext, need: str, why: str) -> None:
    """End all sessions that wait with these requirements, since no device will come."""
    waiting = select(SessionRow).filter_by(stage="waiting", need=need).limit(1).with_for_update(skip_locked=True)
    while True:
        async with ctx.db.write() as tx:
            if (row := await tx.scalar(waiting)) is None:
                return
            await set_verdict(ctx, tx, row, empty_result(row, "error", "device_unavailable", why))
