"""The tasks that this process knows: all that are live, and the latest of those that are over."""

import asyncio
import logging
from uuid import uuid4

from a2a.types import Message
from a2a.utils.errors import TaskNotFoundError

from fronts.a2a.message import check_envelope, contents_of, fingerprint, order_in
from fronts.a2a.push import Webhooks, wind_down
from fronts.a2a.task import RunTask
from fronts.backend import Backend
from fronts.intake import Asked, read_request
from fronts.orders import read_order
from protocol.errors import BadInput
from protocol.secrets import Secrets

MOST_FINISHED = 200
MOST_FINISHED_BYTES = 64 * 2**20
CLOSING_SECONDS = 5


class Board:
    """Live tasks need no limit here: the runner's line has one."""

    def __init__(self, backend: Backend) -> None:
        self.webhooks = Webhooks(backend)
        self._backend = backend
        self._tasks: dict[str, RunTask] = {}
        self._by_key: dict[str, RunTask] = {}
        self._finished: dict[str, int] = {}  # Sizes by key, the oldest first.
        self._following: set[asyncio.Task[None]] = set()

    def find(self, task_id: str, owner: str) -> RunTask:
        task = self._tasks.get(task_id)
        if task is None or task.owner != owner:
            raise TaskNotFoundError
        return task

    def owned_by(self, owner: str) -> list[RunTask]:
        return [task for task in self._tasks.values() if task.owner == owner]

    async def take(self, message: Message, owner: str) -> RunTask:
        """The task that the message starts, answers, or started when it was first sent."""
        check_envelope(message)
        key = fingerprint(owner, message)
        if not message.task_id:
            return self._by_key.get(key) or await self._start(message, owner, key)
        task = self.find(message.task_id, owner)
        if message.context_id not in ("", task.context_id):
            raise BadInput("The task belongs to another context.", "Leave the contextId out, or give the task's own.")
        await task.hand_back(message, key)
        return task

    async def _read(self, message: Message) -> tuple[Asked, str]:
        """What is asked, and in which context."""
        if self._backend.takes_orders and (content := order_in(message)) is not None:
            order = read_order(content)
            return Asked(order.spec, order.secrets), order.spec.conversation or str(uuid4())
        contents = contents_of(message)
        context_id = message.context_id or str(contents.options.get("conversation") or uuid4())
        asked = read_request(
            self._backend,
            text=contents.text,
            journey=contents.journey,
            options={"attended": True} | contents.options | {"conversation": context_id},
            apks=[await self._backend.keep_apk(name, content) for name, content in contents.apks],
        )
        return asked, context_id

    async def _start(self, message: Message, owner: str, key: str) -> RunTask:
        asked, context_id = await self._read(message)
        run_id = await self._backend.runner.submit(asked.spec, key, asked.secrets)
        if key not in self._by_key:  # A copy of the message may have overtaken this one.
            task = RunTask(self._backend, run_id, context_id, owner, message, Secrets(asked.secrets))
            self._tasks[run_id] = self._by_key[key] = task
            following = asyncio.create_task(task.follow())
            self._following.add(following)
            following.add_done_callback(lambda _: self._retire(key, following))
        return self._by_key[key]

    def _retire(self, key: str, following: asyncio.Task[None]) -> None:
        self._following.discard(following)
        task = self._by_key[key]
        if not following.cancelled() and (fault := following.exception()):
            logging.getLogger(__name__).error("Lost sight of run %s: %s", task.id, type(fault).__name__)
        self._finished[key] = task.snapshot().ByteSize()
        while len(self._finished) > 1 and (
            len(self._finished) > MOST_FINISHED or sum(self._finished.values()) > MOST_FINISHED_BYTES
        ):
            oldest = next(iter(self._finished))
            del self._finished[oldest]
            forgotten = self._by_key.pop(oldest)
            del self._tasks[forgotten.id]
            self.webhooks.forget(forgotten.id)

    async def aclose(self) -> None:
        """Stops no run. Those that have just ended get a moment to tell their listeners."""
        await wind_down(self._following, CLOSING_SECONDS)
        await self.webhooks.aclose(CLOSING_SECONDS)
