"""Knowing a recorded target again by its label, role, id and neighbours. An id alone never overrules a label."""

import re
from collections.abc import Sequence

from agent_pod.replay.wording import Wording, digest, has_words, secret_lines
from agent_pod.steps.fields import CHECKABLE
from agent_pod.steps.matching import choose, distinct, matches, names
from agent_pod.steps.neighbours import distance, kinship, related
from protocol import steps
from protocol.recording import Mark
from protocol.screen import Element, Role, Screen
from protocol.steps import PlainAction
from protocol.targets import Target, quote
from protocol.text import contains_words, same_text
from protocol.variables import fill_all

NEIGHBOURS = 2
OTHERS = 24
LONGEST_LABEL = 80
_INERT: tuple[Role, ...] = ("text", "heading", "image", "list", "progress")


def roles_for(command: PlainAction) -> Sequence[Role]:
    match command:
        case steps.Type():
            return ("field",)
        case steps.Tick():
            return CHECKABLE
        case steps.Select():
            return ("select",)
    return ()


def name_of(element: Element) -> str:
    lines = [line.strip() for line in (*element.text.splitlines(), *element.labels) if line.strip()]
    return next((line for line in lines if has_words(line)), next(iter(lines), ""))


def _around(element: Element, screen: Screen) -> list[Element]:
    others = [e for e in screen.elements if e is not element and not (e.chrome or e.stale) and name_of(e)]
    return sorted(others, key=lambda other: (-kinship(other, element), distance(other, element)))


def _hash(name: str, wording: Wording) -> str:
    return digest(wording.key(name), 4)


def mark_of(element: Element, target: Target, screen: Screen, wording: Wording) -> Mark:
    """`target` is filled in."""
    name, around = target.text or name_of(element), _around(element, screen)
    alike = [other for other in around if wording.key(name_of(other)) == wording.key(name)]
    # "Basket (2)" may count on. "Size 10" may not, if there are other sizes or the step asks for this one.
    may_vary = has_words(name) and not alike and not any(map(wording.says, re.findall(r"\d+(?:[.,]\d+)*", name)))
    near = [n for n in map(name_of, around[:OTHERS]) if has_words(n) and len(n) <= LONGEST_LABEL and n != name]
    secret = secret_lines(screen, wording.secrets)
    near = sorted((text for text in near if text not in secret), key=lambda text: bool(re.search(r"\d", text)))
    rivals = sorted(around, key=lambda other: (other.sight == "offscreen", not other.clickable))
    others = dict.fromkeys(_hash(name_of(other), wording) for other in rivals if not same_text(name_of(other), name))
    return Mark(
        role=element.role,
        label=wording.shape(name) if may_vary else wording.label(name),
        id=element.id if wording.label(element.id) == element.id else "",
        near=tuple(dict.fromkeys(map(wording.label, near)))[:NEIGHBOURS],
        others=" ".join(sorted(list(others)[:OTHERS])),
    )


def _of_its_kind(element: Element, mark: Mark) -> bool:
    """A button may become a link, but not a heading or a field."""
    is_control = element.clickable or element.role not in _INERT
    return (mark.role in _INERT or is_control) and (element.role == "field") == (mark.role == "field")


def _labelled(element: Element, mark: Mark, wording: Wording) -> bool:
    return any(wording.fits(name, mark.label) for name in names(element)) if mark.label else not name_of(element)


def _beside(candidates: Sequence[Element], anchor: Target, screen: Screen) -> list[Element]:
    return distinct([e for one in matches(anchor, screen) for e in related(candidates, "next to", one, screen)])


def _lost_row(target: Target, mark: Mark, screen: Screen, wording: Wording) -> str:
    """A button that was the only one of its name needed no anchor, but the step may still name its row."""
    row = wording.filled(mark.near[0]) if mark.near and mark.role != "field" and not target.anchor else ""
    if not row or not wording.says(row):
        return ""
    return "" if any(contains_words(name, row) for e in screen.elements for name in names(e)) else mark.near[0]


def recognise(command: PlainAction, mark: Mark, screen: Screen, wording: Wording) -> list[Element]:
    """The element that the recorded command acts on; or none, or the several that tie."""
    target: Target = fill_all(getattr(command, "target"), wording.variables)  # noqa: B009
    if _lost_row(target, mark, screen, wording):
        return []
    neighbours = [Target(text=wording.filled(name)) for name in mark.near]
    found = [e for e in choose(target, screen, roles_for(command)) if _of_its_kind(e, mark)]
    if target.text is None:
        found = [element for element in found if _labelled(element, mark, wording)]
    if not found and not target.ordinal:
        found = [e for e in screen.elements if not e.chrome and _of_its_kind(e, mark) and _labelled(e, mark, wording)]
        found = distinct([e for e in found if mark.label or e.role == mark.role])
        if anchor := target.anchor or (next(iter(neighbours), None) if target.id else None):
            found = _beside(found, anchor, screen)
        elif target.id:
            return []
    if len(found) < 2:
        return found
    # The label has gained a double.
    by_row = _beside(found, neighbours[0], screen) if neighbours else []
    by_id = [e for e in found if mark.id and e.id == mark.id and not re.search(r"\d", mark.id)]  # Not a row's number.
    by_role = [element for element in found if element.role == mark.role]
    return next((narrowed for narrowed in (by_row, by_id, by_role) if len(narrowed) == 1), found)


def breaks_a_quote(element: Element, target: Target, screen: Screen, wording: Wording) -> str:
    """Why the element cannot stand for the filled-in `target`: what the step has in quotes is literal."""
    if target.text and wording.quotes(target.text) and not any(same_text(n, target.text) for n in names(element)):
        return "the step has that label in quotes"
    anchor, relation = target.anchor, target.relation
    if anchor and relation and anchor.literal and (anchor.id or wording.quotes(anchor.text or "")):
        anchors = matches(anchor, screen)
        if element not in anchors and not any(related([element], relation, one, screen) for one in anchors):
            return f"it is not {relation} {anchor}"
    return ""


def is_another(element: Element, target: Target, mark: Mark, screen: Screen, wording: Wording) -> str:
    """Why the element is not the recorded one under a new name. To use it would be to go round a defect."""
    if not _of_its_kind(element, mark):
        return f"it is no {mark.role}"
    if _labelled(element, mark, wording) and (row := _lost_row(target, mark, screen, wording)):
        return f"it is not next to {quote(row)}"
    anchors = matches(target.anchor, screen) if target.anchor else []
    if anchors and not any(related([element], target.relation or "next to", one, screen) for one in anchors):
        return f"it is not {target.relation} {target.anchor}"
    name = name_of(element)
    if _labelled(element, mark, wording):
        if anchors or not target.anchor:
            return ""
        name = next((n for n in map(name_of, _around(element, screen)) if has_words(n)), "")  # Its row's title.
    return "that was there beside it when the step was recorded" if _hash(name, wording) in mark.others.split() else ""
