"""Android's key codes, and text converted to keystrokes or `input` commands."""

import re
import string

from protocol.actions import KeyName

KEY_CODES: dict[KeyName, int] = {
    "enter": 66,
    "back": 4,
    "home": 3,
    "tab": 61,
    "escape": 111,
    "backspace": 67,
    "delete": 112,
    "space": 62,
    "menu": 82,
    "search": 84,
    "recents": 187,
    "power": 26,
    "dpad_up": 19,
    "dpad_down": 20,
    "dpad_left": 21,
    "dpad_right": 22,
    "dpad_center": 23,
    "volume_up": 24,
    "volume_down": 25,
    "volume_mute": 164,
    "media_play": 126,
    "media_pause": 127,
    "media_play_pause": 85,
    "media_stop": 86,
    "media_next": 87,
    "media_previous": 88,
    "media_rewind": 89,
    "media_fast_forward": 90,
    "remote_button_a": 96,
    "remote_button_b": 97,
    "remote_system_navigation_up": 280,
    "remote_system_navigation_down": 281,
    "remote_tv_input": 178,
    "remote_tv_input_hdmi_1": 243,
    "remote_tv_input_hdmi_2": 244,
    "remote_tv_input_hdmi_3": 245,
}
LETTER_A = 29
LETTER_V = 50
F5 = 135
MOVE_END = 123
WAKE_UP = 224
CTRL_LEFT = 113
META_SHIFT = 0x41
META_CTRL = 0x3000
_MAX_KEYS_PER_COMMAND = 200  # One command's key events share a timestamp, and Android drops stale events.

# Virtual.kcm, the layout of injected keys whatever keyboard the device has: its first code, then plain and shifted.
_ROWS = (
    (7, string.digits, ")!@#$%^&*("),
    (29, string.ascii_lowercase + ",.", string.ascii_uppercase + "<>"),
    (62, " ", ""),
    (68, "`-=[]\\;'/", '~_+{}|:"?'),
)
_KEYSTROKES = {
    character: (first + offset, meta)
    for first, plain, shifted in _ROWS
    for meta, row in ((0, plain), (META_SHIFT, shifted))
    for offset, character in enumerate(row)
}


def keystrokes(text: str) -> list[tuple[int, int]] | None:
    """Return a key code and meta state for each character, or None if a character has no key."""
    return [_KEYSTROKES[character] for character in text] if set(text) <= _KEYSTROKES.keys() else None


def input_commands(text: str) -> list[tuple[str, ...]] | None:
    """Return the `input` arguments that type the text, or None if a character has no key: `input` would throw."""
    if keystrokes(text.replace("\n", "")) is None:
        return None
    commands: list[tuple[str, ...]] = []
    # "%s" would become a space and has no escape, so the text is cut between the two.
    for piece in re.split(r"(\n)|(?<=%)(?=s)", text):
        if piece == "\n":
            commands.append(("keyevent", str(KEY_CODES["enter"])))
        elif piece:
            commands += [
                ("text", piece[at : at + _MAX_KEYS_PER_COMMAND]) for at in range(0, len(piece), _MAX_KEYS_PER_COMMAND)
            ]
    return commands


def clearing_commands(length: int) -> list[tuple[str, ...]]:
    """Return the `input` arguments that clear a field. End reaches only the end of a line, so they delete both ways."""
    codes = [MOVE_END, *[KEY_CODES["backspace"]] * length, *[KEY_CODES["delete"]] * length]
    return [
        ("keyevent", *map(str, codes[at : at + _MAX_KEYS_PER_COMMAND]))
        for at in range(0, len(codes), _MAX_KEYS_PER_COMMAND)
    ]
