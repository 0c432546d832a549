"""Review mode: questions, a plan, and a person's approval, all before a device is asked for."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from fronts import limits
from fronts.intake import Asked
from gateway.caller import Caller
from gateway.errors import Conflict
from gateway.farm import Farm
from gateway.sessions.asked import seal, unseal
from gateway.sessions.ending import hand_on
from gateway.sessions.journal import announce, lock
from gateway.store.bus import FLEET, WORK
from gateway.store.database import Tx
from gateway.store.tables.sessions import BodyRow, Review, SessionRow
from protocol.errors import BadInput
from protocol.result import Phase
from protocol.secrets import Secrets


async def begin_review(tx: Tx, row: SessionRow) -> None:
    row.stage = "review"
    hand_on(tx, row, "questions")
    await announce(tx, row, "initializing", "The model is reading the task.")


async def draft(tx: Tx, row: SessionRow) -> None:
    hand_on(tx, row, "plan")
    await announce(tx, row, "initializing", "The model is drafting a plan.")


@asynccontextmanager
async def _turn(
    farm: Farm, caller: Caller, number: int, phase: Phase
) -> AsyncIterator[tuple[Tx, SessionRow, BodyRow, Review]]:
    async with farm.db.write() as tx:
        row = await lock(tx, number)
        caller.check_owns(row.owner_id, "session")
        body = await tx.get_one(BodyRow, number)
        if row.status != phase or body.review is None:
            raise Conflict(f"This is for a session that is {phase}, and this one is {row.status}.")
        yield tx, row, body, body.review


def _masked(farm: Farm, body: BodyRow, texts: Sequence[str]) -> tuple[str, ...]:
    """Asked for the test account, people type its password."""
    return tuple(map(Secrets(unseal(farm, body).secrets).mask, map(str.strip, texts)))


async def answer(farm: Farm, caller: Caller, number: int, answers: Sequence[str]) -> None:
    async with _turn(farm, caller, number, "awaiting_questions") as (tx, row, body, review):
        if len(answers) != len(review.questions):
            raise BadInput(f"There are {len(review.questions)} questions.", "Give an answer to each; it may be empty.")
        body.review = Review(questions=review.questions, answers=_masked(farm, body, answers))
        await draft(tx, row)


async def regenerate_plan(farm: Farm, caller: Caller, number: int, feedback: str = "") -> None:
    async with _turn(farm, caller, number, "awaiting_approval") as (tx, row, body, review):
        body.review = review.model_copy(update={"feedback": _masked(farm, body, [feedback])[0], "fault": ""})
        await draft(tx, row)


async def back_to_questions(farm: Farm, caller: Caller, number: int) -> None:
    async with _turn(farm, caller, number, "awaiting_approval") as (tx, row, body, review):
        body.review = Review(questions=review.questions, answers=review.answers)
        await announce(tx, row, "awaiting_questions")


async def approve(farm: Farm, caller: Caller, number: int, plan: Sequence[str] | None = None) -> None:
    """`plan` is the person's own edit of it."""
    async with _turn(farm, caller, number, "awaiting_approval") as (tx, row, body, review):
        checkpoints = review.plan if plan is None else tuple(filter(None, _masked(farm, body, plan)))
        if not checkpoints:
            raise BadInput("The plan is empty.", "Regenerate it, or send a plan of your own.")
        asked = unseal(farm, body)
        told = [f"Q: {question}\nA: {reply}" for question, reply in review.answered]
        context = "\n\n".join(filter(None, (asked.spec.context, *told)))
        spec = asked.spec.model_copy(update={"checkpoints": checkpoints, "context": context})
        limits.check_limits(spec)
        body.asked = seal(farm, Asked(spec, asked.secrets))
        body.review = review.model_copy(update={"plan": checkpoints, "fault": ""})
        row.stage = "waiting"
        await announce(tx, row, "queued")
        tx.wake(WORK, FLEET)
