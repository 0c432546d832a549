import asyncio
import socket
import subprocess
import sys

import pytest

from agent_pod.devices.android.adb_server import AdbServer as AdbClient
from agent_pod.devices.android.host import AndroidHost
from agent_pod.devices.android.u2_driver import FRESH_CAPTURE_SECONDS
from protocol.actions import Tap
from protocol.device import DeviceSetup
from protocol.errors import BadInput, DeviceError
from tests.agent_pod.devices.android.scene import PACKAGE, find, named, seen, tap, texts
from tests.fakes.phone.adb_server import AdbServer
from tests.fakes.phone.phone import Phone

SETUP = DeviceSetup(platform="android")


async def list_devices(environ):
    return await AdbClient.from_environ(environ).devices()


async def use(serial, environ):
    host = AndroidHost(serial, {**environ, "ANDROID_FAST_PATH": "0"})
    try:
        async with host.prepare(SETUP) as device:
            return device.info
    finally:
        await host.aclose()


@pytest.fixture
def closed_port():
    with socket.socket() as held:  # Bound but not listening, so that it is ours and refuses.
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


async def test_with_no_serial_the_only_device_is_used_and_none_or_several_are_explained(chromium):
    with AdbServer() as adb:
        with pytest.raises(DeviceError, match=r"No device is attached.*USB debugging"):
            await use(None, adb.env)
        with Phone(adb, chromium) as one:
            assert "Android 14" in (await use(None, adb.env)).name
            with pytest.raises(DeviceError, match=f"emulator-1 is not attached.*{one.serial}"):
                await use("emulator-1", adb.env)
            with Phone(adb, chromium) as two, pytest.raises(DeviceError, match=f"Several.*{two.serial}.*--device"):
                await use(None, adb.env)


async def test_a_network_serial_is_connected_to(phone, adb_server, closed_port):
    adb_server.run("disconnect", phone.serial)
    assert (await use(phone.serial, adb_server.env)).platform == "android"
    with pytest.raises(DeviceError, match=r"cannot be reached.*wireless debugging"):
        await use(f"127.0.0.1:{closed_port}", adb_server.env)


@pytest.mark.parametrize(("state", "remedy"), [("unauthorized", "Allow USB debugging"), ("offline", "adb reconnect")])
async def test_a_device_that_is_not_ready_gets_its_remedy(phone, adb_server, state, remedy):
    phone.fault(state)
    [listed] = [device for device in await list_devices(adb_server.env) if device.serial == phone.serial]
    assert listed.state == state and remedy in listed.remedy
    with pytest.raises(DeviceError, match=f"{state}.*{remedy}"):
        await use(phone.serial, adb_server.env)


@pytest.mark.parametrize("environ", [{"ANDROID_ADB_SERVER_PORT": "adb"}, {"ANDROID_ADB_SERVER_ADDRESS": "tcp:h:5037"}])
async def test_a_malformed_server_setting_is_named(environ):
    with pytest.raises(BadInput, match=next(iter(environ))):
        await list_devices(environ)


@pytest.mark.slow
async def test_a_missing_local_server_is_started_on_the_port_asked_for_and_no_other(closed_port, tmp_path, monkeypatch):
    adb = tmp_path / "adb"
    adb.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\n')
    adb.chmod(0o755)
    monkeypatch.setenv("ADBUTILS_ADB_PATH", str(adb))
    with pytest.raises(DeviceError, match=f"127.0.0.1:{closed_port} cannot be reached"):
        await list_devices({"ANDROID_ADB_SERVER_PORT": str(closed_port)})
    assert (tmp_path / "calls").read_text() == f"-P {closed_port} start-server\n"


async def test_the_screen_is_woken_and_a_pin_lock_named(phone, adb_server):
    phone.fault("asleep")
    phone.fault("swipe_lock")
    await use(phone.serial, adb_server.env)
    assert phone.awake and not phone.locked
    phone.fault("pin_lock")
    with pytest.raises(DeviceError, match="locked with a PIN"):
        await use(phone.serial, adb_server.env)


async def test_a_serial_is_locked_against_other_processes_until_the_host_closes(phone, adb_server, host_for):
    host = host_for(phone, fast=False)
    async with host.prepare(SETUP):
        pass
    script = (
        "import asyncio; from agent_pod.devices.android.host import AndroidHost\n"
        "from protocol.device import DeviceSetup\n"
        f"asyncio.run(AndroidHost({phone.serial!r}, {adb_server.env!r}).prepare(DeviceSetup()).__aenter__())"
    )
    other = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)  # noqa: ASYNC221
    assert "in use by another Tapproof run" in other.stderr
    await host.aclose()
    assert await use(phone.serial, adb_server.env)


async def test_a_short_drop_is_ridden_out_and_a_crash_during_it_is_not_missed(phone, launch, fast):
    device = await launch(phone, fast)
    add = await find(device, "Add")
    await asyncio.sleep(FRESH_CAPTURE_SECONDS)  # Sooner, the tap is sent at once, and a drop falls within it.
    phone.drop(0.5)
    await device.perform(Tap(add.point))
    await seen(device, lambda screen: named(screen, "Count 1"))
    phone.drop(0.5)
    phone.crash(PACKAGE)
    assert len(texts((await device.drain()).notices, "crash")) == 1


async def test_a_tap_that_may_have_arrived_is_not_sent_again(phone, launch, fast):
    device = await launch(phone, fast)
    phone.fault("drop_after_tap")
    with pytest.raises(DeviceError, match="may or may not have arrived") as failure:
        await tap(device, "Add")
    await find(device, "Count 1")
    assert failure.value.cause == "device_lost" and len(phone.taps) == 1


async def test_an_unplugged_device_is_lost_and_cannot_be_drained_into_a_pass(phone, launch):
    device = await launch(phone)
    phone.unplug()
    for request in (device.observe, device.drain):
        with pytest.raises(DeviceError, match="is lost") as failure:
            await request()
        assert failure.value.cause == "device_lost"


async def test_a_phone_that_forbids_touches_gets_its_remedy(phone, launch, fast):
    device = await launch(phone, fast)
    phone.fault("no_injection")
    with pytest.raises(DeviceError, match=r"USB debugging \(Security settings\)"):
        await tap(device, "Add")


async def test_a_tap_that_android_dropped_is_an_error(phone, launch):
    device = await launch(phone)
    phone.fault("dropped_taps")
    with pytest.raises(DeviceError, match="refused the touch"):
        await tap(device, "Add")


async def test_a_log_that_has_gone_silent_cannot_be_drained_into_a_pass(phone, launch):
    device = await launch(phone)
    phone.fault("log_off")
    with pytest.raises(DeviceError, match="a crash of the app would go unseen"):
        await device.drain()
