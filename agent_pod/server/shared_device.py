"""Lets a run and the people who watch it use one device, under the pod's address policy."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial
from time import monotonic
from urllib.parse import urljoin

from agent_pod.server.claims import ClaimGuard
from endpoints.target_policy import ForbiddenTarget, TargetPolicy
from protocol.actions import Action, Mode, OpenUrl, ScrollIntoView
from protocol.device import Device, DeviceInfo, DrainedLogs, LiveFrame, MockUsage, RequestFilter, as_web, is_in_mode
from protocol.errors import AppFault, BadInput, DeviceError, LeaseExpired
from protocol.mocks import Mock
from protocol.screen import Element, Notice, PixelCheck, Screen

MAX_UNREAD_NOTICES = 500
LAST_PAGE_SECONDS = 3
_NO_CONNECTION = "net::ERR_SOCKS_CONNECTION_FAILED"
_FATAL = ("crash", "anr")


def _without_proxy(text: str) -> str:
    """Reword the browser's error about the pod's own proxy, of which the caller knows nothing."""
    return text.replace(_NO_CONNECTION, "the host is unknown or does not answer")


class SharedDevice:
    """Wraps a `Device` for one reservation. Concurrent calls run in order."""

    def __init__(
        self, inner: Device, policy: TargetPolicy, url: str | None, refusals: deque[ForbiddenTarget], guard: ClaimGuard
    ) -> None:
        self.inner = inner
        self._guard = guard
        self.last_screen: Screen | None = None
        self.lost = False
        self.action_count = 0
        self.apps: set[str] = set()  # On a phone, the packages that were seen in front.
        self._policy = policy
        self._url = url
        self._refusals = refusals
        self._lock = asyncio.Lock()
        self._unread: list[Notice] = []
        self._last_refusal: ForbiddenTarget | None = None
        self._blocked: ForbiddenTarget | None = None
        self._refused: dict[str, ForbiddenTarget] = {}  # By message.
        self._ended = False
        self._on_refused_page = False

    @property
    def info(self) -> DeviceInfo:
        return self.inner.info

    @property
    def unread_notices(self) -> tuple[Notice, ...]:
        """Those that `peek` has left for the run."""
        return tuple(self._unread)

    async def observe(self) -> Screen:
        async with self._exclusive():
            screen = await self._look()
            self._raise_if_blocked()
            return replace(screen, notices=self._take_unread())

    async def peek(self) -> Screen:
        """Read the screen but leave its notices for the run. A device reports a crash or a toast only once."""
        async with self._exclusive():
            return await self._look()

    async def perform(self, action: Action) -> None:
        if isinstance(action, OpenUrl):
            try:
                whole = urljoin(self._url or "", action.url.strip())
            except ValueError:
                raise BadInput("The address has no valid host and port.") from None
            await self._policy.check_link(whole)
        async with self._exclusive():
            if not isinstance(action, ScrollIntoView):  # A toast counts only since the last action.
                self._unread = [notice for notice in self._unread if notice.kind != "toast"]
            self.action_count += 1
            try:
                await self.inner.perform(action)
            except DeviceError as error:
                if error.cause == "unreachable" and self._refusals:
                    raise self._refusals[-1] from None
                if _NO_CONNECTION in error.message:
                    raise DeviceError(_without_proxy(error.message), error.remedy, cause=error.cause) from None
                raise

    async def drain(self) -> DrainedLogs:
        async with self._exclusive():
            drained = await self.inner.drain()
            self._keep(drained.notices)
            if self.info.platform == "web":
                await self._await_last_page()
            self._raise_if_blocked()
            return replace(drained, notices=self._take_unread())

    async def watch(self) -> AsyncGenerator[LiveFrame, None]:
        """Yield frames until the reservation ends, so that none shows the next caller's screen."""
        async with aclosing(self.inner.watch()) as frames:
            while not self._ended and (frame := await anext(frames, None)) and not self._ended:
                yield frame

    async def is_on(self, mode: Mode) -> bool:
        async with self._exclusive():
            return await is_in_mode(self.inner, mode)

    async def start_mocks(self, mocks: Sequence[Mock]) -> None:
        async with self._exclusive():
            await as_web(self.inner).start_mocks(mocks)

    def stop_mocks(self) -> MockUsage:
        return as_web(self.inner).stop_mocks()

    async def drop_requests(self, is_dropped: RequestFilter | None) -> None:
        async with self._exclusive():
            await as_web(self.inner).drop_requests(is_dropped)

    def forget_console_errors(self) -> None:
        as_web(self.inner).forget_console_errors()

    async def save_state(self) -> str | None:
        async with self._exclusive():
            return await as_web(self.inner).save_state()

    async def restore_state(self, state: str) -> None:
        async with self._exclusive():
            await as_web(self.inner).restore_state(state)

    def excuse(self, fault: AppFault, allowed: Sequence[str]) -> ForbiddenTarget | None:
        """Return an error to report in place of a failure, if the policy has kept a request from the app.

        `allowed` is the journey's `allow`, which can name hosts that the app does not need.
        """
        for refusal in (*self._refused.values(), *self._refusals):
            if not any(entry.strip() and entry.strip() in refusal.message for entry in allowed):
                message = f"{fault.message} That may not be the app's fault, since {refusal.message}"
                remedy = f"{refusal.remedy} If the app does not need that host, put it under `allow:` in the journey."
                return ForbiddenTarget(message, remedy)
        return None

    async def end(self) -> None:
        """Refuse further calls and wait for the current one, so that none reaches the next caller's screen."""
        self._ended = True
        async with self._lock:
            pass

    @asynccontextmanager
    async def _exclusive(self) -> AsyncIterator[None]:
        async with self._lock:
            self._guard()
            if self._ended:
                raise LeaseExpired("The device has been given up.")
            try:
                yield
            except DeviceError as error:
                self.lost |= error.cause == "device_lost"
                raise

    async def _look(self) -> Screen:
        screen = await self.inner.observe()
        self._keep(screen.notices)
        self.apps.add(screen.foreground.partition("/")[0])
        while self._refusals:  # The page that a refusal leads to may show only at a later look.
            self._last_refusal = self._refusals.popleft()
            self._keep((Notice("request_failed", self._last_refusal.message),))
            if len(self._refused) < MAX_UNREAD_NOTICES:
                self._refused[self._last_refusal.message] = self._last_refusal
        if not screen.foreground.startswith("chrome-error:"):
            self._on_refused_page = False
        elif self._last_refusal and not self._on_refused_page:
            self._blocked = self._last_refusal
            self._last_refusal = None
            self._on_refused_page = True
        if self._on_refused_page:  # A lease may go on from here, but can prove nothing absent on it.
            screen = replace(screen, unreadable="the page is not an allowed target")
        pixel_check = screen.pixel_check and partial(self._check_pixels, screen.pixel_check)
        self.last_screen = replace(screen, notices=(), pixel_check=pixel_check)
        return self.last_screen

    async def _check_pixels(self, check: PixelCheck, screen: Screen, elements: Sequence[Element]) -> Screen:
        """A pixel check uses the device too, so it waits for other calls and ends with the reservation."""
        async with self._exclusive():
            return await check(screen, elements)

    async def _await_last_page(self) -> None:
        """Wait for a page that is still loading, since the policy may be about to refuse it."""
        deadline = monotonic() + LAST_PAGE_SECONDS
        screen = self.last_screen
        if self._refusals or self._last_refusal or (screen and screen.busy):
            while (await self._look()).busy and self._last_refusal and monotonic() < deadline:  # noqa: ASYNC110  Rare.
                await asyncio.sleep(0.05)

    def _raise_if_blocked(self) -> None:
        """Raise the policy's refusal. The browser's error page is not the app's, so no check may be judged on it."""
        blocked = self._blocked
        self._blocked = None
        if blocked:
            raise blocked

    def _keep(self, notices: tuple[Notice, ...]) -> None:
        self._unread += [
            replace(notice, text=_without_proxy(notice.text))
            for notice in notices
            if len(self._unread) < MAX_UNREAD_NOTICES or notice.kind in _FATAL
        ]

    def _take_unread(self) -> tuple[Notice, ...]:
        unread = self._unread
        self._unread = []
        return tuple(unread)
