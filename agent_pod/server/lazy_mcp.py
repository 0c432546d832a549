"""Serves a pod's /mcp, and imports the MCP SDK only when it is first called. The SDK takes a third of a pod's start."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path

from fastapi import FastAPI
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from agent_pod.steps.target_generator import generate_target
from endpoints.backend import Backend
from endpoints.mcp.folder import ProjectFolder


class LazyMcp:
    """The route's ASGI app. It answers while `running` is entered."""

    def __init__(self, app: FastAPI, backend: Backend, folder: Path | None) -> None:
        self._backend = backend
        self._folder = ProjectFolder(folder).root if folder else None  # A wrong one is refused as the pod starts.
        self._routes = FastAPI(openapi_url=None)
        self._serving: asyncio.Task[None] | None = None
        self._ready = asyncio.Event()
        app.router.routes.append(Route("/mcp", self, methods=["POST"]))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._serving is None:
            self._serving = asyncio.create_task(self._serve())
            self._serving.add_done_callback(lambda _: self._ready.set())
        await self._ready.wait()
        if self._serving.done():
            self._serving.result()
        await self._routes.router(scope, receive, send)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            if self._serving:
                self._serving.cancel()
                await asyncio.wait([self._serving])

    async def _serve(self) -> None:
        """The SDK's task group must be entered and left by one task."""
        await asyncio.to_thread(import_module, "mcp")  # A run may be going on meanwhile.
        from endpoints.mcp.routes import add_mcp

        async with add_mcp(self._routes, self._backend, folder=self._folder, describe=generate_target):
            self._ready.set()
            await asyncio.Event().wait()
