"""Records a run as it happens. Everything that leaves a run passes through here, and is masked here."""

import asyncio
from bisect import bisect
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from time import monotonic
from typing import TypeVar

from agent_pod.context.output_mask import OutputMask
from agent_pod.context.run_files import RunFiles
from agent_pod.context.trace import StepTrace
from agent_pod.screen.redact import Redactor
from formats.screen_text import render_screen
from protocol.data import Data
from protocol.device import BrowserLogEntry
from protocol.errors import OverBudget, TapproofError, Undecided
from protocol.events import EventPayload, Found, Moved, PhaseChanged, Planned, StepFinished, StepStarted
from protocol.journey import Step
from protocol.result import Checkpoint, Finding, Move, Origin, Phase, Picture, StepResult, StepStatus, Usage
from protocol.runner import RunCommand
from protocol.screen import Notice, Point, Screen

MAX_FINDINGS = 200
MAX_MANUAL_MOVES = 1000
MAX_LISTED_ELEMENTS = 150
MAX_LOG_ENTRY_LENGTH = 500

D = TypeVar("D", bound=Data)


class RunRecord:
    """A run's steps, findings, usage and files. It emits an event for each change."""

    def __init__(
        self,
        folder: Path,
        redact: Redactor,
        emit: Callable[[EventPayload], None],
        commands: asyncio.Queue[RunCommand] | None = None,
        *,
        max_steps: int | None = None,
        pictures: bool = True,
    ) -> None:
        """`commands` is None if nobody attends the run."""
        self.max_steps = max_steps
        self.current_phase: Phase = "queued"
        self.on_phase: Callable[[], None] = lambda: None
        self.id = folder.name
        self.steps: list[StepResult] = []
        self.findings: list[Finding] = []
        self.log_entries: tuple[BrowserLogEntry, ...] = ()
        self._step_starts: dict[datetime, int] = {}
        self.checkpoints: tuple[Checkpoint, ...] = ()
        self.usage = Usage()
        self.answer: str | None = None
        self.video: str | None = None
        self.flow_files: list[str] = []
        self.helped = False
        self.flaky = False  # Steps failed, and passed when tried again.
        self.last_screen: Callable[[], Screen | None] = lambda: None
        self.mask = OutputMask(redact)  # A pod replaces it with the one that all runs on a screen share.
        self.files = RunFiles(folder, lambda screen: self.mask.screen(screen))
        self._emit = emit
        self._commands = commands
        self._moves: list[Move] = []
        self.keeps_pictures = pictures
        self._manual_moves = 0
        self._notices = 0
        self._held_until: Step | None = None
        self._current: int | None = None

    @property
    def redact(self) -> Redactor:
        return self.mask.redact

    def masked(self, data: D) -> D:
        return self.mask.data(data)

    def hold_back_until(self, step: Step | None) -> None:
        """Keep what the screen shows out of files and events until this step has set its secret, or else to the end.

        A secret may be on screen before it is known to be one. The result still gets all of it, masked.
        """
        self.files.holding = True
        self._held_until = step

    def note_variable_set(self, step: Step) -> None:
        if step is self._held_until:
            self.files.release()

    def set_phase(self, phase: Phase, detail: str = "") -> None:
        self.current_phase = phase
        self._emit(self.masked(PhaseChanged(phase=phase, detail=detail)))
        self.on_phase()

    def add_plan(self, checkpoints: tuple[str, ...]) -> None:
        self._emit(self.masked(Planned(checkpoints=checkpoints)))

    def add_usage(self, input_tokens: int, output_tokens: int) -> None:
        """Count one call of a model."""
        self.usage = Usage(
            model_calls=self.usage.model_calls + 1,
            input_tokens=self.usage.input_tokens + input_tokens,
            output_tokens=self.usage.output_tokens + output_tokens,
        )

    def add_notice(self, notice: Notice) -> None:
        finding = self.masked(Finding(kind=notice.kind, text=notice.text, detail=notice.detail, step=self._current))
        known = any((other.kind, other.text) == (finding.kind, finding.text) for other in self.findings)
        if not known and (self._notices < MAX_FINDINGS or finding.kind in ("crash", "anr")):
            self._notices += 1
            self._append_finding(finding)

    def add_audit_finding(self, finding: Finding) -> None:
        if not any(other.key == finding.key for other in self.findings):
            self._append_finding(self.masked(finding.model_copy(update={"step": self._current})))

    def _append_finding(self, finding: Finding) -> None:
        self.findings.append(finding)
        self._emit(Found(finding=finding))

    def store_text(self, name: str, text: str) -> str | None:
        """Store the text masked, and return the file's name if it could be written."""
        return name if self.files.write(name, self.mask.app_text(text).encode(errors="replace")) else None

    def store_video(self, name: str, video: bytes) -> None:
        self.video = name if self.files.write(name, video) else None

    def store_flow_file(self, stem: str, suffix: str, content: bytes) -> str:
        """Store a file that a Maestro flow names, and return its name. One that is taken gets a number."""
        taken = {name.lower() for name in self.flow_files}
        names = (stem + (f"-{number}" if number > 1 else "") + suffix for number in count(1))
        name = next(name for name in names if name.lower() not in taken)
        if self.files.write(name, content):
            self.flow_files.append(name)
        return name

    def store_screenshot(self, screen: Screen | None) -> Picture | None:
        return self.files.store_screenshot(screen) if screen and self.keeps_pictures else None

    async def add_move(self, text: str, reason: str, trace: StepTrace) -> None:
        """Add one action to the current step."""
        self._append_move(
            Move(text=text, reason=reason, screenshot=self.store_screenshot(trace.screen), touch=trace.touch)
        )

    def add_manual_move(self, text: str, touch: tuple[Point, ...], screen: Screen | None) -> None:
        """Add an action by a person. Between steps, it goes with the next one."""
        self.helped = True
        self._manual_moves += 1
        # Typing has no picture, which might show what was typed, and a word's keystrokes are one move.
        if self._manual_moves <= MAX_MANUAL_MOVES and (touch or not self._moves or self._moves[-1].text != text):
            self._append_move(Move(text=text, screenshot=self.store_screenshot(screen) if touch else None, touch=touch))

    def _append_move(self, move: Move) -> None:
        move = self.masked(move)
        self._moves.append(move)
        self._emit(Moved(step=len(self.steps) + 1, move=Move(text=move.text) if self.files.holding else move))

    @asynccontextmanager
    async def step(self, text: str, origin: Origin | None = None) -> AsyncIterator[StepTrace]:
        """Record one step. Its status comes from the exception raised inside, which is re-raised."""
        if self.max_steps is not None:
            await asyncio.sleep(0)  # A loop of steps that never wait would keep a server from answering.
            if len(self.steps) >= self.max_steps:
                raise OverBudget(f"The limit of {self.max_steps:,} steps was reached.", cause="step_budget")
        self._current = self._step_starts[datetime.now(UTC)] = len(self.steps) + 1
        self._emit(self.masked(StepStarted(step=self._current, text=text)))
        trace = StepTrace()
        began = monotonic()
        status: StepStatus = "error"
        try:
            yield trace
            status = "skipped" if trace.skipped else "passed"
        except TapproofError as error:
            status = error.status
            trace.message = str(error)
            raise
        except asyncio.CancelledError:
            status = "stopped"
            raise
        finally:
            went_wrong = status in ("failed", "error", "timed_out")
            self._append_step(
                StepResult(
                    text=text,
                    origin=origin,
                    status=status,
                    resolved_by=trace.resolved_by,
                    proof=trace.proof if status in ("passed", "failed") else None,
                    evidence=trace.evidence,
                    healed=bool(trace.heals),
                    heals=trace.heals,
                    comparison=trace.comparison,
                    duration_ms=round((monotonic() - began) * 1000),
                    message=trace.message,
                    screenshot=self.store_screenshot(trace.screen or self.last_screen()),
                    elements=self._list_elements(trace.screen or self.last_screen()) if went_wrong else (),
                    touch=trace.touch,
                    moves=tuple(self._moves),
                )
            )
            self._moves = []

    def _list_elements(self, screen: Screen | None) -> tuple[str, ...]:
        """A line is cut short, so a secret that is not yet known could not be masked in it later."""
        if screen is None or self.files.holding:
            return ()
        return tuple(render_screen(self.mask.screen(screen), hints=False).splitlines()[:MAX_LISTED_ELEMENTS])

    def keep_log_entries(self, entries: Sequence[BrowserLogEntry]) -> None:
        """Keep the browser's log since the first step, each entry with the step during which it came."""
        starts = list(self._step_starts)
        numbers = [None, *self._step_starts.values()]
        self.log_entries = tuple(
            entry.model_copy(update={"step": number, "text": self.mask.app_text(entry.text)[:MAX_LOG_ENTRY_LENGTH]})
            for entry in entries
            if (number := numbers[bisect(starts, entry.time)])
        )

    def add_skipped_step(self, text: str, origin: Origin | None, why: str = "") -> None:
        self._append_step(StepResult(text=text, origin=origin, status="skipped", message=why))

    def _append_step(self, result: StepResult) -> None:
        result = self.masked(result)
        self.steps.append(result)
        self._current = None
        if self.files.holding:
            result = result.model_copy(update={"screenshot": None, "evidence": (), "moves": ()})
        self._emit(StepFinished(step=len(self.steps), result=result))

    async def ask_for_help(self, reason: str) -> str:
        """Ask a person to take over. When they hand the device back, return their note with secrets masked."""
        if self._commands is None:
            raise Undecided(f"The agent needs a person, and nobody attends this run: {reason}", cause="help_needed")
        while not self._commands.empty():  # A hand-back sent before the request answers nothing.
            self._commands.get_nowait()
        self.set_phase("awaiting_human", reason)
        note = self.mask.app_text((await self._commands.get()).note.strip())
        self.helped = True
        self.set_phase("running")
        if note:
            self._append_move(Move(text=f"A person handed the device back, and said: {note}"))
        return note
