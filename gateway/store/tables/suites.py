"""Many sessions with one verdict."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from gateway.store.columns import NEVER_REUSED, Row, now


class SuiteRow(Row):
    __tablename__ = "suites"
    __table_args__ = NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    owner_id: Mapped[int]
    created_at: Mapped[datetime] = mapped_column(default=now)
