"""Finds the checks that tell whether an action worked: each holds after it, and did not hold before."""

import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from agent_pod.authoring.checks import checks_after
from agent_pod.authoring.targets import find_again, proven_target
from agent_pod.context.device_session import DeviceSession
from agent_pod.steps.checks import check_holds_now
from agent_pod.steps.target_generator import MAX_NAME_LENGTH
from formats.grammar import parse
from formats.variables import escape, fill_all
from protocol.comparisons import DownloadCheck, PageCheck, ValueCheck
from protocol.errors import Undecided
from protocol.screen import Element, Screen
from protocol.steps import ContainsCheck, PlainCheck, StateCheck, ToastCheck

MAX_CHANGED_CONTROLS = 3
_STATES = ("checked", "selected", "expanded")


def holds_now(session: DeviceSession, check: PlainCheck, screen: Screen) -> bool:
    try:
        return check_holds_now(session, fill_all(check, session.variables), screen)
    except Undecided:
        return False


def _state_of(element: Element) -> tuple[object, ...]:
    return element.value, element.checked, element.selected, element.expanded


def _control_checks(before: Screen, screen: Screen) -> Iterator[PlainCheck]:
    """Yield a check for each control whose value or state has changed."""
    pairs = ((find_again(element, before), element) for element in screen.visible if element.clickable)
    changed = [(old, new) for old, new in pairs if old and _state_of(old) != _state_of(new)]
    for old, new in changed[:MAX_CHANGED_CONTROLS]:
        if (target := proven_target(new, screen)) is None:
            continue
        for state in _STATES:
            if getattr(old, state) != getattr(new, state):
                yield StateCheck.model_validate({"target": target, "state": state, "negated": not getattr(new, state)})
        if old.value == new.value:
            continue
        if new.value and not new.password and len(new.value) <= 2 * MAX_NAME_LENGTH:
            yield ContainsCheck(target=target, text=escape(new.value))
        else:
            yield ValueCheck(target=target, text="", negated=bool(new.value))


def _page_checks(before: Screen, screen: Screen) -> Iterator[PlainCheck]:
    if screen.page is None:
        return
    if screen.page.downloads:
        yield DownloadCheck()
    address = urlsplit(screen.foreground)
    for part in (address.path, *address.query.split("&"), address.fragment and f"#{address.fragment}"):
        if 1 < len(part) <= MAX_NAME_LENGTH and part not in before.foreground and not re.search(r"\d{3}", part):
            yield PageCheck(subject="URL", operator="contains", text=escape(unquote(part)))
    if before.page and screen.page.title and screen.page.title != before.page.title:
        yield PageCheck(subject="page title", operator="equals", text=escape(screen.page.title))


def _focus_checks(screen: Screen) -> Iterator[PlainCheck]:
    for field in (element for element in screen.visible if element.role == "field" and element.focused):
        if target := proven_target(field, screen):
            yield StateCheck(target=target, state="focused")


async def telling_checks(session: DeviceSession, before: Screen, screen: Screen) -> list[PlainCheck]:
    """Return the checks that would fail if the last action had done nothing, the most telling first."""
    offered = map(parse, await checks_after(session, before, screen, session.toasts))
    is_same_page = urlsplit(before.foreground).path == urlsplit(screen.foreground).path
    of_controls = list(_control_checks(before, screen))
    of_page = list(_page_checks(before, screen))
    found = [*offered, *of_controls, *of_page] if is_same_page else [*offered, *of_page, *of_controls]
    checks = [
        check
        for check in (*found, *_focus_checks(screen))
        if isinstance(check, PlainCheck)
        and parse(str(check)) == check
        and session.secrets.mask(str(check)) == str(check)
        and holds_now(session, check, screen)
    ]
    # The session's toasts are all from after the action, so the earlier screen says nothing about them.
    return [check for check in checks if isinstance(check, ToastCheck) or not holds_now(session, check, before)]
