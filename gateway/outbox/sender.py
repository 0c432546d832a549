"""Empties the outbox. Every replica runs one."""

import asyncio
import logging
from collections import Counter
from datetime import timedelta

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import aliased

from gateway.farm import Farm
from gateway.loops import keep_doing, surviving
from gateway.outbox.courier import ANSWER_SECONDS, Courier, Outcome
from gateway.outbox.deliveries import OUTBOX, Parcel
from gateway.store.columns import clock, now
from gateway.store.tables.accounts import DeliveryRow

PAUSES = (5, 30, 120, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600)  # Seconds after each try but the last.
LEASE_SECONDS = 2 * ANSWER_SECONDS
AT_ONCE = 256
FOR_ENDPOINT = 4  # So one that hangs holds few of those places.
KEPT = timedelta(days=7)
log = logging.getLogger(__name__)


class Sender:
    def __init__(self, farm: Farm, courier: Courier) -> None:
        self._farm, self._courier = farm, courier
        self._busy: Counter[str] = Counter()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as sending:

            async def send_due() -> None:
                while self._busy.total() < AT_ONCE and (row := await self._claim()):
                    self._busy[row.endpoint] += 1
                    sending.create_task(self._send(row))

            await keep_doing(self._farm, "The outbox", send_due, OUTBOX)

    async def _claim(self) -> DeliveryRow | None:
        ahead = aliased(DeliveryRow)
        full = [endpoint for endpoint, sending in self._busy.items() if sending >= FOR_ENDPOINT]
        due = select(DeliveryRow).where(
            DeliveryRow.state == "pending",
            DeliveryRow.due_at <= clock(),
            DeliveryRow.endpoint.not_in(full),
            ~exists().where(ahead.line == DeliveryRow.line, ahead.state == "pending", ahead.id < DeliveryRow.id),
        )
        async with self._farm.db.write() as tx:
            if row := await tx.scalar(due.order_by(DeliveryRow.due_at).limit(1).with_for_update(skip_locked=True)):
                row.tries, row.due_at = row.tries + 1, clock() + LEASE_SECONDS
        return row

    async def _send(self, row: DeliveryRow) -> None:
        try:
            with surviving("A delivery"):  # It is tried again when the lease is over.
                await self._settle(row, await self._try(row))
        finally:
            self._busy -= Counter([row.endpoint])

    async def _try(self, row: DeliveryRow) -> Outcome:
        if row.tries > len(PAUSES) + 1:
            return Outcome("The last try was cut short.")
        parcel, secret = Parcel.model_validate_json(self._farm.vault.open(row.parcel)), ""
        if parcel.signed_as:
            async with self._farm.db.read() as tx:
                workspace = await self._farm.workspace(tx)
            if workspace.webhook_url != parcel.url:
                return Outcome("The webhook was changed before this was sent.", hopeless=True)
            secret = workspace.webhook_secret
        return await self._courier.carry(parcel, secret)

    async def _settle(self, row: DeliveryRow, outcome: Outcome) -> None:
        noted = update(DeliveryRow).filter_by(id=row.id, tries=row.tries).values(outcome=outcome.text, tried_at=now())
        if outcome.delivered or outcome.hopeless or row.tries > len(PAUSES):
            noted = noted.values(state="delivered" if outcome.delivered else "failed", parcel="")
        else:
            noted = noted.values(due_at=clock() + max(PAUSES[row.tries - 1], min(outcome.retry_after, PAUSES[-1])))
        if not outcome.delivered:
            log.warning("Delivery %d failed at try %d: %s", row.id, row.tries, outcome.text)
        async with self._farm.db.write() as tx:
            await tx.execute(noted)
            tx.wake(OUTBOX)  # For the next of its line or endpoint.


async def forget_old(farm: Farm) -> None:
    async with farm.db.write() as tx:
        await tx.execute(delete(DeliveryRow).where(DeliveryRow.created_at < now() - KEPT))
