"""Key events, as DevTools takes them."""

import asyncio
import string
from dataclasses import dataclass

from agent_pod.devices.browser.cdp import Params
from agent_pod.devices.browser.tab import Tab
from protocol.actions import KeyName
from protocol.errors import DeviceError

CONTROL, META = 2, 4  # Their bits in `modifiers`.


@dataclass(frozen=True)
class Key:
    """A key's `key`, `code` and `keyCode` in a KeyboardEvent, and the text that it types."""

    key: str
    code: str
    key_code: int
    text: str = ""


def _named(name: str, key_code: int) -> Key:
    return Key(name, name, key_code)


_ENTER = Key("Enter", "Enter", 13, "\r")
_KEYS: dict[KeyName, Key] = {
    "enter": _ENTER,
    "search": _ENTER,
    "dpad_center": _ENTER,
    "space": Key(" ", "Space", 32, " "),
    "tab": _named("Tab", 9),
    "escape": _named("Escape", 27),
    "backspace": _named("Backspace", 8),
    "delete": _named("Delete", 46),
    "menu": _named("ContextMenu", 93),
    "dpad_left": _named("ArrowLeft", 37),
    "dpad_up": _named("ArrowUp", 38),
    "dpad_right": _named("ArrowRight", 39),
    "dpad_down": _named("ArrowDown", 40),
    "volume_mute": _named("AudioVolumeMute", 173),
    "volume_down": _named("AudioVolumeDown", 174),
    "volume_up": _named("AudioVolumeUp", 175),
    "media_next": _named("MediaTrackNext", 176),
    "media_previous": _named("MediaTrackPrevious", 177),
    "media_play_pause": _named("MediaPlayPause", 179),
}
# A US keyboard: the characters of each key, its code and its keyCode.
_LAYOUT = (
    *((f"{letter}{letter.upper()}", f"Key{letter.upper()}", ord(letter.upper())) for letter in string.ascii_lowercase),
    *((digit + sign, f"Digit{digit}", ord(digit)) for digit, sign in zip(string.digits, ")!@#$%^&*(", strict=True)),
    *((" ", "Space", 32), (";:", "Semicolon", 186), ("=+", "Equal", 187), (",<", "Comma", 188)),
    *(("-_", "Minus", 189), (".>", "Period", 190), ("/?", "Slash", 191), ("'\"", "Quote", 222)),
)
_CHARACTERS = {c: Key(c, code, key_code, c) for characters, code, key_code in _LAYOUT for c in characters}
_CHARACTERS["\n"] = _ENTER
_UNNAMED = Key("Unidentified", "", 229)


async def press(tab: Tab, name: KeyName) -> None:
    if name not in _KEYS:
        raise DeviceError(f"A browser has no {name.replace('_', ' ')} key.", cause="unsupported")
    await _stroke(tab, _KEYS[name])


async def select_all(tab: Tab) -> None:
    """Press Ctrl-A and Cmd-A, since a page that handles keys itself expects the one of its own system."""
    await _stroke(tab, Key("a", "KeyA", 65), modifiers=CONTROL, commands=["selectAll"])
    await _stroke(tab, Key("a", "KeyA", 65), modifiers=META)


async def type_character(tab: Tab, character: str) -> None:
    if character in _CHARACTERS:
        await _stroke(tab, _CHARACTERS[character])
    else:
        await commit(tab, character)


async def commit(tab: Tab, text: str) -> None:
    """Type as Android's keyboard puts in a word: between the down and up of a key that has no name."""
    down = _send(tab, "rawKeyDown", _UNNAMED)
    inserted = tab.cdp.send("Input.insertText", {"text": text})
    await asyncio.gather(down, inserted, _send(tab, "keyUp", _UNNAMED))


async def _stroke(tab: Tab, key: Key, **more: object) -> None:
    down = _send(tab, "keyDown" if key.text else "rawKeyDown", key, text=key.text, **more)
    await asyncio.gather(down, _send(tab, "keyUp", key))


def _send(tab: Tab, phase: str, key: Key, **more: object) -> asyncio.Future[Params]:
    event = {"type": phase, "key": key.key, "code": key.code, "windowsVirtualKeyCode": key.key_code}
    return tab.cdp.send("Input.dispatchKeyEvent", event | more)
