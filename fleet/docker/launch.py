"""Making a pod's containers, and removing them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from docker import DockerClient
from docker.errors import APIError, ImageNotFound, NotFound
from docker.models.containers import Container

from fleet.docker.engine import explanation
from fleet.docker.kernel import Kernel
from fleet.docker.parts import Listed, Parts
from fleet.docker.settings import DockerSettings
from fleet.phones import Phone
from fleet.provisioner import Order
from protocol.errors import Busy, DeviceError

RETRY_SECONDS = 15
DOCTOR = "Run `tapproof doctor --only docker` on the host."
_FULL = {
    "(ports are|port is already) allocated|address already in use": "Every port for adb is taken.",
    "non-overlapping|fully subnetted": "Docker has no address range left for a phone's network.",
}


def slots(settings: DockerSettings, kernel: Kernel) -> int | None:
    """None if devices need none."""
    if kernel.has_binderfs:
        return None
    return kernel.binder_slots if settings.binder_slots is None else settings.binder_slots


def listed(client: DockerClient, filters: dict[str, Any] | None = None) -> list[Listed]:
    return [Listed(row) for row in client.api.containers(all=True, filters=filters)]


@dataclass(frozen=True)
class Launch:
    client: DockerClient
    settings: DockerSettings
    kernel: Kernel
    parts: Parts

    def start(self, order: Order, phone: Phone | None) -> None:
        """Whoever makes the agent's container makes the rest, and starts it last. A failure leaves nothing."""
        if phone and slots(self.settings, self.kernel) == 0:
            raise DeviceError("This host has no binder, which Android needs.", DOCTOR)
        self._pull(self.settings.pod_image, "Build Dockerfile.agent under that name, or set POD_IMAGE.")
        if phone:
            self._pull(self.settings.redroid_image, "Check REDROID_IMAGE.")
        if not (agent := self._claim(self.parts.agent(order, self.settings))):
            return
        try:
            if phone:
                self.client.networks.create(self.parts.name, labels=self.parts.labels("network")).connect(agent)
                self._start_on_a_free_port(self._redroid(phone))
            agent.start()
        except BaseException as error:
            remove(self.client, self.parts)
            for sign, message in _FULL.items():
                if isinstance(error, APIError) and re.search(sign, explanation(error)):
                    raise Busy(message, RETRY_SECONDS) from error
            raise

    def _redroid(self, phone: Phone) -> Container:
        total = slots(self.settings, self.kernel)
        for slot in [None] if total is None else range(1, total + 1):
            mounts = self.kernel.binder_mounts(slot) if slot else {}
            try:
                if redroid := self._claim(self.parts.redroid(phone, self.settings, slot, mounts)):
                    return redroid
            except APIError as error:
                if "source path does not exist" in explanation(error):
                    raise DeviceError(f"The devices of binder slot {slot} are missing.", DOCTOR) from error
                raise
        raise Busy("Every binder slot is taken.", RETRY_SECONDS)

    def _start_on_a_free_port(self, redroid: Container) -> None:
        """An older engine gives up at a port that another program holds, but offers the next one when asked again."""
        for _ in self.settings.ports[1:]:
            try:
                return redroid.start()
            except APIError as error:
                if "address already in use" not in explanation(error):
                    raise
        return redroid.start()

    def _claim(self, options: Mapping[str, Any]) -> Container | None:
        """None if the name is taken."""
        try:
            return self.client.containers.create(**options)
        except APIError as error:
            if error.status_code == 409:
                return None
            raise

    def _pull(self, image: str, remedy: str) -> None:
        with suppress(ImageNotFound):
            self.client.images.get(image)
            return
        try:
            self.client.images.pull(image)
        except APIError as error:
            raise DeviceError(f"The image {image} cannot be pulled: {explanation(error)}.", remedy) from error


def remove(client: DockerClient, parts: Parts) -> None:
    """By label, so that a stranger's container of the same name is never touched."""
    for container in listed(client, parts.filters):
        with suppress(NotFound):
            try:
                client.api.remove_container(container.id, v=True, force=True)
            except APIError as error:
                if "already in progress" not in explanation(error):
                    raise
                client.api.wait(container.id, timeout=60, condition="removed")
    for network in client.api.networks(filters=parts.filters):
        with suppress(NotFound):
            client.api.remove_network(network["Id"])
