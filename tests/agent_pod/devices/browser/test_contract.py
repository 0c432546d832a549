import pytest

from tests.agent_pod.devices.contract import DeviceContract


class TestBrowser(DeviceContract):
    @pytest.fixture
    def host(self, browser_host):
        return browser_host

    @pytest.fixture
    def target(self, contract_url):
        return {"url": contract_url}
