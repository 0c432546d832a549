"""`tapproof mcp`: the MCP tools on stdio or HTTP, for this machine's browser and phones and one project's folder."""

import asyncio
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from secrets import token_urlsafe

from agent_pod.devices.registry import DeviceRegistry
from agent_pod.server.lease import PodLease
from agent_pod.server.pod import Pod
from agent_pod.server.reservation import lease_over
from agent_pod.steps.target_generator import generate_target
from endpoints.mcp.context import ToolArgs, ToolContext
from endpoints.mcp.folder import ProjectFolder
from endpoints.mcp.server import make_server
from endpoints.mcp.steps import read_yaml
from endpoints.run_request import RunRequest
from endpoints.target_policy import TargetPolicy
from formats.journey_reader import JourneyFile
from protocol.errors import BadInput
from protocol.events import Event
from protocol.journey import Journey
from protocol.lease import LeaseSummary
from protocol.result import RunResult
from protocol.runner import RunCommand
from protocol.spec import RunSpec
from skills.llm.settings import ModelSettings
from tapproof.local_pod import local_pod
from tapproof.signals import on_stop_signals
from tapproof.suite.jobs import JobPlanner, RunFlags, file_of_task
from tapproof.suite.loading import load_journey

# A coding agent may edit and build for a long while between two steps, and nobody else is waiting.
IDLE_SECONDS = 3600
DEFAULT_PORT = 8765


class LocalDevices:
    """The `Runner` and `LeaseProvider` of this machine: a pod with no server for each device, made on first use."""

    def __init__(self, settings: Mapping[str, str], scratch: Path) -> None:
        self._settings = settings
        self._scratch = scratch
        self._hosts = DeviceRegistry(settings)
        # A bad setting is refused now, and not at the first call.
        ModelSettings.from_env(settings)
        TargetPolicy(settings.get("ALLOWED_TARGETS", ""))
        self._pods: dict[tuple[str, str | None], Pod] = {}
        self._runs: dict[str, Pod] = {}
        self._leases: dict[Pod, PodLease] = {}

    def pod(self, spec: RunSpec) -> Pod:
        platform = "android" if spec.platform == "android-tv" else spec.platform
        if (key := (platform, spec.device)) not in self._pods:
            folder = self._scratch / str(len(self._pods))
            self._pods[key] = local_pod(spec, self._hosts, self._settings, folder, IDLE_SECONDS)
        return self._pods[key]

    def _idle_pod(self, spec: RunSpec) -> Pod:
        """There is one caller, who would only be waiting for their own session to end."""
        if (lease := self._leases.get(pod := self.pod(spec))) and not lease.over:
            raise BadInput(f"Session {lease.id} has the device.", "Use it, or call close_session first.", cause="busy")
        return pod

    async def submit(self, spec: RunSpec, key: str, secrets: Mapping[str, str] | None = None) -> str:
        pod = self._idle_pod(spec)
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

    async def lease(self, spec: RunSpec, secrets: Mapping[str, str] | None = None) -> PodLease:
        pod = self._idle_pod(spec)
        lease = self._leases[pod] = await pod.lease(spec, secrets)
        return lease

    async def leased(self, lease_id: str) -> PodLease:
        for lease in self._leases.values():
            if lease.id == lease_id and not lease.over:
                return lease
        raise lease_over()

    async def open_leases(self) -> list[LeaseSummary]:
        return [summary for pod in self._pods.values() for summary in await pod.open_leases()]

    async def leases_in_the_way(self, spec: RunSpec) -> list[LeaseSummary]:
        return await self.pod(spec).open_leases()

    async def write_report(self, result: RunResult) -> str:
        """Write the run's report, and return its path. It lasts as long as this server."""
        path = self._scratch / f"{result.id}.html"
        await asyncio.to_thread(path.write_text, await self._runs[result.id].report(result), "utf-8")
        return str(path)

    async def aclose(self) -> None:
        try:
            await asyncio.gather(*(pod.drain(0) for pod in self._pods.values()))
        finally:
            await self._hosts.aclose()


def _file(args: ToolArgs, folder: ProjectFolder, given: Mapping[str, str]) -> tuple[JourneyFile, Path | None]:
    if args.path is not None:
        folder.journey(args.path)
        path = folder.locate(args.path)
        includes = list[Path]()
        try:
            return load_journey(path, given, includes).file, path
        finally:  # Even if it failed, since the error may quote a file that is not the project's.
            for included in includes:
                folder.locate(included)
    if args.yaml is not None:
        file = read_yaml(args.yaml, given)
        return replace(file, spec={"name": "Journey"} | file.spec), None
    if args.task is not None:
        return file_of_task(args.task), None
    return JourneyFile({"name": "Device session", "journey": Journey(steps=())}), None


async def _content(path: Path) -> AsyncIterator[bytes]:
    yield await asyncio.to_thread(path.read_bytes)


async def _read(
    devices: LocalDevices, folder: ProjectFolder, settings: Mapping[str, str], args: ToolArgs
) -> RunRequest:
    """As `tapproof run` reads it: with sub-journeys, the lock, and variables from the environment and .env."""
    options = {name: value for name, value in args.options.items() if value not in (None, "")}
    secrets = args.secrets or ()
    notes = options.pop("context", None)
    profile = options.pop("profile", None)
    variables = options.pop("env", {}) | (dict(secrets) if isinstance(secrets, Mapping) else {})
    flags = RunFlags(
        options,
        apks=[folder.file(args.apk, (".apk",))] if args.apk else (),
        profiles=[profile] if profile else (),
        variables=variables,
        secrets=list(secrets),
    )
    planner = JobPlanner(flags, settings)
    file, path = _file(args, folder, planner.flow_variables())
    for named in filter(None, (*file.apks, file.context)):
        folder.locate((path.parent if path else folder.root) / named)
    job, *others = await asyncio.to_thread(planner.jobs, file, path)
    if others:
        raise BadInput("The journey has several profiles, and a call is one run.", "Choose one with profile.")
    serial = settings.get("ADB_SERIAL") if job.spec.platform.startswith("android") else None
    device = None if job.spec.platform == "web" else job.spec.device or serial or None
    spec = job.spec.model_copy(update={"device": device, "context": notes or job.spec.context})
    for upload in spec.files:
        folder.locate(planner.path_of(upload).absolute())
    for blob in spec.blobs:
        await devices.pod(spec).blobs.put(blob.sha256, _content(planner.path_of(blob)))
    return RunRequest(spec, job.secrets)


async def _serve_http(context: ToolContext, port: int, key: str) -> None:
    """Serve on loopback until cancelled. It needs a key, since any page or user of this machine can reach the port."""
    from fastapi import FastAPI

    from agent_pod.server.http_server import listen, serve_app
    from endpoints.mcp.routes import add_mcp_route
    from endpoints.middleware import RequireApiKey

    app = FastAPI(openapi_url=None)
    made_key = token_urlsafe(24)
    app.add_middleware(RequireApiKey, key or made_key)
    with listen("127.0.0.1", port) as listener:
        async with add_mcp_route(app, context), serve_app(app, listener):
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
            shown_key = "$API_KEY" if key else made_key
            print(f"MCP is at {url}\nSend the header: Authorization: Bearer {shown_key}", flush=True)
            await asyncio.Future()


async def _serve(settings: Mapping[str, str], port: int | None) -> None:
    folder = ProjectFolder(Path())
    signalled = asyncio.Event()
    with on_stop_signals(signalled.set), tempfile.TemporaryDirectory(prefix="tapproof-mcp-") as scratch:
        devices = LocalDevices(settings, Path(scratch))
        read = partial(_read, devices, folder, settings)
        context = ToolContext(devices, devices, read, folder, generate_target, report_link=devices.write_report)
        if port is None:
            serving = asyncio.create_task(make_server(context).run_stdio_async())
        else:
            serving = asyncio.create_task(_serve_http(context, port, settings.get("API_KEY", "")))
        await asyncio.wait((serving, asyncio.create_task(signalled.wait())), return_when=asyncio.FIRST_COMPLETED)
        serving.cancel()
        await devices.aclose()
    if signalled.is_set():
        # A thread of the SDK's is blocked on stdin, and Python would wait for it.
        sys.stderr.flush()
        os._exit(0)
    serving.result()


def serve(settings: Mapping[str, str], transport: str, port: int | None) -> None:
    if transport == "stdio" and port is not None:
        raise BadInput("--port is for HTTP.", "Add --transport http.")
    if transport == "http" and port is None:
        port = DEFAULT_PORT
    asyncio.run(_serve(settings, port))
