"""What a session needs of a device, and whether any device could meet that."""

import json
import re
from dataclasses import astuple, dataclass
from functools import lru_cache

from sqlalchemy import select

from fleet.provisioners.interface import DeviceKind
from formats.text import one_line
from formats.validation import needs_model, recorded_steps
from gateway.context import GatewayContext
from gateway.db.database import Transaction
from gateway.db.tables.devices import DeviceRow
from gateway.ids import DEVICE
from protocol.errors import BadInput
from protocol.spec import RunSpec

NEEDS_MODEL_FIELD = "task"


def _slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower()).strip("-")


@dataclass(frozen=True)
class DeviceRequirements:
    """What a session needs of a device. Sessions with equal requirements share one queue."""

    platform: str
    profile: str | None
    device: str | None
    model: bool

    @classmethod
    def of(cls, spec: RunSpec) -> "DeviceRequirements":
        profile = _slug(spec.profile) if spec.profile and spec.platform != "web" else None
        model = spec.journey is None or any(needs_model(*step) for step in recorded_steps(spec))
        return cls(spec.platform, profile, spec.device, model)

    @staticmethod
    @lru_cache(maxsize=4096)
    def parse(text: str) -> "DeviceRequirements":
        return DeviceRequirements(*json.loads(text))

    def __str__(self) -> str:
        return json.dumps(astuple(self))

    def met_by_kind(self, kind: DeviceKind) -> bool:
        return kind.platform == self.platform and self.profile in (None, _slug(kind.profile or ""))

    def fits(self, device: DeviceRow) -> bool:
        named = self.device in (None, DEVICE(device.id), device.label, device.serial)
        return named and self.met_by_kind(DeviceKind(device.platform, device.profile))

    def met_by(self, device: DeviceRow) -> bool:
        return self.fits(device) and (device.has_model or not self.model)


async def why_unservable(ctx: GatewayContext, tx: Transaction, need: DeviceRequirements) -> BadInput | None:
    """Return why no device can ever meet the requirements, or None if one may, now or later."""
    workspace = await ctx.workspace(tx)
    max_devices = ctx.max_devices(workspace)
    kinds = ctx.provisioner.kinds() if ctx.provisioner and max_devices and not need.device else ()
    startable = any(map(need.met_by_kind, kinds))
    if startable and (not need.model or ctx.models(workspace)):
        return None
    fitting = [device for device in await tx.scalars(select(DeviceRow)) if need.fits(device)]
    taken_out = [device for device in fitting if device.taken_out]
    fitting = [device for device in fitting if not device.taken_out]
    # A pod says whether it has a model only once it has booted.
    if any(need.met_by(device) or device.state == "booting" for device in fitting):
        return None
    if startable or fitting:
        return BadInput(
            "This needs a model, and no device that could run it has one.",
            "An admin can set one under Settings, or you can write the test as plain steps.",
            field=NEEDS_MODEL_FIELD,
        )
    if taken_out:
        message = f"No device can run this. {DEVICE(taken_out[0].id)} is stopped. {taken_out[0].fault}"
        return BadInput(message, "An admin can start it again under Devices.", field="device")
    named = f" named {one_line(need.device, 80)!r}" if need.device else ""
    shaped = f" with the profile {one_line(need.profile, 80)!r}" if need.profile else ""
    known = ", ".join(str(kind) for kind in kinds if kind.platform == need.platform)
    return BadInput(
        f"The gateway has no {need.platform} device{named}{shaped}, and cannot start one.",
        f"It can start: {known}." if known else "An admin can add one under Devices.",
        field="device" if need.device else "profile" if need.profile else "platform",
    )
