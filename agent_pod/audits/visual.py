"""Visual checks: `Verify the screen looks like "name"`, and Maestro's `assertScreenshot` and `takeScreenshot`."""

import asyncio
import io
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic

from PIL import Image

from agent_pod.audits.image_diff import MASK_COLOUR, Caret, ImageDiff, compare_as_maestro, paint_masks
from agent_pod.audits.pixels import Screenshot, expand, is_blank
from agent_pod.audits.snapshots import VisualSnapshot, read_snapshot, system_ui_areas, text_digests
from agent_pod.context.device_session import DeviceSession
from agent_pod.context.run_record import RunRecord
from agent_pod.context.stability import BLIND_STABLE_SECONDS, MOSTLY_STABLE_SECONDS
from agent_pod.context.trace import ACCEPTED, StepTrace
from agent_pod.steps.actionability import wait_for_actionable
from agent_pod.steps.locator import find_all, locate
from agent_pod.steps.maestro import await_target
from formats.baseline_names import baseline_name
from formats.maestro.screenshots import image_path, output_stem, reference_baseline_name, reference_names
from formats.maestro.values import read_threshold
from formats.variables import fill_all
from protocol.actions import ScrollIntoView
from protocol.errors import AppFault, BadInput, Undecided
from protocol.maestro_steps import MaestroReference, MaestroScreenshot
from protocol.result import Comparison, Evidence, NewBaseline, Picture
from protocol.screen import Element, Rect, Screen
from protocol.screen_source import HierarchySource, PageChanged
from protocol.selectors import MaestroSelector
from protocol.spec import Blob, RunSpec
from protocol.steps import VisualCheck
from protocol.targets import Target, quote

MAX_MASKED_SHARE = 0.9
MASK_MARGIN = 2
RETAKE_SECONDS = 1


@dataclass(frozen=True)
class _Capture:
    screen: Screen
    place: Rect
    view: VisualSnapshot


class _NotComparable(Exception):
    """There is nothing to compare at the moment. The message says why."""


class VisualChecker:
    """Compares screenshots with their baselines, and proposes new baselines under `--accept-visual`."""

    def __init__(self, session: DeviceSession, record: RunRecord, spec: RunSpec, blob: Callable[[Blob], Path]) -> None:
        self._pilot = session
        self._record = record
        self._accepting = spec.accept_visual
        self._blob = blob
        self._stored = {baseline.name: baseline.image for baseline in spec.baselines}
        # If a run uses a name twice, the second screenshot is compared with the first.
        self._settled: dict[str, bytes] = {}
        self._taken: dict[str, bytes] = {}  # What `takeScreenshot` wrote, by the path that it was given.
        self.proposals: list[NewBaseline] = []

    async def check(self, written: VisualCheck, trace: StepTrace, timeout: float) -> None:
        session = self._pilot
        check = fill_all(written, self._pilot.variables)
        if check.name != written.name and session.secrets.mask(check.name) != check.name:
            raise BadInput("A baseline's name becomes a file's, so it cannot hold a secret.")
        if check.target and check.reference:
            await await_target(session, check.target, trace, timeout, touch=False)
        elif check.target:
            reached = await wait_for_actionable(session, check.target, trace, timeout, touch=False)
            with suppress(PageChanged):
                box = await _box(reached.element, check.target, reached.screen)
                view = reached.screen
                if box.height <= view.height and not _fits(box, view):
                    await session.perform(ScrollIntoView(reached.element))
        screen = await session.screen()
        # A profile fixes a browser's size, but phones differ.
        name = (
            reference_baseline_name(check.reference.folder, check.name)
            if check.reference
            else baseline_name(check.name)
        )
        name += "" if session.info.platform == "web" else f"@{screen.width}x{screen.height}"
        png = self._settled.get(name) or (self._blob(self._stored[name]).read_bytes() if name in self._stored else None)
        file = f"{name}.png"
        if png is None and check.reference:
            file = image_path(check.name)
            png = self._reference_image(check.reference.folder, check.name)
        is_of_this_run = name in self._settled or png in self._taken.values()
        baseline = read_snapshot(png, file) if png is not None else None
        seen, difference, unstable = await self._watch(check, written, baseline, trace, timeout)
        picture = await asyncio.to_thread(seen.view.to_png)
        actual = self._picture(picture, seen.view.image.size)
        if png and difference and difference.matches:
            if not check.reference:
                self._settled[name] = png
            trace.proof = "proved"
            trace.comparison = Comparison(baseline=name, outcome="same", actual=actual)
            share = f": {difference.matching_percent:g}% of its pixels match" if check.reference else ""
            trace.evidence = (
                Evidence(text=f"It looks like {file}{share}", bounds=seen.place if check.target else None),
            )
            return
        trace.comparison = Comparison(baseline=name, outcome="missing", actual=actual)
        if png and baseline and difference:
            trace.comparison = self._changed(trace.comparison, png, baseline, seen.view, difference)
        subject = check.target or "the screen"
        if self._accepting and not is_of_this_run:
            self._refuse_to_accept(seen, unstable)
            self._settled[name] = picture
            self.proposals.append(NewBaseline(baseline=name, picture=actual))
            trace.comparison = trace.comparison.model_copy(update={"accepted": True})
            trace.message = f"{ACCEPTED} as the baseline {name}.png, and so not verified."
        elif baseline and difference:
            trace.proof = "proved"
            changes = _describe_difference(baseline, seen.view, difference, check)
            raise AppFault(
                f"Expected {subject} to look like {quote(check.name)}, but {changes}"
                + (f", and {unstable}." if unstable else "."),
                "" if is_of_this_run else "If that is meant, run with --accept-visual.",
            )
        else:
            raise Undecided(
                f"There is no baseline {file} for this profile, so {subject} was compared with nothing.",
                "If it looks right in the report, run with --accept-visual.",
                cause="baseline_missing",
            )

    def _reference_image(self, folder: str, path: str) -> bytes | None:
        """Look where Maestro does: beside the flow, among this run's screenshots, and in the working folder."""
        beside_flow, in_working_folder = map(self._pilot.files.get, reference_names(folder, path))
        if beside_flow:
            return beside_flow.read_bytes()
        return self._taken.get(image_path(path)) or (in_working_folder.read_bytes() if in_working_folder else None)

    async def take_screenshot(self, written: MaestroScreenshot, trace: StepTrace, timeout: float) -> None:
        """Write the screen, or an element, to the run's folder. It proves nothing, so a missing image fails nothing."""
        session = self._pilot
        command = fill_all(written, session.variables)
        stem = output_stem("takeScreenshot", session.secrets.mask(command.name))
        if command.target:
            await await_target(session, command.target, trace, timeout, touch=False)
        check = VisualCheck(name=command.name, target=command.target, reference=MaestroReference())
        session.invalidate_screen()
        async for screen in session.poll(RETAKE_SECONDS):
            trace.screen = screen
            try:
                view = (await self._capture(check, check, replace(screen, away=""))).view
            except (_NotComparable, PageChanged) as why:
                trace.message = f"No file was written: {str(why) or 'the page is changing'}."
                continue
            png = await asyncio.to_thread(VisualSnapshot(view.image, {"secrets": view.masks["secrets"]}).to_png)
            self._taken[image_path(command.name)] = png
            trace.message = f"Saved as {self._record.store_flow_file(stem.removesuffix('.png'), '.png', png)}."
            return

    async def _watch(
        self,
        check: VisualCheck,
        written: VisualCheck,
        baseline: VisualSnapshot | None,
        trace: StepTrace,
        timeout: float,
    ) -> tuple[_Capture, ImageDiff | None, str]:
        """Capture until the image matches the baseline or, if there is none, is stable.

        Returns the last capture, its difference from the baseline, and why it is not stable.
        """
        seen: _Capture | None = None
        difference = None
        unstable = ""
        began = monotonic()
        moved_at = -math.inf
        needs_stable = baseline is None or self._accepting  # A new baseline must first be seen to be stable.
        async for screen in self._pilot.poll(max(timeout, 2 * MOSTLY_STABLE_SECONDS) if needs_stable else timeout):
            trace.screen = screen
            earlier = seen
            try:
                seen = await self._capture(check, written, screen)
            except (_NotComparable, PageChanged) as why:
                seen = None
                unstable = str(why) or "the page is changing"
                began = monotonic()
                continue
            if baseline:
                difference = await asyncio.to_thread(_compare, check, seen.view, baseline)
                if difference.matches:
                    break
            if screen.busy or (earlier and (await asyncio.to_thread(seen.view.compare_with, earlier.view)).bounds):
                moved_at = monotonic()
            unstable = screen.busy or ("it keeps changing" if monotonic() - moved_at < BLIND_STABLE_SECONDS else "")
            if not (baseline or unstable) and earlier and monotonic() - began >= BLIND_STABLE_SECONDS:
                break
        if seen is None:
            raise Undecided(f"Could not compare {check.target or 'the screen'} with its baseline: {unstable}.")
        _refuse_overmasked(seen.view, baseline or seen.view)
        return seen, difference, unstable

    async def _capture(self, check: VisualCheck, written: VisualCheck, screen: Screen) -> _Capture:
        session = self._pilot
        place = screen.bounds
        if check.target:
            found = [e for e in locate(check.target, screen) if e.sight == "visible"]
            if len(found) != 1:
                raise _NotComparable("it did not stay in view")
            place = await _box(found[0], check.target, screen)
            if not (check.reference or _fits(place, screen)):
                raise _NotComparable("it does not fit on the screen, and only all of it can be proved the same")
        masks = {"system": await system_ui_areas(screen, session.info.platform), "secrets": []}
        for as_written, target in zip(written.ignoring, check.ignoring, strict=True):
            named = [element for element in find_all(target, screen) if element.sight == "visible"]
            masks[session.secrets.mask(str(as_written))] = [await _box(element, target, screen) for element in named]
        exact = screen.image and (await screen.source.photograph() if screen.source else screen.image)
        if screen.away or not exact:
            raise _NotComparable(screen.away or "the screen gives no image")
        # The picture is later than the reading, so a secret is blanked where it was before and where it is after.
        for read in (screen, await session.observe()) if session.secrets else ():
            if read.image is None or (places := session.redact.secret_areas(read)) is None:
                raise _NotComparable("it may show a secret that cannot be blanked")
            masks["secrets"] += places
        screenshot = Screenshot(exact, screen.bounds)
        place = place.intersection(screen.bounds)

        def inside(box: Rect) -> Rect:
            return screenshot.to_pixels(box).relative_to(screenshot.to_pixels(place))

        image = await asyncio.to_thread(screenshot.crop, place)
        whole = Rect(0, 0, *image.size)
        short = min(screenshot.image.size)
        field = next((e.bounds for e in screen.visible if e.focused and e.role == "field"), None)
        # A browser hides its caret for the picture. A phone's is about 2 dp wide, and taller than a letter.
        caret = Caret(inside(field), short // 120, short // 36) if field and session.info.platform != "web" else None
        boxes = {
            why: [
                cut for box in found if (cut := expand(inside(box), MASK_MARGIN, MASK_MARGIN).intersection(whole)).area
            ]
            for why, found in masks.items()
        }
        texts = text_digests(session.redact(screen), place, [box for found in masks.values() for box in found])
        placed = {digest: [inside(box).intersection(whole) for box in found] for digest, found in texts.items()}
        return _Capture(screen, place, VisualSnapshot(image, boxes, caret, placed))

    def _picture(self, png: bytes, size: tuple[int, int]) -> Picture:
        return self._record.files.store_picture("looks", png, size)

    def _changed(
        self, comparison: Comparison, png: bytes, baseline: VisualSnapshot, view: VisualSnapshot, found: ImageDiff
    ) -> Comparison:
        found.drawn_on(view.masked).save(diff := io.BytesIO(), "PNG", compress_level=3)
        return comparison.model_copy(
            update={
                "outcome": "changed",
                "expected": self._picture(png, baseline.image.size),
                "diff": self._picture(diff.getvalue(), found.changed.size),
                "changed_pixels": found.pixel_count,
            }
        )

    @staticmethod
    def _refuse_to_accept(seen: _Capture, unstable: str) -> None:
        if gap := seen.screen.unreadable:
            raise Undecided(f"It is not accepted as a baseline, because the screen cannot be read: {gap}.")
        if unstable:
            raise Undecided(
                f"It is not accepted as a baseline, because {unstable}.", "Name what moves after `ignoring`."
            )
        if seen.place == seen.screen.bounds and is_blank(seen.screen):
            raise AppFault("The screen is blank, so it is not accepted as a baseline.")


async def _box(element: Element, target: Target, screen: Screen) -> Rect:
    if screen.source is None or isinstance(screen.source, HierarchySource):
        return element.bounds
    named = target.selector.id if isinstance(target.selector, MaestroSelector) else target.id
    return await screen.source.box_of(element, named)


def _compare(check: VisualCheck, view: VisualSnapshot, baseline: VisualSnapshot) -> ImageDiff:
    if check.reference is None:
        return view.compare_with(baseline)
    percent = read_threshold(check.reference.threshold)
    return compare_as_maestro(baseline.image, view.image, view.masks_with(baseline), percent)


def _fits(box: Rect, screen: Screen) -> bool:
    return bool(box.area) and box.intersection(expand(screen.bounds, 1, 1)) == box


def _refuse_overmasked(view: VisualSnapshot, baseline: VisualSnapshot) -> None:
    cover = paint_masks(Image.new("RGB", view.image.size), view.masks_with(baseline))
    if cover.histogram()[MASK_COLOUR[0]] > cover.width * cover.height * MAX_MASKED_SHARE:
        raise Undecided("Nearly all of it is masked, so a comparison would prove nothing.", "Ignore less.")


def _describe_difference(
    baseline: VisualSnapshot, view: VisualSnapshot, difference: ImageDiff, check: VisualCheck
) -> str:
    was = baseline.image.size
    now = view.image.size
    if max(abs(a - b) for a, b in zip(was, now, strict=True)) > (0 if check.reference else 1):
        return f"it is {now[0]} by {now[1]} pixels, and was {was[0]} by {was[1]}"
    if check.reference:
        return f"{difference.matching_percent:g}% of its pixels match, and {float(check.reference.threshold):g}% must"
    return f"{difference.pixel_count:,} of its pixels differ"
