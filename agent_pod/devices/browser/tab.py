"""One tab: its address, its loads and its screenshots."""

import asyncio
import base64
from collections.abc import Awaitable
from contextlib import suppress
from time import monotonic
from typing import Any, TypeVar

from agent_pod.devices.browser.browser import Browser
from agent_pod.devices.browser.cdp import CdpError, CdpSession, Params
from agent_pod.devices.browser.frame_scheduler import FRAME_SECONDS, QUICK_FRAME_SECONDS, FrameScheduler
from agent_pod.devices.browser.frames import PageFrame, Target, value_of

CAPTURE_SECONDS = 4
MAX_QUICK_CAPTURES = 5
JPEG_QUALITY = 80
NOT_DRAWN_YET = "Unable to capture screenshot"  # In Chromium's words.

T = TypeVar("T")


class Tab:
    """A page, with its DevTools session and its top frame."""

    def __init__(self, target: Target, browser: Browser) -> None:
        self.target = target
        self.cdp = target.session
        self.frame = PageFrame(target, target.id)
        self.url = "about:blank"
        self._browser = browser.cdp
        self._scheduler = FrameScheduler(self.cdp, browser.frame_turn) if browser.frame_turn else None
        self._camera: CdpSession | None = None
        self._is_hidden = False
        self._documents = 0
        self._is_parsed = True
        self._changed = asyncio.Event()
        self.cdp.on("Page.frameNavigated", self._on_navigated)
        self.cdp.on("Page.navigatedWithinDocument", self._on_address)
        self.cdp.on("Page.domContentEventFired", self._on_parsed)
        self.cdp.on("Page.frameStoppedLoading", self._on_parsed)  # A load that is stopped has no DOMContentLoaded.
        self.cdp.on_close(self._changed.set)

    async def navigate(self, url: str) -> str:
        """Open the address, and wait until its document is parsed. Returns the network's error, if there was one."""
        before = self._documents
        answer = await self.cdp.send("Page.navigate", {"url": url})
        failure: str = answer.get("errorText", "")
        if "loaderId" in answer and failure != "net::ERR_ABORTED":
            await self.wait_until_parsed(after=before)
        return failure

    async def reload(self) -> None:
        before = self._documents
        await self.cdp.send("Page.reload")
        await self.wait_until_parsed(after=before)

    async def wait_until_parsed(self, after: int = -1) -> None:
        """Wait for DOMContentLoaded, in a later document than the one numbered `after`."""
        while self._documents <= after or not self._is_parsed:
            if self.cdp.closed:
                raise CdpError("The target has closed")
            self._changed.clear()
            await self._changed.wait()

    async def close(self) -> None:
        closed = asyncio.Event()
        self.cdp.on_close(closed.set)
        await self._browser.send("Target.closeTarget", {"targetId": self.target.id})
        await closed.wait()

    async def evaluate(self, expression: str) -> Any:
        """Evaluate in the page's own world."""
        options = {"expression": expression, "returnByValue": True, "awaitPromise": True}
        return value_of(await self.cdp.send("Runtime.evaluate", options)).get("value")

    async def with_frames(self, work: Awaitable[T]) -> T:
        """Await something that is done only once the page has drawn a frame."""
        return await (self._scheduler.hurry(work) if self._scheduler else work)

    def show(self, in_front: bool) -> None:
        if in_front == self._is_hidden:
            self._is_hidden = not in_front
            self.frame.tell("show" if in_front else "hide")
        if self._scheduler:
            self._scheduler.show(in_front)

    def keep_active(self) -> None:
        """Somebody is watching, so the tab must not slow down as an idle one does."""
        if self._scheduler:
            self._scheduler.keep_active()

    def skip_frames(self) -> None:
        if self._scheduler:
            self._scheduler.skip_frames()

    async def new_session(self) -> CdpSession:
        attached = await self._browser.send("Target.attachToTarget", {"targetId": self.target.id, "flatten": True})
        return self._browser.child(attached["sessionId"])

    def detach(self, session: CdpSession) -> None:
        self._browser.send("Target.detachFromTarget", {"sessionId": session.id})

    async def screenshot(self, lossless: bool = False) -> bytes:
        """Until a new page has drawn its first frame, Chromium refuses at once instead of waiting for it."""
        options = {"format": "png" if lossless else "jpeg", "quality": JPEG_QUALITY, "optimizeForSpeed": True}
        deadline = monotonic() + CAPTURE_SECONDS
        refusals = 0
        while True:
            if image := await (self._scheduler.capture(options) if self._scheduler else self._capture(options)):
                return base64.b64decode(image)
            if monotonic() > deadline and refusals > MAX_QUICK_CAPTURES:
                raise CdpError(NOT_DRAWN_YET)
            refusals += 1
            await asyncio.sleep(QUICK_FRAME_SECONDS if refusals <= MAX_QUICK_CAPTURES else FRAME_SECONDS)

    async def _capture(self, options: Params) -> str | None:
        # On a session of its own this skips the emulated pixel density, and is many times faster.
        self._camera = self._camera or await self.new_session()
        try:
            # A capture that a navigation overtakes may never be answered, and that is no hang of the page.
            with suppress(TimeoutError):
                async with asyncio.timeout(CAPTURE_SECONDS):
                    return str((await self._camera.send("Page.captureScreenshot", options))["data"])
            return str((await self._camera.send("Page.captureScreenshot", options))["data"])
        except CdpError as error:
            if NOT_DRAWN_YET not in str(error):
                raise
            return None

    def _on_navigated(self, event: Params) -> None:
        frame = event["frame"]
        self.frame.note_navigation(frame["id"])
        if frame["id"] == self.target.id:
            self.url = frame["url"] + frame.get("urlFragment", "")
            self._documents += 1
            self._is_parsed = False

    def _on_address(self, event: Params) -> None:
        if event["frameId"] == self.target.id:
            self.url = event["url"]

    def _on_parsed(self, event: Params) -> None:
        if event.get("frameId", self.target.id) == self.target.id:
            self._is_parsed = True
            self._changed.set()
