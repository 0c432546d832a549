"""What one turn of the executor needs to be shown, and how far its actions may go without another look."""

from agent_pod.steps.locator import locate
from protocol.screen import Screen
from protocol.steps import PlainAction
from protocol.targets import Target


def needs_screenshot(screen: Screen) -> bool:
    """Whether the list of elements leaves out something that the picture may show."""
    nameless = (e for e in screen.visible if not (e.text or e.labels or e.value or e.hint) and e.role != "list")
    return bool(screen.unreadable) or not any(element.text for element in screen.visible) or any(nameless)


def may_go_on(command: PlainAction, decided_on: Screen, now: Screen) -> bool:
    """Whether a turn's further command, with its variables filled in, still means what it meant to the model."""
    if now.foreground != decided_on.foreground or now.interruption:
        return False
    target = getattr(command, "target", None)
    if not isinstance(target, Target):
        return True
    if target.at or (target.ordinal and _outline(now) != _outline(decided_on)):
        return False
    match locate(target, decided_on), locate(target, now):
        case [meant], [found]:
            blocked = found.sight == "visible" and found.point is None and not now.keyboard
            same = found.ref == meant.ref if meant.ref else found.path == meant.path
            return same and found.enabled and not blocked
    return False


def _outline(screen: Screen) -> list[tuple[str, str]]:
    return [(element.role, element.text) for element in screen.elements if element.clickable and not element.chrome]
