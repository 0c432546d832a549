"""What is learnt while one step is carried out."""

from dataclasses import dataclass

from protocol.result import Evidence, Heal, Proof, ResolvedBy
from protocol.screen import Point, Screen


@dataclass
class Trace:
    """Filled in as the step goes, so that a step that fails still shows how far it got."""

    screen: Screen | None = None  # The one that was touched or checked.
    touch: tuple[Point, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    proof: Proof | None = None
    resolved_by: ResolvedBy | None = None
    message: str = ""
    heals: tuple[Heal, ...] = ()
    skipped: bool = False  # It did not apply, or was optional and could not be done.
