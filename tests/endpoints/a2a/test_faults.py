"""The front over a backend that misbehaves, or whose runs end at once."""

import asyncio
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import httpx
import pytest
from a2a.types import CancelTaskRequest, GetTaskRequest, ListTasksRequest
from a2a.utils.errors import InvalidParamsError, TaskNotCancelableError, TaskNotFoundError
from fastapi import FastAPI

from endpoints.a2a.memory_store import MAX_FINISHED_BYTES, MAX_FINISHED_TASKS
from endpoints.a2a.routes import add_a2a
from endpoints.backend import Backend
from endpoints.guarded_transport import GuardedTransport
from endpoints.target_policy import TargetPolicy
from protocol.events import Event, Finished
from protocol.result import RunResult
from tests.endpoints.a2a.callers import ONCE, call, client_of, legacy_message, outcome, send, state
from tests.support.waiting import until

PRIVATE = "postgres://admin:hunter2@db"


class Instant:
    """A runner whose runs end as soon as `go` is set."""

    def __init__(self, status="passed", cause=None):
        self.ending, self.keys, self.go = {"status": status, "cause": cause}, {}, asyncio.Event()
        self.go.set()

    async def submit(self, spec, key, secrets=None):
        return self.keys.setdefault(key, f"run-{len(self.keys)}")

    async def events(self, run_id, after=0):
        await self.go.wait()
        result = RunResult(id=run_id, name="Test", summary="Over.", **self.ending)
        yield Event(number=1, at=datetime.now(UTC), what=Finished(result=result))

    async def cancel(self, run_id):
        self.go.set()


async def fault(*_):
    raise OSError(PRIVATE)


@asynccontextmanager
async def endpoint(runner, page="<html>", **parts):
    async def report(_):
        return page

    fields = {"report": report, "store_apk": fault, "check_url": fault, "viewer_link": lambda _: None}
    fields |= {"transport": httpx.AsyncHTTPTransport} | parts
    app = FastAPI()
    async with (
        add_a2a(app, Backend(name="Test", runner=runner, leases=None, defaults={}, report_link=str, **fields)),
        httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1") as http,
    ):
        yield await client_of(http), http


async def test_a_fault_in_the_backend_tells_the_caller_and_the_log_nothing_private(caplog):
    runner = Instant()
    runner.submit = fault
    current = {"role": "ROLE_USER", "messageId": "1", "parts": [{"text": ONCE}]}
    async with endpoint(runner) as (_, http):
        for version, method, message in (
            ("", "message/send", legacy_message(ONCE)),
            ("", "message/stream", legacy_message(ONCE)),
            ("1.0", "SendMessage", current),
            ("1.0", "SendStreamingMessage", current),
        ):
            response = await http.post("/", json=call(method, message=message), headers={"A2A-Version": version})
            assert "-32603" in response.text
            assert "hunter2" not in response.text
    assert caplog.text.count("OSError\n") == 4
    assert "hunter2" not in caplog.text


async def test_a_run_whose_events_break_off_is_a_failed_task():
    async def events(run_id, after=0):
        yield await fault()

    runner = Instant()
    runner.events = events
    async with endpoint(runner) as (client, _):
        task = await send(client, ONCE)
    assert (state(task), task.metadata["verdict"]) == ("failed", "error")
    assert "hunter2" not in str(task)


async def test_the_verdict_stands_without_its_report():
    async with endpoint(Instant("failed"), report=fault) as (client, _):
        task = await send(client, ONCE)
    assert outcome(task) == ("completed", "failed")
    assert [artifact.name for artifact in task.artifacts] == ["verdict", "result"]


async def test_input_that_the_run_finds_bad_is_a_rejected_task():
    async with endpoint(Instant("error", "bad_input")) as (client, _):
        assert outcome(await send(client, ONCE)) == ("rejected", "error")


async def test_a_cancel_that_comes_too_late_says_so_and_changes_no_verdict():
    runner = Instant("failed")
    runner.go.clear()
    async with endpoint(runner) as (client, _):
        task = await send(client, ONCE, wait=False)
        with pytest.raises(TaskNotCancelableError):
            await client.cancel_task(CancelTaskRequest(id=task.id))
        assert outcome(await client.get_task(GetTaskRequest(id=task.id))) == ("completed", "failed")


@pytest.mark.parametrize(("report_bytes", "kept"), [(10, MAX_FINISHED_TASKS), (MAX_FINISHED_BYTES // 9, 8)])
async def test_old_tasks_are_forgotten_and_still_do_not_run_twice(report_bytes, kept):
    runner = Instant()
    async with endpoint(runner, "x" * report_bytes) as (client, _):
        ids = [(await send(client, ONCE, message_id=f"m{number}")).id for number in range(kept + 2)]
        await asyncio.sleep(0)
        assert (await client.list_tasks(ListTasksRequest())).total_size == kept
        with pytest.raises(TaskNotFoundError):
            await client.get_task(GetTaskRequest(id=ids[0]))
        assert (await send(client, ONCE, message_id="m0")).id == ids[0]


async def test_a_webhook_passes_the_policy_when_it_is_set_and_again_at_each_delivery(webhook, caplog):
    addresses = ["127.0.0.1", "127.0.0.2"]

    async def resolve(_):
        """The name leads to an allowed address only at its second look-up."""
        return [addresses.pop(0) if addresses else "127.0.0.1"]

    policy, runner = TargetPolicy("127.0.0.2", resolve), Instant()
    url = webhook.url.replace("127.0.0.1", "localhost")
    async with endpoint(runner, check_url=policy.check, transport=lambda: GuardedTransport(policy)) as (client, _):
        with pytest.raises(InvalidParamsError, match="not an allowed target"):
            await send(client, ONCE, webhook={"url": url})
        assert not runner.keys
        await send(client, ONCE, webhook={"url": url})
        await until(lambda: "did not take its outcome" in caplog.text)
    assert not webhook.bodies
