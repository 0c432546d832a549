import asyncio
from datetime import timedelta

import openai
import pytest
from sqlalchemy import func, select, update

from endpoints.openai.retries import REMEMBERED_SECONDS
from gateway.db.columns import now
from gateway.db.tables.endpoints import CallRow
from gateway.db.tables.sessions import SessionRow
from gateway.endpoints.openai_calls import DatabaseCalls
from tests.gateway.endpoints.clients import HOLDS, PASSES, ask, chat, on_postgres
from tests.support.waiting import until

RETRY = {"x-stainless-retry-count": "1"}


async def age(gateway, seconds):
    async with gateway.ctx.db.write() as tx:
        await tx.execute(update(SessionRow).values(finished_at=now() - timedelta(seconds=seconds)))
        await tx.execute(update(CallRow).values(touched_at=CallRow.touched_at - seconds))


async def all_left(gateway):
    """An attempt is counted out only after its answer has gone."""
    async with gateway.ctx.db.read() as tx:
        keys = list(await tx.scalars(select(CallRow.key)))
    for key in keys:
        await gateway.until(CallRow, key, lambda row: not row.connected)


async def test_a_verdict_that_was_reached_answers_no_retry_but_one_with_its_key(replicas, pod, member):
    async with chat(replicas) as client, chat(replicas, member["Authorization"].split()[1]) as other:
        assert (await ask(client, PASSES)).tapproof["status"] == "passed"
        with pytest.raises(openai.ConflictError, match="may belong to run S1"):
            await ask(client, PASSES, extra_headers=RETRY)
        assert (await ask(other, PASSES, extra_headers=RETRY)).tapproof["id"] == "S2"
        assert (await replicas[0].get(SessionRow, 2)).owner_id != 0
        assert (await ask(client, PASSES)).tapproof["id"] == "S3"

        await all_left(replicas[0])
        async with replicas[0].ctx.db.write() as tx:  # It has its verdict, and the reporter is still writing.
            await tx.execute(update(SessionRow).filter_by(id=3).values(stage="reporting", finished_at=None))
        with pytest.raises(openai.ConflictError, match="may belong to run S3"):
            await ask(client, PASSES, extra_headers=RETRY)

        keyed = {"Idempotency-Key": "build-7"}
        twins = await asyncio.gather(*(ask(client, PASSES, extra_headers=keyed) for _ in replicas))
        await all_left(replicas[0])
        await age(replicas[0], REMEMBERED_SECONDS + 1)
        await DatabaseCalls(replicas[0].ctx).delete_old()
        async with replicas[0].ctx.db.read() as tx:
            assert await tx.scalar(select(func.count()).select_from(CallRow)) == 0
        assert twins[0].id == twins[1].id == (await ask(client, PASSES, extra_headers=keyed)).id
        assert len(pod.runs) == 4


@on_postgres
async def test_a_client_that_hangs_up_stops_its_run_and_a_replica_that_shuts_down_does_not(replicas, pod):
    async with chat(replicas[1:]) as client, await ask(client, HOLDS, stream=True):
        await until(lambda: pod.runs)
    assert (await replicas[0].result(1)).status == "stopped"

    async with chat(replicas) as client:
        call = asyncio.create_task(ask(client, f"{HOLDS}\n{PASSES}"))
        await until(lambda: pod.runs[1:] and pod.runs[1].waiting)
        await replicas[0].close()
        key = select(CallRow.key).order_by(CallRow.touched_at.desc())
        async with replicas[1].ctx.db.read() as tx:
            key = await tx.scalar(key)
        await replicas[1].until(CallRow, key, lambda row: row.retries)
        pod.go()
        answer = await call
    assert (answer.tapproof["id"], answer.tapproof["status"], len(pod.runs)) == ("S2", "passed", 2)


async def test_a_retry_does_not_join_an_identical_run_whose_client_is_still_waiting(replicas, pod):
    async with chat(replicas) as client:
        first = asyncio.create_task(ask(client, HOLDS))
        await until(lambda: pod.runs and pod.runs[0].waiting)
        with pytest.raises(openai.ConflictError, match="may belong to run S1"):
            await ask(client, HOLDS, extra_headers=RETRY)
        pod.go()
        assert (await first).tapproof["report"] == f"{replicas[0].url}/sessions/S1"
