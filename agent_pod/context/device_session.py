"""A run's hold on its device: the current screen, what has happened since the last action, and the variables."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from agent_pod.context.action_effects import ActionEffects
from agent_pod.context.clock import RunningClock
from agent_pod.context.javascript.engine import ScriptEngine
from agent_pod.context.stability import MOSTLY_STABLE_SECONDS, StabilityTracker
from agent_pod.screen.redact import Redactor
from agent_pod.screen.valid_text import valid_notices, valid_screen
from formats.secrets import Secrets
from formats.text import contains_words, one_line
from formats.valid_text import valid_text
from protocol.actions import Action, DismissKeyboard, Mode, ScrollIntoView
from protocol.device import Device, DeviceInfo, is_in_mode
from protocol.errors import AppFault, Undecided
from protocol.journey import Step
from protocol.screen import Element, Interruption, Notice, Screen

if TYPE_CHECKING:
    from httpx import AsyncBaseTransport

# A screen older than this is not acted on. It lets one step's last observation be the next step's first.
MAX_SCREEN_AGE_SECONDS = 0.2
POLL_SECONDS = 0.03
SLOW_POLL_SECONDS = 0.1  # After the first second, when the app is plainly taking its time.
TOAST_SECONDS = 4.5  # Android's long toast, and its fading.
MAX_ERROR_LENGTH = 300
ALLOW_REMEDY = "If that is expected, put some words of it under `allow:` in the journey."
NO_PAGE = Interruption("the browser has no page open. Give the test a `url`, or open one with a step")

# Wraps each action or check of a journey.
StepHook = Callable[["DeviceSession", Device, Step], AbstractAsyncContextManager[None]]


class DeviceSession:
    """Observes and acts on one device for one run or lease. It raises `AppFault` as soon as the app has crashed."""

    def __init__(
        self, device: Device, variables: dict[str, str], redact: Redactor, on_finding: Callable[[Notice], None]
    ) -> None:
        self.variables = variables
        self.redact = redact
        self.allowed: tuple[str, ...] = ()  # The journey's `allow`.
        self.files: dict[str, Path] = {}  # Those that were sent with the run, by name.
        self.maestro = False  # The current step comes from a Maestro flow.
        self.last_screen: Screen | None = None
        self.last_crash: Notice | None = None  # Or hang.
        self.log = ""
        self.transport: Callable[[], AsyncBaseTransport] | None = None  # For HTTP steps, where a policy holds.
        self.before_action: Callable[[], Awaitable[None]] | None = None  # An audit's turn.
        self.on_password: Callable[[str], None] = lambda _: None  # Gets what is typed into a password field.
        self.on_app_error: Callable[[Notice], None] | None = None  # If set, it gets them, and they fail nothing.
        self.ignores_actions = False  # They never reach the app, as if its controls were dead.
        self.skips_settling = False  # No animation or timer is waited for. Never for a verdict.
        self.scripts = ScriptEngine(variables, lambda: self.secrets, device.info.platform, self.new_transport)
        self._clock = RunningClock()
        self.now = self._clock.now  # For every timeout that can end in blame.
        self.acted_at = self.now()
        self.observed_at = self.acted_at  # When the observation of `last_screen` began.
        self.effects = ActionEffects(None, None, self.acted_at)
        self._device = device
        self._on_finding = on_finding
        self._fresh_until = 0.0
        self._no_image_until = 0.0

    @property
    def info(self) -> DeviceInfo:
        return self._device.info

    @property
    def secrets(self) -> Secrets:
        return self.redact.secrets

    @property
    def toasts(self) -> tuple[str, ...]:
        """The toasts since the last action."""
        return self.effects.toasts

    def new_transport(self) -> "AsyncBaseTransport | None":
        return self.transport() if self.transport else None

    async def observe(self) -> Screen:
        """Read the screen afresh."""
        self.observed_at = self.now()
        screen = self.last_screen = await self._observe()
        self._fresh_until = monotonic() + MAX_SCREEN_AGE_SECONDS
        self._record_notices(screen.notices)
        self.effects.add_screen(screen, self.now())
        return screen

    async def _observe(self) -> Screen:
        """Android reports a toast once and never says where, so no image is kept while one with a secret may show."""
        began = monotonic()
        with self._clock.device_call():
            screen = valid_screen(await self._device.observe())
        for toast in (notice.text for notice in screen.notices if notice.kind == "toast"):
            if self.secrets.mask(toast) != toast and not any(toast in element.text for element in screen.elements):
                self._no_image_until = monotonic() + TOAST_SECONDS
        if screen.interruption and self.allows(screen.interruption.reason):
            screen = replace(screen, interruption=None)
        if screen.foreground == "about:blank" and not screen.elements:
            screen = replace(screen, interruption=NO_PAGE)
        return replace(screen, image=None) if began < self._no_image_until else screen

    def invalidate_screen(self) -> None:
        self._fresh_until = 0

    @property
    def fresh_screen(self) -> Screen | None:
        """The last screen, if it was read a moment ago and nothing has been done since."""
        return self.last_screen if monotonic() < self._fresh_until else None

    async def screen(self) -> Screen:
        """The last screen if it is still fresh, or else a new one."""
        return self.fresh_screen or await self.observe()

    async def as_drawn(self, screen: Screen, elements: Sequence[Element] | None = None) -> Screen:
        """The latest screen, with the given elements (by default all) corrected to what its picture shows.

        Evidence counts only on such a screen. If the app has changed since, the result is `busy` and shows nothing.
        """
        among = screen.elements if elements is None else elements
        in_frame = [e for e in among if not e.chrome and e.bounds.intersection(screen.bounds).area]
        if screen.pixel_check is None or not in_frame:
            return screen
        with self._clock.device_call():
            return await screen.pixel_check(screen, in_frame)

    async def poll(self, timeout: float, longer: Callable[[], bool] = lambda: False) -> AsyncIterator[Screen]:
        """Yield the current screen, then new ones until the timeout, and after it for as long as `longer()` holds.

        The last is taken after the time is up, however slow the device.
        """
        began = self.now()
        yield await self.screen()
        overdue = timeout <= 0
        while not overdue or longer():
            await asyncio.sleep(POLL_SECONDS if self.now() - began < 1 else SLOW_POLL_SECONDS)
            overdue = self.now() >= began + timeout
            yield await self.observe()

    async def wait_until_stable(self, timeout: float) -> Screen:
        """Return a screen that has stopped changing, and is neither blank nor loading."""
        stability = StabilityTracker(self.info)
        unstable = ""
        async for screen in self.poll(max(timeout, MOSTLY_STABLE_SECONDS)):
            if not (unstable := stability.unstable_reason(screen)):
                return screen
        raise Undecided(f"The screen did not come to rest in {timeout:g} s: {unstable}.")

    async def perform(self, action: Action, *, searching: bool = False) -> None:
        """Act on the device. With `searching`, it is a scroll of our own, and the last action stays the last."""
        if self.before_action:
            await self.before_action()
        self._fresh_until = 0
        looks_around = searching or isinstance(action, ScrollIntoView | DismissKeyboard)
        if looks_around or not self.ignores_actions:
            await self._device.perform(action)
        self.acted_at = self.now()
        if looks_around:
            self.effects.note_scroll()
        else:
            self.effects = ActionEffects(self.last_screen, action, self.acted_at, self.effects)

    async def is_on(self, mode: Mode) -> bool:
        return await is_in_mode(self._device, mode)

    async def drain(self) -> None:
        """Read the app's logs up to now, so that no pass is given ahead of a crash."""
        drained = await self._device.drain()
        self.log = valid_text(drained.log)
        self._record_notices(valid_notices(drained.notices))

    def allows(self, problem: str) -> bool:
        """Whether an entry of the journey's `allow` has all its words in the problem's text."""
        return any(
            all(contains_words(problem, word) for word in entry.split()) for entry in self.allowed if entry.strip()
        )

    def _record_notices(self, notices: tuple[Notice, ...]) -> None:
        for notice in notices:
            if notice.kind == "toast":
                self.effects.add_toast(notice.text)
            else:
                self._on_finding(notice)
        for notice in notices:
            if notice.kind in ("crash", "anr"):
                self.last_crash = notice
            if notice.kind == "crash":
                raise AppFault(f"The app crashed: {self.secrets.mask(notice.text)}", cause="crash")
            if notice.kind == "anr":
                raise AppFault(f"The app stopped responding: {self.secrets.mask(notice.text)}", cause="anr")
        for notice in notices:
            if notice.blames_app and not self.maestro and not self.allows(notice.text):
                if self.on_app_error:
                    self.on_app_error(notice)
                    continue
                what = "The page threw an exception" if notice.kind == "exception" else "The app's server failed"
                text = one_line(self.secrets.mask(notice.text), MAX_ERROR_LENGTH).rstrip(".")
                raise AppFault(f"{what}: {text}.", ALLOW_REMEDY, cause="crash")
