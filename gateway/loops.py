"""Work that goes on in the background, on every replica or on one."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, NoReturn, TypeVar

from sqlalchemy import delete

from gateway.cancelling import end_tasks
from gateway.farm import Farm
from gateway.store.columns import clock
from gateway.store.database import DatabaseDown
from gateway.store.tables.farm import LeaderRow
from protocol.errors import TapproofError

AFTER_FAULT_SECONDS = 1
T = TypeVar("T")
log = logging.getLogger(__name__)


@contextmanager
def surviving(what: str) -> Iterator[None]:
    """For work that is tried again anyway: a fault is logged, and does not end the loop around it."""
    try:
        yield
    except TapproofError as error:
        log.warning("%s: %s", what, error)
    except Exception:
        log.exception("%s went wrong", what)


@asynccontextmanager
async def running(*works: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(work) for work in works]
    try:
        yield
    finally:
        await end_tasks(tasks)


async def keep_doing(
    farm: Farm, what: str, work: Callable[[], Awaitable[object]], *topics: str, every: float | None = None
) -> NoReturn:
    """Now, at each wake-up, and at least `every` so many seconds."""
    with farm.bus.listen(*topics) as wake:
        while True:
            pause: float = AFTER_FAULT_SECONDS
            with surviving(what):
                await work()
                pause = every or farm.settings.poll_seconds
            await wake.within(pause)


async def while_leading(farm: Farm, job: str, work: Callable[[], Coroutine[Any, Any, object]]) -> NoReturn:
    """Runs `work` on one replica at a time. It is cancelled before another could begin, and begun again if it ends."""
    seconds, loop = farm.settings.hold_seconds, asyncio.get_running_loop()
    try:
        while True:
            with surviving(job), suppress(TimeoutError):
                async with asyncio.timeout(seconds) as term:
                    if await _elect(farm, job):
                        working = asyncio.create_task(work())
                        try:
                            while not (await asyncio.wait([working], timeout=seconds / 4))[0]:
                                asked = loop.time()
                                if not await _elect(farm, job):
                                    break
                                term.reschedule(asked + seconds)
                            else:
                                working.result()
                        finally:
                            await end_tasks([working])
            await asyncio.sleep(seconds / 4)
    finally:
        with suppress(DatabaseDown):  # So that the next need not wait.
            async with farm.db.write() as tx:
                await tx.execute(delete(LeaderRow).where(LeaderRow.job == job, LeaderRow.replica == farm.replica))


async def _elect(farm: Farm, job: str) -> bool:
    term = {"replica": farm.replica, "until": clock() + farm.settings.hold_seconds}
    vacant = (LeaderRow.replica == farm.replica) | (LeaderRow.until < clock())
    async with farm.db.write() as tx:
        standing = tx.upsert(LeaderRow).values(job=job, **term)
        standing = standing.on_conflict_do_update(index_elements=["job"], set_=term, where=vacant)
        return await tx.scalar(standing.returning(LeaderRow.job)) is not None


async def first_of(*works: Coroutine[Any, Any, T]) -> T:
    """The outcome of whichever ends first. The others have been cancelled by then."""
    tasks = [asyncio.create_task(work) for work in works]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await end_tasks(tasks, patience=1)
    return next(task for task in tasks if task in done).result()
