"""Starting a session, and one session from its review to its replay."""

from fastapi import APIRouter, Response

from gateway.api.models import Events, Steps, WholeSession
from gateway.dashboard.visit import Visit
from gateway.devices.models import Capacity, Devices
from gateway.farm import Farm
from gateway.ids import SESSION
from protocol.events import Moved
from viewer.album import pictures_of
from viewer.dashboard.replay import WINDOW, Replay, linked_prints


async def _under_way(visit: Visit, session: WholeSession) -> dict[str, object]:
    path, chosen, move = f"sessions/{session.id}", None, None
    steps = (await visit.read(Steps, f"{path}/steps", since_step=max(0, session.steps - WINDOW))).steps
    if 0 < (number := visit.here.number("step")) <= session.steps:
        chosen = next(iter((await visit.read(Steps, f"{path}/steps", since_step=number - 1, limit=1)).steps), None)
    for event in (await visit.read(Events, f"{path}/events", after=max(0, session.events - 1), limit=1)).events:
        move = event.what.move if isinstance(event.what, Moved) else None
    prints = linked_prints(session.id, pictures_of([chosen] if chosen else []))
    return {"steps": steps, "chosen": chosen, "move": move, "prints": prints}


def session_pages(farm: Farm, demo_offered: bool) -> APIRouter:
    router = APIRouter()

    async def has_model() -> bool:
        async with farm.db.read() as tx:
            return farm.models(await farm.workspace(tx)) is not None

    @router.get("/sessions/new")
    async def new_session(visit: Visit) -> Response:
        capacity, devices = await visit.read(Capacity, "devices/capacity"), await visit.read(Devices, "devices")
        values = {"capacity": capacity, "devices": devices.devices, "has_model": await has_model()}
        return await visit.show("new.html", demo=demo_offered, **values)

    @router.get("/sessions/{id}")
    async def session(visit: Visit, id: str) -> Response:
        found, here = await visit.read(WholeSession, f"sessions/{visit.known(SESSION, id)}"), visit.here
        if found.result is None:
            return await visit.show("running.html", session=found, **await _under_way(visit, found))
        lost = next((one.lost for one in found.attempts if one.number == here.number("attempt")), None)
        replay = Replay.of(found.id, lost or found.result, here.number("step"), here.get("view") == "film")
        return await visit.show("ended.html", session=found, replay=replay, lost=lost, has_model=await has_model())

    return router
