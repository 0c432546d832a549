"""The comparison, on what Chromium really draws."""

import io

import pytest
from PIL import Image, ImageDraw

from agent_pod.audits.image_diff import Caret, compare_images
from agent_pod.audits.snapshots import VisualSnapshot, read_snapshot
from protocol.errors import BadInput
from protocol.screen import Rect

CELL = 60  # CSS pixels.
WORDS = "Total: $1,234.50 Illinois"


@pytest.fixture
async def draw(plain_chromium):
    """Draws each piece of HTML in a row of its own, at the density of a run's screenshots."""
    page = await plain_chromium.new_page(device_scale_factor=1.5)

    async def draw(*pieces):
        rows = "".join(
            f'<div style="display:flow-root;height:{CELL}px;font:14px sans-serif">{piece}</div>' for piece in pieces
        )
        await page.set_content(f'<body style="margin:0 8px">{rows}')
        image = Image.open(io.BytesIO(await page.screenshot(full_page=True))).convert("RGB")
        return [image.crop((0, at * CELL * 1.5, 450, (at + 1) * CELL * 1.5)) for at in range(len(pieces))]

    yield draw
    await page.close()


async def test_smoothing_is_forgiven(draw):
    card = f'<p style="margin:9px;padding:6px;border:1px solid #555;border-radius:9px;width:200px;{{}}">{WORDS}</p>'
    shifts = [f"transform:translate({x}px,{y}px)" for x, y in ((0.2, 0), (0.33, 0), (0.5, 0), (0, 0.3), (0.4, 0.4))]
    first, *others = await draw(*(card.format(style) for style in ("", *shifts)))
    assert all(other.tobytes() != first.tobytes() for other in others)
    assert [compare_images(first, other, []).pixel_count for other in others] == [0] * len(others)


@pytest.mark.parametrize("style", ["font-size:16px", "font-size:16px;font-weight:700"])
async def test_no_digit_is_taken_for_another(draw, style):
    images = await draw(*(f'<p style="margin:0;{style}">Total 1{digit}.50</p>' for digit in range(10)))
    alike = [(a, b) for a in range(10) for b in range(a) if not compare_images(images[a], images[b], []).pixel_count]
    assert alike == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<b>5.00</b>", "<b>-5.00</b>"),
        ("1.250", "1,250"),
        ('<p style="background:#2456c9">&nbsp;</p>', '<p style="background:#2456d9">&nbsp;</p>'),
        ('<span style="color:#222">Pay now</span>', '<span style="color:#b00">Pay now</span>'),
        ('<p style="margin:9px">Pay</p>', '<p style="margin:9px 11px">Pay</p>'),
        ('<p style="border-top:1px solid #eee">Pay</p>', '<p style="border-top:1px solid #fff">Pay</p>'),
    ],
)
async def test_a_small_change_is_seen(draw, before, after):
    assert compare_images(*await draw(before, after), []).pixel_count > 0


def with_box(box, size=(300, 100)):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).rectangle(box, "black")
    return image


EMPTY = Image.new("RGB", (300, 100), "white")


def test_a_mask_hides_only_what_is_under_it():
    assert compare_images(EMPTY, with_box((10, 10, 30, 30)), [Rect(5, 5, 40, 40)]).bounds is None
    assert compare_images(EMPTY, with_box((10, 10, 60, 30)), [Rect(5, 5, 40, 40)]).bounds == Rect(40, 10, 61, 31)


def test_another_size_is_a_difference_but_rounding_is_not():
    assert compare_images(EMPTY, Image.new("RGB", (301, 99), "white"), []).pixel_count == 0
    assert compare_images(EMPTY, Image.new("RGB", (300, 110), "white"), []).bounds == Rect(0, 100, 300, 110)


@pytest.mark.parametrize(
    ("box", "forgiven"),
    [((50, 20, 54, 70), True), ((50, 20, 70, 70), False), ((50, 40, 54, 60), False), ((250, 20, 254, 70), False)],
    ids=["a caret", "too wide", "too short", "outside the field"],
)
def test_only_a_caret_in_the_focused_field_is_forgiven(box, forgiven):
    assert (compare_images(EMPTY, with_box(box), [], Caret(Rect(0, 0, 200, 100), 9, 30)).pixel_count == 0) == forgiven


def test_a_letter_that_was_typed_is_not_taken_for_the_caret():
    field = Rect(0, 0, 200, 100)
    baseline, bar, caret = VisualSnapshot(EMPTY, {}, texts={"Pau": []}), with_box((50, 20, 54, 70)), Caret(field, 9, 30)
    assert VisualSnapshot(bar, {}, caret, {"Pau": [field]}).compare_with(baseline).pixel_count == 0
    assert VisualSnapshot(bar, {}, caret, {"Paul": [field]}).compare_with(baseline).pixel_count > 0


def test_a_baseline_s_mask_counts_only_while_the_step_still_asks_for_it():
    baseline = read_snapshot(
        VisualSnapshot(with_box((10, 10, 90, 30)), {"id:time": [Rect(5, 5, 95, 35)]}).to_png(), "a.png"
    )
    shorter = with_box((10, 10, 40, 30))
    assert VisualSnapshot(shorter, {"id:time": [Rect(5, 5, 45, 35)]}).compare_with(baseline).pixel_count == 0
    assert VisualSnapshot(shorter, {}).compare_with(baseline).pixel_count > 0


def test_a_damaged_baseline_is_named():
    with pytest.raises(BadInput, match=r"a\.png is damaged"):
        read_snapshot(VisualSnapshot(with_box((1, 1, 9, 9)), {}).to_png()[:-40], "a.png")
