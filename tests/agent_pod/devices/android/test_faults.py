"""Faults that users of other tools have reported, each reproduced on the virtual phone."""

import io
from dataclasses import replace

import pytest
from PIL import Image

from protocol.actions import DismissKeyboard, Tap, TypeText
from protocol.errors import DeviceError
from tests.agent_pod.devices.android.scene import APP, MAIN, find, named, seen, tap, texts, until


async def test_with_several_displays_the_lit_one_is_captured(start_phone, launch):
    device = await launch(start_phone(apps=[APP], faults=["multi_display"]), fast=False)
    screen, _ = await seen(device, lambda screen: named(screen, "Add"))
    assert Image.open(io.BytesIO(screen.image)).convert("L").getextrema()[1] > 200


async def test_back_is_pressed_only_while_the_keyboard_shows(phone, launch, fast):
    phone.fault("no_keyboard")
    device = await launch(phone, fast)
    await tap(device, "Title")
    await device.perform(DismissKeyboard())
    assert 4 not in phone.keys and phone.foreground == MAIN
    phone.fault("no_keyboard", False)
    await tap(device, "Note")
    await seen(device, lambda screen: screen.keyboard)
    await device.perform(DismissKeyboard())
    await device.perform(DismissKeyboard())
    assert phone.keys.count(4) == 1 and not phone.keyboard_shown and phone.foreground == MAIN


async def test_the_app_s_own_launcher_activity_opens_and_not_leak_canary_s(start_phone, launch):
    phone = start_phone(apps=[APP], faults=["leak_canary"])
    device = await launch(phone)
    assert phone.foreground == (await device.observe()).foreground == MAIN


async def test_a_toast_is_told_once_for_each_action_that_causes_it(phone, launch):
    device = await launch(phone)
    for _ in range(2):
        await tap(device, "Save")
        _, notices = await seen(device, lambda screen: screen.notices)
        assert texts(notices, "toast") == ["Saved"]
        assert (await device.observe()).notices == ()
    add = await find(device, "Add")
    phone.toast("From before")
    await device.perform(Tap(add.point))
    assert (await device.observe()).notices == () and device.info.sees_toasts


async def test_without_a_listener_toasts_are_said_to_be_unobservable(phone, launch):
    phone.fault("u2_cannot_start")
    device = await launch(phone)
    [said] = texts((await device.observe()).notices, "device")
    assert "NoSuchMethodException" in said and "Toasts cannot be seen" in said
    assert not device.info.sees_toasts
    assert (await device.observe()).notices == ()


async def test_accented_text_with_no_route_is_refused_before_the_field_is_touched(phone, launch):
    device = await launch(phone, fast=False)
    await tap(device, "Title")
    await device.perform(TypeText("100%s"))
    with pytest.raises(DeviceError, match="ANDROID_FAST_PATH") as refusal:
        await device.perform(TypeText("Björk", replace=True))
    assert refusal.value.cause == "unsupported" and "Björk" not in str(refusal.value)
    assert phone.evaluate("title.value") == "100%s"


async def test_geometry_follows_each_rotation(phone, launch, fast):
    device = await launch(phone, fast)
    upright = await device.observe()
    for count, (rotation, width) in enumerate([(1, upright.height), (0, upright.width)], 1):
        phone.rotate(rotation)
        screen, _ = await seen(device, lambda screen, width=width: screen.width == width)
        assert Image.open(io.BytesIO(screen.image)).size == (screen.width, screen.height)
        await tap(device, "Add")
        await find(device, f"Count {count}")


async def test_emoji_are_declared_lost(phone, launch):
    screen, _ = await seen(await launch(phone), lambda screen: named(screen, "Hi .."))
    assert screen.loses_emoji


@pytest.mark.parametrize("api", [28, 29, 31, 33, 36])
async def test_the_foreground_is_known_on_each_android_or_else_not_guessed(start_phone, launch, api):
    phone = start_phone(apps=[APP], api=api)
    device = await launch(phone, fast=False)
    assert (await device.observe()).foreground == MAIN
    phone.fault("no_focus")
    assert (await device.observe()).foreground == ""


async def test_a_dump_that_cannot_be_had_is_never_an_old_one(phone, launch):
    device = await launch(phone, fast=False)
    phone.fault("null_root")
    assert named(await device.observe(), "Add")
    phone.fault("never_idle")
    screen = await device.observe()
    assert "never stops moving" in screen.unreadable and screen.elements == () and screen.image


async def test_endless_animation_does_not_block_the_fast_path(phone, launch):
    device = await launch(phone)
    await tap(device, "Spin")
    await until(lambda: phone.evaluate("n") > 0)
    screen = await device.observe()
    assert named(screen, "Add") and screen.image and not screen.unreadable


@pytest.mark.parametrize("fault", ["secure_black", "secure_empty"])
async def test_a_secure_window_is_read_with_no_image(phone, launch, fast, fault):
    device = await launch(phone, fast)
    open_screen, _ = await seen(device, lambda screen: named(screen, "Add"))
    phone.fault(fault)
    screen = await device.observe()
    assert screen.image is None and open_screen.image
    assert named(screen, "Add") and screen.bounds == open_screen.bounds
    assert "FLAG_SECURE" in texts(screen.notices, "device")[0]


async def test_what_the_keyboard_covers_cannot_be_tapped_though_the_dump_lists_it(start_phone, launch, fast):
    low = '<button style="position: absolute; top: 780px">Low</button>'
    device = await launch(start_phone(apps=[replace(APP, html=APP.html + low)]), fast)
    assert (await find(device, "Low")).point
    await tap(device, "Title")
    screen, _ = await seen(device, lambda screen: screen.keyboard)
    assert [element.point for element in screen.elements if element.text == "Low"] == [None]
