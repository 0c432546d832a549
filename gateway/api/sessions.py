"""One session: reading it whole, and all that is done to it."""

from fastapi import APIRouter

from gateway.api.finding import Number, finished, visible, whole
from gateway.api.models import Account, Answers, Approval, Control, Feedback, Note, WholeSession
from gateway.api.refusals import at_field, refusing
from gateway.caller import Member
from gateway.farm import Farm
from gateway.history.retention import delete_session
from gateway.sessions import control, review


def session_routes(farm: Farm) -> APIRouter:
    router = APIRouter(prefix="/api/sessions/{id}", tags=["sessions"], responses=refusing(404))
    changing = refusing(400, 403, 409)

    async def shown(number: int) -> int:
        return (await visible(farm, number)).id

    @router.get("", summary="Read a session")
    async def get_session(number: Number) -> WholeSession:
        return await whole(farm, number)

    @router.delete("", summary="Delete a session that has ended, with its files", status_code=204, responses=changing)
    async def delete(number: Number, caller: Member) -> None:
        await delete_session(farm, caller, await shown(number))

    @router.patch("/control", summary="End or restart a session", responses=changing)
    async def control_session(number: Number, caller: Member, sent: Control) -> WholeSession:
        """One that is on a device ends once its pod has stopped. `restart` answers with a new session."""
        act = control.stop if sent.action == "end" else control.restart
        return await whole(farm, (await act(farm, caller, await shown(number))).id)

    @router.post("/hand-back", summary="Give the device back to the agent", responses=changing)
    async def hand_back(number: Number, caller: Member, sent: Note | None = None) -> WholeSession:
        await control.hand_back(farm, caller, await shown(number), sent.note if sent else "")
        return await whole(farm, number)

    @router.post("/answers", summary="Answer the model's questions", responses=changing)
    async def answer(number: Number, caller: Member, sent: Answers) -> WholeSession:
        with at_field("answers"):
            await review.answer(farm, caller, await shown(number), sent.answers)
        return await whole(farm, number)

    @router.post("/approve", summary="Approve the plan, and queue the run", responses=changing)
    async def approve(number: Number, caller: Member, sent: Approval | None = None) -> WholeSession:
        with at_field("plan"):
            await review.approve(farm, caller, await shown(number), sent.plan if sent else None)
        return await whole(farm, number)

    @router.post("/regenerate-plan", summary="Have the plan drafted again", responses=changing)
    async def regenerate_plan(number: Number, caller: Member, sent: Feedback | None = None) -> WholeSession:
        await review.regenerate_plan(farm, caller, await shown(number), sent.feedback if sent else "")
        return await whole(farm, number)

    @router.post("/back-to-questions", summary="Drop the plan, and answer again", responses=changing)
    async def back_to_questions(number: Number, caller: Member) -> WholeSession:
        await review.back_to_questions(farm, caller, await shown(number))
        return await whole(farm, number)

    @router.get("/analysis", summary="The reporter's account of the run", responses=refusing(409))
    async def get_analysis(number: Number) -> Account:
        row, _, result = await finished(farm, number)
        return Account(analysis=result.analysis, analyzing=row.chore == "report")

    @router.post("/analysis/regenerate", summary="Have it written again", status_code=202, responses=changing)
    async def regenerate_analysis(number: Number, caller: Member) -> Account:
        """The verdict cannot change. The new analysis is there once `analyzing` is false."""
        await control.explain_again(farm, caller, await shown(number))
        return await get_analysis(number)

    return router
