import socket
from contextlib import AsyncExitStack
from dataclasses import replace

import httpx
import pytest

from agent_pod.server.serving import serving
from gateway.app import build_app
from gateway.farm import open_farm
from gateway.settings import GatewaySettings
from tests.fleet.nursery import Nursery
from tests.gateways import KEY, SECRET_KEY, Gateway
from tests.people import visit

__all__ = ["visit"]


@pytest.fixture
async def nursery():
    yield (made := Nursery())
    await made.aclose()


@pytest.fixture
async def start_farm(storage, nursery):
    """As `start_gateway`, with the nursery for its provisioner."""
    async with AsyncExitStack() as gateways:

        async def start(env=None, **fields):
            own = await gateways.enter_async_context(AsyncExitStack())
            listener = own.enter_context(socket.create_server(("127.0.0.1", 0)))
            environ = storage | {"API_KEY": KEY, "SECRET_KEY": SECRET_KEY, "PROVISIONER": "none"} | (env or {})
            settings = GatewaySettings.from_env(environ, port=listener.getsockname()[1], **fields)
            farm = replace(await own.enter_async_context(open_farm(settings)), provisioner=nursery)
            await own.enter_async_context(serving(app := build_app(farm), listener))
            http = httpx.AsyncClient(
                base_url=settings.url, headers={"Authorization": f"Bearer {KEY}"}, timeout=120, trust_env=False
            )
            return Gateway(settings.url, farm, app, await own.enter_async_context(http), own.aclose)

        yield start
