"""OpenAI's chat completions, under /v1. Each request is one run."""

from contextlib import AbstractAsyncContextManager, nullcontext
from time import time

from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse

from fronts.backend import Backend
from fronts.intake import Asked, read_request
from fronts.limits import check_limits
from fronts.openai import chat as chats
from fronts.openai.chat import MODEL, Chat
from fronts.openai.errors import Refusal, error_response
from fronts.openai.exchange import Exchange, heartbeat_for
from fronts.openai.replies import Streamed, Whole
from fronts.openai.retries import CallLog, Calls
from protocol.errors import Busy, TapproofError
from protocol.secrets import Secrets


async def _asked(backend: Backend, chat: Chat) -> Asked:
    asking, options = chat.asking, chat.tapproof or {}
    if asking is None and not (options.get("task") or options.get("journey")):
        raise Refusal("The last message must be the user's, and say what to test.", param="messages")
    attached = chats.attachments(asking)
    apks = [await backend.keep_apk(name, content) for name, content in attached.apks]
    text = asking.text if asking else None
    asked = read_request(backend, text=text, journey=attached.journey, options=options, apks=apks)
    mask = Secrets(asked.secrets).mask
    notes = map(mask, (*chats.standing_notes(chat), asked.spec.context, *attached.notes))
    background = chats.as_background([mask(turn) for turn in chats.earlier_turns(chat)])
    spec = asked.spec.model_copy(update={"context": "\n\n".join(filter(None, (*notes, background)))})
    check_limits(spec)
    return Asked(spec, asked.secrets)


async def _complete(backend: Backend, calls: CallLog, request: Request) -> Response:
    body = await request.body()
    chat = chats.read_chat(body)
    call = await calls.arrive(request.headers, body)
    repeated = call.run_id is not None
    try:
        if call.run_id is None:
            asked = await _asked(backend, chat)
            call.run_id = await backend.runner.submit(asked.spec, call.run_key, asked.secrets)
    except BaseException as error:
        await calls.leave(call, retry_after=error.retry_after if isinstance(error, Busy) else 0)
        raise
    reply = (Streamed if chat.stream else Whole)(chat, call.run_id, repeated)
    heartbeat = heartbeat_for(request.headers.get("x-stainless-read-timeout", ""))
    return Exchange(backend.runner, calls, call, reply, heartbeat)


def add_openai(app: FastAPI, backend: Backend, log: CallLog | None = None) -> AbstractAsyncContextManager[None]:
    calls = log or Calls()
    model = {"id": MODEL, "object": "model", "created": int(time()), "owned_by": "tapproof"}

    @app.get("/v1/models", include_in_schema=False)
    async def list_models() -> Response:
        return JSONResponse({"object": "list", "data": [model]})

    @app.get("/v1/models/{name}", include_in_schema=False)
    async def get_model(name: str) -> Response:
        return JSONResponse(model) if name == MODEL else error_response(chats.no_such_model())

    @app.post("/v1/chat/completions", include_in_schema=False)
    async def complete_chat(request: Request) -> Response:
        try:
            return await _complete(backend, calls, request)
        except TapproofError as error:
            return error_response(error)
        except ClientDisconnect:  # Before its body had come. Nobody reads this.
            return Response(status_code=400)

    return nullcontext()
