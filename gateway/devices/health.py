"""Asking idle pods how they are."""

import asyncio
from collections.abc import Collection
from time import monotonic

from fleet.pod_client import PodClient
from gateway.devices.booting import welcome
from gateway.devices.changes import move
from gateway.farm import Farm
from gateway.store.tables.devices import DeviceRow
from protocol.claim import About
from protocol.errors import TapproofError

GREET_SECONDS = 0.1


def family(platform: str) -> str:
    """A pod for Android drives a phone or a TV, and cannot tell which."""
    return platform.removesuffix("-tv")


def complaint(about: About, platform: str) -> str:
    """Empty if the pod can take a session."""
    if family(about.platform) != family(platform):
        return f"The pod now serves {about.platform}, not {platform}. Remove the device, and register it again."
    unfit = {"no_device": about.fault or "The pod has lost its device.", "draining": "The pod is shutting down."}
    return unfit.get(about.status, "")


class Health:
    """What it remembers only spaces the checks, so a new leader can begin with nothing."""

    def __init__(self, farm: Farm) -> None:
        self._farm = farm
        self._checked: dict[int, float] = {}
        self._sick: dict[int, tuple[tuple[str | None, int], float]] = {}

    def due(self, device: DeviceRow) -> bool:
        waited = monotonic() - self._checked.setdefault(device.id, monotonic())
        return device.state == "booting" or waited >= self._farm.settings.poll_seconds

    def keep_only(self, numbers: Collection[int]) -> None:
        self._checked = {number: at for number, at in self._checked.items() if number in numbers}
        self._sick = {number: since for number, since in self._sick.items() if number in numbers}

    async def greet(self, device: DeviceRow, url: str) -> None:
        """For a pod that runs, until it is ready. It gives up now and then, for the deadline to be looked at."""
        pod = PodClient(self._farm.http, url, self._farm.vault.open(device.key))
        began = monotonic()
        while monotonic() - began < self._farm.settings.poll_seconds:
            about, fault = await _ask(pod, device)
            if about and not fault:
                await welcome(self._farm, device, url, about)
                return
            await asyncio.sleep(GREET_SECONDS)

    async def check(self, device: DeviceRow) -> None:
        about, fault = await _ask(self._farm.pod(device), device)
        self._checked[device.id] = monotonic()
        if about and not fault:
            self._sick.pop(device.id, None)
            if device.state != "ready" or (device.name and about.has_model != device.has_model):
                await welcome(self._farm, device, device.url, about)
            return
        spell, since = self._sick.get(device.id, (None, 0))
        if spell != (device.pod, device.fence):
            self._sick[device.id] = (device.pod, device.fence), (since := monotonic())
        # A new pod would not plug a phone back in.
        curable = device.origin == "pool" or (device.origin == "adb" and about is None)
        if curable and monotonic() - since > self._farm.settings.lease_seconds:
            await move(self._farm, device, "spent", fault)
        elif (device.state, device.fault) != ("unhealthy", fault):
            await move(self._farm, device, "unhealthy", fault)


async def _ask(pod: PodClient, device: DeviceRow) -> tuple[About | None, str]:
    try:
        about = await pod.about()
    except TapproofError as error:
        return None, str(error)
    return about, complaint(about, device.platform)
