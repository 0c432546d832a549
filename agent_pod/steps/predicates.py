"""Evaluates a predicate on a screen. All counting, adding and comparing for judged checks happens here."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise, takewhile
from typing import Any

import regex

from agent_pod.steps.locator import distinct, without_undrawn_names
from agent_pod.steps.sections import landmark_around
from formats.text import affirms, contains_words, normalize_text, one_line
from protocol.errors import Undecided
from protocol.predicates import Condition, Match, Operator, Predicate, State
from protocol.screen import Element, Rect, Screen

PATTERN_SECONDS = 1.0
RECYCLES_ROWS = "recycles its rows"  # The hint of such a list, from snapshot.js.
TOAST_LABEL = "toast"
OUT_OF_SIGHT_LABEL = "out of sight"
MAX_CARD_ELEMENTS = 6  # A group of more elements than this is a section, and makes no neighbours.
MAX_ROW_ELEMENTS = 20  # A larger row of a table is a layout.

_OPERATORS: dict[Operator, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NUMBER = regex.compile(
    r"(?P<minus>(?<![\w)%])[-−]\p{Sc}?)?"
    r"(?P<digits>(?:[0-9]+|(?<![\w.])(?=\.[0-9]))(?:[.,][0-9]+|[\u00a0\u202f\u2009'’][0-9]{3}\b)*)"
)


@dataclass(frozen=True)
class PredicateResult:
    """Whether a predicate holds, and the elements that decided it."""

    holds: bool
    detail: str  # What code found.
    elements: tuple[Element, ...] = ()


def evaluate(
    predicate: Predicate, screen: Screen, toasts: Sequence[str] = (), for_absence: Screen | None = None
) -> PredicateResult:
    """Evaluate the predicate on a stable screen, as it is drawn. Absences are tested on `for_absence`, if given.

    Raises Undecided if a number or an absence cannot be read off the screen.
    """
    screen = with_toasts(screen, toasts)
    current = replace(screen, elements=tuple(element for element in screen.elements if not element.stale))
    outcomes = [_evaluate(c, (for_absence or screen) if is_absence(c) else current) for c in predicate.conditions]
    return next((outcome for outcome in outcomes if not outcome.holds), None) or PredicateResult(
        True, "; ".join(o.detail for o in outcomes), tuple(dict.fromkeys(e for o in outcomes for e in o.elements))
    )


def evaluate_unchanged(match: Match, earlier: Screen, later: Screen) -> PredicateResult:
    """Whether the elements that fit show the same texts, values and ticks on both screens. Raises Undecided."""
    before, after = ([e for e in _matching(match, s) if e.sight == "visible" and not e.stale] for s in (earlier, later))
    if not before:
        raise Undecided(f"The earlier screen shows no {match}.")
    same = [(readings(e), e.checked) for e in before] == [(readings(e), e.checked) for e in after]
    return PredicateResult(same, f"{match} was {_listed(before)}, and is {_listed(after)}", tuple(after))


def is_absence(condition: Condition) -> bool:
    """Whether the condition holds only if nothing matches."""
    is_zero = (condition.op, condition.number) in (("=", 0), ("<=", 0), ("<", 1))
    return condition.kind == "absent" or (condition.kind == "count" and is_zero)


def elements_named(predicate: Predicate, screen: Screen) -> list[Element]:
    """The elements that the predicate may rest on, in sight or not."""
    matches = [match for condition in predicate.conditions for match in (condition.of, condition.other) if match]
    return [e for e in screen.elements if any(_fits(e, m) or (m.beside and mentions(e, m.beside)) for m in matches)]


def with_toasts(screen: Screen, toasts: Sequence[str]) -> Screen:
    """The screen with each toast labelled as one. A toast that has gone becomes an element with no area."""
    if not toasts:
        return screen
    showing = {element.text for element in screen.visible}
    gone = [Element(0, "text", text, Rect(0, 0, 0, 0), labels=(TOAST_LABEL,)) for text in dict.fromkeys(toasts)]
    labelled = tuple(
        replace(e, labels=(*e.labels, TOAST_LABEL)) if e.text in toasts and TOAST_LABEL not in e.labels else e
        for e in screen.elements
    )
    return with_elements(replace(screen, elements=labelled), [toast for toast in gone if toast.text not in showing])


def with_out_of_sight(screen: Screen, elements: Sequence[Element]) -> Screen:
    """The screen with these elements listed as `stale`, so that they count against an absence and for nothing else."""
    showing = {element.text for element in screen.visible}
    unseen = {element.text: without_undrawn_names(element) for element in elements if element.text not in showing}
    return with_elements(
        screen,
        [
            replace(e, sight="visible", stale=True, labels=(*e.labels, OUT_OF_SIGHT_LABEL), described=False, ref="")
            for e in unseen.values()
            if e.text
        ],
    )


def with_elements(screen: Screen, added: Sequence[Element]) -> Screen:
    """The screen with more elements, which are numbered after its own."""
    first = max((element.index for element in screen.elements), default=0) + 1
    return replace(screen, elements=(*screen.elements, *(replace(e, index=n) for n, e in enumerate(added, first))))


def has_state(element: Element) -> bool:
    """Whether it shows a value or a tick. A name that is not drawn may then say which control is meant."""
    return element.value is not None or element.checked is not None


def names(element: Element) -> list[str]:
    """Its value, text and labels, drawn or not, with lines joined as the numbered list joins them."""
    texts = (element.value or "", element.text, *element.labels)
    return [" | ".join(line.strip() for line in text.splitlines() if line.strip()) for text in texts if text.strip()]


def as_shown(element: Element) -> Element:
    """The element without the names that cannot show it. The labels that we gave it stay."""
    drawn = without_undrawn_names(element)
    ours = [label for label in (TOAST_LABEL, OUT_OF_SIGHT_LABEL) if label in element.labels]
    return element if drawn is element else replace(drawn, labels=tuple(dict.fromkeys((*drawn.labels, *ours))))


def readings(element: Element) -> list[str]:
    """Those of its names that a person can read on it."""
    return names(as_shown(element))


def _has_words(texts: Sequence[str], words: str) -> bool:
    return any(contains_words(text.replace("|", " "), words.replace("|", " ")) for text in texts)


def says(element: Element, words: str) -> bool:
    """Whether the element draws the words."""
    return _has_words(readings(element), words)


def mentions(element: Element, words: str) -> bool:
    """Whether any of its names has the words."""
    return _has_words(names(element), words)


def list_goes_on(rows: Sequence[Element], screen: Screen) -> bool:
    """Whether there may be more rows: a web list recycles them, or they run to the bottom of a phone's list."""
    recycling = [area.path for area in screen.elements if area.hint == RECYCLES_ROWS]
    if any(row.path[: len(path)] == path for path in recycling for row in rows):
        return True
    if not rows or screen.page or any(element.sight == "offscreen" for element in screen.elements):
        return False
    tops = sorted({row.bounds.top for row in rows})
    last = max(rows, key=lambda row: row.bounds.bottom)
    pitch = (tops[-1] - tops[0]) / (len(tops) - 1) if len(tops) > 1 else last.bounds.height
    return any(
        area.scrollable and area.bounds.contains(last.bounds.centre) and area.bounds.bottom - last.bounds.bottom < pitch
        for area in screen.elements
    )


def numbers_in(text: str) -> list[Decimal]:
    """Reads 1,234.50 and 1.234,50 alike. A date or version such as 1.2.3 is no number."""
    numbers = []
    for found in _NUMBER.finditer(text):
        digits = regex.sub(r"[^0-9.,]", "", found["digits"])
        if regex.fullmatch(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?", digits):
            digits = digits.replace(",", "")
        elif regex.fullmatch(r"\d{1,3}((\.\d{3})+,\d+|(\.\d{3}){2,})|\d+,\d+", digits):
            digits = digits.replace(".", "").replace(",", ".")
        if regex.fullmatch(r"\d*\.?\d+", digits):
            numbers.append(-Decimal(digits) if found["minus"] else Decimal(digits))
    return numbers


def _evaluate(condition: Condition, screen: Screen) -> PredicateResult:
    # What a touch reaches but the picture lacks is hidden. What lies under a bar is still a row of its list.
    found = [e for e in _matching(condition.of, screen) if e.sight != "covered" or e.point is None]
    seen = tuple(element for element in found if element.sight == "visible")
    holds = _OPERATORS[condition.op]
    if screen.unreadable and condition.kind != "present":
        raise Undecided(f"The screen cannot be read in full: {screen.unreadable}.")
    if condition.kind == "present" and (words := condition.of.text):
        seen = tuple(element for element in seen if not _denies(element, words))
    if condition.kind in ("present", "absent"):
        return PredicateResult(bool(seen) == (condition.kind == "present"), f"{condition.of}: {_listed(seen)}", seen)
    # A list goes on past the screen's edge, so all of it is counted, but some of it must show.
    if not seen and (found or condition.kind != "count"):
        return PredicateResult(False, f"{condition.of}: none is visible")
    if condition.kind in ("ordered", "unordered"):
        keys: list[Any] = [_number(e, condition.of) if condition.of.pattern else normalize_text(e.text) for e in found]
        in_order = len(keys) > 1 and all(holds(one, following) for one, following in pairwise(keys))
        if in_order:
            _refuse_part_of_list(condition, found, screen)
        as_claimed = len(keys) > 1 and in_order == (condition.kind == "ordered")
        return PredicateResult(as_claimed, f"the order is {one_line(', '.join(map(str, keys)), 200)}", seen)
    others = tuple(e for e in _matching(condition.other, screen) if e.sight == "visible") if condition.other else ()
    if condition.other and not others:
        return PredicateResult(False, f"{condition.other}: none is visible")
    right = _only(others, condition.other) if condition.other else Decimal(str(condition.number))
    lefts = [Decimal(len(found))] if condition.kind == "count" else _taken(condition, found, screen)
    result = all(holds(left, right) for left in lefts)
    if _needs_all_rows(condition, lefts[0], right) or (
        result and condition.kind == "compare" and condition.take == "each"
    ):
        _refuse_part_of_list(condition, found, screen)
    sums = f"{one_line(', '.join(map(str, lefts)), 200)} {condition.op} {right.normalize():f}"
    return PredicateResult(result, f"{sums} is {str(result).lower()}, from {_listed(found)}", seen + others)


def _denies(element: Element, words: str) -> bool:
    """Whether it has the words only after a "not" or the like, as "Not paid" has "paid"."""
    having = [text for text in names(element) if contains_words(text, words)]
    return bool(having) and not any(affirms(text, words) for text in having)


def _refuse_part_of_list(condition: Condition, found: Sequence[Element], screen: Screen) -> None:
    if list_goes_on(found, screen):
        raise Undecided(
            f"The list with {condition.of} may go on past the screen, where its rows cannot be read.",
            "Check a total that the app shows, or use a shorter list.",
        )


def _needs_all_rows(condition: Condition, left: Decimal, right: Decimal) -> bool:
    """Whether more rows could change the result."""
    if condition.kind == "count":
        return left < right or (left == right and condition.op not in (">=", "<"))
    return condition.take in ("sum", "min", "max")


def _taken(condition: Condition, found: Sequence[Element], screen: Screen) -> list[Decimal]:
    if condition.take == "only":
        return [_only(found, condition.of) * _factor(found[0], condition.times, screen)]
    numbers = [_number(element, condition.of) * _factor(element, condition.times, screen) for element in found]
    return {"each": numbers, "sum": [sum(numbers, Decimal())], "min": [min(numbers)], "max": [max(numbers)]}[
        condition.take
    ]


def _factor(element: Element, times: Match | None, screen: Screen) -> Decimal:
    """The number that `times` names: the one in the element's row or card, or else the only one."""
    if times is None:
        return Decimal(1)
    found = [e for e in _matching(times, screen) if e.sight != "covered" or e.point is None]
    if not found:
        raise Undecided(f"No number fits {times}.")
    card = card_of(element, screen.elements)
    near = [e for e in found if same_row(e, element)] or [e for e in found if e.index in card]
    return _only(near or found, times)


def _only(found: Sequence[Element], match: Match) -> Decimal:
    numbers = {_number(element, match) for element in found}
    if len(numbers) > 1:
        raise Undecided(f"More than one number fits {match}: {_listed(found)}.")
    return numbers.pop()


def _number(element: Element, match: Match) -> Decimal:
    for text in readings(element):
        whole = numbers = numbers_in(text)
        if match.pattern:
            if (found := _search(match.pattern, text)) is None:
                continue
            part = found.span(1 if found.lastindex else 0)
            # The pattern only points: a number that it cuts through is read whole, with its sign.
            touched = [n.group() for n in _NUMBER.finditer(text) if n.start() < part[1] and part[0] < n.end()]
            numbers = [number for digits in touched for number in numbers_in(digits)] or whole
        if len(numbers) == 1:
            return numbers[0]
        if numbers:
            break
    raise Undecided(f"{_listed([element])} does not hold exactly one number for {match}.")


def _search(pattern: str, text: str) -> regex.Match[str] | None:
    try:
        return regex.search(pattern, regex.sub(r"\s", " ", text), regex.IGNORECASE, timeout=PATTERN_SECONDS)
    except TimeoutError:
        raise Undecided(f"The pattern /{pattern}/ takes too long.") from None


def _matching(match: Match, screen: Screen) -> list[Element]:
    elements = [element for element in screen.elements if not element.chrome]
    found = distinct([element for element in elements if _fits(element, match)])
    if match.beside is None:
        return found
    near: set[int] = set()
    for anchor in elements:
        hidden = anchor.sight == "covered" and anchor.point is not None
        if hidden or not (mentions if has_state(anchor) else says)(anchor, match.beside):
            continue
        level = {element.index for element in found if same_row(element, anchor)}
        card = card_of(anchor, elements) & {element.index for element in found}
        near |= level or card or _declared_row(anchor, screen)
    return [element for element in found if element.index in near]


def in_state(element: Element, state: State) -> bool:
    states = {
        "checked": element.checked is True,
        "unchecked": element.checked is False,
        "selected": element.selected,
        "focused": element.focused,
        "enabled": element.enabled,
        "disabled": not element.enabled,
        "invalid": element.invalid is True,
        "valid": element.invalid is False,
        "required": element.required is True,
        "optional": element.required is False,
        "expanded": element.expanded is True,
        "collapsed": element.expanded is False,
    }
    return states[state]


def _fits(element: Element, match: Match) -> bool:
    # A name that is not drawn may pick out a control, if what is claimed of that is drawn.
    names_control = has_state(element) and (match.state or match.pattern or match.role)
    return (
        match.role in (None, element.role)
        and (match.state is None or in_state(element, match.state))
        and (match.text is None or (mentions if names_control else says)(element, match.text))
        and (match.pattern is None or any(_search(match.pattern, text) for text in readings(element)))
    )


def same_row(one: Element, other: Element) -> bool:
    lower, higher = sorted((one.bounds, other.bounds), key=lambda bounds: bounds.height)
    return one is other or (higher.top <= lower.centre.y < higher.bottom and "list" not in (one.role, other.role))


def card_of(anchor: Element, elements: Sequence[Element]) -> set[int]:
    """The smallest group around the anchor that holds anything else, unless it is large or the whole screen."""
    shared = {
        element.index: len(list(takewhile(bool, map(operator.eq, element.path, anchor.path))))
        for element in elements
        if element is not anchor
    }
    closest = max(shared.values(), default=0)
    card = {index for index, depth in shared.items() if depth == closest}
    return card if len(card) < min(MAX_CARD_ELEMENTS, len(shared)) else set()


def _declared_row(anchor: Element, screen: Screen) -> set[int]:
    """The elements of the anchor's table row or list item, whose cells a narrow page may stack."""
    row = landmark_around(anchor, ("row",), screen)
    inside = [element for element in screen.elements if row and element.path[: len(row.path)] == row.path]
    if len(inside) >= MAX_ROW_ELEMENTS:
        return set()
    return {element.index for element in inside if landmark_around(element, ("row",), screen) == row}


def _listed(elements: Sequence[Element]) -> str:
    quoted = [f'"{one_line(next(iter(names(element)), element.role), 60)}"' for element in elements[:8]]
    more = f" and {len(elements) - 8} more" if len(elements) > 8 else ""
    return ", ".join(quoted) + more or "none"
