"""From an id in a path to its rows."""

from typing import Annotated

from fastapi import Depends, Path
from sqlalchemy import select

from gateway.api.models import Attempt, WholeSession
from gateway.caller import Member
from gateway.errors import Conflict
from gateway.farm import Farm
from gateway.ids import DEVICE, SESSION
from gateway.store.database import Tx
from gateway.store.tables.sessions import AttemptRow, BodyRow, SessionRow
from protocol.result import RunResult

MOST = 2**31 - 1  # Postgres takes no larger number.


async def _number(id: Annotated[str, Path(examples=["S1"])], _: Member) -> int:
    return SESSION.number(id)


Number = Annotated[int, Depends(_number)]  # It also refuses whoever is not a member.


async def find(tx: Tx, number: int) -> SessionRow:
    if (row := await tx.get(SessionRow, number)) is None or row.mode == "device":
        raise SESSION.unknown(number)
    return row


async def visible(farm: Farm, number: int) -> SessionRow:
    async with farm.db.read() as tx:
        return await find(tx, number)


async def with_body(tx: Tx, number: int) -> tuple[SessionRow, BodyRow]:
    row = await find(tx, number)
    if (body := await tx.get(BodyRow, number)) is None:  # It was deleted between the two.
        raise SESSION.unknown(number)
    return row, body


async def finished(farm: Farm, number: int) -> tuple[SessionRow, BodyRow, RunResult]:
    async with farm.db.read() as tx:
        row, body = await with_body(tx, number)
    if row.stage != "done" or body.result is None:
        raise Conflict(f"{SESSION(number)} has not ended yet: it is {row.status}.")
    return row, body, body.result


async def whole(farm: Farm, number: int) -> WholeSession:
    async with farm.db.read() as tx:
        row, body = await with_body(tx, number)
        made = list(await tx.scalars(select(AttemptRow).filter_by(session_id=number).order_by(AttemptRow.number)))
    attempts = [Attempt.model_validate(vars(one) | {"device": DEVICE(one.device_id)}) for one in made]
    result = body.result if row.stage == "done" else None
    return WholeSession.of(row, request=body.request, review=body.review, attempts=attempts, result=result)
