"""Finds where two images differ in a way that a person could see."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from PIL import Image, ImageChops, ImageFilter, ImageMath

from agent_pod.audits.pixels import max_channel, run_lengths, threshold
from protocol.screen import Rect

TOLERANCE = 6  # Of 255 in any channel: dithering, and rounding in a gradient or a shadow.
# An anti-aliased edge may also differ by this share of the local contrast: in the image, and in a blurred copy.
EDGE_SHARE = 0.4
BLURRED_SHARE = 0.2
MAESTRO_SQUARED_DISTANCE = 1950  # Maestro takes colours for the same within a tenth of the way from black to white.
MASK_COLOUR = (52, 58, 70)
_CHANGED_COLOUR = (230, 25, 138)

_PickPixel = Callable[[Image.Image, Image.Image], Image.Image]


@dataclass(frozen=True)
class Caret:
    """The focused text field, and the size of the caret that blinks in it."""

    field: Rect
    max_width: int
    min_height: int


@dataclass(frozen=True)
class ImageDiff:
    """The pixels in which two images differ."""

    changed: Image.Image  # White where they differ.
    allowed: float = 0  # This many pixels may differ.

    @property
    def matches(self) -> bool:
        return self.pixel_count <= self.allowed

    @property
    def matching_percent(self) -> float:
        """Rounded down, so that it never reads as enough when it is not."""
        return math.floor(10_000 * (1 - self.pixel_count / (self.changed.width * self.changed.height))) / 100

    @property
    def pixel_count(self) -> int:
        return self.changed.histogram()[255]

    @property
    def bounds(self) -> Rect | None:
        return Rect(*box) if (box := self.changed.getbbox()) else None

    def drawn_on(self, image: Image.Image) -> Image.Image:
        """Draw the changes on a faded copy of the image, thickened so that a few pixels can be seen."""
        faded = Image.blend(image.convert("L"), Image.new("L", image.size, 255), 0.7).convert("RGB")
        faded = _on_canvas(faded, self.changed.size)
        faded.paste(_CHANGED_COLOUR, mask=_neighbourhood(self.changed, ImageChops.lighter))
        return faded


def paint_masks(image: Image.Image, boxes: Iterable[Rect]) -> Image.Image:
    copy = image.copy()
    for box in boxes:
        if box.area:
            copy.paste(MASK_COLOUR, box)
    return copy


def _on_canvas(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image if image.size == size else image.crop((0, 0, *size))


def _neighbourhood(image: Image.Image, pick: _PickPixel) -> Image.Image:
    """Give each pixel the darkest or lightest of its 3x3 neighbourhood. Pillow's rank filters are ten times slower."""
    for step in ((1, 0), (0, 1)):
        before = image.copy()
        after = image.copy()
        before.paste(image, step)
        after.paste(image, (-step[0], -step[1]))
        image = pick(image, pick(before, after))
    return image


def _unexplained_pixels(one: Image.Image, other: Image.Image) -> Image.Image:
    """Mark the pixels whose colour is not found nearby in `other`. Anti-aliasing only blends nearby colours."""
    low = _neighbourhood(other, ImageChops.darker)
    high = _neighbourhood(other, ImageChops.lighter)
    beyond = ImageChops.lighter(ImageChops.subtract(low, one), ImageChops.subtract(one, high))
    allowed = ImageChops.subtract(high, low, scale=1 / EDGE_SHARE)
    return threshold(max_channel(ImageChops.subtract(beyond, allowed)), TOLERANCE)


def _weight_differs(one: Image.Image, other: Image.Image) -> Image.Image:
    """Mark where more or less is drawn. Anti-aliasing may spread a thin line, but keeps its total weight."""
    blurred = ImageChops.difference(*(image.filter(ImageFilter.GaussianBlur(1)) for image in (one, other)))
    high, low = (_neighbourhood(pick(one, other), pick) for pick in (ImageChops.lighter, ImageChops.darker))
    return threshold(
        max_channel(ImageChops.subtract(blurred, ImageChops.subtract(high, low, scale=1 / BLURRED_SHARE))), 2
    )


def _ignore_caret(changed: Image.Image, caret: Caret) -> None:
    inside = changed.crop(caret.field)
    across, down = map(run_lengths, inside.getprojection())
    if len(across) == len(down) == 1 and across[0] <= caret.max_width and down[0] >= caret.min_height:
        changed.paste(0, caret.field)


def compare_images(
    expected: Image.Image,
    actual: Image.Image,
    masks: Sequence[Rect],
    caret: Caret | None = None,
    exact: Sequence[Rect] = (),
) -> ImageDiff:
    """Compare two images. Edges and sizes may differ by one pixel, except inside the `exact` boxes."""
    common = min(expected.width, actual.width), min(expected.height, actual.height)
    whole = max(expected.width, actual.width), max(expected.height, actual.height)
    one, other = (paint_masks(_on_canvas(image, common), masks) for image in (expected, actual))
    changed = Image.new("L", whole, 255 * (max(whole[0] - common[0], whole[1] - common[1]) > 1))
    changed.paste(0, (0, 0, *common))
    apart = ImageChops.difference(one, other)
    if box := apart.getbbox():
        near = Rect(box[0] - 4, box[1] - 4, box[2] + 4, box[3] + 4).intersection(Rect(0, 0, *common))
        one = one.crop(near)
        other = other.crop(near)
        unexplained = ImageChops.lighter(_unexplained_pixels(one, other), _unexplained_pixels(other, one))
        changed.paste(ImageChops.darker(unexplained, _weight_differs(one, other)), near)
        if caret:  # Before the exact boxes are marked: a typed l or 1 looks like a caret.
            _ignore_caret(changed, caret)
        for place in (place for place in exact if place.intersection(near).area):
            changed.paste(255, place, threshold(max_channel(apart.crop(place)), TOLERANCE))
    return ImageDiff(changed)


def compare_as_maestro(expected: Image.Image, actual: Image.Image, masks: Sequence[Rect], percent: float) -> ImageDiff:
    """Compare two images pixel by pixel. They match if they have one size, and `percent` of their pixels are alike."""
    if expected.size != actual.size:
        return ImageDiff(Image.new("L", (max(expected.width, actual.width), max(expected.height, actual.height)), 255))
    red, green, blue = ImageChops.difference(paint_masks(expected, masks), paint_masks(actual, masks)).split()
    apart = ImageMath.lambda_eval(
        lambda bands: (sum(bands[band] * bands[band] for band in "rgb") > MAESTRO_SQUARED_DISTANCE) * 255,
        r=red,
        g=green,
        b=blue,
    )
    return ImageDiff(apart.convert("L"), expected.width * expected.height * (100 - percent) / 100)
