"""Pinches, rotation, the network and permissions, on the virtual phone."""

from dataclasses import replace

import pytest

from agent_pod.devices.android import apps, network, u2_driver
from protocol import actions
from protocol.device import DeviceSetup
from protocol.errors import DeviceError
from tests.agent_pod.devices.android.scene import APP, CAMERA, MAIN, PACKAGE, find, named, tap, texts

SETUP = DeviceSetup(platform="android", app=PACKAGE)
TOUCHES = """<script>addEventListener("touchstart", () => { window.began = Date.now() })
addEventListener("touchend", () => { window.held = Date.now() - began })</script>"""


async def refusal(device, action):
    with pytest.raises(DeviceError) as caught:
        await device.perform(action)
    assert caught.value.cause == "unsupported"
    return caught.value.message


async def test_gestures_reach_the_app(start_phone, launch, monkeypatch):
    monkeypatch.setattr(u2_driver, "_MAX_CLICK_MS", 1300)
    phone = start_phone(apps=[replace(APP, html=APP.html + TOUCHES)])
    device = await launch(phone)
    await device.perform(actions.LongPress((await find(device, "Add")).point, seconds=1.6))
    assert phone.evaluate("held") > 1500
    assert "No field" in await refusal(device, actions.SelectAll())
    assert "Chrome" in await refusal(device, actions.Reload())
    await device.perform(actions.Pinch((await device.observe()).bounds, zoom_in=True))
    [(start, end)] = phone.pinches
    assert end > 3 * start
    await tap(device, "Title")
    for action in (actions.TypeText("old"), actions.SelectAll(), actions.PressKey("backspace")):
        await device.perform(action)
    assert phone.evaluate("title.value") == ""


async def test_rotation_network_and_permissions_hold_for_the_run_only(phone, host_for):
    before = phone.settings()
    granted = f"{CAMERA}: granted=true"
    async with host_for(phone).prepare(SETUP) as device:
        await device.perform(actions.Launch())
        await device.observe()
        await device.perform(actions.SetPermission("camera", granted=False))
        screen = await device.observe()
        assert (screen.foreground, screen.away, texts(screen.notices, "crash")) == (MAIN, "", [])
        assert "manifest" in await refusal(device, actions.SetPermission("contacts", granted=True))
        for action in (actions.Rotate("landscape"), actions.SetOnline(False), actions.ClearState(), actions.Launch()):
            await device.perform(action)
        screen = await device.observe()
        assert screen.width > screen.height
        assert "network: none" in phone.shell("dumpsys connectivity")
        assert granted not in phone.shell(f"dumpsys package {PACKAGE}")
    assert phone.settings() == before
    assert granted in phone.shell(f"dumpsys package {PACKAGE}")


async def test_a_permission_that_android_is_asking_for_is_answered(start_phone, launch):
    phone = start_phone(apps=[replace(APP, asks=(CAMERA,))])
    device = await launch(phone, grant_permissions=False)
    await find(device, "While using the app")
    await device.perform(actions.SetPermission("camera", granted=True))
    assert named(await device.observe(), "Add")


async def test_a_page_on_this_machine_is_out_of_reach_while_offline(phone, host_for, site):
    url = site.route(
        "<body><script>document.write('Load ' + (sessionStorage.n = 1 + +(sessionStorage.n ?? 0)))</script>"
    )
    async with host_for(phone).prepare(DeviceSetup(platform="android", url=url)) as device:
        await device.perform(actions.Launch())
        await find(device, "Load 1")
        await device.perform(actions.SetOnline(False))
        assert not phone.reverses
        await device.perform(actions.SetOnline(True))
        await device.perform(actions.Reload())
        await find(device, "Load 2")


async def test_what_cannot_be_done_is_an_error(start_phone, launch, monkeypatch):
    monkeypatch.setattr(network, "OFFLINE_SECONDS", 0)
    device = await launch(start_phone(apps=[APP], api=32, faults=["ethernet"]), fast=False)
    assert "still has a network" in await refusal(device, actions.SetOnline(False))
    assert "Android 13" in await refusal(device, actions.SetPermission("notifications", granted=False))
    assert "one finger" in await refusal(device, actions.Pinch((await device.observe()).bounds, zoom_in=True))


def test_a_phone_that_adb_reaches_over_wifi_is_never_taken_offline():
    serials = ["192.168.1.9:5555", "adb-R5CT-x1._adb-tls-connect._tcp", "emulator-5554", "R5CT", "127.0.0.1:5555"]
    assert list(map(network.may_be_on_wifi, serials)) == [True, True, False, False, False]


async def test_media_is_in_the_gallery_and_a_process_that_survives_is_an_error(
    start_phone, host_for, tmp_path, monkeypatch
):
    monkeypatch.setattr(apps, "_KILL_SECONDS", 1)
    phone = start_phone(apps=[APP], faults=["foreground_service"])
    (tmp_path / "blob").write_bytes(b"picture")
    async with host_for(phone).prepare(SETUP) as device:
        await device.perform(actions.AddMedia(tmp_path / "blob", "it's #1.png"))
        assert phone.gallery == {"/sdcard/Pictures/Tapproof/it's #1.png"}
        await device.perform(actions.Launch())
        with pytest.raises(DeviceError, match="would not kill"):
            await device.perform(actions.KillApp())
