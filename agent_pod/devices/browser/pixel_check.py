"""Checks the elements of a screen against its screenshot, since styles cannot tell what is drawn.

The page draws one more frame with the elements' text taken out. Where that frame differs, the text was drawn.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby
from typing import TYPE_CHECKING, Any

from agent_pod.devices.browser.cdp import CdpError
from agent_pod.devices.browser.snapshot import PageSnapshot, PlacedFrame, parse_answer
from agent_pod.devices.browser.tab import Tab
from agent_pod.devices.browser.tabs import DialogOpened, Tabs
from protocol.screen import NOT_DRAWN, Element, Rect, Screen

if TYPE_CHECKING:
    from agent_pod.devices.browser.glyphs import Box, FrameComparison, Run

ANSWER_SECONDS = 20
ICON_MARGIN = 3
MIN_FILL_DIFFERENCE = 8  # Of 255. The browser's own grey button on white goes above it.
_NEEDS_CONTRAST = ("button", "link", "tab", "image", "option", "checkbox", "radio", "switch")


class _PageChanged(Exception):
    """A text is no longer what was read."""


@dataclass(frozen=True)
class BrowserPixelCheck:
    """The `PixelCheck` of one snapshot."""

    tabs: Tabs
    tab: Tab
    snapshot: PageSnapshot

    async def __call__(self, screen: Screen, elements: Sequence[Element]) -> Screen:
        if screen.image is None:
            return screen
        refs = {element.ref for element in elements if self.snapshot.frame_of(element.ref)}
        try:
            return await self.tabs.unless_dialog(self._corrected(screen, screen.image, refs), ANSWER_SECONDS)
        except (CdpError, DialogOpened, TimeoutError, _PageChanged):
            self.snapshot.animated = True  # So the next observation takes a screenshot, and tells what happened.
            return replace(screen, elements=(), regions=(), busy="the page is changing")

    async def _corrected(self, screen: Screen, image: bytes, refs: set[str]) -> Screen:
        from agent_pod.devices.browser.glyphs import FrameComparison, decode

        # One picture is decoded while the browser draws the other.
        shown, (raw, altered) = await asyncio.gather(asyncio.to_thread(decode, image), self._frame_without_text(refs))
        frames = FrameComparison(shown, altered)
        scale = frames.shown.width / screen.width
        covered = {e.ref for e in (*screen.elements, *screen.regions) if e.ref in refs and e.sight == "covered"}
        # Under a moving cover, two frames differ whether or not the text shows.
        needs_control = covered and self.snapshot.animated
        control = FrameComparison(shown, await self._frame_with_text(refs)) if needs_control else None

        def correct(same_ref: list[Element]) -> list[Element]:
            first = same_ref[0]
            box = _scaled(first.bounds.intersection(screen.bounds), scale)
            if first.ref not in refs or (control and first.ref in covered and control.differs(box)):
                return same_ref
            if first.ref not in raw:
                return [_corrected_icon(element, frames, scale) for element in same_ref]
            runs = [self._run(first.ref, run, scale) for run in raw[first.ref]]
            return _corrected_text(same_ref, runs, frames, screen, first.ref in covered)

        corrected = [e for _, same in groupby(screen.elements, lambda e: e.ref) for e in correct(list(same))]
        if any(element.sight != "visible" for element in corrected if element.ref in refs - covered):
            self.snapshot.animated = True  # So that the next observation takes a new screenshot, in case this is old.
        spare = count(len(screen.elements) + 1)  # Elements keep their numbers, by which a model may have named them.
        corrected = [e if e.index else replace(e, index=next(spare)) for e in corrected]
        return replace(screen, elements=tuple(corrected), regions=tuple(correct([r])[0] for r in screen.regions))

    async def _frame_without_text(self, refs: set[str]) -> tuple[dict[str, Any], bytes | None]:
        by_frame: dict[PlacedFrame, list[str]] = {}
        for ref in refs:
            if placed := self.snapshot.frame_of(ref):
                by_frame.setdefault(placed, []).append(ref)
        runs: dict[str, Any] = {}
        try:
            for placed, own in by_frame.items():
                runs |= parse_answer(await placed.frame.call("beginPixelCheck", own, self.snapshot.version))
            if None in runs.values():
                raise _PageChanged
            return runs, await self.tab.screenshot() if runs else None
        finally:
            for placed in by_frame:
                placed.frame.tell("endPixelCheck")
            if not (self.snapshot.busy or self.snapshot.animated):
                self.tab.skip_frames()

    async def _frame_with_text(self, refs: set[str]) -> bytes:
        for placed in filter(None, set(map(self.snapshot.frame_of, refs))):
            await placed.frame.call("endPixelCheck")  # Unless it is awaited, the frame may overtake it.
        return await self.tab.screenshot()

    def _run(self, ref: str, run: dict[str, Any], scale: float) -> "Run":
        from agent_pod.devices.browser.glyphs import Run

        placed = self.snapshot.frame_of(ref)
        if placed is None or not run.get("box"):
            return Run(run["text"])
        origin = self.snapshot.viewport[:2] * 2
        left, top, right, bottom = (
            round((edge - start) * scale) for edge, start in zip(placed.place(run["box"]), origin, strict=True)
        )
        box = left, top, max(left, right), max(top, bottom)
        em = run.get("em", 0) * scale * placed.scale
        return Run(
            run["text"],
            box,
            run["method"],
            em,
            run.get("cut", False),
            run.get("whole", False),
            run.get("overlapped", False),
        )


def _scaled(rect: Rect, scale: float, margin: int = 0) -> "Box":
    left, top = round(rect.left * scale) - margin, round(rect.top * scale) - margin
    return left, top, left + round(rect.width * scale) + 2 * margin, top + round(rect.height * scale) + 2 * margin


def _corrected_icon(element: Element, frames: "FrameComparison", scale: float) -> Element:
    """An icon or a picture has no text to take out. An empty field may rightly draw nothing."""
    from agent_pod.screen.contrast import has_contrast

    if element.sight != "visible" or element.role not in _NEEDS_CONTRAST or element.style == "restyled":
        return element
    drawn = has_contrast(frames.shown, _scaled(element.bounds, scale, round(ICON_MARGIN * scale)))
    if drawn and element.role in ("button", "link", "tab"):
        drawn = not _is_only_a_border(element.bounds, frames, scale)
    return element if drawn else replace(element, sight="covered")


def _is_only_a_border(bounds: Rect, frames: "FrameComparison", scale: float) -> bool:
    """Whether a control has no icon in it, nor a colour of its own. Its hidden name is then not shown by anything."""
    from agent_pod.screen.contrast import has_contrast

    image = frames.shown
    left, top, right, bottom = _scaled(bounds, scale, round(ICON_MARGIN * scale))
    if (
        min(bounds.width, bounds.height) < 4 * ICON_MARGIN
        or left < 0
        or top < 0
        or right >= image.width
        or bottom >= image.height
    ):
        return False
    if has_contrast(image, _scaled(bounds, scale, -round(ICON_MARGIN * scale))):
        return False
    inside, outside = (
        image.crop((x, y, x + 1, y + 1)).tobytes() for x, y in (((left + right) // 2, (top + bottom) // 2), (left, top))
    )
    return all(abs(one - other) < MIN_FILL_DIFFERENCE for one, other in zip(inside, outside, strict=True))


def _corrected_text(
    same_ref: list[Element], runs: "list[Run]", frames: "FrameComparison", screen: Screen, under_cover: bool
) -> list[Element]:
    """A text that is partly readable is listed twice, as the page's reader lists it: as it is seen, and whole."""
    whole = same_ref[-1]
    drawn = frames.drawn_text(runs, under_cover)
    in_view = whole.bounds.intersection(screen.bounds)
    if not any(run.text for run in runs):  # A field's value, or the caption of an <input> button.
        hidden = whole.sight == "visible" and not drawn.complete
        return [replace(whole, sight="covered")] if hidden else same_ref
    if drawn.complete:
        return [replace(whole, index=same_ref[0].index, sight="visible", bounds=in_view)]
    all_in_view = all(run.box and not run.cut for run in runs if run.text.strip())
    has_ink = drawn.glyphs.strip(f"{NOT_DRAWN} \n")
    unseen = replace(
        whole,
        sight="covered" if all_in_view or under_cover else "offscreen",
        drawn_text=drawn.glyphs if has_ink else "",
    )
    if not drawn.readable:
        return [unseen]
    parts = tuple(part for part in whole.parts if part in drawn.readable)
    own_text = whole.own_text if whole.own_text in drawn.readable else ""
    seen = replace(
        whole, text=drawn.readable, sight="visible", bounds=in_view, labels=(), parts=parts, own_text=own_text
    )
    return [replace(seen, index=same_ref[0].index), unseen if len(same_ref) > 1 else replace(unseen, index=0)]
