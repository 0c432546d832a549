import asyncio
import re
from hashlib import sha256

import httpx
import pytest

from gateway.db.columns import db_clock
from gateway.db.tables.devices import DeviceRow
from gateway.db.tables.sessions import SessionBodyRow, SessionRow
from tests.endpoints.a2a.callers import call
from tests.endpoints.mcp.calls import PAGE, SIGN_IN, Session, fail, session_on, succeed, text_of
from tests.gateway.endpoints.clients import HOLDS, PASSES, URL, balanced, mcp, on_postgres
from tests.support.waiting import until


@on_postgres
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_each_run_is_its_callers_and_cancelling_the_call_stops_it(replicas, pod, member, mode):
    async with mcp(replicas, mode=mode) as client, mcp(replicas, member, mode) as other:
        callers = [client, other] * 3
        runs = await asyncio.gather(*(succeed(one, "run_task", task=PASSES, url=URL, image=True) for one in callers))
        rows = [await replicas[0].get(SessionRow, int(run.structured_content["id"][1:])) for run in runs]
        assert [row.owner_id != 0 for row in rows] == [False, True] * 3
        assert runs[0].content[1].type == "image"

        held = asyncio.create_task(other.call_tool("run_task", {"task": HOLDS, "url": URL}))
        await until(lambda: pod.runs[-1].waiting)
        held.cancel()
        assert (await replicas[0].result(7)).status == "stopped"


async def test_a_cancellation_reaches_the_call_from_another_replica_but_not_from_another_user(replicas, pod, member):
    headers = {"Accept": "application/json, text/event-stream", "Mcp-Session-Id": "client"}
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}}
    run = call("tools/call", name="run_task", arguments={"task": HOLDS, "url": URL})
    for number, (who, status) in enumerate(((member, "passed"), (replicas[1].headers, "stopped")), 1):
        answer = asyncio.create_task(replicas[0].http.post("/mcp", json=run, headers=headers))
        await until(lambda: pod.runs and pod.runs[-1].waiting)
        assert (await replicas[1].http.post("/mcp", json=cancel, headers=headers | who)).status_code == 202
        if who is member:
            pod.go()
        assert (await replicas[0].result(number)).status == status
        assert ("PASSED" in (await answer).text) == (status == "passed")


@on_postgres
@pytest.mark.parametrize("version", ["2025-11-25", "2026-07-28"])
async def test_a_replica_that_shuts_down_leaves_the_run_going(replicas, pod, version):
    headers = {"Accept": "application/json, text/event-stream", "Mcp-Protocol-Version": version}
    headers |= {"Mcp-Method": "tools/call", "Mcp-Name": "run_task"}
    meta = {"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}}
    more = {"_meta": meta} if version > "2026" else {}
    run = call("tools/call", name="run_task", arguments={"task": HOLDS, "url": URL}, **more)
    async with balanced(httpx, replicas[:1]) as http:
        answer = asyncio.create_task(http.post("/mcp", json=run, headers=headers))
        await until(lambda: pod.runs and pod.runs[0].waiting)
        await replicas[0].close()
        await asyncio.gather(answer, return_exceptions=True)
    assert not (await replicas[1].get(SessionRow, 1)).stop_asked
    pod.go()
    assert (await replicas[1].result(1)).status == "passed"


async def test_a_verdict_stands_when_its_picture_is_lost(replicas, pod):
    class Forgetful(dict):
        def __contains__(self, name):
            return False

    async with mcp(replicas) as client:
        run = asyncio.create_task(fail(client, "run_task", task=f'{HOLDS}\nTap "missing"', url=URL, image=True))
        await until(lambda: pod.runs and pod.runs[0].waiting)
        pod.runs[0].files = Forgetful(pod.runs[0].files)
        pod.go()
        assert (await run).startswith("FAILED (target_missing)")


async def test_an_empty_session_id_does_not_hide_what_is_wrong_with_a_run(replicas, pod):
    async with mcp(replicas) as client:
        told = await fail(client, "run_task", task='Type "${UNSET}"', url=URL, session_id="")
    assert told.startswith("ERROR (bad_input)") and "UNSET" in told


@pytest.fixture
async def phone(start_pod, replicas):
    """A real pod, as device 1."""
    served = await start_pod(limits={"lease_seconds": 40})
    await replicas[0].add_pod(served)
    return served


async def test_a_device_session_is_driven_from_every_replica_and_by_its_owner_alone(phone, replicas, member, site):
    gateway, url = replicas[0], site.page(PAGE)
    async with mcp(replicas) as client, mcp(replicas, member) as other:
        async with session_on(client, url=url, env={"WHO": "Ada"}, secrets={"PASSWORD": "swordfish-9"}) as session:
            number = re.findall(r'(\d+) button "Add"', text_of(session.opened))[1]
            assert "Got tea" in await session.succeed("do_step", step=f"Tap #{number}")
            spelled = SIGN_IN.replace("${PASSWORD}", "swordfish-9")
            await session.succeed("run_task", task=f'Verify "Got tea" is visible\n{spelled}')
            assert "swordfish" not in (await gateway.get(SessionBodyRow, 2)).request.model_dump_json()
            await session.succeed("run_journey", yaml='steps:\n  - Verify "Welcome Ada" is visible')
            assert "needs a model" in await session.fail("run_task", task="Buy some tea")
            assert '"Add" next to "Tea"' in await session.succeed("save_journey", name="Tea")
            for tool, arguments in (("close_session", {}), ("run_task", {"task": PASSES})):
                assert "no such device session" in await fail(other, tool, session_id=session.id, **arguments)

            assert session.id in text_of(await succeed(client, "list_sessions"))
            assert text_of(await succeed(other, "list_sessions")) == "You have no open session."

            waiting = asyncio.create_task(other.call_tool("open_session", {"url": url, "wait": 600}))
            await gateway.until(SessionRow, 4, bool)
            waiting.cancel()
            assert (await gateway.result(4)).status == "stopped"
            refusal = await fail(other, "open_session", url=url, wait=0)
            assert "No device is free. A session of API_KEY has D1" in refusal and session.id not in refusal
        assert not (await gateway.get(DeviceRow, 1)).held and phone.pod.claims.in_force is None
        assert "it was closed" in await session.fail("capture_hierarchy")


@on_postgres
async def test_calls_and_long_steps_extend_the_hold_and_its_end_is_told(phone, replicas, site):
    gateway, url = replicas[0], site.page(PAGE)

    async def idle_for(seconds):
        async with gateway.ctx.db.write() as tx:
            (await tx.get_one(DeviceRow, 1)).idle_since = db_clock() - seconds
        return (await gateway.get(DeviceRow, 1)).idle_since

    async with mcp(replicas) as client:
        session = Session(client, await succeed(client, "open_session", url=url))
        assert "It ends after 40 s idle" in text_of(session.opened)
        before = await idle_for(1)
        await session.succeed("capture_screenshot")
        assert (await gateway.get(DeviceRow, 1)).idle_since > before
        await idle_for(41)
        await gateway.until(DeviceRow, 1, lambda device: not device.held)
        told = await session.fail("do_step", step='Tap "Enter"')
        assert told.startswith("ERROR (lease_expired)") and "idle for 40 s" in told

        session = Session(client, await succeed(client, "open_session", url=url))
        step = asyncio.create_task(session.fail("do_step", step='Wait for "Never"', timeout=200))
        lease = await phone.pod.leased(session.id)
        await until(lambda: lease.reservation.turns)
        before = await idle_for(1)
        await gateway.until(DeviceRow, 1, lambda device: device.idle_since > before)
        assert not step.done()
        await session.succeed("close_session")
        assert "lease_expired" in await step
        assert not (await gateway.get(DeviceRow, 1)).held


async def test_an_apk_that_was_uploaded_is_installed_by_its_digest(replicas, start_fake_pods):
    (phone,) = await start_fake_pods(platform="android")
    await replicas[0].add_pod(phone, platform="android")
    digest = sha256(b"an app").hexdigest()
    async with mcp(replicas) as client:
        assert "/api/blobs/SHA256" in await fail(client, "run_task", task=PASSES, apk="build/app.apk")
        assert f"PUT it to /api/blobs/{digest}" in await fail(client, "run_task", task=PASSES, apk=digest)
        await replicas[0].http.put(f"/api/blobs/{digest}", content=b"an app")
        await succeed(client, "run_task", task=PASSES, apk=digest)
    assert [apk.sha256 for apk in phone.runs[0].spec.apk] == [digest]
