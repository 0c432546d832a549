"""The route that starts a session from a run spec, an order, or a form with files."""

import asyncio
import json
import re
import shutil
import zipfile
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Query, Request, Response
from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from endpoints.limits import MAX_APKS
from endpoints.orders import parse_order
from endpoints.run_options import merge_options
from endpoints.run_request import RunRequest, parse_run_request
from gateway.api.blobs import safe_file_name, store_blob_stream
from gateway.api.error_responses import error_responses
from gateway.api.middleware import MAX_BODY_BYTES, MAX_FORM_BYTES, MB, read_limited, temporary_disk_errors
from gateway.api.schemas import Session
from gateway.auth.caller import Member
from gateway.context import GatewayContext
from gateway.sessions.submission import submit
from protocol.claim import ORDER_TYPE, RunOrder
from protocol.errors import BadInput, at_field
from protocol.spec import Blob, RunSpec
from skills.context_file import read_context

_SPEC = {
    "type": "object",
    "description": f"A run spec, with `mode` and `priority`. Its keys: {', '.join(RunSpec.model_fields)}.",
    "properties": {name: {"type": "string"} for name in ("task", "url", "app", "name", "profile", "build", "suite")}
    | {"journey": {"description": "Its YAML, the same as JSON, or a list of steps."}}
    | {name: {"type": "object", "additionalProperties": {"type": "string"}} for name in ("env", "secrets")},
    "examples": [{"url": "http://localhost:8000/", "task": 'Verify "Sign in" is visible'}],
}
MAX_FORM_FIELDS = 50
_NOT_FLAT = ("spec", "apk", "context")
_JSON_FIELDS = ("env", "secrets", "display", "budgets", "mocks", "explore")
_FILE = {"type": "string", "format": "binary"}
_PARTS = {
    "spec": {"type": "string", "description": "As JSON. Or give each of its keys as a field, with objects as JSON."},
    **{name: {"type": "string"} for name in ("url", "app", "task", "journey", "name", "build")},
    "apk": {"type": "array", "items": _FILE},
}
_ORDER = {"type": "object", "description": "`spec`, whole and taken as it is, and the values of its `secrets`."}
_BODIES = {
    "application/json": {"schema": _SPEC},
    "multipart/form-data": {"schema": {"type": "object", "properties": _PARTS | {"context": _FILE}}},
    ORDER_TYPE: {"schema": _ORDER},
}


class QueueOptions(BaseModel):
    """How a new session is queued."""

    mode: Literal["auto", "review"] = Field(default="auto", description="`review` has a plan approved first.")
    priority: int = Field(default=0, ge=-100, le=100, description="The higher goes first.")


@dataclass(frozen=True)
class _GatewayDefaults:
    defaults: Mapping[str, Any] = field(default_factory=dict)


def _object(content: bytes | str) -> dict[str, Any]:
    try:
        given = json.loads(content.removeprefix("\ufeff") if isinstance(content, str) else content)
    except (ValueError, RecursionError):
        raise BadInput("The run spec is not JSON, or nests too deeply.") from None
    if not isinstance(given, dict):
        raise BadInput("The run spec must be a JSON object.")
    return given


def _pop_queue_options(given: dict[str, Any], query: QueueOptions) -> QueueOptions:
    """Remove the queue's options from the body, and merge them with those in the query."""
    own = {name: value for name in QueueOptions.model_fields if (value := given.pop(name, None)) not in (None, "")}
    try:
        return QueueOptions.model_validate(query.model_dump() | own)
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{problem['loc'][0]}: {problem['msg']}.", field=str(problem["loc"][0])) from None


def _uploads(form: FormData, name: str) -> list[UploadFile]:
    """Return the files in one field. A browser sends an empty field as a file with no name."""
    return [part for part in form.getlist(name) if isinstance(part, UploadFile) and (part.filename or part.size)]


async def _text_of(part: str | UploadFile) -> str:
    if isinstance(part, str):
        return part
    content = await part.read(MAX_BODY_BYTES + 1)
    if len(content) > MAX_BODY_BYTES:
        raise BadInput(f"The file is over the limit of {MAX_BODY_BYTES // MB} MB.")
    try:
        return content.decode("utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput("The file is not UTF-8 text.", "Save it as UTF-8.") from None


async def _flat_field(name: str, part: str | UploadFile) -> dict[str, Any]:
    """Read one field of a run spec from its own part of a form, as `curl -F url=…` sends it."""
    with at_field(name):
        text = await _text_of(part)
        if not text:
            return {}
        if name not in _JSON_FIELDS:
            return {name: text}
        try:
            return {name: json.loads(text)}
        except (ValueError, RecursionError):
            raise BadInput(f"{name} must be JSON.", f"""With curl: -F '{name}={{"NAME": "value"}}'.""") from None


def _context_text(upload: UploadFile) -> str:
    name = safe_file_name(upload.filename or "context")
    with TemporaryDirectory(prefix="tapproof-") as folder:
        path = Path(folder, "context" + re.sub(r"[^.a-zA-Z]", "", Path(name).suffix)[:10])
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
        try:
            return read_context(path)
        except BadInput as error:
            raise BadInput(error.message.replace(str(path), name), error.remedy) from None


async def _store_apk(ctx: GatewayContext, upload: UploadFile) -> Blob:
    async def chunks() -> AsyncIterator[bytes]:
        await upload.seek(0)
        while chunk := await upload.read(MB):
            yield chunk

    if not await asyncio.to_thread(zipfile.is_zipfile, upload.file):  # The pod reads its manifest.
        raise BadInput(f"{safe_file_name(upload.filename or '')} is not an APK, or was cut short.")
    return await store_blob_stream(ctx, upload.filename or "", chunks())


async def _read_form(ctx: GatewayContext, request: Request) -> tuple[dict[str, Any], list[Blob]]:
    try:
        limits = {"max_files": MAX_APKS + 3, "max_fields": MAX_FORM_FIELDS, "max_part_size": MAX_BODY_BYTES}
        form = await MultiPartParser(request.headers, read_limited(request, MAX_FORM_BYTES), **limits).parse()
    except (MultiPartException, ValueError) as error:
        raise BadInput("The form cannot be read.", getattr(error, "message", "")) from None
    async with AsyncExitStack() as stack:
        stack.push_async_callback(form.close)
        with at_field("spec"):
            specs = [_object(await _text_of(part)) for part in form.getlist("spec")]
        flat = [await _flat_field(name, part) for name, part in form.multi_items() if name not in _NOT_FLAT]
        given = merge_options(*specs, *flat)
        with at_field("context"):
            texts = [part for part in form.getlist("context") if isinstance(part, str)]
            texts += [await asyncio.to_thread(_context_text, upload) for upload in _uploads(form, "context")]
            if texts and isinstance(typed := given.get("context") or "", str):
                given["context"] = "\n\n".join(filter(None, (typed, *texts)))
        with at_field("apk"):
            if any(isinstance(part, str) and part for part in form.getlist("apk")):
                raise BadInput("apk must be a file.", "With curl: -F apk=@FILE.")
            return given, [await _store_apk(ctx, upload) for upload in _uploads(form, "apk")]


async def _read(ctx: GatewayContext, request: Request, query: QueueOptions) -> tuple[RunRequest, QueueOptions]:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "multipart/form-data":
        with temporary_disk_errors():
            given, apks = await _read_form(ctx, request)
    else:
        content = b"".join([chunk async for chunk in read_limited(request, MAX_BODY_BYTES)])
        given = _object(content)
        apks = []
    queueing = _pop_queue_options(given, query)
    if kind == ORDER_TYPE:
        order = await asyncio.to_thread(parse_order, content)
        return RunRequest(order.spec, order.secrets), queueing
    return await asyncio.to_thread(parse_run_request, _GatewayDefaults(), options=given, apks=apks), queueing


def submit_route(ctx: GatewayContext) -> APIRouter:
    router = APIRouter(tags=["sessions"], responses=error_responses(400, 409, 413, 429))
    body = {"requestBody": {"required": True, "content": _BODIES}}

    @router.post("/api/sessions", summary="Start a session", status_code=201, openapi_extra=body)
    async def start_session(
        request: Request,
        response: Response,
        caller: Member,
        query: Annotated[QueueOptions, Query()],
        idempotency_key: Annotated[str | None, Header(max_length=255)] = None,
    ) -> Session:
        """Once accepted it will have a verdict. The same key with the same request gives the same session."""
        run_request, queue = await _read(ctx, request, query)
        fingerprint = None
        if idempotency_key:
            order = RunOrder(spec=run_request.spec, secrets=dict(run_request.secrets))
            fingerprint = json.dumps([order.model_dump(mode="json"), queue.model_dump()], sort_keys=True)
        row = await submit(
            ctx,
            caller,
            run_request,
            key=idempotency_key or None,
            fingerprint=fingerprint,
            mode=queue.mode,
            priority=queue.priority,
        )
        session = Session.of(row)
        response.headers["Location"] = f"/api/sessions/{session.id}"
        return session

    return router
