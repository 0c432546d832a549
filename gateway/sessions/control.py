"""Stops and restarts a session, hands its device back, and asks for a new analysis."""

from contextlib import suppress

from endpoints.run_request import RunRequest
from formats.secrets import Secrets
from gateway.auth.caller import Caller
from gateway.context import GatewayContext
from gateway.db.bus import lock_topic, session_topic
from gateway.db.tables.devices import DeviceRow
from gateway.db.tables.sessions import AttemptRow, Mode, SessionBodyRow, SessionRow
from gateway.errors import Conflict, NotFound
from gateway.ids import SESSION
from gateway.sessions.event_log import lock_session
from gateway.sessions.stored_request import decrypt_request
from gateway.sessions.submission import submit
from gateway.sessions.verdict import empty_result, release_lock, set_verdict
from protocol.errors import BadInput


async def stop(ctx: GatewayContext, caller: Caller, number: int) -> SessionRow:
    """Stop a session. A running one ends once its pod has stopped, and a verdict that came first stands."""
    async with ctx.db.write() as tx:
        row = await lock_session(tx, number)
        caller.check_owns(row.owner_id, "session")
        if row.stage == "running":
            row.stop_asked = True
            tx.wake(lock_topic(number))
        elif row.stage not in ("reporting", "done"):
            await set_verdict(
                ctx, tx, row, empty_result(row, "stopped", "cancelled", "It was stopped before it began.")
            )
    return row


async def restart(ctx: GatewayContext, caller: Caller, number: int) -> SessionRow:
    """Submits the same request as a new session, and stops the old one only if that is accepted."""
    async with ctx.db.read() as tx:
        row = await tx.get(SessionRow, number)
        body = await tx.get(SessionBodyRow, number)
    if row is None or body is None:
        raise SESSION.unknown(number)
    caller.check_owns(row.owner_id, "session")
    if row.conversation and not row.target:
        raise Conflict("This went on from the screen of an earlier session, so it cannot be run alone.")
    asked = decrypt_request(ctx, body)
    spec = asked.spec.model_copy(update={"suite": None, "conversation": None})
    mode: Mode = "review" if row.mode == "review" and not spec.checkpoints else "auto"
    fresh = await submit(ctx, caller, RunRequest(spec, asked.secrets), mode=mode, priority=-row.rank)
    with suppress(NotFound):  # It was deleted meanwhile.
        await stop(ctx, caller, number)
    return fresh


async def running_attempt(ctx: GatewayContext, number: int) -> tuple[SessionRow, AttemptRow, DeviceRow]:
    """Return the session with its current attempt and device. Raises `Conflict` if it is not running."""
    async with ctx.db.read() as tx:
        if (row := await tx.get(SessionRow, number)) is None:
            raise SESSION.unknown(number)
        attempt = await tx.get(AttemptRow, (number, row.attempts))
        device = await tx.get(DeviceRow, attempt.device_id) if attempt else None
    if not (attempt and attempt.run_id and device and device.session_id == number):
        raise Conflict(f"{SESSION(number)} is not running on a device.")
    return row, attempt, device


async def hand_back(ctx: GatewayContext, caller: Caller, number: int, note: str = "") -> None:
    row, attempt, device = await running_attempt(ctx, number)
    caller.check_owns(row.owner_id, "session")
    async with ctx.db.read() as tx:
        secrets = Secrets(decrypt_request(ctx, await tx.get_one(SessionBodyRow, number)).secrets)
    try:
        await ctx.pod(device, attempt.device_fence).hand_back(attempt.run_id or "", secrets.mask(note))
    except BadInput as error:
        raise Conflict(str(error)) from None


async def regenerate_analysis(ctx: GatewayContext, caller: Caller, number: int) -> None:
    """Queue a model job that writes the analysis again."""
    async with ctx.db.write() as tx:
        row = await lock_session(tx, number)
        caller.check_owns(row.owner_id, "session")
        if row.stage != "done":
            raise Conflict("The session has not ended yet.")
        if not ctx.models(await ctx.workspace(tx)):
            raise Conflict("An analysis needs a model at the gateway.", "An admin can set one under Settings.")
        if row.model_job is None:
            release_lock(tx, row, "report")
            tx.wake(session_topic(number))
