"""What the tools work with. It differs between a server, whose callers are remote, and `tapproof mcp`."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fronts.backend import Backend
from fronts.intake import Asked, read_lease_request, read_request
from fronts.mcp.folder import Folder
from protocol.errors import BadInput
from protocol.lease import Lessor
from protocol.runner import Runner
from protocol.screen import Element, Screen
from protocol.targets import Target

Describe = Callable[[Element, Screen], Target]


@dataclass(frozen=True)
class Wish:
    """A tool's arguments. With no task, YAML or path, it is for a device session."""

    options: Mapping[str, Any] = field(repr=False)  # Fields of a run spec. None stands for one that was not given.
    secrets: Mapping[str, str] | Sequence[str] | None = field(default=None, repr=False)
    apk: str | None = None
    task: str | None = None
    yaml: str | None = None
    path: str | None = None


@dataclass(frozen=True)
class Desk:
    runner: Runner
    lessor: Lessor
    read: Callable[[Wish], Awaitable[Asked]]
    folder: Folder | None = None
    describe: Describe | None = None
    runs_on_sessions: bool = False  # The runner takes a lease's id as a run's conversation.

    def project(self) -> Folder:
        return _needed(self.folder)


def _needed(folder: Folder | None) -> Folder:
    if folder is None:
        remedy = "Send journeys as yaml, and call save_journey with no path. Or have its operator set JOURNEY_DIR."
        raise BadInput("This server shares no folder.", remedy)
    return folder


async def read_remotely(backend: Backend, folder: Folder | None, wish: Wish) -> Asked:
    """Variables and secrets come only from the call."""
    options = {**wish.options, "secrets": wish.secrets}
    if wish.apk:
        apk = _needed(folder).file(wish.apk, (".apk",))
        options["apk"] = [(await backend.keep_apk(apk.name, await asyncio.to_thread(apk.read_bytes))).model_dump()]
    journey = wish.yaml if wish.path is None else _needed(folder).journey(wish.path)
    if wish.task is None and journey is None:
        return read_lease_request(backend, options)
    return read_request(backend, text=wish.task, journey=journey, options=options)
