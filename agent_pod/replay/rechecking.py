"""A recorded check, with no model. It never heals: what is false fails."""

from agent_pod.replay.judgements import fingerprint, outcome_of
from agent_pod.replay.popups import reads_like_an_error
from agent_pod.replay.stage import Stage
from agent_pod.steps import explain
from agent_pod.steps.predicates import Outcome
from agent_pod.steps.stillness import MOSTLY_QUIET_SECONDS, Stillness
from agent_pod.steps.trace import Trace
from protocol.errors import AppFault, Undecided
from protocol.predicates import Predicate
from protocol.recording import Check
from protocol.result import Evidence
from protocol.screen import Screen
from protocol.text import one_line


def _outcome(stage: Stage, check: Check, screen: Screen) -> Outcome | Undecided:
    try:
        return outcome_of(check, stage.redacted(screen, pictured=False), stage.wording)
    except Undecided as error:
        return error


def _cite(outcome: Outcome, check: Check, trace: Trace) -> None:
    seen = outcome.elements[: explain.LISTED]
    trace.evidence = (
        *(Evidence(text=one_line(e.text or e.role, 120), bounds=e.bounds if e.bounds.area else None) for e in seen),
        Evidence(text=f"Checked by code: {Predicate(conditions=check.conditions)}"),
    )


async def prove(stage: Stage, check: Check, trace: Trace) -> None:
    """That something is there needs no rest. That it is absent, or how many there are, does."""
    trace.proof = "proved"
    kinds = {condition.kind for condition in check.conditions}
    denies = any(c.kind == "absent" or (c.kind, c.op, c.number) == ("count", "=", 0) for c in check.conditions)
    stillness, grace = Stillness(stage.pilot.info), True
    allowed = stage.timeout
    while True:
        async for screen in stage.pilot.watch(allowed):
            trace.screen, outcome, unrest = screen, _outcome(stage, check, screen), stillness.unrest(screen)
            if isinstance(outcome, Undecided):
                continue
            _cite(outcome, check, trace)
            if outcome.holds and (kinds == {"present"} or not unrest):
                return
            if outcome.holds or unrest:
                continue
            # An error that goes away by itself has still come.
            if denies and any(reads_like_an_error(f"{check.claim} {element.text}") for element in outcome.elements):
                raise _false(stage, check, outcome)
            # Only a check that misses something may clear a pop-up. Any other may be about that very pop-up.
            if not outcome.elements and kinds <= {"present", "compare"}:  # noqa: SIM102
                if await stage.dismiss(stage.pop_up(screen), screen):
                    break
        else:
            if isinstance(outcome, Undecided):
                raise outcome
            if not outcome.holds:
                raise _false(stage, check, outcome)
            if not grace or screen.busy:
                raise Undecided(f"Could not prove: {stage.wording.filled(check.claim)} ({unrest}).")
            grace, allowed = False, 2 * MOSTLY_QUIET_SECONDS  # It came true late, and has yet to be seen at rest.


def _false(stage: Stage, check: Check, outcome: Outcome) -> AppFault:
    claim = stage.wording.filled(check.claim).rstrip(". ")
    return AppFault(
        f"Not true: {claim}. It was recorded as: {Predicate(conditions=check.conditions)}. Found: {outcome.detail}."
    )


async def is_as_judged(stage: Stage, check: Check, trace: Trace, *, patient: bool) -> bool:
    """Unless `patient`, the first screen at rest decides."""
    stillness = Stillness(stage.pilot.info)
    async for screen in stage.pilot.watch(max(stage.timeout, 2 * MOSTLY_QUIET_SECONDS) if check.screens else 0):
        trace.screen = screen
        # A canvas has no words that could come to rest. Its picture is all there is to go by.
        wordless = screen.unreadable or all(element.role == "list" for element in screen.visible)
        if stillness.unrest(screen) and not (check.visual and wordless and not screen.busy):
            continue
        scene = stage.redacted(screen, pictured=check.visual)
        if fingerprint(check.claim, scene, check.visual, stage.wording) in check.screens:
            same = "screen and its picture are" if check.visual else "screen is"
            trace.proof, trace.evidence = "judged", (Evidence(text=f"The {same} the very one that a model judged"),)
            return True
        if not patient:
            break
    return False
