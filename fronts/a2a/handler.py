"""A2A's methods. The SDK's own handler would keep a second record of each run, with the request's secrets in it."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress

from a2a import types as a2a
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import RequestHandler
from a2a.server.tasks import InMemoryTaskStore
from a2a.utils.errors import InvalidParamsError, TaskNotCancelableError, TaskNotFoundError, UnsupportedOperationError
from a2a.utils.proto_utils import validate_proto_required_fields
from a2a.utils.task import apply_history_length, validate_history_length, validate_page_size
from google.protobuf.message import Message as Params

from fronts.a2a.board import Board
from fronts.a2a.endpoint import Exchange
from fronts.a2a.task import RunTask, Update, ends_task, ends_turn
from protocol.claim import ClaimLost
from protocol.errors import BadInput, Busy, LeaseExpired
from protocol.runner import Runner

CANCEL_SECONDS = 60


@contextmanager
def _serving(params: Params, context: ServerCallContext) -> Iterator[str]:
    """Gives the caller's name, and turns our refusals into A2A's."""
    exchange = Exchange.of(context)
    exchange.understood = True
    validate_proto_required_fields(params)
    try:
        yield context.user.user_name
    except (BadInput, LeaseExpired) as error:
        raise InvalidParamsError(str(error)) from None
    except ClaimLost as lost:
        exchange.lost = lost
        raise UnsupportedOperationError(str(lost)) from None
    except Busy as busy:
        exchange.busy = busy
        raise UnsupportedOperationError(str(busy)) from None


class Handler(RequestHandler):
    def __init__(self, board: Board, runner: Runner) -> None:
        self._board, self._webhooks, self._runner = board, board.webhooks, runner

    def _task(self, task_id: str, params: Params, context: ServerCallContext) -> RunTask:
        with _serving(params, context) as owner:
            return self._board.find(task_id, owner)

    async def _take(self, params: a2a.SendMessageRequest, context: ServerCallContext) -> RunTask:
        with _serving(params, context) as owner:
            validate_history_length(params.configuration)
            pushed = params.configuration.HasField("task_push_notification_config")
            webhook = params.configuration.task_push_notification_config
            if pushed:  # First, so that a refusal leaves no run behind.
                await self._webhooks.check(webhook)
            task = await self._board.take(params.message, owner)
            if pushed:
                self._webhooks.add(task, webhook, legacy=Exchange.of(context).legacy)
            return task

    async def on_message_send(self, params: a2a.SendMessageRequest, context: ServerCallContext) -> a2a.Task:
        task = await self._take(params, context)
        if not params.configuration.return_immediately:
            await task.settled(or_waiting=True)
        return apply_history_length(task.snapshot(), params.configuration)

    async def on_message_send_stream(
        self, params: a2a.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[a2a.Task | Update]:
        task = await self._take(params, context)
        with task.updates() as updates:
            update: a2a.Task | Update = apply_history_length(task.snapshot(), params.configuration)
            yield update
            while not ends_turn(update):
                yield (update := await updates.get())

    async def on_subscribe_to_task(
        self, params: a2a.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[a2a.Task | Update]:
        """Goes on through `input-required`, which is how a caller learns of a hand-back in the viewer."""
        task = self._task(params.id, params, context)
        if task.over:
            raise UnsupportedOperationError("The task is over. Get it to read its verdict.")
        with task.updates() as updates:
            update: a2a.Task | Update = task.snapshot()
            yield update
            while not ends_task(update):
                yield (update := await updates.get())

    async def on_get_task(self, params: a2a.GetTaskRequest, context: ServerCallContext) -> a2a.Task:
        validate_history_length(params)
        return apply_history_length(self._task(params.id, params, context).snapshot(), params)

    async def on_list_tasks(self, params: a2a.ListTasksRequest, context: ServerCallContext) -> a2a.ListTasksResponse:
        with _serving(params, context) as owner:
            validate_history_length(params)
            if params.HasField("page_size"):
                validate_page_size(params.page_size)
            tasks = {task.id: task for task in self._board.owned_by(owner)}
        index = InMemoryTaskStore(use_copying=False)  # For its filters, order and page tokens.
        for task in tasks.values():
            await index.save(a2a.Task(id=task.id, context_id=task.context_id, status=task.status), context)
        page = await index.list(params, context)
        for entry in page.tasks:
            entry.CopyFrom(apply_history_length(tasks[entry.id].snapshot(artifacts=params.include_artifacts), params))
        return page

    async def on_cancel_task(self, params: a2a.CancelTaskRequest, context: ServerCallContext) -> a2a.Task:
        """Answers once the run has stopped. A verdict that was reached first stands."""
        task = self._task(params.id, params, context)
        if task.over:
            raise TaskNotCancelableError("The task is over.")
        await self._runner.cancel(task.id)
        with suppress(TimeoutError):
            async with asyncio.timeout(CANCEL_SECONDS):
                await task.settled(or_waiting=False)
        if task.over and task.status.state != a2a.TaskState.TASK_STATE_CANCELED:
            raise TaskNotCancelableError("The run came to its verdict before it could be stopped.")
        return task.snapshot()

    async def on_create_task_push_notification_config(
        self, params: a2a.TaskPushNotificationConfig, context: ServerCallContext
    ) -> a2a.TaskPushNotificationConfig:
        with _serving(params, context) as owner:
            self._board.find(params.task_id, owner)
            await self._webhooks.check(params)
            task = self._board.find(params.task_id, owner)  # It may have been forgotten meanwhile.
            return self._webhooks.add(task, params, legacy=Exchange.of(context).legacy)

    async def on_get_task_push_notification_config(
        self, params: a2a.GetTaskPushNotificationConfigRequest, context: ServerCallContext
    ) -> a2a.TaskPushNotificationConfig:
        for config in self._webhooks.of(self._task(params.task_id, params, context).id):
            if config.id == params.id:
                return config
        raise TaskNotFoundError("The task has no such webhook.")

    async def on_list_task_push_notification_configs(
        self, params: a2a.ListTaskPushNotificationConfigsRequest, context: ServerCallContext
    ) -> a2a.ListTaskPushNotificationConfigsResponse:
        task = self._task(params.task_id, params, context)
        return a2a.ListTaskPushNotificationConfigsResponse(configs=self._webhooks.of(task.id))

    async def on_delete_task_push_notification_config(
        self, params: a2a.DeleteTaskPushNotificationConfigRequest, context: ServerCallContext
    ) -> None:
        self._webhooks.remove(self._task(params.task_id, params, context).id, params.id)

    async def on_get_extended_agent_card(
        self, params: a2a.GetExtendedAgentCardRequest, context: ServerCallContext
    ) -> a2a.AgentCard:
        raise UnsupportedOperationError("There is no extended card: the public one says everything.")
