"""The A2A endpoint. Each task is one run: it has the run's id, and its updates come from the run's events."""

import sys

# The SDK imports its SQL stores if it can, and does without them if it cannot. We have our own, and SQLAlchemy would
# take an eighth of a pod's start.
for _store in (
    "tasks.database_task_store",
    "tasks.database_push_notification_config_store",
    "cluster.database_task_store",
    "cluster.database_event_stream",
):
    sys.modules.setdefault(f"a2a.server.{_store}", None)  # type: ignore[arg-type]
