"""The executor at work on one goal: it decides, the device acts, and it is told what came of that."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from agent_pod.agent.intents import Act, AskForHelp, Done, GiveUp, Intent, Note, Place, Translator, by_name
from agent_pod.agent.kit import Kit
from agent_pod.agent.ruts import Attempt, Ruts
from agent_pod.agent.trail import Moment, Trail
from agent_pod.replay.course import Deed, Scene
from agent_pod.screen.signature import signature
from agent_pod.steps.plain import carry_out
from agent_pod.steps.trace import Trace
from protocol import steps
from protocol.errors import TapproofError
from protocol.screen import Point, Screen
from protocol.steps import PlainAction
from protocol.text import one_line
from protocol.view import render
from skills.answers import Unusable
from skills.images import Shot
from skills.prompts import quoted
from skills.roles.executor import Decision, Situation, decide
from skills.roles.locator import locate

# The action could not be done as asked. That may be the model's mistake, so it is told, and so is the verifier.
_MISHAPS = ("target_missing", "ambiguous_target", "blocked", "input_rejected", "unsupported", "unproven", "bad_input")

# Opens the record of one action, given its text and reason: a step of a task, or a move inside a journey's step.
Recorder = Callable[[str, str], AbstractAsyncContextManager[Trace]]


class Drive:
    def __init__(self, kit: Kit, goal: str, recorder: Recorder) -> None:
        self.goal = goal
        self.trail = Trail()
        self.wants_answer = False
        self._kit = kit
        self._recorder = recorder
        self._history: list[str] = []
        self._notes: list[str] = []
        self._warning = ""
        self._ruts = Ruts()
        self._screen: Screen | None = None  # The one that the last decision was made on.
        self._rested = False

    def tell(self, what_happened: str, warning: str = "") -> None:
        self._history.append(one_line(self._kit.pilot.secrets.mask(what_happened), 500))
        self._warning = warning

    async def see(self) -> Screen:
        self._screen = await (self._kit.pilot.screen() if self._rested else self._kit.settled())
        self._rested = True
        self.trail.saw(self._kit.shown(self._screen))
        self.trail.settled(Scene(self._screen, self._kit.pilot.toasts))
        return self._screen

    async def decide(self, checkpoints: Mapping[str, bool]) -> Intent:
        """`checkpoints` says of each whether it is verified."""
        kit, pilot = self._kit, self._kit.pilot
        screen = await self.see()
        shown = kit.shown(screen)
        kit.turn(f"Decide: {self.goal}", shown)
        image = Shot.of(shown.image) if shown.image else None
        translator = Translator(
            screen,
            pilot.variables,
            pilot.secrets,
            written=kit.spelled(f"{self.goal}\n{kit.spec.context}"),
            start_url=kit.spec.url,
            has_apps=pilot.info.platform != "web",
            checkpoints=tuple(checkpoints),
            wants_answer=self.wants_answer,
        )

        def wants_locator(decision: Decision) -> bool:
            return bool(kit.client.settings.locator and image and decision.target and decision.element is None)

        def translate(decision: Decision, located: Place | None = None) -> Intent:
            seen = image if kit.client.line("executor").saw_image else None
            if decision.element is None and decision.target and not (located or decision.point):
                raise Unusable('nothing here can find a "target"; give an element, or a point on the screenshot')
            place = located or (_place(decision.point, seen) if decision.element is None else None)
            return translator.intent(decision, place, _place(decision.to_point, seen))

        def accept(decision: Decision) -> Decision:
            translate(decision, (0.5, 0.5) if wants_locator(decision) else None)
            return decision

        decision = await decide(kit.client, self._situation(shown, checkpoints), image, accept)
        if image and wants_locator(decision):
            located = await locate(kit.client, decision.target, image)
            intent = translate(decision, located) if located else Note(f"Not on that screen: {decision.target}")
        else:
            intent = translate(decision)
        if isinstance(intent, Done | GiveUp):
            return intent
        if isinstance(intent, Act):
            named = kit.named(self.goal)
            intent = replace(intent, commands=tuple(by_name(c, pilot.secrets, named) for c in intent.commands))
        if self._ruts.hopeless(_attempt(screen, intent)):
            return GiveUp(f"It kept repeating itself: {_attempt(screen, intent).action}")
        kit.allowance.step()
        return intent

    def _situation(self, shown: Screen, checkpoints: Mapping[str, bool]) -> Situation:
        kit, secrets = self._kit, self._kit.pilot.secrets
        return Situation(
            context=kit.spec.context,
            device=kit.device,
            variables=[
                f"${{{name}}} " + ("(secret)" if name in secrets.names else quoted(one_line(secrets.mask(value), 200)))
                for name, value in kit.pilot.variables.items()
            ],
            task=self.goal + "\n(The user wants a reply: give it as done's text.)" * self.wants_answer,
            checkpoints=[
                f"{number}. [{'verified' if verified else 'open'}] {text}"
                for number, (text, verified) in enumerate(checkpoints.items(), 1)
            ],
            notes=self._notes,
            history=self._history,
            warning=self._warning,
            steps_left=kit.allowance.steps_left,
            place=quoted(one_line(shown.foreground, 200)) if shown.foreground else "",
            screen=render(shown),
        )

    async def perform(self, intent: Act | Note | AskForHelp) -> None:
        screen = self._screen or await self.see()
        effect = False
        match intent:
            case Note(text):
                self._notes.append(quoted(one_line(text, 500)))
                self.tell(f"Noted {quoted(text)}")
            case AskForHelp(reason):
                await self._kit.record.ask_for_help(reason)
                handed_back = "A person took over, then handed back"
                self.trail.moments.append(Moment(self._kit.shown(await self._kit.settled()), handed_back))
                self.tell(handed_back)
            case Act(commands, reason):
                for command in commands:
                    moment = await self._act(command, reason, screen)
                    self.trail.moments.append(moment)
                    self.tell(moment.action)
                    effect = effect or moment.effect
                    if moment.command is None:
                        break
        self._warning = self._ruts.warning(_attempt(screen, intent), effect)

    async def _act(self, command: PlainAction, reason: str, decided_on: Screen) -> Moment:
        kit, mishap = self._kit, ""
        before, toasts = await kit.pilot.screen(), kit.pilot.toasts
        async with self._recorder(str(command), reason) as trace:
            if _under_points(command, before) != _under_points(command, decided_on):
                mishap = "The screen changed before the touch."
            else:
                try:
                    await carry_out(kit.pilot, command, trace, kit.spec.step_timeout, patient=False)
                except TapproofError as error:
                    if error.cause not in _MISHAPS:
                        raise
                    mishap = kit.pilot.secrets.mask(error.message)
            if mishap:
                trace.skipped, trace.message = True, mishap
            after = await kit.settled()
        new_toasts = () if kit.pilot.toasts is toasts else kit.pilot.toasts
        # Where no element describes what was touched, only the image can show an effect.
        by_image = bool(_under_points(command, before)) and before.image != after.image
        reading = _reading if isinstance(command, steps.Touch) else signature
        changed = reading(_without(toasts, before)) != reading(_without(toasts, after)) or by_image
        outcome = "the screen changed" if changed else "nothing changed"
        if mishap:
            outcome = f"FAILED: {one_line(mishap, 300)}"
        elif new_toasts:
            outcome = f"a toast said {quoted(one_line(kit.pilot.secrets.mask(new_toasts[-1]), 200))}"
        effect = changed or bool(new_toasts)
        deed = None if mishap else Deed(command, Scene(before, toasts), Scene(after, kit.pilot.toasts))
        return Moment(kit.shown(after), f"{command} -> {outcome}", None if mishap else command, effect, deed=deed)


def _place(point: Place | None, seen: Shot | None) -> Place | None:
    if point is None:
        return None
    if seen is None:
        raise Unusable("you were shown no screenshot, so give an element and no point")
    if (place := seen.fractions(*point)) is None:
        raise Unusable("that point is outside the screenshot")
    return place


def _without(toasts: tuple[str, ...], screen: Screen) -> Screen:
    """An earlier action's toast fades by itself, which is no effect of this one."""
    return replace(screen, elements=tuple(element for element in screen.elements if element.text not in toasts))


def _reading(screen: Screen) -> str:
    """A dead button takes the focus like any other, and that is no effect."""
    touchable = tuple(replace(e, focused=False) if e.role != "field" else e for e in screen.elements)
    return signature(replace(screen, elements=touchable))


def _attempt(screen: Screen, intent: Intent) -> Attempt:
    touches = isinstance(intent, Act) and isinstance(intent.commands[0], steps.Touch)
    return Attempt(
        _reading(screen) if touches else signature(screen),
        "; ".join(map(str, intent.commands)) if isinstance(intent, Act) else str(intent),
    )


def _under_points(command: PlainAction, screen: Screen) -> list[object]:
    """What lies at each bare point of a command. Nothing else says that the point still means the same."""
    targets = (command.target, command.to) if isinstance(command, steps.DragTo) else (getattr(command, "target", None),)
    points = [Point(int(t.at[0] * screen.width), int(t.at[1] * screen.height)) for t in targets if t and t.at]
    return [(screen.foreground, [(e.role, e.bounds) for e in screen.visible if e.bounds.holds(p)]) for p in points]
