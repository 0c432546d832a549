"""Visual snapshots and their PNG format: a screenshot with the parts that change by themselves masked."""

import hashlib
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from PIL import Image, PngImagePlugin
from pydantic import ValidationError

from agent_pod.audits.image_diff import Caret, ImageDiff, compare_images, paint_masks
from agent_pod.screen.android import android_windows
from agent_pod.screen.keyboard import keyboard_top
from agent_pod.screen.xml_parser import parse_xml
from protocol.data import Data
from protocol.device import Platform
from protocol.errors import BadInput
from protocol.screen import Rect, Screen
from protocol.screen_source import HierarchySource

FORMAT = 1
MAX_PIXELS = 40_000_000
STATUS_BAR_DP = 24
_METADATA_KEY = "tapproof"


class _Metadata(Data):
    format: int = FORMAT
    masks: dict[str, list[Rect]]
    texts: tuple[str, ...] = ()


@dataclass(frozen=True)
class VisualSnapshot:
    """An image of a screen or an element, with its masks and digests of its texts."""

    image: Image.Image
    masks: Mapping[str, list[Rect]]  # In pixels, by the reason for each.
    caret: Caret | None = None
    texts: Mapping[str, list[Rect]] = field(default_factory=dict)  # Where each is, by its digest.

    @property
    def masked(self) -> Image.Image:
        return paint_masks(self.image, (box for boxes in self.masks.values() for box in boxes))

    def masks_with(self, baseline: "VisualSnapshot") -> list[Rect]:
        """Return each mask where it is now and where it was in the baseline.

        Masks that the step has dropped are left out.
        """
        return [box for why, boxes in self.masks.items() for box in (*boxes, *baseline.masks.get(why, ()))]

    def compare_with(self, baseline: "VisualSnapshot") -> ImageDiff:
        """Compare with a baseline. Changed text is compared exactly, because a small 6 looks like an anti-aliased 8."""
        new = [box for digest, boxes in self.texts.items() if digest not in baseline.texts for box in boxes]
        return compare_images(baseline.image, self.image, self.masks_with(baseline), self.caret, new)

    def to_png(self) -> bytes:
        """Encode as a PNG that also holds the masks and text digests, so that a baseline is one file."""
        note = PngImagePlugin.PngInfo()
        file = io.BytesIO()
        masks = {why: boxes for why, boxes in self.masks.items() if boxes}
        note.add_text(_METADATA_KEY, _Metadata(masks=masks, texts=tuple(sorted(self.texts))).model_dump_json())
        self.masked.save(file, "PNG", pnginfo=note)
        return file.getvalue()


def text_digests(screen: Screen, place: Rect, masks: Sequence[Rect]) -> dict[str, list[Rect]]:
    """Locate each text of a redacted screen by digest. It includes the text before, so that swapped prices differ."""
    texts: dict[str, list[Rect]] = {}
    before = ""
    for element in screen.visible:
        centre = element.bounds.centre
        if element.role != "list" and place.contains(centre) and not any(mask.contains(centre) for mask in masks):
            words = f"{element.text}\n{element.value or ''}"
            digest = hashlib.sha256(ascii((before, words)).encode()).hexdigest()[:12]
            texts.setdefault(digest, []).append(element.bounds)
            before = words
    return texts


def read_snapshot(png: bytes, name: str) -> VisualSnapshot:
    remedy = "Delete it, and run with --accept-visual."
    try:
        image = Image.open(io.BytesIO(png), formats=["PNG", "JPEG"])
        if image.width * image.height > MAX_PIXELS:
            raise BadInput(f"The baseline {name} is over the limit of {MAX_PIXELS:,} pixels.", remedy)
        note = _Metadata.model_validate_json(image.info.get(_METADATA_KEY, '{"masks": {}}'))
        if note.format > FORMAT:
            raise BadInput(f"This Tapproof reads baselines up to format {FORMAT}, and {name} is later.", "Upgrade it.")
        whole = Rect(0, 0, *image.size)
        masks = {why: [box.intersection(whole) for box in boxes] for why, boxes in note.masks.items()}
        return VisualSnapshot(image.convert("RGB"), masks, texts={digest: [] for digest in note.texts})
    except (OSError, SyntaxError, ValueError, ValidationError, Image.DecompressionBombError):
        raise BadInput(f"The baseline {name} is damaged.", remedy) from None


async def system_ui_areas(screen: Screen, platform: Platform) -> list[Rect]:
    """Return the bounds of the status bar, the navigation bar and the keyboard."""
    if isinstance(screen.source, HierarchySource):
        windows, _ = android_windows(parse_xml(screen.source.xml), (screen.width, screen.height))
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
    return [*parts, screen.bounds._replace(top=keyboard_top(screen))] if screen.keyboard else parts
