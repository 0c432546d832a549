"""The tables of counters and indexed words, so that stats and search need not read every session."""

from datetime import date, datetime

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from gateway.db.columns import SafeText, TableBase
from protocol.result import Verdict


class WordRow(TableBase):
    """A word by which a session is found."""

    __tablename__ = "words"

    word: Mapped[str] = mapped_column(primary_key=True)
    session_id: Mapped[int] = mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True, index=True)


class DailyCountRow(TableBase):
    """How many sessions ended with one status on one day, in UTC."""

    __tablename__ = "tallies"

    day: Mapped[date] = mapped_column(primary_key=True)
    status: Mapped[Verdict] = mapped_column(SafeText, primary_key=True)
    sessions: Mapped[int]
    duration_ms: Mapped[int] = mapped_column(BigInteger)


class RecentRunsRow(TableBase):
    """The latest verdicts of one journey."""

    __tablename__ = "streaks"

    key: Mapped[str] = mapped_column(primary_key=True)  # The `journey` of its sessions.
    name: Mapped[str]
    source: Mapped[str | None]
    runs: Mapped[str]  # Sessions' numbers, oldest first. One that did not pass is negative.
    flips: Mapped[int] = mapped_column(index=True)
    first_failed_id: Mapped[int | None] = mapped_column(index=True)  # While it fails, the session in which that began.


class PendingDeletionRow(TableBase):
    """A file or folder to delete. It is added in the transaction that deletes its rows, so none is missed."""

    __tablename__ = "litter"

    path: Mapped[str] = mapped_column(primary_key=True)  # A folder's ends in a slash.
    due_at: Mapped[datetime] = mapped_column(index=True)
    again: Mapped[bool]  # Whether to look once more, later.
