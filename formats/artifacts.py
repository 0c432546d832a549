"""Finds and renames the files that an event or a result cites."""

from collections.abc import Callable
from typing import Any, TypeVar

from protocol.data import Data
from protocol.result import Picture, RunResult

T = TypeVar("T")
_FILE_FIELDS: dict[type, tuple[str, ...]] = {Picture: ("file",), RunResult: ("log", "video", "files")}


def rename_artifacts(value: T, rename: Callable[[str], str]) -> T:
    """It looks everywhere, so that a field which is added later is not forgotten."""

    def renamed(named: Any) -> Any:
        return tuple(map(rename, named)) if isinstance(named, tuple) else named and rename(named)

    def walk(part: Any) -> Any:
        if type(part) is tuple:
            return tuple(map(walk, part))
        if not isinstance(part, Data):
            return part
        naming = _FILE_FIELDS.get(type(part), ())
        return part.model_copy(update={key: renamed(one) if key in naming else walk(one) for key, one in part})

    result: T = walk(value)
    return result


def artifact_names(value: object) -> list[str]:
    names: dict[str, str] = {}
    rename_artifacts(value, lambda name: names.setdefault(name, name))
    return list(names)
