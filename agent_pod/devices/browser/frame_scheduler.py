"""Drives the frames of a tab in the headless shell, which draws only when it is asked to.

Input, animations and `requestAnimationFrame` advance only with frames, so the tab in front gets 60 a second, as on a
screen. What Tapproof itself waits for gets its frame at once.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable
from contextlib import suppress
from time import monotonic
from typing import TypeVar

from agent_pod.devices.browser.cdp import CdpError, CdpSession, Params

FRAME_SECONDS = 1 / 60
QUICK_FRAME_SECONDS = 0.001
AT_REST_SECONDS = 0.1  # The next step usually comes sooner, and a frame between two steps would only be in its way.
IDLE_AFTER_SECONDS = 10  # A tab that draws nothing new and is not used for this long gets few frames.
IDLE_FRAME_SECONDS = 0.25
CLOSING_SECONDS = 0.2  # The frame of a tab that has closed may still be on its way.

T = TypeVar("T")


class FrameScheduler:
    """Asks for frames until its tab closes.

    All tabs of a browser share the `turn`, because Chromium's GPU process dies if the frames of two overlap.
    """

    def __init__(self, session: CdpSession, turn: asyncio.Lock) -> None:
        self._session = session
        self._turn = turn
        self._captures: deque[tuple[Params, asyncio.Future[str | None]]] = deque()
        self._in_front = False
        self._waiting = 0  # Callers of `hurry`.
        self._active_at = self._due = monotonic()
        self._changed = asyncio.Event()
        self._task = asyncio.create_task(self._run())
        session.on_close(self._changed.set)

    def show(self, in_front: bool) -> None:
        """As on a phone, a tab behind another is not drawn."""
        self._in_front = in_front
        self.keep_active()

    def keep_active(self) -> None:
        self._active_at = monotonic()
        self._due = min(self._due, self._active_at + FRAME_SECONDS)
        self._changed.set()

    def skip_frames(self) -> None:
        """The page has nothing under way, so it does not miss the next few frames."""
        self._due = monotonic() + AT_REST_SECONDS

    async def capture(self, options: Params) -> str | None:
        """Draw a frame, and return it in base64. A page that is only beginning to draw gives None."""
        if self._task.done():
            raise CdpError("The target has closed")
        image: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._captures.append((options, image))
        self.keep_active()
        return await image

    async def hurry(self, work: Awaitable[T]) -> T:
        """Await something that needs a frame, such as the answer to a touch."""
        self._waiting += 1
        self._due = monotonic() + QUICK_FRAME_SECONDS
        self.keep_active()
        try:
            return await work
        finally:
            self._waiting -= 1
            if not self._waiting:  # A screenshot usually follows, and a frame just ahead of it would hold it up.
                self._due = monotonic() + FRAME_SECONDS

    def _seconds_to_next_frame(self) -> float | None:
        if self._captures:
            return 0
        return self._due - monotonic() if self._waiting or self._in_front else None

    async def _run(self) -> None:
        while self._captures or not self._session.closed:
            wait = self._seconds_to_next_frame()
            if wait is None or wait > 0:
                self._changed.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait):
                        await self._changed.wait()
            else:
                async with self._turn:
                    await self._draw()

    async def _draw(self) -> None:
        options, image = self._captures.popleft() if self._captures else (None, None)
        idle = monotonic() - self._active_at > IDLE_AFTER_SECONDS
        self._due = monotonic() + (IDLE_FRAME_SECONDS if idle else FRAME_SECONDS)
        wanted = {"screenshot": options} if options else {}
        try:
            frame = await self._session.send("HeadlessExperimental.beginFrame", wanted)
        except CdpError as error:
            if image and not image.done():
                image.set_exception(error)
            if self._session.closed:
                await asyncio.sleep(CLOSING_SECONDS)
            return
        if frame["hasDamage"]:
            self.keep_active()
        if image and not image.done():
            image.set_result(frame.get("screenshotData"))
            self._due = monotonic() + FRAME_SECONDS
