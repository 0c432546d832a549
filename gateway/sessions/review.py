"""Review mode: the model asks questions and drafts a plan, and a person approves it before the run."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from endpoints import limits
from endpoints.run_request import RunRequest
from formats.secrets import Secrets
from gateway.auth.caller import Caller
from gateway.context import GatewayContext
from gateway.db.bus import FLEET, WORK
from gateway.db.database import Transaction
from gateway.db.tables.sessions import Review, SessionBodyRow, SessionRow
from gateway.errors import Conflict
from gateway.sessions.event_log import lock_session, record_phase
from gateway.sessions.stored_request import decrypt_request, encrypt_request
from gateway.sessions.verdict import release_lock
from protocol.errors import BadInput
from protocol.result import Phase


async def begin_review(tx: Transaction, row: SessionRow) -> None:
    row.stage = "review"
    release_lock(tx, row, "questions")
    await record_phase(tx, row, "initializing", "The model is reading the task.")


async def request_plan(tx: Transaction, row: SessionRow) -> None:
    release_lock(tx, row, "plan")
    await record_phase(tx, row, "initializing", "The model is drafting a plan.")


@asynccontextmanager
async def _review_transaction(
    ctx: GatewayContext, caller: Caller, number: int, phase: Phase
) -> AsyncIterator[tuple[Transaction, SessionRow, SessionBodyRow, Review]]:
    async with ctx.db.write() as tx:
        row = await lock_session(tx, number)
        caller.check_owns(row.owner_id, "session")
        body = await tx.get_one(SessionBodyRow, number)
        if row.status != phase or body.review is None:
            awaited = "answers to its questions" if phase == "awaiting_questions" else "the approval of its plan"
            raise Conflict(f"The session is not waiting for {awaited}.")
        yield tx, row, body, body.review


def _masked(ctx: GatewayContext, body: SessionBodyRow, texts: Sequence[str]) -> tuple[str, ...]:
    """Mask secrets in a person's answers, since people type the test account's password."""
    return tuple(map(Secrets(decrypt_request(ctx, body).secrets).mask, map(str.strip, texts)))


async def answer(ctx: GatewayContext, caller: Caller, number: int, answers: Sequence[str]) -> None:
    async with _review_transaction(ctx, caller, number, "awaiting_questions") as (tx, row, body, review):
        if len(answers) != len(review.questions):
            raise BadInput(
                f"There are {len(review.questions)} questions.",
                "Give an answer to each; it may be empty.",
                field="answers",
            )
        body.review = Review(questions=review.questions, answers=_masked(ctx, body, answers))
        await request_plan(tx, row)


async def regenerate_plan(
    ctx: GatewayContext, caller: Caller, number: int, feedback: str = "", plan: Sequence[str] | None = None
) -> None:
    """Ask for a new plan. The model starts from `plan`, the person's own edit, if there is one."""
    async with _review_transaction(ctx, caller, number, "awaiting_approval") as (tx, row, body, review):
        edited = review.plan if plan is None else tuple(filter(None, _masked(ctx, body, plan)))
        changes = {"plan": edited, "feedback": _masked(ctx, body, [feedback])[0], "fault": ""}
        body.review = review.model_copy(update=changes)
        await request_plan(tx, row)


async def back_to_questions(ctx: GatewayContext, caller: Caller, number: int) -> None:
    async with _review_transaction(ctx, caller, number, "awaiting_approval") as (tx, row, body, review):
        body.review = Review(questions=review.questions, answers=review.answers)
        await record_phase(tx, row, "awaiting_questions")


async def approve(ctx: GatewayContext, caller: Caller, number: int, plan: Sequence[str] | None = None) -> None:
    """Approve the plan, or the person's own edit of it in `plan`, and queue the run."""
    async with _review_transaction(ctx, caller, number, "awaiting_approval") as (tx, row, body, review):
        checkpoints = review.plan if plan is None else tuple(filter(None, _masked(ctx, body, plan)))
        if not checkpoints:
            raise BadInput("The plan is empty.", "Regenerate it, or send a plan of your own.", field="plan")
        asked = decrypt_request(ctx, body)
        answers_text = [f"Q: {question}\nA: {reply}" for question, reply in review.answered]
        context = "\n\n".join(filter(None, (asked.spec.context, *answers_text)))
        spec = asked.spec.model_copy(update={"checkpoints": checkpoints, "context": context})
        try:
            limits.check_limits(spec)
        except BadInput as error:
            error.field = "plan"  # The caller knows the checkpoints by this name.
            raise
        body.encrypted_request = encrypt_request(ctx, RunRequest(spec, asked.secrets))
        body.review = review.model_copy(update={"plan": checkpoints, "fault": ""})
        row.stage = "waiting"
        await record_phase(tx, row, "queued")
        tx.wake(WORK, FLEET)
