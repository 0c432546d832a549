"""What `tapproof mutate --json` prints. Fields and values may be added, never removed."""

from typing import Literal

from protocol.data import Data
from protocol.result import Origin

MUTATION_FORMAT = 1


class Mutant(Data):
    """One break of one step, and whether the journey noticed it."""

    step: str
    origin: Origin | None = None
    request: str | None = None  # The write request that was dropped. With None, the step's action did nothing.
    outcome: Literal["caught", "survived", "not_made"]  # "not_made": there was no write to drop.
    suggestion: tuple[str, ...] = ()  # Steps to add after this one. They were seen to catch the break.
    only_read_back: bool = False  # It was caught by the step's reading back of its control, and by no later step.
    writes: bool = False  # The step sends a write request.


class MutatedJourney(Data):
    """The mutants of one journey."""

    name: str
    source: str | None = None
    mutants: tuple[Mutant, ...] = ()
    error: str | None = None  # Why not all of them could be judged.


class MutationResults(Data):
    """The whole of `--json`."""

    format: int = MUTATION_FORMAT
    journeys: tuple[MutatedJourney, ...]
