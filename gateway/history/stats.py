"""Updates counters as sessions end or are deleted, and reads the stats from them."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import get_args

from pydantic import Field
from sqlalchemy import func, select

from gateway.db.columns import now
from gateway.db.database import Transaction
from gateway.db.tables.history import DailyCountRow, RecentRunsRow
from gateway.db.tables.sessions import SchedulerStage, SessionRow
from gateway.history.journeys import MAX_RECENT_RUNS
from gateway.ids import SESSION
from protocol.data import Data
from protocol.result import Phase, RunResult, Verdict

MAX_FLAKY_JOURNEYS = 10
UNFINISHED = tuple(stage for stage in get_args(SchedulerStage) if stage != "done")


class Day(Data):
    """The sessions that ended on one day."""

    day: date
    sessions: int
    passed: int
    stopped: int
    pass_rate: float | None = Field(description="Of those that were not stopped.")
    mean_duration_ms: int | None


class Flaky(Data):
    """A journey whose recent runs have both passed and not passed."""

    journey: str
    name: str
    source: str | None
    runs: int = Field(description=f"Its latest, up to {MAX_RECENT_RUNS}. Stopped ones are left out.")
    passed: int
    flips: int = Field(description="How often one of them passed and the next did not, or the other way.")
    last_session: str


class Stats(Data):
    """Counts and rates over all sessions that are kept."""

    total: int
    counts: dict[str, int] = Field(description="For every status.")
    success_rate: float | None = Field(description="From 0 to 1, of those that ended and were not stopped.")
    days: list[Day] = Field(description="In UTC, oldest first, ending today.")
    flakiest: list[Flaky]


async def add_to_stats(tx: Transaction, row: SessionRow, _: RunResult) -> None:
    await _count(tx, row, 1)


async def remove_from_stats(tx: Transaction, row: SessionRow) -> None:
    await _count(tx, row, -1)


async def _count(tx: Transaction, row: SessionRow, sign: int) -> None:
    assert row.finished_at
    took = sign * row.duration_ms
    count_row = tx.upsert(DailyCountRow).values(
        day=row.finished_at.date(), status=row.status, sessions=sign, duration_ms=took
    )
    sums = {"sessions": DailyCountRow.sessions + sign, "duration_ms": DailyCountRow.duration_ms + took}
    await tx.execute(count_row.on_conflict_do_update(index_elements=["day", "status"], set_=sums))


def _rate(counts: Counter[str]) -> float | None:
    judged = sum(counts[status] for status in get_args(Verdict) if status != "stopped")
    return counts["passed"] / judged if judged else None


def _day(day: date, count_rows: list[DailyCountRow]) -> Day:
    counts: Counter[str] = Counter({count_row.status: count_row.sessions for count_row in count_rows})
    ran = counts.total() - counts["stopped"]
    mean = (
        sum(count_row.duration_ms for count_row in count_rows if count_row.status != "stopped") // ran if ran else None
    )
    figures = {"sessions": counts.total(), "passed": counts["passed"], "stopped": counts["stopped"]}
    return Day(day=day, pass_rate=_rate(counts), mean_duration_ms=mean, **figures)


def _flaky(recent: RecentRunsRow) -> Flaky:
    runs = list(map(int, recent.runs.split()))
    figures = {"runs": len(runs), "passed": sum(run > 0 for run in runs), "flips": recent.flips}
    return Flaky(
        journey=recent.key, name=recent.name, source=recent.source, last_session=SESSION(abs(runs[-1])), **figures
    )


async def read_stats(tx: Transaction, days: int) -> Stats:
    counts: Counter[str] = Counter(dict.fromkeys((*get_args(Phase), *get_args(Verdict)), 0))
    ended = select(DailyCountRow.status, func.sum(DailyCountRow.sessions)).group_by(DailyCountRow.status)
    live = select(SessionRow.status, func.count()).where(SessionRow.status.in_(get_args(Phase)))
    for query in (ended, live.where(SessionRow.mode != "device").group_by(SessionRow.status)):
        for status, count in await tx.execute(query):
            counts[status] = count
    first = now().date() - timedelta(days - 1)
    by_day = defaultdict(list)
    for count_row in await tx.scalars(select(DailyCountRow).where(DailyCountRow.day >= first)):
        by_day[count_row.day].append(count_row)
    flakiest = (
        select(RecentRunsRow)
        .where(RecentRunsRow.flips > 0)
        .order_by(RecentRunsRow.flips.desc())
        .limit(MAX_FLAKY_JOURNEYS)
    )
    return Stats(
        total=counts.total(),
        counts=counts,
        success_rate=_rate(counts),
        days=[_day(day, by_day[day]) for day in (first + timedelta(n) for n in range(days))],
        flakiest=[_flaky(recent) for recent in await tx.scalars(flakiest)],
    )
