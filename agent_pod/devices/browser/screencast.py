"""Live frames of the tab in front. Chromium sends one when the page changes, so a still page costs nothing."""

import asyncio
import base64
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from typing import Any

from agent_pod.devices.browser.cdp import CdpError, CdpSession
from agent_pod.devices.browser.dialogs import BrowserDialog
from agent_pod.devices.browser.tab import Tab
from agent_pod.devices.browser.tabs import Tabs
from protocol.device import LiveFrame

FRAMES_A_SECOND = 20
_TICK_SECONDS = 0.1
_ANSWER_SECONDS = 2
_OPTIONS = {"format": "jpeg", "quality": 75, "maxWidth": 1400, "maxHeight": 1400}


async def watch(
    tabs: Tabs, dialog_on_top: Callable[[], Awaitable[BrowserDialog | None]]
) -> AsyncGenerator[LiveFrame, None]:
    shown: LiveFrame | None = None
    drawn: object = None
    async with aclosing(_Screencast()) as cast:
        while True:
            frame = shown
            if (dialog := await dialog_on_top()) is None:
                # While a page is between documents, closing or hung, the last picture stays.
                with suppress(CdpError, TimeoutError):
                    async with asyncio.timeout(_ANSWER_SECONDS):
                        frame = await cast.next(tabs.in_front) if tabs.in_front else shown
                drawn = None
            elif drawn != (drawn := (dialog, dialog.state)):
                screen = await asyncio.to_thread(dialog.screen)
                frame = LiveFrame(screen.image or b"", screen.width, screen.height)
            if frame and frame != shown:
                yield (shown := frame)
            await asyncio.sleep(1 / FRAMES_A_SECOND)


class _Screencast:
    """On a session of its own, so that the run's commands never wait behind ours."""

    def __init__(self) -> None:
        self._tab: Tab | None = None
        self._restart = False
        self._session: CdpSession | None = None
        self._events: list[dict[str, Any]] = []
        self._arrived = asyncio.Event()
        self._frame: LiveFrame | None = None
        self._may_be_stale = False

    async def next(self, tab: Tab) -> LiveFrame | None:
        """The newest frame, after a short wait for a new one."""
        tab.keep_active()
        if tab is not self._tab or self._restart:
            await self.aclose()
            self._restart = True  # Until the cast has begun.
            self._session = await tab.new_session()
            self._tab = tab
            self._session.on("Page.screencastFrame", self._on_frame)
            await self._session.send("Page.startScreencast", _OPTIONS)
            self._restart = False
        assert self._session
        with suppress(TimeoutError):
            async with asyncio.timeout(_TICK_SECONDS):
                await self._arrived.wait()
        events = self._events
        self._events = []
        self._arrived.clear()
        if events:
            self._frame = _read(events[-1])
            # With several frames unanswered Chromium drops the next, which may be an animation's last.
            self._may_be_stale |= len(events) > 1
            for event in events:
                await self._session.send("Page.screencastFrameAck", {"sessionId": event["sessionId"]})
        elif self._may_be_stale:
            self._may_be_stale = False
            self._restart = True  # A new cast begins with the page as it is.
        return self._frame

    async def aclose(self) -> None:
        if self._tab and self._session:
            self._session.off("Page.screencastFrame", self._on_frame)
            self._tab.detach(self._session)
        self._session = None
        self._tab = None
        self._events = []

    def _on_frame(self, event: dict[str, Any]) -> None:
        self._events.append(event)
        self._arrived.set()


def _read(event: dict[str, Any]) -> LiveFrame:
    """A page with no viewport tag is laid out wide and shrunk, and touches are in its own pixels."""
    about = event["metadata"]
    width, height = (round(about[side] / (about["pageScaleFactor"] or 1)) for side in ("deviceWidth", "deviceHeight"))
    return LiveFrame(base64.b64decode(event["data"]), width, height)
