"""Maestro's commands that change the device, on the virtual phone."""

from dataclasses import replace

import pytest
from PIL import Image

from tests.agent_pod.devices.android.scene import APP, CAMERA, PACKAGE
from tests.fakes.models.endpoint import by_role, in_turn, serve_model
from tests.fakes.models.honest import honest
from tests.fakes.phone.apps import App
from tests.tapproof.flows import tapproof

LOCATION = "android.permission.ACCESS_FINE_LOCATION"
NOTES = replace(APP, permissions=(*APP.permissions, LOCATION, "android.permission.MANAGE_EXTERNAL_STORAGE"))
OTHER = App("dev.example.other", html="<p>Other app", permissions=(CAMERA,))


@pytest.fixture
def run(tmp_path, adb_server):
    async def run(phone, commands, **environ):
        header = f"appId: {PACKAGE}\n---\n"
        (tmp_path / "flow.yaml").write_text(header + commands)
        _, output = await tapproof(tmp_path, "run", "flow.yaml", ADB_SERIAL=phone.serial, **adb_server.env, **environ)
        return output["runs"][0]

    return run


def ran(phone, *words):
    return any(list(words) == list(command[: len(words)]) for command in phone.commands)


async def test_each_command_changes_the_phone_and_is_undone_after_the_run(start_phone, run, tmp_path):
    phone = start_phone(apps=[NOTES, OTHER])
    before = phone.settings()
    Image.new("RGB", (9, 9)).save(tmp_path / "my cat.png")
    commands = """
- launchApp: {clearState: true, permissions: {location: allow}}
- startRecording: tour
- takeScreenshot: {path: count, cropOn: {id: count}}
- assertScreenshot: {path: count, cropOn: {id: count}, thresholdPercentage: 100}
- extractTextWithAI: the count
- assertVisible: ${aiOutput}
- stopRecording
- addMedia: [my cat.png]
- travel: {points: ["52, 13", "52.5, 13.5"], speed: 100000}
- setOrientation: LANDSCAPE_RIGHT
- setOrientation: PORTRAIT
- toggleDarkMode
- assertDarkMode
- setAirplaneMode: disabled
- setAirplaneMode: enabled
- toggleAirplaneMode
- pressKey: Remote Button A
- tapOn: Add
- killApp
- launchApp: {stopApp: false, permissions: {}}
- assertVisible: Count 0
- tapOn: Add
- assertScreenshot: {path: count, cropOn: {id: count}, thresholdPercentage: 100, label: changed, optional: true}
"""
    with serve_model(by_role(honest, extractor=in_turn({"extracted_text": "Count 0"}))) as model:
        result = await run(phone, commands, **model.environ)
    unpassed = [(step["text"], step["status"]) for step in result["steps"] if step["status"] != "passed"]
    assert unpassed == [("changed", "skipped")], result["summary"]
    assert result["files"] == ["takeScreenshot/count.png", "startRecording/tour.mp4"]
    assert phone.grants(PACKAGE) & {CAMERA, LOCATION} == {LOCATION}
    assert ran(phone, "am", "kill", PACKAGE)
    assert ran(phone, "settings", "put", "system", "user_rotation", "3")
    assert ran(phone, "cmd", "connectivity", "airplane-mode", "enable")
    assert ran(
        phone,
        "cmd",
        "location",
        "providers",
        "set-test-provider-location",
        "gps",
        "--location",
        "52.2500000,13.2500000",
    )
    assert 96 in phone.keys
    assert (phone.settings(), phone.gallery) == (before, set())


@pytest.mark.full
async def test_permissions_and_other_apps(start_phone, run, site):
    phone = start_phone(apps=[NOTES, OTHER])
    commands = f"""
- launchApp
- setPermissions: {{permissions: {{camera: "${{'de' + 'ny'}}", android.permission.MANAGE_EXTERNAL_STORAGE: deny}}}}
- clearState: not.installed
- launchApp: {{appId: {OTHER.package}, clearState: true}}
- assertVisible: Other app
- openLink: {{link: "{site.page("<p>A web page")}", browser: true}}
- assertVisible: A web page
- assertVisible: {{css: p}}
"""
    result = await run(phone, commands)
    assert (result["cause"], result["steps"][-2]["status"]) == ("unsupported", "passed"), result["summary"]
    assert phone.grants(PACKAGE) & {CAMERA, LOCATION} == {LOCATION}
    assert ran(phone, "pm", "grant", OTHER.package, CAMERA)
    assert CAMERA not in phone.grants(OTHER.package)
    assert ran(phone, "pm", "clear", OTHER.package)
    assert "MANAGE_EXTERNAL_STORAGE: deny" in phone.shell(f"appops get {PACKAGE}")
