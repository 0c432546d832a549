"""What A2A's two bindings, JSON-RPC and HTTP+JSON, share."""

import logging
import traceback
from dataclasses import dataclass
from typing import cast

from a2a.server.context import ServerCallContext
from a2a.server.routes import DefaultServerCallContextBuilder
from starlette.requests import Request

from protocol.claim import ClaimLost
from protocol.errors import Busy

# By default the SDK cuts every stream at SIGTERM. How long a drain may take is for the server to say.
STREAM_GRACE_SECONDS = 86_400
PING_SECONDS = 2  # The Python client gives up after 5 s of silence.
SEND_PATHS = ("/", "/message:send", "/message:stream")  # A message may carry an APK, and its answer may take long.
WRONG_CONTENT_TYPE_MESSAGE = "Send Content-Type: application/json."


@dataclass
class RequestState:
    """Per-request state that the handler passes back to the endpoint, around the SDK between them."""

    request: Request
    legacy: bool = False  # It is in 0.3.
    reached_handler: bool = False  # It reached the handler, so any fault from here on is ours.
    busy: Busy | None = None
    claim_lost: ClaimLost | None = None

    async def wait_for_disconnect(self) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass

    @staticmethod
    def of(context: ServerCallContext) -> "RequestState":
        return cast(RequestState, context.state["request_state"])


class ContextBuilder(DefaultServerCallContextBuilder):
    """Passes the `RequestState` on to the handler."""

    def build(self, request: Request) -> ServerCallContext:
        context = super().build(request)
        context.state["request_state"] = request.state.a2a
        return context


def without_values(record: logging.LogRecord) -> bool:
    """Keep only an error's type and traceback. The SDK logs whole requests, which may hold secrets."""
    if not record.exc_info or record.exc_info[0] is None:
        return False
    kind, _, frames = record.exc_info
    record.msg = f"{record.msg}: {kind.__name__}\n{''.join(traceback.format_tb(frames))}".rstrip()
    record.args = ()
    record.exc_info = None
    return True


def is_json(request: Request) -> bool:
    kind = request.headers.get("content-type", "application/json").partition(";")[0].strip().lower()
    return kind.endswith(("/json", "+json"))


def is_legacy(request: Request) -> bool:
    """Return whether the request is in A2A 0.3, as one that names no version is."""
    return not request.headers.get("a2a-version", "").startswith("1")
