"""`--save`: a task that passed, as a journey of plain steps with a lock for its claims."""

import os
from collections.abc import Callable
from pathlib import Path

from formats.saved_journey import save_journey, script_journey
from formats.saved_lock import check_recordings, model_remarks
from formats.secrets import Secrets
from formats.variables import variable_names
from protocol.errors import BadInput, Undecided
from protocol.journey import Journey
from protocol.recording import Script
from protocol.result import RunResult
from protocol.spec import Blob
from tapproof.suite.jobs import Job
from tapproof.suite.loading import load_journey
from tapproof.suite.locks import lock_path, update_lock
from tapproof.suite.outputs import make_folder


def check_destination(path: Path) -> None:
    """Check the path before the run, so that no model is paid for a journey that cannot be saved."""
    if path.suffix not in (".yaml", ".yml"):
        raise BadInput(f"--save names {path}, which is not a .yaml file.", "Give a name such as checkout.journey.yaml.")
    for taken in filter(os.path.lexists, (path, lock_path(path))):
        raise BadInput(f"{taken} exists already.", "Delete it, or give --save another name.")
    make_folder(path.parent)


def save(path: Path, job: Job, result: RunResult, path_of: Callable[[Blob], Path]) -> list[str]:
    """Write the journey and its lock, and return remarks for the user. Raises `Undecided` if it cannot."""
    spec = job.spec.model_copy(update={"env": {}})  # Values from -e and the environment stay out of the file.
    script = result.script or Script(problem="a person helped")
    if spec.journey is None and not script.parts:
        raise Undecided(f"The run passed, but it is not saved: {script.problem}.")
    apks = [Path(os.path.relpath(path_of(apk), path.parent)).as_posix() for apk in spec.apk]
    mask = Secrets(job.secrets).mask_written
    try:
        saved = save_journey(spec.name, spec, spec.journey or script_journey(script.parts), apks, mask)
    except BadInput as error:
        raise Undecided(f"The run passed, but it is not saved. {mask(error.message)}") from None
    unset = ", ".join(name for name in variable_names(saved.text) if name not in spec.secrets)
    header = f"# Set these with -e, or in the environment: {unset}\n" if unset else ""
    try:
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(header + saved.text)
    except OSError as error:
        raise Undecided(f"The run passed, but {path} cannot be written: {error.strerror}.") from None
    # The lock knows a step by its text, so it is made for the steps as the file has them.
    journey: Journey = load_journey(path).file.spec["journey"]
    recordings = result.recordings if spec.journey else tuple(check_recordings(script.parts, journey, spec))
    update_lock(path, journey, recordings)
    return [*model_remarks(script.parts), *saved.remarks]
