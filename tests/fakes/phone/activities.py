"""The activity manager: which apps run, which is in front, and their data."""

import asyncio
import itertools
import time
from dataclasses import dataclass
from functools import partial

from tests.fakes.phone import crashes, devtools
from tests.fakes.phone.app_page import AppPage
from tests.fakes.phone.apps import BROWSER, Activity, App
from tests.fakes.phone.browser_network import BrowserNetwork
from tests.fakes.phone.packages import RUNTIME_PERMISSIONS, Intent
from tests.fakes.phone.system_windows import Prompt

KILL_TASK_SECONDS = 1
STOPPING_SECONDS = 0.5


@dataclass(eq=False)
class Task:
    app: App
    activity: Activity
    id: int
    pid: int
    view: AppPage | None = None  # None for the launcher, which has no page.

    @property
    def component(self):
        return f"{self.app.package}/{self.app.class_of(self.activity)}"


class Activities:
    def __init__(self, android):
        self._android = android
        self._ids = itertools.count(7)
        launcher = android.packages.launcher
        self.home = Task(launcher, launcher.entry, next(self._ids), 1180)
        self.tasks = [self.home]  # The last is in front.
        self.prompts = []
        self._resumed_at = 0
        self._storage = {}  # A browser context for each package: its data, which outlives its process.
        self._network = BrowserNetwork(android)
        self._changing = asyncio.Lock()

    @property
    def front(self):
        return self.tasks[-1]

    @property
    def prompt(self):
        return next((each for each in reversed(self.prompts) if each.owner in (None, self.front.app.package)), None)

    def find(self, package):
        return next((task for task in self.tasks if task.app.package == package), None)

    def bring_forward(self, task):
        if task is not self.front:
            self.tasks.remove(task)
            self._resume(task)

    async def start(self, app, activity, intent=None):
        """Gives the launch state: COLD, WARM or HOT."""
        # The system finishes a launch even if the shell that asked for it has gone.
        return await asyncio.shield(self._android.spawn(self._start(app, activity, intent or Intent())))

    async def _start(self, app, activity, intent):
        async with self._changing:
            old = self.find(app.package)
            if old is self.home or (old and old.activity == activity and not intent.data):
                self.bring_forward(old)
                return "HOT"
            task = Task(app, activity, next(self._ids), old.pid if old else self._android.new_pid())
            log = self._android.log
            log.write("system", "I", "ActivityTaskManager", f"START u0 {{cmp={task.component}}} from uid 2000")
            if not old:
                log.write(
                    "system", "I", "ActivityManager", f"Start proc {task.pid}:{app.package}/u0a100 for top-activity"
                )
            task.view = AppPage(self._android, task, partial(crashes.crash, self._android, app.package))
            await task.view.open(await self._storage_of(app.package), intent)
            self._resume(task)
            if old:
                await self._end(old)
            if app.web_view == "debuggable":
                self._android.sockets[devtools.socket_name(task)] = partial(devtools.serve, self._android, task)
            self._ask_permissions(app)
            if app.package == BROWSER and not old:
                self._welcome_to_browser(task)
            return "WARM" if old else "COLD"

    async def stop(self, package):
        async with self._changing:
            if (task := self.find(package)) and task is not self.home:
                if task is self.front:
                    self.bring_forward(self.home)
                await self._end(task)
                await self._follow_launcher()

    async def kill(self, package):
        """`am kill` spares an app that is in front, that has only just left it, or that has a foreground service."""
        task = self.find(package)
        stopped = task is not self.front and time.monotonic() - self._resumed_at > STOPPING_SECONDS
        if stopped and "foreground_service" not in self._android.faults:
            await self.stop(package)

    async def _follow_launcher(self):
        """System UI resets the rotation lock when the display is turned upright by the app in front."""
        if "upright_launcher" in self._android.faults and self.front is self.home:
            await self._android.put_setting("system", "user_rotation", "0")

    async def _kill_later(self, package):
        await asyncio.sleep(KILL_TASK_SECONDS)
        await self.stop(package)

    def _welcome_to_browser(self, task):
        android, flags = self._android, "/data/local/tmp/chrome-command-line"
        reads_flags = android.settings["global"].get("debug_app") == BROWSER and flags in android.files
        if "chrome_first_run" in android.faults and not (reads_flags and b"--disable-fre" in android.files.read(flags)):
            choices = {f"{BROWSER}:id/signin_fre_dismiss_button": ("Use without an account", None)}
            self.prompts.append(Prompt(BROWSER, task.component, BROWSER, "Welcome to Chrome", choices, "title"))

    async def wipe(self, package):
        if self.front.app.package == package:  # ActivityTaskSupervisor.cleanUpRemovedTask arms a timer.
            self._android.spawn(self._kill_later(package))
        await self.stop(package)
        if storage := self._storage.pop(package, None):
            await storage.close()

    async def configure(self):
        for task in list(self.tasks):
            if task.view:
                await task.view.configure()

    async def close(self):
        for storage in self._storage.values():
            await storage.close()
        self._network.close()

    def _resume(self, task):
        self.tasks.append(task)
        self._resumed_at = time.monotonic()
        if "no_resume_events" not in self._android.faults:
            tag = "wm_set_resumed_activity" if self._android.api >= 30 else "am_set_resumed_activity"
            component = task.app.short_component(task.activity)
            self._android.log.write("events", "I", tag, f"[0,{component},resumeTopActivity]")

    async def _end(self, task):
        self.tasks.remove(task)
        self.prompts = [each for each in self.prompts if each.owner != task.app.package]
        self._android.sockets.pop(devtools.socket_name(task), None)
        await task.view.close()

    async def _storage_of(self, package):
        if package not in self._storage:
            options = {"proxy": await self._network.proxy()} if package == BROWSER else {}
            self._storage[package] = await self._android.chromium.new_context(permissions=["geolocation"], **options)
        return self._storage[package]

    def _ask_permissions(self, app):
        packages, modern = self._android.packages, self._android.api >= 29
        grants = packages.installed[app.package].grants
        owner = "com.android.permissioncontroller" if modern else "com.android.packageinstaller"
        package = owner.replace("com.android", "com.google.android")
        activity = f"{package}/{owner}.permission.ui.GrantPermissionsActivity"
        for permission in reversed(app.asks):
            if packages.is_runtime(permission) and permission not in grants:
                allow = partial(grants.add, permission)
                choices = {f"{owner}:id/permission_allow_button": ("Allow", allow)}
                if self._android.api >= 30 and permission.endswith(("CAMERA", "AUDIO", "LOCATION")):
                    choices = {
                        f"{owner}:id/permission_allow_foreground_only_button": ("While using the app", allow),
                        f"{owner}:id/permission_allow_one_time_button": ("Only this time", allow),
                    }
                choices[f"{owner}:id/permission_deny_button"] = (
                    "Don’t allow" if self._android.api > 30 else "Deny",
                    None,
                )
                question = f"Allow {app.name} to {RUNTIME_PERMISSIONS[permission]}?"
                self.prompts.append(
                    Prompt(app.package, activity, package, question, choices, f"{owner}:id/permission_message")
                )
