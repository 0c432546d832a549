"""One viewer's messages, on their way to a device that is slower than a person."""

import asyncio
from collections import deque
from time import monotonic

from agent_pod.server.live.messages import LONGEST_TEXT, Request, Text, Wheel
from protocol.errors import BadInput

MESSAGES_A_SECOND = 50  # A held key repeats about 30 times a second.
BURST = 200
MOST_WAITING = 64


class Pace:
    """A token bucket."""

    def __init__(self) -> None:
        self.dropped = 0
        self._allowance, self._at = float(BURST), monotonic()

    def allows(self) -> bool:
        now = monotonic()
        self._allowance, self._at = min(BURST, self._allowance + (now - self._at) * MESSAGES_A_SECOND), now
        if self._allowance < 1:
            self.dropped += 1
            return False
        self._allowance -= 1
        return True


class Inbox:
    def __init__(self) -> None:
        self._waiting: deque[Request] = deque()
        self._filled = asyncio.Event()
        self.idle = asyncio.Event()  # All has been taken, and the taker has come back for more.

    def put(self, message: Request) -> None:
        match self._waiting[-1] if self._waiting else None, message:
            case Text(text=earlier), Text(text=later) if len(earlier + later) <= LONGEST_TEXT:
                self._waiting[-1] = Text(type="text", text=earlier + later)
            case Wheel(), Wheel():  # Otherwise the screen would scroll on long after the wheel had stopped.
                self._waiting[-1] = message
            case _ if len(self._waiting) >= MOST_WAITING:
                raise BadInput("The device has not caught up, so that was not sent.")
            case _:
                self._waiting.append(message)
        self.idle.clear()
        self._filled.set()

    async def take(self) -> Request:
        while not self._waiting:
            self.idle.set()
            self._filled.clear()
            await self._filled.wait()
        return self._waiting.popleft()

    def clear(self) -> None:
        self._waiting.clear()
