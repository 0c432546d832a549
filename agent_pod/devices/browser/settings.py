"""What the browser tells a page about its device: screen, language, time, place, network and permissions."""

import asyncio
import json
import sys
import time
from collections.abc import Iterator, Sequence
from datetime import datetime

from agent_pod.devices.browser.context import BrowserContext, Command
from agent_pod.devices.browser.frames import read_script
from agent_pod.devices.browser.profiles import BrowserProfile
from protocol.actions import Permission
from protocol.device import Display
from protocol.errors import DeviceError

DEFAULT_FONT_SIZE = 16
# The full browser's own defaults on Linux. The headless shell has others.
_LINUX_FONTS = {"fixed": "Monospace", "cursive": "Comic Sans MS"}
_PERMISSIONS: dict[Permission, str] = {
    "camera": "camera",
    "microphone": "microphone",
    "location": "geolocation",
    "notifications": "notifications",
    "clipboard": "clipboard-read",
}


def phone(profile: BrowserProfile, display: Display, version: str) -> Iterator[Command]:
    """The commands that make a page believe that it is on this phone."""
    yield screen(profile)
    yield color_scheme(display)
    yield "Emulation.setTouchEmulationEnabled", {"enabled": True}
    yield "Emulation.setFocusEmulationEnabled", {"enabled": True}
    system, release = ("iOS", "18_0") if profile.kind == "iphone" else ("Android", "10")
    hints = {"mobile": True, "model": "", "architecture": "arm", "platform": system, "platformVersion": release}
    agent = {"userAgent": profile.user_agent(version), "userAgentMetadata": hints}
    yield "Network.setUserAgentOverride", agent | ({"acceptLanguage": display.locale} if display.locale else {})
    if display.locale:
        yield "Emulation.setLocaleOverride", {"locale": display.locale}
    if sys.platform == "linux":
        yield "Page.setFontFamilies", {"fontFamilies": _LINUX_FONTS}
    if display.font_scale:
        yield "Page.setFontSizes", {"fontSizes": {"standard": round(DEFAULT_FONT_SIZE * display.font_scale)}}


def screen(profile: BrowserProfile, upside_down: bool = False) -> Command:
    width, height = profile.size
    shape, angle = ("landscape", 90) if width > height else ("portrait", 0)
    side, further = ("Secondary", 180) if upside_down else ("Primary", 0)
    turn = {"type": shape + side, "angle": angle + further}
    size = {"width": width, "height": height, "screenWidth": width, "screenHeight": height}
    metrics = {"mobile": True, "deviceScaleFactor": profile.density, "screenOrientation": turn}
    return "Emulation.setDeviceMetricsOverride", size | metrics


def color_scheme(display: Display) -> Command:
    features = {
        "prefers-color-scheme": "dark" if display.dark_mode else "light",
        "prefers-reduced-motion": "no-preference" if display.animations else "reduce",
        "prefers-contrast": "no-preference",
        "forced-colors": "none",
    }
    return "Emulation.setEmulatedMedia", {"features": [{"name": n, "value": v} for n, v in features.items()]}


def network(online: bool) -> Command:
    unlimited = {"latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}
    return "Network.emulateNetworkConditions", {"offline": not online, **unlimited}


def location(latitude: float, longitude: float) -> Command:
    return "Emulation.setGeolocationOverride", {"latitude": latitude, "longitude": longitude, "accuracy": 0}


def first_permissions(granted: bool) -> Command:
    asked_for = ["geolocation", "notifications", "clipboardReadWrite"] if granted else []
    return "Browser.grantPermissions", {"permissions": ["clipboardSanitizedWrite", *asked_for]}


async def set_clock(context: BrowserContext, moment: datetime) -> None:
    """For the open pages, and for each that loads later."""
    call = f"setClock({json.dumps(moment.isoformat())}, {time.time() * 1000})"
    await context.add_script(f"(() => {{\n{read_script('clock')}\n{call} }})()")


async def set_permission(context: BrowserContext, permission: Permission, granted: bool) -> None:
    if permission not in _PERMISSIONS:
        raise DeviceError(f"A web page has no {permission} permission.", cause="unsupported")
    setting = {"permission": {"name": _PERMISSIONS[permission]}, "setting": "granted" if granted else "denied"}
    await context.send("Browser.setPermission", setting)


async def set_permissions(context: BrowserContext, granted: Sequence[tuple[str, bool]]) -> None:
    """By Maestro's names. One that a page does not have is passed over."""
    wanted = {one: allowed for name, allowed in granted for one in _PERMISSIONS if name in (one, "all")}
    await asyncio.gather(*(set_permission(context, permission, allowed) for permission, allowed in wanted.items()))
