"""Finds the journeys and Maestro flows among the paths that a user gives."""

import os
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from formats.maestro.flow_reader import InvalidFlow, is_flow
from formats.yaml_reader import MAX_FILE_LENGTH, suggestion, top_level_keys
from protocol.errors import BadInput
from tapproof.suite.loading import FEATURE_SUFFIX, LoadedJourney, load_tests
from tapproof.suite.maestro_config import MaestroConfig, find_maestro_config

_SKIPPED_FOLDERS = {"node_modules", "venv", "site-packages", "tapproof-results"}
_JOURNEY_KEY = r"(steps?|task|url|app|apk|appId)"
_MAESTRO_COMMAND = re.compile(r"^ *- +(launchApp|tapOn|assertVisible|runFlow)\b", re.M)


@dataclass(frozen=True)
class InvalidJourney:
    """A journey that cannot be run. The others still are."""

    name: str
    source: str | None
    error: BadInput


@dataclass(frozen=True)
class Discovery:
    """What a search found."""

    journeys: list[LoadedJourney | InvalidJourney]
    left_out: dict[Path, str]  # Each YAML file that is not a test, and each folder that was not read, with the reason.


@dataclass(frozen=True)
class _Candidate:
    """A file that may be a test, or only a part of one."""

    path: Path
    outcome: LoadedJourney | InvalidJourney
    includes: frozenset[Path]
    config: MaestroConfig | None  # Set on flows only.

    @property
    def is_flow(self) -> bool:
        if isinstance(self.outcome, LoadedJourney):
            return self.outcome.file.env_wins
        return isinstance(self.outcome.error, InvalidFlow)

    @property
    def is_phrase(self) -> bool:
        return isinstance(self.outcome, LoadedJourney) and bool(self.outcome.file.phrases)

    @property
    def names(self) -> tuple[str, str]:
        """The names by which a config's flowsOrder can refer to it."""
        if isinstance(self.outcome, LoadedJourney):
            return self.outcome.file.spec["name"], self.path.stem
        return self.outcome.name, self.path.stem

    @property
    def tags(self) -> frozenset[str] | None:
        """None if the file is too broken to tell."""
        if isinstance(self.outcome, LoadedJourney):
            tags: Sequence[str] | None = self.outcome.file.tags
        else:
            tags = self.outcome.error.tags if isinstance(self.outcome.error, InvalidFlow) else None
        return None if tags is None else frozenset(tag.lower().removeprefix("@") for tag in tags)

    @property
    def can_stand_alone(self) -> bool:
        """Whether it is a test even though another file runs it. To Maestro, every flow that it selects is one."""
        if self.is_flow or isinstance(self.outcome, InvalidJourney):
            return True
        return bool(self.outcome.file.apks or {"url", "app"} & self.outcome.file.spec.keys())

    def has_tags(self, wanted: frozenset[str], unwanted: frozenset[str]) -> bool:
        if self.tags is None:  # It may be one that was asked for.
            return True
        if self.config:
            wanted |= self.config.tags
            unwanted |= self.config.excluded_tags
        return bool(self.tags & wanted or not wanted) and not self.tags & unwanted


def _has_test_suffix(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml", FEATURE_SUFFIX) and not path.name.startswith(".")


def _head(path: Path) -> str:
    """Only ASCII matters here, so a file in UTF-16 is recognised too, and then refused for its encoding."""
    with path.open("rb") as file:
        return file.read(MAX_FILE_LENGTH).replace(b"\0", b"").decode("ascii", "ignore")


def _is_flow(path: Path) -> bool:
    return path.is_file() and os.access(path, os.R_OK) and is_flow(_head(path))


def _is_journey(path: Path) -> bool:
    """Whether a YAML file is meant as a journey. A broken one must be refused, not left out of a passing suite."""
    named_so = path.stem.lower().endswith(".journey") or path.suffix.lower() == FEATURE_SUFFIX
    if named_so or not (path.is_file() and os.access(path, os.R_OK)):
        return True
    text = _head(path)
    if _MAESTRO_COMMAND.search(text):
        return True
    if not re.search(rf"\b{_JOURNEY_KEY}\W? ?:", text, re.I):  # This saves parsing most other files.
        return False
    keys = top_level_keys(text)
    if keys is not None and any(re.fullmatch(_JOURNEY_KEY, key, re.I) for key in keys):
        return True
    uncommented = textwrap.dedent(re.sub(r"(?m)^(\s*#|---).*", "", text))
    start = r"[{,]\s*" if uncommented.lstrip().startswith("{") and keys is None and "{{" not in text else "^"
    return bool(re.search(rf"""{start}["']?{_JOURNEY_KEY}["']? ?:""", uncommented, re.I | re.M))


def _is_searched(folder: str) -> bool:
    return folder == ".maestro" or not (folder.startswith(".") or folder in _SKIPPED_FOLDERS)


@dataclass
class _FileSearch:
    """Collects the files to read, each with the config of the Maestro workspace that it is in."""

    files: dict[Path, tuple[Path, MaestroConfig | None]] = field(default_factory=dict)  # By resolved path.
    configs: dict[Path, MaestroConfig] = field(default_factory=dict)
    left_out: dict[Path, str] = field(default_factory=dict)

    def add(self, path: Path) -> None:
        if not path.exists():
            beside = [str(other) for other in path.parent.glob("*") if other.is_dir() or _has_test_suffix(other)]
            raise BadInput(f"There is no {path}.", suggestion(str(path), beside) if 0 < len(beside) < 50 else "")
        if path.is_dir():
            self._add_folder(path)
        elif path.stem != "config" or not find_maestro_config(path.parent):  # As in `tapproof run flows/*.yaml`.
            self.files[path.resolve()] = path, None

    def _add_folder(self, folder: Path) -> None:
        def unreadable(error: OSError) -> None:
            self.left_out[Path(error.filename)] = f"This folder cannot be read: {error.strerror}."

        workspaces: dict[Path, MaestroConfig | None] = {}
        for parent, folders, files in os.walk(folder, onerror=unreadable):
            folders[:] = sorted(filter(_is_searched, folders))
            here = Path(parent)
            for link in filter(Path.is_symlink, map(here.joinpath, folders)):
                self.left_out[link] = "A link to a folder is searched only if you name it."
            own = find_maestro_config(here)
            tests = []
            for file in filter(_has_test_suffix, map(here.joinpath, sorted(files))):
                if own and file == own.file:
                    continue
                if _is_journey(file):
                    tests.append(file)
                else:
                    self.left_out[file] = "It has no steps, task, url, app, apk or appId key."
            config = workspaces[here] = _workspace(here, tests, own, workspaces.get(here.parent))
            if config:
                self.configs.setdefault(config.file.resolve(), config)
            for file in tests:
                self.files.setdefault(Path(os.path.realpath(file)), (file, config))


def _workspace(
    folder: Path, tests: Sequence[Path], own: MaestroConfig | None, outer: MaestroConfig | None
) -> MaestroConfig | None:
    """The config that selects a folder's flows. A workspace begins at `.maestro`, a config or a flow."""
    if outer and folder.name != ".maestro":
        return outer
    if own or (outer and outer.exists):
        return own or outer
    return MaestroConfig.default(folder) if folder.name == ".maestro" or any(map(_is_flow, tests)) else None


def _read(path: Path, config: MaestroConfig | None, given: Mapping[str, str] | None) -> Iterator[_Candidate]:
    includes: list[Path] = []
    outcomes: Sequence[LoadedJourney | InvalidJourney]
    try:
        outcomes = load_tests(path, given, includes)
    except BadInput as error:
        outcomes = [InvalidJourney(error.name if isinstance(error, InvalidFlow) else path.name, str(path), error)]
    for outcome in outcomes:
        candidate = _Candidate(path, outcome, frozenset(includes), None)
        yield replace(candidate, config=config) if candidate.is_flow else candidate


def _in_order(candidates: list[_Candidate], config: MaestroConfig) -> list[_Candidate]:
    """Put the flows of the config's executionOrder first, and make them one sequence."""
    places = {entry.text(): place for place, entry in reversed(list(enumerate(config.order)))}

    def place(candidate: _Candidate) -> int:
        listed = (places[name] for name in candidate.names if name in places and candidate.config is config)
        return next(listed, len(config.order))

    ordered = []
    refused = None
    for candidate in sorted(candidates, key=place):
        flow = candidate.outcome
        if place(candidate) < len(config.order):
            if isinstance(flow, InvalidJourney):
                refused = refused or flow
            elif refused and config.stops_on_failure:
                error = BadInput(f"{config.file} runs this only after {refused.name}, which is refused.")
                flow = InvalidJourney(candidate.names[0], str(candidate.path), error)
            else:
                file = replace(flow.file, sequence=str(config.file), stops_sequence=config.stops_on_failure)
                flow = replace(flow, file=file)
        ordered.append(replace(candidate, outcome=flow))
    return ordered


def _with_remarks(candidates: list[_Candidate], config: MaestroConfig) -> list[_Candidate]:
    """Have the config's first flow carry the remarks about the config."""
    for place, candidate in enumerate(candidates if config.remarks else ()):
        if candidate.config is config and isinstance(flow := candidate.outcome, LoadedJourney):
            journey = flow.file.spec["journey"]
            journey = journey.model_copy(update={"remarks": (*config.remarks, *journey.remarks)})
            flow = replace(flow, file=replace(flow.file, spec=flow.file.spec | {"journey": journey}))
            return [*candidates[:place], replace(candidate, outcome=flow), *candidates[place + 1 :]]
    return candidates


def _config_problems(config: MaestroConfig, candidates: Sequence[_Candidate]) -> Iterator[str]:
    yield from config.problems
    names = sorted({name for candidate in candidates if candidate.config is config for name in candidate.names})
    if config.exists and config.flows and not names:
        yield f"{config.file}: Its flows: takes in no flow. By default that is only those beside it."
    for entry in config.order if names else ():
        if entry.text() not in names:
            yield str(entry.error(f"No flow here is called {entry.text()!r}.", suggestion(entry.text(), names)))


def _parts(candidates: Sequence[_Candidate], tagged: Sequence[_Candidate], wanted: frozenset[str]) -> set[Path]:
    """The files among `tagged` that only serve as sub-journeys."""
    # Files that run each other in a ring must not all vanish, so only a file that nothing runs has parts.
    included = {path for caller in candidates for path in caller.includes}
    run = {path for caller in candidates if caller.path.resolve() not in included for path in caller.includes}

    def is_part(candidate: _Candidate) -> bool:
        asked_for = (candidate.tags or frozenset()) & wanted
        return candidate.path.resolve() in run and not (candidate.can_stand_alone or asked_for)

    return {candidate.path for candidate in tagged if is_part(candidate)}


def _tag_set(flags: Sequence[str]) -> frozenset[str]:
    return frozenset(tag.strip().lower().removeprefix("@") for flag in flags for tag in flag.split(","))


def discover(
    paths: Sequence[Path], tags: Sequence[str] = (), without: Sequence[str] = (), given: Mapping[str, str] | None = None
) -> Discovery:
    """Find the tests to run. A file that is named is always taken, and one in a folder if it is more than a part."""
    search = _FileSearch()
    for path in paths:
        search.add(path)
    named = {path.resolve() for path in paths}
    left_out = {path: reason for path, reason in search.left_out.items() if path.resolve() not in named}
    read = [candidate for file, config in search.files.values() for candidate in _read(file, config, given)]
    candidates = []
    for candidate in read:
        if candidate.config and not candidate.config.includes(candidate.path):
            left_out[candidate.path] = candidate.config.why_left_out
        elif candidate.is_phrase and candidate.path.resolve() not in named:
            left_out[candidate.path] = "It defines a phrase."
        else:
            candidates.append(candidate)

    tagged = [candidate for candidate in candidates if candidate.has_tags(_tag_set(tags), _tag_set(without))]
    parts = {path for path in _parts(candidates, tagged, _tag_set(tags)) if path.resolve() not in named}
    left_out |= dict.fromkeys(parts, "Another file runs it.")
    chosen = [candidate for candidate in tagged if candidate.path not in parts]

    journeys: list[LoadedJourney | InvalidJourney] = []
    for config in search.configs.values():
        chosen = _with_remarks(_in_order(chosen, config), config)
        has_flows = any(candidate.config is config for candidate in read)  # If not, it is some other program's.
        if has_flows and (problems := "\n".join(_config_problems(config, candidates))):
            journeys.append(InvalidJourney(config.file.name, str(config.file), BadInput(problems)))
    journeys += [candidate.outcome for candidate in chosen]
    if journeys:
        return Discovery(journeys, dict(sorted(left_out.items())))
    where = ", ".join(map(str, paths))
    if candidates:
        raise BadInput(f"No journey in {where} has the tags asked for.", "`tapproof list` shows each one's tags.")
    if passed_over := next((candidate for candidate in read if candidate.config), None):
        raise BadInput(
            f"No flow in {where} is a test.", f"{passed_over.path} is left out. {left_out[passed_over.path]}"
        )
    raise BadInput(
        f"No journeys were found in {where}.",
        "A journey is a .yaml file with steps:, or a .feature file. Or pass --task.",
    )
