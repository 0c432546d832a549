"""The model calls that need no device: a review's questions and plan, and a run's analysis."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn, Self

from endpoints.run_request import RunRequest
from formats.secrets import Secrets
from gateway.background import race
from gateway.db.columns import now
from gateway.db.database import Transaction
from gateway.db.tables.sessions import Review, SessionBodyRow, SessionRow
from gateway.scheduler.session_lock import SessionLock
from gateway.sessions.event_log import SessionLogEntry, record_phase, write_log
from gateway.sessions.review import request_plan
from gateway.sessions.stored_request import decrypt_request
from gateway.sessions.verdict import finish_session, release_lock
from protocol.errors import ModelError
from protocol.result import RunResult, Usage
from skills.llm.settings import ModelSettings

if TYPE_CHECKING:
    from skills.llm.client import ModelClient

MODEL_SECONDS = 180


@dataclass
class _UsageCounter:
    usage: Usage

    def allow(self) -> None:
        """Allow every call. Only the time limit applies."""

    def spend(self, input_tokens: int, output_tokens: int) -> None:
        self.usage = Usage(
            model_calls=self.usage.model_calls + 1,
            input_tokens=self.usage.input_tokens + input_tokens,
            output_tokens=self.usage.output_tokens + output_tokens,
        )


@dataclass(frozen=True)
class ModelJob:
    """Makes the model call that a session is waiting for, and stores its answer."""

    lock: SessionLock
    row: SessionRow
    body: SessionBodyRow
    asked: RunRequest
    models: ModelSettings | None
    meter: _UsageCounter
    skip_reason: str = ""  # For doing without the model.

    @classmethod
    async def load(cls, lock: SessionLock, tx: Transaction, row: SessionRow) -> Self:
        ctx = lock.ctx
        body = await tx.get_one(SessionBodyRow, row.id)
        meter = _UsageCounter(body.result.usage if body.result else Usage())
        return cls(lock, row, body, decrypt_request(ctx, body), ctx.models(await ctx.workspace(tx)), meter)

    async def run(self) -> None:
        # The model's libraries take seconds to load, in which no heartbeat of this replica's would be sent.
        await race(asyncio.to_thread(import_module, "skills.llm.client"), self._heartbeat())
        if self.body.result:
            await self._report(self.body.result)
        else:
            await self._review(self.body.review or Review())

    async def abandon(self, why: str) -> None:
        await replace(self, skip_reason=why).run()

    async def _heartbeat(self) -> NoReturn:
        async for _ in self.lock.heartbeats():
            pass
        raise AssertionError

    @asynccontextmanager
    async def _client(self) -> AsyncIterator["ModelClient"]:
        from skills.llm.client import ModelClient

        if self.skip_reason:
            raise ModelError(self.skip_reason)
        if self.models is None:
            raise ModelError("No model is set.", "An admin can set one under Settings.")
        client = ModelClient(self.models, Secrets(self.asked.secrets), self.meter)
        try:
            async with asyncio.timeout(MODEL_SECONDS):
                yield client
        except TimeoutError:
            raise ModelError(f"The model did not answer within {MODEL_SECONDS} s.") from None
        finally:
            await client.aclose()

    async def _review(self, review: Review) -> None:
        from skills.roles.reviewer import ask_questions, draft_plan

        asking = self.row.model_job == "questions"
        spec = self.asked.spec
        mask = Secrets(self.asked.secrets).mask
        about = spec.task or "", spec.context, self.row.target
        try:
            async with self._client() as client:
                texts = await race(
                    ask_questions(client, *about)
                    if asking
                    else draft_plan(client, *about, review.answered, review.feedback, review.plan),
                    self._heartbeat(),
                )
            review = review.model_copy(update={"questions" if asking else "plan": tuple(map(mask, texts))})
        except ModelError as error:  # The person can go on without it.
            review = review.model_copy(update={"fault": mask(str(error))})
        async with self.lock.write() as (tx, row):
            (await tx.get_one(SessionBodyRow, row.id)).review = review
            if asking and not (review.questions or review.fault):
                await request_plan(tx, row)
                return
            release_lock(tx, row)
            await record_phase(tx, row, "awaiting_questions" if asking else "awaiting_approval", review.fault)

    async def _report(self, result: RunResult) -> None:
        """Write the analysis. Whatever the model says, only the analysis and the token count change."""
        from skills.analysis import NO_MORE_CALLS, model_analysis

        secrets = Secrets(self.asked.secrets)
        analysis = result.analysis
        fault = ""
        task = self.asked.spec.task or "\n".join((self.row.name, *self.body.request.steps))
        try:
            if self.row.stage == "reporting" and result.cause in NO_MORE_CALLS:
                raise ModelError("It is not called for a run that used up its budget, was stopped or lost its model.")
            async with self._client() as client:
                written = await race(model_analysis(client, task, result), self._heartbeat())
            fixed = frozenset(("status", "severity", "written_by"))
            analysis = written.model_validate(secrets.mask_all(written.model_dump(mode="json"), fixed))
        except ModelError as error:
            fault = secrets.mask(f"The model wrote no analysis. {error}")
        result = result.model_copy(update={"analysis": analysis, "usage": self.meter.usage})
        async with self.lock.write() as (tx, row):
            body = await tx.get_one(SessionBodyRow, row.id)
            body.result = result
            body.analysis_fault = fault
            await write_log(tx, row, [SessionLogEntry(now(), "warning", "run", fault)] if fault else [])
            if row.stage == "reporting":
                await finish_session(self.lock.ctx, tx, row, result)
            else:
                release_lock(tx, row)
