"""The `Runner` whose runs are the sessions of one suite at a gateway."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from urllib.parse import quote

from agent_pod.run.local import new_run_id
from protocol.claim import ORDER_TYPE, Order
from protocol.errors import BadInput, TapproofError
from protocol.events import Event, Finished
from protocol.result import RunResult
from protocol.runner import RunCommand
from protocol.secrets import Secrets
from protocol.spec import RunSpec
from tapproof.remote.answers import Events, Session, Suite
from tapproof.remote.files import Uploads, brought_home, new_folder
from tapproof.remote.halt import Halt, Halted
from tapproof.remote.line import Line, Refusal
from tapproof.remote.watch import PAGE, Watch

SUBMISSIONS_AT_ONCE = 4  # The other connections stay free for news, and for a cancel.
CANCEL_SECONDS = 10


@dataclass(frozen=True)
class _Run:
    spec: RunSpec
    folder: Path
    session: str = ""
    refusal: TapproofError | None = None  # Why it has no session.


class RemoteRunner:
    """Every run ends in a result, with its files under `out`: also one that is refused, or whose gateway is lost."""

    def __init__(self, line: Line, suite: str, priority: int, out: Path, uploads: Uploads, watch: Watch) -> None:
        self._line, self._suite, self._priority = line, suite, priority
        self._out, self._uploads, self._watch = out, uploads, watch
        self._turn = asyncio.Semaphore(SUBMISSIONS_AT_ONCE)
        self._runs: dict[str, _Run] = {}
        self._keys: dict[str, str] = {}
        self._cancelling = False
        self.closed = Halt("cancelled")  # The suite takes no more sessions.
        self.judged: set[str] = set()  # The runs whose results are the gateway's.

    @property
    def sessions(self) -> int:
        return sum(bool(run.session) for run in self._runs.values())

    async def submit(self, spec: RunSpec, key: str, secrets: Mapping[str, str] | None = None) -> str:
        if key not in self._keys:
            try:
                async with self.closed.heeded():
                    session = await self._start(spec, key, secrets or {})
                run = _Run(spec, new_folder(self._out, session), session)
            except (BadInput, Halted) as error:
                refusal = TapproofError(Secrets(secrets).mask(str(error)), cause=error.cause)
                run = _Run(spec, new_folder(self._out, new_run_id(spec.name)), refusal=refusal)
            self._keys[key], self._runs[run.folder.name] = run.folder.name, run
        return self._keys[key]

    async def _start(self, spec: RunSpec, key: str, secrets: Mapping[str, str]) -> str:
        for blob in spec.blobs:
            await self._uploads.provide(blob)
        async with self._turn:
            order = Order(spec=spec.model_copy(update={"suite": self._suite}), secrets=dict(secrets))
            try:
                content = order.model_dump_json()
            except ValueError:
                raise BadInput("The run nests too deeply to be sent, or holds what is not text.") from None
            headers, query = {"Content-Type": ORDER_TYPE, "Idempotency-Key": key}, {"priority": self._priority}
            try:
                request = self._line.read(Session, "POST", "/sessions", content=content, headers=headers, params=query)
                return (await request).id
            except Refusal as refusal:
                if refusal.http_status == 409 and not await self._is_open():
                    raise self.closed.call(str(refusal)) from None
                raise

    async def _is_open(self) -> bool:
        return (await self._line.read(Suite, "GET", f"/suites/{self._suite}")).status == "open"

    async def events(self, run_id: str, after: int = 0) -> AsyncIterator[Event]:
        run = self._runs[run_id]
        fault, path, more = run.refusal, f"/sessions/{run.session}/events", True
        try:
            while fault is None:
                if not more:
                    await self._watch.news(run.session, after)
                page = await self._line.read(Events, "GET", path, params={"after": after, "limit": PAGE})
                for event in page.events:
                    if isinstance(event.what, Finished):
                        result = await brought_home(event.what.result, run.folder, partial(self.file, run_id))
                        self.judged.add(run_id)
                        # A result that no pod wrote does not know which retry it was.
                        result = result.model_copy(update={"attempt": run.spec.attempt})
                        yield event.model_copy(update={"what": Finished(result=result)})
                        return
                    yield event
                    after = event.number
                more = len(page.events) == PAGE
        except Halted as error:
            fault = error
        except Refusal as error:
            fault = TapproofError(f"{run.session} cannot be followed. {error}", cause="unreachable")
        yield Event(number=after + 1, at=datetime.now(UTC), what=Finished(result=_without_verdict(run, fault)))

    async def file(self, run_id: str, name: str) -> bytes:
        return (await self._line.ask("GET", f"/sessions/{self._runs[run_id].session}/files/{quote(name)}")).content

    async def send(self, run_id: str, command: RunCommand) -> None:
        await self._line.ask("POST", f"/sessions/{self._runs[run_id].session}/hand-back", json={"note": command.note})

    async def cancel(self, run_id: str) -> None:
        """A suite's runs are cancelled together. One by one, each would leave its device to the next."""
        await self.cancel_suite()

    async def cancel_suite(self) -> None:
        if self._cancelling:
            return
        self._cancelling, line = True, self._line
        self.closed.call("The suite was stopped before this began.")
        line.wait_seconds = min(line.wait_seconds, CANCEL_SECONDS)  # Whoever pressed Ctrl-C is waiting.
        with suppress(Halted):
            try:
                async with asyncio.timeout(CANCEL_SECONDS):
                    await line.ask("POST", f"/suites/{self._suite}/cancel")
            except (TimeoutError, Refusal):
                line.lost.call(f"The gateway at {line.url} did not take the cancel.")


def _without_verdict(run: _Run, fault: TapproofError) -> RunResult:
    spec = run.spec
    return RunResult(
        id=run.folder.name,
        name=spec.name,
        source=spec.journey.source if spec.journey else None,
        attempt=spec.attempt,
        status="stopped" if fault.cause == "cancelled" else "error",
        cause=fault.cause,
        summary=str(fault),
    )
