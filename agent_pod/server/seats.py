"""How a run comes by its screen. To the engine, a seat is both the turn that it waits for and its device's host."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass

from agent_pod.run.record import RunRecord
from agent_pod.server.stage import Stage, screen_lost
from protocol.device import Device, Setup

Turn = AbstractAsyncContextManager[object]


@dataclass(frozen=True)
class Seat:
    stage: Stage
    record: RunRecord
    conversation: str | None
    continues: bool  # On the screen that the conversation has, and not on a clean one.
    afterwards: Callable[[], None] | None  # What keeps the screen. With nothing, it is given up.

    @asynccontextmanager
    async def prepare(self, setup: Setup) -> AsyncIterator[Device]:
        stage = self.stage
        if self.continues:
            holder = stage.resume(self.conversation)
        else:
            if self.conversation and (earlier := stage.holder) and earlier.conversation == self.conversation:
                self.record.redact.absorb(earlier.redact.secrets)
            holder = await stage.take(setup, self.record.redact, self.conversation)
        try:
            async with stage.showing(holder, self.record):
                yield holder.shared
        finally:
            if self.afterwards and not holder.shared.lost:
                self.afterwards()
            elif stage.holder is holder:  # A lease may have been closed under the run.
                await stage.vacate()

    async def aclose(self) -> None:
        """The pod closes the device."""


class NoTurn:
    """For a follow-up whose screen is gone: it ends at once, and disturbs nobody."""

    async def __aenter__(self) -> None:
        raise screen_lost()

    async def __aexit__(self, *_: object) -> None:
        """It is never entered."""
