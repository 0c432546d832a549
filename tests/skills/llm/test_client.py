import io
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from formats.secrets import Secrets
from formats.valid_text import valid_text
from protocol.errors import ModelError
from skills.diagnostics import probe_models
from skills.llm.answers import InvalidAnswer, ModelAnswer, answer_schema, parse_answer
from skills.llm.client import ModelClient, Prompt
from skills.llm.images import ModelImage
from skills.llm.settings import ModelSettings
from skills.llm.trajectory import Trajectory
from skills.roles.executor import ExecutorDecision
from skills.roles.locator import locate
from skills.roles.verifier import VerifierAnswer
from tests.fakes.models import server_faults
from tests.fakes.models.endpoint import RawResponse, in_turn, serve_model
from tests.fakes.models.server_faults import error

KEY = "sk-very-private-key"
AT_ONCE = {"retry_after": "0"}


class Ready(ModelAnswer):
    ready: bool


def ready(call):
    return {"ready": True}


def shot(width=1080, height=2400):
    buffer = io.BytesIO()
    Image.new("RGB", (width, height), "white").save(buffer, "PNG")
    return ModelImage.from_screenshot(buffer.getvalue())


@asynccontextmanager
async def talking(behaviour, secrets=None, trajectory=None, **environ):
    with serve_model(behaviour) as endpoint:
        client = ModelClient(
            ModelSettings.from_env(endpoint.environ | environ), Secrets(secrets), trajectory=trajectory
        )
        try:
            yield client, endpoint
        finally:
            await client.aclose()


async def ask(client, text="Ready?", image=None):
    return await client.ask(Prompt("executor", "Answer in JSON.", text, image), Ready, lambda answer: answer.ready)


def form(call):
    return "tools" if "tools" in call.body else "schema" if "response_format" in call.body else "text"


@pytest.mark.parametrize(
    ("behaviour", "settled", "sees"),
    [
        (ready, "tools", True),
        (server_faults.chatty(ready), "schema", True),
        (server_faults.without_tools(ready), "schema", True),
        (server_faults.dropping_tools(ready), "schema", True),
        (server_faults.without_tools(server_faults.without_schemas(server_faults.chatty(ready))), "text", True),
        (server_faults.refusing("tools", error(422, "Unprocessable"), ready), "schema", True),
        (server_faults.without_vision(ready), "tools", False),
        (server_faults.without_vision(ready, error(400, "Bad request")), "tools", False),
        (
            server_faults.without_vision(ready, error(404, "No endpoints found that support image input")),
            "tools",
            False,
        ),
        (
            server_faults.without_vision(server_faults.without_tools(server_faults.without_schemas(ready))),
            "text",
            False,
        ),
    ],
)
async def test_what_an_endpoint_can_do_is_found_out_once(behaviour, settled, sees):
    async with talking(behaviour) as (client, endpoint):
        assert await ask(client, image=shot())
        endpoint.calls.clear()
        assert await ask(client, image=shot())
    assert [(form(call), call.image is not None) for call in endpoint.calls] == [(settled, sees)]


async def test_a_bare_500_for_an_image_must_happen_twice_before_vision_is_given_up():
    async with talking(server_faults.without_vision(ready, error(500, **AT_ONCE))) as (client, _):
        assert await ask(client, image=shot())
        assert client.connection("executor").vision
        assert await ask(client, image=shot())
        assert not client.connection("executor").vision


@pytest.mark.parametrize(
    "fault",
    [
        error(429, **AT_ONCE),
        error(429, retry_after="Wed, 21 Oct 2015 07:28:00 GMT"),
        error(500, **AT_ONCE),
        error(502),
        RawResponse(200, "<html>Sign in to the Wi-Fi</html>", {"Content-Type": "text/html"}),
        RawResponse(200, '{"error": {"message": "Upstream failed"}}'),
        RawResponse(200, '{"choices": []}'),
    ],
)
async def test_a_passing_fault_is_retried_with_the_same_request(fault):
    async with talking(in_turn(fault, ready)) as (client, endpoint):
        assert await ask(client, image=shot())
    first, second = endpoint.calls
    assert first.body == second.body


@pytest.mark.parametrize(
    ("fault", "remedy", "calls"),
    [
        (error(401, f"Incorrect API key: {KEY}"), "refuses the API key .* VLM_API_KEY", 1),
        (error(404, "No such model"), "VLM_MODEL", 1),
        (RawResponse(404, "<!DOCTYPE html><title>Shop</title>"), "HTTP 404: the answer is a web page. Check", 1),
        (error(429, retry_after="3600"), "quota", 1),
        (error(429, **AT_ONCE), "quota", 6),
        (error(502, **AT_ONCE), "server is up", 4),
        (error(503, **AT_ONCE), "server is up", 6),
        (error(529, **AT_ONCE), "server is up", 6),
        (RawResponse(307, headers={"Location": "/elsewhere"}), "VLM_URL", 1),
    ],
)
async def test_a_dead_endpoint_is_an_error_and_is_not_waited_for_twice(fault, remedy, calls):
    async with talking(in_turn(fault), VLM_API_KEY=KEY) as (client, endpoint):
        for _ in range(2):
            with pytest.raises(ModelError, match=remedy) as caught:
                await ask(client)
    assert (caught.value.status, caught.value.cause, len(endpoint.calls)) == ("error", "model_unavailable", calls)
    assert KEY not in str(caught.value)


async def test_an_endpoint_that_drips_for_ever_is_cut_off():
    async with talking(in_turn(server_faults.HANG), VLM_TIMEOUT="0.3") as (client, _):
        with pytest.raises(ModelError, match="VLM_TIMEOUT"):
            await ask(client)


async def test_a_malformed_answer_gets_three_tries_and_is_told_why():
    async with talking(in_turn({"ready": "perhaps"})) as (client, endpoint):
        with pytest.raises(ModelError) as caught:
            await ask(client)
    assert (caught.value.cause, len(endpoint.calls)) == ("model_malformed", 3)
    assert "ready: Input should be a valid boolean" in endpoint.calls[1].text


async def test_secrets_and_the_key_reach_neither_the_model_nor_the_trajectory(tmp_path):
    trajectory = Trajectory(tmp_path)
    behaviour = in_turn(error(503, f"bad {KEY}", **AT_ONCE), "I saw s3cret word", ready)
    async with talking(behaviour, {"PIN": "s3cret word"}, trajectory, VLM_API_KEY=KEY) as (client, endpoint):
        assert await ask(client, f"s3cret%20word, {KEY} and half an emoji: \ud83d")
    kept = "".join(path.read_text() for path in tmp_path.rglob("*.*"))
    sent = json.dumps([call.body for call in endpoint.calls])
    for text in (kept, sent):
        assert "${PIN}" in text and "s3cret" not in text and KEY not in text
    assert endpoint.calls[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.slow
def test_no_library_takes_a_key_an_address_or_tracing_from_the_environment():
    code = (
        "import asyncio, sys; from skills.diagnostics import probe_models\n"
        "from skills.llm.settings import ModelSettings\n"
        "print(asyncio.run(probe_models(ModelSettings.from_env({'VLM_URL': sys.argv[1], 'VLM_MODEL': 'gpt-5-pro'}))))"
    )
    with serve_model(ready) as endpoint, serve_model(ready) as other:
        addresses = ("OPENAI_BASE_URL", "OPENAI_API_BASE", "OPENAI_PROXY", "LANGSMITH_ENDPOINT", "LANGSMITH_GATEWAY")
        keys = ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "LANGSMITH_API_KEY")
        environ = dict.fromkeys(addresses, other.url) | dict.fromkeys(keys, "leaked") | {"LANGSMITH_TRACING": "true"}
        done = subprocess.run([sys.executable, "-c", code, endpoint.url], env=os.environ | environ, capture_output=True)
    assert (done.returncode, done.stderr, other.calls) == (0, b"", [])
    (call,) = endpoint.calls
    assert call.path == "/v1/chat/completions"
    assert "authorization" not in call.headers and "leaked" not in str(call.headers)


async def test_the_probe_says_what_each_model_accepts():
    with serve_model(server_faults.without_vision(server_faults.without_tools(ready))) as endpoint:
        said = await probe_models(ModelSettings.from_env(endpoint.environ | {"VLM_VERIFIER_MODEL": "judge"}))
    assert said.count("accepts JSON schemas but no images") == 2 and "judge at" in said


@pytest.mark.parametrize(
    ("units", "answer", "place"),
    [
        ("pixels", {"x": 144, "y": 960}, (0.25, 0.75)),
        ("pixels", "click(start_box='(144,960)')", (0.25, 0.75)),
        ("thousandths", '[{"point_2d": [250, 750], "label": "it"}]', (0.25, 0.75)),
        ("fractions", "<point>0.25 0.75</point>", (0.25, 0.75)),
        ("pixels", {"x": None, "y": None}, None),
    ],
)
async def test_a_locators_point_is_scaled_against_the_image_it_saw(units, answer, place):
    async with talking(in_turn(answer), LOCATOR_MODEL="pointer", LOCATOR_COORDINATES=units) as (client, endpoint):
        assert await locate(client, "the gear", shot(1080, 2400)) == place
    assert endpoint.calls[0].image.size == (576, 1280)


async def test_a_point_outside_the_image_is_not_used():
    async with talking(in_turn({"x": 900, "y": 2000}), LOCATOR_MODEL="pointer") as (client, _):
        with pytest.raises(ModelError, match="outside"):
            await locate(client, "the gear", shot())


@pytest.mark.parametrize(
    "reply",
    ['{"ready": true} or {"ready": false}', '<think>{"ready": true}', '{"ready": tr', "{" * 5000, "[" * 200_000],
    ids=lambda reply: reply[:20],
)
def test_a_reply_with_no_single_whole_answer_is_unusable(reply):
    with pytest.raises(InvalidAnswer):
        parse_answer(Ready, reply)


def test_a_tool_call_left_in_the_text_is_read():
    assert parse_answer(Ready, '<tool_call>{"name": "answer", "arguments": {"ready": true}}</tool_call>').ready


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(), st.text(), st.text())
def test_prose_around_the_json_changes_nothing(before, inside, after):
    reply = before + json.dumps({"action": "note", "text": inside}) + after
    assert parse_answer(ExecutorDecision, reply).text == valid_text(inside)


@pytest.mark.parametrize("kind", [ExecutorDecision, VerifierAnswer])
def test_schemas_use_nothing_that_endpoints_refuse(kind):
    assert not any(word in json.dumps(answer_schema(kind, {})) for word in ("$ref", "anyOf", "null", "prefixItems"))


async def test_a_poor_answer_does_not_cost_the_schema():
    async with talking(in_turn({"ready": "perhaps"}, ready), VLM_PROVIDER="llamacpp") as (client, endpoint):
        assert await ask(client)
    assert [form(call) for call in endpoint.calls] == ["schema", "schema"]
