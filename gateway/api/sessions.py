"""The routes that read, control, review and delete one session."""

import asyncio

from fastapi import APIRouter

from gateway.api.error_responses import error_responses
from gateway.api.journey_export import as_draft
from gateway.api.lookup import SessionNumber, find_with_body, load_details, load_finished, load_session
from gateway.api.schemas import Account, Answers, Approval, Control, Draft, Feedback, Note, WholeSession
from gateway.auth.caller import Member
from gateway.context import GatewayContext
from gateway.history.retention import delete_session
from gateway.sessions import control, review
from gateway.sessions.stored_request import decrypt_request


def session_routes(ctx: GatewayContext) -> APIRouter:
    router = APIRouter(prefix="/api/sessions/{id}", tags=["sessions"], responses=error_responses(404))
    changing = error_responses(400, 403, 409)

    async def shown(number: int) -> int:
        return (await load_session(ctx, number)).id

    @router.get("", summary="Read a session")
    async def get_session(number: SessionNumber) -> WholeSession:
        return await load_details(ctx, number)

    @router.get("/draft", summary="The request, to edit and submit again", responses=error_responses(409))
    async def get_draft(number: SessionNumber) -> Draft:
        async with ctx.db.read() as tx:
            row, body = await find_with_body(tx, number)
        return await asyncio.to_thread(as_draft, decrypt_request(ctx, body), row.mode)

    @router.delete("", summary="Delete a session that has ended, with its files", status_code=204, responses=changing)
    async def delete(number: SessionNumber, caller: Member) -> None:
        await delete_session(ctx, caller, await shown(number))

    @router.patch("/control", summary="End or restart a session", responses=changing)
    async def control_session(number: SessionNumber, caller: Member, sent: Control) -> WholeSession:
        """One that is on a device ends once its pod has stopped. `restart` answers with a new session."""
        act = control.stop if sent.action == "end" else control.restart
        return await load_details(ctx, (await act(ctx, caller, await shown(number))).id)

    @router.post("/hand-back", summary="Give the device back to the agent", responses=changing)
    async def hand_back(number: SessionNumber, caller: Member, sent: Note | None = None) -> WholeSession:
        await control.hand_back(ctx, caller, await shown(number), sent.note if sent else "")
        return await load_details(ctx, number)

    @router.post("/answers", summary="Answer the model's questions", responses=changing)
    async def answer(number: SessionNumber, caller: Member, sent: Answers) -> WholeSession:
        await review.answer(ctx, caller, await shown(number), sent.answers)
        return await load_details(ctx, number)

    @router.post("/approve", summary="Approve the plan, and queue the run", responses=changing)
    async def approve(number: SessionNumber, caller: Member, sent: Approval | None = None) -> WholeSession:
        await review.approve(ctx, caller, await shown(number), sent.plan if sent else None)
        return await load_details(ctx, number)

    @router.post("/regenerate-plan", summary="Have the plan drafted again", responses=changing)
    async def regenerate_plan(number: SessionNumber, caller: Member, sent: Feedback | None = None) -> WholeSession:
        sent = sent or Feedback()
        await review.regenerate_plan(ctx, caller, await shown(number), sent.feedback, sent.plan)
        return await load_details(ctx, number)

    @router.post("/back-to-questions", summary="Drop the plan, and answer again", responses=changing)
    async def back_to_questions(number: SessionNumber, caller: Member) -> WholeSession:
        await review.back_to_questions(ctx, caller, await shown(number))
        return await load_details(ctx, number)

    @router.get("/analysis", summary="The reporter's account of the run", responses=error_responses(409))
    async def get_analysis(number: SessionNumber) -> Account:
        row, _, result = await load_finished(ctx, number)
        return Account(analysis=result.analysis, analyzing=row.model_job == "report")

    @router.post("/analysis/regenerate", summary="Have it written again", status_code=202, responses=changing)
    async def regenerate_analysis(number: SessionNumber, caller: Member) -> Account:
        """The verdict cannot change. The new analysis is there once `analyzing` is false."""
        await control.regenerate_analysis(ctx, caller, await shown(number))
        return await get_analysis(number)

    return router
