"""What Tapproof does itself over DevTools: frames, keys, tabs, workers, the cache and the browser's processes."""

import asyncio
import os
import sys
import threading
from contextlib import asynccontextmanager
from io import BytesIO

import psutil
import pytest
from PIL import Image

from agent_pod.devices.browser.discovery import find_browser, is_headless_shell
from agent_pod.devices.browser.host import BrowserHost
from agent_pod.devices.browser.process import PROFILE_PREFIX
from protocol.actions import Launch, OpenUrl, PressKey, Reload, Rotate, SetOnline, TypeText
from protocol.device import DeviceSetup
from protocol.errors import DeviceError
from tests.support.processes import is_alive
from tests.support.runs import assert_passed, finish, spec_of, spec_of_file, verdict
from tests.support.waiting import until


@pytest.fixture
def opened(browser_host):
    @asynccontextmanager
    async def open_page(url):
        async with browser_host.prepare(DeviceSetup(url=url)) as device:
            await device.perform(Launch())
            yield device, browser_host.tabs.in_front

    return open_page


def with_headers(body, kind="text/html", status=200, **headers):
    def answer(request):
        end_headers = request.end_headers

        def add_and_end():
            for name, value in headers.items():
                request.send_header(name.replace("_", "-"), value)
            end_headers()

        request.end_headers = add_and_end
        return status, kind, body() if callable(body) else body

    return answer


async def test_animations_and_timers_keep_real_time_while_nothing_is_asked(opened, site):
    """The page measures itself, so a slow machine can only make its animation end later."""
    html = """<p id=p>Hi</p><script>began = performance.now(); drawn = 0;
        ended = p.animate({opacity: [0, 1]}, 400).finished.then(() => performance.now() - began);
        counted = new Promise((done) => (function step() { ++drawn < 20 ? requestAnimationFrame(step) : done(drawn) })())
        </script>"""
    async with opened(site.page(html)) as (_, tab):
        assert await tab.evaluate("ended") >= 380
        assert await tab.evaluate("counted") == 20


@pytest.mark.parametrize("orientation", ["portrait", "landscape"])
async def test_a_page_that_paints_is_not_held_to_one_frame_a_second(opened, site, orientation):
    """Chromium does that to a page which is outside its window. The 90 frames would then outlast the timeout."""
    html = """<p id=p style="float: right">0</p><script>paint = () => new Promise((done) =>
        (function step() { ++p.textContent < 90 ? requestAnimationFrame(step) : done(true) })())</script>"""
    async with opened(site.page(html)) as (device, tab):
        await device.perform(Rotate(orientation))
        assert await asyncio.wait_for(tab.evaluate("paint()"), 40)


async def test_a_picture_is_never_older_than_its_reading(opened, site):
    """The page is busy while a frame is asked for, and changes once that frame has begun."""
    html = """<meta name=viewport content="width=device-width"><body style="background: white"><p id=p>0</p><script>
        const work = (ms) => { for (const end = performance.now() + ms; performance.now() < end;); };
        const next = () => { document.body.style.background = ++p.textContent % 2 ? "black" : "white"; };
        onkeyup = () => setTimeout(() => {
          requestAnimationFrame(() => scheduler.postTask(next, {priority: "user-blocking"}));
          work(40);
        });</script>"""
    async with opened(site.page(html)) as (device, _):
        await device.observe()
        for _ in range(12):
            await device.perform(PressKey("enter"))
            await asyncio.sleep(0.005)
            screen = await device.observe()
            is_dark = Image.open(BytesIO(screen.image)).convert("L").getpixel((300, 300)) < 128
            assert is_dark == bool(int(screen.elements[0].text) % 2)


async def test_a_transition_of_a_layer_does_not_stop_the_frames(run_page):
    html = """<style>i, b { display: block; width: 80px; height: 80px; background: red; transition: transform .16s, background-color .16s }
        b { will-change: transform; contain: strict } .on b { transform: translate3d(-50%, 0, 0); background: blue }
        .on i { transform: translate3d(50%, 0, 0) }</style><button onclick="box.classList.toggle('on')">Go</button><p id=box><i><b></b></i>"""
    assert_passed(await run_page(html, *['Tap "Go"', "Wait 0.1 seconds"] * 4))


async def test_the_requests_of_a_frame_that_has_gone_are_not_waited_for(opened, site):
    over = threading.Event()
    held = site.route(lambda _: (over.wait(60), (200, "text/html", ""))[1])
    async with opened(site.page(f"<iframe src='{held}'></iframe>")) as (device, tab):
        try:
            await until(lambda: any(held.endswith(path) for _, path, _, _ in site.requests))
            assert (await device.observe()).waiting_for_reply
            await device.perform(OpenUrl(site.page("<p>Next</p>")))
            await tab.evaluate(f"document.body.innerHTML = `<iframe src='{held}'></iframe>`")
            await tab.evaluate("document.body.innerHTML = 'Done'")
            assert not (await device.observe()).waiting_for_reply
        finally:
            over.set()


async def test_a_video_plays_while_nothing_is_asked(opened, site):
    html = """<canvas id=c></canvas><video id=v autoplay muted></video><script>pen = c.getContext("2d"); v.srcObject = c.captureStream();
        setInterval(() => { pen.fillStyle = `hsl(${Date.now() % 360} 90% 50%)`; pen.fillRect(0, 0, 300, 150) }, 30);
        shown = new Promise((done) => (function next(n) { n < 10 ? v.requestVideoFrameCallback(() => next(n + 1)) : done(n) })(0))</script>"""
    async with opened(site.page(html)) as (_, tab):
        assert await tab.evaluate("shown") == 10


@pytest.mark.slow
async def test_a_browser_that_does_not_start_says_why(tmp_path):
    (program := tmp_path / "browser").write_text("#!/bin/sh\necho starting\necho 'libnss3.so: not found' >&2\nexit 127")
    program.chmod(0o755)
    with pytest.raises(DeviceError, match=r"did not start: libnss3\.so: not found\."):
        await BrowserHost({"BROWSER_PATH": str(program)}).browser()


async def test_tabs_that_animate_open_and_close_themselves(run_page, site):
    spin = (
        "<p id=p>.</p><script>p.animate({marginLeft: ['0px', '90px']}, {duration: 300, iterations: Infinity})</script>"
    )
    popup = site.page(f"{spin}<button onclick=\"opener.out.append('x'); window.close()\">Allow</button>")
    html = f"{spin}<button onclick=\"window.open('{popup}')\">Connect</button><p id=out></p>"
    assert_passed(await run_page(html, *['Tap "Connect"', 'Tap "Allow"'] * 3, 'Verify "xxx" is visible'))


async def test_a_tab_that_only_downloads_never_comes_to_the_front(run_page, site):
    file = site.route(with_headers("a,b", "text/csv", Content_Disposition='attachment; filename="orders.csv"'))
    html = f'<a target=_blank href="{file}">Export</a>'
    steps = 'Tap "Export"', 'Verify "orders.csv" was downloaded', 'Verify "Export" is visible'
    assert_passed(await run_page(html, *steps))


async def test_a_blank_tab_that_its_opener_writes_comes_to_the_front(run_page):
    html = """<button onclick="window.open().document.write('<h1>Receipt</h1>')">Print</button>"""
    assert_passed(await run_page(html, 'Tap "Print"', 'Verify "Receipt" is visible'))


async def test_keys_carry_their_names_and_codes(opened, site):
    html = "<input id=f maxlength=5><script>heard = []; f.focus(); onkeydown = (e) => heard.push([e.key, e.code, e.keyCode])</script>"
    async with opened(site.page(html)) as (device, tab):
        for action in (TypeText("A7-é"), PressKey("dpad_left"), PressKey("backspace"), PressKey("enter")):
            await device.perform(action)
        assert await tab.evaluate("f.value") == "A7é"
        heard = await tab.evaluate("heard")
    assert heard[:3] == [["A", "KeyA", 65], ["7", "Digit7", 55], ["-", "Minus", 189]]
    assert heard[-3:] == [["ArrowLeft", "ArrowLeft", 37], ["Backspace", "Backspace", 8], ["Enter", "Enter", 13]]


@pytest.mark.parametrize("again", [OpenUrl(""), Reload(), Launch(restart=True)])
async def test_a_page_that_is_opened_again_has_the_new_script(opened, site, again):
    code = ["edition = 1"]
    script = site.route(with_headers(lambda: code[0], "text/javascript", Cache_Control="max-age=3600"))
    async with opened(site.page(f"<script src='{script}'></script>")) as (device, tab):
        code[0] = "edition = 2"
        await device.perform(again)
        assert await tab.evaluate("edition") == 2


async def test_a_rotated_page_is_pictured_whole(opened, site):
    async with opened(site.page("<p>Hi</p>")) as (device, tab):
        await device.perform(Rotate("landscape"))
        screen = await device.observe()
        assert (screen.width, screen.height, await tab.evaluate("screen.orientation.angle")) == (915, 412, 90)
        assert Image.open(BytesIO(screen.image)).size == pytest.approx((1373, 618), abs=1)


async def test_a_worker_is_offline_with_its_page(opened, site):
    worker = site.route(lambda _: (200, "text/javascript", "onmessage = (e) => fetch(e.data).then(() => postMessage('on'), () => postMessage('off'))"))  # fmt: skip
    html = f"""<script>w = new Worker('{worker}');
        ask = () => new Promise((done) => {{ w.onmessage = (e) => done(e.data); w.postMessage(location.href) }})</script>"""
    async with opened(site.page(html)) as (device, tab):
        assert await tab.evaluate("ask()") == "on"
        await device.perform(SetOnline(False))
        assert await tab.evaluate("ask()") == "off"


async def test_a_mock_answers_what_a_service_worker_passes_on(make_runner, site):
    code = "onactivate = () => clients.claim(); onfetch = (event) => event.respondWith(fetch(event.request))"
    worker = site.route(lambda _: (200, "text/javascript", code))
    html = f"""<button id=b hidden onclick="fetch('/api/sw').then((r) => r.text()).then((t) => out.append(t))">Ask</button><p id=out></p>
        <script>navigator.serviceWorker.oncontrollerchange = () => b.hidden = false; navigator.serviceWorker.register('{worker}')</script>"""
    steps = ['Tap "Ask"', 'Verify "Mocked" is visible']
    journey = {"url": site.page(html), "mocks": [{"url": "/api/sw", "body": "Mocked"}], "steps": steps}
    assert_passed(await finish(make_runner(), spec_of_file(journey)))


@pytest.mark.parametrize(("path", "shown"), [("/mocked", "Answered"), ("/real", "Refused")])
async def test_only_a_mocked_request_skips_its_server_s_cors_rules(make_runner, site, path, shown):
    ask = f"fetch('http://localhost:{site.port}{path}', {{method: 'PUT', headers: {{'x-key': 1}}}})"
    html = f"""<button onclick="{ask}.then(() => 'Answered', () => 'Refused').then((t) => out.append(t))">Ask</button><p id=out></p>"""
    steps = ['Tap "Ask"', f'Verify "{shown}" is visible']
    mocks = (
        [{"url": "/mocked", "body": "ok"}] if path == "/mocked" else [{"url": "/real", "delay": 0.01, "optional": True}]
    )
    assert_passed(await finish(make_runner(), spec_of_file({"url": site.page(html), "mocks": mocks, "steps": steps})))


async def test_a_redirect_is_waited_for_and_its_last_answer_counts(run_page, site):
    broken = site.route(lambda _: (threading.Event().wait(0.4), (500, "text/plain", "No"))[1])
    moved = site.route(with_headers("", status=307, Location=broken))
    html = f"""<button onclick="fetch('{moved}', {{method: 'POST'}}); this.append('d')">Save</button>"""
    assert verdict(await run_page(html, 'Tap "Save"', 'Verify "Saved" is visible')) == ("failed", "crash")


async def test_a_start_page_that_is_an_empty_500_is_the_app_s_failure(make_runner, site):
    url = site.route(lambda _: (500, "text/html", ""))
    assert verdict(await finish(make_runner(), spec_of(url, 'Verify "Oops" is not visible'))) == (
        "failed",
        "load_failed",
    )


async def test_what_is_logged_and_thrown_reads_as_in_a_console(opened, site):
    html = """<script>console.log("a", 1.5, true, null, undefined, [1, 2], {b: "c"}); Promise.reject("Nope");
        setTimeout(() => { throw new DOMException("Stopped", "AbortError") }); null.x</script>"""
    async with opened(site.page(html)) as (device, tab):
        await tab.evaluate("new Promise((done) => setTimeout(done, 20))")
        logs = await device.drain()
    assert "log: a 1.5 true null undefined [1, 2] {b: c}" in logs.log
    thrown = "TypeError: Cannot read properties of null (reading 'x')", "Uncaught: Nope", "AbortError: Stopped"
    assert {notice.text for notice in logs.notices} == set(thrown)


async def test_saved_storage_comes_back_with_its_types_and_indexes(opened, browser_host, site):
    html = """<script>const opening = indexedDB.open("app", 3);
        opening.onupgradeneeded = () => opening.result.createObjectStore("s", {keyPath: "id"}).createIndex("by", "name");
        done = (request) => new Promise((resolve) => request.onsuccess = () => resolve(request.result));
        store = done(opening).then((db) => (mode) => db.transaction("s", mode).objectStore("s"))</script>"""
    value = "{id: 1, name: 'Ada', at: new Date(5), list: ['Date', 1n], bytes: new Uint8Array([7]), map: new Map([[1, new Set([2])]])}"
    write = f"localStorage.k = 'v'; document.cookie = 'c=1'; store.then((s) => done(s('readwrite').put({value})))"
    read = """store.then((s) => done(s().index("by").get("Ada"))).then((v) => [localStorage.k, document.cookie,
        v.at.getTime(), v.list[0], typeof v.list[1], v.bytes.constructor.name, v.bytes[0], v.map.get(1).has(2)])"""
    async with opened(site.page(html)) as (device, tab):
        await tab.evaluate(write)
        await device.restore_state(await device.save_state())
        await device.perform(Launch())
        found = await browser_host.tabs.in_front.evaluate(read)
    assert found == ["v", "c=1", 5, "Date", "bigint", "Uint8Array", 7, True]


@pytest.mark.slow
async def test_a_browser_whose_owner_is_killed_exits_and_leaves_no_profile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("t")
    code = """import asyncio, os
from agent_pod.devices.browser.host import BrowserHost
async def main():
    await BrowserHost(os.environ).browser()
    print("up", flush=True)
    await asyncio.sleep(200)
asyncio.run(main())"""
    environ = os.environ | {"TMPDIR": str(folder)}
    owner = await asyncio.create_subprocess_exec(
        sys.executable, "-c", code, env=environ, stdout=asyncio.subprocess.PIPE
    )
    await owner.stdout.readline()
    started = psutil.Process(owner.pid).children(recursive=True)
    assert started and list(folder.glob(f"{PROFILE_PREFIX}*"))
    owner.kill()
    await owner.wait()
    await until(lambda: not any(is_alive(process.pid) for process in started))
    assert not list(folder.glob(f"{PROFILE_PREFIX}*"))


def test_a_headless_shell_that_playwright_installed_is_found(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("chromium-1300/chrome-linux64/chrome", *(f"chromium_headless_shell-{n}/x/chrome-headless-shell" for n in (1290, 1300))):  # fmt: skip
        (program := tmp_path / name).parent.mkdir(parents=True)
        program.touch(0o755)
    found = find_browser({"PLAYWRIGHT_BROWSERS_PATH": str(tmp_path)})
    assert (found, is_headless_shell(found)) == (str(program), True)


async def test_frames_go_on_when_a_page_that_is_slow_to_paint_is_swiped(run_page):
    html = """<h1>Feed</h1><div id=tall style="height:30000px"></div><script>let hue = 0;
        (function paint() { tall.style.background = `repeating-radial-gradient(hsl(${hue++} 90% 90%), #fff 9px)`;
          requestAnimationFrame(paint) })()</script><p style="position:fixed;top:0;right:0;background:#fff">Ready</p>"""
    assert_passed(await run_page(html, *["Swipe up"] * 3, 'Verify "Ready" is visible'))


@pytest.mark.parametrize("rotated", [False, True])
async def test_a_page_that_goes_full_screen_keeps_the_phone_s_size(run_page, rotated):
    html = """<div id=player style="background: #fff"><button onclick="player.requestFullscreen()">Enlarge</button>
        <button id=leave onclick="document.exitFullscreen()">Leave</button></div><style>#leave { display: none }
        :fullscreen #leave { display: block; position: fixed; right: 0; bottom: 0 }</style>"""
    steps = 'Tap "Enlarge"', 'Verify "Leave" is visible', 'Tap "Leave"', 'Verify "Leave" is not visible'
    assert_passed(await run_page(html, *["Rotate to landscape"] * rotated, *steps))


async def test_an_image_that_comes_late_is_in_the_next_screenshot(opened, site):
    due = threading.Event()
    black = "<svg xmlns='http://www.w3.org/2000/svg'><rect width='100%' height='100%'/></svg>"
    site.route(lambda _: due.wait(30) and (200, "image/svg+xml", black), "/late.svg")
    html = '<meta name=viewport content="width=device-width"><img id=i src=/late.svg width=380 height=380 alt=Photo>'
    async with opened(site.page(html)) as (device, tab):
        await device.observe()
        due.set()
        await tab.evaluate("i.decode()")
        assert Image.open(BytesIO((await device.observe()).image)).convert("L").getpixel((300, 300)) < 128
