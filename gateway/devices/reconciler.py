"""The leader's loop. A round waits only for the database: all that asks a pod or a provisioner is an errand."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import NoReturn

from fleet.life import Standing, next_for
from fleet.lookout import Lookout
from fleet.provisioner import Order, Provisioner, Room, Seen
from gateway.devices import booting, changes
from gateway.devices.demand import size_pool
from gateway.devices.health import Health
from gateway.devices.survey import Survey, boots_as
from gateway.farm import Farm
from gateway.loops import AFTER_FAULT_SECONDS, running, surviving
from gateway.store.bus import FLEET, Wake
from gateway.store.tables.devices import DeviceRow
from protocol.errors import Busy, DeviceError

LONGEST_REST = 0.25
BETWEEN_LOOKS = 0.02
_NO_PROVISIONER = "This gateway has no provisioner that could run its pod."


class Reconciler:
    def __init__(self, farm: Farm, children: Provisioner | None) -> None:
        """`children` serves attached phones. It may be the farm's own provisioner."""
        self._farm, self._health, self._wake = farm, Health(farm), Wake()
        pool = Lookout(farm.provisioner) if farm.provisioner else None
        adb = pool if children is farm.provisioner else Lookout(children) if children else None
        self._lookouts: Mapping[str, Lookout] = {name: one for name, one in (("pool", pool), ("adb", adb)) if one}
        self._errands: dict[str, asyncio.Task[None]] = {}
        self._rooms: Sequence[Room] = ()

    async def run(self) -> NoReturn:
        try:
            with self._farm.bus.listen(FLEET) as self._wake:
                async with running(*map(self._watch, set(self._lookouts.values()))):
                    while True:
                        began, pause = monotonic(), self._farm.settings.poll_seconds / 5
                        with surviving("Minding the fleet"):
                            await self._round()
                        # However fast sessions come, rounds take at most a third of the time.
                        await asyncio.sleep(min(2 * (monotonic() - began), LONGEST_REST))
                        await self._wake.within(pause)
        finally:
            for errand in self._errands.values():
                errand.cancel()
            await asyncio.gather(*self._errands.values(), return_exceptions=True)

    async def _watch(self, lookout: Lookout) -> NoReturn:
        while True:
            pause: float = AFTER_FAULT_SECONDS
            with surviving("Listing pods"):
                await lookout.look()
                if lookout is self._lookouts.get("pool"):
                    self._rooms = await lookout.provisioner.rooms()
                self._wake.set()
                await lookout.news(self._farm.settings.poll_seconds)
                pause = BETWEEN_LOOKS
            await asyncio.sleep(pause)

    async def _round(self) -> None:
        survey = await Survey.take(self._farm)
        self._health.keep_only({device.id for device in survey.devices})
        wanted = {device.pod for device in survey.devices if device.pod}
        for lookout in set(self._lookouts.values()):
            for name in lookout.strays(wanted):
                self._send(f"Ending {name}", partial(self._end, lookout, name))
        for device in survey.devices:
            await self._mind(survey, device, wanted)
        await size_pool(survey, self._rooms_promised(survey))

    def _rooms_promised(self, survey: Survey) -> list[Room]:
        """With the places of pods that the provisioner has not shown yet."""
        pool = self._lookouts.get("pool")
        unseen = [
            one for one in survey.pooled if one.state == "booting" and not (pool and one.pod and pool.sighting(one.pod))
        ]
        return [
            replace(room, used=room.used + sum(one.platform in room.platforms for one in unseen))
            for room in self._rooms
        ]

    async def _mind(self, survey: Survey, device: DeviceRow, wanted: set[str]) -> None:
        farm, lookout, seen = self._farm, self._lookouts.get(device.origin), None
        if device.pod:
            seen = lookout.sighting(device.pod) if lookout else Seen(device.pod, "gone", fault=_NO_PROVISIONER)
        standing = Standing(
            state=device.state,
            pod="foreign"
            if device.origin == "external"
            else seen.phase
            if seen
            else "unknown"
            if device.pod
            else "none",
            held=device.held,
            kept=device.kept,
            pending=device.pending,
            overdue=bool(lookout and survey.now - device.launched_at > lookout.provisioner.boot_seconds),
            outdated=device.settings != survey.digest and not device.maintenance,
            backing_off=survey.backing_off(boots_as(device)),
        )
        pod = device.pod or f"device {device.id}"
        match next_for(standing):
            case "launch":
                await self._launch(survey, device, wanted)
            case "greet" if seen and seen.url:
                self._send(f"Greeting {pod}", partial(self._health.greet, device, seen.url))
            case "check" if self._health.due(device):
                self._send(f"Checking {pod}", partial(self._health.check, device))
            case "time_out" if lookout:
                self._send(f"Giving up {pod}", partial(self._time_out, lookout.provisioner, device))
            case "fail" if seen:
                self._send(f"Giving up {pod}", partial(booting.fail, farm, device, seen.fault or "The pod has ended."))
            case "bury" if seen:
                await changes.bury(farm, device, seen.fault or "The pod has ended.")
            case "reboot":
                await changes.move(farm, device, "booting")
            case "retire":
                await changes.retire(farm, device)
            case "remove":
                await changes.remove(farm, device)
            case None if device.state == "booting" and seen and seen.fault != device.fault:
                await changes.explain(farm, device, seen.fault)

    async def _launch(self, survey: Survey, device: DeviceRow, wanted: set[str]) -> None:
        if (lookout := self._lookouts.get(device.origin)) is None:
            await booting.fail(self._farm, device, _NO_PROVISIONER)
            return
        alike = {name for name in lookout.names if name.startswith(device.origin)}
        if device.origin == "adb":  # The phone's last pod may still be putting its settings back.
            crowded = bool(alike & lookout.strays(wanted))
        else:  # Pods that are being ended still take up room.
            full = any(device.platform in room.platforms and room.used >= room.total for room in self._rooms)
            crowded = len(alike) >= max(survey.most, sum(one.kept for one in survey.pooled))
            crowded |= full and bool(lookout.strays(wanted) or any(one.state == "spent" for one in survey.pooled))
        if crowded or not lookout.asked:
            return
        if written := await booting.write_order(survey, device, single_use=lookout.provisioner.single_use):
            lookout.expect(name := written[1].name)
            wanted.add(name)
            self._send(f"Starting {name}", partial(self._start, lookout, *written))

    async def _start(self, lookout: Lookout, device: DeviceRow, order: Order) -> None:
        try:
            await lookout.start(order)
        except Busy as error:
            await booting.fail(self._farm, device, error.message, wait=self._farm.settings.poll_seconds)
        except DeviceError as error:
            await booting.fail(self._farm, device, str(error))

    async def _time_out(self, provisioner: Provisioner, device: DeviceRow) -> None:
        words = ""
        with surviving("Reading a pod's log"):
            words = await provisioner.last_words(device.pod or "")
        await booting.fail(self._farm, device, f"It was not ready in {provisioner.boot_seconds:g} s. {words}".strip())

    async def _end(self, lookout: Lookout, name: str) -> None:
        await lookout.end(name)
        self._wake.set()

    def _send(self, what: str, errand: Callable[[], Awaitable[None]]) -> None:
        """Unless it is under way already."""

        async def run() -> None:
            pause: float = AFTER_FAULT_SECONDS
            with surviving(what):
                await errand()
                pause = 0
            await asyncio.sleep(pause)
            del self._errands[what]

        if what not in self._errands:
            self._errands[what] = asyncio.create_task(run())
