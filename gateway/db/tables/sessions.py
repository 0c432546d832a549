"""The tables for sessions and their attempts, events and logs. The sessions table is also the queue."""

from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from gateway.db.columns import NEVER_REUSE_IDS, PydanticJson, SafeText, TableBase, now
from protocol.data import Data
from protocol.errors import Cause
from protocol.events import Event
from protocol.result import Phase, RunResult, Verdict

# "device" only wins a device for an MCP session. It is no test, so lists, counts and webhooks leave it out.
Mode = Literal["auto", "review", "device"]
# Where the scheduler has it. `status` says the same in more detail, for people. One that is "behind" follows
# up on a conversation, and waits for that one's device.
SchedulerStage = Literal["review", "behind", "waiting", "running", "reporting", "done"]
ModelJobKind = Literal["questions", "plan", "report"]  # Work for a model, which needs no device.
Level = Literal["debug", "info", "warning", "error"]


class Request(Data):
    """What was asked, for people to read. Secrets are masked."""

    task: str | None = None
    steps: tuple[str, ...] = ()
    context: str = ""
    env: dict[str, str] = {}  # noqa: RUF012
    secrets: tuple[str, ...] = ()


class Review(Data):
    """The questions, answers and plan of a session in review mode."""

    questions: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()  # One to a question.
    plan: tuple[str, ...] = ()
    feedback: str = ""  # On the last plan.
    fault: str = ""  # Why the model gave no questions or no plan.

    @property
    def answered(self) -> list[tuple[str, str]]:
        return [pair for pair in zip(self.questions, self.answers, strict=False) if pair[1]]


class SessionRow(TableBase):
    """A session's status and place in the queue. Lists read many rows, so large values are in `SessionBodyRow`."""

    __tablename__ = "sessions"
    __table_args__ = (
        UniqueConstraint("owner_id", "key"),
        Index("ix_sessions_queue", "stage", "need", "owner_id", "rank", "id"),
        Index("ix_sessions_conversation", "conversation", "id"),
        Index("ix_sessions_status", "status", "id"),
        Index("ix_sessions_device", "device_id", "id"),
        Index("ix_sessions_build", "build", "id"),
        Index("ix_sessions_journey", "journey", "id"),
        Index("ix_sessions_suite", "suite_id", "id"),
        Index("ix_sessions_platform", "platform", "id"),
        Index("ix_sessions_owner", "owner", "id"),
        Index("ix_sessions_mode", "mode", "id"),
        Index("ix_sessions_duration", "duration_ms", "id"),
        Index("ix_sessions_name", "sort_name", "id"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    owner_id: Mapped[int]  # No foreign key: a session outlives its owner's account.
    owner: Mapped[str]
    key: Mapped[str | None]  # The digest of its idempotency key.
    fingerprint: Mapped[str | None]  # Of the request that first used the key.
    mode: Mapped[Mode] = mapped_column(SafeText)
    name: Mapped[str]
    sort_name: Mapped[str] = mapped_column(default="")  # Its start, in lower case: short enough to index.
    source: Mapped[str | None]  # The journey's file.
    journey: Mapped[str | None]  # The same for all runs of one test. None until an old session is indexed again.
    target: Mapped[str]
    platform: Mapped[str]
    profile: Mapped[str | None]
    build: Mapped[str | None]
    suite_id: Mapped[int | None] = mapped_column(ForeignKey("suites.id"))
    conversation: Mapped[str | None]  # With its owner's id in front.

    status: Mapped[Phase | Verdict] = mapped_column(SafeText)
    detail: Mapped[str] = mapped_column(default="")  # What it is doing now, and in the end the result's summary.
    cause: Mapped[Cause | None] = mapped_column(SafeText)
    attempts: Mapped[int] = mapped_column(default=0)
    device_id: Mapped[int | None]  # Of the latest attempt.
    steps: Mapped[int] = mapped_column(default=0)  # Finished, in the latest attempt.
    screenshot: Mapped[str | None]  # The latest.
    events: Mapped[int] = mapped_column(default=0)
    logs: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None] = mapped_column(index=True)
    duration_ms: Mapped[int] = mapped_column(default=0)

    stage: Mapped[SchedulerStage] = mapped_column(SafeText)
    need: Mapped[str]  # Its `DeviceRequirements`, as JSON.
    rank: Mapped[int]  # The priority, negated, so that one ascending index gives the queue's order.
    model_job: Mapped[ModelJobKind | None] = mapped_column("chore", SafeText)
    # When its `SessionLock` lapses, by the database's clock. Any replica may then take it over.
    held_until: Mapped[float | None] = mapped_column(index=True)
    fence: Mapped[int] = mapped_column(default=0)  # The lock's fencing token. A write with an old one fails.
    stop_asked: Mapped[bool] = mapped_column(default=False)


def _session_key() -> Mapped[int]:
    return mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True)


class SessionBodyRow(TableBase):
    """A session's request, review and result."""

    __tablename__ = "session_bodies"

    session_id: Mapped[int] = _session_key()
    encrypted_request: Mapped[str] = mapped_column("asked")  # With the spec, since a task may spell a secret out.
    request: Mapped[Request] = mapped_column(PydanticJson(Request))
    review: Mapped[Review | None] = mapped_column(PydanticJson(Review))
    result: Mapped[RunResult | None] = mapped_column(PydanticJson(RunResult))  # Only its analysis may change.
    analysis_fault: Mapped[str] = mapped_column(default="", server_default="")  # Why the model last wrote none.


class SessionBlobRow(TableBase):
    """Links a session to an uploaded file, which retention then keeps."""

    __tablename__ = "session_blobs"

    session_id: Mapped[int] = _session_key()
    sha256: Mapped[str] = mapped_column(ForeignKey("blobs.sha256"), primary_key=True, index=True)


class AttemptRow(TableBase):
    """One run of a session on a device."""

    __tablename__ = "attempts"
    __table_args__ = (Index("ix_attempts_turns", "owner_id", "began_at"),)

    session_id: Mapped[int] = _session_key()
    number: Mapped[int] = mapped_column(primary_key=True)
    owner_id: Mapped[int]
    device_id: Mapped[int]
    device_fence: Mapped[int]
    follows_up: Mapped[bool]  # It goes on from a screen that its conversation left.
    sent: Mapped[bool] = mapped_column(default=False)  # The pod may have been given the run.
    run_id: Mapped[str | None]
    cursor: Mapped[int] = mapped_column(default=0)  # The last of the pod's events that is stored.
    began_at: Mapped[datetime] = mapped_column(default=now)
    ended_at: Mapped[datetime | None]
    lost: Mapped[RunResult | None] = mapped_column(PydanticJson(RunResult))  # Its result, if it was retried.


class EventRow(TableBase):
    """An event, numbered across all attempts. Its files are named `ATTEMPT/NAME`, under the session's folder."""

    __tablename__ = "events"

    session_id: Mapped[int] = _session_key()
    number: Mapped[int] = mapped_column(primary_key=True)
    attempt: Mapped[int]
    kind: Mapped[str]
    step: Mapped[int | None]
    event: Mapped[Event] = mapped_column(PydanticJson(Event))


class LogRow(TableBase):
    """One line of a session's log."""

    __tablename__ = "logs"

    session_id: Mapped[int] = _session_key()
    number: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime]
    level: Mapped[Level] = mapped_column(SafeText)
    source: Mapped[str]  # "run", "app", or whoever posted it.
    text: Mapped[str]
