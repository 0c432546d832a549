"""The loopback server that every browser visits. It serves an app, and adds one mutant to it."""

import asyncio
import json
import re
import secrets
import socket
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from time import monotonic

import httpx
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from bench.mutants.catalog import BenchApp
from bench.mutants.mutators import Mutant
from bench.mutants.sites import AppSite, start_site

SCRIPT = Path(__file__).with_name("inject.js")
_SCRIPT_TAG = b'<script src="/__mutant/inject.js"></script>'
_LOOPBACK_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
_HOP_HEADERS = ("content-length", "content-encoding", "transfer-encoding", "connection", "date", "server")


@dataclass
class Visit:
    """One browser's run of one mutant, or of the unchanged app. A cookie tells the visits apart."""

    site: AppSite
    start: str
    mutant: Mutant | None
    url: str
    data: Path
    acted: bool = False  # The page has seen the last action, and has made a request since.
    failed_requests: int = 0
    lateness_ms: int = 0  # By how much a delayed reply missed its time.
    script: str = ""  # With no mutant, this runs first in every page.
    notes: list[str] = field(default_factory=list)  # What that script has sent to /__mutant/note.

    def stored(self) -> str:
        return self.site.stored(self.data)


def _script(mutant: Mutant) -> str:
    target = mutant.target
    steps = (*target.actions, target.check)
    options = {
        "mutator": mutant.mutator,
        "technique": mutant.technique,
        "timing": mutant.timing,
        "delay": mutant.delay_ms,
        "kind": target.check.kind,
        "words": target.check.words,
        "action": {"kind": target.action.kind, "css": target.action.css, "loads": target.action.loads},
        "labels": sorted({label for step in steps for label in re.findall(r'"([^"]+)"', step.step)}),
        "start": target.app.start,
    }
    return f"({SCRIPT.read_text()})({json.dumps(options)})"


class MutantProxy:
    """Hands out visits, and answers their requests."""

    def __init__(self, origin: str, folder: Path) -> None:
        self._origin = origin
        self._folder = folder
        self._sites: dict[str, AppSite] = {}
        self._starting: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._visits: dict[str, Visit] = {}
        self._assets: dict[tuple[AppSite, str], Response] = {}
        self.asgi = Starlette(
            routes=[
                Route("/__mutant/visit/{key}", self._begin),
                Route("/__mutant/inject.js", self._inject),
                Route("/__mutant/note", self._note),
                Route("/__mutant/delay", self._delay),
                Route("/__mutant/missing.json", lambda _: Response(status_code=404)),
                WebSocketRoute("/__mutant/socket", self._socket),
                Route("/{path:path}", self._forward, methods=["GET", "POST"]),
            ]
        )

    async def visit(self, app: BenchApp, mutant: Mutant | None = None) -> Visit:
        async with self._starting[app.name]:
            if app.name not in self._sites:
                self._sites[app.name] = await asyncio.to_thread(start_site, app, self._folder)
        key = secrets.token_hex(6)
        url = f"{self._origin}/__mutant/visit/{key}"
        self._visits[key] = Visit(self._sites[app.name], app.start, mutant, url, self._folder / key)
        return self._visits[key]

    async def _begin(self, request: Request) -> Response:
        key = request.path_params["key"]
        response = RedirectResponse(self._visits[key].start)
        response.set_cookie("visit", key)
        return response

    async def _inject(self, request: Request) -> Response:
        visit = self._visits[request.cookies["visit"]]
        return Response(_script(visit.mutant) if visit.mutant else visit.script, media_type="text/javascript")

    async def _note(self, request: Request) -> Response:
        self._visits[request.cookies["visit"]].notes.append(request.url.query)
        return Response(status_code=204)

    async def _delay(self, request: Request) -> Response:
        await asyncio.sleep(int(request.query_params["ms"]) / 1000)
        return Response("done")

    async def _socket(self, connection: WebSocket) -> None:
        await connection.accept()
        async for milliseconds in connection.iter_text():
            await asyncio.sleep(int(milliseconds) / 1000)
            await connection.send_text("done")

    async def _forward(self, request: Request) -> Response:
        visit = self._visits.get(request.cookies.get("visit", ""))
        if visit is None:
            return Response(status_code=404)
        body = await request.body()
        mutant = visit.mutant
        is_page = request.headers.get("sec-fetch-dest") == "document"
        is_of_action = "mutant-acted" in request.cookies and (is_page or request.method == "POST")
        is_first = is_of_action and not visit.acted
        visit.acted |= is_of_action
        if mutant and is_first and mutant.timing == "reply":
            since = monotonic()
            await asyncio.sleep(mutant.delay_ms / 1000)
            visit.lateness_ms = round(1000 * (monotonic() - since)) - mutant.delay_ms
        if mutant and is_of_action and mutant.mutator == "request":
            visit.failed_requests += 1
            status = HTTPStatus(int(mutant.technique))
            return HTMLResponse(f"<title>{status.value}</title><h1>{status.phrase}</h1>", status)
        is_asset = request.headers.get("sec-fetch-dest") in ("script", "style", "image", "font")
        if is_asset and (visit.site, str(request.url)) in self._assets:
            return self._assets[visit.site, str(request.url)]
        headers = [(name, value) for name, value in request.headers.items() if name not in _HOP_HEADERS]
        forwarded = httpx.Request(request.method, str(request.url), headers=headers, content=body)
        answer = await visit.site.answer(forwarded, visit.data)
        content = answer.content
        if is_page:
            content = re.sub(rb"<head[^>]*>", lambda head: head[0] + _SCRIPT_TAG, content, count=1)
        response = Response(content, answer.status_code, {"content-security-policy": _LOOPBACK_ONLY})
        for name, value in answer.headers.multi_items():
            if name not in _HOP_HEADERS:
                response.headers.append(name, value.strip())
        if is_asset and response.status_code == 200:
            response.headers["cache-control"] = "max-age=3600"
            self._assets[visit.site, str(request.url)] = response
        return response


@asynccontextmanager
async def serve_proxy() -> AsyncIterator[MutantProxy]:
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
        proxy = MutantProxy(f"http://127.0.0.1:{listener.getsockname()[1]}", Path(folder))
        # A browser that leaves in the middle of a request is no news here.
        config = uvicorn.Config(proxy.asgi, log_level="critical", lifespan="off", timeout_keep_alive=60)
        server = uvicorn.Server(config)
        config.load()
        server.lifespan = config.lifespan_class(config)
        await server.startup([listener])  # `serve` would take over Ctrl-C.
        try:
            yield proxy
        finally:
            server.force_exit = True
            await server.shutdown()
