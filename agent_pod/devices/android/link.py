"""The connection to one device: streams, commands and files, with short drops ridden out.

A command may hold typed text, so no error here quotes one.
"""

import asyncio
import shlex
import struct
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import TypeVar

from agent_pod.devices.android.adb_server import AdbServer, Refused, is_network
from protocol.errors import DeviceError

T = TypeVar("T")
RIDE_OUT_SECONDS = 6
_QUIET_SECONDS = 3  # After so long without an answer, ask whether the device is still there.
_PULSE_SECONDS = 6
_STDOUT, _STDERR, _EXIT = 1, 2, 3
_SYNC_CHUNK = 64 * 1024


class Dropped(Exception):
    """A stream broke before its answer, so its request may or may not have been carried out."""


class Declined(Dropped):
    """A service did not open: nothing listens on that port, or the connection went at that moment."""


class TooSlow(DeviceError):
    """The device is there, but did not finish in time."""


@dataclass(frozen=True)
class Output:
    code: int
    out: bytes
    err: bytes

    @property
    def text(self) -> str:
        """Both streams, since Android's commands do not agree on where errors go."""
        return (self.out + b"\n" + self.err).decode(errors="replace").strip()


@dataclass(frozen=True)
class Stream:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    def close(self) -> None:
        self.writer.transport.abort()

    async def packets(self) -> AsyncIterator[tuple[int, bytes]]:
        """A shell's output, up to and including its exit code."""
        kind = _STDOUT
        while kind != _EXIT:
            with dropping():
                kind, size = struct.unpack("<BI", await self.reader.readexactly(5))
                payload = await self.reader.readexactly(size)
            yield kind, payload

    async def okay(self) -> None:
        with dropping():
            if await self.reader.readexactly(4) != b"OKAY":
                raise Declined((await self.reader.read(1024))[4:].decode(errors="replace"))


@contextmanager
def dropping() -> Iterator[None]:
    try:
        yield
    except (OSError, asyncio.IncompleteReadError) as error:
        raise Dropped("the connection closed") from error


def line(*words: object) -> str:
    """A command whose every word reaches the program as it is, whatever the device's shell would make of it."""
    return shlex.join(map(str, words))


def maybe_delivered() -> DeviceError:
    return DeviceError(
        "The connection to the device broke in the middle of an action, which may or may not have arrived.",
        "It was not sent twice. Check the cable or network, and run the test again.",
        cause="device_lost",
    )


class Link:
    def __init__(self, server: AdbServer, serial: str) -> None:
        self.server = server
        self.serial = serial
        self._reconnecting = asyncio.Lock()
        self.lost: DeviceError | None = None  # Once set, all else fails at once, so that cleaning up is quick.

    async def shell(self, command: str, timeout: float = 30) -> Output:
        """Run a command that does no harm if a drop makes it run twice."""
        return await self.repeating(lambda: self._run(command), timeout)

    async def shell_once(self, command: str, timeout: float = 30) -> Output:
        """Run a command that must not run twice."""
        try:
            return await self.watched(self._run(command), timeout)
        except Dropped as error:
            raise maybe_delivered() from error

    async def say(self, *words: object) -> str:
        return (await self.shell(line(*words))).text

    async def start(self, command: str) -> Stream:
        """The command ends when the stream is closed."""
        return await self.open(f"shell,v2,raw:{command}")

    async def push(self, source: Path | bytes, target: str) -> None:
        await self.repeating(lambda: self._push(source, target), timeout=900)

    async def reverse(self, request: str) -> str:
        """Why `adb reverse` refused, or nothing."""

        async def ask() -> str:
            with closing(await self.open(f"reverse:{request}")) as stream:
                try:
                    await stream.okay()
                except Declined as error:
                    return str(error) or "refused"
                return ""

        return await self.repeating(ask)

    async def open(self, service: str) -> Stream:
        stream = await self._transport()
        try:
            request = service.encode()
            stream.writer.write(b"%04x%s" % (len(request), request))
            await stream.okay()
        except BaseException:
            stream.close()
            raise
        return stream

    async def repeating(self, attempt: Callable[[], Awaitable[T]], timeout: float = 30) -> T:
        for _ in range(4):
            try:
                return await self.watched(attempt(), timeout)
            except Dropped:
                await asyncio.sleep(0.2)  # The server may not have noticed yet.
        raise self._lose("it keeps closing the connection")

    async def watched(self, work: Awaitable[T], timeout: float) -> T:
        """A dead network link stays open and silent, so a long wait is checked against the device's pulse."""
        task = asyncio.ensure_future(work)
        pulse = asyncio.create_task(self._pulse())
        try:
            await asyncio.wait((task, pulse), timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                return task.result()
            if pulse.done():
                raise pulse.result()
            raise TooSlow(f"The device {self.serial} did not answer in {timeout:g} s.", "Check that it is not frozen.")
        finally:
            task.cancel()
            pulse.cancel()

    async def _pulse(self) -> DeviceError:
        """Returns only if the device is lost."""
        while True:
            await asyncio.sleep(_QUIET_SECONDS)
            try:
                async with asyncio.timeout(_PULSE_SECONDS):
                    await self._run("echo")
            except Dropped:
                continue
            except DeviceError as error:
                return error
            except TimeoutError:
                return self._lose("it has stopped answering")

    async def _transport(self) -> Stream:
        """Nothing has been sent yet, so waiting here for the device to come back is always safe."""
        deadline = time.monotonic() + RIDE_OUT_SECONDS
        while self.lost is None:
            try:
                return Stream(*await asyncio.open_connection(sock=await self.server.transport(self.serial)))
            except Refused as error:
                if time.monotonic() > deadline:
                    raise self._lose(str(error)) from error
            if is_network(self.serial) and not self._reconnecting.locked():
                async with self._reconnecting:
                    await self.server.connect(self.serial)
            await asyncio.sleep(0.2)
        raise self.lost

    def _lose(self, why: str) -> DeviceError:
        remedy = "Check its cable or network, and that `adb devices` lists it."
        self.lost = self.lost or DeviceError(f"The device {self.serial} is lost: {why}.", remedy, cause="device_lost")
        return self.lost

    async def _run(self, command: str) -> Output:
        parts: dict[int, list[bytes]] = {_STDOUT: [], _STDERR: [], _EXIT: []}
        with closing(await self.start(command)) as stream:
            async for kind, payload in stream.packets():
                parts.setdefault(kind, []).append(payload)
        return Output(parts[_EXIT][0][0], b"".join(parts[_STDOUT]), b"".join(parts[_STDERR]))

    async def _push(self, source: Path | bytes, target: str) -> None:
        # adbutils' own push has no timeout and cannot be cancelled.
        with (
            closing(await self.open("sync:")) as stream,
            source.open("rb") if isinstance(source, Path) else BytesIO(source) as file,
            dropping(),
        ):
            name = f"{target},{0o100644}".encode()
            stream.writer.write(struct.pack("<4sI", b"SEND", len(name)) + name)
            while chunk := file.read(_SYNC_CHUNK):
                stream.writer.write(struct.pack("<4sI", b"DATA", len(chunk)) + chunk)
                await stream.writer.drain()
            stream.writer.write(struct.pack("<4sI", b"DONE", int(time.time())))
            verdict, size = struct.unpack("<4sI", await stream.reader.readexactly(8))
            if verdict != b"OKAY":
                why = (await stream.reader.readexactly(size)).decode(errors="replace")
                raise DeviceError(f"{target} could not be written on the device: {why}.", "Free some space on it.")
