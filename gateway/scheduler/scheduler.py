"""One replica's share of the work. Whatever goes wrong with a session, its hold lapses and it is taken up again."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

from sqlalchemy import ColumnElement, select, tuple_, update

from gateway.cancelling import end_tasks
from gateway.farm import Farm
from gateway.ids import SESSION
from gateway.logs import ABOUT
from gateway.loops import AFTER_FAULT_SECONDS, keep_doing, running, surviving
from gateway.scheduler.attempt import Attempt
from gateway.scheduler.chores import ModelChore
from gateway.scheduler.dispatch import dispatch
from gateway.scheduler.hold import Fenced, Hold
from gateway.scheduler.tenancy import idled_out, tell_pod
from gateway.sessions.ending import give_up
from gateway.sessions.need import Need, why_never
from gateway.store.bus import CHORES, WORK
from gateway.store.columns import clock
from gateway.store.database import DatabaseDown
from gateway.store.tables.sessions import SessionRow

MOST_CHORES = 16  # Model calls at once, on one replica.
TAKEN_AT_ONCE = 50
MOST_TRIES = 3
LEAVING_SECONDS = 5
GAVE_UP = "Tapproof itself went wrong, again and again. The gateway's log says where."


class Scheduler:
    def __init__(self, farm: Farm) -> None:
        self._farm = farm
        self._tasks: set[asyncio.Task[None]] = set()
        self._holds: set[tuple[int, int]] = set()
        self._chores: set[int] = set()
        farm.metrics.held.set_function(lambda: len(self._holds))

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        farm, often = self._farm, min(self._farm.settings.hold_seconds / 4, self._farm.settings.poll_seconds)
        try:
            async with running(
                keep_doing(farm, "Dispatch", self._dispatch, WORK),
                keep_doing(farm, "Taking over", self._take_over, CHORES, every=often),
                keep_doing(farm, "Ending conversations", self._end_conversations, every=often),
                keep_doing(farm, "Checking the queue", self._refuse_the_hopeless),
            ):
                yield
        finally:
            await self._step_down()

    @property
    def _ours(self) -> ColumnElement[bool]:
        return tuple_(SessionRow.id, SessionRow.fence).in_([*self._holds])

    async def _dispatch(self) -> None:
        for hold in await dispatch(self._farm):
            self._work_on(hold)

    async def _take_over(self) -> None:
        """Sessions whose replica has gone quiet, and chores that nobody has yet."""
        # Not its own: a replica that is too busy for a heartbeat would begin them again, and be busier still.
        lapsed = select(SessionRow).where(SessionRow.held_until < clock(), ~self._ours).order_by(SessionRow.held_until)
        runs = lapsed.where(SessionRow.chore.is_(None)).limit(TAKEN_AT_ONCE)
        chores = lapsed.where(SessionRow.chore.is_not(None)).limit(max(0, MOST_CHORES - len(self._chores)))
        async with self._farm.db.write() as tx:
            rows = [row for some in (runs, chores) for row in await tx.scalars(some.with_for_update(skip_locked=True))]
            holds = [Hold.take(self._farm, row) for row in rows]
        for row, hold in zip(rows, holds, strict=True):
            self._chores.update([row.id] if row.chore else [])
            self._work_on(hold)

    async def _end_conversations(self) -> None:
        for device in await idled_out(self._farm):
            self._spawn(tell_pod(self._farm, device))

    async def _refuse_the_hopeless(self) -> None:
        """The only device that could serve them has been removed, or the model unset, since they were accepted."""
        async with self._farm.db.read() as tx:
            needs = (await tx.scalars(select(SessionRow.need).filter_by(stage="waiting").distinct())).all()
            reasons = {need: await why_never(self._farm, tx, Need.read(need)) for need in needs}
        for need, why in reasons.items():
            if why:
                await give_up(self._farm, need, why)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    def _work_on(self, hold: Hold) -> None:
        self._holds.add((hold.number, hold.fence))
        self._spawn(self._see_through(hold))

    async def _see_through(self, hold: Hold) -> None:
        ABOUT.set(SESSION(hold.number))
        with surviving("Left for the next try"), suppress(Fenced):
            await self._try(hold)
        self._holds.discard((hold.number, hold.fence))
        if hold.number in self._chores:
            self._chores.discard(hold.number)
            self._farm.bus.publish(CHORES)

    async def _try(self, hold: Hold) -> None:
        for _ in range(MOST_TRIES):
            work = await self._load(hold)
            try:
                return await work.run()
            except (Fenced, DatabaseDown):
                raise
            except Exception:  # A fault of ours that always comes back must not keep a session and its device for ever.
                logging.getLogger(__name__).exception("A try went wrong")
            await asyncio.sleep(AFTER_FAULT_SECONDS)
        return await (await self._load(hold)).abandon(GAVE_UP)

    async def _load(self, hold: Hold) -> Attempt | ModelChore:
        async with self._farm.db.read() as tx:
            if (row := await tx.get(SessionRow, hold.number)) is None or row.fence != hold.fence:
                raise Fenced
            return await (ModelChore if row.chore else Attempt).load(hold, tx, row)

    async def _step_down(self) -> None:
        """Pods go on with their runs. The next replica, or this one when it is back, takes them up at once."""
        await end_tasks(self._tasks)
        if self._holds:
            with suppress(DatabaseDown):
                async with self._farm.db.write(within=LEAVING_SECONDS) as tx:
                    await tx.execute(update(SessionRow).where(self._ours).values(held_until=0))
                    tx.wake(CHORES)
