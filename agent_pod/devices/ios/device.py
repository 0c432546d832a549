"""The `Device` for iOS: turns actions into WebDriverAgent commands, and reports screens."""

import asyncio
import base64
import binascii
import io
import re
from collections.abc import AsyncGenerator
from dataclasses import replace
from time import monotonic
from typing import Any, assert_never

from PIL import Image

from agent_pod.devices.ios import gestures
from agent_pod.devices.ios.apps import SAFARI, SPRINGBOARD, IosApps
from agent_pod.devices.ios.wda import WdaClient, WdaError, required_field
from agent_pod.devices.screenshot_stream import ScreenshotStream
from agent_pod.screen.ios import parse_ios
from agent_pod.screen.keyboard import clear_of_keyboard, keyboard_top
from agent_pod.screen.signature import signature
from protocol import actions as act
from protocol.device import DeviceInfo, DeviceSetup, DrainedLogs, LiveFrame
from protocol.errors import BadInput, DeviceError
from protocol.screen import Interruption, Notice, Point, Rect, Screen

SETTLE_SECONDS = 2
MAX_READ_ATTEMPTS = 4
MIN_KEYS_PER_SECOND = 10  # For the timeout. WebDriverAgent aims for 60.
_TYPED_KEYS = {"enter": "\n", "search": "\n", "tab": "\t", "backspace": "\b", "space": " "}
_SAFARI_ERROR = re.compile(r"(?i)safari can(not|.t) open the page")
NO_GRANTS = "iOS cannot grant permissions ahead. If the app asks, tap the alert's button."
_UPSIDE_DOWN = {
    "portrait": "UIA_DEVICE_ORIENTATION_PORTRAIT_UPSIDEDOWN",
    "landscape": "UIA_DEVICE_ORIENTATION_LANDSCAPERIGHT",
}
_BUTTONS = {"volume_up": "volumeUp", "volume_down": "volumeDown"}


class IosDevice:
    """An iPhone or iPad, prepared for one run."""

    def __init__(self, wda: WdaClient, setup: DeviceSetup, info: DeviceInfo, notices: list[Notice]) -> None:
        self.info = info
        self.location_simulated = False  # A simulated location is in force.
        self.orientation_before: str | None = None  # Set once a step has turned the device.
        self._wda = wda
        self._apps = IosApps(wda, setup)
        self._notices = notices
        self._renewals = wda.session_renewals
        self._acted = True
        self._last: Screen | None = None
        self._measured: Screen | None = None  # A screenshot is in pixels; only a source tells the size in points.
        self._screenshots = ScreenshotStream(self._screenshot_only)

    def watch(self) -> AsyncGenerator[LiveFrame, None]:
        return self._screenshots.watch()

    async def observe(self) -> Screen:
        with self._screenshots.paused():
            return self._screenshots.publish(await self._observe())

    async def _observe(self) -> Screen:
        source, screen = await self._read()
        deadline = monotonic() + SETTLE_SECONDS
        while self._acted and monotonic() < deadline:
            before = signature(screen)
            await asyncio.sleep(0.05)
            source, screen = await self._read()
            if signature(screen) == before:
                break
        self._acted = False
        # The agent serves one request at a time, so nothing is gained by asking side by side.
        image = await self._image()
        focus = await self._focus() if any(element.role == "field" for element in screen.elements) else None
        screen = await asyncio.to_thread(parse_ios, source, focus, image)
        foreground = required_field(await self._wda.command("GET", "/wda/activeAppInfo"), "bundleId", str)
        interruption = _interruption(screen, source, foreground) or screen.interruption
        notices = await self._new_notices(foreground)
        self._last = replace(screen, foreground=foreground, notices=notices, interruption=interruption)
        return self._last

    async def drain(self) -> DrainedLogs:
        return DrainedLogs(await self._new_notices())

    async def perform(self, action: act.Action) -> None:
        with self._screenshots.paused():
            await self._perform(action)

    async def _perform(self, action: act.Action) -> None:
        self._acted = True
        match action:
            case act.Tap(point):
                await self._touch("/wda/tap", point)
            case act.DoubleTap(point):
                await self._touch("/wda/doubleTap", point)
            case act.LongPress(point, seconds=seconds):
                await self._touch("/wda/touchAndHold", point, duration=seconds or 1)
            case act.Pinch(area, zoom_in):
                await self._swipe(gestures.pinch(clear_of_keyboard(area, await self._last_screen()), zoom_in))
            case act.Rotate():
                await self._rotate(action)
            case act.Hover() | act.ChooseFile() | act.SelectAll() | act.Reload():
                remedy = "Use the app's own controls."
                raise DeviceError("iOS cannot hover, upload, select all text or reload.", remedy, cause="unsupported")
            case act.SetOnline() | act.SetClock() | act.SetPermission():
                remedy = "Set it on the phone before the run."
                raise DeviceError("iOS cannot set the network, the clock or a permission.", remedy, cause="unsupported")
            case act.SetPermissions(granted) if all(allowed for _, allowed in granted):
                self._notices.append(Notice("device", NO_GRANTS))
            case act.SetPermissions() | act.SetMode() | act.AddMedia():
                message = "iOS cannot deny a permission, switch dark or airplane mode, or add to the gallery."
                raise DeviceError(message, "Do it on the phone before the run.", cause="unsupported")
            case act.Swipe(start, end, duration_ms):
                await self._swipe(gestures.swipe(start, end, duration_ms), duration_ms / 1000)
            case act.Drag(start, end):
                await self._swipe(gestures.swipe(start, end, 600, hold_ms=1000, rest_ms=300))
            case act.Scroll(direction, area):
                await self._swipe(gestures.scroll(direction, clear_of_keyboard(area, await self._last_screen())))
            case act.ScrollIntoView(element):
                for swipe in gestures.reveal(element, await self._last_screen()):
                    await self._swipe(swipe)
            case act.PullToRefresh(area):
                await self._swipe(gestures.pull_to_refresh(clear_of_keyboard(area, await self._last_screen())))
            case act.TypeText(text, replacing):
                await self._type(text, replacing)
            case act.PressKey(key):
                await self._press(key)
            case act.DismissKeyboard():
                await self._dismiss_keyboard()
            case act.Launch():
                self._notices += await self._apps.new_crashes()  # After a restart, an earlier crash could not be seen.
                await self._apps.launch(action)
            case act.StopApp(app) | act.KillApp(app):
                self._notices += await self._apps.new_crashes()
                await self._apps.stop(app)
            case act.OpenUrl(url):
                self._notices += await self._apps.new_crashes()
                await self._apps.open_url(url)
            case act.ClearState():
                remedy = "Reinstall the app before the run, or give it a launch argument that resets it."
                raise DeviceError("WebDriverAgent cannot clear an app's data.", remedy, cause="unsupported")
            case act.SetLocation(latitude, longitude):
                self.location_simulated = True
                await self._wda.command(
                    "POST", "/wda/simulatedLocation", {"latitude": latitude, "longitude": longitude}
                )
            case _:
                assert_never(action)

    async def _read(self) -> tuple[bytes, Screen]:
        """Fetch and parse the source, with retries: while apps switch, there may be none, or one of no size."""
        for _ in range(MAX_READ_ATTEMPTS):
            try:
                source = str(await self._wda.command("GET", "/source?format=xml")).encode(errors="replace")
                return source, parse_ios(source)
            except (WdaError, BadInput) as error:
                problem = error.message
            await asyncio.sleep(0.25)
        raise DeviceError(f"The screen cannot be read. {problem}", "Unlock the phone, or restart WebDriverAgent.")

    async def _last_screen(self) -> Screen:
        return self._last or (await self._read())[1]

    async def _image(self) -> bytes | None:
        try:
            return base64.b64decode(str(await self._wda.command("GET", "/screenshot") or "")) or None
        except (WdaError, binascii.Error):
            return None

    async def _screenshot_only(self) -> Screen:
        self._measured = seen = self._last or self._measured or await self._last_screen()
        # Outside the session, so that a watcher never renews it under the run.
        try:
            image = base64.b64decode(str(await self._wda.call("GET", "/screenshot") or ""))
            width, height = Image.open(io.BytesIO(image)).size
        except (WdaError, binascii.Error, OSError):
            return Screen(seen.width, seen.height, ())
        turned = (width > height) != (seen.width > seen.height)
        return Screen(*((seen.height, seen.width) if turned else (seen.width, seen.height)), (), image)

    async def _focused_element(self) -> str | None:
        try:
            return required_field(await self._wda.command("GET", "/element/active"), "ELEMENT", str)
        except WdaError as error:
            if error.error in ("no such element", "stale element reference"):
                return None
            raise

    async def _focus(self) -> Rect | None:
        if not (element := await self._focused_element()):
            return None
        try:
            frame = await self._wda.command("GET", f"/element/{element}/rect")
        except WdaError:
            return None  # The field went away in between.
        x, y, width, height = (round(frame[name]) for name in ("x", "y", "width", "height"))
        return Rect(x, y, x + width, y + height)

    async def _new_notices(self, foreground: str = "") -> tuple[Notice, ...]:
        self._notices += await self._apps.new_crashes(foreground)
        if self._wda.session_renewals > self._renewals:
            self._renewals = self._wda.session_renewals
            text = "WebDriverAgent's session ended and was opened again. Is another client using the phone?"
            self._notices.append(Notice("device", text))
        notices = tuple(self._notices)
        self._notices = []
        return notices

    async def _touch(self, route: str, point: Point, **more: Any) -> None:
        timeout = self._wda.timeout + more.get("duration", 0)
        await self._wda.command("POST", route, {"x": point.x, "y": point.y, **more}, timeout=timeout)

    async def _rotate(self, action: act.Rotate) -> None:
        orientation = action.orientation
        name = _UPSIDE_DOWN[orientation] if action.upside_down else orientation.upper()
        self.orientation_before = self.orientation_before or await self._wda.call("GET", "/orientation")
        try:
            await self._wda.call("POST", "/orientation", {"orientation": name})
        except WdaError:  # An app may be locked upright by design.
            self._notices.append(Notice("device", f"iOS would not change the rotation to {orientation}."))

    async def _swipe(self, swipe: gestures.PointerActions, seconds: float = 2) -> None:
        await self._wda.command("POST", "/actions", swipe, timeout=self._wda.timeout + seconds)

    async def _type(self, text: str, replacing: bool = False) -> None:
        # Keys sent with no field in focus vanish, and the agent reports success.
        if not (element := await self._focused_element()):
            raise DeviceError("No field has the keyboard's focus.", "Tap the field first.", cause="unsupported")
        if replacing:
            await self._wda.command("POST", f"/element/{element}/clear", {})
        if text:
            timeout = self._wda.timeout + len(text) / MIN_KEYS_PER_SECOND
            await self._wda.command("POST", "/wda/keys", {"value": [text]}, timeout=timeout)

    async def _press(self, key: act.KeyName) -> None:
        if key in _TYPED_KEYS:
            await self._type(_TYPED_KEYS[key])
        elif key == "home":
            await self._wda.call("POST", "/wda/homescreen", {})
        elif key == "back":
            await self._swipe(gestures.back(await self._last_screen()))
        elif key in _BUTTONS:
            try:
                await self._wda.command("POST", "/wda/pressButton", {"name": _BUTTONS[key]})
            except WdaError:
                remedy = "A simulator has none: use a real phone."
                raise DeviceError("This device has no volume buttons.", remedy, cause="unsupported") from None
        else:
            remedy = "Tap the control on screen that does the same."
            raise DeviceError(f"iOS has no {key.replace('_', ' ')} key.", remedy, cause="unsupported")

    async def _dismiss_keyboard(self) -> None:
        """Hide the keyboard, but never with the Return key, which would submit the form."""
        _, screen = await self._read()
        if not screen.keyboard:
            return
        top = keyboard_top(screen)
        for element in screen.elements:
            # The bar that Safari and many apps put on top of the keys.
            on_bar = top - 60 <= element.bounds.centre.y < top
            if on_bar and element.role == "button" and element.text == "Done" and element.point:
                await self._touch("/wda/tap", element.point)
                return
        try:
            await self._wda.command("POST", "/wda/keyboard/dismiss", {"keyNames": ["Hide keyboard"]})
        except WdaError:
            remedy = "Press Enter, or tap outside the field, as the app's users do."
            raise DeviceError("This keyboard has no key that only hides it.", remedy, cause="unsupported") from None


def _interruption(screen: Screen, source: bytes, foreground: str) -> Interruption | None:
    """Find an alert of iOS's own, such as a request for a permission, or Safari's error page."""
    texts = [element.text for element in screen.visible if element.text]
    if foreground == SPRINGBOARD and b"<XCUIElementTypeAlert" in source:
        return Interruption(f'iOS shows the alert "{next(iter(texts), "")}"')
    if foreground == SAFARI and any(map(_SAFARI_ERROR.match, texts)):
        return Interruption("Safari shows its own error page", "unreachable")
    return None
