"""Touches and keys, sent as a phone's screen and keyboard would send them."""

import asyncio
import base64
import mimetypes
import re
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from agent_pod.devices.browser import keyboard
from agent_pod.devices.browser.cdp import CdpSession, Params
from agent_pod.devices.browser.frames import PageFrame, read_script, value_of
from agent_pod.devices.browser.tab import Tab
from protocol.actions import VECTORS, Direction
from protocol.errors import AppFault, Undecided
from protocol.screen import Point, Rect

LONG_PRESS_SECONDS = 0.8
DRAG_HOLD_SECONDS = 0.35
FOCUS_SECONDS = 3
FOCUS_ATTEMPTS = 100
SWIPE_STEPS = 10
CHOOSER_SECONDS = 3
MAX_KEYED_LENGTH = 24
DRAG_START_SECONDS = 1


def _touch(tab: Tab, phase: str, point: Point | None = None, **more: float) -> asyncio.Future[Params]:
    points = [{"x": point.x, "y": point.y}] if point else []
    return tab.cdp.send("Input.dispatchTouchEvent", {"type": phase, "touchPoints": points, **more})


async def _finger(tab: Tab, phase: str, point: Point | None = None, **more: float) -> None:
    await tab.with_frames(_touch(tab, phase, point, **more))


async def _mouse(tab: Tab, phase: str, point: Point, pressed: bool = False) -> None:
    button = {"button": "left", "buttons": int(phase != "mouseReleased"), "clickCount": int(phase != "mouseMoved")}
    event = {"type": phase, "x": point.x, "y": point.y} | (button if pressed else {})
    await tab.with_frames(tab.cdp.send("Input.dispatchMouseEvent", event))


def _path(start: Point, end: Point) -> list[Point]:
    """The points of a movement, after its start."""
    shares = [step / SWIPE_STEPS for step in range(1, SWIPE_STEPS + 1)] if start != end else []
    return [Point(*(round(a + (b - a) * share) for a, b in zip(start, end, strict=True))) for share in shares]


async def tap(tab: Tab, point: Point) -> None:
    await tab.with_frames(asyncio.gather(_touch(tab, "touchStart", point), _touch(tab, "touchEnd")))


async def hover(tab: Tab, point: Point) -> None:
    await _mouse(tab, "mouseMoved", point)


async def double_tap(tab: Tab, point: Point) -> None:
    """The touches carry their own times, so they make one gesture however busy the machine is."""
    began = time.time()
    for phase, after in (("touchStart", 0), ("touchEnd", 0.02), ("touchStart", 0.12), ("touchEnd", 0.14)):
        await _finger(tab, phase, point if phase == "touchStart" else None, timestamp=began + after)


async def swipe(tab: Tab, start: Point, end: Point, seconds: float, hold: float = 0, settle: float = 0) -> None:
    """With `settle`, the finger stops before it lifts, so nothing is flung."""
    await _finger(tab, "touchStart", start)
    await asyncio.sleep(hold)
    for point in _path(start, end):
        await asyncio.gather(_touch(tab, "touchMove", point), asyncio.sleep(seconds / SWIPE_STEPS))
    await asyncio.sleep(settle)
    await _finger(tab, "touchEnd")


async def drag(tab: Tab, start: Point, end: Point) -> None:
    if not await tab.frame.call("isDraggable", start):
        await swipe(tab, start, end, 0.4, hold=DRAG_HOLD_SECONDS, settle=0.35)  # Lists reorder on a timer.
        return
    await _drag_and_drop(tab, start, end)


async def _drag_and_drop(tab: Tab, start: Point, end: Point) -> None:
    """A phone begins HTML drag and drop on a long press. Desktop Chromium begins it only for a mouse."""
    dragged: asyncio.Queue[Params] = asyncio.Queue()
    tab.cdp.on("Input.dragIntercepted", dragged.put_nowait)
    await tab.cdp.send("Input.setInterceptDrags", {"enabled": True})
    try:
        await _mouse(tab, "mouseMoved", start)
        await _mouse(tab, "mousePressed", start, pressed=True)
        points = _path(start, end)
        while points and dragged.empty():
            await _mouse(tab, "mouseMoved", points.pop(0), pressed=True)
        with suppress(TimeoutError):  # The page may refuse the drag, and follow the mouse itself.
            data = (await asyncio.wait_for(dragged.get(), DRAG_START_SECONDS))["data"]
            first, *rest = points or [end]
            for phase, (x, y) in [("dragEnter", first), *(("dragOver", p) for p in (*rest, end)), ("drop", end)]:
                event = {"type": phase, "x": x, "y": y, "data": data}
                await tab.with_frames(tab.cdp.send("Input.dispatchDragEvent", event))
            return
        await _mouse(tab, "mouseReleased", end, pressed=True)
    finally:
        tab.cdp.off("Input.dragIntercepted", dragged.put_nowait)
        tab.cdp.send("Input.setInterceptDrags", {"enabled": False})


async def pinch(tab: Tab, area: Rect, zoom_in: bool) -> None:
    x, y = area.centre
    spreads = [area.width * (step + 3) // (3 * (SWIPE_STEPS + 3)) for step in range(SWIPE_STEPS + 1)]
    for step, spread in enumerate(spreads if zoom_in else spreads[::-1]):
        fingers = [{"x": x - spread, "y": y, "id": 0}, {"x": x + spread, "y": y, "id": 1}]
        phase = "touchMove" if step else "touchStart"
        await tab.cdp.send("Input.dispatchTouchEvent", {"type": phase, "touchPoints": fingers})
    await _finger(tab, "touchEnd")


async def choose_file(tab: Tab, point: Point, path: Path, name: str) -> None:
    session, node = await _open_file_chooser(tab, point)
    field = (await session.send("DOM.resolveNode", {"backendNodeId": node}))["object"]["objectId"]
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    call = {
        "objectId": field,
        "functionDeclaration": f"function (...file) {{\n{read_script('choose_file')}\nchooseFile(this, ...file) }}",
        "arguments": [{"value": value} for value in (name, kind, base64.b64encode(path.read_bytes()).decode())],
    }
    value_of(await session.send("Runtime.callFunctionOn", call))


async def _open_file_chooser(tab: Tab, point: Point) -> tuple[CdpSession, int]:
    """Tap, and return the session and the node of the input whose chooser that opened."""
    opened: asyncio.Queue[tuple[CdpSession, int]] = asyncio.Queue()

    def on_opened(session: CdpSession, event: Params) -> None:
        if "backendNodeId" in event:  # `showOpenFilePicker` has no input, and no phone has that function.
            opened.put_nowait((session, event["backendNodeId"]))

    sessions = [target.session for target in tab.target.with_descendants() if target.kind != "worker"]
    handlers = {session: partial(on_opened, session) for session in sessions}
    try:
        for session, handler in handlers.items():
            session.on("Page.fileChooserOpened", handler)
            await session.send("Page.setInterceptFileChooserDialog", {"enabled": True})
        await tap(tab, point)
        return await asyncio.wait_for(opened.get(), CHOOSER_SECONDS)
    except TimeoutError:
        raise Undecided("The tap opened no file chooser.", "Name the control that opens it.") from None
    finally:
        for session, handler in handlers.items():
            session.off("Page.fileChooserOpened", handler)
            session.send("Page.setInterceptFileChooserDialog", {"enabled": False})


async def scroll(tab: Tab, direction: Direction, area: Rect) -> None:
    across, down = VECTORS[direction]
    x, y = area.centre
    by_x = across * area.width * 3 // 10
    by_y = down * area.height * 3 // 10
    if not await tab.frame.call("scrollAt", (x, y), (2 * by_x, 2 * by_y)):
        await swipe(tab, Point(x + by_x, y + by_y), Point(x - by_x, y - by_y), 0.15, settle=0.1)


async def pull_to_refresh(tab: Tab, area: Rect) -> None:
    x = area.centre.x
    await swipe(tab, Point(x, area.top + area.height // 4), Point(x, area.top + area.height * 3 // 4), 0.25, settle=0.1)
    if await tab.frame.call("pullReloads"):
        await tab.reload()


async def go_back(tab: Tab, may_close: bool) -> None:
    if await tab.frame.call("leaveFullscreen"):
        return
    if await tab.frame.call("closesOnEscape"):  # Android's Back closes a dialog or a popover first.
        await keyboard.press(tab, "escape")
        return
    history = await tab.cdp.send("Page.getNavigationHistory")
    if place := history["currentIndex"]:
        await tab.cdp.send("Page.navigateToHistoryEntry", {"entryId": history["entries"][place - 1]["id"]})
    elif may_close:
        await tab.close()


async def type_text(tab: Tab, text: str, replace: bool, after_tap: bool) -> None:
    frame, kind = await _focused_field(tab, replace, after_tap)
    if kind == "picked":
        await frame.call("setPicked", text)
    elif kind == "code":
        await _type_code(tab, text, replace)
    elif not text:
        await keyboard.press(tab, "delete")
    elif kind == "split" or _is_number(text):
        for position, character in enumerate(text):
            if position:
                await frame.call("readyForKey")
            await keyboard.type_character(tab, character)
    else:
        for number, line in enumerate(text.split("\n")):
            if number:
                await keyboard.press(tab, "enter")
            if line:
                await keyboard.commit(tab, line)


async def _type_code(tab: Tab, text: str, replace: bool) -> None:
    if replace:
        await keyboard.select_all(tab)
        await keyboard.press(tab, "backspace")  # A bracket would be put around the selection.
    if text:
        await keyboard.commit(tab, text)  # In one piece, since Enter would take a suggestion.


def _is_number(text: str) -> bool:
    """Codes, cards, phone numbers and dates go in key by key, since their fields format them or pass the focus on."""
    return len(text) <= MAX_KEYED_LENGTH and bool(re.fullmatch(r"[0-9 ()+./:-]*[0-9]", text))


async def _focused_field(tab: Tab, replace: bool, after_tap: bool) -> tuple[PageFrame, str]:
    """Wait for a field to have the focus, and ready it. Returns its frame, and "text", "code", "split" or "picked"."""
    for _ in range(FOCUS_ATTEMPTS):
        frame, kind = await tab.frame.call_in_focus("readyField", replace, after_tap)
        if kind:
            return frame, kind
        await asyncio.sleep(FOCUS_SECONDS / FOCUS_ATTEMPTS)
    raise AppFault("Expected the field to take the focus, but it did not.", cause="input_rejected")
