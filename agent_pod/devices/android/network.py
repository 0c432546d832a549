"""Takes an Android device offline, and brings it back."""

import asyncio
import time

from agent_pod.devices.android.adb_connection import AdbConnection
from agent_pod.devices.android.adb_server import is_loopback, is_network_serial
from agent_pod.devices.android.apps import ReversePorts
from agent_pod.devices.android.dumpsys import parse_is_online
from agent_pod.devices.android.settings import AndroidSettings
from protocol.errors import DeviceError

OFFLINE_SECONDS = 10
ONLINE_SECONDS = 40


def may_be_on_wifi(serial: str) -> bool:
    """Return whether adb may reach the device through the network that going offline would cut."""
    if is_network_serial(serial):
        return not is_loopback(serial.rpartition(":")[0].strip("[]"))
    return "._adb" in serial  # The name that wireless debugging announces.


class AndroidNetwork:
    """Switches the radios, and the ports that lead to this machine."""

    def __init__(self, adb: AdbConnection, settings: AndroidSettings, reverse_ports: ReversePorts) -> None:
        self._adb = adb
        self._settings = settings
        self._reverse_ports = reverse_ports

    async def set_airplane_mode(self, on: bool) -> None:
        """A device that is in that mode already is left as it is, whatever its network."""
        if await self._settings.is_in_airplane_mode() != on:
            if not on:
                await self._settings.leave_airplane_mode()
            await self.set_online(not on)

    async def set_online(self, online: bool) -> None:
        if online:
            await self._settings.restore_radios()
        elif may_be_on_wifi(self._adb.serial):
            message = "adb reaches this device over the network, so going offline would lose it."
            raise DeviceError(message, "Connect it by USB.", cause="unsupported")
        elif error_line := await self._settings.turn_radios_off():
            raise DeviceError(f"The device refused airplane mode: {error_line}", cause="unsupported")
        await self._reverse_ports.set_suspended(not online)
        deadline = time.monotonic() + (ONLINE_SECONDS if online else OFFLINE_SECONDS)
        while parse_is_online(await self._adb.run("dumpsys", "connectivity")) != online:
            if time.monotonic() > deadline:
                raise _stuck_error(online)
            await asyncio.sleep(0.25)


def _stuck_error(online: bool) -> DeviceError:
    if online:
        return DeviceError(f"The device found no network in {ONLINE_SECONDS} s.", "Check its Wi-Fi.")
    remedy = "Airplane mode does not cut a cable, nor a container's network. Use a phone or an emulator."
    return DeviceError("The device still has a network in airplane mode.", remedy, cause="unsupported")
