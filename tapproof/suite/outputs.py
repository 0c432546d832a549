"""Writes what a suite leaves behind: a folder for each run, an index and JUnit XML. Also gives its exit code."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from pydantic import ValidationError

from formats.files import write_atomically
from formats.valid_text import valid_text
from protocol.errors import BadInput, TapproofError
from protocol.result import RESULT_FORMAT, Results, RunResult, Shard

PASSED = 0
APP_FAILED = 1
BAD_INPUT = 2
OTHER = 3


class OutputError(TapproofError):
    """A result or a report could not be written."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong while a file is rendered or written into an `OutputError`."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            remedy = "Free some space, or choose another place with --out or --junit."
            raise OutputError(f"The disk that holds {path.absolute()} is full.", remedy) from None
        raise OutputError(f"{path} cannot be written: {error.strerror}.") from None
    except Exception as error:  # noqa: BLE001  One result must not cost the suite its report.
        # The error's own words may quote the whole result.
        raise OutputError(f"{path} cannot be written, because of a bug in Tapproof: {type(error).__name__}.") from None


def make_folder(folder: Path) -> None:
    """Create a folder for results. Call it before the runs, so that a bad path costs none of them."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"The folder {folder} cannot be made: {error.strerror}.") from None


def report_path(out: Path, result: RunResult) -> Path:
    return out / result.id / "report.html"


def read_results(folder: Path) -> Results:
    """Read the results of the latest suite in a folder."""
    path = folder / "results.json"
    try:
        results = Results.model_validate_json(path.read_bytes())
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.", "`tapproof run` writes it.") from None
    except ValidationError:
        raise BadInput(f"{path} does not hold Tapproof's results.") from None
    if results.format > RESULT_FORMAT:
        raise BadInput(f"{path} was written by a later Tapproof.", "Upgrade this one.")
    return results


def compile_reports() -> None:
    """Compile the reports' templates ahead of their use."""
    from viewer.templating import compile_templates

    compile_templates("reports/run.html", "reports/suite.html")


def _write_json(path: Path, results: Sequence[RunResult], shard: Shard | None = None) -> None:
    write_atomically(path, Results(runs=tuple(results), shard=shard).model_dump_json(indent=2).encode())


def _write_run(out: Path, result: RunResult) -> None:
    from viewer.reports.run_html import render_run_html

    folder = out / result.id
    with writing(folder):
        folder.mkdir(exist_ok=True)
        _write_json(folder / "result.json", [result])
        report = render_run_html(result, lambda name: (folder / name).read_bytes())
        write_atomically(report_path(out, result), report.encode())


def write_run(out: Path, result: RunResult) -> RunResult:
    """Write a run's result and report, and return what was written.

    If that fails, a short result that says why stands in for it. A pass without its proof becomes an error.
    """
    try:
        _write_run(out, result)
    except OutputError as error:
        was_a_pass = result.status == "passed"
        result = RunResult(
            id=result.id,
            name=valid_text(result.name),
            source=result.source and valid_text(result.source),
            attempt=result.attempt,
            status="error" if was_a_pass else result.status,
            cause="internal" if was_a_pass else result.cause,
            summary=valid_text(str(error) if was_a_pass else f"{result.summary} {error}"),
        )
        with suppress(OutputError):
            _write_run(out, result)
    return result


def write_index(out: Path, results: Sequence[RunResult], allow_flaky: bool = False, shard: Shard | None = None) -> Path:
    from viewer.reports.suite_html import render_suite_html

    with writing(out):
        _write_json(out / "results.json", results, shard)
        page = render_suite_html(results, lambda run: f"{quote(run.id)}/report.html", allow_flaky)
        write_atomically(out / "index.html", page.encode())
    return out / "index.html"


def write_junit(path: Path, results: Sequence[RunResult], allow_flaky: bool) -> None:
    from viewer.reports.junit import render_junit

    with writing(path):
        path.write_text(render_junit(results, allow_flaky), encoding="utf-8")  # In place: it may be /dev/stdout.


def exit_code(deciding: Sequence[RunResult]) -> int:
    """`deciding` has one attempt for each journey."""
    if any(result.status == "failed" for result in deciding):
        return APP_FAILED
    if any(result.cause == "bad_input" for result in deciding):
        return BAD_INPUT
    return PASSED if deciding and all(result.status == "passed" for result in deciding) else OTHER
