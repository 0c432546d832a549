"""The responses about journeys, builds and failures."""

from datetime import datetime

from pydantic import Field

from gateway.api.schemas import Session
from gateway.history.builds import Change, Outcome
from gateway.history.journeys import MAX_TIMELINE_RUNS
from protocol.data import Data
from protocol.errors import Cause


class RunMark(Data):
    """One finished session, in brief."""

    session: str
    status: str


class JourneyBuild(Data):
    """The runs of a journey on one build, or neighbouring runs that named none."""

    build: str | None
    outcome: Outcome
    runs: list[RunMark]


class JourneyHistory(Data):
    """A journey's runs across builds."""

    id: str
    latest: Session
    last_passed: Session | None
    first_failed: Session | None = Field(description="The first failure since `last_passed`. Null unless it now fails.")
    builds: list[JourneyBuild] = Field(description=f"Newest first, from its last {MAX_TIMELINE_RUNS} runs.")


class FailingJourneys(Data):
    """The journeys whose last verdict on the app is `failed`."""

    total: int
    first_failures: list[Session] = Field(description="For each, the session in which it began to fail. Newest first.")


class Build(Data):
    """A build that was tested."""

    name: str
    first_tested_at: datetime


class Builds(Data):
    """The latest builds."""

    builds: list[Build] = Field(description="Newest first, by when each was first tested.")


class JourneyChange(Data):
    """How a journey did on two builds."""

    base: Outcome | None = Field(description="Null if it did not run there.")
    head: Outcome | None
    session: Session = Field(description="The one to look at: on `head`, if it ran there.")


class ChangeGroup(Data):
    """The journeys that changed in one way."""

    change: Change
    total: int
    journeys: list[JourneyChange] = Field(description="At most `limit` of them.")


class BuildComparison(Data):
    """What changed from the build `base` to the build `head`."""

    base: str
    head: str
    groups: list[ChangeGroup] = Field(description="One for every kind of change, the worst first.")


class FailureGroup(Data):
    """Sessions that went wrong in the same way."""

    status: str
    cause: Cause | None
    message: str = Field(description="Of the latest.")
    journeys: int
    total: int
    first: Session
    sessions: list[Session] = Field(description="The latest of them.")


class Failures(Data):
    """Sessions that did not pass, grouped by what went wrong."""

    sessions: int = Field(description="How many were grouped.")
    complete: bool = Field(description="False if only the latest were grouped.")
    groups: list[FailureGroup]
