"""Finds the journeys and Maestro flows among the paths that a user gives."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from protocol.errors import BadInput
from protocol.maestro.flow_format import FlowRefused
from protocol.yaml_source import LARGEST_FILE, suggestion
from tapproof.suite.loading import Loaded, load
from tapproof.suite.workspace import Workspace, workspace_in

_PASSED_OVER = {"node_modules", "venv", "site-packages", "tapproof-results"}
# Loose on purpose: a journey with a typo in it must be refused, not left out of a green suite.
_LOOKS_LIKE_ONE = re.compile(
    rb"^(\xef\xbb\xbf)?((steps?|task|url|app|apk|appId) ?:| *- +(launchApp|tapOn|assertVisible|runFlow)\b)", re.I | re.M
)


@dataclass(frozen=True)
class Refused:
    """A journey that cannot be run. The others still are."""

    name: str
    source: str | None
    error: BadInput


@dataclass(frozen=True)
class _Found:
    path: Path
    outcome: Loaded | Refused
    includes: frozenset[Path]
    workspace: Workspace | None  # Set on flows only.

    @property
    def is_flow(self) -> bool:
        one = self.outcome
        return one.file.env_wins if isinstance(one, Loaded) else isinstance(one.error, FlowRefused)

    @property
    def names(self) -> tuple[str, str]:
        return self.outcome.file.spec["name"] if isinstance(self.outcome, Loaded) else self.outcome.name, self.path.stem

    @property
    def can_stand_alone(self) -> bool:
        """Every flow names an app, so that says nothing of one."""
        if self.is_flow:
            return bool(self.workspace and any(entry.value in self.names for entry in self.workspace.order))
        one = self.outcome
        return isinstance(one, Refused) or bool(one.file.apks or {"url", "app"} & one.file.spec.keys())

    def has_tags(self, wanted: frozenset[str], unwanted: frozenset[str]) -> bool:
        one, config = self.outcome, self.workspace
        tags = (
            one.file.tags if isinstance(one, Loaded) else one.error.tags if isinstance(one.error, FlowRefused) else None
        )
        if tags is None:  # They are unknown, so it may be one that was asked for.
            return True
        if config:
            wanted, unwanted = wanted | config.tags, unwanted | config.without
        own = {tag.lower() for tag in tags}
        return bool(own & wanted or not wanted) and not own & unwanted


def _is_journey(path: Path) -> bool:
    if path.suffix.lower() not in (".yaml", ".yml") or path.name.startswith("."):
        return False
    if path.stem.lower().endswith(".journey") or not os.access(path, os.R_OK):
        return True
    with path.open("rb") as file:
        return bool(_LOOKS_LIKE_ONE.search(file.read(LARGEST_FILE).replace(b"\0", b"").lstrip(b"\xff\xfe")))


def _is_searched(folder: str) -> bool:
    return folder == ".maestro" or not (folder.startswith(".") or folder in _PASSED_OVER)


def _within(folder: Path, configs: dict[Path, Workspace]) -> Iterator[tuple[Path, Workspace | None]]:
    """Each file, with the nearest config.yaml above it. `configs` gains them all."""
    nearest: dict[Path, Workspace | None] = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(filter(_is_searched, folders))
        here = Path(parent)
        config = nearest[here] = workspace_in(here) or nearest.get(here.parent)
        if config:
            configs.setdefault(config.file.resolve(), config)
        for file in filter(_is_journey, (here / name for name in sorted(files))):
            if config is None or file != config.file:
                yield file, config


def _read(path: Path, config: Workspace | None, given: Mapping[str, str] | None) -> _Found:
    includes: list[Path] = []
    outcome: Loaded | Refused
    try:
        outcome = load(path, given, includes)
    except BadInput as error:
        outcome = Refused(error.name if isinstance(error, FlowRefused) else path.name, str(path), error)
    found = _Found(path, outcome, frozenset(includes), None)
    return replace(found, workspace=config) if found.is_flow else found


def _in_order(found: list[_Found], config: Workspace) -> list[_Found]:
    """The flows of the config's executionOrder come first."""
    places = {entry.text(): place for place, entry in reversed(list(enumerate(config.order)))}

    def place(one: _Found) -> int:
        return next(
            (places[name] for name in one.names if name in places and one.workspace is config), len(config.order)
        )

    ordered, refused = [], None
    for one in sorted(found, key=place):
        if place(one) < len(config.order):
            if isinstance(flow := one.outcome, Refused):
                refused = refused or flow
            elif refused and config.stops_on_failure:
                error = BadInput(f"{config.file} runs this only after {refused.name}, which is refused.")
                one = replace(one, outcome=Refused(one.names[0], str(one.path), error))
            else:
                file = replace(flow.file, sequence=str(config.file), stops_sequence=config.stops_on_failure)
                one = replace(one, outcome=replace(flow, file=file))
        ordered.append(one)
    return ordered


def _faults(config: Workspace, found: Sequence[_Found]) -> Iterator[str]:
    yield from config.problems
    names = sorted({name for one in found if one.workspace is config for name in one.names})
    if config.flows and not names:
        yield f"{config.file}: Its flows: takes in no flow. By default that is only those beside it."
    for entry in config.order if names else ():
        if entry.text() not in names:
            yield str(entry.refuse(f"No flow here is called {entry.text()!r}.", suggestion(entry.text(), names)))


def discover(
    paths: Sequence[Path], tags: Sequence[str] = (), without: Sequence[str] = (), given: Mapping[str, str] | None = None
) -> list[Loaded | Refused]:
    """A file that is named is always taken. One in a folder is not if it only serves as a sub-journey or sub-flow."""
    files: dict[Path, tuple[Path, Workspace | None]] = {}
    configs: dict[Path, Workspace] = {}
    for path in paths:
        if not path.exists():
            beside = [str(other) for other in path.parent.glob("*") if other.is_dir() or _is_journey(other)]
            raise BadInput(f"There is no {path}.", suggestion(str(path), beside) if 0 < len(beside) < 50 else "")
        if path.is_dir():
            files |= {file.resolve(): (file, c) for file, c in _within(path, configs) if file.resolve() not in files}
        elif path.stem != "config" or not workspace_in(path.parent):  # As in `tapproof run flows/*.yaml`.
            files[path.resolve()] = path, None
    read = [_read(file, config, given) for file, config in files.values()]
    found = [one for one in read if one.workspace is None or one.workspace.lists(one.path)]
    # Files that run each other in a ring must not all vanish as parts, so only what nothing runs has parts.
    included = {path for one in found for path in one.includes}
    parts = {path for one in found if one.path.resolve() not in included for path in one.includes}
    parts -= {path.resolve() for path in paths}
    wanted, unwanted = (
        frozenset(tag.strip().lower() for some in group for tag in some.split(",")) for group in (tags, without)
    )
    chosen = [
        one
        for one in found
        if (one.path.resolve() not in parts or one.can_stand_alone) and one.has_tags(wanted, unwanted)
    ]
    outcomes: list[Loaded | Refused] = []
    for config in configs.values():
        chosen = _in_order(chosen, config)
        governs = any(one.workspace is config for one in read)  # If not, it belongs to some other program.
        if governs and (faults := "\n".join(_faults(config, found))):
            outcomes.append(Refused(config.file.name, str(config.file), BadInput(faults)))
    if outcomes := outcomes + [one.outcome for one in chosen]:
        return outcomes
    where = ", ".join(map(str, paths))
    if found:
        raise BadInput(f"No journey in {where} has the tags asked for.", "`tapproof list` shows each one's tags.")
    raise BadInput(f"No journeys were found in {where}.", "A journey is a .yaml file with steps:. Or pass --task.")
