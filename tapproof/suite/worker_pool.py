"""Spreads jobs over browsers and phones, with their retries and repeats."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from uuid import uuid4

from agent_pod.devices.registry import is_webdriveragent_url
from agent_pod.runner.local_runner import new_run_id
from formats.secrets import Secrets
from formats.valid_text import valid_text
from protocol.errors import TapproofError
from protocol.events import Finished
from protocol.result import RunResult
from protocol.runner import Runner
from protocol.spec import RunSpec
from tapproof.suite.jobs import Job
from tapproof.terminal import ProgressPrinter


@dataclass(frozen=True)
class SuiteWorker:
    """Runs one job at a time: in a browser of its own, or on a phone."""

    runner: Runner
    browser: bool
    device: str | None = None  # With none, the phone is whichever the job or the settings name.
    platform: str | None = None  # A gateway knows it, where here it is told from the device's name.

    def can_run(self, spec: RunSpec) -> bool:
        if self.platform:
            return spec.platform == self.platform
        if self.browser or spec.platform == "web":
            return self.browser and spec.platform == "web"
        return self.device is None or is_webdriveragent_url(self.device) == (spec.platform == "ios")


@dataclass(frozen=True)
class AttemptPolicy:
    """How often a job is run."""

    retries: int = 0  # Further attempts at a job that did not pass.
    repeat: int = 1  # Attempts at every job, whatever they come to.
    fail_fast: bool = False  # Nothing more begins once a job has used up its retries without passing.

    def should_continue(self, results: Sequence[RunResult]) -> bool:
        last = results[-1]
        if last.status == "stopped" or last.cause == "bad_input":
            return False
        if self.fail_fast and sum(result.status != "passed" for result in results) > self.retries:
            return False
        return len(results) < self.repeat or (last.status != "passed" and len(results) < self.repeat + self.retries)


ResultSaver = Callable[[Job, Sequence[RunResult]], Awaitable[list[RunResult]]]


class WorkerPool:
    """Gives each job to the next worker that can run it."""

    def __init__(
        self,
        workers: Sequence[SuiteWorker],
        attempts: AttemptPolicy,
        progress: ProgressPrinter,
        save: ResultSaver,
        is_stopped: Callable[[], bool],
    ) -> None:
        """`save` gets a job's attempts as soon as the last has ended. Nothing begins once `is_stopped` is true."""
        self._workers = workers
        self._attempts = attempts
        self._progress = progress
        self._save = save
        self._running: dict[str, Runner] = {}
        self._stopped = False
        self._failed_fast = False
        self._is_stopped = is_stopped

    @property
    def _may_start(self) -> bool:
        return not (self._stopped or self._failed_fast or self._is_stopped())

    async def run(self, jobs: Sequence[Job]) -> list[list[RunResult]]:
        """Return the attempts at each job, in the jobs' order. A job that was never begun has none."""
        results: list[list[RunResult]] = [[] for _ in jobs]
        waiting = dict(enumerate(jobs))
        ended = [asyncio.Event() for _ in jobs]

        async def wait_for_sequence(index: int) -> bool:
            """Wait for the jobs before it in its sequence. False if one of them has cancelled the rest."""
            sequence = jobs[index].sequence
            earlier = [n for n in range(index) if jobs[n].sequence == sequence] if sequence else []
            for number in earlier:
                if any(worker.can_run(jobs[number].spec) for worker in self._workers) and not self._stopped:
                    await ended[number].wait()
            return all(results[n] and results[n][-1].status == "passed" for n in earlier if jobs[n].stops_sequence)

        async def work(worker: SuiteWorker) -> None:
            while (index := next((n for n, job in waiting.items() if worker.can_run(job.spec)), None)) is not None:
                job = waiting.pop(index)
                if await wait_for_sequence(index) and self._may_start:
                    results[index] = await self._save(job, await self._run_attempts(worker, job))
                    self._failed_fast |= self._attempts.fail_fast and results[index][-1].status != "passed"
                ended[index].set()

        async with asyncio.TaskGroup() as tasks:
            for worker in self._workers:
                tasks.create_task(work(worker))
        return results

    async def stop(self) -> None:
        self._stopped = True
        for run_id, runner in list(self._running.items()):
            await runner.cancel(run_id)

    async def _run_attempts(self, worker: SuiteWorker, job: Job) -> list[RunResult]:
        results: list[RunResult] = []
        while not results or (self._attempts.should_continue(results) and self._may_start):
            spec = job.spec.model_copy(update={"attempt": len(results) + 1, "device": worker.device or job.spec.device})
            try:
                results.append(await self._run_once(worker.runner, spec, job))
            except Exception as error:  # noqa: BLE001  The other jobs still run, and the suite gets its report.
                results.append(_result_of_exception(job, spec.attempt, error))
                self._progress.print_without_steps(results[-1])
        flaky = len({result.status == "passed" for result in results if result.status != "stopped"}) > 1
        return [result.model_copy(update={"flaky": result.flaky or flaky}) for result in results]

    async def _run_once(self, runner: Runner, spec: RunSpec, job: Job) -> RunResult:
        run_id = await runner.submit(spec, uuid4().hex, job.secrets)
        self._running[run_id] = runner
        try:
            if self._stopped:
                await runner.cancel(run_id)
            async for event in runner.events(run_id):
                self._progress(run_id, spec, event)
                if isinstance(event.what, Finished):
                    return event.what.result
        finally:
            del self._running[run_id]
        raise TapproofError("The run ended without a result.")


def _result_of_exception(job: Job, attempt: int, error: Exception) -> RunResult:
    summary = str(error) if isinstance(error, TapproofError) else f"The run broke off. {type(error).__name__}: {error}"
    return RunResult(
        id=new_run_id(job.spec.name),
        name=job.spec.name,
        source=job.source,
        attempt=attempt,
        status="error",
        cause=error.cause if isinstance(error, TapproofError) else "internal",
        summary=valid_text(Secrets(job.secrets).mask(summary)),
    )
