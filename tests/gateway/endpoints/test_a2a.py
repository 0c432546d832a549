import asyncio
import io
import zipfile

import httpx
import pytest
from a2a import types as t
from a2a.client import A2AClientError
from a2a.utils.errors import InvalidParamsError, TaskNotFoundError, UnsupportedOperationError
from sqlalchemy import select

from gateway.db.bus import session_topic
from gateway.db.columns import db_clock
from gateway.db.tables.devices import DeviceRow
from gateway.db.tables.endpoints import PushRow, TaskRow
from gateway.db.tables.sessions import SessionRow
from tests.endpoints.a2a.callers import artifact, data, legacy_message, outcome, request, rpc, send, state, words
from tests.gateway.endpoints.clients import HELP, HOLDS, PASSES, URL, a2a, on_postgres
from tests.support.waiting import until

TARGET = data(url=URL)


async def test_a_task_is_the_same_on_every_replica_and_its_owners_alone(start_gateway, pod, member):
    replicas = [await start_gateway({"PUBLIC_URL": "http://127.0.0.1:9"}) for _ in range(2)]  # Links have it.
    async with a2a(replicas) as client, a2a(replicas, member) as other:
        parts = 'Type "hunter22" into "Code"', data(url=URL, secrets={"CODE": "hunter22"})
        task, copy = await asyncio.gather(*(send(client, *parts, message_id="m") for _ in replicas))
        assert (task.id, outcome(task), len(pod.runs)) == ("S1", ("completed", "passed"), 1)
        assert (copy.id, copy.context_id) == (task.id, task.context_id)
        for again in [await client.get_task(t.GetTaskRequest(id=task.id)) for _ in replicas]:
            assert (again.status, again.history, outcome(again)) == (task.status, task.history, outcome(task))
        assert artifact(task, "screenshot").parts[0].raw.startswith(b"\xff\xd8")
        assert b"data:image/" in artifact(task, "report").parts[0].raw
        assert "hunter22" not in str(task) and "${CODE}" in task.history[0].parts[0].text

        for call in (
            other.get_task(t.GetTaskRequest(id=task.id)),
            other.cancel_task(t.CancelTaskRequest(id=task.id)),
            other.list_task_push_notification_configs(t.ListTaskPushNotificationConfigsRequest(task_id=task.id)),
            send(other, "Done", task_id=task.id),
            client.get_task(t.GetTaskRequest(id="S" + "9" * 30)),
        ):
            with pytest.raises(TaskNotFoundError):
                await call
        theirs = await send(other, *parts, message_id="m", wait=False)
        assert theirs.id != task.id and theirs.context_id != task.context_id
        assert [one.id for one in (await other.list_tasks(t.ListTasksRequest())).tasks] == [theirs.id]


async def test_tasks_are_listed_by_state_context_and_time_and_cancelled_elsewhere(replicas, pod):
    async with a2a(replicas) as client:
        failed = await send(client, 'Tap "Missing"', TARGET, context_id="one")
        held = await send(client, HOLDS, context_id="one", wait=False)
        queued = [await send(client, PASSES, TARGET, wait=False) for _ in range(2)]
        await replicas[0].until(SessionRow, 2, lambda row: row.steps)

        async def listed(**filters):
            ids, token = [], None
            while token != "":
                page = await client.list_tasks(t.ListTasksRequest(page_size=1, page_token=token, **filters))
                ids, token = ids + [task.id for task in page.tasks], page.next_page_token
            assert page.total_size == len(ids)
            return ids

        assert await listed() == [held.id, queued[1].id, queued[0].id, failed.id]
        assert await listed(context_id="one") == [held.id, failed.id]
        assert await listed(status_timestamp_after=queued[1].status.timestamp) == [held.id, queued[1].id]
        assert await listed(status="TASK_STATE_SUBMITTED") == [queued[1].id, queued[0].id]
        assert await listed(status="TASK_STATE_WORKING") == [held.id]
        assert await listed(status="TASK_STATE_COMPLETED") == [failed.id]
        with pytest.raises(InvalidParamsError, match="page token"):
            await client.list_tasks(t.ListTasksRequest(page_token="nonsense"))
        for task in (*queued, held):
            assert outcome(await client.cancel_task(t.CancelTaskRequest(id=task.id))) == ("canceled", "stopped")
        assert await listed(status="TASK_STATE_CANCELED") == [held.id, queued[1].id, queued[0].id]


async def test_a_person_is_asked_for_and_answered_across_replicas_and_webhooks_hear(replicas, pod, webhook):
    hook = {"url": webhook.url, "token": "hook-token"}
    async with a2a(replicas) as client, a2a(replicas[1:], streaming=True) as streamer:
        task = await send(client, f"{HELP}\n{HOLDS}", data(url=URL, secrets={"CODE": "hunter22"}), webhook=hook)
        assert state(task) == "input_required" and words(task).endswith(f"/sessions/{task.id}")
        assert (await client.get_task(t.GetTaskRequest(id=task.id))).history == task.history
        await until(lambda: webhook.bodies)
        stream = streamer.subscribe(t.SubscribeToTaskRequest(id=task.id))
        assert state((await anext(stream)).task) == "input_required"

        for _ in replicas:
            replied = await send(client, "Typed hunter22", task_id=task.id, message_id="reply", wait=False)
            assert (state(replied), replied.history[-1].parts[0].text) == ("working", "Typed ${CODE}")
        assert pod.runs[0].notes == ["Typed ${CODE}"]
        with pytest.raises(UnsupportedOperationError, match="not waiting"):
            await send(client, "Again", task_id=task.id)
        deleted = t.TaskPushNotificationConfig(task_id=task.id, id="other", url=f"{webhook.url}/deleted")
        await client.create_task_push_notification_config(deleted)
        await client.delete_task_push_notification_config(
            t.DeleteTaskPushNotificationConfigRequest(task_id=task.id, id="other")
        )
        pod.go()
        updates = [update async for update in stream]
        assert updates[-1].status_update.metadata["verdict"] == "passed"
        assert len([update for update in updates if update.HasField("artifact_update")]) == 4

        await until(lambda: len(webhook.bodies) == 2)
        asking, verdict = (body["task"] for body in webhook.bodies)
        assert (asking["status"]["state"], verdict["metadata"]["verdict"]) == ("TASK_STATE_INPUT_REQUIRED", "passed")
        assert [headers["X-A2A-Notification-Token"] for headers in webhook.headers] == ["hook-token"] * 2
        kept = await client.list_task_push_notification_configs(
            t.ListTaskPushNotificationConfigsRequest(task_id=task.id)
        )
        assert [config.url for config in kept.configs] == [webhook.url]

    late = {"taskId": task.id, "pushNotificationConfig": {"id": "late", "url": webhook.url}}
    assert "result" in await rpc(replicas[0].http, "tasks/pushNotificationConfig/set", **late)
    await until(lambda: len(webhook.bodies) == 3)
    assert (webhook.bodies[2]["kind"], webhook.bodies[2]["status"]["state"]) == ("task", "completed")
    async with replicas[0].ctx.db.read() as tx:
        stored = [*await tx.scalars(select(PushRow.config)), *await tx.scalars(select(TaskRow.request))]
    assert len(stored) == 3 and not any("hook-token" in text or "Tap " in text for text in stored)


@on_postgres
async def test_a_context_keeps_its_device_for_its_owner_and_is_told_when_that_is_over(start_gateway, start_fake_pods):
    replicas = [await start_gateway(poll_seconds=0.2, conversation_seconds=250) for _ in range(2)]
    for pod in (pods := await start_fake_pods(2)):
        await replicas[0].add_pod(pod)
    async with a2a(replicas) as client:
        first = await send(client, PASSES, TARGET)
        assert first.metadata["context_idle_seconds"] == 250
        assert outcome(await send(client, PASSES, context_id=first.context_id)) == ("completed", "passed")
        assert sorted(len(pod.runs) for pod in pods) == [0, 2]
        number = (await replicas[0].get(SessionRow, 1)).device_id
        async with replicas[0].ctx.db.write() as tx:
            (await tx.get_one(DeviceRow, number)).idle_since = db_clock() - 251
        await replicas[0].until(DeviceRow, number, lambda device: not device.held)
        late = await send(client, PASSES, context_id=first.context_id)
        assert (outcome(late), late.metadata["cause"]) == (("failed", "error"), "lease_expired")


async def test_a_follow_up_does_not_pass_on_another_device_than_it_asks_for(replicas, pod, start_fake_pods):
    (phone,) = await start_fake_pods(platform="android")
    await replicas[0].add_pod(phone, platform="android", label="desk", profile="phone")
    async with a2a(replicas) as client:
        await send(client, PASSES, data(app="com.example"), context_id="one")
        for elsewhere in (data(device="D1"), data(profile="tablet"), data(platform="ios")):
            with pytest.raises(InvalidParamsError, match="asks for another"):
                await send(client, PASSES, elsewhere, context_id="one")
        same = data(platform="android", device="desk", profile="Phone")
        assert outcome(await send(client, PASSES, same, context_id="one")) == ("completed", "passed")
    assert (len(pod.runs), len(phone.runs)) == (0, 2)


@on_postgres
async def test_a_request_chooses_its_device_and_one_that_cannot_run_makes_no_task(replicas, pod, start_fake_pods):
    (phone,) = await start_fake_pods(platform="android")
    await replicas[0].add_pod(phone, platform="android", label="desk")
    with zipfile.ZipFile(apk := io.BytesIO(), "w") as archive:
        archive.writestr("AndroidManifest.xml", "")
    async with a2a(replicas) as client:
        task = await send(client, PASSES, data(device="desk"), t.Part(raw=apk.getvalue(), filename="shop.apk"))
        assert (outcome(task), list(phone.blobs.values())) == (("completed", "passed"), [apk.getvalue()])
        for parts, why in (
            ((PASSES, data(url=URL, platform="ios")), "no ios device"),
            ((PASSES, t.Part(raw=b"text", filename="shop.apk")), "not an APK"),
            (('Type "${WHO}"', TARGET), "WHO has no value"),
        ):
            with pytest.raises(InvalidParamsError, match=why):
                await send(client, *parts)
        assert (await client.list_tasks(t.ListTasksRequest())).total_size == 1


@on_postgres
async def test_a_run_is_followed_only_while_somebody_listens(replicas, pod):
    gateway = replicas[0]

    def followed():
        return {number for number in range(1, 5) if session_topic(number) in gateway.ctx.bus._listeners}

    async with a2a([gateway]) as client, a2a([gateway], streaming=True) as streamer:
        for _ in range(2):
            await send(client, HOLDS, TARGET, wait=False)

        async def listen():
            return [update async for update in streamer.send_message(request(PASSES, TARGET))]

        listeners = [asyncio.create_task(work) for work in (send(client, PASSES, TARGET), listen())]
        await until(lambda: followed() == {3, 4})
        for listener in listeners:
            listener.cancel()
        await until(lambda: not followed())
        assert (await client.list_tasks(t.ListTasksRequest(status="TASK_STATE_CANCELED"))).total_size == 0


@on_postgres
async def test_a_replica_that_shuts_down_tells_no_listener_that_the_run_failed(replicas, pod):
    leaving, staying = replicas
    async with a2a([leaving], streaming=True) as streamer, a2a([staying]) as client:
        stream, states = streamer.send_message(request(HOLDS, TARGET)), []
        task = (await anext(stream)).task
        async with httpx.AsyncClient(base_url=leaving.url, headers=leaving.headers, timeout=120) as http:
            blocked = asyncio.create_task(rpc(http, "message/send", message=legacy_message(PASSES, {"url": URL})))
            await until(lambda: session_topic(2) in leaving.ctx.bus._listeners)
            await leaving.close()
            assert (await blocked)["error"]["code"] == "unavailable"
        with pytest.raises(A2AClientError):
            async for update in stream:
                states.append(state(update.status_update))
        assert set(states) <= {"working"}
        pod.go()
        await staying.result(1)
        assert outcome(await client.get_task(t.GetTaskRequest(id=task.id))) == ("completed", "passed")
