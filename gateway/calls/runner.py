"""The fleet as a `Runner`, for whoever is calling. A run is a session."""

import asyncio
from collections.abc import AsyncIterator, Mapping

from sqlalchemy import select

from fronts.intake import Asked, check_sent_values
from gateway.api.files import path_of
from gateway.caller import CURRENT
from gateway.calls.departure import Departure
from gateway.farm import Farm
from gateway.ids import DEVICE, SESSION
from gateway.loops import AFTER_FAULT_SECONDS
from gateway.sessions import control, intake
from gateway.sessions.journal import follow
from gateway.sessions.need import Need
from gateway.store.database import DatabaseDown
from gateway.store.tables.sessions import SessionRow
from protocol.errors import BadInput
from protocol.events import Event
from protocol.runner import RunCommand
from protocol.spec import RunSpec


async def follow_patiently(farm: Farm, number: int, after: int = 0) -> AsyncIterator[Event]:
    """A run outlives an outage of the database, so its listeners do too."""
    while True:
        try:
            async for event in follow(farm, number, after):
                yield event
                after = event.number
            return
        except DatabaseDown:
            await asyncio.sleep(AFTER_FAULT_SECONDS)


class FleetRunner:
    def __init__(self, farm: Farm, departure: Departure) -> None:
        self._farm, self._departure = farm, departure

    async def submit(self, spec: RunSpec, key: str, secrets: Mapping[str, str] | None = None) -> str:
        asked = Asked(spec, secrets or {})
        if spec.conversation:
            await self._check_follow_up(asked, intake.conversation_of(CURRENT.get().id, spec.conversation))
        return SESSION((await intake.submit(self._farm, CURRENT.get(), asked, key=key)).id)

    def events(self, run_id: str, after: int = 0) -> AsyncIterator[Event]:
        return follow_patiently(self._farm, SESSION.number(run_id), after)

    async def send(self, run_id: str, command: RunCommand) -> None:
        await control.hand_back(self._farm, CURRENT.get(), SESSION.number(run_id), command.note)

    async def cancel(self, run_id: str) -> None:
        if not self._departure.cut_short:
            await control.stop(self._farm, CURRENT.get(), SESSION.number(run_id))

    async def file(self, run_id: str, name: str) -> bytes:
        return await self._farm.files.get(path_of(SESSION.number(run_id), name))

    async def _check_follow_up(self, asked: Asked, conversation: str) -> None:
        async with self._farm.db.read() as tx:
            opened = await tx.scalar(select(SessionRow).filter_by(conversation=conversation, mode="device"))
            device = await intake.device_of(tx, conversation)
        spec = asked.spec
        has_target = spec.url or spec.app or spec.apk
        if not opened:  # A device session has variables of its own, which only its pod knows.
            check_sent_values(spec, asked.secrets)
        elif device:  # The scheduler would end the device session to find this another device.
            need = Need.of(spec)
            if need.model and not device.has_model:
                raise BadInput("This needs a model, and the session's device has none.", "Write it as plain steps.")
            if has_target and not need.fits(device):
                raise BadInput(f"The session is on {DEVICE(device.id)}, and this asks for another kind of device.")
