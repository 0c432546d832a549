"""The `DeviceHost` for Android: connects to a device, prepares it for each run, and restores it afterwards."""

import asyncio
import hashlib
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from agent_pod.devices.android import boot, cleanup, packages
from agent_pod.devices.android.adb_connection import AdbConnection
from agent_pod.devices.android.adb_server import AdbServer, is_loopback
from agent_pod.devices.android.apk import PACKAGE_NAME, Apk, base_apk, read_apk
from agent_pod.devices.android.apps import AndroidApps, ReversePorts
from agent_pod.devices.android.device import AndroidDevice, AppUnderTest
from agent_pod.devices.android.driver_selector import DriverSelector
from agent_pod.devices.android.logcat import Logcat
from agent_pod.devices.android.network import AndroidNetwork
from agent_pod.devices.android.permissions import AppPermissions
from agent_pod.devices.android.screen_reader import AndroidScreenReader
from agent_pod.devices.android.settings import ALLOW_CONTROL_REMEDY, AndroidSettings
from agent_pod.devices.android.shell_driver import DUMP_FILE, ShellDriver
from agent_pod.devices.android.u2_server import LOG_TAGS, U2Server, U2Unavailable
from agent_pod.devices.android.web_views import WebViews
from agent_pod.devices.shield import run_to_completion
from agent_pod.screen.ocr import is_ocr_enabled
from protocol.device import Device, DeviceInfo, DeviceSetup
from protocol.errors import BadInput, DeviceError


class AndroidHost:
    """Holds one Android device, and its uiautomator2 server, from the first run to the last."""

    def __init__(self, serial: str | None, environ: Mapping[str, str]) -> None:
        self._serial = serial
        self._environ = environ
        off = environ.get("ANDROID_FAST_PATH", "").strip().lower() in ("0", "false", "no", "off")
        self._why_no_u2 = "ANDROID_FAST_PATH turns it off" if off else ""
        self._lock: FileLock | None = None
        self._connection: tuple[AdbConnection, U2Server] | None = None
        self._installed: object = None
        self._tested: set[str] = set()
        self._resumed_packages: set[str] = set()

    @asynccontextmanager
    async def prepare(self, setup: DeviceSetup) -> AsyncIterator[Device]:
        apks = [await asyncio.to_thread(read_apk, path) for path in setup.apks]
        package = _package_under_test(setup, apks)
        adb, server = await self._connect()
        build = await boot.wait_for_boot(adb)
        await boot.wake_and_unlock(adb)
        server.loopback_only = not build.virtual
        await self._start_server(server)
        drivers = DriverSelector(ShellDriver(adb, build.api), server, self._why_no_u2)
        settings = AndroidSettings(adb, build.api)
        reverse_ports = ReversePorts(adb)
        log = Logcat(adb, package, after_drop=reverse_ports.reopen)
        permissions = AppPermissions(adb, settings, package, build.api)
        self._tested = {package} if package else set()
        self._resumed_packages = log.resumed_packages

        async def make_ready() -> None:
            if package and setup.grant_permissions:
                await packages.grant_permissions(adb, package)
            await settings.apply(setup.display, build.display_size, package)

        async def clear_state() -> None:
            if package is None:
                remedy = "The browser's data is its owner's, and is never cleared."
                raise DeviceError("This run has no app of its own to clear.", remedy, cause="unsupported")
            await packages.clear_data(adb, package)
            await make_ready()  # Clearing also takes away the grants and the locale.
            await permissions.set_again()

        async with AsyncExitStack() as stack:
            stack.push_async_callback(lambda: run_to_completion(_restore(adb, drivers, settings, reverse_ports)))
            await settings.undo_leftovers()
            if package:
                await self._install_and_reset(adb, package, apks, setup)
            if error_line := await settings.apply_defaults(setup.display.animations):
                drivers.warn(f"Animations could not be set ({error_line}). {ALLOW_CONTROL_REMEDY}")
            if drivers.u2:
                await _silence_server_log(settings, drivers)
            if setup.url and not package:
                await settings.skip_chrome_welcome()
            await make_ready()
            await stack.enter_async_context(log.following())
            reads_dom = setup.web_view_devtools
            web_views = stack.enter_context(closing(WebViews(adb, package))) if package and reads_dom else None
            use_ocr = is_ocr_enabled(self._environ)
            reader = AndroidScreenReader(adb, drivers, log, build.display_size, use_ocr, web_views)
            await reader.clear_toasts()
            tv = build.tv or setup.platform == "android-tv"
            about = base_apk(apks).about if apks else await packages.describe(adb, package) if package else ""
            info = DeviceInfo("android-tv" if tv else "android", build.name, about)
            network = AndroidNetwork(adb, settings, reverse_ports)
            app_under_test = AppUnderTest(package, setup.url, clear_state, permissions, network)
            apps = AndroidApps(adb, log, reverse_ports, tv)
            yield AndroidDevice(info, app_under_test, drivers, reader, apps, log, settings)

    async def wipe(self, seen: set[str] | None, keep: frozenset[str], clear: frozenset[str]) -> None:
        """Clean a pod's device for the next caller, and go to the home screen.

        `seen` are the packages that the caller had on screen. It is None if the caller did nothing.
        Raises `DeviceError` if a browser holds a caller's data, and may be neither cleared nor shared.
        """
        adb, _ = await self._connect()
        browsers = set()
        if seen is not None:
            browsers = await cleanup.clear_used_apps(adb, self._tested, self._resumed_packages | seen, keep, clear)
        await cleanup.clear_browsers(adb, browsers, keep, clear)
        await boot.wake_and_unlock(adb)  # Behind a lock screen, Home does nothing.
        await cleanup.go_home(adb)

    async def aclose(self) -> None:
        connection = self._connection
        self._connection = None
        try:
            if connection:
                with suppress(DeviceError):
                    await run_to_completion(connection[1].stop())
        finally:
            if self._lock:
                self._lock.release()
                self._lock = None

    async def _connect(self) -> tuple[AdbConnection, U2Server]:
        adb_server = AdbServer.from_environ(self._environ)
        self._serial = await adb_server.select_device(self._serial)
        self._lock = self._lock or _lock(adb_server, self._serial)
        if self._connection and self._connection[0].lost:
            self._connection[1].disconnect()
            self._connection = None
        if self._connection is None:
            adb = AdbConnection(adb_server, self._serial)
            self._connection = adb, U2Server(adb)
        return self._connection

    async def _start_server(self, server: U2Server) -> None:
        if not self._why_no_u2:
            try:
                await server.start()
            except U2Unavailable as error:
                self._why_no_u2 = str(error)  # Later runs do not wait for it again.

    async def _install_and_reset(self, adb: AdbConnection, package: str, apks: list[Apk], setup: DeviceSetup) -> None:
        if setup.reset == "reinstall":
            await packages.uninstall(adb, package)
        location = await packages.install_path(adb, package)
        if not location and not apks:
            raise DeviceError(f"{package} is not installed on {adb.serial}.", "Check the name, or give its APK.")
        files = [(apk.path, apk.path.stat().st_size, apk.path.stat().st_mtime_ns) for apk in apks]
        if apks and self._installed != (files, location):  # A suite installs its build once.
            await packages.install(adb, apks)
            self._installed = (files, await packages.install_path(adb, package))
        if setup.reset == "data":
            await packages.clear_data(adb, package)


async def _silence_server_log(settings: AndroidSettings, drivers: DriverSelector) -> None:
    if error_line := await settings.silence_log_tags(LOG_TAGS):
        drivers.warn(f"uiautomator2's server writes typed text to the device's own log ({error_line}).")


def _package_under_test(setup: DeviceSetup, apks: list[Apk]) -> str | None:
    package = base_apk(apks).package if apks else setup.app
    if setup.app and setup.app != package:
        raise BadInput(f"The APK holds {package}, but the app is given as {setup.app}.", "Give only the APK.")
    if package and not PACKAGE_NAME.fullmatch(package):
        raise BadInput(f'"{package}" is not a package name.', "Give one like com.example.shop, or the APK.")
    if package and setup.reset == "reinstall" and not apks:
        raise BadInput(f"{package} cannot be reinstalled without its APK.", "Give the APK, or use `reset: data`.")
    return package


def _lock(adb_server: AdbServer, serial: str) -> FileLock:
    """Lock the device against other Tapproof processes. The system frees the lock if this process dies."""
    host = "local" if is_loopback(adb_server.host) else adb_server.host
    name = f"{host} {serial.replace('localhost:', '127.0.0.1:')}"
    path = Path(tempfile.gettempdir(), f"tapproof-{hashlib.sha256(name.encode()).hexdigest()[:16]}.lock")
    lock = FileLock(path, mode=0o666, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except (Timeout, PermissionError) as error:
        remedy = "Wait for it to end, or choose another device."
        raise DeviceError(f"The device {serial} is in use by another Tapproof run.", remedy) from error
    return lock


async def _restore(
    adb: AdbConnection, drivers: DriverSelector, settings: AndroidSettings, reverse_ports: ReversePorts
) -> None:
    await settings.restore()
    with suppress(DeviceError):  # A lost device has already ended the run, or else no longer matters to it.
        await reverse_ports.close()
        await (drivers.u2.restore_clipboard() if drivers.u2 else adb.run("rm", "-f", DUMP_FILE))
