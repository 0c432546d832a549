"""Where two pictures differ in a way that a person could see. Pure."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from PIL import Image, ImageChops, ImageFilter

from agent_pod.audits.pixels import above, runs, strongest
from protocol.screen import Rect

TOLERANCE = 6  # Of 255 in any channel: dithering, and rounding in a gradient or a shadow.
# Shares of the contrast round a pixel, by which a smoothed edge may differ on top of that: as it is, and blurred.
EDGE_SHARE, BLURRED_SHARE = 0.4, 0.2
MASK = (52, 58, 70)
_CHANGED = (230, 25, 138)

Pick = Callable[[Image.Image, Image.Image], Image.Image]


@dataclass(frozen=True)
class Caret:
    """A text field with the focus, in which an upright bar blinks."""

    field: Rect
    widest: int
    shortest: int


@dataclass(frozen=True)
class Difference:
    marks: Image.Image  # White where they differ.

    @property
    def pixels(self) -> int:
        return self.marks.histogram()[255]

    @property
    def bounds(self) -> Rect | None:
        return Rect(*box) if (box := self.marks.getbbox()) else None

    def drawn_on(self, image: Image.Image) -> Image.Image:
        """The marks are thickened, or a few pixels would not be seen."""
        faded = Image.blend(image.convert("L"), Image.new("L", image.size, 255), 0.7).convert("RGB")
        faded = _on_canvas(faded, self.marks.size)
        faded.paste(_CHANGED, mask=_around(self.marks, ImageChops.lighter))
        return faded


def painted(image: Image.Image, boxes: Iterable[Rect]) -> Image.Image:
    copy = image.copy()
    for box in boxes:
        if box.area:
            copy.paste(MASK, box)
    return copy


def _on_canvas(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image if image.size == size else image.crop((0, 0, *size))


def _around(image: Image.Image, pick: Pick) -> Image.Image:
    """The darkest or lightest of each pixel and its eight neighbours. Pillow's rank filters take ten times as long."""
    for step in ((1, 0), (0, 1)):
        before, after = image.copy(), image.copy()
        before.paste(image, step)
        after.paste(image, (-step[0], -step[1]))
        image = pick(image, pick(before, after))
    return image


def _strays(one: Image.Image, other: Image.Image) -> Image.Image:
    """Smoothing blends an edge with its surroundings, so it gives no colour that the other lacks nearby."""
    low, high = _around(other, ImageChops.darker), _around(other, ImageChops.lighter)
    beyond = ImageChops.lighter(ImageChops.subtract(low, one), ImageChops.subtract(one, high))
    allowed = ImageChops.subtract(high, low, scale=1 / EDGE_SHARE)
    return above(strongest(ImageChops.subtract(beyond, allowed)), TOLERANCE)


def _ink_differs(one: Image.Image, other: Image.Image) -> Image.Image:
    """Smoothing may spread a hairline over two pixels, but it leaves as much ink as there was."""
    blurred = ImageChops.difference(*(image.filter(ImageFilter.GaussianBlur(1)) for image in (one, other)))
    high, low = (_around(pick(one, other), pick) for pick in (ImageChops.lighter, ImageChops.darker))
    return above(strongest(ImageChops.subtract(blurred, ImageChops.subtract(high, low, scale=1 / BLURRED_SHARE))), 2)


def _forgive(marks: Image.Image, caret: Caret) -> None:
    inside = marks.crop(caret.field)
    across, down = map(runs, inside.getprojection())
    if len(across) == len(down) == 1 and across[0] <= caret.widest and down[0] >= caret.shortest:
        marks.paste(0, caret.field)


def compare(
    expected: Image.Image,
    actual: Image.Image,
    masks: Sequence[Rect],
    caret: Caret | None = None,
    exact: Sequence[Rect] = (),
) -> Difference:
    """An edge may move by one pixel, and so the sizes may differ by one, except within `exact`."""
    common = min(expected.width, actual.width), min(expected.height, actual.height)
    whole = max(expected.width, actual.width), max(expected.height, actual.height)
    one, other = (painted(_on_canvas(image, common), masks) for image in (expected, actual))
    marks = Image.new("L", whole, 255 * (max(whole[0] - common[0], whole[1] - common[1]) > 1))
    marks.paste(0, (0, 0, *common))
    apart = ImageChops.difference(one, other)
    if box := apart.getbbox():
        near = Rect(box[0] - 4, box[1] - 4, box[2] + 4, box[3] + 4).clip(Rect(0, 0, *common))
        one, other = one.crop(near), other.crop(near)
        strays = ImageChops.lighter(_strays(one, other), _strays(other, one))
        marks.paste(ImageChops.darker(strays, _ink_differs(one, other)), near)
        if caret:  # Before the words that are new: an l or a 1 is an upright bar too.
            _forgive(marks, caret)
        for place in (place for place in exact if place.clip(near).area):
            marks.paste(255, place, above(strongest(apart.crop(place)), TOLERANCE))
    return Difference(marks)
