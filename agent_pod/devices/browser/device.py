"""A page in Chromium as a `Device`."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import assert_never
from urllib.parse import urljoin

from agent_pod.devices.browser import input, keyboard, screencast, settings, storage_state
from agent_pod.devices.browser.cdp import CdpError
from agent_pod.devices.browser.dialogs import BrowserDialog, DialogRow
from agent_pod.devices.browser.frames import PageFrame
from agent_pod.devices.browser.hit_target import guard_hit_target
from agent_pod.devices.browser.network import STATUS_FAILURE, NetworkMonitor
from agent_pod.devices.browser.page_reader import PageReader, is_navigation_error
from agent_pod.devices.browser.snapshot import Entry
from agent_pod.devices.browser.tab import NOT_DRAWN_YET, Tab
from agent_pod.devices.browser.tabs import DialogOpened, ScriptDialog, Tabs
from formats.urls import check_web_address
from protocol import actions
from protocol.actions import Action
from protocol.device import DeviceInfo, DrainedLogs, LiveFrame, MockUsage, RequestFilter
from protocol.errors import AppFault, DeviceError
from protocol.mocks import Mock
from protocol.screen import Notice, Screen

HANG_SECONDS = 20
PROBE_SECONDS = 10
LOAD_SECONDS = 30
PICKER_SECONDS = 1.5
LEAVE_PAGE_TEXT = "Leave site?\nChanges you made may not be saved."
_LOADS = (
    actions.Launch
    | actions.OpenUrl
    | actions.PullToRefresh
    | actions.Reload
    | actions.StopApp
    | actions.ClearState
    | actions.KillApp
)


class BrowserDevice:
    """The tab in front, with any dialog or picker that lies over it."""

    def __init__(self, tabs: Tabs, network: NetworkMonitor, url: str | None, info: DeviceInfo, blank: Screen) -> None:
        self.info = info
        self._tabs = tabs
        self._network = network
        self._url = url
        self._reader = PageReader(tabs, network, blank)
        self._dialog: BrowserDialog | None = None
        self._unobserved: Action | None = None  # The last action, until an observation has followed it.
        self._first_address: str | None = None  # What that action opened in a blank tab.
        self._watched_dialog: tuple[object, BrowserDialog] | None = None  # Seen only in the live view, with its cause.

    async def observe(self) -> Screen:
        if self._dialog is None:
            try:
                await self._tabs.unless_dialog(self._reader.read(self._unobserved), HANG_SECONDS)
                if picker := self._reader.snapshot.picker:
                    self._dialog = self._picker(*picker)
            except DialogOpened:
                assert self._tabs.dialog
                self._dialog = self._script_dialog(self._tabs.dialog)
            except TimeoutError:
                await self._on_timeout()
            except CdpError as error:
                if NOT_DRAWN_YET in str(error) and self._first_address:
                    return await self._observe_in_new_tab(self._first_address)
                await self._on_error(error)
        if self._dialog:  # It is drawn without the browser, which may have died.
            await self._tabs.check_alive()
        self._unobserved = self._first_address = None
        screen = self._dialog.screen() if self._dialog else self._reader.screen
        return replace(screen, notices=self._network.take_notices())

    async def perform(self, action: Action) -> None:
        if self._dialog is None and self._tabs.dialog:
            self._dialog = self._script_dialog(self._tabs.dialog)
        watched = self._watched_dialog
        if watched and watched[0] is self._unobserved and not isinstance(action, actions.TypeText):
            self._dialog = self._dialog or watched[1]  # A person acts on the picker that they were shown.
        if self._dialog and isinstance(action, actions.TargetedAction) and action.on:
            raise actions.ElementMoved  # It has come up over the page since the last observation.
        loads = isinstance(action, _LOADS)
        if not isinstance(action, actions.Scroll | actions.ScrollIntoView | actions.DismissKeyboard):
            self._network.mark_action(loads=loads)  # Looking around does not end the wait for an answer.
            snapshot = self._reader.snapshot
            frames = [placed.frame for placed in snapshot.frames.values()] + snapshot.hidden_frames
            for frame in frames if len(frames) > 1 else ():  # One is touched, and may ask another to do the work.
                frame.tell("noteInput")
        self._tabs.may_ask_before_leaving = not loads
        after_tap = isinstance(self._unobserved, actions.Tap)
        self._unobserved = action
        self._first_address = None
        try:
            if dialog := self._dialog:
                handled = await dialog.perform(action)
                self._dialog = None if dialog.closed else dialog
                if handled:
                    return
            await self._tabs.unless_dialog(self._act(action, after_tap), HANG_SECONDS + _own_seconds(action))
        except DialogOpened:
            pass  # The action has arrived, and the next observation shows what it opened.
        except TimeoutError:
            await self._on_timeout()
        except CdpError as error:
            await self._on_error(error)

    async def is_on(self, mode: actions.Mode) -> bool:
        return bool(self._tabs.display.dark_mode) if mode == "dark" else not self._tabs.online

    async def drain(self) -> DrainedLogs:
        # The page's answer comes after all that it has reported so far.
        is_known = not (self._unobserved or self._dialog or self._tabs.dialog) and await self._reader.is_current()
        notices = self._network.take_notices() if is_known else (await self.observe()).notices
        return DrainedLogs(notices, "\n".join(self._network.log), self._network.log_entries())

    def watch(self) -> AsyncGenerator[LiveFrame, None]:
        return screencast.watch(self._tabs, self._dialog_on_top)

    async def start_mocks(self, mocks: Sequence[Mock]) -> None:
        try:
            await self._tabs.mocks.start(mocks, self._tabs.context)
        except CdpError as error:
            await self._on_error(error)

    def stop_mocks(self) -> MockUsage:
        return self._tabs.mocks.stop()

    async def drop_requests(self, is_dropped: RequestFilter | None) -> None:
        try:
            await self._tabs.mocks.drop(is_dropped, self._tabs.context)
        except CdpError as error:
            await self._on_error(error)

    def forget_console_errors(self) -> None:
        self._network.forget_console_errors()

    async def save_state(self) -> str | None:
        try:
            reading = storage_state.save(self._tabs.context, list(self._network.origins))
            return await self._tabs.unless_dialog(reading, HANG_SECONDS)
        except (CdpError, TimeoutError, DialogOpened):
            await self._tabs.check_alive()
            return None

    async def restore_state(self, state: str) -> None:
        await self.perform(actions.ClearState())
        try:
            await self._tabs.unless_dialog(storage_state.restore(self._tabs.context, state), HANG_SECONDS)
        except (CdpError, TimeoutError):  # The caller finds that nobody is signed in.
            await self.perform(actions.ClearState())

    async def _observe_in_new_tab(self, url: str) -> Screen:
        """Once in thousands of loads, the shell never draws a tab's first page. No step has used that tab yet."""
        with suppress(CdpError, TimeoutError, DialogOpened):
            await self._tabs.unless_dialog(self._tabs.close_tabs(keep=0), HANG_SECONDS)
        await self.perform(actions.OpenUrl(url))
        self._first_address = None
        return await self.observe()

    async def _dialog_on_top(self) -> BrowserDialog | None:
        """Also one that no observation has found yet, since nothing observes while a person has the device."""
        if self._dialog:
            return self._dialog
        cause = self._tabs.dialog or self._unobserved
        if self._watched_dialog and self._watched_dialog[0] is cause:
            return self._watched_dialog[1]
        self._watched_dialog = None
        if dialog := self._tabs.dialog:
            self._watched_dialog = cause, self._script_dialog(dialog)
        elif isinstance(cause, actions.Tap) and (tab := self._tabs.in_front):
            with suppress(CdpError, TimeoutError):
                async with asyncio.timeout(PICKER_SECONDS):
                    frame, picker = await tab.frame.call_in_focus("pickerEntry")
                    if picker:
                        self._watched_dialog = cause, self._picker(frame, picker["options"])
        return self._watched_dialog[1] if self._watched_dialog else None

    async def _on_timeout(self) -> None:
        await self._tabs.check_alive()
        if await self._page_answers():  # On a starved machine, it is the browser that takes so long to draw.
            slow = f"The browser took over {HANG_SECONDS} s, though the page still answers."
            raise DeviceError(slow, "Is the machine overloaded?", cause="device_lost")
        if self._network.busy:  # While a page waits for the next one, Chromium answers nothing about it.
            raise AppFault(f"The page did not load: {self._network.busy}.", cause="load_failed")
        self._network.notices.append(Notice("anr", f"the page did not answer for {HANG_SECONDS} s"))
        self._reader.clear(unreadable="the page hangs")

    async def _page_answers(self) -> bool:
        with suppress(CdpError, TimeoutError):
            async with asyncio.timeout(PROBE_SECONDS):
                await (await self._tabs.current()).evaluate("0")
                return True
        return False

    async def _on_error(self, error: CdpError) -> None:
        await self._tabs.check_alive()
        if not is_navigation_error(error):
            raise DeviceError(f"The browser refused: {str(error).splitlines()[0]}", cause="device_lost") from None
        undrawn = "the browser draws nothing" if NOT_DRAWN_YET in str(error) else ""
        self._reader.clear(busy="the page is changing", unreadable=undrawn)

    def _script_dialog(self, dialog: ScriptDialog) -> BrowserDialog:
        leaving = dialog.type == "beforeunload"
        accept = DialogRow("button", "Leave" if leaving else "OK")
        rows = [DialogRow("text", LEAVE_PAGE_TEXT if leaving else dialog.message)]
        rows += [DialogRow("field", dialog.message)] if dialog.type == "prompt" else []
        rows += [accept] if dialog.type == "alert" else [accept, DialogRow("button", "Cancel")]

        async def close(row: int | None, typed: str) -> None:
            self._tabs.dialog_closed()
            await dialog.answer(row is not None and rows[row] is accept, typed)

        return BrowserDialog(self._reader.screen, rows, close, dialog.default_value)

    def _picker(self, frame: PageFrame, options: list[Entry]) -> BrowserDialog:
        async def close(row: int | None, _: str) -> None:
            index = None if row is None else options[row]["index"]
            await self._tabs.unless_dialog(frame.call("pick", index), HANG_SECONDS)

        rows = [DialogRow("option", option["text"], option["selected"], option["enabled"]) for option in options]
        return BrowserDialog(self._reader.screen, rows or [DialogRow("text", "")], close)

    async def _act(self, action: Action, after_tap: bool) -> None:
        tab = await self._tabs.current()
        guard = (
            guard_hit_target(tab, self._reader.snapshot, action)
            if isinstance(action, actions.TargetedAction) and action.on
            else nullcontext()
        )
        async with guard:
            await self._send(tab, action, after_tap)

    async def _send(self, tab: Tab, action: Action, after_tap: bool) -> None:
        match action:
            case actions.Tap(point):
                await input.tap(tab, point)
            case actions.DoubleTap(point):
                await input.double_tap(tab, point)
            case actions.LongPress(point, seconds=seconds):
                await input.swipe(tab, point, point, 0, hold=seconds or input.LONG_PRESS_SECONDS)
            case actions.Hover(point):
                await input.hover(tab, point)
            case actions.Pinch(area, zoom_in):
                await input.pinch(tab, area, zoom_in)
            case actions.ChooseFile(point, path, name):
                await input.choose_file(tab, point, path, name)
            case actions.SelectAll():
                await keyboard.select_all(tab)
            case actions.Reload():
                await self._open(tab, tab.url, must_load=False, reload=True)
            case actions.Rotate(orientation, upside_down):
                await self._tabs.rotate(orientation, upside_down)
            case actions.SetOnline(online):
                await self._tabs.set_online(online)
            case actions.SetMode(mode, on):
                await (self._tabs.set_dark_mode(on) if mode == "dark" else self._tabs.set_online(not on))
            case actions.AddMedia():
                raise DeviceError(
                    "A browser has no gallery.", "Put this under `platform: Android`.", cause="unsupported"
                )
            case actions.SetClock(moment):
                await settings.set_clock(self._tabs.context, moment)
            case actions.SetPermission(permission, granted):
                await settings.set_permission(self._tabs.context, permission, granted)
            case actions.SetPermissions(permissions):
                await settings.set_permissions(self._tabs.context, permissions)
            case actions.Swipe(start, end, duration_ms):
                await input.swipe(tab, start, end, duration_ms / 1000)
            case actions.Drag(start, end):
                await input.drag(tab, start, end)
            case actions.Scroll(direction, area):
                await input.scroll(tab, direction, area)
            case actions.ScrollIntoView(element):
                if placed := self._reader.snapshot.frame_of(element.ref):
                    await placed.frame.call("reveal", element.ref)
            case actions.PullToRefresh(area):
                await input.pull_to_refresh(tab, area)
            case actions.TypeText(text, replacing):
                await input.type_text(tab, text, replacing, after_tap)
            case actions.PressKey("back"):
                await input.go_back(tab, may_close=len(self._tabs.all) > 1)
            case actions.PressKey(key):
                if key != "escape" or not await tab.frame.call("leaveFullscreen"):
                    await keyboard.press(tab, key)
            case actions.DismissKeyboard():
                await tab.frame.call_in_focus("blur")
            case (
                actions.Launch(app=str() as app)
                | actions.StopApp(app=str() as app)
                | actions.KillApp(app=str() as app)
                | actions.ClearState(app=str() as app)
            ):
                raise DeviceError(f"A browser has no app {app!r}.", "Use Open with an address.", cause="unsupported")
            case actions.Launch(restart=restart):
                if self._url and (restart or tab.url == "about:blank"):
                    await self._open(await self._stop(), self._url, must_load=True)
            case actions.StopApp() | actions.KillApp():
                await self._stop()
            case actions.ClearState():
                await self._tabs.renew()
            case actions.OpenUrl(url):
                base = tab.url if tab.url.startswith("http") else self._url
                await self._open(tab, check_web_address(urljoin(base or "", url)), must_load=False)
            case actions.SetLocation(latitude, longitude):
                await self._tabs.emulate(settings.location(latitude, longitude))
            case _:
                assert_never(action)

    async def _stop(self) -> Tab:
        await self._tabs.close_tabs(keep=1)
        tab = await self._tabs.current()
        if tab.url != "about:blank":
            await tab.navigate("about:blank")
        return tab

    async def _open(self, tab: Tab, url: str, *, must_load: bool, reload: bool = False) -> None:
        self._network.add_own_origin(url)
        self._first_address = url if tab.url == "about:blank" and len(self._tabs.all) == 1 else None
        if self._network.origins:  # The app may have been changed since it was last loaded.
            await _clear_cache(tab)
        try:
            async with asyncio.timeout(LOAD_SECONDS):
                failure = await (tab.reload() if reload else tab.navigate(url))
        except TimeoutError:
            failure = "it did not load in time"
        if reload and tab.url.startswith("chrome-error:"):
            failure = self._network.page_failure
        if failure == "net::ERR_ABORTED":
            return  # The page went on to another by itself.
        if failure and failure != STATUS_FAILURE:
            await self._tabs.check_alive()
            raise DeviceError(f"Could not open {url}: {failure}.", "Is the app running there?", cause="unreachable")
        self._network.add_own_origin(tab.url)  # Such as https://www., after a redirect.
        if must_load and self._network.page_error and (status := self._network.page_status) >= 500:
            raise AppFault(f"{url} was answered {status}.", cause="load_failed")


async def _clear_cache(tab: Tab) -> None:
    await tab.cdp.send("Network.clearBrowserCache")


def _own_seconds(action: Action) -> float:
    """How long an action may rightly take, beyond the time in which a page counts as hung."""
    if isinstance(action, actions.LongPress):
        return action.seconds or 0
    return LOAD_SECONDS if isinstance(action, _LOADS) else 0
