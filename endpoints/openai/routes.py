"""Adds OpenAI's chat completion routes under /v1. Each request is one run."""

from contextlib import AbstractAsyncContextManager, nullcontext
from time import time

from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse

from endpoints.backend import Backend
from endpoints.limits import check_limits
from endpoints.openai import chat as chats
from endpoints.openai.chat import MODELS, ChatRequest
from endpoints.openai.encoders import JsonEncoder, StreamEncoder
from endpoints.openai.errors import OpenAIRequestError, openai_error_response
from endpoints.openai.response import CompletionResponse, heartbeat_seconds
from endpoints.openai.retries import CallLog, MemoryCallLog
from endpoints.run_options import refuse_options_in
from endpoints.run_request import RunRequest, parse_run_request
from formats.secrets import Secrets
from protocol.errors import Busy, TapproofError


async def _parse_run(backend: Backend, chat: ChatRequest) -> RunRequest:
    asking = chat.current_turn
    options = chat.run_options
    if asking is None and not (options.get("task") or options.get("journey")):
        raise OpenAIRequestError("The last message must be the user's, and say what to test.", param="messages")
    attached = chats.attachments(asking)
    apks = [await backend.store_apk(name, content) for name, content in attached.apks]
    text = asking.text if asking else None
    asked = parse_run_request(backend, text=text, journey=attached.journey, options=options, apks=apks)
    mask = Secrets(asked.secrets).mask
    notes = map(mask, (*chats.system_notes(chat), asked.spec.context, *attached.notes))
    background = chats.history_text([mask(turn) for turn in chats.earlier_turns(chat)])
    spec = asked.spec.model_copy(update={"context": "\n\n".join(filter(None, (*notes, background)))})
    check_limits(spec)
    return RunRequest(spec, asked.secrets)


async def _complete(backend: Backend, calls: CallLog, request: Request) -> Response:
    body = await request.body()
    chat = chats.parse_chat_request(body)
    refuse_options_in("the query", request.query_params, chats.WHERE_OPTIONS_GO)
    call = await calls.arrive(request.headers, body)
    repeated = call.run_id is not None
    try:
        if call.run_id is None:
            asked = await _parse_run(backend, chat)
            call.run_id = await backend.runner.submit(asked.spec, call.run_key, asked.secrets)
    except BaseException as error:
        await calls.leave(call, retry_after=error.retry_after if isinstance(error, Busy) else 0)
        raise
    reply = (StreamEncoder if chat.stream else JsonEncoder)(
        chat, call.run_id, backend.report_link(call.run_id), repeated
    )
    heartbeat = heartbeat_seconds(request.headers.get("x-stainless-read-timeout", ""))
    return CompletionResponse(backend.runner, calls, call, reply, heartbeat)


def add_openai(app: FastAPI, backend: Backend, log: CallLog | None = None) -> AbstractAsyncContextManager[None]:
    calls = log or MemoryCallLog()
    models = {name: {"id": name, "object": "model", "created": int(time()), "owned_by": "tapproof"} for name in MODELS}

    @app.get("/v1/models", include_in_schema=False)
    async def list_models() -> Response:
        return JSONResponse({"object": "list", "data": list(models.values())})

    @app.get("/v1/models/{name}", include_in_schema=False)
    async def get_model(name: str) -> Response:
        return JSONResponse(models[name]) if name in models else openai_error_response(chats.no_such_model())

    @app.post("/v1/chat/completions", include_in_schema=False)
    async def complete_chat(request: Request) -> Response:
        try:
            return await _complete(backend, calls, request)
        except TapproofError as error:
            return openai_error_response(error)
        except ClientDisconnect:  # Before its body had come. Nobody reads this.
            return Response(status_code=400)

    return nullcontext()
