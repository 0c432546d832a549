"""Polls an Android driver until the screen is stable, and builds the `Screen`."""

import asyncio
import re
import time
from dataclasses import replace
from functools import partial

from agent_pod.devices.android import screenshots
from agent_pod.devices.android.adb_connection import AdbConnection
from agent_pod.devices.android.apps import foreground_activity
from agent_pod.devices.android.audit_source import AndroidAuditSource
from agent_pod.devices.android.driver import AndroidDriver, RawCapture
from agent_pod.devices.android.driver_selector import DriverSelector
from agent_pod.devices.android.dumpsys import DisplaySize, parse_secure_window
from agent_pod.devices.android.intents import package_of
from agent_pod.devices.android.logcat import Logcat
from agent_pod.devices.android.web_views import WebViews
from agent_pod.screen.android import RunContext, parse_android
from agent_pod.screen.android_web_views import WebPage, add_pages
from agent_pod.screen.signature import signature
from protocol.errors import BadInput
from protocol.screen import Element, Interruption, Notice, Rect, Screen
from protocol.screen_source import HierarchySource

REACT_SECONDS = 0.6  # How long to wait for an action to change the screen.
SETTLE_SECONDS = 2.0  # How long to wait for a changing screen to become stable.
_RESETTLE_SECONDS = 0.5  # The same, for one that changes with no action.
_POLL_SECONDS = 0.05  # Two equal dumps show stability only if they are a few frames apart.
# A policy of the phone's owner, or an emulator's graphics, can do that to a working app.
_BLACK_SCREENSHOT = Interruption("the screenshot is black, though the hierarchy has text and no window is protected")
_NO_DOM = "the DOM of a WebView is unknown"


class AndroidScreenReader:
    """Reads stable screens, and collects the toasts shown since the last action."""

    def __init__(
        self,
        adb: AdbConnection,
        drivers: DriverSelector,
        log: Logcat,
        display_size: DisplaySize,
        use_ocr: bool,
        web_views: WebViews | None,
    ) -> None:
        self.latest: Screen | None = None  # The last screen, unless something has been done since.
        self.typed: set[str] = set()
        self._adb = adb
        self._use_ocr = use_ocr
        self._web_views = web_views
        self._pages: list[WebPage] = []  # Those of the last capture.
        self._why_no_page = ""  # Empty if the last capture has no WebView to read.
        self._protected = False  # Android has said so since the last action.
        self._drivers = drivers
        self._log = log
        self._display_size = display_size
        self._foreground = _ForegroundTracker(adb, log)
        self._audit_source = AndroidAuditSource(adb, drivers)
        self._acted = False
        self._reacts_until = 0.0
        self._signature = ""
        self._size = display_size.logical
        self._parsed: dict[bool, tuple[object, Screen]] = {}  # The last with an image, and the last without.
        self._toast: str | None = None  # The server repeats it until the next action.
        self._toasts: list[Notice] = []

    def note_action(self) -> None:
        self.latest = None
        self._protected = False
        self._acted = True
        self._reacts_until = time.monotonic() + REACT_SECONDS

    async def wait_for_reaction(self) -> None:
        await asyncio.sleep(self._reacts_until - time.monotonic())

    def window_changed(self) -> None:
        self._foreground.forget()

    async def clear_toasts(self) -> None:
        await self._drivers.if_u2(lambda u2: u2.clear_toast())
        self._toast = None
        self._toasts = []

    def add_toast(self, toast: str | None) -> None:
        if toast and toast != self._toast:
            self._toast = toast
            self._toasts.append(Notice("toast", toast))

    def new_toasts(self) -> list[Notice]:
        new = self._toasts
        self._toasts = []
        return new

    async def current(self) -> Screen:
        return self.latest or await self.read_stable()

    async def has_changed(self) -> bool:
        before = self._signature
        await self.read_stable()
        return self._signature != before or bool(self._toasts)

    async def read_stable(self) -> Screen:
        before = self._signature
        reacted = not self._acted
        deadline = time.monotonic() + (SETTLE_SECONDS if self._acted else _RESETTLE_SECONDS)
        previous = None if self._acted else before
        while True:
            began = time.monotonic()
            reacted = reacted or began > self._reacts_until
            may_be_last = reacted and previous is not None  # Otherwise an image would be wasted.
            capture = await self._drivers.use(partial(_capture, may_be_last))
            self.add_toast(capture.toast)
            image = capture.image if capture.image and screenshots.is_valid_image(capture.image) else None
            if may_be_last or capture.foreground is not None:
                self._size = screenshots.screen_size(image, capture.xml, self._display_size)
            if self._web_views:
                self._pages, self._why_no_page = await self._web_views.read(capture.xml)
            screen = await asyncio.to_thread(self._read, capture, None)
            now = signature(screen)
            reacted = reacted or now != before or bool(self._toasts) or self._log.failed
            if capture.foreground is not None:  # The stock dumper has itself waited for a quiet second.
                if reacted or time.monotonic() > self._reacts_until:
                    break
            else:
                self._foreground.update(capture.xml)
                # A blank window is usually one that has yet to draw.
                if may_be_last and ((now == previous and screen.visible) or time.monotonic() > deadline):
                    break
            previous = now
            await asyncio.sleep(began + _POLL_SECONDS - time.monotonic())
        if image:
            screen = await self._with_image(screen, capture, image)
        if screen.interruption and screen.interruption.reason.startswith(_NO_DOM):
            self._drivers.warn(
                f"A WebView's DOM was not read: {self._why_no_page}. Only its accessibility tree is read."
            )
        front = await self._foreground.name() if capture.foreground is None else capture.foreground
        self.latest = replace(screen, foreground=front)
        self._signature = now
        self._acted = False
        return self.latest

    async def screenshot_only(self) -> Screen:
        """Return a screen with an image and no elements, for the live view. It changes no state of the run."""
        u2 = self._drivers.u2
        image = (await u2.screenshot() if u2 else None) or await self._drivers.shell.screenshot()
        if image is None or not screenshots.is_valid_image(image):
            return Screen(*self._size, ())
        return Screen(*screenshots.screen_size(image, b"", self._display_size), (), image)

    async def _with_image(self, screen: Screen, capture: RawCapture, image: bytes) -> Screen:
        """Read the capture again, against its screenshot. That of a protected window is dropped."""
        if not await asyncio.to_thread(screenshots.has_black_text, image, screen):
            return await asyncio.to_thread(self._read, capture, image)
        if not self._protected:
            self._protected = parse_secure_window(await self._adb.run("dumpsys", "window", "windows")) is not False
        if self._protected:
            return screen
        checked = await asyncio.to_thread(self._read, capture, image)
        if screen.visible and screenshots.is_all_black(image, screen):
            return replace(checked, interruption=checked.interruption or _BLACK_SCREENSHOT)
        return checked

    def _read(self, capture: RawCapture, image: bytes | None) -> Screen:
        screen = self._parse(capture, image)
        if self._web_views and self._why_no_page and not screen.unreadable:
            screen, complete = add_pages(screen, capture.xml, self._web_views.package, self._pages)
            if not (complete or screen.interruption):
                screen = replace(screen, interruption=Interruption(f"{_NO_DOM}, because {self._why_no_page}"))
        if capture.keyboard:
            screen = replace(screen, keyboard=True)
        if not screen.unreadable:
            source = HierarchySource(
                capture.xml, self._audit_source.dpi, self._audit_source.photograph, capture.keyboard_area
            )
            screen = replace(screen, source=source)
        if keys := capture.keyboard_area:
            elements, regions = (
                tuple(_cover_by_keyboard(keys, e) for e in each) for each in (screen.elements, screen.regions)
            )
            screen = replace(screen, elements=elements, regions=regions)
        return screen

    def _parse(self, capture: RawCapture, image: bytes | None) -> Screen:
        if capture.unreadable:
            return Screen(*self._size, (), image, unreadable=capture.unreadable)
        run = RunContext(image, self._use_ocr, frozenset(self.typed), self._log.app_has_notified)
        key = (capture.xml, self._size, run)
        parsed = self._parsed.get(bool(image))
        if parsed is None or parsed[0] != key:
            try:
                parsed = self._parsed[bool(image)] = key, parse_android(capture.xml, self._size, run)
            except BadInput as error:
                return Screen(*self._size, (), image, unreadable=error.message.rstrip("."))
        return parsed[1]


class _ForegroundTracker:
    """Tracks the activity in front. Dumps do not name it, and `dumpsys` starts a process, so the log is preferred."""

    def __init__(self, adb: AdbConnection, log: Logcat) -> None:
        self._adb = adb
        self._log = log
        self._name = ""
        self._window: object = None
        self._resume_count = 0
        self._request: asyncio.Task[str] | None = None

    def forget(self) -> None:
        self._window = None

    def update(self, xml: bytes) -> None:
        """Start a `dumpsys` request if one is needed, so that it overlaps the next capture."""
        packages = set(re.findall(rb' package="([^"]*)"', xml))
        # Android logs each change of activity. On a device that does not, other view ids are the only sign of one.
        window = packages if self._log.resume_count else (packages, set(re.findall(rb' resource-id="([^"]*)"', xml)))
        logged = self._log.resume_count != self._resume_count and package_of(self._log.resumed).encode() in packages
        if logged:
            self._name, self._resume_count, self._request = self._log.resumed, self._log.resume_count, None
        elif window != self._window and not self._same_activity(packages):
            self._request = asyncio.create_task(foreground_activity(self._adb))
            self._request.add_done_callback(lambda task: task.cancelled() or task.exception())  # It may go unawaited.
        self._window = window

    async def name(self) -> str:
        request = self._request
        self._request = None
        if request:
            self._name = await request
        return self._name

    def _same_activity(self, packages: set[bytes]) -> bool:
        """Return whether only a window such as the keyboard came or went: same app, and no new activity logged."""
        quiet = self._window is not None and 0 < self._log.resume_count == self._resume_count
        return quiet and package_of(self._name).encode() in packages


async def _capture(with_image: bool, driver: AndroidDriver) -> RawCapture:
    return await driver.capture(with_image)


def _cover_by_keyboard(keys: Rect, element: Element) -> Element:
    """Mark an element under the keyboard. A stock dump omits the keyboard, so a tap there would press a key."""
    if element.bounds.intersection(keys) == element.bounds:
        return replace(element, point=None, sight="covered", covered_by="the keyboard")
    if element.point and keys.contains(element.point):
        return replace(element, point=None, covered_by="the keyboard")
    return element
