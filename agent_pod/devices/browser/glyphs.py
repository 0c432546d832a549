"""Decides which glyphs of a text are drawn, from a screenshot and one with that text taken out."""

import io
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from PIL import Image, ImageChops, ImageStat, JpegImagePlugin

from agent_pod.screen.contrast import MIN_DIFFERENCE, has_contrast
from protocol.screen import NOT_DRAWN

Box = tuple[int, int, int, int]

MIN_INK = 26  # Of 255. #ddd on white goes above it.
DARK = 56
MIN_INK_ON_DARK = 40  # The eye needs more there: black on #212121 cannot be read.
MIN_DIFFERENCE_UNDER_COVER = 40  # Where styles say that the text is covered, a ghost of it is not enough.
MIN_SHARE_OF_STRONGEST = 0.25  # JPEG spreads some of a drawn glyph's difference into its neighbour's box.
# In ems. Less than this is left when a third of a word's height is cut off.
MIN_TALL_HEIGHT = 0.45
MIN_SHORT_HEIGHT = 0.3
MIN_ADVANCE = 0.25  # In ems. Letters that are closer than this on average are printed over each other.
MAX_BLUR = 1 / 9  # In ems.
MAX_CLUTTER = 0.6  # Another text this strong in the same place makes both unreadable.
CARET_WIDTH = 4
_TALL = re.compile(r"[A-Z0-9bdfhkl]")


@dataclass(frozen=True)
class Run:
    """A glyph or more of a text, in the image's pixels. See page/pixel_check.js."""

    text: str
    box: Box | None = None  # None for a space, and for what is out of view.
    method: str = "ink"
    em: float = 0
    cut: bool = False  # The box is only the part of it that is in view.
    whole: bool = False  # The box is only somewhere around the text.
    overlapped: bool = False  # Another text lies in its box, in front of it or behind.

    @property
    def is_legible_kind(self) -> bool:
        """Letters, digits and currency signs. An emoji or an ornament may not lose its ink with the rest."""
        return self.whole or any(c.isalnum() or unicodedata.category(c) == "Sc" for c in self.text)


@dataclass(frozen=True)
class DrawnText:
    """How much of a text is drawn."""

    readable: str  # Its whole words, with "…" for those that cannot be read. Empty if there is none.
    glyphs: str  # All of it, with NOT_DRAWN in place of each character that left no ink.
    complete: bool


def decode(jpeg: bytes) -> Image.Image:
    image = JpegImagePlugin.JpegImageFile(io.BytesIO(jpeg))
    image.load()
    return image


def _peak(image: Image.Image) -> int:
    return len(bytes(map(bool, image.histogram())).rstrip(b"\0")) - 1


def _union(runs: list[Run]) -> Box:
    boxes = [run.box for run in runs if run.box]
    return min(b[0] for b in boxes), min(b[1] for b in boxes), max(b[2] for b in boxes), max(b[3] for b in boxes)


def _tidy(text: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


class FrameComparison:
    """A screenshot, and a later frame of the same page."""

    def __init__(self, shown: Image.Image, altered: bytes | None) -> None:
        self.shown = shown
        self._altered = altered

    @cached_property
    def _later(self) -> Image.Image:
        return decode(self._altered) if self._altered else self.shown

    def difference(self, box: Box) -> Image.Image:
        """For each pixel of the box, the most that any of its channels changed."""
        red, green, blue = ImageChops.difference(self.shown.crop(box), self._later.crop(box)).split()
        return ImageChops.lighter(ImageChops.lighter(red, green), blue)

    def differs(self, box: Box) -> bool:
        return _peak(self.difference(box)) >= MIN_DIFFERENCE

    def drawn_text(self, runs: list[Run], under_cover: bool) -> DrawnText:
        floor = MIN_DIFFERENCE_UNDER_COVER if under_cover else MIN_INK
        words = [list(word) for _, word in groupby((run for run in runs if run.text or run.whole), key=_is_space)]
        judged = {at: self._judge(word, floor) for at, word in enumerate(words) if any(r.is_legible_kind for r in word)}
        overprinted = _is_overprinted(runs)
        readable = glyphs = ""
        complete = True
        for at, word in enumerate(words):
            text = "".join(run.text for run in word)
            if _is_space(word[0]):
                readable += text
                glyphs += text
                continue
            legible, inked = judged.get(at) or self._judge_ornament(word, at, judged)
            legible &= not (overprinted or any(run.cut for run in word))
            complete &= legible
            readable += text if legible else NOT_DRAWN
            for run, has_ink in zip(word, inked, strict=True):
                glyphs += run.text if has_ink else re.sub(r"\S", NOT_DRAWN, run.text)
        lines = [line for line in _tidy(readable).split("\n") if line.strip(f"{NOT_DRAWN} ")]
        return DrawnText(re.sub(r"\0(?: ?\0)*", "…", "\n".join(lines)), _tidy(glyphs), complete)

    def _clutter(self, box: Box) -> int:
        """The contrast of what is left in the box with the text taken out."""
        left = self._later.crop(box).convert("L")
        return _peak(left) + _peak(ImageChops.invert(left)) - 255

    def _judge_ornament(
        self, word: list[Run], at: int, judged: dict[int, tuple[bool, list[bool]]]
    ) -> tuple[bool, list[bool]]:
        """A word of emoji or punctuation goes with the nearest real word, or else needs only contrast."""
        if not all(run.box for run in word):
            drawn = False
        elif judged:
            drawn = judged[min(judged, key=lambda other: abs(other - at))][0]
        else:
            drawn = self.differs(_union(word)) or has_contrast(self.shown, _union(word))
        return drawn, [drawn] * len(word)

    def _judge(self, word: list[Run], floor: int) -> tuple[bool, list[bool]]:
        """Whether the word can be read, and which of its runs left ink."""
        if not any(run.box for run in word):
            return False, [False] * len(word)
        area = _union(word)
        if any(run.method == "contrast" for run in word):
            drawn = floor == MIN_INK and has_contrast(self.shown, area)
            return drawn and all(run.box for run in word), [drawn and bool(run.box) for run in word]
        ink = self.difference(area)
        peak = _peak(ink)
        if ImageStat.Stat(self._later.crop(area).convert("L")).median[0] < DARK:
            floor = max(floor, MIN_INK_ON_DARK)
        needed = max(floor, round(peak * MIN_SHARE_OF_STRONGEST))
        marks = ink.point([0] * needed + [255] * (256 - needed))
        inked = [bool(run.box) and (not run.is_legible_kind or _has_ink(marks, area, run)) for run in word]
        # While a dialog fades in, two frames differ even where the text is as dark as its background.
        needs_contrast = len(word) > 2 or any(run.method == "fill" for run in word)
        if peak < floor or (needs_contrast and not has_contrast(self.shown, area)):
            return False, [False] * len(word)
        if sum(run.overlapped for run in word) * 2 > len(word) and self._clutter(area) > peak * MAX_CLUTTER:
            return False, inked
        plain = all(run.method == "ink" and not run.whole for run in word)
        return all(inked) and (not plain or _is_well_formed(word, ink, peak)), inked


def _is_space(run: Run) -> bool:
    return run.text.isspace()


def _has_ink(marks: Image.Image, area: Box, run: Run) -> bool:
    assert run.box
    left, top, right, bottom = run.box
    inset = (right - left) // 6 if not run.whole else 0
    if right <= left:
        return True  # It is drawn as part of the glyph before it.
    found = marks.crop((left + inset - area[0], top - area[1], right - inset - area[0], bottom - area[1])).getbbox()
    return found is not None and (not run.whole or run.text != "" or found[2] - found[0] > CARET_WIDTH)


def _is_well_formed(word: list[Run], ink: Image.Image, peak: int) -> bool:
    """Whether a word whose glyphs all left ink is also whole in height, sharp, and the right way round."""
    text = "".join(run.text for run in word)
    em = min(run.em for run in word)
    if ink.width < 3 or not any(character.isalnum() for character in text):
        return True
    across = ImageChops.difference(ink.crop((1, 0, ink.width, ink.height)), ink)
    down = ImageChops.difference(ink.crop((0, 1, ink.width, ink.height)), ink)
    # A Gaussian blur of radius r leaves an edge that climbs by about 0.6 / r of its height in each pixel.
    if max(_peak(across), _peak(down)) < peak * min(0.3, 0.6 / (MAX_BLUR * max(em, 1))):
        return False
    if not text.isascii():
        return True
    strong = ink.point([0] * (peak // 3) + [255] * (256 - peak // 3)).getbbox()
    if strong and strong[3] - strong[1] < em * (MIN_TALL_HEIGHT if _TALL.search(text) else MIN_SHORT_HEIGHT):
        return False
    return not any(_is_reversed(one, following) for one, following in pairwise(word))


def _is_reversed(one: Run, following: Run) -> bool:
    """Two Latin letters, or two digits, read from left to right even in a right-to-left page."""
    pair = one.text + following.text
    if not (one.box and following.box and (pair.isalpha() or pair.isdigit())):
        return False
    return one.box[1] == following.box[1] and following.box[0] < one.box[0]


def _is_overprinted(runs: list[Run]) -> bool:
    letters = [(run.box, run.em) for run in runs if run.box and len(run.text) == 1 and run.text.isascii()]
    advance = sum(box[2] - box[0] for box, _ in letters)
    return len(letters) >= 5 and advance < MIN_ADVANCE * sum(em for _, em in letters)
