"""Carries out the Maestro commands that change or check the device around the app."""

import asyncio
import math
from itertools import pairwise
from pathlib import PurePath
from time import monotonic
from typing import assert_never

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.trace import StepTrace
from formats.maestro.values import is_granted, read_orientation, read_place
from protocol import actions
from protocol.errors import AppFault, BadInput
from protocol.maestro_steps import (
    MaestroAddMedia,
    MaestroAssertDarkMode,
    MaestroDeviceCommand,
    MaestroKillApp,
    MaestroPermissions,
    MaestroSetMode,
    MaestroSetOrientation,
    MaestroSetPermissions,
    MaestroTravel,
)
from protocol.result import Evidence

STOPS_PER_LEG = 50
# Maestro converts degrees to radians twice, so flows are tuned to a journey 57 times quicker than their speed says.
METRES_PER_DEGREE = 6_371_000 * math.radians(math.radians(1))


async def set_permissions(session: DeviceSession, permissions: MaestroPermissions, app: str | None) -> None:
    """`all` comes first, so that the others are exceptions to it."""
    ordered = sorted(permissions, key=lambda pair: pair[0] != "all")
    granted = tuple((name, is_granted(state, session.info.platform)) for name, state in ordered)
    await session.perform(actions.SetPermissions(granted, app))


async def _travel(session: DeviceSession, command: MaestroTravel) -> None:
    places = [read_place(point) for point in command.points]
    await session.perform(actions.SetLocation(*places[0]))
    for start, end in pairwise(places):
        seconds = math.dist(start, end) * METRES_PER_DEGREE / command.speed
        began = monotonic()
        for stop in range(1, STOPS_PER_LEG + 1):
            share = stop / STOPS_PER_LEG
            latitude, longitude = (one + (other - one) * share for one, other in zip(start, end, strict=True))
            await session.perform(actions.SetLocation(latitude, longitude))
            await asyncio.sleep(began + seconds * share - monotonic())


async def _assert_dark_mode(session: DeviceSession, dark: bool, trace: StepTrace) -> None:
    wanted, other = ("dark", "light") if dark else ("light", "dark")
    is_dark = await session.is_on("dark")
    trace.proof = "proved"
    if is_dark != dark:
        raise AppFault(f"Expected the device to be in {wanted} mode, but it is in {other} mode.")
    trace.evidence = (Evidence(text=f"The device is in {wanted} mode"),)


async def run_device_command(session: DeviceSession, command: MaestroDeviceCommand, trace: StepTrace) -> None:
    match command:
        case MaestroKillApp():
            await session.perform(actions.KillApp(command.app))
        case MaestroSetPermissions():
            await set_permissions(session, command.permissions, command.app)
        case MaestroSetOrientation():
            await session.perform(read_orientation(command.orientation))
        case MaestroSetMode():
            on = not await session.is_on(command.mode) if command.on is None else command.on
            await session.perform(actions.SetMode(command.mode, on))
        case MaestroAssertDarkMode():
            await _assert_dark_mode(session, command.dark, trace)
        case MaestroTravel():
            await _travel(session, command)
        case MaestroAddMedia():
            for file in command.files:
                if file not in session.files:
                    raise BadInput(f"The file {file} was not sent with this run.", "Run the flow with `tapproof run`.")
                await session.perform(actions.AddMedia(session.files[file], PurePath(file).name))
        case _:
            assert_never(command)
