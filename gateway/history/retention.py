"""Deletes sessions and files. Rows go first, and their files are marked for deletion in the same commit."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, exists, select

from gateway.auth.caller import OPERATOR, Caller
from gateway.context import GatewayContext
from gateway.db.bus import SESSIONS, session_topic
from gateway.db.columns import now
from gateway.db.file_store import StorageDown, blob_file, session_file
from gateway.db.tables.deployment import BlobRow
from gateway.db.tables.devices import DeviceRow
from gateway.db.tables.history import PendingDeletionRow
from gateway.db.tables.sessions import SessionBlobRow, SessionRow
from gateway.db.tables.suites import SuiteRow
from gateway.errors import Conflict, NotFound
from gateway.history.journeys import refresh_journey
from gateway.history.stats import remove_from_stats
from gateway.sessions.event_log import lock_session

DAY = timedelta(days=1)
BATCH_SIZE = 200


async def delete_session(ctx: GatewayContext, caller: Caller, number: int) -> None:
    async with ctx.db.write() as tx:
        row = await lock_session(tx, number)
        caller.check_owns(row.owner_id, "session")
        if row.stage != "done":
            raise Conflict("The session has not ended yet.", "End it first.")
        await tx.delete(row)
        if row.mode != "device":
            await refresh_journey(tx, row)
            await remove_from_stats(tx, row)
        # A replica that lost the session may yet wake and finish copying a file.
        tx.add(pending := PendingDeletionRow(path=session_file(number), due_at=now(), again=True))
        tx.wake(SESSIONS, session_topic(number))
    with suppress(StorageDown):  # The sweep comes back to it.
        await _delete_files(ctx, pending)


async def _delete_files(ctx: GatewayContext, pending: PendingDeletionRow) -> None:
    if pending.path.endswith("/"):
        await ctx.files.delete_folder(pending.path)
    else:
        async with ctx.db.read() as tx:
            kept = await tx.get(BlobRow, pending.path.removeprefix(blob_file("")))
        if not kept:
            await ctx.files.delete(pending.path)
    async with ctx.db.write() as tx:
        if (
            row := await tx.get(PendingDeletionRow, pending.path, with_for_update=True)
        ) and row.due_at == pending.due_at:
            if row.again:
                row.due_at = now() + DAY
                row.again = False
            else:
                await tx.delete(row)


async def _expire_sessions(ctx: GatewayContext, *old: ColumnElement[bool]) -> None:
    while True:
        async with ctx.db.read() as tx:
            numbers = list(await tx.scalars(select(SessionRow.id).where(*old).limit(BATCH_SIZE)))
        for number in numbers:
            with suppress(NotFound):
                await delete_session(ctx, OPERATOR, number)
        if len(numbers) < BATCH_SIZE:
            return


async def apply_retention(ctx: GatewayContext) -> None:
    """Delete all that has expired. Run it on one replica at a time."""
    async with ctx.db.read() as tx:
        days = (await ctx.workspace(tx)).retention_days
    unheld = ~exists().where(DeviceRow.conversation == SessionRow.conversation)
    await _expire_sessions(ctx, SessionRow.mode == "device", SessionRow.finished_at < now() - DAY, unheld)
    if days:
        cutoff = now() - days * DAY
        await _expire_sessions(ctx, SessionRow.mode != "device", SessionRow.finished_at < cutoff)
        async with ctx.db.write() as tx:
            emptied = ~exists().where(SessionRow.suite_id == SuiteRow.id)
            await tx.execute(delete(SuiteRow).where(SuiteRow.finished_at < cutoff, emptied))
    async with ctx.db.write() as tx:
        unused = ~exists().where(SessionBlobRow.sha256 == BlobRow.sha256)
        gone = delete(BlobRow).where(BlobRow.used_at < now() - DAY, unused).returning(BlobRow.sha256)
        for sha256 in list(await tx.scalars(gone)):
            await tx.merge(PendingDeletionRow(path=blob_file(sha256), due_at=now(), again=False))
    while True:
        async with ctx.db.read() as tx:
            due = list(
                await tx.scalars(select(PendingDeletionRow).where(PendingDeletionRow.due_at <= now()).limit(BATCH_SIZE))
            )
        for pending in due:
            await _delete_files(ctx, pending)
        if len(due) < BATCH_SIZE:
            return
