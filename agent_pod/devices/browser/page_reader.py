"""Turns the tab in front into a `Screen`, whose elements and screenshot are of the same moment."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from time import monotonic

from agent_pod.devices.browser.cdp import CdpError
from agent_pod.devices.browser.inspection import InspectedTab
from agent_pod.devices.browser.network import NetworkMonitor
from agent_pod.devices.browser.pixel_check import BrowserPixelCheck
from agent_pod.devices.browser.snapshot import PageSnapshot, read_frame, read_with_screenshot
from agent_pod.devices.browser.tab import Tab
from agent_pod.devices.browser.tabs import Tabs
from formats.text import is_loading_sign
from protocol.actions import Action, Tap
from protocol.screen import Element, Interruption, Notice, Screen

QUICK_REPLY_SECONDS = 0.25  # Waiting this long for a reply is cheaper than reading the page twice.
QUICK_ANSWER_SECONDS = 0.5
DOCUMENT_SECONDS = 1.5
MAX_READS = 3
FORM_REFUSALS = (400, 401, 409, 422)  # A server may send its form again, with the errors, under these.
_NAVIGATED = (
    "context was destroyed",
    "Cannot find context",
    "No frame for given id",
    "navigat",
    "Not attached to an active page",
    "closed",
    "detached",
    "Unable to capture",
)


def is_navigation_error(error: CdpError) -> bool:
    """Whether a call failed only because the page went on to another."""
    return any(sign in str(error) for sign in _NAVIGATED)


class PageReader:
    """Keeps the last snapshot and screen of the page."""

    def __init__(self, tabs: Tabs, network: NetworkMonitor, blank: Screen) -> None:
        self.screen = blank
        self.snapshot = PageSnapshot()
        self._tabs = tabs
        self._network = network
        self._document_url = ""
        self._loaded = 0  # The network's count when the last screenshot was taken.

    def clear(self, *, busy: str = "", unreadable: str = "") -> None:
        """The page could not be read, for this reason."""
        self.screen = Screen(
            self.screen.width, self.screen.height, (), None, self.screen.foreground, busy=busy, unreadable=unreadable
        )

    async def read(self, after: Action | None) -> None:
        """Read and photograph, and do so again if the page changed between the two. `after` is an unseen action."""
        reply_deadline = monotonic() + (QUICK_REPLY_SECONDS if after else 0)
        for reads_left in reversed(range(MAX_READS)):
            try:
                opens_picker = await self._wait_for_quick_replies(after, reply_deadline)
                tab = await self._tabs.current()
                is_steady = await self._read_once(tab, bool(reads_left and after), bool(after and not opens_picker))
                # If a reply came meanwhile, what it changed must not seem to have changed while the page still waited.
                if is_steady and (self._network.busy or not self.screen.waiting_for_reply):
                    break
            except CdpError as error:
                if not reads_left or not is_navigation_error(error):
                    raise

    async def is_current(self) -> bool:
        """Whether the page says at once that it is as it was last read. One with frames in it is not asked."""
        tab = self._tabs.in_front
        if tab is None or len(self.snapshot.frames) != 1:
            return False
        with suppress(CdpError, TimeoutError):
            async with asyncio.timeout(QUICK_ANSWER_SECONDS):
                return bool(await tab.frame.call("version") == self.snapshot.version)
        return False

    async def _wait_for_quick_replies(self, after: Action | None, deadline: float) -> bool:
        """Returns whether the action opened a picker, behind which no new picture is needed."""
        picker = None
        for _ in range(MAX_READS):
            await self._network.quiet(deadline - monotonic())
            if not isinstance(after, Tap):
                break
            # The answer comes behind the requests that the page has begun, and costs far less than a wasted picture.
            with suppress(CdpError):
                picker = await (await self._tabs.current()).frame.call("pickerEntry")
            if not self._network.busy or monotonic() >= deadline:
                break
        return bool(picker)

    async def _read_once(self, tab: Tab, may_repeat: bool, needs_image: bool) -> bool:
        """Returns whether the screen will do."""
        was_waiting = self._network.busy
        loaded = self._network.loaded
        if needs_image:
            snapshot, image = await read_with_screenshot(tab)
        else:
            snapshot, image = await read_frame(tab.frame), None
        self._network.notices += [Notice("toast", text) for text in snapshot.toasts if not is_loading_sign(text)]
        if may_repeat and snapshot.loading:  # Its buttons do nothing until its scripts have run.
            with suppress(CdpError, TimeoutError):
                await asyncio.wait_for(tab.wait_until_parsed(), DOCUMENT_SECONDS)
            return False
        if snapshot.version.partition(".")[0] != self.snapshot.version.partition(".")[0]:
            self._document_url = tab.url
            image = None  # It was asked for before this document was read, and may be of the one before.
        # A reply that came during the reading may not have been shown yet.
        waiting = self._network.busy or was_waiting
        reused = self.screen.image if image is None and self._looks_the_same(snapshot, waiting) else None
        image = reused or image or await tab.screenshot()
        steady = bool(reused) or not snapshot.version or await tab.frame.call("version") == snapshot.version
        waiting = self._network.busy or waiting
        self._loaded = loaded
        self._keep(tab, snapshot, image, waiting)
        return steady and not (may_repeat and waiting and waiting != was_waiting)

    def _looks_the_same(self, snapshot: PageSnapshot, waiting: str) -> bool:
        earlier = self.snapshot
        if snapshot.picker:  # Behind a picker the page is blurred away.
            return True
        # A timer or a reply can restyle a page without touching its DOM.
        work = (snapshot.busy, snapshot.timer_due is None, bool(waiting))
        work_ended = work != (earlier.busy, earlier.timer_due is None, self.screen.waiting_for_reply)
        same = (snapshot.version, snapshot.entries) == (earlier.version, earlier.entries)
        return same and not (
            snapshot.animated or earlier.animated or work_ended or self._network.loaded != self._loaded
        )

    def _keep(self, tab: Tab, snapshot: PageSnapshot, image: bytes, waiting: str) -> None:
        left, top, right, bottom = snapshot.viewport
        new_tab = "a new tab is opening" if self._tabs.opening or self._tabs.in_front is not tab else ""
        elements = snapshot.elements(snapshot.entries, zip(self.snapshot.entries, self.screen.elements, strict=False))
        self.snapshot = snapshot
        self.screen = Screen(
            width=round(right - left) or self.screen.width,
            height=round(bottom - top) or self.screen.height,
            elements=elements,
            regions=snapshot.elements(snapshot.regions),
            image=image,
            foreground=tab.url,
            busy=waiting or snapshot.busy or self._network.awaits_push or new_tab,
            unreadable=snapshot.unreadable,
            source=InspectedTab(self._tabs, tab, snapshot),
            waiting_for_reply=bool(waiting),
            timer_due=snapshot.timer_due,
            reacting=snapshot.reacting,
            landmarks=snapshot.placed_landmarks(),
            page=replace(self._network.page_state(snapshot.title), changes=snapshot.changes),
            pixel_check=BrowserPixelCheck(self._tabs, tab, snapshot),
        )
        self.screen = replace(self.screen, interruption=self._error_page(tab, elements))
        if not (self.screen.busy or snapshot.animated):
            tab.skip_frames()

    def _error_page(self, tab: Tab, elements: tuple[Element, ...]) -> Interruption | None:
        error = self._network.page_error
        status = self._network.page_status
        if tab.url.startswith("chrome-error:") and status < 400:
            return Interruption(error.text if error else "the browser shows its own error page", "unreachable")
        # An app that a server sends in place of every unknown page has moved on once its address changes.
        if error is None or status < 400 or tab.url != self._document_url:
            return None
        if status in FORM_REFUSALS and any(element.role == "field" for element in elements):
            return None
        return Interruption(error.text, "load_failed")
