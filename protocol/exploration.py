"""What an exploration is asked to do, and what it found. Fields and values may be added, never removed."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from protocol.data import Data
from protocol.picture import Picture

MAX_EXPLORE_SECONDS = 3600
UNIQUE_VARIABLE = "UNIQUE"  # A journey that stores a text adds this to it, so that it can run again.

Risk = Literal["deleting", "paying", "sending", "signing-out", "forms"]
BugKind = Literal["crash", "hang", "exception", "server_error", "dead_link", "blank_screen", "leaked_value", "check"]
BugOutcome = Literal[
    "confirmed",  # Its journey failed from a clean start.
    "unchecked",  # The run ended before that was tried.
    "needs_data",  # It depends on what the walk stored, so its journey may not show it on fresh data.
    "unsteady",  # It showed from more than one clean start, but its journey did not fail.
    "not_repeated",
]
Words = Annotated[str, Field(pattern=r"\S", max_length=500)]


class ExploreOptions(Data):
    """How long to explore, and what may be touched."""

    model_config = ConfigDict(extra="forbid")  # A misspelt `avoid` would protect nothing.

    max_seconds: float | None = Field(default=None, ge=1, le=MAX_EXPLORE_SECONDS)  # Of the walk.
    max_actions: int | None = Field(default=None, ge=1)
    seed: int | None = Field(default=None, ge=0, lt=2**53)
    allow: tuple[Risk, ...] = ()
    avoid: tuple[Words, ...] = Field(default=(), max_length=100)  # Words in the names of controls to leave alone.
    always: tuple[Words, ...] = Field(default=(), max_length=20)  # Plain checks that must hold after every action.
    suite: bool = True

    def walk_seconds(self, platform: str) -> float:
        return self.max_seconds or (60 if platform == "web" else 300)

    def total_seconds(self, platform: str) -> float:
        """The time after which a whole exploration is ended, with all that follows the walk."""
        return 3 * self.walk_seconds(platform) + (900 if platform == "web" else 3000)


class ExploredJourney(Data):
    """A journey that the explorer wrote. Its target and set-up are those of the run."""

    name: str
    steps: tuple[str, ...]
    allow: tuple[str, ...] = ()  # Other bugs, which lie on its way.


class Bug(Data):
    """Something that went wrong, and the steps that bring it about."""

    kind: BugKind
    text: str
    detail: str = ""
    outcome: BugOutcome
    journey: ExploredJourney
    walked_actions: int  # How many it took when it was first seen.
    screenshot: Picture | None = None


class Transition(Data):
    """A step that leads to another screen."""

    step: str
    to: int


class ExploredScreen(Data):
    """A state of the app. Screens that differ only in their data are one."""

    number: int  # From 1.
    name: str
    place: str  # Its path, or its activity.
    depth: int  # How many screens lie before it on the shortest way.
    controls: int
    tried: int
    transitions: tuple[Transition, ...] = ()
    screenshot: Picture | None = None


class ControlNote(Data):
    """A remark about one control."""

    screen: int
    control: str
    reason: str = ""


class Exploration(Data):
    """All that an exploration found."""

    seed: int
    actions: int
    screens: tuple[ExploredScreen, ...] = ()
    bugs: tuple[Bug, ...] = ()
    not_repeated: tuple[Bug, ...] = ()  # Seen once, and not again from a clean start.
    journeys: tuple[ExploredJourney, ...] = ()
    dead_controls: tuple[ControlNote, ...] = ()
    skipped: tuple[ControlNote, ...] = ()
    not_reached: tuple[ControlNote, ...] = ()
    breaks_tried: int = 0  # By mutating the journeys, for as long as there was time.
    breaks_noticed: int = 0
