"""One clean browser context and its tabs. The newest tab is the one in front."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic
from typing import Any, TypeVar

from agent_pod.devices.browser import settings
from agent_pod.devices.browser.browser import Browser
from agent_pod.devices.browser.cdp import CdpError, CdpSession, Params
from agent_pod.devices.browser.context import BrowserContext, Command
from agent_pod.devices.browser.frames import WORLD_NAME, Target, main_world_script, reader_script
from agent_pod.devices.browser.mocks import MockRouter
from agent_pod.devices.browser.network import NetworkMonitor
from agent_pod.devices.browser.profiles import BrowserProfile
from agent_pod.devices.browser.tab import Tab
from protocol.actions import Orientation
from protocol.device import DeviceSetup
from protocol.errors import DeviceError

NEW_TAB_SECONDS = 2
ALIVE_SECONDS = 20
SLICES = 20

T = TypeVar("T")


class DialogOpened(Exception):
    """A script's dialog stops the page, and with it whatever was being asked of the page."""


@dataclass(frozen=True, eq=False)
class ScriptDialog:
    """An open `alert`, `confirm`, `prompt` or `beforeunload`."""

    session: CdpSession
    type: str
    message: str
    default_value: str

    def answer(self, accept: bool, text: str = "") -> asyncio.Future[Params]:
        return self.session.send("Page.handleJavaScriptDialog", {"accept": accept, "promptText": text})


class Tabs:
    """Opens a run's browser context, and knows when a dialog or a dead process stops its pages."""

    def __init__(self, browser: Browser, profile: BrowserProfile, setup: DeviceSetup, network: NetworkMonitor) -> None:
        self.all: list[Tab] = []
        self.dialog: ScriptDialog | None = None
        self.may_ask_before_leaving = False  # A step that opens another page has given the answer already.
        self.mocks = MockRouter(network)
        self.profile = profile
        self.display = setup.display
        self.online = True
        self._emulated: dict[str, Command] = {}  # What steps have changed. Clearing the page's data keeps it.
        self._browser = browser
        self._setup = setup
        self._network = network
        self._context: BrowserContext | None = None
        self._interrupted = asyncio.Event()
        self._opening_first = asyncio.Lock()
        self._process_died = False
        self._unfinished: set[asyncio.Task[Any]] = set()
        self._tab_due = 0.0

    @property
    def context(self) -> BrowserContext:
        if self._context is None:
            raise CdpError("The context has closed")
        return self._context

    async def open(self) -> None:
        context = self._context = await BrowserContext.open(self._browser, self._setup.proxy)
        context.on_target = self._on_target
        self._browser.cdp.on("Browser.downloadWillBegin", self._network.note_download)
        context.send("Browser.setDownloadBehavior", {"behavior": "deny", "eventsEnabled": True})
        context.send(*settings.first_permissions(self._setup.grant_permissions))
        await context.configure(*settings.phone(self.profile, self.display, self._browser.version))
        await context.configure(*self._emulated.values())
        await context.add_script(main_world_script())
        await context.add_script(reader_script(), WORLD_NAME)
        await self.mocks.attach(context)
        await self.current()

    async def close(self) -> None:
        for task in self._unfinished:
            task.cancel()
        await self._close_context()

    async def close_tabs(self, keep: int) -> None:
        """Close all but the oldest `keep`."""
        for tab in self.all[keep:]:
            await tab.close()

    async def renew(self) -> None:
        """Only a new context is sure to hold nothing: no cookie, cache, database or worker."""
        await self._close_context()
        await self.open()

    async def _close_context(self) -> None:
        context = self._context
        self._context = None
        self.all.clear()
        self.dialog_closed()
        if context:
            self._browser.cdp.off("Browser.downloadWillBegin", self._network.note_download)
            await context.close()

    async def emulate(self, command: Command) -> None:
        self._emulated[command[0]] = command
        await self.context.configure(command)

    async def set_online(self, online: bool) -> None:
        self.online = online
        await self.emulate(settings.network(online))

    async def set_dark_mode(self, dark: bool) -> None:
        self.display = self.display.model_copy(update={"dark_mode": dark})
        await self.emulate(settings.color_scheme(self.display))

    async def rotate(self, orientation: Orientation, upside_down: bool) -> None:
        width, height = sorted(self.profile.size, reverse=orientation == "landscape")
        self.profile = replace(self.profile, size=(width, height))
        await self.emulate(settings.screen(self.profile, upside_down))

    async def check_alive(self) -> None:
        """By asking: a dying browser fails its calls, in many ways, before it is known to be disconnected."""
        try:
            async with asyncio.timeout(ALIVE_SECONDS):
                contexts = (await self._browser.cdp.send("Target.getBrowserContexts"))["browserContextIds"]
        except (CdpError, TimeoutError):
            contexts = None
        # One that is closing drops its contexts first.
        if contexts is None or (self._context and self._context.id not in contexts):
            self._browser.kill()  # So that the next run is not given it.
            raise DeviceError("The browser was closed or died.", cause="device_lost")
        if self._process_died:  # It may have been killed from outside, so this says nothing about the app.
            raise DeviceError("The page's process died.", "Is the machine short of memory?", cause="device_lost")

    @property
    def in_front(self) -> Tab | None:
        return self.all[-1] if self.all else None

    @property
    def opening(self) -> bool:
        """The page has asked for a tab that has not arrived yet."""
        return monotonic() < self._tab_due

    async def current(self) -> Tab:
        """The tab in front. If there is none, a blank one is opened."""
        async with self._opening_first:
            if not self.all:
                target = await self.context.new_page(self.profile.size)
                self.context.start(target)
                await target.session.send("Page.getFrameTree")  # `_on_tab` has had its answer first.
        if not self.all:
            raise CdpError("The new page has closed")
        return self.all[-1]

    async def unless_dialog(self, work: Coroutine[Any, Any, T], seconds: float) -> T:
        """Run the work, or raise `DialogOpened`. It is not cancelled: the rest of a tap arrives after the dialog."""
        task = self._begin(work)
        interrupted = asyncio.create_task(self._interrupted.wait())
        try:
            # In slices, so that a stall of our own process uses up only one, and is not taken for the page's.
            for _ in range(SLICES):
                await asyncio.wait((task, interrupted), timeout=seconds / SLICES, return_when=asyncio.FIRST_COMPLETED)
                if task.done() or interrupted.done():
                    break
        finally:
            interrupted.cancel()
        if self._process_died:
            await self.check_alive()
        if task.done():
            return task.result()
        raise DialogOpened if self.dialog else TimeoutError

    def dialog_closed(self) -> None:
        self.dialog = None
        self._interrupted.clear()

    def _begin(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start work that ends with the context, at the latest."""
        task = asyncio.create_task(work)
        self._unfinished.add(task)
        task.add_done_callback(self._retire)
        return task

    def _retire(self, task: asyncio.Task[Any]) -> None:
        self._unfinished.discard(task)
        if not task.cancelled():
            task.exception()  # Whoever still waits for it has it raised; if nobody does, it no longer matters.

    def _on_target(self, target: Target) -> None:
        self._network.listen(target)
        self.mocks.listen(target)
        target.session.on("Page.windowOpen", self._on_window_open)
        if target.kind == "page":
            self._on_tab(Tab(target, self._browser))

    def _on_tab(self, tab: Tab) -> None:
        """A tab comes to the front once it has a document. One that only begins a download never does."""

        def on_navigated(event: Params) -> None:
            if "parentId" not in event["frame"]:
                self._network.forget_requests()
                self._bring_to_front(tab)

        def on_first_answer(answer: asyncio.Future[Params]) -> None:
            with suppress(CdpError):
                if answer.result()["frameTree"]["frame"]["url"] not in ("", ":"):
                    self._bring_to_front(tab)

        tab.cdp.on("Page.frameNavigated", on_navigated)
        tab.cdp.on("Page.javascriptDialogOpening", partial(self._on_dialog, tab.cdp))
        tab.cdp.on("Inspector.targetCrashed", self._on_crash)
        tab.cdp.on_close(partial(self._on_close, tab))
        tab.cdp.send("Page.getFrameTree").add_done_callback(on_first_answer)

    def _bring_to_front(self, tab: Tab) -> None:
        if tab not in self.all and not tab.cdp.closed:
            self.all.append(tab)
            self._tab_due = 0
            self._show_front()

    def _show_front(self) -> None:
        for tab in self.all:
            tab.show(tab is self.in_front)
        if self.in_front:
            self._begin(self._browser.fit_display(self.in_front.target.id))

    def _on_dialog(self, session: CdpSession, event: Params) -> None:
        dialog = ScriptDialog(session, event["type"], event["message"], event.get("defaultPrompt", ""))
        if dialog.type == "beforeunload" and not self.may_ask_before_leaving:
            dialog.answer(accept=True)
        else:
            self.dialog = dialog
            self._interrupted.set()

    def _on_crash(self, _: Params) -> None:
        self._process_died = True
        self._interrupted.set()

    def _on_close(self, tab: Tab) -> None:
        if tab in self.all:
            self.all.remove(tab)
            self._show_front()
        self._network.forget_requests(closed_tab=tab.target.id)

    def _on_window_open(self, _: Params) -> None:
        self._tab_due = monotonic() + NEW_TAB_SECONDS
