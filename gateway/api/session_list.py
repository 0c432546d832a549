"""The routes that list and search sessions, export the list, and give stats."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from gateway.api.error_responses import error_responses
from gateway.api.reports import download, file_route
from gateway.api.schemas import Session, Sessions
from gateway.auth.caller import Member
from gateway.context import GatewayContext
from gateway.history.search import SessionFilter, Sort, StatusGroup, search_sessions
from gateway.history.stats import Stats, read_stats
from gateway.ids import DEVICE, SUITE
from protocol.errors import BadInput
from protocol.result import Phase, Verdict
from viewer.reports.csv_table import render_csv

MAX_CSV_ROWS = 50_000
_COLUMNS = (
    *("id", "name", "status", "cause", "detail", "source", "target", "platform", "profile", "device", "build"),
    *("suite", "owner", "steps", "duration_ms", "created_at", "finished_at"),
)


class SessionFilterParams(BaseModel):
    """The filters of a list. An empty value, as a form sends it, is no filter."""

    status: Literal[Phase, Verdict, StatusGroup, ""] = ""
    device: str = Field(default="", pattern=r"^([Dd][1-9][0-9]{0,8})?$")
    build: str = Field(default="", max_length=255)
    suite: str = Field(default="", pattern=r"^([Tt][1-9][0-9]{0,8})?$")
    platform: str = Field(default="", max_length=20)
    owner: str = Field(default="", max_length=320)
    journey: str = Field(default="", max_length=64, description="The `journey` of a session.")
    text: str = Field(default="", max_length=1000, description="Words that must all be in the session.")

    def to_filter(self) -> SessionFilter:
        return SessionFilter(
            status=self.status or None,
            device_id=DEVICE.number(self.device) if self.device else None,
            build=self.build or None,
            suite_id=SUITE.number(self.suite) if self.suite else None,
            platform=self.platform or None,
            owner=self.owner or None,
            journey=self.journey or None,
            text=self.text,
        )


class SessionListParams(SessionFilterParams):
    """The filters and order of a list."""

    sort: Sort = Field(default="newest", description="`duration` puts the longest first.")


class SessionPageParams(SessionListParams):
    """The filters and order of a list, and which page of it."""

    cursor: str = Field(default="", max_length=1000, description="The last page's `next`.")
    limit: int = Field(default=50, ge=1, le=200)


def list_routes(ctx: GatewayContext) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["sessions"], responses=error_responses(400))

    @router.get("/sessions", summary="List and search sessions")
    async def list_sessions(_: Member, params: Annotated[SessionPageParams, Query()]) -> Sessions:
        async with ctx.db.read() as tx:
            rows, cursor = await search_sessions(tx, params.to_filter(), params.sort, params.cursor, params.limit)
        return Sessions(sessions=[Session.of(row) for row in rows], next=cursor)

    @router.get("/sessions.csv", summary="The list as CSV", **file_route("text/csv"))
    async def list_as_csv(_: Member, params: Annotated[SessionListParams, Query()]) -> Response:
        table: list[list[object]] = []
        cursor: str | None = ""
        while cursor is not None:
            if len(table) >= MAX_CSV_ROWS:
                raise BadInput(f"Over {MAX_CSV_ROWS:,} sessions match.", "Narrow the list with a filter.")
            async with ctx.db.read() as tx:
                rows, cursor = await search_sessions(tx, params.to_filter(), params.sort, cursor, 500)
            table += [[getattr(session, name) for name in _COLUMNS] for session in map(Session.of, rows)]
        return download(await asyncio.to_thread(render_csv, [_COLUMNS, *table]), "text/csv", "sessions.csv")

    @router.get("/sessions/stats", summary="Counts, a daily series and the flakiest journeys")
    async def session_stats(_: Member, days: Annotated[int, Query(ge=1, le=366)] = 30) -> Stats:
        """`days` is the length of the series. The counts are of all sessions that are kept."""
        async with ctx.db.read() as tx:
            return await read_stats(tx, days)

    return router
