"""The window manager: which windows are on the display at this moment."""

import asyncio
import time
from dataclasses import dataclass

from tests.fakes.phone import system_windows
from tests.fakes.phone.app_page import AppPage
from tests.fakes.phone.views import View, Window, decor, frame

SLOW_KEYBOARD_MS = 1000


@dataclass
class Scene:
    active: Window | None  # The one with input focus. It hides the app's windows behind it from accessibility.
    over: list  # The keyboard and bars, lowest first.
    page: AppPage | None = None  # The page that takes input, if no system window is in its way.
    layer: str = "activity"
    keyboard: bool = False
    pan: int = 0  # How far the app is pushed up to keep its field above the keyboard.
    quiet_ms: float = float("inf")


class Screen:
    def __init__(self, android):
        self._android = android

    async def keyboard_shown(self):
        return (await self.scene()).keyboard

    async def scene(self, views=False):
        """With `views`, an app's window holds its hierarchy, which costs a walk of the page."""
        android = self._android
        task, prompt = android.activities.front, android.activities.prompt
        bars = [] if android.tv else [system_windows.status_bar(android), system_windows.navigation_bar(android)]
        if android.overlay and time.monotonic() < android.overlay[2]:
            bars.insert(0, system_windows.overlay(android, *android.overlay[:2]))
        if not android.awake:
            return Scene(None, [])
        if android.locked:
            return Scene(system_windows.keyguard(android), [])
        if prompt:
            return Scene(system_windows.prompt_window(android, prompt), bars)
        if task.view is None:
            return Scene(system_windows.launcher(android), bars)
        state = await task.view.call("snapshot" if views else "state")
        if state is None:
            if task is android.activities.front and not android.activities.prompt:
                return Scene(None, bars, task.view, quiet_ms=0)  # Between two documents.
            return await self.scene(views)
        scene = Scene(None, bars, task.view, state["layer"], quiet_ms=state["quiet"])
        delay = SLOW_KEYBOARD_MS if "slow_keyboard" in android.faults else 0
        if (asked := state["keyboard"]) and asked["age"] >= delay and "no_keyboard" not in android.faults:
            reach = task.view.bounds[1] + round(asked["reach"] * android.display.scale)
            scene.keyboard, scene.pan = True, max(0, reach - android.display.keyboard[1])
            bars.insert(0, system_windows.keyboard(android))
        if state["address"].startswith("http"):
            task.view.address = state["address"]
        scene.active = self._app_window(task, state, scene.pan)
        return scene

    async def wait_for_idle(self, quiet_ms, seconds):
        deadline = asyncio.get_running_loop().time() + seconds
        while (quiet := (await self.scene()).quiet_ms) < quiet_ms:
            if asyncio.get_running_loop().time() > deadline:
                return False
            await asyncio.sleep((quiet_ms - quiet) / 1000)
        return True

    def _app_window(self, task, state, pan):
        display, page, package = self._android.display, task.view, task.app.package
        top = page.bounds[1]

        def pixels(box):
            left, upper, right, lower = (round(side * display.scale) for side in box)
            return left, max(top, upper + top - pan), right, lower + top - pan

        def convert(found):
            if not found or (bounds := pixels(found.pop("box")))[3] <= top:
                return None
            name, children = found.pop("id", None) or "", found.pop("children", [])
            found.pop("run", None)
            if page.is_web_view:
                name = ""
            elif name and ":id/" not in name and not page.is_browser:  # Web content keeps its bare ids.
                name = f"{package}:id/{name.replace('-', '_')}"
            return View(bounds=bounds, id=name, children=list(map(convert, children)), **found)

        views = list(map(convert, state.get("views", [])))
        bounds = pixels(state["box"]) if state.get("box") else display.bounds
        if state["layer"] == "popup":
            title = "Pop-Up Window" if self._android.api >= 34 else "PopupWindow:5d2f1c8"
            return Window(title, package, frame(bounds, frame(bounds, *views)))
        if state["layer"] == "dialog":
            return Window(task.component, package, decor(bounds, bounds, *views))
        if page.is_browser:
            views.append(system_windows.browser_toolbar(package, (*display.content[:3], top), page.address))
        return Window(task.component, package, decor(bounds, display.content, *views))
