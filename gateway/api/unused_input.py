"""Refuses input that a route would not read. A misspelt filter, for example, would otherwise list everything."""

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from starlette.requests import HTTPConnection

from formats.text import one_line
from formats.yaml_reader import suggestion
from protocol.errors import BadInput

CACHE_BUSTER = "_"
_EMPTY_BODIES = (b"", b"{}", b"null", b'""')  # Some clients always send one.


def _check_query(request: Request, known: list[str]) -> None:
    for name in request.query_params.keys() - {CACHE_BUSTER}:
        shown = one_line(name, 60)
        if name not in known:
            remedy = suggestion(shown, known) if known else ""
            raise BadInput(f"This route has no parameter {shown!r}.", remedy, field=shown)
        if len(set(request.query_params.getlist(name))) > 1:
            raise BadInput(f"The query gives {name} twice, with different values.", "Give it once.", field=name)


async def refuse_unused_input(request: HTTPConnection) -> None:
    route = request.scope.get("route")
    if not (isinstance(request, Request) and isinstance(route, APIRoute)):
        return
    if not (route.include_in_schema and request.scope["path"].startswith("/api/")):
        return
    if request.query_params:
        _check_query(request, [one.alias for one in get_flat_params(route.dependant)])
    takes_body = route.body_field or "requestBody" in (route.openapi_extra or {})
    if not takes_body and request.method != "GET" and (await request.body()).strip() not in _EMPTY_BODIES:
        raise BadInput("This route takes no body.", "Its options, if it has any, go in the query.")
