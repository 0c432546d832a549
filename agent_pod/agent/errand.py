"""One action step of a journey, in free words."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agent_pod.agent.drive import Drive
from agent_pod.agent.intents import Assert, Done, GiveUp
from agent_pod.agent.judge import Judgement
from agent_pod.agent.kit import Kit
from agent_pod.agent.trail import EXHIBITS_LIMIT
from agent_pod.agent.verifying import Verifier
from agent_pod.replay.course import Course
from agent_pod.steps.trace import Trace
from protocol.errors import AppFault, Undecided


async def run_errand(kit: Kit, errand: str, trace: Trace) -> Course:
    @asynccontextmanager
    async def as_move(text: str, reason: str) -> AsyncIterator[Trace]:
        move = Trace()
        try:
            yield move
        finally:
            await kit.record.move(text, f"Not done: {move.message}" if move.skipped else reason, move)

    drive = Drive(kit, errand, as_move)
    verifier = Verifier(kit, drive)
    happened = f"This step was carried out: {errand}"
    unproven: list[str] = []  # A claim cannot be dropped once made.

    async def check(claim: str, limit: int) -> Judgement:
        judgement = await verifier.weigh(claim, trace, limit=limit)
        if judgement.verdict == "refuted":
            raise AppFault(judgement.about(f"Not true: {claim}"))
        unproven[:] = [other for other in unproven if other != claim]
        if judgement.verdict == "holds":
            drive.trail.verified(judgement.ruling(claim))
        else:
            unproven.append(claim)
        return judgement

    while True:
        match intent := await drive.decide({}):
            case GiveUp(reason):
                await verifier.blame(happened, reason, trace)
            case Assert(claim):
                judgement = await check(claim, limit=1)
                drive.tell(f"{'Verified' if judgement.verdict == 'holds' else 'Not proven'}: {claim}")
            case Done():
                again = {claim: await check(claim, EXHIBITS_LIMIT) for claim in tuple(unproven)}
                if unproven:
                    verifier.send_back(unproven[0], again[unproven[0]], Trace())
                    continue
                judgement = await verifier.weigh(happened, trace, whole=True)
                if judgement.verdict == "holds":
                    break
                if judgement.verdict == "unproven":
                    verifier.send_back(happened, judgement, Trace())
                elif any(moment.action for moment in drive.trail.moments):
                    raise AppFault(judgement.about(f"The step did not take effect: {errand}"))
                else:
                    raise Undecided(f"The model said that it was done, but did nothing. {judgement.reason}")
            case _:
                await drive.perform(intent)
    return drive.trail.course(errand)
