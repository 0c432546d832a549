"""Presents one run as an A2A task."""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from a2a.types import (
    Artifact,
    Message,
    Part,
    Role,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)
from a2a.utils.constants import TERMINAL_TASK_STATES
from a2a.utils.errors import UnsupportedOperationError

from endpoints.a2a.artifacts import final_state, result_artifacts
from endpoints.a2a.message import history_copy, message_contents
from endpoints.a2a.output_modes import accepted_modes
from endpoints.backend import Backend
from endpoints.run_text import progress_text, verdict_text
from formats.secrets import Secrets
from protocol.errors import BadInput
from protocol.events import Event, Finished, PhaseChanged
from protocol.result import RunResult
from protocol.runner import HandBack

MAX_HISTORY_MESSAGES = 200
WAITING = TaskState.TASK_STATE_INPUT_REQUIRED
WORKING = TaskState.TASK_STATE_WORKING

TaskUpdate = TaskStatusUpdateEvent | TaskArtifactUpdateEvent


def ends_task(update: Task | TaskUpdate) -> bool:
    return not isinstance(update, TaskArtifactUpdateEvent) and update.status.state in TERMINAL_TASK_STATES


def ends_turn(update: Task | TaskUpdate) -> bool:
    """Return whether the sender of a message now has its answer: the task has ended or needs a person."""
    return ends_task(update) or (not isinstance(update, TaskArtifactUpdateEvent) and update.status.state == WAITING)


class RunTask:
    """The A2A task for one run, built up from the run's events.

    The same events and replies always give the same task, message ids included, so any replica can rebuild it.
    """

    def __init__(self, backend: Backend, request: Message, at: datetime | None = None) -> None:
        """`request` is the history's copy of the first message, which has the task's ids."""
        self.id = request.task_id
        self.context_id = request.context_id
        self.status = TaskStatus(state=TaskState.TASK_STATE_SUBMITTED, timestamp=at or datetime.now(UTC))
        self.metadata: dict[str, Any] = {}
        self.secrets = Secrets()  # To mask in a reply.
        self.from_gateway = False
        self.output_modes = accepted_modes(request)
        self.last_event = 0  # The number of the last event.
        self.last_help_event = 0  # And of the last that asked for a person.
        self._backend = backend
        self._request = request
        self._replies: set[str] = set()  # The fingerprints of those that were acted on.
        self._history: deque[Message] = deque(maxlen=MAX_HISTORY_MESSAGES - 1)
        self._artifacts: list[Artifact] = []
        self._listeners: set[asyncio.Queue[TaskUpdate]] = set()

    @property
    def finished(self) -> bool:
        return self.status.state in TERMINAL_TASK_STATES

    @property
    def waiting(self) -> bool:
        return self.status.state == WAITING

    def snapshot(self, *, artifacts: bool = True) -> Task:
        return Task(
            id=self.id,
            context_id=self.context_id,
            status=self.status,
            history=[self._request, *self._history],
            artifacts=self._artifacts if artifacts else (),
            metadata=self.metadata or None,
        )

    @contextmanager
    def updates(self) -> Iterator[asyncio.Queue[TaskUpdate]]:
        """Subscribe to later updates. Each listener has its own queue, so a slow one delays nobody else."""
        queue: asyncio.Queue[TaskUpdate] = asyncio.Queue()
        self._listeners.add(queue)
        try:
            yield queue
        finally:
            self._listeners.discard(queue)

    async def wait_until_finished(self, *, or_waiting: bool) -> None:
        with self.updates() as updates:
            while not (self.finished or (or_waiting and self.waiting)):
                await updates.get()

    async def hand_back(self, reply: Message, fingerprint: str) -> Message | None:
        """Resume a run that is waiting for a person. Return the reply's history copy, or None for a duplicate."""
        if reply.context_id not in ("", self.context_id):
            raise BadInput("The task belongs to another context.", "Leave the contextId out, or give the task's own.")
        if fingerprint in self._replies:
            return None
        if not self.waiting:
            # To take it and do nothing would let the verdict seem to cover what it asks.
            raise UnsupportedOperationError(
                f"The task {'is over' if self.finished else 'is not waiting for a person'}. "
                "For a follow-up, send the message with the contextId and no taskId."
            )
        contents = message_contents(reply)
        if contents.options or contents.apks or contents.journey is not None:
            raise BadInput("A reply only hands the device back.", "Send text alone.")
        asked = self.last_help_event
        secrets = self.secrets
        await self._backend.runner.send(self.id, HandBack(note=secrets.mask(contents.text or "")))
        kept = history_copy(reply, self.id, self.context_id, secrets)
        self.record_reply(kept, fingerprint, asked, datetime.now(UTC))
        return kept

    def record_reply(self, reply: Message, fingerprint: str, asked: int, at: datetime) -> None:
        self._replies.add(fingerprint)
        self._history.append(reply)
        if self.waiting and self.last_help_event == asked:  # Or the reply's answer would be the same question again.
            self._announce(WORKING, "The device was handed back.", at)

    async def follow(self) -> None:
        """Apply the run's events to the task until the run ends."""
        async for event in self._backend.runner.events(self.id, self.last_event):
            if isinstance(event.what, Finished):
                # A gateway reads the events and makes its own report, and the next run should not wait for ours.
                result = event.what.result
                made = [] if self.from_gateway else await result_artifacts(self._backend, result, self.output_modes)
                self.finish(result, event.at, made)
            else:
                self.progress(event)

    def fail_if_unfinished(self) -> None:
        """End the task with an error, for when its run can no longer be followed."""
        if not self.finished:
            words = "ERROR: Tapproof lost sight of the run, so there is no verdict on the app."
            self._end(TaskState.TASK_STATE_FAILED, words, datetime.now(UTC), verdict="error", cause="internal")

    def progress(self, event: Event) -> None:
        self.last_event = event.number
        metadata = {"event": event.model_dump(mode="json")}
        match event.what:
            case PhaseChanged(phase="queued") if self.status.state == TaskState.TASK_STATE_SUBMITTED:
                pass  # The state says so already.
            case PhaseChanged(phase="awaiting_human", detail=reason):
                self.last_help_event = event.number
                words = f"A person is needed: {reason}\nWhen done, hand back in the viewer or reply to this task."
                self._announce(WAITING, words, event.at, metadata, self._backend.viewer_link(self.id))
            case what if self.waiting and not isinstance(what, PhaseChanged):
                pass  # The person's own touches: the request and its link must stay the task's status.
            case _:
                if news := progress_text(event):
                    self._announce(WORKING, news, event.at, metadata)
                elif self.status.state != WORKING:
                    self._announce(WORKING, "Running.", event.at, metadata)

    def finish(self, result: RunResult, at: datetime, artifacts: list[Artifact]) -> None:
        self._artifacts = artifacts
        for artifact in artifacts:
            self._publish(
                TaskArtifactUpdateEvent(task_id=self.id, context_id=self.context_id, artifact=artifact, last_chunk=True)
            )
        words = verdict_text(result, self._backend.report_link(result.id))
        self._end(final_state(result), words, at, verdict=result.status, cause=result.cause)

    def _end(self, state: TaskState, words: str, at: datetime, **outcome: str | None) -> None:
        self.metadata = self.metadata | outcome
        self.secrets = Secrets()
        self._announce(state, words, at, self.metadata)

    def _announce(
        self,
        state: TaskState,
        words: str,
        at: datetime,
        metadata: dict[str, Any] | None = None,
        link: str | None = None,
    ) -> None:
        message = Message(
            message_id=str(uuid5(NAMESPACE_URL, f"{self.id} {state} {at.timestamp()} {words}")),
            task_id=self.id,
            context_id=self.context_id,
            role=Role.ROLE_AGENT,
            parts=[Part(text=words)],
        )
        if state != WORKING:  # Progress would crowd out what was said. The result has every step.
            self._history.append(message)
        self.status = TaskStatus(state=state, message=message, timestamp=at)
        if link:  # It carries a token, so it goes on the status's copy alone, and not into the history.
            self.status.message.parts.append(Part(text=f"Take over at {link}", metadata={"viewer_url": link}))
        self._publish(
            TaskStatusUpdateEvent(task_id=self.id, context_id=self.context_id, status=self.status, metadata=metadata)
        )

    def _publish(self, update: TaskUpdate) -> None:
        for queue in self._listeners:
            queue.put_nowait(update)
