"""Narrows a suite to the journeys that --grep, --last-failed or --shard ask for."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from formats.files import read_text
from protocol.errors import BadInput
from protocol.result import RunResult, Shard
from tapproof.suite.discovery import InvalidJourney
from tapproof.suite.jobs import Job
from tapproof.suite.loading import LoadedJourney
from viewer.reports.attempts import group_attempts

Jobs = Sequence[Job | InvalidJourney]


def read_shard(text: str) -> Shard:
    found = re.fullmatch(r"(\d{1,4})/(\d{1,4})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise BadInput(f"--shard {text} names no shard.", "Write 1/3, 2/3 and 3/3 for three jobs.")
    return Shard(number=int(found[1]), total=int(found[2]))


def matches_text(journey: LoadedJourney | InvalidJourney, text: str) -> bool:
    """Whether the journey's name or path has the text, in any letter case."""
    if isinstance(journey, LoadedJourney):
        label = f" ({journey.file.label})" if journey.file.label else ""
        places = [journey.file.spec["name"] + label, journey.path.as_posix()]
    else:
        places = [journey.name, journey.source or ""]
        with suppress(BadInput):  # Its name cannot be read, so any of its words may be the name.
            places.append(read_text(Path(journey.source or "")))
    return any(text.casefold() in place.casefold() for place in places)


def _groups(jobs: Jobs) -> list[str | int]:
    """Return a key for each job. The jobs of a sequence share theirs, since each may need those before it."""
    return [job.sequence if isinstance(job, Job) and job.sequence else index for index, job in enumerate(jobs)]


def jobs_of_shard(jobs: Jobs, shard: Shard) -> Jobs:
    """Deal the jobs out in turn, and return this shard's."""
    groups = _groups(jobs)
    dealt = set(list(dict.fromkeys(groups))[shard.number - 1 :: shard.total])
    return [job for job, group in zip(jobs, groups, strict=True) if group in dealt]


def _identity(job: Job | InvalidJourney | RunResult) -> tuple[Path | None, str]:
    return Path(job.source).resolve() if job.source else None, job.spec.name if isinstance(job, Job) else job.name


def jobs_that_failed(jobs: Jobs, earlier: Sequence[RunResult]) -> Jobs:
    """Return the jobs that did not pass among the earlier results."""
    deciding = (journey.deciding for journey in group_attempts(earlier, forgiving=False))
    failed = {_identity(result) for result in deciding if result.status != "passed"}
    # A journey has another name once it has been renamed, or has been mended so that it can be read.
    renamed = {source for source, _ in failed - set(map(_identity, jobs))}
    groups = _groups(jobs)
    wanted = {
        group
        for job, group in zip(jobs, groups, strict=True)
        if _identity(job) in failed or _identity(job)[0] in renamed
    }
    return [job for job, group in zip(jobs, groups, strict=True) if group in wanted]
