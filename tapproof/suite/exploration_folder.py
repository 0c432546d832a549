"""Writes an exploration's folder. It overwrites and deletes no journey."""

import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from formats.explored_journeys import HEADER, journey_files
from formats.files import write_atomically
from formats.journey_reader import AppServer
from formats.secrets import Secrets
from protocol.errors import BadInput
from protocol.result import RunResult
from protocol.spec import Blob
from tapproof.suite import outputs
from tapproof.suite.jobs import Job

RUNS_FOLDER = "runs"
EARLIER_FOLDER = ".earlier"  # `tapproof run` does not look into a hidden folder.
_FOLDERS = ("bugs", "journeys")


def _has_mark(path: Path, mark: str) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return mark.encode() in file.read(2000)
    return False


def check_folder(out: Path) -> None:
    """Call it before the walk, so that a bad path does not cost that."""
    index = out / "index.html"
    if index.exists() and not _has_mark(index, "· Tapproof</title>"):
        raise BadInput(f"{index} is not a report of Tapproof's, and would be overwritten.", "Give another --out.")
    for folder in _FOLDERS:
        outputs.make_folder(out / folder)


def _put_aside(out: Path, name: str) -> Path | None:
    """Move the journeys of an earlier exploration, which may have been edited, or may show a bug that is not mended."""
    earlier = [path for folder in _FOLDERS for path in (out / folder).glob("*.journey.yaml") if _has_mark(path, HEADER)]
    aside = out / EARLIER_FOLDER / name
    for path in earlier:
        (aside / path.parent.name).mkdir(parents=True, exist_ok=True)
        path.rename(aside / path.parent.name / path.name)
    return aside if earlier else None


def _server(job: Job, out: Path) -> AppServer | None:
    """The set-up's server. A command runs in its journey's folder, so it first goes to the set-up's."""
    if (plan := job.server) is None:
        return None
    folder = Path(os.path.relpath(plan.folder, out / "bugs")).as_posix()
    return AppServer(
        f"cd {shlex.quote(folder)} && {plan.command}", None if plan.url == job.spec.url else plan.url, plan.timeout
    )


def write_exploration(out: Path, job: Job, result: RunResult, path_of: Callable[[Blob], Path]) -> Path | None:
    """Write the report and the journeys. Return where those of an earlier exploration went, if there were any."""
    assert result.exploration
    apks = [Path(os.path.relpath(path_of(apk), out / "bugs")).as_posix() for apk in job.spec.apk]
    files = journey_files(result.exploration, job.spec, apks, Secrets(job.secrets).mask_written, _server(job, out))
    with outputs.writing(out):
        aside = _put_aside(out, result.id)
        for name, text in files.items():
            path = out / name
            while os.path.lexists(path):  # The user has made it their own.
                path = path.with_name(f"new-{path.name}")
            write_atomically(path, text.encode())
        write_atomically(out / "index.html", outputs.report_path(out / RUNS_FOLDER, result).read_bytes())
    return aside
