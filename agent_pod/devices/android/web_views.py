"""Reads the DOM of an app's debuggable WebViews, over the DevTools socket that each of its processes opens."""

import asyncio
import json
import re
from contextlib import closing
from dataclasses import replace
from time import monotonic
from urllib.parse import quote

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from agent_pod.devices.android.adb_connection import (
    AdbConnection,
    ConnectionDropped,
    ServiceRefused,
    translate_disconnects,
)
from agent_pod.devices.browser.cdp import CdpConnection, CdpError
from agent_pod.devices.browser.frames import PageFrame, Target, passive_reader_script
from agent_pod.devices.browser.snapshot import PageSnapshot, read_frame
from agent_pod.screen.android_web_views import WebPage
from protocol.screen import Element, Point, Rect

READ_SECONDS = 5  # As in Maestro.
_PAUSE_SECONDS = 5  # After a reading that got no answer, so that not every look at the screen waits for one.
_MAX_ANSWER_BYTES = 64 * 1024 * 1024
_FAILURES = (ConnectionDropped, CdpError, WebSocketException, asyncio.LimitOverrunError, OSError, ValueError, KeyError)
_NO_ANSWER = "it did not answer"


class WebViews:
    """The WebViews of the app under test. No other app's socket is opened."""

    def __init__(self, adb: AdbConnection, package: str) -> None:
        self.package = package
        self._adb = adb
        self._connections: dict[str, _WebSocketConnection] = {}  # By page. Each new one costs the page a context.
        self._paused_until = 0.0

    async def read(self, xml: bytes) -> tuple[list[WebPage], str]:
        """Return the pages that are showing, and what to say of a WebView in the dump that is not among them."""
        if b'WebView"' not in xml or f'package="{self.package}"'.encode() not in xml:
            return [], ""
        if monotonic() < self._paused_until:
            return [], _NO_ANSWER
        processes = await self._adb.run("ps", "-A", "-o", "PID,NAME")
        pages = []
        why = "it is not debuggable"
        try:
            async with asyncio.timeout(READ_SECONDS):
                for pid in re.findall(rf"^ *(\d+) +{re.escape(self.package)}(?::\S+)? *$", processes, re.M):
                    socket = f"localabstract:webview_devtools_remote_{pid}"
                    for page_id, bounds in (await self._showing(socket)).items():
                        why = "its page could not be told from the app's others"
                        pages.append(await self._read_page(socket, page_id, bounds))
        except TimeoutError:
            self._paused_until = monotonic() + _PAUSE_SECONDS
            return [], _NO_ANSWER
        except _FAILURES:
            return [], "its page could not be read"  # The error may quote the page.
        return pages, why

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()

    async def _showing(self, socket: str) -> dict[str, Rect]:
        """Return where each page of one process is on the screen."""
        try:
            stream = await self._adb.open_service(socket)
        except ServiceRefused:
            return {}
        with closing(stream), translate_disconnects():
            stream.writer.write(b"GET /json HTTP/1.1\r\nHost: localhost\r\n\r\n")
            length = re.search(rb"(?i)\r\ncontent-length: *(\d+)", await stream.reader.readuntil(b"\r\n\r\n"))
            targets = json.loads(await stream.reader.readexactly(int(length[1]) if length else 0))
        # A worker has no description.
        views = {target["id"]: json.loads(target["description"]) for target in targets if target["description"]}
        return {
            page_id: Rect(v["screenX"], v["screenY"], v["screenX"] + v["width"], v["screenY"] + v["height"])
            for page_id, v in views.items()
            if v["attached"] and v["visible"] and not v["empty"]
        }

    async def _read_page(self, socket: str, page_id: str, bounds: Rect) -> WebPage:
        if page_id not in self._connections or self._connections[page_id].root.closed:
            self._connections[page_id] = await self._connect(socket, page_id)
        session = self._connections[page_id].root
        frame_id = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        snapshot = await read_frame(PageFrame(Target(page_id, "page", session), frame_id, script=passive_reader_script))
        if snapshot.unreadable or snapshot.viewport[2] <= snapshot.viewport[0]:
            raise CdpError(snapshot.unreadable)
        return _on_screen(snapshot, bounds)

    async def _connect(self, socket: str, page_id: str) -> "_WebSocketConnection":
        with closing(await self._adb.open_service(socket)) as stream:
            opened = stream.writer.get_extra_info("socket").dup()
        address = f"ws://localhost/devtools/page/{quote(page_id, safe='')}"
        return _WebSocketConnection(
            await connect(address, sock=opened, compression=None, ping_interval=None, max_size=_MAX_ANSWER_BYTES)
        )


class _WebSocketConnection(CdpConnection):
    """The DevTools protocol with one page, over a WebSocket."""

    def __init__(self, websocket: ClientConnection) -> None:
        super().__init__()
        self._websocket = websocket
        self._unsent: asyncio.Queue[str] = asyncio.Queue()
        self._tasks = [asyncio.create_task(work) for work in (self._send_all(), self._receive_all())]
        for task in self._tasks:
            task.add_done_callback(self._ended)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._websocket.transport.abort()
        self.root.close()

    def _send(self, message: str) -> None:
        self._unsent.put_nowait(message)

    def _ended(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled():
            task.exception()  # The unanswered commands fail in its place.
            self.close()

    async def _send_all(self) -> None:
        while True:
            await self._websocket.send(await self._unsent.get())

    async def _receive_all(self) -> None:
        async for message in self._websocket:
            self._deliver(json.loads(message))


def _on_screen(snapshot: PageSnapshot, bounds: Rect) -> WebPage:
    """Keep what is visible, and convert it from CSS pixels."""
    scale = bounds.width / (snapshot.viewport[2] - snapshot.viewport[0])

    def place(x: int, y: int) -> Point:
        return Point(bounds.left + round(x * scale), bounds.top + round(y * scale))

    def placed(elements: tuple[Element, ...]) -> tuple[Element, ...]:
        return tuple(
            replace(
                element,
                bounds=Rect(*place(*element.bounds[:2]), *place(*element.bounds[2:])),
                point=element.point and place(*element.point),
                swipe_area=None,
                ref="",  # It lasts for only one reading.
            )
            for element in elements
            if element.sight == "visible" and element.ref  # The page itself has none, and is in the dump.
        )

    regions = tuple(replace(region, index=0) for region in placed(snapshot.elements(snapshot.regions)))
    return WebPage(bounds, placed(snapshot.elements(snapshot.entries)), regions, snapshot.loading)
