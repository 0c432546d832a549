"""Finds the checks that tell whether an action worked: each holds after it, and did not hold before."""

import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from agent_pod.authoring.checks import checks_after
from agent_pod.authoring.targets import find_again, proven_target
from agent_pod.context.device_session import DeviceSession
from agent_pod.steps.checks import check_holds_now
from agent_pod.steps.sections import landmark_around
from agent_pod.steps.target_generator import MAX_NAME_LENGTH
from formats.grammar import parse
from formats.journey_writer import is_writable
from formats.variables import escape, fill_all
from protocol.comparisons import DownloadCheck, PageCheck, ValueCheck
from protocol.errors import Undecided
from protocol.screen import Element, Screen
from protocol.steps import ContainsCheck, PlainCheck, StateCheck, ToastCheck, VisibleCheck


def holds_now(session: DeviceSession, check: PlainCheck, screen: Screen) -> bool:
    try:
        return check_holds_now(session, fill_all(check, session.variables), screen)
    except Undecided:
        return False


def _typing_checks(before: Screen, screen: Screen) -> Iterator[PlainCheck]:
    """Yield a check for the field that was typed into, which the recorder leaves to the step's own reading back."""
    for field in (element for element in screen.visible if element.role == "field" and element.focused):
        old = find_again(field, before)
        if field.value and old and old.value != field.value and (target := proven_target(field, screen)):
            if field.password or len(field.value) > 2 * MAX_NAME_LENGTH:
                yield ValueCheck(target=target, text="", negated=True)
            else:
                yield ContainsCheck(target=target, text=escape(field.value))


def _page_checks(before: Screen, screen: Screen) -> Iterator[PlainCheck]:
    if screen.page is None:
        return
    if screen.page.downloads:
        yield DownloadCheck()
    address = urlsplit(screen.foreground)
    for part in (address.path, *address.query.split("&"), address.fragment and f"#{address.fragment}"):
        is_steady = re.search(r"\w", part) and len(part) <= MAX_NAME_LENGTH and not re.search(r"\d{3}", part)
        if is_steady and part not in before.foreground:
            yield PageCheck(subject="URL", operator="contains", text=escape(unquote(part)))
    for part in urlsplit(before.foreground).query.split("&"):
        if (name := part.partition("=")[0]) and f"{name}=" not in screen.foreground:
            yield PageCheck(subject="URL", operator="contains", text=escape(unquote(f"{name}=")), negated=True)
    if before.page and screen.page.title and screen.page.title != before.page.title:
        yield PageCheck(subject="page title", operator="equals", text=escape(screen.page.title))


def _focus_checks(screen: Screen) -> Iterator[PlainCheck]:
    for field in (element for element in screen.visible if element.role == "field" and element.focused):
        if target := proven_target(field, screen):
            yield StateCheck(target=target, state="focused")


def _elements_named(check: object, screen: Screen) -> list[Element]:
    if not isinstance(check, VisibleCheck):
        return []
    text = check.target.text
    return [one for one in screen.elements if text in {escape(line.strip()) for line in one.text.splitlines()}]


def _is_from_scrolling(check: PlainCheck, before: Screen, screen: Screen) -> bool:
    """A step scrolls to its control, whether or not that works."""
    if not any(element.sight == "offscreen" for element in _elements_named(check, before)):
        return False
    shown = {element.text for element in before.visible} - {element.text for element in screen.visible}
    return any(element.sight == "offscreen" and element.text in shown for element in screen.elements)


def names_a_row(check: PlainCheck, *screens: Screen) -> bool:
    """Whether the check is for a text in a row of a list or table."""
    return any(landmark_around(one, ("row",), screen) for screen in screens for one in _elements_named(check, screen))


def tells_the_page(check: PlainCheck, screen: Screen) -> bool:
    """Whether the check is of the page's address, its title or a heading."""
    return isinstance(check, PageCheck) or any(one.role == "heading" for one in _elements_named(check, screen))


async def telling_checks(session: DeviceSession, before: Screen, screen: Screen) -> list[PlainCheck]:
    """Return the checks that would fail if the last action had done nothing, the most telling first."""
    offered = map(parse, await checks_after(session, before, screen, session.toasts))
    found = [*_typing_checks(before, screen), *offered, *_page_checks(before, screen)]
    if before.foreground != screen.foreground:  # A menu closes, and a field empties, on any new page.
        found.sort(key=lambda check: isinstance(check, StateCheck | ValueCheck) or getattr(check, "negated", False))
        # A text that the earlier page had too, such as behind a menu, says nothing of where the action led.
        found.sort(key=lambda check: bool(_elements_named(check, before)))
    checks = [
        check
        for check in dict.fromkeys((*found, *_focus_checks(screen)))
        if isinstance(check, PlainCheck)
        and is_writable(check)
        and session.secrets.mask(str(check)) == str(check)
        and holds_now(session, check, screen)
        and not _is_from_scrolling(check, before, screen)
    ]
    # The session's toasts are all from after the action, so the earlier screen says nothing about them.
    return [check for check in checks if isinstance(check, ToastCheck) or not holds_now(session, check, before)]
