"""Cancellation for clients of the 2025 protocol, on a server that keeps no sessions.

Such a client cancels in a request of its own, and names the call by a number that other clients use too. So each
is given a session id, which is never checked: it only tells clients apart, and any replica can serve any of them.
"""

from secrets import token_hex
from typing import Any

import anyio
from pydantic import Field, ValidationError
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from protocol.data import Data

SESSION = "mcp-session-id"


class _Envelope(Data):
    id: int | str | None = None
    method: str = ""
    params: dict[str, Any] = Field(default_factory=dict)


class Cancellable:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._calls: dict[tuple[str | None, str], anyio.CancelScope] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = await Request(scope, receive).body()
            envelope = _Envelope.model_validate_json(body)
        except ClientDisconnect:
            return
        except ValidationError:
            envelope = _Envelope()  # The server has its own words for what is wrong with it.
        unread: list[Message] = [{"type": "http.request", "body": body}]
        client, begun = Headers(scope=scope).get(SESSION), False

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def watch(message: Message) -> None:
            nonlocal begun
            if message["type"] == "http.response.start" and envelope.method == "initialize":
                MutableHeaders(scope=message)[SESSION] = token_hex(16)
            elif message["type"] == "http.response.body" and not message.get("more_body"):
                self._calls.pop(name, None)
            begun = True
            await send(message)

        if envelope.method == "notifications/cancelled":
            self._calls.get((client, repr(envelope.params.get("requestId"))), anyio.CancelScope()).cancel()
        name = client, repr(envelope.id)
        with anyio.CancelScope() as call:
            if client and envelope.method == "tools/call":
                self._calls[name] = call
            try:
                await self._app(scope, replay, watch)
            finally:
                self._calls.pop(name, None)
        if call.cancelled_caught and begun:
            await send({"type": "http.response.body"})
        elif call.cancelled_caught:
            await Response(media_type="text/event-stream")(scope, receive, send)
