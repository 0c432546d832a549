"""Reads a journey file along with the sub-journeys that it runs."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from protocol.errors import BadInput
from protocol.journey import Group
from protocol.journey_format import JourneyFile, read_journey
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
    def __init__(self) -> None:
        self.includes: list[Path] = []
        self.secrets: list[str] = []

    def read(self, path: Path, callers: tuple[Path, ...] = ()) -> JourneyFile:
        documents = read_documents(read_text(path), str(path))
        if not documents:
            raise BadInput(f"{path} is empty.", "A journey has a url: or app:, and its list under steps:.")
        if len(documents) > 1:
            raise documents[1].refuse("A file holds one journey.", "Move what follows --- to a file of its own.")
        file = read_journey(documents[0], lambda node: self._include(node, (*callers, path)))
        self.secrets += file.spec.get("secrets", ())
        return file

    def _include(self, node: Node, callers: tuple[Path, ...]) -> Group:
        path = Path(os.path.normpath(callers[-1].parent / node.text().replace("\\", "/")))
        if path.resolve() in [caller.resolve() for caller in callers]:
            raise node.refuse(f"These journeys run each other for ever: {' > '.join(map(str, (*callers, path)))}.")
        self.includes.append(path.resolve())
        if len(callers) > DEEPEST_NESTING or len(self.includes) > MOST_INCLUDES:
            raise node.refuse(f"Sub-journeys may nest {DEEPEST_NESTING} deep, and number {MOST_INCLUDES:,} in all.")
        spec = self.read(path, callers).spec
        if (journey := spec.get("journey")) is None:
            raise node.refuse(f"{path} has a task, and only steps can be run from another journey.")
        return Group(steps=(*journey.setup, *journey.steps, *journey.teardown), defaults=spec.get("env", {}))


def load(path: Path) -> Loaded:
    loader = _Loader()
    file = loader.read(path)
    name = path.name.removesuffix(path.suffix).removesuffix(".journey")
    spec = {"name": name, **file.spec, "secrets": tuple(dict.fromkeys(loader.secrets))}
    return Loaded(path, replace(file, spec=spec), frozenset(loader.includes))
