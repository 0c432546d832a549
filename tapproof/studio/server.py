"""Serves the studio's page, its socket and the live view. The page holds nothing, and each socket needs the token."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NoReturn

from fastapi import FastAPI, WebSocket, WebSocketDisconnect
from fastapi.responses import HTMLResponse
from pydantic import ValidationError

from agent_pod.server.live.connection import CLOSE_BAD_TOKEN
from agent_pod.server.live.routes import add_live_view
from endpoints.viewer_tokens import create_token, verify_token
from protocol.data import Data
from protocol.errors import BadInput, TapproofError
from tapproof.stepper import IDLE_SECONDS
from tapproof.studio.editor import StudioEditor
from tapproof.studio.messages import REQUESTS, carry_out, state_of
from viewer.stream.page import HEADERS
from viewer.studio.page import render_studio_page

FILE_POLL_SECONDS = 0.5


class _Numbered(Data):
    """What every request has."""

    number: int


def studio_token(editor: StudioEditor) -> str:
    settings = editor.stepper.pod.settings
    assert settings.stream_secret
    return create_token(settings.stream_secret, settings.run_id, "viewer", IDLE_SECONDS)


async def _send(socket: WebSocket, message: object) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):  # The page has gone.
        await socket.send_text(json.dumps(message))


async def _send_states(editor: StudioEditor, socket: WebSocket) -> NoReturn:
    changed = asyncio.Event()
    editor.listeners.add(changed.set)
    sent = None
    try:
        while True:
            changed.clear()
            if (state := state_of(editor)) != sent:
                sent = state
                await _send(socket, state)
            await changed.wait()
    finally:
        editor.listeners.discard(changed.set)


async def _answer(editor: StudioEditor, socket: WebSocket, text: str) -> None:
    """Carry out one request. Its reply has the request's `number`, and follows the state that it led to."""
    reply: dict[str, object] = {"type": "reply"}
    try:
        reply["number"] = _Numbered.model_validate_json(text).number
        reply["answer"] = await carry_out(editor, REQUESTS.validate_json(text))
    except TapproofError as error:
        reply["error"] = str(error)
    except ValidationError:  # Its words would quote it, and it may hold a password.
        reply["error"] = "The studio cannot read this request. Is the step longer than 10,000 characters?"
    except asyncio.CancelledError:  # Stop was pressed.
        reply["answer"] = None
    except Exception as error:
        logging.getLogger(__name__).exception("The studio went wrong.")
        reply["error"] = f"Tapproof itself went wrong: {type(error).__name__}. The terminal has the details."
    await _send(socket, state_of(editor))
    await _send(socket, reply)


async def _follow_file(editor: StudioEditor) -> NoReturn:
    while True:
        await asyncio.sleep(FILE_POLL_SECONDS)
        await editor.follow_file()


def build_studio_app(editor: StudioEditor) -> FastAPI:
    pod = editor.stepper.pod
    page = render_studio_page()
    tasks: set[asyncio.Task[None]] = set()  # A run goes on while the page is reloaded.

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        tasks.add(asyncio.create_task(_follow_file(editor)))
        async with live_view:
            yield
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    live_view = add_live_view(app, pod, pod.settings)

    @app.get("/")
    async def studio_page() -> HTMLResponse:
        return HTMLResponse(page, headers=HEADERS | {"X-Frame-Options": "DENY"})

    @app.websocket("/studio")
    async def studio_socket(socket: WebSocket) -> None:
        await socket.accept()  # A page learns a close code only from a socket that was accepted.
        try:
            verify_token(pod.settings.stream_secret or "", socket.query_params.get("token", ""))
        except BadInput:
            await socket.close(CLOSE_BAD_TOKEN)
            return
        sending = asyncio.create_task(_send_states(editor, socket))
        try:
            async for text in socket.iter_text():
                task = asyncio.create_task(_answer(editor, socket, text))
                tasks.add(task)
                task.add_done_callback(tasks.discard)
        finally:
            sending.cancel()

    return app
