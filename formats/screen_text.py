"""A screen as text: the numbered list that a model, or a person at a terminal, reads."""

import json

from formats.text import one_line
from protocol.screen import Element, Screen

MAX_TEXT_LENGTH = 400
MAX_OFFSCREEN_ELEMENTS = 12


def _quoted(text: str, limit: int) -> str:
    # JSON quoting keeps screen text on its own line and inside its own quotes.
    lines = (one_line(line) for line in text.splitlines())
    return json.dumps(one_line(" | ".join(line for line in lines if line), limit), ensure_ascii=False)


def element_summary(element: Element, limit: int = 60) -> str:
    """Enough for a person to recognise it: `button "Sign in"`."""
    called = element.text or next(iter(element.labels), "")
    if called:
        return f"{element.role} {_quoted(called, limit)}"
    return f"{element.role} id:{one_line(element.id, limit)}" if element.id else element.role


def _states(element: Element) -> list[str]:
    flags = {
        "checked": element.checked is True,
        "unchecked": element.checked is False,
        "selected": element.selected,
        "focused": element.focused,
        "disabled": not element.enabled,
        "invalid": element.invalid is True,
        "required": element.required is True,
        "expanded": element.expanded is True,
        "collapsed": element.expanded is False,
        "struck out": element.struck,
        "password": element.password,
        "scrollable": element.scrollable,
        "blocked": element.clickable and element.point is None and element.sight == "visible",
    }
    return [state for state, holds in flags.items() if holds]


def element_line(element: Element, hints: bool = True) -> str:
    parts = [str(element.index), element_summary(element, MAX_TEXT_LENGTH)]
    if element.value is not None:
        parts.append(f"= {_quoted(element.value, MAX_TEXT_LENGTH)}")
    if element.text:
        parts += [f"aka {_quoted(label, 80)}" for label in element.labels]
    elif not element.labels:
        parts.append("at {},{}".format(*element.bounds.centre))
    if hints and element.hint:
        parts.append(f"({element.hint})")
    return " ".join(parts + _states(element))


def render_screen(screen: Screen, hints: bool = True) -> str:
    """Pass a redacted screen if the run has secrets. A judge gets no hints."""
    lines = [element_line(element, hints) for element in screen.visible] or ["(nothing to read or touch)"]
    beyond = [element for element in screen.elements if element.sight == "offscreen"]
    for where, group in (
        ("above", [element for element in reversed(beyond) if element.bounds.centre.y < screen.height / 2]),
        ("below or aside", [element for element in beyond if element.bounds.centre.y >= screen.height / 2]),
    ):
        if group:
            nearest = ", ".join(element_summary(element, 30) for element in group[:MAX_OFFSCREEN_ELEMENTS])
            lines.append(f"({len(group)} more off screen {where}; the nearest: {nearest})")
    if screen.keyboard and (under := [e for e in screen.elements if e.sight == "covered" and e.clickable]):
        covered = ", ".join(element_summary(element, 30) for element in under[:MAX_OFFSCREEN_ELEMENTS])
        lines.append(f"(covered for now: {covered})")
    remarks = [
        screen.away,
        "the keyboard is up" if screen.keyboard else "",
        f"still loading: {screen.busy}" if screen.busy else "",
        f"this list is incomplete: {screen.unreadable}" if screen.unreadable else "",
    ]
    return "\n".join(lines + [f"({remark})" for remark in remarks if remark])
