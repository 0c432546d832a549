import pytest

from tests.agent_pod.server.callers import COUNTER


@pytest.fixture(scope="session")
def counting(site):
    return site.page(COUNTER)


@pytest.fixture
async def counting_pod(start_pod, counting):
    return await start_pod(url=counting)
