"""`tapproof report`: merges the results of shards into one report, with one exit code."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from protocol.errors import BadInput
from protocol.result import Results, RunResult
from tapproof.github import report_to_github
from tapproof.suite import outputs
from tapproof.terminal import Terminal, print_line, styled, totals
from viewer.reports.attempts import group_attempts


def _missing_shards(suites: Sequence[Results]) -> list[RunResult]:
    """Return an error for each shard that has no results, so that a job which died cannot leave the suite passing."""
    given = {(suite.shard.number, suite.shard.total) for suite in suites if suite.shard}
    expected = {(number, total) for _, total in given for number in range(1, total + 1)}
    return [
        RunResult(
            id=f"shard-{number}-of-{total}",
            name=f"Shard {number}/{total}",
            status="error",
            cause="bad_input",
            summary=f"The results of shard {number}/{total} are missing. Give its folder too, or run it again.",
        )
        for number, total in sorted(expected - given)
    ]


def _copy_run(folder: Path, run: RunResult, out: Path) -> None:
    if Path(run.id).name != run.id or run.id in ("", ".."):
        raise BadInput(f"{folder / 'results.json'} has a run whose id is not the name of a folder.")
    if not outputs.report_path(folder, run).is_file():
        raise BadInput(f"{outputs.report_path(folder, run)} is missing.", "Give each shard's whole folder.")
    if folder.resolve() != out.resolve():
        with outputs.writing(out / run.id):
            shutil.copytree(folder / run.id, out / run.id, dirs_exist_ok=True)


def report(
    folders: Sequence[Path], out: Path, junit: Path | None, allow_flaky: bool, settings: Mapping[str, str]
) -> int:
    suites = {folder: outputs.read_results(folder) for folder in folders}
    outputs.make_folder(out)
    runs: dict[str, RunResult] = {}
    for folder, suite in suites.items():
        for run in suite.runs:
            if runs.setdefault(run.id, run) != run:
                raise BadInput(f"Two folders have different runs with the id {run.id}.", "Report on them separately.")
            _copy_run(folder, run, out)
    missing = [outputs.write_run(out, result) for result in _missing_shards(list(suites.values()))]
    results = [*runs.values(), *missing]
    journeys = group_attempts(results, allow_flaky)
    verdicts = [journey.deciding for journey in journeys]
    console = Terminal()
    for run in verdicts:
        if run.status != "passed":
            print_line(console, styled((run.name, "bold"), " ", run.summary))
    print_line(console, totals(verdicts))
    print_line(console, styled(f"Report: {outputs.write_index(out, results, allow_flaky)}"))
    if junit:
        outputs.make_folder(junit.parent)
        outputs.write_junit(junit, results, allow_flaky)
    report_to_github(journeys, settings, console, annotate=False)  # Each shard has marked its own lines.
    return outputs.exit_code(verdicts)
