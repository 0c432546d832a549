"""The Maestro commands that have no plain step."""

from typing import Literal

from pydantic import Field

from protocol.actions import Direction, Mode
from protocol.data import Data
from protocol.targets import Target, quote

RandomForm = Literal["text", "number", "email", "name", "city", "country", "colour"]
MaestroPermissions = tuple[tuple[str, str], ...]  # Each name with its state, such as ("camera", "allow").
ALLOW_ALL: MaestroPermissions = (("all", "allow"),)


class MaestroPoint(Data):
    """A position, from the top left corner of the screen or of an element."""

    x: float = Field(ge=0)
    y: float = Field(ge=0)
    percent: bool = False

    def __str__(self) -> str:
        return ", ".join(f"{number:g}{'%' * self.percent}" for number in (self.x, self.y))


class MaestroTap(Data):
    """Maestro's `tapOn` and its kin. `place` is within the target if there is one, or else the screen."""

    kind: Literal["touch_at"] = "touch_at"
    target: Target | None = None
    place: MaestroPoint | str | None = None  # A text has variables.
    how: Literal["tap", "double tap", "long press"] = "tap"
    times: int = Field(default=1, ge=1, le=1000)
    gap: float = Field(default=0.1, ge=0, le=3600)
    again_if_unchanged: bool = False

    def __str__(self) -> str:
        words = (self.how.capitalize(), self.target, self.place and f"at {self.place}")
        return " ".join(str(word) for word in words if word) + f" {self.times} times" * (self.times > 1)


class MaestroSwipe(Data):
    """Maestro's `swipe`. `start` is within the target if there is one, and a direction is the finger's."""

    kind: Literal["stroke"] = "stroke"
    target: Target | None = None
    start: MaestroPoint | str | None = None
    end: MaestroPoint | Direction
    seconds: float = Field(default=0.4, gt=0, le=60)

    def __str__(self) -> str:
        if isinstance(self.end, MaestroPoint):
            return f"Swipe from {self.start} to {self.end}"
        return f"Swipe {self.end}" + (f" from {self.target}" if self.target else "")


class MaestroScrollUntilVisible(Data):
    """Maestro's `scrollUntilVisible`. It scrolls until the step's timeout."""

    kind: Literal["seek"] = "seek"
    target: Target
    direction: Direction = "down"
    whole: bool = True
    centred: bool = False

    def __str__(self) -> str:
        return f"Scroll {self.direction} until {self.target}"


class MaestroEraseText(Data):
    """Maestro's `eraseText`."""

    kind: Literal["erase"] = "erase"
    count: int = Field(ge=0, le=10_000)

    def __str__(self) -> str:
        return f"Erase up to {self.count} character{'s' * (self.count != 1)}"


class MaestroInputRandom(Data):
    """Maestro's `inputRandomText` and its kin."""

    kind: Literal["type_random"] = "type_random"
    form: RandomForm
    length: int = Field(default=8, ge=1, le=1000)

    def __str__(self) -> str:
        return f"Type a random {self.form}"


class MaestroWaitForAnimation(Data):
    """Maestro's `waitForAnimationToEnd`. It also passes when its time is up."""

    kind: Literal["settle"] = "settle"

    def __str__(self) -> str:
        return "Wait for animations to end"


class MaestroScreenshot(Data):
    """Maestro's `takeScreenshot`."""

    kind: Literal["snapshot"] = "snapshot"
    name: str
    target: Target | None = None  # What it is cropped to.

    def __str__(self) -> str:
        return f"Take the screenshot {quote(self.name)}"


class MaestroClearKeychain(Data):
    """Maestro's `clearKeychain`."""

    kind: Literal["clear_keychain"] = "clear_keychain"

    def __str__(self) -> str:
        return "Clear the keychain"


class MaestroReference(Data):
    """What `assertScreenshot` compares with, and how closely. The image's path is the check's name."""

    folder: str = ""  # Of the file that names it, from the folder of the flow that is run.
    threshold: str = "95"  # The percentage of pixels that must match.


class MaestroRecording(Data):
    """Maestro's `startRecording`, or with no name its `stopRecording`."""

    kind: Literal["record"] = "record"
    name: str | None = None

    def __str__(self) -> str:
        return "Stop recording" if self.name is None else f"Start the recording {quote(self.name)}"


class MaestroKillApp(Data):
    """Maestro's `killApp`."""

    kind: Literal["kill"] = "kill"
    app: str | None = None

    def __str__(self) -> str:
        return f"Kill the process of {quote(self.app)}" if self.app else "Kill the app's process"


class MaestroSetPermissions(Data):
    """Maestro's `setPermissions`."""

    kind: Literal["set_permissions"] = "set_permissions"
    permissions: MaestroPermissions
    app: str | None = None

    def __str__(self) -> str:
        return "Set the permissions " + ", ".join(f"{name}: {state}" for name, state in self.permissions)


class MaestroSetOrientation(Data):
    """Maestro's `setOrientation`."""

    kind: Literal["set_orientation"] = "set_orientation"
    orientation: str

    def __str__(self) -> str:
        return f"Rotate to {self.orientation}"


class MaestroSetMode(Data):
    """Maestro's `setDarkMode` and `setAirplaneMode`. With `on` unset, the mode is toggled."""

    kind: Literal["set_mode"] = "set_mode"
    mode: Mode
    on: bool | None = None

    def __str__(self) -> str:
        if self.on is None:
            return f"Toggle {self.mode} mode"
        return f"Turn {self.mode} mode {'on' if self.on else 'off'}"


class MaestroAssertDarkMode(Data):
    """Maestro's `assertDarkMode` and `assertLightMode`."""

    kind: Literal["assert_dark_mode"] = "assert_dark_mode"
    dark: bool

    def __str__(self) -> str:
        return f"Verify the device is in {'dark' if self.dark else 'light'} mode"


class MaestroTravel(Data):
    """Maestro's `travel`, and a `setLocation` whose place only the run knows."""

    kind: Literal["travel"] = "travel"
    points: tuple[str, ...] = Field(min_length=1)  # Each is "latitude, longitude".
    speed: float = Field(default=4, gt=0)

    def __str__(self) -> str:
        if len(self.points) == 1:
            return f"Set the location to {self.points[0]}"
        return f"Travel from {self.points[0]} to {self.points[-1]}"


class MaestroAddMedia(Data):
    """Maestro's `addMedia`."""

    kind: Literal["add_media"] = "add_media"
    files: tuple[str, ...]  # From the folder of the flow that is run.

    def __str__(self) -> str:
        return f"Add {', '.join(self.files)} to the gallery"


MaestroDeviceCommand = (
    MaestroKillApp
    | MaestroSetPermissions
    | MaestroSetOrientation
    | MaestroSetMode
    | MaestroAssertDarkMode
    | MaestroTravel
    | MaestroAddMedia
)
MaestroAction = (
    MaestroTap
    | MaestroSwipe
    | MaestroScrollUntilVisible
    | MaestroEraseText
    | MaestroInputRandom
    | MaestroWaitForAnimation
    | MaestroScreenshot
    | MaestroClearKeychain
    | MaestroRecording
    | MaestroDeviceCommand
)
