"""Calls our script in a frame of the page. It runs in an isolated world, which the page's scripts cannot alter."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from agent_pod.devices.browser.cdp import CdpError, CdpSession, Params

WORLD_NAME = "tapproof-reader"
# The parts share one scope, and the last one starts them.
_PARTS = (
    *("dom", "page_state", "hit_target", "toasts", "visibility", "code_editors", "controls", "hints", "generated_text"),
    *("landmarks", "reuse", "traversal", "text", "pixel_check", "snapshot", "actions", "api"),
)
_MAIN_WORLD_PARTS = ("originals", "nodes", "reaction", "timers", "calls", "sockets", "console", "phone", "api")
_NOT_LOADED = "tapproof is not defined"


def read_script(part: str, folder: str = "page") -> str:
    return (files(__package__) / folder / f"{part}.js").read_text(encoding="utf-8")


@cache
def reader_script() -> str:
    """The script that reads the page, for the isolated world."""
    return "(() => {\nif (globalThis.tapproof?.read) return;\n" + "\n".join(map(read_script, _PARTS)) + "\n})();"


@cache
def passive_reader_script() -> str:
    """The same for a page that we do not drive. It listens to nothing, so each reading starts from nothing."""
    parts = "\n".join(map(read_script, _PARTS[:-1]))
    return f"""(() => {{
const start = () => {{
{parts}
givePicker = watchRoot = () => {{}};
return {{ readOnce: read, frameCover, node: (ref) => byRef.get(ref) }};
}};
globalThis.tapproof = {{ read: (view) => Object.assign(tapproof, start()).readOnce(view) }};
}})();"""


@cache
def main_world_script() -> str:
    """The script that watches timers, listeners and shadow roots, for the page's own world."""
    return "(() => {\n" + "\n".join(read_script(part, "main_world") for part in _MAIN_WORLD_PARTS) + "\n})();"


def value_of(answer: Params) -> Params:
    """The result of an evaluation. What the script threw is raised."""
    if failure := answer.get("exceptionDetails"):
        raise CdpError(failure.get("exception", {}).get("description") or failure["text"])
    return dict(answer["result"])


@dataclass(eq=False)
class Target:
    """A tab, a frame in a process of its own, or a worker. A frame's id is also its target's."""

    id: str
    kind: str
    session: CdpSession
    parent: "Target | None" = None
    children: dict[str, "Target"] = field(default_factory=dict)

    def with_descendants(self) -> Iterator["Target"]:
        yield self
        for child in self.children.values():
            yield from child.with_descendants()


class PageFrame:
    """One frame of a tab. A frame from another site may run in its own process, and then has its own session."""

    def __init__(
        self, tab: Target, frame_id: str, parent: "PageFrame | None" = None, script: Callable[[], str] = reader_script
    ) -> None:
        self._script = script
        self.tab = tab
        self.parent = parent
        self._session: CdpSession = tab.session
        self._id = frame_id
        self.last_reading: tuple[str, list[Params]] = "", []  # Its name and its entries: see page/reuse.js.
        self._context: int | None = None
        self._children: dict[str, PageFrame] = {}  # By the ref of their <iframe>.

    def note_navigation(self, frame_id: str) -> None:
        if frame_id == self._id:
            self._context = None
            self._children = {}
        for child in self._children.values():
            child.note_navigation(frame_id)

    async def call(self, function: str, *arguments: object) -> Any:
        """Call a function of page/api.js. Calls reach the page in order with the session's other commands."""
        return (await self._evaluate(f"tapproof.{function}(...{json.dumps(arguments)})", by_value=True)).get("value")

    def tell(self, function: str) -> None:
        """Call a function with no wait. It runs before any later call, unless its document has gone."""
        if self._context is not None:
            self._session.send("Runtime.evaluate", {"expression": f"tapproof.{function}()", "contextId": self._context})

    async def call_in_focus(self, function: str, *arguments: object) -> tuple["PageFrame", Any]:
        """Call a function in the frame that has the focus, and return that frame with the result."""
        answer = await self.call("inFocus", function, arguments)
        child = await self.child(answer["frame"]) if "frame" in answer else None
        return await child.call_in_focus(function, *arguments) if child else (self, answer.get("value"))

    async def child(self, ref: str) -> "PageFrame | None":
        """The frame inside the <iframe> with this ref, if it has one."""
        if ref not in self._children:
            handle = await self._evaluate(f"tapproof.node({json.dumps(ref)})", by_value=False)
            if "objectId" not in handle:
                return None
            node = (await self._session.send("DOM.describeNode", {"objectId": handle["objectId"]}))["node"]
            self._session.send("Runtime.releaseObject", {"objectId": handle["objectId"]})
            if "frameId" not in node:
                return None
            self._children[ref] = PageFrame(self.tab, node["frameId"], self, self._script)
        return self._children[ref]

    def forget_child(self, ref: str) -> None:
        """An <iframe> that is moved in the DOM gets a new frame."""
        self._children.pop(ref, None)

    async def _evaluate(self, expression: str, *, by_value: bool) -> dict[str, Any]:
        if self._context is not None:
            try:
                return await self._send(expression, by_value)
            except CdpError as error:
                # Only a call that never began may be repeated.
                never_began = "Cannot find context" in str(error) or _NOT_LOADED in str(error)
                if not never_began and not (self.parent and "closed" in str(error)):
                    raise
        await self._enter_world()
        try:
            return await self._send(expression, by_value)
        except CdpError as error:
            if _NOT_LOADED not in str(error):
                raise
        await self._send(self._script(), by_value=True)  # A frame's first, empty document starts no script.
        return await self._send(expression, by_value)

    async def _send(self, expression: str, by_value: bool) -> dict[str, Any]:
        options = {"expression": expression, "contextId": self._context, "returnByValue": by_value}
        answer = await self._session.send("Runtime.evaluate", options | {"awaitPromise": True})
        return value_of(answer)

    async def _enter_world(self) -> None:
        if self.parent:
            own = next((target for target in self.tab.with_descendants() if target.id == self._id), None)
            session = own.session if own else self.parent._session
            if own and session is not self._session:
                session.on("Page.frameNavigated", lambda event: self.note_navigation(event["frame"]["id"]))
            self._session = session
        made = await self._session.send("Page.createIsolatedWorld", {"frameId": self._id, "worldName": WORLD_NAME})
        self._context = made["executionContextId"]
