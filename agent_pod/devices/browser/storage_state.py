"""Saves and restores what keeps a user signed in: cookies, local storage and IndexedDB."""

import asyncio
import base64
import json
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any

from agent_pod.devices.browser.cdp import Params
from agent_pod.devices.browser.context import BrowserContext
from agent_pod.devices.browser.frames import read_script
from agent_pod.devices.browser.tab import Tab

_COOKIE_FIELDS = ("name", "value", "domain", "path", "secure", "httpOnly", "sameSite", "partitionKey")
_EMPTY_PAGE = {
    "responseCode": 200,
    "responseHeaders": [{"name": "content-type", "value": "text/html"}],
    "body": base64.b64encode(b"<!doctype html>").decode(),
}


async def save(context: BrowserContext, origins: Iterable[str]) -> str:
    cookies = (await context.send("Storage.getCookies"))["cookies"]
    async with _hidden_tab(context) as tab:
        stored = {origin: await _call_at(tab, origin, "readStorage") for origin in origins}
    return json.dumps({"cookies": list(map(_as_settable, cookies)), "origins": stored})


async def restore(context: BrowserContext, saved: str) -> None:
    state = json.loads(saved)
    await context.send("Storage.setCookies", {"cookies": state["cookies"]})
    if origins := {origin: stored for origin, stored in state["origins"].items() if any(stored.values())}:
        async with _hidden_tab(context) as tab:
            for origin, stored in origins.items():
                await _call_at(tab, origin, "writeStorage", stored)


def _as_settable(cookie: Params) -> Params:
    fields = _COOKIE_FIELDS if cookie["session"] else (*_COOKIE_FIELDS, "expires")
    return {name: cookie[name] for name in fields if name in cookie}


@asynccontextmanager
async def _hidden_tab(context: BrowserContext) -> AsyncIterator[Tab]:
    """A tab in which every address is an empty page. It reaches an origin's storage, and runs none of the app."""
    target = await context.new_page((100, 100))
    tab = Tab(target, context.browser)
    cdp = tab.cdp
    cdp.on(
        "Fetch.requestPaused", lambda e: cdp.send("Fetch.fulfillRequest", {"requestId": e["requestId"], **_EMPTY_PAGE})
    )
    try:
        await asyncio.gather(
            *(cdp.send(f"{domain}.enable") for domain in ("Page", "Network", "Fetch")),
            cdp.send("Network.setBypassServiceWorker", {"bypass": True}),
            cdp.send("Runtime.runIfWaitingForDebugger"),
        )
        yield tab
    except BaseException:
        context.browser.cdp.send("Target.closeTarget", {"targetId": target.id})
        raise
    await tab.close()  # Before the app's tab loads a page, which may share its process.


async def _call_at(tab: Tab, origin: str, function: str, *arguments: object) -> Any:
    await tab.navigate(f"{origin}/")
    call = f"{function}(...{json.dumps(arguments)})"
    return await tab.evaluate(f"(() => {{\n{read_script('storage')}\nreturn {call} }})()")
