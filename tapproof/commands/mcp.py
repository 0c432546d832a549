"""`tapproof mcp`: the MCP tools on stdio, for this machine's browser and phones and one project's folder."""

import asyncio
import os
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from agent_pod.devices.hosts import Hosts
from agent_pod.match.matcher import load_matcher
from agent_pod.server.lease import Lease, lease_over
from agent_pod.server.pod import Pod
from agent_pod.server.settings import Limits, PodSettings
from agent_pod.steps.describe import describe
from fronts.intake import Asked
from fronts.mcp.desk import Desk, Wish
from fronts.mcp.folder import Folder
from fronts.mcp.server import make_server
from fronts.mcp.steps import read_yaml
from protocol.device import Device, DeviceHost, Setup
from protocol.errors import BadInput
from protocol.events import Event
from protocol.journey import Journey
from protocol.journey_format import JourneyFile
from protocol.policy import Policy
from protocol.runner import RunCommand
from protocol.spec import RunSpec
from skills.settings import ModelSettings
from tapproof.suite.jobs import Flags, Planner, file_of_task
from tapproof.suite.loading import load

# A coding agent may edit and build for a long while between two steps, and nobody else is waiting.
IDLE_SECONDS = 3600


@dataclass(frozen=True)
class _Unwiped:
    """A pod clears every app that a caller used. On the user's own phone, only the app under test is ours to clear."""

    host: DeviceHost

    def prepare(self, setup: Setup) -> AbstractAsyncContextManager[Device]:
        return self.host.prepare(setup)

    async def aclose(self) -> None:
        await self.host.aclose()


class Devices:
    """The `Runner` and `Lessor` of this machine: a pod with no server for each device, made on first use."""

    def __init__(self, settings: Mapping[str, str], scratch: Path) -> None:
        self._settings, self._scratch, self._hosts = settings, scratch, Hosts(settings)
        self._models, self._policy = ModelSettings.from_env(settings), Policy(settings.get("ALLOWED_TARGETS", ""))
        self._pods: dict[tuple[str, str | None], Pod] = {}
        self._runs: dict[str, Pod] = {}
        self._leases: dict[Pod, Lease] = {}

    def pod(self, spec: RunSpec) -> Pod:
        platform = "android" if spec.platform == "android-tv" else spec.platform
        if (key := (platform, spec.device)) not in self._pods:
            limits = Limits(lease_seconds=IDLE_SECONDS)
            settings = PodSettings("", platform=platform, device=spec.device, policy=self._policy, limits=limits)
            host, folder = _Unwiped(self._hosts.serving(platform, spec.device)), self._scratch / str(len(self._pods))
            self._pods[key] = Pod(settings, host, folder, self._models, load_matcher(self._settings))
        return self._pods[key]

    def _free(self, spec: RunSpec) -> Pod:
        """There is one caller, who would only be waiting for their own session to end."""
        if (lease := self._leases.get(pod := self.pod(spec))) and not lease.over:
            raise BadInput(f"Session {lease.id} has the device.", "Use it, or call close_session first.", cause="busy")
        return pod

    async def submit(self, spec: RunSpec, key: str, secrets: Mapping[str, str] | None = None) -> str:
        pod = self._free(spec)
        self._runs[run_id := await pod.submit(spec, key, secrets)] = pod
        return run_id

    def events(self, run_id: str, after: int = 0) -> AsyncIterator[Event]:
        return self._runs[run_id].events(run_id, after)

    async def send(self, run_id: str, command: RunCommand) -> None:
        await self._runs[run_id].send(run_id, command)

    async def cancel(self, run_id: str) -> None:
        await self._runs[run_id].cancel(run_id)

    async def file(self, run_id: str, name: str) -> bytes:
        return await self._runs[run_id].file(run_id, name)

    async def lease(self, spec: RunSpec, secrets: Mapping[str, str] | None = None) -> Lease:
        pod = self._free(spec)
        lease = self._leases[pod] = await pod.lease(spec, secrets)
        return lease

    async def leased(self, lease_id: str) -> Lease:
        for lease in self._leases.values():
            if lease.id == lease_id and not lease.over:
                return lease
        raise lease_over()

    async def aclose(self) -> None:
        try:
            await asyncio.gather(*(pod.drain(0) for pod in self._pods.values()))
        finally:
            await self._hosts.aclose()


def _file(wish: Wish, folder: Folder, given: Mapping[str, str]) -> tuple[JourneyFile, Path | None]:
    if wish.path is not None:
        folder.journey(wish.path)
        path, includes = folder.locate(wish.path), list[Path]()
        try:
            return load(path, given, includes).file, path
        finally:  # Even if it failed, since the error may quote a file that is not the project's.
            for included in includes:
                folder.locate(included)
    if wish.yaml is not None:
        file = read_yaml(wish.yaml, given)
        return replace(file, spec={"name": "Journey"} | file.spec), None
    if wish.task is not None:
        return file_of_task(wish.task), None
    return JourneyFile({"name": "Device session", "journey": Journey(steps=())}), None


async def _content(path: Path) -> AsyncIterator[bytes]:
    yield await asyncio.to_thread(path.read_bytes)


async def _read(devices: Devices, folder: Folder, settings: Mapping[str, str], wish: Wish) -> Asked:
    """As `tapproof run` reads it: with sub-journeys, the lock, and variables from the environment and .env."""
    options = {name: value for name, value in wish.options.items() if value not in (None, "")}
    secrets, notes, profile = wish.secrets or (), options.pop("context", None), options.pop("profile", None)
    variables = options.pop("env", {}) | (dict(secrets) if isinstance(secrets, Mapping) else {})
    flags = Flags(
        options,
        apks=[folder.file(wish.apk, (".apk",))] if wish.apk else (),
        profiles=[profile] if profile else (),
        variables=variables,
        secrets=list(secrets),
    )
    planner = Planner(flags, settings)
    file, path = _file(wish, folder, planner.given())
    for named in filter(None, (*file.apks, file.context)):
        folder.locate((path.parent if path else folder.root) / named)
    job, *others = await asyncio.to_thread(planner.jobs, file, path)
    if others:
        raise BadInput("The journey has several profiles, and a call is one run.", "Choose one with profile.")
    serial = settings.get("ADB_SERIAL") if job.spec.platform.startswith("android") else None
    device = None if job.spec.platform == "web" else job.spec.device or serial or None
    spec = job.spec.model_copy(update={"device": device, "context": notes or job.spec.context})
    for blob in spec.blobs:
        await devices.pod(spec).blobs.put(blob.sha256, _content(planner.path_of(blob)))
    return Asked(spec, job.secrets)


async def _serve(settings: Mapping[str, str]) -> None:
    folder, signalled, loop = Folder(Path()), asyncio.Event(), asyncio.get_running_loop()
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if number := getattr(signal, name, None):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(signalled.set))
    with tempfile.TemporaryDirectory(prefix="tapproof-mcp-") as scratch:
        devices = Devices(settings, Path(scratch))
        desk = Desk(devices, devices, partial(_read, devices, folder, settings), folder, describe)
        serving = asyncio.create_task(make_server(desk).run_stdio_async())
        await asyncio.wait((serving, asyncio.create_task(signalled.wait())), return_when=asyncio.FIRST_COMPLETED)
        serving.cancel()
        await devices.aclose()
    if signalled.is_set():
        # A thread of the SDK's is blocked on stdin, and Python would wait for it.
        sys.stderr.flush()
        os._exit(0)
    serving.result()


def serve(settings: Mapping[str, str]) -> None:
    asyncio.run(_serve(settings))
