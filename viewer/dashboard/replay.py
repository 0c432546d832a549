"""Selects the steps and screenshots that the page of a finished session shows at once."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

from markupsafe import escape

from protocol.result import Finding, Picture, RunResult, StepResult
from viewer.reports.attempts import failing_step_number
from viewer.reports.images import PageImage, pictures_of, pictures_of_exploration
from viewer.reports.run_html import opening_step

WINDOW_SIZE = 50
MAX_FINDINGS = 50


def linked_images(session: str, pictures: Iterable[Picture | None]) -> dict[str, PageImage]:
    """Link to the session's screenshots. An id depends only on the file, so a refresh keeps loaded images."""
    return {
        one.file: PageImage(
            f"image-{hashlib.sha256(one.file.encode()).hexdigest()[:12]}",
            escape(f"/api/sessions/{session}/files/{quote(one.file)}"),
            one.width,
            one.height,
        )
        for one in pictures
        if one
    }


@dataclass(frozen=True)
class StepRange:
    """The first and last step of one page of steps, from 1."""

    first: int
    last: int
    status: str  # Of the first that went wrong.


def _step_range(first: int, steps: Sequence[StepResult]) -> StepRange:
    wrong = (step.status for step in steps if step.status not in ("passed", "skipped"))
    return StepRange(first, first + len(steps) - 1, next(wrong, steps[0].status))


@dataclass(frozen=True)
class ReplayView:
    """The selected step of a run, with the steps around it and their screenshots."""

    run: RunResult
    number: int  # Of the step that is shown. It is 0 if none ran.
    failing_step: int | None
    filmstrip: bool
    window: Sequence[tuple[int, StepResult]]
    ranges: Sequence[StepRange]
    findings: Sequence[Finding]
    images: dict[str, PageImage]

    @classmethod
    def of(cls, session: str, run: RunResult, asked: int, filmstrip: bool) -> Self:
        steps = run.steps
        findings = run.findings[:MAX_FINDINGS]
        number = min(asked, len(steps)) or opening_step(run) or 0
        start = max(0, number - 1) // WINDOW_SIZE * WINDOW_SIZE
        window = list(enumerate(steps[start : start + WINDOW_SIZE], start + 1))
        # The neighbours' pictures are fetched ahead, so that moving to one does not flicker.
        near = [step.screenshot for place, step in window if filmstrip or abs(place - number) <= 2]
        pictures = [*near, *pictures_of(steps[number - 1 : number]), *(finding.picture for finding in findings)]
        pictures += pictures_of_exploration(run.exploration) if run.exploration else ()
        images = linked_images(session, [*pictures, run.last_screenshot])
        ranges = [_step_range(at + 1, steps[at : at + WINDOW_SIZE]) for at in range(0, len(steps), WINDOW_SIZE)]
        return cls(run, number, failing_step_number(run), filmstrip, window, ranges, findings, images)
