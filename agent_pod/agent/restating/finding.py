"""What code finds out about one fact of a restated claim."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_pod.agent.restating.guard import Fact
from agent_pod.agent.restating.lines import Line
from protocol.predicates import Condition, Match
from protocol.screen import Element


@dataclass(frozen=True)
class Finding:
    """Whether a fact is true, and the elements that show it."""

    holds: bool
    elements: tuple[Element, ...] = ()
    match: Match | None = None  # If it holds: what a replay looks for.
    found: str = ""  # If not: what the screen has in its place.

    def condition(self, fact: Fact) -> Condition:
        assert self.match is not None
        return Condition(kind="absent" if fact.state == "absent" else "present", of=self.match)


UNRELATED = Finding(False)  # The line is about something else.


def shown(lines: Sequence[Line], words: str = "") -> Finding | None:
    """The finding that the first of the lines shows the fact. None if there is no line."""
    if not lines:
        return None
    element = lines[0].element
    return Finding(True, (element,), Match(role=element.role, text=words or lines[0].text))


def differs(line: Line, subject: Line | None = None) -> Finding:
    """The finding that the line says something other than the fact."""
    elements = tuple(dict.fromkeys(each.element for each in (subject, line) if each))
    return Finding(False, elements, found=f'the screen has "{line.text}"')
