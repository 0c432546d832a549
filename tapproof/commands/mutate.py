"""`tapproof mutate`: breaks each action of a journey in turn, and lists the breaks that the journey still passes."""

import asyncio
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import replace
from pathlib import Path
from shutil import rmtree

from rich.console import Console

from agent_pod.context.device_session import StepHook
from agent_pod.devices.registry import DeviceRegistry
from agent_pod.exploring.mutation import JourneyMutator
from agent_pod.matching.matcher import load_matcher
from agent_pod.runner.execution import RunEnvironment
from agent_pod.runner.local_runner import LocalRunner
from formats.secrets import Secrets
from protocol.errors import BadInput, TapproofError
from protocol.mutation import Mutant, MutatedJourney, MutationResults
from protocol.result import RunResult
from skills.llm.settings import ModelSettings
from tapproof.commands.run import JourneySelection, selected_jobs
from tapproof.signals import on_stop_signals
from tapproof.suite import outputs
from tapproof.suite.app_servers import AppServers
from tapproof.suite.discovery import InvalidJourney
from tapproof.suite.jobs import Job, JobPlanner, RunFlags
from tapproof.terminal import Terminal, print_json, print_line, styled
from viewer.formatting import pluralize

_MARKS = {"caught": ("✓ ", "green"), "survived": ("✗ ", "red"), "not_made": ("· ", "dim")}
_ERROR_WORDS = re.compile(r"(?i)\b(errors?|invalid|failed|could not|cannot|is required|already exists)\b.* is visible$")


def _print_mutant(console: Console, mutant: Mutant) -> None:
    what = f"{mutant.request} is dropped" if mutant.request else "it does nothing"
    words = {
        "caught": f"noticed if {what}",
        "survived": f"the journey still passes if {what}",
        "not_made": f"{mutant.request} was not dropped: it got a 404 or 405, is a beacon, or was not sent again",
    }[mutant.outcome]
    if mutant.only_read_back:
        words = "noticed if the control does nothing, but no later step needs the app to react to it"
    mark, colour = ("~ ", "yellow") if mutant.only_read_back else _MARKS[mutant.outcome]
    print_line(console, styled((mark, colour), mutant.step, (f"  {words}", "dim" if colour == "green" else colour)), 2)
    where = f"{mutant.origin}: " if mutant.origin else ""
    if mutant.suggestion:
        print_line(console, styled(f"{where}Add after it:"), 4)
        for step in mutant.suggestion:
            print_line(console, styled((f"- {step}", "bold")), 6)
        if _ERROR_WORDS.search(mutant.suggestion[-1]):
            print_line(console, styled(("That reads like an error. Does the step do what you meant?", "yellow")), 4)
    elif mutant.outcome == "survived":
        print_line(console, styled(f"{where}No check of the screen was found that would notice. {_remedy(mutant)}"), 4)


def _remedy(mutant: Mutant) -> str:
    if not mutant.writes:
        return "Is the step needed?"
    return (
        "The journey may pass on what an earlier run stored. Store a unique value, reset the data under setup:, "
        "or read it with an http step."
    )


async def _mutate_job(
    job: Job, environment: RunEnvironment, folder: Path, console: Console, into: list[Mutant]
) -> None:
    if job.spec.journey is None:
        raise BadInput("A task has no steps to break.", "Save it as a journey with `tapproof run --save`.")
    # Healing would get round a break, and a video or an audit would only take time.
    spec = job.spec.model_copy(update={"frozen": bool(job.spec.recordings), "video": False, "audit": False})

    async def run(hook: StepHook | None) -> RunResult:
        async with aclosing(LocalRunner(folder, replace(environment, step_hook=hook))) as runner:
            result = await runner.result(await runner.submit(spec, "", job.secrets))
        rmtree(runner.forget(result.id), ignore_errors=True)
        return result

    async for mutant in JourneyMutator(job.spec.journey, run).mutants():
        into.append(mutant.model_copy(update={"step": Secrets(job.secrets).mask_written(mutant.step)}))
        _print_mutant(console, into[-1])


async def _mutate_all(
    jobs: Sequence[Job], planner: JobPlanner, device: str | None, settings: Mapping[str, str], console: Console
) -> list[MutatedJourney]:
    results: list[MutatedJourney] = []
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tapproof-mutate-")))
        stopped = asyncio.Event()
        stack.enter_context(on_stop_signals(stopped.set))
        hosts = await stack.enter_async_context(aclosing(DeviceRegistry(settings)))
        servers = AppServers(folder, lambda text: print_line(console, styled((text, "dim"))), stopped.is_set)
        stack.push_async_callback(servers.aclose)
        environment = RunEnvironment(
            lambda spec: hosts.host_for(spec.platform, device or spec.device),
            planner.path_of,
            ModelSettings.from_env(settings),
            load_matcher(settings),
        )
        stopping = asyncio.create_task(stopped.wait())
        stack.callback(stopping.cancel)
        for job in jobs:
            print_line(console, styled((job.spec.name, "bold")))
            mutants: list[Mutant] = []
            error = None
            try:
                if job.server and (problem := await servers.ensure(job.server, Secrets(job.secrets))):
                    raise problem
                work = asyncio.create_task(_mutate_job(job, environment, folder, console, mutants))
                await asyncio.wait((work, stopping), return_when=asyncio.FIRST_COMPLETED)
                error = "It was stopped." if work.cancel() else None
                with suppress(asyncio.CancelledError):
                    await work
            except TapproofError as problem:
                error = str(problem)
            if error:
                print_line(console, styled((f"! {error}", "yellow")), 2)
            results.append(MutatedJourney(name=job.spec.name, source=job.source, mutants=tuple(mutants), error=error))
            if stopped.is_set():
                break
    return results


def mutate(selection: JourneySelection, flags: RunFlags, as_json: bool, settings: Mapping[str, str]) -> int:
    console = Terminal(stderr=as_json)
    planner = JobPlanner(flags, settings)
    jobs = []
    for job in selected_jobs(selection, planner, console):
        if isinstance(job, InvalidJourney):
            raise job.error
        jobs.append(job)
    journeys = asyncio.run(_mutate_all(jobs, planner, next(iter(flags.devices), None), settings, console))
    outcomes = [mutant.outcome for journey in journeys for mutant in journey.mutants if mutant.outcome != "not_made"]
    survived = outcomes.count("survived")
    unjudged = sum(journey.error is not None for journey in journeys)
    total = f"\n{len(outcomes) - survived} of {pluralize(len(outcomes), 'break')} noticed."
    rest = f" {pluralize(unjudged, 'journey')} could not be judged." if unjudged else ""
    print_line(console, styled((total, "bold red" if survived else "bold"), (rest, "yellow")))
    if as_json:
        print_json(MutationResults(journeys=tuple(journeys)).model_dump(mode="json"))
    if survived:
        return outputs.APP_FAILED
    return outputs.OTHER if unjudged else outputs.PASSED
