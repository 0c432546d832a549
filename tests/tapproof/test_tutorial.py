"""Follows docs/tutorial.md: it runs the commands as they are written there, and uses the studio by pointer and keys."""

import asyncio
import re
import shlex
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.async_api import expect

from tapproof.demo.server import serve_shop
from tests.fakes.phone.apk import build_apk
from tests.fakes.phone.apps import shop_app
from tests.support.live_frames import scrcpy_settings
from tests.support.studio import fill_the_basket, open_studio
from tests.tapproof.command import tapproof

WEB, ANDROID = (Path(__file__).parents[2] / "docs/tutorial.md").read_text().split("## 6.")
(RECORDED,) = re.findall(r"```yaml\n(.*?)```", WEB, re.S)


def commands(part):
    """Each `tapproof` command, with the exit code that the tutorial promises."""
    lines = (line for block in re.findall(r"```sh\n(.*?)```", part, re.S) for line in block.splitlines())
    return [(shlex.split(line, comments=True)[1:], int("exits with 1" in line)) for line in lines if "tapproof" in line]


async def record(folder, arguments, env):
    async with open_studio(folder, *arguments, **env) as user:
        await user.press("Continue")
        await expect(user.page.locator(".step.passed")).to_have_count(3)
        await user.press("Record")
        await fill_the_basket(user)
        await user.press("Keep in .env")
        await user.run_all()
        await user.save()
    assert (folder / "journeys/first.journey.yaml").read_text().endswith(RECORDED)


async def follow(part, folder, **env):
    with ExitStack() as servers:
        broken_shop = ""
        for (name, *arguments), code in commands(part):
            if name == "studio":
                await record(folder, arguments, env)
            elif name == "demo":  # The port that the tutorial names may be taken here.
                broken_shop = servers.enter_context(serve_shop([arguments[-1]]))
            else:
                arguments = [broken_shop if argument.endswith(":8001/") else argument for argument in arguments]
                done = await asyncio.to_thread(tapproof, folder, name, *arguments, **env)
                assert done.returncode == code, done.stdout + done.stderr
    files = filter(Path.is_file, folder.rglob("*"))
    assert [file.name for file in files if b"correct-horse" in file.read_bytes()] == [".env"]
    assert ".env" in (folder / ".gitignore").read_text().split()


@pytest.mark.slow
async def test_the_web_part(tmp_path):
    await follow(WEB, tmp_path)
    ci_command = shlex.join(commands(WEB)[-1][0])
    assert ci_command in (tmp_path / ".github/workflows/tapproof.yml").read_text()


@pytest.mark.full
async def test_the_android_part(tmp_path, shop, start_phone, adb_server):
    start_phone()
    build_apk(tmp_path / "app-debug.apk", shop_app(shop))
    await follow(ANDROID, tmp_path, **adb_server.env, **scrcpy_settings(tmp_path))
    assert "android-emulator-runner" in (tmp_path / ".github/workflows/tapproof.yml").read_text()
