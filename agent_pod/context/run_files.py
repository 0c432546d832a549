"""Writes a run's screenshots, log and video into its folder."""

import io
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from protocol.result import Picture
from protocol.screen import Screen


class RunFiles:
    """One run's folder. A file that cannot be written sets `write_error`, and does not interrupt the run."""

    def __init__(self, folder: Path, redact: Callable[[Screen], Screen]) -> None:
        self.write_error = ""
        self.holding = False  # Screenshots get their names, but stay in memory until `release`.
        self._folder = folder
        self._redact = redact
        self._counts: Counter[str] = Counter()
        self._held: dict[str, Screen] = {}
        self._last: tuple[bytes, Picture] | None = None

    def write(self, name: str, content: bytes) -> bool:
        """Write one file, and return whether that worked."""
        try:
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_bytes(content)
        except OSError as error:
            self.write_error = f"Could not write to {self._folder.parent}: {error.strerror}."
            return False
        return True

    def read(self, name: str) -> bytes | None:
        """Return a file's content, or None if it could not be written."""
        path = self._folder / name
        return path.read_bytes() if path.is_file() else None

    def store_screenshot(self, screen: Screen) -> Picture | None:
        """Store the screen's redacted image. Steps that saw the same image share one file."""
        image = self._redact(screen).image
        if image is None or self.write_error:
            return None
        if self._last is None or self._last[0] != image:
            size = screen.width, screen.height
            if self.holding:
                picture = self._next_picture("screens", "jpg", size)
                self._held[picture.file] = screen
            else:
                picture = self.store_picture("screens", image, size)
            self._last = image, picture
        return None if self.write_error else self._last[1]

    def store_picture(self, folder: str, image: bytes, size: tuple[int, int]) -> Picture:
        """Store an image whose secrets are already blanked."""
        picture = self._next_picture(folder, "png" if image[1:4] == b"PNG" else "jpg", size)
        self.write(picture.file, image)
        return picture

    def release(self) -> None:
        """Write the screenshots that were held, blanking the secrets that are known by now."""
        self.holding = False
        for name, screen in self._held.items():
            self.write(name, _as_jpeg(self._redact(screen)))
        self._held.clear()

    def _next_picture(self, folder: str, extension: str, size: tuple[int, int]) -> Picture:
        self._counts[folder] += 1
        return Picture(file=f"{folder}/{self._counts[folder]:04}.{extension}", width=size[0], height=size[1])


def _as_jpeg(screen: Screen) -> bytes:
    """The screen's image, or a black one if it had to be dropped."""
    if screen.image and screen.image[1:4] != b"PNG":
        return screen.image
    from PIL import Image

    image = Image.open(io.BytesIO(screen.image)) if screen.image else Image.new("RGB", (screen.width, screen.height))
    jpeg = io.BytesIO()
    image.convert("RGB").save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()
