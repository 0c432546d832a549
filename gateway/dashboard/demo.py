"""The route that tests the bundled demo shop."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Literal
from urllib.parse import urlsplit

from fastapi import APIRouter

from endpoints.run_request import RunRequest
from gateway.api.schemas import Session
from gateway.auth.caller import Member
from gateway.context import GatewayContext
from gateway.sessions.submission import submit

ShopVariant = Literal["sound", "broken"]
# Starts that shop on loopback, unless it is up already, and gives the run that tests it.
DemoFactory = Callable[[ShopVariant], RunRequest]


SHOP_NAMES: dict[ShopVariant, str] = {
    "sound": "Checkout, on the working shop",
    "broken": "Checkout, on the broken shop",
}


def shop_of(name: str, url: str | None) -> ShopVariant | None:
    """Return the shop that a session tested. Its address is no use later, since it ends with the gateway."""
    on_loopback = (url or "").startswith(("http://127.0.0.1:", "http://localhost:"))
    return next((shop for shop, known in SHOP_NAMES.items() if known == name and on_loopback), None)


async def start_shop(ctx: GatewayContext, demo: DemoFactory, shop: ShopVariant) -> RunRequest:
    request = await asyncio.to_thread(demo, shop)
    ctx.demo_targets.add(urlsplit(request.spec.url or "").netloc)
    return replace(request, spec=request.spec.model_copy(update={"name": SHOP_NAMES[shop]}))


def demo_route(ctx: GatewayContext, demo: DemoFactory) -> APIRouter:
    router = APIRouter()

    @router.post("/demo/{shop}", status_code=201)
    async def test_the_shop(shop: ShopVariant, caller: Member) -> Session:
        return Session.of(await submit(ctx, caller, await start_shop(ctx, demo, shop)))

    return router
