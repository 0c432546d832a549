"""An MCP client's cancellation, from the replica that got it to the one that serves the call."""

from datetime import timedelta

from sqlalchemy import delete

from gateway.caller import CURRENT
from gateway.farm import Farm
from gateway.loops import surviving
from gateway.store.columns import now
from gateway.store.tables.fronts import CancelRow

KEPT = timedelta(minutes=5)


class FleetCancellations:
    def __init__(self, farm: Farm) -> None:
        self._farm = farm

    async def cancel(self, call: str) -> None:
        digest = self._digest(call)
        async with self._farm.db.write() as tx:
            await tx.execute(tx.upsert(CancelRow).values(digest=digest).on_conflict_do_nothing())
            tx.wake(f"cancel:{digest}")

    async def cancelled(self, call: str) -> None:
        digest = self._digest(call)
        with self._farm.bus.listen(f"cancel:{digest}") as wake:
            while True:
                await wake.within(self._farm.settings.poll_seconds)  # First, since most calls are over by then.
                with surviving("Looking for a cancellation"):
                    async with self._farm.db.read() as tx:
                        if await tx.get(CancelRow, digest):
                            return

    async def forget_old(self) -> None:
        async with self._farm.db.write() as tx:
            await tx.execute(delete(CancelRow).where(CancelRow.at < now() - KEPT))

    def _digest(self, call: str) -> str:
        """Clients may claim any session id, so each user has names of their own."""
        return self._farm.vault.digest("cancel", f"{CURRENT.get().id} {call}")
