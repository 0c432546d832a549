"""Runs a suite, on this machine or at a gateway, from its first job to its reports."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from rich.console import Console

from agent_pod.devices.browser.process import BrowserProcess
from agent_pod.devices.registry import DeviceRegistry
from agent_pod.matching.matcher import LocalMatcher, load_matcher
from agent_pod.runner.execution import RunEnvironment
from agent_pod.runner.local_runner import LocalRunner, new_run_id
from formats.secrets import Secrets
from protocol.errors import BadInput, Cause
from protocol.result import RunResult, Verdict
from protocol.spec import Blob
from skills.llm.settings import ModelSettings
from tapproof.signals import on_stop_signals
from tapproof.suite import outputs
from tapproof.suite.app_servers import AppServers
from tapproof.suite.baselines import baseline_source, update_baselines
from tapproof.suite.discovery import InvalidJourney
from tapproof.suite.jobs import Job
from tapproof.suite.locks import lock_path, update_lock
from tapproof.suite.worker_pool import AttemptPolicy, SuiteWorker, WorkerPool
from tapproof.terminal import ProgressPrinter, print_line, styled


class RemoteWorkers(Protocol):
    """The workers of a gateway, in place of this machine's."""

    def workers_for(self, jobs: Sequence[Job]) -> list[SuiteWorker]: ...

    def is_stopped(self) -> bool:
        """Nothing more can begin there."""

    async def stop(self) -> None: ...


@dataclass(frozen=True)
class SuiteRunner:
    """Runs jobs, and writes their results, locks and baselines."""

    out: Path
    settings: Mapping[str, str]
    models: ModelSettings | None
    blob: Callable[[Blob], Path]
    console: Console
    workers: int = 1
    devices: Sequence[str] = ()
    attempts: AttemptPolicy = AttemptPolicy()  # noqa: RUF009  It is frozen.
    remote: RemoteWorkers | None = None
    spare_browsers: list[BrowserProcess] | None = None
    on_stop: Callable[[], None] = lambda: None  # It is called when a signal stops the suite.

    async def run(self, jobs: Sequence[Job | InvalidJourney]) -> list[list[RunResult]]:
        """Return the attempts at each job: at least one, even if it was refused or never begun."""
        outputs.make_folder(self.out)
        async with AsyncExitStack() as stack:
            loop = asyncio.get_running_loop()
            # By then the first run's imports are done, and it waits for its app.
            stack.callback(loop.call_later(0.05, loop.run_in_executor, None, outputs.compile_reports).cancel)
            signalled = asyncio.Event()
            servers = AppServers(
                self.out, lambda text: print_line(self.console, styled((text, "dim"))), signalled.is_set
            )
            stack.push_async_callback(servers.aclose)
            with on_stop_signals(signalled.set):
                jobs = [job if signalled.is_set() else await _with_server(job, servers) for job in jobs]
            runnable = [job for job in jobs if isinstance(job, Job)]
            remote = self.remote
            workers = remote.workers_for(runnable) if remote else self._local_workers(runnable, stack)
            progress = stack.enter_context(ProgressPrinter(self.console, interleaved=len(workers) > 1))
            pool = WorkerPool(
                workers, self.attempts, progress, self._save_results, remote.is_stopped if remote else lambda: False
            )

            async def stop() -> None:
                self.on_stop()
                await asyncio.gather(pool.stop(), *([remote.stop()] if remote else []))

            # It stays in force while the devices are put back, so that a second Ctrl-C does not cut that short.
            with on_stop_signals(lambda: asyncio.run_coroutine_threadsafe(stop(), loop)):
                if signalled.is_set():
                    await stop()
                ran = iter(await pool.run(runnable))
                results = [
                    (next(ran) if isinstance(job, Job) else None) or [self._not_run(job, workers, progress)]
                    for job in jobs
                ]
                await stack.aclose()
        return results

    def _local_workers(self, jobs: Sequence[Job], stack: AsyncExitStack) -> list[SuiteWorker]:
        on_web = sum(job.spec.platform == "web" for job in jobs)
        phones: Sequence[str | None] = ([*self.devices] or [None]) if on_web < len(jobs) else []
        workers = [SuiteWorker(self._runner(stack), browser=True) for _ in range(min(self.workers, on_web))]
        return workers + [SuiteWorker(self._runner(stack), False, device) for device in dict.fromkeys(phones)]

    @cached_property
    def _matcher(self) -> LocalMatcher | None:
        return load_matcher(self.settings)

    def _runner(self, stack: AsyncExitStack) -> LocalRunner:
        hosts = DeviceRegistry(self.settings, self.spare_browsers)
        environment = RunEnvironment(
            lambda spec: hosts.host_for(spec.platform, spec.device), self.blob, self.models, self._matcher
        )
        runner = LocalRunner(self.out, environment)
        stack.push_async_callback(hosts.aclose)
        stack.push_async_callback(runner.aclose)
        return runner

    async def _save_results(self, job: Job, attempts: Sequence[RunResult]) -> list[RunResult]:
        results = [await asyncio.to_thread(outputs.write_run, self.out, attempt) for attempt in attempts]
        for attempt, written in zip(attempts, results, strict=True):
            if written.status != attempt.status:
                print_line(self.console, styled((f"It counts as an error. {written.summary}", "yellow")), 2)
        passed = [result for result in results if result.status == "passed" and not result.helped]
        if passed and job.stored_as and job.spec.journey and not job.spec.frozen:
            try:
                if await asyncio.to_thread(update_lock, job.stored_as, job.spec.journey, passed[-1].recordings):
                    print_line(self.console, styled((f"Updated {lock_path(job.stored_as)}", "cyan")), 2)
            except BadInput as error:  # The verdict stands.
                print_line(self.console, styled((f"Not recorded: {error}", "yellow")), 2)
        if job.spec.accept_visual or job.spec.accept_findings:
            await self._accept(job, baseline_source(results))
        return results

    async def _accept(self, job: Job, result: RunResult | None) -> None:
        if result is None:
            print_line(
                self.console, styled(("Nothing is accepted from a run that did not pass by itself.", "yellow")), 2
            )
            return
        try:
            written = update_baselines(job.stored_as, job.spec, result, self.out / result.id)
            for path in await asyncio.to_thread(lambda: list(written)):
                print_line(self.console, styled((f"Updated {path}", "cyan")), 2)
        except BadInput as error:  # The verdict stands.
            print_line(self.console, styled((f"Not accepted: {error}", "yellow")), 2)

    def _not_run(
        self, job: Job | InvalidJourney, workers: Sequence[SuiteWorker], progress: ProgressPrinter
    ) -> RunResult:
        if isinstance(job, Job) and not any(worker.can_run(job.spec) for worker in workers):
            unserved = BadInput(f"None of the devices given runs {job.spec.platform}.", "Add one with --device.")
            job = InvalidJourney(job.spec.name, job.source, unserved)
        status: Verdict
        cause: Cause
        if isinstance(job, InvalidJourney):
            name = job.name
            source = job.source
            status = "error"
            cause = job.error.cause
            summary = str(job.error)
        else:
            name = job.spec.name
            source = job.source
            status = "stopped"
            cause = "cancelled"
            summary = "The suite was stopped before this began."
            if self.attempts.fail_fast:
                summary = "Not begun: the suite was stopped, or an earlier journey did not pass (--fail-fast)."
            if job.stops_sequence:
                summary = f"Not begun: the suite was stopped, or a flow before it in {job.sequence} did not pass."
        result = RunResult(id=new_run_id(name), name=name, source=source, status=status, cause=cause, summary=summary)
        progress.print_without_steps(result)
        return outputs.write_run(self.out, result)


async def _with_server(job: Job | InvalidJourney, servers: AppServers) -> Job | InvalidJourney:
    if isinstance(job, Job) and job.server and (problem := await servers.ensure(job.server, Secrets(job.secrets))):
        return InvalidJourney(job.spec.name, job.source, problem)
    return job
