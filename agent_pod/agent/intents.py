"""From a model's decision to plain commands. What a model may not do is refused here, with the reason."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urljoin

from agent_pod.replay.wording import secret_lines
from agent_pod.steps.describe import describe
from protocol import steps
from protocol.data import Data
from protocol.errors import BadInput
from protocol.screen import Element, Screen
from protocol.secrets import Secrets
from protocol.steps import PlainAction
from protocol.targets import Target
from protocol.urls import check_link
from protocol.variables import fill, names_in
from skills.answers import Unusable
from skills.roles.executor import Decision

T = TypeVar("T")
D = TypeVar("D", bound=Data)
Place = tuple[float, float]

_OUR_WORDS = frozenset({"kind", "role", "relation", "how", "direction", "key", "op", "take", "state"})
_ADDRESS_FIELD = re.compile(r"search|url|omnibox|address bar", re.I)


@dataclass(frozen=True)
class Act:
    commands: tuple[PlainAction, ...]
    reason: str


@dataclass(frozen=True)
class Assert:
    claim: str


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class AskForHelp:
    reason: str


@dataclass(frozen=True)
class Done:
    answer: str


@dataclass(frozen=True)
class GiveUp:
    reason: str


Intent = Act | Assert | Note | AskForHelp | Done | GiveUp


def by_name(data: D, secrets: Secrets, variables: Mapping[str, str]) -> D:
    """With secrets, and texts that are wholly one of `variables`, written as ${NAME}."""
    names = {value: f"${{{name}}}" for name, value in variables.items() if value}

    def named(part: object) -> object:
        match part:
            case str():
                return names.get(part) or secrets.mask(part)
            case dict():
                return {key: value if key in _OUR_WORDS else named(value) for key, value in part.items()}
            case list() | tuple():
                return [named(value) for value in part]
        return part

    return data.model_validate(named(data.model_dump()))


def target_for(element: Element, screen: Screen, secrets: Secrets) -> Target:
    """A target is told to the model, so it may not be described by one line of a secret."""
    target = describe(element, screen)
    if {target.text, target.anchor and target.anchor.text} & secret_lines(screen, secrets):
        x, y = element.point or element.bounds.centre
        return Target(at=(round(x / screen.width, 4), round(y / screen.height, 4)))
    return target


@dataclass(frozen=True)
class Translator:
    screen: Screen  # As it is, not redacted: targets must find the real thing.
    variables: Mapping[str, str]
    secrets: Secrets
    written: str  # All that the user wrote, with variables filled in.
    start_url: str | None
    has_apps: bool
    checkpoints: Sequence[str] = ()
    wants_answer: bool = False

    def intent(self, decision: Decision, place: Place | None, to_place: Place | None) -> Intent:
        """The places are where the decision points, if it names no element. Raises Unusable."""
        text = (decision.text or "").strip()
        match decision.action:
            case "assert" if decision.checkpoint is not None and self.checkpoints:
                if not 1 <= decision.checkpoint <= len(self.checkpoints):
                    raise Unusable(f"there is no checkpoint {decision.checkpoint}")
                return Assert(self.checkpoints[decision.checkpoint - 1])
            case "assert":
                return Assert(_needed(text or None, "checkpoint or text"))
            case "note":
                return Note(_needed(text or None, "text"))
            case "request_manual_control":
                return AskForHelp(text or decision.reason)
            case "done" if not _needed(decision.success, "success"):
                return GiveUp(decision.reason or text)
            case "done":
                return Done(_needed(text or None, "text, the reply to the user") if self.wants_answer else "")
        return Act(self._commands(decision, place, to_place), decision.reason)

    def _commands(self, decision: Decision, place: Place | None, to_place: Place | None) -> tuple[PlainAction, ...]:
        target = self._target(decision.element, place)
        match decision.action:
            case "tap":
                return (steps.Touch(target=_needed(target, "element")),)
            case "double_tap":
                return (steps.Touch(target=_needed(target, "element"), how="double tap"),)
            case "long_press":
                return (steps.Touch(target=_needed(target, "element"), how="long press"),)
            case "swipe":
                return (steps.SwipeOver(direction=_needed(decision.direction, "direction"), target=target),)
            case "scroll":
                until = Target(text=self._known(decision.text)) if decision.text else None
                return (steps.ScrollBy(direction=_needed(decision.direction, "direction"), within=target, until=until),)
            case "drag":
                to = _needed(self._target(decision.to_element, to_place), "to_element")
                return (steps.DragTo(target=_needed(target, "element"), to=to),)
            case "type":
                return (self._type(_needed(decision.text, "text"), decision.element, target),)
            case "type_multi":
                entries = _needed(decision.fields or None, "fields")
                return tuple(self._type(e.text, e.element, self._target(e.element, None)) for e in entries)
            case "select":
                option = self._known(_needed(decision.text or None, "text"))
                return (steps.Select(option=option, target=_needed(target, "element")),)
            case "key":
                return (steps.Press(key=_needed(decision.key, "key")),)
            case "back":
                return (steps.Press(key="back"),)
            case "dismiss_keyboard":
                return (steps.HideKeyboard(),)
            case "launch":
                return (steps.LaunchApp(app=self._app(decision.text) if decision.text else None),)
            case "open_url":
                return (steps.Open(url=self._address(_needed(decision.text or None, "text").strip())),)
        return (steps.Pause(seconds=decision.seconds),)

    def element(self, number: int) -> Element:
        element = next((element for element in self.screen.visible if element.index == number), None)
        if element is None:
            raise Unusable(f"this screen has no element {number}")
        return element

    def _target(self, number: int | None, place: Place | None) -> Target | None:
        if number is not None:
            return target_for(self.element(number), self.screen, self.secrets)
        return Target(at=(round(place[0], 4), round(place[1], 4))) if place else None

    def _known(self, text: str) -> str:
        if unknown := [name for name in names_in(text) if name not in self.variables]:
            raise Unusable(f"there is no variable {unknown[0]}")
        return text

    def _has_secret(self, text: str) -> bool:
        return any(name in self.secrets.names for name in names_in(self.secrets.mask(text)))

    def _type(self, text: str, number: int | None, target: Target | None) -> steps.Type:
        field = (
            self.element(number) if number is not None else next((e for e in self.screen.visible if e.focused), None)
        )
        called = " ".join((field.text, field.id, *field.labels)) if field and not field.password else ""
        # What is typed into a search box or an address bar ends up in a URL.
        searched = _ADDRESS_FIELD.search(called) and not _ADDRESS_FIELD.search(self.written)
        if self._has_secret(self._known(text)) and (searched or re.search(r"://|\w\.\w+[/?]", text)):
            raise Unusable("a secret may not go into an address or a search")
        return steps.Type(text=text, target=target)

    def _app(self, name: str) -> str:
        if not self.has_apps or not re.fullmatch(r"\w[\w .&'+-]{0,200}", name):
            raise Unusable("that is not an app of this device; leave out text to restart the app under test")
        return name

    def _address(self, address: str) -> str:
        """An address of the model's own could skip a broken screen, or carry off what the run has seen."""
        if self._has_secret(self._known(address)):
            raise Unusable("a secret may not go into an address")
        filled = fill(address, self.variables)
        try:
            url = check_link(urljoin(self.start_url or "", filled) if filled.startswith("/") else filled)
        except (BadInput, ValueError) as error:
            raise Unusable(str(error)) from None
        words = {word.rstrip(".,;:!?") for word in re.split(r"""[\s"'“”‘’<>()\[\]`]+""", self.written)} - {"", "/"}
        allowed = {self.start_url or "", *words}
        allowed |= {
            f"{scheme}://{word}" for word in words if re.search(r"\w[.:]\w", word) for scheme in ("http", "https")
        }
        if self.start_url:
            allowed |= {urljoin(self.start_url, word) for word in words if word.startswith("/")}
        if url.rstrip("/") not in {known.rstrip("/") for known in allowed}:
            raise Unusable("the user did not write that address; get there through the app, as a user would")
        return url if filled.startswith("/") else address


def _needed(value: T | None, name: str) -> T:
    if value is None:
        raise Unusable(f"this action needs {name}")
    return value
