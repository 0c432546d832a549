"""Reads a page and the frames in it into one list of elements."""

import asyncio
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from agent_pod.devices.browser.cdp import CdpError
from agent_pod.devices.browser.frames import PageFrame
from agent_pod.devices.browser.tab import Tab
from protocol.screen import Element, Landmark, PageChanges, Point, Rect

Entry = dict[str, Any]
FRAME_SECONDS = 3
HIDDEN_FRAME_SECONDS = 0.5
_FLAGS = ("clickable", "selected", "focused", "password", "scrollable", "stale", "described", "struck")


@dataclass(frozen=True)
class PlacedFrame:
    """A frame, and where it lies in the frame that was read."""

    frame: PageFrame
    left: float = 0
    top: float = 0
    scale: float = 1

    def place(self, coordinates: list[float]) -> list[float]:
        """Convert a point or a box from the frame's own coordinates."""
        origin = (self.left, self.top) * 2
        return [start + value * self.scale for value, start in zip(coordinates, origin, strict=False)]


@dataclass
class PageSnapshot:
    """What one frame and those inside it hold, in that frame's coordinates."""

    viewport: list[float] = field(default_factory=lambda: [0, 0, 0, 0])
    entries: list[Entry] = field(default_factory=list)
    regions: list[Entry] = field(default_factory=list)
    landmarks: list[Entry] = field(default_factory=list)
    title: str = ""
    changes: PageChanges | None = None
    toasts: list[str] = field(default_factory=list)
    frames: dict[str, PlacedFrame] = field(default_factory=dict)  # By the document's name, which begins each ref.
    hidden_frames: list[PageFrame] = field(default_factory=list)  # They are not read, but may work for the page.
    picker: tuple[PageFrame, list[Entry]] | None = None
    version: str = ""
    busy: str = ""
    timer_due: float | None = None
    reacting: bool = False
    got_message: bool = False  # Another window has sent it one since the last action.
    loading: bool = False  # Its document or its styles have not all come.
    unreadable: str = ""
    animated: bool = False  # Its picture can change while its elements do not.

    def frame_of(self, ref: str) -> PlacedFrame | None:
        return self.frames.get(ref.lstrip("#").partition(".")[0])

    def add_work(self, other: "PageSnapshot") -> None:
        self.reacting |= other.reacting
        self.busy = self.busy or other.busy
        self.timer_due = min((due for due in (self.timer_due, other.timer_due) if due is not None), default=None)

    def _rect(self, edges: list[float]) -> Rect:
        left, top = self.viewport[:2]
        return Rect(round(edges[0] - left), round(edges[1] - top), round(edges[2] - left), round(edges[3] - top))

    def placed_landmarks(self) -> tuple[Landmark, ...]:
        return tuple(Landmark(e["kind"], tuple(e["path"]), self._rect(e["bounds"]), e["name"]) for e in self.landmarks)

    def elements(self, entries: list[Entry], built: Iterable[tuple[Entry, Element]] = ()) -> tuple[Element, ...]:
        """`built` has the elements of an earlier reading, which may share entries with this one."""
        left, top = self.viewport[:2]
        earlier = {id(entry): element for entry, element in built}

        def element(index: int, entry: Entry) -> Element:
            if same := earlier.get(id(entry)):
                return same if same.index == index else replace(same, index=index)
            flags: dict[str, Any] = {flag: bool(entry.get(flag)) for flag in _FLAGS}
            point = entry.get("point")
            swipe_area = entry.get("swipeArea") if point else None
            return Element(
                index=index,
                role=entry["role"],
                text=entry["text"],
                bounds=self._rect(entry["bounds"]),
                point=point and Point(round(point[0] - left), round(point[1] - top)),
                sight=entry["sight"],
                labels=tuple(entry.get("labels", ())),
                value=entry.get("value"),
                id=entry.get("id", ""),
                enabled=entry.get("enabled", True),
                checked=entry.get("checked"),
                invalid=entry.get("invalid"),
                required=entry.get("required"),
                expanded=entry.get("expanded"),
                parts=tuple(entry.get("parts", ())),
                own_text=entry.get("ownText", ""),
                other_ids=tuple(entry.get("ids", ())),
                css=tuple(entry.get("css", ())),
                dom_id=entry.get("domId", ""),
                hint=entry.get("hint", ""),
                style=entry.get("style", ""),
                path=tuple(entry["path"]),
                ref=entry.get("ref", ""),
                covered_by=entry.get("coveredBy", ""),
                swipe_area=self._rect(swipe_area) if swipe_area else None,
                **flags,
            )

        return tuple(element(index, entry) for index, entry in enumerate(entries, 1))


def parse_answer(answer: str) -> Any:
    """Parse the script's JSON. A page that cuts an emoji in half leaves a lone surrogate, which no file can hold."""
    data = json.loads(answer)
    if "\\ud" in answer:
        data = json.loads(json.dumps(data, ensure_ascii=False).encode("utf-8", "replace"))
    return data


async def read_frame(frame: PageFrame, view: list[float] | None = None) -> PageSnapshot:
    """Read a frame now. `view` is the part of it that the page around it shows."""
    name, known = frame.last_reading
    return await _snapshot_of(frame, await frame.call("read", view, name), known)


async def read_with_screenshot(tab: Tab) -> tuple[PageSnapshot, bytes]:
    """Read and photograph the next frame that the page draws. The two agree unless its version has changed since."""
    name, known = tab.frame.last_reading
    asked = asyncio.create_task(tab.frame.call("readNextFrame", name))

    async def read() -> PageSnapshot:
        return await _snapshot_of(tab.frame, await asked, known)

    async def photograph() -> bytes:
        await tab.frame.call("version")  # On a busy page the frame would overtake the call that waits for it.
        image = await tab.screenshot()
        while not asked.done():  # A page that may run no script is told of no frame.
            await tab.frame.call("readNow")
        return image

    return await asyncio.gather(read(), photograph())


async def _snapshot_of(frame: PageFrame, answer: str, known: list[Entry]) -> PageSnapshot:
    """In the answer, a number stands for the entry at that place of `known`."""
    data = parse_answer(answer)
    if data.get("errorPage"):
        return PageSnapshot(unreadable="the page could not be loaded")
    snapshot = replace(
        _work_of(data),
        viewport=data["viewport"],
        regions=data["regions"],
        landmarks=data.get("landmarks", []),
        title=data.get("title", ""),
        changes=(times := data.get("changes"))
        and PageChanges(times["readAt"], tuple(times["text"]), tuple(times["attributes"])),
        toasts=data["toasts"],
        frames={data["version"].partition(".")[0]: PlacedFrame(frame)},
        picker=data["picker"] and (frame, data["picker"]["options"]),
        version=data["version"],
        busy="the page is loading" if data["loading"] else data["busy"],
        loading=data["loading"],
        unreadable="the page has too many elements" if data["cut"] else "",
        animated=data["animated"],
    )
    entries = [known[entry] if isinstance(entry, int) else entry for entry in data["elements"]]
    frame.last_reading = data.get("name", ""), entries
    for entry in entries:
        if entry["role"] == "frame":
            await _add_frame(snapshot, frame, entry)
        else:
            snapshot.entries.append(entry)
    await asyncio.gather(*(_add_hidden_frame(snapshot, frame, ref) for ref in data.get("hiddenFrames", ())))
    return snapshot


def _work_of(data: Entry) -> PageSnapshot:
    """A snapshot with only the frame's pending work."""
    return PageSnapshot(
        busy=data["busy"],
        timer_due=data.get("timerDue"),
        reacting=bool(data.get("reacting")),
        got_message=bool(data.get("gotMessage")),
    )


async def _add_hidden_frame(snapshot: PageSnapshot, parent: PageFrame, ref: str) -> None:
    try:
        async with asyncio.timeout(HIDDEN_FRAME_SECONDS):
            if child := await parent.child(ref):
                snapshot.hidden_frames.append(child)
                if (work := _work_of(await child.call("pendingWork"))).got_message:
                    snapshot.add_work(work)
    except (TimeoutError, CdpError):
        parent.forget_child(ref)


async def _add_frame(snapshot: PageSnapshot, parent: PageFrame, box: Entry) -> None:
    """Add a frame's elements in its place, as far as the page around it lets them show."""
    view = box["view"]
    in_view = view[2] > view[0] and view[3] > view[1]
    if (box["lazy"] and not in_view) or (child := await parent.child(box["ref"])) is None:
        return
    placed = PlacedFrame(child, box["origin"][0], box["origin"][1], box["scale"])
    own_view = [(edge - start) / placed.scale for edge, start in zip(view, box["origin"] * 2, strict=True)]
    try:
        async with asyncio.timeout(FRAME_SECONDS):
            inner = await read_frame(child, own_view)
    except (TimeoutError, CdpError):
        parent.forget_child(box["ref"])
        inner = PageSnapshot(unreadable="a frame in the page did not answer")
    for entry in inner.entries + inner.regions + inner.landmarks:
        for key in ("bounds", "point", "swipeArea"):
            if entry.get(key):
                entry[key] = placed.place(entry[key])
        entry["path"] = box["path"] + entry["path"]
    seen = [entry for entry in inner.entries + inner.regions if entry["sight"] == "visible"]
    places = [e.get("point") or [sum(e["bounds"][0::2]) / 2, sum(e["bounds"][1::2]) / 2] for e in seen]
    for entry, cover in zip(seen, await parent.call("frameCover", box["ref"], places), strict=True):
        if cover:
            entry["point"] = None
            entry["sight"] = "visible" if cover == 1 else "covered"
    snapshot.entries += inner.entries
    snapshot.regions += inner.regions
    snapshot.landmarks += inner.landmarks
    snapshot.toasts += inner.toasts
    for name, nested in inner.frames.items():
        left, top = placed.place([nested.left, nested.top])
        snapshot.frames[name] = PlacedFrame(nested.frame, left, top, nested.scale * placed.scale)
    snapshot.picker = snapshot.picker or inner.picker
    snapshot.hidden_frames += inner.hidden_frames
    if in_view or inner.got_message:
        snapshot.add_work(inner)
    if in_view:
        snapshot.loading |= inner.loading
        snapshot.unreadable = snapshot.unreadable or inner.unreadable
