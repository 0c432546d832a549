from dataclasses import replace

from protocol.phrases import Sentence
from protocol.screen import Element, Rect, Screen


def target(phrase):
    sentence = Sentence(phrase)
    return sentence.target(sentence.frame)


def screen_of(*rows):
    """A row is a button's label, or a label and what differs from a button."""
    elements = []
    for at, row in enumerate(rows):
        text, changes = (row, {}) if isinstance(row, str) else row
        bounds = Rect(0, at * 50, 400, at * 50 + 40)
        elements.append(replace(Element(at + 1, "button", text, bounds, bounds.centre, clickable=True), **changes))
    return Screen(400, 800, tuple(elements))
