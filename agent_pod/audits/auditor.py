"""Inspects screens, tells of each flaw once, and decides which of them fail the run."""

import asyncio
import hashlib
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce

from agent_pod.audits.android import AndroidScreen
from agent_pod.audits.flaws import BLANK_SCREEN, Flaw
from agent_pod.audits.pixels import Shot, grown, is_blank
from agent_pod.audits.web import inspect_page
from agent_pod.run.record import RunRecord
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.stillness import MOSTLY_QUIET_SECONDS, Stillness
from agent_pod.steps.trace import ACCEPTED, Trace
from protocol.errors import AppFault, Undecided
from protocol.result import Evidence, Finding, KnownFinding, Picture
from protocol.screen import Rect, Screen
from protocol.sources import Hierarchy, PageChanged
from protocol.text import one_line
from viewer.wording import counted

MOST_TOLD = 300  # Of those that fail the run, and as many again of the others. The verdict counts them all.
MOST_CITED = 20
LONGEST_SUBJECT, LONGEST_PROBLEM, LONGEST_DETAIL = 100, 200, 2000


def caveat_for(screen: Screen) -> str:
    """axe-core needs no image."""
    unmeasured = screen.image is None and isinstance(screen.source, Hierarchy)
    return " Contrast was not measured on a screen that gives no image." if unmeasured else ""


class Auditor:
    def __init__(self, pilot: Pilot, record: RunRecord, known: Collection[str] = (), accepting: bool = False) -> None:
        self._pilot, self._record, self._known, self._accepting = pilot, record, frozenset(known), accepting
        self._told: Counter[bool] = Counter()
        self.seen: dict[str, Flaw] = {}

    @property
    def accepted(self) -> tuple[KnownFinding, ...]:
        flaws = ((key, flaw) for key, flaw in self.seen.items() if flaw.acceptable)
        return tuple(KnownFinding(key=key, rule=flaw.rule.name, text=self._text(flaw)) for key, flaw in flaws)

    def _is_known(self, key: str, flaw: Flaw) -> bool:
        return flaw.acceptable and key in self._known

    async def check(self, trace: Trace, timeout: float) -> None:
        """`Verify the screen is accessible`."""
        stillness, unrest = Stillness(self._pilot.info), ""
        async for screen in self._pilot.watch(max(timeout, 2 * MOSTLY_QUIET_SECONDS)):
            trace.screen = screen
            # A page of pictures that have no names has no elements, and is far from blank.
            pictures_only = not (screen.visible or screen.busy or screen.unreadable or screen.away or is_blank(screen))
            if unrest := "" if pictures_only and screen.image else stillness.unrest(screen):
                continue
            if screen.source is None:
                raise Undecided("What is showing is not the app's own, so it cannot be inspected.", cause="unsupported")
            unrest = "the page is changing"
            with suppress(PageChanged):
                flaws = await self.inspect(screen, visual=False)
                self.judge(flaws, trace, "the screen", caveat_for(screen), screen.bounds)
                return
        raise Undecided(f"The screen could not be inspected: {unrest}.")

    async def inspect(self, screen: Screen, *, accessibility: bool = True, visual: bool = True) -> dict[str, Flaw]:
        """By key. Raises `PageChanged`."""
        flaws: list[Flaw] = []
        if isinstance(source := screen.source, Hierarchy):
            dpi, touch = await source.dpi(), self._pilot.info.platform != "android-tv"

            def examine() -> list[Flaw]:
                android = AndroidScreen(source.xml, (screen.width, screen.height), dpi, Shot.of(screen))
                return (android.accessibility(touch=touch) if accessibility else []) + android.visual() * visual

            flaws = await asyncio.to_thread(examine)
        elif source:
            flaws = await inspect_page(source, accessibility=accessibility, visual=visual)
        if visual and not screen.busy and is_blank(screen):
            where = screen.foreground.partition("?")[0].split("/", 3)[-1]  # The host changes from run to run.
            flaws.append(Flaw(BLANK_SCREEN, "critical", "The screen", "is blank", "", where, detail=screen.foreground))
        found: dict[str, Flaw] = {}
        for flaw in flaws:
            found.setdefault(self._key(flaw), flaw)
        await self._tell({key: flaw for key, flaw in found.items() if key not in self.seen}, screen)
        return found

    def judge(
        self, flaws: dict[str, Flaw], trace: Trace, what: str, caveat: str = "", view: Rect | None = None
    ) -> None:
        """`view` is the step's screen, if all the flaws are on it."""
        new = [flaw for key, flaw in flaws.items() if flaw.fails and not self._is_known(key, flaw)]
        acceptable = all(flaw.acceptable for flaw in new)
        if new and self._accepting and acceptable:
            trace.message = f"{ACCEPTED} {counted(len(new), 'new finding')}, and so not verified.{caveat}"
            return
        trace.proof = "proved"
        trace.evidence = tuple(
            Evidence(text=self._text(f), bounds=f.bounds if view and f.bounds and f.bounds.clip(view).area else None)
            for f in new[:MOST_CITED]
        )
        if new:
            rules = ", ".join(f"{rule} ({n})" for rule, n in Counter(f.rule.name for f in new).most_common())
            raise AppFault(
                f"Expected {what} to have no new findings, but found {len(new)}: {rules}.",
                "To fail only on later ones, run once with --accept-findings." if acceptable else BLANK_SCREEN.remedy,
            )
        known = sum(flaw.fails for flaw in flaws.values())
        others = f" {known} known, {len(flaws) - known} of low severity." if flaws else ""
        trace.evidence = (Evidence(text=f"No new findings on {what}.{others}{caveat}"),)

    def _key(self, flaw: Flaw) -> str:
        """Counts, prices and dates do not make it another. Advice that is known does not excuse a fault."""
        mask = self._pilot.secrets.mask
        words = re.sub(r"\d+", "0", " ".join(mask(flaw.words).split()))
        return hashlib.sha256(ascii((flaw.rule.name, flaw.fails, mask(flaw.identity), words)).encode()).hexdigest()[:16]

    def _text(self, flaw: Flaw) -> str:
        mask = self._pilot.secrets.mask
        return f"{one_line(mask(flaw.subject), LONGEST_SUBJECT)} {one_line(mask(flaw.problem), LONGEST_PROBLEM)}"

    async def _tell(self, flaws: dict[str, Flaw], screen: Screen) -> None:
        self.seen |= flaws
        telling = {}
        for key, flaw in sorted(flaws.items(), key=lambda pair: not pair[1].fails):
            self._told[fails := flaw.fails and not self._is_known(key, flaw)] += 1
            if self._told[fails] <= MOST_TOLD:
                telling[key] = flaw
        shots = await self._shots(screen, [flaw.bounds for flaw in telling.values() if flaw.bounds])
        for key, flaw in telling.items():
            finding = Finding(
                kind=flaw.rule.kind,
                text=self._text(flaw),
                detail=self._pilot.secrets.mask(flaw.detail)[:LONGEST_DETAIL],
                rule=flaw.rule.name,
                wcag=flaw.rule.wcag,
                severity=flaw.severity,
                remedy=flaw.rule.remedy,
                picture=await asyncio.to_thread(self._picture, flaw.bounds, shots),
                key=key,
                known=flaw.acceptable and (key in self._known or self._accepting),
            )
            self._record.audited(finding)

    async def _shots(self, screen: Screen, places: Sequence[Rect]) -> list[Shot]:
        """The screen, and the part of a page beyond it in which there are flaws, both with secrets blanked."""
        redact = self._pilot.redact
        if not self._record.keeps_pictures or (shot := Shot.of(redact(screen))) is None:
            return []
        beyond = [place for place in places if not screen.bounds.holds(place.centre)]
        if not beyond or screen.source is None or isinstance(screen.source, Hierarchy) or screen.unreadable:
            return [shot]
        with suppress(PageChanged):
            if part := await screen.source.photograph_part(grown(reduce(Rect.join, beyond), 0, screen.width // 8)):
                image, place = part
                moved = tuple(replace(e, bounds=e.bounds.within(place)) for e in screen.elements)
                if blanked := redact(Screen(place.width, place.height, moved, image)).image:
                    return [shot, Shot(blanked, place)]
        return [shot]

    def _picture(self, bounds: Rect | None, shots: Sequence[Shot]) -> Picture | None:
        if not shots:
            return None
        showing = [shot for shot in shots if bounds and shot.place.holds(bounds.centre)]
        close_up = showing[0].close_up(bounds) if showing else shots[0].close_up(None)
        close_up.save(file := io.BytesIO(), "JPEG", quality=85)
        return self._record.store_picture("findings", file.getvalue(), close_up.size)
