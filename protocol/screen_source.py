"""What a screen was read from. An audit needs more than its elements, and nothing is fetched until one asks."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from protocol.screen import Element, Rect


@dataclass(frozen=True, slots=True)
class HierarchySource:
    """The hierarchy behind an Android screen. It is not redacted."""

    xml: bytes = field(repr=False)
    dpi: Callable[[], Awaitable[int]]
    photograph: Callable[[], Awaitable[bytes | None]]  # The screen now, without loss.
    keyboard: Rect | None = None  # Where it is, if the dump leaves it out.
    foreign: bool = False  # Another app is in front of the one under test.


@dataclass(frozen=True)
class FrameResult:
    """The result of a script in one frame of a page."""

    value: Any
    frame: Rect | None = None  # Where the frame's content is on the screen. None for the page itself.


@dataclass(frozen=True)
class ControlMarkup:
    """What a web page's markup says that a control does. It is not redacted."""

    link: str = ""  # The whole address that it opens.
    input_type: str = ""  # Of a field: "email", "number", "textarea" and so on.
    max_length: int | None = None
    options: Sequence[str] = ()  # The first ones of a select.
    form: str = ""  # Equal for the controls of one form, also when the page is loaded again.
    submits: bool = False  # A tap on it submits that form.
    form_words: str = ""  # The form's address, and the label of the button that Enter would press.


class PageChanged(Exception):
    """The page went away, or opened a dialog, before it could answer."""


class PageSource(Protocol):
    """The page behind a browser's screen. Its methods raise `PageChanged`."""

    async def ask(self, library: str, expression: str) -> Sequence[FrameResult]:
        """Evaluated in every frame, where the page's scripts and policies cannot reach. `library` is loaded once."""

    async def box_of(self, element: Element, named: str | None) -> Rect:
        """All of it, with its padding and what is off the screen. `named` is the id that it was found by, if any."""

    async def markup_of(self, elements: Sequence[Element]) -> list[ControlMarkup]:
        """One for each of these elements of the latest screen."""

    async def track_css(self, selectors: Sequence[str]) -> None:
        """Have the elements of later screens list, in `css`, which of these they match."""

    async def photograph(self) -> bytes:
        """The screen now, without loss and without a caret."""

    async def photograph_part(self, place: Rect) -> tuple[bytes, Rect] | None:
        """A place that may be off the screen, and how much of it the page holds."""


ScreenSource = HierarchySource | PageSource
