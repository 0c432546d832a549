"""What a session needs of a device, and whether the farm could ever give it."""

import json
import re
from dataclasses import astuple, dataclass
from functools import lru_cache

from sqlalchemy import select

from fleet.provisioner import Kind
from gateway.farm import Farm
from gateway.ids import DEVICE
from gateway.store.database import Tx
from gateway.store.tables.devices import DeviceRow
from protocol.admission import needs_model, recorded_steps
from protocol.spec import RunSpec
from protocol.text import one_line


def _slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower()).strip("-")


@dataclass(frozen=True)
class Need:
    """Sessions with equal needs form one line, so the scheduler reads lines and not sessions."""

    platform: str
    profile: str | None
    device: str | None
    model: bool

    @classmethod
    def of(cls, spec: RunSpec) -> "Need":
        profile = _slug(spec.profile) if spec.profile and spec.platform != "web" else None
        model = spec.journey is None or any(needs_model(*step) for step in recorded_steps(spec))
        return cls(spec.platform, profile, spec.device, model)

    @staticmethod
    @lru_cache(maxsize=4096)
    def read(text: str) -> "Need":
        return Need(*json.loads(text))

    def __str__(self) -> str:
        return json.dumps(astuple(self))

    def met_by_kind(self, kind: Kind) -> bool:
        return kind.platform == self.platform and self.profile in (None, _slug(kind.profile or ""))

    def fits(self, device: DeviceRow) -> bool:
        named = self.device in (None, DEVICE(device.id), device.label, device.serial)
        return named and self.met_by_kind(Kind(device.platform, device.profile))

    def met_by(self, device: DeviceRow) -> bool:
        return self.fits(device) and (device.has_model or not self.model)


async def why_never(farm: Farm, tx: Tx, need: Need) -> str | None:
    """None if some device may serve it, now or once it has booted, recovered or left maintenance."""
    workspace = await farm.workspace(tx)
    most = farm.most_devices(workspace)
    kinds = farm.provisioner.kinds() if farm.provisioner and most and not need.device else ()
    startable = any(map(need.met_by_kind, kinds))
    if startable and (not need.model or farm.models(workspace)):
        return None
    fitting = [device for device in await tx.scalars(select(DeviceRow)) if need.fits(device)]
    # A pod says whether it has a model only once it has booted.
    if any(need.met_by(device) or device.state == "booting" for device in fitting):
        return None
    if startable or fitting:
        return (
            "This needs a model, and no device that could run it has one. "
            "Set one in the gateway's settings or with VLM_URL and VLM_MODEL, or write it as plain steps."
        )
    named = f" named {one_line(need.device, 80)!r}" if need.device else ""
    shaped = f" with the profile {one_line(need.profile, 80)!r}" if need.profile else ""
    known = ", ".join(str(kind) for kind in kinds if kind.platform == need.platform)
    return f"The farm has no {need.platform} device{named}{shaped}, and cannot start one. " + (
        f"It can start: {known}." if known else "An admin can add one under Devices."
    )
