"""What a session has recorded, a page at a time: steps, logs and files."""

from typing import Annotated, get_args

from fastapi import APIRouter, Query, Response
from sqlalchemy import select

from gateway.api.exports import gives
from gateway.api.files import path_of, stored_file
from gateway.api.finding import MOST, Number, find, visible, with_body
from gateway.api.models import LogLine, Logs, NewLines, NumberedStep, Steps
from gateway.api.refusals import refusing
from gateway.caller import Member
from gateway.errors import Conflict, NotFound
from gateway.farm import Farm
from gateway.sessions.asked import unseal
from gateway.sessions.journal import MOST_LOG_LINES, Line, lock, write_log
from gateway.store.columns import now
from gateway.store.tables.sessions import BodyRow, EventRow, Level, LogRow
from protocol.events import StepFinished
from protocol.secrets import Secrets

Since = Annotated[int, Query(ge=0, le=MOST)]
OfAttempt = Annotated[int | None, Query(ge=1, le=MOST, description="By default the latest.")]


async def _steps(farm: Farm, number: int, attempt: int | None, since: int, limit: int) -> Steps:
    async with farm.db.read() as tx:
        row = await find(tx, number)
        attempt = attempt or row.attempts
        ended = row.stage == "done" and attempt == row.attempts
        if result := await tx.scalar(select(BodyRow.result).filter_by(session_id=number)) if ended else None:
            found = list(enumerate(result.steps, 1))[since : since + limit + 1]
        else:
            query = select(EventRow.event).filter_by(session_id=number, attempt=attempt, kind="step_finished")
            events = await tx.scalars(query.where(EventRow.step > since).order_by(EventRow.number).limit(limit + 1))
            found = [(one.what.step, one.what.result) for one in events if isinstance(one.what, StepFinished)]
    steps = [NumberedStep(number=place, **dict(step)) for place, step in found[:limit]]
    return Steps(steps=steps, attempt=attempt, next=steps[-1].number if len(found) > limit else None)


def record_routes(farm: Farm) -> APIRouter:
    router = APIRouter(prefix="/api/sessions/{id}", tags=["sessions"], responses=refusing(400, 404))

    @router.get("/steps", summary="The steps that have finished")
    async def get_steps(
        number: Number,
        since_step: Since = 0,
        attempt: OfAttempt = None,
        limit: Annotated[int, Query(ge=1, le=500)] = 100,
    ) -> Steps:
        return await _steps(farm, number, attempt, since_step, limit)

    @router.get("/steps/{n}/screenshot", summary="A step's screenshot", **gives("image/*"))
    async def get_screenshot(number: Number, n: int, attempt: OfAttempt = None) -> Response:
        steps = (await _steps(farm, number, attempt, n - 1, 1)).steps if 0 < n <= MOST else []
        if not (steps and steps[0].number == n and steps[0].screenshot):
            raise NotFound("There is no such step, or it has no screenshot.")
        return await stored_file(farm, path_of(number, steps[0].screenshot.file), "private, no-cache")

    @router.get("/files/{name:path}", summary="A file that a step or the result names", **gives("*/*"))
    async def get_file(number: Number, name: str) -> Response:
        await visible(farm, number)
        return await stored_file(farm, path_of(number, name))

    @router.get("/logs", summary="The log of the run and of the app")
    async def get_logs(
        number: Number,
        since: Since = 0,
        level: Annotated[Level, Query(description="The lowest to give.")] = "debug",
        limit: Annotated[int, Query(ge=1, le=2000)] = 500,
    ) -> Logs:
        levels = get_args(Level)[get_args(Level).index(level) :]
        query = select(*LogRow.__table__.c).where(LogRow.session_id == number, LogRow.level.in_(levels))
        async with farm.db.read() as tx:
            total = (await find(tx, number)).logs
            query = query.where(LogRow.number > since, LogRow.number <= total).order_by(LogRow.number)
            found = (await tx.execute(query.limit(limit + 1))).mappings().all()
        logs = [LogLine.model_validate(dict(line)) for line in found[:limit]]
        return Logs(logs=logs, total=total, next=logs[-1].number if len(found) > limit else None)

    @router.post("/logs", summary="Add lines of your own", status_code=204, responses=refusing(403, 409))
    async def post_logs(number: Number, caller: Member, sent: NewLines) -> None:
        """The session's secrets are masked in them."""
        async with farm.db.read() as tx:
            row, body = await with_body(tx, number)
        caller.check_owns(row.owner_id, "session")
        mask = Secrets(unseal(farm, body).secrets).mask
        lines = [Line(now(), line.level, caller.name, mask(line.text)) for line in sent.logs]
        async with farm.db.write() as tx:
            if (row := await lock(tx, number)).logs + len(lines) > MOST_LOG_LINES:
                raise Conflict(f"A session's log holds no more than {MOST_LOG_LINES:,} lines.")
            await write_log(tx, row, lines)

    return router
