"""Builds the gateway's FastAPI application from its parts."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from importlib.metadata import version

from fastapi import Depends, FastAPI

from endpoints.mcp.context import DescribeElement
from gateway.api.install import install_api
from gateway.api.unused_input import refuse_unused_input
from gateway.auth.install import install_auth
from gateway.context import GatewayContext
from gateway.dashboard.demo import DemoFactory
from gateway.dashboard.install import install_dashboard
from gateway.devices.install import install_devices
from gateway.endpoints.install import install_endpoints
from gateway.scheduler.scheduler import Scheduler


def build_app(ctx: GatewayContext, describe: DescribeElement | None = None, demo: DemoFactory | None = None) -> FastAPI:
    """Build the app. `describe` lets MCP callers name an element by its number, and `demo` starts the shop.

    Both are passed in, because the gateway may not import their packages.
    """
    parts: list[AbstractAsyncContextManager[object]] = []

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for part in parts:
                await stack.enter_async_context(part)
            yield

    # FastAPI's own pages for the API load their scripts from a CDN.
    app = FastAPI(
        title="Tapproof",
        version=version("tapproof"),
        lifespan=lifespan,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(refuse_unused_input)],
    )
    # Each adds its routes and hooks at once, and lives as long as the app.
    parts += [install_api(app, ctx), install_devices(app, ctx), install_endpoints(app, ctx, describe)]
    parts += [install_dashboard(app, ctx, demo)]
    parts += [install_auth(app, ctx), Scheduler(ctx).lifespan()]  # Auth is added last, so it runs first.
    return app
