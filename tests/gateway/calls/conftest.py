import pytest

from tests.fronts.a2a.conftest import webhook
from tests.people import visit

__all__ = ["visit", "webhook"]


@pytest.fixture
async def replicas(start_gateway):
    return [await start_gateway(), await start_gateway()]


@pytest.fixture
async def pod(replicas, start_standins):
    (pod,) = await start_standins()
    await replicas[0].add_pod(pod)
    return pod


@pytest.fixture
async def member(replicas, visit):
    """The header of a second user, who is even an admin."""
    return (await (await visit(replicas[0], "ada@example.com", "admin")).new_key())[1]
