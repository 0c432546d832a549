"""What an admin can do to a device. Each only changes its row, so any replica can take it; the leader does the rest."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy import delete, func, select, update

from gateway.devices.changes import become
from gateway.devices.survey import boots_as
from gateway.errors import Conflict
from gateway.farm import Farm
from gateway.ids import DEVICE, SESSION
from gateway.store.bus import DEVICES, FLEET, WORK
from gateway.store.database import Tx
from gateway.store.tables.devices import BootFaultRow, DeviceRow, Pending


@asynccontextmanager
async def locked(farm: Farm, device_id: str) -> AsyncIterator[tuple[Tx, DeviceRow]]:
    number = DEVICE.number(device_id)
    async with farm.db.write() as tx:
        await tx.take_turn("devices")
        if (row := await tx.get(DeviceRow, number, with_for_update=True)) is None:
            raise DEVICE.unknown(number)
        yield tx, row
        tx.wake(WORK, FLEET, DEVICES)


async def check_room(farm: Farm, tx: Tx, row: DeviceRow) -> None:
    """For one that is to be kept. The pool gives up one of its own to make way."""
    if row.origin != "pool":
        return
    kept = select(func.count()).where(DeviceRow.origin == "pool", DeviceRow.state != "stopped")
    kept = kept.where(DeviceRow.warm | DeviceRow.maintenance, DeviceRow.id != (row.id or 0))
    if (await tx.scalars(kept)).one() >= (most := farm.most_devices(await farm.workspace(tx))):
        raise Conflict(f"The farm is at its limit of {most} devices.", "Raise it, or stop or remove one.")


async def forgive(tx: Tx, row: DeviceRow) -> None:
    """An admin who asks for a start has probably mended the cause, and should not wait out the back-off."""
    await tx.execute(update(BootFaultRow).filter_by(what=boots_as(row)).values(retry_at=0))


async def start(farm: Farm, tx: Tx, row: DeviceRow) -> None:
    await forgive(tx, row)
    if row.state == "stopped":
        await check_room(farm, tx, row)
        row.warm = True
        _start_anew(tx, row)


def stop(tx: Tx, row: DeviceRow, force: bool, then: Pending | None = None) -> None:
    _check_free(row, force)
    become(tx, row, "stopped", f"An admin took {DEVICE(row.id)} away." if row.held else "")
    row.pending = then


async def restart(farm: Farm, tx: Tx, row: DeviceRow, force: bool) -> None:
    await forgive(tx, row)
    if row.state == "stopped":
        await start(farm, tx, row)
    else:
        stop(tx, row, force)
        _start_anew(tx, row)


async def keep_warm(farm: Farm, tx: Tx, row: DeviceRow, warm: bool) -> None:
    if warm:
        await start(farm, tx, row)
    elif row.origin != "pool":
        raise Conflict("A registered device is always kept warm.", "Stop it, or remove it.")
    row.warm = warm


async def remove(tx: Tx, row: DeviceRow, force: bool) -> None:
    stop(tx, row, force, then="remove")
    if row.origin != "pool":
        await tx.execute(delete(BootFaultRow).filter_by(what=boots_as(row)))
    if not row.held:
        await tx.delete(row)


def _start_anew(tx: Tx, row: DeviceRow) -> None:
    """Its holder must first see that it has stopped."""
    if row.held:
        row.pending = "start"
    else:
        become(tx, row, "booting")


def _check_free(row: DeviceRow, force: bool) -> None:
    if row.held and not force and row.state != "stopped":
        holder = SESSION(row.session_id) if row.session_id else "A conversation"
        remedy = "Put it in maintenance and wait, or add force=true."
        raise Conflict(f"{holder} is using {DEVICE(row.id)}.", remedy)
