"""A2A's push notifications, through the outbox: when a person is needed, and at the verdict."""

import json
from contextlib import suppress

from a2a.types import TaskPushNotificationConfig
from sqlalchemy import delete, func, select

from fronts.a2a.push import check_room, headers_of, notification
from gateway.calls.stored_task import TaskReader, seal, unseal
from gateway.errors import NotFound
from gateway.outbox.deliveries import enqueue
from gateway.sessions.journal import lock
from gateway.store.database import Tx
from gateway.store.tables.fronts import PushRow
from gateway.store.tables.sessions import EventRow, SessionRow
from protocol.result import RunResult


class Pushes:
    def __init__(self, reader: TaskReader) -> None:
        self._farm, self._reader = reader.farm, reader

    async def add(self, number: int, config: TaskPushNotificationConfig, legacy: bool) -> None:
        async with self._farm.db.write() as tx:
            row = await lock(tx, number)  # So it is either there at the verdict, or finds the verdict there.
            hooks, name = {hook.name: hook for hook in await self._hooks(tx, number)}, self._name(config.id)
            if (hook := hooks.get(name)) and self._config(hook) == config:
                return
            if hook is None:
                check_room(len(hooks))
                tx.add(hook := PushRow(session_id=number, name=name))
            hook.config, hook.legacy, hook.told = seal(self._farm, config), legacy, 0
            if row.stage == "done":
                await self._tell(tx, row, [hook])

    async def of(self, number: int) -> list[TaskPushNotificationConfig]:
        async with self._farm.db.read() as tx:
            return [self._config(hook) for hook in await self._hooks(tx, number)]

    async def remove(self, number: int, config_id: str) -> None:
        async with self._farm.db.write() as tx:
            await lock(tx, number)
            await tx.execute(delete(PushRow).filter_by(session_id=number, name=self._name(config_id)))

    async def tell_verdict(self, tx: Tx, row: SessionRow, _: RunResult) -> None:
        await self._tell(tx, row, await self._hooks(tx, row.id))

    async def tell_of_waits(self) -> None:
        """Any replica may find a session that has begun to wait for a person."""
        asked = select(func.max(EventRow.number)).filter_by(session_id=PushRow.session_id, kind="phase")
        untold = PushRow.told < asked.correlate(PushRow).scalar_subquery()
        waiting = select(PushRow.session_id).join(SessionRow).where(SessionRow.status == "awaiting_human", untold)
        async with self._farm.db.read() as tx:
            numbers = set(await tx.scalars(waiting))
        for number in numbers:
            with suppress(NotFound):
                async with self._farm.db.write() as tx:
                    if (row := await lock(tx, number)).status == "awaiting_human":
                        hooks = await tx.scalars(select(PushRow).filter_by(session_id=number).where(untold))
                        await self._tell(tx, row, list(hooks))

    async def _tell(self, tx: Tx, row: SessionRow, hooks: list[PushRow]) -> None:
        if not hooks:
            return
        task = await self._reader.of_session(tx, row)
        for hook in hooks:
            hook.told = row.events
            if task.over or task.waiting:
                config, body = self._config(hook), json.dumps(notification(task.snapshot(), hook.legacy)).encode()
                headers = headers_of(config) | {"Content-Type": "application/json"}
                await enqueue(self._farm, tx, config.url, body, headers, line=f"a2a {row.id} {hook.name}")

    async def _hooks(self, tx: Tx, number: int) -> list[PushRow]:
        return list(await tx.scalars(select(PushRow).filter_by(session_id=number).order_by(PushRow.created_at)))

    def _config(self, hook: PushRow) -> TaskPushNotificationConfig:
        return unseal(self._farm, hook.config, TaskPushNotificationConfig())

    def _name(self, config_id: str) -> str:
        return self._farm.vault.digest("webhook", config_id)
