"""The pages that list sessions: the fleet and a suite."""

from fastapi import APIRouter, Response

from gateway.api.schemas import Sessions
from gateway.api.suites import Suite, SuiteRuns
from gateway.auth.caller import OPERATOR
from gateway.auth.schemas import People
from gateway.dashboard.page_request import PageRequest
from gateway.history.stats import Stats
from gateway.ids import SUITE

FILTERS = ("text", "status", "platform", "device", "build", "suite", "owner")
CARDS = 24
ROWS = 50


def chosen_filters(page: PageRequest) -> dict[str, str]:
    return {name: value.strip() for name in FILTERS if (value := page.url.get(name))}


async def owner_names(page: PageRequest) -> list[str]:
    """Return the choices of the owner filter. The one in the URL may have left since."""
    members = (await page.get_api(People, "members")).members
    names = {*(member.name for member in members if not member.invited), OPERATOR.name, page.url.get("owner")}
    return sorted(filter(None, names), key=str.casefold)


async def listed(page: PageRequest, limit: int, **fixed: str) -> dict[str, object]:
    """Load one page of sessions. The URL holds the cursors of all earlier pages, for the Previous link."""
    here = page.url
    query = chosen_filters(page) | fixed | {"sort": here.get("sort") or "newest"}
    found = await page.get_api(Sessions, "sessions", limit=limit, cursor=here.get("cursor"), **query)
    narrowed = any(map(here.get, (*FILTERS, "cursor")))
    return {"found": found, "query": query, "narrowed": narrowed, "owners": await owner_names(page)}


def list_pages(demo_offered: bool) -> APIRouter:
    router = APIRouter()

    @router.get("/")
    async def fleet(page: PageRequest) -> Response:
        stats = await page.get_api(Stats, "sessions/stats", days=14)
        return await page.respond("fleet.html", stats=stats, demo=demo_offered, **await listed(page, CARDS))

    @router.get("/suites/{id}")
    async def suite(page: PageRequest, id: str) -> Response:
        found = await page.get_api(Suite, f"suites/{page.checked_id(SUITE, id)}")
        runs = (await page.get_api(SuiteRuns, f"suites/{found.id}/runs")).runs
        retried = {(run.name, run.source) for run in runs if run.attempt > 1}
        values = {
            "attempts": {run.session: run.attempt for run in runs if (run.name, run.source) in retried},
            "sessionless": [run for run in runs if run.deleted or not run.session],
        }
        return await page.respond("suite.html", suite=found, **values, **await listed(page, ROWS, suite=found.id))

    return router
