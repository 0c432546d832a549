"""Refuses a query parameter that its route does not have. A misspelt filter would otherwise list everything."""

from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from starlette.requests import HTTPConnection

from formats.text import one_line
from formats.yaml_reader import suggestion
from protocol.errors import BadInput

CACHE_BUSTER = "_"


async def refuse_unknown_parameters(request: HTTPConnection) -> None:
    route = request.scope.get("route")
    is_api = isinstance(route, APIRoute) and route.include_in_schema and request.scope["path"].startswith("/api/")
    if not (is_api and request.query_params):
        return
    known = [one.alias for one in get_flat_params(request.scope["route"].dependant)]
    for name in request.query_params.keys() - {*known, CACHE_BUSTER}:
        shown = one_line(name, 60)
        raise BadInput(
            f"This route has no parameter {shown!r}.", suggestion(shown, known) if known else "", field=shown
        )
