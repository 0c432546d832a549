"""A session's events as they come, and hints that something on a page has changed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Response, WebSocket, WebSocketDisconnect
from fastapi.responses import StreamingResponse
from sqlalchemy import select

from fronts.server_sent import server_sent
from gateway.api.finding import MOST, Number, visible
from gateway.api.models import Events
from gateway.api.records import Since
from gateway.api.refusals import refusing
from gateway.caller import Member
from gateway.errors import NotFound
from gateway.farm import Farm
from gateway.ids import SESSION
from gateway.loops import first_of
from gateway.sessions.journal import PAGE, follow
from gateway.store.bus import DEVICES, SESSIONS, of_session
from gateway.store.database import DatabaseDown
from gateway.store.tables.sessions import EventRow
from protocol.events import Event

HINT_SECONDS = 0.5
GONE, TRY_AGAIN = 4404, 1013


async def _while_there(events: AsyncIterator[Event]) -> AsyncIterator[str]:
    with suppress(NotFound, DatabaseDown):  # The client comes back with its cursor, and is told then.
        async for text in server_sent(events):
            yield text


async def _until_gone(socket: WebSocket) -> None:
    while (await socket.receive())["type"] != "websocket.disconnect":
        pass


def live_routes(farm: Farm) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["sessions"], responses=refusing(400, 404))
    streams: dict[int | str, dict[str, Any]] = {
        200: {"model": Events, "content": {"text/event-stream": {}}},
        204: {"description": "The session has ended, and the cursor is past its last event."},
    }

    @router.get("/sessions/{id}/events", summary="Follow a session's events", responses=streams)
    async def get_events(
        number: Number,
        after: Since = 0,
        limit: Annotated[int | None, Query(ge=1, le=PAGE)] = None,
        last_event_id: Annotated[int, Header(ge=0, le=MOST)] = 0,
    ) -> Response:
        """Server-sent events up to the result or, with `limit`, one page as JSON. It is also a WebSocket."""
        row, after = await visible(farm, number), max(after, last_event_id)
        if limit:
            query = select(EventRow.event).filter_by(session_id=number).where(EventRow.number > after)
            async with farm.db.read() as tx:
                events = list(await tx.scalars(query.order_by(EventRow.number).limit(limit)))
            page = Events(events=events, next=after + limit if after + limit < row.events else None)
            return Response(page.model_dump_json(), media_type="application/json")
        if row.stage == "done" and after >= row.events:
            return Response(status_code=204)  # It tells an EventSource not to connect again.
        stream = _while_there(follow(farm, number, after))
        return StreamingResponse(stream, 200, {"X-Accel-Buffering": "no"}, "text/event-stream")

    @router.websocket("/sessions/{id}/events")
    async def event_socket(socket: WebSocket, id: str, _: Member, after: Since = 0) -> None:
        async def tell() -> int:
            try:
                async for event in follow(farm, (await visible(farm, SESSION.number(id))).id, after):
                    await socket.send_text(event.model_dump_json())
            except NotFound:
                return GONE
            except DatabaseDown:
                return TRY_AGAIN
            return 1000

        await socket.accept()
        with suppress(WebSocketDisconnect):
            code: int | None = await first_of(_until_gone(socket), tell())
            if code:
                await socket.close(code)

    @router.websocket("/changes")
    async def changes(socket: WebSocket, _: Member, session: str | None = None) -> None:
        async def hint(what: str, topic: str) -> None:
            """At once, so that a page that reconnects catches up, and now and then, as a wake-up may be lost."""
            with farm.bus.listen(topic) as wake:
                while True:
                    await socket.send_json({"changed": what})
                    await asyncio.sleep(HINT_SECONDS)
                    await wake.within(3 * farm.settings.poll_seconds)

        topics = {"sessions": SESSIONS, "devices": DEVICES}
        topics |= {"session": of_session(SESSION.number(session))} if session else {}
        await socket.accept()
        with suppress(WebSocketDisconnect):
            await first_of(_until_gone(socket), *(hint(*pair) for pair in topics.items()))

    return router
