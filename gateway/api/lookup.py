"""Loads the session that a URL names, or refuses the request."""

from typing import Annotated

from fastapi import Depends, Path
from sqlalchemy import select

from gateway.api.schemas import Attempt, WholeSession
from gateway.auth.caller import Member
from gateway.context import GatewayContext
from gateway.db.database import Transaction
from gateway.db.tables.sessions import AttemptRow, SessionBodyRow, SessionRow
from gateway.errors import Conflict
from gateway.ids import DEVICE, SESSION
from protocol.result import RunResult

MAX_INT = 2**31 - 1  # Postgres takes no larger number.


async def _number(id: Annotated[str, Path(examples=["S1"])], _: Member) -> int:
    return SESSION.number(id)


SessionNumber = Annotated[int, Depends(_number)]  # It also refuses whoever is not a member.


async def find_session(tx: Transaction, number: int) -> SessionRow:
    if (row := await tx.get(SessionRow, number)) is None or row.mode == "device":
        raise SESSION.unknown(number)
    return row


async def load_session(ctx: GatewayContext, number: int) -> SessionRow:
    async with ctx.db.read() as tx:
        return await find_session(tx, number)


async def find_with_body(tx: Transaction, number: int) -> tuple[SessionRow, SessionBodyRow]:
    row = await find_session(tx, number)
    if (body := await tx.get(SessionBodyRow, number)) is None:  # It was deleted between the two.
        raise SESSION.unknown(number)
    return row, body


async def load_finished(ctx: GatewayContext, number: int) -> tuple[SessionRow, SessionBodyRow, RunResult]:
    async with ctx.db.read() as tx:
        row, body = await find_with_body(tx, number)
    if row.stage != "done" or body.result is None:
        raise Conflict(f"{SESSION(number)} has not ended yet.")
    return row, body, body.result


async def load_details(ctx: GatewayContext, number: int) -> WholeSession:
    async with ctx.db.read() as tx:
        row, body = await find_with_body(tx, number)
        made = list(await tx.scalars(select(AttemptRow).filter_by(session_id=number).order_by(AttemptRow.number)))
    attempts = [Attempt.model_validate(vars(one) | {"device": DEVICE(one.device_id)}) for one in made]
    result = body.result if row.stage == "done" else None
    return WholeSession.of(
        row,
        request=body.request,
        review=body.review,
        attempts=attempts,
        result=result,
        analysis_fault=body.analysis_fault,
    )
