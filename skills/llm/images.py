"""Prepares screenshots for a model."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from PIL import Image

# Providers shrink larger images without saying so, which would shift every coordinate.
MAX_LONG_SIDE = 1280
MAX_SHORT_SIDE = 768
_BLANK_RANGE = 16  # Compression noise stays under this.
_GREY = (128, 128, 128)

Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class ModelImage:
    """A screenshot at the size that the model sees. The model's coordinates refer to this size."""

    jpeg: bytes = field(repr=False)
    width: int
    height: int

    @classmethod
    def from_screenshot(cls, screenshot: bytes) -> Self:
        image = Image.open(io.BytesIO(screenshot)).convert("RGB")
        image.thumbnail(
            (MAX_LONG_SIDE, MAX_SHORT_SIDE) if image.width > image.height else (MAX_SHORT_SIDE, MAX_LONG_SIDE)
        )
        return cls._encode(image)

    @classmethod
    def with_square(cls, colour: str, square: Box, size: tuple[int, int]) -> Self:
        """A white picture with one coloured square, for a question whose answer is known."""
        image = Image.new("RGB", size, "white")
        image.paste(colour, square)
        return cls._encode(image)

    @classmethod
    def with_grid(cls, colours: Sequence[str], columns: int, size: int) -> Self:
        """A white picture with rows of coloured squares, each in a cell of `size` pixels."""
        image = Image.new("RGB", (columns * size, len(colours) // columns * size), "white")
        margin = size // 8
        for position, colour in enumerate(colours):
            row, column = divmod(position, columns)
            left = column * size
            top = row * size
            image.paste(colour, (left + margin, top + margin, left + size - margin, top + size - margin))
        return cls._encode(image)

    @classmethod
    def _encode(cls, image: Image.Image) -> Self:
        buffer = io.BytesIO()
        image.save(buffer, "JPEG", quality=85)
        return cls(buffer.getvalue(), *image.size)

    def _decode(self) -> Image.Image:
        return Image.open(io.BytesIO(self.jpeg))

    def is_blank(self, box: Box) -> bool:
        bands = (band.histogram() for band in self._decode().crop(box).split())
        levels = ([level for level, pixels in enumerate(band) if pixels] for band in bands)
        return all(used[-1] - used[0] < _BLANK_RANGE for used in levels)

    def without(self, box: Box) -> Self:
        image = self._decode()
        image.paste(_GREY, box)
        return self._encode(image)

    def only(self, box: Box) -> Self:
        image = Image.new("RGB", (self.width, self.height), _GREY)
        image.paste(self._decode().crop(box), box)
        return self._encode(image)
