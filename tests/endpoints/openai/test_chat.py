"""The official clients against a real pod."""

import asyncio
import base64
import json
from contextlib import asynccontextmanager, suppress

import httpx2
import openai
import pytest
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

from skills.llm.settings import ModelSettings
from tests.fakes.memory.widgets import App, Button, Field
from tests.fakes.models.endpoint import serve_model
from tests.fakes.models.honest import honest
from tests.support.pod_server import serve_pod
from tests.support.runs import result_of
from tests.support.waiting import until

MODEL = "android-agent"
PASSES = 'Tap "Greet"\nVerify "Hello" is visible'
ENDLESS = 'Verify "Greet" is visible\nWait 600 seconds'
PATIENT = {"step_timeout": 30}


class Greeter(App):
    said = "Version 14"

    def render(self):
        yield Field("Word")
        yield self.said
        yield Button("Greet", self.set(said=f"Hello {self.values.get('Word', '')}".strip()))


@pytest.fixture(scope="module")
def model():
    with serve_model(honest) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
async def pod(memory_host, model):
    models = ModelSettings.from_env(model.environ)
    async with serve_pod(memory_host, url=memory_host.add(Greeter), models=models, limits={"queue": 0}) as served:
        yield served


@pytest.fixture(autouse=True)
async def _device_is_free(pod):
    await until(lambda: not pod.pod.busy)


@pytest.fixture
async def client(pod):
    async with openai.AsyncOpenAI(base_url=f"{pod.url}/v1", api_key=pod.key, max_retries=0) as client:
        yield client


@pytest.fixture
def counted(memory_host):
    """A page of its own, and how many runs have opened it."""
    url = memory_host.add(Greeter)
    return url, lambda: memory_host.opened.count(url)


def user(content):
    return {"role": "user", "content": content}


def ask(client, content, *earlier, spec=None, **options):
    options = {"model": MODEL, "extra_body": {"tapproof": PATIENT | (spec or {})}} | options
    return client.chat.completions.create(messages=[*earlier, user(content)], **options)


def text_of(completion):
    return completion.choices[0].message.content


def file_part(name, text):
    data = base64.b64encode(text.encode("utf-8-sig")).decode()
    return {"type": "file", "file": {"filename": name, "file_data": f"data:text/plain;base64,{data}"}}


async def test_the_model_is_listed(client):
    assert [model.id async for model in client.models.list()] == [MODEL, "tapproof"]
    assert (await client.models.retrieve(MODEL)).object == "model"
    with pytest.raises(openai.NotFoundError):
        await client.models.retrieve("other")


async def test_a_pass_leads_with_its_verdict_and_carries_the_result(client):
    completion = await ask(client, [{"type": "text", "text": line} for line in PASSES.splitlines()], temperature=0)
    openai.types.chat.ChatCompletion.model_validate(completion.to_dict())
    assert text_of(completion).startswith("PASSED")
    assert [step["status"] for step in completion.tapproof["steps"]] == ["passed"] * 3
    assert (completion.choices[0].finish_reason, completion.usage.total_tokens) == ("stop", 0)


async def test_a_failed_test_is_an_answer_and_not_an_http_error(client):
    completion = await ask(client, 'Verify "Goodbye" is visible', spec={"step_timeout": 0.2})
    assert text_of(completion).startswith("FAILED")
    assert completion.tapproof["cause"] == "check_failed"


async def test_a_stream_has_progress_apart_from_its_content_and_ends_with_result_and_usage(client):
    chunks = [chunk async for chunk in await ask(client, PASSES, stream=True, stream_options={"include_usage": True})]
    deltas = [chunk.choices[0].delta for chunk in chunks[:-1]]
    assert deltas[0].role == "assistant"
    assert "".join(delta.content or "" for delta in deltas).startswith("PASSED")
    assert 'Tap "Greet"' in "".join(getattr(delta, "reasoning_content", "") for delta in deltas)
    assert (chunks[-2].choices[0].finish_reason, chunks[-2].tapproof["status"]) == ("stop", "passed")
    assert (chunks[-1].choices, chunks[-1].usage.total_tokens) == ([], 0)


async def test_earlier_turns_reach_the_agent_as_notes_and_the_answer_and_usage_come_back(client, model):
    model.calls.clear()
    earlier = [{"role": "system", "content": "Be brief."}, user('activate "Greet"\nwith swordfish-9')]
    earlier += [{"role": "assistant", "content": "PASSED: greeted"}]
    completion = await ask(client, 'tell me the "Version" line', *earlier, spec={"secrets": {"WORD": "swordfish-9"}})
    assert "Answer: Version 14" in text_of(completion)
    call = model.of("executor")[0]
    assert call.section("Task").startswith('tell me the "Version" line') and "Greet" not in call.section("Task")
    for expected in ("Be brief.", "do not carry them out again", '> User: activate "Greet"', "> Assistant: PASSED"):
        assert expected in call.text
    assert "swordfish-9" not in json.dumps([call.body for call in model.calls])
    assert (completion.usage.prompt_tokens, completion.usage.total_tokens) == (
        100 * len(model.calls),
        110 * len(model.calls),
    )


async def test_plain_steps_of_an_earlier_turn_are_not_done_again(client):
    earlier = user(PASSES), {"role": "assistant", "content": "PASSED"}
    completion = await ask(client, 'Verify "Version 14" is visible', *earlier)
    assert (completion.tapproof["status"], len(completion.tapproof["steps"])) == ("passed", 2)


async def test_a_conversation_carries_on_from_the_same_screen(client):
    await ask(client, 'Tap "Greet"', spec={"conversation": "chat-1"})
    assert text_of(await ask(client, 'Verify "Hello" is visible', spec={"conversation": "chat-1"})).startswith("PASSED")


@pytest.mark.parametrize("stream", [False, True])
async def test_a_secret_is_used_and_never_echoed(pod, stream):
    journey = 'steps:\n  - Type "${WORD}" into "Word"\n  - Tap "Greet"\n  - Verify "Hello ${WORD}" is visible'
    spec = PATIENT | {"journey": journey, "secrets": {"WORD": "swordfish-9"}}
    body = {"model": MODEL, "messages": [user("Run it")], "stream": stream, "tapproof": spec}
    answer = await pod.http.post("/v1/chat/completions", json=body)
    assert "PASSED" in answer.text and "swordfish" not in answer.text
    for fault in ({"messages": None}, {"tapproof": [spec]}, {"tapproof": spec | {"url": "ftp://swordfish-9"}}):
        refusal = await pod.http.post("/v1/chat/completions", json=body | fault)
        assert refusal.status_code == 400 and "swordfish" not in refusal.text


async def test_a_journey_may_be_a_file_part(client):
    completion = await ask(client, [file_part("a.journey.yaml", 'name: Filed\r\nsteps:\r\n  - Tap "Greet"\r\n')])
    assert (completion.tapproof["name"], completion.tapproof["status"]) == ("Filed", "passed")


async def test_a_json_format_gets_the_result_as_content(client):
    completion = await ask(client, PASSES, response_format={"type": "json_object"})
    assert json.loads(text_of(completion)) == completion.tapproof


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("content", "options", "status", "param"),
    [
        (PASSES, {"model": "gpt-4o"}, 404, "model"),
        (PASSES, {"n": 2}, 400, "n"),
        (PASSES, {"tool_choice": "required"}, 400, "tool_choice"),
        (PASSES, {"spec": {"ulr": "x"}}, 400, None),
        ("", {}, 400, None),
        ('Type "${HOME}" into "Word"', {}, 400, None),
        ([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}], {}, 400, "messages"),
        ([{"type": "file", "file": {"filename": "a.yaml", "file_data": "é!"}}], {}, 400, "messages"),
        (
            PASSES,
            {"response_format": {"type": "json_schema", "json_schema": {"schema": {"required": ["ok"]}}}},
            400,
            "response_format",
        ),
        (
            PASSES,
            {"response_format": {"type": "json_schema", "json_schema": {"schema": {"properties": {"answer": {}}}}}},
            400,
            "response_format",
        ),
    ],
)
async def test_what_is_known_at_once_gets_its_real_status(client, stream, content, options, status, param):
    with pytest.raises(openai.APIStatusError) as refusal:
        await ask(client, content, stream=stream, **options)
    assert (refusal.value.status_code, refusal.value.param) == (status, param)
    assert refusal.value.type == "invalid_request_error" and refusal.value.body["message"]


async def test_a_wrong_key_a_broken_body_and_a_chat_that_asks_nothing_are_refused(pod, client):
    with pytest.raises(openai.AuthenticationError):
        await ask(client.with_options(api_key="wrong"), PASSES)
    assert (await pod.http.post("/v1/chat/completions", content=b"{\xff")).json()["error"]["code"] == "bad_input"
    with pytest.raises(openai.BadRequestError, match="last message"):
        await client.chat.completions.create(model=MODEL, messages=[user(PASSES), {"role": "assistant"}])


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.slow
async def test_a_run_may_be_silent_for_longer_than_the_clients_timeout(pod, client, stream):
    last = None
    for seconds in (2, 10, 50):  # A loaded machine may stall for longer than a short timeout.
        with suppress(openai.APITimeoutError, httpx2.TimeoutException):
            answer = await ask(client.with_options(timeout=seconds), f"Wait {seconds + 1} seconds", stream=stream)
            last = [chunk async for chunk in answer][-1] if stream else answer
            break
        await until(lambda: not pod.pod.busy)
    assert last.tapproof["status"] == "passed"


async def test_heartbeats_come_sooner_for_a_client_that_announces_a_short_timeout(client):
    announced = {"x-stainless-read-timeout": "0.2"}
    answer = await ask(client.with_raw_response, "Wait 1 second", extra_headers=announced)
    assert answer.content.startswith(b"\n")


@pytest.mark.parametrize("stream", [False, True])
async def test_a_full_queue_gives_429_and_a_hang_up_stops_the_run(pod, client, stream):
    raw = client.chat.completions.with_streaming_response
    async with raw.create(model=MODEL, messages=[user(ENDLESS)], stream=stream) as response:
        assert response.headers["x-should-retry"] == "false"
        with pytest.raises(openai.RateLimitError) as refusal:
            await ask(client, PASSES, stream=stream)
        assert int(refusal.value.response.headers["Retry-After"]) >= 1
    assert (await result_of(pod.pod, response.headers["x-request-id"])).status == "stopped"


@asynccontextmanager
async def losing_the_first_answer(pod, until):
    """A proxy that swallows the first answer, and drops its client once `until` has come from the pod."""
    connections = []

    async def relay(reader, writer):
        connections.append(asyncio.current_task())
        lossy, (answers, requests) = (
            len(connections) == 1,
            await asyncio.open_connection("127.0.0.1", pod.settings.port),
        )

        async def pipe(source, sink):
            with suppress(ConnectionError):
                while data := await source.read(65536):
                    sink.write(data)
            sink.close()

        async def swallow():
            await answers.readuntil(until)
            writer.close()

        await asyncio.gather(pipe(reader, requests), swallow() if lossy else pipe(answers, writer))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        async with openai.AsyncOpenAI(base_url=url, api_key=pod.key) as client:
            yield client, connections
        await asyncio.gather(*connections)


async def test_the_sdks_retry_gets_no_earlier_pass_and_a_second_request_runs_again(pod, counted):
    url, runs = counted
    async with losing_the_first_answer(pod, b"PASSED") as (client, connections):
        with pytest.raises(openai.ConflictError, match="may belong to run"):
            await ask(client, PASSES, spec={"url": url})
        assert (len(connections), runs()) == (2, 1)
        second = await ask(client, PASSES, spec={"url": url})
        assert (runs(), second.tapproof["status"]) == (2, "passed")


async def test_with_an_idempotency_key_the_sdks_retry_gets_the_lost_answer(pod, counted):
    url, runs = counted
    async with losing_the_first_answer(pod, b"PASSED") as (client, connections):
        answer = await ask(client, PASSES, spec={"url": url}, extra_headers={"Idempotency-Key": "build-7"})
        assert (len(connections), runs(), answer.tapproof["status"]) == (2, 1, "passed")
        assert "Nothing was run again" in text_of(answer)


async def test_the_sdks_retry_does_not_restart_a_run_that_was_cut_off(pod, counted):
    url, runs = counted
    async with losing_the_first_answer(pod, b"is visible") as (client, connections):
        with pytest.raises(openai.ConflictError, match="may belong to run"):
            await ask(client, ENDLESS, spec={"url": url}, stream=True)
        assert (len(connections), runs()) == (2, 1)


async def test_a_retry_after_429_runs_once_the_device_is_free(pod, client, counted):
    url, runs = counted
    async with await ask(client, ENDLESS, stream=True):
        with pytest.raises(openai.RateLimitError):
            await ask(client, PASSES, spec={"url": url})
    await until(lambda: not pod.pod.busy)
    completion = await ask(client, PASSES, spec={"url": url}, extra_headers={"x-stainless-retry-count": "1"})
    assert (completion.tapproof["status"], runs()) == ("passed", 1)


async def test_langchain_invokes_streams_and_gets_structured_output(pod):
    class Outcome(BaseModel):
        status: str
        answer: str | None

    chat = ChatOpenAI(
        model=MODEL, base_url=f"{pod.url}/v1", api_key=pod.key, stream_usage=True, extra_body={"tapproof": PATIENT}
    )
    message = await chat.ainvoke([("system", "You test apps."), ("user", 'tell me the "Version" line')])
    assert message.content.startswith("PASSED") and message.usage_metadata["total_tokens"] > 0
    assert "".join([chunk.content async for chunk in chat.astream(PASSES)]).startswith("PASSED")
    assert await chat.with_structured_output(Outcome).ainvoke(PASSES) == Outcome(status="passed", answer=None)


@pytest.mark.parametrize("place", [None, "metadata"])
async def test_a_url_outside_the_tapproof_field_is_used_or_refused_but_never_ignored(client, counted, place):
    url, opened = counted
    body = {place: {"url": url}} if place else {"url": url}
    completion = await ask(client, 'Tap "Greet"', extra_body=body)
    assert (opened(), completion.tapproof["target"]) == (1, url)
    assert f"Tested: {url}" in completion.choices[0].message.content
    with pytest.raises(openai.BadRequestError, match="gives url twice"):
        await ask(client, 'Tap "Greet"', extra_body=body | {"tapproof": {"url": f"{url}?other"}})


async def test_the_page_that_a_first_step_opens_is_named_as_tested_and_not_the_pods_default(client, counted):
    url, _ = counted
    assert f"Tested: {url}\n" in text_of(await ask(client, f'Open {url}\nTap "Greet"'))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"extra_body": {"baseUrl": "http://127.0.0.1:9/"}}, "Did you mean 'url'"),
        ({"extra_body": {"stepTimeout": 1}}, "Did you mean 'step_timeout'"),
        ({"metadata": {"URL": "http://127.0.0.1:9/"}}, "Did you mean 'url'"),
        ({"metadata": {"tapproof": "url=http://127.0.0.1:9/"}}, "tapproof must be an object"),
        ({"extra_query": {"url": "http://127.0.0.1:9/"}}, "url is not a field of the query"),
        ({"messages": [{"role": "user", "content": PASSES, "url": "/"}]}, "url is not a field of a message"),
        ({"extra_body": {"apk": [{"sha256": "0" * 64, "name": "a.apk", "split": 1}]}}, "apk.0.split"),
    ],
)
async def test_a_misnamed_or_misplaced_option_is_refused(client, options, words):
    request = {"model": MODEL, "messages": [{"role": "user", "content": PASSES}]}
    with pytest.raises(openai.BadRequestError, match=words):
        await client.chat.completions.create(**request | options)


async def test_options_as_json_in_metadata_are_used_and_fields_with_no_effect_are_named(client, counted):
    url, _ = counted
    metadata = {"tapproof": json.dumps({"url": url}), "target": "staging", "task": "nightly", "env": "ci"}
    completion = await ask(client, 'Tap "Greet"', metadata=metadata, temperature=0, extra_body={"top_k": 1})
    assert (completion.tapproof["target"], completion.tapproof["ignored"]) == (url, ["temperature", "top_k"])


async def test_the_model_is_also_called_tapproof_and_its_answer_links_the_report(pod, client):
    answer = await client.chat.completions.create(model="tapproof", messages=[{"role": "user", "content": PASSES}])
    assert (answer.model, (await client.models.retrieve("tapproof")).id) == ("tapproof", "tapproof")
    assert f"Report: {answer.tapproof['report']}" in answer.choices[0].message.content
    assert "Hello" in (await pod.http.get(answer.tapproof["report"])).text
