"""The routes that say what broke, and since when."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from itertools import groupby
from typing import Annotated, get_args

from fastapi import APIRouter, Path, Query
from pydantic import Field
from sqlalchemy import func, select

from formats.text import one_line
from gateway.api import history_schemas as schemas
from gateway.api.error_responses import error_responses
from gateway.api.schemas import Session
from gateway.api.session_list import SessionFilterParams
from gateway.auth.caller import Member
from gateway.context import GatewayContext
from gateway.db.columns import now
from gateway.db.database import Transaction
from gateway.db.tables.history import RecentRunsRow
from gateway.db.tables.sessions import SessionRow
from gateway.errors import NotFound
from gateway.history.builds import Change, change_between, latest_builds, outcome_of, results_of
from gateway.history.failures import failure_message, group_failures
from gateway.history.journeys import JourneyRun, last_pass_and_first_failure, timeline
from gateway.history.search import STATUS_GROUPS, search_sessions
from gateway.ids import SESSION
from protocol.errors import BadInput

MAX_GROUPED_SESSIONS = 1000
SESSIONS_PER_GROUP = 10
Limit = Annotated[int, Query(ge=1, le=1000)]
BuildName = Annotated[str, Query(min_length=1, max_length=255)]


class FailureParams(SessionFilterParams):
    """The filters of a list, and how far back to look."""

    days: int = Field(default=30, ge=1, le=366)


async def _sessions(tx: Transaction, numbers: Iterable[int]) -> dict[int, Session]:
    rows = await tx.scalars(select(SessionRow).where(SessionRow.id.in_(list(numbers))))
    return {row.id: Session.of(row) for row in rows}


def _journey_build(build: str | None, runs: list[JourneyRun]) -> schemas.JourneyBuild:
    marks = [schemas.RunMark(session=SESSION(run.id), status=run.status) for run in runs]
    return schemas.JourneyBuild(build=build, outcome=outcome_of({run.status for run in runs}), runs=marks)


async def _journey_history(tx: Transaction, id: str) -> schemas.JourneyHistory:
    latest = await tx.scalar(select(SessionRow).filter_by(journey=id).order_by(SessionRow.id.desc()).limit(1))
    if latest is None:
        raise NotFound("There is no such journey. Its sessions may have been deleted.")
    runs = await timeline(tx, id)
    last_pass, first_failure = last_pass_and_first_failure(runs)
    found = await _sessions(tx, (run.id for run in (last_pass, first_failure) if run))
    return schemas.JourneyHistory(
        id=id,
        latest=Session.of(latest),
        last_passed=found.get(last_pass.id) if last_pass else None,
        first_failed=found.get(first_failure.id) if first_failure else None,
        builds=[_journey_build(build, list(same)) for build, same in groupby(runs, lambda run: run.build)][::-1],
    )


async def _comparison(tx: Transaction, base: str, head: str, limit: int) -> schemas.BuildComparison:
    for build in (base, head):
        if await tx.scalar(select(SessionRow.id).filter_by(build=build).limit(1)) is None:
            raise NotFound(f"No session has the build {one_line(build, 80)!r}.")
    before = await results_of(tx, base)
    after = await results_of(tx, head)
    changed: dict[Change, list[tuple[str, int]]] = defaultdict(list)
    for journey, result in sorted((before | after).items(), key=lambda pair: pair[1].session):
        changed[change_between(before.get(journey), after.get(journey))].append((journey, result.session))
    sessions = await _sessions(tx, (number for journeys in changed.values() for _, number in journeys[:limit]))
    groups = []
    for change in get_args(Change):
        journeys = [
            schemas.JourneyChange(
                base=before[journey].outcome if journey in before else None,
                head=after[journey].outcome if journey in after else None,
                session=sessions[number],
            )
            for journey, number in changed[change][:limit]
            if number in sessions  # It may have been deleted just now.
        ]
        groups.append(schemas.ChangeGroup(change=change, total=len(changed[change]), journeys=journeys))
    return schemas.BuildComparison(base=base, head=head, groups=groups)


def _failure_group(rows: list[SessionRow]) -> schemas.FailureGroup:
    """`rows` are newest first."""
    return schemas.FailureGroup(
        status=rows[0].status,
        cause=rows[0].cause,
        message=failure_message(rows[0].detail),
        journeys=len({row.journey for row in rows}),
        total=len(rows),
        first=Session.of(rows[-1]),
        sessions=[Session.of(row) for row in rows[:SESSIONS_PER_GROUP]],
    )


def history_routes(ctx: GatewayContext) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["history"], responses=error_responses(400, 404))

    @router.get("/journeys/failing", summary="The journeys that fail now, and since when")
    async def list_failing_journeys(_: Member, limit: Limit = 100) -> schemas.FailingJourneys:
        failing = select(SessionRow).join(RecentRunsRow, RecentRunsRow.first_failed_id == SessionRow.id)
        async with ctx.db.read() as tx:
            total = await tx.scalar(select(func.count()).where(RecentRunsRow.first_failed_id > 0))
            rows = await tx.scalars(failing.order_by(RecentRunsRow.first_failed_id.desc()).limit(limit))
            return schemas.FailingJourneys(total=total or 0, first_failures=[Session.of(row) for row in rows])

    @router.get("/journeys/{id}", summary="A journey's runs across builds, and its first failing build")
    async def get_journey(_: Member, id: Annotated[str, Path(max_length=64)]) -> schemas.JourneyHistory:
        """The id is the `journey` of any of its sessions."""
        async with ctx.db.read() as tx:
            return await _journey_history(tx, id)

    @router.get("/builds", summary="The latest builds")
    async def list_builds(_: Member) -> schemas.Builds:
        async with ctx.db.read() as tx:
            builds = await latest_builds(tx)
            firsts = await _sessions(tx, builds.values())
        found = ((name, firsts[first]) for name, first in builds.items() if first in firsts)
        return schemas.Builds(builds=[schemas.Build(name=name, first_tested_at=one.created_at) for name, one in found])

    @router.get("/builds/compare", summary="What is newly failing, mended or flaky from one build to another")
    async def compare_builds(
        _: Member, base: BuildName, head: BuildName, limit: Limit = 100
    ) -> schemas.BuildComparison:
        async with ctx.db.read() as tx:
            return await _comparison(tx, base, head, limit)

    @router.get("/failures", summary="Sessions that did not pass, grouped by what went wrong")
    async def list_failures(_: Member, params: Annotated[FailureParams, Query()]) -> schemas.Failures:
        if params.status not in ("", "not_passed", *STATUS_GROUPS["not_passed"]):
            raise BadInput("Only sessions that failed, ended in an error or timed out are grouped.", field="status")
        wanted = replace(params.to_filter(), status=params.status or "not_passed")
        async with ctx.db.read() as tx:
            rows, more = await search_sessions(tx, wanted, limit=MAX_GROUPED_SESSIONS)
        since = now() - timedelta(days=params.days)
        recent = [row for row in rows if row.created_at >= since]
        groups = [_failure_group(group) for group in group_failures(recent)]
        return schemas.Failures(sessions=len(recent), complete=not more or len(recent) < len(rows), groups=groups)

    return router
