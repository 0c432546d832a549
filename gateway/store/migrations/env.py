"""Alembic runs this, inside the transaction that `migrate` has begun."""

from alembic import context

from gateway.store import tables  # noqa: F401  It fills the metadata.
from gateway.store.columns import Row

context.configure(context.config.attributes["connection"], target_metadata=Row.metadata, render_as_batch=True)
context.run_migrations()
