"""What a step means. `str(command)` spells a command as the plain step that parses back to it.

Commands that come from another tool's file are spelled for people only.
"""

from typing import Annotated, Literal

from pydantic import Field

from protocol.actions import Direction, KeyName
from protocol.comparisons import BrowserCheck, ElementComparison
from protocol.data import Data
from protocol.device_steps import DeviceStep
from protocol.maestro_steps import MaestroAction, MaestroPermissions, MaestroReference
from protocol.selectors import TextFragment
from protocol.targets import Target, quote

DEFAULT_SCROLLS = 20


class LaunchAppStep(Data):
    """`Launch the app`: start an app, by default the run's own."""

    kind: Literal["launch"] = "launch"
    app: str | None = None
    restart: bool = True
    arguments: tuple[tuple[str, str | bool | int | float], ...] = ()
    permissions: MaestroPermissions = ()  # They are set first.

    def __str__(self) -> str:
        return f"Launch the app {quote(self.app)}" if self.app else "Launch the app"


class StopAppStep(Data):
    """`Stop the app`: stop an app, by default the run's own."""

    kind: Literal["quit"] = "quit"
    app: str | None = None

    def __str__(self) -> str:
        return f"Stop the app {quote(self.app)}" if self.app else "Stop the app"


class ClearDataStep(Data):
    """`Clear the app's data`."""

    kind: Literal["clear_data"] = "clear_data"
    app: str | None = None  # Only a Maestro flow can name another.

    def __str__(self) -> str:
        return f"Clear the data of {quote(self.app)}" if self.app else "Clear the app's data"


class OpenUrlStep(Data):
    """`Open …`: go to a web address or a deep link."""

    kind: Literal["open"] = "open"
    url: str
    in_browser: bool = False

    def __str__(self) -> str:
        return f"Open {self.url}"


class SetLocationStep(Data):
    """`Set the location to …`."""

    kind: Literal["locate"] = "locate"
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)

    def __str__(self) -> str:
        return f"Set the location to {self.latitude}, {self.longitude}"


class TapStep(Data):
    """`Tap X`, `Double tap X` or `Long press X`."""

    kind: Literal["touch"] = "touch"
    target: Target
    how: Literal["tap", "double tap", "long press", "hover over"] = "tap"
    times: int = Field(default=1, ge=1, le=1000)
    seconds: float | None = Field(default=None, gt=0, le=60)  # Of a long press.

    def __str__(self) -> str:
        repeats = f" {self.times} times" if self.times > 1 else ""
        duration = f" for {self.seconds:g} seconds" if self.seconds else ""
        return f"{self.how.capitalize()} {self.target}{repeats}{duration}"


class TickStep(Data):
    """`Tick X` or `Untick X`: set a checkbox or a switch."""

    kind: Literal["tick"] = "tick"
    target: Target
    on: bool | None = True  # None flips it.

    def __str__(self) -> str:
        return f"{'Toggle' if self.on is None else 'Tick' if self.on else 'Untick'} {self.target}"


class DragStep(Data):
    """`Drag X to Y`."""

    kind: Literal["drag"] = "drag"
    target: Target
    to: Target
    place: Literal["to", "above", "below"] = "to"

    def __str__(self) -> str:
        return f"Drag {self.target} {self.place} {self.to}"


class SwipeStep(Data):
    """`Swipe left on X`. The direction is the way that the finger moves."""

    kind: Literal["swipe"] = "swipe"
    direction: Direction
    target: Target | None = None

    def __str__(self) -> str:
        return f"Swipe {self.direction}" + (f" on {self.target}" if self.target else "")


class PullToRefreshStep(Data):
    """`Pull to refresh`."""

    kind: Literal["refresh"] = "refresh"

    def __str__(self) -> str:
        return "Pull to refresh"


class TypeStep(Data):
    """`Type "…" into X` replaces a field's text. With no target, it adds to the focused field."""

    kind: Literal["type"] = "type"
    text: str
    target: Target | None = None

    def __str__(self) -> str:
        if self.target and not self.text:
            return f"Clear {self.target}"
        return f"Type {quote(self.text)}" + (f" into {self.target}" if self.target else "")


class SelectStep(Data):
    """`Select "…" in X`: choose an option."""

    kind: Literal["select"] = "select"
    option: str
    target: Target

    def __str__(self) -> str:
        return f"Select {quote(self.option)} in {self.target}"


class HideKeyboardStep(Data):
    """`Hide the keyboard`."""

    kind: Literal["hide_keyboard"] = "hide_keyboard"

    def __str__(self) -> str:
        return "Hide the keyboard"


class PressKeyStep(Data):
    """`Press Enter`, or another key."""

    kind: Literal["press"] = "press"
    key: KeyName
    times: int = Field(default=1, ge=1, le=1000)

    def __str__(self) -> str:
        name = self.key.replace("dpad", "d-pad").replace("_", " ")
        if self.key in ("delete", "search", "menu"):  # A button may have the same name.
            name = f"the {name.capitalize()} key"
        repeats = f" {self.times} times" if self.times > 1 else ""
        return f"Press {name if ' ' in name else name.capitalize()}{repeats}"


class MoveFocusStep(Data):
    """`Move the focus to X`: reach an item with the d-pad."""

    kind: Literal["focus"] = "focus"
    target: Target

    def __str__(self) -> str:
        return f"Move the focus to {self.target}"


class ScrollStep(Data):
    """`Scroll down until X`. The direction is where the content to be shown lies."""

    kind: Literal["scroll"] = "scroll"
    direction: Direction
    within: Target | None = None
    until: Target | None = None
    limit: int = Field(default=DEFAULT_SCROLLS, ge=1, le=1000)
    to_end: bool = False

    def __str__(self) -> str:
        if self.to_end:
            return f"Scroll {self.direction} to the end" + (f" in {self.within}" if self.within else "")
        return (
            f"Scroll {self.direction}"
            + (f" in {self.within}" if self.within else "")
            + (f" until {self.until}" if self.until else "")
            + (f" up to {self.limit} times" if self.limit != DEFAULT_SCROLLS else "")
        )


class WaitForStep(Data):
    """`Wait for X`, or `Wait for X to disappear`."""

    kind: Literal["wait_for"] = "wait_for"
    target: Target
    gone: bool = False

    def __str__(self) -> str:
        return f"Wait for {self.target}" + " to disappear" * self.gone


class PauseStep(Data):
    """`Wait 2 seconds`."""

    kind: Literal["pause"] = "pause"
    seconds: float = Field(ge=0, le=3600)

    def __str__(self) -> str:
        return f"Wait {self.seconds:g} seconds"


class VisibleCheck(Data):
    """`Verify X is visible`."""

    kind: Literal["visible"] = "visible"
    target: Target
    negated: bool = False

    def __str__(self) -> str:
        if isinstance(self.target.selector, TextFragment) and self.target.loose:
            return f"Verify {self.target.loose}"  # This is what a model judges if the words are not on screen.
        return f"Verify {self.target} is {'not ' * self.negated}visible"


class StateCheck(Data):
    """`Verify X is checked`, or in another state."""

    kind: Literal["state"] = "state"
    target: Target
    state: Literal["focused", "checked", "enabled", "selected", "invalid", "required", "expanded"]
    negated: bool = False

    def __str__(self) -> str:
        return f"Verify {self.target} is {'not ' * self.negated}{self.state}"


class ContainsCheck(Data):
    """`Verify X contains "…"`. With no target, it reads the screen."""

    kind: Literal["contains"] = "contains"
    text: str
    target: Target | None = None
    negated: bool = False
    affirmed: bool = False  # `Verify the screen shows "paid"`, which "Not paid" does not.

    def __str__(self) -> str:
        verb = "does not contain" if self.negated else "shows" if self.affirmed else "contains"
        return f"Verify {self.target or 'the screen'} {verb} {quote(self.text)}"


class ToastCheck(Data):
    """`Verify the toast says "…"`."""

    kind: Literal["toast"] = "toast"
    text: str
    whole: bool = True

    def __str__(self) -> str:
        return f"Verify the toast {'says' if self.whole else 'contains'} {quote(self.text)}"


class AccessibilityCheck(Data):
    """`Verify the screen is accessible`."""

    kind: Literal["accessible"] = "accessible"

    def __str__(self) -> str:
        return "Verify the screen is accessible"


class VisualCheck(Data):
    """`Verify X looks like "name"`: compare an element, or with no target the screen, with a baseline."""

    kind: Literal["looks_like"] = "looks_like"
    name: str
    target: Target | None = None
    ignoring: tuple[Target, ...] = ()
    reference: MaestroReference | None = None  # Set by Maestro's `assertScreenshot`.

    def __str__(self) -> str:
        masks = f" ignoring {' and '.join(map(str, self.ignoring))}" if self.ignoring else ""
        return f"Verify {self.target or 'the screen'} looks like {quote(self.name)}{masks}"


class AiAction(Data):
    """An action in free words, for the model."""

    kind: Literal["errand"] = "errand"
    text: str

    def __str__(self) -> str:
        return self.text


class AiCheck(Data):
    """A check in free words, for the model to judge from the hierarchy, the image, or whichever it needs."""

    kind: Literal["claim"] = "claim"
    text: str
    mode: Literal["auto", "tree", "visual"] = "auto"

    def __str__(self) -> str:
        return f"Verify that {self.text}"


class ReloadStep(Data):
    """Load the page again."""

    kind: Literal["reload"] = "reload"

    def __str__(self) -> str:
        return "Reload the page"


class WaitForLoadStep(Data):
    """Wait until the screen is stable."""

    kind: Literal["wait_for_load"] = "wait_for_load"

    def __str__(self) -> str:
        return "Wait for the page to load"


class SetValueStep(Data):
    """Give a field, select, slider or switch a value, in the way that the control on the screen takes it."""

    kind: Literal["set_value"] = "set_value"
    target: Target
    value: str

    def __str__(self) -> str:
        return f"Set {self.target} to {quote(self.value)}"


class UploadStep(Data):
    """Choose one of the run's files. With no target, in the screen's only file field."""

    kind: Literal["upload"] = "upload"
    file: str  # As written, from the journey's folder.
    target: Target | None = None

    def __str__(self) -> str:
        return f"Upload {quote(self.file)}" + (f" to {self.target}" if self.target else "")


class SearchStep(Data):
    """Type into the screen's search field, and press Enter."""

    kind: Literal["search"] = "search"
    text: str

    def __str__(self) -> str:
        return f"Search for {quote(self.text)}"


class SelectAllStep(Data):
    """Select all the text of the focused field."""

    kind: Literal["select_all"] = "select_all"

    def __str__(self) -> str:
        return "Select all text"


class ExpandStep(Data):
    """Open or close an accordion, a tree item or the like, unless it is so already."""

    kind: Literal["expand"] = "expand"
    target: Target
    expanded: bool = True

    def __str__(self) -> str:
        return f"{'Expand' if self.expanded else 'Collapse'} {self.target}"


class AnswerDialogStep(Data):
    """Accept or dismiss the open dialog."""

    kind: Literal["answer_dialog"] = "answer_dialog"
    accept: bool

    def __str__(self) -> str:
        return f"{'Accept' if self.accept else 'Dismiss'} the dialog"


class TapOutsideStep(Data):
    """Tap beside a dialog or another element, where nothing else is."""

    kind: Literal["tap_outside"] = "tap_outside"
    target: Target

    def __str__(self) -> str:
        return f"Tap outside {self.target}"


class PinchStep(Data):
    """Zoom with two fingers."""

    kind: Literal["pinch"] = "pinch"
    zoom_in: bool
    target: Target | None = None

    def __str__(self) -> str:
        return f"Zoom {'in' if self.zoom_in else 'out'}" + (f" on {self.target}" if self.target else "")


class ScreenshotStep(Data):
    """Keep a screenshot, under a name if it has one."""

    kind: Literal["take_screenshot"] = "take_screenshot"
    name: str | None = None

    def __str__(self) -> str:
        return "Take a screenshot" + (f" named {quote(self.name)}" if self.name else "")


class EitherStep(Data):
    """A sentence with two readings, such as `Press Next`. The screen decides. If neither fits, `usual` is meant."""

    kind: Literal["either"] = "either"
    text: str
    usual: "Part"
    other: "Part"

    def __str__(self) -> str:
        return self.text


class CompoundStep(Data):
    """Plain steps that one sentence joins with "and" or "then"."""

    kind: Literal["compound"] = "compound"
    parts: "tuple[Part, ...]"

    def __str__(self) -> str:
        return ", then ".join(map(str, self.parts))


PlainAction = (
    LaunchAppStep
    | StopAppStep
    | ClearDataStep
    | OpenUrlStep
    | ReloadStep
    | SetLocationStep
    | TapStep
    | TapOutsideStep
    | TickStep
    | DragStep
    | SwipeStep
    | PinchStep
    | PullToRefreshStep
    | TypeStep
    | SetValueStep
    | SearchStep
    | UploadStep
    | SelectStep
    | SelectAllStep
    | ExpandStep
    | AnswerDialogStep
    | HideKeyboardStep
    | PressKeyStep
    | MoveFocusStep
    | ScrollStep
    | WaitForStep
    | WaitForLoadStep
    | PauseStep
    | ScreenshotStep
    | DeviceStep
    | EitherStep
    | CompoundStep
    | MaestroAction
)
PlainCheck = VisibleCheck | StateCheck | ContainsCheck | ToastCheck | ElementComparison | BrowserCheck
AuditCheck = AccessibilityCheck | VisualCheck  # Checks too, but they leave findings, so none can be a condition.
Command = PlainAction | PlainCheck | AuditCheck | AiAction | AiCheck
Part = Annotated[PlainAction | PlainCheck, Field(discriminator="kind")]
