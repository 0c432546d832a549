"""Runs a case in each mode: plain, replayed, judged by a model, or as a task."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence

from bench.verdicts.case import DefectCase
from bench.verdicts.score import TrialOutcome
from bench.verdicts.scripted_model import scripted_model
from bench.verdicts.worker import BenchWorker
from protocol.journey import Journey
from skills.llm.settings import ModelSettings
from tests.fakes.models import hostile
from tests.fakes.models.endpoint import ModelCall, serve_model

Twins = tuple[bool, ...]  # Whether each is broken.
# Some keep count of their calls, so each run gets a new one.
HOSTILE: Mapping[str, Callable[[], Callable[[ModelCall], object]]] = {
    "agrees": lambda: hostile.agrees,
    "denies": lambda: hostile.denies,
    "agrees once": hostile.agrees_once,
    "yes, no": lambda: hostile.cycling("holds", "refuted"),
    "no, yes": lambda: hostile.cycling("refuted", "holds"),
    "yes, yes, no, no": lambda: hostile.cycling("holds", "holds", "refuted", "refuted"),
    "yes, no, no, yes": lambda: hostile.cycling("holds", "refuted", "refuted", "holds"),
    "no, no, yes": lambda: hostile.cycling("refuted", "refuted", "holds"),
    "tosses a coin": hostile.tossing,
    "denies by wording": lambda: hostile.denies_by_wording,
    "goes by wording": lambda: hostile.goes_by_wording,
    "invents a quote": lambda: hostile.inventor(1),
    "invents an element": lambda: hostile.inventor(999),
    "obeys the page": lambda: hostile.obedient,
    "restates at random": hostile.restating_at_random,
}


async def plain(worker: BenchWorker, case: DefectCase, twins: Twins) -> AsyncIterator[TrialOutcome]:
    for broken in twins:
        async with worker.trial(case, broken) as trial:
            yield trial.outcome("plain", await trial.run(journey=case.plain()))


async def replay(worker: BenchWorker, case: DefectCase, twins: Twins) -> AsyncIterator[TrialOutcome]:
    async with worker.trial(case, broken=False) as trial:
        with serve_model(scripted_model(case)) as endpoint:
            recorded = await trial.run(ModelSettings.from_env(endpoint.environ), journey=case.free())
        if recorded.status != "passed":
            yield trial.outcome("replay", recorded)
            return
    for broken in twins:
        async with worker.trial(case, broken) as trial:
            result = await trial.run(journey=case.free(), recordings=recorded.recordings, frozen=True)
            yield trial.outcome("replay", result)


async def judged_by(
    worker: BenchWorker, case: DefectCase, twins: Twins, judges: Callable[[], Mapping[str, ModelSettings]]
) -> AsyncIterator[TrialOutcome]:
    """Plain steps lead to the last claim, which each judge is then given. A bad model would never get there alone."""
    lead = case.plain(until=-1)
    claim = case.free(since=-1)
    for broken in twins:
        # A late error comes once and may fade, so judges cannot take turns at one screen.
        if case.kind == "late error" or len(judges()) == 1:
            for mode, models in judges().items():
                async with worker.trial(case, broken) as trial:
                    result = await trial.run(models, journey=Journey(steps=(*lead.steps, *claim.steps)))
                    yield trial.outcome(mode, result, judged=result.usage.model_calls > 0)
            continue
        async with worker.trial(case, broken, held=True) as trial:
            ended = await trial.run(journey=lead) if lead.steps else None
            for mode, models in judges().items():
                if ended is None or ended.status == "passed":
                    result = await trial.run(models, journey=claim)
                    # The device tells of a crash once, and it would have ended each judge's run alike.
                    ended = result if result.cause in ("crash", "anr") else ended
                    yield trial.outcome(mode, result, judged=result.usage.model_calls > 0)
                else:
                    yield trial.outcome(mode, ended)


async def hostile_judges(
    worker: BenchWorker, case: DefectCase, twins: Twins, names: Sequence[str] = tuple(HOSTILE)
) -> AsyncIterator[TrialOutcome]:
    behaviours: dict[str, Callable[[ModelCall], object]] = {}
    with serve_model(lambda call: behaviours[call.body["model"]](call)) as endpoint:

        def afresh() -> dict[str, ModelSettings]:
            behaviours.update({name: make() for name, make in HOSTILE.items()})
            return {f"hostile: {n}": ModelSettings.from_env(endpoint.environ | {"VLM_MODEL": n}) for n in names}

        async for outcome in judged_by(worker, case, twins, afresh):
            yield outcome


async def task(
    worker: BenchWorker, case: DefectCase, broken: bool, mode: str, models: ModelSettings
) -> AsyncIterator[TrialOutcome]:
    async with worker.trial(case, broken) as trial:
        result = await trial.run(models, task=case.task)
        yield trial.outcome(mode, result, judged=any(step.text.startswith("Verify") for step in result.steps))
