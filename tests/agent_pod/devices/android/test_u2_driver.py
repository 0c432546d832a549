import asyncio

import pytest

from agent_pod.devices.android import screen_reader
from agent_pod.devices.android.u2_driver import FRESH_CAPTURE_SECONDS
from protocol.actions import Launch, OpenUrl, PressKey, Tap
from protocol.device import DeviceSetup
from protocol.errors import DeviceError
from tests.agent_pod.devices.android.scene import MAIN, PACKAGE, find, named, seen, tap, texts, until
from tests.fakes.phone.u2_server import IDLE_SECONDS

SETUP = DeviceSetup(platform="android", app=PACKAGE)


def servers(phone):
    return [command for command in phone.processes if "com.wetest.uia2.Main" in command]


async def test_a_tap_that_settles_at_once_takes_three_round_trips_and_no_process(phone, launch):
    device = await launch(phone)
    add = await find(device, "Add")
    phone.latency = 0.1  # So that requests made side by side overlap.
    trips = []
    while len(trips) < 8 and trips[-1:] != [3]:  # On busy cores, the app does not always settle at once.
        phone.clear_log()
        await device.perform(Tap(add.point))
        await device.observe()
        trips.append(phone.round_trips())
    assert trips[-1] == 3 and phone.commands == []
    assert [request.name for request in phone.requests].count("takeScreenshot") == 1
    assert named(await device.observe(), f"Count {len(trips)}")


@pytest.mark.parametrize("was_read", [True, False])
async def test_a_toast_from_before_a_tap_is_not_taken_for_its_effect(phone, launch, was_read):
    device = await launch(phone)
    add = await find(device, "Add")
    phone.toast("Earlier")
    await (device.observe() if was_read else asyncio.sleep(FRESH_CAPTURE_SECONDS))
    await device.perform(Tap(add.point))
    assert texts((await device.observe()).notices, "toast") == []


async def test_an_app_that_is_slow_to_react_is_waited_for(phone, launch, monkeypatch):
    device = await launch(phone)
    assert screen_reader.REACT_SECONDS > 0.25  # The app's delay, which a loaded machine stretches.
    monkeypatch.setattr(screen_reader, "REACT_SECONDS", 20)
    monkeypatch.setattr(screen_reader, "SETTLE_SECONDS", 20)
    await tap(device, "Slow")
    assert named(await device.observe(), "Late")


@pytest.mark.parametrize("logged", [True, False])
async def test_the_foreground_follows_the_app_from_activity_to_activity_and_out(phone, launch, logged):
    phone.fault("no_resume_events", not logged)
    device = await launch(phone)
    assert (await device.observe()).foreground == MAIN
    await device.perform(OpenUrl("notes://note/1"))
    assert (await device.observe()).foreground == f"{PACKAGE}/{PACKAGE}.NoteActivity"
    phone.clear_log()
    phone.launch(PACKAGE)
    await seen(device, lambda screen: screen.foreground == MAIN)
    assert any("dumpsys" in command for command in phone.commands) != logged
    await device.perform(PressKey("home"))
    assert (await device.observe()).foreground == phone.foreground != MAIN


async def test_the_server_outlives_a_run_and_stops_with_the_host(phone, host_for):
    host = host_for(phone)
    for _ in range(2):
        async with host.prepare(SETUP) as device:
            assert device.info.sees_toasts
        assert len(servers(phone)) == 1
    assert sum("app_process" in command for command in phone.commands) == 1
    await host.aclose()
    await until(lambda: not servers(phone))


@pytest.mark.parametrize("death", [lambda phone: phone.kill_u2(), lambda phone: phone.fault("u2_disconnected")])
async def test_a_dead_server_is_restarted_and_the_gap_in_toasts_admitted(phone, launch, death):
    device = await launch(phone)
    await find(device, "Add")
    death(phone)
    screen = await device.observe()
    assert named(screen, "Add") and "restarted" in texts(screen.notices, "device")[0]
    assert not device.info.sees_toasts
    await tap(device, "Save")
    _, notices = await seen(device, lambda screen: screen.notices)
    assert texts(notices, "toast") == ["Saved"] and device.info.sees_toasts


async def test_a_server_that_cannot_come_back_gives_way_to_the_stock_commands(phone, launch):
    device = await launch(phone)
    add = await find(device, "Add")
    phone.fault("u2_cannot_start")
    phone.kill_u2()
    await asyncio.sleep(FRESH_CAPTURE_SECONDS)
    await device.perform(Tap(add.point))
    _, notices = await seen(device, lambda screen: named(screen, "Count 1"))
    assert len(phone.taps) == 1 and not device.info.sees_toasts
    assert "stock commands" in texts(notices, "device")[0]


async def test_empty_dumps_are_tried_again(phone, launch):
    device = await launch(phone)
    await find(device, "Add")
    phone.fault("u2_empty_dumps")
    assert all([named(await device.observe(), "Add") for _ in range(3)])


async def test_a_rival_automation_client_is_named(phone, host_for, fast):
    phone.fault("rival_client")
    with pytest.raises(DeviceError, match="Another automation client"):
        async with host_for(phone, fast).prepare(SETUP) as device:
            await device.perform(Launch())
            await device.observe()


async def test_connections_that_the_server_closed_in_a_pause_cost_no_tap_and_no_restart(phone, launch):
    device = await launch(phone)
    add = await find(device, "Add")
    await asyncio.sleep(IDLE_SECONDS + 0.2)  # The pause itself is what is tested.
    await device.perform(Tap(add.point))
    _, notices = await seen(device, lambda screen: named(screen, "Count 1"))
    assert notices == [] and len(phone.taps) == 1
