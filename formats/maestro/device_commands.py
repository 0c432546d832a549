"""Maestro's commands that change the device around the app: its modes, orientation, place and gallery."""

from collections.abc import Iterator
from pathlib import PurePath

from formats.maestro.context import Fields, FlowContext, required_field
from formats.maestro.values import read_orientation, read_place
from formats.variables import escape
from formats.yaml_reader import YamlNode
from protocol.actions import Mode
from protocol.maestro_steps import MaestroAddMedia, MaestroSetMode, MaestroSetOrientation, MaestroTravel
from protocol.steps import Command, SetLocationStep

MEDIA_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".mp4")
MAX_SPEED = 10**9


def set_mode(mode: Mode, context: FlowContext, node: YamlNode, fields: Fields) -> Iterator[Command]:
    value = context.word(required_field(fields, "value", node), ("enabled", "disabled"))
    yield MaestroSetMode(mode=mode, on=value == "enabled")


def set_orientation(context: FlowContext, node: YamlNode, fields: Fields) -> Iterator[Command]:
    written = required_field(fields, "orientation", node)
    if "${" not in written.text():
        with written.locate_errors():
            read_orientation(written.text())
    yield MaestroSetOrientation(orientation=context.text(written))


def set_location(context: FlowContext, node: YamlNode, fields: Fields) -> Iterator[Command]:
    point = ", ".join(required_field(fields, key, node).text() for key in ("latitude", "longitude"))
    place = context.value(YamlNode(node.origin, point), read_place)
    if isinstance(place, str):
        yield MaestroTravel(points=(place,))
    else:
        yield SetLocationStep(latitude=place[0], longitude=place[1])


def travel(context: FlowContext, node: YamlNode, fields: Fields) -> Iterator[Command]:
    points = required_field(fields, "points", node).items()
    for point in points:
        context.value(point, read_place)
    speed = context.number(fields["speed"], 0.001, MAX_SPEED) if "speed" in fields else 4
    yield MaestroTravel(points=tuple(map(context.text, points)), speed=speed)


def add_media(context: FlowContext, node: YamlNode, fields: Fields) -> Iterator[Command]:
    files = required_field(fields, "files", node).items()
    for file in files:
        if PurePath(file.text()).suffix.lower() not in MEDIA_SUFFIXES:
            raise file.error(f"A gallery takes only these kinds of file: {', '.join(MEDIA_SUFFIXES)}.")
    yield MaestroAddMedia(files=tuple(escape(context.from_top_folder(file.text())) for file in files))
