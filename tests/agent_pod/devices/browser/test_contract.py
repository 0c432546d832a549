import pytest

from agent_pod.devices.browser.host import BrowserHost
from tests.agent_pod.devices.contract import DeviceContract
from tests.support.browser import full_browser


@pytest.fixture(scope="module")
async def full_browser_host():
    """Full Chromium draws its frames by itself, and gives a frame of another site a process of its own."""
    if not (path := full_browser()):
        pytest.skip("Only the headless shell is installed.")
    host = BrowserHost({"BROWSER_PATH": path})
    yield host
    await host.aclose()


@pytest.mark.slow
class TestBrowser(DeviceContract):
    @pytest.fixture
    def host(self, browser_host):
        return browser_host

    @pytest.fixture
    def target(self, contract_url):
        return {"url": contract_url}


class TestFullBrowser(TestBrowser):
    @pytest.fixture
    def host(self, full_browser_host):
        return full_browser_host
