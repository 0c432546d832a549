"""A browser that fails a test for any error or breach of the page's policy, and a gateway with stand-in pods."""

from dataclasses import dataclass
from importlib import import_module

import pytest
from playwright.async_api import expect

from gateway.auth.users import create_first_admin_link
from tapproof.demo.on_demand import shops_on_demand
from tests.fakes.models.endpoint import serve_model
from tests.fakes.models.honest import honest
from tests.fakes.pods import serve_fake_pods
from tests.gateway.dashboard.people import EMAIL, PASSWORD
from tests.support.gateway_server import serve_gateway

PATIENCE_MS = 120_000


@dataclass
class Stage:
    gateway: object
    pods: list  # Two browsers, and then a phone.
    model: object
    cookies: list  # The admin's.

    @property
    def url(self):
        return self.gateway.url

    async def ended(self, *steps, **options):
        """The id of a session that has run these steps."""
        await self.gateway.result(number := await self.gateway.submit(*steps, **options))
        return f"S{number}"


@pytest.fixture(scope="module", autouse=True)
def _patience():
    expect.set_options(timeout=PATIENCE_MS)
    yield
    expect.set_options(timeout=None)


@pytest.fixture(scope="module")
async def stage(tmp_path_factory):
    import_module("skills.llm.client")  # It is slow to load, which must not count against a page.
    with serve_model(honest) as model, shops_on_demand() as demo:
        env = {"TAPPROOF_HOME": str(tmp_path_factory.mktemp("home")), **model.environ}
        async with (
            serve_fake_pods(2) as browsers,
            serve_fake_pods(1, "android") as phones,
            serve_gateway(env, demo, browser_profiles=("pixel-7", "iphone-15")) as gateway,
        ):
            for pod in (*browsers, *phones):
                await gateway.add_pod(pod, platform=pod.platform, has_model=True)
            token = (await create_first_admin_link(gateway.ctx)).partition("#token=")[2]
            answer = await gateway.http.post(
                "/api/auth/setup", json={"token": token, "email": EMAIL, "password": PASSWORD}
            )
            cookies = [{"name": name, "value": value, "url": gateway.url} for name, value in answer.cookies.items()]
            gateway.http.cookies.clear()
            yield Stage(gateway, [*browsers, *phones], model, cookies)


@pytest.fixture
async def browse(plain_chromium):
    """`await browse(where)` gives a blank page, signed in as the admin. It may be refused with `statuses`."""
    contexts, trouble = [], []

    async def browse(where, *statuses, signed_in=True, **options):
        size = {"width": 1280, "height": 900}
        context = await plain_chromium.new_context(
            base_url=where.url, viewport=size, reduced_motion="reduce", **options
        )
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        await context.add_cookies(where.cookies if signed_in else [])
        page = await context.new_page()
        foreseen = tuple(f"Failed to load resource: the server responded with a status of {one}" for one in statuses)

        def hear(message):
            if "closed before the connection is established" in message.text:
                return  # A session may end while its live screen is still connecting.
            if message.type in ("error", "warning") and not message.text.startswith(foreseen):
                trouble.append(message.text)

        page.on("console", hear)
        page.on("pageerror", trouble.append)
        page.on(
            "request", lambda asked: asked.url.startswith((where.url, "data:", "blob:")) or trouble.append(asked.url)
        )
        return page

    yield browse
    seen = list(trouble)
    for context in contexts:
        await context.close()
    assert seen == []
