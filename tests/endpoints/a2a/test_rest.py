"""The HTTP+JSON binding, and the options of a request that both bindings share."""

import json
from uuid import uuid4

import pytest
from a2a.client import ClientConfig, create_client
from a2a.types import CancelTaskRequest, GetTaskRequest, ListTasksRequest
from a2a.utils.errors import InvalidParamsError, TaskNotFoundError

from tests.endpoints.a2a.callers import LONG, ONCE, PATIENT, call, data, outcome, request, send, state

VERSION = {"A2A-Version": "1.0"}


def message(*parts, **fields):
    return {"messageId": uuid4().hex, "role": "ROLE_USER", "parts": list(parts), **fields}


async def rest_client(http, streaming=False):
    config = ClientConfig(httpx_client=http, streaming=streaming, supported_protocol_bindings=["HTTP+JSON"])
    return await create_client(str(http.base_url), config)


async def test_the_official_client_sends_streams_lists_and_cancels(http, counter):
    client = await rest_client(http)
    task = await send(client, ONCE, data(url=counter))
    assert outcome(task) == outcome(await client.get_task(GetTaskRequest(id=task.id))) == ("completed", "passed")
    assert [one.id for one in (await client.list_tasks(ListTasksRequest())).tasks] == [task.id]
    streamer = await rest_client(http, streaming=True)
    replies = [
        one
        async for one in streamer.send_message(request('Verify "No" is visible', data(url=counter, step_timeout=0.1)))
    ]
    assert replies[-1].status_update.metadata["verdict"] == "failed"
    endless = await send(client, LONG, data(url=counter, **PATIENT), wait=False)
    assert state(await client.cancel_task(CancelTaskRequest(id=endless.id))) == "canceled"
    with pytest.raises(TaskNotFoundError):
        await client.get_task(GetTaskRequest(id="none"))
    with pytest.raises(InvalidParamsError, match="unknown key"):
        await send(client, ONCE, data(urll=counter))


async def test_it_needs_the_key_and_json_and_says_when_the_queue_is_full(http, counter):
    assert (await http.get("/tasks", headers=VERSION | {"Authorization": ""})).status_code == 401
    assert (
        await http.post("/message:send", content="x", headers=VERSION | {"Content-Type": "text/plain"})
    ).status_code == 415
    for _ in range(5):
        body = {"message": message({"text": LONG}, {"data": {"url": counter} | PATIENT})}
        reply = await http.post(
            "/message:send", json=body | {"configuration": {"returnImmediately": True}}, headers=VERSION
        )
    assert (reply.status_code, "Retry-After" in reply.headers) == (429, True)


async def test_an_answer_names_its_target_links_its_report_and_has_whole_numbers(http, counter):
    body = {"message": message({"text": ONCE}, {"data": {"url": counter}})}
    reply = await http.post("/message:send", json=body, headers=VERSION)
    task = reply.json()["task"]
    brief = task["artifacts"][0]["parts"][1]["data"]
    assert brief["target"] == counter
    assert "Count 1" in (await http.get(brief["report"])).text
    assert f"Report: {brief['report']}" in task["status"]["message"]["parts"][0]["text"]
    assert '"format":1,' in reply.text.replace("}", ",")
    follow_up = {"message": message({"text": 'Verify "Count 1" is visible'}, contextId=task["contextId"])}
    assert f"Tested: {counter}" in (await http.post("/message:send", json=follow_up, headers=VERSION)).text


@pytest.mark.parametrize(
    ("modes", "kept"),
    [
        (["text"], {"verdict": ["text/plain"]}),
        (["application/json", "video/mp4"], {"verdict": ["application/json"], "result": ["application/json"]}),
        (["Text/*"], {"verdict": ["text/plain"], "report": ["text/html"]}),
    ],
)
async def test_only_the_accepted_output_modes_come_back_also_later(http, counter, modes, kept):
    body = {
        "message": message({"text": ONCE}, {"data": {"url": counter}}),
        "configuration": {"acceptedOutputModes": modes},
    }
    sent = (await http.post("/message:send", json=body, headers=VERSION)).json()["task"]
    for task in (sent, (await http.get(f"/tasks/{sent['id']}", headers=VERSION)).json()):
        assert {one["name"]: [part["mediaType"] for part in one["parts"]] for one in task["artifacts"]} == kept
        assert task["metadata"]["verdict"] == "passed"


@pytest.mark.parametrize(
    ("in_request", "in_message", "in_part", "words"),
    [
        ({"configuration": {"acceptedOutputModes": ["audio/wav"]}}, {}, {}, "acceptedOutputModes must have one of"),
        ({"url": "http://127.0.0.1:9/"}, {}, {}, "url is not a field"),
        ({"configuration": {"profile": "pixel-7"}}, {}, {}, "profile is not a field"),
        ({}, {"app": "com.example"}, {}, "app is not a field"),
        ({}, {}, {"metadata": {"url": "http://127.0.0.1:9/"}}, "gives url twice"),
        ({"metadata": {"platform": "android"}}, {}, {}, "the run needs android"),
        ({}, {"metadata": {"tapproof": {"profile": "brick"}}}, {}, "brick"),
        ({}, {"metadata": {"step_timeout": -1}}, {}, "step_timeout"),
        ({}, {"metadata": {"target": "http://127.0.0.1:9/"}}, {}, "Did you mean 'url'"),
    ],
)
async def test_an_option_is_used_or_refused_wherever_it_is(http, counter, in_request, in_message, in_part, words):
    body = {"message": message({"text": ONCE} | in_part, {"data": {"url": counter}}, **in_message)} | in_request
    for path, sent in (("/message:send", body), ("/", call("SendMessage", **body))):
        assert words in json.dumps((await http.post(path, json=sent, headers=VERSION)).json()["error"])


@pytest.mark.slow
@pytest.mark.parametrize("path", ["/", "/message:stream"])
async def test_a_quiet_stream_is_pinged_within_the_official_clients_timeout(http, counter, path):
    body = {"message": message({"text": "Wait 4 seconds"}, {"data": {"url": counter}})}
    sent = call("SendStreamingMessage", **body) if path == "/" else body
    async with http.stream("POST", path, json=sent, headers=VERSION) as response:
        assert await anext((line async for line in response.aiter_lines() if line.startswith(": ping")), None)
