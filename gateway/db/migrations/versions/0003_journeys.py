"""Ties each session to its journey, and notes since when a journey fails. Marks old sessions to be indexed again."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("sessions", sa.Column("journey", sa.Text(), nullable=True))
    op.create_index("ix_sessions_journey", "sessions", ["journey", "id"])
    op.add_column("streaks", sa.Column("first_failed_id", sa.Integer(), nullable=True))
    op.create_index("ix_streaks_first_failed_id", "streaks", ["first_failed_id"])
    op.execute("DELETE FROM streaks")  # They are derived from the sessions, and come back under their new keys.
    op.execute("UPDATE farm SET reindex_up_to = (SELECT coalesce(max(id), 0) FROM sessions)")
