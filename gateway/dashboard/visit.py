"""One request for a page: what it may read, and how it is answered."""

import asyncio
from dataclasses import dataclass
from typing import Annotated, TypeVar

import httpx
from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from gateway.accounts.shapes import USER
from gateway.errors import NotFound
from gateway.ids import Ids
from viewer.dashboard.pages import HEADERS, Here, Visitor, render

Shape = TypeVar("Shape", bound=BaseModel)
THEME_COOKIE = "tapproof_theme"


class NoPage(Exception):
    """The API refused what a page needs."""

    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


@dataclass(frozen=True)
class _Visit:
    request: Request

    @property
    def here(self) -> Here:
        return Here(self.request.scope["path"], tuple(self.request.query_params.multi_items()))

    @property
    def visitor(self) -> Visitor | None:
        if (held := self.request.scope["state"].get("pass")) is None:
            return None
        return Visitor(held.caller.id, USER(held.caller.id), held.caller.name, held.email, held.caller.admin, held.csrf)

    def known(self, ids: Ids, id: str) -> str:
        """Only a well-formed id goes into a path of the API."""
        try:
            return ids(ids.number(id))
        except NotFound as error:
            raise NoPage(404, str(error)) from None

    async def read(self, shape: type[Shape], path: str, **query: str | int) -> Shape:
        """Within this process, and with the visitor's own credentials: a page can show nothing that the API hides."""
        request = self.request
        headers = [pair for pair in request.headers.raw if pair[0] in (b"cookie", b"authorization")]
        url = f"{request.scope['scheme']}://gateway/api/{path}"
        transport = httpx.ASGITransport(request.app)
        answer = await transport.handle_async_request(httpx.Request("GET", url, params=query, headers=headers))
        content = await answer.aread()
        if not answer.is_success:
            raise NoPage(answer.status_code, answer.json()["error"]["message"])
        return shape.model_validate_json(content)

    async def show(self, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
        theme = self.request.cookies.get(THEME_COOKIE, "")
        page = await asyncio.to_thread(render, template, self.here, self.visitor, theme, values)
        return HTMLResponse(page, status, HEADERS)


async def visit_of(request: Request) -> _Visit:
    return _Visit(request)


Visit = Annotated[_Visit, Depends(visit_of)]
