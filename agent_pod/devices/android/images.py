"""What a screenshot says of the screen's size and of whether the window is protected. Pure."""

import io
import re
from collections.abc import Sequence

from PIL import Image

from agent_pod.devices.android.dumpsys import Panel
from protocol.screen import Rect, Screen

_PNG = b"\x89PNG\r\n\x1a\n"
_BLACK = 12  # JPEG does not keep black exact.
_BARS = 0.07  # The status and navigation bars are drawn even over a protected window.


def find_png(output: bytes) -> bytes | None:
    """With several displays, `screencap` prints a warning ahead of the image."""
    start = output.find(_PNG)
    return output[start:] if start >= 0 else None


def screen_size(image: bytes | None, xml: bytes, panel: Panel) -> tuple[int, int]:
    """Taken anew from every frame, since the device may have been turned or unfolded."""
    width, height = panel.logical
    if image is None:
        turned = re.search(rb'<hierarchy[^>]* rotation="[13]"', xml[:300])  # `wm size` ignores rotation.
        return (height, width) if turned else (width, height)
    size = Image.open(io.BytesIO(image)).size
    # Under a lowered resolution some devices still capture every physical pixel.
    return {panel.physical: (width, height), panel.physical[::-1]: (height, width)}.get(size, size)


def is_whole(image: bytes) -> bool:
    try:
        Image.open(io.BytesIO(image)).verify()
    except (OSError, SyntaxError):
        return False
    return True


def is_blacked_out(image: bytes, screen: Screen) -> bool:
    """FLAG_SECURE blacks out the window, so that even where the hierarchy has words, nothing is drawn."""
    inside = Rect(0, round(screen.height * _BARS), screen.width, round(screen.height * (1 - _BARS)))
    words = [e.bounds.clip(inside) for e in screen.visible if e.text]
    return _all_black(image, screen, [box for box in words if box.area] or [inside])


def _all_black(image: bytes, screen: Screen, boxes: Sequence[Rect]) -> bool:
    picture = Image.open(io.BytesIO(image))
    picture.draft("L", (picture.width // 8, picture.height // 8))  # A JPEG decodes far faster at an eighth.
    scale = picture.width / screen.width
    for box in boxes:
        left, top, right, bottom = (round(edge * scale) for edge in box)
        # The rim is left out, where a neighbour such as the keyboard bleeds in.
        part = picture.crop((left + 1, top + 1, max(right - 1, left + 2), max(bottom - 1, top + 2)))
        if any(part.convert("L").histogram()[_BLACK:]):
            return False
    return True
