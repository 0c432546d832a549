"""Measures the live view's delay and memory: `python -m bench.stream [delay|crowd]`. It takes two minutes.

Delay. A frame's time to the canvas in Chromium, through a pod and its page, as a ratio to a bare WebSocket server
that feeds the same page. H.264 counts from when scrcpy's server on the virtual phone writes the frame, and the
baseline sends the same bytes. JPEG counts from a change in the browser device's page, and the baseline takes one
screenshot at that very moment.

Crowd. `tapproof pod` streams a page of moving noise to 20 sockets, one of which never reads. Its resident memory is
sampled throughout, and the readers' frame rate is compared with that of one viewer alone.
"""

import asyncio
import json
import os
import shutil
import socket
import sys
import tempfile
import time
from asyncio.subprocess import DEVNULL
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from statistics import median

from playwright.async_api import Browser, Page, async_playwright
from websockets.asyncio.client import ClientConnection, connect
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from agent_pod.devices.browser.host import BrowserHost
from endpoints.viewer_tokens import create_token
from tests.fakes.phone.adb_server import AdbServer
from tests.fakes.phone.apps import App
from tests.fakes.phone.chromium import Chromium
from tests.fakes.phone.phone import Phone
from tests.support.live_frames import scrcpy_settings
from tests.support.pod_server import KEY, STREAM_SECRET, serve_pod
from tests.support.site import HEAD, serve_site
from viewer.stream.page import render_stream_page

CHANGES = 30
APART_SECONDS = 0.3
VIEWERS = 20
ALONE_SECONDS = 5
WARM_SECONDS = 8
CROWD_SECONDS = 25
MAX_SECONDS = 400
TOKEN = create_token(STREAM_SECRET, "local", "observer", 3600)
# Change number n paints the page a grey that says n, so that the canvas tells which change it shows.
GREYS = f"""{HEAD}<body style="background:#000"><script>function paint(n) {{
  document.body.style.background = `rgb(${{8 * n}} ${{8 * n}} ${{8 * n}})`; return Date.now() }}</script>"""
NOISE = """<canvas id=c width=206 height=458 style="position:fixed;inset:0;width:100%;height:100%"></canvas><script>
const pen = c.getContext("2d"), image = pen.createImageData(c.width, c.height);
const pixels = new Uint32Array(image.data.buffer);
setInterval(() => { for (let i = 0; i < pixels.length; i++) pixels[i] = Math.random() * 2**24 | 255 << 24;
  pen.putImageData(image, 0, 0) }, 50)</script>"""
# Reading the pixel forces the picture onto the canvas before the time is taken.
STOPWATCH = """window.drawn = {};
const draw = CanvasRenderingContext2D.prototype.drawImage;
CanvasRenderingContext2D.prototype.drawImage = function (...all) {
  draw.apply(this, all);
  const level = this.getImageData(this.canvas.width / 2, this.canvas.height / 2, 1, 1).data[1];
  drawn[Math.round(level / 8)] ??= performance.timeOrigin + performance.now();
};"""


@asynccontextmanager
async def viewer(browser: Browser, url: str, format: str) -> AsyncIterator[Page]:
    async with await browser.new_page() as page:
        await page.add_init_script(STOPWATCH)
        await page.goto(f"{url}/stream.html#token={TOKEN}")
        await page.locator(f"[data-format={format}]").wait_for(timeout=90_000)
        yield page


async def delays(page: Page, change: Callable[[int], Awaitable[float]]) -> list[float]:
    """`change` gives the time, in milliseconds, from which its delay counts."""
    found = []
    for number in range(1, CHANGES + 1):
        await asyncio.sleep(APART_SECONDS + 0.007 * (number % 7))  # Out of step with any timer in the path.
        await page.evaluate(f"delete drawn[{number}]")
        began = await change(number)
        await asyncio.sleep(0.1)
        while not (drawn := await page.evaluate(f"drawn[{number}]")):  # noqa: ASYNC110  It is in another process.
            await asyncio.sleep(0.05)
        found.append(drawn - began)
    return found


@asynccontextmanager
async def bare_server(first: list[bytes]) -> AsyncIterator[tuple[str, Callable[[bytes], Awaitable[None]]]]:
    """The same page, and a socket that only sends what it is given."""
    sockets: list[ServerConnection] = []

    def page(connection: ServerConnection, request: Request) -> Response | None:
        if not request.path.startswith("/stream.html"):
            return None
        response = connection.respond(200, render_stream_page())
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = "text/html; charset=utf-8"
        return response

    async def stream(connection: ServerConnection) -> None:
        sockets.append(connection)
        await connection.send(json.dumps({"type": "state", "live": True}))
        for frame in first:
            await connection.send(frame)
        await connection.wait_closed()

    async with serve(stream, "127.0.0.1", 0, process_request=page, compression=None) as server:
        yield f"http://127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}", lambda frame: sockets[-1].send(frame)


def row(name: str, ours: list[float], baseline: list[float]) -> None:
    worst = sorted(ours)[int(0.95 * len(ours))]
    print(f"{name:34}{median(ours):8.1f}{worst:8.1f}{median(baseline):13.1f}{median(ours) / median(baseline):8.2f}")


async def h264_delay(browser: Browser, folder: Path) -> None:
    app = App("dev.example.greys", html=GREYS)
    with AdbServer() as adb, Chromium() as chromium, Phone(adb, chromium, apps=[app]) as phone:
        pod = serve_pod(phone=phone, adb_server=adb, app=app.package, env=scrcpy_settings(folder))
        async with pod as served, viewer(browser, served.url, "h264") as page:
            frames: list[bytes] = []
            async with connect(f"{served.url.replace('http', 'ws')}/stream?token={TOKEN}", proxy=None) as recorder:
                recording = asyncio.create_task(read_frames(recorder, frames.append))
                await served.pod.manual_control.visit()  # It returns once the app is launched.
                await asyncio.sleep(2)
                ends: list[int] = []  # How many frames had come before each change.

                async def repaint(number: int) -> float:
                    """From when the encoder's output is written: the stand-in's own capturing is not ours."""
                    ends.append(len(frames))
                    before = len(await asyncio.to_thread(lambda: phone.scrcpy_frames))
                    await asyncio.to_thread(phone.evaluate, f"paint({number})")
                    while not await page.evaluate(f"drawn[{number}]"):  # noqa: ASYNC110
                        await asyncio.sleep(0.1)
                    return 1000 * float((await asyncio.to_thread(lambda: phone.scrcpy_frames))[before])

                ours = await delays(page, repaint)
                recording.cancel()
    async with bare_server(frames[: ends[0]]) as (url, send), viewer(browser, url, "h264") as page:

        async def resend(number: int) -> float:
            began = 1000 * time.time()
            for frame in frames[ends[number - 1] : ends[number] if number < CHANGES else None]:
                await send(frame)
            return began

        row("H.264, encoder to canvas", ours, await delays(page, resend))


async def jpeg_delay(browser: Browser) -> None:
    host = BrowserHost(os.environ)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(host.aclose)
        url = stack.enter_context(serve_site()).route(GREYS)
        served = await stack.enter_async_context(serve_pod(host, url=url, limits={"visit_seconds": MAX_SECONDS}))
        async with viewer(browser, served.url, "jpeg") as page:
            tested = await host.tabs.current()
            await served.pod.manual_control.visit()
            ours = await delays(page, lambda number: tested.evaluate(f"paint({number})"))
        await tested.evaluate("paint(0)")
        async with bare_server([await tested.screenshot()]) as (bare, send), viewer(browser, bare, "jpeg") as page:

            async def repaint(number: int) -> float:
                began = await tested.evaluate(f"paint({number})")
                await send(await tested.screenshot())
                return float(began)

            row("JPEG, browser's change to canvas", ours, await delays(page, repaint))


async def delay() -> None:
    print(f"Milliseconds, over {CHANGES} changes{'median':>13}     p95     baseline   ratio")
    async with async_playwright() as playwright:
        path = os.environ.get("BROWSER_PATH") or shutil.which("chromium")
        async with await playwright.chromium.launch(executable_path=path) as browser:
            with tempfile.TemporaryDirectory() as folder:
                await h264_delay(browser, Path(folder))
            await jpeg_delay(browser)


async def read_frames(connection: ClientConnection, take: Callable[[bytes], object]) -> None:
    with suppress(ConnectionClosed):
        async for message in connection:
            if isinstance(message, bytes):
                take(message)


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


@asynccontextmanager
async def pod_process(url: str) -> AsyncIterator[tuple[int, int]]:
    """Its process id and port. It is a process of its own, so that the viewers' memory is not counted."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environ = {name: os.environ[name] for name in ("PATH", "HOME", "BROWSER_PATH") if name in os.environ}
    environ |= {"API_KEY": KEY, "STREAM_HMAC_SECRET": STREAM_SECRET, "PYTHONPATH": str(Path(__file__).parents[1])}
    with tempfile.TemporaryDirectory() as folder:
        command = "-m", "tapproof", "pod", "--port", str(port), "--url", url
        pod = await asyncio.create_subprocess_exec(
            sys.executable, *command, env=environ, cwd=folder, stdout=DEVNULL, stderr=DEVNULL
        )
        try:
            while True:
                with suppress(OSError):
                    (await asyncio.open_connection("127.0.0.1", port))[1].close()
                    break
                if pod.returncode is not None:
                    raise SystemExit("`tapproof pod` did not start.")
                await asyncio.sleep(0.2)
            yield pod.pid, port
        finally:
            if pod.returncode is None:
                pod.terminate()
            await pod.wait()


async def crowd() -> None:
    async with AsyncExitStack() as stack:
        pid, port = await stack.enter_async_context(pod_process(stack.enter_context(serve_site()).page(NOISE)))
        address = f"ws://127.0.0.1:{port}/stream?token={TOKEN}"
        sizes: list[list[int]] = []

        async def join() -> None:
            sizes.append(own := [])
            connection = await connect(address, proxy=None, max_size=None, open_timeout=90)
            stack.callback(connection.transport.abort)
            reading = asyncio.create_task(read_frames(connection, lambda frame: own.append(len(frame))))
            stack.callback(reading.cancel)

        async def count(seconds: int) -> tuple[list[float], list[float]]:
            for own in sizes:
                own.clear()
            began = time.monotonic()
            memory = []
            for _ in range(seconds):
                await asyncio.sleep(1)
                memory.append(resident_mb(pid))
            return [len(own) / (time.monotonic() - began) for own in sizes], memory

        await join()
        while len(sizes[0]) < 20:  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        [alone], _ = await count(ALONE_SECONDS)
        for _ in range(VIEWERS - 2):
            await join()
        stalled = await connect(address, proxy=None, max_size=None, ping_interval=None)
        stalled.transport.pause_reading()
        stack.callback(stalled.transport.abort)
        await count(WARM_SECONDS)
        rates, memory = await count(CROWD_SECONDS)
    early = median(memory[:5])
    late = median(memory[-5:])
    print(f"{VIEWERS} viewers, one stalled, for {CROWD_SECONDS} s: each reader got {sum(sizes[0]) / 2**20:.0f} MB")
    print(
        f"frames a second: one alone {alone:.1f}, the slowest reader {min(rates):.1f}, ratio {min(rates) / alone:.2f}"
    )
    print(f"the pod's memory: {early:.1f} MB, then {late:.1f} MB (most {max(memory):.1f}), ratio {late / early:.3f}")


async def main(parts: list[str]) -> None:
    known = {"delay": delay, "crowd": crowd}
    if not set(parts) <= set(known):
        raise SystemExit("Usage: python -m bench.stream [delay|crowd]")
    for part in parts or known:
        async with asyncio.timeout(MAX_SECONDS):
            await known[part]()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
