"""Finds the caller of every request and socket. It is shut by default: a new route needs a caller unless listed."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from fronts.access import refusal, refusal_for
from gateway.accounts.browsers import from_own_page, sign_in_token
from gateway.accounts.credentials import Pass, by_cookie, by_key, same
from gateway.accounts.streams import Streams
from gateway.caller import CURRENT, OPERATOR
from gateway.farm import Farm
from gateway.store.database import DatabaseDown

SAFE = ("GET", "HEAD")
PUBLIC = ("/healthz", "/readyz", "/.well-known/agent-card.json", "/api/auth/state")  # And all under /static/.
DOOR_PAGES = ("/login", "/setup")  # Public too, but told who has come.
DOORS = ("/api/auth/login", "/api/auth/signup", "/api/auth/setup", "/api/auth/link")  # Anybody may POST to these.
FOR_PROGRAMS = ("/api/", "/v1/", "/mcp/")


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    farm: Farm
    streams: Streams

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        try:
            found = await self._admit(HTTPConnection(scope))
        except DatabaseDown as error:
            found = refusal_for(scope["path"], error)
        if isinstance(found, Response):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 4000 + found.status_code})
            return await found(scope, receive, send)
        scope["state"] = scope.get("state", {}) | {"pass": found, "csrf": found and found.csrf}
        if found is None:
            return await self.app(scope, receive, send)
        before = CURRENT.set(found.caller)
        try:
            if found.caller is OPERATOR:  # Only a restart changes that key.
                return await self.app(scope, receive, send)
            return await self.streams.serve(found, self.app, scope, receive, send)
        finally:
            CURRENT.reset(before)

    async def _admit(self, request: HTTPConnection) -> Pass | Response | None:
        """None lets it in with no caller."""
        path, method = request.scope["path"], request.scope.get("method")  # A socket has no method.
        if method in SAFE and (path in PUBLIC or path.startswith("/static/")):
            return None
        if method == "POST" and path in DOORS:
            return self._forged_login(request)
        if (held := await self._identify(request)) is None:
            return None if method in SAFE and path in DOOR_PAGES else _stranger(request)
        if held.csrf is None or method in SAFE:
            return held
        if method is None:
            return held if from_own_page(self.farm, request) else _foreign(path)
        if not same(request.headers.get("x-csrf-token", ""), held.csrf):
            return refusal(path, 403, "csrf", "X-CSRF-Token is missing or wrong. Reload the page, and try again.")
        return held

    async def _identify(self, request: HTTPConnection) -> Pass | None:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":  # Another scheme is meant for a proxy in front.
            return await by_key(self.farm, key.strip())
        token = sign_in_token(self.farm, request)
        return await by_cookie(self.farm, token) if token else None

    def _forged_login(self, request: HTTPConnection) -> Response | None:
        """Another site's form cannot send JSON, and its scripts cannot hide where they run."""
        path, headers = request.scope["path"], request.headers
        if "origin" in headers and not from_own_page(self.farm, request):
            return _foreign(path)
        if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            return refusal(path, 400, "bad_input", "Send JSON, with Content-Type: application/json.")
        return None


def with_security(document: dict[str, Any]) -> dict[str, Any]:
    """FastAPI knows nothing of middleware, so its OpenAPI document is told what the guard asks for."""
    document.setdefault("components", {})["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"key": []}]
    for path in (*PUBLIC, *DOORS):
        for operation in document["paths"].get(path, {}).values():
            operation["security"] = []
    return document


def _foreign(path: str) -> Response:
    message = "This came from another site's page. Behind a proxy, set PUBLIC_URL to the address that people use."
    return refusal(path, 403, "forbidden", message)


def browsing(request: HTTPConnection) -> bool:
    """Whether it is a person who asks for a page."""
    path = request.scope["path"]
    is_page = path == "/api/docs" or not f"{path}/".startswith(FOR_PROGRAMS)
    return is_page and request.scope.get("method") in SAFE and "text/html" in request.headers.get("accept", "")


def _stranger(request: HTTPConnection) -> Response:
    scope, path = request.scope, request.scope["path"]
    if browsing(request):
        page = "/" + quote(path.lstrip("/"))  # With two slashes it would name another site.
        query = scope["query_string"].decode("latin-1")
        return RedirectResponse(f"/login?next={quote(f'{page}?{query}' if query else page, safe='')}", 303)
    message = "The API key is missing or wrong. Sign in, or send it as: Authorization: Bearer KEY."
    return refusal(path, 401, "invalid_api_key", message, {"WWW-Authenticate": "Bearer"})
