"""A2A push notifications: checking a webhook's configuration, and sending it a task's updates."""

import asyncio
import json
import logging
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpx
from a2a.compat.v0_3.conversions import to_compat_task
from a2a.types import Task, TaskArtifactUpdateEvent, TaskPushNotificationConfig
from a2a.utils.proto_utils import to_stream_response
from google.protobuf.json_format import MessageToDict
from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt, wait_exponential

from endpoints.a2a.numbers import loads_with_ints
from endpoints.a2a.task import RunTask, TaskUpdate, ends_task, ends_turn
from endpoints.backend import Backend
from endpoints.webhook_sender import post_webhook
from protocol.errors import BadInput

MAX_WEBHOOKS = 10
MAX_CONFIG_BYTES = 16_384
DELIVERY_SECONDS = 10
MAX_ATTEMPTS = 3


@dataclass(frozen=True)
class _Webhook:
    config: TaskPushNotificationConfig
    sender: asyncio.Task[None]


def webhook_headers(config: TaskPushNotificationConfig) -> dict[str, str]:
    auth = config.authentication
    headers = {
        "X-A2A-Notification-Token": config.token,
        "Authorization": auth.credentials and f"{auth.scheme or 'Bearer'} {auth.credentials}",
    }
    return {name: value.strip() for name, value in headers.items() if value}


async def check_webhook(backend: Backend, config: TaskPushNotificationConfig) -> None:
    if config.ByteSize() > MAX_CONFIG_BYTES:
        raise BadInput(f"A webhook's configuration has at most {MAX_CONFIG_BYTES} bytes.")
    if not all(value.isascii() and value.isprintable() for value in webhook_headers(config).values()):
        raise BadInput("A webhook's token and credentials must be printable ASCII.")
    try:
        url = httpx.URL(config.url)
    except httpx.InvalidURL:
        raise BadInput("The webhook's URL is not valid.") from None
    if url.scheme not in ("http", "https") or not url.host:
        raise BadInput("A webhook's URL must begin with http:// or https:// and name a host.")
    if url.userinfo:
        raise BadInput("A webhook's URL may not hold a password.", "Put credentials under `authentication`.")
    await backend.check_url(config.url)


def check_webhook_count(webhooks: int) -> None:
    if webhooks >= MAX_WEBHOOKS:
        raise BadInput(f"A task has at most {MAX_WEBHOOKS} webhooks.", "Delete one first.")


def notification_body(update: Task | TaskUpdate, legacy: bool) -> Any:
    """Return the JSON to post for an update."""
    if legacy and isinstance(update, Task):
        body = to_compat_task(update).model_dump(mode="json", by_alias=True, exclude_none=True)
    else:
        body = MessageToDict(to_stream_response(update))
    return loads_with_ints(json.dumps(body))


def _is_progress(update: Task | TaskUpdate) -> bool:
    return not (ends_turn(update) or isinstance(update, TaskArtifactUpdateEvent))


class PushNotifier:
    """A pod's webhooks. Each is served by its own asyncio task, so a slow one delays nothing else."""

    def __init__(self, backend: Backend) -> None:
        self._transport = cache(backend.transport)  # Most pods never need one, and it is slow to make.
        self._by_task: dict[str, dict[str, _Webhook]] = {}
        self._senders: set[asyncio.Task[None]] = set()

    def add(self, task: RunTask, config: TaskPushNotificationConfig, *, legacy: bool) -> None:
        """Start notifying a webhook. A `legacy` one was set in A2A 0.3, where each notification is the whole task."""
        hooks = self._by_task.setdefault(task.id, {})
        if config.id in hooks and hooks[config.id].config == config:
            return
        self.remove(task.id, config.id)
        check_webhook_count(len(hooks))
        listening = ExitStack()  # Subscribe now, so that no update is missed before the sender starts.
        updates = listening.enter_context(task.updates())
        sender = asyncio.create_task(self._send_updates(task, config, task.snapshot(), updates, legacy))
        sender.add_done_callback(lambda _: listening.close())
        sender.add_done_callback(self._senders.discard)
        self._senders.add(sender)
        hooks[config.id] = _Webhook(config, sender)

    def configs(self, task_id: str) -> list[TaskPushNotificationConfig]:
        return [hook.config for hook in self._by_task.get(task_id, {}).values()]

    def remove(self, task_id: str, config_id: str) -> None:
        if hook := self._by_task.get(task_id, {}).pop(config_id, None):
            hook.sender.cancel()

    def forget(self, task_id: str) -> None:
        """Forget a task's webhooks. Pending notifications are still delivered."""
        self._by_task.pop(task_id, None)

    async def aclose(self, seconds: float) -> None:
        await finish_or_cancel(self._senders, seconds)
        if self._transport.cache_info().currsize:
            await self._transport().aclose()

    async def _send_updates(
        self,
        task: RunTask,
        config: TaskPushNotificationConfig,
        update: Task | TaskUpdate,
        updates: asyncio.Queue[TaskUpdate],
        legacy: bool,
    ) -> None:
        delivered = True
        while True:
            if legacy:  # A snapshot of the task covers all the queued updates.
                while not updates.empty():
                    updates.get_nowait()
                update = task.snapshot()
            # Skip queued progress for a webhook that is failing, so that it gets the outcome soon.
            if delivered or updates.empty() or not _is_progress(update):
                delivered = await self._deliver(config, update, legacy)
            if ends_task(update):
                break
            update = await updates.get()
        if not delivered:
            logging.getLogger(__name__).warning("A webhook of task %s did not take its outcome.", task.id)

    async def _deliver(self, config: TaskPushNotificationConfig, update: Task | TaskUpdate, legacy: bool) -> bool:
        """Post one update and return whether it arrived. Progress is tried once, and the end of a turn three times."""
        body = json.dumps(notification_body(update, legacy)).encode()
        headers = {"Content-Type": "application/json", **webhook_headers(config)}

        async def post() -> bool:
            return (await post_webhook(self._transport(), config.url, body, headers, DELIVERY_SECONDS)).delivered

        retrying = AsyncRetrying(
            retry=retry_if_result(lambda delivered: not delivered),
            stop=stop_after_attempt(MAX_ATTEMPTS if ends_turn(update) else 1),
            wait=wait_exponential(exp_base=4),  # 1 s, then 4 s.
            retry_error_callback=lambda _: False,
        )
        return await retrying(post)


async def finish_or_cancel(tasks: set[asyncio.Task[None]], seconds: float) -> None:
    """Wait up to `seconds` for the tasks to finish, then cancel the rest."""
    if tasks:
        _, late = await asyncio.wait(tasks, timeout=seconds)
        for task in late:
            task.cancel()
        await asyncio.gather(*late, return_exceptions=True)
