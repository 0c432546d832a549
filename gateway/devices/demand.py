"""Sizes the pool to the queue: the survey is put in the planner's terms, and the plan into rows."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select

from fleet.provisioner import Kind, Room
from fleet.sizing import Limits, Line, Member, plan
from gateway.devices.changes import retire
from gateway.devices.survey import Survey, kind_of, kinds_of
from gateway.farm import Farm
from gateway.sessions.journal import announce
from gateway.sessions.need import Need
from gateway.store.bus import DEVICES, FLEET
from gateway.store.tables.devices import DeviceRow
from gateway.store.tables.sessions import SessionRow

IDLE_POLLS = 60  # Five minutes.
ANNOUNCED_AT_ONCE = 50


async def size_pool(survey: Survey, rooms: Sequence[Room]) -> None:
    farm, parallelism = survey.farm, survey.workspace.parallelism
    limits = Limits(
        most=survey.most,
        idle_seconds=IDLE_POLLS * farm.settings.poll_seconds,
        warm=survey.warm,
        may_begin=None if parallelism is None else parallelism - survey.running,
        rooms=rooms,
        rationed={kind: _ration(survey, kind) for kind in kinds_of(farm) if str(kind) in survey.faults},
    )
    devices = {one.id: one for one in survey.devices if one.in_service and not _leaving(one)}
    members = [_member(survey, device) for device in devices.values()]
    decided = plan(members, [_line(survey, need, devices) for need in survey.waiting], limits)
    for number in decided.retire:
        await retire(farm, devices[number])
    if decided.start:
        async with farm.db.write() as tx:
            for kind in decided.start:
                tx.add(DeviceRow(origin="pool", platform=kind.platform, profile=kind.profile, state="booting", key=""))
            tx.wake(FLEET, DEVICES)
    for need, count in decided.awaiting_boot.items():
        await _announce_boot(farm, need, count)


def _leaving(device: DeviceRow) -> bool:
    over = device.state == "spent" or (device.state in ("gone", "unhealthy") and device.pod is None)
    return over and not (device.kept or device.held)


def _ration(survey: Survey, kind: Kind) -> int:
    """One at a time, until one comes up."""
    trying = any(device.state == "booting" and kind_of(device) == kind for device in survey.pooled)
    return 0 if trying or survey.backing_off(str(kind)) else 1


def _member(survey: Survey, device: DeviceRow) -> Member:
    renewed = device.state in ("spent", "gone") and device.origin != "external" and not device.held
    coming = renewed or device.state == "booting" or device.pending == "start"
    free = (coming or (device.state == "ready" and not device.held)) and not device.maintenance
    idle = survey.now - device.idle_since
    return Member(device.id, kind_of(device), device.origin == "pool", free, coming, device.kept, idle)


def _line(survey: Survey, text: str, devices: Mapping[int, DeviceRow]) -> Line:
    need = Need.read(text)
    able = not need.model or survey.farm.models(survey.workspace) is not None  # A new pod would be.
    kind = next(filter(need.met_by_kind, kinds_of(survey.farm)), None) if able and not need.device else None
    servers = frozenset(
        number
        for number, device in devices.items()
        if not device.maintenance
        and (need.met_by(device) or (able and device.origin != "external" and need.fits(device)))
    )
    return Line(text, survey.waiting[text], kind, servers)


async def _announce_boot(farm: Farm, need: str, count: int) -> None:
    """Only as many as there are pods on their way, from the front of the line."""
    front = select(SessionRow.id, SessionRow.status).filter_by(stage="waiting", need=need)
    async with farm.db.read() as tx:
        found = await tx.execute(front.order_by(SessionRow.rank, SessionRow.id).limit(count))
    if untold := [number for number, status in found if status == "queued"][:ANNOUNCED_AT_ONCE]:
        still = select(SessionRow).where(SessionRow.id.in_(untold)).filter_by(stage="waiting", status="queued")
        async with farm.db.write() as tx:
            for row in (await tx.scalars(still.with_for_update(skip_locked=True))).all():
                await announce(tx, row, "booting", "A device is starting.")
