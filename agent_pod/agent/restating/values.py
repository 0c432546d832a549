"""Reads the value that goes with a subject, such as the price of an item, where the layout allows only one reading."""

import re
from decimal import Decimal

from agent_pod.agent.restating import words as vocabulary
from agent_pod.agent.restating.columns import value_in_column
from agent_pod.agent.restating.finding import UNRELATED, Finding, differs, shown
from agent_pod.agent.restating.guard import spell
from agent_pod.agent.restating.lines import Line, ScreenLines
from agent_pod.agent.restating.search import FactSearch
from agent_pod.agent.restating.words import TextKey, has_currency, has_run, numbers_of, shape_of, text_key
from agent_pod.steps.relative_position import shared_depth
from protocol.predicates import Match
from protocol.screen import Element


def find_value(search: FactSearch) -> Finding | None:
    fact = search.fact
    value = text_key(spell(fact.value))
    whole = f"{search.text} {spell(fact.value)}"
    if not value:
        return None
    if value[1:2] == ("of",) and numbers_of(value[2:]) and not search.lines.saying(value):
        value = (value[0], *value[2:])  # "A quantity of 2" is shown as "Quantity: 2".
    if fact.value[0].start == fact.text[-1].end + 1 and not (
        search.quoted or fact.value[0].quoted or numbers_of(value)
    ):
        return None  # One phrase was cut in two.
    totals = [line for line in search.lines.all if "total" in line.key and not has_run(line.key, search.key)]
    if totals and numbers_of(search.key[:1]) and has_currency(value):
        return None  # "3 items with a total of $9" may mean that total, and not the amount beside the count.
    # Every line with the subject must agree: "the quantity is 2" is open if two rows have a quantity.
    lines = [line for line in search.fitting(search.lines.all) if not line.is_toast]
    findings = [_value_for(search, line, value) for line in lines]
    findings += [_value_held(search, element, value) for element in search.lines.current if not fact.place]
    about = [finding for finding in findings if finding is not UNRELATED]
    if not about:
        sentences = search.fitting(search.lines.saying(text_key(whole)))
        return shown([line for line in sentences if not (line.element.clickable or search.lines.may_be_label(line))])
    return about[0] if len({finding and finding.holds for finding in about}) == 1 else None


def _value_for(search: FactSearch, line: Line, value: TextKey) -> Finding | None:
    finding = _value_beside(line, search.key, value, search.lines)
    if finding or line.key != search.key:
        return finding
    is_literal = search.says(vocabulary.NEXT_TO | {"shows", "displays"})
    return value_in_column(line, value, search.lines, is_literal)


def _value_held(search: FactSearch, control: Element, value: TextKey) -> Finding | None:
    if control.value is None or control.password or text_key(control.text) != search.key:
        return UNRELATED
    if text_key(control.value) != value or search.says(vocabulary.LIST_VERBS - {"holds", "contains"}):
        return None
    pattern = f"^{re.escape(control.value)}$"[:200]
    return Finding(True, (control,), Match(role=control.role, text=control.text, pattern=pattern))


def _value_beside(line: Line, subject: TextKey, value: TextKey, lines: ScreenLines) -> Finding | None:
    """What a line that begins with the subject says of its value: by itself, or by the lines beside it."""
    if line.key[: len(subject)] != subject:
        return UNRELATED
    if rest := line.key[len(subject) :]:
        if rest == value and not line.element.clickable:
            return None if lines.may_be_label(line) else shown([line])
        return differs(line) if numbers_of(value) and shape_of(rest) == shape_of(value) else UNRELATED
    row = lines.row_of(line)
    card = lines.card_of(line)
    if not lines.leads_its_row(line):
        return None
    # In a stack of labels and values, a label's value is the next line. A title has all of its card.
    is_title = all(other.element.style != line.element.style for other in card)
    stacked = card if is_title else [other for other in card if other.element.index > line.element.index][:1]
    for beside in (row, stacked):
        cells = [cell for cell in beside if _may_hold(cell, value, line, lines)]
        if len(cells) > 1:
            return None
        if not cells:
            continue
        [cell] = cells
        if cell.element.index < line.element.index or _has_own_label(cell, line, lines):
            return None
        if _has_rival(cell, value, [*row, *stacked, *_note_after(cell, lines)]):
            return None
        if cell.key != value and numbers_of(cell.key) != numbers_of(value):
            # With no unit, the value may be the 7 of "7 copies", and not the year beside that.
            is_elsewhere = len(value) == 1 and any(value[0] in other.key for other in beside)
            return None if is_elsewhere or lines.has_field_beside(line) else differs(cell, line)
        match = Match(text=cell.text, beside=line.text)
        return Finding(True, tuple(dict.fromkeys((line.element, cell.element))), match)
    return None


def _may_hold(cell: Line, value: TextKey, subject: Line, lines: ScreenLines) -> bool:
    """Whether the cell is the value, or another number in its place. A column's heading may give the unit."""
    if (cell.element.clickable and cell.element is not subject.element) or lines.labels_a_choice(cell):
        return False
    if cell.element.style.startswith("th "):
        return False
    if len(numbers_of(value)) != 1:
        return cell.key == value
    unit = tuple(part for part in value if not isinstance(part, Decimal))
    is_bare = len(cell.key) == 1 and bool(numbers_of(cell.key))
    return shape_of(cell.key) == shape_of(value) or (is_bare and lines.heads_column(unit, cell))


def _has_own_label(cell: Line, subject: Line, lines: ScreenLines) -> bool:
    """Whether other words are closer to the cell than the subject is, as in the next card of a grid."""
    depth = shared_depth(cell.element, subject.element)
    others = (other for other in lines.all if other.element is not cell.element and other.is_words)
    return any(shared_depth(cell.element, other.element) > depth for other in others)


def _note_after(cell: Line, lines: ScreenLines) -> list[Line]:
    """The next line, if it stands alone and begins with an amount, as "$20.00 each" does."""
    following = lines.all[lines.all.index(cell) + 1 :][:1]
    return [line for line in following if has_currency(line.key[:2]) and not lines.row_of(line)]


def _has_rival(cell: Line, value: TextKey, beside: list[Line]) -> bool:
    """Whether the subject has another price too, such as a reduced one."""
    others = [other for other in beside if other is not cell]
    return has_currency(value) and any(has_currency(other.key) or "free" in other.key for other in others)
