"""One running app's page in Chromium, driven over the DevTools protocol."""

import asyncio
import base64
import html
import json
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError

from tests.fakes.phone.apps import BROWSER, PAGES
from tests.fakes.phone.system_windows import Prompt

SCRIPT = "\n".join((PAGES / name).read_text() for name in ("hierarchy.js", "runtime.js"))
TOOLBAR = 140
SHRINK = 2  # Pages are drawn at half the display's resolution, for cheap screenshots.
LEVELS = {"error": "E", "warning": "W", "debug": "D"}


class AppPage:
    def __init__(self, android, task, crash):
        self._android, self._task, self._crash = android, task, crash
        self.is_browser = task.app.package == BROWSER
        self.is_web_view = bool(task.app.web_view)
        self.address = ""
        self._alerted = asyncio.Event()  # An alert() stops the page, and with it every DevTools call.
        self._picture = self._locale = self._preamble = None
        self._capturing = asyncio.Lock()

    @property
    def bounds(self):
        left, top, right, bottom = self._android.display.content
        return left, top + TOOLBAR * self.is_browser, right, bottom

    async def open(self, storage, intent):
        app, activity = self._task.app, self._task.activity
        self._intent = {"action": intent.action, "data": intent.data, "extras": intent.extras}
        self._page = await storage.new_page()
        self._page.on("dialog", self._alert)
        self._page.on("console", lambda said: self._log(LEVELS.get(said.type, "I"), said.text))
        self._page.on("pageerror", lambda error: self._log("W", f"Uncaught {error.message}"))
        self._session = await storage.new_cdp_session(self._page)
        self._session.on("Runtime.bindingCalled", self._called)
        await asyncio.gather(
            self.send("Page.enable"),
            self.send("Runtime.enable"),
            self.send("Runtime.addBinding", name="__toAndroid"),
            self.send("Page.addScriptToEvaluateOnNewDocument", source=f"(() => {{{SCRIPT}}})()"),
            self.send("Emulation.setTouchEmulationEnabled", enabled=True, maxTouchPoints=5),
            self.send("Emulation.setScrollbarsHidden", hidden=True),
            self.configure(),
        )
        url = (self.is_browser and intent.data) or activity.url or (None if activity.html else app.url)
        if url is None:
            url, body = "http://app.localhost/", "<!doctype html>" + (activity.html or app.html or "")
            await self._page.route(url, lambda route: route.fulfill(body=body, content_type="text/html; charset=utf-8"))
        self.address = url
        try:
            await self._unless_alerted(self._page.goto(url, wait_until="domcontentloaded"))
        except PlaywrightError:
            with suppress(PlaywrightError):
                await self._page.wait_for_url("chrome-error://**", timeout=5000)
            failure = f"<h1>This site can’t be reached</h1><p>{html.escape(url)}<p>ERR_CONNECTION_REFUSED"
            with suppress(PlaywrightError):
                await self._page.goto(f"data:text/html;charset=utf-8,{failure}")
        await self.call("frame")
        await self.send("Page.resetNavigationHistory")

    async def close(self):
        with suppress(PlaywrightError):
            await self._page.close()

    async def configure(self):
        """Apply the size, night mode, font scale, locale and location. A new locale recreates the activity."""
        android = self._android
        left, top, right, bottom = self.bounds
        scale = android.display.scale
        width, height = round((right - left) / scale), round((bottom - top) / scale)
        locale = android.app_locales.get(self._task.app.package, "en-US").partition(",")[0]
        font_scale = android.settings["system"].get("font_scale", "1")
        config = {"fontScale": font_scale, "intent": self._intent, "web": self.is_browser or self.is_web_view}
        scheme = {"name": "prefers-color-scheme", "value": "dark" if android.night == "yes" else "light"}
        place = android.location
        fix = {"latitude": place[0], "longitude": place[1], "accuracy": 100} if place else {}
        if self._preamble:
            await self.send("Page.removeScriptToEvaluateOnNewDocument", **self._preamble)
        agent = f"Mozilla/5.0 (Linux; Android {android.properties['ro.build.version.release']}) Chrome/131.0 Mobile"
        self._preamble, *_ = await asyncio.gather(
            self.send("Page.addScriptToEvaluateOnNewDocument", source=f"window.__config = {json.dumps(config)}"),
            self.send_between_pictures(
                "Emulation.setDeviceMetricsOverride",
                width=width,
                height=height,
                deviceScaleFactor=scale / SHRINK,
                mobile=True,
            ),
            self.send("Emulation.setEmulatedMedia", features=[scheme]),
            self.send("Emulation.setUserAgentOverride", userAgent=agent, acceptLanguage=locale),
            self.send("Emulation.setLocaleOverride", locale=locale),
            self.send("Emulation.setGeolocationOverride", **fix),
        )
        previous, self._locale = self._locale, locale
        if previous == locale:
            await self.call("configure", config)
        elif previous:
            with suppress(PlaywrightError):
                await self._page.reload(wait_until="domcontentloaded")

    async def send(self, method, **parameters):
        """None if the page has gone, is between documents or is held by an alert."""
        with suppress(PlaywrightError):
            return await self._unless_alerted(self._session.send(method, parameters))

    async def call(self, function, *arguments):
        """Call a function of runtime.js."""
        expression = f"(async () => JSON.stringify(await __phone.{function}(...{json.dumps(arguments)})))()"
        answer = await self.send("Runtime.evaluate", expression=expression, awaitPromise=True)
        if answer and "exceptionDetails" in answer and "__phone" not in str(answer):
            raise RuntimeError(answer["exceptionDetails"])
        return json.loads(answer["result"].get("value", "null")) if answer else None

    async def new_session(self):
        return await self._page.context.new_cdp_session(self._page)

    async def evaluate(self, script):
        return await self._page.evaluate(script)

    async def send_between_pictures(self, method, **parameters):
        """Chromium rescales the page for a picture, then restores it: a touch would miss, and a new size be lost."""
        async with self._capturing:
            await self.send(method, **parameters)

    async def picture(self):
        """A JPEG of the page, or its last one if it cannot draw now."""
        async with self._capturing:
            for seconds in (3, 10):  # A capture that a navigation overtakes is never answered.
                with suppress(TimeoutError):
                    capture = self.send("Page.captureScreenshot", format="jpeg", quality=90, optimizeForSpeed=True)
                    shot = await asyncio.wait_for(capture, seconds)
                    self._picture = base64.b64decode(shot["data"]) if shot else self._picture
                    break
        return self._picture

    async def go_back(self):
        history = await self.send("Page.getNavigationHistory")
        if not history or history["currentIndex"] == 0:
            return False
        with suppress(PlaywrightError):
            await self._page.go_back(wait_until="commit", timeout=5000)
        return True

    async def _unless_alerted(self, work):
        if self._alerted.is_set():
            work.close()
            return None
        work, alerted = asyncio.ensure_future(work), asyncio.ensure_future(self._alerted.wait())
        work.add_done_callback(lambda task: task.cancelled() or task.exception())
        try:
            await asyncio.wait([work, alerted], return_when=asyncio.FIRST_COMPLETED)
        finally:
            alerted.cancel()
        return work.result() if work.done() else None

    def _alert(self, dialog):
        async def answer(reply):
            with suppress(PlaywrightError):
                await reply()
            self._alerted.clear()

        choices = {"android:id/button1": ("OK", lambda: answer(dialog.accept))}
        if dialog.type != "alert":
            choices["android:id/button2"] = ("Cancel", lambda: answer(dialog.dismiss))
        package = self._task.app.package
        prompt = Prompt(package, self._task.component, package, dialog.message, choices, "android:id/message")
        self._android.activities.prompts.append(prompt)
        self._alerted.set()

    def _log(self, level, text):
        self._android.log.write("main", level, self._task.app.name, text, self._task.pid)

    def _called(self, event):
        what, value = json.loads(event["payload"])
        if what == "toast":
            self._android.show_toast(value)
        else:
            self._android.spawn(self._crash(value))
