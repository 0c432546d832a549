"""Wraps the SDK's HTTP+JSON routes to add HTTP 415 and 429, pings, whole numbers and logs without secrets."""

import json
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from functools import wraps
from typing import Any

from a2a.server.request_handlers import RequestHandler
from a2a.server.routes import create_rest_routes, rest_dispatcher
from a2a.utils import error_handlers
from a2a.utils.errors import ContentTypeNotSupportedError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from endpoints.a2a.binding import (
    PING_SECONDS,
    STREAM_GRACE_SECONDS,
    WRONG_CONTENT_TYPE_MESSAGE,
    ContextBuilder,
    RequestState,
    is_json,
    without_values,
)
from endpoints.a2a.numbers import loads_with_ints
from endpoints.middleware import response_for_error

Endpoint = Callable[[Request], Awaitable[Response]]


async def _with_ints(events: AsyncGenerator[Any]) -> AsyncGenerator[Any]:
    async with aclosing(events):
        async for event in events:
            event.data = json.dumps(loads_with_ints(event.data))
            yield event


def _wrapped(endpoint: Endpoint) -> Endpoint:
    @wraps(endpoint)
    async def answer(request: Request) -> Response:
        if not is_json(request):
            refusal = error_handlers.build_rest_error_payload(ContentTypeNotSupportedError(WRONG_CONTENT_TYPE_MESSAGE))
            return JSONResponse({"error": refusal["error"] | {"code": 415}}, 415)
        state = request.state.a2a = RequestState(request)
        response = await endpoint(request)
        if state.claim_lost:
            return response_for_error(request.url.path, state.claim_lost)
        if busy := state.busy:
            error = {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": str(busy)}
            return JSONResponse({"error": error}, 429, {"Retry-After": str(busy.retry_after)})
        if isinstance(response, JSONResponse):
            return JSONResponse(loads_with_ints(bytes(response.body)), response.status_code)
        stream: Any = response
        stream.ping_interval = PING_SECONDS
        stream.body_iterator = _with_ints(stream.body_iterator)
        return response

    return answer


def rest_routes(handler: RequestHandler) -> list[Route]:
    """Return the routes of A2A 1.0. The SDK's mount for tenants is left out, since it would take every other path."""
    for logger in (rest_dispatcher.logger, error_handlers.logger):
        logger.addFilter(without_values)
    routes = create_rest_routes(handler, ContextBuilder(), shutdown_grace_period=STREAM_GRACE_SECONDS)
    return [Route(one.path, _wrapped(one.endpoint), methods=one.methods) for one in routes if isinstance(one, Route)]
