"""Lets a person in the live view act on the device."""

import asyncio
import re
from collections.abc import Awaitable, Callable

from agent_pod.server.claims import Claims
from agent_pod.server.pod_device import PodDevice
from agent_pod.server.reservation import Reservation
from agent_pod.server.reservation_queue import ReservationQueue
from agent_pod.server.settings import PodSettings
from protocol import actions
from protocol.device import DeviceSetup
from protocol.errors import Busy
from protocol.screen import Point

Performer = Callable[[actions.Action], Awaitable[None]]


class ManualControl:
    """A person shares the current reservation. On an idle pod they get one of their own, on the default target."""

    def __init__(self, queue: ReservationQueue, device: PodDevice, claims: Claims, settings: PodSettings) -> None:
        self.performer: Performer | None = None  # It gets every action in the device's place, as the studio does.
        self._queue = queue
        self._device = device
        self._claims = claims
        self._settings = settings
        self._opening = asyncio.Lock()

    async def perform(self, action: actions.Action, performer: Performer | None = None) -> None:
        """Carry out a person's action, perhaps through a recorder, and note it in the record of the current run."""
        reservation = await self.visit()
        assert reservation.device
        reservation.touched = True
        if reservation.record:  # First, so that a run cannot end on this action's effect and not be marked.
            reservation.record.add_manual_move(*_describe(action), reservation.device.last_screen)
        await (self.performer or performer or reservation.device.perform)(action)

    async def visit(self) -> Reservation:
        """Return the current reservation, after making one if the pod is idle. Raises `Busy` between two callers."""
        async with self._opening:
            if current := self._queue.current:
                current.restart_idle_timer()
                return current
            if self._queue.busy or self._queue.closing:
                raise Busy("The device is changing hands.", 1)
            if self._claims.in_force:
                raise Busy("A gateway has claimed the pod, and nothing is on its screen.", 1)
            settings = self._settings
            setup = DeviceSetup(settings.platform, settings.url, settings.app, profile=settings.profile)
            turn = self._queue.reserve("visit")
            async with turn:
                device = await turn.reservation.open(self._device.prepare(setup))
                if settings.target:
                    await device.perform(actions.Launch())
            return turn.reservation


def _describe(action: actions.Action) -> tuple[str, tuple[Point, ...]]:
    """Return a description and the points touched. Typed text is left out, since people take over for passwords."""
    name = re.sub(r"(?<!^)(?=[A-Z])", " ", type(action).__name__).lower()
    match action:
        case actions.Tap(point) | actions.DoubleTap(point) | actions.LongPress(point):
            return f"A person: {name}", (point,)
        case actions.Swipe(start, end) | actions.Drag(start, end):
            return f"A person: {name}", (start, end)
        case actions.Scroll(direction):
            return f"A person: scroll {direction}", ()
        case actions.PressKey(key) if key != "space":
            return f"A person: press {key.replace('_', ' ')}", ()
        case actions.PressKey():
            return "A person: type text", ()
    return f"A person: {name}", ()
