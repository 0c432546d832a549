"""Writes every request and answer of a run to TRAJECTORY_DIR. It is given masked text only."""

import json
import logging
from collections import Counter
from contextvars import ContextVar
from pathlib import Path

from protocol.result import RunResult
from skills.llm.transport import ModelRequest

TRAJECTORY_FORMAT = 1
_TURN = ContextVar("turn", default="turn-000")  # Turns may run side by side, each in its own task.


class Trajectory:
    """One run's folder, with a subfolder for each turn."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._turns: list[str] = []
        self._calls: Counter[str] = Counter()
        self._broken = False

    def start_turn(self, title: str, screenshot: bytes | None) -> None:
        self._turns.append(title)
        _TURN.set(f"turn-{len(self._turns):03}")
        if screenshot:
            self._write(f"{_TURN.get()}/screenshot.{'png' if screenshot[1:4] == b'PNG' else 'jpg'}", screenshot)

    def add_request(self, role: str, model: str, request: ModelRequest) -> str:
        """Write a request, and return the name of its call."""
        turn = _TURN.get()
        self._calls[turn] += 1
        call = f"{turn}/{self._calls[turn]:02}-{role}"
        fields = {"format": TRAJECTORY_FORMAT, "model": model, "form": request.answer_format}
        fields |= {"system": request.system, "user": request.text}
        self._write(f"{call}.request.json", json.dumps(fields, ensure_ascii=False, indent=1).encode())
        if request.image:
            self._write(f"{call}.image.jpg", request.image.jpeg)
        return call

    def add_answer(self, call: str, text: str) -> None:
        self._write(f"{call}.answer.txt", text.encode())

    def finish(self, result: RunResult) -> None:
        usage = result.usage
        lines = [
            f"# Run {result.id}: {result.status}" + (f" ({result.cause})" if result.cause else ""),
            f"{usage.model_calls} model calls, {usage.input_tokens} tokens in, {usage.output_tokens} out.",
            _block([result.name, result.summary, *([f"Answer: {result.answer}"] if result.answer else [])]),
            "## Steps",
            _block([f"{n}. [{step.status}] {step.text}" for n, step in enumerate(result.steps, 1)]),
            "## Turns",
            _block([f"turn-{n:03}: {title}" for n, title in enumerate(self._turns, 1)]),
        ]
        self._write("summary.md", ("\n\n".join(lines) + "\n").encode(errors="replace"))

    def _write(self, name: str, content: bytes) -> None:
        """Write a file, or log once that it cannot be. A debugging aid must not cost the run its verdict."""
        try:
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_bytes(content)
        except OSError as error:
            if not self._broken:
                logging.getLogger(__name__).warning("Cannot write to TRAJECTORY_DIR: %s", error)
            self._broken = True


def _block(lines: list[str]) -> str:
    """Indented, so that text from screens and models stays text in a Markdown viewer."""
    return "\n".join(f"    {part}" for line in lines for part in line.splitlines())
