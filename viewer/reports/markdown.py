"""Renders a suite as a Markdown table, for a CI job's summary."""

import re
from collections import Counter
from collections.abc import Sequence

from formats.text import one_line
from viewer.formatting import format_duration, humanize, printable
from viewer.reports.attempts import JourneyAttempts, failing_step_number

# GitHub drops a summary of over 1 MiB.
MAX_ROWS = 200
MAX_CELL_LENGTH = 500
_MARKS = {"passed": "✅", "failed": "❌", "stopped": "⏹️"}


def _code(text: str) -> str:
    """Put text in a code span, where it can be no link, image, mention or markup."""
    text = one_line(printable(text), MAX_CELL_LENGTH)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    # A table is split at its bars before code spans are read, and a backslash before one would undo its escape.
    return f"{fence} {text.replace('|', '¦')} {fence}" if text else ""


def _row(journey: JourneyAttempts) -> str:
    run = journey.deciding
    verdict = f"{_MARKS.get(run.status, '⚠️')} {humanize(run.status)}{', flaky' if journey.flaky else ''}"
    details = [] if run.status == "passed" else [_code(run.summary)]
    if number := failing_step_number(run):
        details.insert(0, f"Step {number}: {_code(run.steps[number - 1].text)}")
    return f"| {verdict} | {_code(run.name)} | {format_duration(journey.duration_ms)} | {'<br>'.join(details)} |"


def render_suite_markdown(journeys: Sequence[JourneyAttempts]) -> str:
    ordered = sorted(journeys, key=lambda journey: (journey.deciding.status == "passed", not journey.flaky))
    counts = Counter(journey.deciding.status for journey in ordered)
    totals = ", ".join(f"{count} {humanize(status).lower()}" for status, count in counts.items())
    lines = [f"### Tapproof: {totals or 'no journeys'}", ""]
    if ordered:
        lines += ["| Verdict | Journey | Time | What went wrong |", "|---|---|---|---|", *map(_row, ordered[:MAX_ROWS])]
    if len(ordered) > MAX_ROWS:
        lines += ["", f"The report has {len(ordered) - MAX_ROWS} more."]
    return "\n".join(lines) + "\n\n"
