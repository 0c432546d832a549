"""Every attempt ends by cancelling its watches, wherever they are."""

import asyncio
import random
from contextlib import suppress

from sqlalchemy import select, update

from gateway.cancelling import end_tasks
from gateway.farm import open_farm
from gateway.loops import first_of
from gateway.settings import GatewaySettings
from gateway.store.tables.farm import FarmRow
from tests.waiting import until


async def test_work_that_loses_a_cancellation_is_ended_however_deep_it_is():
    begun, tasks = asyncio.Event(), []

    async def stubborn():
        tasks.append(asyncio.current_task())
        begun.set()
        for _ in range(3):
            with suppress(asyncio.CancelledError):
                await asyncio.Future()

    outer = asyncio.create_task(first_of(first_of(stubborn())))
    await begun.wait()
    await end_tasks([outer], patience=0.01)
    assert outer.cancelled()
    assert tasks[0].done()


async def test_a_transaction_that_is_cancelled_at_any_point_keeps_no_lock_or_connection(storage):
    dice = random.Random(1)
    async with open_farm(GatewaySettings.from_env(storage | {"PROVISIONER": "none"})) as farm:

        async def write():
            async with farm.db.write() as tx:
                await tx.scalar(select(FarmRow.id).with_for_update())
                await tx.execute(update(FarmRow).values(id=farm.id))

        async def again_and_again():
            while True:
                await write()

        for _ in range(60):
            task = asyncio.create_task(again_and_again())
            await asyncio.sleep(dice.uniform(0, 0.02))
            await end_tasks([task], patience=dice.choice((0.0001, 0.001, 1)))
            await write()
        await until(lambda: not farm.db.engine.pool.checkedout())
