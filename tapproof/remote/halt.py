"""Breaks off many waits at once, for one reason."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from protocol.errors import Cause, TapproofError


class Halted(TapproofError):
    """The suite cannot go on: it was cancelled, or its gateway was given up."""


class Halt:
    def __init__(self, cause: Cause) -> None:
        self.why = ""
        self._cause = cause
        self._waits: set[asyncio.Timeout] = set()

    def call(self, why: str) -> Halted:
        """The first reason stands."""
        if not self.why:
            self.why = why
            for wait in self._waits:
                wait.reschedule(0)
        return Halted(self.why, cause=self._cause)

    @asynccontextmanager
    async def heeded(self) -> AsyncIterator[None]:
        """What is inside ends in `Halted` once the halt is called."""
        if self.why:
            raise self.call(self.why)
        wait = asyncio.timeout(None)
        try:
            async with wait:
                self._waits.add(wait)
                yield
        except TimeoutError:
            if not wait.expired():
                raise
            raise self.call(self.why) from None
        finally:
            self._waits.discard(wait)
