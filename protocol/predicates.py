"""A judged check, restated so that code can evaluate it. It names elements by what they show, never by number."""

from typing import Literal, Self

import regex
from pydantic import ConfigDict, Field, field_validator, model_validator

from protocol.data import Data
from protocol.screen import Role
from protocol.targets import quote

Operator = Literal["=", "!=", "<", "<=", ">", ">="]
Take = Literal["only", "each", "sum", "min", "max"]
State = Literal[
    "checked",
    "unchecked",
    "selected",
    "focused",
    "enabled",
    "disabled",
    "invalid",
    "valid",
    "required",
    "optional",
    "expanded",
    "collapsed",
]

MAX_PATTERN_LENGTH = 200


class Match(Data):
    """The elements for which all that is set holds."""

    # A part that was ignored would make the check looser than it reads.
    model_config = ConfigDict(extra="forbid")

    role: Role | None = None
    text: str | None = Field(default=None, min_length=1)  # Whole words in its text, value or labels.
    pattern: str | None = Field(default=None, min_length=1, max_length=MAX_PATTERN_LENGTH)  # Searched for, in any case.
    beside: str | None = Field(default=None, min_length=1)  # Whole words in the same row or card.
    state: State | None = None

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        # Compiling unrolls counted repeats, so nested ones could fill the memory.
        repeats = 1
        for count in regex.findall(r"\{(\d+)", pattern or ""):
            repeats *= max(1, int(count))
        if repeats > 100_000:
            raise ValueError("the pattern repeats too much")
        try:
            regex.compile(pattern or "")
        except regex.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.role or self.text or self.pattern or self.state):
            raise ValueError("give a role, text, pattern or state")
        return self

    def __str__(self) -> str:
        words = [
            self.state,
            self.role or "element",
            self.text and f"with {quote(self.text)}",
            self.pattern and f"matching /{self.pattern}/",
            self.beside and f"beside {quote(self.beside)}",
        ]
        return " ".join(word for word in words if word)


class Condition(Data):
    """One flat shape for all kinds, because a model writes it and many endpoints cannot take a union."""

    model_config = ConfigDict(extra="forbid")

    kind: Literal["present", "absent", "count", "compare", "ordered", "unordered"]
    of: Match
    take: Take = "only"  # Which of the numbers in `of` is compared.
    op: Operator = "="
    number: float | None = Field(default=None, allow_inf_nan=False)
    other: Match | None = None  # The one element whose number stands in place of `number`.
    times: Match | None = None  # Each number in `of` is multiplied by the one in this element of its row.

    @model_validator(mode="after")
    def _has_its_operand(self) -> Self:
        if self.kind in ("count", "compare") and (self.number is None) == (self.other is None):
            raise ValueError(f"{self.kind} needs either number or other")
        if self.times and self.kind != "compare":
            raise ValueError("only compare takes times")
        if self.kind == "unordered" and self.op in ("=", "!="):
            raise ValueError("unordered needs the op of the order that is broken")
        return self

    def __str__(self) -> str:
        right = f"the number in {self.other}" if self.other else f"{self.number or 0:.15g}"
        match self.kind:
            case "present" | "absent":
                return f"{self.of} is {self.kind}"
            case "count":
                return f"the count of {self.of} {self.op} {right}"
            case "compare":
                left = {"only": "the number", "each": "each number"}.get(self.take, f"the {self.take} of the numbers")
                factor = f" times the number in {self.times}" if self.times else ""
                return f"{left} in {self.of}{factor} {self.op} {right}"
            case "unordered":
                return f"not each {self.of} {self.op} the next"
            case "ordered":
                return f"each {self.of} {self.op} the next"


class Predicate(Data):
    """A check that code can evaluate. It is true if all its conditions are."""

    conditions: tuple[Condition, ...] = Field(min_length=1)

    def __str__(self) -> str:
        return ", and ".join(map(str, self.conditions))
