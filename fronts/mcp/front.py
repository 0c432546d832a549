"""MCP over HTTP, at /mcp."""

from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path

from fastapi import FastAPI
from mcp.server.transport_security import RequestBodyLimitMiddleware, TransportSecuritySettings
from starlette.routing import Route

from fronts.backend import Backend
from fronts.mcp.cancelling import Cancellable, Cancellations, LocalCancellations
from fronts.mcp.desk import Describe, Desk, read_remotely
from fronts.mcp.folder import Folder
from fronts.mcp.server import make_server

LARGEST_REQUEST = 4 * 2**20


def add_mcp(
    app: FastAPI,
    backend: Backend,
    *,
    folder: Path | None = None,
    describe: Describe | None = None,
    cancellations: Cancellations | None = None,
) -> AbstractAsyncContextManager[None]:
    """Callers reach no file but those in `folder`. With `describe`, they may name an element by its number."""
    project = Folder(folder) if folder else None
    desk = Desk(
        backend.runner,
        backend.lessor,
        partial(read_remotely, backend, project),
        project,
        describe,
        runs_on_sessions=True,
    )
    server = make_server(desk)
    server.streamable_http_app(
        stateless_http=True,
        max_request_body_size=LARGEST_REQUEST,
        # A page that rebinds its name to this address still has no key, and the server's public names are not known.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    cancellable = Cancellable(server.session_manager.handle_request, cancellations or LocalCancellations())
    endpoint = RequestBodyLimitMiddleware(cancellable, LARGEST_REQUEST)
    app.router.routes.append(Route("/mcp", endpoint, methods=["POST"]))
    return server.session_manager.run()
