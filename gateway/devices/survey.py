"""The fleet and its queue, as the database has them at one moment."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from typing import Self

from sqlalchemy import func, select

from fleet.pool import parse_pool
from fleet.provisioner import Kind
from gateway.farm import Farm
from gateway.ids import DEVICE
from gateway.store.columns import clock
from gateway.store.tables.devices import BootFaultRow, DeviceRow
from gateway.store.tables.sessions import SessionRow
from gateway.workspace import Workspace
from protocol.errors import BadInput


@cache
def _release() -> str:
    """It tells of an upgrade where the image keeps its name, and where pods are child processes."""
    return version("tapproof")


def kinds_of(farm: Farm) -> Sequence[Kind]:
    return farm.provisioner.kinds() if farm.provisioner else ()


def kind_of(device: DeviceRow) -> Kind:
    return Kind(device.platform, device.profile)


def boots_as(device: DeviceRow) -> str:
    """Pods of one kind fail to boot together. An attached phone fails alone."""
    return str(kind_of(device)) if device.origin == "pool" else DEVICE(device.id)


@dataclass(frozen=True, repr=False)
class Survey:
    farm: Farm
    now: float
    workspace: Workspace
    devices: Sequence[DeviceRow]
    waiting: Mapping[str, int]  # By need, the most urgent first.
    faults: Mapping[str, BootFaultRow]

    @classmethod
    async def take(cls, farm: Farm) -> Self:
        lines = select(SessionRow.need, func.count()).filter_by(stage="waiting").group_by(SessionRow.need)
        lines = lines.order_by(func.min(SessionRow.rank), func.min(SessionRow.id))
        async with farm.db.read() as tx:
            # Postgres shows each query its own moment. A session that begins between these two is counted twice
            # if the queue is read first, which would start a pod for nothing.
            devices = (await tx.scalars(select(DeviceRow).order_by(DeviceRow.id))).all()
            waiting = dict((await tx.execute(lines)).all())
            faults = {row.what: row for row in await tx.scalars(select(BootFaultRow))}
            now = (await tx.scalars(select(clock()))).one()
            return cls(farm, now, await farm.workspace(tx), devices, waiting, faults)

    @property
    def most(self) -> int:
        return self.farm.most_devices(self.workspace)

    @property
    def pooled(self) -> list[DeviceRow]:
        """Those that count towards the limit."""
        return [device for device in self.devices if device.origin == "pool" and device.in_service]

    @property
    def running(self) -> int:
        return sum(device.session_id is not None for device in self.devices)

    @property
    def warm(self) -> dict[Kind, int]:
        if self.workspace.warm_pool is not None:
            with suppress(BadInput):  # It may name the kinds of an earlier provisioner.
                return parse_pool(self.workspace.warm_pool, kinds_of(self.farm))
        return parse_pool(self.farm.settings.warm_pool, kinds_of(self.farm))

    @cached_property
    def pod_environ(self) -> dict[str, str]:
        """What every pod is told."""
        settings = self.farm.settings
        return self.workspace.model_environ(settings.environ) | {"ALLOWED_TARGETS": settings.allowed_targets}

    @cached_property
    def digest(self) -> str:
        """A pod that was started under another is replaced. It is keyed, since the model's key is in it."""
        images = [self.farm.settings.environ.get(name) for name in ("POD_IMAGE", "REDROID_IMAGE")]
        return self.farm.vault.digest("pod", json.dumps([_release(), images, self.pod_environ], sort_keys=True))

    def backing_off(self, what: str) -> bool:
        return what in self.faults and self.faults[what].retry_at > self.now
