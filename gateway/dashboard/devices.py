"""The pages for the list of devices, and for one device's live view."""

from fastapi import APIRouter, Response

from gateway.dashboard.page_request import PageError, PageRequest
from gateway.devices.schemas import Capacity, Devices
from gateway.ids import DEVICE


def device_pages() -> APIRouter:
    router = APIRouter()

    @router.get("/devices")
    async def devices(page: PageRequest) -> Response:
        capacity = await page.get_api(Capacity, "devices/capacity")
        found = await page.get_api(Devices, "devices")
        return await page.respond("devices.html", capacity=capacity, devices=found.devices)

    @router.get("/devices/{id}")
    async def device(page: PageRequest, id: str) -> Response:
        id = page.checked_id(DEVICE, id)
        for one in (await page.get_api(Devices, "devices")).devices:
            if one.id == id:
                return await page.respond("device.html", device=one)
        raise PageError(404, f"There is no device {id}. It was removed, or shut down because it was idle.")

    return router
