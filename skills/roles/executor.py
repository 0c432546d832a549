"""The executor picks one of the fixed actions each turn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from pydantic import ConfigDict, Field

from protocol.actions import Direction, KeyName
from protocol.data import Data
from skills.answers import Answer
from skills.client import Client, Question
from skills.images import Shot
from skills.prompts import sections, system_prompt

HISTORY_LIMIT = 20
NOTES_LIMIT = 20
TEXT_LIMIT = 5000

T = TypeVar("T")
ActionName = Literal[
    "tap",
    "double_tap",
    "long_press",
    "swipe",
    "scroll",
    "drag",
    "type",
    "type_multi",
    "select",
    "key",
    "back",
    "dismiss_keyboard",
    "launch",
    "open_url",
    "wait",
    "assert",
    "note",
    "request_manual_control",
    "done",
]


class Entry(Data):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    element: int
    text: str = Field(max_length=TEXT_LIMIT)


class Decision(Answer):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    reason: str = ""
    action: ActionName
    element: int | None = None
    target: str = Field(default="", max_length=300)
    point: tuple[float, float] | None = None
    to_element: int | None = None
    to_point: tuple[float, float] | None = None
    text: str | None = Field(default=None, max_length=TEXT_LIMIT)
    fields: tuple[Entry, ...] = Field(default=(), max_length=20)
    direction: Direction | None = None
    key: KeyName | None = None
    seconds: float = Field(default=1, ge=0, le=30)
    checkpoint: int | None = None
    success: bool | None = None


@dataclass(frozen=True)
class Situation:
    """In the order of the prompt: what changes least comes first."""

    context: str
    device: str
    variables: Sequence[str]
    task: str
    checkpoints: Sequence[str]
    notes: Sequence[str]
    history: Sequence[str]
    warning: str
    steps_left: int
    place: str
    screen: str


async def decide(client: Client, now: Situation, image: Shot | None, accept: Callable[[Decision], T]) -> T:
    history = [f"{number}. {entry}" for number, entry in enumerate(now.history, 1)][-HISTORY_LIMIT:]
    text = sections(
        ("The user's notes", now.context),
        ("Device", now.device),
        ("Variables", "\n".join(now.variables)),
        ("Task", now.task),
        ("Checkpoints", "\n".join(now.checkpoints)),
        ("Your notes", "\n".join(now.notes[-NOTES_LIMIT:])),
        ("Your actions so far", "\n".join([*(history or ["None."]), f"({now.steps_left} turns left)"])),
        ("Attention", now.warning),
        ("Where you are", now.place),
        ("Screen", now.screen),
    )
    question = Question("executor", system_prompt("executor", client.settings), text, image)
    return await client.ask(question, Decision, accept)
