"""`tapproof run`."""

import asyncio
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError
from rich.console import Console

from protocol.admission import admit
from protocol.errors import BadInput, Undecided
from protocol.journey_format import JourneyFile
from protocol.result import Results, RunResult
from protocol.variables import NAME
from skills.settings import ModelSettings
from tapproof.commands.dry_run import dry_run
from tapproof.saving import check_destination, save
from tapproof.suite import outputs
from tapproof.suite.discovery import Refused, discover
from tapproof.suite.jobs import Flags, Job, Planner, file_of_task
from tapproof.suite.session import Session
from tapproof.suite.sharing import Attempts
from tapproof.terminal import say, totals, words
from viewer.suite import deciding


@dataclass(frozen=True)
class Selection:
    paths: Sequence[Path]
    task: str | None
    tags: Sequence[str]
    without: Sequence[str]


@dataclass(frozen=True)
class Options:
    out: Path
    json: bool
    junit: Path | None
    dry_run: bool
    workers: int
    attempts: Attempts
    allow_flaky: bool
    save: Path | None = None


def read_variables(pairs: Sequence[str]) -> dict[str, str]:
    for number, pair in enumerate(pairs, 1):
        if not re.match(f"{NAME}=", pair):  # It is not quoted back, since it may be a secret.
            raise BadInput(f"The -e number {number} is not of the form NAME=value.")
    return dict(pair.split("=", 1) for pair in pairs)


def _jobs_of(planner: Planner, file: JourneyFile, path: Path | None) -> Sequence[Job | Refused]:
    try:
        return planner.jobs(file, path)
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{problem['loc'][-1]}: {problem['msg']}.") from None
    except BadInput as error:
        return [Refused(file.spec["name"] if path else "Task", str(path) if path else None, error)]


def _jobs(selection: Selection, planner: Planner) -> Iterator[Job | Refused]:
    if selection.task is not None:
        if selection.paths:
            raise BadInput("Give either journeys or --task, not both.", "Is the task in quotes?")
        yield from _jobs_of(planner, file_of_task(selection.task), None)
        return
    for found in discover(selection.paths or [Path()], selection.tags, selection.without, planner.given()):
        yield from [found] if isinstance(found, Refused) else _jobs_of(planner, found.file, found.path)


def _admitted(job: Job | Refused, has_model: bool) -> Job | Refused:
    if isinstance(job, Job):
        try:
            admit(job.spec, has_model=has_model, secrets=job.secrets)
        except BadInput as error:
            return Refused(job.spec.name, job.source, error)
    return job


def _check_saving(path: Path, jobs: Sequence[Job | Refused], selection: Selection, flags: Flags) -> None:
    if flags.spec.get("frozen"):
        raise BadInput("--frozen writes nothing, so it does not go with --save.")
    is_a_task = selection.task is not None or all(isinstance(job, Refused) or job.spec.task for job in jobs)
    if len(jobs) > 1 or not is_a_task:
        raise BadInput("--save turns one task, on one profile, into a journey.", "Give --task, or a file with task:.")
    check_destination(path)


def _saved(path: Path, job: Job | Refused, verdict: RunResult, planner: Planner, console: Console) -> bool:
    if isinstance(job, Refused) or verdict.status != "passed":
        say(console, words((f"{path} is not saved, because the task did not pass.", "yellow")))
        return False
    try:
        remarks = save(path, job, verdict, planner.path_of)
    except (BadInput, Undecided) as error:
        say(console, words((str(error), "yellow")))
        return False
    say(console, words(f"Saved: {path}", *((f"\n  {remark}", "yellow") for remark in remarks)))
    return True


def run(selection: Selection, flags: Flags, options: Options, settings: Mapping[str, str]) -> int:
    console, models = Console(stderr=options.json, highlight=False), ModelSettings.from_env(settings)
    if flags.spec.get("frozen") and (flags.spec.get("accept_visual") or flags.spec.get("accept_findings")):
        raise BadInput("--frozen writes nothing, so it does not go with --accept-visual or --accept-findings.")
    planner = Planner(flags, settings)
    jobs = list(_jobs(selection, planner))
    if options.dry_run:
        return dry_run(jobs, console, has_model=models is not None, as_json=options.json)
    if options.save:
        _check_saving(options.save, jobs, selection, flags)
    if options.junit:
        outputs.make_folder(options.junit.parent)
        if options.junit.is_dir():
            raise BadInput(f"--junit names the folder {options.junit}.", "Give a file, such as junit.xml.")
    session = Session(
        options.out, settings, models, planner.path_of, console, options.workers, flags.devices, options.attempts
    )
    attempts = asyncio.run(session.run([_admitted(job, models is not None) for job in jobs]))
    results = [result for runs in attempts for result in runs]
    # --repeat is a hunt for flakes, so it never forgives one.
    forgiving = options.allow_flaky and options.attempts.repeat == 1
    verdicts = [deciding(runs, forgiving) for runs in attempts]
    index = outputs.write_index(options.out, results, forgiving)
    if options.junit:
        outputs.write_junit(options.junit, results, forgiving)
    report = outputs.report_path(options.out, results[0]) if len(results) == 1 else index
    say(console, words("\n") + totals(verdicts) + words((f"\nReport: {report}", "")))
    unsaved = options.save and not _saved(options.save, jobs[0], verdicts[0], planner, console)
    if options.json:
        sys.stdout.buffer.write(Results(runs=tuple(results)).model_dump_json().encode() + b"\n")
    return outputs.exit_code(verdicts) or (outputs.OTHER if unsaved else outputs.PASSED)
