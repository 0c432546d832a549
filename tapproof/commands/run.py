"""`tapproof run`: runs journeys or a task, and reports on them."""

import asyncio
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError
from rich.console import Console

from agent_pod.devices.browser.process import BrowserProcess
from formats.journey_reader import JourneyFile
from formats.validation import validate_run
from formats.variables import VARIABLE_NAME
from protocol.errors import BadInput, Undecided
from protocol.result import Results, RunResult, Shard
from skills.llm.settings import ModelSettings
from tapproof.commands.dry_run import dry_run
from tapproof.github import report_to_github
from tapproof.suite import outputs
from tapproof.suite.discovery import InvalidJourney, discover
from tapproof.suite.jobs import Job, JobPlanner, RunFlags, file_of_task
from tapproof.suite.loading import LoadedJourney
from tapproof.suite.runner import SuiteRunner
from tapproof.suite.saving import check_destination, save
from tapproof.suite.selection import jobs_of_shard, jobs_that_failed, matches_text
from tapproof.suite.worker_pool import AttemptPolicy
from tapproof.terminal import Terminal, print_json, print_line, styled, totals
from viewer.reports.attempts import JourneyAttempts


@dataclass(frozen=True)
class JourneySelection:
    """Which tests to run."""

    paths: Sequence[Path]
    task: str | None
    tags: Sequence[str]
    excluded_tags: Sequence[str]
    grep: str | None = None
    last_failed: bool = False
    shard: Shard | None = None
    changed: frozenset[Path] = frozenset()  # If these are all journeys or their parts, only those journeys run.


@dataclass(frozen=True)
class RunOptions:
    """The flags that concern the suite, and not each run."""

    out: Path
    json: bool
    junit: Path | None
    dry_run: bool
    workers: int | None
    attempts: AttemptPolicy
    allow_flaky: bool
    save: Path | None = None
    gateway: str | None = None
    build: str | None = None
    priority: int | None = None
    on_stop: Callable[[], None] = lambda: None

    @property
    def forgives_flakes(self) -> bool:
        """--repeat is a hunt for flakes, so it never forgives one."""
        return self.allow_flaky and self.attempts.repeat == 1


def read_variables(pairs: Sequence[str]) -> dict[str, str]:
    for number, pair in enumerate(pairs, 1):
        if not re.match(f"{VARIABLE_NAME}=", pair):  # It is not quoted back, since it may be a secret.
            raise BadInput(f"The -e number {number} is not of the form NAME=value.")
    return dict(pair.split("=", 1) for pair in pairs)


def _jobs_of(planner: JobPlanner, file: JourneyFile, path: Path | None) -> Sequence[Job | InvalidJourney]:
    try:
        return planner.jobs(file, path)
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{problem['loc'][-1]}: {problem['msg']}.") from None
    except BadInput as error:
        return [InvalidJourney(file.spec["name"] if path else "Task", str(path) if path else None, error)]


def _chosen(
    journeys: Sequence[LoadedJourney | InvalidJourney], selection: JourneySelection
) -> Sequence[LoadedJourney | InvalidJourney]:
    def files_of(journey: LoadedJourney | InvalidJourney) -> set[Path]:
        if isinstance(journey, InvalidJourney):
            return {Path(journey.source or "").resolve()}
        return {journey.path.resolve(), *journey.includes}

    if selection.grep is not None:
        journeys = [journey for journey in journeys if matches_text(journey, selection.grep)]
        if not journeys:
            raise BadInput(f"No journey has {selection.grep!r} in its name or path.", "`tapproof list` shows them.")
    if selection.changed and selection.changed <= set[Path]().union(*map(files_of, journeys)):
        return [journey for journey in journeys if selection.changed & files_of(journey)]
    return journeys


def _narrowed(
    jobs: Sequence[Job | InvalidJourney], selection: JourneySelection, out: Path, console: Console
) -> Sequence[Job | InvalidJourney]:
    if selection.last_failed and selection.shard:
        raise BadInput("--last-failed does not go with --shard.", "Each shard would deal out a different list.")
    if selection.last_failed:
        failed = jobs_that_failed(jobs, outputs.read_results(out).runs)
        if not failed:  # Running nothing would look like a pass.
            print_line(console, styled(("None of these failed last time, so all of them run.", "dim")))
        return failed or jobs
    return jobs_of_shard(jobs, selection.shard) if selection.shard else jobs


def selected_jobs(selection: JourneySelection, planner: JobPlanner, console: Console) -> Iterator[Job | InvalidJourney]:
    if selection.task is not None:
        if selection.paths or selection.grep is not None:
            raise BadInput("Give either journeys or --task, not both.", "Is the task in quotes?")
        yield from _jobs_of(planner, file_of_task(selection.task), None)
        return
    found = discover(selection.paths or [Path()], selection.tags, selection.excluded_tags, planner.flow_variables())
    if found.left_out:
        print_line(console, styled((f"Files left out: {len(found.left_out)}. `tapproof list` says why.", "dim")))
    for one in _chosen(found.journeys, selection):
        yield from [one] if isinstance(one, InvalidJourney) else _jobs_of(planner, one.file, one.path)


def _validated(job: Job | InvalidJourney, has_model: bool) -> Job | InvalidJourney:
    if isinstance(job, Job):
        try:
            validate_run(job.spec, has_model=has_model, secrets=job.secrets)
        except BadInput as error:
            return InvalidJourney(job.spec.name, job.source, error)
    return job


def _check_saving(
    path: Path, jobs: Sequence[Job | InvalidJourney], selection: JourneySelection, flags: RunFlags
) -> None:
    if flags.spec.get("frozen"):
        raise BadInput("--frozen writes nothing, so it does not go with --save.")
    is_a_task = selection.task is not None or all(isinstance(job, InvalidJourney) or job.spec.task for job in jobs)
    if len(jobs) > 1 or not is_a_task:
        raise BadInput("--save turns one task, on one profile, into a journey.", "Give --task, or a file with task:.")
    check_destination(path)


def _saved(path: Path, job: Job | InvalidJourney, verdict: RunResult, planner: JobPlanner, console: Console) -> bool:
    if isinstance(job, InvalidJourney) or verdict.status != "passed":
        print_line(console, styled((f"{path} is not saved, because the task did not pass.", "yellow")))
        return False
    try:
        remarks = save(path, job, verdict, planner.path_of)
    except (BadInput, Undecided) as error:
        print_line(console, styled((str(error), "yellow")))
        return False
    print_line(console, styled(f"Saved: {path}", *((f"\n  {remark}", "yellow") for remark in remarks)))
    return True


def run(
    selection: JourneySelection,
    flags: RunFlags,
    options: RunOptions,
    settings: Mapping[str, str],
    spare_browsers: list[BrowserProcess] | None = None,
) -> int:
    console = Terminal(stderr=options.json)
    remote = options.gateway is not None
    if not remote and (options.build is not None or options.priority is not None):
        raise BadInput("--build and --priority are for a gateway.", "Add --gateway URL, or leave them out.")
    models = None if remote else ModelSettings.from_env(settings)
    has_model = remote or models is not None  # A gateway that has none refuses what needs one.
    if flags.spec.get("frozen") and (flags.spec.get("accept_visual") or flags.spec.get("accept_findings")):
        raise BadInput("--frozen writes nothing, so it does not go with --accept-visual or --accept-findings.")
    if remote and flags.devices and not options.dry_run:
        flags = _with_device_platforms(flags, options.gateway or "", settings)
    planner = JobPlanner(flags, settings)
    jobs = _narrowed(list(selected_jobs(selection, planner, console)), selection, options.out, console)
    if options.dry_run:
        return dry_run(jobs, console, has_model=has_model, as_json=options.json)
    if options.save and jobs:
        _check_saving(options.save, jobs, selection, flags)
    if options.junit:
        outputs.make_folder(options.junit.parent)
        if options.junit.is_dir():
            raise BadInput(f"--junit names the folder {options.junit}.", "Give a file, such as junit.xml.")
    jobs = [_validated(job, has_model) for job in jobs]
    runner = SuiteRunner(
        options.out, settings, models, planner.path_of, console, options.workers or 1, flags.devices, options.attempts
    )
    runner = replace(runner, on_stop=options.on_stop, spare_browsers=spare_browsers)
    if remote and jobs:
        return asyncio.run(_run_on_gateway(runner, jobs, selection, planner, options))
    return _report(asyncio.run(runner.run(jobs)), jobs, planner, options, runner, selection.shard)[1]


def _name(selection: JourneySelection, jobs: Sequence[Job | InvalidJourney]) -> str:
    if len(jobs) == 1 or selection.task is not None:
        return jobs[0].name if isinstance(jobs[0], InvalidJourney) else jobs[0].spec.name
    return ", ".join(path.resolve().name for path in selection.paths or [Path()])


def _with_device_platforms(flags: RunFlags, gateway: str, settings: Mapping[str, str]) -> RunFlags:
    from tapproof.gateway_client.settings import GatewayClientSettings
    from tapproof.gateway_client.suite import device_platforms

    platforms = asyncio.run(device_platforms(GatewayClientSettings.read(gateway, settings), flags.devices))
    return replace(flags, device_platforms=platforms)


async def _run_on_gateway(
    runner: SuiteRunner,
    jobs: Sequence[Job | InvalidJourney],
    selection: JourneySelection,
    planner: JobPlanner,
    options: RunOptions,
) -> int:
    from tapproof.gateway_client.settings import GatewayClientSettings
    from tapproof.gateway_client.suite import RemoteSuiteOptions, open_suite

    client_settings = GatewayClientSettings.read(options.gateway or "", runner.settings)
    console = runner.console
    name = _name(selection, jobs)
    suite_options = RemoteSuiteOptions(
        name, options.build or None, options.priority or 0, options.forgives_flakes, options.workers, runner.devices
    )
    outputs.make_folder(options.out)
    async with open_suite(client_settings, suite_options, options.out, planner.path_of, console) as suite:
        attempts = await replace(runner, remote=suite).run(jobs)
        # The suite is closed last, so that it cannot pass where the command then does not.
        results, code = await asyncio.to_thread(_report, attempts, jobs, planner, options, runner, selection.shard)
        return await suite.close(results, code, console)


def _report(
    attempts: Sequence[Sequence[RunResult]],
    jobs: Sequence[Job | InvalidJourney],
    planner: JobPlanner,
    options: RunOptions,
    runner: SuiteRunner,
    shard: Shard | None,
) -> tuple[list[RunResult], int]:
    """Write the suite's reports. Return the exit code, and every result that bears on it."""
    results = [result for runs in attempts for result in runs]
    journeys = [JourneyAttempts(tuple(runs), options.forgives_flakes) for runs in attempts]
    verdicts = [journey.deciding for journey in journeys]
    console = runner.console
    print_line(console, styled("\n") + (totals(verdicts) if jobs else styled("This shard has no journeys.")))
    report_to_github(journeys, runner.settings, console)
    problems = []
    try:
        index = outputs.write_index(options.out, results, options.forgives_flakes, shard)
        report = outputs.report_path(options.out, results[0]) if len(results) == 1 else index
        print_line(console, styled(f"Report: {report}"))
    except outputs.OutputError as error:
        problems.append(str(error))
    try:
        if options.junit:
            outputs.write_junit(options.junit, results, options.forgives_flakes)
    except outputs.OutputError as error:
        problems.append(str(error))
    for problem in problems:
        print_line(Terminal(stderr=True), styled(f"Error: {problem}"))
    if options.save and jobs and not _saved(options.save, jobs[0], verdicts[0], planner, console):
        problems.append("The task passed, but was not saved.")
    if options.json:
        print_json(Results(runs=tuple(results), shard=shard).model_dump(mode="json"))
    code = outputs.exit_code(verdicts) if jobs else outputs.PASSED  # There may be more shards than journeys.
    if problems and code == outputs.PASSED:
        return [*results, RunResult(id="output", name="Output", status="error", summary=problems[0])], outputs.OTHER
    return results, code
