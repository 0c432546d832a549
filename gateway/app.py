"""A gateway as a web application."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI

from fronts.mcp.desk import Describe
from gateway.accounts.part import add_accounts
from gateway.api.part import add_api
from gateway.calls.part import add_fronts
from gateway.dashboard.demo import Demo
from gateway.dashboard.part import add_dashboard
from gateway.devices.part import add_devices
from gateway.farm import Farm
from gateway.scheduler.scheduler import Scheduler


def build_app(farm: Farm, describe: Describe | None = None, demo: Demo | None = None) -> FastAPI:
    """`describe` lets MCP callers name an element by its number, and `demo` starts the bundled shop.

    They are code that the gateway cannot import, so they are passed in.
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
    )
    # Each adds its routes and hooks at once, and lives as long as the app.
    parts += [add_api(app, farm), add_devices(app, farm), add_fronts(app, farm, describe)]
    parts += [add_dashboard(app, farm, demo)]
    parts += [add_accounts(app, farm), Scheduler(farm).working()]  # The guard is added last, so it is met first.
    return app
