"""The client of the adb server: lists its devices, chooses one, and opens sockets to it."""

import asyncio
import ipaddress
import re
import socket
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from time import monotonic
from typing import Self, TypeVar

import adbutils

from protocol.errors import BadInput, DeviceError

T = TypeVar("T")
_ANSWER_SECONDS = 6
_REMOVAL_SECONDS = 2
_NETWORK_SERIAL = re.compile(r"(?:[\w.-]+|\[[0-9A-Fa-f:]+\]):\d{1,5}")
_PLUG_IN = "Plug in a phone with USB debugging on, start an emulator, or give a network device as HOST:PORT."
_REMEDIES = {
    "device": "",
    "unauthorized": 'Unlock it and accept "Allow USB debugging?"; if nothing is asked, revoke the USB debugging '
    "authorisations in Developer options and connect it again.",
    "offline": "Wait for it to boot, plug it in again, or run `adb reconnect offline`.",
    "no permissions": "Add a udev rule for it and join the plugdev group, then plug it in again.",
    "authorizing": "Wait a moment and try again.",
    "connecting": "Wait a moment and try again.",
}


class AdbRefused(Exception):
    """The adb server is not running or refused the request, so nothing reached a device."""


@dataclass(frozen=True)
class AttachedDevice:
    """One line of `adb devices -l`."""

    serial: str
    state: str  # "device" if it is ready.
    model: str
    remedy: str  # Empty if it is ready.


def parse_devices(listing: str) -> list[AttachedDevice]:
    """Parse the output of `adb devices -l`. A Wi-Fi serial and a state may both contain spaces."""
    found = []
    states = "|".join([*_REMEDIES, "bootloader", "recovery", "rescue", "sideload", "host", "detached", "unknown"])
    for serial, state, rest in re.findall(rf"^(.*?\S)[ \t]+({states})(?!\S)(.*)$", listing, re.MULTILINE):
        model = re.search(r"\bmodel:(\S+)", rest)
        remedy = _REMEDIES.get(state, "Restart it into Android.")
        found.append(AttachedDevice(serial, state, model[1].replace("_", " ") if model else "", remedy))
    return found


def is_network_serial(serial: str) -> bool:
    return _NETWORK_SERIAL.fullmatch(serial) is not None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


class _Connection(adbutils.AdbConnection):  # type: ignore[misc]
    def _safe_connect(self) -> object:
        # adbutils would answer a refusal by starting a server on the default port, whichever one was asked for.
        return self._create_socket()


@dataclass(frozen=True)
class AdbServer:
    """The address of an adb server, and the requests that it answers itself."""

    host: str = "127.0.0.1"
    port: int = 5037

    @classmethod
    def from_environ(cls, environ: Mapping[str, str]) -> Self:
        port = environ.get("ANDROID_ADB_SERVER_PORT", "").strip() or str(cls.port)
        if not (port.isdecimal() and 0 < int(port) < 65536):
            raise BadInput(f"ANDROID_ADB_SERVER_PORT is {port!r}.", "Set it to a port number, such as 5037.")
        host = environ.get("ANDROID_ADB_SERVER_ADDRESS", "").strip() or cls.host
        if ":" in host:
            remedy = "Give a host name or IPv4 address alone, and the port in ANDROID_ADB_SERVER_PORT."
            raise BadInput(f"ANDROID_ADB_SERVER_ADDRESS is {host!r}.", remedy)
        return cls(host, int(port))

    async def devices(self) -> list[AttachedDevice]:
        """List the devices. Like `adb`, this starts a local server that is not running."""
        try:
            try:
                return parse_devices(await self._ask("host:devices-l"))
            except AdbRefused:
                if not is_loopback(self.host):
                    raise
                await self._start()
                return parse_devices(await self._ask("host:devices-l"))
        except AdbRefused as error:
            raise DeviceError(
                f"The adb server at {self.host}:{self.port} cannot be reached: {error}.",
                "Check ANDROID_ADB_SERVER_ADDRESS and ANDROID_ADB_SERVER_PORT. A remote one needs `adb -a server`.",
            ) from error

    async def select_device(self, serial: str | None) -> str:
        """Return the serial of the named device, or of the only one. Raises `DeviceError` unless it is ready."""
        devices = await self.devices()
        output = ""
        if serial and is_network_serial(serial) and not any(d.serial == serial and not d.remedy for d in devices):
            output = await self.connect(serial)
            devices = await self.devices()
        listed = ", ".join(f"{d.serial} ({d.model if d.model and not d.remedy else d.state})" for d in devices)
        if serial:
            matching = [device for device in devices if device.serial == serial]
        else:
            matching = [device for device in devices if not device.remedy] or devices
        if len(matching) > 1:
            raise DeviceError(f"Several devices are attached: {listed}.", "Choose one with --device or ADB_SERIAL.")
        if matching and matching[0].remedy:
            raise DeviceError(f"The device {matching[0].serial} is {matching[0].state}.", matching[0].remedy)
        if matching:
            return matching[0].serial
        if output:
            remedy = "Check the address, and that wireless debugging is on and paired (`adb pair`)."
            raise DeviceError(f"The device {serial} cannot be reached: {output}.", remedy)
        if devices:
            raise DeviceError(f"The device {serial} is not attached.", f"Choose one of: {listed}.")
        raise DeviceError(f"The device {serial} is not attached." if serial else "No device is attached.", _PLUG_IN)

    async def connect(self, serial: str) -> str:
        """Run `adb connect`, and return its output.

        An offline device is disconnected first, because adb retries it only every ten seconds.
        """
        try:
            if await self._is_offline(serial):
                await self._ask(f"host:disconnect:{serial}")
                # adb removes it a moment after its answer. Until then it says "already connected", and does not dial.
                deadline = monotonic() + _REMOVAL_SECONDS
                while await self._is_offline(serial) and monotonic() < deadline:  # noqa: ASYNC110
                    await asyncio.sleep(0.02)
            return await self._ask(f"host:connect:{serial}")
        except AdbRefused as error:
            return str(error)

    async def _is_offline(self, serial: str) -> bool:
        return any(d.serial == serial and d.state == "offline" for d in parse_devices(await self._ask("host:devices")))

    async def transport(self, serial: str) -> socket.socket:
        """Open a socket whose next request goes to the device."""
        kept: socket.socket = await self._request(f"host:transport:{serial}", lambda connection: connection.conn.dup())
        return kept

    async def _ask(self, request: str) -> str:
        return await self._request(request, lambda connection: str(connection.read_string_block()))

    async def _request(self, request: str, finish: Callable[[_Connection], T]) -> T:
        def blocking() -> T:
            connection = _Connection(self.host, self.port)
            with connection.conn as plain:  # adbutils' own close() sleeps, and shuts down the duplicate too.
                plain.settimeout(_ANSWER_SECONDS)
                connection.send_command(request)
                connection.check_okay()
                return finish(connection)

        try:
            return await asyncio.to_thread(blocking)
        except (adbutils.AdbError, OSError, ValueError) as error:
            raise AdbRefused(str(error).partition("\n")[0]) from error

    async def _start(self) -> None:
        def blocking() -> None:
            command = [adbutils.adb_path(), "-P", str(self.port), "start-server"]
            nowhere = subprocess.DEVNULL
            subprocess.run(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, timeout=20, check=True)

        try:
            await asyncio.to_thread(blocking)
        except (adbutils.AdbError, OSError, subprocess.SubprocessError) as error:
            remedy = "Install Android's platform-tools, and check that `adb start-server` works."
            raise DeviceError(f"No adb server could be started on port {self.port}: {error}.", remedy) from error
