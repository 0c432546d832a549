"""Follows each journey across builds: its latest verdicts, and since when it fails."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sqlalchemy import func, select
from sqlalchemy.orm import aliased

from endpoints.inline_journey import SOURCE
from gateway.db.database import Transaction
from gateway.db.tables.history import RecentRunsRow
from gateway.db.tables.sessions import Request, SessionBodyRow, SessionRow
from protocol.result import RunResult

MAX_RECENT_RUNS = 20
MAX_TIMELINE_RUNS = 500
JOURNEY_ID_LENGTH = 20


@dataclass(frozen=True)
class JourneyRun:
    """One finished session of a journey."""

    id: int
    build: str | None
    status: str


def _journey_id(row: SessionRow, request: Request, target: str) -> str:
    """Identify a journey across edits. A task also needs its text, since its name may be only a line."""
    same: list[object] = [row.name, row.platform, row.profile, target if row.source in (None, SOURCE) else row.source]
    if row.source is None or row.name.lower() == SOURCE:
        same += [request.task, request.steps]
    return hashlib.sha256(json.dumps(same).encode()).hexdigest()[:JOURNEY_ID_LENGTH]


def _without_build(target: str, build: str | None) -> str:
    """Take the build's name out of an address or an APK's name, but not out of a longer number: 1 is in 127.0.0.1."""
    return re.sub(rf"(?<!\d)(?<!\d\.){re.escape(build)}(?!\.?\d)", "", target) if build else target


async def assign_journey(tx: Transaction, row: SessionRow, request: Request) -> None:
    """Give the session its journey. A target that a journey already has is not named after this build."""
    exact = _journey_id(row, request, row.target)
    across_builds = _journey_id(row, request, _without_build(row.target, row.build))
    known = select(SessionRow.id).filter_by(journey=exact).limit(1)
    row.journey = exact if exact == across_builds or await tx.scalar(known) else across_builds


async def first_of_builds(tx: Transaction, sessions: Iterable[int]) -> dict[str, int]:
    """Return the first session of each build that these sessions tested.

    Builds are ordered by it, so testing an old build again does not make it the newest.
    """
    same_build = aliased(SessionRow)
    first = select(func.min(same_build.id)).where(same_build.build == SessionRow.build).scalar_subquery()
    rows = await tx.execute(select(SessionRow.build, first).where(SessionRow.id.in_(list(sessions))))
    return {build: number for build, number in rows if build}


async def timeline(tx: Transaction, journey: str) -> list[JourneyRun]:
    """Return the journey's latest finished runs, from its oldest build to its newest."""
    latest = select(SessionRow.id, SessionRow.build, SessionRow.status).filter_by(journey=journey, stage="done")
    rows = await tx.execute(latest.order_by(SessionRow.id.desc()).limit(MAX_TIMELINE_RUNS))
    runs = [JourneyRun(*row) for row in rows]
    began = await first_of_builds(tx, {run.build: run.id for run in runs if run.build}.values())
    return sorted(runs, key=lambda run: (began.get(run.build or "", run.id), run.id))


def last_pass_and_first_failure(runs: Sequence[JourneyRun]) -> tuple[JourneyRun | None, JourneyRun | None]:
    """Return the last pass in a timeline, and the first failure after it. An error says nothing of the app."""
    first_failure = None
    for run in reversed(runs):
        if run.status == "passed":
            return run, first_failure
        if run.status == "failed":
            first_failure = run
    return None, first_failure


async def add_run(tx: Transaction, row: SessionRow, _: RunResult) -> None:
    if row.journey is None:  # An earlier release accepted it.
        await assign_journey(tx, row, (await tx.get_one(SessionBodyRow, row.id)).request)
    await refresh_journey(tx, row)


async def refresh_journey(tx: Transaction, row: SessionRow) -> None:
    """Work out the latest verdicts of the session's journey again, after a session has ended or been deleted."""
    if row.journey is None:
        return
    fresh = tx.upsert(RecentRunsRow).values(key=row.journey, name=row.name, source=row.source, runs="", flips=0)
    locked = fresh.on_conflict_do_update(index_elements=["key"], set_={"flips": RecentRunsRow.flips})
    recent = (await tx.scalars(locked.returning(RecentRunsRow), execution_options={"populate_existing": True})).one()
    judged = select(SessionRow.id, SessionRow.status).filter_by(journey=row.journey, stage="done")
    latest = judged.where(SessionRow.status != "stopped").order_by(SessionRow.id.desc()).limit(MAX_RECENT_RUNS)
    runs = [number if status == "passed" else -number for number, status in await tx.execute(latest)][::-1]
    if not runs:
        await tx.delete(recent)
        return
    recent.runs = " ".join(map(str, runs))
    recent.flips = sum(one * other < 0 for one, other in pairwise(runs))
    if recent.first_failed_id or min(runs) < 0:  # Most journeys only pass, and need no timeline.
        _, first_failure = last_pass_and_first_failure(await timeline(tx, row.journey))
        recent.first_failed_id = first_failure.id if first_failure else None
