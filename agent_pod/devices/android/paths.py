"""Which of the two ways of driving the device is in use, and the fall from one to the other."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from agent_pod.devices.android.driver import Driver
from agent_pod.devices.android.fast import FastDriver
from agent_pod.devices.android.stock import StockDriver
from agent_pod.devices.android.u2 import NoFastPath, Server
from protocol.errors import DeviceError
from protocol.screen import Notice

T = TypeVar("T")
_LOST = (
    "Toasts cannot be seen, only ASCII can be typed, a screen that never rests cannot be read, and steps are slower."
)


class Paths:
    def __init__(self, stock: StockDriver, server: Server, why_not_fast: str) -> None:
        self.stock = stock
        self.fast: FastDriver | None = FastDriver(server, stock, self.remark)
        self._server = server
        self._remarks: dict[str, bool] = {}  # Whether each has been passed on.
        if why_not_fast:
            self._fall_back(why_not_fast)

    @property
    def sees_toasts(self) -> bool:
        return self.fast is not None and self.fast.heard_all

    def remark(self, text: str) -> None:
        """The same thing is said only once in a run."""
        self._remarks.setdefault(text, False)

    def new_remarks(self) -> list[Notice]:
        new = [Notice("device", text) for text, said in self._remarks.items() if not said]
        self._remarks = dict.fromkeys(self._remarks, True)
        return new

    async def use(self, work: Callable[[Driver], Awaitable[T]]) -> T:
        done = await self.if_fast(lambda fast: _boxed(work(fast)))
        return done[0] if done else await work(self.stock)

    async def if_fast(self, work: Callable[[FastDriver], Awaitable[T]]) -> T | None:
        if self.fast is None:
            return None
        try:
            return await work(self.fast)
        except NoFastPath as error:
            with suppress(DeviceError):
                await self._server.stop()  # While it lives, the stock dumper is killed.
            self._fall_back(str(error))
            return None

    def _fall_back(self, why: str) -> None:
        self.fast = None
        self.remark(f"Using Android's stock commands, not uiautomator2: {why}. {_LOST}")


async def _boxed(work: Awaitable[T]) -> tuple[T]:
    return (await work,)
