"""Progress and verdicts in the terminal. All that comes from a screen, a file or a model is shown as text."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from types import TracebackType
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner
from rich.text import Text

from protocol import events
from protocol.result import RunResult, StepResult
from protocol.spec import RunSpec
from viewer.formatting import format_duration

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# GitHub reads `::error::` after any indent. It, Azure and TeamCity read `##[`, `##vso[` and `##teamcity[` anywhere.
_CI_COMMAND = re.compile(r"^[^\S\n]*+:(?=:)|#(?=#\w{0,12}\[)", re.M)
MAX_SPINNERS = 12
STATUS_MARKS = {
    "passed": ("✓", "green"),
    "failed": ("✗", "red"),
    "error": ("!", "yellow"),
    "timed_out": ("!", "yellow"),
    "stopped": ("■", "yellow"),
    "skipped": ("·", "dim"),
}


class Terminal(Console):
    """Where a command prints. If its reader goes away, as `head` does, the command goes on in silence."""

    def __init__(self, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, highlight=False)

    def on_broken_pipe(self) -> None:
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())  # Python would flush it again at exit.


def as_plain_text(text: str) -> str:
    """The text without control characters, and without the marks by which a CI system finds commands in a log."""
    return _CI_COMMAND.sub(r"\g<0>\\", _CONTROL.sub("�", text))


def styled(*parts: str | tuple[str, str]) -> Text:
    """Join texts, each alone or with its style."""
    pairs = [(part, "") if isinstance(part, str) else part for part in parts]
    return Text.assemble(*((as_plain_text(text), style) for text, style in pairs))


def print_line(console: Console, text: Text, indent: int = 0) -> None:
    """Print a line. In a log it is never wrapped, so that paths and messages can be searched for."""
    if console.is_terminal and indent:
        console.print(Padding(text, (0, 0, 0, indent), expand=False))
    else:
        console.print(Text(" " * indent) + text, soft_wrap=True)


def print_json(data: object) -> None:
    """Print one line of JSON, in which a CI system finds no command."""
    print(json.dumps(data).replace("##", r"#\u0023"), flush=True)


def _step_lines(step: StepResult) -> list[tuple[int, Text]]:
    if step.status == "skipped" and not step.message:
        return []
    proof = "checked by code" if step.proof == "proved" and step.status != "passed" else step.proof
    how = [step.resolved_by if step.resolved_by != "plain" else None, proof, "healed" if step.healed else None]
    facts = "  " + ", ".join([*filter(None, how), format_duration(step.duration_ms)])
    lines = [(2, styled(STATUS_MARKS[step.status], " ", step.text, (facts, "dim")))]
    return lines + [(4, styled((f"{heal.before} → {heal.after}", "yellow"))) for heal in step.heals]


def _verdict_lines(result: RunResult) -> list[tuple[int, Text]]:
    colour = STATUS_MARKS[result.status][1]
    label = result.status.replace("_", " ").upper() + (f" ({result.cause})" if result.cause else "")
    calls = f", {result.usage.model_calls} model calls" if result.usage.model_calls else ""
    lines = [
        (
            2,
            styled(
                (label, f"bold {colour}"),
                " ",
                result.summary,
                (f"  {format_duration(result.duration_ms)}{calls}", "dim"),
            ),
        )
    ]
    lines += [(2, styled(("Answer: ", "bold"), result.answer))] if result.answer else []
    new = [finding for finding in result.findings if not finding.known]
    return lines + [(2, styled((f"{f.kind.replace('_', ' ')}: {f.text}", "yellow"))) for f in new[:5]]


class ProgressPrinter:
    """Prints the events of runs: each step as it ends, or each run whole if several run at once."""

    def __init__(self, console: Console, interleaved: bool) -> None:
        self._console = console
        self._interleaved = interleaved
        self._live = Live(console=console, transient=True, refresh_per_second=8, redirect_stdout=False)
        self._spinners: dict[str, Spinner] = {}
        self._queued: set[str] = set()
        self._pending_lines: dict[str, list[tuple[int, Text]]] = {}

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self._live.stop()

    def __call__(self, run_id: str, spec: RunSpec, event: events.Event) -> None:
        lines = self._pending_lines.setdefault(run_id, [])
        if event.number == 1:
            lines.append((0, styled((spec.name, "bold"), (f"  attempt {spec.attempt}" * (spec.attempt > 1), "dim"))))
        match what := event.what:
            case events.PhaseChanged(phase="queued"):
                if self._spinners.pop(run_id, None):  # A gateway begins again, so its steps will be told twice.
                    lines.append((2, styled((f"↻ {what.detail} Starting again.", "yellow"))))
                self._queued.add(run_id)
            case events.PhaseChanged():
                self._show(run_id, spec, f"{what.phase.replace('_', ' ')} {what.detail}")
            case events.Planned():
                lines += [(2, styled((f"Checkpoint: {text}", "dim"))) for text in what.checkpoints]
            case events.StepStarted():
                self._show(run_id, spec, what.text)
            case events.Moved():
                self._show(run_id, spec, what.move.text)
            case events.StepFinished():
                lines += _step_lines(what.result)
                lines += [(4, styled((move.text, "dim"))) for move in what.result.moves]
            case events.Finished():
                lines += _verdict_lines(what.result)
                self._spinners.pop(run_id, None)
                self._queued.discard(run_id)
        unshown = {"more running": len(self._spinners) - MAX_SPINNERS, "queued": len(self._queued)}
        rest = [styled((f"  {number} {state}", "dim")) for state, number in unshown.items() if number > 0]
        self._live.update(Group(*islice(self._spinners.values(), MAX_SPINNERS), *rest))
        if not self._interleaved or isinstance(what, events.Finished):
            for indent, line in self._pending_lines.pop(run_id):
                print_line(self._console, line, indent)

    def _show(self, run_id: str, spec: RunSpec, doing: str) -> None:
        text = styled(f"{spec.name}: " * self._interleaved, (doing.splitlines()[0][:200] if doing else "", "dim"))
        self._queued.discard(run_id)
        self._spinners.setdefault(run_id, Spinner("dots")).update(text=text)

    def print_without_steps(self, result: RunResult) -> None:
        """Print a result that no event reported."""
        print_line(self._console, styled((result.name, "bold")))
        print_line(self._console, styled((result.status.upper(), "bold yellow"), " ", result.summary), 2)


def totals(deciding: Sequence[RunResult]) -> Text:
    counts = Counter(result.status for result in deciding)
    parts = [
        styled((f"{n} {status.replace('_', ' ')}", f"bold {STATUS_MARKS[status][1]}")) for status, n in counts.items()
    ]
    flaky = sum(result.flaky for result in deciding)
    return Text(", ").join(parts + ([styled((f"{flaky} flaky", "yellow"))] if flaky else []))
