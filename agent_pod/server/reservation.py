"""One caller's time on the device. The device is clean when it begins, and is cleaned again when it ends."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Literal

from agent_pod.context.output_mask import OutputMask
from agent_pod.context.run_record import RunRecord
from agent_pod.screen.redact import Redactor
from agent_pod.server.shared_device import SharedDevice
from formats.secrets import Secrets
from protocol.errors import LeaseExpired, TapproofError
from protocol.screen import Screen
from protocol.spec import RunSpec

ReservationKind = Literal[
    "run",  # One run. It ends with that run.
    "conversation",  # Runs that continue on each other's screen. While idle, it gives way to the next caller.
    "lease",  # A device session. It is the only kind that makes others wait while it is idle.
    "visit",  # A person who uses an idle pod. It gives way as a conversation does.
    "warm_up",  # The pod's own check that the device works.
]


def lease_over() -> LeaseExpired:
    return LeaseExpired("This device session is over: it was closed, or was idle too long.", "Open a new one.")


def screen_lost() -> LeaseExpired:
    message = "This conversation's screen is gone: it was idle too long, or another caller needed the device."
    return LeaseExpired(message, "Name a url, app or APK to start afresh, or begin a new conversation.")


class Turn:
    """One piece of work under a reservation, such as a run or a lease's step. `async with` waits until it may begin."""

    def __init__(self, reservation: "Reservation") -> None:
        self.reservation = reservation
        self.due = asyncio.Event()

    async def __aenter__(self) -> None:
        try:
            await self.due.wait()
            self.reservation.check()
        except BaseException:
            self.end()
            raise

    async def __aexit__(self, *_: object) -> None:
        self.end()

    def end(self) -> None:
        """Finish the turn, or give it up if it has not begun. It is safe to repeat."""
        self.reservation.remove_turn(self)


class Reservation:
    """Holds the device for one caller, from its first turn until it is released.

    The first turn calls `open`. Later turns continue on the same screen.
    """

    def __init__(
        self,
        kind: ReservationKind,
        idle_seconds: float,
        on_change: Callable[[], None],
        name: str | None = None,
        spec: RunSpec | None = None,
    ) -> None:
        self.kind = kind
        self.idle_seconds = idle_seconds  # How long it lasts with no turn.
        self.name = name  # The id of its conversation or lease.
        self.spec = spec  # What it is opened with.
        self.turns: list[Turn] = []
        self.device: SharedDevice | None = None
        self.released = False
        self.gone = asyncio.Event()  # It has been released, and the device is clean.

        self.redact = Redactor(Secrets())
        self.mask = OutputMask(self.redact)
        self.record: RunRecord | None = None  # Of the run that is on the device now.
        self.last_screen: Callable[[], Screen | None] = lambda: self.device.last_screen if self.device else None
        self.touched = False  # A person has acted on the device.

        self._on_change = on_change
        self._end_reason: TapproofError = lease_over() if kind == "lease" else screen_lost()
        self._holding: asyncio.Task[None] | None = None
        self._release_asked = asyncio.Event()
        self._idle_timer: asyncio.TimerHandle | None = None

    @property
    def shows_unknown_secret(self) -> bool:
        """Whether the run has yet to read a secret from the app. Until it has, that secret cannot be blanked."""
        return self.record is not None and self.record.files.holding

    @property
    def has_secrets(self) -> bool:
        return self.mask.has_secrets or self.shows_unknown_secret

    @property
    def seconds_left(self) -> float:
        """How long it lasts from now, if it gets no new turn."""
        if self.turns or self._idle_timer is None:
            return self.idle_seconds
        return max(0, self._idle_timer.when() - asyncio.get_running_loop().time())

    def redacted_screen(self) -> Screen | None:
        """Return the last screen that the caller saw, as other people may see it."""
        screen = self.last_screen()
        return None if screen is None or self.shows_unknown_secret else self.mask.screen(screen)

    def check(self) -> None:
        """Raise if the reservation has been released."""
        if self.released:
            raise self._end_reason

    def add_turn(self) -> Turn:
        turn = Turn(self)
        self.turns.append(turn)
        self.restart_idle_timer()
        self._on_change()
        return turn

    def remove_turn(self, turn: Turn) -> None:
        if turn not in self.turns:
            return
        was_first = turn is self.turns[0]
        self.turns.remove(turn)
        if was_first and (self.device is None or self.device.lost):  # The later turns have no screen to continue on.
            self.release()
        self.restart_idle_timer()
        self._on_change()

    def restart_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        if self.turns or self.released:
            return
        if self.idle_seconds:
            self._idle_timer = asyncio.get_running_loop().call_later(self.idle_seconds, self.release)
        else:
            self.release()

    async def open(self, preparation: AbstractAsyncContextManager[SharedDevice]) -> SharedDevice:
        """Enter `preparation`, and stay in it until the reservation is released."""
        self.check()
        opened: asyncio.Future[SharedDevice] = asyncio.get_running_loop().create_future()

        async def hold() -> None:
            async with preparation as self.device:
                opened.set_result(self.device)
                self._on_change()
                await self._release_asked.wait()

        # A task of its own, since the device outlives the request that opened it.
        holding = self._holding = asyncio.create_task(hold())
        holding.add_done_callback(self._stopped_holding)
        await asyncio.wait((opened, holding), return_when=asyncio.FIRST_COMPLETED)
        if holding.cancelled():
            raise self._end_reason
        if holding.done():
            holding.result()
        return opened.result()

    def release(self, reason: TapproofError | None = None) -> None:
        """Give up the device, which is then cleaned in the background. Waiting turns raise `reason`."""
        if self.released:
            return
        self.released = True
        self._end_reason = reason or self._end_reason
        self._release_asked.set()
        self.restart_idle_timer()
        for turn in self.turns:
            turn.due.set()
        if self._holding is None:
            self.gone.set()
        elif self.device is None:
            self._holding.cancel()
        self._on_change()

    async def close(self) -> None:
        """Release the reservation, and wait until the device is clean."""
        self.release()
        await self.gone.wait()

    def _stopped_holding(self, holding: asyncio.Task[None]) -> None:
        error = None if holding.cancelled() else holding.exception()
        if error and self.device:  # An earlier error is raised by `open`.
            logging.getLogger(__name__).warning("The device was not restored: %s", self.redact.secrets.mask(str(error)))
        self.release()
        self.gone.set()
        self._on_change()
