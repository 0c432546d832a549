"""What only a real pod shows of claims, orders, blobs and leases over HTTP."""

import asyncio
import os
import re
import signal
import socket
import time
from contextlib import suppress
from hashlib import sha256
from uuid import uuid4

import httpx
import pytest

from agent_pod.steps.target_generator import generate_target
from endpoints.mcp.context import ToolContext
from endpoints.mcp.device_tools import DeviceTools
from endpoints.mcp.file_tools import FileTools
from fleet.client.pod_client import ClaimLost, PodClaim, PodClient
from protocol.actions import Tap
from protocol.errors import BadInput, Busy, DeviceError, LeaseExpired
from protocol.journey import Group, Journey, Step
from protocol.screen import Point
from protocol.spec import Blob, RunSpec
from tapproof.suite.jobs import JobPlanner, RunFlags
from tapproof.suite.loading import load_journey
from tests.agent_pod.server.callers import FOR_EVER, MORE, count_is, until
from tests.support.runs import assert_passed, result_of, spec_of, step_of, verdict
from tests.tapproof.test_pod import started

DEEPEST = 75  # Groups within groups.
RECORDINGS = [
    {"step": "Leave", "platform": "web", "round": 2, "do": [{"action": 'Tap "Go"', "effect": {"wait": 1.0}}]},
]


def client_of(served, fence=None):
    return PodClient(
        served.http, served.url, served.key, None if fence is None else PodClaim(holder="gateway", fence=fence)
    )


async def claimed(served, fence=1):
    await (client := client_of(served, fence)).claim(600)
    return client


async def run(client, url, *steps, **options):
    spec = spec_of(url, *steps, **{"step_timeout": 15} | options)
    return await result_of(client, await client.submit(spec, uuid4().hex, {}))


def address_of(deaf):
    deaf.bind(("127.0.0.1", 0))
    return f"http://127.0.0.1:{deaf.getsockname()[1]}/"


async def once(content):
    yield content


async def test_each_claim_finds_a_clean_device_and_no_conversation(browser_pod, counting_page, site):
    assert_passed(await run(client_of(browser_pod), counting_page, MORE, conversation="talk"))
    for fence in range(3):  # From the second on, in the context that was made ahead.
        client = await claimed(browser_pod, fence)
        assert (await run(client, None, count_is(1), conversation="talk")).cause == "lease_expired"
        assert_passed(await run(client, counting_page, count_is(0), MORE, conversation="talk"))
        assert_passed(await run(client, None, count_is(1), conversation="talk"))
        await client.release()
        assert browser_pod.pod.queue.current is None
    assert_passed(await run(await claimed(browser_pod, 9), site.page("<p>Other</p>"), 'Verify "Other" is visible'))


async def test_a_context_that_was_made_ahead_is_not_used_once_its_browser_has_died(
    browser_pod, counting_page, browser_host
):
    assert_passed(await run(client := await claimed(browser_pod), counting_page, count_is(0)))
    await client.release()
    browser = await browser_host.browser()
    await until(lambda: (tab := browser_host.tabs.in_front) and tab.url == "about:blank")
    await browser.close()
    assert_passed(await run(await claimed(browser_pod, 2), counting_page, count_is(0)))


async def test_a_spec_with_no_conversation_keeps_no_screen(counting_pod, counting):
    assert_passed(await run(await claimed(counting_pod), counting, MORE))
    assert counting_pod.pod.queue.current is None


async def test_work_that_was_on_its_way_when_the_claim_changed_is_refused(counting_pod, counting):
    """The body is held back until the later claim is in force."""
    first, arrived, overtaken = await claimed(counting_pod), asyncio.Event(), asyncio.Event()

    async def hold_back(request):
        if request.url.path == "/":
            content = await request.aread()

            class Slow(httpx.AsyncByteStream):
                async def __aiter__(self):
                    yield content[:10]
                    arrived.set()
                    await overtaken.wait()
                    yield content[10:]

            request.stream = Slow()

    counting_pod.http.event_hooks = {"request": [hold_back]}
    late = asyncio.create_task(run(first, counting, MORE))
    await arrived.wait()
    await claimed(counting_pod, 2)
    overtaken.set()
    with pytest.raises(ClaimLost):
        await late


async def test_no_endpoint_and_no_person_gets_a_claimed_pod(counting_pod):
    await claimed(counting_pod)
    for path in ("/", "/v1/chat/completions", "/mcp", "/leases"):
        answer = await counting_pod.http.post(path, json={})
        assert (answer.status_code, answer.headers["retry-after"]) == (429, "5")
    with pytest.raises(Busy):  # As the workspace calls it.
        await counting_pod.pod.submit(spec_of("http://127.0.0.1:9/", MORE), "key")
    with pytest.raises(Busy):
        await counting_pod.pod.manual_control.perform(Tap(Point(1, 1)))
    for header, body in (("x", {"seconds": 1}), ("9" * 19 + " a", {"seconds": 1}), ("2 gateway", {"seconds": 0})):
        assert (await counting_pod.http.put("/claim", json=body, headers={"Tapproof-Claim": header})).status_code == 400


async def test_the_deadline_is_checked_at_the_device_before_any_timer_fires(counting_pod, counting):
    client = await claimed(counting_pod)
    await client.open_lease(spec_of(counting, MORE), {})
    claims, device = counting_pod.pod.claims, counting_pod.pod.queue.current.device
    claims.request_claim.set(claims.in_force)
    claims.renew(0.01)
    time.sleep(0.02)  # noqa: ASYNC251  The event loop is frozen, as the process would be.
    with pytest.raises(ClaimLost, match="lapsed"):
        await device.perform(Tap(Point(1, 1)))


@pytest.mark.full
async def test_a_pod_that_was_frozen_past_its_claim_does_nothing_when_it_wakes(tmp_path, site):
    taps = []
    counter = site.route(lambda _: taps.append(1) or (200, "text/plain", ""))
    page = site.page(f"<button onclick=\"fetch('{counter}')\">Go</button>")
    with started(tmp_path, API_KEY="key", STREAM_HMAC_SECRET="s" * 32) as (process, log):
        async with httpx.AsyncClient(trust_env=False) as http:
            url = re.search(r"is ready at (\S+)", log.read_text())[1]
            client = PodClient(http, url, "key", PodClaim(holder="gateway", fence=1))
            await client.claim(600)
            spec = spec_of(page, 'Tap "Go"', FOR_EVER, 'Tap "Go"', step_timeout=60)
            run_id = await client.submit(spec, "key", {})
            await until(lambda: taps)
            with suppress(ClaimLost):  # On a slow machine it lapses before it is answered.
                await client.claim(1)
            os.kill(process.pid, signal.SIGSTOP)
            await asyncio.sleep(1.1)  # The claim's own length, which only the clock can use up.
            os.kill(process.pid, signal.SIGCONT)
            assert verdict(await result_of(client, run_id)) == ("error", "device_lost")
            assert taps == [1]
            await client.release()
        process.terminate()
        assert await asyncio.to_thread(process.wait, 120) == 0


async def test_whatever_a_command_line_builds_arrives_unchanged(counting_pod, counting, tmp_path):
    (path := tmp_path / "a.journey.yaml").write_text(
        f"url: {counting}\nenv: {{SORT_KEY: price, N: 5}}\nsecrets: [CODE]\ntimeout: 7\n"
        f'steps:\n - {FOR_EVER}\n - repeat: 3\n   steps:\n    - Type "${{CODE}}" into "Code"\n'
        '    - Verify "${SORT_KEY}" is visible\n'
    )
    planner = JobPlanner(RunFlags({}), {"CODE": "hush-hush"})
    (job,) = planner.jobs(load_journey(path, planner.flow_variables(), []).file, path)
    steps = job.spec.journey.steps
    for _ in range(DEEPEST):
        steps = (Step(text="Group", command=Group(steps=steps)),)
    fields = job.spec.model_dump() | {
        "name": " A very long name\n" * 20,
        "journey": Journey(steps=steps),
        "env": {"SORT_KEY": "price", "API_TOKEN": "shown", "N": "5.0"},
        "attempt": 2**53 + 1,
        "budgets": {"steps": 7, "seconds": 400.0, "tokens": 12},
        "display": {"font_scale": 1.0, "dark_mode": False},
        "recordings": RECORDINGS,
        "context": " notes ",
        "build": "",
        "explained": False,
    }
    client = await claimed(counting_pod)
    for attended in (False, True):
        spec = RunSpec.model_validate(fields | {"attended": attended})
        run_id = await client.submit(spec, f"key {attended}", job.secrets)
        assert counting_pod.pod._unfinished[run_id].spec == spec
    await client.release()
    assert "hush-hush" not in str([event async for event in client.events(run_id)])


async def test_a_blob_is_streamed_within_its_limit_and_is_checked_when_it_is_named_as_an_apk(start_memory_pod):
    served = await start_memory_pod(limits={"body_bytes": 5000, "apk_bytes": 20_000})
    client, content = client_of(served), b"x" * 20_000
    blob = Blob(sha256=sha256(content).hexdigest(), name="notes.apk")
    with pytest.raises(BadInput, match="over the limit"):
        await client.put_blob(blob, once(content + b"x"))
    await client.put_blob(blob, once(content))
    assert [path.name for path in (served.folder / "blobs").iterdir()] == [blob.sha256]
    with pytest.raises(BadInput, match=r"notes\.apk is not an APK"):
        await run(client, None, MORE, apk=(blob,))


async def test_a_lease_is_served_by_any_client_and_ends_with_its_claim(counting_pod, counting):
    spec = spec_of(counting, MORE, secrets=("CODE",), step_timeout=15)
    client = await claimed(counting_pod)
    lease = await client.open_lease(spec, {"CODE": "hush-hush"})
    typing = step_of('Type "${CODE}" into "Code"')
    stepped = await lease.step(typing)
    assert [result.status for result in stepped.results] == ["passed"]
    assert "You typed ${CODE}" in [element.text for element in stepped.screen.elements]
    assert stepped.screen.image[:2] == b"\xff\xd8" or stepped.screen.image[1:4] == b"PNG"
    assert (await lease.step(step_of({"text": 'Tap "Nothing"', "timeout": 0.1}))).results[0].status == "failed"
    await lease.show(screen := await lease.observe())

    other = await client_of(counting_pod, 1).leased(lease.id)
    assert other.history == lease.history == (typing,)
    assert (other.shown.elements, other.shown.image, other.info) == (screen.elements, None, lease.info)
    assert screen.source is None
    assert other.shown.elements[0].bounds.width > 0
    assert await other.mask(["Say hush-hush"]) == ("Say ${CODE}",)
    assert_passed(await run(client, None, 'Verify "You typed ${CODE}" is visible', conversation=lease.id))

    await client.release()
    for call in (other.observe(), client.leased(lease.id)):
        with pytest.raises(LeaseExpired):
            await call
    await other.close()


async def test_a_lease_that_cannot_open_says_why_and_a_closed_one_frees_the_device(browser_pod, counting_page):
    client = client_of(browser_pod)
    with socket.socket() as deaf, pytest.raises(DeviceError, match="Could not open") as refusal:
        await client.open_lease(spec_of(address_of(deaf), MORE), {})
    assert refusal.value.cause == "unreachable"
    lease = await client.open_lease(spec_of(counting_page, MORE), {})
    with pytest.raises(Busy):
        await claimed(browser_pod)
    await lease.close()
    await claimed(browser_pod)


async def test_each_mcp_call_may_come_through_another_replica(counting_pod, counting):
    def tool_context():
        return ToolContext(None, client_of(counting_pod, 1), None, None, generate_target)

    spec = spec_of(counting, MORE, secrets=("CODE",), step_timeout=15)
    lease = await (await claimed(counting_pod)).open_lease(spec, {"CODE": "hush-hush"})
    shown = (await DeviceTools(tool_context()).capture_hierarchy(lease.id)).content[0].text
    number = re.search(r'(\d+) button "More"', shown)[1]
    steps = f'Tap #{number}\n{count_is(1)}\nType "hush-hush" into "Code"'
    assert not (await DeviceTools(tool_context()).do_step(lease.id, steps)).is_error
    saved = (await FileTools(tool_context()).save_journey(lease.id, "Count")).content[0].text
    assert MORE in saved and 'Type "${CODE}"' in saved and "hush-hush" not in saved


async def test_a_pod_is_not_ready_while_warming_up_would_refuse_a_claim(start_memory_pod):
    pod = (await start_memory_pod()).pod
    warming, seen = asyncio.create_task(pod.warm()), set()
    while not warming.done():
        seen.add((pod.status, pod.busy))
        await asyncio.sleep(0.001)
    assert ("no_device", True) in seen
    assert ("ready", True) not in seen
    assert (pod.status, pod.busy) == ("ready", False)


async def test_an_order_with_no_target_runs_on_the_pods_default(counting_pod):
    assert_passed(await run(await claimed(counting_pod), None, MORE, count_is(1)))
