"""Gives the sessions of an earlier release their words and their journeys."""

from sqlalchemy import select

from gateway.context import GatewayContext
from gateway.db.tables.deployment import DeploymentRow
from gateway.db.tables.sessions import SessionBodyRow, SessionRow
from gateway.history.journeys import assign_journey, refresh_journey
from gateway.history.word_index import index_session

BATCH_SIZE = 50


async def reindex_old_sessions(ctx: GatewayContext) -> None:
    """Go through them, newest first. It continues where it was interrupted."""
    while True:
        async with ctx.db.write() as tx:
            deployment = (await tx.scalars(select(DeploymentRow).with_for_update())).one()
            old = select(SessionRow, SessionBodyRow.request).join(SessionBodyRow).where(SessionRow.mode != "device")
            old = old.where(SessionRow.id <= deployment.reindex_up_to).order_by(SessionRow.id.desc())
            batch = (await tx.execute(old.limit(BATCH_SIZE).with_for_update(of=SessionRow))).all()
            for row, request in batch:
                await assign_journey(tx, row, request)
                await index_session(tx, row, request)
            for row in {row.journey: row for row, _ in batch}.values():
                await refresh_journey(tx, row)
            deployment.reindex_up_to = batch[-1][0].id - 1 if batch else 0
        if not batch:
            return
