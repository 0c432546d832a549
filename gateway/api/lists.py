"""Many sessions: the list, the same as CSV, and the stats."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from gateway.api.exports import download, gives
from gateway.api.models import Session, Sessions
from gateway.api.refusals import refusing
from gateway.caller import Member
from gateway.farm import Farm
from gateway.history.counts import Stats, stats
from gateway.history.listing import Group, Sort, Wanted, page
from gateway.ids import DEVICE, SUITE
from protocol.errors import BadInput
from protocol.result import Phase, Verdict
from viewer.table import render_csv

MOST_CSV_ROWS = 50_000
_COLUMNS = (
    *("id", "name", "status", "cause", "detail", "source", "target", "platform", "profile", "device", "build"),
    *("suite", "owner", "steps", "duration_ms", "created_at", "finished_at"),
)


class Filters(BaseModel):
    """An empty one is no filter, as a form sends it."""

    status: Literal[Phase, Verdict, Group, ""] = ""
    device: str = Field(default="", pattern=r"^([Dd][1-9][0-9]{0,8})?$")
    build: str = Field(default="", max_length=255)
    suite: str = Field(default="", pattern=r"^([Tt][1-9][0-9]{0,8})?$")
    platform: str = Field(default="", max_length=20)
    owner: str = Field(default="", max_length=320)
    text: str = Field(default="", max_length=1000, description="Words that must all be in the session.")
    sort: Sort = Field(default="newest", description="`duration` puts the longest first.")

    def wanted(self) -> Wanted:
        return Wanted(
            status=self.status or None,
            device_id=DEVICE.number(self.device) if self.device else None,
            build=self.build or None,
            suite_id=SUITE.number(self.suite) if self.suite else None,
            platform=self.platform or None,
            owner=self.owner or None,
            text=self.text,
        )


class Paging(Filters):
    cursor: str = Field(default="", max_length=1000, description="The last page's `next`.")
    limit: int = Field(default=50, ge=1, le=200)


def list_routes(farm: Farm) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["sessions"], responses=refusing(400))

    @router.get("/sessions", summary="List and search sessions")
    async def list_sessions(_: Member, asked: Annotated[Paging, Query()]) -> Sessions:
        async with farm.db.read() as tx:
            rows, cursor = await page(tx, asked.wanted(), asked.sort, asked.cursor, asked.limit)
        return Sessions(sessions=[Session.of(row) for row in rows], next=cursor)

    @router.get("/sessions.csv", summary="The list as CSV", **gives("text/csv"))
    async def list_as_csv(_: Member, asked: Annotated[Filters, Query()]) -> Response:
        table: list[list[object]] = []
        cursor: str | None = ""
        while cursor is not None:
            if len(table) >= MOST_CSV_ROWS:
                raise BadInput(f"Over {MOST_CSV_ROWS:,} sessions match.", "Narrow the list with a filter.")
            async with farm.db.read() as tx:
                rows, cursor = await page(tx, asked.wanted(), asked.sort, cursor, 500)
            table += [[getattr(session, name) for name in _COLUMNS] for session in map(Session.of, rows)]
        return download(await asyncio.to_thread(render_csv, [_COLUMNS, *table]), "text/csv", "sessions.csv")

    @router.get("/sessions/stats", summary="Counts, a daily series and the flakiest journeys")
    async def session_stats(_: Member, days: Annotated[int, Query(ge=1, le=366)] = 30) -> Stats:
        """`days` is the length of the series. The counts are of all sessions that are kept."""
        async with farm.db.read() as tx:
            return await stats(tx, days)

    return router
