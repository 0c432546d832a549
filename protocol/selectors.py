"""How other tools' files name something on screen: Maestro's selectors, and Verity's fragments of text."""

from typing import Literal

from protocol.data import Data

Side = Literal["below", "above", "left of", "right of"]
Trait = Literal["text", "square", "long-text"]
STATES = ("enabled", "checked", "focused", "selected")


class MaestroSelector(Data):
    """A Maestro selector. All that is set must hold, and `text` and `id` are Java regular expressions."""

    kind: Literal["maestro"] = "maestro"
    text: str | None = None
    id: str | None = None
    css: str | None = None
    enabled: bool | None = None
    checked: bool | None = None
    focused: bool | None = None
    selected: bool | None = None
    width: int | None = None
    height: int | None = None
    tolerance: int = 0
    traits: tuple[Trait, ...] = ()
    sides: tuple[tuple[Side, "MaestroSelector"], ...] = ()
    parent: "MaestroSelector | None" = None  # At any height above it.
    child: "MaestroSelector | None" = None
    descendants: tuple["MaestroSelector", ...] = ()
    index: int | str | None = None  # From 0, by y and then x. From the end if negative. A text has variables.

    @property
    def states(self) -> dict[str, bool]:
        return {state: wanted for state in STATES if (wanted := getattr(self, state)) is not None}

    @property
    def describes_itself(self) -> bool:
        """As opposed to only saying where it is, or what it holds."""
        return bool(self.states or self.traits) or {self.text, self.id, self.css, self.width, self.height} != {None}

    def __str__(self) -> str:
        names = [f'"{self.text}"'] * (self.text is not None) + [f"id:{self.id}"] * (self.id is not None)
        names += [f"css:{self.css}"] if self.css is not None else []
        details = [
            *("not " * (not wanted) + state for state, wanted in self.states.items()),
            *self.traits,
            *(f"{key} {value}" for key in ("width", "height", "index") if (value := getattr(self, key)) is not None),
        ]
        places = [*self.sides, ("inside", self.parent), ("holding", self.child)]
        places += [("holding", descendant) for descendant in self.descendants]
        return " ".join(
            [
                " with ".join(names) or "an element",
                *[f"({', '.join(details)})"] * bool(details),
                *(f"{relation} {other}" for relation, other in places if other),
            ]
        )


class TextFragment(Data):
    """Whole words within an element's text, with no "not" or the like before them."""

    kind: Literal["fragment"] = "fragment"
    words: str
    focused: bool = False
    # The step's verb, if it could also be an order. A control that still waits for that order proves nothing.
    verb: Literal["check", "confirm"] | None = None

    def __str__(self) -> str:
        return f'{"the focus on" if self.focused else "the words"} "{self.words}"'
