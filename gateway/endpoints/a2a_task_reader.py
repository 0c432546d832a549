"""Rebuilds an A2A task from the database, for one request."""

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

from endpoints.a2a.artifacts import result_artifacts, verdict_artifact
from endpoints.a2a.output_modes import only_accepted
from endpoints.a2a.task import RunTask, TaskUpdate
from endpoints.backend import Backend
from gateway.background import log_errors
from gateway.context import GatewayContext
from gateway.db.database import Transaction
from gateway.db.tables.endpoints import ReplyRow, TaskRow
from gateway.db.tables.sessions import EventRow, SessionRow
from protocol.events import Finished
from protocol.result import RunResult

P = TypeVar("P", bound=Proto)


def encrypt_message(ctx: GatewayContext, message: Proto) -> str:
    return ctx.vault.encrypt(json_format.MessageToJson(message, indent=None))


def decrypt_message(ctx: GatewayContext, encrypted: str, empty: P) -> P:
    return json_format.Parse(ctx.vault.decrypt(encrypted), empty, ignore_unknown_fields=True)


class StoredTask(RunTask):
    """An A2A task that was read from the database."""

    result: RunResult | None = None  # If it was over when it was read.

    async def add_artifacts(self) -> None:
        """Add the screenshot and the report. They are costly, so a task starts with only its verdict."""
        if self.result:
            self._artifacts = await result_artifacts(self._backend, self.result, self.output_modes)

    @contextmanager
    def updates(self) -> Iterator[asyncio.Queue[TaskUpdate]]:
        """Follow the run for the duration of the block."""
        following = asyncio.create_task(self._keep_up())
        try:
            with super().updates() as updates:
                yield updates
        finally:
            following.cancel()

    async def _keep_up(self) -> None:
        if not self.finished:
            with log_errors("Following a task"):
                await self.follow()
            self.fail_if_unfinished()  # Not when it is cancelled: the run goes on, whatever becomes of this replica.


@dataclass(frozen=True)
class TaskReader:
    """Builds tasks from their sessions' events."""

    ctx: GatewayContext
    backend: Backend

    async def read(self, tx: Transaction, stored: TaskRow, created_at: datetime) -> StoredTask:
        task = StoredTask(self.backend, decrypt_message(self.ctx, stored.request, Message()), created_at)
        task.metadata["context_idle_seconds"] = self.ctx.settings.conversation_seconds
        # Of progress only the latest shows, so the steps before it need not be read.
        own = EventRow.session_id == stored.session_id
        latest = select(func.max(EventRow.number)).where(own, EventRow.kind.not_in(("phase", "step_started")))
        relevant = (EventRow.kind == "phase") | (EventRow.number == latest.correlate(None).scalar_subquery())
        events = list(await tx.scalars(select(EventRow.event).where(own, relevant).order_by(EventRow.number)))
        replies = list(await tx.scalars(select(ReplyRow).filter_by(session_id=stored.session_id).order_by(ReplyRow.at)))
        for event in events:
            if isinstance(event.what, Finished):
                task.result = event.what.result
                verdict = only_accepted([verdict_artifact(self.backend, task.result)], task.output_modes)
                task.finish(task.result, event.at, verdict)
                break
            task.progress(event)
            for reply in (reply for reply in replies if reply.question_event == event.number):
                task.record_reply(
                    decrypt_message(self.ctx, reply.message, Message()),
                    reply.fingerprint,
                    reply.question_event,
                    reply.at,
                )
        return task

    async def of_session(self, tx: Transaction, row: SessionRow) -> StoredTask:
        return await self.read(tx, await tx.get_one(TaskRow, row.id), row.created_at)
