"""Reads a value from the column of a table that a claim names, as in "Odes is on the Poetry shelf"."""

from agent_pod.agent.restating.finding import Finding, differs
from agent_pod.agent.restating.lines import Line, ScreenLines
from agent_pod.agent.restating.words import TextKey, has_run, numbers_of, shape_of, text_key
from agent_pod.steps.predicates import names
from agent_pod.steps.sections import column_of, landmark_around
from protocol.predicates import Match


def value_in_column(subject: Line, value: TextKey, lines: ScreenLines, is_literal: bool) -> Finding | None:
    """What the subject's row says of a value that begins or ends with a column's heading.

    A value that `is_literal` needs no heading, if other rows show which column it belongs to. "Is Paid" is not literal,
    since it may also be true of an order that is "Shipped".
    """
    if not lines.leads_its_record(subject):
        return None
    table = landmark_around(subject.element, ("table",), lines.screen)
    in_table = [line for line in lines.all if landmark_around(line.element, ("table",), lines.screen) == table]
    cells = {cell: label for cell in in_table if (label := lines.label_of(cell))}
    # A cell under no heading is a sign of merged cells, which a row or a heading may share with its neighbour.
    strays = [line for line in in_table if lines.record_of(line) and not line.is_control]
    strays = [line for line in strays if line not in cells and line not in cells.values()]
    header_rows = {landmark_around(line.element, ("header row",), lines.screen) for line in in_table} - {None}
    if len(header_rows) > 1 or any(line in strays for line in lines.record_of(subject)):
        return None
    readings = {(label.key, rest) for label in cells.values() if (rest := _without_label(value, label.key))}
    if not readings and is_literal and not numbers_of(value):
        readings = {(label.key, value) for cell, label in cells.items() if cell.key == value}
    if len(readings) != 1:
        return None
    [(heading, wanted)] = readings
    column = [cell for cell, label in cells.items() if label.key == heading]
    own = [cell for cell in lines.record_of(subject) if cell in column]
    if len(own) > 1 or any(cell is subject or cell.is_control or lines.labels_a_choice(cell) for cell in own):
        return None
    if own and own[0].key == wanted:
        return Finding(True, (subject.element, own[0].element), Match(text=own[0].text, beside=subject.text))
    row = lines.record_elements(subject)
    if strays or any(has_run(text_key(text), wanted) for element in row for text in names(element)):
        return None
    # A word is surely another value only if the column has it in another row.
    is_known = any(cell.key == wanted for cell in column)
    if own and (lines.is_cut_off(own[0]) or not any(map(str.isalnum, own[0].text))):
        return None  # It may be the value, cut short or as a sign: "Fict…", "✓".
    if own:
        return differs(own[0], subject) if is_known or shape_of(own[0].key) == shape_of(wanted) else None
    # An empty cell may stand for the value above it.
    above = [cell.key for cell in column if cell.element.index < subject.element.index][-1:]
    label = cells[column[0]]
    members = column_of(label.element, lines.screen)
    if not is_known or above == [wanted] or members is None or any(element in members for element in row):
        return None
    return Finding(False, (subject.element,), found=f'"{subject.text}" has nothing under "{label.text}"')


def _without_label(value: TextKey, label: TextKey) -> TextKey:
    """What is left of the value, if it begins or ends with the label."""
    if value[: len(label)] == label:
        return value[len(label) :]
    return value[: -len(label)] if value[-len(label) :] == label else ()
