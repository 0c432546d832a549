"""Implements A2A's methods."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress

from a2a import types as a2a
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import RequestHandler
from a2a.server.tasks.push_notification_config_store import normalize_push_notification_config
from a2a.utils.errors import InvalidParamsError, TaskNotCancelableError, TaskNotFoundError, UnsupportedOperationError
from a2a.utils.proto_utils import validate_proto_required_fields
from a2a.utils.task import apply_history_length, validate_history_length, validate_page_size
from google.protobuf.message import Message as Params

from endpoints.a2a.binding import RequestState
from endpoints.a2a.message import check_envelope, copy_options_to_message, refuse_stray_options
from endpoints.a2a.output_modes import copy_modes_to_message
from endpoints.a2a.push import check_webhook
from endpoints.a2a.store import TaskStore
from endpoints.a2a.task import RunTask, TaskUpdate, ends_task, ends_turn
from endpoints.backend import Backend
from protocol.claim import ClaimLost
from protocol.errors import BadInput, Busy, LeaseExpired

CANCEL_SECONDS = 60


@contextmanager
def _serving(params: Params, context: ServerCallContext) -> Iterator[None]:
    """Validate the parameters, and turn our errors into A2A's."""
    state = RequestState.of(context)
    state.reached_handler = True
    validate_proto_required_fields(params)
    try:
        yield
    except (BadInput, LeaseExpired) as error:
        raise InvalidParamsError(str(error)) from None
    except ClaimLost as lost:
        state.claim_lost = lost
        raise UnsupportedOperationError(str(lost)) from None
    except Busy as busy:
        state.busy = busy
        raise UnsupportedOperationError(str(busy)) from None


async def _settled_or_left(task: RunTask, context: ServerCallContext) -> None:
    """Wait until the task finishes or needs a person, or until the caller disconnects."""
    waits = [
        asyncio.create_task(wait)
        for wait in (task.wait_until_finished(or_waiting=True), RequestState.of(context).wait_for_disconnect())
    ]
    try:
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()


class A2ARequestHandler(RequestHandler):
    """Serves A2A's methods from a `TaskStore`.

    The SDK's own handler would keep a second record of each run, with the request's secrets in it.
    """

    def __init__(self, backend: Backend, tasks: TaskStore) -> None:
        self._backend = backend
        self._tasks = tasks

    async def _task(self, task_id: str, params: Params, context: ServerCallContext, artifacts: bool = False) -> RunTask:
        with _serving(params, context):
            return await self._tasks.find(task_id, artifacts=artifacts)

    async def _add_webhook(
        self, task: RunTask, config: a2a.TaskPushNotificationConfig, context: ServerCallContext
    ) -> a2a.TaskPushNotificationConfig:
        config = normalize_push_notification_config(task.id, config)
        await self._tasks.add_webhook(task, config, legacy=RequestState.of(context).legacy)
        return config

    async def _take(self, params: a2a.SendMessageRequest, context: ServerCallContext) -> RunTask:
        with _serving(params, context):
            validate_history_length(params.configuration)
            pushed = params.configuration.HasField("task_push_notification_config")
            webhook = params.configuration.task_push_notification_config
            if pushed:  # First, so that a refusal leaves no run behind.
                await check_webhook(self._backend, webhook)
            check_envelope(params.message)
            request = RequestState.of(context).request
            refuse_stray_options(await request.json(), request.query_params)
            copy_options_to_message(params)
            copy_modes_to_message(params)
            task = await self._tasks.accept(params.message)
            if pushed:
                await self._add_webhook(task, webhook, context)
            return task

    async def on_message_send(self, params: a2a.SendMessageRequest, context: ServerCallContext) -> a2a.Task:
        task = await self._take(params, context)
        if not params.configuration.return_immediately:
            await _settled_or_left(task, context)
        return apply_history_length(task.snapshot(), params.configuration)

    async def on_message_send_stream(
        self, params: a2a.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[a2a.Task | TaskUpdate]:
        task = await self._take(params, context)
        with task.updates() as updates:
            update: a2a.Task | TaskUpdate = apply_history_length(task.snapshot(), params.configuration)
            yield update
            while not ends_turn(update):
                yield (update := await updates.get())

    async def on_subscribe_to_task(
        self, params: a2a.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[a2a.Task | TaskUpdate]:
        """Stream updates until the task ends. Continuing past `input-required` lets a caller see a hand-back."""
        task = await self._task(params.id, params, context)
        if task.finished:
            raise UnsupportedOperationError("The task is over. Get it to read its verdict.")
        with task.updates() as updates:
            update: a2a.Task | TaskUpdate = task.snapshot()
            yield update
            while not ends_task(update):
                yield (update := await updates.get())

    async def on_get_task(self, params: a2a.GetTaskRequest, context: ServerCallContext) -> a2a.Task:
        validate_history_length(params)
        task = await self._task(params.id, params, context, artifacts=True)
        return apply_history_length(task.snapshot(), params)

    async def on_list_tasks(self, params: a2a.ListTasksRequest, context: ServerCallContext) -> a2a.ListTasksResponse:
        with _serving(params, context):
            validate_history_length(params)
            if params.HasField("page_size"):
                validate_page_size(params.page_size)
            return await self._tasks.page(params, context)

    async def on_cancel_task(self, params: a2a.CancelTaskRequest, context: ServerCallContext) -> a2a.Task:
        """Cancel the run and wait for it to stop. If it reaches a verdict first, that verdict stands."""
        task = await self._task(params.id, params, context)
        if task.finished:
            raise TaskNotCancelableError("The task is over.")
        await self._backend.runner.cancel(task.id)
        with suppress(TimeoutError):
            async with asyncio.timeout(CANCEL_SECONDS):
                await task.wait_until_finished(or_waiting=False)
        if task.finished and task.status.state != a2a.TaskState.TASK_STATE_CANCELED:
            raise TaskNotCancelableError("The run came to its verdict before it could be stopped.")
        return task.snapshot()

    async def on_create_task_push_notification_config(
        self, params: a2a.TaskPushNotificationConfig, context: ServerCallContext
    ) -> a2a.TaskPushNotificationConfig:
        with _serving(params, context):
            await self._tasks.find(params.task_id)
            await check_webhook(self._backend, params)
            task = await self._tasks.find(params.task_id)  # It may have been forgotten meanwhile.
            return await self._add_webhook(task, params, context)

    async def on_get_task_push_notification_config(
        self, params: a2a.GetTaskPushNotificationConfigRequest, context: ServerCallContext
    ) -> a2a.TaskPushNotificationConfig:
        for config in await self._tasks.webhooks(await self._task(params.task_id, params, context)):
            if config.id == params.id:
                return config
        raise TaskNotFoundError("The task has no such webhook.")

    async def on_list_task_push_notification_configs(
        self, params: a2a.ListTaskPushNotificationConfigsRequest, context: ServerCallContext
    ) -> a2a.ListTaskPushNotificationConfigsResponse:
        task = await self._task(params.task_id, params, context)
        return a2a.ListTaskPushNotificationConfigsResponse(configs=await self._tasks.webhooks(task))

    async def on_delete_task_push_notification_config(
        self, params: a2a.DeleteTaskPushNotificationConfigRequest, context: ServerCallContext
    ) -> None:
        await self._tasks.remove_webhook(await self._task(params.task_id, params, context), params.id)

    async def on_get_extended_agent_card(
        self, params: a2a.GetExtendedAgentCardRequest, context: ServerCallContext
    ) -> a2a.AgentCard:
        raise UnsupportedOperationError("There is no extended card: the public one says everything.")
