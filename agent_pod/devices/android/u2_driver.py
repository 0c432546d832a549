"""The fast path: screens and input through uiautomator2's server, with no process started for a step."""

import asyncio
import base64
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any

from agent_pod.devices.android import keys
from agent_pod.devices.android.adb_connection import ConnectionDropped, DeviceTimeout, interrupted_action_error
from agent_pod.devices.android.driver import RawCapture
from agent_pod.devices.android.settings import ALLOW_CONTROL_REMEDY
from agent_pod.devices.android.shell_driver import ShellDriver
from agent_pod.devices.android.u2_server import U2CallFailed, U2Server, U2Unavailable
from agent_pod.devices.shield import run_to_completion
from agent_pod.screen.xml_parser import MAX_DEPTH
from protocol.errors import DeviceError
from protocol.screen import Element, Point

_RpcCall = tuple[Any, ...]
# The server truncates a deep tree silently. Asking for one level more than our parser takes makes that an error.
_DUMP = ("dumpWindowHierarchy", False, MAX_DEPTH + 1)
_SCREENSHOT = ("takeScreenshot", 1, 80)
_STEP_MS = 5
_TAP_MS = 50
_MAX_CLICK_MS = 5000  # The server answers only when the finger has lifted, so a longer press takes two calls.
_DOWN, _UP = 0, 1
_ANY_VIEW = {"mask": 0, "childOrSibling": [], "childOrSiblingSelector": []}  # Required, and never looked for.
_MAX_KEYSTROKES = 80  # Each key is a round trip, so longer text is pasted.
_MAX_RESTARTS = 2
FRESH_CAPTURE_SECONDS = 0.25  # For so long, a capture shows that the server is up and holds no toast.


class U2Driver:
    """The `AndroidDriver` that calls uiautomator2's server, and restarts it if it dies."""

    def __init__(self, server: U2Server, shell: ShellDriver, warn: Callable[[str], None]) -> None:
        self.saw_all_toasts = True  # False if the server has been down since the last action.
        self._server = server
        self._shell = shell
        self._warn = warn
        self._clipboard: str | None = None  # What it held before the first paste.
        self._no_toast_until = 0.0

    async def clear_toast(self) -> None:
        """Clear the last toast, which the server keeps for ever. This also checks the server just before an input.

        It takes no round trip if a capture has just found no toast.
        """
        if monotonic() > self._no_toast_until:
            await self._query(("clearLastToast",))
        self._no_toast_until = 0.0
        self.saw_all_toasts = True

    async def last_toast(self) -> str | None:
        self._no_toast_until = 0.0
        return _text((await self._query(("getLastToast",)))[0])

    async def capture(self, with_image: bool) -> RawCapture:
        calls: list[_RpcCall] = [_DUMP, ("getLastToast",)]
        if with_image:
            calls.append(_SCREENSHOT)
        xml, toast, *screenshots = await self._query(*calls)
        for _ in range(2):
            if "<node" not in (_text(xml) or ""):  # It does not wait for a window, so between two it finds none.
                [xml] = await self._query(_DUMP)
        self._no_toast_until = monotonic() + FRESH_CAPTURE_SECONDS if toast is None else 0.0
        image = None
        if with_image:
            image = base64.b64decode(encoded) if (encoded := _text(screenshots[0])) else await self._shell.screenshot()
        if isinstance(xml, U2CallFailed):
            return RawCapture(unreadable=f"the dump failed with {xml}", image=image, toast=_text(toast))
        return RawCapture((xml or "").encode(errors="replace"), image=image, toast=_text(toast))

    async def screenshot(self) -> bytes | None:
        """Take a screenshot for the live view. It never restarts the server, which would disturb the run."""
        with suppress(ConnectionDropped, U2CallFailed, DeviceTimeout):
            return base64.b64decode(_text(await self._server.call(*_SCREENSHOT)) or "") or None
        return None

    async def tap(self, point: Point) -> bool:
        return await self._act("click", *point, _TAP_MS)

    async def double_tap(self, point: Point) -> bool:
        first = await self.tap(point)
        await asyncio.sleep(0.05)  # Android wants 40 to 300 ms between the two.
        return await self.tap(point) and first

    async def long_press(self, point: Point, duration_ms: int) -> bool:
        if duration_ms <= _MAX_CLICK_MS:
            return await self._act("click", *point, duration_ms)
        pressed = await self._act("injectInputEvent", _DOWN, *point, 0)
        try:
            await asyncio.sleep(duration_ms / 1000)
        finally:
            lifted = await run_to_completion(self._act("injectInputEvent", _UP, *point, 0))
        return pressed and lifted

    async def pinch(self, first: tuple[Point, Point], second: tuple[Point, Point]) -> bool:
        points = (point._asdict() for point in (first[0], second[0], first[1], second[1]))
        return await self._act("gesture", _ANY_VIEW, *points, 40)

    async def select_all(self) -> bool:
        return await self._act("pressKeyCode", keys.LETTER_A, keys.META_CTRL)

    async def swipe(self, start: Point, end: Point, duration_ms: int) -> bool:
        # A step sleeps 5 ms and then waits for its event to be handled, which about doubles it.
        return await self._act("swipe", *start, *end, max(2, duration_ms // (2 * _STEP_MS)))

    async def scroll(self, start: Point, end: Point) -> bool:
        # The second leg goes nowhere: the finger rests, and has no speed left when it lifts.
        return await self._act("swipePoints", [*start, *end, *end], 25)

    async def drag(self, start: Point, end: Point) -> bool:
        return await self._act("drag", *start, *end, 60)

    async def press_key(self, code: int) -> bool:
        return await self._act("pressKeyCode", code)

    async def type_text(self, text: str, replace: bool, field: Element | None) -> bool:
        """Type with keys if possible. Pasting shows Android's clipboard preview, and fills only one box of a code."""
        keystrokes = keys.keystrokes(text) if len(text) <= _MAX_KEYSTROKES else None
        if keystrokes is None:
            await self._copy(text)
        if field is None or field.value or field.password:
            if replace:  # The server's own clearInputText and pasteClipboard throw on the newest Android.
                await self.select_all()
                await self._act("pressKeyCode", keys.KEY_CODES["backspace"])
            else:
                await self._act("pressKeyCode", keys.MOVE_END)
                await self._act("pressKeyCode", keys.MOVE_END, keys.META_CTRL)
        if keystrokes is None:
            return await self._act("pressKeyCode", keys.LETTER_V, keys.META_CTRL)
        return all([await self._act("pressKeyCode", *keystroke) for keystroke in keystrokes])

    async def restore_clipboard(self) -> None:
        """Put the clipboard's text back. Call it after the run: an app handles a paste asynchronously."""
        if self._clipboard is not None:
            with suppress(ConnectionDropped, U2CallFailed):
                await self._server.call("setClipboard", None, self._clipboard)

    async def _copy(self, text: str) -> None:
        if self._clipboard is None:
            self._clipboard = _text((await self._query(("getClipboard",)))[0]) or ""
        await self._query(("setClipboard", None, text))
        if await self._query(("getClipboard",)) != [text]:
            raise DeviceError(
                "This text has to be pasted, and the device does not let adb use its clipboard.",
                f"Type at most {_MAX_KEYSTROKES} printable ASCII characters in a step, or use another device.",
                cause="unsupported",
            )

    async def _query(self, *calls: _RpcCall) -> list[Any]:
        """Make calls that are safe to repeat, concurrently. A call that throws gives its `U2CallFailed`."""
        for restarts in range(_MAX_RESTARTS + 1):
            if restarts:
                self.saw_all_toasts = False
                await self._server.restart()
                self._warn("uiautomator2's server stopped and was restarted. A toast may have gone unseen.")
            answers = await asyncio.gather(*(self._server.call(*call) for call in calls), return_exceptions=True)
            for answer in answers:
                if isinstance(answer, BaseException) and not isinstance(
                    answer, ConnectionDropped | DeviceTimeout | U2CallFailed
                ):
                    raise answer
            if not any(isinstance(answer, ConnectionDropped | DeviceTimeout) for answer in answers):
                return answers
        raise U2Unavailable("its server keeps stopping")

    async def _act(self, method: str, *params: object) -> bool:
        self._no_toast_until = 0.0
        try:
            return await self._server.call(method, *params) is not False
        except ConnectionDropped as error:
            raise interrupted_action_error() from error
        except U2CallFailed as error:
            remedy = ALLOW_CONTROL_REMEDY if error.denied else "Try ANDROID_FAST_PATH=0."
            raise DeviceError(f"The device refused {method} with {error}.", remedy, cause="unsupported") from error


def _text(answer: object) -> str | None:
    return answer if isinstance(answer, str) else None
