"""Runs a suite, on this machine or at a gateway, from its first job to its reports."""

import asyncio
import signal
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from rich.console import Console

from agent_pod.devices.hosts import Hosts
from agent_pod.match.matcher import Matcher, load_matcher
from agent_pod.run.execution import Workplace
from agent_pod.run.local import LocalRunner, new_run_id
from protocol.errors import BadInput, Cause
from protocol.result import RunResult, Verdict
from protocol.spec import Blob
from skills.settings import ModelSettings
from tapproof.baselines import earning_baselines, update_baselines
from tapproof.locks import lock_path, update_lock
from tapproof.suite import outputs
from tapproof.suite.discovery import Refused
from tapproof.suite.jobs import Job
from tapproof.suite.sharing import Attempts, Lane, Sharing
from tapproof.terminal import Progress, say, words


class Elsewhere(Protocol):
    """Devices that are not this machine's."""

    def lanes(self, jobs: Sequence[Job]) -> list[Lane]: ...

    def is_off(self) -> bool:
        """Nothing more can begin there."""

    async def stop(self) -> None: ...


@dataclass(frozen=True)
class Session:
    out: Path
    settings: Mapping[str, str]
    models: ModelSettings | None
    blob: Callable[[Blob], Path]
    console: Console
    workers: int = 1
    devices: Sequence[str] = ()
    attempts: Attempts = Attempts()  # noqa: RUF009  It is frozen.
    elsewhere: Elsewhere | None = None

    async def run(self, jobs: Sequence[Job | Refused]) -> list[list[RunResult]]:
        """The attempts at each job: at least one, even if it was refused or never begun."""
        outputs.make_folder(self.out)
        runnable = [job for job in jobs if isinstance(job, Job)]
        async with AsyncExitStack() as stack:
            away = self.elsewhere
            lanes = away.lanes(runnable) if away else self._lanes(runnable, stack)
            progress = stack.enter_context(Progress(self.console, interleaved=len(lanes) > 1))
            sharing = Sharing(lanes, self.attempts, progress, self._keep, away.is_off if away else lambda: False)

            async def stop() -> None:
                await asyncio.gather(sharing.stop(), *([away.stop()] if away else []))

            # It stays in force while the devices are put back, so that a second Ctrl-C does not cut that short.
            with stopping_on_signals(stop):
                ran = iter(await sharing.run(runnable))
                results = [
                    (next(ran) if isinstance(job, Job) else None) or [self._not_run(job, lanes, progress)]
                    for job in jobs
                ]
                await stack.aclose()
        return results

    def _lanes(self, jobs: Sequence[Job], stack: AsyncExitStack) -> list[Lane]:
        on_web = sum(job.spec.platform == "web" for job in jobs)
        phones: Sequence[str | None] = ([*self.devices] or [None]) if on_web < len(jobs) else []
        lanes = [Lane(self._runner(stack), browser=True) for _ in range(min(self.workers, on_web))]
        return lanes + [Lane(self._runner(stack), False, device) for device in dict.fromkeys(phones)]

    @cached_property
    def _matcher(self) -> Matcher | None:
        return load_matcher(self.settings)

    def _runner(self, stack: AsyncExitStack) -> LocalRunner:
        hosts = Hosts(self.settings)
        workplace = Workplace(
            lambda spec: hosts.serving(spec.platform, spec.device), self.blob, self.models, self._matcher
        )
        runner = LocalRunner(self.out, workplace)
        stack.push_async_callback(hosts.aclose)
        stack.push_async_callback(runner.aclose)
        return runner

    async def _keep(self, job: Job, results: Sequence[RunResult]) -> None:
        for result in results:
            await asyncio.to_thread(outputs.write_run, self.out, result)
        earned = [result for result in results if result.status == "passed" and not result.helped]
        if earned and job.path and job.spec.journey and not job.spec.frozen:
            try:
                if await asyncio.to_thread(update_lock, job.path, job.spec.journey, earned[-1].recordings):
                    say(self.console, words((f"Updated {lock_path(job.path)}", "cyan")), 2)
            except BadInput as error:  # The verdict stands.
                say(self.console, words((f"Not recorded: {error}", "yellow")), 2)
        if job.spec.accept_visual or job.spec.accept_findings:
            await self._accept(job, earning_baselines(results))

    async def _accept(self, job: Job, result: RunResult | None) -> None:
        if result is None:
            say(self.console, words(("Nothing is accepted from a run that did not pass by itself.", "yellow")), 2)
            return
        try:
            written = update_baselines(job.path, job.spec, result, self.out / result.id)
            for path in await asyncio.to_thread(lambda: list(written)):
                say(self.console, words((f"Updated {path}", "cyan")), 2)
        except BadInput as error:  # The verdict stands.
            say(self.console, words((f"Not accepted: {error}", "yellow")), 2)

    def _not_run(self, job: Job | Refused, lanes: Sequence[Lane], progress: Progress) -> RunResult:
        if isinstance(job, Job) and not any(lane.takes(job.spec) for lane in lanes):
            unserved = BadInput(f"None of the devices given runs {job.spec.platform}.", "Add one with --device.")
            job = Refused(job.spec.name, job.source, unserved)
        status: Verdict
        cause: Cause
        if isinstance(job, Refused):
            name, source, status, cause, summary = job.name, job.source, "error", "bad_input", str(job.error)
        else:
            name, source = job.spec.name, job.source
            status, cause, summary = "stopped", "cancelled", "The suite was stopped before this began."
            if job.stops_sequence:
                summary = f"Not begun: the suite was stopped, or a flow before it in {job.sequence} did not pass."
        result = RunResult(id=new_run_id(name), name=name, source=source, status=status, cause=cause, summary=summary)
        outputs.write_run(self.out, result)
        progress.refused(result)
        return result


@contextmanager
def stopping_on_signals(stop: Callable[[], Coroutine[Any, Any, None]]) -> Iterator[None]:
    loop = asyncio.get_running_loop()

    def signalled(*_: object) -> None:
        asyncio.run_coroutine_threadsafe(stop(), loop)

    earlier = {number: signal.signal(number, signalled) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
