"""A device between sessions: let go, or kept for a conversation until it idles out."""

from contextlib import suppress

from sqlalchemy import exists, select

from gateway.farm import Farm
from gateway.sessions.need import Need
from gateway.store.bus import DEVICES, FLEET, WORK
from gateway.store.columns import clock
from gateway.store.database import Tx
from gateway.store.tables.devices import DeviceRow
from gateway.store.tables.sessions import SessionRow
from protocol.errors import TapproofError


def let_go(tx: Tx, device: DeviceRow, fault: str = "") -> None:
    """The pod need not be told: the next holder's fence wipes it, and so does the lapse of this one's claim."""
    device.session_id = device.conversation = None
    device.idle_since = clock()
    if device.state == "ready" and fault:
        device.state, device.fault = "unhealthy", fault
    if device.single_use and device.state in ("ready", "unhealthy"):
        device.state = "spent"
    tx.wake(WORK, FLEET, DEVICES)


def keep(tx: Tx, device: DeviceRow, conversation: str, seconds: float, *, yields: bool) -> None:
    device.session_id, device.conversation, device.kept_seconds, device.yields = None, conversation, seconds, yields
    device.idle_since = clock()
    tx.wake(WORK, DEVICES)


async def tell_pod(farm: Farm, device: DeviceRow) -> None:
    """After `let_go` or `keep` is committed. If this is lost, the claim lapses by itself."""
    pod = farm.pod(device, device.fence)
    with suppress(TapproofError):
        if device.conversation:
            await pod.renew(device.kept_seconds + farm.settings.lease_seconds)
        elif device.state != "gone":
            await pod.release()


async def idled_out(farm: Farm) -> list[DeviceRow]:
    """Lets go of the devices that conversations have kept for too long."""
    follow_up = exists().where(SessionRow.conversation == DeviceRow.conversation, SessionRow.stage == "behind")
    kept = select(DeviceRow, clock() - DeviceRow.idle_since).where(
        DeviceRow.conversation.is_not(None), DeviceRow.session_id.is_(None), ~follow_up | (DeviceRow.state != "ready")
    )
    async with farm.db.write() as tx:
        if not (found := (await tx.execute(kept.with_for_update(of=DeviceRow, skip_locked=True))).all()):
            return []
        needs = list(await tx.scalars(select(SessionRow.need).where(SessionRow.stage == "waiting").distinct()))
        over = []
        for device, idle in found:
            wanted = device.yields and any(Need.read(need).met_by(device) for need in needs)
            most = min(device.kept_seconds, farm.settings.crowded_seconds) if wanted else device.kept_seconds
            if idle > most or device.state in ("gone", "stopped"):
                let_go(tx, device)
                over.append(device)
    return over
