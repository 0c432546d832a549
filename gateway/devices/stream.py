"""A session's or a device's live screen, through the gateway. The viewer sees neither the pod's address nor a token."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import NoReturn

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from fronts.tokens import Role
from gateway.caller import CURRENT, Caller
from gateway.devices.relay import ENDED, NO_SECRET, NOT_ALLOWED, TRY_LATER, Closing, Relay, Source
from gateway.errors import Denied, Refused, Unauthorized
from gateway.farm import Farm
from gateway.ids import DEVICE, SESSION
from gateway.loops import first_of
from gateway.store.bus import DEVICES, of_session
from gateway.store.database import DatabaseDown
from gateway.store.tables.devices import DeviceRow
from gateway.store.tables.sessions import AttemptRow, SessionRow

MOST_VIEWERS = 500  # On one replica.
GOODBYE_SECONDS = 5
Find = Callable[[], Awaitable[Source | str]]
Admission = tuple[Role, str, Find]  # The role, the topic that tells of changes, and what there is to see.


def stream_routes(farm: Farm) -> APIRouter:
    router, viewers = APIRouter(prefix="/api"), set[int]()

    @router.websocket("/sessions/{session_id}/stream")
    async def session_stream(socket: WebSocket, session_id: str) -> None:
        await serve(socket, partial(_admit_to_session, farm, session_id))

    @router.websocket("/devices/{device_id}/stream")
    async def device_stream(socket: WebSocket, device_id: str) -> None:
        await serve(socket, partial(_admit_to_device, farm, device_id))

    async def serve(socket: WebSocket, admit: Callable[[Caller], Awaitable[Admission]]) -> None:
        await socket.accept()  # A page learns a close code only from a socket that was accepted.
        viewers.add(id(socket))
        with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):  # It has hung up, or reads nothing.
            try:
                if (caller := CURRENT.get(None)) is None:
                    raise Unauthorized("Sign in to see this.")
                if len(viewers) > MOST_VIEWERS:
                    raise Closing(TRY_LATER, f"The gateway has its {MOST_VIEWERS} viewers already.")
                role, topic, find = await admit(caller)
                relay = Relay(socket, role)
                await first_of(relay.listen(), _direct(farm, relay, topic, find))
                return
            except Closing as error:
                closing = error
            except Refused as error:
                closing = Closing(NOT_ALLOWED, error.message)
            except DatabaseDown as error:
                closing = Closing(TRY_LATER, error.message)
            finally:
                viewers.discard(id(socket))
            async with asyncio.timeout(GOODBYE_SECONDS):
                await socket.close(closing.code, closing.reason.encode()[:120].decode(errors="ignore"))

    return router


async def _direct(farm: Farm, relay: Relay, topic: str, find: Find) -> NoReturn:
    with farm.bus.listen(topic) as wake:

        async def other_than(shown: Source | str) -> Source | str:
            while True:
                await wake.within(farm.settings.poll_seconds)
                if (found := await find()) != shown:
                    return found

        source = await find()
        while True:
            source = await first_of(other_than(source), relay.show(source))


async def _admit_to_session(farm: Farm, session_id: str, caller: Caller) -> Admission:
    number = SESSION.number(session_id)
    async with farm.db.read() as tx:
        if (row := await tx.get(SessionRow, number)) is None:
            raise SESSION.unknown(number)
    role: Role = "viewer" if caller.admin or caller.id == row.owner_id else "observer"
    return role, of_session(number), partial(_run_of, farm, number)


async def _admit_to_device(farm: Farm, device_id: str, caller: Caller) -> Admission:
    if not caller.admin:
        raise Denied("Only an admin may open a device.")
    return "viewer", DEVICES, partial(_pod_of, farm, DEVICE.number(device_id))


async def _run_of(farm: Farm, number: int) -> Source | str:
    """The token names the run, so the pod itself keeps the next holder's screen from it."""
    async with farm.db.read() as tx:
        if (row := await tx.get(SessionRow, number)) is None or row.stage in ("reporting", "done"):
            raise Closing(ENDED, "The session's run has ended.")
        attempt = await tx.get(AttemptRow, (number, row.attempts)) if row.stage == "running" else None
        if attempt and attempt.run_id and (device := await tx.get(DeviceRow, attempt.device_id)):
            return _source(farm, device, attempt.run_id)
    return "The session is waiting for its device."


async def _pod_of(farm: Farm, number: int) -> Source | str:
    async with farm.db.read() as tx:
        if (device := await tx.get(DeviceRow, number)) is None:
            raise Closing(ENDED, f"There is no device {DEVICE(number)}.")
    if device.state in ("ready", "unhealthy") and (device.pod or device.origin == "external"):
        return _source(farm, device, None)
    return f"The device is {device.state}. {device.fault}".strip()


def _source(farm: Farm, device: DeviceRow, run_id: str | None) -> Source:
    if device.stream_secret is None:
        raise Closing(NO_SECRET, "The pod was registered without its stream secret.")
    return Source(device.url or "", run_id, farm.vault.open(device.stream_secret), farm.pod(device))
