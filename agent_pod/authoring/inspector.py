"""Says what the things on a screen can be called, which steps suit them, and why one counts as hidden or covered."""

from dataclasses import dataclass
from itertools import islice

from agent_pod.authoring.targets import control_of, elements_at, find_again, proven_target, proven_targets
from agent_pod.context.device_session import DeviceSession
from agent_pod.steps import messages
from agent_pod.steps.evidence import visible_evidence
from agent_pod.steps.locator import locate
from formats.grammar import parse
from formats.screen_text import element_summary
from formats.variables import escape, fill_all
from protocol.screen import Element, Point, Rect, Screen
from protocol.steps import AiAction, AiCheck
from protocol.targets import Target, quote

MAX_AT_POINT = 3
MAX_NAMES = 4
MAX_COMPLETED_ELEMENTS = 80


@dataclass(frozen=True)
class Inspection:
    """What is known of one element."""

    summary: str
    bounds: Rect
    names: tuple[str, ...]  # Targets that find it and nothing else.
    visible: bool
    problem: str  # Why it is not visible, or cannot be touched.
    checks: tuple[str, ...]  # They hold now.


@dataclass(frozen=True)
class Completion:
    """An element that a step can name."""

    summary: str
    bounds: Rect
    name: str
    action: str | None  # It may have "" for a text to fill in.
    check: str | None


@dataclass(frozen=True)
class Correction:
    """A step as it would be with an element that is on the screen."""

    text: str
    summary: str
    bounds: Rect


def _problem(session: DeviceSession, element: Element, screen: Screen) -> str:
    if element.chrome:
        return "It belongs to the system, and not to the app."
    is_blocked = element.point is None and element.enabled and (element.clickable or bool(element.covered_by))
    cover = f"It cannot be touched: {messages.why_untouchable(session, element, screen)}." if is_blocked else ""
    if element.sight != "visible" or element.stale:
        return f"{messages.why_not_visible(element, screen)} {cover if element.sight == 'covered' else ''}".strip()
    if element.drawn_text:
        return "The screenshot shows only a part of its text."
    return cover or ("" if element.enabled else "It is disabled, so a tap on it fails.")


def _checks(session: DeviceSession, element: Element, target: Target, screen: Screen) -> list[str]:
    checks = [f"Verify {target} is visible"] if visible_evidence(session, fill_all(target, {}), screen) else []
    if element.value is not None and not element.password:
        checks.append(
            f"Verify {target} " + (f"has value {quote(escape(element.value))}" if element.value else "is empty")
        )
    states = {
        "checked": element.checked is True,
        "not checked": element.checked is False,
        "selected": element.selected,
        "disabled": not element.enabled,
        "invalid": element.invalid is True,
    }
    checks += [f"Verify {target} is {state}" for state, holds in states.items() if holds]
    return [check for check in checks if not isinstance(parse(check), AiAction | AiCheck)]


async def inspect_point(session: DeviceSession, point: Point, screen: Screen) -> list[Inspection]:
    """Describe what lies at the point, from the top down. The picture decides what is visible, as in a check."""
    elements = elements_at(point, screen)[:MAX_AT_POINT]
    drawn = await session.as_drawn(screen, elements)
    if drawn.busy and not screen.busy:  # The app has moved on.
        drawn = screen
    inspections = []
    for element in elements:
        targets = list(dict.fromkeys(islice(proven_targets(element, screen), MAX_NAMES)))
        if targets and not (targets[0].anchor or targets[0].ordinal):  # It needs no neighbour to tell it apart.
            targets = [target for target in proven_targets(element, screen) if not (target.anchor or target.ordinal)]
        as_drawn = find_again(element, drawn) or element
        is_visible = as_drawn.sight == "visible" and not as_drawn.stale
        checks = _checks(session, element, targets[0], drawn) if targets and is_visible else []
        problem = _problem(session, as_drawn, drawn)
        names = tuple(dict.fromkeys(map(str, targets[:MAX_NAMES])))
        inspections.append(
            Inspection(element_summary(element), element.bounds, names, is_visible, problem, tuple(checks))
        )
    return inspections


def _action_for(element: Element, target: Target) -> str | None:
    if element.role == "field":
        return f'Type "" into {target}'
    if element.role == "select":
        return f'Select "" in {target}'
    if element.role == "slider":
        return f'Set {target} to ""'
    if element.role in ("checkbox", "switch"):
        return f"{'Untick' if element.checked else 'Tick'} {target}"
    return f"Tap {target}" if element.clickable else None


def completions(screen: Screen) -> list[Completion]:
    """Return what is in view, each with its name and the steps that suit it."""
    found = []
    for element in [element for element in screen.visible if element.role != "list"][:MAX_COMPLETED_ELEMENTS]:
        if (element.role == "text" or control_of(element, screen) is element) and (
            target := proven_target(element, screen)
        ):
            action = _action_for(element, target) if element.point and element.enabled else None
            check = f"Verify {target} is visible" if element.text and not element.described else None
            found.append(Completion(element_summary(element), element.bounds, str(target), action, check))
    return found


def corrections(text: str, target: Target, screen: Screen) -> list[Correction]:
    """Reword a step whose target names several things, or nothing, with each element that it may have meant."""
    found = locate(target, screen)
    if len(found) == 1:
        return []
    wanted = messages.expected_words(target, screen)
    fixes = []
    for element in found[:MAX_NAMES] or [control_of(near, screen) for near in messages.nearest(wanted, screen)]:
        proven = proven_target(element, screen)
        if proven and str(target) in text and (found or target.text == wanted) and not target.anchor:
            fixed = text.replace(str(target), str(proven), 1)
        else:
            fixed = text.replace(quote(wanted), quote(escape(element.text.partition("\n")[0])), 1)
        if fixed != text and element.text:
            fixes.append(Correction(fixed, element_summary(element), element.bounds))
    return list({fix.text: fix for fix in fixes}.values())
