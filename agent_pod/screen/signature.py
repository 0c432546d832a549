"""Whether a screen changed."""

import hashlib

from protocol.screen import Screen


def signature(screen: Screen) -> str:
    """Equal for screens that read and lie the same. The status bar, with its clock, is left out."""
    shown = [
        (e.role, e.text, e.value, e.bounds, e.enabled, e.checked, e.selected, e.focused, e.point is None)
        for e in screen.visible
    ]
    return hashlib.sha256(ascii((screen.foreground, screen.keyboard, shown)).encode()).hexdigest()[:16]
