"""A browser context: one user's cookies, storage and cache, and the tabs, frames and workers that share them."""

import asyncio
from collections.abc import Callable, Iterator
from typing import Self

from agent_pod.devices.browser.browser import Browser, auto_attach
from agent_pod.devices.browser.cdp import CdpError, Params
from agent_pod.devices.browser.frames import Target

Command = tuple[str, Params]
# The browser would keep every response for us, and send us every upload.
_NO_BODIES = {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 65536}


class BrowserContext:
    """Sets up each of its targets before the target begins to run."""

    def __init__(self, browser: Browser, context_id: str) -> None:
        self.browser = browser
        self.id = context_id
        self.on_target: Callable[[Target], object] = lambda _: None  # It may add handlers, before any event comes.
        self._targets: dict[str, Target] = {}
        self._settings: dict[str, Command] = {}
        self._scripts: list[Params] = []
        self._own_page: asyncio.Future[Target] | None = None
        browser.cdp.on("Target.attachedToTarget", self._on_attached)

    @classmethod
    async def open(cls, browser: Browser, proxy: str | None) -> Self:
        options = {"proxyServer": proxy, "proxyBypassList": "<-loopback>"} if proxy else {}
        return cls(browser, (await browser.cdp.send("Target.createBrowserContext", options))["browserContextId"])

    async def close(self) -> None:
        self.browser.cdp.off("Target.attachedToTarget", self._on_attached)
        await self.send("Target.disposeBrowserContext")

    def send(self, method: str, params: Params | None = None) -> asyncio.Future[Params]:
        """Send the browser a command that is about this context."""
        return self.browser.cdp.send(method, (params or {}) | {"browserContextId": self.id})

    @property
    def targets(self) -> Iterator[Target]:
        for target in self._targets.values():
            yield from target.with_descendants()

    async def configure(self, *commands: Command) -> None:
        """Send these to all targets, and to each later one. A command replaces an earlier one of the same name."""
        self._settings |= {command[0]: command for command in commands}
        await self.broadcast(*commands)

    async def add_script(self, source: str, world: str = "") -> None:
        """Run this in every document, now and before the scripts of each later one."""
        script = {"source": source, "runImmediately": True} | ({"worldName": world} if world else {})
        if script not in self._scripts:
            self._scripts.append(script)
            await self.broadcast(("Page.addScriptToEvaluateOnNewDocument", script))

    async def broadcast(self, *commands: Command) -> None:
        """Send these to all targets. Only a tab must accept them: frames and workers lack many commands."""
        sent = [(target, target.session.send(*command)) for target in self.targets for command in commands]
        for target, answer in sent:
            if target.kind == "page":
                await answer
            elif target.kind == "iframe":
                await asyncio.wait([answer])

    async def new_page(self, size: tuple[int, int]) -> Target:
        """Open a blank page. It waits for the caller to `start` it, and `on_target` does not hear of it."""
        attached: asyncio.Future[Target] = asyncio.get_running_loop().create_future()
        self._own_page = attached
        options: Params = {"url": "about:blank"}
        if self.browser.process.is_shell:
            on_demand = self.browser.process.frames_on_demand
            options |= {"width": size[0], "height": size[1], "enableBeginFrameControl": on_demand}
        try:
            await self.send("Target.createTarget", options)
        finally:
            self._own_page = None
        if not attached.done():
            raise CdpError("The new page has closed")
        return attached.result()

    def start(self, target: Target) -> None:
        """Set the target up, and let it run."""
        session = target.session
        siblings = target.parent.children if target.parent else self._targets
        siblings[target.id] = target
        session.on_close(lambda: siblings.get(target.id) is target and siblings.pop(target.id))
        session.on("Target.attachedToTarget", lambda event: self._on_child(target, event))
        self.on_target(target)
        for domain in ("Page", "Runtime", "Log", "Inspector"):
            session.send(f"{domain}.enable")
        session.send("Network.enable", _NO_BODIES)
        for command in self._settings.values():
            session.send(*command)
        for script in self._scripts if target.kind in ("page", "iframe") else ():
            session.send("Page.addScriptToEvaluateOnNewDocument", script)
        session.send(*auto_attach("iframe", "worker"))
        session.send("Runtime.runIfWaitingForDebugger")

    def _on_attached(self, event: Params) -> None:
        info = event["targetInfo"]
        if info.get("browserContextId") != self.id or info["targetId"] in self._targets:
            return  # It is another context's, or a second session of ours.
        target = Target(info["targetId"], info["type"], self.browser.cdp.child(event["sessionId"]))
        if self._own_page and not self._own_page.done() and target.kind == "page" and "openerId" not in info:
            self._own_page.set_result(target)
        else:
            self.start(target)

    def _on_child(self, parent: Target, event: Params) -> None:
        info = event["targetInfo"]
        self.start(Target(info["targetId"], info["type"], parent.session.child(event["sessionId"]), parent))
