"""Finds the journeys among the paths that a user gives."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from protocol.errors import BadInput
from protocol.yaml_source import LARGEST_FILE, suggestion
from tapproof.suite.loading import Loaded, load

_PASSED_OVER = {"node_modules", "venv", "site-packages", "tapproof-results"}
# Loose on purpose: a journey with a typo in it must be refused, not left out of a green suite.
_LOOKS_LIKE_ONE = re.compile(rb"^(\xef\xbb\xbf)?(steps?|task|url|app|apk|appId) ?:", re.I | re.M)


@dataclass(frozen=True)
class Refused:
    """A journey that cannot be run. The others still are."""

    name: str
    source: str | None
    error: BadInput


def _is_journey(path: Path) -> bool:
    if path.suffix.lower() not in (".yaml", ".yml") or path.name.startswith("."):
        return False
    if path.stem.lower().endswith(".journey") or not os.access(path, os.R_OK):
        return True
    with path.open("rb") as file:
        return bool(_LOOKS_LIKE_ONE.search(file.read(LARGEST_FILE).replace(b"\0", b"").lstrip(b"\xff\xfe")))


def _within(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _PASSED_OVER)
        yield from filter(_is_journey, (Path(parent, name) for name in sorted(files)))


def _is_only_a_part(loaded: Loaded, included: set[Path]) -> bool:
    has_target = loaded.file.apks or {"url", "app"} & loaded.file.spec.keys()
    return loaded.path.resolve() in included and not has_target


def discover(paths: Sequence[Path], tags: Sequence[str] = (), without: Sequence[str] = ()) -> list[Loaded | Refused]:
    """A file that is named is always taken. One in a folder is not if it only serves as a sub-journey."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            beside = [str(other) for other in path.parent.glob("*") if other.is_dir() or _is_journey(other)]
            raise BadInput(f"There is no {path}.", suggestion(str(path), beside) if 0 < len(beside) < 50 else "")
        for file in _within(path) if path.is_dir() else (path,):
            files.setdefault(file.resolve(), file)
    found: list[Loaded | Refused] = []
    for file in files.values():
        try:
            found.append(load(file))
        except BadInput as error:
            found.append(Refused(file.name, str(file), error))
    included = {path for one in found if isinstance(one, Loaded) for path in one.includes}
    included -= {path.resolve() for path in paths}
    wanted, unwanted = (
        {tag.strip().lower() for given in group for tag in given.split(",")} for group in (tags, without)
    )

    def is_chosen(one: Loaded | Refused) -> bool:
        if isinstance(one, Refused):  # Its tags are unknown, so it may be one that was asked for.
            return True
        own = {tag.lower() for tag in one.file.tags}
        return not _is_only_a_part(one, included) and bool(own & wanted or not wanted) and not own & unwanted

    if chosen := list(filter(is_chosen, found)):
        return chosen
    where = ", ".join(map(str, paths))
    if found:
        raise BadInput(f"No journey in {where} has the tags asked for.", "`tapproof list` shows each one's tags.")
    raise BadInput(f"No journeys were found in {where}.", "A journey is a .yaml file with steps:. Or pass --task.")
