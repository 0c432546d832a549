"""A web server on loopback for the pages that a test writes."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HEAD = '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'


class Site:
    def __init__(self):
        self.port = 0
        self.requests = []  # (method, path, headers, body)
        self._routes = {}
        self._numbers = itertools.count(1)

    def route(self, answer, path=None, host="127.0.0.1"):
        """`answer` is a body, or maps the handler to (status, content type, body). `path` may end in /*."""
        path = path or f"/page{next(self._numbers)}"
        self._routes[path] = answer if callable(answer) else lambda _: (200, "text/html", answer)
        return f"http://{host}:{self.port}{path}"

    def page(self, body, host="127.0.0.1"):
        return self.route(HEAD + body, host=host)

    def answer(self, request):
        request.body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        self.requests.append((request.command, request.path, request.headers, request.body))
        path = request.path.partition("?")[0]
        route = self._routes.get(path) or self._routes.get(path.rpartition("/")[0] + "/*")
        status, kind, body = route(request) if route else (404, "text/plain", "Not found")
        with suppress(ConnectionError):
            request.send_response(status)
            request.send_header("Content-Type", f"{kind}; charset=utf-8")
            request.send_header("Content-Length", str(len(body.encode())))
            request.end_headers()
            request.wfile.write(body.encode())


@contextmanager
def serve_site() -> Iterator[Site]:
    site = Site()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.answer(self)

        do_POST = do_PUT = do_DELETE = do_PROPFIND = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site.port = server.server_port
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield site
        server.shutdown()
