"""A journey as data: its steps, and the steps that hold other steps or set variables."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, model_validator

from protocol.data import Data
from protocol.device import Platform
from protocol.result import Origin
from protocol.steps import Command, PlainCheck
from protocol.targets import Target

DEFAULT_MAX_ITERATIONS = 20
MAX_ITERATIONS = 10_000


class StepCondition(Data):
    """The condition of a branch or a loop. All that is set must hold, and only code decides it."""

    checks: tuple[Annotated[PlainCheck, Field(discriminator="kind")], ...] = ()
    platform: Platform | None = None
    negated: bool = False
    # Maestro's way: it has this many seconds from the last action to come true, and a TV counts as android.
    within: float | None = Field(default=None, gt=0, le=3600)
    true: str | None = None  # Maestro's `true:`, a text that must count as true.
    scripts: dict[str, str] = Field(default_factory=dict)  # As in a step. They are evaluated for each decision.


class Group(Data):
    """A sub-journey or a branch. `env` holds inside it; `defaults` do too, where the caller has no value."""

    kind: Literal["group"] = "group"
    steps: tuple["Step", ...]
    when: StepCondition | None = None
    otherwise: tuple["Step", ...] = ()
    teardown: tuple["Step", ...] = ()  # Follows the steps, even if they fail.
    env: dict[str, str] = Field(default_factory=dict)
    defaults: dict[str, str] = Field(default_factory=dict)
    allow: tuple[str, ...] = ()  # Added to the journey's `allow` while the steps run.


class Loop(Data):
    """Steps that are repeated. It ends after `times` rounds, and fails if it needs more than `limit`."""

    kind: Literal["loop"] = "loop"
    steps: tuple["Step", ...]
    times: int | None = Field(default=None, ge=0, le=MAX_ITERATIONS)
    times_from: str | None = None  # A text that gives `times` once its variables are filled in.
    while_: StepCondition | None = None
    limit: int = Field(default=DEFAULT_MAX_ITERATIONS, ge=1, le=MAX_ITERATIONS)


class Retry(Data):
    """Steps that may be tried again from their start. A pass that needed this is marked flaky."""

    kind: Literal["retry"] = "retry"
    steps: tuple["Step", ...]
    retries: int = Field(default=1, ge=0, le=10)
    retries_from: str | None = None  # A text that gives `retries` once its variables are filled in.


class RunScript(Data):
    """Maestro's `runScript`. Its `evalScript` has no source, since the step's own scripts do the work."""

    kind: Literal["script"] = "script"
    source: str = ""
    file: str = ""


class AssertTrue(Data):
    """Maestro's `assertTrue`."""

    kind: Literal["assert_true"] = "assert_true"
    condition: str
    written: str  # With its scripts spelled out.
    can_fail: bool = True


class HttpRequest(Data):
    """An HTTP call. With a `path` or `pattern` it is repeated until the answer has that, if it is safe to repeat."""

    kind: Literal["http"] = "http"
    url: str
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    headers: dict[str, str] = Field(default_factory=dict)
    json_body: JsonValue = None
    body: str | None = None
    status: int | None = None  # Any 2xx if unset.
    path: str | None = None  # $.messages[0].text


class FromScreen(Data):
    """A value that is read from the screen."""

    kind: Literal["screen"] = "screen"
    target: Target | None = None  # With none, the pattern is sought on the whole screen.


class TotpCode(Data):
    """The current code of an authenticator app."""

    kind: Literal["totp"] = "totp"
    secret: str  # Base32, or an otpauth:// address.


class UniqueValue(Data):
    """A random value, new for each run."""

    kind: Literal["unique"] = "unique"
    form: Literal["text", "number", "email", "name"] = "text"
    length: int = Field(default=8, ge=1, le=1000)


class LiteralValue(Data):
    """A value that the journey spells out."""

    kind: Literal["value"] = "value"
    text: str


class Expression(Data):
    """The value of a JavaScript expression, in which the variables are defined."""

    kind: Literal["expression"] = "expression"
    source: str


class FromModel(Data):
    """Maestro's `extractTextWithAI`: the text on the screen that answers a query."""

    kind: Literal["model"] = "model"
    query: str


ValueSource = HttpRequest | FromScreen | TotpCode | UniqueValue | LiteralValue | Expression | FromModel


class SetVariable(Data):
    """A `set` step: it gives a variable a value during the run."""

    kind: Literal["set"] = "set"
    name: str
    source: Annotated[ValueSource, Field(discriminator="kind")]
    pattern: str | None = None  # Keeps its first group, or all that it matches.
    secret: bool = False


class Step(Data):
    """One step of a journey: its text, its meaning and its options."""

    text: str  # As written, with its ${VARIABLES} by name.
    command: Annotated[
        Command | Group | Loop | Retry | HttpRequest | SetVariable | RunScript | AssertTrue, Field(discriminator="kind")
    ]
    origin: Origin | None = None
    optional: bool = False
    timeout: float | None = Field(default=None, gt=0, le=3600)
    maestro: bool = False  # It comes from a Maestro flow, and is decided as Maestro would decide it.
    # A flow's JavaScript expressions. Each is evaluated just before the step, into the variable that is its key.
    scripts: dict[str, str] = Field(default_factory=dict)
    timeout_from: str | None = None  # A text that gives the timeout in milliseconds, once it is filled in.

    @property
    def children(self) -> tuple["Step", ...]:
        match self.command:
            case Group():
                return self.command.steps + self.command.otherwise + self.command.teardown
            case Loop() | Retry():
                return self.command.steps
        return ()


class SignInState(Data):
    """A journey's `state`: how to sign in, and how to tell that a browser is still signed in."""

    steps: tuple[Step, ...] = Field(min_length=1)
    check: Annotated[PlainCheck, Field(discriminator="kind")]


class Journey(Data):
    """The steps of one test."""

    steps: tuple[Step, ...]
    setup: tuple[Step, ...] = ()
    teardown: tuple[Step, ...] = ()  # Runs whatever the verdict.
    launch: bool = True  # Whether `Launch the app` is implied.
    source: str | None = None
    allow: tuple[str, ...] = ()  # Exceptions and server errors that do not fail the run, each by words in its text.
    state: SignInState | None = None
    # `set` steps for what a flow's header has scripts work out. They come before the device, as one may name the app.
    definitions: tuple[Step, ...] = ()
    remarks: tuple[str, ...] = ()  # About lines of a flow that have no effect.

    @model_validator(mode="before")
    @classmethod
    def _mark_stored_flow(cls, data: Any) -> Any:
        """Release 0.1.0 stored steps with no `maestro` field. Only its Maestro flows had `launch` off."""
        return _marked_as_maestro(data) if isinstance(data, dict) and data.get("launch") is False else data

    def outer_steps(self) -> tuple[Step, ...]:
        """The steps of every part, in order, without those inside them."""
        return (*(self.state.steps if self.state else ()), *self.setup, *self.steps, *self.teardown)

    def all_steps(self) -> Iterator[Step]:
        return flatten(self.outer_steps())


def _marked_as_maestro(data: Any) -> Any:
    """Give `maestro` the default True in the steps of a journey, step or command that is still JSON."""
    if isinstance(data, list):
        return [_marked_as_maestro(part) for part in data]
    if not isinstance(data, dict):
        return data
    nested = data.keys() & {"setup", "steps", "teardown", "otherwise", "command"}
    default = {"maestro": True} if "command" in data else {}
    return default | data | {key: _marked_as_maestro(data[key]) for key in nested}


def flatten(steps: Iterable[Step]) -> Iterator[Step]:
    """Each step, followed by those inside it."""
    for step in steps:
        yield step
        yield from flatten(step.children)
