"""One Chromium, kept warm, that gives each run a clean context."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

from agent_pod.devices.browser.browser import CLOSE_SECONDS, Browser
from agent_pod.devices.browser.cdp import CdpError
from agent_pod.devices.browser.device import BrowserDevice
from agent_pod.devices.browser.network import NetworkMonitor
from agent_pod.devices.browser.process import BrowserProcess
from agent_pod.devices.browser.profiles import find_profile
from agent_pod.devices.browser.tabs import Tabs
from protocol.device import Device, DeviceInfo, DeviceSetup
from protocol.errors import DeviceError
from protocol.screen import Screen

OPEN_SECONDS = 60


class BrowserHost:
    """The `DeviceHost` for web pages. A browser that has died or hangs is replaced."""

    def __init__(self, environ: Mapping[str, str], spare: list[BrowserProcess] | None = None) -> None:
        self.tabs: Tabs | None = None  # Those of the device that was prepared last.
        self._environ = environ
        self._spare = spare  # See `started_early`.
        self._starting: asyncio.Task[Browser] | None = None

    async def browser(self) -> Browser:
        """Return the running browser. It is started on first use, and again if it has died."""
        earlier = self._starting
        if earlier and earlier.done() and not earlier.exception() and not earlier.result().alive:
            earlier.result().kill()
            earlier = None
        if earlier is None or (earlier.done() and earlier.exception()):
            process = self._spare.pop() if self._spare else BrowserProcess(self._environ)
            earlier = self._starting = asyncio.create_task(Browser.connect(process))
        # A start that is abandoned halfway would leave a browser that nobody closes.
        return await asyncio.shield(earlier)

    @asynccontextmanager
    async def prepare(self, setup: DeviceSetup) -> AsyncIterator[Device]:
        profile = find_profile(setup.profile)
        if setup.display.rotation == "landscape":
            profile = profile.sideways()
        browser = await self.browser()
        if not await browser.answers():  # It has only just died.
            browser.kill()
            browser = await self.browser()
        network = NetworkMonitor()
        name = f"{profile.name} (Chromium {browser.version.partition('.')[0]})"
        info = DeviceInfo("web", name, sees_pending_work=True, guards_typing=True)
        tabs = self.tabs = Tabs(browser, profile, setup, network)
        try:
            await _open(tabs, browser)
            yield BrowserDevice(tabs, network, setup.url, info, Screen(*profile.size, ()))
        finally:
            await asyncio.shield(_close(tabs, browser))

    async def aclose(self) -> None:
        if self._starting:
            with suppress(DeviceError):
                await (await self._starting).close()
        self._starting = None


async def _open(tabs: Tabs, browser: Browser) -> None:
    try:
        async with asyncio.timeout(OPEN_SECONDS):
            await tabs.open()
    except TimeoutError:
        browser.kill()
        raise DeviceError(f"The browser did not open a page in {OPEN_SECONDS} s.", cause="device_lost") from None
    except CdpError as error:
        await tabs.check_alive()
        raise DeviceError(f"The browser could not open a page: {error}") from None


async def _close(tabs: Tabs, browser: Browser) -> None:
    """Close the run's context. If that fails, the browser is killed, so that the next run finds nothing of this one."""
    try:
        async with asyncio.timeout(CLOSE_SECONDS):
            await tabs.close()
    except (CdpError, TimeoutError):
        browser.kill()
