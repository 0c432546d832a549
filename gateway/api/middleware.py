"""Limits the size of request bodies, and adds security headers to responses."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import gettempdir

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from endpoints.a2a.binding import SEND_PATHS
from endpoints.middleware import LimitBodySize
from gateway.db.disk import DISK_FULL_ERRNOS, disk_full_message
from gateway.db.file_store import StorageDown
from gateway.errors import TooLarge

MB = 2**20
MAX_BODY_BYTES = 8 * MB
MAX_BLOB_BYTES = 200 * MB  # A pod takes no more.
MAX_FORM_BYTES = 1024 * MB
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "SAMEORIGIN",
    "Content-Security-Policy": "frame-ancestors 'self'",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def limit_bodies(app: ASGIApp) -> ASGIApp:
    with_apk = dict.fromkeys(SEND_PATHS, MAX_BODY_BYTES + MAX_BLOB_BYTES * 4 // 3)
    limited = LimitBodySize(app, MAX_BODY_BYTES, with_apk, ("/api/blobs/",))

    async def choose(scope: Scope, receive: Receive, send: Send) -> None:
        """Skip the limit for `POST /api/sessions`, which counts its own bytes with `read_limited`."""
        await (app if scope.get("path") == "/api/sessions" else limited)(scope, receive, send)

    return choose


async def read_limited(request: Request, max_bytes: int) -> AsyncGenerator[bytes, None]:
    too_large = TooLarge(f"The body is over the limit of {max_bytes:,} bytes.")
    size = 0
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    async for chunk in request.stream():
        if (size := size + len(chunk)) > max_bytes:
            raise too_large
        yield chunk


@contextmanager
def temporary_disk_errors() -> Iterator[None]:
    """Name the disk if an upload, which passes through the temporary folder, does not fit there."""
    try:
        yield
    except OSError as error:
        if error.errno not in DISK_FULL_ERRNOS:
            raise
        raise StorageDown(*disk_full_message(gettempdir())) from None


@dataclass(frozen=True)
class SecurityHeaders:
    """ASGI middleware that adds each security header that the route has not set."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def add(message: Message) -> None:
            if message["type"] == "http.response.start":
                message.setdefault("headers", [])
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if scope["path"].startswith("/api/"):
                    headers.setdefault("Cache-Control", "no-store")
            await send(message)

        await self.app(scope, receive, add)
