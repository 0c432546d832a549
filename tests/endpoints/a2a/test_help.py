"""The agent asks for a person. The model is scripted."""

import json

import pytest
from a2a.types import CancelTaskRequest, GetTaskRequest, Role, SubscribeToTaskRequest
from a2a.utils.errors import InvalidParamsError
from websockets.asyncio.client import connect

from skills.llm.settings import ModelSettings
from tests.endpoints.a2a.callers import (
    data,
    legacy_message,
    outcome,
    request,
    result,
    rpc,
    rpc_stream,
    send,
    state,
    words,
)
from tests.fakes.models.endpoint import by_role, in_turn, serve_model
from tests.fakes.models.honest import honest, lines_of

TASK = 'activate "More"; expect the page shows "Count 1"'
HELP = {"action": "request_manual_control", "text": "A CAPTCHA"}
DONE = {"action": "done", "success": True}


def tap_more(call):
    return {"action": "tap", "element": next(x.number for x in lines_of(call.section("Screen")) if x.text == "More")}


@pytest.fixture
def model():
    with serve_model(by_role(honest, executor=in_turn(HELP, tap_more, DONE))) as endpoint:
        yield endpoint


@pytest.fixture
async def http(model, start_memory_pod, counter):
    return (await start_memory_pod(url=counter, models=ModelSettings.from_env(model.environ))).http


async def test_a_hand_back_in_the_viewer_resumes_the_task(http, streamer):
    replies = [reply async for reply in streamer.send_message(request(TASK))]
    asking, task_id = replies[-1].status_update, replies[0].task.id
    assert state(asking) == "input_required"
    asked_at = int(asking.metadata["event"]["number"])
    link = asking.status.message.parts[1].metadata["viewer_url"]
    assert "A CAPTCHA" in words(asking)
    assert link in words(asking)
    token = link.partition("token=")[2]

    watching = streamer.subscribe(SubscribeToTaskRequest(id=task_id))
    assert state((await anext(watching)).task) == "input_required"
    async with connect(f"ws://127.0.0.1:{http.base_url.port}/stream?token={token}", proxy=None) as viewer:
        while not isinstance(await viewer.recv(), bytes):  # A touch counts only on a picture that was seen.
            pass
        await viewer.send(json.dumps({"type": "key", "key": "tab"}))
        async with http.stream("GET", f"/runs/{task_id}/events", params={"after": asked_at}) as events:
            await anext(line async for line in events.aiter_lines() if line.startswith("data:"))
        assert (await streamer.get_task(GetTaskRequest(id=task_id))).status == asking.status
        await viewer.send(json.dumps({"type": "hand_back"}))
    states = [state(reply.status_update) async for reply in watching if reply.HasField("status_update")]
    assert states == ["working"] * (len(states) - 1) + ["completed"]
    task = await streamer.get_task(GetTaskRequest(id=task_id))
    assert (outcome(task), result(task)["helped"]) == (("completed", "passed"), True)
    assert token not in str(task)


async def test_a_reply_resumes_the_task_and_a_resent_one_answers_no_later_request(model, client):
    model.behaviour = by_role(honest, executor=in_turn(HELP, tap_more, HELP | {"text": "Another"}, DONE))
    task = await send(client, TASK, data(secrets={"CODE": "zebra-42"}))
    assert state(task) == "input_required"
    with pytest.raises(InvalidParamsError, match="another context"):
        await send(client, "Done", task_id=task.id, context_id="elsewhere")
    with pytest.raises(InvalidParamsError, match="text alone"):
        await send(client, data(task="Something else"), task_id=task.id)
    for _ in range(2):
        task = await send(client, "I typed zebra-42", task_id=task.id, message_id="reply")
        assert (state(task), "Another" in words(task)) == ("input_required", True)
    task = await send(client, "Done", task_id=task.id)
    assert (outcome(task), result(task)["helped"]) == (("completed", "passed"), True)
    said = [message.parts[0].text for message in task.history if message.role == Role.ROLE_USER]
    assert said == [TASK, "I typed ${CODE}", "Done"]
    moves = [move["text"] for step in result(task)["steps"] for move in step["moves"]]
    assert "A person handed the device back, and said: I typed ${CODE}" in moves
    assert {call.role for call in model.calls if "I typed ${CODE}" in call.text} - {"reporter"} == {"executor"}


async def test_in_0_3_the_request_for_a_person_is_the_streams_final_update(http):
    last = [reply async for reply in rpc_stream(http, "message/stream", message=legacy_message(TASK))][-1]["result"]
    assert (last["status"]["state"], last["final"]) == ("input-required", True)
    task = (await rpc(http, "message/send", message=legacy_message("Done", taskId=last["taskId"])))["result"]
    assert (task["status"]["state"], task["metadata"]["verdict"]) == ("completed", "passed")


async def test_a_waiting_task_can_be_cancelled(client):
    task = await send(client, TASK)
    assert outcome(await client.cancel_task(CancelTaskRequest(id=task.id))) == ("canceled", "stopped")


async def test_an_unattended_task_does_not_wait(client):
    task = await send(client, TASK, data(attended=False))
    assert (outcome(task), task.metadata["cause"]) == (("failed", "error"), "help_needed")
