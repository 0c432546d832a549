"""The dashboard, as a part of the gateway."""

import asyncio
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from gateway.accounts.guard import browsing
from gateway.dashboard.accounts import account_pages
from gateway.dashboard.demo import Demo, demo_route
from gateway.dashboard.devices import device_pages
from gateway.dashboard.lists import list_pages
from gateway.dashboard.sessions import session_pages
from gateway.dashboard.visit import NoPage, Visit, visit_of
from gateway.farm import Farm
from viewer.dashboard.pages import STATIC
from viewer.dashboard.reference import Reference


class _Static(StaticFiles):
    def file_response(self, *args: Any, **options: Any) -> Response:
        response = super().file_response(*args, **options)
        response.headers["Cache-Control"] = "no-cache"  # Or an upgrade would meet yesterday's scripts.
        return response


async def _no_page(request: Request, error: NoPage) -> Response:
    return await (await visit_of(request)).show("refusal.html", error.status, refusal=error)


def add_dashboard(app: FastAPI, farm: Farm, demo: Demo | None = None) -> AbstractAsyncContextManager[None]:
    # The shop listens on loopback, which only the gateway's own children share.
    offered = demo is not None and farm.settings.provisioner == "process"
    routers = [list_pages(offered), session_pages(farm, offered), device_pages(), account_pages(farm)]
    for router in routers + ([demo_route(farm, demo)] if demo and offered else []):
        app.include_router(router, include_in_schema=False)
    app.mount("/static", _Static(directory=STATIC))
    app.exception_handler(NoPage)(_no_page)

    @app.get("/api/docs", include_in_schema=False)
    async def reference(visit: Visit) -> Response:
        return await visit.show("reference.html", api=Reference(await asyncio.to_thread(app.openapi)))

    for_programs = app.router.default

    async def unknown(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not browsing(Request(scope)):
            return await for_programs(scope, receive, send)
        page = await _no_page(Request(scope), NoPage(404, "There is no page at this address."))
        return await page(scope, receive, send)

    app.router.default = unknown
    return nullcontext()
