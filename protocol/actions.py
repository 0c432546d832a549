"""What a device can be told to do. Steps and the agent are both built from these."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from protocol.screen import Element, Point, Rect

Direction = Literal["up", "down", "left", "right"]
VECTORS: dict[Direction, tuple[int, int]] = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
Orientation = Literal["portrait", "landscape"]
Permission = Literal["camera", "microphone", "location", "notifications", "contacts", "calendar", "photos", "clipboard"]
Mode = Literal["dark", "airplane"]
KeyName = Literal[
    "enter",
    "back",
    "home",
    "tab",
    "escape",
    "backspace",
    "delete",
    "space",
    "menu",
    "search",
    "recents",
    "power",
    "dpad_up",
    "dpad_down",
    "dpad_left",
    "dpad_right",
    "dpad_center",
    "volume_up",
    "volume_down",
    "volume_mute",
    "media_play",
    "media_pause",
    "media_play_pause",
    "media_stop",
    "media_next",
    "media_previous",
    "media_rewind",
    "media_fast_forward",
    "remote_button_a",
    "remote_button_b",
    "remote_system_navigation_up",
    "remote_system_navigation_down",
    "remote_tv_input",
    "remote_tv_input_hdmi_1",
    "remote_tv_input_hdmi_2",
    "remote_tv_input_hdmi_3",
]


class ElementMoved(Exception):
    """A touch was not made, because the element that it was meant for is no longer at its point."""


@dataclass(frozen=True)
class Tap:
    """One touch. `on` is the `ref` of the element that is meant: if it has moved, a device raises `ElementMoved`."""

    point: Point
    on: str = ""


@dataclass(frozen=True)
class DoubleTap:
    """Two quick touches. `on` is as in `Tap`."""

    point: Point
    on: str = ""


@dataclass(frozen=True)
class LongPress:
    """A touch that is held. `on` is as in `Tap`."""

    point: Point
    on: str = ""
    seconds: float | None = None  # By default, just long enough for the device.


@dataclass(frozen=True)
class Swipe:
    """A quick stroke of the finger."""

    start: Point
    end: Point
    duration_ms: int = 250


@dataclass(frozen=True)
class Drag:
    """Hold, move and let go."""

    start: Point
    end: Point
    on: str = ""


@dataclass(frozen=True)
class Scroll:
    """Show what lies in `direction`, by about half of `area` and with no fling: "down" moves the finger up."""

    direction: Direction
    area: Rect


@dataclass(frozen=True)
class ScrollIntoView:
    """Scroll towards an element of the last screen that has no `point`."""

    element: Element


@dataclass(frozen=True)
class PullToRefresh:
    """Pull the top of `area` down, and let go."""

    area: Rect


@dataclass(frozen=True)
class TypeText:
    """Type into the focused field, after its text or in place of it. Replacing with "" clears it."""

    text: str
    replace: bool = False


@dataclass(frozen=True)
class PressKey:
    """Press a hardware or keyboard key once."""

    key: KeyName


@dataclass(frozen=True)
class DismissKeyboard:
    """Hide the soft keyboard, if it is up."""


@dataclass(frozen=True)
class Launch:
    """Start an app, by default the run's own app or URL, and wait until it is in front."""

    app: str | None = None  # A package, a bundle id, or the name of a launcher entry such as "Settings".
    restart: bool = True  # Stop it first if it is running.
    arguments: tuple[tuple[str, str | bool | int | float], ...] = ()


@dataclass(frozen=True)
class StopApp:
    """Stop an app, by default the run's own."""

    app: str | None = None


@dataclass(frozen=True)
class KillApp:
    """End an app's process as the system does when memory is short, so that the app keeps its saved state."""

    app: str | None = None


@dataclass(frozen=True)
class ClearState:
    """Forget all that an app, by default the run's own, has stored."""

    app: str | None = None


@dataclass(frozen=True)
class OpenUrl:
    """A web address or a deep link."""

    url: str
    in_browser: bool = False  # Even if the app under test takes such links.


@dataclass(frozen=True)
class SetLocation:
    """Set the position that the device reports."""

    latitude: float
    longitude: float


@dataclass(frozen=True)
class Hover:
    """Move a mouse pointer there."""

    point: Point


@dataclass(frozen=True)
class Pinch:
    """Move two fingers apart, or together, around the centre of `area`."""

    area: Rect
    zoom_in: bool


@dataclass(frozen=True)
class ChooseFile:
    """Tap a control that opens the file chooser, and choose this file in it under the name `name`."""

    point: Point
    path: Path
    name: str


@dataclass(frozen=True)
class SelectAll:
    """Select all the text of the focused field."""


@dataclass(frozen=True)
class Reload:
    """Load the page again."""


@dataclass(frozen=True)
class Rotate:
    """Turn the device. It is turned back when the run ends."""

    orientation: Orientation
    upside_down: bool = False  # Half a turn further.


@dataclass(frozen=True)
class SetOnline:
    """Cut the device's network, or restore it. It is restored when the run ends."""

    online: bool


@dataclass(frozen=True)
class SetClock:
    """Set the time that the app sees, until the run ends."""

    time: datetime


@dataclass(frozen=True)
class SetPermission:
    """Grant the app one permission, or take it away."""

    permission: Permission
    granted: bool


@dataclass(frozen=True)
class SetPermissions:
    """Set an app's permissions in turn, by Maestro's names or Android's. One that the app lacks is passed over."""

    granted: tuple[tuple[str, bool], ...]
    app: str | None = None


@dataclass(frozen=True)
class SetMode:
    """Switch dark mode or airplane mode. It is restored when the run ends."""

    mode: Mode
    on: bool


@dataclass(frozen=True)
class AddMedia:
    """Put a picture or a video in the gallery under the name `name`, until the run ends."""

    path: Path
    name: str


TargetedAction = Tap | DoubleTap | LongPress | Drag
Action = (
    Tap
    | DoubleTap
    | LongPress
    | Swipe
    | Drag
    | Scroll
    | ScrollIntoView
    | PullToRefresh
    | TypeText
    | PressKey
    | DismissKeyboard
    | Launch
    | StopApp
    | KillApp
    | ClearState
    | OpenUrl
    | SetLocation
    | Hover
    | Pinch
    | ChooseFile
    | SelectAll
    | Reload
    | Rotate
    | SetOnline
    | SetClock
    | SetPermission
    | SetPermissions
    | SetMode
    | AddMedia
)
