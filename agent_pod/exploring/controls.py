"""Reads the controls of a screen, and gives each an identity that changing data does not alter."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from agent_pod.steps.containers import dialogs_in, members_of
from agent_pod.steps.forms import CHECKABLE
from agent_pod.steps.locator import distinct
from agent_pod.steps.sections import landmark_around
from formats.text import one_line, without_invisible
from protocol.screen import Element, Screen
from protocol.screen_source import ControlMarkup, HierarchySource, PageChanged

MAX_CONTROLS = 400
MAX_NAMELESS = 6  # A form that grows a row with each use must not bring new fields for ever.
MIN_UNMARKED_ROWS = 3  # This many controls that are laid out alike are rows, though no markup says so.
_ID = re.compile(r"\d+|[\w-]*\d[\w-]*\d[\w-]*\d[\w.~-]*")
_SUBMITS = re.compile(
    r"(?i)\b(save|submit|apply|search|add|create|update|go|ok|done|next|continue|confirm|(sign|log) ?(in|up)"
    r"|register|run|find|calculate|convert)\b"
)


def without_numbers(text: str) -> str:
    return re.sub(r"\d+([.,:]\d+)*", "#", text)


def place_of(address: str) -> str:
    """The path and route of a page, without its ids and query. For a phone, the activity."""
    if not address.startswith("http"):
        return address.rpartition("/")[2].rpartition(".")[2]
    parts = urlsplit(address)
    route = f"#{parts.fragment.partition('?')[0]}".rstrip("#!/") if parts.fragment.startswith(("/", "!")) else ""
    return "/".join("*" if _ID.fullmatch(part) else part for part in f"{parts.path or '/'}{route}".split("/"))


@dataclass(frozen=True)
class Control:
    """Something to tap or fill in."""

    element: Element
    markup: ControlMarkup
    key: str  # The same each time that it is seen.
    family: str  # Shared with its like in the other rows of a list. Otherwise its key.
    is_row: bool
    has_button: bool = False  # It is an input of a form that a button submits.

    @property
    def name(self) -> str:
        element = self.element
        name = next(filter(None, (element.text, *element.labels, element.id, element.hint)), "")
        return one_line(without_invisible(name), 60)

    @property
    def description(self) -> str:
        return f'the "{self.name}" {self.element.role}' if self.name else f"a {self.element.role} with no name"

    @property
    def takes_text(self) -> bool:
        return self.element.role == "field" and self.element.hint not in ("read-only", "takes a file")

    @property
    def submits(self) -> bool:
        """Whether using it hands over what a form holds. A field does, by Enter."""
        if self.takes_text or self.markup.submits:
            return True
        return self.element.role == "button" and not self.markup.link and bool(_SUBMITS.search(self.name))

    @property
    def is_input(self) -> bool:
        """Whether it holds a value, as opposed to making something happen."""
        return self.takes_text or self.element.role in (*CHECKABLE, "select")


def dialog_of(screen: Screen) -> Element | None:
    """The dialog in front. A tooltip or a validation bubble that covers one control is none."""
    controls = [element for element in screen.visible if element.clickable and element.enabled]
    covered = sum(element.point is None for element in controls)
    is_declared = any(mark.kind == "dialog" for mark in screen.landmarks)
    is_likely = is_declared or screen.source is None or covered * 3 >= len(controls)
    return next(iter(dialogs_in(screen)), None) if is_likely else None


def _usable_elements(screen: Screen) -> list[Element]:
    dialog = dialog_of(screen)
    in_dialog = {member.index for member in members_of(dialog, screen)} if dialog else set()

    def can_be_reached(element: Element) -> bool:
        if element.point:
            return element.bounds.area * 2 < screen.bounds.area or bool(element.text)  # Not a scrim or a root.
        if screen.page and screen.source is None:  # A dialog or picker of the browser's own covers the page.
            return False
        is_beside_screen = element.bounds.right <= 0 or element.bounds.left >= screen.width
        is_in_row = landmark_around(element, ("row",), screen) is not None
        may_scroll = element.sight == "offscreen" and (is_in_row or not is_beside_screen)
        return may_scroll and (dialog is None or element.index in in_dialog)

    usable = (e for e in screen.elements if e.clickable and e.enabled and not e.chrome and e.role != "list")
    return distinct([element for element in usable if can_be_reached(element)])[:MAX_CONTROLS]


def _row_shapes(elements: Sequence[Element], screen: Screen) -> list[str]:
    """For each element, its place within its row, or "" if it is in no list."""
    rows = {mark.path for mark in screen.landmarks if mark.kind == "row"}

    def shapes(element: Element) -> list[tuple[object, ...]]:
        path = element.path
        return [(element.role, element.style, path[:at], path[at + 1 :]) for at in range(len(path))]

    counts = Counter(shape for element in elements for shape in shapes(element))

    def row_shape(element: Element) -> str:
        path = element.path
        depths = [depth for depth in range(1, len(path) + 1) if path[:depth] in rows]
        if not depths and element.role in ("button", "link"):
            depths = [at + 1 for at, shape in enumerate(shapes(element)) if counts[shape] >= MIN_UNMARKED_ROWS]
        is_form_field = element.role in ("field", "select")
        return f"{element.role} in a row {depths[-1]} {path[depths[-1] :]}" if depths and not is_form_field else ""

    return list(map(row_shape, elements))


def _control(element: Element, markup: ControlMarkup, row_shape: str, place: str, ordinal: int) -> Control:
    name = without_numbers(next(filter(None, (element.text, *element.labels, element.id, element.hint)), ""))
    if element.role in ("field", "select"):  # Its text may be its placeholder only while it is empty.
        name = element.id if element.id and not re.search(r"\d", element.id) else name
        name = name if element.id or element.text or element.labels else f"nameless {min(ordinal, MAX_NAMELESS)}"
    leads_to = place_of(markup.link) if markup.link.startswith("http") and not markup.link.endswith("#") else ""
    if element.role in CHECKABLE and row_shape:  # Its name is its row's data.
        key = f"{place}|{row_shape}|{without_numbers(element.id)}"
    elif leads_to:  # A menu's link is the same on every page.
        is_named = element.text or element.labels or element.id  # The icons of two columns may look alike.
        key = f"link|{name if is_named else row_shape or element.path}|{leads_to}"
    else:
        key = f"{place}|{element.role}|{name or row_shape or element.path}"
    return Control(element, markup, key, row_shape or key, bool(row_shape))


async def read_controls(screen: Screen) -> list[Control]:
    """Return what a person could use on this screen, also by scrolling."""
    elements = _usable_elements(screen)
    markups = [ControlMarkup()] * len(elements)
    if screen.source and not isinstance(screen.source, HierarchySource):
        try:
            markups = await screen.source.markup_of(elements)
        except PageChanged:
            return []  # Without its markup, nothing can be known to be safe.
    shapes = _row_shapes(elements, screen)
    place = place_of(screen.foreground)
    if dialog_of(screen):  # One dialog's OK is not another's.
        place += f"|{without_numbers(heading_of(screen))}"
    shared = [mark.path for mark in screen.landmarks if mark.kind in ("header", "navigation", "footer")]
    # What is in a page's header is the same on every page.
    places = ["" if any(e.path[: len(path)] == path for path in shared) else place for e in elements]
    ordinals = [sum(e.role == one.role and not e.text for e in elements[:at]) for at, one in enumerate(elements)]
    controls = (_control(*parts) for parts in zip(elements, markups, shapes, places, ordinals, strict=True))
    forms = {markup.form for markup in markups if markup.submits} - {""}
    controls = (replace(one, has_button=one.is_input and one.markup.form in forms) for one in controls)
    return [one for one in controls if one.markup.options or not one.markup.input_type.startswith("select")]


def heading_of(screen: Screen) -> str:
    """The words that head the dialog in front, or else the screen."""
    if dialog := dialog_of(screen):
        return one_line(next((element.text for element in members_of(dialog, screen) if element.text), ""), 60)
    headings = [e for e in screen.elements if e.role == "heading" and e.text and e.bounds.right > 0 and not e.chrome]
    if not headings and screen.page is None:  # A phone's title is seldom marked as one.
        headings = [element for element in screen.visible if element.role == "text" and element.text]
    return one_line(headings[0].text, 60) if headings else ""
