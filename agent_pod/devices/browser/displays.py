"""Puts each window of the headless shell on a display of its own size.

A page that goes full screen fills its window's display. On one of another size its screenshots would be cut, and a
frame on demand that is under way while the window is resized would never end.
"""

import asyncio
from contextlib import nullcontext, suppress

from agent_pod.devices.browser.cdp import CdpError, CdpSession
from agent_pod.devices.browser.switches import SCALE

DISTANCE = 12000  # Between the left edges of two displays, in pixels. No phone or tablet is as wide.


class Displays:
    """The displays of one browser, whose runs may each have another size."""

    def __init__(self, browser: CdpSession, frame_turn: asyncio.Lock | None) -> None:
        self._browser = browser
        self._lefts: dict[tuple[int, int], int] = {}
        self._frame_turn = frame_turn or nullcontext()
        self._adding = asyncio.Lock()

    async def place(self, tab_id: str, size: tuple[int, int]) -> None:
        """Move and size a tab's window. That fails if it is full screen or closed, or if Chromium is too old."""
        with suppress(CdpError):
            left = await self._left_of(size)
            window = await self._browser.send("Browser.getWindowForTarget", {"targetId": tab_id})
            bounds = {"left": left, "top": 0, "width": size[0], "height": size[1]}
            async with self._frame_turn:
                await self._browser.send("Browser.setWindowBounds", {"windowId": window["windowId"], "bounds": bounds})

    async def _left_of(self, size: tuple[int, int]) -> int:
        async with self._adding:
            if size not in self._lefts:
                place = {"left": DISTANCE * (len(self._lefts) + 1), "top": 0, "devicePixelRatio": SCALE}
                pixels = {"width": int(size[0] * SCALE), "height": int(size[1] * SCALE)}
                added = await self._browser.send("Emulation.addScreen", place | pixels)
                self._lefts[size] = added["screenInfo"]["left"]
            return self._lefts[size]
