"""One running Chromium, and the connection to it."""

import asyncio
from contextlib import suppress
from typing import Self

from agent_pod.devices.browser.cdp import CdpConnection, CdpError, Params
from agent_pod.devices.browser.process import BrowserProcess
from agent_pod.devices.browser.switches import SCALE
from protocol.errors import DeviceError

START_SECONDS = 120
ANSWER_SECONDS = 20
CLOSE_SECONDS = 10
# Each of these waits as it starts, until its context has set it up. So nothing that it does is missed.
_AUTO_ATTACH: Params = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}


def auto_attach(*kinds: str) -> tuple[str, Params]:
    """The command that attaches us to the new targets of these kinds."""
    return "Target.setAutoAttach", _AUTO_ATTACH | {"filter": [{"type": kind} for kind in kinds]}


class Browser:
    """A Chromium that answers."""

    def __init__(self, process: BrowserProcess, connection: CdpConnection, version: str) -> None:
        self.process = process
        self.cdp = connection.root
        self.version = version
        self.frame_turn = asyncio.Lock() if process.frames_on_demand else None  # See FrameScheduler.
        self._connection = connection

    @classmethod
    async def connect(cls, process: BrowserProcess) -> Self:
        connection = await CdpConnection.open(process.commands, process.answers)
        try:
            async with asyncio.timeout(START_SECONDS):
                attaching = connection.root.send(*auto_attach("page", "service_worker"))
                about = await connection.root.send("Browser.getVersion")
                await attaching
        except BaseException as error:
            connection.close()
            last_line = process.last_output() if isinstance(error, CdpError) else ""
            process.kill()
            if not isinstance(error, CdpError | TimeoutError):
                raise
            why = last_line.rstrip(".") or ("it exited" if isinstance(error, CdpError) else "it did not answer")
            raise DeviceError(f"{process.path} did not start: {why}.", "Set BROWSER_PATH to one that does.") from None
        return cls(process, connection, about["product"].partition("/")[2])

    @property
    def alive(self) -> bool:
        return not self.cdp.closed and self.process.running

    async def answers(self) -> bool:
        with suppress(CdpError, TimeoutError):
            return bool(await asyncio.wait_for(self.cdp.send("Browser.getVersion"), ANSWER_SECONDS))
        return False

    async def fit_display(self, tab_id: str) -> None:
        """Give the shell's display the size of a tab's window, so that going full screen resizes nothing.

        A window must never be resized: its screenshots would be cut, and a frame on demand might never end.
        """
        if not self.process.is_shell:
            return
        with suppress(CdpError):  # The tab has closed, or this Chromium is too old.
            window = (await self.cdp.send("Browser.getWindowForTarget", {"targetId": tab_id}))["bounds"]
            display = (await self.cdp.send("Emulation.getScreenInfos"))["screenInfos"][0]
            pixels = {side: int(window[side] * SCALE) for side in ("width", "height")}
            if any(display[side] != window[side] for side in pixels):  # Every window is told of a change.
                await self.cdp.send("Emulation.updateScreen", {"screenId": display["id"], **pixels})

    async def close(self) -> None:
        """The full browser is asked to exit, since it has files outside its profile. The shell has nothing to lose."""
        if self.alive and not self.process.is_shell:
            closed = asyncio.Event()
            self.cdp.on_close(closed.set)
            self.cdp.send("Browser.close")
            with suppress(TimeoutError):
                await asyncio.wait_for(closed.wait(), CLOSE_SECONDS)
        self.kill()

    def kill(self) -> None:
        self.process.kill()
        self._connection.close()
