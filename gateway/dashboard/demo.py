"""The one click that tests the bundled shop."""

import asyncio
from collections.abc import Callable
from typing import Literal

from fastapi import APIRouter

from fronts.intake import Asked
from gateway.api.models import Session
from gateway.caller import Member
from gateway.farm import Farm
from gateway.sessions.intake import submit

Shop = Literal["sound", "broken"]
# Starts that shop on loopback, unless it is up already, and gives the run that tests it.
Demo = Callable[[Shop], Asked]


def demo_route(farm: Farm, demo: Demo) -> APIRouter:
    router = APIRouter()

    @router.post("/demo/{shop}", status_code=201)
    async def test_the_shop(shop: Shop, caller: Member) -> Session:
        return Session.of(await submit(farm, caller, await asyncio.to_thread(demo, shop)))

    return router
