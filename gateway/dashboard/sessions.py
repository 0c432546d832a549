"""The pages for starting a session, and for reviewing, watching and replaying one."""

from fastapi import APIRouter, Response

from gateway.api.schemas import Draft, Events, Steps, WholeSession
from gateway.context import GatewayContext
from gateway.dashboard.demo import DemoFactory, shop_of, start_shop
from gateway.dashboard.page_request import PageRequest
from gateway.devices.schemas import Capacity, Devices
from gateway.ids import SESSION
from protocol.events import Moved
from viewer.dashboard.replay import WINDOW_SIZE, ReplayView, linked_images
from viewer.reports.images import pictures_of


async def _running_values(page: PageRequest, session: WholeSession) -> dict[str, object]:
    path = f"sessions/{session.id}"
    chosen = None
    move = None
    steps = (await page.get_api(Steps, f"{path}/steps", since_step=max(0, session.steps - WINDOW_SIZE))).steps
    if 0 < (number := page.url.number("step")) <= session.steps:
        chosen = next(iter((await page.get_api(Steps, f"{path}/steps", since_step=number - 1, limit=1)).steps), None)
    for event in (await page.get_api(Events, f"{path}/events", after=max(0, session.events - 1), limit=1)).events:
        move = event.what.move if isinstance(event.what, Moved) else None
    images = linked_images(session.id, pictures_of([chosen] if chosen else []))
    return {"steps": steps, "chosen": chosen, "move": move, "images": images}


def session_pages(ctx: GatewayContext, demo: DemoFactory | None) -> APIRouter:
    router = APIRouter()

    async def has_model() -> bool:
        async with ctx.db.read() as tx:
            return ctx.models(await ctx.workspace(tx)) is not None

    @router.get("/sessions/new")
    async def new_session(page: PageRequest) -> Response:
        capacity = await page.get_api(Capacity, "devices/capacity")
        devices = await page.get_api(Devices, "devices")
        values = {"capacity": capacity, "devices": devices.devices, "has_model": await has_model()}
        draft = None
        if earlier := page.url.get("edit"):
            draft = await page.get_api(Draft, f"sessions/{page.checked_id(SESSION, earlier)}/draft")
            if demo and (shop := shop_of(draft.name, draft.url)):
                draft = draft.model_copy(update={"url": (await start_shop(ctx, demo, shop)).spec.url})
        return await page.respond("new.html", demo=bool(demo), draft=draft, **values)

    @router.get("/sessions/{id}")
    async def session(page: PageRequest, id: str) -> Response:
        found = await page.get_api(WholeSession, f"sessions/{page.checked_id(SESSION, id)}")
        here = page.url
        if found.result is None:
            return await page.respond("running.html", session=found, **await _running_values(page, found))
        lost = next((one.lost for one in found.attempts if one.number == here.number("attempt")), None)
        replay = ReplayView.of(found.id, lost or found.result, here.number("step"), here.get("view") == "film")
        values = {"has_model": await has_model(), "shop": demo and shop_of(found.name, found.target)}
        return await page.respond("ended.html", session=found, replay=replay, lost=lost, **values)

    return router
