"""The `Device` for Android: turns actions into input and commands, and reports screens."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass, replace
from time import monotonic
from typing import assert_never
from urllib.parse import urljoin

from agent_pod.devices.android import gestures
from agent_pod.devices.android.adb_connection import DeviceTimeout
from agent_pod.devices.android.apps import AndroidApps
from agent_pod.devices.android.driver import LONG_PRESS_MS, AndroidDriver
from agent_pod.devices.android.driver_selector import DriverSelector
from agent_pod.devices.android.intents import package_of
from agent_pod.devices.android.keys import F5, KEY_CODES
from agent_pod.devices.android.logcat import Logcat
from agent_pod.devices.android.network import AndroidNetwork
from agent_pod.devices.android.permissions import AppPermissions, prompt_button
from agent_pod.devices.android.screen_reader import AndroidScreenReader
from agent_pod.devices.android.settings import ALLOW_CONTROL_REMEDY, AndroidSettings
from agent_pod.devices.screenshot_stream import ScreenshotStream
from agent_pod.screen.android_interruptions import ERROR_DIALOG_BUTTONS
from agent_pod.screen.signature import signature
from protocol import actions
from protocol.device import DeviceInfo, DrainedLogs, LiveFrame
from protocol.errors import DeviceError
from protocol.screen import Element, Interruption, Notice, Screen
from protocol.screen_source import HierarchySource

_CHROME = ("com.android.chrome", "com.chrome.", "org.chromium.chrome")
_ROTATE_SECONDS = 3
_DPAD: dict[actions.Direction, actions.KeyName] = {
    "up": "dpad_up",
    "down": "dpad_down",
    "left": "dpad_left",
    "right": "dpad_right",
}


@dataclass(frozen=True)
class AppUnderTest:
    """What the run tests: an app, a URL, both (the URL is then a deep link) or neither."""

    package: str | None
    url: str | None
    clear: Callable[[], Awaitable[None]]
    permissions: AppPermissions
    network: AndroidNetwork


class AndroidDevice:
    """An Android phone or TV, prepared for one run."""

    def __init__(
        self,
        info: DeviceInfo,
        target: AppUnderTest,
        drivers: DriverSelector,
        reader: AndroidScreenReader,
        apps: AndroidApps,
        log: Logcat,
        settings: AndroidSettings,
    ) -> None:
        self._info = info
        self._target = target
        self._drivers = drivers
        self._reader = reader
        self._apps = apps
        self._log = log
        self._settings = settings
        self._screenshots = ScreenshotStream(reader.screenshot_only)
        self._expects_app = False  # The app under test has been in front, and nothing since has asked it to leave.
        self._scrolls: list[tuple[actions.Scroll, str]] = []  # The last few, each with the screen it was made on.
        self._input_unseen = False  # No screen has been read since the last touch or key.
        self._input_lost: Interruption | None = None  # Another app's dialog may have taken it.
        self._will_not_rotate: set[str] = set()  # Activities.

    @property
    def info(self) -> DeviceInfo:
        return replace(self._info, sees_toasts=self._drivers.sees_toasts)

    def watch(self) -> AsyncGenerator[LiveFrame, None]:
        return self._screenshots.watch()

    async def observe(self) -> Screen:
        with self._screenshots.paused():
            screen = self._screenshots.publish(await self._read())
        if screen.image is None and screen.visible:
            self._drivers.warn("A window gave no image, as one with FLAG_SECURE does, so only its hierarchy is read.")
        if self._expects_app and not self._shows_app(screen) and await self._apps.is_home(screen.foreground):
            screen = _without_app(screen)
        if isinstance(screen.source, HierarchySource) and self._is_foreign(screen, screen.source.xml):
            screen = replace(screen, source=replace(screen.source, foreign=True))
        return replace(screen, notices=await self._notices())

    async def perform(self, action: actions.Action) -> None:
        last = self._reader.latest
        if not isinstance(action, actions.Scroll | actions.ScrollIntoView | actions.DismissKeyboard):
            self._input_lost = None  # A step that looks around is still looking for that touch's effect.
        self._expects_app = (self._expects_app or bool(last and self._shows_app(last))) and not _leaves_app(action)
        try:
            with self._screenshots.paused():
                await self._perform(action)
        except DeviceTimeout:
            # A frozen app holds up the input sent to it. That is its own fault, which the next screen reports.
            await self._log.catch_up()
            if not self._log.failed:
                raise

    async def is_on(self, mode: actions.Mode) -> bool:
        return await (self._settings.is_in_dark_mode() if mode == "dark" else self._settings.is_in_airplane_mode())

    async def drain(self) -> DrainedLogs:
        await self._reader.wait_for_reaction()  # The last action may have changed the screen and be about to crash.
        await self._log.catch_up()
        self._reader.add_toast(await self._drivers.if_u2(lambda u2: u2.last_toast()))
        return DrainedLogs(await self._notices(), self._log.text)

    async def _read(self) -> Screen:
        """Read the screen, after clearing away what Android has put over the app or done to it."""
        screen = await self._reader.read_stable()
        for mend in (self._dismiss_error_dialog, self._dismiss_clipboard_preview, self._lock_rotation_again):
            if await mend(screen):
                self._reader.note_action()
                screen = await self._reader.read_stable()
        if self._is_turned_wrongly(screen):
            self._will_not_rotate.add(screen.foreground)
            self._drivers.warn(f"{screen.foreground} does not turn to {self._settings.rotation}.")
        self._input_unseen = False
        return replace(screen, interruption=screen.interruption or self._input_lost)

    async def _dismiss_error_dialog(self, screen: Screen) -> bool:
        """Answer another app's "isn't responding" or "keeps stopping", which a cold emulator often shows."""
        buttons = {element.id: element.point for element in screen.visible}
        point = next(filter(None, map(buttons.get, ERROR_DIALOG_BUTTONS)), None)
        if point is None or screen.interruption is None:
            return False
        await self._log.catch_up()
        if self._log.failed:  # It is about the app under test.
            return False
        await self._drivers.use(lambda driver: driver.tap(point))
        self._drivers.warn(f"{screen.interruption.reason}. That is another app, so the dialog was dismissed.")
        if self._input_unseen:
            self._input_lost = Interruption(f"{screen.interruption.reason}, which may have taken the last touch")
        return True

    async def _dismiss_clipboard_preview(self, screen: Screen) -> bool:
        """Android 13 shows pasted text for six seconds, over whatever the next step may need."""
        shown = isinstance(screen.source, HierarchySource) and b':id/clipboard_ui"' in screen.source.xml
        if shown:
            await self._apps.close_system_dialogs()
        return shown

    async def _lock_rotation_again(self, screen: Screen) -> bool:
        """Android drops the lock whenever an upright launcher or splash screen has been in front."""
        if not self._is_turned_wrongly(screen) or screen.foreground in self._will_not_rotate:
            return False
        await self._settings.lock_rotation_again()
        return True

    def _is_turned_wrongly(self, screen: Screen) -> bool:
        in_app = self._target.package is None or self._shows_app(screen)
        actual = "landscape" if screen.width > screen.height else "portrait"
        return in_app and self._settings.rotation not in (None, actual)

    def _shows_app(self, screen: Screen) -> bool:
        return package_of(screen.foreground) == self._target.package

    def _is_foreign(self, screen: Screen, xml: bytes) -> bool:
        """Return whether another app is in front.

        The activity may be unknown or out of date, so the dump counts too.
        """
        if not (package := self._target.package):
            return False
        return f'package="{package}"'.encode() not in xml or bool(screen.foreground and not self._shows_app(screen))

    async def _notices(self) -> tuple[Notice, ...]:
        return (*await self._log.new_failures(), *self._reader.new_toasts(), *self._drivers.new_warnings())

    async def _perform(self, action: actions.Action) -> None:
        match action:
            case actions.Tap(point):
                await self._input(lambda driver: driver.tap(point))
            case actions.DoubleTap(point):
                await self._input(lambda driver: driver.double_tap(point))
            case actions.LongPress(point, seconds=seconds):
                duration_ms = round(seconds * 1000) if seconds else LONG_PRESS_MS
                await self._input(lambda driver: driver.long_press(point, duration_ms))
            case actions.Pinch():
                fingers = gestures.pinch_fingers(action, await self._reader.current())
                await self._input(lambda driver: driver.pinch(*fingers))
            case actions.SelectAll():
                await self._field_in_focus("nothing was selected")
                await self._input(lambda driver: driver.select_all())
            case actions.Reload():
                await self._reload()
            case actions.Rotate():
                await self._rotate(action)
            case actions.SetOnline(online):
                await self._command(lambda: self._target.network.set_online(online))
            case actions.SetPermission():
                await self._set_permission(action)
            case actions.SetPermissions():
                await self._command(lambda: self._target.permissions.set_several(action))
            case actions.SetMode(mode, on):
                switch = self._settings.set_dark_mode if mode == "dark" else self._target.network.set_airplane_mode
                await self._command(lambda: switch(on))
            case actions.AddMedia(path, name):
                await self._settings.add_media(path, name)
            case actions.Hover() | actions.ChooseFile() | actions.SetClock():
                raise DeviceError("Only a desktop browser can hover, upload or set the clock.", cause="unsupported")
            case actions.Swipe(start, end, duration_ms):
                await self._input(lambda driver: driver.swipe(start, end, duration_ms))
            case actions.Drag(start, end):
                await self._input(lambda driver: driver.drag(start, end))
            case actions.Scroll():
                await self._scroll(action)
            case actions.ScrollIntoView(element):
                await self._scroll(gestures.scroll_towards(element, await self._reader.current()), keep_toasts=True)
            case actions.PullToRefresh(area):
                swipe = gestures.pull_to_refresh_swipe(area, await self._reader.current())
                await self._input(lambda driver: driver.scroll(*swipe))
            case actions.TypeText():
                await self._type(action)
            case actions.PressKey(key):
                await self._input(lambda driver: driver.press_key(KEY_CODES[key]))
            case actions.DismissKeyboard():
                await self._dismiss_keyboard()
            case actions.Launch():
                await self._command(lambda: self._launch(action))
            case actions.StopApp(app):
                await self._command(lambda: self._stop(app))
            case actions.KillApp(app):
                await self._command(lambda: self._kill(app))
            case actions.ClearState(app=str() as app) if app != self._target.package:
                await self._command(lambda: self._apps.clear(app))
            case actions.ClearState():
                await self._command(self._target.clear)
            case actions.OpenUrl(url, in_browser):
                whole = url if ":" in url.partition("/")[0] else urljoin(self._target.url or "", url)
                await self._command(lambda: self._apps.open_url(whole, None if in_browser else self._target.package))
            case actions.SetLocation(latitude, longitude):
                await self._command(lambda: self._settings.set_location(latitude, longitude))
            case _:
                assert_never(action)

    async def _input(self, send: Callable[[AndroidDriver], Awaitable[bool]], keep_toasts: bool = False) -> None:
        if not keep_toasts:
            await self._reader.clear_toasts()
        try:
            confirmed = await self._log.unless_frozen(self._drivers.use(send))
        finally:
            self._reader.note_action()
            self._input_unseen = True
        # Android also leaves a tap unconfirmed if the tap closed its window.
        if confirmed is False and not await self._reader.has_changed():
            await self._log.catch_up()
            if not self._log.failed:
                raise DeviceError(
                    "Android refused the touch or key, and the screen did not change.", ALLOW_CONTROL_REMEDY
                )

    async def _command(self, work: Callable[[], Awaitable[None]]) -> None:
        await self._reader.clear_toasts()
        try:
            await work()
        finally:
            self._reader.note_action()
            self._reader.window_changed()

    async def _scroll(self, scroll: actions.Scroll, keep_toasts: bool = False) -> None:
        if self._info.platform == "android-tv":  # A TV's lists follow the focus, and a touch would take it away.
            await self._input(lambda driver: driver.press_key(KEY_CODES[_DPAD[scroll.direction]]), keep_toasts)
        else:
            screen = await self._reader.current()
            self._scrolls = [*self._scrolls[-3:], (scroll, signature(screen))]
            swipe = gestures.scroll_swipe(scroll, screen, attempt=self._scrolls.count(self._scrolls[-1]) - 1)
            await self._input(lambda driver: driver.scroll(*swipe), keep_toasts)

    async def _type(self, action: actions.TypeText) -> None:
        field = await self._field_in_focus("nothing was typed")
        self._reader.typed.add(action.text)
        await self._input(lambda driver: driver.type_text(action.text, action.replace, field))

    async def _field_in_focus(self, consequence: str) -> Element | None:
        """Return the focused field, or None if there may be one that the hierarchy does not show."""
        # A stock dump takes seconds, so the last screen is reused if it shows a focused field.
        screen = None if self._drivers.u2 else self._reader.latest
        if screen is None or _focused_field(screen) is None:
            screen = await self._read()
        field = _focused_field(screen)
        if field is None and not screen.keyboard and not screen.unreadable:
            raise DeviceError(f"No field has the focus, so {consequence}.", "Tap a field first.", cause="unsupported")
        return field

    async def _reload(self) -> None:
        """Press F5. Anything but Chrome may ignore it, and the step would pass with nothing reloaded."""
        if not (await self._reader.current()).foreground.startswith(_CHROME):
            remedy = "In an app, write `Pull to refresh` or `Launch the app`."
            raise DeviceError("On Android, only a page in Chrome can be reloaded.", remedy, cause="unsupported")
        await self._input(lambda driver: driver.press_key(F5))

    async def _rotate(self, action: actions.Rotate) -> None:
        """Wait for the turn. An app may be locked upright by design, so the next screen only warns of that."""
        self._will_not_rotate.clear()
        await self._command(lambda: self._settings.rotate(action.orientation, action.upside_down))
        deadline = monotonic() + _ROTATE_SECONDS
        while self._is_turned_wrongly(await self._reader.read_stable()):
            if monotonic() > deadline:
                return
            await asyncio.sleep(0.1)

    async def _set_permission(self, action: actions.SetPermission) -> None:
        screen = await self._reader.current()
        if point := prompt_button(screen, action.granted):
            await self._input(lambda driver: driver.tap(point))
            screen = await self._reader.read_stable()

        async def change() -> None:
            if await self._target.permissions.set(action) and self._shows_app(screen):
                self._drivers.warn("Android stops an app when it loses a permission, so the app was started again.")
                await self._launch(actions.Launch(self._target.package))

        await self._command(change)

    async def _dismiss_keyboard(self) -> None:
        """Press Back if the keyboard is up now. Without a keyboard, Back would leave the screen."""
        if self._drivers.u2:
            shown = (await self._reader.read_stable()).keyboard
        else:
            shown = await self._drivers.shell.keyboard_shown()
        if shown:
            await self._input(lambda driver: driver.press_key(KEY_CODES["back"]))
        else:
            await self._reader.clear_toasts()

    async def _launch(self, action: actions.Launch) -> None:
        if app := action.app or self._target.package:
            launched = await self._apps.launch(app, action, self._target.package)
            self._expects_app = launched == self._target.package
        if action.app is None and self._target.url:
            await self._apps.open_url(self._target.url, self._target.package)

    async def _kill(self, app: str | None) -> None:
        package = app or self._target.package
        await (self._apps.kill(package) if package else self._stop(None))

    async def _stop(self, app: str | None) -> None:
        app = app or self._target.package
        if app is None and self._target.url:
            app = await self._apps.default_browser()
        if app is None:
            raise DeviceError("This run has no app of its own to stop.", "Name the app.", cause="unsupported")
        await self._apps.stop(app)


def _leaves_app(action: actions.Action) -> bool:
    if isinstance(action, actions.PressKey):
        return action.key in ("home", "recents")
    return isinstance(action, actions.StopApp | actions.KillApp | actions.ClearState)


def _without_app(screen: Screen) -> Screen:
    """The home screen has the app's name on it and none of its errors, so only an id may name what it shows."""
    return replace(
        screen,
        away="the app has closed, and the home screen is showing",
        elements=tuple(replace(element, chrome=True) for element in screen.elements),
        regions=(*screen.regions, *(replace(element, index=0) for element in screen.visible if element.id)),
    )


def _focused_field(screen: Screen) -> Element | None:
    return next((element for element in screen.elements if element.focused and element.role == "field"), None)
