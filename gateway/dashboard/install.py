"""Adds the dashboard's pages and static files to the app."""

import asyncio
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from gateway.auth.middleware import wants_html_page
from gateway.context import GatewayContext
from gateway.dashboard.accounts import account_pages
from gateway.dashboard.demo import DemoFactory, demo_route
from gateway.dashboard.devices import device_pages
from gateway.dashboard.history import history_pages
from gateway.dashboard.lists import list_pages
from gateway.dashboard.page_request import PageError, PageRequest, page_request
from gateway.dashboard.sessions import session_pages
from viewer.dashboard.api_reference import ApiReference
from viewer.dashboard.pages import STATIC


class _Static(StaticFiles):
    def file_response(self, *args: Any, **options: Any) -> Response:
        response = super().file_response(*args, **options)
        response.headers["Cache-Control"] = "no-cache"  # Or an upgrade would meet yesterday's scripts.
        return response


async def _error_page(request: Request, error: PageError) -> Response:
    return await (await page_request(request)).respond("error.html", error.status, error=error)


def install_dashboard(
    app: FastAPI, ctx: GatewayContext, demo: DemoFactory | None = None
) -> AbstractAsyncContextManager[None]:
    # The shop listens on loopback, which only the gateway's own children share.
    demo = demo if ctx.settings.provisioner == "process" else None
    routers = [list_pages(bool(demo)), history_pages(), session_pages(ctx, demo), device_pages(), account_pages(ctx)]
    for router in routers + ([demo_route(ctx, demo)] if demo else []):
        app.include_router(router, include_in_schema=False)
    app.mount("/static", _Static(directory=STATIC))
    app.exception_handler(PageError)(_error_page)

    @app.get("/api/docs", include_in_schema=False)
    async def reference(page: PageRequest) -> Response:
        return await page.respond("reference.html", api=ApiReference(await asyncio.to_thread(app.openapi)))

    for_programs = app.router.default

    async def unknown(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not wants_html_page(Request(scope)):
            return await for_programs(scope, receive, send)
        page = await _error_page(Request(scope), PageError(404, "There is no page at this address."))
        return await page(scope, receive, send)

    app.router.default = unknown
    return nullcontext()
