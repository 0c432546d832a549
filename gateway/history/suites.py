"""A suite's life. Every change locks its row, so exactly one transaction finds it closed with nothing left to end."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import select

from gateway.caller import CURRENT, OPERATOR, Caller
from gateway.errors import Conflict, Denied, NotFound
from gateway.farm import Farm
from gateway.history.counts import UNFINISHED
from gateway.ids import SUITE
from gateway.outbox.verdicts import announce_suite
from gateway.sessions.asked import unseal
from gateway.sessions.control import stop
from gateway.store.bus import SESSIONS
from gateway.store.columns import now
from gateway.store.database import Tx
from gateway.store.tables.sessions import BodyRow, Request, SessionRow
from gateway.store.tables.suites import Ruling, SuiteRow, SuiteRunRow
from protocol.result import RunResult, Verdict
from protocol.text import one_line
from viewer.suite import gather_attempts
from viewer.wording import counted

IDLE = timedelta(hours=1)
MOST_SESSIONS = 10_000
_WORST_FIRST: tuple[Verdict, ...] = ("failed", "error", "timed_out", "stopped", "passed")
_BRIEF = {"id", "name", "source", "status", "cause", "duration_ms", "usage", "started_at", "target", "device", "helped"}


async def _lock(tx: Tx, number: int) -> SuiteRow:
    # A session that joins already shares the key's lock, so two that asked for the whole row would deadlock.
    if (suite := await tx.get(SuiteRow, number, with_for_update={"key_share": True}, populate_existing=True)) is None:
        raise SUITE.unknown(number)
    return suite


async def join(tx: Tx, row: SessionRow, _: Request) -> None:
    if row.suite_id is None:
        return
    suite, caller = await _lock(tx, row.suite_id), CURRENT.get(None)
    if row.owner_id != suite.owner_id and not (caller and caller.admin):
        raise Denied("Only an admin, or whoever started it, may add to this suite.")
    if suite.closed:
        raise Conflict(f"The suite {SUITE(suite.id)} is closed, and takes no more sessions.", suite.fault)
    if suite.sessions >= MOST_SESSIONS:
        raise Conflict(f"The suite {SUITE(suite.id)} has {MOST_SESSIONS:,} sessions, which is the limit.")
    suite.sessions, suite.active_at, row.build = suite.sessions + 1, now(), row.build or suite.build


async def take_result(farm: Farm, tx: Tx, row: SessionRow, result: RunResult) -> None:
    if row.suite_id is None:
        return
    suite = await _lock(tx, row.suite_id)
    # A result that no pod wrote does not know which retry it was.
    own = {"attempt": unseal(farm, await tx.get_one(BodyRow, row.id)).spec.attempt, "name": row.name}
    own |= {"source": row.source, "summary": one_line(result.summary, 1000)}
    brief = RunResult.model_validate(result.model_dump(include=_BRIEF) | own)
    tx.add(SuiteRunRow(suite_id=suite.id, session_id=row.id, result=brief))
    suite.ended, suite.active_at = suite.ended + 1, now()
    await _settle(farm, tx, suite)


async def runs_of(tx: Tx, number: int) -> Sequence[SuiteRunRow]:
    return (await tx.scalars(select(SuiteRunRow).filter_by(suite_id=number).order_by(SuiteRunRow.id))).all()


def own_fault(suite: SuiteRow) -> list[RunResult]:
    """As a run, so that no report of a suite that did not pass is all green."""
    status, cause = ("stopped", "cancelled") if suite.cancelled else ("error", None)
    run = {"id": SUITE(suite.id), "name": "The suite as a whole", "status": status, "cause": cause}
    return [RunResult.model_validate(run | {"summary": suite.fault})] if suite.fault else []


async def _settle(farm: Farm, tx: Tx, suite: SuiteRow) -> None:
    if not suite.closed or suite.ended < suite.sessions or suite.status:
        return
    journeys = gather_attempts([run.result for run in await runs_of(tx, suite.id)], suite.forgiving)
    counts: Counter[str] = Counter(journey.deciding.status for journey in journeys)
    suite.fault = suite.fault or ("" if journeys else "No journey ran.")
    found = {*counts, *(run.status for run in own_fault(suite))}
    status = next(status for status in _WORST_FIRST if status in found)
    tally = f"{counts['passed']} of {counted(len(journeys), 'journey')} passed." if journeys else ""
    summary = f"{tally} {suite.fault}".strip()
    suite.status, suite.ruling, suite.finished_at = status, Ruling(summary=summary, counts=counts), now()
    await announce_suite(
        farm, tx, id=SUITE(suite.id), name=suite.name, build=suite.build, status=status, counts=counts, summary=summary
    )
    tx.wake(SESSIONS)


async def close(farm: Farm, caller: Caller, number: int, unrun: Sequence[RunResult], expected: int | None) -> None:
    """It may be said twice, by a client that lost the answer."""
    async with farm.db.write() as tx:
        suite = await _lock(tx, number)
        caller.check_owns(suite.owner_id, "suite")
        known = [run.result for run in await runs_of(tx, number) if run.session_id is None]
        short = expected not in (None, suite.sessions)
        if suite.closed and not suite.fault and (short or known != list(unrun)):
            raise Conflict(f"The suite {SUITE(number)} was closed already, with other results.")
        if suite.status or known:
            return
        tx.add_all(SuiteRunRow(suite_id=number, result=result) for result in unrun)
        if short and not suite.fault:
            suite.fault = f"Its client counted {expected} sessions, and it has {suite.sessions}."
        suite.closed = True
        await _settle(farm, tx, suite)


async def cancel(farm: Farm, caller: Caller, number: int) -> None:
    async with farm.db.write() as tx:
        suite = await _lock(tx, number)
        caller.check_owns(suite.owner_id, "suite")
        if suite.status:
            return
        suite.closed, suite.cancelled, suite.fault = True, True, "It was cancelled."
        await _settle(farm, tx, suite)
    await _stop_sessions(farm, number)


async def _stop_sessions(farm: Farm, number: int) -> None:
    live = select(SessionRow.id).filter_by(suite_id=number, stop_asked=False).where(SessionRow.stage.in_(UNFINISHED))
    async with farm.db.read() as tx:  # Those that wait go first, or each would take the device that another left.
        sessions = list(await tx.scalars(live.order_by(SessionRow.stage == "running", SessionRow.id)))
    for session in sessions:
        with suppress(NotFound):
            await stop(farm, OPERATOR, session)


async def tend(farm: Farm) -> None:
    """Ends the suites that their clients left, and finishes a cancel that a replica died in."""
    unsettled = select(SuiteRow.id).where(SuiteRow.finished_at.is_(None))
    left = unsettled.where(~SuiteRow.closed, SuiteRow.ended == SuiteRow.sessions, SuiteRow.active_at < now() - IDLE)
    async with farm.db.read() as tx:
        abandoned, cancelled = list(await tx.scalars(left)), list(await tx.scalars(unsettled.where(SuiteRow.cancelled)))
    for number in abandoned:
        async with farm.db.write() as tx:
            suite = await _lock(tx, number)
            if await tx.scalar(left.where(SuiteRow.id == number)):
                suite.closed, suite.fault = True, "Its client never closed it, so journeys may be missing."
                await _settle(farm, tx, suite)
    for number in cancelled:
        await _stop_sessions(farm, number)
