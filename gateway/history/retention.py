"""Deleting. Rows go first, in a transaction that notes their files as litter, so a crash leaks neither."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, exists, select

from gateway.caller import OPERATOR, Caller
from gateway.errors import Conflict, NotFound
from gateway.farm import Farm
from gateway.history.counts import count_out
from gateway.sessions.journal import lock
from gateway.store.bus import SESSIONS, of_session
from gateway.store.columns import now
from gateway.store.files import StorageDown, blob_file, session_file
from gateway.store.tables.devices import DeviceRow
from gateway.store.tables.farm import BlobRow
from gateway.store.tables.history import LitterRow
from gateway.store.tables.sessions import SessionBlobRow, SessionRow
from gateway.store.tables.suites import SuiteRow

DAY = timedelta(days=1)
BATCH = 200


async def delete_session(farm: Farm, caller: Caller, number: int) -> None:
    async with farm.db.write() as tx:
        row = await lock(tx, number)
        caller.check_owns(row.owner_id, "session")
        if row.stage != "done":
            raise Conflict("The session has not ended yet.", "End it first.")
        if row.mode != "device":
            await count_out(tx, row)
        await tx.delete(row)
        # A replica that lost the session may yet wake and finish copying a file.
        tx.add(litter := LitterRow(path=session_file(number), due_at=now(), again=True))
        tx.wake(SESSIONS, of_session(number))
    with suppress(StorageDown):  # The sweep comes back to it.
        await _clear(farm, litter)


async def _clear(farm: Farm, litter: LitterRow) -> None:
    if litter.path.endswith("/"):
        await farm.files.delete_folder(litter.path)
    else:
        async with farm.db.read() as tx:
            kept = await tx.get(BlobRow, litter.path.removeprefix(blob_file("")))
        if not kept:
            await farm.files.delete(litter.path)
    async with farm.db.write() as tx:
        if (row := await tx.get(LitterRow, litter.path, with_for_update=True)) and row.due_at == litter.due_at:
            if row.again:
                row.due_at, row.again = now() + DAY, False
            else:
                await tx.delete(row)


async def _expire_sessions(farm: Farm, *old: ColumnElement[bool]) -> None:
    while True:
        async with farm.db.read() as tx:
            numbers = list(await tx.scalars(select(SessionRow.id).where(*old).limit(BATCH)))
        for number in numbers:
            with suppress(NotFound):
                await delete_session(farm, OPERATOR, number)
        if len(numbers) < BATCH:
            return


async def sweep(farm: Farm) -> None:
    """For one replica at a time."""
    async with farm.db.read() as tx:
        days = (await farm.workspace(tx)).retention_days
    unheld = ~exists().where(DeviceRow.conversation == SessionRow.conversation)
    await _expire_sessions(farm, SessionRow.mode == "device", SessionRow.finished_at < now() - DAY, unheld)
    if days:
        cutoff = now() - days * DAY
        await _expire_sessions(farm, SessionRow.mode != "device", SessionRow.finished_at < cutoff)
        async with farm.db.write() as tx:
            emptied = ~exists().where(SessionRow.suite_id == SuiteRow.id)
            await tx.execute(delete(SuiteRow).where(SuiteRow.finished_at < cutoff, emptied))
    async with farm.db.write() as tx:
        unnamed = ~exists().where(SessionBlobRow.sha256 == BlobRow.sha256)
        gone = delete(BlobRow).where(BlobRow.used_at < now() - DAY, unnamed).returning(BlobRow.sha256)
        for sha256 in list(await tx.scalars(gone)):
            await tx.merge(LitterRow(path=blob_file(sha256), due_at=now(), again=False))
    while True:
        async with farm.db.read() as tx:
            due = list(await tx.scalars(select(LitterRow).where(LitterRow.due_at <= now()).limit(BATCH)))
        for litter in due:
            await _clear(farm, litter)
        if len(due) < BATCH:
            return
