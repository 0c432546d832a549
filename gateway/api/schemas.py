"""The requests and responses of /api/sessions."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from gateway.db.tables.sessions import Level, Mode, Request, Review, SessionRow
from gateway.ids import DEVICE, SESSION, SUITE
from protocol.data import Data
from protocol.errors import Cause
from protocol.events import Event
from protocol.result import Analysis, Phase, RunResult, StepResult, Verdict
from protocol.spec import Blob

Text = Annotated[str, Field(max_length=10_000)]


class StrictBody(BaseModel):
    """A request body in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid")


class Session(Data):
    """One test request and its status."""

    id: str = Field(examples=["S12"])
    name: str
    status: Phase | Verdict = Field(description="A phase until the session is done.")
    done: bool
    detail: str = Field(description="What it is doing now, and in the end its result's summary.")
    cause: Cause | None
    mode: Mode
    priority: int
    owner: str
    owner_id: int
    source: str | None = Field(description="The journey's file.")
    journey: str | None = Field(description="The same for all runs of one test. See `/api/journeys/{id}`.")
    target: str
    report: str | None = Field(description="The path of its HTML report, once it is done.")
    platform: str
    profile: str | None
    build: str | None
    suite: str | None
    device: str | None = Field(description="Of the latest attempt.")
    attempt: int = Field(description="The latest, from 1. It is 0 until a device is found.")
    steps: int = Field(description="How many have finished in the latest attempt.")
    events: int
    logs: int
    screenshot: str | None = Field(description="The latest, as a name under `files/`.")
    stopping: bool
    analyzing: bool = Field(description="The reporter is writing.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    duration_ms: int

    @classmethod
    def of(cls, row: SessionRow, **more: object) -> Self:
        done = row.stage == "done"
        converted = {
            "id": SESSION(row.id),
            "done": done,
            "report": f"/api/sessions/{SESSION(row.id)}/report.html" if done else None,
            "cause": row.cause if done else None,
            "priority": -row.rank,
            "suite": row.suite_id and SUITE(row.suite_id),
            "device": row.device_id and DEVICE(row.device_id),
            "attempt": row.attempts,
            "stopping": row.stop_asked and not done,
            "analyzing": row.model_job == "report",
        } | more
        return cls.model_validate(
            {name: getattr(row, name) for name in cls.model_fields.keys() - converted} | converted
        )


class Attempt(Data):
    """One run of a session on a device."""

    number: int
    device: str
    began_at: datetime
    ended_at: datetime | None
    lost: RunResult | None = Field(description="What it came to, if another took its place.")


class WholeSession(Session):
    """A session with its request, review, attempts and result."""

    request: Request
    review: Review | None
    attempts: list[Attempt]
    result: RunResult | None = Field(description="Once it is done.")
    analysis_fault: str = Field(default="", description="Why the model last failed to write an analysis.")


class Sessions(Data):
    """One page of sessions."""

    sessions: list[Session]
    next: str | None = Field(description="The `cursor` of the next page.")


class NumberedStep(StepResult):
    """A step's result, with its position from 1."""

    number: int


class Steps(Data):
    """One page of finished steps."""

    steps: list[NumberedStep]
    attempt: int
    next: int | None = Field(description="The `since_step` of the next page, if there is more already.")


class LogLine(Data):
    """One line of a session's log."""

    number: int
    at: datetime
    level: Level
    source: str = Field(description="`run`, `app`, or whoever posted it.")
    text: str


class Logs(Data):
    """One page of a session's log."""

    logs: list[LogLine]
    total: int = Field(description="Lines are numbered from 1 to this.")
    next: int | None = Field(description="The `since` of the next page, if there is more already.")


class Events(Data):
    """One page of a session's events."""

    events: list[Event]
    next: int | None = Field(description="The `after` of the next page, if there is more already.")


class Account(Data):
    """The analysis of a session, and whether a new one is being written."""

    analysis: Analysis | None
    analyzing: bool


class Draft(Data):
    """A session's request, in a form that can be edited and submitted again. It has no secret's value."""

    name: str
    task: str | None
    journey: str | None = Field(description="As YAML.")
    url: str | None
    app: str | None
    apk: tuple[Blob, ...]
    platform: str
    profile: str | None
    device: str | None
    build: str | None
    attended: bool
    context: str
    env: dict[str, str]
    secrets: tuple[str, ...] = Field(description="Their names.")
    mode: Mode
    more: dict[str, Any] = Field(description="The other fields of its run spec, such as its budgets and recordings.")


class NewLine(StrictBody):
    """A line to add to a session's log."""

    text: str = Field(max_length=4000)
    level: Level = "info"


class NewLines(StrictBody):
    """Lines to add to a session's log."""

    logs: list[NewLine] = Field(min_length=1, max_length=1000)


class Control(StrictBody):
    """A request to end or restart a session."""

    action: Literal["end", "restart"]


class Answers(StrictBody):
    """The answers to the model's questions, in review mode."""

    answers: list[Text] = Field(max_length=100, description="One to a question. Any may be empty.")


class Approval(StrictBody):
    """The approval of a plan, in review mode."""

    plan: list[Text] | None = Field(default=None, max_length=100, description="Your own edit of the plan.")


class Feedback(StrictBody):
    """What the model should change in its plan."""

    feedback: Text = ""
    plan: list[Text] | None = Field(default=None, max_length=100, description="Your own edit, to start from.")


class Note(StrictBody):
    """A note for the agent, when a person hands the device back."""

    note: Text = Field(default="", description="What the person did, for the agent.")
