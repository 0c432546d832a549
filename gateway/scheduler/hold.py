"""A replica's hold on a session: kept by heartbeats, and fenced, so that one who has lost it can write nothing."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from sqlalchemy import select, update

from gateway.farm import Farm
from gateway.store.bus import of_holder
from gateway.store.columns import clock
from gateway.store.database import Tx
from gateway.store.tables.devices import DeviceRow
from gateway.store.tables.sessions import SessionRow

BEATS_TO_A_HOLD = 3


class Fenced(Exception):
    """The session has changed hands, ended or been deleted."""


@dataclass(frozen=True)
class Hold:
    farm: Farm
    number: int
    fence: int

    @classmethod
    def take(cls, farm: Farm, row: SessionRow) -> "Hold":
        row.fence, row.held_until = row.fence + 1, clock() + farm.settings.hold_seconds
        return cls(farm, row.id, row.fence)

    @asynccontextmanager
    async def write(self) -> AsyncIterator[tuple[Tx, SessionRow]]:
        async with self.farm.db.write() as tx:
            row = await tx.get(SessionRow, self.number, with_for_update=True)
            if row is None or row.fence != self.fence:
                raise Fenced
            yield tx, row

    async def beats(self, at_once: bool = False) -> AsyncIterator[tuple[bool, str | None]]:
        """At each, whether the session is asked to stop, and why its pod has ended if it has. It ends by raising."""
        seconds = self.farm.settings.hold_seconds
        beat = update(SessionRow).where(SessionRow.id == self.number, SessionRow.fence == self.fence)
        beat = beat.values(held_until=clock() + seconds).execution_options(synchronize_session=False)
        ended = (
            select(DeviceRow.fault).filter_by(session_id=self.number).where(DeviceRow.state.in_(("gone", "stopped")))
        )
        asking = beat.returning(SessionRow.stop_asked, ended.scalar_subquery())
        with self.farm.bus.listen(of_holder(self.number)) as wake:
            await wake.within(0 if at_once else seconds / BEATS_TO_A_HOLD)
            while True:
                # With no word from the database, the pod's claim must not be renewed for ever.
                async with self.farm.db.write(within=self.farm.settings.lease_seconds) as tx:
                    if (news := (await tx.execute(asking)).first()) is None:
                        raise Fenced
                yield news[0], news[1]
                await wake.within(seconds / BEATS_TO_A_HOLD)
