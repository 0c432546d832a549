"""What people and programs do to a session once it is accepted."""

from contextlib import suppress

from fronts.intake import Asked
from gateway.caller import Caller
from gateway.errors import Conflict, NotFound
from gateway.farm import Farm
from gateway.ids import SESSION
from gateway.sessions.asked import unseal
from gateway.sessions.ending import bare_result, conclude, hand_on
from gateway.sessions.intake import submit
from gateway.sessions.journal import lock
from gateway.store.bus import of_holder, of_session
from gateway.store.tables.devices import DeviceRow
from gateway.store.tables.sessions import AttemptRow, BodyRow, Mode, SessionRow
from protocol.errors import BadInput
from protocol.secrets import Secrets


async def stop(farm: Farm, caller: Caller, number: int) -> SessionRow:
    """One that is on a device ends once its pod has stopped. A verdict that was reached first stands."""
    async with farm.db.write() as tx:
        row = await lock(tx, number)
        caller.check_owns(row.owner_id, "session")
        if row.stage == "running":
            row.stop_asked = True
            tx.wake(of_holder(number))
        elif row.stage not in ("reporting", "done"):
            await conclude(farm, tx, row, bare_result(row, "stopped", "cancelled", "It was stopped before it began."))
    return row


async def restart(farm: Farm, caller: Caller, number: int) -> SessionRow:
    """Submits the same request as a new session, and stops the old one only if that is accepted."""
    async with farm.db.read() as tx:
        row, body = await tx.get(SessionRow, number), await tx.get(BodyRow, number)
    if row is None or body is None:
        raise SESSION.unknown(number)
    caller.check_owns(row.owner_id, "session")
    if row.conversation and not row.target:
        raise Conflict("This went on from the screen of an earlier session, so it cannot be run alone.")
    asked = unseal(farm, body)
    spec = asked.spec.model_copy(update={"suite": None, "conversation": None})
    mode: Mode = "review" if row.mode == "review" and not spec.checkpoints else "auto"
    fresh = await submit(farm, caller, Asked(spec, asked.secrets), mode=mode, priority=-row.rank)
    with suppress(NotFound):  # It was deleted meanwhile.
        await stop(farm, caller, number)
    return fresh


async def on_device(farm: Farm, number: int) -> tuple[SessionRow, AttemptRow, DeviceRow]:
    """Where it is running now. Raises `Conflict` if it is not."""
    async with farm.db.read() as tx:
        if (row := await tx.get(SessionRow, number)) is None:
            raise SESSION.unknown(number)
        attempt = await tx.get(AttemptRow, (number, row.attempts))
        device = await tx.get(DeviceRow, attempt.device_id) if attempt else None
    if not (attempt and attempt.run_id and device and device.session_id == number):
        raise Conflict(f"{SESSION(number)} is not running on a device: it is {row.status}.")
    return row, attempt, device


async def hand_back(farm: Farm, caller: Caller, number: int, note: str = "") -> None:
    row, attempt, device = await on_device(farm, number)
    caller.check_owns(row.owner_id, "session")
    async with farm.db.read() as tx:
        secrets = Secrets(unseal(farm, await tx.get_one(BodyRow, number)).secrets)
    try:
        await farm.pod(device, attempt.device_fence).hand_back(attempt.run_id or "", secrets.mask(note))
    except BadInput as error:
        raise Conflict(str(error)) from None


async def explain_again(farm: Farm, caller: Caller, number: int) -> None:
    """While the reporter writes, the session's `chore` is "report"."""
    async with farm.db.write() as tx:
        row = await lock(tx, number)
        caller.check_owns(row.owner_id, "session")
        if row.stage != "done":
            raise Conflict("The session has not ended yet.")
        if not farm.models(await farm.workspace(tx)):
            raise Conflict("An analysis needs a model at the gateway.", "Set one in its settings.")
        if row.chore is None:
            hand_on(tx, row, "report")
            tx.wake(of_session(number))
