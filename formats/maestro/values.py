"""Reads the values that a script may supply. The reader does so if it knows them, and otherwise the run does."""

import math
import re

from protocol.actions import Rotate
from protocol.device import Platform
from protocol.errors import BadInput
from protocol.maestro_steps import MaestroPoint

_POINT = re.compile(r"\s*(\d{1,6}(?:\.\d+)?)\s*(%?)\s*,\s*(\d{1,6}(?:\.\d+)?)\s*(%?)\s*")
MAX_MILLISECONDS = 3_600_000
PERMISSION_STATES = ("allow", "deny", "unset", "always", "inuse", "never", "limited")
_ORIENTATIONS = {
    "portrait": Rotate("portrait"),
    "landscapeleft": Rotate("landscape"),
    "upsidedown": Rotate("portrait", upside_down=True),
    "landscaperight": Rotate("landscape", upside_down=True),
}


def _as_float(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def read_number(text: str, low: float, high: float) -> float:
    if not low <= (number := _as_float(text)) <= high:
        raise BadInput(f"Expected a number from {low:,} to {high:,}.")
    return number


def read_index(text: str) -> int:
    return int(read_number(text, -100_000, 100_000))


def read_times(text: str) -> int:
    return int(read_number(text, 0, 10_000))


def read_retries(text: str) -> int:
    return min(3, read_times(text))


def read_seconds(milliseconds: str) -> float:
    """Flows write a huge number for "as long as it takes", which counts as an hour."""
    if math.isnan(number := _as_float(milliseconds)):
        raise BadInput("Expected a number of milliseconds.")
    return min(max(1, number), MAX_MILLISECONDS) / 1000


def read_place(text: str) -> tuple[float, float]:
    latitude, _, longitude = text.partition(",")
    if not (abs(_as_float(latitude)) <= 90 and abs(_as_float(longitude)) <= 180):
        raise BadInput("Expected a latitude from -90 to 90, and a longitude from -180 to 180.")
    return float(latitude), float(longitude)


def read_orientation(text: str) -> Rotate:
    if (rotate := _ORIENTATIONS.get(text.strip().lower().replace("_", ""))) is None:
        raise BadInput("Expected one of PORTRAIT, LANDSCAPE_LEFT, LANDSCAPE_RIGHT and UPSIDE_DOWN.")
    return rotate


def is_granted(state: str, platform: Platform) -> bool:
    """On Android, Maestro takes the permission away for any word but `allow`, even for those of iOS."""
    return state == "allow" or (platform == "ios" and state in ("always", "inuse", "limited"))


def read_point(text: str) -> MaestroPoint:
    point = _POINT.fullmatch(text)
    percent = bool(point and (point[2] or point[4]))
    if not point or (percent and max(float(point[1]), float(point[3])) > 100):
        raise BadInput(f"{text!r} is not a point.", "Write 50%, 80% or, in pixels, 120, 300.")
    return MaestroPoint(x=float(point[1]), y=float(point[3]), percent=percent)


def is_true(text: str) -> bool:
    """Maestro decides a condition by its text, once the scripts in it are filled in."""
    text = text.strip()
    return not (text in ("", "undefined", "null") or text.lower() == "false" or _as_float(text) == 0)


def read_threshold(text: str) -> float:
    return read_number(text, 0, 100)
