"""Serves MCP over HTTP, at /mcp."""

from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path

from fastapi import FastAPI
from mcp.server.transport_security import RequestBodyLimitMiddleware, TransportSecuritySettings
from starlette.routing import Route

from endpoints.backend import Backend
from endpoints.mcp.cancellation import CancellationMiddleware, Cancellations, LocalCancellations
from endpoints.mcp.context import DescribeElement, ToolContext, parse_remote_request
from endpoints.mcp.folder import ProjectFolder
from endpoints.mcp.server import make_server
from protocol.result import RunResult

MAX_REQUEST_BYTES = 4 * 2**20


def add_mcp(
    app: FastAPI,
    backend: Backend,
    *,
    folder: Path | None = None,
    describe: DescribeElement | None = None,
    cancellations: Cancellations | None = None,
) -> AbstractAsyncContextManager[None]:
    """Add the route. Callers reach only the files in `folder`. With `describe`, they may name elements by number."""
    project = ProjectFolder(folder) if folder else None

    async def report_link(result: RunResult) -> str:
        return backend.report_link(result.id)

    tool_context = ToolContext(
        backend.runner,
        backend.leases,
        partial(parse_remote_request, backend, project),
        project,
        describe,
        runs_on_sessions=True,
        report_link=report_link,
    )
    return add_mcp_route(app, tool_context, cancellations)


def add_mcp_route(
    app: FastAPI, tool_context: ToolContext, cancellations: Cancellations | None = None
) -> AbstractAsyncContextManager[None]:
    """Serve these tools. Enter the returned context while the app runs, and check API keys in middleware."""
    server = make_server(tool_context)
    server.streamable_http_app(
        stateless_http=True,
        max_request_body_size=MAX_REQUEST_BYTES,
        # A page that rebinds its name to this address still has no key, and the server's public names are not known.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    cancellable = CancellationMiddleware(server.session_manager.handle_request, cancellations or LocalCancellations())
    endpoint = RequestBodyLimitMiddleware(cancellable, MAX_REQUEST_BYTES)
    app.router.routes.append(Route("/mcp", endpoint, methods=["POST"]))
    return server.session_manager.run()
