"""A2A's tasks in the database. A replica keeps nothing of one between requests."""

from datetime import UTC
from uuid import UUID

from a2a.server.context import ServerCallContext
from a2a.types import ListTasksRequest, ListTasksResponse, Message, TaskPushNotificationConfig
from a2a.utils.errors import TaskNotFoundError
from sqlalchemy import select

from fronts.a2a.message import fingerprint, for_history, read_message
from fronts.a2a.task import RunTask
from gateway.caller import CURRENT
from gateway.calls.pushes import Pushes
from gateway.calls.stored_task import StoredTask, TaskReader, seal
from gateway.calls.task_list import page_of_tasks
from gateway.errors import NotFound
from gateway.ids import SESSION
from gateway.sessions.asked import unseal
from gateway.store.tables.fronts import ReplyRow, TaskRow
from gateway.store.tables.sessions import BodyRow, SessionRow
from protocol.secrets import Secrets


class FleetTasks:
    def __init__(self, reader: TaskReader, pushes: Pushes) -> None:
        self._farm, self._backend, self._reader, self._pushes = reader.farm, reader.backend, reader, pushes

    async def take(self, message: Message) -> RunTask:
        key = self._farm.vault.digest("message", f"{CURRENT.get().id} {fingerprint(message)}")
        if message.task_id:
            return await self._reply(message, key)
        # Made from the message, so that a copy which another replica reads has the same one.
        context_id = str(UUID(self._farm.vault.digest("context", key)[:32], version=4))
        asked, context_id = await read_message(self._backend, message, context_id)
        run_id = await self._backend.runner.submit(asked.spec, f"a2a-{key}", asked.secrets)
        request = seal(self._farm, for_history(message, run_id, context_id, Secrets(asked.secrets)))
        async with self._farm.db.write() as tx:  # If the replica dies before this, the message's next copy does it.
            kept = tx.upsert(TaskRow).values(session_id=SESSION.number(run_id), request=request)
            await tx.execute(kept.on_conflict_do_nothing())
        return await self.find(run_id, artifacts=True)

    async def find(self, task_id: str, *, artifacts: bool = False) -> StoredTask:
        try:
            number = SESSION.number(task_id)
        except NotFound:
            raise TaskNotFoundError from None
        own = select(TaskRow, SessionRow.created_at).join(SessionRow).filter_by(id=number, owner_id=CURRENT.get().id)
        async with self._farm.db.read() as tx:
            if (found := (await tx.execute(own)).first()) is None:
                raise TaskNotFoundError
            task = await self._reader.read(tx, *found)
        if artifacts:
            await task.add_artifacts()
        return task

    async def page(self, params: ListTasksRequest, context: ServerCallContext) -> ListTasksResponse:
        return await page_of_tasks(self._reader, params)

    async def add_webhook(self, task: RunTask, config: TaskPushNotificationConfig, *, legacy: bool) -> None:
        await self._pushes.add(SESSION.number(task.id), config, legacy)

    async def webhooks(self, task: RunTask) -> list[TaskPushNotificationConfig]:
        return await self._pushes.of(SESSION.number(task.id))

    async def remove_webhook(self, task: RunTask, config_id: str) -> None:
        await self._pushes.remove(SESSION.number(task.id), config_id)

    async def aclose(self) -> None:
        """It holds nothing."""

    async def _reply(self, message: Message, key: str) -> RunTask:
        task = await self.find(message.task_id, artifacts=True)
        number = SESSION.number(task.id)
        if task.waiting:
            async with self._farm.db.read() as tx:
                task.secrets = Secrets(unseal(self._farm, await tx.get_one(BodyRow, number)).secrets)
        if (kept := await task.hand_back(message, key)) is not None:
            reply = {"fingerprint": key, "asked": task.asked, "message": seal(self._farm, kept)}
            async with self._farm.db.write() as tx:
                noted = tx.upsert(ReplyRow).values(session_id=number, at=task.status.timestamp.ToDatetime(UTC), **reply)
                await tx.execute(noted.on_conflict_do_nothing())
        return task
