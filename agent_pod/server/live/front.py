"""`WS /stream` and `/stream.html`. The socket is opened by a token, not by the pod's key."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from fastapi import FastAPI, WebSocket, WebSocketDisconnect
from fastapi.responses import HTMLResponse

from agent_pod.server.live.feeds import Feeds
from agent_pod.server.live.view import View
from agent_pod.server.live.viewer import BAD_TOKEN, Closing, Viewer
from agent_pod.server.pod import Pod
from agent_pod.server.settings import PodSettings
from fronts.tokens import verify
from protocol.errors import BadInput
from viewer.stream import HEADERS, render_stream_page

NO_SECRET, FULL = 4503, 1013
MOST_VIEWERS = 64
GOODBYE_SECONDS = 5


def add_live_view(app: FastAPI, pod: Pod, settings: PodSettings) -> AbstractAsyncContextManager[None]:
    feeds, page = Feeds(settings), render_stream_page()
    viewers: set[Viewer] = set()

    @app.get("/stream.html")
    async def stream_page() -> HTMLResponse:
        return HTMLResponse(page, headers=HEADERS)

    @app.websocket("/stream")
    async def stream(socket: WebSocket) -> None:
        await socket.accept()  # A page learns a close code only from a socket that was accepted.
        closing = await admit(socket)
        with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):  # It has hung up, or reads nothing.
            async with asyncio.timeout(GOODBYE_SECONDS):
                await socket.close(closing.code, closing.reason)

    async def admit(socket: WebSocket) -> Closing:
        if not settings.stream_secret:
            return Closing(NO_SECRET, "This pod has no STREAM_HMAC_SECRET. Set one, and start the pod again.")
        try:
            view = View(pod, verify(settings.stream_secret, socket.query_params.get("token", "").strip()))
        except BadInput as error:
            return Closing(BAD_TOKEN, str(error))
        if len(viewers) >= MOST_VIEWERS:
            return Closing(FULL, f"This pod has its {MOST_VIEWERS} viewers already.")
        viewers.add(viewer := Viewer(socket, view, feeds, wants_h264=socket.query_params.get("format") != "jpeg"))
        try:
            return await viewer.serve()
        finally:
            viewers.discard(viewer)

    @asynccontextmanager
    async def life() -> AsyncIterator[None]:
        try:
            yield
        finally:
            await feeds.aclose()

    return life()
