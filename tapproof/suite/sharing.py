"""Shares jobs out over browsers and phones, with their retries and repeats."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from uuid import uuid4

from agent_pod.devices.hosts import names_webdriveragent
from protocol.events import Event, Finished
from protocol.result import RunResult
from protocol.runner import Runner
from protocol.spec import RunSpec
from tapproof.suite.jobs import Job


@dataclass(frozen=True)
class Lane:
    """Runs one job at a time: in a browser of its own, or on a phone."""

    runner: Runner
    browser: bool
    device: str | None = None  # With none, the phone is whichever the job or the settings name.
    platform: str | None = None  # A gateway knows it, where here it is told from the device's name.

    def takes(self, spec: RunSpec) -> bool:
        if self.platform:
            return spec.platform == self.platform
        if self.browser or spec.platform == "web":
            return self.browser and spec.platform == "web"
        return self.device is None or names_webdriveragent(self.device) == (spec.platform == "ios")


@dataclass(frozen=True)
class Attempts:
    retries: int = 0  # Further attempts at a job that did not pass.
    repeat: int = 1  # Attempts at every job, whatever they come to.

    def go_on(self, results: Sequence[RunResult]) -> bool:
        last = results[-1]
        if last.status == "stopped" or last.cause == "bad_input":
            return False
        return len(results) < self.repeat or (last.status != "passed" and len(results) < self.repeat + self.retries)


Listener = Callable[[str, RunSpec, Event], None]
Keeper = Callable[[Job, Sequence[RunResult]], Awaitable[None]]


class Sharing:
    def __init__(
        self, lanes: Sequence[Lane], attempts: Attempts, listen: Listener, keep: Keeper, is_off: Callable[[], bool]
    ) -> None:
        """`keep` is given each job's attempts as soon as the last has ended. Nothing begins once `is_off`."""
        self._lanes, self._attempts, self._listen, self._keep = lanes, attempts, listen, keep
        self._running: dict[str, Runner] = {}
        self._stopped, self._is_off = False, is_off

    @property
    def _goes_on(self) -> bool:
        return not (self._stopped or self._is_off())

    async def run(self, jobs: Sequence[Job]) -> list[list[RunResult]]:
        """The attempts at each job, in the jobs' order. A job that was never begun has none."""
        results: list[list[RunResult]] = [[] for _ in jobs]
        waiting = dict(enumerate(jobs))

        ended = [asyncio.Event() for _ in jobs]

        async def has_its_turn(place: int) -> bool:
            """Waits for those before it in its sequence. False if one of them has called the rest off."""
            sequence = jobs[place].sequence
            earlier = [n for n in range(place) if jobs[n].sequence == sequence] if sequence else []
            for number in earlier:
                if any(lane.takes(jobs[number].spec) for lane in self._lanes) and not self._stopped:
                    await ended[number].wait()
            return all(results[n] and results[n][-1].status == "passed" for n in earlier if jobs[n].stops_sequence)

        async def work(lane: Lane) -> None:
            while (place := next((n for n, job in waiting.items() if lane.takes(job.spec)), None)) is not None:
                job = waiting.pop(place)
                if await has_its_turn(place) and self._goes_on:
                    results[place] = await self._attempt(lane, job)
                    await self._keep(job, results[place])
                ended[place].set()

        async with asyncio.TaskGroup() as workers:
            for lane in self._lanes:
                workers.create_task(work(lane))
        return results

    async def stop(self) -> None:
        self._stopped = True
        for run_id, runner in list(self._running.items()):
            await runner.cancel(run_id)

    async def _attempt(self, lane: Lane, job: Job) -> list[RunResult]:
        results: list[RunResult] = []
        while not results or (self._attempts.go_on(results) and self._goes_on):
            spec = job.spec.model_copy(update={"attempt": len(results) + 1, "device": lane.device or job.spec.device})
            run_id = await lane.runner.submit(spec, uuid4().hex, job.secrets)
            self._running[run_id] = lane.runner
            if self._stopped:
                await lane.runner.cancel(run_id)
            async for event in lane.runner.events(run_id):
                self._listen(run_id, spec, event)
                if isinstance(event.what, Finished):
                    results.append(event.what.result)
            del self._running[run_id]
        flaky = len({result.status == "passed" for result in results if result.status != "stopped"}) > 1
        return [result.model_copy(update={"flaky": result.flaky or flaky}) for result in results]
