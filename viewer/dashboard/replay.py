"""The part of a run that a page holds at once: one step, among a window of its neighbours."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

from markupsafe import escape

from protocol.result import Finding, Picture, RunResult, StepResult
from viewer.album import Print, pictures_of
from viewer.report import opening_step
from viewer.suite import fault_number

WINDOW = 50
MOST_FINDINGS = 50


def linked_prints(session: str, pictures: Iterable[Picture | None]) -> dict[str, Print]:
    """A print's id follows from its file, so a page that is brought up to date keeps the pictures that it has."""
    return {
        one.file: Print(
            f"print-{hashlib.sha256(one.file.encode()).hexdigest()[:12]}",
            escape(f"/api/sessions/{session}/files/{quote(one.file)}"),
            one.width,
            one.height,
        )
        for one in pictures
        if one
    }


@dataclass(frozen=True)
class Stretch:
    """The steps of one window, from 1."""

    first: int
    last: int
    status: str  # Of the first that went wrong.


def _stretch(first: int, steps: Sequence[StepResult]) -> Stretch:
    wrong = (step.status for step in steps if step.status not in ("passed", "skipped"))
    return Stretch(first, first + len(steps) - 1, next(wrong, steps[0].status))


@dataclass(frozen=True)
class Replay:
    run: RunResult
    number: int  # Of the step that is shown. It is 0 if none ran.
    fault: int | None
    film: bool
    window: Sequence[tuple[int, StepResult]]
    stretches: Sequence[Stretch]
    findings: Sequence[Finding]
    prints: dict[str, Print]

    @classmethod
    def of(cls, session: str, run: RunResult, asked: int, film: bool) -> Self:
        steps, findings = run.steps, run.findings[:MOST_FINDINGS]
        number = min(asked, len(steps)) or opening_step(run) or 0
        start = max(0, number - 1) // WINDOW * WINDOW
        window = list(enumerate(steps[start : start + WINDOW], start + 1))
        # The neighbours' pictures are fetched ahead, so that moving to one does not flicker.
        near = [step.screenshot for place, step in window if film or abs(place - number) <= 2]
        pictures = [*near, *pictures_of(steps[number - 1 : number]), *(finding.picture for finding in findings)]
        prints = linked_prints(session, [*pictures, run.last_screenshot])
        stretches = [_stretch(at + 1, steps[at : at + WINDOW]) for at in range(0, len(steps), WINDOW)]
        return cls(run, number, fault_number(run), film, window, stretches, findings, prints)
