"""Notices when the executor goes round in circles."""

from typing import NamedTuple

REPEATS = 3
RECOVERIES = 3


class Attempt(NamedTuple):
    screen: str  # Its signature.
    action: str


class Ruts:
    def __init__(self) -> None:
        self._recent: list[tuple[Attempt, bool]] = []
        self._barred: set[Attempt] = set()
        self._recoveries = 0

    def hopeless(self, attempt: Attempt) -> bool:
        """It was warned off this very thing, or has been warned too often."""
        return attempt in self._barred or self._recoveries > RECOVERIES

    def warning(self, attempt: Attempt, effect: bool) -> str:
        """Takes in each attempt as it is made. Returns what to tell the executor if it is in a rut."""
        self._recent.append((attempt, effect))
        last = [made for made, _ in self._recent[-4:]]
        if self._recent.count((attempt, False)) >= REPEATS:
            rut, self._barred = f"You did this {REPEATS} times with no effect", self._barred | {attempt}
        elif len(last) == 4 and last[0] != last[1] and last[:2] == last[2:]:
            rut, self._barred = "You are going back and forth between the same two actions", self._barred | {last[0]}
        else:
            return ""
        self._recent.clear()
        self._recoveries += 1
        return f"{rut}. Doing so again ends the test. Follow 'When it goes wrong'."
