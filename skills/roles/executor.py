"""The executor picks the next actions, from a fixed list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeVar

from pydantic import ConfigDict, Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from protocol.actions import Direction, KeyName
from skills.llm.answers import AnswerPart, InvalidAnswer, ModelAnswer
from skills.llm.client import ModelClient, Prompt
from skills.llm.coordinates import AnswerPoint
from skills.llm.images import ModelImage
from skills.roles.planner import PlannerAnswer, plan_request
from skills.roles.prompts import sections, system_prompt

MAX_HISTORY = 20
MAX_NOTES = 20
MAX_TEXT_LENGTH = 5000

T = TypeVar("T")
ActionName = Literal[
    "tap",
    "double_tap",
    "long_press",
    "hover",
    "tap_outside",
    "swipe",
    "scroll",
    "scroll_to_end",
    "drag",
    "zoom_in",
    "zoom_out",
    "type",
    "select",
    "set",
    "upload",
    "key",
    "back",
    "dismiss_keyboard",
    "launch",
    "open_url",
    "reload",
    "rotate",
    "go_offline",
    "go_online",
    "set_clock",
    "grant",
    "deny",
    "wait",
    "assert",
    "look",
    "note",
    "request_manual_control",
    "done",
]


class NextAction(AnswerPart):
    """A further action of the same turn."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    blank_has_meaning = ("text",)

    action: Literal["tap", "type", "select", "set", "key", "assert"]
    element: int | None = None
    text: str | None = Field(default=None, max_length=MAX_TEXT_LENGTH)
    key: str | None = None  # Its names are listed once in the schema, for the first action.
    checkpoint: int | None = None


class ExecutorDecision(ModelAnswer):
    """The action that the executor chose, and its arguments."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)
    blank_has_meaning = ("text",)

    reason: str = ""
    action: ActionName
    element: int | None = None
    target: str = Field(default="", max_length=300)
    point: AnswerPoint | None = None
    to_element: int | None = None
    to_point: AnswerPoint | None = None
    text: str | None = Field(default=None, max_length=MAX_TEXT_LENGTH)
    direction: Direction | None = None
    key: KeyName | None = None
    seconds: float = Field(default=1, ge=0, le=30)
    checkpoint: int | None = None
    success: bool | None = None
    then: tuple[NextAction, ...] = Field(default=(), max_length=20)

    def following(self) -> list[Self]:
        """The further actions, each as a decision of its own. Raises InvalidAnswer."""
        try:
            return [self.model_validate(action.model_dump() | {"reason": self.reason}) for action in self.then]
        except ValidationError:
            raise InvalidAnswer('"then" has a key that does not exist') from None


class DecisionWithPlan(ExecutorDecision):
    """The first decision of a task, with the task's plan."""

    plan: PlannerAnswer | None = None

    @field_validator("plan", mode="wrap")
    @classmethod
    def _usable_or_none(cls, plan: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """A bad plan does not spoil the action."""
        try:
            return validate(plan)
        except ValidationError:
            return None


@dataclass(frozen=True)
class ExecutorInput:
    """What the executor is told each turn, in the order of the prompt: what changes least comes first."""

    context: str
    device: str
    variables: Sequence[str]
    task: str
    wants_plan: bool
    checkpoints: Sequence[str]
    notes: Sequence[str]
    history: Sequence[str]
    warning: str
    steps_left: int
    place: str
    screen: str


async def decide(
    client: ModelClient, turn: ExecutorInput, image: ModelImage | None, accept: Callable[[ExecutorDecision], T]
) -> T:
    history = [f"{number}. {entry}" for number, entry in enumerate(turn.history, 1)][-MAX_HISTORY:]
    text = sections(
        ("The user's notes", turn.context),
        ("Device", turn.device),
        ("Variables", "\n".join(turn.variables)),
        ("Task", turn.task),
        ("Plan", plan_request() if turn.wants_plan else ""),
        ("Checkpoints", "\n".join(turn.checkpoints)),
        ("Your notes", "\n".join(turn.notes[-MAX_NOTES:])),
        ("Your actions so far", "\n".join([*(history or ["None."]), f"({turn.steps_left} actions left)"])),
        ("Attention", turn.warning),
        ("Where you are", turn.place),
        ("Screen", turn.screen),
    )
    prompt = Prompt("executor", system_prompt("executor", client.settings), text, image)
    return await client.ask(prompt, DecisionWithPlan if turn.wants_plan else ExecutorDecision, accept)
