"""`tapproof screen`."""

import asyncio
import io
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from PIL import Image, UnidentifiedImageError
from rich.console import Console

from agent_pod.devices.hosts import Hosts, names_webdriveragent
from agent_pod.screen.boxes import draw_boxes
from agent_pod.screen.dump import as_json, read_dump
from agent_pod.steps.stillness import Stillness
from protocol.actions import Launch
from protocol.device import Display, Platform, Setup
from protocol.errors import BadInput
from protocol.screen import Screen
from protocol.urls import check_link
from protocol.view import render
from tapproof.suite import outputs
from tapproof.terminal import say, words

REST_SECONDS = 5


def _of_dump(dump: Path, picture: Path | None) -> Screen:
    beside = (dump.with_suffix(ending) for ending in (".png", ".jpg"))
    picture = picture or next(filter(Path.is_file, beside), None)
    try:
        xml, image = dump.read_bytes(), picture.read_bytes() if picture else None
        size = Image.open(io.BytesIO(image)).size if image else None
    except UnidentifiedImageError:
        raise BadInput(f"{picture} is not an image.") from None
    except OSError as error:
        raise BadInput(f"{error.filename} cannot be read: {error.strerror}.") from None
    screen = read_dump(xml)
    # A dump's root may stop short of the navigation bar, but a screenshot may also have been scaled.
    return replace(read_dump(xml, size) if size and size[0] == screen.width else screen, image=image)


async def _of_device(url: str | None, device: str | None, profile: str | None, settings: Mapping[str, str]) -> Screen:
    platform: Platform = "ios" if names_webdriveragent(device) else "web" if url and not device else "android"
    hosts = Hosts(settings)
    # Looking changes nothing on a phone.
    setup = Setup(platform, url and check_link(url), profile=profile, reset="none", display=Display(animations=True))
    try:
        async with hosts.serving(platform, device).prepare(setup) as shown:
            if url:
                await shown.perform(Launch())
            stillness, deadline = Stillness(shown.info), asyncio.get_running_loop().time() + REST_SECONDS
            while True:
                screen = await shown.observe()
                if not url or not stillness.unrest(screen) or asyncio.get_running_loop().time() > deadline:
                    return screen
    finally:
        await hosts.aclose()


def capture(
    dump: Path | None,
    image: Path | None,
    url: str | None,
    device: str | None,
    profile: str | None,
    settings: Mapping[str, str],
) -> Screen:
    return _of_dump(dump, image) if dump else asyncio.run(_of_device(url, device, profile, settings))


def show(screen: Screen, boxes: Path | None, wants_json: bool) -> int:
    if boxes:
        if screen.image is None:
            raise BadInput("There is no screenshot to draw on.", "For a dump, give one with --image.")
        outputs.make_folder(boxes.parent)
        boxes.write_bytes(draw_boxes(screen))
    if wants_json:
        print(json.dumps(as_json(screen)))
    else:
        say(Console(highlight=False), words(render(screen)))
    return outputs.PASSED
