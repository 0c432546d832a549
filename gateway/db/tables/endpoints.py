"""The tables in which the A2A, OpenAI and MCP endpoints share state between replicas."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from gateway.db.columns import TableBase, now


def _session_key() -> Mapped[int]:
    return mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True)


class TaskRow(TableBase):
    """A session that came over A2A. Its state is read from its events. Messages are encrypted A2A 1.0 JSON."""

    __tablename__ = "a2a_tasks"

    session_id: Mapped[int] = _session_key()
    request: Mapped[str]


class ReplyRow(TableBase):
    """A caller's reply to an A2A task that asked for a person."""

    __tablename__ = "a2a_replies"

    session_id: Mapped[int] = _session_key()
    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    question_event: Mapped[int] = mapped_column("asked")  # The event that it answers.
    message: Mapped[str]
    at: Mapped[datetime] = mapped_column(default=now)


class PushRow(TableBase):
    """The push notification config of an A2A task."""

    __tablename__ = "a2a_webhooks"

    session_id: Mapped[int] = _session_key()
    name: Mapped[str] = mapped_column(primary_key=True)  # The digest of its id, which may be long.
    config: Mapped[str]
    legacy: Mapped[bool]
    notified_event: Mapped[int] = mapped_column("told", default=0)  # The last one that was sent to it.
    created_at: Mapped[datetime] = mapped_column(default=now)


class CallRow(TableBase):
    """One call of an OpenAI client, including its retries."""

    __tablename__ = "openai_calls"

    key: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(index=True)
    owner_id: Mapped[int]
    session_key: Mapped[str]  # Known before the session is, so a replica may die between the two.
    retries: Mapped[int]
    connected: Mapped[int]  # An attempt whose replica died is never counted out.
    touched_at: Mapped[float] = mapped_column(index=True)  # When an attempt last came, left or was still open.
    retry_due: Mapped[float] = mapped_column(default=0)


class LeaseRow(TableBase):
    """An MCP device session. The row stays after it ends, so that a later call can be told why."""

    __tablename__ = "device_sessions"

    session_id: Mapped[int] = _session_key()
    idle_seconds: Mapped[float]
    closed: Mapped[bool] = mapped_column(default=False)


class CancelRow(TableBase):
    """An MCP call that its client has cancelled, for the replica that serves it to find."""

    __tablename__ = "mcp_cancellations"

    digest: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=now)
