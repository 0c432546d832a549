"""A provisioner's pods as last seen, so that nobody has to wait for an engine or a cluster to ask."""

import asyncio
from collections.abc import Collection

from fleet.provisioner import Order, Provisioner, Seen


class Lookout:
    def __init__(self, provisioner: Provisioner) -> None:
        self.provisioner = provisioner
        self.asked = False  # Whether the first look is over, even if it failed.
        self._seen: dict[str, Seen] | None = None
        self._starting: set[str] = set()
        # Since the last look began, which therefore proves nothing of them.
        self._started: set[str] = set()
        self._ended: set[str] = set()
        self._stirred = asyncio.Event()

    async def look(self) -> None:
        self._stirred.clear()
        started, ended = set(self._started), set(self._ended)
        try:
            self._seen = {pod.name: pod for pod in await self.provisioner.pods()}
        finally:
            self.asked = True
        self._started -= started
        self._ended -= ended

    async def news(self, seconds: float) -> None:
        """Returns when it is worth looking again."""
        waits = asyncio.create_task(self.provisioner.changed()), asyncio.create_task(self._stirred.wait())
        try:
            await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
            await asyncio.gather(*waits, return_exceptions=True)

    def sighting(self, name: str) -> Seen | None:
        """None while it cannot be known."""
        if self._seen is None or name in self._starting or name in self._started:
            return None
        return self._seen.get(name) or Seen(name, "gone", fault="The pod has disappeared.")

    @property
    def names(self) -> set[str]:
        """Of all that may take up room."""
        return {*(self._seen or ()), *self._starting, *self._started} - self._ended

    def strays(self, wanted: Collection[str]) -> set[str]:
        return {name for name in self.names - self._starting if name not in wanted}

    def expect(self, name: str) -> None:
        """Before `start`, which may run later."""
        self._starting.add(name)

    async def start(self, order: Order) -> None:
        try:
            await self.provisioner.start(order)
        finally:
            self._starting.discard(order.name)
            self._started.add(order.name)
            self._stirred.set()

    async def end(self, name: str) -> None:
        await self.provisioner.end(name)
        self._ended.add(name)
        self._stirred.set()
