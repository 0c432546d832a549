"""What was seen to happen in a step: the stuff that a recording is made from."""

from dataclasses import dataclass

from protocol.predicates import Predicate
from protocol.screen import Screen
from protocol.steps import PlainAction


@dataclass(frozen=True)
class Scene:
    screen: Screen
    toasts: tuple[str, ...] = ()  # Those since the last action.


@dataclass(frozen=True, eq=False)
class Deed:
    """Its screens are not redacted."""

    command: PlainAction
    before: Scene
    after: Scene


@dataclass(frozen=True)
class Ruling:
    """A claim that a model found true. Its screen is redacted."""

    claim: str
    scene: Scene
    predicate: Predicate | None
    pictured: bool  # The model was shown the picture.
    alone: bool = True  # No other screen gave evidence.


Course = tuple[Deed | Ruling, ...]
