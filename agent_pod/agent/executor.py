"""Asks the executor model for the next action, performs it, and tells the model what happened."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from agent_pod.agent.agent_context import AgentContext
from agent_pod.agent.history import History, HistoryEntry
from agent_pod.agent.intents import (
    ActIntent,
    AssertIntent,
    DoneIntent,
    GiveUpIntent,
    HelpIntent,
    Intent,
    IntentTranslator,
    LookIntent,
    NoteIntent,
    ScreenFraction,
    with_variable_names,
)
from agent_pod.agent.loop_detector import AttemptedAction, LoopDetector
from agent_pod.agent.observer import Observation
from agent_pod.agent.turns import may_go_on, needs_screenshot
from agent_pod.context.action_history import PerformedAction, ScreenState
from agent_pod.context.trace import StepTrace
from agent_pod.screen.signature import signature
from agent_pod.steps.actionability import locate_or_settle, missing_error
from agent_pod.steps.dispatch import run_plain_step
from formats.screen_text import element_summary, render_screen
from formats.text import one_line
from formats.variables import fill_all
from protocol import steps
from protocol.errors import TapproofError
from protocol.screen import Point, Screen
from protocol.steps import PlainAction
from protocol.targets import Target
from skills.llm.answers import InvalidAnswer
from skills.llm.coordinates import AnswerPoint, CoordinateSpace
from skills.llm.images import ModelImage
from skills.roles.executor import DecisionWithPlan, ExecutorDecision, ExecutorInput, decide
from skills.roles.locator import locate
from skills.roles.planner import PlannerAnswer
from skills.roles.prompts import quote_for_prompt

MAX_LISTED_CHANGES = 3
# The action could not be done as asked. That may be the model's mistake, so it is told, and so is the verifier.
_RECOVERABLE_CAUSES = (
    "target_missing",
    "ambiguous_target",
    "blocked",
    "input_rejected",
    "unsupported",
    "unproven",
    "bad_input",
)

# Opens the record of one action, given its text and reason: a step of a task, or a move inside a journey's step.
TraceFactory = Callable[[str, str], AbstractAsyncContextManager[StepTrace]]


class Executor:
    """Chooses and performs the actions for one goal."""

    def __init__(self, context: AgentContext, goal: str, recorder: TraceFactory) -> None:
        self.goal = goal
        self.history = History()
        self.wants_answer = False
        self.wants_plan = False  # Whether the next turn also asks for the plan.
        self.plan: PlannerAnswer | None = None
        self._context = context
        self._recorder = recorder
        self._log: list[str] = []
        self._notes: list[str] = []
        self._warning = ""
        self._wants_look = False
        self._loops = LoopDetector()
        self._screen: Screen | None = None  # The one that the last decision was made on.

    def tell(self, what_happened: str, warning: str = "") -> None:
        """Add a line to the log that the model sees on its next turn."""
        self._log.append(one_line(self._context.session.secrets.mask(what_happened), 500))
        self._warning = warning

    async def observe(self) -> Screen:
        """Read the screen, and add it to the history."""
        observer = self._context.observer
        observation = await (observer.current() if self._screen else observer.settled())
        self.add_to_history(observation)
        self._screen = observation.screen
        return self._screen

    def add_to_history(self, observation: Observation) -> None:
        if observation.is_checked or not self.history.entries:
            evidence = observation.evidence
            self.history.add_screen(evidence.screen, evidence.out_of_sight, evidence.page_facts)
            self.history.update_last_action(observation.state)

    async def decide(self, checkpoints: Mapping[str, str]) -> Intent:
        """Ask the model what to do next. `checkpoints` has the state of each, in a word or two."""
        context = self._context
        session = self._context.session
        screen = await self.observe()
        shown = context.model_view(screen)
        context.start_turn(f"Decide: {self.goal}", shown)
        look = self._wants_look or self._warning or needs_screenshot(shown)
        self._wants_look = False
        image = ModelImage.from_screenshot(shown.image) if shown.image and look else None
        translator = IntentTranslator(
            screen,
            session.variables,
            session.secrets,
            written=context.for_model(f"{self.goal}\n{context.spec.context}"),
            start_url=context.spec.url,
            has_apps=session.info.platform != "web",
            checkpoints=tuple(checkpoints),
            files=[file.name for file in context.spec.files],
        )

        def wants_locator(decision: ExecutorDecision) -> bool:
            return bool(
                context.client.settings.locator and shown.image and decision.target and decision.element is None
            )

        def translate(
            decision: ExecutorDecision, space: CoordinateSpace | None, located: ScreenFraction | None
        ) -> Intent:
            if decision.element is None and not located and (decision.target or decision.point):
                if shown.image and not image and context.client.connection("executor").vision:
                    return LookIntent()
                if not decision.point:
                    raise InvalidAnswer('nothing can find a "target"; give an element, or a point on the screenshot')
            place = located or (_as_fractions(decision.point, space) if decision.element is None else None)
            return translator.intent(decision, place, _as_fractions(decision.to_point, space))

        def accept(decision: ExecutorDecision) -> tuple[ExecutorDecision, CoordinateSpace | None]:
            saw_image = context.client.connection("executor").saw_image
            space = context.client.coordinates("executor", image) if image and saw_image else None
            translate(decision, space, (0.5, 0.5) if wants_locator(decision) else None)
            return decision, space

        decision, space = await decide(context.client, self._executor_input(shown, checkpoints), image, accept)
        if isinstance(decision, DecisionWithPlan):
            self.wants_plan = False
            self.plan = decision.plan
        if shown.image and wants_locator(decision):
            located = await locate(context.client, decision.target, image or ModelImage.from_screenshot(shown.image))
            missing = NoteIntent(f"Not on that screen: {decision.target}")
            intent = translate(decision, space, located) if located else missing
        else:
            intent = translate(decision, space, None)
        if isinstance(intent, DoneIntent | GiveUpIntent):
            return intent
        if isinstance(intent, ActIntent):
            intent = self._with_names(intent)
        elif isinstance(intent, AssertIntent) and intent.then:
            intent = replace(intent, then=self._with_names(intent.then))
        if self._loops.is_stuck(_attempt(screen, intent)):
            return GiveUpIntent(f"It kept repeating itself: {_attempt(screen, intent).action}")
        context.budget.spend_step()
        return intent

    def _with_names(self, intent: ActIntent) -> ActIntent:
        secrets = self._context.session.secrets
        named = self._context.variables_in(self.goal)
        return replace(intent, commands=tuple(with_variable_names(c, secrets, named) for c in intent.commands))

    def _executor_input(self, shown: Screen, checkpoints: Mapping[str, str]) -> ExecutorInput:
        context = self._context
        secrets = self._context.session.secrets
        return ExecutorInput(
            context=context.spec.context,
            device=context.device_description,
            variables=[
                f"${{{name}}} "
                + ("(secret)" if name in secrets.names else quote_for_prompt(one_line(secrets.mask(value), 200)))
                for name, value in context.session.variables.items()
            ],
            task=f"{self.goal}\n(The user wants a reply: give it as done's text.)" if self.wants_answer else self.goal,
            wants_plan=self.wants_plan,
            checkpoints=[f"{n}. [{state}] {text}" for n, (text, state) in enumerate(checkpoints.items(), 1)],
            notes=self._notes,
            history=self._log,
            warning=self._warning,
            steps_left=context.budget.steps_left,
            place=quote_for_prompt(one_line(shown.foreground, 200)) if shown.foreground else "",
            screen=render_screen(shown),
        )

    async def perform(self, intent: ActIntent | LookIntent | NoteIntent | HelpIntent) -> None:
        screen = self._screen or await self.observe()
        effect = False
        match intent:
            case NoteIntent(text):
                self._notes.append(quote_for_prompt(one_line(text, 500)))
                self.tell(f"Noted {quote_for_prompt(text)}")
            case LookIntent():
                self._wants_look = True
                self.tell("Asked for the screenshot. If none comes, this screen or your endpoint allows none.")
            case HelpIntent(reason):
                if note := await self._context.record.ask_for_help(reason):  # It is no evidence, so no judge sees it.
                    self._notes.append(f"The person who took over said: {quote_for_prompt(one_line(note, 2000))}")
                handed_back = "A person took over, then handed back"
                observation = await self._context.observer.settled()
                self.history.entries.append(HistoryEntry(observation.evidence.screen, handed_back))
                self.tell(handed_back)
            case ActIntent():
                effect = await self._act_in_order(intent, screen)
        self._warning = self._loops.record(_attempt(screen, intent), effect)

    async def _act_in_order(self, intent: ActIntent, decided_on: Screen) -> bool:
        """Perform a turn's commands while all goes as the model expected. Returns whether any had an effect."""
        session = self._context.session
        effect = False
        for position, command in enumerate(intent.commands):
            if position:
                if not may_go_on(fill_all(command, session.variables), decided_on, await session.screen()):
                    break
                self._context.budget.spend_step()
            entry = await self._act(command, intent.reason, decided_on)
            self.history.entries.append(entry)
            self.tell(entry.action)
            effect = effect or entry.effect
            if entry.command is None or not entry.had_effect:
                self._wants_look = True  # The picture may show why.
                break
        return effect

    async def _require_targets(self, command: PlainAction) -> None:
        """The model saw each target a moment ago, so one that has gone is not waited or scrolled for."""
        session = self._context.session
        for key, target in fill_all(command, session.variables):
            if not isinstance(target, Target) or target.at or key == "until":
                continue
            if not await locate_or_settle(session, target, self._context.spec.step_timeout):
                raise missing_error(session, target, await session.screen())

    async def _act(self, command: PlainAction, reason: str, decided_on: Screen) -> HistoryEntry:
        context = self._context
        problem = ""
        before = await context.session.screen()
        toasts = context.session.toasts
        async with self._recorder(str(command), reason) as trace:
            if _elements_under_points(command, before) != _elements_under_points(command, decided_on):
                problem = "The screen changed before the touch."
            else:
                try:
                    await self._require_targets(command)
                    await run_plain_step(context.session, command, trace, context.spec.step_timeout)
                except TapproofError as error:
                    if error.cause not in _RECOVERABLE_CAUSES:
                        raise
                    problem = context.session.secrets.mask(error.message)
            if problem:
                trace.skipped = True
                trace.message = problem
            observation = await context.observer.settled()
        after = observation.screen
        new_toasts = () if context.session.toasts is toasts else context.session.toasts
        # Where no element describes what was touched, only the image can show an effect.
        by_image = bool(_elements_under_points(command, before)) and before.image != after.image
        reading = _signature_without_focus if isinstance(command, steps.TapStep) else signature
        changed = reading(_without_toasts(toasts, before)) != reading(_without_toasts(toasts, after)) or by_image
        outcome = "the screen changed" if changed else "nothing changed"
        if changed and (controls := _changed_controls(command, context.session.redact(before), observation)):
            outcome = controls
        if problem:
            outcome = f"FAILED: {one_line(problem, 300)}"
        elif new_toasts:
            outcome = f"a toast said {quote_for_prompt(one_line(context.session.secrets.mask(new_toasts[-1]), 200))}"
        return HistoryEntry(
            observation.evidence.screen,
            f"{command} -> {outcome}",
            command=None if problem else command,
            effect=changed or bool(new_toasts),
            performed=None if problem else PerformedAction(command, ScreenState(before, toasts), observation.state),
            out_of_sight=observation.evidence.out_of_sight,
            page_facts=observation.evidence.page_facts,
        )


def _changed_controls(command: PlainAction, before: Screen, after: Observation) -> str:
    """The ticks, choices and slider values that an action changed, since its own screen may not be shown later."""
    if isinstance(command, steps.TypeStep):
        return ""
    earlier = {(e.role, e.text, e.path): e for e in before.elements}
    changes = []
    for element in after.evidence.screen.visible:
        old = earlier.get((element.role, element.text, element.path))
        if old and element.checked is not None and element.checked != old.checked:
            changes.append(f"now {'checked' if element.checked else 'unchecked'}: {element_summary(element)}")
        elif old and element.role in ("select", "slider") and element.value != old.value:
            changes.append(f"now {quote_for_prompt(one_line(element.value or '', 60))}: {element_summary(element)}")
    return "; ".join(changes[:MAX_LISTED_CHANGES])


def _as_fractions(point: AnswerPoint | None, space: CoordinateSpace | None) -> ScreenFraction | None:
    if point is None:
        return None
    if space is None:
        raise InvalidAnswer("you were shown no screenshot, so give an element and no point")
    return space.fractions(point)


def _without_toasts(toasts: tuple[str, ...], screen: Screen) -> Screen:
    """The screen without these toasts. An earlier action's toast fades by itself, which is no effect of this one."""
    return replace(screen, elements=tuple(element for element in screen.elements if element.text not in toasts))


def _signature_without_focus(screen: Screen) -> str:
    """The screen's signature, ignoring which control has the focus, since a dead button takes it too."""
    touchable = tuple(replace(e, focused=False) if e.role != "field" else e for e in screen.elements)
    return signature(replace(screen, elements=touchable))


def _attempt(screen: Screen, intent: Intent) -> AttemptedAction:
    touches = isinstance(intent, ActIntent) and isinstance(intent.commands[0], steps.TapStep)
    return AttemptedAction(
        _signature_without_focus(screen) if touches else signature(screen),
        "; ".join(map(str, intent.commands)) if isinstance(intent, ActIntent) else str(intent),
    )


def _elements_under_points(command: PlainAction, screen: Screen) -> list[object]:
    """What lies at each bare point of a command. If that changes, the point no longer means the same."""
    targets = (
        (command.target, command.to) if isinstance(command, steps.DragStep) else (getattr(command, "target", None),)
    )
    points = [Point(int(t.at[0] * screen.width), int(t.at[1] * screen.height)) for t in targets if t and t.at]
    return [(screen.foreground, [(e.role, e.bounds) for e in screen.visible if e.bounds.contains(p)]) for p in points]
