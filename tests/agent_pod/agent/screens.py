"""Screens written out as data, for what needs no device."""

from protocol.screen import Element, Rect, Screen


def screen_of(*rows, image=None, **more):
    """A row is a text, or a tuple of them side by side. A text may be (in a tuple) a dict of an element's fields."""
    elements = []
    for y, row in enumerate(rows):
        for x, cell in enumerate(row if isinstance(row, tuple) else (row,)):
            fields = {"role": "text", "text": cell} if isinstance(cell, str) else {"role": "text"} | cell
            bounds = Rect(x * 100, y * 40, x * 100 + 90, y * 40 + 30)
            elements.append(Element(len(elements) + 1, bounds=bounds, point=bounds.centre, path=(y, x), **fields))
    return Screen(400, 800, tuple(elements), image, **more)


REMOVE = {"role": "button", "text": "Remove", "clickable": True}
BASKET = (
    "Your basket",
    ("Blue mug", "$12.00", REMOVE),
    ("Desk lamp", "$59.00", REMOVE),
    "Total: $71.00",
    {"role": "checkbox", "text": "Gift wrap", "checked": True},
    "Delivery is free on all orders that are placed before noon on a working day",
)
