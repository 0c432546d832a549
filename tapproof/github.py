"""Tells GitHub Actions about a suite: a job summary, and an annotation at each failing line."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.console import Console

from formats.text import one_line
from protocol.result import Origin, RunResult
from tapproof.terminal import as_plain_text, print_line, styled
from viewer.reports.attempts import JourneyAttempts, failing_step_number
from viewer.reports.markdown import render_suite_markdown

MAX_MESSAGE_LENGTH = 2000


def _escaped(text: str, special: str = "") -> str:
    """Encode text for a workflow command, so that it cannot end the command and begin another."""
    return re.sub(f"[%\r\n{special}]", lambda found: f"%{ord(found[0]):02X}", as_plain_text(text))


def _failing_line(run: RunResult) -> Origin | None:
    if run.source is None:
        return None
    if (number := failing_step_number(run)) and (origin := run.steps[number - 1].origin):
        return origin
    refused_at = re.match(r"(.+?):(\d+): ", run.summary)
    if refused_at and run.cause == "bad_input" and refused_at[1] == run.source:
        return Origin(file=run.source, line=int(refused_at[2]))
    return Origin(file=run.source, line=1)


def _annotation(level: str, run: RunResult, title: str, workspace: Path) -> str:
    properties = {"title": title}
    message = run.summary
    if origin := _failing_line(run):
        path = Path(origin.file).resolve()
        if path.is_relative_to(workspace):
            properties = {"file": path.relative_to(workspace).as_posix(), "line": str(origin.line)} | properties
            message = message.removeprefix(f"{origin}: ")
    written = ",".join(f"{name}={_escaped(value, ':,')}" for name, value in properties.items())
    return f"::{level} {written}::{_escaped(one_line(message, MAX_MESSAGE_LENGTH))}"


def report_to_github(
    journeys: Sequence[JourneyAttempts], settings: Mapping[str, str], console: Console, annotate: bool = True
) -> None:
    """Write the annotations and the summary. Outside GitHub Actions it does nothing."""
    if settings.get("GITHUB_ACTIONS") != "true":
        return
    workspace = Path(settings.get("GITHUB_WORKSPACE", "")).resolve()
    for journey in journeys if annotate else ():
        run = journey.deciding
        failures = [attempt for attempt in journey.runs if attempt.status not in ("passed", "stopped")]
        if run.status == "passed" and failures:
            console.out(_annotation("warning", failures[-1], f"{run.name}: flaky", workspace))
        elif run in failures:
            console.out(_annotation("error", run, f"{run.name}: {run.status.replace('_', ' ')}", workspace))
    if summary := settings.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(summary).open("a", encoding="utf-8") as file:
                file.write(render_suite_markdown(journeys))
        except OSError as error:  # The verdicts stand.
            print_line(console, styled((f"The job summary cannot be written: {error.strerror}.", "yellow")))
