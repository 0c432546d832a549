"""Wraps the SDK's JSON-RPC dispatcher to add HTTP 429, errors and logs without secrets, and A2A 0.3's `final`."""

import json
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from a2a.compat.v0_3 import jsonrpc_adapter
from a2a.server.request_handlers import RequestHandler
from a2a.server.routes import jsonrpc_dispatcher
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from endpoints.a2a.binding import (
    PING_SECONDS,
    STREAM_GRACE_SECONDS,
    WRONG_CONTENT_TYPE_MESSAGE,
    ContextBuilder,
    RequestState,
    is_json,
    is_legacy,
    without_values,
)
from endpoints.a2a.numbers import loads_with_ints
from endpoints.middleware import response_for_error

INVALID_PARAMS = -32602
INTERNAL = -32603
BUSY = -32000
WRONG_CONTENT_TYPE = -32005
_QUOTED_INPUT = re.compile(r" \[type=.*|\n\s*For further information.*")  # In pydantic's messages.

Chunk = dict[str, str]


def _error(request_id: object, code: int, message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}


def _without_secrets(reply: dict[str, Any], state: RequestState) -> dict[str, Any]:
    error = reply["error"]
    if error["code"] == INTERNAL and state.reached_handler:
        return _error(reply.get("id"), INTERNAL, "Tapproof itself went wrong. The server's log says where.")
    if error["code"] == INTERNAL:  # Such as bytes that are not base64.
        return _error(reply.get("id"), INVALID_PARAMS, f"The request could not be read: {error['message']}")
    if isinstance(error.get("data"), str):
        error["data"] = _QUOTED_INPUT.sub("", error["data"])
    return reply


async def _cleaned_stream(
    first: Chunk, rest: AsyncGenerator[Chunk], state: RequestState, turn: bool
) -> AsyncGenerator[Chunk]:
    """Clean up each chunk of a stream. With `turn`, a request for a person's help is marked as the final chunk."""

    def clean(chunk: Chunk) -> Chunk:
        reply = loads_with_ints(chunk["data"])
        if "error" in reply:
            reply = _without_secrets(reply, state)
        elif turn and "final" in reply["result"] and reply["result"]["status"]["state"] == "input-required":
            reply["result"]["final"] = True
        return chunk | {"data": json.dumps(reply)}

    async with aclosing(rest):
        yield clean(first)
        async for chunk in rest:
            yield clean(chunk)


class JsonRpcEndpoint:
    """Serves `POST /`."""

    def __init__(self, handler: RequestHandler) -> None:
        self._dispatcher = jsonrpc_dispatcher.JsonRpcDispatcher(
            handler, ContextBuilder(), enable_v0_3_compat=True, shutdown_grace_period=STREAM_GRACE_SECONDS
        )
        for logger in (jsonrpc_dispatcher.logger, jsonrpc_adapter.logger):
            logger.addFilter(without_values)

    async def answer(self, request: Request) -> Response:
        # This method's name is the route's operation id in OpenAPI, which generated clients depend on.
        if not is_json(request):
            return JSONResponse(_error(None, WRONG_CONTENT_TYPE, WRONG_CONTENT_TYPE_MESSAGE), 415)
        state = request.state.a2a = RequestState(request, is_legacy(request))
        response = await self._dispatcher.handle_requests(request)
        if isinstance(response, JSONResponse):
            reply = loads_with_ints(bytes(response.body))
            response = JSONResponse(_without_secrets(reply, state) if "error" in reply else reply)
        else:
            stream: Any = response
            stream.ping_interval = PING_SECONDS
            # In 0.3 the handler is not called until the stream is read, which would be too late for a status code.
            first = await anext(stream.body_iterator)
            turn = (await request.json())["method"] == "message/stream"
            stream.body_iterator = _cleaned_stream(first, stream.body_iterator, state, turn)
        if state.claim_lost:
            return response_for_error(request.url.path, state.claim_lost)
        if busy := state.busy:
            refusal = _error((await request.json()).get("id"), BUSY, str(busy))
            return JSONResponse(refusal, 429, {"Retry-After": str(busy.retry_after)})
        return response
