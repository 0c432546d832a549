"""Who may watch and touch what."""

import asyncio
import logging

import httpx
import pytest

from agent_pod.screen.redact import BLANK_COLOUR
from agent_pod.server.live.input_queue import MAX_BURST
from agent_pod.server.live.routes import MAX_VIEWERS
from endpoints.viewer_tokens import create_token
from protocol.journey import LiteralValue, SetVariable, Step
from tests.agent_pod.server.callers import FOR_EVER, lease, reached, submit
from tests.agent_pod.server.live.sockets import hold, token_for
from tests.fakes.memory.layout import SCREEN
from tests.fakes.memory.widgets import App, Button, Text
from tests.support.live_frames import BANDS, BLUE, GREEN, RED, band_is
from tests.support.runs import assert_passed, result_of, spec_of, step_of
from tests.support.waiting import until


async def test_a_bad_token_closes_with_4401_and_no_secret_with_4503(start_memory_pod, watch):
    served = await start_memory_pod()
    tokens = {
        "": "no token",
        "nonsense": "not valid",
        create_token("x" * 32, served.settings.run_id, "viewer", 600): "not valid",
        token_for(served, seconds=-5): "expired",
        token_for(served, role="admin"): "viewer or observer",
        token_for(served, run_id="another-pod"): "not here",
        served.key: "not valid",
    }
    for token, why in tokens.items():
        watcher = await watch(served, token=token)
        code, reason = await watcher.closing()
        assert (code, why in reason, watcher.said, watcher.frames) == (4401, True, [], [])
    code, reason = await (await watch(await start_memory_pod(env={"STREAM_HMAC_SECRET": None}))).closing()
    assert (code, "STREAM_HMAC_SECRET" in reason) == (4503, True)


@pytest.mark.slow
async def test_a_token_that_expires_closes_the_stream_and_is_never_logged(start_memory_pod, watch, bands, caplog):
    served = await start_memory_pod(url=bands)
    await (await watch(served)).sees(band_is(GREEN))
    caplog.set_level(logging.INFO, "uvicorn")
    for seconds in (3, 12, 45):  # On a loaded machine a short one may expire before the first frame.
        token = token_for(served, seconds=seconds)
        watcher = await watch(served, token=token)
        assert await watcher.closing() == (4401, "The token has expired. Ask for a new link.")
        if watcher.frames:
            break
    assert watcher.frames
    async with httpx.AsyncClient(trust_env=False) as keyless:
        page = await keyless.get(f"{served.url}/stream.html?token={token}")
    assert (page.status_code, page.headers["referrer-policy"]) == (200, "no-referrer")
    logged = "\n".join(record.getMessage() for record in caplog.records if not record.name.startswith("http"))
    assert "WebSocket /stream" in logged
    assert "/stream.html" in logged
    assert token not in logged + page.text


async def test_a_viewer_s_tap_reaches_the_run_and_its_record_and_an_observer_s_does_not(start_pod, watch, site):
    bands = site.route(BANDS)
    served = await start_pod()
    run_id = await hold(served, bands)
    observer, viewer = [await watch(served, run_id=run_id, role=role) for role in ("observer", "viewer")]
    await observer.sees(band_is(GREEN), "jpeg")
    assert not (await observer.state(live=True))["can_touch"]
    for attempt in (observer.tap_the_button(), observer.send("hand_back"), observer.send("open")):
        await attempt
        assert "watch, but not touch" in await observer.refusal()

    await viewer.sees(band_is(GREEN))
    await viewer.tap_the_button()
    result = await result_of(served.pod, run_id)
    assert_passed(result)
    [move] = [move for step in result.steps for move in step.moves]
    assert (result.helped, move.text) == (True, "A person: tap")
    assert move.touch[0] == pytest.approx((0.74 * 412, 0.205 * 915), abs=1.5)
    assert await viewer.closing() == await observer.closing() == (1000, "The run that this link is for has ended.")


async def test_a_run_s_token_shows_no_other_run_and_the_pod_s_shows_all(start_memory_pod, watch, memory_host, bands):
    served = await start_memory_pod()
    theirs = await hold(served, memory_host.page(Text("", colour="#d00000", height=915)), secrets={"PIN": "90210"})
    mine = await hold(served, bands)
    waiting, operator = await watch(served, run_id=mine), await watch(served)
    await operator.sees(band_is(RED))
    await operator.state(run_id=theirs, secrets=True)
    await waiting.state(run_id=mine, phase="queued", live=False, device="", secrets=False)
    for type, fields in (("key", {"key": "back"}), ("hand_back", {}), ("open", {})):
        await waiting.send(type, **fields)
        assert await waiting.refusal()
    assert waiting.frames == []

    await served.pod.cancel(theirs)
    assert not (await result_of(served.pod, theirs)).helped
    await waiting.sees(band_is(GREEN))
    await operator.sees(band_is(GREEN))
    assert not any(map(band_is(RED), waiting.images))
    late = await watch(served, run_id=theirs)
    assert ((await late.closing())[0], late.frames) == (1000, [])


async def test_an_idle_pod_opens_its_target_and_yields_to_a_caller(start_pod, watch, site):
    bands = site.route(BANDS)
    served = await start_pod(url=bands)
    watcher = await watch(served)
    await watcher.sees(band_is(GREEN))
    await watcher.tap_the_button()
    await watcher.sees(band_is(BLUE))
    await watcher.send("key", key="home")
    await watcher.sees(band_is(GREEN))

    run_id = await served.pod.submit(spec_of(bands, 'Verify "Go" is visible', step_timeout=30), "key")
    result = await result_of(served.pod, run_id)
    assert (result.status, result.helped) == ("passed", False)
    await watcher.send("hand_back")
    assert "not on show" in await watcher.refusal()
    await watcher.state(live=False, can_open=True)
    await watcher.send("open")
    await watcher.state(live=True)


async def test_bad_messages_and_floods_are_refused_and_the_stream_goes_on(start_pod, watch, site):
    bands = site.route(BANDS)
    watcher = await watch(await start_pod(url=bands))
    await watcher.sees(band_is(GREEN))
    for message in (b"\x02\x00", "{", '{"type": "tap", "x": 9999, "y": 1, "width": 412, "height": 915}'):
        await watcher.socket.send(message)
        assert await watcher.refusal()
    await watcher.send("key", key="power")
    assert "no power key" in await watcher.refusal()
    await watcher.send("hand_back")
    assert "not waiting" in await watcher.refusal()
    await watcher.tap_the_button()
    await watcher.sees(band_is(BLUE))
    for _ in range(10 * MAX_BURST):
        await watcher.send("key_frame")
    assert "messages a second" in await watcher.refusal()


async def test_what_was_sent_before_a_hang_up_is_still_done(start_memory_pod, watch, bands):
    served = await start_memory_pod()
    run_id = await hold(served, bands)
    watcher = await watch(served, run_id=run_id)
    await watcher.sees(band_is(GREEN))
    await watcher.send("long_press", x=10, y=800, width=412, height=915)
    await watcher.tap_the_button()
    await watcher.socket.close()
    async with asyncio.timeout(60):
        assert_passed(await result_of(served.pod, run_id))


async def test_there_is_a_limit_to_viewers(start_memory_pod, watch):
    served = await start_memory_pod()
    watchers = [await watch(served, role="observer") for _ in range(MAX_VIEWERS)]
    await watchers[-1].state()
    assert (await (await watch(served)).closing())[0] == 1013
    await until(lambda: served.pod.queue.current)


async def test_a_viewer_who_comes_while_the_pod_warms_up_still_gets_a_picture(start_memory_pod, watch, bands):
    served = await start_memory_pod(url=bands)
    async with served.pod.queue.reserve("warm_up"):
        watcher = await watch(served)
        await watcher.state(live=False)
    await watcher.sees(band_is(GREEN))


async def test_a_run_that_a_person_touched_keeps_no_live_frames(start_memory_pod, watch, bands):
    served = await start_memory_pod()
    run_id = await hold(served, bands, video=True)
    watcher = await watch(served, run_id=run_id)
    await watcher.sees(band_is(GREEN))
    await watcher.tap_the_button()
    result = await result_of(served.pod, run_id)
    assert result.status == "passed"
    assert "only the steps' screenshots, since a person used the device" in result.findings[0].text


class RevealsSecret(App):
    """Shows a green band and, after a tap, a secret on a red one."""

    revealed = False

    def render(self):
        yield Button("Reveal", self.set(revealed=True), height=SCREEN.height // 3)
        text, colour = ("Key 90210", "#d00000") if self.revealed else ("Hidden", "#00a000")
        yield Text(text, colour=colour, height=SCREEN.height // 3)


async def test_only_who_may_control_the_device_sees_a_secret_that_the_app_reveals(start_memory_pod, watch, memory_host):
    served = await start_memory_pod()
    run_id = await hold(served, memory_host.add(RevealsSecret), until="Never", secrets={"KEY": "90210"})
    observer, viewer = [await watch(served, run_id=run_id, role=role) for role in ("observer", "viewer")]
    for watcher in (observer, viewer):
        await watcher.sees(band_is(GREEN))
    await viewer.tap_the_button()
    await viewer.sees(band_is(RED))
    await observer.sees(band_is(BLANK_COLOUR))
    assert not any(map(band_is(RED), observer.images))
    await observer.state(lambda state: "blanked" in state["note"], secrets=False)
    await viewer.state(note="", secrets=True)


async def test_an_observer_loses_the_live_picture_when_a_secret_comes_later(start_memory_pod, watch, memory_host):
    served = await start_memory_pod(url=memory_host.add(RevealsSecret))
    held = await lease(served)
    observer = await watch(served, role="observer")
    await observer.sees(band_is(GREEN))
    await held.step(Step(text="Set", command=SetVariable(name="KEY", source=LiteralValue(text="90210"), secret=True)))
    await held.step(step_of('Tap "Reveal"'))
    await observer.sees(band_is(BLANK_COLOUR))
    assert not any(map(band_is(RED), observer.images))


async def test_a_run_that_will_read_a_secret_from_the_screen_shows_others_nothing(start_memory_pod, watch, memory_host):
    served = await start_memory_pod(url=memory_host.add(RevealsSecret))
    steps = ['Tap "Reveal"', FOR_EVER, {"set": "KEY", "from": "screen", "pattern": r"\d+", "secret": True}]
    run_id = await submit(served, journey=steps)
    observer = await watch(served, run_id=run_id, role="observer")
    await reached(served, run_id, FOR_EVER)
    await observer.state(lambda state: "no picture" in state["note"])
    assert (await served.http.get("/thumbnail")).status_code == 204
    await served.pod.cancel(run_id)
    await observer.closing()
    assert observer.frames == []
