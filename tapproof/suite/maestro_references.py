"""Finds the images that a flow's `assertScreenshot` commands may compare with, to send them with the run."""

import glob
import os
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from formats.maestro.screenshots import image_path, reference_names
from formats.uploads import with_known_values
from formats.variables import fill, fill_known, variable_names
from protocol.errors import BadInput
from protocol.spec import Blob, RunSpec
from protocol.steps import VisualCheck
from tapproof.suite.baselines import MAX_IMAGE_BYTES

MAX_CANDIDATES = 500  # For one command, whose path has a part that only the run will know.


def reference_images(spec: RunSpec, flow_folder: Path, blob: Callable[[Path], Blob]) -> tuple[Blob, ...]:
    """A part of a path that is not known yet stands for any text without a slash."""
    steps = spec.journey.all_steps() if spec.journey else ()
    if not any(step.maestro and isinstance(step.command, VisualCheck) for step in steps):
        return ()
    found: dict[str, Path] = {}
    for step, values in with_known_values(spec):
        check = step.command
        if not (isinstance(check, VisualCheck) and check.reference):
            continue
        folder = fill(check.reference.folder, {})
        pattern = _pattern(fill_known(check.name, values))
        for place, root in enumerate((flow_folder / folder, Path())):
            paths = list(islice(glob.iglob(pattern, root_dir=root), MAX_CANDIDATES + 1))  # noqa: PTH207
            if len(paths) > MAX_CANDIDATES:
                raise BadInput(f"{step.origin}: Over {MAX_CANDIDATES} images fit this path.", "Spell out more of it.")
            found |= {reference_names(folder, path)[place]: root / path for path in paths}
    readable = {name: path for name, path in found.items() if path.is_file() and os.access(path, os.R_OK)}
    for path in readable.values():
        if path.stat().st_size > MAX_IMAGE_BYTES:
            raise BadInput(f"{path} is over the limit of {MAX_IMAGE_BYTES // 10**6} MB.")
    return tuple(blob(path).model_copy(update={"name": name}) for name, path in readable.items())


def _pattern(path: str) -> str:
    """A glob with * in place of each variable."""
    marked = fill(path, dict.fromkeys(variable_names(path), "\0"))
    return glob.escape(image_path(marked)).replace("\0", "*")
