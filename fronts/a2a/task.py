"""One run, told as an A2A task."""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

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

from fronts.a2a.message import contents_of, for_history, order_in
from fronts.a2a.outcome import artifacts_of, final_state
from fronts.backend import Backend
from fronts.wording import progress_text, verdict_text
from protocol.errors import BadInput
from protocol.events import Event, Finished, PhaseChanged
from protocol.result import RunResult
from protocol.runner import HandBack
from protocol.secrets import Secrets

MOST_HISTORY = 200
WAITING = TaskState.TASK_STATE_INPUT_REQUIRED
WORKING = TaskState.TASK_STATE_WORKING

Update = TaskStatusUpdateEvent | TaskArtifactUpdateEvent


def ends_task(update: Task | Update) -> bool:
    return not isinstance(update, TaskArtifactUpdateEvent) and update.status.state in TERMINAL_TASK_STATES


def ends_turn(update: Task | Update) -> bool:
    """Whether whoever sent a message now has its answer."""
    return ends_task(update) or (not isinstance(update, TaskArtifactUpdateEvent) and update.status.state == WAITING)


class RunTask:
    def __init__(
        self, backend: Backend, run_id: str, context_id: str, owner: str, request: Message, secrets: Secrets
    ) -> None:
        self.id, self.context_id, self.owner = run_id, context_id, owner
        self.status = TaskStatus(state=TaskState.TASK_STATE_SUBMITTED, timestamp=datetime.now(UTC))
        self.replies: set[str] = set()  # The fingerprints of those that were acted on.
        self._backend, self._secrets = backend, secrets
        self._ordered = order_in(request) is not None
        self._request = for_history(request, run_id, context_id, secrets)
        self._history: deque[Message] = deque(maxlen=MOST_HISTORY - 1)
        self._artifacts: list[Artifact] = []
        self._metadata: dict[str, Any] = {}
        self._listeners: set[asyncio.Queue[Update]] = set()

    @property
    def over(self) -> bool:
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
            metadata=self._metadata or None,
        )

    @contextmanager
    def updates(self) -> Iterator[asyncio.Queue[Update]]:
        """From now on. Each listener has its own queue, so a slow one holds nobody up."""
        queue: asyncio.Queue[Update] = asyncio.Queue()
        self._listeners.add(queue)
        try:
            yield queue
        finally:
            self._listeners.discard(queue)

    async def settled(self, *, or_waiting: bool) -> None:
        with self.updates() as updates:
            while not (self.over or (or_waiting and self.waiting)):
                await updates.get()

    async def hand_back(self, reply: Message, fingerprint: str) -> None:
        if fingerprint in self.replies:
            return
        if not self.waiting:
            # To take it and do nothing would let the verdict seem to cover what it asks.
            raise UnsupportedOperationError(
                f"The task {'is over' if self.over else 'is not waiting for a person'}. "
                "For a follow-up, send the message with the contextId and no taskId."
            )
        contents = contents_of(reply)
        if contents.options or contents.apks or contents.journey is not None:
            raise BadInput("A reply only hands the device back.", "Send text alone.")
        asked = self.status
        await self._backend.runner.send(self.id, HandBack(note=self._secrets.mask(contents.text or "")))
        self.replies.add(fingerprint)
        self._history.append(for_history(reply, self.id, self.context_id, self._secrets))
        if self.status is asked:  # Or the reply would be answered with the question that it answers.
            self._announce(WORKING, "The device was handed back.")

    async def follow(self) -> None:
        """However this ends, the task ends too."""
        try:
            async for event in self._backend.runner.events(self.id):
                if isinstance(event.what, Finished):
                    await self._finish(event.what.result)
                else:
                    self._progress(event)
        finally:
            if not self.over:
                self._metadata = {"verdict": "error", "cause": "internal"}
                words = "ERROR: Tapproof lost sight of the run, so there is no verdict on the app."
                self._announce(TaskState.TASK_STATE_FAILED, words, self._metadata)
            self._secrets = Secrets()

    def _progress(self, event: Event) -> None:
        metadata = {"event": event.model_dump(mode="json")}
        match event.what:
            case PhaseChanged(phase="queued") if self.status.state == TaskState.TASK_STATE_SUBMITTED:
                pass  # The state says so already.
            case PhaseChanged(phase="awaiting_human", detail=reason):
                words = f"A person is needed: {reason}\nWhen done, hand back in the viewer or reply to this task."
                self._announce(WAITING, words, metadata, self._backend.viewer_link(self.id))
            case what if self.waiting and not isinstance(what, PhaseChanged):
                pass  # The person's own touches: the request and its link must stay the task's status.
            case _:
                if news := progress_text(event):
                    self._announce(WORKING, news, metadata)
                elif self.status.state != WORKING:
                    self._announce(WORKING, "Running.", metadata)

    async def _finish(self, result: RunResult) -> None:
        # A gateway reads the events and makes its own report, and the next run should not wait for ours.
        self._artifacts = [] if self._ordered else await artifacts_of(self._backend, result)
        for artifact in self._artifacts:
            self._publish(
                TaskArtifactUpdateEvent(task_id=self.id, context_id=self.context_id, artifact=artifact, last_chunk=True)
            )
        self._metadata = {"verdict": result.status, "cause": result.cause}
        self._announce(final_state(result), verdict_text(result), self._metadata)

    def _announce(
        self, state: TaskState, words: str, metadata: dict[str, Any] | None = None, link: str | None = None
    ) -> None:
        message = Message(
            message_id=str(uuid4()),
            task_id=self.id,
            context_id=self.context_id,
            role=Role.ROLE_AGENT,
            parts=[Part(text=words)],
        )
        if state != WORKING:  # Progress would crowd out what was said. The result has every step.
            self._history.append(message)
        self.status = TaskStatus(state=state, message=message, timestamp=datetime.now(UTC))
        if link:  # It carries a token, so it goes on the status's copy alone, and not into the history.
            self.status.message.parts.append(Part(text=f"Take over at {link}", metadata={"viewer_url": link}))
        self._publish(
            TaskStatusUpdateEvent(task_id=self.id, context_id=self.context_id, status=self.status, metadata=metadata)
        )

    def _publish(self, update: Update) -> None:
        for queue in self._listeners:
            queue.put_nowait(update)
