"""Changes Android's settings for one run, and restores them."""

import asyncio
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from agent_pod.devices.android.adb_connection import AdbConnection, shell_command
from agent_pod.devices.android.dumpsys import DisplaySize, find_error_line
from agent_pod.devices.shield import run_to_completion
from protocol.actions import Orientation
from protocol.device import Display
from protocol.errors import DeviceError

# Kept on the device, so that the next run can put right what a killed one left.
UNDO_FILE = "/data/local/tmp/tapproof-undo"
_UNDO_HEADER = "# tapproof undo 1"
_ANIMATION_SCALES = ("window_animation_scale", "transition_animation_scale", "animator_duration_scale")
_SCREEN_TIMEOUT_MS = 30 * 60 * 1000  # A model may think for longer than a screen stays on.
_CHROME_FLAGS_FILE = "/data/local/tmp/chrome-command-line"
_CHROME_FLAGS = "chrome --disable-fre --no-first-run --no-default-browser-check"
_AIRPLANE_MODE = ("cmd", "connectivity", "airplane-mode")
_NIGHT_MODE = ("cmd", "uimode", "night")
_MEDIA_FOLDER = "/sdcard/Pictures/Tapproof"  # A folder of its own, so that no picture of the owner's is replaced.
_PROVIDERS = ("gps", "network", "fused")
ALLOW_CONTROL_REMEDY = (
    'In Developer options, turn on "USB debugging (Security settings)" or "Disable permission monitoring", '
    "whichever this phone has."
)


class AndroidSettings:
    """Applies a run's settings. The command that undoes a change is saved on the device before the change is made."""

    def __init__(self, adb: AdbConnection, api: int) -> None:
        self._adb = adb
        self._api = api
        self._undo: list[str] = []
        self._mocks_location = False
        self._rotation_lock: dict[tuple[str, str], str] = {}
        self._upright: Orientation = "portrait"
        self._radios_back_on: list[str] = []
        self.rotation: Orientation | None = None  # What the run asked for.
        self._upside_down = False
        self._dark_mode_is_set = False

    async def undo_leftovers(self) -> None:
        lines = (await self._adb.run("cat", UNDO_FILE)).splitlines()
        if lines[:1] == [_UNDO_HEADER]:
            await self._run_undo(lines[1:])

    async def restore(self) -> None:
        try:
            if self._undo:
                await self._run_undo(self._undo)
        except DeviceError as error:
            logging.getLogger(__name__).warning(
                "%s Its settings will be restored by the next run on it.", error.message
            )

    async def apply_defaults(self, animations: bool) -> str:
        """Set what every run needs. A run can go on without these, so a refusal is returned and not raised."""
        wanted = {("global", scale): str(int(animations)) for scale in _ANIMATION_SCALES}
        wanted["system", "screen_off_timeout"] = str(_SCREEN_TIMEOUT_MS)
        wanted["global", "hide_error_dialogs"] = "1"  # The log still reports the crashes and ANRs of the app.
        if self._api >= 34:  # Gboard takes an injected tap for a stylus, and offers handwriting in place of keys.
            wanted["secure", "stylus_handwriting_enabled"] = "0"
        return await self._put(wanted)

    async def silence_log_tags(self, tags: Sequence[str]) -> str:
        """Stop these tags from reaching the device's log. Returns the device's error line, or ""."""
        names = [f"log.tag.{tag}" for tag in tags]
        before = await asyncio.gather(*(self._adb.run("getprop", name) for name in names))
        undo_commands = [shell_command("setprop", name, old) for name, old in zip(names, before, strict=True)]
        return await self._change([shell_command("setprop", name, "S") for name in names], undo_commands)

    async def skip_chrome_welcome(self) -> None:
        """Start Chrome as chromedriver does, without its first-run screens. A user's own flags are left alone."""
        if (await self._adb.shell(shell_command("test", "-e", _CHROME_FLAGS_FILE))).code:
            write = f"{shell_command('echo', _CHROME_FLAGS)} > {_CHROME_FLAGS_FILE}"
            await self._change([write], [shell_command("rm", "-f", _CHROME_FLAGS_FILE)])
            await self._put({("global", "debug_app"): "com.android.chrome"})  # Or it does not read the file.

    async def lock_rotation_again(self) -> None:
        await self._put(self._rotation_lock)

    async def apply(self, display: Display, display_size: DisplaySize, package: str | None) -> None:
        width, height = display_size.logical
        self._upright = "portrait" if width <= height else "landscape"  # Tablets lie on their side.
        if display.font_scale is not None:
            await self._put_display({("system", "font_scale"): str(display.font_scale)})
        if rotation := self.rotation or display.rotation:
            await self.rotate(rotation, self._upside_down)
        if display.dark_mode is not None and not self._dark_mode_is_set:
            await self.set_dark_mode(display.dark_mode)
        if display.locale is not None:
            await self.set_locale(package, display.locale)

    async def rotate(self, rotation: Orientation, upside_down: bool) -> None:
        self.rotation = rotation
        self._upside_down = upside_down
        quarter_turns = (0 if rotation == self._upright else 1) + (2 if upside_down else 0)
        self._rotation_lock["system", "accelerometer_rotation"] = "0"
        self._rotation_lock["system", "user_rotation"] = str(quarter_turns)
        await self._put_display(self._rotation_lock)

    async def turn_radios_off(self) -> str:
        """Returns the device's error line, or "". Wi-Fi is switched too, as it can stay on in airplane mode."""
        changes = []
        back_on = []
        if (await self._adb.run("settings", "get", "global", "wifi_on")).strip() in ("1", "2"):
            changes.append(shell_command("svc", "wifi", "disable"))
            back_on.append(shell_command("svc", "wifi", "enable"))
        if not await self.is_in_airplane_mode():
            changes.append(shell_command(*_AIRPLANE_MODE, "enable"))
            back_on.insert(0, shell_command(*_AIRPLANE_MODE, "disable"))
        self._radios_back_on += back_on
        return await self._change(changes, back_on) if changes else ""

    async def restore_radios(self) -> None:
        if self._radios_back_on:
            await self._adb.shell("; ".join(self._radios_back_on))
            self._radios_back_on = []

    async def is_in_airplane_mode(self) -> bool:
        return (await self._adb.run(*_AIRPLANE_MODE)).strip() == "enabled"

    async def leave_airplane_mode(self) -> None:
        """Also if it was on before the run."""
        await self.restore_radios()
        if await self.is_in_airplane_mode():
            await self._change([shell_command(*_AIRPLANE_MODE, "disable")], [shell_command(*_AIRPLANE_MODE, "enable")])

    async def add_media(self, file: Path, name: str) -> None:
        path = f"{_MEDIA_FOLDER}/{name}"
        intent = ("-a", "android.intent.action.MEDIA_SCANNER_SCAN_FILE", "-d", f"file://{quote(path)}")
        scan = shell_command("am", "broadcast", *intent)
        await self._change([shell_command("mkdir", "-p", _MEDIA_FOLDER)], [shell_command("rm", "-f", path), scan])
        await self._adb.push(file, path)
        if error_line := find_error_line((await self._adb.shell(scan)).text):
            raise DeviceError(f"The device did not add {name} to its gallery: {error_line}", cause="unsupported")

    async def set_permissions(self, package: str, names: Sequence[str], granted: bool) -> None:
        verb, opposite = ("grant", "revoke") if granted else ("revoke", "grant")
        if names:
            changes = [shell_command("pm", verb, package, name) for name in names]
            await self._change(changes, [shell_command("pm", opposite, package, name) for name in names])

    async def set_locale(self, package: str | None, locale: str) -> None:
        setting = ("cmd", "locale", "set-app-locales", package)
        output = await self._adb.run("cmd", "locale", "get-app-locales", package) if package and self._api >= 33 else ""
        before = re.search(r"are \[(.*)\]", output)
        if before is None:
            raise DeviceError(
                "A locale can be set only for an app under test, on Android 13 or later.",
                "Set the language in the device's own settings, and leave `locale` out.",
                cause="unsupported",
            )
        undo_commands = shell_command(*setting, "--locales", before[1]) if before[1] else shell_command(*setting)
        if error_line := await self._change([shell_command(*setting, "--locales", locale)], [undo_commands]):
            raise DeviceError(f"The device refused the locale {locale}: {error_line}", cause="unsupported")

    async def set_location(self, latitude: float, longitude: float) -> None:
        if self._api < 31:
            remedy = "On an emulator, run `adb emu geo fix LONGITUDE LATITUDE` before the test."
            raise DeviceError("Setting the location needs Android 12 or later.", remedy, cause="unsupported")
        providers = ("cmd", "location", "providers")
        if not self._mocks_location:
            allowance = ("com.android.shell", "android:mock_location")
            before = re.search(r"MOCK_LOCATION: (\w+)", await self._adb.run("appops", "get", *allowance))
            changes = [shell_command("appops", "set", *allowance, "allow")]
            undo_commands = [shell_command("appops", "set", *allowance, before[1] if before else "default")]
            for name in _PROVIDERS:
                changes.append(shell_command(*providers, "add-test-provider", name))
                changes.append(shell_command(*providers, "set-test-provider-enabled", name, "true"))
                undo_commands.insert(0, shell_command(*providers, "remove-test-provider", name))
            await self._change(changes, undo_commands)
            self._mocks_location = True
        place = ("--location", f"{latitude:.7f},{longitude:.7f}")
        output = [await self._adb.run(*providers, "set-test-provider-location", name, *place) for name in _PROVIDERS]
        if error_line := find_error_line(output[0]):  # Not every device lets the other two be replaced.
            raise DeviceError(
                f"The device refused a mock location: {error_line}", ALLOW_CONTROL_REMEDY, cause="unsupported"
            )

    async def is_in_dark_mode(self) -> bool:
        mode = await self._night_mode()
        if mode not in ("yes", "no"):
            remedy = "It may follow a schedule. Use setDarkMode first."
            raise DeviceError("This device does not say whether it is in dark mode.", remedy, cause="unsupported")
        return mode == "yes"

    async def _night_mode(self) -> str | None:
        found = re.search(r"Night mode: (\w+)", await self._adb.run(*_NIGHT_MODE))
        return found[1] if found else None

    async def set_dark_mode(self, dark: bool) -> None:
        self._dark_mode_is_set = True
        mode = "yes" if dark else "no"
        before = await self._night_mode()
        if before and before != mode:
            await self._change([shell_command(*_NIGHT_MODE, mode)], [shell_command(*_NIGHT_MODE, before)])
        if await self._night_mode() != mode:
            remedy = "Set it in the device's own settings, and leave `dark_mode` out."
            raise DeviceError("This device does not let adb switch dark mode.", remedy, cause="unsupported")

    async def _put_display(self, wanted: dict[tuple[str, str], str]) -> None:
        if error_line := await self._put(wanted):
            raise DeviceError(
                f"The device refused a display setting: {error_line}", ALLOW_CONTROL_REMEDY, cause="unsupported"
            )

    async def _put(self, wanted: dict[tuple[str, str], str]) -> str:
        before = await asyncio.gather(*(self._adb.run("settings", "get", *key) for key in wanted))
        changes = []
        undo_commands = []
        for (key, value), old in zip(wanted.items(), before, strict=True):
            if error_line := find_error_line(old):
                return error_line
            if old == value:
                continue
            changes.append(shell_command("settings", "put", *key, value))
            if old != "null":
                undo_commands.append(shell_command("settings", "put", *key, old))
                continue
            if key[1].endswith("_scale"):  # A deleted scale stays in force, so its default is put back first.
                undo_commands.append(shell_command("settings", "put", *key, "1.0"))
            undo_commands.append(shell_command("settings", "delete", *key))
        return await self._change(changes, undo_commands) if changes else ""

    async def _change(self, changes: list[str], undo_commands: list[str]) -> str:
        """Save the undo commands, then run the changes. Returns the device's error line, or ""."""
        self._undo[:0] = undo_commands
        await self._adb.push("\n".join([_UNDO_HEADER, *self._undo, ""]).encode(), UNDO_FILE)
        # If it were left in flight on Ctrl-C, a change could land after its own undoing.
        return find_error_line((await run_to_completion(self._adb.shell("; ".join(changes)))).text)

    async def _run_undo(self, commands: list[str]) -> None:
        await self._adb.shell("; ".join([*commands, shell_command("rm", "-f", UNDO_FILE)]), timeout=60)
