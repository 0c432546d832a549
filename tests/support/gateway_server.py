"""A real gateway, served by uvicorn on a free loopback port in the test's own event loop."""

import asyncio
import os
import socket
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import httpx
import pytest

KEY = "gateway-key-0123456789"
SECRET_KEY = "a-secret-key-of-thirty-two-bytes"
PASSING = ['Tap "Go"', 'Verify "Done" is visible']


@dataclass
class ServedGateway:
    url: str  # With no slash at the end.
    ctx: object
    app: object
    http: httpx.AsyncClient  # It has the address and the key.
    close: object = None
    key: str = KEY

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.key}"}

    async def add_pod(self, pod, **columns):
        """Enters a fake or a served pod as a ready device, and gives its row's number."""
        from gateway.db.bus import WORK
        from gateway.db.tables.devices import DeviceRow

        seal = self.ctx.vault.encrypt
        secret = getattr(pod, "stream_secret", None) or pod.settings.stream_secret
        own = {"platform": "web", "state": "ready", "url": pod.url, "key": seal(pod.key), "stream_secret": seal(secret)}
        async with self.ctx.db.write() as tx:
            tx.add(row := DeviceRow(**own | columns))
            tx.wake(WORK)
        return row.id

    async def submit(self, *steps, caller=None, mode="auto", priority=0, key=None, **options):
        """Straight into the queue, past the API. Gives the session's number."""
        from types import SimpleNamespace

        from endpoints.run_request import parse_run_request
        from gateway.auth.caller import OPERATOR
        from gateway.sessions.submission import submit

        what = {} if "task" in options else {"journey": {"steps": list(steps or PASSING)}}
        backend = SimpleNamespace(defaults={})
        asked = parse_run_request(backend, options={"url": "http://127.0.0.1:9/"} | what | options)
        return (await submit(self.ctx, caller or OPERATOR, asked, key=key, mode=mode, priority=priority)).id

    async def events(self, number):
        """All of them, once it has ended."""
        from gateway.sessions.event_log import follow_events

        async with asyncio.timeout(120):
            return [event async for event in follow_events(self.ctx, number)]

    async def result(self, number):
        return (await self.events(number))[-1].what.result

    async def get(self, table, key):
        async with self.ctx.db.read() as tx:
            return await tx.get(table, key)

    async def until(self, table, key, condition):
        async with asyncio.timeout(120):
            while not condition(row := await self.get(table, key)):  # noqa: ASYNC110
                await asyncio.sleep(0.03)
        return row


@asynccontextmanager
async def serve_gateway(env, demo=None, **fields):
    """`env` are variables (None unsets one), and `fields` those of `GatewaySettings`. By default it starts no pods."""
    from agent_pod.server.http_server import serve_app
    from agent_pod.steps.target_generator import generate_target
    from gateway.app import build_app
    from gateway.context import open_context
    from gateway.settings import GatewaySettings

    environ = {name: value for name, value in os.environ.items() if name in ("PATH", "HOME", "BROWSER_PATH")}
    environ |= {"API_KEY": KEY, "SECRET_KEY": SECRET_KEY, "PROVISIONER": "none", "SCRCPY_SERVER_JAR": os.devnull}
    environ |= {"MEMBER_TARGETS": "127.0.0.1"}  # Every site and receiver in the tests is on loopback.
    environ = {name: value for name, value in (environ | env).items() if value is not None}
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        settings = GatewaySettings.from_env(environ, port=listener.getsockname()[1], **fields)
        ctx = await stack.enter_async_context(open_context(settings))
        app = build_app(ctx, generate_target, demo)
        await stack.enter_async_context(serve_app(app, listener))
        url, headers = f"http://127.0.0.1:{settings.port}", {"Authorization": f"Bearer {settings.api_key}"}
        http = httpx.AsyncClient(base_url=url, headers=headers, timeout=120, trust_env=False)
        yield ServedGateway(url, ctx, app, await stack.enter_async_context(http), key=settings.api_key)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def storage(request, tmp_path):
    """The variables of an empty gateway. For one database alone: `parametrize("storage", [...], indirect=True)`."""
    env = {"TAPPROOF_HOME": str(tmp_path / "home")}
    if request.param == "postgres":
        postgres, redis = request.getfixturevalue("postgres"), request.getfixturevalue("redis")
        env |= {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
    return env


@pytest.fixture
async def start_fake_pods():
    """`await start_fake_pods(n, platform=, step_seconds=)` gives pods that last for the test."""
    from tests.fakes.pods import serve_fake_pods

    async with AsyncExitStack() as stack:
        yield lambda n=1, **options: stack.enter_async_context(serve_fake_pods(n, **options))


@pytest.fixture
async def start_gateway(storage, start_fake_pods):
    """`await start_gateway(env=, **fields)`. A second call gives a second replica; `await it.close()` stops one."""
    async with AsyncExitStack() as gateways:

        async def start(env=None, **fields):
            own = await gateways.enter_async_context(AsyncExitStack())
            gateway = await own.enter_async_context(serve_gateway(storage | (env or {}), **fields))
            gateway.close = own.aclose
            return gateway

        yield start
