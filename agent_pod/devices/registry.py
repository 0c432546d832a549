"""The kinds of device that Tapproof supports. To add one, write its `DeviceHost` and list it in `DEVICE_KINDS`.

Each kind is imported only when a run needs it.
"""

import re
from collections.abc import Callable, Mapping
from functools import partial

from agent_pod.devices.browser.process import BrowserProcess
from protocol.device import DeviceHost, Platform
from protocol.errors import BadInput


def is_webdriveragent_url(device: str | None) -> bool:
    return bool(device and re.match(r"https?://", device, re.I))


def _browser_host(
    device: str | None, environ: Mapping[str, str], spare: list[BrowserProcess] | None = None
) -> DeviceHost:
    from agent_pod.devices.browser.host import BrowserHost

    return BrowserHost(environ, spare)


def _android_host(device: str | None, environ: Mapping[str, str]) -> DeviceHost:
    from agent_pod.devices.android.host import AndroidHost

    return AndroidHost(device or environ.get("ADB_SERIAL") or None, environ)


def _ios_host(device: str | None, environ: Mapping[str, str]) -> DeviceHost:
    if device is None or not is_webdriveragent_url(device):
        raise BadInput("An iOS run needs the address of WebDriverAgent.", "Pass --device http://127.0.0.1:8100.")
    from agent_pod.devices.ios.host import IosHost

    return IosHost(device)


_HostFactory = Callable[[str | None, Mapping[str, str]], DeviceHost]
DEVICE_KINDS: dict[Platform, _HostFactory] = {
    "web": _browser_host,
    "android": _android_host,
    "android-tv": _android_host,
    "ios": _ios_host,
}


class DeviceRegistry:
    """Creates the host for a run's device, and keeps it open for later runs."""

    def __init__(self, environ: Mapping[str, str], spare_browsers: list[BrowserProcess] | None = None) -> None:
        self._environ = environ
        self._create = DEVICE_KINDS | {"web": partial(_browser_host, spare=spare_browsers)}
        self._hosts: dict[tuple[_HostFactory, str | None], DeviceHost] = {}

    def host_for(self, platform: Platform, device: str | None) -> DeviceHost:
        create = self._create[platform]
        key = create, None if platform == "web" else device
        if key not in self._hosts:
            self._hosts[key] = create(device, self._environ)
        return self._hosts[key]

    async def aclose(self) -> None:
        while self._hosts:
            await self._hosts.popitem()[1].aclose()
