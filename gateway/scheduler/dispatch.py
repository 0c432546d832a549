"""Pairs waiting sessions with free devices: by priority, then fairly between users, then in order of arrival."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import exists, func, select
from sqlalchemy.orm import aliased

from gateway.farm import Farm
from gateway.ids import DEVICE, SESSION
from gateway.scheduler.hold import Hold
from gateway.scheduler.tenancy import let_go
from gateway.sessions.ending import bare_result, conclude
from gateway.sessions.need import Need
from gateway.store.bus import DEVICES, FLEET, SESSIONS, WORK
from gateway.store.columns import now
from gateway.store.database import Tx
from gateway.store.tables.devices import DeviceRow
from gateway.store.tables.sessions import AttemptRow, SessionRow

AT_ONCE = 8  # Then the next replica has its turn, which spreads the work.
NEVER = datetime.min.replace(tzinfo=UTC)
EXPIRED = "The conversation's device was given up, and the app's state with it. Start again, naming a target."


@dataclass(frozen=True)
class _Line:
    """The waiting sessions of one user that have one need, and the first of them."""

    need: str
    owner_id: int
    rank: int
    first: int


async def dispatch(farm: Farm) -> list[Hold]:
    async with farm.db.write() as tx:
        await tx.take_turn("dispatch")  # The limit on parallelism is the whole farm's.
        busy = select(SessionRow.owner_id, func.count()).where(SessionRow.stage == "running")
        running = Counter(dict((await tx.execute(busy.group_by(SessionRow.owner_id))).all()))
        limit = (await farm.workspace(tx)).parallelism
        room = AT_ONCE if limit is None else min(AT_ONCE, limit - running.total())
        holds = await _follow_ups(farm, tx, room)
        holds += await _newcomers(farm, tx, room - len(holds), running)
        if len(holds) == AT_ONCE:
            tx.wake(WORK)
    return holds


async def _follow_ups(farm: Farm, tx: Tx, room: int) -> list[Hold]:
    earlier = aliased(SessionRow)
    not_yet = exists().where(
        earlier.conversation == SessionRow.conversation,
        earlier.id < SessionRow.id,
        earlier.stage.in_(("behind", "waiting", "running")),
    )
    due = select(SessionRow).where(SessionRow.stage == "behind", ~not_yet).order_by(SessionRow.id)
    holds: list[Hold] = []
    for row in (await tx.scalars(due.with_for_update(of=SessionRow, skip_locked=True))).all():
        kept = select(DeviceRow).where(DeviceRow.conversation == row.conversation, DeviceRow.session_id.is_(None))
        device = await tx.scalar(kept.with_for_update())
        if device and device.state == "ready" and Need.read(row.need).met_by(device):
            if len(holds) < room:
                holds.append(_begin(farm, tx, row, device, follows_up=True))
            continue
        if device:
            let_go(tx, device)
        if row.target:
            row.stage = "waiting"
            tx.wake(FLEET)
        else:
            await conclude(farm, tx, row, bare_result(row, "error", "lease_expired", EXPIRED))
    return holds


async def _newcomers(farm: Farm, tx: Tx, room: int, running: Counter[int]) -> list[Hold]:
    unheld = DeviceRow.session_id.is_(None) & DeviceRow.conversation.is_(None)
    idle = select(DeviceRow).where(DeviceRow.state == "ready", ~DeviceRow.maintenance, unheld)
    # The one that was used last comes first, so that the others stay idle and the pool can shrink.
    idle = idle.order_by(DeviceRow.has_model, DeviceRow.idle_since.desc()).with_for_update(skip_locked=True)
    if room <= 0 or not (free := list(await tx.scalars(idle))):
        return []
    keys = SessionRow.need, SessionRow.owner_id, SessionRow.rank
    heads = select(*keys, func.min(SessionRow.id)).where(SessionRow.stage == "waiting").group_by(*keys)
    lines = [_Line(*found) for found in await tx.execute(heads)]
    served = await _last_served(tx, {line.owner_id for line in lines})
    holds: list[Hold] = []
    while lines and free and len(holds) < room:
        line = min(lines, key=lambda one: (one.rank, running[one.owner_id], served[one.owner_id], one.first))
        lines.remove(line)
        if (device := next(filter(Need.read(line.need).met_by, free), None)) is None:
            continue
        same = (column == value for column, value in zip(keys, (line.need, line.owner_id, line.rank), strict=True))
        front = select(SessionRow).where(SessionRow.stage == "waiting", *same).order_by(SessionRow.id).limit(2)
        if rows := (await tx.scalars(front.with_for_update(skip_locked=True))).all():
            free.remove(device)
            holds.append(_begin(farm, tx, rows[0], device, follows_up=False))
            running[line.owner_id] += 1
            served[line.owner_id] = now()
            lines += [_Line(line.need, line.owner_id, line.rank, row.id) for row in rows[1:]]
    return holds


async def _last_served(tx: Tx, owners: set[int]) -> dict[int, datetime]:
    """With one device, nobody ever has more running than anybody else. Then they take turns."""
    served = dict.fromkeys(owners, NEVER)
    for owner in owners if len(owners) > 1 else ():
        served[owner] = await tx.scalar(select(func.max(AttemptRow.began_at)).filter_by(owner_id=owner)) or NEVER
    return served


def _begin(farm: Farm, tx: Tx, row: SessionRow, device: DeviceRow, *, follows_up: bool) -> Hold:
    device.session_id, device.fence = row.id, device.fence + (not follows_up)
    if row.started_at is None:
        row.started_at = now()
        farm.metrics.waited.observe((row.started_at - row.created_at).total_seconds(), {"session": SESSION(row.id)})
    row.stage, row.status, row.detail = "running", "initializing", f"Starting on {DEVICE(device.id)}."
    row.attempts, row.device_id, row.steps = row.attempts + 1, device.id, 0
    place = {"device_id": device.id, "device_fence": device.fence, "follows_up": follows_up}
    tx.add(AttemptRow(session_id=row.id, number=row.attempts, owner_id=row.owner_id, **place))
    tx.wake(SESSIONS, DEVICES, FLEET)
    return Hold.take(farm, row)
