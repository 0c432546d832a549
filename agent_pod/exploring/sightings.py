"""Collects what goes wrong in a walk. The sightings of one bug are kept together, each with all that led to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_pod.exploring.episode import History, Outcome
from agent_pod.exploring.problems import Problem

MAX_STARTS = 4


def names_earlier_data(history: Sequence[Outcome]) -> bool:
    return any(outcome.names_earlier_data for outcome in history)


def _use(outcome: Outcome) -> tuple[object, ...]:
    """Equal for two uses of one control on one page. A link does the same on any page."""
    interaction = outcome.interaction
    return interaction, interaction.link if interaction.opens_a_page else outcome.address


def _ends_alike(history: History, other: History) -> bool:
    """Whether `other` ends in the history's steps, apart from the links that lead to their page."""
    start = next((at for at, one in enumerate(history) if not one.interaction.opens_a_page), len(history) - 1)
    steps = history[start:]
    if not steps:  # Each history began on the first screen.
        return True
    way = other[: -len(steps)]
    has_just_arrived = not way or way[-1].interaction.opens_a_page or steps[0].interaction.opens_a_page
    return has_just_arrived and list(map(_use, other[-len(steps) :])) == list(map(_use, steps))


@dataclass
class SeenBug:
    """A bug as the walk met it. Any one sighting may have needed left-over data, so all are kept."""

    problems: list[Problem]  # One for each of its texts, such as for each address that fails.
    histories: list[History]  # Each from a clean start, up to the action that brought it about.
    earlier: list[History]  # The walk before the bug first showed, as it stood after each action.

    def is_same_bug(self, problem: Problem) -> bool:
        return any(own.is_same_bug(problem) for own in self.problems)

    def problem_after(self, history: History) -> Problem:
        """The bug as it showed at the end of this history."""
        return next(filter(self.is_same_bug, history[-1].problems if history else ()), self.problems[0])

    @property
    def episodes(self) -> int:
        """In how many it showed."""
        return len({id(history[0]) for history in self.histories if history})

    @property
    def starts(self) -> list[History]:
        """The histories that are worth replaying, the best first. The first and the latest are among them."""

        def rank(history: History) -> tuple[bool, int]:
            return names_earlier_data(history), len(history)

        chosen = (self.histories[0], self.histories[-1], *sorted(self.histories, key=rank))
        return sorted(list({id(history): history for history in chosen}.values())[:MAX_STARTS], key=rank)

    @property
    def last_write(self) -> History | None:
        """The steps by which the walk last stored something before the bug showed."""
        return next((history for history in reversed(self.earlier) if history[-1].writes), None)

    def was_harmless(self, history: History) -> bool:
        """Whether the same steps did no harm until the walk stored something. They then do none on fresh data."""
        writes = [at for at, other in enumerate(self.earlier) if other[-1].writes]
        return bool(writes) and any(_ends_alike(history, other) for other in self.earlier[: writes[-1] + 1])


class Sightings:
    """The bugs of one walk, in the order in which they first showed."""

    def __init__(self) -> None:
        self.bugs: list[SeenBug] = []
        self._walked: list[History] = []

    def note(self, history: History, problems: Sequence[Problem]) -> list[SeenBug]:
        """Note the problems that the history's last action brought, if any. Return the bugs that are new."""
        known = len(self.bugs)
        for problem in problems:
            bug = next((one for one in self.bugs if one.is_same_bug(problem)), None)
            if bug is None:
                self.bugs.append(SeenBug([problem], [history], list(self._walked)))
                continue
            bug.histories.append(history)
            if all(own.text != problem.text for own in bug.problems):
                bug.problems.append(problem)
        if history and not (history[-1].held_back or history[-1].failure):
            self._walked.append(history)
        return self.bugs[known:]
