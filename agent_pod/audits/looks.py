"""`Verify the screen looks like "name"`."""

import asyncio
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from PIL import Image

from agent_pod.audits.difference import MASK, Caret, Difference, painted
from agent_pod.audits.pixels import Shot, grown, is_blank
from agent_pod.audits.views import View, read_view, system_parts
from agent_pod.run.record import RunRecord
from agent_pod.steps.matching import choose, matches
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.reach import reach
from agent_pod.steps.stillness import BLIND_QUIET_SECONDS, MOSTLY_QUIET_SECONDS
from agent_pod.steps.trace import ACCEPTED, Trace
from protocol.errors import AppFault, BadInput, Undecided
from protocol.result import Comparison, Evidence, NewBaseline, Picture
from protocol.screen import Rect, Screen
from protocol.sources import PageChanged
from protocol.spec import Blob, RunSpec
from protocol.steps import LooksLike, baseline_name
from protocol.targets import quote
from protocol.variables import fill_all

MOST_MASKED = 0.9
MASK_MARGIN = 2


@dataclass(frozen=True)
class _Sighting:
    screen: Screen
    place: Rect
    view: View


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
            await reach(pilot, check.target, trace, timeout, touch=False)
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
        seen, difference, unrest, since = None, None, "", monotonic()
        patient = baseline is None or self._accepting  # Time enough to see that what is to be kept holds still.
        async for screen in self._pilot.watch(max(timeout, 2 * MOSTLY_QUIET_SECONDS) if patient else timeout):
            trace.screen, earlier = screen, seen
            if isinstance(now := await self._sighting(check, written, screen), str):
                seen, unrest = None, now
                continue
            seen = now
            moved = earlier and (await asyncio.to_thread(now.view.against, earlier.view)).bounds
            if moved or earlier is None or screen.busy:
                since = monotonic()
            unrest = screen.busy or ("it keeps changing" if monotonic() - since < BLIND_QUIET_SECONDS else "")
            if baseline:
                difference = await asyncio.to_thread(now.view.against, baseline)
                _refuse_overmasked(now.view, baseline)
                if not difference.bounds:
                    break
                unrest = unrest if moved or screen.busy or self._accepting else ""
            elif not unrest:
                _refuse_overmasked(now.view, now.view)
                break
        if seen is None:
            raise Undecided(f"Could not compare {check.target or 'the screen'} with its baseline: {unrest}.")
        return seen, difference, unrest

    async def _sighting(self, check: LooksLike, written: LooksLike, screen: Screen) -> _Sighting | str:
        """Or why there is none."""
        pilot, place = self._pilot, screen.bounds
        if screen.away or screen.image is None:
            return screen.away or "the screen gives no image"
        if check.target:
            found = [element for element in choose(check.target, screen) if element.sight == "visible"]
            if len(found) != 1 or not (place := found[0].bounds.clip(screen.bounds)).area:
                return "it did not stay in view"
        try:
            if (exact := await screen.source.photograph() if screen.source else screen.image) is None:
                return "the screen gives no image"
        except PageChanged:
            return "the page is changing"
        shot = Shot(exact, screen.bounds)
        secrets: list[Rect] = []
        # The picture is later than the reading, so a secret is blanked where it was before and where it is after.
        for read in (screen, await pilot.look()) if pilot.secrets else ():
            if read.image is None or (places := pilot.redact.places(read)) is None:
                return "it may show a secret that cannot be blanked"
            secrets += places
        masks = {"system": await system_parts(screen, pilot.info.platform), "secrets": secrets} | {
            pilot.secrets.mask(str(said)): [e.bounds for e in matches(target, screen) if e.sight == "visible"]
            for said, target in zip(written.ignoring, check.ignoring, strict=True)
        }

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
        return _Sighting(screen, place, View(image, boxes, caret))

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
        if unrest:
            raise Undecided(f"It is not accepted as a baseline, because {unrest}.", "Name what moves after `ignoring`.")
        if seen.place == seen.screen.bounds and is_blank(seen.screen):
            raise AppFault("The screen is blank, so it is not accepted as a baseline.")


def _refuse_overmasked(view: View, baseline: View) -> None:
    cover = painted(Image.new("RGB", view.image.size), view.masks_with(baseline))
    if cover.histogram()[MASK[0]] > cover.width * cover.height * MOST_MASKED:
        raise Undecided("Nearly all of it is masked, so a comparison would prove nothing.", "Ignore less.")


def _how(baseline: View, view: View, difference: Difference) -> str:
    was, now = baseline.image.size, view.image.size
    if max(abs(a - b) for a, b in zip(was, now, strict=True)) > 1:
        return f"it is {now[0]} by {now[1]} pixels, and was {was[0]} by {was[1]}"
    return f"{difference.pixels:,} of its pixels differ"
