"""The state of one running Android system, which every command and service works on."""

import asyncio
import time
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from tests.fakes.phone.activities import Activities
from tests.fakes.phone.build import default_settings, properties
from tests.fakes.phone.display import Display
from tests.fakes.phone.files import Files
from tests.fakes.phone.keys import Keys
from tests.fakes.phone.logbook import Logbook
from tests.fakes.phone.packages import Packages
from tests.fakes.phone.screen import Screen
from tests.fakes.phone.touch import Touch

# A phone's clock and zone are not its host's.
CLOCK_SKEW = -47
ZONE = timezone(timedelta(hours=-8), "PST")
TOAST_SECONDS = 2
OVERLAY_SECONDS = 6


@dataclass
class Request:
    kind: str
    name: str
    start: float
    end: float | None = None


@dataclass(frozen=True)
class Process:
    name: str
    command: str
    user: str
    kill: Callable | None = None  # None for a process that the shell may not signal.


class Android:
    def __init__(self, chromium, api, tv, latency):
        self.chromium, self.api, self.tv, self.latency = chromium, api, tv, latency
        self.properties = properties(api, tv)
        self.settings = default_settings()
        self.night, self.app_locales = "no", {}
        self.gallery = set()
        self.app_ops, self.test_providers = {}, {}
        self.rotation = 0
        self.awake, self.locked = True, False
        self.faults = set()
        self.dropbox = []  # The lines of each filed ANR.
        self.clipboard = self.toast = self.daemon = None
        self.automation = None  # The one UiAutomation client.
        self.scrcpy_messages, self.scrcpy_frames = [], []
        self.listeners = {}  # Each TCP port, and whether it is bound to loopback.
        self.overlay = None  # What System UI floats over the app: its kind, its text and when it goes.
        self.sockets = {}  # What listens on the device, by its adb name.
        self.commands, self.requests, self.bugs = [], [], []
        self.processes = {1: Process("init", "init", "root"), 612: Process("system_server", "system_server", "system")}
        self.last_pid = 2700
        self._tasks = set()
        self.files, self.log = Files(), Logbook(self.now)
        self.packages = Packages(self)
        self.activities = Activities(self)
        self.screen, self.touch, self.keys = Screen(self), Touch(self), Keys(self)

    @property
    def banner(self):
        named = "".join(
            f"ro.product.{key}={self.properties[f'ro.product.{key}']};" for key in ("name", "model", "device")
        )
        return f"device::{named}features=shell_v2,cmd,fixed_push_mkdir"

    @property
    def display(self):
        return Display(self.tv, self.rotation)

    @property
    def location(self):
        return next((each["location"] for each in self.test_providers.values() if all(each.values())), None)

    def now(self):
        return time.time() + CLOCK_SKEW

    def local_time(self, moment=None):
        return datetime.fromtimestamp(self.now() if moment is None else moment, ZONE)

    def spawn(self, coroutine):
        """Run in the background until shutdown. A failure is a bug of the phone, and fails the test."""

        def finished(task):
            self._tasks.discard(task)
            if not task.cancelled() and task.exception():
                self.bugs.append(task.exception())

        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(finished)
        return task

    @contextmanager
    def request(self, kind, name):
        request = Request(kind, name, time.monotonic())
        self.requests.append(request)
        try:
            yield
        finally:
            request.end = time.monotonic()

    def new_pid(self):
        self.last_pid += 1
        return self.last_pid

    async def run_process(self, name, command, work):
        """Run `work` as a process that `ps` lists and `kill` ends. Gives its exit status."""
        pid, task = self.new_pid(), self.spawn(work)
        self.processes[pid] = Process(name, command, "shell", task.cancel)
        try:
            await asyncio.wait([task])
            return 137 if task.cancelled() else task.result()
        finally:
            task.cancel()
            del self.processes[pid]

    def kill_matching(self, text):
        for process in self.processes.values():
            if process.kill and text in process.command:
                process.kill()

    def show_toast(self, text):
        self.toast = (text, time.monotonic() + TOAST_SECONDS)
        if self.automation:
            self.automation.last_toast = text

    def set_clipboard(self, text):
        self.clipboard = text
        if self.api >= 33 and text:
            self.overlay = ("clipboard", text, time.monotonic() + OVERLAY_SECONDS)

    def notify(self, package, text):
        self.log.write("events", "I", "notification_enqueue", f"[10100,4000,{package},1,NULL,0,Notification(),0]")
        self.overlay = ("notification", text, time.monotonic() + OVERLAY_SECONDS)

    def write_unless_silenced(self, tag, message):
        if self.properties.get(f"log.tag.{tag}") != "S":
            self.log.write("main", "D", tag, message, 2600)

    def socket_table(self):
        """/proc/net/tcp6. Java binds 127.0.0.1 as an IPv4-mapped address."""
        rows = ["  sl  local_address                         remote_address                        st tx_queue"]
        for number, (port, local) in enumerate(self.listeners.items()):
            address = "0000000000000000FFFF00000100007F" if local else "0" * 32
            rows.append(f"{number:4}: {address}:{port:04X} {'0' * 32}:0000 0A 00000000:00000000 00:00000000 0  2000")
        return "\n".join([*rows, ""]).encode()

    async def rotate(self, rotation):
        self.rotation = 0 if self.tv else rotation % 4
        await self.activities.configure()

    async def put_setting(self, namespace, key, value):
        if value is None:
            self.settings[namespace].pop(key, None)
        else:
            self.settings[namespace][key] = value
        system = self.settings["system"]
        if key in ("accelerometer_rotation", "user_rotation"):
            fixed = system.get("user_rotation", "0")
            # The sensor says that the phone is upright.
            await self.rotate(int(fixed) if system.get("accelerometer_rotation") != "1" and fixed.isdigit() else 0)
        elif key == "font_scale":
            await self.activities.configure()

    def sleep(self):
        self.awake = False
        self.locked = bool(self.faults & {"swipe_lock", "pin_lock"})

    def dismiss_keyguard(self):
        if self.awake and "pin_lock" not in self.faults:
            self.locked = False

    def switch_fault(self, name, on):
        (self.faults.add if on else self.faults.discard)(name)
        if name == "asleep":
            self.awake = not on
        elif name in ("swipe_lock", "pin_lock"):
            self.locked = on
        elif name == "emulator":
            self.properties["ro.hardware"] = "ranchu" if on else "qcom"
        elif name == "rival_client":
            self.processes.pop(2450, None)
            if on:
                rival = "io.appium.uiautomator2.server"
                self.processes[2450] = Process(rival, rival, "u0_a201")
                self.kill_matching("com.wetest.uia2.Main")

    async def shut_down(self):
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)
        await self.activities.close()
