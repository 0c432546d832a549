"""Grants an app's runtime permissions, or takes them away."""

from agent_pod.devices.android.adb_connection import AdbConnection, shell_command
from agent_pod.devices.android.dumpsys import parse_permissions
from agent_pod.devices.android.settings import ALLOW_CONTROL_REMEDY, AndroidSettings
from protocol.actions import Permission, SetPermission, SetPermissions
from protocol.errors import DeviceError
from protocol.screen import Point, Screen

_NAMES: dict[Permission, tuple[str, ...]] = {
    "camera": ("CAMERA",),
    "microphone": ("RECORD_AUDIO",),
    "location": ("ACCESS_COARSE_LOCATION", "ACCESS_FINE_LOCATION", "ACCESS_BACKGROUND_LOCATION"),
    "notifications": ("POST_NOTIFICATIONS",),
    "contacts": ("READ_CONTACTS", "WRITE_CONTACTS"),
    "calendar": ("READ_CALENDAR", "WRITE_CALENDAR"),
    "photos": ("READ_MEDIA_IMAGES", "READ_MEDIA_VIDEO", "READ_MEDIA_VISUAL_USER_SELECTED", "READ_EXTERNAL_STORAGE"),
}
_STORAGE = ("READ_EXTERNAL_STORAGE", "WRITE_EXTERNAL_STORAGE")
_MAESTRO_NAMES = {
    "bluetooth": ("BLUETOOTH_CONNECT", "BLUETOOTH_SCAN"),
    "calendar": _NAMES["calendar"],
    "camera": _NAMES["camera"],
    "contacts": _NAMES["contacts"],
    "location": ("ACCESS_COARSE_LOCATION", "ACCESS_FINE_LOCATION"),
    "medialibrary": (*_STORAGE, "READ_MEDIA_AUDIO", "READ_MEDIA_IMAGES", "READ_MEDIA_VIDEO"),
    "microphone": _NAMES["microphone"],
    "notifications": _NAMES["notifications"],
    "phone": ("CALL_PHONE", "ANSWER_PHONE_CALLS"),
    "sms": ("READ_SMS", "RECEIVE_SMS", "SEND_SMS"),
    "storage": _STORAGE,
}
_ALL_FILES = "android.permission.MANAGE_EXTERNAL_STORAGE"  # It is an app op, which `pm` cannot change.
_ALLOW_BUTTONS = ("permission_allow_button", "permission_allow_foreground_only_button", "permission_allow_all_button")
_DENY_BUTTONS = ("permission_deny_button", "permission_deny_and_dont_ask_again_button")


def prompt_button(screen: Screen, granted: bool) -> Point | None:
    """Return where to answer Android's request for a permission, if one is showing."""
    points = {element.id: element.point for element in screen.visible}
    return next(filter(None, map(points.get, _ALLOW_BUTTONS if granted else _DENY_BUTTONS)), None)


def _android_names(maestro_name: str) -> list[str]:
    return [f"android.permission.{name}" for name in _MAESTRO_NAMES.get(maestro_name, ())] or [maestro_name]


class AppPermissions:
    """The permissions that a run's steps have set for the app under test."""

    def __init__(self, adb: AdbConnection, settings: AndroidSettings, package: str | None, api: int) -> None:
        self._adb = adb
        self._settings = settings
        self._package = package
        self._api = api
        self._chosen: dict[Permission, SetPermission] = {}

    async def set(self, action: SetPermission) -> bool:
        """Return whether a permission was taken away, for which Android kills the app."""
        if self._package is None:
            raise DeviceError("This run has no app of its own to set a permission for.", cause="unsupported")
        if action.permission == "notifications" and self._api < 33:
            raise DeviceError("Notifications are a permission only from Android 13 on.", cause="unsupported")
        before = await self._states(self._package, action.permission)
        if not before:
            message = f"{self._package} does not ask for the {action.permission} permission in its manifest."
            raise DeviceError(message, cause="unsupported")
        changing = [name for name, granted in before.items() if granted != action.granted]
        await self._settings.set_permissions(self._package, changing, action.granted)
        # Some of a group's names exist only on some versions of Android, so one grant is enough.
        if any((await self._states(self._package, action.permission)).values()) != action.granted:
            message = f"The device did not change the {action.permission} permission."
            raise DeviceError(message, ALLOW_CONTROL_REMEDY, cause="unsupported")
        self._chosen[action.permission] = action
        return bool(changing) and not action.granted

    async def set_several(self, action: SetPermissions) -> None:
        """Set permissions as Maestro does. Those of another app are restored when the run ends."""
        package = action.app or self._package
        if package is None:
            return
        before = await self._requested(package)
        wanted: dict[str, bool] = {}
        for name, granted in action.granted:
            wanted |= {one: granted for one in (before if name == "all" else _android_names(name)) if one in before}
        if _ALL_FILES in wanted and package == self._package:
            mode = "allow" if wanted[_ALL_FILES] else "deny"
            await self._adb.run("appops", "set", "--uid", package, "MANAGE_EXTERNAL_STORAGE", mode)
        for granted in (False, True):
            # `pm` throws for a permission that is not a runtime one, which leaves nothing to change.
            changing = [name for name, state in wanted.items() if state == granted != before[name]]
            if package != self._package:
                await self._settings.set_permissions(package, changing, granted)
            elif changing:
                commands = (shell_command("pm", "grant" if granted else "revoke", package, name) for name in changing)
                await self._adb.shell("; ".join(commands), timeout=30 + len(changing))
        if not all(wanted.values()):
            await self._confirm_denied(package, wanted)

    async def _confirm_denied(self, package: str, wanted: dict[str, bool]) -> None:
        """A flow that denies a permission must not go on to test the app with it."""
        after = await self._requested(package)
        for group in _MAESTRO_NAMES:
            if any(wanted.get(name) is False and after.get(name) for name in _android_names(group)):
                message = f"The device did not take away the {group} permission."
                raise DeviceError(message, ALLOW_CONTROL_REMEDY, cause="unsupported")

    async def _requested(self, package: str) -> dict[str, bool]:
        return parse_permissions(await self._adb.run("dumpsys", "package", package))

    async def set_again(self) -> None:
        """Repeat the steps' choices, which clearing the app's data undoes."""
        for action in tuple(self._chosen.values()):
            await self.set(action)

    async def _states(self, package: str, permission: Permission) -> dict[str, bool]:
        requested = await self._requested(package)
        names = (f"android.permission.{name}" for name in _NAMES.get(permission, ()))
        return {name: requested[name] for name in names if name in requested}
