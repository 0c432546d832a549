"""MCP device sessions. The lease is on the pod, and the database has its owner and idle time."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NoReturn

from sqlalchemy import select, update

from endpoints.run_request import RunRequest
from gateway.auth.caller import CURRENT_CALLER
from gateway.background import background_tasks, log_errors
from gateway.context import GatewayContext
from gateway.db.columns import db_clock
from gateway.db.database import Transaction
from gateway.db.tables.devices import DeviceRow
from gateway.db.tables.endpoints import LeaseRow
from gateway.db.tables.sessions import SessionRow
from gateway.endpoints.runner import follow_through_outages
from gateway.ids import DEVICE
from gateway.scheduler.reservations import release_device, sync_pod_claim
from gateway.sessions.control import stop
from gateway.sessions.requirements import DeviceRequirements
from gateway.sessions.submission import conversation_key, submit
from protocol.errors import AppFault, BadInput, DeviceError, LeaseExpired, TapproofError
from protocol.events import Finished
from protocol.journey import Step
from protocol.lease import DeviceLease, LeaseStepResult, LeaseSummary
from protocol.result import RunResult
from protocol.screen import Screen
from protocol.spec import RunSpec

EXTENSIONS_PER_IDLE_TIMEOUT = 5
REMEDY = "Open a new one."


def _expired(idle_seconds: float) -> LeaseExpired:
    why = f"it was idle for {idle_seconds:g} s, or its device was lost"
    return LeaseExpired(f"This device session is over: {why}.", REMEDY)


def _error_from(result: RunResult) -> TapproofError:
    kind = AppFault if result.status == "failed" else BadInput if result.cause == "bad_input" else DeviceError
    return kind(result.summary, cause=result.cause)


async def _release(ctx: GatewayContext, conversation: str) -> None:
    async with ctx.db.write() as tx:
        device = await tx.scalar(select(DeviceRow).filter_by(conversation=conversation).with_for_update())
        if device and device.session_id is not None:
            device.kept_seconds = 0  # The run that is on it has to end first.
        elif device:
            release_device(tx, device)
    if device and not device.held:
        await sync_pod_claim(ctx, device)


async def _leases_by_device(tx: Transaction) -> dict[int, LeaseSummary]:
    caller = CURRENT_CALLER.get()
    seconds_left = DeviceRow.idle_since + DeviceRow.kept_seconds - db_clock()
    held = select(DeviceRow.id, SessionRow, seconds_left).join(
        SessionRow, SessionRow.conversation == DeviceRow.conversation
    )
    held = held.join(LeaseRow, LeaseRow.session_id == SessionRow.id).where(~LeaseRow.closed)
    leases = {}
    for device, row, seconds in await tx.execute(held.order_by(DeviceRow.id)):
        lease_id = _lease_id(row.conversation or "") if row.owner_id == caller.id else None
        leases[device] = LeaseSummary(lease_id, row.owner, DEVICE(device), row.target, max(0, seconds))
    return leases


def _lease_id(conversation: str) -> str:
    return conversation.removeprefix(conversation_key(CURRENT_CALLER.get().id, ""))


class GatewayLease:
    """A pod's lease. Each use also extends the gateway's reservation of the device."""

    def __init__(self, ctx: GatewayContext, number: int, conversation: str, remote: DeviceLease) -> None:
        self.id = remote.id
        self.info = remote.info
        self.spec = remote.spec
        self.idle_seconds = remote.idle_seconds
        self._ctx = ctx
        self._number = number
        self._conversation = conversation
        self._remote = remote

    @property
    def history(self) -> tuple[Step, ...]:
        return self._remote.history

    @property
    def shown(self) -> Screen | None:
        return self._remote.shown

    async def show(self, screen: Screen) -> None:
        await self._remote.show(screen)

    async def mask(self, texts: Sequence[str]) -> tuple[str, ...]:
        return await self._remote.mask(texts)

    async def observe(self) -> Screen:
        async with self._in_use():
            return await self._remote.observe()

    async def step(self, step: Step, *, allow: Sequence[str] = (), more: bool = False) -> LeaseStepResult:
        async with self._in_use():
            return await self._remote.step(step, allow=allow, more=more)

    async def read_log(self) -> str:
        async with self._in_use():
            return await self._remote.read_log()

    async def close(self) -> None:
        async with self._ctx.db.write() as tx:
            await tx.execute(update(LeaseRow).filter_by(session_id=self._number).values(closed=True))
        try:
            await self._remote.close()
        finally:
            await _release(self._ctx, self._conversation)

    async def extend(self) -> None:
        """Extend the reservation. A failure is only logged, since the step's result must still be returned."""
        with log_errors("Extending a device session"):
            held = update(DeviceRow).filter_by(conversation=self._conversation, session_id=None)
            async with self._ctx.db.write() as tx:
                device = await tx.scalar(held.values(idle_since=db_clock()).returning(DeviceRow))
            if device:  # During a run on it, the scheduler keeps the claim.
                await sync_pod_claim(self._ctx, device)

    @asynccontextmanager
    async def _in_use(self) -> AsyncIterator[None]:
        async def keep_extending() -> NoReturn:
            while True:
                await asyncio.sleep(self.idle_seconds / EXTENSIONS_PER_IDLE_TIMEOUT)
                await self.extend()

        try:
            async with background_tasks(keep_extending()):
                yield
        except LeaseExpired:
            await _release(self._ctx, self._conversation)
            raise
        await self.extend()


class GatewayLeaseProvider:
    """Opens device sessions through the queue, and finds them again from any replica."""

    def __init__(self, ctx: GatewayContext) -> None:
        self._ctx = ctx

    async def lease(self, spec: RunSpec, secrets: Mapping[str, str] | None = None) -> DeviceLease:
        accepting = asyncio.create_task(
            submit(self._ctx, CURRENT_CALLER.get(), RunRequest(spec, secrets or {}), mode="device")
        )
        try:
            return await self._opened((await asyncio.shield(accepting)).id)
        except BaseException:  # Its id will reach nobody, so nobody else could close it.
            with suppress(TapproofError):
                row = await stop(self._ctx, CURRENT_CALLER.get(), (await accepting).id)
                if row.conversation:
                    await _release(self._ctx, row.conversation)
            raise

    async def leased(self, lease_id: str) -> DeviceLease:
        ctx = self._ctx
        conversation = conversation_key(CURRENT_CALLER.get().id, lease_id)
        async with ctx.db.read() as tx:
            row = await tx.scalar(select(LeaseRow).join(SessionRow).where(SessionRow.conversation == conversation))
            device = await tx.scalar(select(DeviceRow).filter_by(conversation=conversation))
        if row is None:
            raise LeaseExpired("You have no such device session: it is long over, or never was.", REMEDY)
        if row.closed:
            raise LeaseExpired("This device session is over: it was closed.", REMEDY)
        if device is None or device.state in ("gone", "stopped"):
            raise _expired(row.idle_seconds)
        try:
            remote = await ctx.pod(device, device.fence).leased(lease_id)
        except LeaseExpired:
            await _release(ctx, conversation)
            raise _expired(row.idle_seconds) from None
        lease = GatewayLease(ctx, row.session_id, conversation, remote)
        await lease.extend()
        return lease

    async def open_leases(self) -> list[LeaseSummary]:
        async with self._ctx.db.read() as tx:
            return [summary for summary in (await _leases_by_device(tx)).values() if summary.id]

    async def leases_in_the_way(self, spec: RunSpec) -> list[LeaseSummary]:
        ctx = self._ctx
        need = DeviceRequirements.of(spec)
        async with ctx.db.read() as tx:
            leases = await _leases_by_device(tx)
            devices = [device for device in await tx.scalars(select(DeviceRow)) if device.in_service]
            max_devices = ctx.max_devices(await ctx.workspace(tx))
        candidates = [device for device in devices if need.fits(device)]
        if ctx.provisioner and not need.device and any(map(need.met_by_kind, ctx.provisioner.kinds())):
            pool = [device for device in devices if device.origin == "pool"]  # Any of them could make room.
            if len(pool) < max_devices:
                return []
            candidates += pool
        numbers = sorted({device.id for device in candidates})
        return [leases[number] for number in numbers] if leases.keys() >= set(numbers) else []

    async def _opened(self, number: int) -> DeviceLease:
        async for event in follow_through_outages(self._ctx, number):
            if isinstance(event.what, Finished) and event.what.result.status != "passed":
                raise _error_from(event.what.result)
        async with self._ctx.db.write() as tx:
            conversation = (await tx.get_one(SessionRow, number)).conversation or ""
            seconds = await tx.scalar(select(DeviceRow.kept_seconds).filter_by(conversation=conversation))
            if seconds is None:
                raise DeviceError("The device was lost just as the session opened.", REMEDY, cause="device_lost")
            tx.add(LeaseRow(session_id=number, idle_seconds=seconds))
        return await self.leased(_lease_id(conversation))
