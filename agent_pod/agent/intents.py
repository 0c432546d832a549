"""Translates the executor's decision into plain steps, and refuses what a model may not do."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypeVar, get_args
from urllib.parse import urljoin

from agent_pod.context.step_text import secret_lines
from agent_pod.steps.target_generator import generate_target
from formats.secrets import Secrets
from formats.urls import check_link
from formats.variables import fill, variable_names
from protocol import device_steps, steps
from protocol.actions import Orientation, Permission
from protocol.data import Data
from protocol.errors import BadInput
from protocol.screen import Element, Screen
from protocol.steps import PlainAction
from protocol.targets import Target
from skills.llm.answers import InvalidAnswer
from skills.roles.executor import ExecutorDecision

T = TypeVar("T")
D = TypeVar("D", bound=Data)
ScreenFraction = tuple[float, float]

_KEYWORD_FIELDS = frozenset(
    {"kind", "role", "relation", "how", "direction", "key", "op", "take", "state"}
    | {"container", "place", "orientation", "permission"}
)
_DROP_SIDES: dict[str | None, Literal["to", "above", "below"]] = {"up": "above", "down": "below"}
_ADDRESS_FIELD = re.compile(r"search|url|omnibox|address bar", re.I)


@dataclass(frozen=True)
class ActIntent:
    """Perform these plain steps."""

    commands: tuple[PlainAction, ...]
    reason: str


@dataclass(frozen=True)
class AssertIntent:
    """Verify these claims on the current screen. If all of them hold, go on with `then`."""

    claims: tuple[str, ...]
    then: ActIntent | None = None


@dataclass(frozen=True)
class LookIntent:
    """Show the screenshot on the next turn."""


@dataclass(frozen=True)
class NoteIntent:
    """Remember this text for later turns."""

    text: str


@dataclass(frozen=True)
class HelpIntent:
    """Ask a person to take over."""

    reason: str


@dataclass(frozen=True)
class DoneIntent:
    """The goal is reached. `answer` is the reply, which counts if the user asked for one."""

    answer: str


@dataclass(frozen=True)
class GiveUpIntent:
    """The goal cannot be reached."""

    reason: str


Intent = ActIntent | AssertIntent | LookIntent | NoteIntent | HelpIntent | DoneIntent | GiveUpIntent


def with_variable_names(data: D, secrets: Secrets, variables: Mapping[str, str]) -> D:
    """A copy in which secrets, and texts that equal one of `variables`, are written as ${NAME}."""
    names = {value: f"${{{name}}}" for name, value in variables.items() if value}

    def named(part: object) -> object:
        match part:
            case str():
                return names.get(part) or secrets.mask(part)
            case dict():
                return {key: value if key in _KEYWORD_FIELDS else named(value) for key, value in part.items()}
            case list() | tuple():
                return [named(value) for value in part]
        return part

    return data.model_validate(named(data.model_dump()))


def target_for(element: Element, screen: Screen, secrets: Secrets) -> Target:
    """A target that finds the element again. The model will see it, so it never holds a line of a secret."""
    target = generate_target(element, screen)
    if {target.text, target.anchor and target.anchor.text} & secret_lines(screen, secrets):
        x, y = element.point or element.bounds.centre
        return Target(at=(round(x / screen.width, 4), round(y / screen.height, 4)))
    return target


@dataclass(frozen=True)
class IntentTranslator:
    """Turns one decision on one screen into an intent."""

    screen: Screen  # As it is, not redacted: targets must find the real thing.
    variables: Mapping[str, str]
    secrets: Secrets
    written: str  # All that the user wrote, with variables filled in.
    start_url: str | None
    has_apps: bool
    checkpoints: Sequence[str] = ()
    files: Sequence[str] = ()  # The names of those that may be uploaded.

    def intent(
        self, decision: ExecutorDecision, place: ScreenFraction | None, to_place: ScreenFraction | None
    ) -> Intent:
        """Raises InvalidAnswer. The places are where the decision points, if it names no element."""
        first = self._single(decision, place, to_place)
        if not isinstance(first, ActIntent | AssertIntent):
            return first
        claims: list[str] = []
        commands: list[PlainAction] = []
        for part in (first, *(self._single(further, None, None) for further in decision.following())):
            if isinstance(part, ActIntent):
                commands += part.commands
            elif commands:
                raise InvalidAnswer("an assert must come before the turn's actions, or wait for the next turn")
            elif isinstance(part, AssertIntent):
                claims += part.claims
        actions = ActIntent(tuple(commands), decision.reason)
        return AssertIntent(tuple(dict.fromkeys(claims)), actions if commands else None) if claims else actions

    def _single(
        self, decision: ExecutorDecision, place: ScreenFraction | None, to_place: ScreenFraction | None
    ) -> Intent:
        text = (decision.text or "").strip()
        match decision.action:
            case "assert" if decision.checkpoint is not None and self.checkpoints:
                if not 1 <= decision.checkpoint <= len(self.checkpoints):
                    raise InvalidAnswer(f"there is no checkpoint {decision.checkpoint}")
                return AssertIntent((self.checkpoints[decision.checkpoint - 1],))
            case "assert":
                return AssertIntent((_required(text or None, "checkpoint or text"),))
            case "look":
                return LookIntent()
            case "note":
                return NoteIntent(_required(text or None, "text"))
            case "request_manual_control":
                return HelpIntent(text or decision.reason)
            case "done" if not _required(decision.success, "success"):
                return GiveUpIntent(decision.reason or text)
            case "done":
                return DoneIntent(text)
        return ActIntent((self._command(decision, place, to_place),), decision.reason)

    def _command(
        self, decision: ExecutorDecision, place: ScreenFraction | None, to_place: ScreenFraction | None
    ) -> PlainAction:
        if device_step := _device_step(decision):
            return device_step
        target = self._target(decision.element, place)
        match decision.action:
            case "tap":
                return steps.TapStep(target=_required(target, "element"))
            case "double_tap":
                return steps.TapStep(target=_required(target, "element"), how="double tap")
            case "long_press":
                seconds = decision.seconds if decision.seconds > 1 else None
                return steps.TapStep(target=_required(target, "element"), how="long press", seconds=seconds)
            case "hover":
                return steps.TapStep(target=_required(target, "element"), how="hover over")
            case "tap_outside":
                return steps.TapOutsideStep(target=_required(target, "element"))
            case "zoom_in" | "zoom_out":
                return steps.PinchStep(zoom_in=decision.action == "zoom_in", target=target)
            case "scroll_to_end":
                direction = _required(decision.direction, "direction")
                return steps.ScrollStep(direction=direction, within=target, to_end=True)
            case "set":
                # The rules for typing a secret hold here too.
                value = self._type(_required(decision.text or None, "text"), decision.element, target).text
                return steps.SetValueStep(target=_required(target, "element"), value=value)
            case "upload":
                return steps.UploadStep(file=_one_of(decision.text, self.files), target=target)
            case "reload":
                return steps.ReloadStep()
            case "swipe":
                return steps.SwipeStep(direction=_required(decision.direction, "direction"), target=target)
            case "scroll":
                until = Target(text=self._known(decision.text)) if decision.text else None
                return steps.ScrollStep(
                    direction=_required(decision.direction, "direction"), within=target, until=until
                )
            case "drag":
                to = _required(self._target(decision.to_element, to_place), "to_element")
                side = _DROP_SIDES.get(decision.direction, "to")
                return steps.DragStep(target=_required(target, "element"), to=to, place=side)
            case "type":
                return self._type(_required(decision.text, "text"), decision.element, target)
            case "select":
                option = self._known(_required(decision.text or None, "text"))
                return steps.SelectStep(option=option, target=_required(target, "element"))
            case "key":
                return steps.PressKeyStep(key=_required(decision.key, "key"))
            case "back":
                return steps.PressKeyStep(key="back")
            case "dismiss_keyboard":
                return steps.HideKeyboardStep()
            case "launch":
                return steps.LaunchAppStep(app=self._app(decision.text) if decision.text else None)
            case "open_url":
                return steps.OpenUrlStep(url=self._address(_required(decision.text or None, "text").strip()))
        return steps.PauseStep(seconds=decision.seconds)

    def element(self, number: int) -> Element:
        element = next((element for element in self.screen.visible if element.index == number), None)
        if element is None:
            raise InvalidAnswer(f"this screen has no element {number}")
        return element

    def _target(self, number: int | None, place: ScreenFraction | None) -> Target | None:
        if number is not None:
            return target_for(self.element(number), self.screen, self.secrets)
        return Target(at=(round(place[0], 4), round(place[1], 4))) if place else None

    def _known(self, text: str) -> str:
        if unknown := [name for name in variable_names(text) if name not in self.variables]:
            raise InvalidAnswer(f"there is no variable {unknown[0]}")
        return text

    def _has_secret(self, text: str) -> bool:
        return any(name in self.secrets.names for name in variable_names(self.secrets.mask(text)))

    def _type(self, text: str, number: int | None, target: Target | None) -> steps.TypeStep:
        field = (
            self.element(number) if number is not None else next((e for e in self.screen.visible if e.focused), None)
        )
        called = " ".join((field.text, field.id, *field.labels)) if field and not field.password else ""
        # What is typed into a search box or an address bar ends up in a URL.
        searched = _ADDRESS_FIELD.search(called) and not _ADDRESS_FIELD.search(self.written)
        if self._has_secret(self._known(text)) and (searched or re.search(r"://|\w\.\w+[/?]", text)):
            raise InvalidAnswer("a secret may not go into an address or a search")
        return steps.TypeStep(text=text, target=target)

    def _app(self, name: str) -> str:
        if not self.has_apps or not re.fullmatch(r"\w[\w .&'+-]{0,200}", name):
            raise InvalidAnswer("that is not an app of this device; leave out text to restart the app under test")
        return name

    def _address(self, address: str) -> str:
        """Allow only an address that the user wrote. Any other could skip a broken screen, or leak what the run saw."""
        if self._has_secret(self._known(address)):
            raise InvalidAnswer("a secret may not go into an address")
        filled = fill(address, self.variables)
        try:
            url = check_link(urljoin(self.start_url or "", filled) if filled.startswith("/") else filled)
        except (BadInput, ValueError) as error:
            raise InvalidAnswer(str(error)) from None
        words = {word.rstrip(".,;:!?") for word in re.split(r"""[\s"'“”‘’<>()\[\]`]+""", self.written)} - {"", "/"}
        allowed = {self.start_url or "", *words}
        allowed |= {
            f"{scheme}://{word}" for word in words if re.search(r"\w[.:]\w", word) for scheme in ("http", "https")
        }
        if self.start_url:
            allowed |= {urljoin(self.start_url, word) for word in words if word.startswith("/")}
        if url.rstrip("/") not in {known.rstrip("/") for known in allowed}:
            raise InvalidAnswer("the user did not write that address; get there through the app, as a user would")
        return url if filled.startswith("/") else address


def _device_step(decision: ExecutorDecision) -> device_steps.DeviceStep | None:
    """The step for an action that changes the device around the app, if the decision is one."""
    match decision.action:
        case "rotate":
            return device_steps.RotateStep(orientation=_one_of(decision.text, get_args(Orientation)))
        case "go_offline" | "go_online":
            return device_steps.NetworkStep(online=decision.action == "go_online")
        case "grant" | "deny":
            permission = _one_of(decision.text, get_args(Permission))
            return device_steps.PermissionStep(permission=permission, granted=decision.action == "grant")
        case "set_clock":
            try:
                return device_steps.SetClockStep(time=datetime.fromisoformat(decision.text or ""))
            except ValueError:
                raise InvalidAnswer("write the time like 2030-01-31 09:00") from None
    return None


def _one_of(text: str | None, choices: Sequence[str]) -> Any:
    if text not in choices:
        raise InvalidAnswer(f"text must be one of: {', '.join(choices)}" if choices else "this test has none to give")
    return text


def _required(value: T | None, name: str) -> T:
    if value is None:
        raise InvalidAnswer(f"this action needs {name}")
    return value
