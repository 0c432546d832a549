"""Device sessions. The lease itself is on its pod; the database knows whose it is, and how long it has been idle."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NoReturn

from sqlalchemy import select, update

from fronts.intake import Asked
from gateway.caller import CURRENT
from gateway.calls.runner import follow_patiently
from gateway.farm import Farm
from gateway.loops import running, surviving
from gateway.scheduler.tenancy import let_go, tell_pod
from gateway.sessions.control import stop
from gateway.sessions.intake import conversation_of, submit
from gateway.store.columns import clock
from gateway.store.tables.devices import DeviceRow
from gateway.store.tables.fronts import LeaseRow
from gateway.store.tables.sessions import SessionRow
from protocol.errors import AppFault, BadInput, DeviceError, LeaseExpired, TapproofError
from protocol.events import Finished
from protocol.journey import Step
from protocol.lease import DeviceLease, Stepped
from protocol.result import RunResult
from protocol.screen import Screen
from protocol.spec import RunSpec

EXTENSIONS_TO_AN_IDLE_TIME = 5
REMEDY = "Open a new one."


def _expired(idle_seconds: float) -> LeaseExpired:
    why = f"it was idle for {idle_seconds:g} s, or its device was lost"
    return LeaseExpired(f"This device session is over: {why}.", REMEDY)


def _refusal(result: RunResult) -> TapproofError:
    kind = AppFault if result.status == "failed" else BadInput if result.cause == "bad_input" else DeviceError
    return kind(result.summary, cause=result.cause)


async def _give_back(farm: Farm, conversation: str) -> None:
    async with farm.db.write() as tx:
        device = await tx.scalar(select(DeviceRow).filter_by(conversation=conversation).with_for_update())
        if device and device.session_id is not None:
            device.kept_seconds = 0  # The run that is on it has to end first.
        elif device:
            let_go(tx, device)
    if device and not device.held:
        await tell_pod(farm, device)


class FleetLease:
    """A pod's lease, whose every use extends the gateway's hold on the device."""

    def __init__(self, farm: Farm, number: int, conversation: str, remote: DeviceLease) -> None:
        self.id, self.info, self.spec, self.idle_seconds = remote.id, remote.info, remote.spec, remote.idle_seconds
        self._farm, self._number, self._conversation, self._remote = farm, number, conversation, remote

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

    async def step(self, step: Step) -> Stepped:
        async with self._in_use():
            return await self._remote.step(step)

    async def close(self) -> None:
        async with self._farm.db.write() as tx:
            await tx.execute(update(LeaseRow).filter_by(session_id=self._number).values(closed=True))
        try:
            await self._remote.close()
        finally:
            await _give_back(self._farm, self._conversation)

    async def extend(self) -> None:
        """If this fails, the next call finds out what became of the hold. What has been done must still be told."""
        with surviving("Extending a device session"):
            held = update(DeviceRow).filter_by(conversation=self._conversation, session_id=None)
            async with self._farm.db.write() as tx:
                device = await tx.scalar(held.values(idle_since=clock()).returning(DeviceRow))
            if device:  # During a run on it, the scheduler keeps the claim.
                await tell_pod(self._farm, device)

    @asynccontextmanager
    async def _in_use(self) -> AsyncIterator[None]:
        async def keep_extending() -> NoReturn:
            while True:
                await asyncio.sleep(self.idle_seconds / EXTENSIONS_TO_AN_IDLE_TIME)
                await self.extend()

        try:
            async with running(keep_extending()):
                yield
        except LeaseExpired:
            await _give_back(self._farm, self._conversation)
            raise
        await self.extend()


class FleetLessor:
    def __init__(self, farm: Farm) -> None:
        self._farm = farm

    async def lease(self, spec: RunSpec, secrets: Mapping[str, str] | None = None) -> DeviceLease:
        accepting = asyncio.create_task(submit(self._farm, CURRENT.get(), Asked(spec, secrets or {}), mode="device"))
        try:
            return await self._opened((await asyncio.shield(accepting)).id)
        except BaseException:  # Its id will reach nobody, so nobody else could close it.
            with suppress(TapproofError):
                row = await stop(self._farm, CURRENT.get(), (await accepting).id)
                if row.conversation:
                    await _give_back(self._farm, row.conversation)
            raise

    async def leased(self, lease_id: str) -> DeviceLease:
        farm, conversation = self._farm, conversation_of(CURRENT.get().id, lease_id)
        async with farm.db.read() as tx:
            row = await tx.scalar(select(LeaseRow).join(SessionRow).where(SessionRow.conversation == conversation))
            device = await tx.scalar(select(DeviceRow).filter_by(conversation=conversation))
        if row is None:
            raise LeaseExpired("You have no such device session: it is long over, or never was.", REMEDY)
        if row.closed:
            raise LeaseExpired("This device session is over: it was closed.", REMEDY)
        if device is None or device.state in ("gone", "stopped"):
            raise _expired(row.idle_seconds)
        try:
            remote = await farm.pod(device, device.fence).leased(lease_id)
        except LeaseExpired:
            await _give_back(farm, conversation)
            raise _expired(row.idle_seconds) from None
        lease = FleetLease(farm, row.session_id, conversation, remote)
        await lease.extend()
        return lease

    async def _opened(self, number: int) -> DeviceLease:
        async for event in follow_patiently(self._farm, number):
            if isinstance(event.what, Finished) and event.what.result.status != "passed":
                raise _refusal(event.what.result)
        async with self._farm.db.write() as tx:
            conversation = (await tx.get_one(SessionRow, number)).conversation or ""
            seconds = await tx.scalar(select(DeviceRow.kept_seconds).filter_by(conversation=conversation))
            if seconds is None:
                raise DeviceError("The device was lost just as the session opened.", REMEDY, cause="device_lost")
            tx.add(LeaseRow(session_id=number, idle_seconds=seconds))
        return await self.leased(conversation.removeprefix(conversation_of(CURRENT.get().id, "")))
