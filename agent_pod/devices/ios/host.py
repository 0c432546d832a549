"""The `DeviceHost` for iOS: prepares a device for each run, and restores it afterwards."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from agent_pod.devices.ios.apps import SAFARI, SPRINGBOARD
from agent_pod.devices.ios.device import NO_GRANTS, IosDevice
from agent_pod.devices.ios.wda import HttpMethod, WdaClient, WdaError, required_field
from agent_pod.devices.shield import run_to_completion
from protocol.device import Device, DeviceInfo, DeviceSetup
from protocol.errors import DeviceError
from protocol.screen import Notice

RESTORE_SECONDS = 5
_UndoRequest = tuple[HttpMethod, str, Any]


class IosHost:
    """Holds one iOS device. It counts as lost if WebDriverAgent takes over `timeout` seconds to answer a command."""

    def __init__(self, url: str, *, timeout: float = 15) -> None:
        self._wda = WdaClient(url, timeout)
        self._lock = asyncio.Lock()
        self._tested: set[str] = set()

    async def aclose(self) -> None:
        await self._wda.aclose()

    async def wipe(self, seen: set[str] | None, keep: frozenset[str], clear: frozenset[str]) -> None:
        """Stop the apps that a pod's caller used, and go to the home screen.

        No app's data can be cleared. So this raises `DeviceError` unless `keep` lets callers share those apps.
        """
        used = set() if seen is None else (self._tested | seen) - {SPRINGBOARD, ""}
        if used:
            await self._wda.open_session()
            for app in sorted(used):
                await self._wda.command("POST", "/wda/apps/terminate", {"bundleId": app})
            await self._wda.call("POST", "/wda/homescreen", {})
            await self._wda.close_session(RESTORE_SECONDS)
        unshared = sorted(used - keep)
        if not keep or (unshared and "*" not in keep):
            raise DeviceError(
                f"iOS cannot clear the data of {', '.join(unshared) or 'an app'}, so the next caller would get it.",
                "If callers may share it, start the pod with the bundle id in KEEP_APPS, or with KEEP_APPS=*.",
            )

    @asynccontextmanager
    async def prepare(self, setup: DeviceSetup) -> AsyncIterator[Device]:
        if setup.apks:
            remedy = "Install the iOS app with Xcode, and name it with --app BUNDLE_ID."
            raise DeviceError("An APK cannot be installed on iOS.", remedy, cause="unsupported")
        async with self._lock:
            self._tested = {setup.app or (SAFARI if setup.url else "")}
            system = required_field(await self._wda.status(), "os", dict)
            await self._unlock()
            about = await self._wda.call("GET", "/wda/device/info")
            version = f"{required_field(system, 'name', str)} {required_field(system, 'version', str)}"
            name = f"{required_field(about, 'model', str)}, {version}"
            info = DeviceInfo("ios", name, f"Bundle id: {setup.app}" if setup.app else "", sees_toasts=False)
            undo: list[_UndoRequest] = []
            device = None
            try:
                await self._wda.open_session()
                warnings = _unsupported_setup_warnings(setup, about) + await self._apply(setup, about, undo)
                device = IosDevice(self._wda, setup, info, [Notice("device", warning) for warning in warnings])
                yield device
            finally:
                if device and device.location_simulated:
                    undo.append(("DELETE", "/wda/simulatedLocation", None))
                if device and device.orientation_before:
                    undo.append(("POST", "/orientation", {"orientation": device.orientation_before}))
                await run_to_completion(self._restore(undo))

    async def _unlock(self) -> None:
        if await self._wda.call("GET", "/wda/locked"):
            with suppress(WdaError):
                await self._wda.call("POST", "/wda/unlock", {})
            if await self._wda.call("GET", "/wda/locked"):
                raise DeviceError("The phone is locked with a passcode.", "Unlock it, and turn Auto-Lock off.")

    async def _apply(self, setup: DeviceSetup, about: dict[str, Any], undo: list[_UndoRequest]) -> list[str]:
        """Change the settings, and return a warning for each that would not change."""
        changes = []
        if setup.display.dark_mode is not None:
            was = "dark" if about.get("userInterfaceStyle") == "dark" else "light"
            wanted = "dark" if setup.display.dark_mode else "light"
            changes.append(("appearance", "/wda/device/appearance", "name", was, wanted))
        if setup.display.rotation:
            was = await self._wda.call("GET", "/orientation")
            changes.append(("rotation", "/orientation", "orientation", was, setup.display.rotation.upper()))
        warnings = []
        for setting, route, key, was, wanted in changes:
            if wanted != was:
                undo.append(("POST", route, {key: was}))
                try:
                    await self._wda.call("POST", route, {key: wanted})
                except WdaError:
                    warnings.append(f"iOS would not change the {setting} to {wanted.lower()}.")
        return warnings

    async def _restore(self, undo: list[_UndoRequest]) -> None:
        # A lost phone cannot be restored, and the run has already said that it was lost.
        with suppress(DeviceError):
            for method, route, body in reversed(undo):
                with suppress(WdaError):
                    await self._wda.call(method, route, body, timeout=RESTORE_SECONDS)
            await self._wda.close_session(RESTORE_SECONDS)


def _unsupported_setup_warnings(setup: DeviceSetup, about: dict[str, Any]) -> list[str]:
    warnings = []
    if (setup.app or setup.url) and setup.reset != "none":
        warnings.append(f"iOS cannot do `reset: {setup.reset}`, so the app keeps its data from earlier runs.")
    if setup.app and setup.grant_permissions:
        warnings.append(NO_GRANTS)
    if setup.display.font_scale is not None:
        warnings.append("iOS cannot set the font scale. Set it in Settings, under Display & Brightness.")
    if setup.display.locale and not setup.app:
        warnings.append("iOS can set the locale only for an app that is named by its bundle id.")
    if setup.profile:
        warnings.append("A profile is for the browser, and changes nothing on iOS.")
    if setup.url and not about.get("isSimulator") and urlsplit(setup.url).hostname in ("localhost", "127.0.0.1", "::1"):
        warnings.append("On a real iPhone, localhost is the phone. Use this machine's network address.")
    return warnings
