"""Verifies what a drive claims, and decides who is to blame when it gives up."""

from collections.abc import Sequence
from typing import NoReturn

from agent_pod.agent.drive import Drive
from agent_pod.agent.exhibits import Exhibit
from agent_pod.agent.judge import Judgement, Mode
from agent_pod.agent.kit import Kit, write_down
from agent_pod.agent.trail import EXHIBITS_LIMIT
from agent_pod.replay.course import Scene
from agent_pod.steps.trace import Trace
from protocol.errors import AppFault, Undecided

SEND_BACKS = 3


class Verifier:
    def __init__(self, kit: Kit, drive: Drive) -> None:
        self._kit = kit
        self._drive = drive
        self._send_backs = 0

    async def weigh(
        self, claim: str, trace: Trace, since: int = 0, limit: int = EXHIBITS_LIMIT, whole: bool = False
    ) -> Judgement:
        """On the drive's screens from `since`, the last being the current one. `whole` if the claim is its goal."""
        kit, trail = self._kit, self._drive.trail
        try:
            screen, mode = await kit.at_rest("auto", kit.spec.step_timeout)
        except Undecided as unrest:
            return Judgement("unproven", unrest.message, kit.shown(await kit.pilot.screen()))
        trail.saw(kit.shown(screen))
        trail.settled(Scene(screen, kit.pilot.toasts))
        return await self._rule(claim, trail.exhibits(since, limit), mode, whole, trace)

    def send_back(self, claim: str, judgement: Judgement, trace: Trace) -> None:
        """For evidence only, and only so often."""
        self._send_backs += 1
        if self._send_backs > SEND_BACKS:
            raise Undecided(judgement.about(f"Could not prove: {claim}"), "Say where it can be seen.")
        trace.skipped, trace.message = True, f"Not proven yet. {judgement.reason}"
        self._drive.tell(
            f"Not proven yet: {claim}",
            f"The verifier needs evidence: {judgement.reason}\n"
            "Finish any step that is missing and bring the evidence on screen. Do not repeat what is done.",
        )

    async def blame(self, claim: str, why: str, trace: Trace) -> NoReturn:
        """The executor's word blames nobody: the user's own goal must be refuted, with evidence."""
        kit, trail = self._kit, self._drive.trail
        try:
            screen = await kit.pilot.rest(kit.spec.step_timeout)
        except Undecided:
            screen = await kit.pilot.screen()  # A screen that never loads may be the very defect.
        trail.saw(kit.shown(screen))
        judgement = await self._rule(claim, trail.exhibits(), "auto", True, trace)
        if judgement.verdict == "refuted":
            raise AppFault(judgement.about("The app kept this from being done"), cause="blocked")
        raise Undecided(
            f"The agent gave up, and the screens do not show that the app is at fault. {why}",
            "Say more in the task, or add a playbook page.",
            cause="stuck",
        )

    async def _rule(self, claim: str, exhibits: Sequence[Exhibit], mode: Mode, whole: bool, trace: Trace) -> Judgement:
        trace.screen = exhibits[-1].screen
        self._kit.turn(f"Verify: {claim}", trace.screen)
        verified = [self._kit.spelled(c.claim) for moment in self._drive.trail.moments for c in moment.claims]
        judgement = await self._kit.judge.rule(self._kit.spelled(claim), exhibits, mode, verified if whole else None)
        write_down(judgement, trace)
        return judgement
