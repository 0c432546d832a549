"""A suite at a gateway, from its opening to its one verdict."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast
from uuid import uuid4

from rich.console import Console

from formats.text import one_line
from protocol.device import Platform
from protocol.errors import BadInput, TapproofError
from protocol.result import RunResult
from protocol.spec import Blob
from tapproof.gateway_client.abort import AbortSignal
from tapproof.gateway_client.client import GatewayClient, GatewayRejection
from tapproof.gateway_client.files import BlobUploader
from tapproof.gateway_client.poller import POLL_SECONDS, SessionPoller
from tapproof.gateway_client.responses import RemoteDeviceList, RemoteSuiteState
from tapproof.gateway_client.runner import RemoteRunner
from tapproof.gateway_client.settings import GatewayClientSettings
from tapproof.signals import on_stop_signals
from tapproof.suite import outputs
from tapproof.suite.jobs import Job
from tapproof.suite.worker_pool import SuiteWorker
from tapproof.terminal import print_line, styled

MAX_NAME_LENGTH = 200
MAX_SUMMARY_LENGTH = 400  # So that the most results that a suite may have fit in one request.
FINAL_CANCEL_SECONDS = 5


@dataclass(frozen=True)
class RemoteSuiteOptions:
    """What the command line says about a suite at a gateway."""

    name: str
    build: str | None
    priority: int
    forgiving: bool
    workers: int | None  # With none, the fleet is the limit.
    devices: Sequence[str]


@dataclass(frozen=True)
class RemoteSuite:
    """An open suite at a gateway."""

    id: str
    client: GatewayClient
    runner: RemoteRunner
    workers: int | None
    devices: dict[str, str]  # The id and platform of each that was named.
    settled: asyncio.Event

    @property
    def link(self) -> str:
        return f"{self.client.url}/suites/{self.id}"

    def workers_for(self, jobs: Sequence[Job]) -> list[SuiteWorker]:
        """A worker costs nothing here, so each job has one, and the gateway's queue decides what runs."""
        workers = [SuiteWorker(self.runner, kind == "web", device, kind) for device, kind in self.devices.items()]
        for kind, number in Counter(job.spec.platform for job in jobs).items():
            if kind not in self.devices.values() and (kind == "web" or not self.devices):
                workers += [SuiteWorker(self.runner, kind == "web", None, kind)] * min(number, self.workers or number)
        return workers

    def is_stopped(self) -> bool:
        return bool(self.client.lost.reason or self.runner.closed.reason)

    async def stop(self) -> None:
        await self.runner.cancel_suite()

    async def close(self, results: Sequence[RunResult], code: int, console: Console) -> int:
        """Send the results that the gateway has not seen, and return an exit code that agrees with its verdict."""
        unseen = [_brief(result) for result in results if result.id not in self.runner.judged]
        closing = {"results": unseen, "sessions": self.runner.sessions}
        try:
            suite = await self.client.request_model(RemoteSuiteState, "POST", f"/suites/{self.id}/close", json=closing)
            while not suite.done:
                await asyncio.sleep(POLL_SECONDS)
                suite = await self.client.request_model(RemoteSuiteState, "GET", f"/suites/{self.id}")
        except TapproofError as error:
            raise TapproofError(str(error), f"The suite has no verdict here: see {self.link}") from None
        self.settled.set()
        print_line(console, styled(f"Suite {suite.status.replace('_', ' ')}: {self.link}"))
        if suite.status == "failed":
            agreed = outputs.APP_FAILED
        else:
            agreed = code or (outputs.PASSED if suite.status == "passed" else outputs.OTHER)
        if agreed != code:
            print_line(console, styled((suite.summary, "yellow")), 2)
        return agreed


def _brief(result: RunResult) -> dict[str, object]:
    summary = one_line(result.summary, MAX_SUMMARY_LENGTH)
    return result.model_dump(include={"name", "source", "attempt", "status", "cause"}) | {"summary": summary}


async def _named_devices(client: GatewayClient, names: Sequence[str]) -> dict[str, str]:
    fleet = (await client.request_model(RemoteDeviceList, "GET", "/devices")).devices if names else []
    named: dict[str, str] = {}
    for name in names:
        if not (found := {one.id: one.platform for one in fleet if name in (one.id, one.label, one.serial)}):
            raise BadInput(
                f"The gateway has no device {name!r}.", f"Give an id, label or serial from {client.url}/devices"
            )
        named |= found
    return named


async def device_platforms(settings: GatewayClientSettings, names: Sequence[str]) -> list[Platform]:
    """Ask what the named devices are, for the tests that name no platform."""
    async with aclosing(GatewayClient(settings, lambda _: None)) as client:
        try:
            return cast(list[Platform], list((await _named_devices(client, names)).values()))
        except GatewayRejection as refusal:
            raise BadInput(f"The gateway does not list its devices. {refusal}") from None


@asynccontextmanager
async def open_suite(
    settings: GatewayClientSettings,
    options: RemoteSuiteOptions,
    out: Path,
    path_of: Callable[[Blob], Path],
    console: Console,
) -> AsyncIterator[RemoteSuite]:
    """Open a suite. If it is left with no verdict it is cancelled, so that it neither runs on nor passes."""

    def notify(text: str) -> None:
        print_line(console, styled((text, "dim")))

    client = GatewayClient(settings, notify)
    interrupted = AbortSignal("cancelled")
    settled = asyncio.Event()
    async with AsyncExitStack() as stack:
        stack.push_async_callback(client.aclose)
        # While the jobs run, the SuiteRunner has the signals.
        stack.enter_context(on_stop_signals(lambda: interrupted.abort("It was interrupted.")))
        body = {"name": one_line(options.name, MAX_NAME_LENGTH), "build": options.build, "forgiving": options.forgiving}
        async with interrupted.guard():
            try:
                devices = await _named_devices(client, options.devices)
                opened = await client.request_model(
                    RemoteSuiteState, "POST", "/suites", json=body, headers={"Idempotency-Key": uuid4().hex}
                )
            except GatewayRejection as refusal:
                raise BadInput(f"The gateway does not open the suite. {refusal}") from None
        poller = SessionPoller(client, opened.id)
        runner = RemoteRunner(client, opened.id, options.priority, out, BlobUploader(client, path_of, notify), poller)
        suite = RemoteSuite(opened.id, client, runner, options.workers, devices, settled)
        watching = asyncio.create_task(poller.run())
        try:
            print_line(console, styled(f"Suite: {suite.link}"))
            async with interrupted.guard():
                yield suite
        finally:
            watching.cancel()
            if not settled.is_set():
                await client.post_once(f"/suites/{opened.id}/cancel", FINAL_CANCEL_SECONDS)
