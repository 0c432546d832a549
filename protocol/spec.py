"""A self-contained request for one run."""

import re
from typing import Self

from pydantic import Field, model_validator

from protocol.data import Data
from protocol.device import Display, Platform, Reset
from protocol.exploration import ExploreOptions
from protocol.journey import Journey
from protocol.mocks import MAX_MOCKS, Mock
from protocol.recording import Recording
from protocol.result import BaselineName


class Budgets(Data):
    """The limits of one run."""

    steps: int = Field(default=50, ge=1)  # Actions that a model chooses.
    seconds: float = Field(default=900, gt=0)
    tokens: int = Field(default=1_000_000, ge=1)


class Blob(Data):
    """A large file, named by its content."""

    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    name: str


class Baseline(Data):
    """How a screen, or an element of it, should look on the run's profile."""

    name: BaselineName
    image: Blob  # A PNG.


class RunSpec(Data):
    """Everything that one run needs, except the values of its secrets."""

    name: str
    task: str | None = None
    journey: Journey | None = None
    url: str | None = None
    app: str | None = None
    apk: tuple[Blob, ...] = ()  # One APK, or a base and its splits.
    platform: Platform = "web"
    profile: str | None = None
    device: str | None = None
    reset: Reset = "data"
    grant_permissions: bool = True
    # On Android, also read the DOM of the app's WebViews.
    web_view_devtools: bool = Field(default=False, exclude_if=lambda on: not on)
    display: Display = Display()
    mocks: tuple[Mock, ...] = Field(default=(), max_length=MAX_MOCKS)
    env: dict[str, str] = Field(default_factory=dict)
    secrets: tuple[str, ...] = ()  # Names only. The values travel beside the spec.
    context: str = ""  # The user's checklist or notes, as text.
    build: str | None = None
    suite: str | None = None
    attempt: int = 1
    retry_safe: bool = False
    # A run that shares this with an earlier one, and names no other target, continues on the screen that one left.
    conversation: str | None = Field(default=None, max_length=200)
    attended: bool = False  # A person can be asked to take over.
    video: bool = False  # Keep one. If it could show a secret, it is made of the blanked screenshots.
    step_timeout: float = Field(default=5, gt=0)
    budgets: Budgets = Budgets()
    recordings: tuple[Recording, ...] = ()  # From the journey's lock.
    frozen: bool = False  # Nothing is healed, and no change to the lock is proposed.
    checkpoints: tuple[str, ...] = ()  # For a task: a plan that a person approved, in place of the planner's.
    explained: bool = True  # Whether the reporter writes. A gateway has it write later, once the device is free.
    audit: bool = False  # Inspect every distinct screen, and fail on findings that are not known.
    known_findings: tuple[str, ...] = ()  # The keys in the journey's baseline of findings.
    baselines: tuple[Baseline, ...] = ()
    files: tuple[Blob, ...] = ()  # For `Upload` steps, each named as its step names it.
    accept_findings: bool = False  # Findings fail nothing, and are proposed as the baseline.
    accept_visual: bool = False  # A look that is new or has changed fails nothing, and is proposed as the baseline.
    # Explore the app. The journey, which may have no steps, is then the set-up of each clean start.
    explore: ExploreOptions | None = Field(default=None, exclude_if=lambda options: options is None)

    def exploring(self, options: ExploreOptions) -> "RunSpec":
        """This spec as an exploration, named after its target, and with the time that it needs."""
        target = self.url or self.app or next((apk.name for apk in self.apk), "the app")
        name = f"Explore {re.sub(r'^[a-z]+://([^/]*@)?|[?#].*', '', target)}"[:80]
        budgets = self.budgets.model_copy(update={"seconds": options.total_seconds(self.platform)})
        # A retry would walk again over data that the first attempt has changed.
        return self.model_copy(update={"name": name, "explore": options, "budgets": budgets, "retry_safe": False})

    @property
    def blobs(self) -> tuple[Blob, ...]:
        """Every large file that the run needs."""
        return (*self.apk, *self.files, *(baseline.image for baseline in self.baselines))

    @model_validator(mode="after")
    def _task_or_journey(self) -> Self:
        if (self.task is None) == (self.journey is None):
            raise ValueError("a run has either a task or a journey")
        return self
