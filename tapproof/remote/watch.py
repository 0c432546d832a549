"""One poll of the suite's list tells which of its sessions have news, so that none needs a connection of its own."""

import asyncio
from contextlib import suppress
from time import monotonic

from tapproof.remote.answers import Sessions
from tapproof.remote.halt import Halted
from tapproof.remote.line import Line, Refusal

PAUSE_SECONDS = 0.4
PAGE = 200


class Watch:
    def __init__(self, line: Line, suite: str) -> None:
        self._line, self._suite = line, suite
        self._waiting: dict[asyncio.Event, tuple[str, int]] = {}

    async def news(self, session: str, after: int) -> None:
        """Returns once it has an event above `after`, or is gone."""
        self._waiting[woken := asyncio.Event()] = session, after
        try:
            async with self._line.lost.heeded():
                await woken.wait()
        finally:
            del self._waiting[woken]

    async def keep(self) -> None:
        with suppress(Halted):
            while True:
                began = monotonic()
                if waiting := dict(self._waiting):  # One that is submitted meanwhile may not be listed yet.
                    counts = await self._counts(min(int(session[1:]) for session, _ in waiting.values()))
                    for woken, (session, after) in waiting.items():
                        if counts.get(session, after + 1) > after:
                            woken.set()
                # A long list, or a gateway that is slow, is asked less often.
                await asyncio.sleep(max(PAUSE_SECONDS, min(monotonic() - began, 10 * PAUSE_SECONDS)))

    async def _counts(self, oldest: int) -> dict[str, int]:
        counts: dict[str, int] = {}
        query = {"suite": self._suite, "limit": PAGE, "cursor": ""}
        while True:
            try:
                page = await self._line.read(Sessions, "GET", "/sessions", params=query)
            except Refusal as refusal:
                raise self._line.lost.call(f"The gateway does not list the suite's sessions. {refusal}") from None
            counts |= {session.id: session.events for session in page.sessions}
            if not (page.next and page.sessions) or int(page.sessions[-1].id[1:]) <= oldest:  # The newest come first.
                return counts
            query["cursor"] = page.next
