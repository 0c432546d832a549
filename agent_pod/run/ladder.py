"""One step's way down the ladder: as written, by its recording, by local matching, by the model."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING

from agent_pod.replay.book import Parts
from agent_pod.replay.course import Course, Deed
from agent_pod.replay.judgements import check_of
from agent_pod.replay.marks import breaks_a_quote, roles_for
from agent_pod.replay.player import AsWritten, Outdated, Player
from agent_pod.replay.rechecking import is_as_judged, prove
from agent_pod.replay.recorder import NotRecordable, Recorder
from agent_pod.replay.seeker import Seeker, Sighting
from agent_pod.replay.stage import Stage
from agent_pod.steps.matching import matches
from agent_pod.steps.plain import carry_out
from agent_pod.steps.reach import TargetMissing, reach
from agent_pod.steps.trace import Trace
from protocol.admission import MODEL_REMEDY
from protocol.errors import Undecided
from protocol.recording import Act, Check
from protocol.screen import Screen
from protocol.steps import Claim, PlainAction, PlainCheck, ScrollBy, Type, WaitFor
from protocol.targets import Target
from protocol.variables import fill_all

if TYPE_CHECKING:
    from agent_pod.agent.agent import Agent
    from agent_pod.match.matcher import Matcher

# "Clear the basket" and "Turn on dark mode" parse as one action on a control, but may well be errands.
_MAY_BE_AN_ERRAND = re.compile(r"\s*(clear|turn|switch|scroll)\b", re.I)


def loose_targets(command: PlainAction | PlainCheck) -> dict[str, Target]:
    return {key: part for key, part in command if isinstance(part, Target) and not part.literal}


@dataclass(frozen=True)
class Ladder:
    """Each way returns what the lock should keep of the step, which is nothing if it was done as written."""

    stage: Stage
    recorded: Parts
    agent: "Callable[[], Agent] | None"
    matcher: "Matcher | None"
    frozen: bool
    optional: bool  # Its failure is allowed for, so nothing goes looking for another way.

    async def errand(self, text: str) -> Parts:
        done: list[Act | Check] = []
        if self.recorded:
            try:
                return await self._replay(Player(self.stage, self._healer(None)), done, as_moves=True)
            except Outdated:
                self._choose_again()
        already = "; ".join(part.action for part in done if isinstance(part, Act) and not part.occasional)
        agent = self._model("There is no recording of this step for this round and these variables")
        course = await agent.do(f"{text}\n(Done already: {already})" if already else text, self.stage.trace)
        parts = self._kept(self._recorder.errand, course)
        return parts and (*done, *parts)

    async def claim(self, claim: Claim) -> Parts:
        check = next((part for part in self.recorded if isinstance(part, Check)), None)
        usable = check if check and (check.visual or claim.mode != "visual") else None
        check = await self._check(claim, usable, self.stage.trace)
        return (check,) if check.conditions or check.screens else ()

    async def loose_check(self, command: PlainCheck | WaitFor) -> Parts:
        """Never matched by meaning: only a judge may say that other words mean the same."""
        stage = self.stage
        if not self.recorded or self._spelled_out(command, await stage.pilot.screen()):
            try:
                await carry_out(stage.pilot, command, stage.trace, stage.timeout, patient=not self.agent)
                return ()
            except TargetMissing:
                if not (self.agent or self.recorded):
                    raise
        stage.trace.evidence = ()
        text = f"{command.target} is visible" if isinstance(command, WaitFor) else str(command).removeprefix("Verify ")
        parts = await self.claim(Claim(text=text))
        stage.trace.proof = None if isinstance(command, WaitFor) else stage.trace.proof
        return parts

    async def loose_action(self, command: PlainAction) -> Parts:
        if self.recorded:
            done: list[Act | Check] = []
            player = Player(self.stage, self._healer(command), lambda s: not done and self._spelled_out(command, s))
            try:
                return await self._replay(player, done, as_moves=len(self.recorded) > 1)
            except AsWritten:
                self.stage.trace.resolved_by = "plain"
            except Outdated:
                self._choose_again()
        may_be_errand = bool(self.agent and not self.optional and _MAY_BE_AN_ERRAND.match(self.stage.wording.step))
        try:
            return await self._sought(command, may_be_errand)
        except TargetMissing as missing:
            if missing.target.literal or not may_be_errand:
                raise
        agent = self._model("")
        course = await agent.do(self.stage.wording.step, self.stage.trace)
        return self._kept(self._recorder.errand, course)

    async def _sought(self, written: PlainAction, may_be_errand: bool) -> Parts:
        stage, command = self.stage, written
        if isinstance(command, ScrollBy) and "until" in loose_targets(command):
            await carry_out(
                stage.pilot, command, stage.trace, min(stage.timeout, 1) if may_be_errand else stage.timeout
            )
            return ()
        deadline, patient = monotonic() + stage.timeout, not (self.agent or self.matcher)
        while True:
            before = stage.scene(await stage.pilot.screen())
            try:
                await carry_out(stage.pilot, command, stage.trace, stage.timeout, patient=patient)
                break
            except TargetMissing as missing:
                if patient:
                    raise
                loose, variables = loose_targets(command), stage.pilot.variables
                key = next((key for key in loose if fill_all(loose[key], variables) == missing.target), None)
                sighting = key and await self._seek(loose[key], command, deadline, far=not may_be_errand)
                if key and sighting:
                    command = command.model_copy(update={key: sighting.target})
                patient = not (sighting and loose_targets(command))
        if command == written:
            stage.trace.resolved_by = "plain"
            return ()
        stage.remark(f"Done as: {command}.")
        with suppress(Undecided):
            await stage.pilot.rest(stage.timeout)
        return self._kept(self._recorder.parts, (Deed(command, before, stage.scene(await stage.pilot.screen())),))

    async def _seek(self, target: Target, command: PlainAction, deadline: float, far: bool) -> Sighting | None:
        """None if the very words turned up after all."""
        stage, filled = self.stage, fill_all(target, self.stage.pilot.variables)
        seeker = Seeker(stage, target, command, self.agent, self.matcher)

        def fit(sighting: Sighting | None) -> Sighting | None:
            if sighting is None or (element := sighting.element) is None:
                return sighting
            clears_no_field = isinstance(command, Type) and not command.text and element.role != "field"
            misquoted = breaks_a_quote(element, filled, sighting.screen, stage.wording)
            return None if clears_no_field or misquoted else sighting

        if sighting := fit(await seeker.here()):
            return sighting
        try:  # The screen may be slow, or the words further down a list.
            await reach(stage.pilot, filled, stage.trace, deadline - monotonic(), roles_for(command), touch=False)
        except TargetMissing:
            if sighting := fit(await (seeker.anywhere() if far and not self.optional else seeker.here())):
                return sighting
            raise
        return None

    def _spelled_out(self, command: PlainAction | PlainCheck, screen: Screen) -> bool:
        return all(matches(fill_all(t, self.stage.pilot.variables), screen) for t in loose_targets(command).values())

    async def _replay(self, player: Player, done: list[Act | Check], as_moves: bool) -> Parts:
        stage = self.stage
        stage.trace.resolved_by = "recording"
        acts = [part for part in self.recorded if isinstance(part, Act)]
        stage.dismissals += [stage.wording.filled(a.target.label) for a in acts if a.occasional and a.target]
        for place, part in enumerate(self.recorded):
            if isinstance(part, Act) and part.occasional:
                later = (p for p in self.recorded[place:] if isinstance(p, Act) and not p.occasional)
                await player.play_if_shown(part, next(later, None))
                done.append(part)
                continue
            move = Trace()
            try:
                if isinstance(part, Act):
                    part = await player.play(part, move)
                else:
                    part = await self._check(Claim(text=part.claim), part, move)
                    stage.trace.resolved_by = "model" if move.resolved_by == "model" else stage.trace.resolved_by
                done.append(part)
            finally:
                stage.trace.screen, stage.trace.touch, stage.trace.evidence = move.screen, move.touch, move.evidence
            if as_moves:
                await stage.record.move(part.action if isinstance(part, Act) else f"Verify that {part.claim}", "", move)
            elif isinstance(part, Act):
                stage.remark(f"Done as: {part.action}.")
        return tuple(done)

    async def _check(self, claim: Claim, check: Check | None, trace: Trace) -> Check:
        stage = self.stage
        if check:
            trace.resolved_by = "recording"
            if check.conditions:
                await prove(stage, check, trace)
                return check
            if await is_as_judged(stage, check, trace, patient=self.agent is None):
                return check
        why = "The screen is not the one that was judged" if check else "There is no recording of this check"
        judgement = await self._model(why).judge(claim, trace, stage.timeout)
        fresh = check_of(judgement.ruling(claim.text), stage.wording)
        return fresh.after(check) if check else fresh

    def _healer(self, written: PlainAction | None) -> Callable[[Target, PlainAction], Seeker] | str:
        """An unquoted target is sought by its own words; one inside an errand, by what it was."""
        own = loose_targets(written).get("target") if written else None
        matcher = self.matcher if own else None
        if self.frozen or self.optional:
            return "the run is frozen" if self.frozen else "the step may be left out or tried again"
        if not (self.agent or matcher):
            return "no model is set"
        return lambda target, command: Seeker(self.stage, own or target, command, self.agent, matcher)

    def _choose_again(self) -> None:
        changed = "What this step chooses from has changed since it was recorded"
        if self.frozen:
            raise Undecided(f"{changed}, and the run is frozen.", "Run it once without --frozen, with a model.")
        self._model(changed)
        self.stage.remark(f"{changed}, so the choice was made again.")

    def _model(self, why: str) -> "Agent":
        if self.agent is None:
            raise Undecided(f"{why}, so it needs a model, and none is set.", f"{MODEL_REMEDY}.")
        self.stage.trace.resolved_by = "model"
        return self.agent()

    @property
    def _recorder(self) -> Recorder:
        return Recorder(self.stage.wording, self.stage.native)

    def _kept(self, make: Callable[[Course], Parts], course: Course) -> Parts:
        try:
            return make(course)
        except NotRecordable as problem:
            self.stage.remark(f"Not recorded: {problem}.")
            return ()
