"""Records the calls of OpenAI clients, so that a retry finds its session from any replica."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from time import time

from sqlalchemy import delete, exists, select, update

from endpoints.openai.retries import REMEMBERED_SECONDS, ChatAttempt, ChatCall, ambiguous_retry
from gateway.auth.caller import CURRENT_CALLER
from gateway.context import GatewayContext
from gateway.db.columns import now
from gateway.db.database import Transaction
from gateway.db.tables.endpoints import CallRow
from gateway.db.tables.sessions import SessionRow
from gateway.ids import SESSION

MAX_SIMILAR_CALLS = 1000
TOUCH_SECONDS = 1
SILENCE_SECONDS = 5  # A replica that has not touched a call for this long is taken for dead.
_ITS_SESSION = (SessionRow.owner_id == CallRow.owner_id) & (SessionRow.key == CallRow.session_key)


def _call(row: CallRow, number: int | None, stage: str | None, finished_at: datetime | None) -> ChatCall:
    call = ChatCall(row.digest, row.key, row.retries, row.connected, row.touched_at, row.retry_due)
    if number:
        call.run_id = SESSION(number)
        call.joinable = stage not in ("reporting", "done")
    if finished_at:  # A replica that died said nothing of its answer, so a call ages from when its session ended.
        call.connected = 0
        call.left_at = finished_at.timestamp()
    return call


class DatabaseCalls:
    """The calls of OpenAI clients, stored in the database."""

    persistent = True

    def __init__(self, ctx: GatewayContext) -> None:
        self._ctx = ctx
        self._served: Counter[str] = Counter()  # The calls that are open on this replica, by key.

    async def arrive(self, headers: Mapping[str, str], body: bytes) -> ChatCall:
        owner = CURRENT_CALLER.get().id
        digest = self._ctx.vault.digest
        attempt = ChatAttempt.read(headers, body)
        attempt = replace(attempt, digest=digest("call", f"{owner} {attempt.digest}"))
        if attempt.retries and not attempt.keyed:
            await self._refuse_if_still_served(attempt)
        async with self._ctx.db.write() as tx:
            call = attempt.find_call(await self._similar_calls(tx, attempt), time()) or attempt.new_call()
            own = {"digest": call.digest, "owner_id": owner, "session_key": digest("key", call.run_key)}
            latest = {"retries": attempt.retries, "touched_at": time()}
            upsert = tx.upsert(CallRow).values(key=call.key, connected=1, **own, **latest)
            again = latest | {"connected": CallRow.connected + 1}
            await tx.execute(upsert.on_conflict_do_update(index_elements=["key"], set_=again))
        self._served[call.key] += 1
        return call

    async def leave(self, call: ChatCall, *, answered: bool = False, retry_after: float = 0) -> None:
        self._served -= Counter([call.key])
        async with self._ctx.db.write() as tx:
            if row := await tx.get(CallRow, call.key, with_for_update=True):
                call.connected = row.connected
                call.leave(time(), answered, retry_after)
                row.connected = call.connected
                row.touched_at = call.left_at
                row.retry_due = call.retry_due

    async def touch_served(self) -> None:
        """Show the other replicas that this one still has the clients of its calls."""
        if self._served:
            async with self._ctx.db.write() as tx:
                await tx.execute(update(CallRow).where(CallRow.key.in_(self._served)).values(touched_at=time()))

    async def _refuse_if_still_served(self, attempt: ChatAttempt) -> None:
        """Refuse to join a call whose client is still waiting, since the retry is then of some other request."""
        async with self._ctx.db.write() as tx:
            call = attempt.find_call(await self._similar_calls(tx, attempt), time())
        if not (call and call.connected and call.run_id):
            return
        touches = {call.left_at}
        for _ in range(2 * SILENCE_SECONDS // TOUCH_SECONDS):
            await asyncio.sleep(TOUCH_SECONDS / 2)
            async with self._ctx.db.read() as tx:
                row = await tx.get(CallRow, call.key)
            if row is None or row.connected < call.connected:
                return
            touches.add(row.touched_at)
            if len(touches) > 2:  # One more touch may come from a replica that is just shutting down.
                raise ambiguous_retry(call.run_id)

    async def delete_old(self) -> None:
        lately = SessionRow.finished_at > now() - timedelta(seconds=REMEMBERED_SECONDS)
        needed = exists().where(_ITS_SESSION, SessionRow.finished_at.is_(None) | lately)
        async with self._ctx.db.write() as tx:
            await tx.execute(delete(CallRow).where(CallRow.touched_at < time() - REMEMBERED_SECONDS, ~needed))

    async def _similar_calls(self, tx: Transaction, attempt: ChatAttempt) -> list[ChatCall]:
        if not (attempt.keyed or attempt.retries):
            return []
        await tx.advisory_lock(attempt.digest)
        session = SessionRow.id, SessionRow.stage, SessionRow.finished_at
        alike = select(CallRow, *session).outerjoin(SessionRow, _ITS_SESSION)
        alike = (
            alike.where(CallRow.digest == attempt.digest).order_by(CallRow.touched_at.desc()).limit(MAX_SIMILAR_CALLS)
        )
        return [_call(*found) for found in await tx.execute(alike)]
