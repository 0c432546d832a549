"""Does one recorded action again: finds its target, acts, and requires the effect that it had."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import monotonic

from agent_pod.replay import choices
from agent_pod.replay.course import Scene
from agent_pod.replay.effects import lacking
from agent_pod.replay.marks import breaks_a_quote, is_another, mark_of, name_of, recognise, roles_for
from agent_pod.replay.popups import PopUp, is_consent, is_harmless, pop_up_of
from agent_pod.replay.recorder import NotRecordable, spelled
from agent_pod.replay.seeker import Seeker
from agent_pod.replay.stage import RECORD_AFRESH, Stage
from agent_pod.steps import explain
from agent_pod.steps.describe import describe
from agent_pod.steps.matching import choose, names
from agent_pod.steps.neighbours import kinship
from agent_pod.steps.plain import carry_out
from agent_pod.steps.reach import SEARCH_AFTER_SECONDS, TargetMissing, ambiguous, missing, search
from agent_pod.steps.stillness import Stillness
from agent_pod.steps.trace import Trace
from protocol.errors import AppFault, Undecided
from protocol.recording import Act, Effect, Mark
from protocol.result import Heal
from protocol.screen import Element, Screen
from protocol.steps import PlainAction, Select, Tick, Type
from protocol.targets import Target
from protocol.variables import fill_all


class Outdated(Exception):
    """The rows that a target was chosen from have changed, so the choice has to be made again."""


class AsWritten(Exception):
    """The step's own words are on screen, so it needs no recording."""


@dataclass(frozen=True)
class Player:
    stage: Stage
    # Gives the seeker for a target that is gone. A text in its place says why there is none.
    healer: Callable[[Target, PlainAction], Seeker] | str
    as_written: Callable[[Screen], bool] = lambda _: False

    async def play(self, act: Act, move: Trace) -> Act:
        """Gives the act as it should be kept."""
        pilot, command = self.stage.pilot, act.command
        if act.target:
            act, command = await self._aimed(act, act.target, move)
        before = self.stage.scene(await pilot.screen())
        try:
            await carry_out(pilot, command, move, self.stage.timeout)
        except AppFault as error:
            # A pop-up came between the look and the touch. Nothing is ever touched twice.
            screen = await pilot.screen()
            untouched = error.cause in ("blocked", "target_missing") and not move.touch
            if not (untouched and await self.stage.dismiss(self.stage.pop_up(screen), screen)):
                raise
            await carry_out(pilot, command, move, self.stage.timeout)
        if move.touch and move.screen and not isinstance(command, Type | Tick | Select):
            before = Scene(move.screen, before.toasts)  # As it was after any scrolling.
        if act.effect and (move.touch or not isinstance(command, Tick)):
            await self._await_effect(act, act.effect, before, move)
        return act

    async def play_if_shown(self, act: Act, following: Act | None) -> None:
        stage, stillness = self.stage, Stillness(self.stage.pilot.info)
        async for screen in stage.pilot.watch(stage.timeout):
            for control in self._reachable(act, screen):
                consent = is_consent(control, screen)
                pop_up = pop_up_of(control, screen, native=stage.native) if consent or is_harmless(control) else None
                if pop_up is None and consent:
                    pop_up = _banner(control, screen)
                if await stage.dismiss(pop_up, screen):
                    return
            if (following and self._reachable(following, screen)) or not stillness.unrest(screen):
                return

    def _reachable(self, act: Act, screen: Screen) -> list[Element]:
        found = recognise(act.command, act.target, screen, self.stage.wording) if act.target else []
        return [element for element in found if element.point]

    async def _aimed(self, act: Act, mark: Mark, move: Trace) -> tuple[Act, PlainAction]:
        command, wording = act.command, self.stage.wording
        target: Target = fill_all(getattr(command, "target"), wording.variables)  # noqa: B009
        found, screen = await self._await_target(act, mark, target, move)
        if len(found) > 1:
            raise ambiguous(self.stage.pilot, target, found, screen, move)
        if not found and (pop_up := self.stage.pop_up(screen)) and pop_up.alarming:
            raise AppFault(f"Expected {target}, but this is in the way: {self.stage.reading(pop_up)}.", cause="blocked")
        if act.among and not (self._same_rows(act, found[0], target, screen) if found else screen.busy):
            raise Outdated
        if not found:
            return await self._healed(act, mark, target, move.screen or screen)
        if choose(target, screen, roles_for(command)) != found:
            command = command.model_copy(update={"target": describe(found[0], screen)})
        return act, command

    def _same_rows(self, act: Act, element: Element, target: Target, screen: Screen) -> bool:
        return not act.among or act.among == choices.among(element, target, screen, self.stage.wording)

    async def _await_target(self, act: Act, mark: Mark, target: Target, move: Trace) -> tuple[list[Element], Screen]:
        stage, command = self.stage, act.command
        began, stillness, searched = monotonic(), Stillness(stage.pilot.info), False

        def find(screen: Screen) -> list[Element]:
            return recognise(command, mark, screen, stage.wording)

        while True:
            async for screen in stage.pilot.watch(began + stage.timeout - monotonic()):
                if self.as_written(screen):
                    raise AsWritten
                found, at_rest = find(screen), not stillness.unrest(screen)
                move.screen = move.screen if searched else screen
                one = found[0] if len(found) == 1 else None
                pop_up = None if one and one.point else stage.pop_up(screen, one)
                if pop_up and not self._is_the_recorded_dialog(pop_up, mark):
                    if at_rest and await stage.dismiss(pop_up, screen):
                        began = monotonic()
                        break
                elif (one and self._same_rows(act, one, target, screen)) or (at_rest and len(found) > 1):
                    return found, screen
                elif at_rest and not (found or searched) and monotonic() - began >= SEARCH_AFTER_SECONDS:
                    searched = True
                    await search(stage.pilot, find, screen)
                    break
            else:
                if pop_up and not self._is_the_recorded_dialog(pop_up, mark) and await stage.dismiss(pop_up, screen):
                    began = monotonic()
                elif found or searched or screen.busy:
                    return found, screen
                else:  # A device so slow that the time ran out before the screen was seen to rest.
                    searched = True
                    await search(stage.pilot, find, screen)

    def _is_the_recorded_dialog(self, pop_up: PopUp, mark: Mark) -> bool:
        texts = [name for element in pop_up.elements for name in names(element)]
        return any(self.stage.wording.fits(text, near) for text in texts for near in mark.near)

    async def _healed(self, act: Act, mark: Mark, target: Target, screen: Screen) -> tuple[Act, PlainAction]:
        stage, wording = self.stage, self.stage.wording
        gone = missing(stage.pilot, target, screen)
        if not isinstance(gone, TargetMissing) or screen.busy:
            raise gone

        def refusal(why: str) -> AppFault:
            return AppFault(f"{gone.message} It was recorded, and is not healed: {why}.", cause="target_missing")

        if isinstance(self.healer, str):
            raise refusal(self.healer)
        if (
            target.text
            and wording.quotes(target.text)
            and (not target.anchor or wording.quotes(target.anchor.text or ""))
        ):
            raise refusal("the step has it in quotes")
        words = f"{mark.label} {mark.role}".strip() + (f" {target.relation} {target.anchor}" if target.anchor else "")
        loose = Target(loose=wording.named(words if mark.label else f"{words} {mark.id} near {', '.join(mark.near)}"))
        sighting = await self.healer(loose, act.command).anywhere()
        if sighting is None or sighting.element is None:
            raise refusal("nothing on the screen was found to be the same thing")
        element, screen = sighting.element, sighting.screen
        why = breaks_a_quote(element, target, screen, wording) or is_another(element, target, mark, screen, wording)
        if why:
            raise refusal(f"{explain.called(stage.pilot, element, screen)} was offered in its place, but {why}")
        command = act.command.model_copy(update={"target": sighting.target})
        try:
            action = spelled(command, wording)
        except NotRecordable as problem:
            raise refusal(str(problem)) from None
        new = mark_of(element, fill_all(sighting.target, wording.variables), screen, wording)
        stage.trace.heals += (Heal(before=act.action, after=action),)
        effect = act.effect and _relabelled(act.effect, mark.label, new.label)
        return Act(action=action, target=new, effect=effect), command

    async def _await_effect(self, act: Act, effect: Effect, before: Scene, move: Trace) -> None:
        stage, toasts = self.stage, self.stage.pilot.toasts[:0]
        # Closing the dialog that the action was done in would do a dead button's work for it.
        own = stage.pop_up(before.screen)
        while True:
            stillness = Stillness(stage.pilot.info)
            async for screen in stage.pilot.watch(stage.timeout + effect.wait):
                now = Scene(screen, toasts + stage.pilot.toasts)
                if not (lack := lacking(effect, before, now, stage.wording, act.target.label if act.target else "")):
                    return
                pop_up = None if stillness.unrest(screen) else stage.pop_up(screen)
                if pop_up and own and name_of(pop_up.control) == name_of(own.control):
                    continue
                if await stage.dismiss(pop_up, screen):
                    toasts = now.toasts
                    break
            else:
                break
        move.screen, move.touch = screen, ()
        if screen.unreadable:
            raise Undecided(f"Could not see what `{act.action}` did: {screen.unreadable}.")
        there = explain.instead(stage.pilot, effect.title or next(iter(effect.shows), ""), screen)
        raise AppFault(f"`{act.action}` did not do what it did when it was recorded: {lack}. {there}", RECORD_AFRESH)


def _banner(control: Element, screen: Screen) -> PopUp:
    texts: Sequence[Element] = [e for e in screen.visible if e.text and not e.clickable]
    closest = max((kinship(control, text) for text in texts), default=0)
    return PopUp(control, [text for text in texts if kinship(control, text) == closest])


def _relabelled(effect: Effect, old: str, new: str) -> Effect:
    """A sign may be the control's own label, or its state."""

    def signs(texts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(new + text.removeprefix(old) if text.partition(" [")[0] == old else text for text in texts)

    return effect.model_copy(update={"shows": signs(effect.shows), "hides": signs(effect.hides)})
