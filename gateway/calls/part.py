"""A2A, OpenAI and MCP, as a part of the gateway."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from fastapi import FastAPI

from fronts.a2a.front import add_a2a
from fronts.mcp.desk import Describe
from fronts.mcp.front import add_mcp
from fronts.openai.front import add_openai
from gateway.calls.backend import fleet_backend
from gateway.calls.cancellations import FleetCancellations
from gateway.calls.departure import Departure
from gateway.calls.pushes import Pushes
from gateway.calls.retries import FleetCalls
from gateway.calls.stored_task import TaskReader
from gateway.calls.tasks import FleetTasks
from gateway.farm import Farm
from gateway.loops import keep_doing, running

TIDY_SECONDS = 300
WAITS_SECONDS = 1


def add_fronts(app: FastAPI, farm: Farm, describe: Describe | None) -> AbstractAsyncContextManager[None]:
    departure, calls, cancellations = Departure(), FleetCalls(farm), FleetCancellations(farm)
    backend = fleet_backend(farm, departure)
    pushes = Pushes(reader := TaskReader(farm, backend))
    a2a = add_a2a(app, backend, FleetTasks(reader, pushes))
    openai = add_openai(app, backend, calls)
    mcp = add_mcp(app, backend, describe=describe, cancellations=cancellations)
    app.add_middleware(departure.around)
    farm.on_finish.append(pushes.tell_verdict)

    @asynccontextmanager
    async def working() -> AsyncIterator[None]:
        chores = running(
            keep_doing(farm, "Telling webhooks that a person is needed", pushes.tell_of_waits, every=WAITS_SECONDS),
            keep_doing(farm, "Forgetting old calls", calls.forget_old, every=TIDY_SECONDS),
            keep_doing(farm, "Forgetting old cancellations", cancellations.forget_old, every=TIDY_SECONDS),
        )
        async with chores, a2a, openai, mcp:
            try:
                yield
            finally:
                await departure.wait()

    return working()
