"""Tells a replica's shutdown from a caller's disconnect. Only a disconnect should stop the run."""

import asyncio
from contextvars import ContextVar

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from endpoints.a2a.binding import SEND_PATHS
from endpoints.middleware import error_response

PATHS = (*SEND_PATHS, "/v1/chat/completions", "/mcp")
CLEANUP_SECONDS = 5


class ShutdownTracker:
    """Tracks the endpoints' open requests, and whether a shutdown cut them short."""

    def __init__(self) -> None:
        self._interrupted: ContextVar[asyncio.Event] = ContextVar("cut")
        self._serving: set[asyncio.Future[None]] = set()

    @property
    def interrupted(self) -> bool:
        """Whether a shutdown is ending the current request."""
        return (interrupted := self._interrupted.get(None)) is not None and interrupted.is_set()

    def middleware(self, app: ASGIApp) -> ASGIApp:
        async def serve(scope: Scope, receive: Receive, send: Send) -> None:
            if scope.get("method") == "POST" and scope["path"] in PATHS:
                await self._serve(app, scope, receive, send)
            else:
                await app(scope, receive, send)

        return serve

    async def wait(self) -> None:
        """Wait for interrupted requests to clean up, while the database is still open."""
        if self._serving:
            await asyncio.wait(self._serving, timeout=CLEANUP_SECONDS)

    async def _serve(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        interrupted = asyncio.Event()
        begun = False

        async def pass_on(message: Message) -> None:
            nonlocal begun
            # An answer that breaks off is retried. One that is rounded off would be believed.
            if not interrupted.is_set():
                begun = True
                await send(message)

        before = self._interrupted.set(interrupted)
        self._serving.add(answer := asyncio.ensure_future(app(scope, receive, pass_on)))
        answer.add_done_callback(self._serving.discard)
        self._interrupted.reset(before)
        try:
            await asyncio.shield(answer)
        except asyncio.CancelledError:
            interrupted.set()
            answer.cancel()
            if not begun:
                words = "This replica is shutting down. What it had accepted goes on."
                await error_response(scope["path"], 503, "unavailable", words, {"Retry-After": "1"})(
                    scope, receive, send
                )
            raise
