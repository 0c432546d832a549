"""A suite at a gateway, from its opening to its one verdict."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from rich.console import Console

from protocol.errors import BadInput, TapproofError
from protocol.result import RunResult
from protocol.spec import Blob
from protocol.text import one_line
from tapproof.remote.address import Address
from tapproof.remote.answers import Devices, Suite
from tapproof.remote.files import Uploads
from tapproof.remote.halt import Halt
from tapproof.remote.line import Line, Refusal
from tapproof.remote.runner import RemoteRunner
from tapproof.remote.watch import PAUSE_SECONDS, Watch
from tapproof.suite import outputs
from tapproof.suite.jobs import Job
from tapproof.suite.session import stopping_on_signals
from tapproof.suite.sharing import Lane
from tapproof.terminal import say, words

LONGEST_NAME = 200
LONGEST_SUMMARY = 400  # So that the most results that a suite may have fit in one request.
LAST_WORD_SECONDS = 5


@dataclass(frozen=True)
class Wish:
    name: str
    build: str | None
    priority: int
    forgiving: bool
    workers: int | None  # With none, the fleet is the limit.
    devices: Sequence[str]


@dataclass(frozen=True)
class RemoteSuite:
    id: str
    line: Line
    runner: RemoteRunner
    workers: int | None
    devices: dict[str, str]  # The id and platform of each that was named.
    settled: asyncio.Event

    @property
    def link(self) -> str:
        return f"{self.line.url}/suites/{self.id}"

    def lanes(self, jobs: Sequence[Job]) -> list[Lane]:
        """A lane costs nothing here, so each job has one, and the gateway's queue decides what runs."""
        lanes = [Lane(self.runner, kind == "web", device, kind) for device, kind in self.devices.items()]
        for kind, number in Counter(job.spec.platform for job in jobs).items():
            if kind not in self.devices.values() and (kind == "web" or not self.devices):
                lanes += [Lane(self.runner, kind == "web", None, kind)] * min(number, self.workers or number)
        return lanes

    def is_off(self) -> bool:
        return bool(self.line.lost.why or self.runner.closed.why)

    async def stop(self) -> None:
        await self.runner.cancel_suite()

    async def conclude(self, results: Sequence[RunResult], code: int, console: Console) -> int:
        """Tells the gateway of all that it has not seen, and gives an exit code that agrees with its verdict."""
        unseen = [_brief(result) for result in results if result.id not in self.runner.judged]
        closing = {"results": unseen, "sessions": self.runner.sessions}
        try:
            suite = await self.line.read(Suite, "POST", f"/suites/{self.id}/close", json=closing)
            while not suite.done:
                await asyncio.sleep(PAUSE_SECONDS)
                suite = await self.line.read(Suite, "GET", f"/suites/{self.id}")
        except TapproofError as error:
            raise TapproofError(str(error), f"The suite has no verdict here: see {self.link}") from None
        self.settled.set()
        say(console, words(f"Suite {suite.status.replace('_', ' ')}: {self.link}"))
        if suite.status == "failed":
            agreed = outputs.APP_FAILED
        else:
            agreed = code or (outputs.PASSED if suite.status == "passed" else outputs.OTHER)
        if agreed != code:
            say(console, words((suite.summary, "yellow")), 2)
        return agreed


def _brief(result: RunResult) -> dict[str, object]:
    summary = one_line(result.summary, LONGEST_SUMMARY)
    return result.model_dump(include={"name", "source", "attempt", "status", "cause"}) | {"summary": summary}


async def _named_devices(line: Line, names: Sequence[str]) -> dict[str, str]:
    fleet = (await line.read(Devices, "GET", "/devices")).devices if names else []
    named: dict[str, str] = {}
    for name in names:
        if not (found := {one.id: one.platform for one in fleet if name in (one.id, one.label, one.serial)}):
            raise BadInput(
                f"The gateway has no device {name!r}.", f"Give an id, label or serial from {line.url}/devices"
            )
        named |= found
    return named


@asynccontextmanager
async def open_suite(
    address: Address, wish: Wish, out: Path, path_of: Callable[[Blob], Path], console: Console
) -> AsyncIterator[RemoteSuite]:
    """One that is left with no verdict is cancelled, so that it neither runs on nor passes."""

    def tell(text: str) -> None:
        say(console, words((text, "dim")))

    async def interrupt() -> None:
        interrupted.call("It was interrupted.")

    line, interrupted, settled = Line(address, tell), Halt("cancelled"), asyncio.Event()
    async with AsyncExitStack() as stack:
        stack.push_async_callback(line.aclose)
        stack.enter_context(stopping_on_signals(interrupt))  # While the jobs run, the session has the signals.
        body = {"name": one_line(wish.name, LONGEST_NAME), "build": wish.build, "forgiving": wish.forgiving}
        async with interrupted.heeded():
            try:
                devices = await _named_devices(line, wish.devices)
                opened = await line.read(Suite, "POST", "/suites", json=body, headers={"Idempotency-Key": uuid4().hex})
            except Refusal as refusal:
                raise BadInput(f"The gateway does not open the suite. {refusal}") from None
        watch = Watch(line, opened.id)
        runner = RemoteRunner(line, opened.id, wish.priority, out, Uploads(line, path_of, tell), watch)
        suite = RemoteSuite(opened.id, line, runner, wish.workers, devices, settled)
        watching = asyncio.create_task(watch.keep())
        try:
            say(console, words(f"Suite: {suite.link}"))
            async with interrupted.heeded():
                yield suite
        finally:
            watching.cancel()
            if not settled.is_set():
                await line.last_word(f"/suites/{opened.id}/cancel", LAST_WORD_SECONDS)
