"""The pages that list sessions: the fleet, the history and a suite."""

from fastapi import APIRouter, Response

from gateway.api.models import Sessions
from gateway.api.suites import Suite
from gateway.dashboard.visit import Visit
from gateway.history.counts import Stats
from gateway.ids import SUITE

FILTERS = ("text", "status", "platform", "device", "build", "suite", "owner")
CARDS, ROWS = 24, 50


async def _listed(visit: Visit, limit: int, **fixed: str) -> dict[str, object]:
    """The address holds the cursor of every page so far, so that there is a way back."""
    here = visit.here
    asked = {name: value.strip() for name in (*FILTERS, "sort") if (value := here.get(name))} | fixed
    found = await visit.read(Sessions, "sessions", limit=limit, cursor=here.get("cursor"), **asked)
    return {"found": found, "asked": asked, "narrowed": any(map(here.get, (*FILTERS, "cursor")))}


def list_pages(demo_offered: bool) -> APIRouter:
    router = APIRouter()

    @router.get("/")
    async def fleet(visit: Visit) -> Response:
        stats = await visit.read(Stats, "sessions/stats", days=14)
        return await visit.show("fleet.html", stats=stats, demo=demo_offered, **await _listed(visit, CARDS))

    @router.get("/history")
    async def history(visit: Visit) -> Response:
        stats = await visit.read(Stats, "sessions/stats", days=visit.here.get("days") or 30)
        return await visit.show("history.html", stats=stats, **await _listed(visit, ROWS))

    @router.get("/suites/{id}")
    async def suite(visit: Visit, id: str) -> Response:
        found = await visit.read(Suite, f"suites/{visit.known(SUITE, id)}")
        return await visit.show("suite.html", suite=found, **await _listed(visit, ROWS, suite=found.id))

    return router
