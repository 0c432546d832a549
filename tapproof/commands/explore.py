"""`tapproof explore`: walks an app, and writes its bugs, a suite and a report into a folder."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from rich.console import Console

from formats.explored_journeys import BUG_CAVEATS, bug_paths, validate_exploration
from formats.journey_reader import JourneyFile
from formats.validation import validate_run
from protocol.errors import BadInput
from protocol.exploration import Exploration, ExploreOptions
from protocol.journey import Journey
from protocol.result import Results
from skills.llm.settings import ModelSettings
from tapproof.commands.run import JourneySelection, selected_jobs
from tapproof.suite import outputs
from tapproof.suite.discovery import InvalidJourney
from tapproof.suite.exploration_folder import RUNS_FOLDER, check_folder, write_exploration
from tapproof.suite.jobs import Job, JobPlanner, RunFlags
from tapproof.suite.runner import SuiteRunner
from tapproof.terminal import Terminal, print_json, print_line, styled
from viewer.formatting import pluralize


def read_options(given: Mapping[str, Any]) -> ExploreOptions:
    try:
        return ExploreOptions.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"--{str(problem['loc'][0]).replace('_', '-')}: {problem['msg']}.") from None


def _job(setup: Path | None, options: ExploreOptions, planner: JobPlanner, console: Console) -> Job:
    if setup is None:
        jobs = list[Job | InvalidJourney](planner.jobs(JourneyFile({"name": "", "journey": Journey(steps=())}), None))
    else:
        jobs = list(selected_jobs(JourneySelection([setup], None, (), ()), planner, console))
    if isinstance(job := jobs[0], InvalidJourney):
        raise job.error
    if len(jobs) > 1 or job.spec.journey is None:
        raise BadInput("--setup takes one journey of steps, with no examples and one profile.")
    if not (job.spec.url or job.spec.app or job.spec.apk):
        raise BadInput("There is no app to explore.", "Give --url, --app or --apk.")
    return Job(job.spec.exploring(options), job.secrets, server=job.server)


def _print_outcome(found: Exploration, out: Path, console: Console) -> None:
    for bug, path in zip(found.bugs, bug_paths(found), strict=True):
        print_line(console, styled("\n", (bug.text, "bold red")))
        if caveat := BUG_CAVEATS.get(bug.outcome):
            print_line(console, styled((f"{caveat}.", "yellow")), 2)
        for line in bug.detail.splitlines() if bug.kind in ("leaked_value", "server_error") else ():
            print_line(console, styled(line), 2)
        for step in bug.journey.steps:
            print_line(console, styled(f"- {step}"), 2)
        print_line(console, styled((str(out / path), "dim")), 2)
    console.print()
    for notes, what in (
        (found.dead_controls, "did nothing"),
        (found.skipped, "left alone, to be safe"),
        (found.not_reached, "not reached. A higher --max-seconds gets further, and writes more journeys"),
    ):
        if notes:
            print_line(console, styled((f"{pluralize(len(notes), 'control')} {what}.", "dim")))
    if found.journeys:
        tried = pluralize(found.breaks_tried, "break")
        strength = f"  It noticed {found.breaks_noticed} of the {tried} that there was time to try."
        print_line(console, styled(f"Suite: {out / 'journeys'}", (strength if found.breaks_tried else "", "dim")))
    print_line(console, styled(f"Report: {out / 'index.html'}"))


def explore(
    flags: RunFlags, options: ExploreOptions, setup: Path | None, out: Path, as_json: bool, settings: Mapping[str, str]
) -> int:
    console = Terminal(stderr=as_json)
    planner = JobPlanner(flags, settings)
    models = ModelSettings.from_env(settings)
    job = _job(setup, options, planner, console)
    validate_run(job.spec, has_model=models is not None, secrets=job.secrets)
    validate_exploration(job.spec)
    check_folder(out)
    runner = SuiteRunner(out / RUNS_FOLDER, settings, models, planner.path_of, console, devices=flags.devices)
    [[result]] = asyncio.run(runner.run([job]))
    if result.exploration and (result.exploration.screens or result.status == "failed"):
        if earlier := write_exploration(out, job, result, planner.path_of):
            print_line(console, styled((f"The journeys of the last exploration were moved to {earlier}.", "dim")))
        _print_outcome(result.exploration, out, console)
    if as_json:
        print_json(Results(runs=(result,)).model_dump(mode="json"))
    return outputs.APP_FAILED if result.exploration and result.exploration.bugs else outputs.exit_code([result])
