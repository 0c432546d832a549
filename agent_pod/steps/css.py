"""Prepares a page for Maestro's `css` selectors, which only the page can match."""

from collections.abc import Iterator

from pydantic import BaseModel

from agent_pod.context.device_session import DeviceSession
from formats.variables import fill
from protocol.errors import DeviceError, Undecided
from protocol.screen_source import HierarchySource, PageChanged
from protocol.selectors import MaestroSelector


def _css_in(part: object) -> Iterator[str]:
    if isinstance(part, MaestroSelector) and part.css:
        yield part.css
    if isinstance(part, BaseModel | tuple):  # A model gives its fields as pairs.
        for inner in part:
            yield from _css_in(inner)


async def track_css(session: DeviceSession, command: BaseModel, timeout: float) -> None:
    """Have the screens from now on say which elements match the command's CSS selectors."""
    selectors = [fill(css, session.variables) for css in _css_in(command)]
    if not selectors:
        return
    if session.info.platform != "web":
        raise DeviceError("Only a web page has CSS selectors.", "Use text: or id:.", cause="unsupported")
    async for screen in session.poll(timeout):
        if screen.source and not isinstance(screen.source, HierarchySource):
            try:
                await screen.source.track_css(selectors)
            except PageChanged:
                continue
            session.invalidate_screen()
            return
    raise Undecided("The page could not be asked about a CSS selector.", "Is a dialog open?")
