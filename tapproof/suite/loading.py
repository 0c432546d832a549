"""Reads a journey, a feature or a Maestro flow, along with the files that it runs."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from formats.examples import read_csv, row_label
from formats.feature_reader import read_feature
from formats.files import read_text
from formats.journey_reader import JourneyFile, read_journey
from formats.maestro.flow_reader import is_flow, read_flow
from formats.project_phrases import ProjectPhrase
from formats.yaml_reader import YamlNode, read_documents
from protocol.errors import BadInput
from protocol.journey import Group
from protocol.result import Origin
from tapproof.suite.phrase_files import find_phrases

MAX_INCLUDE_DEPTH = 10
MAX_INCLUDES = 1000
FEATURE_SUFFIX = ".feature"


@dataclass(frozen=True)
class LoadedJourney:
    """A file that was read, with the files that it runs."""

    path: Path
    file: JourneyFile
    includes: frozenset[Path]


class _Loader:
    """Reads one file and, within limits, the files that it runs."""

    def __init__(self, path: Path, given: Mapping[str, str], text: str | None) -> None:
        self._path = path
        self._text = text
        self._given = given
        self.includes: list[Path] = []
        self.secrets: list[str] = []

    def read_tests(self) -> list[JourneyFile]:
        """One for each scenario of a feature, or for each row of a journey's examples."""
        path = self._path
        if path.suffix.lower() == FEATURE_SUFFIX:
            return read_feature(read_text(path), str(path), lambda node: self._phrase(node, (path,)))
        file = self.read(path)
        rows = file.examples
        if isinstance(rows, str):
            table = self._locate(YamlNode(Origin(file=str(path), line=1), rows), (path,))
            rows = read_csv(read_text(table), str(table))
        return [_for_row(file, number, row) for number, row in enumerate(rows, 1)] or [file]

    @cached_property
    def _phrases(self) -> list[tuple[ProjectPhrase, Path]]:
        return find_phrases(self._path.parent)

    def _phrase(self, node: YamlNode, callers: tuple[Path, ...]) -> Group | None:
        found = {file: values for phrase, file in self._phrases if (values := phrase.match(node.text())) is not None}
        if len(found) > 1:
            raise node.error(f"This step is a phrase of {' and of '.join(map(str, found))}.", "Reword one of them.")
        for file, values in found.items():
            named = YamlNode(node.origin, os.path.relpath(file, callers[-1].parent.resolve()))
            return self._include(named, callers).model_copy(update={"env": values})
        return None

    def read(self, path: Path, callers: tuple[Path, ...] = ()) -> JourneyFile:
        text = read_text(path) if callers or self._text is None else self._text
        if is_flow(text):
            if callers:
                raise BadInput(f"{path} is a Maestro flow, which only another flow can run.")
            return read_flow(text, str(path), self._open_flow, self._given)
        documents = read_documents(text, str(path))
        if not documents:
            raise BadInput(f"{path} is empty.", "A journey has a url: or app:, and its list under steps:.")
        if len(documents) > 1:
            raise documents[1].error("A file holds one journey.", "Move what follows --- to a file of its own.")
        inner = (*callers, path)
        file = read_journey(documents[0], partial(self._include, callers=inner), partial(self._phrase, callers=inner))
        self.secrets += file.spec.get("secrets", ())
        return file

    def _locate(self, node: YamlNode, callers: tuple[Path, ...]) -> Path:
        if "\0" in node.text():
            raise node.error("A file's name cannot have a NUL character.")
        path = Path(os.path.normpath(callers[-1].parent / node.text().replace("\\", "/")))
        if path.resolve() in [caller.resolve() for caller in callers]:
            raise node.error(f"These journeys run each other for ever: {' > '.join(map(str, (*callers, path)))}.")
        self.includes.append(path.resolve())
        if len(callers) > MAX_INCLUDE_DEPTH or len(self.includes) > MAX_INCLUDES:
            raise node.error(f"Sub-journeys may nest {MAX_INCLUDE_DEPTH} deep, and number {MAX_INCLUDES:,} in all.")
        return path

    def _open_flow(self, node: YamlNode, callers: tuple[str, ...]) -> tuple[str, str]:
        path = self._locate(node, tuple(map(Path, callers)))
        with node.locate_errors():
            return str(path), read_text(path)

    def _include(self, node: YamlNode, callers: tuple[Path, ...]) -> Group:
        path = self._locate(node, callers)
        file = self.read(path, callers)
        spec = file.spec
        if file.examples:
            raise node.error(f"{path} has examples:, so it cannot be a part of another journey.")
        if (journey := spec.get("journey")) is None:
            raise node.error(f"{path} has a task, and only steps can be run from another journey.")
        if spec.get("mocks") or journey.state:
            raise node.error(f"{path} has mocks: or state:, which hold for a whole run.", "Move them to this journey.")
        steps = (*journey.setup, *journey.steps, *journey.teardown)
        return Group(steps=steps, defaults=spec.get("env", {}), allow=journey.allow)


def _for_row(file: JourneyFile, number: int, row: dict[str, str]) -> JourneyFile:
    # The row comes first, so that the journey's env: can be built from it.
    env = row | file.spec.get("env", {}) | row
    shown = {} if next(iter(row)) in file.spec.get("secrets", ()) else row
    changes: dict[str, Any] = {"case": f"row-{number}", "label": row_label(number, shown), "row": frozenset(row)}
    return replace(file, spec=file.spec | {"env": env}, examples=(), **changes)


def load_tests(
    path: Path, given: Mapping[str, str] | None = None, includes: list[Path] | None = None, text: str | None = None
) -> list[LoadedJourney]:
    """Read every test of a file, or of a journey's `text` that is yet to be saved there.

    `given` are the variables that a flow finds set. `includes` gains the files that it runs, even if it fails.
    """
    loader = _Loader(path, given or {}, text)
    try:
        files = loader.read_tests()
    finally:
        if includes is not None:
            includes += loader.includes
    name = path.name.removesuffix(path.suffix).removesuffix(".journey")
    secrets = tuple(dict.fromkeys(loader.secrets))
    specs = (replace(file, spec={"name": name, **file.spec, "secrets": secrets}) for file in files)
    return [LoadedJourney(path, file, frozenset(loader.includes)) for file in specs]


def load_journey(
    path: Path, given: Mapping[str, str] | None = None, includes: list[Path] | None = None
) -> LoadedJourney:
    """Read a file that must hold exactly one test."""
    first, *others = load_tests(path, given, includes)
    if others:
        raise BadInput(f"{path} has {len(others) + 1} tests, and this is one run.", "Run it with `tapproof run`.")
    return first
