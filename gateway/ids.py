"""Short, sequential ids: a letter for the kind, then the row's number."""

import re
from dataclasses import dataclass

from gateway.errors import NotFound
from protocol.text import one_line


@dataclass(frozen=True)
class Ids:
    letter: str
    what: str

    def __call__(self, number: int) -> str:
        return f"{self.letter}{number}"

    def number(self, text: str) -> int:
        if not re.fullmatch(rf"{self.letter}[1-9][0-9]{{0,8}}", text, re.IGNORECASE | re.ASCII):
            raise self.unknown(text)
        return int(text[1:])

    def unknown(self, name: str | int) -> NotFound:
        return NotFound(f"There is no {self.what} {self(name) if isinstance(name, int) else one_line(name, 40)!r}.")


SESSION = Ids("S", "session")
DEVICE = Ids("D", "device")
SUITE = Ids("T", "suite")
