"""A hundred Pods at once. The loop that keeps their number is the test's own, and acts only when the watch wakes it."""

import asyncio
import itertools

import pytest

from fleet.provisioner import WEB, Kind
from tests.fleet.contract import names, order
from tests.fleet.kubernetes.kubelet import SECRETS, eventually

pytestmark = pytest.mark.full


async def test_a_pool_goes_from_0_to_100_to_0_while_pods_are_deleted(make, farm, kubelet):
    provisioner, kinds, ordered = make(), itertools.cycle([WEB, Kind("android", "pixel-6")]), []

    async def settle(size):
        while True:
            pods = await provisioner.pods()
            kept = [pod for pod in pods if pod.phase != "gone"][:size]
            if len(pods) == size and all(pod.phase == "running" for pod in pods):
                return pods
            wanted = [order(next(kinds)) for _ in range(size - len(kept))]
            ordered.extend(one.name for one in wanted)
            await asyncio.gather(*(provisioner.end(pod.name) for pod in pods if pod not in kept))
            await asyncio.gather(*map(provisioner.start, wanted))
            await provisioner.changed()

    async def run_pods():
        while True:
            await kubelet.run_all(farm)
            await asyncio.sleep(0.5)

    async def take_away(pods):
        """Outright, with grace, and as a drain does."""
        for number, pod in enumerate(pods):
            await (
                kubelet.delete(farm, pod.name, grace=30 * (number % 2)) if number % 3 else kubelet.evict(farm, pod.name)
            )
        return {pod.name for pod in pods}

    async with asyncio.TaskGroup() as group:
        running = group.create_task(run_pods())
        half = await settle(50)
        growing = group.create_task(settle(100))
        lost = await take_away(half[:10])
        await growing
        lost |= await take_away((await settle(100))[:10])
        full = await settle(100)
        assert {pod.name for pod in full} == set(ordered) - lost
        assert len(ordered) == 120  # One for each that was lost, and none for nothing.
        assert len({pod.url for pod in full}) == len(await kubelet.listed(farm)) == 100
        await settle(50)
        await take_away((await provisioner.pods())[:6])
        await settle(0)
        running.cancel()

    async def nothing_is_left():
        return not (await kubelet.listed(farm) or await kubelet.listed(farm, SECRETS) or await names(provisioner))

    await eventually(nothing_is_left)
