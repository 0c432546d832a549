"""Starts and stops Android apps, and opens URLs."""

import asyncio
import time
from urllib.parse import urlsplit

from agent_pod.devices.android import packages
from agent_pod.devices.android.adb_connection import AdbConnection, shell_command
from agent_pod.devices.android.adb_server import is_loopback
from agent_pod.devices.android.apk import ACTION_MAIN, PHONE_LAUNCHER, TV_LAUNCHER
from agent_pod.devices.android.dumpsys import find_error_line, parse_components, parse_foreground
from agent_pod.devices.android.intents import intent_extras, launcher_activity, package_of, resolve_package
from agent_pod.devices.android.keys import KEY_CODES
from agent_pod.devices.android.logcat import Logcat
from protocol.actions import Launch
from protocol.errors import BadInput, DeviceError

_VIEW = ("-a", "android.intent.action.VIEW")
ANY_WEB_PAGE = (*_VIEW, "-c", "android.intent.category.BROWSABLE", "-d", "http://example.invalid/")
_LAUNCHER_FLAGS = 0x10200000  # NEW_TASK and RESET_TASK_IF_NEEDED: a running app is resumed, not restarted.
_FLAG_TASK_ON_HOME = 0x4000  # When the task ends, the home screen shows, and not whichever app was used last.
_FRONT_SECONDS = 10
_START_SECONDS = 45
_KILL_SECONDS = 12  # Android may take ten to stop an activity that has left the front.


async def foreground_activity(adb: AdbConnection) -> str:
    # `dumpsys window windows` has had no focus lines since Android 10.
    return parse_foreground(await adb.run("dumpsys", "activity", "activities")) or parse_foreground(
        await adb.run("dumpsys", "window", "displays")
    )


async def query_activities(adb: AdbConnection, *intent: str, verb: str = "query-activities") -> list[str]:
    return parse_components(await adb.run("cmd", "package", verb, "--brief", *intent))


async def home_packages(adb: AdbConnection) -> set[str]:
    entries = await query_activities(adb, "-a", ACTION_MAIN, "-c", "android.intent.category.HOME")
    # Settings has a stand-in for the home screen, which shows only while the device boots.
    return {package_of(entry) for entry in entries if not entry.endswith(".FallbackHome")}


class ReversePorts:
    """Makes the host's localhost ports reachable from the device, with `adb reverse`."""

    def __init__(self, adb: AdbConnection) -> None:
        self._adb = adb
        self._ports: set[int] = set()
        self._suspended = False

    async def open_for_url(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            port = parts.port or (443 if parts.scheme == "https" else 80)
        except ValueError as error:
            raise BadInput(f"{url} is not a valid address: {error}.") from error
        if parts.scheme not in ("http", "https") or not is_loopback(parts.hostname or ""):
            return
        refusal = await self._open(port)
        if not refusal:
            self._ports.add(port)
        elif "rebind" not in refusal:  # There is a rule for this port already. If it is the user's own, it stays.
            remedy = "Serve the app on a port above 1023 that is free on the device."
            raise DeviceError(f"Port {port} cannot be opened on the device: {refusal}.", remedy, cause="unreachable")

    async def reopen(self) -> None:
        """Open the ports again. adb forgets its rules when the connection drops."""
        for port in tuple(self._ports):
            await self._open(port)

    async def set_suspended(self, suspended: bool) -> None:
        """Close the ports for as long as the device is offline. Airplane mode leaves them working."""
        self._suspended = suspended
        for port in tuple(self._ports):
            await (self._adb.reverse(f"killforward:tcp:{port}") if suspended else self._open(port))

    async def close(self) -> None:
        while self._ports:
            await self._adb.reverse(f"killforward:tcp:{self._ports.pop()}")

    async def _open(self, port: int) -> str:
        return "" if self._suspended else await self._adb.reverse(f"forward:norebind:tcp:{port};tcp:{port}")


class AndroidApps:
    """Launches and stops apps, and opens URLs, on one device."""

    def __init__(self, adb: AdbConnection, log: Logcat, reverse_ports: ReversePorts, tv: bool) -> None:
        self._adb = adb
        self._log = log
        self._reverse_ports = reverse_ports
        self._homes: set[str] | None = None
        self._categories = (TV_LAUNCHER, PHONE_LAUNCHER) if tv else (PHONE_LAUNCHER, TV_LAUNCHER)

    async def launch(self, app: str, action: Launch, under_test: str | None) -> str:
        """Start an app, wait until it is in front, and return its package."""
        listings = await self._launcher_entries()
        package = resolve_package(app, [entry for listing in listings for entry in listing])
        choices = [
            (launcher_activity(package, entries), kind)
            for entries, kind in zip(listings, self._categories, strict=True)
        ]
        entry, category = next((choice for choice in choices if choice[0]), (None, ""))
        if entry is None:
            remedy = "Install it, or open it by a deep link."
            raise DeviceError(f"{package} is not installed or has no launcher activity.", remedy)
        if action.restart:
            await self._adb.run("am", "force-stop", package)
        before = await foreground_activity(self._adb)
        flags = hex(_LAUNCHER_FLAGS | (_FLAG_TASK_ON_HOME if package == under_test else 0))
        intent = ("-a", ACTION_MAIN, "-c", category, "-f", flags, "-n", entry, *intent_extras(action.arguments))
        if error_line := await self._start(*intent):
            raise DeviceError(f"{entry} could not be started: {error_line}")
        await self._wait_until_in_front(package, before)
        return package

    async def is_home(self, activity: str) -> bool:
        if self._homes is None:
            self._homes = await home_packages(self._adb)
        return package_of(activity) in self._homes

    async def stop(self, app: str) -> None:
        entries = [entry for listing in await self._launcher_entries() for entry in listing]
        if error_line := find_error_line(await self._adb.run("am", "force-stop", resolve_package(app, entries))):
            raise DeviceError(f"{app} could not be stopped: {error_line}")

    async def kill(self, package: str) -> None:
        """End the app's process, but keep its task. `am kill` silently spares an app that is in use."""
        if package_of(await foreground_activity(self._adb)) == package:
            await self._adb.run("input", "keyevent", KEY_CODES["home"])
        deadline = time.monotonic() + _KILL_SECONDS
        doomed = await self._process_ids(package)
        while doomed & await self._process_ids(package):  # Android may start a new process for a service.
            if time.monotonic() > deadline:
                message = f"Android would not kill the process of {package}, so its recovery cannot be tested."
                raise DeviceError(message, "End its foreground service first, or use stopApp.", cause="unsupported")
            await self._adb.run("am", "kill", package)
            await asyncio.sleep(0.2)

    async def _process_ids(self, package: str) -> set[str]:
        return set(filter(str.isdigit, (await self._adb.run("pidof", package)).split()))

    async def clear(self, package: str) -> None:
        """Clear an app's data. One that is not installed has none."""
        if await packages.install_path(self._adb, package):
            await packages.clear_data(self._adb, package)

    async def open_url(self, url: str, package: str | None) -> None:
        """Open a URL in the app under test if it handles it, or else in the browser."""
        await self._reverse_ports.open_for_url(url)
        intent = [*_VIEW, "-d", url]
        if package and not await self._start(*intent, "-p", package):
            return
        if url.lower().startswith(("http:", "https:")) and (browser := await self.default_browser()):
            # With an application id, the browser reuses one tab instead of piling them up.
            intent += ["--es", "com.android.browser.application_id", "tapproof", "-p", browser]
        if error_line := await self._start(*intent):
            remedy = "Install a browser, or an app with an intent filter for this address."
            raise DeviceError(f"Nothing on the device opens {url} ({error_line}).", remedy, cause="unsupported")

    async def close_system_dialogs(self) -> None:
        await self._adb.run("am", "broadcast", "-a", "android.intent.action.CLOSE_SYSTEM_DIALOGS")

    async def default_browser(self) -> str | None:
        """Return the default browser's package, or else the first browser's, so that Android shows no chooser."""
        chosen, browsers = await asyncio.gather(
            query_activities(self._adb, *ANY_WEB_PAGE, verb="resolve-activity"),
            query_activities(self._adb, *ANY_WEB_PAGE),
        )
        return next((package_of(entry) for entry in chosen + browsers if entry in browsers), None)

    async def _launcher_entries(self) -> list[list[str]]:
        return await asyncio.gather(
            *(query_activities(self._adb, "-a", ACTION_MAIN, "-c", c) for c in self._categories)
        )

    async def _start(self, *intent: str) -> str:
        return find_error_line(
            (await self._adb.shell_once(shell_command("am", "start", "-W", *intent), _START_SECONDS)).text
        )

    async def _wait_until_in_front(self, package: str, before: str) -> None:
        deadline = time.monotonic() + _FRONT_SECONDS
        while (front := await foreground_activity(self._adb)) and package_of(front) != package and not self._log.failed:
            # An app may hand over at once to a permission dialog or a sign-in page.
            if (front != before and not await self.is_home(front)) or front.endswith("GrantPermissionsActivity"):
                return
            if time.monotonic() > deadline:
                remedy = "Start it by hand to see whether it closes itself."
                raise DeviceError(f"{package} was started but did not come to the front; {front} is there.", remedy)
            await asyncio.sleep(0.2)
