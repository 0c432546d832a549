"""What the MCP tools work with. A server and the local `tapproof mcp` each provide their own."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from endpoints.backend import Backend
from endpoints.mcp.folder import ProjectFolder
from endpoints.run_request import RunRequest, parse_lease_request, parse_run_request
from protocol.errors import BadInput
from protocol.lease import LeaseProvider
from protocol.result import RunResult
from protocol.runner import Runner
from protocol.screen import Element, Screen
from protocol.targets import Target

DescribeElement = Callable[[Element, Screen], Target]
UPLOADED_APK_NAME = "uploaded.apk"
_UPLOADED = re.compile(r"(?:sha256:)?([0-9a-f]{64})", re.IGNORECASE)
_UPLOAD_REMEDY = (
    "Upload the file with this server's key, and give its SHA-256 as apk. "
    "On a gateway: curl -T FILE -H 'Authorization: Bearer KEY' SERVER/api/blobs/SHA256. On a pod, leave out /api."
)


@dataclass(frozen=True)
class ToolArgs:
    """A tool call's arguments. With no task, YAML or path, they describe a device session."""

    options: Mapping[str, Any] = field(repr=False)  # Fields of a run spec. None stands for one that was not given.
    secrets: Mapping[str, str] | Sequence[str] | None = field(default=None, repr=False)
    apk: str | None = None
    task: str | None = None
    yaml: str | None = None
    path: str | None = None


@dataclass(frozen=True)
class ToolContext:
    """The runner, the source of leases, the request parser and the project folder that the tools use."""

    runner: Runner
    leases: LeaseProvider
    parse_request: Callable[[ToolArgs], Awaitable[RunRequest]]
    folder: ProjectFolder | None = None
    describe: DescribeElement | None = None
    runs_on_sessions: bool = False  # The runner takes a lease's id as a run's conversation.
    report_link: Callable[[RunResult], Awaitable[str]] | None = None  # Gives an address, or the path of a file.

    def require_folder(self) -> ProjectFolder:
        return _needed(self.folder)


def _needed(folder: ProjectFolder | None) -> ProjectFolder:
    if folder is None:
        remedy = "Send journeys as yaml, and call save_journey with no path. Or have its operator set JOURNEY_DIR."
        raise BadInput("This server shares no folder.", remedy)
    return folder


async def parse_remote_request(backend: Backend, folder: ProjectFolder | None, args: ToolArgs) -> RunRequest:
    """Turn a remote caller's arguments into a run. Variables and secrets come only from the call."""
    options = {**args.options, "secrets": args.secrets}
    if uploaded := _UPLOADED.fullmatch(args.apk or ""):
        options["apk"] = [{"sha256": uploaded[1].lower(), "name": UPLOADED_APK_NAME}]
    elif args.apk:
        if folder is None:
            raise BadInput("This server shares no folder, so apk cannot be a path.", _UPLOAD_REMEDY)
        apk = folder.file(args.apk, (".apk",))
        options["apk"] = [(await backend.store_apk(apk.name, await asyncio.to_thread(apk.read_bytes))).model_dump()]
    journey = args.yaml if args.path is None else _needed(folder).journey(args.path)
    if args.task is None and journey is None:
        return parse_lease_request(backend, options)
    return parse_run_request(backend, text=args.task, journey=journey, options=options)
