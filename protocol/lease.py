"""The interface for holding a device between calls. Only a lease keeps an app's state between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from protocol.device import DeviceInfo
from protocol.journey import Step
from protocol.result import Finding, StepResult
from protocol.screen import Screen
from protocol.spec import RunSpec


@dataclass(frozen=True)
class LeaseStepResult:
    """The outcome of one step on a lease. A step that fails is in `results`, and raises nothing."""

    results: tuple[StepResult, ...]  # One, or several for a step that holds others.
    screen: Screen  # Afterwards, redacted.
    toasts: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()  # Those that are new.


@dataclass(frozen=True)
class LeaseSummary:
    """An open lease, as a list shows it."""

    id: str | None  # None if it is somebody else's.
    owner: str
    device: str
    target: str
    seconds_left: float  # Until it ends, if it is not used.


class DeviceLease(Protocol):
    """One holder's use of a device. Once it has closed or idled out, every call raises `LeaseExpired`."""

    @property
    def id(self) -> str:
        """Unguessable. A run whose spec has it as `conversation` is carried out on this lease's screen."""

    @property
    def info(self) -> DeviceInfo: ...

    @property
    def spec(self) -> RunSpec:
        """What it was opened with."""

    @property
    def idle_seconds(self) -> float: ...

    @property
    def history(self) -> tuple[Step, ...]:
        """The steps that passed, in order, with variables by name."""

    @property
    def shown(self) -> Screen | None:
        """The screen whose numbers the holder has, with no image."""

    async def show(self, screen: Screen) -> None:
        """Notes that the holder was shown it."""

    async def mask(self, texts: Sequence[str]) -> tuple[str, ...]:
        """With names in place of the lease's secrets, for words that have not been through a step."""

    async def observe(self) -> Screen:
        """Return the current screen, with secrets hidden."""

    async def step(self, step: Step, *, allow: Sequence[str] = (), more: bool = False) -> LeaseStepResult:
        """Run one plain step on the leased device. Concurrent calls run in order.

        It waits for the action's work, and fails if the app then crashes. With `more`, another step follows at once
        and reports that instead. `allow` is as in a journey.
        """

    async def read_log(self) -> str:
        """Return a page's console and requests, or an app's logcat, with secrets masked."""

    async def close(self) -> None:
        """Restores the device's settings, and leaves nothing of the app's state to the next holder."""


class LeaseProvider(Protocol):
    """Hands out leases on a device."""

    async def lease(self, spec: RunSpec, secrets: Mapping[str, str] | None = None) -> DeviceLease:
        """Waits in the same line as runs, then prepares the spec's target and launches it. Its steps are ignored."""

    async def leased(self, lease_id: str) -> DeviceLease:
        """Raises `LeaseExpired` for one that is over or never was."""

    async def open_leases(self) -> list[LeaseSummary]:
        """Return the caller's own."""

    async def leases_in_the_way(self, spec: RunSpec) -> list[LeaseSummary]:
        """Return the leases on the devices that fit the spec, if they leave it none. Otherwise return nothing."""
