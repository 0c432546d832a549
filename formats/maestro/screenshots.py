"""The names of the screenshots and recordings that a Maestro flow writes, and of the images that it compares with."""

import hashlib
import posixpath
import re

from formats.baseline_names import baseline_name
from protocol.errors import BadInput

WORKING_FOLDER = "working-folder:"  # Begins the name of a reference that was found from where the command was run.
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")
_MAX_SUB_FOLDERS = 2
_MAX_NAME_BYTES = 90


def image_path(written: str) -> str:
    path = posixpath.normpath(written.replace("\\", "/"))
    return path if path.lower().endswith(_IMAGE_SUFFIXES) else f"{path}.png"


def reference_names(folder: str, written: str) -> tuple[str, str]:
    """The names under which a run may have been sent the image: from beside its flow, and from the working folder."""
    path = image_path(written)
    return posixpath.normpath(posixpath.join(folder, path)), WORKING_FOLDER + path


def reference_baseline_name(folder: str, written: str) -> str:
    """The name of the baseline that `--accept-visual` stores in the image's place."""
    path, _ = reference_names(folder, written)
    stem = posixpath.splitext(posixpath.basename(path))[0]
    return baseline_name(f"{stem[:40]}-{hashlib.sha256(path.encode()).hexdigest()[:6]}")


def output_stem(command: str, written: str) -> str:
    """Where in the run's folder a command writes, without the suffix. No path leads out of that folder."""
    *folders, name = (re.sub(r"[^\w@.-]+", "_", part).strip(".-@") for part in re.split(r"[/\\]", written))
    if not name:
        raise BadInput(f"The path of {command} has no file name.", "If a variable gives it, check its value.")
    parts = [*[folder for folder in folders if folder][-_MAX_SUB_FOLDERS:], name]
    return "/".join([command, *(part.encode()[:_MAX_NAME_BYTES].decode(errors="ignore") for part in parts)])
