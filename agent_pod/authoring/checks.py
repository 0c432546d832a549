"""Offers checks for what an action changed. Each holds now, and did not hold before the action."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from urllib.parse import urlsplit

from agent_pod.authoring.targets import control_of, find_again, proven_target
from agent_pod.context.device_session import DeviceSession
from agent_pod.steps.containers import dialogs_in
from agent_pod.steps.evidence import has_words, visible_evidence
from agent_pod.steps.locator import element_names, without_undrawn_names
from agent_pod.steps.target_generator import MAX_NAME_LENGTH
from formats.grammar import parse
from formats.text import is_loading_sign
from formats.variables import escape
from protocol.comparisons import PageCheck, ValueCheck
from protocol.screen import Element, Screen
from protocol.steps import PlainCheck, StateCheck, ToastCheck, VisibleCheck
from protocol.targets import Target

MAX_TEXT_CHECKS = 6
MAX_CHANGED_CONTROLS = 3
MAX_GONE_TEXTS = 3  # If more have gone, the app has moved to another screen, and what came says more.
_ROLES = ("heading", "text", "button", "link", "tab")
_STATES = ("checked", "selected", "expanded", "enabled", "invalid")
# A time, a date or a generated id will be another on the next run.
_CHANGES_BY_ITSELF = re.compile(r"\d:\d\d|\d[-/.]\d+[-/.]\d|\b(19|20)\d\d\b|\d{5}|#\d|\b\d+ ?\w+ ago\b|[0-9a-f]{8}")


def _has_dialog(screen: Screen) -> bool:
    return bool(dialogs_in(screen)) or any(element.role == "option" for element in screen.visible)


class Background:
    """Remembers what lies behind a dialog or a picker. A device may list none of it while that is open."""

    def __init__(self) -> None:
        self._screen: Screen | None = None

    def added_to(self, screen: Screen) -> Screen:
        """Return the screen that is about to be acted on, with what its dialog hides as covered elements."""
        if not _has_dialog(screen):
            self._screen = screen
            return screen
        listed = {element.text for element in screen.elements if not element.stale}
        hidden = [e for e in self._screen.visible if e.text not in listed] if self._screen else []
        return replace(screen, elements=(*screen.elements, *(replace(e, sight="covered", point=None) for e in hidden)))


def _lines(element: Element) -> list[str]:
    lines = (line.strip() for line in without_undrawn_names(element).text.splitlines())
    return [
        line
        for line in lines
        if re.search(r"\w\W?\w", line)
        and len(line) <= MAX_NAME_LENGTH
        and not (_CHANGES_BY_ITSELF.search(line) or is_loading_sign(line))
    ]


def _rank(element: Element, labels: set[str]) -> int:
    if element.role == "heading":
        return 0
    if re.search(r"\w: .*\d", element.text):  # "Total: $36"
        return 1
    if element.role == "text" and element.text not in labels:
        return 2 if re.search(r"[^\W\d]{2}", element.text) else 4
    return 3


def checkable_texts(screen: Screen) -> dict[str, Element]:
    """Return the texts in view that are worth a check: headings and named figures first, and bare numbers last."""
    elements = [e for e in screen.visible if e.role in _ROLES and not (e.stale or e.described)]
    if dialogs_in(screen):
        elements = [element for element in elements if element.point] or elements
    return _by_rank(elements, screen)


def _by_rank(elements: Sequence[Element], screen: Screen) -> dict[str, Element]:
    labels = {name for e in screen.visible if e.value is not None or e.checked is not None for name in element_names(e)}
    ranked = sorted(elements, key=lambda element: _rank(element, labels))
    return {line: element for element in ranked for line in _lines(element)}


def new_texts(before: Screen, screen: Screen, toasts: Sequence[str]) -> dict[str, Element]:
    earlier = {*(name for element in before.visible for name in element_names(element))}
    earlier |= {line for toast in toasts for line in toast.splitlines()}
    texts = {text: element for text, element in checkable_texts(screen).items() if text not in earlier}
    # What was only uncovered says little. After a dialog, it says nothing.
    uncovered = {name for e in before.elements if e.sight == "covered" for name in element_names(e)}
    chosen = [text for text in texts if text not in uncovered]
    if not (chosen or _has_dialog(before)):
        chosen = list(texts)
    return {text: texts[text] for text in chosen[:MAX_TEXT_CHECKS]}


async def visible_checks(
    session: DeviceSession, texts: dict[str, Element], screen: Screen
) -> list[VisibleCheck] | None:
    """Return a check for each text that the picture shows too, or None if the app has moved on meanwhile."""
    drawn = await session.as_drawn(screen, list(texts.values()))
    if drawn.busy and not screen.busy:
        return None
    shown = (text for text in texts if visible_evidence(session, Target(text=text), drawn))
    return [VisibleCheck(target=Target(text=escape(text))) for text in shown]


def _gone(before: Screen, screen: Screen) -> Iterator[VisibleCheck]:
    """Yield a check for each text that has left. A row that a dialog was asking about comes before the dialog's own."""
    remaining = [name for element in screen.elements for name in element_names(element)]
    in_frame = [element for element in before.elements if element.sight != "offscreen"]
    earlier = [e for e in in_frame if e.role in _ROLES and not (e.stale or e.described)]
    gone = {
        text: element
        for text, element in _by_rank(earlier, before).items()
        if not element.clickable and not has_words(remaining, text, screen) and control_of(element, before) is element
    }
    # A filter may change the query or the fragment of the page that it is on.
    is_same_place = urlsplit(before.foreground)[:3] == urlsplit(screen.foreground)[:3]
    kept = [element for element in before.visible if element.text in remaining]
    if screen.unreadable or not is_same_place or 2 * len(gone) >= len(in_frame):
        return
    if before.foreground != screen.foreground and 2 * len(kept) < len(before.visible):
        return
    behind = [text for text, element in gone.items() if element.point is None]
    in_front = [text for text in gone if text not in behind]
    for texts in (behind, in_front):
        # A count or a price that has changed has a better check in its new value.
        words = [text for text in texts if not re.search(r"\d", text)] if len(texts) <= MAX_GONE_TEXTS else []
        yield from (VisibleCheck(target=Target(text=escape(text)), negated=True) for text in words)


def _changed_controls(before: Screen, screen: Screen) -> Iterator[PlainCheck]:
    """Yield a check for each control whose state or value has changed, other than by typing into it."""
    if before.foreground != screen.foreground:  # Another screen may have a control of the same name.
        return
    for new in (element for element in screen.visible if element.clickable and not element.stale):
        old = find_again(new, before)
        if old is None or old.text != new.text:
            continue
        states = [state for state in _STATES if getattr(new, state) not in (None, getattr(old, state))]
        if new.role in ("radio", "tab", "option"):  # The one that was chosen says it all.
            states = [state for state in states if getattr(new, state)]
        value = new.value or ""
        is_steady = len(value) <= MAX_NAME_LENGTH and not _CHANGES_BY_ITSELF.search(value)
        is_typed = bool(value) and new.role == "field" and (new.password or new.focused)
        has_new_value = new.value not in (None, old.value) and is_steady and not is_typed
        if (states or has_new_value) and (target := proven_target(new, screen)):
            for state in states:
                yield StateCheck.model_validate({"target": target, "state": state, "negated": not getattr(new, state)})
            if has_new_value:
                yield ValueCheck(target=target, text=escape(value))


def _new_address(before: Screen, screen: Screen) -> Iterator[PageCheck]:
    if not screen.foreground.startswith("http"):
        return
    parts = urlsplit(screen.foreground)
    for place in (parts.path, parts.fragment and f"#{parts.fragment.partition('?')[0]}"):
        steady = re.sub(r"[^/]*(\d|[a-z][A-Z]).*", "", place)  # An id may have no digit.
        if len(steady.strip("#/")) > 1 and steady not in before.foreground:
            yield PageCheck(subject="URL", operator="contains", text=escape(steady))
            return


async def checks_after(session: DeviceSession, before: Screen, screen: Screen, toasts: Sequence[str]) -> list[str]:
    """Return the checks to offer after a step that has run to its end."""
    visible = await visible_checks(session, new_texts(before, screen, toasts), screen)
    return offered_checks(before, screen, toasts, visible or ())


def offered_checks(before: Screen, screen: Screen, toasts: Sequence[str], visible: Sequence[VisibleCheck]) -> list[str]:
    """Return the sentences of the checks, the most telling first. `visible` is from `visible_checks`."""
    checks: list[PlainCheck] = [
        *(ToastCheck(text=escape(toast.partition("\n")[0])) for toast in toasts if toast.strip()),
        *visible,
        *_gone(before, screen),
        *islice(_changed_controls(before, screen), MAX_CHANGED_CONTROLS),
        *_new_address(before, screen),
    ]
    return list(dict.fromkeys(str(check) for check in checks if parse(str(check)) == check))
