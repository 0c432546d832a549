"""Lists the builds that were tested, and compares two of them journey by journey."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import func, select

from gateway.db.database import Transaction
from gateway.db.tables.sessions import SessionRow
from gateway.history.journeys import first_of_builds

MAX_BUILDS = 100
RECENT_SESSIONS = 50_000  # Builds are looked for in these, so that the cost does not grow with the history.

Outcome = Literal["passed", "failed", "flaky", "no_verdict"]
Change = Literal[
    "newly_failing", "flaky", "mended", "still_failing", "new_and_failing", "no_verdict", "not_run", "passing"
]


@dataclass(frozen=True)
class BuildResult:
    """How one journey did on one build."""

    outcome: Outcome
    session: int  # The latest that shows it. For a flaky journey that is a failure.


def outcome_of(statuses: Collection[str]) -> Outcome:
    """Sum up a journey's runs on one build. An error says nothing of the app, so it makes nothing flaky."""
    if "failed" in statuses:
        return "flaky" if "passed" in statuses else "failed"
    return "passed" if "passed" in statuses else "no_verdict"


def change_between(base: BuildResult | None, head: BuildResult | None) -> Change:
    before = base.outcome if base else "no_verdict"
    match head and head.outcome:
        case "failed" if before == "no_verdict":
            return "new_and_failing"
        case "failed":
            return "still_failing" if before == "failed" else "newly_failing"
        case "passed":
            return "mended" if before == "failed" else "passing"
        case "flaky":
            return "flaky"
        case "no_verdict":
            return "no_verdict"
    return "not_run"


async def latest_builds(tx: Transaction) -> dict[str, int]:
    """Return each build with its first session, newest first."""
    newest = select(func.max(SessionRow.id)).correlate(None).scalar_subquery()
    last = func.max(SessionRow.id)
    recent = select(last).where(SessionRow.id > newest - RECENT_SESSIONS, SessionRow.build != "")
    sessions = await tx.scalars(recent.group_by(SessionRow.build).order_by(last.desc()).limit(MAX_BUILDS))
    return dict(sorted((await first_of_builds(tx, sessions)).items(), key=lambda build: -build[1]))


async def results_of(tx: Transaction, build: str) -> dict[str, BuildResult]:
    """Return the result of each journey that has finished on the build."""
    query = select(SessionRow.journey, SessionRow.status, func.max(SessionRow.id)).filter_by(build=build, stage="done")
    latest: dict[str, dict[str, int]] = defaultdict(dict)
    for journey, status, number in await tx.execute(query.group_by(SessionRow.journey, SessionRow.status)):
        if journey:
            latest[journey][status] = number
    return {
        journey: BuildResult(outcome_of(found), found.get("failed") or found.get("passed") or max(found.values()))
        for journey, found in latest.items()
    }
