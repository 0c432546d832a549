"""A `Device` and its host that run Python apps in the test's own process, with no browser.

    url = memory_host.add(Counter)
    result = await finish(make_memory_runner(), spec_of(url, 'Tap "More"'))

It reports itself as a web device, and it passes the same contract suite as the real ones.
"""

import asyncio
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from protocol import actions
from protocol.device import DeviceInfo, DrainedLogs, LiveFrame
from protocol.errors import DeviceError
from protocol.screen import Screen
from tests.fakes.memory.layout import SCREEN, draw, elements_of, lay_out
from tests.fakes.memory.widgets import Button, Checkbox, Field, Option, Select, Spinner, static_app

ORIGIN = "http://127.0.0.1:9"  # Nothing ever connects to it.
BLANK_URL = "about:blank"
LATENCY_SECONDS = 0.002  # Other tasks get a turn during each call, as they do with a real device.
FRAME_SECONDS = 0.02


class MemoryHost:
    """Holds the apps, each at an address of its own, and gives each run a clean device."""

    def __init__(self):
        self.opened = []  # Each address that a device has opened.
        self._apps = {}

    def add(self, app_class):
        """Return a new address that shows this app."""
        path = f"/app{len(self._apps) + 1}"
        self._apps[path] = app_class
        return ORIGIN + path

    def page(self, *widgets):
        """Return a new address that always shows these widgets."""
        return self.add(static_app(*widgets))

    def start_app(self, url, storage):
        app_class = self._apps.get(urlsplit(url).path)
        if app_class is None:
            raise DeviceError(f"Could not open {url}: no app is there.", cause="unreachable")
        self.opened.append(url)
        return app_class(storage)

    @asynccontextmanager
    async def prepare(self, setup):
        await asyncio.sleep(LATENCY_SECONDS)
        yield MemoryDevice(self, setup.url)

    async def aclose(self):
        pass


class MemoryDevice:
    """Shows one app at a time, and hands touches and keys to its widgets."""

    info = DeviceInfo("web", "In-memory device", sees_pending_work=True)

    def __init__(self, host, start_url):
        self._host = host
        self._start_url = start_url
        self._storage = {}
        self._history = []
        self.unseen_actions = []  # Those that no widget reacts to.
        self._notices = []
        self._show(None)

    async def observe(self):
        await asyncio.sleep(LATENCY_SECONDS)
        return self._screen(self._take_notices())

    async def perform(self, action):
        await asyncio.sleep(LATENCY_SECONDS)
        self._carry_out(action)
        if self._app.next_url:
            self._open(self._app.next_url)

    async def drain(self):
        return DrainedLogs(self._take_notices())

    async def watch(self):
        shown = None
        while True:
            screen = self._screen()
            if screen.image != shown:
                shown = screen.image
                yield LiveFrame(shown, screen.width, screen.height)
            await asyncio.sleep(FRAME_SECONDS)

    def _take_notices(self):
        notices = tuple(self._notices)
        self._notices.clear()
        return notices

    def _placed(self):
        if self._open_select:
            return lay_out(map(Option, self._open_select.options), 0)
        return lay_out(self._app.render(), self._scrolled)

    def _screen(self, notices=()):
        placed = self._placed()
        elements = elements_of(placed, self._app.values, self._focus)
        patches = tuple((one.bounds, one.widget.colour) for one in placed if one.widget.colour)
        loading = any(isinstance(one.widget, Spinner) for one in placed)
        return Screen(
            width=SCREEN.width,
            height=SCREEN.height,
            elements=elements,
            image=draw(patches, elements),
            foreground=self._url,
            notices=notices,
            busy="a progress indicator is showing" if loading else "",
        )

    def _carry_out(self, action):
        match action:
            case actions.Tap(point):
                self._tap(self._widget_at(point))
            case actions.DoubleTap(point):
                _call(self._widget_at(point), "on_double_tap")
            case actions.LongPress(point):
                _call(self._widget_at(point), "on_long_press")
            case actions.Swipe(start, end) if abs(end.x - start.x) > abs(end.y - start.y):
                _call(self._widget_at(start), "on_swipe", "left" if end.x < start.x else "right")
            case actions.Swipe(start, end):
                self._scroll(start.y - end.y)
            case actions.Drag(start, end):
                if dragged := self._widget_at(start):
                    _call(self._widget_at(end), "on_drop", dragged.text)
            case actions.Scroll(direction, area):
                self._scroll(actions.VECTORS[direction][1] * area.height // 2)
            case actions.ScrollIntoView(element):
                self._scroll(element.bounds.centre.y - SCREEN.centre.y)
            case actions.TypeText(text, replace):
                self._edit(lambda held: text if replace else held + text)
            case actions.PressKey(key):
                self._press(key)
            case actions.DismissKeyboard():
                self._focus = None
            case actions.Launch(app=None, restart=restart):
                if self._start_url and (restart or self._url == BLANK_URL):
                    self._open(self._start_url)
            case actions.OpenUrl(url):
                self._open(url)
            case actions.Reload():
                self._show(None if self._url == BLANK_URL else self._url)
            case actions.Hover() | actions.Pinch() | actions.SelectAll() | actions.ChooseFile():
                self.unseen_actions.append(action)
            case actions.Rotate() | actions.SetOnline() | actions.SetClock() | actions.SetPermission():
                self.unseen_actions.append(action)
            case actions.SetPermissions():
                pass
            case actions.StopApp(app=None) | actions.KillApp(app=None):
                self._show(None)
            case actions.ClearState():
                self._storage.clear()
                self._show(None)
            case _:
                raise DeviceError(f"The in-memory device cannot do {action}.", cause="unsupported")

    def _show(self, url):
        """Start the app at this address, or with None show a blank screen."""
        self._app = self._host.start_app(url, self._storage) if url else static_app()(self._storage)
        self._app.notices = self._notices
        self._url = url or BLANK_URL
        self._scrolled = 0
        self._focus = None  # The label of the field that has it.
        self._open_select = None

    def _open(self, url):
        self._show(url)
        self._history.append(url)

    def _widget_at(self, point):
        """The last one is drawn on top."""
        return next((one.widget for one in reversed(self._placed()) if one.bounds.contains(point)), None)

    def _tap(self, widget):
        values = self._app.values
        select, self._open_select = self._open_select, None
        self._focus = widget.text if isinstance(widget, Field) else None
        match widget:
            case Button():
                _call(widget, "on_tap")
            case Checkbox():
                values[widget.text] = not values.get(widget.text)
            case Select():
                self._open_select = widget
            case Option():
                values[select.text] = widget.text
                _call(select, "on_change")

    def _fields(self):
        return {one.widget.text: one.widget for one in self._placed() if isinstance(one.widget, Field)}

    def _edit(self, change):
        """Keys that are typed while no field has the focus are lost, as on a phone."""
        if field := self._fields().get(self._focus):
            self._app.values[field.text] = change(self._app.values.get(field.text, ""))
            _call(field, "on_change")

    def _press(self, key):
        match key:
            case "enter":
                _call(self._fields().get(self._focus), "on_enter")
            case "backspace":
                self._edit(lambda held: held[:-1])
            case "tab":
                order = [None, *self._fields(), None]
                self._focus = order[order.index(self._focus) + 1]
            case "back":
                if len(self._history) > 1:
                    self._history.pop()
                    self._show(self._history[-1])
            case _:
                raise DeviceError(f"The in-memory device has no {key} key.", cause="unsupported")

    def _scroll(self, pixels):
        bottom = max((one.bounds.bottom for one in self._placed() if not one.widget.at), default=0)
        furthest = max(0, self._scrolled + bottom - SCREEN.height)
        self._scrolled = min(max(0, self._scrolled + pixels), furthest)


def _call(widget, handler_name, *arguments):
    """Run a widget's handler, if it has that one and is enabled."""
    handler = getattr(widget, handler_name, None)
    if handler and getattr(widget, "enabled", True):
        handler(*arguments)
