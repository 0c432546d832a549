"""What is compared with a baseline: a screen or a part of it, with what changes by itself masked."""

import io
from collections.abc import Mapping
from dataclasses import dataclass

from PIL import Image, PngImagePlugin
from pydantic import ValidationError

from agent_pod.audits.difference import Caret, Difference, compare, painted
from agent_pod.screen.android import android_windows
from agent_pod.screen.markup import parse
from protocol.data import Data
from protocol.device import Platform
from protocol.errors import BadInput
from protocol.screen import Rect, Screen
from protocol.sources import Hierarchy

FORMAT = 1
MOST_PIXELS = 40_000_000
STATUS_BAR_DP = 24
_NOTE = "tapproof"


class _Note(Data):
    format: int = FORMAT
    masks: dict[str, list[Rect]]


@dataclass(frozen=True)
class View:
    image: Image.Image
    masks: Mapping[str, list[Rect]]  # In pixels, by the reason for each.
    caret: Caret | None = None

    @property
    def masked(self) -> Image.Image:
        return painted(self.image, (box for boxes in self.masks.values() for box in boxes))

    def masks_with(self, baseline: "View") -> list[Rect]:
        """A masked text may have been longer then. But a mask that is no longer asked for hides nothing."""
        return [box for why, boxes in self.masks.items() for box in (*boxes, *baseline.masks.get(why, ()))]

    def against(self, baseline: "View") -> Difference:
        return compare(baseline.image, self.image, self.masks_with(baseline), self.caret)

    def png(self) -> bytes:
        """It says where its masks are, so that a baseline is one file."""
        note, file = PngImagePlugin.PngInfo(), io.BytesIO()
        note.add_text(_NOTE, _Note(masks={why: boxes for why, boxes in self.masks.items() if boxes}).model_dump_json())
        self.masked.save(file, "PNG", pnginfo=note)
        return file.getvalue()


def read_view(png: bytes, name: str) -> View:
    remedy = "Delete it, and run with --accept-visual."
    try:
        image = Image.open(io.BytesIO(png), formats=["PNG"])
        if image.width * image.height > MOST_PIXELS:
            raise BadInput(f"The baseline {name} is over the limit of {MOST_PIXELS:,} pixels.", remedy)
        note = _Note.model_validate_json(image.info.get(_NOTE, '{"masks": {}}'))
        if note.format > FORMAT:
            raise BadInput(f"This Tapproof reads baselines up to format {FORMAT}, and {name} is later.", "Upgrade it.")
        whole = Rect(0, 0, *image.size)
        return View(image.convert("RGB"), {why: [b.clip(whole) for b in boxes] for why, boxes in note.masks.items()})
    except (OSError, SyntaxError, ValueError, ValidationError, Image.DecompressionBombError):
        raise BadInput(f"The baseline {name} is damaged.", remedy) from None


async def system_parts(screen: Screen, platform: Platform) -> list[Rect]:
    """The status bar, the navigation bar and the keyboard, which are not the app's."""
    if isinstance(screen.source, Hierarchy):
        windows, _ = android_windows(parse(screen.source.xml), (screen.width, screen.height))
        parts = [box for w in windows if w.chrome and (box := w.root.covers or w.root.blocks)]
        parts += [n.box for w in windows for n in w.root.children if n.id.endswith("BarBackground")]
        # The stock dumper leaves out the bars' own windows.
        if platform == "android" and not any(part.top <= 0 and part.area for part in parts):
            parts.append(Rect(0, 0, screen.width, round(STATUS_BAR_DP * await screen.source.dpi() / 160)))
        return [*parts, *filter(None, [screen.source.keyboard])]
    if platform != "ios":
        return []
    # In points. Only a phone with a notch is twice as tall as it is wide.
    parts = [Rect(0, 0, screen.width, 54 if screen.height > screen.width * 2 else 24)]
    keys = [e.bounds.top for e in screen.elements if e.chrome and e.bounds.top > screen.height / 3]
    return [*parts, Rect(0, min(keys), screen.width, screen.height)] if screen.keyboard and keys else parts
