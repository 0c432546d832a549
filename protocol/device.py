"""The interface between a run and the browser or phone that it runs on."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from pydantic import Field

from protocol.actions import Action, Mode
from protocol.data import Data
from protocol.errors import DeviceError
from protocol.mocks import Mock
from protocol.screen import Notice, Screen

Platform = Literal["web", "android", "android-tv", "ios"]
Reset = Literal["data", "reinstall", "none"]


class Display(Data):
    """Settings that hold for one run and are restored after it. None leaves a setting as it is."""

    dark_mode: bool | None = None
    font_scale: float | None = Field(default=None, ge=0.5, le=3)
    locale: str | None = Field(default=None, pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$")
    rotation: Literal["portrait", "landscape"] | None = None
    animations: bool = False  # Android's window animations are off unless asked for.


@dataclass(frozen=True)
class DeviceSetup:
    """What a run needs of its device. With no url, app or APK, the run starts on the current screen."""

    platform: Platform = "web"
    url: str | None = None
    app: str | None = None
    apks: tuple[Path, ...] = ()  # One APK, or a base and its splits.
    profile: str | None = None
    reset: Reset = "data"
    grant_permissions: bool = True
    display: Display = Display()  # noqa: RUF009  It is frozen.
    proxy: str | None = None  # All of a browser's connections go through it, those to loopback too.
    web_view_devtools: bool = False  # On Android, the DOM of the app's WebViews is read too.


@dataclass(frozen=True)
class DeviceInfo:
    """What a device is, and what it can observe."""

    platform: Platform
    name: str  # "Pixel 7 (Chromium 156)", "Pixel 6, Android 14"
    about_app: str = ""  # For the planner: the package, version and activities.
    sees_toasts: bool = True  # If not, a toast is unobservable, which is not the same as absent.
    sees_pending_work: bool = False  # `Screen.busy` covers requests and timers, not only what is drawn.
    guards_typing: bool = False  # `TypeText` waits for the last tap to focus a field, and fails if it does not.


class BrowserLogEntry(Data):
    """A line of a web page's console, or one of its requests."""

    kind: Literal["console", "request"]
    time: datetime  # When it was logged, or sent.
    text: str  # For a request: its method, its address without the query, and how it ended.
    severity: Literal["info", "warning", "error"] = "info"
    duration_ms: int | None = None  # Of a request that was answered.
    step: int | None = None  # In a result, from 1: the last step to have begun by then.


@dataclass(frozen=True)
class DrainedLogs:
    """What a device has logged so far."""

    notices: tuple[Notice, ...] = ()  # Those that no screen has carried yet.
    log: str = ""  # The app's console or logcat for the whole run.
    entries: tuple[
        BrowserLogEntry, ...
    ] = ()  # In a browser, the latest of the console's lines and the requests, by time.


@dataclass(frozen=True, slots=True)
class LiveFrame:
    """A picture for whoever watches. It is not redacted. `width` and `height` are in the units of a touch."""

    data: bytes = field(repr=False)  # A JPEG, or one frame of H.264.
    width: int
    height: int
    key: bool = True  # It can be shown without the frames before it.


class Device(Protocol):
    """A browser or a phone, during one run. Every method raises `DeviceError` if it cannot do its job."""

    @property
    def info(self) -> DeviceInfo: ...

    async def observe(self) -> Screen:
        """The screen, once the last action's immediate effects have landed or a short bounded wait has passed."""

    async def perform(self, action: Action) -> None:
        """Act once. A touch or keystroke that may have arrived is never sent again."""

    async def drain(self) -> DrainedLogs:
        """Read the logs up to this moment, so that no pass is given ahead of a crash."""

    def watch(self) -> AsyncGenerator[LiveFrame, None]:
        """JPEGs: the screen now, then as it changes. It takes no notices, and leaves the run as it would have been."""


@runtime_checkable
class ModeReader(Protocol):
    """A device that can tell whether it is in dark mode or airplane mode."""

    async def is_on(self, mode: Mode) -> bool: ...


@dataclass(frozen=True)
class MockUsage:
    """What had become of a run's mocks when they were switched off."""

    unused: tuple[Mock, ...] = ()
    delaying: tuple[Mock, ...] = ()  # Each still holds a request back.


@dataclass(frozen=True)
class OutgoingRequest:
    """A request that a page is about to send, or a message for its WebSocket.

    A "page" replaces a tab's document, and a "frame" that of a frame.
    """

    method: str
    url: str
    kind: Literal["page", "frame", "fetch", "beacon", "socket"]
    body: str = field(default="", repr=False)


RequestFilter = Callable[[OutgoingRequest], bool]


@runtime_checkable
class WebDevice(Protocol):
    """What only a browser can do."""

    async def start_mocks(self, mocks: Sequence[Mock]) -> None: ...

    def stop_mocks(self) -> MockUsage: ...

    async def drop_requests(self, is_dropped: RequestFilter | None) -> None:
        """Send no request for which `is_dropped` is true, and give the page an empty answer. None ends that."""

    def forget_console_errors(self) -> None: ...

    async def save_state(self) -> str | None:
        """The cookies and storage, which are a secret. None if they cannot be read."""

    async def restore_state(self, state: str) -> None:
        """Begin again on a blank page, with only what `save_state` returned."""


async def is_in_mode(device: Device, mode: Mode) -> bool:
    if not isinstance(device, ModeReader):
        raise DeviceError(f"This device does not tell whether it is in {mode} mode.", cause="unsupported")
    return await device.is_on(mode)


def as_web(device: Device) -> WebDevice:
    if not isinstance(device, WebDevice):
        raise DeviceError("Only a browser has mocks and state.", cause="unsupported")
    return device


class DeviceHost(Protocol):
    """A browser or a phone, kept warm from one run to the next. It serves one run at a time."""

    def prepare(self, setup: DeviceSetup) -> AbstractAsyncContextManager[Device]:
        """Install, reset and apply settings, but do not launch. Leaving restores all, even on cancellation."""

    async def aclose(self) -> None: ...
