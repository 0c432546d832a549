"""Adds the A2A routes: JSON-RPC in versions 1.0 and 0.3 at `POST /`, HTTP+JSON in 1.0, and the agent card."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from email.utils import formatdate

from a2a.server.routes import add_a2a_routes_to_fastapi, create_agent_card_routes
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from endpoints.a2a.binding import is_legacy
from endpoints.a2a.card import ADDRESS_HEADERS, agent_card, public_address
from endpoints.a2a.handler import A2ARequestHandler
from endpoints.a2a.jsonrpc import JsonRpcEndpoint
from endpoints.a2a.memory_store import MemoryTaskStore
from endpoints.a2a.rest import rest_routes
from endpoints.a2a.store import TaskStore
from endpoints.backend import Backend


def add_a2a(app: FastAPI, backend: Backend, tasks: TaskStore | None = None) -> AbstractAsyncContextManager[None]:
    """Add the routes now. Enter the returned context in the app's lifespan, and check API keys in middleware."""
    store = tasks or MemoryTaskStore(backend)
    handler = A2ARequestHandler(backend, store)
    started = formatdate(usegmt=True)

    async def card(request: Request) -> Response:
        address = f"{backend.public_url}/" if backend.public_url else public_address(request)
        described = agent_card(backend.name, address, legacy=is_legacy(request))
        (route,) = create_agent_card_routes(described, cache_control="private, max-age=300")
        response: Response = await route.endpoint(request)
        response.headers.update({"Last-Modified": started, "Vary": ", ".join((*ADDRESS_HEADERS, "A2A-Version"))})
        return response

    add_a2a_routes_to_fastapi(
        app,
        agent_card_routes=[Route(AGENT_CARD_WELL_KNOWN_PATH, card, methods=["GET"])],
        jsonrpc_routes=[Route("/", JsonRpcEndpoint(handler).answer, methods=["POST"])],
        rest_routes=rest_routes(handler),
    )

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        try:
            yield
        finally:
            await store.aclose()

    return lifespan()
