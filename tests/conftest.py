import gc
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

from agent_pod.devices.browser.discovery import find_browser
from agent_pod.devices.browser.host import BrowserHost
from agent_pod.devices.browser.switches import DISABLED_FEATURES
from agent_pod.runner.execution import RunEnvironment
from agent_pod.runner.local_runner import LocalRunner
from protocol.errors import DeviceError
from tapproof.demo.server import serve_shop
from tests.fakes.memory.device import MemoryHost
from tests.support.browser import full_browser
from tests.support.runs import finish, spec_of
from tests.support.site import serve_site

pytest_plugins = [
    "pytester",
    "tests.support.tiers",
    "tests.support.measuring",
    "tests.support.signal_guard",
    "tests.fakes.phone.fixtures",
    "tests.support.pod_server",
    "tests.support.databases",
    "tests.support.gateway_server",
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full-browser", action="store_true", help="use full Chromium, which draws no frames on demand")


def pytest_configure(config):
    """Choose one browser for the tests, the fake phones and the commands."""
    full = {"BROWSER_PATH": full_browser() or ""} if config.getoption("full_browser") else {}
    with suppress(DeviceError):
        os.environ["BROWSER_PATH"] = find_browser({**os.environ, **full})


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Imported modules last for the whole run, so the garbage collector need not scan them again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session")
def site():
    with serve_site() as site:
        yield site


@pytest.fixture(scope="session")
def shop():
    """The address of the demo shop, with no defect switched on."""
    with serve_shop() as url:
        yield url


@pytest.fixture(scope="session")
async def browser_host():
    host = BrowserHost(os.environ)
    yield host
    await host.aclose()


@pytest.fixture(scope="session")
async def plain_chromium():
    """Driven by Playwright alone, so that these tests do not rest on our own device."""
    from playwright.async_api import async_playwright

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=os.environ["BROWSER_PATH"], args=[DISABLED_FEATURES])
        yield browser
        await browser.close()


@pytest.fixture(scope="session")
def memory_host():
    """The in-memory device's host. Use it wherever a test is not about what a browser or a phone does."""
    return MemoryHost()


@pytest.fixture
def make_runner_on(tmp_path):
    """`make_runner_on(host, models=None)` gives a runner that keeps its files in `tmp_path / "runs"`."""

    def make(host, models=None):
        return LocalRunner(tmp_path / "runs", RunEnvironment(lambda _: host, lambda blob: Path(blob.name), models))

    return make


@pytest.fixture
def make_runner(make_runner_on, browser_host):
    """`make_runner(models=None)` gives a runner on the shared browser."""
    return lambda models=None, host=browser_host: make_runner_on(host, models)


@pytest.fixture
def make_memory_runner(make_runner_on, memory_host):
    """`make_memory_runner(models=None)` gives a runner on the in-memory device."""
    return partial(make_runner_on, memory_host)


@pytest.fixture
def run_page(make_runner, site):
    """Runs steps on HTML in the browser. Pass a short `wait` where a step is meant to fail."""

    async def run(html, *steps, wait=15, secrets=None, models=None, **options):
        spec = spec_of(site.page(html), *steps, step_timeout=wait, secrets=tuple(secrets or ()), **options)
        return await finish(make_runner(models), spec, secrets)

    return run
