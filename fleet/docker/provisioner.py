"""A browser pod is one container. An Android pod is redroid and an agent, on a network of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fleet.docker.engine import Changes, Engine
from fleet.docker.kernel import Kernel
from fleet.docker.launch import Launch, listed, remove, slots
from fleet.docker.parts import FARM, Parts
from fleet.docker.settings import DockerSettings
from fleet.docker.sightings import last_words, see
from fleet.phones import Phone
from fleet.provisioner import WEB, Kind, Order, Room, Seen
from protocol.device import Platform
from protocol.errors import DeviceError

_ANDROID: tuple[Platform, ...] = ("android", "android-tv")


class DockerProvisioner:
    """It keeps no record of its own: the engine's labels are the record, for every replica."""

    single_use = True
    boot_seconds = 300.0

    def __init__(self, farm: str, environ: Mapping[str, str], kernel: Kernel | None = None, **fields: Any) -> None:
        """`fields` are those of `DockerSettings`, and beat the environment."""
        self._farm, self._kernel = farm, kernel or Kernel()
        self._settings = replace(DockerSettings.from_env(environ), **fields)
        self._engine = Engine(environ)
        self._changes = Changes(self._engine, f"{FARM}={farm}")

    def kinds(self) -> Sequence[Kind]:
        return [WEB, *(Kind(phone.platform, slug) for slug, phone in self._settings.phones.items())]

    async def rooms(self) -> Sequence[Room]:
        """They are the host's, so what other farms hold counts too."""
        containers, ports = await self._engine.call(listed), self._settings.ports
        taken = {port for container in containers for port in container.published.values() if port in ports}
        rooms = [Room("adb ports", _ANDROID, len(ports), len(taken))]
        if total := slots(self._settings, self._kernel):  # With none, `start` says why, where a full room would wait.
            held = sum(container.slot in range(1, total + 1) for container in containers)
            rooms.append(Room("binder slots", _ANDROID, total, held))
        return rooms

    async def start(self, order: Order) -> None:
        phone, parts = self._phone(order), Parts(self._farm, order.name)
        await self._engine.call(lambda client: Launch(client, self._settings, self._kernel, parts).start(order, phone))

    async def pods(self) -> Sequence[Seen]:
        return await self._engine.call(lambda client: see(client, self._farm, self._settings.network))

    async def changed(self) -> None:
        await self._changes.next()

    async def last_words(self, name: str) -> str:
        filters = Parts(self._farm, name).filters
        return await self._engine.call(lambda client: last_words(client, listed(client, filters)))

    async def end(self, name: str) -> None:
        await self._engine.call(lambda client: remove(client, Parts(self._farm, name)))

    async def aclose(self) -> None:
        self._changes.close()
        self._engine.close()

    def _phone(self, order: Order) -> Phone | None:
        if order.serial:
            raise DeviceError("A container cannot serve an attached device.", "Use PROVISIONER=process.")
        if order.kind not in self.kinds():
            known = ", ".join(map(str, self.kinds()))
            raise DeviceError(f"Docker cannot start a device of the kind {order.kind}.", f"Use one of: {known}.")
        return self._settings.phones.get(order.kind.profile or "")
