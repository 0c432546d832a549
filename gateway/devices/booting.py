"""From a row with no pod to a ready device, or to the reason why not."""

import logging
from secrets import token_hex, token_urlsafe

from sqlalchemy import delete, select

from fleet.life import FAILURES_TO_GIVE_UP, back_off
from fleet.provisioner import Order
from gateway.devices.changes import become, unchanged
from gateway.devices.survey import Survey, boots_as, kind_of, kinds_of
from gateway.farm import Farm
from gateway.ids import DEVICE
from gateway.sessions.ending import give_up
from gateway.sessions.need import Need
from gateway.store.bus import DEVICES, FLEET
from gateway.store.columns import clock
from gateway.store.tables.devices import BootFaultRow, DeviceRow
from protocol.claim import About

log = logging.getLogger(__name__)


async def write_order(survey: Survey, device: DeviceRow, *, single_use: bool) -> tuple[DeviceRow, Order] | None:
    """The row names the pod before it exists, so no pod of ours is ever taken for a stray."""
    farm, name = survey.farm, f"{device.origin}-d{device.id}-{token_hex(3)}"
    key, secret = f"tp-{token_urlsafe(24)}", token_urlsafe(32)
    async with farm.db.write() as tx:
        if (row := await unchanged(tx, device)) is None:
            return None
        row.pod, row.url, row.key, row.stream_secret = name, None, farm.vault.seal(key), farm.vault.seal(secret)
        row.single_use, row.settings, row.launched_at = single_use, survey.digest, survey.now
    env = survey.pod_environ | {"API_KEY": key, "STREAM_HMAC_SECRET": secret, "RUN_ID": name}
    return row, Order(name, kind_of(row), env, row.serial)


async def welcome(farm: Farm, device: DeviceRow, url: str | None, about: About) -> None:
    async with farm.db.write() as tx:
        if row := await unchanged(tx, device):
            row.url, row.name, row.has_model = url, about.device, about.has_model
            if row.state == "booting":
                row.idle_since = clock()
                await tx.execute(delete(BootFaultRow).filter_by(what=boots_as(row)))
            become(tx, row, "ready")
            log.info("%s is ready.", DEVICE(row.id))


async def fail(farm: Farm, device: DeviceRow, fault: str, *, wait: float | None = None) -> None:
    """With `wait`, there was only no room for it, which counts as no failure."""
    async with farm.db.write() as tx:
        if (row := await unchanged(tx, device)) is None:
            return
        now = (await tx.scalars(select(clock()))).one()
        if (streak := await tx.get(BootFaultRow, boots_as(row))) is None:
            tx.add(streak := BootFaultRow(what=boots_as(row), fault=fault, failures=0, failed_at=0, retry_at=0))
        if wait is None and row.launched_at >= streak.failed_at:  # Pods that were started together fail as one.
            streak.failures, streak.failed_at = streak.failures + 1, now
        streak.fault = fault
        streak.retry_at = now + (wait or back_off(streak.failures, farm.settings.poll_seconds / 5))
        become(tx, row, "unhealthy", fault)
        row.pod = None
        tx.wake(FLEET, DEVICES)
    if wait is None and streak.failures >= FAILURES_TO_GIVE_UP:
        why = f"The device ({streak.what}) failed to start {streak.failures} times in a row. {fault}"
        for need in _stranded(await Survey.take(farm), device):
            await give_up(farm, need, why)


def _stranded(survey: Survey, failed: DeviceRow) -> list[str]:
    """The needs that waited for this device, and have nothing else to wait for."""
    live = [one for one in survey.devices if one.state in ("ready", "booting", "spent") and not one.maintenance]

    def stranded(need: Need) -> bool:
        kind = None if need.device else next(filter(need.met_by_kind, kinds_of(survey.farm)), None)
        if kind and survey.most and str(kind) not in survey.faults:
            return False
        return need.fits(failed) and not any(
            need.met_by(one) if one.state == "ready" else need.fits(one) for one in live
        )

    return [need for need in survey.waiting if stranded(Need.read(need))]
