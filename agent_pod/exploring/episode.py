"""One stretch of actions from a clean start: it uses controls by plain steps, and notes what goes wrong."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from agent_pod.authoring.targets import proven_targets
from agent_pod.context.device_session import DeviceSession
from agent_pod.context.settling import BLANK_SECONDS, blank_error, wait_until_settled
from agent_pod.context.stability import content
from agent_pod.context.trace import StepTrace
from agent_pod.exploring.checks import holds_now
from agent_pod.exploring.controls import Control, place_of, read_controls
from agent_pod.exploring.problems import Problem, dead_link, leaked_values, problem_of_fault, problem_of_notice
from agent_pod.exploring.requests import READ_METHODS
from agent_pod.exploring.safety import SafetyRules, origin_of
from agent_pod.exploring.stored_data import OwnData
from agent_pod.exploring.values import OWN_WORDS, is_free_text, with_suffix
from agent_pod.steps.dispatch import run_plain_step
from agent_pod.steps.forms import CHECKABLE
from formats.journey_writer import is_writable
from formats.variables import escape
from protocol import steps
from protocol.errors import AppFault, BadInput, DeviceError, Undecided
from protocol.exploration import UNIQUE_VARIABLE
from protocol.screen import Notice, Role, Screen
from protocol.screen_source import HierarchySource
from protocol.steps import PlainAction, PlainCheck
from protocol.targets import Target

STEP_SECONDS = 1  # The control was there a moment ago.
REPLY_SECONDS = 5
FIRST_SCREEN_SECONDS = 10
SPLASH_SECONDS = 3  # A first screen with no control may be a splash screen.

ActionKind = Literal["tap", "type", "enter", "tick", "select", "back", "scroll", "open"]
_ROLES: dict[ActionKind, tuple[Role, ...]] = {"type": ("field",), "tick": CHECKABLE, "select": ("select",)}


@dataclass(frozen=True)
class Interaction:
    """One use of a control. It is worded anew each time, because the data around the control may have changed."""

    kind: ActionKind
    key: str = ""
    family: str = ""
    value: str = ""  # What is typed, selected or opened.
    link: str = field(default="", compare=False)
    is_spelt_out: bool = False  # A tick that becomes a step even if the checkbox has that state already.

    @classmethod
    def on(cls, control: Control, kind: ActionKind, value: str = "") -> "Interaction":
        return cls(kind, control.key, control.family, value, control.markup.link)

    @property
    def sets_a_value(self) -> bool:
        return self.kind in ("type", "tick", "select")

    @property
    def opens_a_page(self) -> bool:
        return self.link.startswith("http") and not self.link.endswith("#")


@dataclass
class Outcome:
    """What came of an interaction."""

    interaction: Interaction
    address: str  # Of the screen on which it was done.
    commands: list[PlainAction] = field(default_factory=list)  # Empty if nothing was done.
    failure: str = ""  # Why it could not be done.
    held_back: str = ""  # Why a request of its was not sent.
    problems: list[Problem] = field(default_factory=list)
    has_effect: bool = False
    has_changed_screen: bool = False
    writes: bool = False
    is_instant: bool = False  # All that it did was there in the first frame.
    names_earlier_data: bool = False  # Its steps name what another episode stored.


History = tuple[Outcome, ...]  # From a clean start.


def trace_of(history: Sequence[Outcome]) -> tuple[Interaction, ...]:
    return tuple(outcome.interaction for outcome in history)


def _state(screen: Screen) -> list[object]:
    """All that an action could change, but for the scroll position, the focus, and a new line at the end of a field."""
    elements = (e for e in screen.elements if not e.chrome)
    return [
        screen.foreground,
        {(e.role, e.text, e.value and e.value.strip(), e.checked, e.selected, e.expanded, e.style) for e in elements},
    ]


def _reachable(screen: Screen) -> list[tuple[str, bool]]:
    return [(element.sight, element.point is not None) for element in screen.elements if element.clickable]


class Episode:
    """Acts on one session. Exceptions and server errors do not end it, since more bugs may lie behind them."""

    def __init__(
        self, session: DeviceSession, safety: SafetyRules, always: Sequence[PlainCheck], unique: str = ""
    ) -> None:
        """With `unique`, each name that is typed ends in that text, and the steps have a variable for it."""
        self.session = session
        self.screen = Screen(0, 0, ())
        self.controls: list[Control] = []
        self.controls_on_arrival: list[Control] = []  # When the address last changed.
        self.history: list[Outcome] = []
        self.data = OwnData(unique)
        self.is_over = False
        self.safety = safety
        self._always = always
        self._notices: list[Notice] = []
        self._package = ""
        session.on_app_error = self._notices.append
        session.variables[UNIQUE_VARIABLE] = unique

    @property
    def trace(self) -> tuple[Interaction, ...]:
        return trace_of(self.history)

    async def begin(self) -> list[Problem]:
        """Read the first screen, and return what is wrong with it."""
        shown_at = None
        async for screen in self.session.poll(FIRST_SCREEN_SECONDS):
            shown_at = shown_at or (self.session.now() if content(screen) else None)
            below = (element for element in screen.elements if element.sight == "offscreen")
            has_controls = shown_at and any(element.clickable for element in (*content(screen), *below))
            if has_controls or screen.interruption or (shown_at and self.session.now() > shown_at + SPLASH_SECONDS):
                break
        if not self.session.info.sees_pending_work:
            with suppress(Undecided):
                screen = await self.session.wait_until_stable(SPLASH_SECONDS)
        self._package = screen.foreground.partition("/")[0]
        await self._take(screen)
        self.safety.held_back.clear()
        self._notices.clear()
        return await self._problems_on_screen()

    def control_for(self, interaction: Interaction) -> Control | None:
        """The same control, or else a link to the same address, or else its like in another row.

        One that an exploration made comes last.
        """
        alike = [control for control in self.controls if control.key == interaction.key]
        if not alike and interaction.opens_a_page:
            alike = [control for control in self.controls if control.markup.link == interaction.link]
        alike = alike or self.other_rows(interaction)
        if interaction.kind == "tick":  # The value says which way it went.
            alike.sort(key=lambda control: str(not control.element.checked) != interaction.value)
        return next(iter(alike), None)

    def is_ticked_already(self, interaction: Interaction) -> bool:
        """Whether it would set a checkbox to the state that it has."""
        control = self.control_for(interaction)
        return control is not None and interaction.kind == "tick" and str(control.element.checked) == interaction.value

    def other_rows(self, interaction: Interaction) -> list[Control]:
        """A menu has rows too, so a link's like must lead to the same kind of page, which has an id in its address."""
        place = place_of(interaction.link)
        if interaction.family == interaction.key or (interaction.key.startswith("link|") and "*" not in place):
            return []
        rows = [one for one in self.controls if one.family == interaction.family and one.key != interaction.key]
        return [one for one in rows if not interaction.key.startswith("link|") or place_of(one.markup.link) == place]

    def reason_to_skip(self, interaction: Interaction, control: Control) -> str:
        reason = self.safety.reason_to_skip(control, self.screen)
        if interaction.kind == "enter":
            return reason or self.safety.reason_to_skip_enter(control, self.screen)
        return reason or (self.safety.risk_in(interaction.value) if interaction.kind == "select" else "")

    async def perform(self, interaction: Interaction, *, was_instant: bool = False) -> Outcome:
        """If it `was_instant` before, its animations and timers are not waited for, but a request still is."""
        before = self.screen
        outcome = Outcome(interaction, before.foreground)
        control = self.control_for(interaction)
        options = control.markup.options if control and interaction.kind == "select" else ()
        is_gone = control is None or (options and interaction.value not in options)
        if interaction.key and (is_gone or (control and self.reason_to_skip(interaction, control))):
            outcome.failure = "it was not there again"
            return outcome
        commands = self._commands(interaction, control)
        if not commands:
            outcome.failure = "no step can name it"
            return outcome
        try:
            await self._run(commands, outcome, was_instant)
            await self._settle(outcome, before, was_instant)
            outcome.problems += await self._problems_after(control)
        except AppFault as fault:
            problem = problem_of_fault(fault, self.session.last_crash)
            outcome.problems += [problem] if problem else []
            outcome.failure = outcome.failure if problem else fault.message
            self.is_over = True
        self._conclude(outcome, before, control)
        return outcome

    async def _run(self, commands: Sequence[PlainAction], outcome: Outcome, was_instant: bool) -> None:
        for command in commands:
            earlier = self.session.effects
            self.session.skips_settling = was_instant
            try:
                await run_plain_step(self.session, command, StepTrace(), STEP_SECONDS)
            except (AppFault, Undecided, BadInput, DeviceError) as error:
                if error.cause in ("crash", "anr", "device_lost", "device_unavailable"):
                    raise
                outcome.failure = error.message
                return
            finally:
                self.session.skips_settling = False
                if self.session.effects is not earlier or not outcome.failure:
                    outcome.commands.append(command)

    async def _settle(self, outcome: Outcome, before: Screen, was_instant: bool) -> None:
        def has_ended_in_place(screen: Screen) -> bool:
            is_here = screen.page and not screen.waiting_for_reply and screen.foreground == before.foreground
            return bool(is_here) and not outcome.failure and outcome.interaction.kind != "select"

        screen = await self.session.screen()
        first = self.session.effects.first_screen or screen
        if not (was_instant and has_ended_in_place(screen)):
            screen = await wait_until_settled(self.session, REPLY_SECONDS)
        is_same = (_state(first), _reachable(first)) == (_state(screen), _reachable(screen))
        outcome.is_instant = is_same and has_ended_in_place(first)
        await self._take(screen)

    def _conclude(self, outcome: Outcome, before: Screen, control: Control | None) -> None:
        screen = self.screen
        found = [*map(problem_of_notice, self._notices), *outcome.problems]
        self._notices.clear()
        outcome.problems = [replace(problem, trigger=control, screen=screen) for problem in found]
        requests = screen.page.requests if screen.page and outcome.commands else ()
        outcome.writes = any(method not in READ_METHODS for method, _ in requests)
        outcome.has_changed_screen = _state(before) != _state(screen) or bool(self.session.toasts)
        downloads = screen.page.downloads if screen.page else ()
        outcome.has_effect = bool(outcome.commands and (outcome.has_changed_screen or requests or downloads or found))
        if self.safety.held_back:  # The app was lied to, so nothing that follows is its fault.
            outcome.held_back = self.safety.held_back[0]
            outcome.problems = []
            self.is_over = True
        self.is_over |= any(problem.ends_the_episode for problem in outcome.problems)
        if outcome.commands:
            self.history.append(outcome)
            if outcome.interaction.kind == "type":
                self.data.typed.append(outcome.interaction.value)
            outcome.names_earlier_data = any(self.data.names_earlier_data(str(one)) for one in outcome.commands)

    @property
    def is_in_app(self) -> bool:
        screen = self.screen
        if screen.away or screen.interruption:
            return False
        if self.session.info.platform == "web":
            return origin_of(screen.foreground) in self.safety.origins
        is_foreign = isinstance(screen.source, HierarchySource) and screen.source.foreign
        return not is_foreign and screen.foreground.partition("/")[0] in (self._package, "")

    async def _take(self, screen: Screen) -> None:
        has_moved = screen.foreground != self.screen.foreground
        self.screen = screen
        self.controls = await read_controls(screen) if self.is_in_app else []
        self.controls.sort(key=lambda control: bool(OWN_WORDS.search(control.element.text)))
        if has_moved:
            self.controls_on_arrival = self.controls

    async def _problems_after(self, control: Control | None) -> list[Problem]:
        if blank_error(self.session, self.screen):
            async for screen in self.session.poll(BLANK_SECONDS):
                if content(screen):
                    break
            await self._take(screen)
            is_file = bool(control and re.search(r"\.(?!html?$|php$|aspx?$)\w{2,4}$", place_of(control.markup.link)))
            if blank_error(self.session, screen) and self.is_in_app and not is_file:
                return [Problem("blank_screen", f"{place_of(screen.foreground) or 'The screen'} went blank")]
        is_own_page = origin_of(self.screen.foreground) in self.safety.origins or not self.screen.elements
        if control and not (control.is_input or control.markup.submits) and (problem := dead_link(self.screen)):
            return [problem] if is_own_page or self.screen.foreground.startswith("chrome-error:") else []
        return await self._problems_on_screen()

    async def _problems_on_screen(self) -> list[Problem]:
        if not self.is_in_app:
            return []
        problems = list(leaked_values(self.screen, self.session.toasts))
        is_native_dialog = self.session.info.platform == "web" and self.screen.source is None and self.screen.page
        for check in self._always if not is_native_dialog else ():
            if holds_now(self.session, check, self.screen):
                continue
            try:
                await run_plain_step(self.session, check, StepTrace(), STEP_SECONDS)
            except Undecided:
                continue
            except AppFault as fault:
                if fault.cause in ("crash", "anr"):
                    raise
                problems.append(Problem("check", f"This did not hold: {check}", fault.message, check=check))
        return [replace(problem, screen=self.screen) for problem in problems]

    def _target(self, control: Control, roles: Sequence[Role]) -> Target | None:
        """The most readable name that holds no secret, and if possible none of an exploration's data."""
        fallback = None
        for target in proven_targets(control.element, self.screen, roles):
            words = str(target)
            if self.session.secrets.mask(words) != words or self.data.is_in(words):
                continue
            if self.data.is_steady(target, control):
                return target
            fallback = fallback or target
        return fallback

    def _commands(self, interaction: Interaction, control: Control | None) -> list[PlainAction]:
        if interaction.kind == "open":
            return [steps.OpenUrlStep(url=escape(interaction.value))]
        if control is None:
            is_back = interaction.kind == "back"
            return [steps.PressKeyStep(key="back") if is_back else steps.ScrollStep(direction="down")]
        if interaction.kind == "enter" and control.element.focused:
            return [steps.PressKeyStep(key="enter")]
        if (target := self._target(control, _ROLES.get(interaction.kind, ()))) is None:
            return []
        commands: list[PlainAction] = [steps.TapStep(target=target)]
        match interaction.kind:
            case "enter":
                commands.append(steps.PressKeyStep(key="enter"))
            case "type":
                text = escape(interaction.value)
                if self.data.unique and is_free_text(interaction.value):
                    text = with_suffix(text, f"${{{UNIQUE_VARIABLE}}}")
                commands = [steps.TypeStep(text=text, target=target)]
            case "tick":
                is_on = interaction.value == "True" if interaction.is_spelt_out else not control.element.checked
                commands = [steps.TickStep(target=target, on=control.element.role == "radio" or is_on)]
            case "select":
                commands = [steps.SelectStep(option=escape(interaction.value), target=target)]
        return commands if all(map(is_writable, commands)) else []
