"""/api/devices. Members read, and only admins change."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from sqlalchemy import select

from gateway.api.refusals import refusing
from gateway.caller import Admin, Member
from gateway.devices import orders
from gateway.devices.adding import add_device
from gateway.devices.capacity import capacity
from gateway.devices.models import Capacity, Device, Devices, Maintenance, NewDevice, Warm
from gateway.farm import Farm
from gateway.ids import DEVICE
from gateway.store.bus import DEVICES
from gateway.store.database import DatabaseDown
from gateway.store.tables.devices import DeviceRow

BETWEEN_EVENTS = 0.2
Force = Annotated[bool, Query(description="Take it away from the session or conversation that has it.")]


def device_routes(farm: Farm, *, has_children: bool) -> APIRouter:
    router, changing = APIRouter(prefix="/api/devices", tags=["Devices"]), refusing(400, 403, 404, 409)

    @router.get("", summary="List the devices", responses=refusing())
    async def list_devices(caller: Member) -> Devices:
        return await _listed(farm)

    @router.post("", status_code=201, summary="Start or register a device", responses=refusing(400, 403, 409))
    async def create_device(caller: Admin, asked: NewDevice) -> Device:
        return Device.of(await add_device(farm, asked, has_children=has_children))

    @router.get("/capacity", summary="Limits, the warm pool and the queue", responses=refusing())
    async def read_capacity(caller: Member) -> Capacity:
        return await capacity(farm)

    @router.get(
        "/events",
        summary="Follow the list of devices",
        response_class=StreamingResponse,
        responses={200: {"content": {"text/event-stream": {}}}, **refusing()},
    )
    async def follow_devices(caller: Member) -> StreamingResponse:
        """Server-sent events. Each holds the whole list: the first at once, and another after each change."""
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        return StreamingResponse(_events(farm), 200, headers, "text/event-stream")

    @router.get("/{device_id}", summary="Read a device", responses=refusing(404))
    async def read_device(caller: Member, device_id: str) -> Device:
        async with farm.db.read() as tx:
            if (row := await tx.get(DeviceRow, DEVICE.number(device_id))) is None:
                raise DEVICE.unknown(device_id)
        return Device.of(row)

    @router.post("/{device_id}/start", summary="Start a stopped device", responses=changing)
    async def start_device(caller: Admin, device_id: str) -> Device:
        """It is kept warm from then on. One that fails to boot is tried again at once."""
        async with orders.locked(farm, device_id) as (tx, row):
            await orders.start(farm, tx, row)
        return Device.of(row)

    @router.post("/{device_id}/stop", summary="Stop a device", responses=changing)
    async def stop_device(caller: Admin, device_id: str, force: Force = False) -> Device:
        """Its pod is ended. One that was started by hand goes on running, and is given no work."""
        async with orders.locked(farm, device_id) as (tx, row):
            orders.stop(tx, row, force)
        return Device.of(row)

    @router.post("/{device_id}/restart", summary="Give a device a new pod", responses=changing)
    async def restart_device(caller: Admin, device_id: str, force: Force = False) -> Device:
        """A pod that was started by hand is only checked anew."""
        async with orders.locked(farm, device_id) as (tx, row):
            await orders.restart(farm, tx, row, force)
        return Device.of(row)

    @router.post("/{device_id}/maintenance", summary="Take a device out of service, or back in", responses=changing)
    async def maintain_device(caller: Admin, device_id: str, asked: Maintenance | None = None) -> Device:
        """It finishes the session that it has, and keeps running."""
        async with orders.locked(farm, device_id) as (_, row):
            row.maintenance = (asked or Maintenance()).maintenance
        return Device.of(row)

    @router.post("/{device_id}/warm", summary="Keep a device running, however idle", responses=changing)
    async def warm_device(caller: Admin, device_id: str, asked: Warm | None = None) -> Device:
        async with orders.locked(farm, device_id) as (tx, row):
            await orders.keep_warm(farm, tx, row, (asked or Warm()).warm)
        return Device.of(row)

    @router.delete(
        "/{device_id}",
        status_code=204,
        summary="Remove a device",
        responses={202: {"description": "It goes once its holder has let go."}, **changing},
    )
    async def remove_device(caller: Admin, device_id: str, force: Force = False) -> Response:
        async with orders.locked(farm, device_id) as (tx, row):
            await orders.remove(tx, row, force)
        return Response(status_code=202 if row.held else 204)

    return router


async def _listed(farm: Farm) -> Devices:
    async with farm.db.read() as tx:
        return Devices(devices=[Device.of(row) for row in await tx.scalars(select(DeviceRow).order_by(DeviceRow.id))])


async def _events(farm: Farm) -> AsyncIterator[str]:
    told = None
    with farm.bus.listen(DEVICES) as wake, suppress(DatabaseDown):  # An EventSource connects again by itself.
        while True:
            # Shielded, since a listener that leaves would cancel the handing back of the connection too.
            listed = await asyncio.shield(_listed(farm))
            yield ": no change\n\n" if listed == told else f"data: {listed.model_dump_json()}\n\n"
            told = listed
            await asyncio.sleep(BETWEEN_EVENTS)
            await wake.within(farm.settings.poll_seconds)
