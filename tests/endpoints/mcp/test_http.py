"""The official client, in both protocols, against a real pod."""

import base64
import io
import random
import re
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from PIL import Image

from endpoints.mcp.results import MAX_IMAGE_BYTES, MAX_RESULT_BYTES, result_data, shrink_screenshot
from protocol.result import RunResult, StepResult
from tests.endpoints.mcp.calls import PATIENCE, SIGN_IN, SignInApp, abandon_a_run, fail, session_on, succeed, text_of
from tests.fakes.memory.widgets import Button
from tests.support.pod_server import serve_pod
from tests.support.waiting import until

both_protocols = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.fixture(scope="module")
def url(memory_host):
    return memory_host.add(SignInApp)


@pytest.fixture(scope="module")
async def pod(memory_host, tmp_path_factory):
    env = {"JOURNEY_DIR": str(tmp_path_factory.mktemp("journeys")), "PASSWORD": "the pod's own"}
    async with serve_pod(memory_host, env=env) as served:
        yield served


@asynccontextmanager
async def connect(pod, mode="auto"):
    async with (
        httpx2.AsyncClient(headers=pod.headers, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(f"{pod.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


@both_protocols
async def test_the_tools_are_listed_and_teach_the_grammar(pod, mode):
    async with connect(pod, mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert tools.keys() == {
        *("open_session", "close_session", "list_journeys", "load_journey", "get_context", "run_flow", "press_key"),
        *("capture_screenshot", "capture_hierarchy", "check_visible", "check_focused", "run_loop"),
        *("do_step", "save_journey", "run_task", "run_journey", "list_sessions", "read_log", "explore_app"),
    }
    assert 'Type "text" into X' in tools["do_step"].description
    assert "call" not in tools["run_task"].input_schema["properties"]


async def test_it_is_at_exactly_mcp_under_any_host_name_and_needs_the_key(pod):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    headers = {"Accept": "application/json, text/event-stream", "Host": "pod.example"}
    assert (await pod.http.post("/mcp", json=ping, headers=headers)).status_code == 200
    assert (await pod.http.post("/mcp", json=ping, headers=headers | {"Authorization": "no"})).status_code == 401
    assert (
        await pod.http.post("/mcp", content=b"[", headers=headers | {"Content-Type": "application/json"})
    ).status_code == 400


@both_protocols
async def test_a_run_tells_its_progress_and_gives_a_structured_result(pod, url, mode):
    told = []

    async def tell(progress, total, message):
        told.append((progress, message))

    arguments = {"task": 'Tap "Enter"\nVerify "Refused" is visible', "url": url, "image": True, "timeout": PATIENCE}
    async with connect(pod, mode) as client:
        result = await client.call_tool("run_task", arguments, progress_callback=tell)
        journey = f'url: {url}\nsteps:\n  - Verify "Welcome" is visible'
        failed = await client.call_tool("run_journey", {"yaml": journey, "timeout": 0.2})
    assert text_of(result).startswith("PASSED") and not result.is_error
    assert (result.structured_content["status"], result.content[1].mime_type) == ("passed", "image/jpeg")
    assert told == sorted(told) and any('Tap "Enter"' in message for _, message in told)
    assert text_of(failed).startswith("FAILED") and failed.is_error
    assert failed.structured_content["cause"] == "check_failed"


@both_protocols
async def test_cancelling_a_call_stops_its_run(pod, url, mode):
    async with connect(pod, mode) as client:
        await abandon_a_run(client, url)
        await until(lambda: not pod.pod.busy)
        await succeed(client, "get_context")


async def test_one_clients_cancellation_does_not_stop_anothers_call_of_the_same_number(pod, url):
    async with connect(pod, "legacy") as client:

        async def cancel_as_a_stranger(*_):
            for number in range(5):
                note = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}}
                headers = {"Accept": "application/json, text/event-stream", "Mcp-Session-Id": "other"}
                assert (await pod.http.post("/mcp", json=note, headers=headers)).status_code == 202

        result = await client.call_tool("run_task", {"task": "Wait 1 second", "url": url}, 60, cancel_as_a_stranger)
    assert result.structured_content["status"] == "passed"


@both_protocols
async def test_each_action_answers_with_the_new_screen_and_a_failure_is_an_error(pod, url, mode):
    async with connect(pod, mode) as client, session_on(client, url=url) as session:
        assert 'button "Enter"' in text_of(session.opened)
        tapped = await session.succeed("do_step", step='Tap "Enter"')
        assert tapped.startswith('PASSED: Tap "Enter"') and 'text "Refused"' in tapped
        steps = 'Wait 0 seconds\nVerify "Welcome" is visible\nTap the first "Add"'
        failed = await session.fail("do_step", step=steps, timeout=0.2)
        assert failed.startswith('FAILED: Verify "Welcome"') and 'SKIPPED: Tap the first "Add"' in failed
        assert 'text "Refused"' in failed
        assert (await session.fail("do_step", step='Tap "Add"', timeout=0.2)).startswith("ERROR")
        assert "not a plain step" in await session.fail("do_step", step='Tap the first "Add"\nBuy a mug')
        assert "Got milk" not in await session.succeed("capture_hierarchy")
    async with connect(pod, mode) as client:
        assert "lease_expired" in await fail(client, "capture_hierarchy", session_id=session.id)


@pytest.mark.slow
async def test_the_checks_keys_loops_and_flows_pass_and_fail(pod, url):
    async with connect(pod) as client, session_on(client, url=url) as session:
        await session.succeed("check_visible", text="sign")
        assert (await session.fail("check_visible", text="The end", timeout=0.2)).startswith("FAILED")
        await session.succeed("run_flow", yaml="- tapOn: Name\n- inputText: Ada")
        await session.succeed("check_focused", text="Name")
        assert re.search(r'field "Password".* focused', await session.succeed("press_key", key="TAB"))
        assert (await session.fail("check_focused", text="Name", timeout=0.2)).startswith("FAILED")
        assert "no key" in await session.fail("press_key", key="hyper")
        assert "Tea" not in await session.succeed("capture_hierarchy", filter="focus")
        assert re.search(r'"The end".* offscreen', await session.succeed("capture_hierarchy", filter="all"))
        assert "would be saved" in await session.succeed("do_step", step='Type "abc" into "Password"')
        assert 'text "The end"' in await session.succeed("run_loop", action="Scroll down", until="The end")
        assert "Scroll" not in await session.succeed("run_loop", action="Scroll down", until='"The end" is visible')
        failed = await session.fail("run_loop", action="Scroll up", until="Nowhere", max=1)
        assert failed.startswith("FAILED") and "PASSED: Until" not in failed
        flow = 'timeout: 30\nsteps:\n  - assert: "No" is visible\n    timeout: 0.2\nteardown:\n  - Tap the first "Add"'
        failed = await session.fail("run_flow", yaml=flow)
        assert failed.startswith("FAILED") and "Got milk" in failed


@both_protocols
async def test_an_image_comes_only_on_request(pod, url, mode):
    async with connect(pod, mode) as client, session_on(client, url=url) as session:
        shot = await succeed(client, "capture_screenshot", session_id=session.id)
        stepped = await succeed(client, "do_step", session_id=session.id, step='Tap "Enter"', image=True)
    assert [part.type for part in session.opened.content] == ["text"]
    before, after = (Image.open(io.BytesIO(base64.b64decode(one.content[1].data))) for one in (shot, stepped))
    assert before.height > before.width and before.tobytes() != after.tobytes()


def test_the_noisiest_screen_and_the_longest_run_fit_the_clients_cap():
    Image.frombytes("RGB", (1300, 1300), random.Random(1).randbytes(1300 * 1300 * 3)).save(png := io.BytesIO(), "BMP")
    assert len(shrink_screenshot(png.getvalue())) <= MAX_IMAGE_BYTES
    steps = (*[StepResult(text="Tap", status="passed")] * 9999, StepResult(text="Verify", status="failed"))
    data = result_data(RunResult(id="1", name="Long", status="failed", summary="", steps=steps))
    assert len(str(data)) < MAX_RESULT_BYTES
    assert ([step["text"] for step in data["steps"]], data["steps_left_out"]) == (["Verify"], 9999)


async def test_what_was_explored_is_saved_and_passes_with_secrets_by_name(pod, url):
    values = {"env": {"WHO": "Ada"}, "secrets": {"PASSWORD": "swordfish-9"}}
    async with connect(pod) as client:
        async with session_on(client, url=url, **values) as session:
            assert "nothing to save" in await session.fail("save_journey", name="Tea")
            said = await session.succeed("do_step", step=SIGN_IN.replace("${PASSWORD}", "swordfish-9"))
            said += await session.fail("do_step", step='Tap "Missing"\nType "swordfish-9"', timeout=0.2)
            said += await session.fail("do_step", step="Sign in with swordfish-9")
            await session.succeed("check_visible", text="Welcome Ada")
            tea = re.findall(r'(\d+) button "Add"', said)[1]
            assert "no element 99" in await session.fail("do_step", step="Tap #99")
            await session.succeed("do_step", step=f'Tap #{tea}\nVerify "Got tea" is visible')
            said += await session.succeed("save_journey", name="Tea", path="shop/tea.journey.yaml")
        assert text_of(await succeed(client, "list_journeys")) == "shop/tea.journey.yaml"
        saved = text_of(await succeed(client, "load_journey", path="shop/tea.journey.yaml"))
        assert "swordfish" not in said + saved and "Missing" not in saved and 'Tap "Add" next to "Tea"' in saved
        assert "PASSWORD has no value" in await fail(client, "run_journey", path="shop/tea.journey.yaml")
        await succeed(client, "run_journey", path="shop/tea.journey.yaml", secrets=values["secrets"])


async def test_a_remote_caller_gets_nothing_of_the_pods_environment_and_no_secret_back(pod, url):
    async with connect(pod) as client:
        assert "has no value" in await fail(client, "open_session", url=url, secrets=["PASSWORD"])
        assert "swordfish" not in await fail(client, "run_task", secrets={"PASSWORD": "swordfish-9"})
        assert "Did you mean 'url'" in await fail(client, "run_task", task="Press Back", uri=url)
        assert "outside" in await fail(client, "get_context", path="..")


async def test_with_no_folder_named_no_file_is_touched(memory_host, url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.journey.yaml").write_text("steps:\n  - Press Back")
    async with serve_pod(memory_host) as pod, connect(pod) as client:
        for tool in ("list_journeys", "load_journey", "get_context", "run_journey"):
            assert "shares no folder" in await fail(client, tool, path="a.journey.yaml")
        async with session_on(client, url=url) as session:
            await session.succeed("do_step", step='Tap "Enter"')
            assert "shares no folder" in await session.fail("save_journey", name="A", path="b.journey.yaml")
            assert 'Tap "Enter"' in await session.succeed("save_journey", name="A")
    assert [file.name for file in tmp_path.iterdir()] == ["a.journey.yaml"]


async def test_a_session_that_its_client_left_is_named_listed_and_closed(pod, url):
    async with connect(pod) as gone:
        left = (await succeed(gone, "open_session", url=url)).structured_content["session_id"]
    async with connect(pod) as client:
        refusal = await fail(client, "open_session", url=url, wait=0)
        assert refusal.startswith(f"ERROR (busy): No device is free. Your session {left} has") and url in refusal
        assert left in text_of(await succeed(client, "list_sessions"))
        await succeed(client, "close_session", session_id=left)
        assert text_of(await succeed(client, "list_sessions")) == "You have no open session."
        async with session_on(client, url=url, wait=0):
            pass


async def test_a_saved_journey_drops_a_wrong_turn_and_keeps_a_failing_check(pod, url):
    check = 'Verify "Got coffee" is visible'
    async with connect(pod) as client:
        async with session_on(client, url=url) as session:
            await session.succeed("do_step", step='Tap "Enter"\nTap "Add" next to "Tea"')
            assert '# 1. Tap "Enter"' in await session.succeed("save_journey", name="Bug")
            assert "has no step 3" in await session.fail("save_journey", name="Bug", leave_out=[3])
            assert "is not a check" in await session.fail("save_journey", name="Bug", failing_check='Tap "Enter"')
            await session.succeed("save_journey", name="Bug", path="bug.yaml", leave_out=[1], failing_check=check)
        result = (await client.call_tool("run_journey", {"path": "bug.yaml", "timeout": 0.2})).structured_content
    ran = [(step["text"], step["status"]) for step in result["steps"][1:]]
    assert ran == [('Tap "Add" next to "Tea"', "passed"), (check, "failed")]
    assert "Got coffee" in (await pod.http.get(result["report"])).text


async def test_an_agent_explores_an_app_and_gets_the_journey_of_its_bug(pod, memory_host):
    async with connect(pod) as client:
        told = await fail(
            client, "explore_app", url=memory_host.page("Total: NaN", Button("Go")), suite=False, max_seconds=1
        )
        assert "is not a plain check" in await fail(client, "explore_app", url="http://127.0.0.1:9/", always=["Hm"])
    assert told.startswith("FAILED") and '- Verify the screen does not contain "NaN"' in told
