import io

import pytest
from PIL import Image, ImageDraw

from agent_pod.devices.android import gestures, images
from agent_pod.devices.android.dumpsys import Panel
from protocol.actions import Scroll
from protocol.screen import Element, Rect, Screen

PANEL = Panel(physical=(720, 1600), logical=(360, 800))
WORDS = Element(1, "text", "Balance", Rect(20, 200, 340, 260))


def picture(size=(360, 800), white=(), kind="JPEG"):
    image = Image.new("RGB", size)
    for box in white:
        ImageDraw.Draw(image).rectangle(box, fill="white")
    image.save(data := io.BytesIO(), kind)
    return data.getvalue()


def test_a_warning_ahead_of_the_png_is_cut_off():
    png = picture(kind="PNG")
    assert images.find_png(b"[Warning] Multiple displays were found\n" + png) == png
    assert images.find_png(b"") is None
    assert images.is_whole(png) and not images.is_whole(png[:-30])


@pytest.mark.parametrize(
    ("image", "rotation", "size"),
    [
        (picture((800, 360)), 0, (800, 360)),
        (picture((1600, 720)), 1, (800, 360)),
        (picture((700, 740)), 0, (700, 740)),
        (None, 3, (800, 360)),
        (None, 2, (360, 800)),
    ],
    ids=["turned", "physical pixels", "unfolded", "protected and turned", "protected"],
)
def test_the_size_is_that_of_this_frame(image, rotation, size):
    assert images.screen_size(image, b'<?xml?><hierarchy rotation="%d">' % rotation, PANEL) == size


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_protected_window_is_told_from_a_dark_theme(kind):
    screen = Screen(360, 800, (WORDS,))
    bars_and_keyboard = [(0, 0, 360, 30), (0, 500, 360, 800)]
    assert images.is_blacked_out(picture(white=bars_and_keyboard, kind=kind), screen)
    assert not images.is_blacked_out(picture(white=[(40, 220, 42, 240)], kind=kind), screen)


def test_a_scroll_keeps_off_the_keyboard_and_the_system_s_edges():
    key = Element(2, "button", "q", Rect(0, 500, 36, 550), chrome=True)
    screen = Screen(360, 800, (key,), keyboard=True)
    start, end = gestures.scroll_stroke(Scroll("down", screen.bounds), screen)
    assert 500 > start.y > end.y > 30 and start.x == end.x
    start, end = gestures.scroll_stroke(Scroll("left", Rect(0, 100, 60, 200)), screen)
    assert 28 < start.x < end.x


@pytest.mark.parametrize(
    ("bounds", "direction"),
    [(Rect(300, 690, 350, 700), "down"), (Rect(0, 100, 360, 104), "up"), (Rect(352, 380, 360, 440), "right")],
)
def test_an_element_is_revealed_by_scrolling_its_own_list_towards_it(bounds, direction):
    outer = Element(1, "list", "", Rect(0, 0, 360, 800), scrollable=True, path=(0,))
    inner = Element(2, "list", "", Rect(0, 100, 360, 700), scrollable=True, path=(0, 1))
    item = Element(3, "button", "Add", bounds, path=(0, 1, 7))
    assert gestures.scroll_towards(item, Screen(360, 800, (outer, inner, item))) == Scroll(direction, inner.bounds)
