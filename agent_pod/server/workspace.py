"""WORKSPACE_DIR: other agents leave requests in `inbox/` and read the results in `outbox/`."""

import asyncio
import hashlib
import json
import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any, get_args

from agent_pod.server.pod import Pod
from endpoints.run_request import RunRequest, parse_run_request
from endpoints.run_text import progress_text, verdict_text
from formats.files import write_atomically
from formats.yaml_reader import suggestion
from protocol.errors import BadInput, Busy
from protocol.events import Finished, PhaseChanged
from protocol.result import Results, RunResult, Verdict

FORMAT = 1
KEYS = ("format", "spec", "journey_file", "context_file", "apk_files")
POLL_SECONDS = 0.25


class WorkspaceFolder:
    """Reads and atomically writes files in one folder. No path or link can lead out of it."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def _inside(self, name: str) -> Path:
        with suppress(OSError, ValueError, RuntimeError):
            if (path := (self.root / name).resolve()).is_relative_to(self.root):
                return path
        raise BadInput(f"{name!r} is not inside the workspace.")

    def read(self, name: str, limit: int) -> bytes:
        path = self._inside(name)
        try:
            if not path.is_file():
                raise BadInput(f"The workspace has no file {name!r}.")
            if path.stat().st_size > limit:
                raise BadInput(f"{name} is over the limit of {limit:,} bytes.")
            return path.read_bytes()
        except OSError as error:
            raise BadInput(f"{name} cannot be read: {error.strerror}.") from None

    def write(self, name: str, content: bytes) -> None:
        path = self._inside(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)

    def write_json(self, name: str, **fields: object) -> None:
        stamped = {"format": FORMAT, **fields, "updated_at": datetime.now(UTC).isoformat()}
        self.write(name, json.dumps(stamped, indent=2).encode())


class PodWorkspace:
    """Runs the inbox's requests one at a time, in name order. They wait in the pod's queue like any caller."""

    def __init__(self, pod: Pod, root: Path) -> None:
        self._pod = pod
        self._folder = WorkspaceFolder(root)
        self._limits = pod.settings.limits
        self._seen: dict[str, tuple[int, int]] = {}
        self._status = ""

    def open(self) -> None:
        try:
            (self._folder.root / "inbox").mkdir(parents=True, exist_ok=True)
            self.write_status("starting")
        except OSError as error:
            raise BadInput(f"WORKSPACE_DIR cannot be written: {error.strerror}.") from None

    def write_status(self, status: str) -> None:
        if status != self._status:
            settings = self._pod.settings
            self._folder.write_json("pod.json", status=status, run_id=settings.run_id, url=settings.public_url)
            self._status = status

    async def serve(self, stopping: asyncio.Event) -> None:
        while not stopping.is_set():
            with suppress(BadInput, OSError):  # A folder that has gone may come back.
                self.write_status(self._pod.status)
            await self._read_inbox()
            with suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), POLL_SECONDS)

    async def _read_inbox(self) -> None:
        paths = sorted((self._folder.root / "inbox").glob("[!.]*.json"))
        self._seen = {path.stem: self._seen[path.stem] for path in paths if path.stem in self._seen}
        for path in paths if self._pod.status == "ready" else ():
            try:
                stat = path.lstat()
                if self._seen.get(path.stem) != (version := (stat.st_mtime_ns, stat.st_size)):
                    self._seen[path.stem] = version
                    await self._answer(path.stem)
            except Busy:
                del self._seen[path.stem]
                return
            except (BadInput, OSError) as error:
                logging.getLogger(__name__).warning("The answer to %r could not be written: %s", path.name, error)

    async def _answer(self, name: str) -> None:
        digest = None

        def post(status: str, **fields: object) -> None:
            self._folder.write_json(f"outbox/{name}/status.json", request_sha256=digest, status=status, **fields)

        try:
            content = self._folder.read(f"inbox/{name}.json", self._limits.body_bytes)
            digest = hashlib.sha256(content).hexdigest()
            if (earlier := self._earlier_status(name, digest)) in get_args(Verdict):
                return None
            asked = await self._read_request(content)
            if earlier and not asked.spec.retry_safe:
                message = "The pod died during this run, which may have changed something, so it was not run again."
                return post("error", cause="device_lost", text=message)
            run_id = await self._pod.submit(asked.spec, token_hex(16), asked.secrets)
        except BadInput as error:
            return post("error", cause=error.cause, text=str(error))
        phase = "queued"
        async for event in self._pod.events(run_id):
            if isinstance(event.what, Finished):
                result = event.what.result
                files = await self._post_files(f"outbox/{name}", result)
                post(result.status, cause=result.cause, run=run_id, text=verdict_text(result), files=files)
            else:
                phase = event.what.phase if isinstance(event.what, PhaseChanged) else phase
                if text := progress_text(event):
                    post(phase, run=run_id, text=text)
        return None

    def _earlier_status(self, name: str, digest: str) -> object:
        with suppress(BadInput, ValueError, LookupError, TypeError):
            status = json.loads(self._folder.read(f"outbox/{name}/status.json", self._limits.body_bytes))
            if status["request_sha256"] == digest:
                return status["status"]
        return None

    async def _read_request(self, content: bytes) -> RunRequest:
        try:
            request = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise BadInput(f"The request is not JSON: {error}.") from None
        if not isinstance(request, dict) or request.get("format") != FORMAT:
            raise BadInput(f'A request is an object with "format": {FORMAT}.')
        for key in request.keys() - KEYS:
            raise BadInput(f"The request has the unknown key {key!r}.", suggestion(key, KEYS))
        spec = request.get("spec", {})
        apk_files = request.get("apk_files", [])
        if not isinstance(spec, dict) or not isinstance(apk_files, list):
            raise BadInput("In a request, spec is an object and apk_files is a list.")
        if "context_file" in request:
            spec["context"] = self._text(request["context_file"])
        journey = self._text(request["journey_file"]) if "journey_file" in request else None
        backend = self._pod.backend()
        apks = []
        for name in map(str, apk_files):
            apk = await asyncio.to_thread(self._folder.read, name, self._limits.apk_bytes)
            apks.append(await backend.store_apk(name, apk))
        return parse_run_request(backend, journey=journey, options=spec, apks=apks)

    def _text(self, name: Any) -> str:
        try:
            return self._folder.read(str(name), self._limits.body_bytes).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise BadInput(f"{name} is not UTF-8 text.", "Save it as UTF-8.") from None

    async def _post_files(self, where: str, result: RunResult) -> list[str]:
        """Copy a run's files to the outbox. Call it before writing the status that lists them."""
        names = self._pod.files(result.id)
        for name in names:
            await asyncio.to_thread(self._folder.write, f"{where}/{name}", await self._pod.file(result.id, name))
        self._folder.write(f"{where}/report.html", (await self._pod.report(result)).encode())
        self._folder.write(f"{where}/result.json", Results(runs=(result,)).model_dump_json(indent=2).encode())
        return ["result.json", "report.html", *names]


def add_workspace(pod: Pod, root: Path) -> AbstractAsyncContextManager[None]:
    """Check the folder now, and return a context that serves it."""
    workspace = PodWorkspace(pod, root)
    workspace.open()

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        stopping = asyncio.Event()
        serving = asyncio.create_task(workspace.serve(stopping))
        try:
            yield
        finally:
            stopping.set()
            await serving  # The pod has drained by now, so its last result is posted at once.
            with suppress(BadInput, OSError):
                workspace.write_status("stopped")

    return lifespan()
