"""A tab as an audit sees it. Scripts run in a world of their own, which shares the page's DOM and nothing else."""

import base64
import hashlib
import json
from collections.abc import Coroutine, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from agent_pod.devices.browser.cdp import CdpError, CdpSession
from agent_pod.devices.browser.frames import WORLD_NAME, Target
from agent_pod.devices.browser.snapshot import PageSnapshot
from agent_pod.devices.browser.tab import JPEG_QUALITY, Tab
from agent_pod.devices.browser.tabs import DialogOpened, Tabs
from protocol.errors import BadInput, Undecided
from protocol.screen import Element, Rect
from protocol.screen_source import ControlMarkup, FrameResult, PageChanged

ANSWER_SECONDS = 90
MAX_PART_HEIGHT = 12_000
# An animation changes no attribute, so the page's observers see nothing, and no policy on styles applies.
_HIDE_CARET = """{
  let field = document.activeElement;
  while (field?.shadowRoot?.activeElement) field = field.shadowRoot.activeElement;
  globalThis.showCaret = Animation.prototype.cancel.bind(
    field?.animate({ caretColor: ["transparent", "transparent"] }, 60000) ?? new Animation());
}"""
_EXTENT = """[visualViewport.pageLeft, visualViewport.pageTop,
  document.documentElement.scrollWidth, document.documentElement.scrollHeight].map(Math.round)"""

T = TypeVar("T")


@dataclass(frozen=True)
class _World:
    session: CdpSession
    context: int
    frame: Rect | None

    async def evaluate(self, expression: str) -> Any:
        options = {"expression": expression, "contextId": self.context, "returnByValue": True, "awaitPromise": True}
        answer = await self.session.send("Runtime.evaluate", options)
        if failure := answer.get("exceptionDetails"):
            why = failure.get("exception", {}).get("description", failure["text"]).splitlines()[0]
            raise Undecided(f"The page could not be inspected: {why}")
        return answer["result"].get("value")


def _descendants(tree: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for child in tree.get("childFrames", ()):
        yield child["frame"]
        yield from _descendants(child)


async def _world(session: CdpSession, frame: dict[str, Any], place: Rect | None) -> _World:
    made = await session.send("Page.createIsolatedWorld", {"frameId": frame["id"], "worldName": "tapproof"})
    return _World(session, made["executionContextId"], place)


async def _worlds_in(target: Target, place: Rect | None) -> list[_World]:
    """The worlds of a target's frames. Its session reaches only those of its own process."""
    session = target.session
    tree = (await session.send("Page.getFrameTree"))["frameTree"]
    if place and tree["frame"].get("unreachableUrl"):
        return []
    worlds = [await _world(session, tree["frame"], place)]
    for frame in _descendants(tree):
        with suppress(CdpError):
            if (box := await _frame_box(session, frame["id"], place)) and not frame.get("unreachableUrl"):
                worlds.append(await _world(session, frame, box))
    for child in [child for child in target.children.values() if child.kind == "iframe"]:
        with suppress(CdpError):
            if box := await _frame_box(session, child.id, place):
                worlds += await _worlds_in(child, box)
    return worlds


async def _frame_box(session: CdpSession, frame_id: str, around: Rect | None) -> Rect | None:
    """Where a frame lies on the screen, unless it is tiny. It raises for a frame that is not drawn."""
    owner = await session.send("DOM.getFrameOwner", {"frameId": frame_id})
    quad = (await session.send("DOM.getBoxModel", {"backendNodeId": owner["backendNodeId"]}))["model"]["content"]
    origin = (around[:2] if around else (0, 0)) * 2
    box = Rect(*(round(edge + start) for edge, start in zip(quad[:2] + quad[4:6], origin, strict=True)))
    return box if min(box.width, box.height) > 2 else None


@dataclass(frozen=True)
class InspectedTab:
    """The `PageSource` of a tab."""

    tabs: Tabs
    tab: Tab
    snapshot: PageSnapshot

    async def ask(self, library: str, expression: str) -> Sequence[FrameResult]:
        return await self._guarded(self._ask(library, expression))

    async def box_of(self, element: Element, named: str | None) -> Rect:
        box = await self._guarded(self.tab.frame.call("boxOf", element.ref, named))
        return Rect(*map(round, box)) if box and Rect(*box).area else element.bounds  # Such as one in a frame.

    async def markup_of(self, elements: Sequence[Element]) -> list[ControlMarkup]:
        found: dict[str, Any] = {}
        for placed in self.snapshot.frames.values():
            if refs := [element.ref for element in elements if self.snapshot.frame_of(element.ref) is placed]:
                found |= await self._guarded(placed.frame.call("markupOf", refs))
        return [ControlMarkup(**found.get(element.ref, {})) for element in elements]

    async def track_css(self, selectors: Sequence[str]) -> None:
        for selector in selectors:
            if not await self._guarded(self.tab.frame.call("isCss", selector)):
                raise BadInput(f"{selector!r} is not a CSS selector.")
            await self._guarded(self.tabs.context.add_script(f"tapproof.trackCss({json.dumps(selector)})", WORLD_NAME))

    async def photograph(self) -> bytes:
        return await self._guarded(self._photograph())

    async def photograph_part(self, place: Rect) -> tuple[bytes, Rect] | None:
        return await self._guarded(self._photograph_part(place))

    async def _guarded(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            return await self.tabs.unless_dialog(work, ANSWER_SECONDS)
        except (CdpError, DialogOpened):
            raise PageChanged from None  # If the browser has died, the next observation says so.
        except TimeoutError:
            raise Undecided(f"The page could not be inspected in {ANSWER_SECONDS} s.") from None

    async def _ask(self, library: str, expression: str) -> list[FrameResult]:
        answers = []
        mark = hashlib.sha256(library.encode()).hexdigest()
        for world in await _worlds_in(self.tab.target, None):
            if not await world.evaluate(f"globalThis.library === '{mark}'"):
                await world.evaluate(f"{library}\nglobalThis.library = '{mark}'")
            answers.append(FrameResult(await world.evaluate(expression), world.frame))
        return answers

    async def _photograph(self) -> bytes:
        worlds = await _worlds_in(self.tab.target, None)
        for world in worlds:
            await world.evaluate(_HIDE_CARET)
        image = await self.tab.screenshot(lossless=True)
        for world in worlds:
            await world.evaluate("showCaret()")
        return image

    async def _photograph_part(self, place: Rect) -> tuple[bytes, Rect] | None:
        """Scrolling there could load more of a list, or mark terms as read. This only tells the page of a resize."""
        x, y, width, height = await (await _world(self.tab.cdp, {"id": self.tab.target.id}, None)).evaluate(_EXTENT)
        part = Rect(-x, place.top, width - x, min(place.bottom, place.top + MAX_PART_HEIGHT))
        if not (part := part.intersection(Rect(-x, -y, width - x, height - y))).area:
            return None
        one_to_one = 1 / self.tabs.profile.density  # A pixel for each CSS pixel.
        clip = {"x": 0, "y": part.top + y, "width": part.width, "height": part.height, "scale": one_to_one}
        options = {"format": "jpeg", "quality": JPEG_QUALITY, "clip": clip, "captureBeyondViewport": True}
        return base64.b64decode((await self.tab.cdp.send("Page.captureScreenshot", options))["data"]), part
