"""The calls of OpenAI clients, so that a retry finds its session from any replica."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from time import time

from sqlalchemy import delete, exists, select

from fronts.openai.retries import REMEMBERED_SECONDS, Attempt, Call
from gateway.caller import CURRENT
from gateway.farm import Farm
from gateway.ids import SESSION
from gateway.store.columns import now
from gateway.store.database import Tx
from gateway.store.tables.fronts import CallRow
from gateway.store.tables.sessions import SessionRow

MOST_ALIKE = 1000
_ITS_SESSION = (SessionRow.owner_id == CallRow.owner_id) & (SessionRow.key == CallRow.session_key)


def _call(row: CallRow, number: int | None, stage: str | None, finished_at: datetime | None) -> Call:
    call = Call(row.digest, row.key, row.retries, row.connected, row.touched_at, row.retry_due)
    if number:
        call.run_id, call.joinable = SESSION(number), stage not in ("reporting", "done")
    if finished_at:  # A replica that died said nothing of its answer, so a call ages from when its session ended.
        call.connected, call.left_at = 0, finished_at.timestamp()
    return call


class FleetCalls:
    lasting = True

    def __init__(self, farm: Farm) -> None:
        self._farm = farm

    async def arrive(self, headers: Mapping[str, str], body: bytes) -> Call:
        owner, digest, attempt = CURRENT.get().id, self._farm.vault.digest, Attempt.read(headers, body)
        attempt = replace(attempt, digest=digest("call", f"{owner} {attempt.digest}"))
        async with self._farm.db.write() as tx:
            call = attempt.among(await self._alike(tx, attempt), time()) or attempt.new_call()
            own = {"digest": call.digest, "owner_id": owner, "session_key": digest("key", call.run_key)}
            news = {"retries": attempt.retries, "touched_at": time()}
            noted = tx.upsert(CallRow).values(key=call.key, connected=1, **own, **news)
            again = news | {"connected": CallRow.connected + 1}
            await tx.execute(noted.on_conflict_do_update(index_elements=["key"], set_=again))
        return call

    async def leave(self, call: Call, *, answered: bool = False, retry_after: float = 0) -> None:
        async with self._farm.db.write() as tx:
            if row := await tx.get(CallRow, call.key, with_for_update=True):
                call.connected = row.connected
                call.leave(time(), answered, retry_after)
                row.connected, row.touched_at, row.retry_due = call.connected, call.left_at, call.retry_due

    async def forget_old(self) -> None:
        lately = SessionRow.finished_at > now() - timedelta(seconds=REMEMBERED_SECONDS)
        needed = exists().where(_ITS_SESSION, SessionRow.finished_at.is_(None) | lately)
        async with self._farm.db.write() as tx:
            await tx.execute(delete(CallRow).where(CallRow.touched_at < time() - REMEMBERED_SECONDS, ~needed))

    async def _alike(self, tx: Tx, attempt: Attempt) -> list[Call]:
        if not (attempt.keyed or attempt.retries):
            return []
        await tx.take_turn(attempt.digest)
        session = SessionRow.id, SessionRow.stage, SessionRow.finished_at
        alike = select(CallRow, *session).outerjoin(SessionRow, _ITS_SESSION)
        alike = alike.where(CallRow.digest == attempt.digest).order_by(CallRow.touched_at.desc()).limit(MOST_ALIKE)
        return [_call(*found) for found in await tx.execute(alike)]
