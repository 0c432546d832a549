"""`Verify the screen looks like "name"`."""

import asyncio
import io
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from PIL import Image

from agent_pod.audits.difference import MASK, Caret, Difference, painted
from agent_pod.audits.pixels import Shot, grown, is_blank
from agent_pod.audits.views import View, read_view, system_parts, texts_of
from agent_pod.run.record import RunRecord
from agent_pod.steps.matching import choose, matches
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.reach import reach
from agent_pod.steps.stillness import BLIND_QUIET_SECONDS, MOSTLY_QUIET_SECONDS
from agent_pod.steps.trace import ACCEPTED, Trace
from protocol.actions import Reveal
from protocol.errors import AppFault, BadInput, Undecided
from protocol.result import Comparison, Evidence, NewBaseline, Picture
from protocol.screen import Element, Rect, Screen
from protocol.sources import Hierarchy, PageChanged
from protocol.spec import Blob, RunSpec
from protocol.steps import LooksLike, baseline_name
from protocol.targets import Target, quote
from protocol.variables import fill_all

MOST_MASKED = 0.9
MASK_MARGIN = 2


@dataclass(frozen=True)
class _Sighting:
    screen: Screen
    place: Rect
    view: View


class _Unseen(Exception):
    """Why there is nothing to compare just now."""


class Looks:
    def __init__(self, pilot: Pilot, record: RunRecord, spec: RunSpec, blob: Callable[[Blob], Path]) -> None:
        self._pilot, self._record, self._accepting, self._blob = pilot, record, spec.accept_visual, blob
        self._stored = {baseline.name: baseline.image for baseline in spec.baselines}
        # A name that comes twice in a run means one look, so the second is held to the first.
        self._settled: dict[str, bytes] = {}
        self.proposals: list[NewBaseline] = []

    async def check(self, written: LooksLike, trace: Trace, timeout: float) -> None:
        pilot, check = self._pilot, fill_all(written, self._pilot.variables)
        if check.name != written.name and pilot.secrets.mask(check.name) != check.name:
            raise BadInput("A baseline's name becomes a file's, so it cannot hold a secret.")
        if check.target:
            reached = await reach(pilot, check.target, trace, timeout, touch=False)
            with suppress(PageChanged):
                box, view = await _box(reached.element, check.target, reached.screen), reached.screen
                if box.height <= view.height and not _fits(box, view):
                    await pilot.act(Reveal(reached.element))
        screen = await pilot.screen()
        # A profile fixes a browser's size, but phones differ.
        name = baseline_name(check.name) + ("" if pilot.info.platform == "web" else f"@{screen.width}x{screen.height}")
        png = self._settled.get(name) or (self._blob(self._stored[name]).read_bytes() if name in self._stored else None)
        baseline = read_view(png, f"{name}.png") if png is not None else None
        seen, difference, unrest = await self._watch(check, written, baseline, trace, timeout)
        picture = await asyncio.to_thread(seen.view.png)
        actual = self._picture(picture, seen.view.image.size)
        if png and difference and not difference.bounds:
            self._settled[name] = png
            trace.proof, trace.comparison = "proved", Comparison(baseline=name, outcome="same", actual=actual)
            trace.evidence = (Evidence(text=f"It looks like {name}.png", bounds=seen.place if check.target else None),)
            return
        trace.comparison = Comparison(baseline=name, outcome="missing", actual=actual)
        if png and baseline and difference:
            trace.comparison = self._changed(trace.comparison, png, baseline, seen.view, difference)
        subject = check.target or "the screen"
        if self._accepting and name not in self._settled:
            self._refuse_to_accept(seen, unrest)
            self._settled[name] = picture
            self.proposals.append(NewBaseline(baseline=name, picture=actual))
            trace.comparison = trace.comparison.model_copy(update={"accepted": True})
            trace.message = f"{ACCEPTED} as the baseline {name}.png, and so not verified."
        elif baseline and difference:
            trace.proof = "proved"
            raise AppFault(
                f"Expected {subject} to look like {quote(check.name)}, but {_how(baseline, seen.view, difference)}"
                + (f", and {unrest}." if unrest else "."),
                "" if name in self._settled else "If that is meant, run with --accept-visual.",
            )
        else:
            raise Undecided(
                f"There is no baseline {name}.png for this profile, so {subject} was compared with nothing.",
                "If it looks right in the report, run with --accept-visual.",
                cause="baseline_missing",
            )

    async def _watch(
        self, check: LooksLike, written: LooksLike, baseline: View | None, trace: Trace, timeout: float
    ) -> tuple[_Sighting, Difference | None, str]:
        """Until it looks like the baseline or, with none, has come to rest. The text says why it has not."""
        seen: _Sighting | None = None
        difference, unrest, began, moved_at = None, "", monotonic(), -math.inf
        patient = baseline is None or self._accepting  # Time enough to see that what is to be kept holds still.
        async for screen in self._pilot.watch(max(timeout, 2 * MOSTLY_QUIET_SECONDS) if patient else timeout):
            trace.screen, earlier = screen, seen
            try:
                seen = await self._sighting(check, written, screen)
            except (_Unseen, PageChanged) as why:
                seen, unrest, began = None, str(why) or "the page is changing", monotonic()
                continue
            if baseline:
                difference = await asyncio.to_thread(seen.view.against, baseline)
                if not difference.bounds:
                    break
            if screen.busy or (earlier and (await asyncio.to_thread(seen.view.against, earlier.view)).bounds):
                moved_at = monotonic()
            unrest = screen.busy or ("it keeps changing" if monotonic() - moved_at < BLIND_QUIET_SECONDS else "")
            if not (baseline or unrest) and earlier and monotonic() - began >= BLIND_QUIET_SECONDS:
                break
        if seen is None:
            raise Undecided(f"Could not compare {check.target or 'the screen'} with its baseline: {unrest}.")
        _refuse_overmasked(seen.view, baseline or seen.view)
        return seen, difference, unrest

    async def _sighting(self, check: LooksLike, written: LooksLike, screen: Screen) -> _Sighting:
        pilot, place = self._pilot, screen.bounds
        if check.target:
            if len(found := [e for e in choose(check.target, screen) if e.sight == "visible"]) != 1:
                raise _Unseen("it did not stay in view")
            if not _fits(place := await _box(found[0], check.target, screen), screen):
                raise _Unseen("it does not fit on the screen, and only all of it can be proved the same")
        masks = {"system": await system_parts(screen, pilot.info.platform), "secrets": []}
        for said, target in zip(written.ignoring, check.ignoring, strict=True):
            named = [element for element in matches(target, screen) if element.sight == "visible"]
            masks[pilot.secrets.mask(str(said))] = [await _box(element, target, screen) for element in named]
        exact = screen.image and (await screen.source.photograph() if screen.source else screen.image)
        if screen.away or not exact:
            raise _Unseen(screen.away or "the screen gives no image")
        # The picture is later than the reading, so a secret is blanked where it was before and where it is after.
        for read in (screen, await pilot.look()) if pilot.secrets else ():
            if read.image is None or (places := pilot.redact.places(read)) is None:
                raise _Unseen("it may show a secret that cannot be blanked")
            masks["secrets"] += places
        shot = Shot(exact, screen.bounds)
        place = place.clip(screen.bounds)

        def inside(box: Rect) -> Rect:
            return shot.pixels(box).within(shot.pixels(place))

        image = await asyncio.to_thread(shot.part, place)
        whole, short = Rect(0, 0, *image.size), min(shot.image.size)
        field = next((e.bounds for e in screen.visible if e.focused and e.role == "field"), None)
        # A browser hides its caret for the picture. A phone's is about 2 dp wide, and taller than a letter.
        caret = Caret(inside(field), short // 120, short // 36) if field and pilot.info.platform != "web" else None
        boxes = {
            why: [cut for box in found if (cut := grown(inside(box), MASK_MARGIN, MASK_MARGIN).clip(whole)).area]
            for why, found in masks.items()
        }
        texts = texts_of(pilot.redact(screen), place, [box for found in masks.values() for box in found])
        placed = {digest: [inside(box).clip(whole) for box in found] for digest, found in texts.items()}
        return _Sighting(screen, place, View(image, boxes, caret, placed))

    def _picture(self, png: bytes, size: tuple[int, int]) -> Picture:
        return self._record.store_picture("looks", png, size)

    def _changed(self, comparison: Comparison, png: bytes, baseline: View, view: View, found: Difference) -> Comparison:
        found.drawn_on(view.masked).save(diff := io.BytesIO(), "PNG", compress_level=3)
        return comparison.model_copy(
            update={
                "outcome": "changed",
                "expected": self._picture(png, baseline.image.size),
                "diff": self._picture(diff.getvalue(), found.marks.size),
                "changed_pixels": found.pixels,
            }
        )

    @staticmethod
    def _refuse_to_accept(seen: _Sighting, unrest: str) -> None:
        if gap := seen.screen.unreadable:
            raise Undecided(f"It is not accepted as a baseline, because the screen cannot be read: {gap}.")
        if unrest:
            raise Undecided(f"It is not accepted as a baseline, because {unrest}.", "Name what moves after `ignoring`.")
        if seen.place == seen.screen.bounds and is_blank(seen.screen):
            raise AppFault("The screen is blank, so it is not accepted as a baseline.")


async def _box(element: Element, target: Target, screen: Screen) -> Rect:
    if screen.source is None or isinstance(screen.source, Hierarchy):
        return element.bounds
    return await screen.source.box_of(element, target.id)


def _fits(box: Rect, screen: Screen) -> bool:
    return bool(box.area) and box.clip(grown(screen.bounds, 1, 1)) == box


def _refuse_overmasked(view: View, baseline: View) -> None:
    cover = painted(Image.new("RGB", view.image.size), view.masks_with(baseline))
    if cover.histogram()[MASK[0]] > cover.width * cover.height * MOST_MASKED:
        raise Undecided("Nearly all of it is masked, so a comparison would prove nothing.", "Ignore less.")


def _how(baseline: View, view: View, difference: Difference) -> str:
    was, now = baseline.image.size, view.image.size
    if max(abs(a - b) for a, b in zip(was, now, strict=True)) > 1:
        return f"it is {now[0]} by {now[1]} pixels, and was {was[0]} by {was[1]}"
    return f"{difference.pixels:,} of its pixels differ"
