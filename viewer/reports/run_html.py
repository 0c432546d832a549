"""Renders one run as a self-contained HTML page."""

import base64
from collections.abc import Callable
from dataclasses import dataclass

from markupsafe import Markup

from protocol.result import RunResult
from viewer.reports.attempts import failing_step_number
from viewer.reports.images import PageImage, embed_images
from viewer.templating import render_page

MAX_LOG_BYTES = 500_000


@dataclass(frozen=True)
class _Log:
    text: str
    left_out: int = 0  # Bytes cut from the start: the end is what explains a failure.


def _read_log(name: str, read_file: Callable[[str], bytes]) -> _Log | None:
    try:
        content = read_file(name)
    except OSError:
        return None
    return _Log(content[-MAX_LOG_BYTES:].decode(errors="replace"), max(0, len(content) - MAX_LOG_BYTES))


def _read_video(name: str, read_file: Callable[[str], bytes]) -> Markup | None:
    try:
        return Markup(base64.b64encode(read_file(name)).decode())
    except OSError:
        return None


def opening_step(result: RunResult) -> int | None:
    """Choose the step to show first: the one that went wrong, or the last check, or the last that ran."""
    ran = [(bool(step.proof), number) for number, step in enumerate(result.steps, 1) if step.status != "skipped"]
    return failing_step_number(result) or (max(ran)[1] if ran else 1 if result.steps else None)


def _last_passing_step(result: RunResult, images: dict[str, PageImage]) -> int | None:
    """Return the number of the last step to pass before the failing one, if the two have different pictures."""
    failing = failing_step_number(result)
    if failing is None:
        return None
    shown = [step.screenshot and images.get(step.screenshot.file) for step in result.steps[:failing]]
    passed = [number for number, step in enumerate(result.steps[:failing], 1) if step.status == "passed"]
    if passed and shown[-1] and shown[passed[-1] - 1] not in (None, shown[-1]):
        return passed[-1]
    return None


def _ends_on_last_step(result: RunResult, images: dict[str, PageImage]) -> bool:
    """Tell whether the last screen is already shown with the last step."""
    shown = [images.get(step.screenshot.file) for step in result.steps if step.screenshot]
    return bool(shown and result.last_screenshot and shown[-1] is images.get(result.last_screenshot.file))


def render_run_html(result: RunResult, read_file: Callable[[str], bytes]) -> str:
    """Render the page. If `read_file` raises OSError for a file, the page says that it is missing."""
    images = embed_images(result, read_file)
    if result.exploration:
        styles = "base.css", "reports/picture.css", "reports/audit.css", "reports/exploration.css"
        return render_page("reports/exploration.html", styles, run=result, images=images)
    return render_page(
        "reports/run.html",
        styles=("base.css", "reports/picture.css", "reports/run.css", "reports/audit.css"),
        scripts=("reports/run.js", "reports/slider.js"),
        run=result,
        images=images,
        ends_on_last_step=_ends_on_last_step(result, images),
        failing_step=failing_step_number(result),
        last_passing=_last_passing_step(result, images),
        opening=opening_step(result),
        video=_read_video(result.video, read_file) if result.video else None,
        log=_read_log(result.log, read_file) if result.log else None,
    )
