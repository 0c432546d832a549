"""Describes a run's progress and result as plain text."""

from typing import assert_never

from formats.text import one_line
from protocol.events import Event, Finished, Found, Moved, PhaseChanged, Planned, StepFinished, StepStarted
from protocol.result import Phase, RunResult, StepResult

MAX_STEPS_SHOWN = 40
MAX_FINDINGS_SHOWN = 5
_PHASES: dict[Phase, str] = {
    "queued": "Waiting for the device.",
    "booting": "Starting a device.",
    "initializing": "Preparing the device.",
    "awaiting_questions": "Waiting for answers.",
    "awaiting_approval": "Waiting for the plan to be approved.",
    "awaiting_human": "Waiting for a person to take over.",
    "analyzing": "Writing the report.",
}


def _step(number: int, step: StepResult) -> str:
    status: str = step.status
    if step.proof:
        status += ", judged by a model" if step.proof == "judged" else ", checked by code"
    why = f": {one_line(step.message, 500)}" if step.message and step.status != "passed" else ""
    return f"{number}. {one_line(step.text, 300)} ({status}){why}"


def verdict_text(result: RunResult, report_link: str | None = None) -> str:
    """Describe a result. The first word is the status in capitals, so that a program can read it too."""
    cause = f" ({result.cause})" if result.cause else ""
    parts = [f"{result.status.upper()}{cause}: {result.summary}"]
    if result.answer:
        parts.append(f"Answer: {result.answer}")
    if result.target:
        parts.append(f"Tested: {one_line(result.target, 300)}")
    if report_link:
        parts.append(f"Report: {report_link}")
    if result.helped:
        parts.append("A person helped with this run.")
    if result.flaky:
        parts.append("Flaky: some steps passed only when tried again.")
    if ran := [_step(number, step) for number, step in enumerate(result.steps, 1) if step.status != "skipped"]:
        earlier = [f"({len(ran) - MAX_STEPS_SHOWN:,} earlier steps are in the report.)"] * (len(ran) > MAX_STEPS_SHOWN)
        parts.append("\n".join(["Steps:", *earlier, *ran[-MAX_STEPS_SHOWN:]]))
    if found := [f"- {finding.label}: {one_line(finding.text, 300)}" for finding in result.findings]:
        more = [f"({len(found) - MAX_FINDINGS_SHOWN:,} more are in the report.)"] * (len(found) > MAX_FINDINGS_SHOWN)
        parts.append("\n".join(["Findings:", *found[:MAX_FINDINGS_SHOWN], *more]))
    return "\n\n".join(parts)


def progress_text(event: Event) -> str | None:
    """Describe an event in one line, or return None if it needs none. A step is reported once, when it ends."""
    match what := event.what:
        case PhaseChanged(phase="initializing") if what.detail:  # A review is in this phase too, with no device.
            return one_line(what.detail)
        case PhaseChanged():
            return one_line(f"{_PHASES.get(what.phase, '')} {what.detail}") or None
        case Planned():
            return one_line(f"Plan: {'; '.join(what.checkpoints)}")
        case Moved():
            return one_line(f"Step {what.step}: {what.move.text}", 300)
        case StepFinished():
            return _step(what.step, what.result)
        case Found():
            return one_line(f"Finding ({what.finding.label.replace('_', ' ')}): {what.finding.text}", 300)
        case StepStarted() | Finished():
            return None
    assert_never(what)
