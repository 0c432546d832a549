"""The result of a run. This is the public JSON format: fields and values may be added, never removed."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from protocol.data import Data
from protocol.device import BrowserLogEntry
from protocol.errors import Cause
from protocol.exploration import Exploration
from protocol.picture import Picture as Picture
from protocol.recording import Recording, Script
from protocol.screen import NoticeKind, Point, Rect

RESULT_FORMAT = 1

Verdict = Literal["passed", "failed", "stopped", "error", "timed_out"]
Phase = Literal[
    "queued",
    "booting",
    "initializing",
    "running",
    "awaiting_questions",
    "awaiting_approval",
    "awaiting_human",
    "analyzing",
]
StepStatus = Literal[Verdict, "skipped"]
ResolvedBy = Literal["plain", "recording", "match", "model"]
Proof = Literal["proved", "judged"]
Severity = Literal["none", "low", "medium", "high", "critical"]
AuditKind = Literal["accessibility", "visual"]
# It becomes a file's name on the client, so it can never be a path. On a phone it ends in the screen's size.
BaselineName = Annotated[str, Field(pattern=r"^\w[\w-]*(@[0-9]+x[0-9]+)?$", max_length=100)]


class Origin(Data):
    """Where a step was written."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Evidence(Data):
    """What a check rests on. A toast, or the absence of something, has no bounds."""

    text: str
    bounds: Rect | None = None


class Move(Data):
    """One action inside a step that took several, with the screen it was made on."""

    text: str
    reason: str = ""
    screenshot: Picture | None = None
    touch: tuple[Point, ...] = ()


class Heal(Data):
    """A recorded action that no longer fitted, and the action that replaced it."""

    before: str
    after: str


class Comparison(Data):
    """A screen, or an element of it, against its baseline."""

    baseline: BaselineName
    outcome: Literal["same", "changed", "missing"]
    actual: Picture
    expected: Picture | None = None  # Set if it changed.
    diff: Picture | None = None  # Likewise.
    changed_pixels: int = 0
    accepted: bool = False


class StepResult(Data):
    """The outcome of one step."""

    text: str
    status: StepStatus
    resolved_by: ResolvedBy | None = None
    proof: Proof | None = None  # Set on checks only.
    evidence: tuple[Evidence, ...] = ()
    healed: bool = False
    duration_ms: int = 0
    origin: Origin | None = None
    message: str = ""
    screenshot: Picture | None = None
    touch: tuple[Point, ...] = ()  # One point for a touch, two for a stroke.
    moves: tuple[Move, ...] = ()
    heals: tuple[Heal, ...] = ()
    comparison: Comparison | None = None
    elements: tuple[str, ...] = ()  # If it went wrong: what was on the screen, a line to each element.


class Finding(Data):
    """Something that was noticed during a run, such as a crash, a failed request or an audit's finding."""

    kind: Literal[NoticeKind, AuditKind]
    text: str
    detail: str = ""
    step: int | None = None  # From 1: the step during which it was first seen.
    # The rest is set on what an audit finds.
    rule: str | None = None
    wcag: tuple[str, ...] = ()  # Success criteria, such as "1.4.3".
    severity: Severity | None = None
    remedy: str = ""
    picture: Picture | None = None  # A close-up, with the place outlined.
    key: str | None = None  # The same from run to run.
    known: bool = False  # It is in the baseline, or was accepted, so it fails nothing.

    @property
    def label(self) -> str:
        return f"{self.kind} (known)" if self.known else self.kind


class KnownFinding(Data):
    """An entry in a baseline of findings. Only the key counts: the rest is for whoever reviews the file."""

    key: str
    rule: str = ""
    text: str = ""


class NewBaseline(Data):
    """A screenshot that was accepted as a baseline."""

    baseline: BaselineName
    picture: Picture  # A PNG, to be kept byte for byte.


class Usage(Data):
    """How much a run used the model."""

    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Checkpoint(Data):
    """One thing that a task must achieve, and whether it did."""

    text: str
    status: Literal["passed", "failed", "unproven", "not_reached"]
    reason: str = ""


class Analysis(Data):
    """The reporter's account of a run. It is written after the verdict and cannot change it."""

    summary: str
    checkpoints: tuple[Checkpoint, ...] = ()
    explanation: str = ""
    severity: Severity = "none"
    recommendations: tuple[str, ...] = ()
    written_by: Literal["model", "code"] = "code"


class RunResult(Data):
    """The verdict of one run, with its steps and its proof."""

    id: str
    name: str
    attempt: int = 1
    status: Verdict
    cause: Cause | None = None
    summary: str
    answer: str | None = None
    duration_ms: int = 0
    findings: tuple[Finding, ...] = ()
    usage: Usage = Usage()
    steps: tuple[StepResult, ...] = ()
    started_at: datetime | None = None
    source: str | None = None  # The journey's file.
    target: str = ""  # The URL or app.
    device: str = ""
    helped: bool = False  # A person took over at some point.
    flaky: bool = False  # Attempts at this journey came to different verdicts.
    analysis: Analysis | None = None
    last_screenshot: Picture | None = None
    log: str | None = None  # The file that holds the app's console or logcat.
    log_entries: tuple[BrowserLogEntry, ...] = ()  # Unless it passed: the last of the console's lines and the requests.
    video: str | None = None  # The file that holds it, as MP4.
    exploration: Exploration | None = Field(default=None, exclude_if=lambda found: found is None)
    files: tuple[str, ...] = ()  # What a Maestro flow's `takeScreenshot` and `startRecording` wrote.
    # These are set only on a pass that nobody helped with.
    recordings: tuple[Recording, ...] = ()  # Changes to the journey's lock, for the client to write.
    script: Script | None = None
    baselines: tuple[NewBaseline, ...] = ()  # Looks that were accepted, for the client to write.
    accepted_findings: tuple[KnownFinding, ...] | None = None  # Likewise. None unless the run was to accept them.


class Shard(Data):
    """One of the parts into which `--shard` splits a suite."""

    number: int  # From 1.
    total: int


class Results(Data):
    """The whole of `--json`, and of each `result.json`."""

    format: int = RESULT_FORMAT
    runs: tuple[RunResult, ...]
    shard: Shard | None = Field(default=None, exclude_if=lambda shard: shard is None)
