"""An iPhone between runs: readying it, and putting it back as it was."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from agent_pod.devices.finishing import to_the_end
from agent_pod.devices.ios.device import IosDevice
from agent_pod.devices.ios.wda import Method, Refused, Wda, part
from protocol.device import Device, DeviceInfo, Setup
from protocol.errors import DeviceError
from protocol.screen import Notice

RESTORE_SECONDS = 5
Undo = tuple[Method, str, Any]


class IosHost:
    """`patience` is how many seconds the agent may stay silent over one command before it counts as lost."""

    def __init__(self, url: str, *, patience: float = 15) -> None:
        self._wda = Wda(url, patience)
        self._turn = asyncio.Lock()

    async def aclose(self) -> None:
        await self._wda.aclose()

    @asynccontextmanager
    async def prepare(self, setup: Setup) -> AsyncIterator[Device]:
        if setup.apks:
            remedy = "Install the iOS app with Xcode, and name it with --app BUNDLE_ID."
            raise DeviceError("An APK cannot be installed on iOS.", remedy, cause="unsupported")
        async with self._turn:
            system = part(await self._wda.greet(), "os", dict)
            await self._unlock()
            about = await self._wda.call("GET", "/wda/device/info")
            name = f"{part(about, 'model', str)}, {part(system, 'name', str)} {part(system, 'version', str)}"
            info = DeviceInfo("ios", name, f"Bundle id: {setup.app}" if setup.app else "", sees_toasts=False)
            undo: list[Undo] = []
            device = None
            try:
                await self._wda.open_session()
                remarks = _left_undone(setup, about) + await self._apply(setup, about, undo)
                device = IosDevice(self._wda, setup, info, [Notice("device", remark) for remark in remarks])
                yield device
            finally:
                if device and device.moved:
                    undo.append(("DELETE", "/wda/simulatedLocation", None))
                await to_the_end(self._restore(undo))

    async def _unlock(self) -> None:
        if await self._wda.call("GET", "/wda/locked"):
            with suppress(Refused):
                await self._wda.call("POST", "/wda/unlock", {})
            if await self._wda.call("GET", "/wda/locked"):
                raise DeviceError("The phone is locked with a passcode.", "Unlock it, and turn Auto-Lock off.")

    async def _apply(self, setup: Setup, about: dict[str, Any], undo: list[Undo]) -> list[str]:
        """Change the settings, and return a remark for each that would not change."""
        changes = []
        if setup.display.dark_mode is not None:
            was = "dark" if about.get("userInterfaceStyle") == "dark" else "light"
            changes.append(
                ("appearance", "/wda/device/appearance", "name", was, ("light", "dark")[setup.display.dark_mode])
            )
        if setup.display.rotation:
            was = await self._wda.call("GET", "/orientation")
            changes.append(("rotation", "/orientation", "orientation", was, setup.display.rotation.upper()))
        remarks = []
        for setting, route, key, was, wanted in changes:
            if wanted != was:
                undo.append(("POST", route, {key: was}))
                try:
                    await self._wda.call("POST", route, {key: wanted})
                except Refused:
                    remarks.append(f"iOS would not change the {setting} to {wanted.lower()}.")
        return remarks

    async def _restore(self, undo: list[Undo]) -> None:
        # A lost phone cannot be restored, and the run has already said that it was lost.
        with suppress(DeviceError):
            for method, route, body in reversed(undo):
                with suppress(Refused):
                    await self._wda.call(method, route, body, patience=RESTORE_SECONDS)
            await self._wda.close_session(RESTORE_SECONDS)


def _left_undone(setup: Setup, about: dict[str, Any]) -> list[str]:
    remarks = []
    if (setup.app or setup.url) and setup.reset != "none":
        remarks.append(f"iOS cannot do `reset: {setup.reset}`, so the app keeps its data from earlier runs.")
    if setup.app and setup.grant_permissions:
        remarks.append("iOS cannot grant permissions ahead. If the app asks, tap the alert's button.")
    if setup.display.font_scale is not None:
        remarks.append("iOS cannot set the font scale. Set it in Settings, under Display & Brightness.")
    if setup.display.locale and not setup.app:
        remarks.append("iOS can set the locale only for an app that is named by its bundle id.")
    if setup.profile:
        remarks.append("A profile is for the browser, and changes nothing on iOS.")
    if setup.url and not about.get("isSimulator") and urlsplit(setup.url).hostname in ("localhost", "127.0.0.1", "::1"):
        remarks.append("On a real iPhone, localhost is the phone. Use this machine's network address.")
    return remarks
