"""What a test holds: a synchronous, thread-safe handle on one virtual phone."""

import asyncio
import copy
import inspect
from functools import partial

from tests.fakes.phone import crashes
from tests.fakes.phone.adb_server import wait_until
from tests.fakes.phone.adbd import Daemon
from tests.fakes.phone.android import Android
from tests.fakes.phone.services import Services
from tests.fakes.phone.shell import Shell

CONNECTION_FAULTS = {"unauthorized", "offline"}
FAULTS = CONNECTION_FAULTS | {
    *("multi_display", "slow_keyboard", "no_keyboard", "leak_canary", "never_idle", "null_root", "no_focus"),
    *("secure_black", "secure_empty", "u2_cannot_start", "u2_empty_dumps", "u2_disconnected", "rival_client"),
    *("asleep", "swipe_lock", "pin_lock", "hang", "drop_after_tap", "storage_full", "devtools_silent", "scrcpy_dies"),
    "install_warning",
    *("no_resume_events", "log_off", "no_injection", "dropped_taps", "frozen", "closes_itself"),
    "foreground_service",
    *("black_screenshots", "chrome_first_run", "emulator", "no_class_override", "upright_launcher", "ethernet"),
}


def _reading(read):
    """A property that copies a piece of state on the phone's own loop."""
    return property(lambda phone: phone._call(lambda: copy.copy(read(phone._android))))


class Phone:
    foreground = _reading(lambda android: android.activities.front.component)
    packages = _reading(lambda android: {name: each.app for name, each in android.packages.installed.items()})
    processes = _reading(lambda android: [process.command for process in android.processes.values()])
    files = _reading(lambda android: sorted(android.files))
    reverses = _reading(lambda android: android.daemon.reverses)
    pinches = _reading(lambda android: android.touch.pinches)
    taps = _reading(lambda android: android.touch.taps)
    keys = _reading(lambda android: android.keys.pressed)
    scrcpy_messages = _reading(lambda android: android.scrcpy_messages)
    scrcpy_frames = _reading(lambda android: android.scrcpy_frames)
    location = _reading(lambda android: android.location)
    awake = _reading(lambda android: android.awake)
    locked = _reading(lambda android: android.locked)
    open_ports = _reading(lambda android: [port for port, local in android.listeners.items() if not local])
    commands = _reading(lambda android: android.commands)
    requests = _reading(lambda android: android.requests)

    def __init__(self, adb, chromium, *, api=34, tv=False, apps=(), faults=(), latency=0.0):
        self._adb, self._chromium, self._faults = adb, chromium, faults
        self._android = Android(chromium, api, tv, latency)
        self._daemon = self._android.daemon = Daemon(self._android.banner, Services(self._android).open)
        for app in apps:
            self._android.packages.add(app)

    def __enter__(self):
        self.serial = f"127.0.0.1:{self._call(self._daemon.listen)}"
        try:
            self._adb.ask(f"host:connect:{self.serial}")
            self._wait_for("device")
            for name in self._faults:
                self.fault(name)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.unplug()
        self._call(self._android.shut_down)
        if self._android.bugs:
            raise ExceptionGroup("The virtual phone itself failed", self._android.bugs)

    @property
    def latency(self):
        return self._android.latency

    @latency.setter
    def latency(self, seconds):
        self._android.latency = seconds

    @property
    def keyboard_shown(self):
        return self._call(self._android.screen.keyboard_shown)

    def setting(self, namespace, key):
        return self.settings()[namespace].get(key)

    def settings(self):
        android = self._android
        return self._call(
            lambda: copy.deepcopy({**android.settings, "night": android.night, "locales": android.app_locales})
        )

    @property
    def gallery(self):
        return self._call(lambda: set(self._android.gallery))

    def grants(self, package):
        return self._call(lambda: set(self._android.packages.installed[package].grants))

    def evaluate(self, script, package=None):
        activities = self._android.activities
        return self._call(lambda: (activities.find(package) if package else activities.front).view.evaluate(script))

    def clear_log(self):
        self._call(lambda: (self._android.commands.clear(), self._android.requests.clear()))

    def round_trips(self):
        """The longest chain of finished requests in which each began after the one before had ended."""
        count, free_at = 0, 0.0
        for request in sorted((each for each in self.requests if each.end), key=lambda each: each.end):
            if request.start >= free_at:
                count, free_at = count + 1, request.end
        return count

    def install(self, app):
        self._call(self._android.packages.add, app)

    def launch(self, package):
        app = self.packages[package]
        self._call(self._android.activities.start, app, app.entry)

    def shell(self, line):
        """Run a line on the phone without adb; gives stdout and stderr together."""
        return self._call(Shell(self._android).capture, line, True)

    def toast(self, text):
        self._call(self._android.show_toast, text)

    def rotate(self, rotation):
        self._call(self._android.rotate, rotation)

    def crash(self, package, kind="java", on_tap=False):
        if kind not in crashes.KINDS:
            raise ValueError(f"No crash is of kind {kind!r}")
        if on_tap:
            self._call(self._android.touch.after_tap.append, lambda: crashes.crash(self._android, package, kind))
        else:
            self._call(crashes.crash, self._android, package, kind)

    def error_dialog(self, title, on_tap=False):
        """Another app's "isn't responding", now or just before the next tap lands."""
        show = partial(crashes.show_error_dialog, self._android, None, title)
        self._call(self._android.touch.before_tap.append, show) if on_tap else self._call(show)

    def notify(self, package, text):
        self._call(self._android.notify, package, text)

    def kill_u2(self):
        self._call(self._android.kill_matching, "com.wetest.uia2.Main")

    def kill_scrcpy(self):
        self._call(self._android.kill_matching, "com.genymobile.scrcpy.Server")

    def drop(self, seconds=1.0):
        self._call(self._daemon.drop, seconds)

    def unplug(self):
        self._adb.ask(f"host:disconnect:{self.serial}")
        self._call(self._daemon.close)
        self._wait_for(None)

    def fault(self, name, on=True):
        if name not in FAULTS:
            raise ValueError(f"No fault is named {name!r}; there are {', '.join(sorted(FAULTS))}")
        if name in CONNECTION_FAULTS:
            self._call(self._daemon.refuse, name if on else None)
            self._wait_for(name if on else "device")
        elif name == "hang":
            self._call(self._daemon.responsive.clear if on else self._daemon.responsive.set)
        else:
            self._call(self._android.switch_fault, name, on)

    def _wait_for(self, state):
        wait_until(lambda: self._adb.state(self.serial) == state, f"{self.serial} to be {state or 'gone'}")

    def _call(self, function, *arguments):
        async def call():
            await asyncio.sleep(0)
            result = function(*arguments)
            return await result if inspect.iscoroutine(result) else result

        return self._chromium.run(call())
