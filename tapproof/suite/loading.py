"""Reads a journey or a Maestro flow, along with the files that it runs."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from protocol.errors import BadInput
from protocol.journey import Group
from protocol.journey_format import JourneyFile, read_journey
from protocol.maestro.flow_format import is_flow, read_flow
from protocol.yaml_source import Node, read_documents
from tapproof.settings import read_text

DEEPEST_NESTING = 10
MOST_INCLUDES = 1000


@dataclass(frozen=True)
class Loaded:
    path: Path
    file: JourneyFile
    includes: frozenset[Path]


class _Loader:
    def __init__(self, given: Mapping[str, str]) -> None:
        self._given = given
        self.includes: list[Path] = []
        self.secrets: list[str] = []

    def read(self, path: Path, callers: tuple[Path, ...] = ()) -> JourneyFile:
        if is_flow(text := read_text(path)):
            if callers:
                raise BadInput(f"{path} is a Maestro flow, which only another flow can run.")
            return read_flow(text, str(path), self._open_flow, self._given)
        documents = read_documents(text, str(path))
        if not documents:
            raise BadInput(f"{path} is empty.", "A journey has a url: or app:, and its list under steps:.")
        if len(documents) > 1:
            raise documents[1].refuse("A file holds one journey.", "Move what follows --- to a file of its own.")
        file = read_journey(documents[0], lambda node: self._include(node, (*callers, path)))
        self.secrets += file.spec.get("secrets", ())
        return file

    def _locate(self, node: Node, callers: tuple[Path, ...]) -> Path:
        path = Path(os.path.normpath(callers[-1].parent / node.text().replace("\\", "/")))
        if path.resolve() in [caller.resolve() for caller in callers]:
            raise node.refuse(f"These journeys run each other for ever: {' > '.join(map(str, (*callers, path)))}.")
        self.includes.append(path.resolve())
        if len(callers) > DEEPEST_NESTING or len(self.includes) > MOST_INCLUDES:
            raise node.refuse(f"Sub-journeys may nest {DEEPEST_NESTING} deep, and number {MOST_INCLUDES:,} in all.")
        return path

    def _open_flow(self, node: Node, callers: tuple[str, ...]) -> tuple[str, str]:
        path = self._locate(node, tuple(map(Path, callers)))
        with node.blamed():
            return str(path), read_text(path)

    def _include(self, node: Node, callers: tuple[Path, ...]) -> Group:
        path = self._locate(node, callers)
        spec = self.read(path, callers).spec
        if (journey := spec.get("journey")) is None:
            raise node.refuse(f"{path} has a task, and only steps can be run from another journey.")
        return Group(steps=(*journey.setup, *journey.steps, *journey.teardown), defaults=spec.get("env", {}))


def load(path: Path, given: Mapping[str, str] | None = None, includes: list[Path] | None = None) -> Loaded:
    """`given` are the variables that a flow finds set. `includes` gains the files that it runs, even if it fails."""
    loader = _Loader(given or {})
    try:
        file = loader.read(path)
    finally:
        if includes is not None:
            includes += loader.includes
    name = path.name.removesuffix(path.suffix).removesuffix(".journey")
    spec = {"name": name, **file.spec, "secrets": tuple(dict.fromkeys(loader.secrets))}
    return Loaded(path, replace(file, spec=spec), frozenset(loader.includes))
