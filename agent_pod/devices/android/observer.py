"""Turns captures into a settled `Screen`."""

import asyncio
import re
import time
from dataclasses import replace
from functools import partial

from agent_pod.devices.android import images
from agent_pod.devices.android.apps import foreground
from agent_pod.devices.android.details import Details
from agent_pod.devices.android.driver import Capture, Driver
from agent_pod.devices.android.dumpsys import Panel
from agent_pod.devices.android.intents import package_of
from agent_pod.devices.android.link import Link
from agent_pod.devices.android.logcat import Logcat
from agent_pod.devices.android.paths import Paths
from agent_pod.screen.android import read_android
from agent_pod.screen.signature import signature
from protocol.errors import BadInput
from protocol.screen import Element, Notice, Rect, Screen
from protocol.sources import Hierarchy

REACT_SECONDS = 0.6  # A screen still unchanged after so long is taken not to react.
SETTLE_SECONDS = 2.0  # A screen still changing after so long is given as it is.
_RESETTLE_SECONDS = 0.5  # The same, for one that changes with no action.
_APART_SECONDS = 0.05  # Two equal looks mean nothing unless a few frames lie between them.


class Observer:
    def __init__(self, link: Link, paths: Paths, log: Logcat, panel: Panel) -> None:
        self.fresh: Screen | None = None  # The last screen, unless something has been done since.
        self.typed: set[str] = set()
        self._paths = paths
        self._log = log
        self._panel = panel
        self._front = _Front(link, log)
        self._details = Details(link, paths)
        self._acted = False
        self._reacts_until = 0.0
        self._signature = ""
        self._size = panel.logical
        self._parsed: tuple[object, Screen] | None = None
        self._toast: str | None = None  # The server repeats it until the next action.
        self._toasts: list[Notice] = []

    def acted(self) -> None:
        self.fresh, self._acted = None, True
        self._reacts_until = time.monotonic() + REACT_SECONDS

    async def allow_reaction(self) -> None:
        await asyncio.sleep(self._reacts_until - time.monotonic())

    def window_changed(self) -> None:
        self._front.forget()

    async def forget_toasts(self) -> None:
        await self._paths.if_fast(lambda fast: fast.forget_toast())
        self._toast, self._toasts = None, []

    def hear(self, toast: str | None) -> None:
        if toast and toast != self._toast:
            self._toast = toast
            self._toasts.append(Notice("toast", toast))

    def new_toasts(self) -> list[Notice]:
        new, self._toasts = self._toasts, []
        return new

    async def current(self) -> Screen:
        return self.fresh or await self.settle()

    async def has_changed(self) -> bool:
        before = self._signature
        await self.settle()
        return self._signature != before or bool(self._toasts)

    async def settle(self) -> Screen:
        before, reacted = self._signature, not self._acted
        deadline = time.monotonic() + (SETTLE_SECONDS if self._acted else _RESETTLE_SECONDS)
        previous = None if self._acted else before
        while True:
            began = time.monotonic()
            reacted = reacted or began > self._reacts_until
            may_be_last = reacted and previous is not None  # Otherwise an image would be wasted.
            capture = await self._paths.use(partial(_capture, may_be_last))
            self.hear(capture.toast)
            screen = await asyncio.to_thread(self._read, capture, may_be_last or capture.foreground is not None)
            now = signature(screen)
            reacted = reacted or now != before or bool(self._toasts) or self._log.failed
            if capture.foreground is not None:  # The stock dumper has itself waited for a quiet second.
                if reacted or time.monotonic() > self._reacts_until:
                    break
            else:
                self._front.notice(capture.xml)
                # A blank window is usually one that has yet to draw.
                if may_be_last and ((now == previous and screen.visible) or time.monotonic() > deadline):
                    break
            previous = now
            await asyncio.sleep(began + _APART_SECONDS - time.monotonic())
        screen = await asyncio.to_thread(images.without_undrawn_text, screen, capture.xml)
        front = await self._front.name() if capture.foreground is None else capture.foreground
        self.fresh, self._signature, self._acted = replace(screen, foreground=front), now, False
        return self.fresh

    async def photograph(self) -> Screen:
        """Only a picture and its size. Nothing that the run relies on is touched."""
        fast = self._paths.fast
        image = (await fast.screenshot() if fast else None) or await self._paths.stock.screenshot()
        if image is None or not images.is_whole(image):
            return Screen(*self._size, ())
        return Screen(*images.screen_size(image, b"", self._panel), (), image)

    def _read(self, capture: Capture, with_image: bool) -> Screen:
        image = capture.image if capture.image and images.is_whole(capture.image) else None
        if with_image:
            self._size = images.screen_size(image, capture.xml, self._panel)
        screen = self._parse(capture)
        if capture.keyboard:
            screen = replace(screen, keyboard=True)
        if not screen.unreadable:
            source = Hierarchy(capture.xml, self._details.dpi, self._details.photograph, capture.keyboard_area)
            screen = replace(screen, source=source)
        if keys := capture.keyboard_area:
            elements, regions = (tuple(_under(keys, e) for e in each) for each in (screen.elements, screen.regions))
            screen = replace(screen, elements=elements, regions=regions)
        return replace(screen, image=None if image is None or images.is_blacked_out(image, screen) else image)

    def _parse(self, capture: Capture) -> Screen:
        if capture.unreadable:
            return Screen(*self._size, (), unreadable=capture.unreadable)
        key = (capture.xml, self._size, len(self.typed))
        if self._parsed is None or self._parsed[0] != key:
            try:
                self._parsed = key, read_android(capture.xml, self._size, self.typed)
            except BadInput as error:
                return Screen(*self._size, (), unreadable=error.message.rstrip("."))
        return self._parsed[1]


class _Front:
    """The activity in front. A hierarchy does not name it, and asking costs a process, so that is seldom done."""

    def __init__(self, link: Link, log: Logcat) -> None:
        self._link = link
        self._log = log
        self._name = ""
        self._window: object = None
        self._resumes = 0
        self._asking: asyncio.Task[str] | None = None

    def forget(self) -> None:
        self._window = None

    def notice(self, xml: bytes) -> None:
        """Asks, if need be, while the next capture is under way."""
        packages = set(re.findall(rb' package="([^"]*)"', xml))
        # Android logs each change of activity. On a device that does not, other view ids are the only sign of one.
        window = packages if self._log.resumes else (packages, set(re.findall(rb' resource-id="([^"]*)"', xml)))
        logged = self._log.resumes != self._resumes and package_of(self._log.resumed).encode() in packages
        if logged:
            self._name, self._resumes, self._asking = self._log.resumed, self._log.resumes, None
        elif window != self._window and not self._only_gained_a_window(packages):
            self._asking = asyncio.create_task(foreground(self._link))
            self._asking.add_done_callback(lambda task: task.cancelled() or task.exception())  # It may go unawaited.
        self._window = window

    async def name(self) -> str:
        asking, self._asking = self._asking, None
        if asking:
            self._name = await asking
        return self._name

    def _only_gained_a_window(self, packages: set[bytes]) -> bool:
        """Or lost one, such as the keyboard: the same app shows, and no activity has been logged."""
        quiet = self._window is not None and 0 < self._log.resumes == self._resumes
        return quiet and package_of(self._name).encode() in packages


async def _capture(with_image: bool, driver: Driver) -> Capture:
    return await driver.capture(with_image)


def _under(keys: Rect, element: Element) -> Element:
    """A stock dump leaves out the keyboard, so a touch meant for what lies under it would press a key."""
    if element.bounds.clip(keys) == element.bounds:
        return replace(element, point=None, sight="covered")
    return replace(element, point=None) if element.point and keys.holds(element.point) else element
