"""Pairs waiting sessions with free devices: by priority, then fairly between users, then in order of arrival."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import exists, func, select
from sqlalchemy.orm import aliased

from gateway.context import GatewayContext
from gateway.db.bus import DEVICES, FLEET, SESSIONS, WORK
from gateway.db.columns import now
from gateway.db.database import Transaction
from gateway.db.tables.devices import DeviceRow
from gateway.db.tables.sessions import AttemptRow, SessionRow
from gateway.ids import DEVICE, SESSION
from gateway.scheduler.reservations import release_device
from gateway.scheduler.session_lock import SessionLock
from gateway.sessions.requirements import DeviceRequirements
from gateway.sessions.verdict import empty_result, set_verdict

BATCH_SIZE = 8  # Then the next replica has its turn, which spreads the work.
NEVER = datetime.min.replace(tzinfo=UTC)
EXPIRED = "The conversation's device was given up, and the app's state with it. Start again, with an address or an app."


@dataclass(frozen=True)
class _QueueHead:
    """The waiting sessions of one user that have one need, and the first of them."""

    need: str
    owner_id: int
    rank: int
    first: int


async def dispatch(ctx: GatewayContext) -> list[SessionLock]:
    async with ctx.db.write() as tx:
        await tx.advisory_lock("dispatch")  # The limit on parallelism is the whole farm's.
        busy = select(SessionRow.owner_id, func.count()).where(SessionRow.stage == "running")
        running = Counter(dict((await tx.execute(busy.group_by(SessionRow.owner_id))).all()))
        limit = (await ctx.workspace(tx)).parallelism
        free_slots = BATCH_SIZE if limit is None else min(BATCH_SIZE, limit - running.total())
        locks = await _follow_ups(ctx, tx, free_slots)
        locks += await _new_sessions(ctx, tx, free_slots - len(locks), running)
        if len(locks) == BATCH_SIZE:
            tx.wake(WORK)
    return locks


async def _follow_ups(ctx: GatewayContext, tx: Transaction, free_slots: int) -> list[SessionLock]:
    earlier = aliased(SessionRow)
    has_earlier = exists().where(
        earlier.conversation == SessionRow.conversation,
        earlier.id < SessionRow.id,
        earlier.stage.in_(("behind", "waiting", "running")),
    )
    due = select(SessionRow).where(SessionRow.stage == "behind", ~has_earlier).order_by(SessionRow.id)
    locks: list[SessionLock] = []
    for row in (await tx.scalars(due.with_for_update(of=SessionRow, skip_locked=True))).all():
        kept = select(DeviceRow).where(DeviceRow.conversation == row.conversation, DeviceRow.session_id.is_(None))
        device = await tx.scalar(kept.with_for_update())
        if device and device.state == "ready" and DeviceRequirements.parse(row.need).met_by(device):
            if len(locks) < free_slots:
                locks.append(_start_attempt(ctx, tx, row, device, follows_up=True))
            continue
        if device:
            release_device(tx, device)
        if row.target:
            row.stage = "waiting"
            tx.wake(FLEET)
        else:
            await set_verdict(ctx, tx, row, empty_result(row, "error", "lease_expired", EXPIRED))
    return locks


async def _new_sessions(
    ctx: GatewayContext, tx: Transaction, free_slots: int, running: Counter[int]
) -> list[SessionLock]:
    unheld = DeviceRow.session_id.is_(None) & DeviceRow.conversation.is_(None)
    idle = select(DeviceRow).where(DeviceRow.state == "ready", ~DeviceRow.maintenance, unheld)
    # The one that was used last comes first, so that the others stay idle and the pool can shrink.
    idle = idle.order_by(DeviceRow.has_model, DeviceRow.idle_since.desc()).with_for_update(skip_locked=True)
    if free_slots <= 0 or not (free := list(await tx.scalars(idle))):
        return []
    keys = SessionRow.need, SessionRow.owner_id, SessionRow.rank
    heads = select(*keys, func.min(SessionRow.id)).where(SessionRow.stage == "waiting").group_by(*keys)
    queues = [_QueueHead(*found) for found in await tx.execute(heads)]
    served = await _last_served(tx, {queue.owner_id for queue in queues})
    locks: list[SessionLock] = []
    while queues and free and len(locks) < free_slots:
        queue = min(queues, key=lambda one: (one.rank, running[one.owner_id], served[one.owner_id], one.first))
        queues.remove(queue)
        if (device := next(filter(DeviceRequirements.parse(queue.need).met_by, free), None)) is None:
            continue
        same = (column == value for column, value in zip(keys, (queue.need, queue.owner_id, queue.rank), strict=True))
        front = select(SessionRow).where(SessionRow.stage == "waiting", *same).order_by(SessionRow.id).limit(2)
        if rows := (await tx.scalars(front.with_for_update(skip_locked=True))).all():
            free.remove(device)
            locks.append(_start_attempt(ctx, tx, rows[0], device, follows_up=False))
            running[queue.owner_id] += 1
            served[queue.owner_id] = now()
            queues += [_QueueHead(queue.need, queue.owner_id, queue.rank, row.id) for row in rows[1:]]
    return locks


async def _last_served(tx: Transaction, owners: set[int]) -> dict[int, datetime]:
    """Return when each user last got a device, so that users take turns even on a single device."""
    served = dict.fromkeys(owners, NEVER)
    for owner in owners if len(owners) > 1 else ():
        served[owner] = await tx.scalar(select(func.max(AttemptRow.began_at)).filter_by(owner_id=owner)) or NEVER
    return served


def _start_attempt(
    ctx: GatewayContext, tx: Transaction, row: SessionRow, device: DeviceRow, *, follows_up: bool
) -> SessionLock:
    device.session_id = row.id
    if not follows_up:
        device.fence += 1
    if row.started_at is None:
        row.started_at = now()
        ctx.metrics.waited.observe((row.started_at - row.created_at).total_seconds(), {"session": SESSION(row.id)})
    row.stage = "running"
    row.status = "initializing"
    row.detail = f"Starting on {DEVICE(device.id)}."
    row.attempts += 1
    row.device_id = device.id
    row.steps = 0
    place = {"device_id": device.id, "device_fence": device.fence, "follows_up": follows_up}
    tx.add(AttemptRow(session_id=row.id, number=row.attempts, owner_id=row.owner_id, **place))
    tx.wake(SESSIONS, DEVICES, FLEET)
    return SessionLock.acquire(ctx, row)
