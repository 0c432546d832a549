from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image, ImageChops

from agent_pod.screen.boxes import draw_boxes
from protocol.errors import BadInput
from tests.agent_pod.screen.hierarchies import button, read


def blank(size, kind="PNG"):
    saved = BytesIO()
    Image.new("RGB", size, "white").save(saved, kind)
    return saved.getvalue()


@pytest.mark.parametrize(("size", "kind"), [((1080, 2400), "PNG"), ((360, 800), "JPEG"), ((1620, 3600), "PNG")])
def test_a_box_lies_on_its_element_whatever_the_images_size(size, kind):
    screen = replace(read(button("Pay", (270, 600, 810, 1200))), image=blank(size, kind))
    drawn = Image.open(BytesIO(draw_boxes(screen)))
    left, top, right, bottom = ImageChops.invert(drawn).getbbox()
    assert drawn.format == "PNG"
    shares = (left / drawn.width, top / drawn.height, right / drawn.width, bottom / drawn.height)
    assert shares == pytest.approx((0.25, 0.25, 0.75, 0.5), abs=0.005)


def test_the_number_is_drawn():
    screen = replace(read(button("Pay", (270, 600, 810, 1200))), image=blank((540, 1200)))
    renumbered = replace(screen, elements=(replace(screen.elements[0], index=7),))  # Its colour is the same.
    assert draw_boxes(screen) != draw_boxes(renumbered)


@pytest.mark.parametrize("image", [None, b"", b"not a picture", blank((100, 200))[:80]])
def test_a_missing_or_broken_screenshot_is_refused(image):
    with pytest.raises(BadInput, match="screenshot"):
        draw_boxes(replace(read(), image=image))
