"""The model's work at the gateway: review mode's questions and plan, and the reporter. None of it holds a device."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn, Self

from fronts.intake import Asked
from gateway.loops import first_of
from gateway.scheduler.hold import Hold
from gateway.sessions.asked import unseal
from gateway.sessions.ending import finish, hand_on
from gateway.sessions.journal import Line, announce, write_log
from gateway.sessions.review import draft
from gateway.store.columns import now
from gateway.store.database import Tx
from gateway.store.tables.sessions import BodyRow, Review, SessionRow
from protocol.errors import ModelError
from protocol.result import RunResult, Usage
from protocol.secrets import Secrets
from skills.settings import ModelSettings

if TYPE_CHECKING:
    from skills.client import Client

MODEL_SECONDS = 180


@dataclass
class _Meter:
    usage: Usage

    def allow(self) -> None:
        """The time limit is the only one."""

    def spend(self, input_tokens: int, output_tokens: int) -> None:
        self.usage = Usage(
            model_calls=self.usage.model_calls + 1,
            input_tokens=self.usage.input_tokens + input_tokens,
            output_tokens=self.usage.output_tokens + output_tokens,
        )


@dataclass(frozen=True)
class ModelChore:
    hold: Hold
    row: SessionRow
    body: BodyRow
    asked: Asked
    models: ModelSettings | None
    meter: _Meter
    excuse: str = ""  # For doing without the model.

    @classmethod
    async def load(cls, hold: Hold, tx: Tx, row: SessionRow) -> Self:
        farm, body = hold.farm, await tx.get_one(BodyRow, row.id)
        meter = _Meter(body.result.usage if body.result else Usage())
        return cls(hold, row, body, unseal(farm, body), farm.models(await farm.workspace(tx)), meter)

    async def run(self) -> None:
        # The model's libraries take seconds to load, in which no heartbeat of this replica's would be sent.
        await first_of(asyncio.to_thread(import_module, "skills.client"), self._beat())
        if self.body.result:
            await self._report(self.body.result)
        else:
            await self._review(self.body.review or Review())

    async def abandon(self, why: str) -> None:
        await replace(self, excuse=why).run()

    async def _beat(self) -> NoReturn:
        async for _ in self.hold.beats():
            pass
        raise AssertionError

    @asynccontextmanager
    async def _client(self) -> AsyncIterator["Client"]:
        from skills.client import Client

        if self.excuse:
            raise ModelError(self.excuse)
        if self.models is None:
            raise ModelError("No model is set.", "An admin can set one in the settings.")
        client = Client(self.models, Secrets(self.asked.secrets), self.meter)
        try:
            async with asyncio.timeout(MODEL_SECONDS):
                yield client
        except TimeoutError:
            raise ModelError(f"The model did not answer within {MODEL_SECONDS} s.") from None
        finally:
            await client.aclose()

    async def _review(self, review: Review) -> None:
        from skills.roles.reviewer import ask_questions, draft_plan

        asking, spec, mask = self.row.chore == "questions", self.asked.spec, Secrets(self.asked.secrets).mask
        about = spec.task or "", spec.context, self.row.target
        try:
            async with self._client() as client:
                texts = await first_of(
                    ask_questions(client, *about)
                    if asking
                    else draft_plan(client, *about, review.answered, review.feedback, review.plan),
                    self._beat(),
                )
            review = review.model_copy(update={"questions" if asking else "plan": tuple(map(mask, texts))})
        except ModelError as error:  # The person can go on without it.
            review = review.model_copy(update={"fault": mask(str(error))})
        async with self.hold.write() as (tx, row):
            (await tx.get_one(BodyRow, row.id)).review = review
            if asking and not (review.questions or review.fault):
                await draft(tx, row)
                return
            hand_on(tx, row)
            await announce(tx, row, "awaiting_questions" if asking else "awaiting_approval", review.fault)

    async def _report(self, result: RunResult) -> None:
        """Whatever the model says, only the analysis and the count of tokens change."""
        from skills.account import NO_MORE_CALLS, account_for

        secrets, analysis, fault = Secrets(self.asked.secrets), result.analysis, ""
        task = self.asked.spec.task or "\n".join((self.row.name, *self.body.request.steps))
        try:
            if self.row.stage == "reporting" and result.cause in NO_MORE_CALLS:
                raise ModelError(f"It is not called after {result.cause}.")
            async with self._client() as client:
                written = await first_of(account_for(client, task, result), self._beat())
            fixed = frozenset(("status", "severity", "written_by"))
            analysis = written.model_validate(secrets.mask_all(written.model_dump(mode="json"), fixed))
        except ModelError as error:
            fault = secrets.mask(f"The reporter wrote nothing. {error}")
        result = result.model_copy(update={"analysis": analysis, "usage": self.meter.usage})
        async with self.hold.write() as (tx, row):
            (await tx.get_one(BodyRow, row.id)).result = result
            await write_log(tx, row, [Line(now(), "warning", "run", fault)] if fault else [])
            if row.stage == "reporting":
                await finish(self.hold.farm, tx, row, result)
            else:
                hand_on(tx, row)
