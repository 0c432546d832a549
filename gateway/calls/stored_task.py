"""An A2A task, rebuilt from the database for the one request that needs it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from a2a.types import Message
from google.protobuf import json_format
from google.protobuf.message import Message as Proto
from sqlalchemy import func, select

from fronts.a2a.outcome import artifacts_of, verdict_artifact
from fronts.a2a.task import RunTask, Update
from fronts.backend import Backend
from gateway.farm import Farm
from gateway.loops import surviving
from gateway.store.database import Tx
from gateway.store.tables.fronts import ReplyRow, TaskRow
from gateway.store.tables.sessions import EventRow, SessionRow
from protocol.events import Finished
from protocol.result import RunResult

P = TypeVar("P", bound=Proto)


def seal(farm: Farm, message: Proto) -> str:
    return farm.vault.seal(json_format.MessageToJson(message, indent=None))


def unseal(farm: Farm, sealed: str, empty: P) -> P:
    return json_format.Parse(farm.vault.open(sealed), empty, ignore_unknown_fields=True)


class StoredTask(RunTask):
    result: RunResult | None = None  # If it was over when it was read.

    async def add_artifacts(self) -> None:
        """They take files and a report to make, so at first it has only the verdict."""
        if self.result:
            self._artifacts = await artifacts_of(self._backend, self.result)

    @contextmanager
    def updates(self) -> Iterator[asyncio.Queue[Update]]:
        """The run is followed only for as long as this."""
        following = asyncio.create_task(self._keep_up())
        try:
            with super().updates() as updates:
                yield updates
        finally:
            following.cancel()

    async def _keep_up(self) -> None:
        if not self.over:
            with surviving("Following a task"):
                await self.follow()
            self.lose_sight()  # Not when it is cancelled: the run goes on, whatever becomes of this replica.


@dataclass(frozen=True)
class TaskReader:
    farm: Farm
    backend: Backend

    async def read(self, tx: Tx, stored: TaskRow, created_at: datetime) -> StoredTask:
        task = StoredTask(self.backend, unseal(self.farm, stored.request, Message()), created_at)
        task.metadata["context_idle_seconds"] = self.farm.settings.conversation_seconds
        # Of progress only the latest shows, so the steps before it need not be read.
        own = EventRow.session_id == stored.session_id
        latest = select(func.max(EventRow.number)).where(own, EventRow.kind.not_in(("phase", "step_started")))
        telling = (EventRow.kind == "phase") | (EventRow.number == latest.correlate(None).scalar_subquery())
        events = list(await tx.scalars(select(EventRow.event).where(own, telling).order_by(EventRow.number)))
        replies = list(await tx.scalars(select(ReplyRow).filter_by(session_id=stored.session_id).order_by(ReplyRow.at)))
        for event in events:
            if isinstance(event.what, Finished):
                task.result = event.what.result
                task.finish(task.result, event.at, [verdict_artifact(task.result)])
                break
            task.progress(event)
            for reply in (reply for reply in replies if reply.asked == event.number):
                task.note_reply(unseal(self.farm, reply.message, Message()), reply.fingerprint, reply.asked, reply.at)
        return task

    async def of_session(self, tx: Tx, row: SessionRow) -> StoredTask:
        return await self.read(tx, await tx.get_one(TaskRow, row.id), row.created_at)
