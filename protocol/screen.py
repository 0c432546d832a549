"""What a device shows. Positions are in the units of `Screen.width` and `Screen.height`, whatever the image's size."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from protocol.screen_source import ScreenSource

Role = Literal[
    "button",
    "link",
    "field",
    "checkbox",
    "radio",
    "switch",
    "select",
    "option",
    "tab",
    "slider",
    "image",
    "heading",
    "text",
    "progress",
    "list",
]
Visibility = Literal["visible", "offscreen", "covered"]
NoticeKind = Literal["toast", "crash", "anr", "exception", "request_failed", "device"]
NOT_DRAWN = "\0"


class Point(NamedTuple):
    """A position on the screen."""

    x: int
    y: int


class Rect(NamedTuple):
    """A box on the screen. Its right and bottom edges are outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return max(0, self.right - self.left)

    @property
    def height(self) -> int:
        return max(0, self.bottom - self.top)

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def centre(self) -> Point:
        return Point((self.left + self.right) // 2, (self.top + self.bottom) // 2)

    def contains(self, point: Point) -> bool:
        return self.left <= point.x < self.right and self.top <= point.y < self.bottom

    def intersection(self, other: "Rect") -> "Rect":
        """The part that both share; its area is 0 if there is none."""
        return Rect(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def relative_to(self, other: "Rect") -> "Rect":
        """Measured from the other's corner."""
        return Rect(self.left - other.left, self.top - other.top, self.right - other.left, self.bottom - other.top)

    def union(self, other: "Rect") -> "Rect":
        return Rect(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )


@dataclass(frozen=True, slots=True)
class Element:
    """One thing to read or touch. What is hidden or transparent is no element at all."""

    index: int  # From 1, in reading order.
    role: Role
    text: str  # What it shows, a line to each piece of text; if it shows none, its description. For a field, its label.
    bounds: Rect
    point: Point | None = None  # Where a touch reaches it now. None if it is covered, off screen or barely peeks in.
    sight: Visibility = "visible"  # "covered" is not drawn where it lies. Behind a translucent scrim it is visible.
    labels: tuple[str, ...] = ()  # Its other names: description, hint, placeholder, title.
    value: str | None = None  # What a field, select or slider holds. A password is one "•" for each character.
    id: str = ""  # The part of a resource id after "/", a test id or a DOM id.
    clickable: bool = False  # It is a control, even if disabled.
    enabled: bool = True
    checked: bool | None = None  # None if it cannot be checked.
    selected: bool = False
    focused: bool = False
    password: bool = False
    scrollable: bool = False
    stale: bool = False  # Left from before the last action, as a toast may be: it proves nothing about that action.
    chrome: bool = False  # Part of the status bar, navigation bar or keyboard, not of the app.
    path: tuple[int, ...] = ()  # Its place in the hierarchy: a longer shared prefix means a closer common ancestor.
    parts: tuple[str, ...] = ()  # What markup divides its text into.
    other_ids: tuple[str, ...] = ()  # The attributes of a web element that Maestro takes for an id.
    css: tuple[str, ...] = ()  # Which of the tracked CSS selectors a web element matches.
    dom_id: str = ""  # It names a web element also when `id` is a test id.
    style: str = ""  # Equal for texts that are set alike, such as the titles of a list. Empty if unknown.
    hint: str = ""  # Helps to work it, as a guess at an icon does. Nobody can read it on screen, so it proves nothing.
    ref: str = ""  # The device's own handle, steady from one observation to the next where the device can manage it.
    own_text: str = ""  # Its text without the links in it, if markup sets that apart: "Milk" in "Milk delete".
    described: bool = False  # `text` is a name that is not drawn, such as an `aria-label` or a content description.
    drawn_text: str = ""  # From a pixel check, if only some of `text` is drawn: it, with NOT_DRAWN for the rest.
    invalid: bool | None = None  # The field's value is refused. None if the device does not say.
    required: bool | None = None
    expanded: bool | None = None  # None if it does not say whether it is open.
    covered_by: str = ""  # What takes a touch in its place, if the device can tell.
    swipe_area: Rect | None = None  # The row or slide around it, if that is larger than it.
    struck: bool = False  # A line is drawn through all of its text, as through an old price.


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that happened, as opposed to something that is on screen. A "device" notice is a remark of ours."""

    kind: NoticeKind
    text: str
    detail: str = ""  # A stack, or the like.
    blames_app: bool = False  # An exception in the app's own scripts, or a 5xx from its own origin, after an action.


@dataclass(frozen=True, slots=True)
class Interruption:
    """Something that shows in place of the app, so that nothing can be proved absent.

    Only "load_failed" blames the app: its server answered with an error page. With any other cause, a step that
    goes wrong on this screen ends in an error.
    """

    reason: str  # A clause: "the browser shows its own error page".
    cause: Literal["load_failed", "unreachable", "unproven"] = "unproven"


@dataclass(frozen=True, slots=True)
class Landmark:
    """A dialog, list or row that the app's markup declares. Its elements are those whose `path` begins with its own."""

    kind: Literal[
        "dialog", "list", "table", "row", "header row", "section", "header", "navigation", "sidebar", "footer"
    ]
    path: tuple[int, ...]
    bounds: Rect
    name: str = ""


@dataclass(frozen=True, slots=True)
class PageChanges:
    """When a page was read, and when it last changed, in seconds by its own clock."""

    read_at: float
    text: tuple[float, ...] = ()
    attributes: tuple[float, ...] = ()

    def since(self, earlier: "PageChanges") -> tuple[float, float]:
        """The earliest and the latest likely moment of a change that lies between two readings."""
        for times in (self.text, self.attributes):
            if between := [time for time in times if time > earlier.read_at]:
                return between[0], between[-1]
        middle = (earlier.read_at + self.read_at) / 2
        return middle, middle


@dataclass(frozen=True, slots=True)
class PageState:
    """What only a web page has. It is not redacted."""

    title: str = ""
    console_errors: tuple[str, ...] = ()  # With uncaught exceptions, for the whole run.
    requests: tuple[tuple[str, str], ...] = ()  # Their methods and URLs, since the last action.
    downloads: tuple[str, ...] = ()  # The names of the files that have arrived since the last action.
    changes: PageChanges | None = field(default=None, compare=False)
    # Those of `requests` that were answered 404 or 405.
    not_found: frozenset[tuple[str, str]] = field(default=frozenset(), compare=False)


# Compares some elements of a screen with its picture, and returns the screen with their `sight` and `text` corrected.
PixelCheck = Callable[["Screen", Sequence[Element]], Awaitable["Screen"]]


@dataclass(frozen=True, slots=True)
class Screen:
    """One observation of a device: its elements, its picture, and what the app is still doing."""

    width: int
    height: int
    elements: tuple[Element, ...]
    image: bytes | None = field(default=None, repr=False)  # JPEG or PNG. None if the window is protected.
    foreground: str = ""  # The page's URL, "package/activity" or a bundle id. Empty if unknown.
    notices: tuple[Notice, ...] = ()  # Each is given once, by the first observation after it happened.
    busy: str = ""  # Why the screen is still loading, if it is: "a progress indicator is showing".
    keyboard: bool = False  # The soft keyboard is up.
    unreadable: str = ""  # Why `elements` is incomplete, if it is. Nothing can then be proved absent.
    away: str = ""  # Why the app is not showing, if it has left unasked. What shows in its place is all chrome.
    loses_emoji: bool = False  # Characters beyond U+FFFF read back as "..".
    regions: tuple[Element, ...] = ()  # Containers and parts of a text, which only an id or CSS can name. Never listed.
    source: "ScreenSource | None" = field(default=None, repr=False, compare=False)  # For an audit's closer look.
    waiting_for_reply: bool = False  # A request that the last action made is unanswered. `busy` names it.
    timer_due: float | None = None  # Seconds until the next of the last action's timers that is too long for `busy`.
    reacting: bool = False  # A timer or frame is to come that a fast machine would run within 1.5 s of the action.
    interruption: Interruption | None = None
    landmarks: tuple[Landmark, ...] = ()
    page: PageState | None = field(default=None, repr=False)
    pixel_check: PixelCheck | None = field(default=None, repr=False, compare=False)  # None if `sight` is certain.

    @property
    def bounds(self) -> Rect:
        return Rect(0, 0, self.width, self.height)

    @property
    def visible(self) -> tuple[Element, ...]:
        """The elements of the app that a person could read now."""
        return tuple(element for element in self.elements if element.sight == "visible" and not element.chrome)
