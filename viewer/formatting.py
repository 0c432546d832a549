"""Formats statuses, times and counts for every kind of report."""

import re
from collections import Counter
from datetime import UTC, datetime

from protocol.errors import Cause
from protocol.result import Origin, RunResult

_ANSI = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CAUSES: dict[Cause, str] = {
    "target_missing": "Element not found",
    "ambiguous_target": "Several elements match",
    "anr": "App not responding",
    "http_failed": "HTTP step failed",
    "lease_expired": "Device was given up",
}


def printable(text: str) -> str:
    """Remove terminal colours, and replace the characters that XML forbids or UTF-8 cannot hold."""
    return _UNPRINTABLE.sub("\ufffd", _ANSI.sub("", text))


def humanize(name: str) -> str:
    return name.replace("_", " ").capitalize()


def format_cause(cause: Cause) -> str:
    return _CAUSES.get(cause) or humanize(cause)


def format_origin(origin: Origin) -> str:
    """Say where a step was written. A task, or a journey inside a request, has no file."""
    return f"Line {origin.line} of the {origin.file}" if origin.file in ("task", "journey") else str(origin)


def pluralize(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_duration(milliseconds: int) -> str:
    if milliseconds < 1000:
        return f"{milliseconds} ms"
    if milliseconds < 59_950:
        return f"{milliseconds / 1000:.1f} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def format_time(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def explain_status(result: RunResult) -> str:
    """Say who is to blame or, for a pass, what proved it."""
    match result.status:
        case "passed" if result.exploration:
            return "No bug showed in what was tried"
        case "passed":
            proofs: Counter[str | None] = Counter(step.proof for step in result.steps if step.status == "passed")
            parts = [
                f"{pluralize(proofs[proof], 'check')} {proof} by {by}"
                for proof, by in (("proved", "code"), ("judged", "a model"))
                if proofs[proof]
            ]
            return ", ".join(parts) or "No step checked anything"
        case "failed":
            return "The app is to blame"
        case "error":
            return "The test, model, device or set-up is to blame; no verdict on the app"
        case "timed_out":
            return "The run used up its budget; no verdict on the app"
        case "stopped":
            return "The run was stopped; no verdict on the app"
