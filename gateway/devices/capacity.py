"""What the farm has room for."""

import asyncio
from collections.abc import Sequence

from fleet.provisioner import Kind, Room
from gateway.devices.models import BootFault, Capacity, KindCapacity, RoomCapacity
from gateway.devices.survey import Survey, kind_of, kinds_of
from gateway.farm import Farm
from protocol.errors import DeviceError

PATIENCE_SECONDS = 10


async def capacity(farm: Farm) -> Capacity:
    survey, (rooms, fault) = await Survey.take(farm), await _rooms(farm)
    warm = survey.warm
    return Capacity(
        provisioner=farm.settings.provisioner,
        max_devices=survey.most,
        provisioned=len(survey.pooled),
        registered=sum(device.origin != "pool" for device in survey.devices),
        parallelism=survey.workspace.parallelism,
        running=survey.running,
        waiting=sum(survey.waiting.values()),
        kinds=[_of_kind(survey, kind, warm.get(kind, 0)) for kind in kinds_of(farm)],
        browser_profiles=list(farm.settings.browser_profiles),
        rooms=[RoomCapacity.model_validate(vars(room)) for room in rooms],
        fault=fault,
        boot_faults=[
            BootFault(
                what=row.what,
                fault=row.fault,
                failures=row.failures,
                retry_in_seconds=round(max(0, row.retry_at - survey.now), 1),
            )
            for row in survey.faults.values()
        ],
    )


async def _rooms(farm: Farm) -> tuple[Sequence[Room], str]:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            return await farm.provisioner.rooms() if farm.provisioner else (), ""
    except (DeviceError, TimeoutError) as error:
        return (), str(error) or "The provisioner does not answer."


def _of_kind(survey: Survey, kind: Kind, warm_target: int) -> KindCapacity:
    devices = [device for device in survey.pooled if kind_of(device) == kind]
    return KindCapacity(
        kind=str(kind),
        platform=kind.platform,
        profile=kind.profile,
        warm_target=warm_target,
        idle=sum(device.state == "ready" and not (device.held or device.maintenance) for device in devices),
        booting=sum(device.state == "booting" for device in devices),
        busy=sum(device.held for device in devices),
    )
