"""Getting a device to the point where it can be used, and learning what it is."""

import asyncio
import time
from dataclasses import dataclass

from agent_pod.devices.android.dumpsys import Panel, read_keyguard, read_panel, read_properties
from agent_pod.devices.android.keys import WAKE_UP
from agent_pod.devices.android.link import Link
from protocol.errors import DeviceError

OLDEST_API = 26
_BOOT_SECONDS = 90
_UNLOCK_SECONDS = 3


@dataclass(frozen=True)
class Build:
    name: str
    api: int
    tv: bool
    panel: Panel


async def identify(link: Link) -> Build:
    """adb answers well before Android has booted, so this waits."""
    deadline = time.monotonic() + _BOOT_SECONDS
    while (properties := read_properties(await link.say("getprop"))).get("sys.boot_completed") != "1":
        if time.monotonic() > deadline:
            raise DeviceError(f"The device {link.serial} has not finished booting.", "See `adb logcat` for why.")
        await asyncio.sleep(1)
    name = f"{properties.get('ro.product.model', link.serial)}, Android {properties.get('ro.build.version.release')}"
    api = int(properties.get("ro.build.version.sdk", 0))
    if api < OLDEST_API:
        raise DeviceError(f"{name} is too old.", "Use Android 8 or later.", cause="unsupported")
    features, size = await asyncio.gather(link.say("pm", "list", "features"), link.say("wm", "size"))
    if (panel := read_panel(size)) is None:
        raise DeviceError(f"The device {link.serial} reports no display.", "Check `adb shell wm size`.")
    return Build(name, api, "feature:android.software.leanback" in features.split(), panel)


async def wake(link: Link) -> None:
    await link.say("input", "keyevent", WAKE_UP)  # Unlike Power, it never turns the screen off.
    deadline = time.monotonic() + _UNLOCK_SECONDS
    # Even a secure keyguard goes when asked, if Smart Lock trusts the place.
    while (keyguard := read_keyguard(await link.say("dumpsys", "window", "policy"))).showing:
        if time.monotonic() > deadline:
            lock = "is locked with a PIN, pattern or password" if keyguard.secure else "stays on its lock screen"
            raise DeviceError(f"The device {link.serial} {lock}.", "Unlock it, or set its screen lock to None.")
        await link.say("wm", "dismiss-keyguard")
        await asyncio.sleep(0.3)
