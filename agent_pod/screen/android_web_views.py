"""Adds the DOM of an app's WebViews to the screen that was parsed from an Android dump."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agent_pod.screen.android import android_windows
from agent_pod.screen.picture import Picture
from agent_pod.screen.tree import ViewNode, ViewWindow
from agent_pod.screen.undrawn import hide_undrawn
from agent_pod.screen.visibility import compute_visibility
from agent_pod.screen.xml_parser import XmlElement, parse_xml
from protocol.screen import Element, Rect, Screen

_MIN_SHARE = 0.9  # Of a WebView in the dump, which Android has clipped, that its page must span.


@dataclass(frozen=True)
class WebPage:
    """What a WebView's DOM shows, in the screen's pixels."""

    bounds: Rect
    elements: tuple[Element, ...]
    regions: tuple[Element, ...]
    loading: bool


def add_pages(screen: Screen, xml: bytes, package: str, pages: Sequence[WebPage]) -> tuple[Screen, bool]:
    """Return the screen with the pages' elements, and whether each WebView of the package had its page."""
    top = parse_xml(xml)
    windows, _ = android_windows(top, (screen.width, screen.height))
    own = {tag.get("bounds") for tag in _web_view_tags(top) if tag.get("package") == package}
    views = [view for window in windows for view in _web_views(window, own)]
    shown = {view: page for view in views if (page := _page_of(view, pages))}
    # Each element is laid into the native tree, which tells whether a dialog, a bar or the keyboard hides it.
    placed = [
        (element, _add_node(view, element))
        for view, page in shown.items()
        for element in (*page.elements, *page.regions)
    ]
    compute_visibility(windows, screen.bounds)
    if screen.image:
        picture = Picture(screen.image, screen.bounds)
        for view in shown:
            hide_undrawn(view, picture)
    elements, regions = list(screen.elements), list(screen.regions)
    for element, node in placed:
        if node.sight == "visible" and not node.hidden:
            _merge(_as_placed(element, node), elements, regions)
    loading = "a WebView is loading" if any(page.loading for page in shown.values()) else ""
    merged = replace(screen, elements=tuple(elements), regions=tuple(regions), busy=screen.busy or loading)
    return merged, all(view in shown for view in views if view.sight == "visible")


def _web_view_tags(tag: XmlElement) -> Iterator[XmlElement]:
    for child in tag.children:
        yield from [child] if child.get("class").endswith("WebView") else _web_view_tags(child)


def _web_views(window: ViewWindow, bounds: set[str]) -> Iterator[ViewNode]:
    """A node keeps no class, so a WebView is the innermost scroller with its bounds that is not web content."""

    def fits(node: ViewNode) -> bool:
        return bool(node.clips) and not node.web and "[{},{}][{},{}]".format(*node.box) in bounds

    for node in filter(fits, window.root.walk()):
        if node.box.area and not node.hidden and not any(fits(inner) for inner in node.walk() if inner is not node):
            yield node


def _page_of(view: ViewNode, pages: Sequence[WebPage]) -> WebPage | None:
    """The smallest page that spans the view. Of two that lie in one place, nothing tells which is on top."""
    spanning = [page for page in pages if page.bounds.intersection(view.box).area >= view.box.area * _MIN_SHARE]
    smallest = [page for page in spanning if page.bounds.area == min(other.bounds.area for other in spanning)]
    return smallest[0] if len(smallest) == 1 else None


def _add_node(view: ViewNode, element: Element) -> ViewNode:
    drawn = element.text if element.index and not element.described and element.value is None else ""
    # It is no control, so that it takes no touch from the others: the page has settled that.
    node = ViewNode(element.bounds, (*view.path, -1, *element.path), "text", drawn, web=True, layer=10**9)
    view.children.append(node)
    return node


def _as_placed(element: Element, node: ViewNode) -> Element:
    point = element.point if node.point == node.box.centre else element.point and node.point
    covered_by = element.covered_by or node.covered_by
    return replace(element, bounds=node.box, path=node.path, point=point, covered_by=covered_by)


def _merge(element: Element, elements: list[Element], regions: list[Element]) -> None:
    """Add an element, or give its names to the one that the accessibility tree has for it."""
    for group in (elements,) if element.index else (elements, regions):
        for at, native in enumerate(group):
            if -1 not in native.path and _is_same(element, native):
                ids = tuple(dict.fromkeys(filter(None, (*native.other_ids, element.id, *element.other_ids))))
                group[at] = replace(native, other_ids=ids, parts=(*native.parts, *element.parts))
                return
    if element.index:
        elements.append(replace(element, index=len(elements) + 1))
    else:
        regions.append(element)


def _is_same(element: Element, native: Element) -> bool:
    if native.chrome or native.sight != "visible" or not element.bounds.intersection(native.bounds).area:
        return False
    if element.role == native.role == "field":
        return native.bounds.contains(element.bounds.centre)
    if element.index and element.text:
        return element.text in (native.text, *native.text.splitlines(), *native.labels)
    return bool(element.id) and element.id == native.id
