"""The devices, and one device's live view."""

from fastapi import APIRouter, Response

from gateway.dashboard.visit import NoPage, Visit
from gateway.devices.models import Capacity, Devices
from gateway.ids import DEVICE


def device_pages() -> APIRouter:
    router = APIRouter()

    @router.get("/devices")
    async def devices(visit: Visit) -> Response:
        capacity, found = await visit.read(Capacity, "devices/capacity"), await visit.read(Devices, "devices")
        return await visit.show("devices.html", capacity=capacity, devices=found.devices)

    @router.get("/devices/{id}")
    async def device(visit: Visit, id: str) -> Response:
        id = visit.known(DEVICE, id)
        for one in (await visit.read(Devices, "devices")).devices:
            if one.id == id:
                return await visit.show("device.html", device=one)
        raise NoPage(404, f"There is no device {id}. The pool gives up devices that it no longer needs.")

    return router
