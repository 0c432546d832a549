"""Seeing and touching through uiautomator2's server, with no process started for a step."""

import asyncio
import base64
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from agent_pod.devices.android import keys
from agent_pod.devices.android.driver import LONG_PRESS_MS, Capture
from agent_pod.devices.android.link import Dropped, TooSlow, maybe_delivered
from agent_pod.devices.android.settings import ALLOW_CONTROL
from agent_pod.devices.android.stock import StockDriver
from agent_pod.devices.android.u2 import CallFailed, NoFastPath, Server
from agent_pod.screen.markup import MAX_DEPTH
from protocol.errors import DeviceError
from protocol.screen import Element, Point

Call = tuple[Any, ...]
# The server cuts a tree short in silence. Past the depth that the reader takes, the reader says so.
_DUMP = ("dumpWindowHierarchy", False, MAX_DEPTH + 1)
_SCREENSHOT = ("takeScreenshot", 1, 80)
_STEP_MS = 5
_TAP_MS = 50
_MOST_KEYS = 80  # Each key is a round trip, so longer text is pasted.
_RESTARTS_IN_A_ROW = 2


class FastDriver:
    def __init__(self, server: Server, stock: StockDriver, remark: Callable[[str], None]) -> None:
        self.heard_all = True  # False if the server has been down since the last action, and may have missed a toast.
        self._server = server
        self._stock = stock
        self._remark = remark
        self._clipboard: str | None = None  # What it held before the first paste.

    async def forget_toast(self) -> None:
        """The server keeps the last toast for ever. This also proves it alive just ahead of a touch."""
        await self._ask(("clearLastToast",))
        self.heard_all = True

    async def toast(self) -> str | None:
        return _text((await self._ask(("getLastToast",)))[0])

    async def capture(self, with_image: bool) -> Capture:
        xml, toast, *shots = await self._ask(_DUMP, ("getLastToast",), *[_SCREENSHOT] * with_image)
        for _ in range(2):
            if "<node" not in (_text(xml) or ""):  # It does not wait for a window, so between two it finds none.
                [xml] = await self._ask(_DUMP)
        image = None
        if with_image:
            image = base64.b64decode(shot) if (shot := _text(shots[0])) else await self._stock.screenshot()
        if isinstance(xml, CallFailed):
            return Capture(unreadable=f"the dump failed with {xml}", image=image, toast=_text(toast))
        return Capture((xml or "").encode(errors="replace"), image=image, toast=_text(toast))

    async def screenshot(self) -> bytes | None:
        """For watchers, who must not restart the server under the run."""
        with suppress(Dropped, CallFailed, TooSlow):
            return base64.b64decode(_text(await self._server.call(*_SCREENSHOT)) or "") or None
        return None

    async def tap(self, point: Point) -> bool:
        return await self._act("click", *point, _TAP_MS)

    async def double_tap(self, point: Point) -> bool:
        first = await self.tap(point)
        await asyncio.sleep(0.05)  # Android wants 40 to 300 ms between the two.
        return await self.tap(point) and first

    async def long_press(self, point: Point) -> bool:
        return await self._act("click", *point, LONG_PRESS_MS)

    async def swipe(self, start: Point, end: Point, duration_ms: int) -> bool:
        # A step sleeps 5 ms and then waits for its event to be handled, which about doubles it.
        return await self._act("swipe", *start, *end, max(2, duration_ms // (2 * _STEP_MS)))

    async def slide(self, start: Point, end: Point) -> bool:
        # The second leg goes nowhere: the finger rests, and has no speed left when it lifts.
        return await self._act("swipePoints", [*start, *end, *end], 25)

    async def drag(self, start: Point, end: Point) -> bool:
        return await self._act("drag", *start, *end, 60)

    async def press(self, code: int) -> bool:
        return await self._act("pressKeyCode", code)

    async def type_text(self, text: str, replace: bool, field: Element | None) -> bool:
        """Keys where there are any: a paste shows Android's clipboard pop-up, and fills only one box of a code."""
        strokes = keys.strokes(text) if len(text) <= _MOST_KEYS else None
        if strokes is None:
            await self._copy(text)
        if field is None or field.value or field.password:
            if replace:
                await self._act("clearInputText")
            else:
                await self._act("pressKeyCode", keys.MOVE_END)
                await self._act("pressKeyCode", keys.MOVE_END, keys.META_CTRL)
        if strokes is None:
            return await self._act("pasteClipboard")
        return all([await self._act("pressKeyCode", *stroke) for stroke in strokes])

    async def restore_clipboard(self) -> None:
        """Not straight after the paste, which the app carries out in its own time."""
        if self._clipboard is not None:
            with suppress(Dropped, CallFailed):
                await self._server.call("setClipboard", None, self._clipboard)

    async def _copy(self, text: str) -> None:
        if self._clipboard is None:
            self._clipboard = _text((await self._ask(("getClipboard",)))[0]) or ""
        await self._ask(("setClipboard", None, text))
        if await self._ask(("getClipboard",)) != [text]:
            raise DeviceError(
                "This text has to be pasted, and the device does not let adb use its clipboard.",
                f"Type at most {_MOST_KEYS} printable ASCII characters in a step, or use another device.",
                cause="unsupported",
            )

    async def _ask(self, *calls: Call) -> list[Any]:
        """Calls that are safe to repeat, side by side. One that throws gives its `CallFailed`."""
        for restarts in range(_RESTARTS_IN_A_ROW + 1):
            if restarts:
                self.heard_all = False
                await self._server.restart()
                self._remark("uiautomator2's server stopped and was restarted. A toast may have gone unseen.")
            answers = await asyncio.gather(*(self._server.call(*call) for call in calls), return_exceptions=True)
            for answer in answers:
                if isinstance(answer, BaseException) and not isinstance(answer, Dropped | TooSlow | CallFailed):
                    raise answer
            if not any(isinstance(answer, Dropped | TooSlow) for answer in answers):
                return answers
        raise NoFastPath("its server keeps stopping")

    async def _act(self, method: str, *params: object) -> bool:
        try:
            return await self._server.call(method, *params) is not False
        except Dropped as error:
            raise maybe_delivered() from error
        except CallFailed as error:
            remedy = ALLOW_CONTROL if error.denied else "Try ANDROID_FAST_PATH=0."
            raise DeviceError(f"The device refused {method} with {error}.", remedy, cause="unsupported") from error


def _text(answer: object) -> str | None:
    return answer if isinstance(answer, str) else None
