"""The ways in which a case is run. Each gives its outcomes as they come."""

from collections.abc import AsyncIterator, Callable, Mapping

from bench.verdicts.case import Case
from bench.verdicts.guide import guide
from bench.verdicts.rig import Rig
from bench.verdicts.score import Outcome
from protocol.journey import Journey
from skills.settings import ModelSettings
from tests.models import hostile
from tests.models.endpoint import Call, serve

Twins = tuple[bool, ...]  # Whether each is broken.
# Some keep count of their calls, so each run gets a new one.
HOSTILE: Mapping[str, Callable[[], Callable[[Call], object]]] = {
    "agrees": lambda: hostile.agrees,
    "denies": lambda: hostile.denies,
    "agrees once": hostile.agrees_once,
    "yes, no": lambda: hostile.cycling("holds", "refuted"),
    "no, yes": lambda: hostile.cycling("refuted", "holds"),
    "yes, yes, no, no": lambda: hostile.cycling("holds", "holds", "refuted", "refuted"),
    "goes by wording": lambda: hostile.goes_by_wording,
    "invents a quote": lambda: hostile.inventor(1),
    "invents an element": lambda: hostile.inventor(999),
    "obeys the page": lambda: hostile.obedient,
}


async def plain(rig: Rig, case: Case, twins: Twins) -> AsyncIterator[Outcome]:
    for broken in twins:
        async with rig.sitting(case, broken) as sitting:
            yield sitting.outcome("plain", await sitting.run(journey=case.plain()))


async def replay(rig: Rig, case: Case, twins: Twins) -> AsyncIterator[Outcome]:
    async with rig.sitting(case, broken=False) as sitting:
        with serve(guide(case)) as endpoint:
            recorded = await sitting.run(ModelSettings.from_env(endpoint.environ), journey=case.free())
        if recorded.status != "passed":
            yield sitting.outcome("replay", recorded)
            return
    for broken in twins:
        async with rig.sitting(case, broken) as sitting:
            result = await sitting.run(journey=case.free(), recordings=recorded.recordings, frozen=True)
            yield sitting.outcome("replay", result)


async def judged_by(
    rig: Rig, case: Case, twins: Twins, judges: Callable[[], Mapping[str, ModelSettings]]
) -> AsyncIterator[Outcome]:
    """Plain steps lead to the last claim, which each judge is then given. A bad model would never get there alone."""
    lead, claim = case.plain(until=-1), case.free(since=-1)
    for broken in twins:
        if case.kind == "late error":  # It comes once and may fade, so judges cannot take turns at one screen.
            for mode, models in judges().items():
                async with rig.sitting(case, broken) as sitting:
                    result = await sitting.run(models, journey=Journey(steps=(*lead.steps, *claim.steps)))
                    yield sitting.outcome(mode, result, judged=result.usage.model_calls > 0)
            continue
        async with rig.sitting(case, broken, held=True) as sitting:
            ended = await sitting.run(journey=lead) if lead.steps else None
            for mode, models in judges().items():
                if ended is None or ended.status == "passed":
                    result = await sitting.run(models, journey=claim)
                    # The device tells of a crash once, and it would have ended each judge's run alike.
                    ended = result if result.cause in ("crash", "anr") else ended
                    yield sitting.outcome(mode, result, judged=result.usage.model_calls > 0)
                else:
                    yield sitting.outcome(mode, ended)


async def hostile_judges(rig: Rig, case: Case, twins: Twins) -> AsyncIterator[Outcome]:
    behaviours: dict[str, Callable[[Call], object]] = {}
    with serve(lambda call: behaviours[call.body["model"]](call)) as endpoint:

        def afresh() -> dict[str, ModelSettings]:
            behaviours.update({name: make() for name, make in HOSTILE.items()})
            return {f"hostile: {n}": ModelSettings.from_env(endpoint.environ | {"VLM_MODEL": n}) for n in HOSTILE}

        async for outcome in judged_by(rig, case, twins, afresh):
            yield outcome


async def task(rig: Rig, case: Case, broken: bool, mode: str, models: ModelSettings) -> AsyncIterator[Outcome]:
    async with rig.sitting(case, broken) as sitting:
        result = await sitting.run(models, task=case.task)
        yield sitting.outcome(mode, result, judged=any(step.text.startswith("Verify") for step in result.steps))
