"""The pages of the history: its overview, a journey, the causes of failures, and two builds side by side."""

import re

from fastapi import APIRouter, Response

from gateway.api.history_schemas import BuildComparison, Builds, FailingJourneys, Failures, JourneyHistory
from gateway.dashboard.lists import ROWS, chosen_filters, listed, owner_names
from gateway.dashboard.page_request import PageError, PageRequest
from gateway.history.stats import Stats

DEFAULT_DAYS = 30
FEW_FAILING = 5
MANY_FAILING = 1000


def history_pages() -> APIRouter:
    router = APIRouter()

    @router.get("/history")
    async def history(page: PageRequest) -> Response:
        stats = await page.get_api(Stats, "sessions/stats", days=page.url.get("days") or DEFAULT_DAYS)
        limit = MANY_FAILING if page.url.get("failing") == "all" else FEW_FAILING
        failing = await page.get_api(FailingJourneys, "journeys/failing", limit=limit)
        return await page.respond("history.html", stats=stats, failing=failing, **await listed(page, ROWS))

    @router.get("/history/failures")
    async def failures(page: PageRequest) -> Response:
        days = page.url.number("days") or DEFAULT_DAYS
        filters = chosen_filters(page)
        found = await page.get_api(Failures, "failures", days=days, **filters)
        values = {"failures": found, "days": days, "narrowed": bool(filters), "owners": await owner_names(page)}
        return await page.respond("failures.html", **values)

    @router.get("/history/builds")
    async def builds(page: PageRequest) -> Response:
        names = [build.name for build in (await page.get_api(Builds, "builds")).builds]
        head = page.url.get("head") or next(iter(names), "")
        older = names[names.index(head) + 1 :] if head in names else names
        base = page.url.get("base") or next((name for name in (*older, *names) if name != head), "")
        comparison = await page.get_api(BuildComparison, "builds/compare", base=base, head=head) if base else None
        return await page.respond("builds.html", names=[*names, head, base], comparison=comparison)

    @router.get("/journeys/{id}")
    async def journey(page: PageRequest, id: str) -> Response:
        if not re.fullmatch(r"[0-9a-f]+", id):  # Only such an id may go into an API path.
            raise PageError(404, "There is no such journey.")
        found = await page.get_api(JourneyHistory, f"journeys/{id}")
        return await page.respond("journey.html", journey=found, **await listed(page, ROWS, journey=id))

    return router
