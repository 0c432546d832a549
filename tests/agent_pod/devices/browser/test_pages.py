"""Pages as awkward as real ones."""

import asyncio
import os
import signal
import socket
import sys
import threading

import pytest
from websockets.asyncio.server import serve

from agent_pod.devices.browser import device, tab
from agent_pod.devices.browser.discovery import is_headless_shell
from agent_pod.devices.browser.host import BrowserHost
from agent_pod.devices.browser.tabs import Tabs
from protocol.actions import Launch
from protocol.device import DeviceSetup, Display
from protocol.errors import DeviceError
from tests.support.processes import process_tree
from tests.support.runs import assert_passed, finish, spec_of, verdict
from tests.support.waiting import until

DONE = 'onclick="this.textContent = `Done`"'


async def test_a_page_with_no_viewport_tag(make_runner, site):
    url = site.route(f'<button style="margin:2500px 0 0 850px" {DONE}>Far</button><input aria-label="Name">')
    assert_passed(
        await finish(make_runner(), spec_of(url, 'Tap "Far"', 'Verify "Done" is visible', 'Type "Ada" into "Name"'))
    )


async def test_a_look_at_a_document_that_has_no_root_yet_waits_for_it(run_page):
    slowly = "document.open(); setTimeout(() => { document.write('<p>Arrived</p>'); document.close() }, 2000)"
    assert_passed(await run_page(f'<button onclick="{slowly}">Go</button>', 'Tap "Go"', 'Verify "Arrived" is visible'))


async def test_a_page_that_may_run_no_script_is_read_and_pictured(make_runner, site):
    def sandboxed(request):
        end_headers = request.end_headers
        request.end_headers = lambda: (request.send_header("Content-Security-Policy", "sandbox"), end_headers())
        return 200, "text/html", "<p>Terms</p><script>document.write('Scripted')</script>"

    steps = 'Verify "Terms" is visible', 'Verify "Scripted" is not visible'
    result = await finish(make_runner(), spec_of(site.route(sandboxed), *steps))
    assert_passed(result)
    assert all(step.screenshot for step in result.steps)


async def test_frames_within_frames_of_another_origin(run_page, site):
    inner = site.page(
        f'<input aria-label="Card"><div style="height:600px"></div><button {DONE}>Pay</button>', "localhost"
    )
    middle = site.page(f'<iframe style="margin:20px;border:9px solid" src="{inner}"></iframe>')
    html = f'<input aria-label="Other"><div style="height:1500px"></div><iframe width=380 height=300 src="{middle}"></iframe>'
    assert_passed(await run_page(html, 'Type "4242" into "Card"', 'Tap "Pay"', 'Verify "Done" is visible'))


async def test_controls_in_a_closed_shadow_root(run_page):
    inside = f"<input aria-label=Name><select aria-label=Size><option>S<option>L</select><button {DONE}>Go</button>"
    html = f"<p id=h></p><script>h.attachShadow({{mode: 'closed'}}).innerHTML = '{inside}'</script>"
    assert_passed(
        await run_page(html, 'Type "Ada" into "Name"', 'Select "L" in "Size"', 'Tap "Go"', 'Verify "Done" is visible')
    )


async def test_a_scripts_dialogs_are_read_and_answered(run_page):
    html = """<script>alert("Hello")</script><p id=p>Start</p>
        <button onclick="p.textContent = confirm('Sure?') ? prompt('Who?', 'x') : 'Kept'">Delete</button>"""
    steps = ['Verify "Hello" is visible', 'Tap "OK"', 'Tap "Delete"', 'Tap "Cancel"', 'Verify "Kept" is visible']
    steps += ['Tap "Delete"', 'Verify "Sure?" is visible', 'Tap "OK"', 'Type "Ada" into "Who?"', 'Tap "OK"']
    result = await run_page(html, *steps, 'Verify "Ada" is visible')
    assert_passed(result)
    assert all(step.screenshot for step in result.steps)


async def test_a_long_native_select_and_a_date(run_page):
    options = "".join(f"<option>Land {n}" for n in range(200))
    html = f"""<label>Land <select onchange="p.textContent = this.value">{options}</select></label><p id=p></p>
        <label>Day <input type=date onchange="p.textContent = this.value"></label>"""
    steps = 'Select "Land 150" in "Land"', 'Verify id:p contains "Land 150"', 'Type "2026-12-25" into "Day"'
    assert_passed(await run_page(html, *steps, 'Verify "2026-12-25" is visible'))
    assert verdict(await run_page(html, 'Select "Mars" in "Land"', wait=0.3)) == ("failed", "target_missing")


async def test_a_new_tab_comes_to_the_front_and_back_closes_it(run_page, site):
    html = f'<a target=_blank href="{site.page("<h1>Terms</h1>")}">Read</a>'
    assert_passed(
        await run_page(html, 'Tap "Read"', 'Verify "Terms" is visible', "Press Back", 'Verify "Read" is visible')
    )
    assert verdict(await run_page(html, 'Tap "Read"', 'Verify "Terms" is not visible', wait=4)) == (
        "failed",
        "check_failed",
    )


async def test_a_refused_request_and_an_exception_while_loading_are_findings(run_page):
    html = """<button onclick="fetch('/gone?token=abc'); console.log('said')">Go</button><script>null.x</script>"""
    result = await run_page(html, 'Tap "Go"', 'Verify "Oops" is not visible')
    assert_passed(result)
    assert sorted((finding.kind, finding.step) for finding in result.findings) == [
        ("exception", 1),
        ("request_failed", 2),
    ]
    assert "abc" not in str(result.findings)
    assert result.log


async def test_html_drag_and_drop(run_page):
    html = """<p draggable=true>Card</p><p ondragover="event.preventDefault()" ondrop="this.textContent = 'Landed'">Bin</p>"""
    assert_passed(await run_page(html, 'Drag "Card" to "Bin"', 'Verify "Landed" is visible'))


async def test_a_double_tap_is_a_double_click_and_a_pull_reloads(run_page):
    html = """<p ondblclick="this.textContent = 'Editing'">Item</p>"""
    assert_passed(
        await run_page(html, 'Double tap "Item"', 'Wait for "Editing"', "Pull to refresh", 'Verify "Item" is visible')
    )


async def test_profile_and_display_reach_the_page(run_page):
    html = """<p id=p></p><script>p.textContent = [innerWidth, devicePixelRatio, navigator.language, "ontouchstart" in window,
        matchMedia("(prefers-color-scheme: dark)").matches, getComputedStyle(p).fontSize].join(" ")</script>"""
    display = Display(dark_mode=True, locale="de-DE", rotation="landscape", font_scale=1.5)
    assert_passed(
        await run_page(html, 'Verify "780 3 de-DE true true 24px" is visible', profile="Galaxy S24", display=display)
    )


async def test_clearing_the_data_forgets_all(run_page):
    html = "<p id=p></p><script>p.textContent = localStorage.n = +(localStorage.n ?? 0) + 1</script>"
    steps = "Launch the app", "Launch the app", 'Verify "2" is visible', "Clear the app's data", "Launch the app"
    assert_passed(await run_page(html, *steps, 'Verify "1" is visible'))


async def test_a_server_that_is_not_there_is_an_error_and_one_that_breaks_is_a_failure(make_runner, site):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/"
        assert verdict(await finish(make_runner(), spec_of(url, 'Verify "Oops" is not visible'))) == (
            "error",
            "unreachable",
        )
    for status in (404, 500):
        url = site.route(lambda _, status=status: (status, "text/html", "Broken"))
        result = await finish(make_runner(), spec_of(url, 'Verify "Oops" is not visible'))
        assert verdict(result) == ("failed", "load_failed")


async def test_a_slow_browser_is_not_blamed_on_a_page_that_answers(run_page, monkeypatch):
    monkeypatch.setattr(device, "HANG_SECONDS", 0)
    monkeypatch.setattr(device, "PROBE_SECONDS", 120)
    assert verdict(await run_page("<p>Hello", 'Verify "Hello" is visible')) == ("error", "device_lost")


async def test_a_stall_of_our_own_does_not_use_up_the_pages_time():
    async def answer():
        threading.Event().wait(1.1)
        await asyncio.sleep(0.01)
        return "answered"

    assert await Tabs(None, None, DeviceSetup(), None).unless_dialog(answer(), 1) == "answered"


async def test_a_page_whose_process_is_killed_is_an_error_and_not_a_crash_of_the_app(make_runner, browser_host, site):
    asked = threading.Event()
    signal_url = site.route(lambda _: (asked.set(), (200, "text/plain", ""))[1])
    page = site.page(f"<button onclick=\"fetch('{signal_url}')\">Go</button>")
    run = asyncio.create_task(finish(make_runner(), spec_of(page, 'Tap "Go"', 'Wait for "Done"', step_timeout=60)))
    await asyncio.to_thread(asked.wait, 60)
    session = (await browser_host.browser()).cdp
    for process in (await session.send("SystemInfo.getProcessInfo"))["processInfo"]:
        if process["type"] == "renderer" and process["id"] in process_tree(os.getpid()):
            os.kill(process["id"], signal.SIGKILL)
    result = await run
    assert verdict(result) == ("error", "device_lost")
    assert "process died" in result.summary


async def test_a_huge_paragraph_and_a_flood_of_console_lines_do_not_stop_a_run(run_page, tmp_path):
    html = """<button onclick="for (let n = 0; n < 1e5; n++) console.log(n); p.textContent = 'Start ' + 'word '.repeat(2e5) + 'End'">Go</button><p id=p></p>"""
    result = await run_page(html, 'Tap "Go"', 'Verify the screen contains "Start word"', 'Verify "Oops" is not visible')
    assert_passed(result)
    assert "left out lines" in (tmp_path / "runs" / result.id / result.log).read_text()


async def test_half_an_emoji_in_an_exception_reaches_the_result(run_page):
    result = await run_page("""<button onclick="throw Error('Great mug 😀'.slice(0, 11))">Go</button>""", 'Tap "Go"')
    assert verdict(result) == ("failed", "crash")
    assert "Great mug" in result.model_dump_json()


@pytest.mark.parametrize(
    ("on_reply", "check"),
    [("p.textContent = ''", '"Saved" is visible'), ("p.textContent = 'Refused'", '"Refused" is not visible')],
)
async def test_a_socket_s_reply_is_waited_for(run_page, on_reply, check):
    async def reply_late(socket):
        async for _ in socket:
            await asyncio.sleep(0.6)
            await socket.send("no")

    async with serve(reply_late, "127.0.0.1", 0) as server:
        html = f"""<p id=p></p><button id=b hidden onclick="p.textContent = 'Saved'; s.send('save')">Go</button><script>
            s = new WebSocket('ws://127.0.0.1:{server.sockets[0].getsockname()[1]}');
            s.onopen = () => b.hidden = false; s.onmessage = () => {on_reply}</script>"""
        result = await run_page(html, 'Tap "Go"', {"text": f"Verify {check}", "timeout": 1})
    assert verdict(result) == ("failed", "check_failed")


async def test_a_page_that_hangs_fails(run_page, monkeypatch):
    monkeypatch.setattr(device, "PROBE_SECONDS", 0.5)
    monkeypatch.setattr(device, "HANG_SECONDS", 5)
    result = await run_page(
        '<button onclick="setTimeout(() => { for (;;); }, 200)">Go</button>', 'Tap "Go"', 'Verify "Oops" is not visible'
    )
    assert verdict(result) == ("failed", "anr")


async def test_a_page_is_not_read_before_its_styles_have_come(run_page, site):
    styles = site.route(lambda _: (threading.Event().wait(5), (200, "text/css", ".done { display: none }"))[1])
    html = (
        f'<link rel=stylesheet href="/gone.css"><link rel=stylesheet href="{styles}"><p>Pay</p><p class=done>Paid</p>'
    )
    result = await run_page(html, 'Verify "Pay" is visible', {"text": 'Verify "Paid" is visible', "timeout": 0.2})
    assert [step.status for step in result.steps] == ["passed", "passed", "failed"]


async def test_a_long_poll_does_not_keep_the_screen_from_resting(run_page, site):
    over = threading.Event()
    url = site.route(lambda _: (over.wait(60), (200, "text/plain", ""))[1])
    try:
        html = f"<button>Go</button><script>fetch('{url}')</script>"
        assert_passed(await run_page(html, 'Tap "Go"', 'Verify "Oops" is not visible'))
    finally:
        over.set()


async def close(host):
    await (await host.browser()).close()


async def begin_to_close(host):
    """Its pages have gone, and it is still connected."""
    await host.tabs.context.close()


async def kill(host):
    processes = (await (await host.browser()).cdp.send("SystemInfo.getProcessInfo"))["processInfo"]
    pid = next(process["id"] for process in processes if process["type"] == "browser")
    assert pid in process_tree(os.getpid())  # A browser in a container of its own would report another process's id.
    os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("end", [begin_to_close, close, kill])
async def test_a_browser_that_dies_is_an_error_and_is_started_again(make_runner, site, end):
    host, asked, over = BrowserHost(os.environ), threading.Event(), threading.Event()
    runner = make_runner(host=host)
    held = site.route(lambda _: (asked.set(), over.wait(200), (200, "text/html", ""))[2])
    loading, waiting = held, site.page(f"<p>Here</p><script>setTimeout(() => fetch('{held}'), 500)</script>")
    try:
        for url in (loading, waiting):
            asked.clear()
            running = asyncio.create_task(finish(runner, spec_of(url, 'Wait for "Never"', step_timeout=60)))
            await until(asked.is_set)
            await end(host)
            assert verdict(await running) == ("error", "device_lost")
        async with host.prepare(DeviceSetup(url=site.page("<script>alert('Hello')</script>"))) as asking:
            await asking.perform(Launch())
            assert (await asking.observe()).elements[0].text == "Hello"
            await end(host)
            with pytest.raises(DeviceError, match="closed or died"):
                await asking.observe()
        assert_passed(await finish(runner, spec_of(site.page("<p>Here</p>"), 'Verify "Here" is visible')))
    finally:
        over.set()
        await host.aclose()


@pytest.fixture
async def faulty_shell(make_runner, tmp_path, monkeypatch):
    """A runner whose browser returns no screenshot between a page's console lines "stop" and "go on"."""
    real = os.environ["BROWSER_PATH"]
    if not is_headless_shell(real) or sys.platform != "linux":
        pytest.skip("needs frames on demand")
    monkeypatch.setattr(tab, "CAPTURE_SECONDS", 0.2)
    program = tmp_path / "chrome-headless-shell"
    script = """/"value":"stop"/,/"value":"go on"/s/screenshotData/lost/"""
    program.write_text(f"""#!/bin/bash\nexec {real} "$@" 4> >(sed -uz '{script}' >&4)""")
    program.chmod(0o755)
    host = BrowserHost({"BROWSER_PATH": str(program)})
    yield make_runner(host=host)
    await host.aclose()


@pytest.mark.parametrize("step", ['Verify "Done" is visible', 'Tap "Done"'])
async def test_a_browser_that_stops_drawing_blames_no_app(faulty_shell, site, step):
    page = site.page("""<button onclick="console.log('stop'); this.textContent = 'Done'">Go</button>""")
    result = await finish(faulty_shell, spec_of(page, 'Tap "Go"', {"text": step, "timeout": 0.5}))
    assert (verdict(result), "draws nothing" in result.summary) == (("error", "unproven"), True)


@pytest.mark.parametrize(("second_time", "expected"), [("go on", ("passed", None)), ("stop", ("error", "unproven"))])
async def test_a_first_page_that_is_never_drawn_is_opened_once_more(faulty_shell, site, second_time, expected):
    page = site.page(
        f"""<script>console.log(localStorage.n ? '{second_time}' : 'stop'); localStorage.n = 1</script>Here"""
    )
    timeout = 10 if second_time == "go on" else 0.5
    result = await finish(faulty_shell, spec_of(page, {"text": 'Verify "Here" is visible', "timeout": timeout}))
    assert verdict(result) == expected, result.summary
    assert sum(page.endswith(path) for _, path, *_ in site.requests) == 2


@pytest.mark.parametrize("path", ["/no/such/browser", "false"])
async def test_a_browser_that_cannot_be_had_has_a_remedy(make_runner, site, path):
    host = BrowserHost({"BROWSER_PATH": path})
    result = await finish(make_runner(host=host), spec_of(site.page(""), "Press Enter"))
    await host.aclose()
    assert verdict(result) == ("error", "device_unavailable")
    assert "BROWSER_PATH" in result.summary
