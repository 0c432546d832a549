"""Runs one batch of faults, and checks the deployment after each fault and after it has stopped."""

import asyncio
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from agent_pod.devices.browser.process import PROFILE_PREFIX
from bench.faults import processes
from bench.faults.deployment import POD_COUNT, Deployment, start_deployment
from bench.faults.inject import NothingToBreak, inject
from bench.faults.plan import Fault, PodKind
from bench.faults.sessions import events_of, sessions_for, wait_until_done
from protocol.data import Data

RECOVERY_SECONDS = 180
EXIT_SECONDS = 10


class FaultResult(Data):
    """What came of one fault."""

    number: int
    fault: str
    injected: bool  # False if the part was not running. Such a fault is not counted.
    verdicts: list[str]
    retries: int
    problems: list[str]


class BatchResult(Data):
    """One line of the results file."""

    seed: int
    pods: PodKind
    faults: list[FaultResult]
    leftovers: list[str]
    cpu_seconds: float = 0


async def run_batch(seed: int, pods: PodKind, faults: Sequence[Fault], logs: Path) -> BatchResult:
    """Run the faults on one deployment. After a problem, the replicas' logs are copied to `logs`."""
    results = []
    with tempfile.TemporaryDirectory(prefix="drill-") as name:
        folder = Path(name)
        async with start_deployment(pods, folder) as deployment:
            if problems := await _wait_until_idle(deployment):
                raise RuntimeError(f"The deployment did not start: {problems[0]}")
            for fault in faults:
                result = await _run_fault(deployment, fault)
                print(f"{pods} {fault.number:4}  {fault!s:20}", *result.verdicts, *result.problems, flush=True)
                results.append(result)
        leftovers = await _leftovers(deployment.temp_folder)
        if leftovers or any(result.problems for result in results):
            logs.mkdir(parents=True, exist_ok=True)
            for log in folder.glob("*.log"):
                shutil.copy(log, logs / f"{pods}-{faults[0].number}-{log.name}")
    return BatchResult(seed=seed, pods=pods, faults=results, leftovers=leftovers)


async def _run_fault(deployment: Deployment, fault: Fault) -> FaultResult:
    sessions = sessions_for(fault.number)
    ids = [await session.submit(deployment) for session in sessions]
    with suppress(TimeoutError):  # A session that never starts is reported below.
        async with asyncio.timeout(RECOVERY_SECONDS):
            while not (await deployment.call("GET", f"sessions/{ids[0]}"))["attempt"]:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
    await asyncio.sleep(fault.delay_seconds)
    injected = False
    with suppress(NothingToBreak):
        await inject(deployment, fault)
        injected = True

    verdicts = []
    problems = []
    retries = 0
    for session, session_id in zip(sessions, ids, strict=True):
        try:
            async with asyncio.timeout(RECOVERY_SECONDS):
                ended = await wait_until_done(deployment, session_id)
                events = await events_of(deployment, session_id)
        except TimeoutError:
            problems.append(f"{session_id} did not end.")
            continue
        verdicts.append(ended["status"])
        retries += max(0, ended["attempt"] - 1)
        if problem := session.problem_with(events, ended["attempt"], deployment.times_started(session.name)):
            problems.append(f"{session_id}: {problem}.")
    problems += await _wait_until_idle(deployment)
    return FaultResult(
        number=fault.number, fault=str(fault), injected=injected, verdicts=verdicts, retries=retries, problems=problems
    )


async def _wait_until_idle(deployment: Deployment) -> list[str]:
    """Wait until every device is ready and free. Return what is still wrong if that does not happen."""
    problems = ["The gateway does not answer."]
    with suppress(TimeoutError):
        async with asyncio.timeout(RECOVERY_SECONDS):
            while problems := await _not_idle(deployment):  # noqa: ASYNC110
                await asyncio.sleep(0.5)
    return problems


async def _not_idle(deployment: Deployment) -> list[str]:
    devices = (await deployment.call("GET", "devices"))["devices"]
    problems = [f"{one['id']} is still held." for one in devices if one["busy"]]
    problems += [f"{one['id']} is {one['state']}. {one['fault']}" for one in devices if one["state"] != "ready"]
    problems += [f"A stand-in is still claimed by {pod.claim}." for pod in deployment.stand_ins if pod.claim]
    if len(devices) != POD_COUNT:
        problems.append(f"There are {len(devices)} devices.")
    # Each pod may have one browser. Any more were left by one that died.
    profiles = list(deployment.temp_folder.glob(f"*/**/{PROFILE_PREFIX}*"))
    browsers = [process for process in processes.descendants() if "gpu-process" in processes.command_of(process)]
    if max(len(profiles), len(browsers)) > POD_COUNT:
        problems.append(f"There are {len(profiles)} browser profiles and {len(browsers)} browsers.")
    return problems


async def _leftovers(temp_folder: Path) -> list[str]:
    """List the processes and temporary files that outlived the deployment, and end those processes."""
    with suppress(TimeoutError):
        async with asyncio.timeout(EXIT_SECONDS):
            while processes.descendants():  # noqa: ASYNC110
                await asyncio.sleep(0.2)
    left = processes.descendants()
    names = [f"process {processes.command_of(process)[:200]}" for process in left]
    processes.kill(left)
    return names + [f"file {path.name}" for path in temp_folder.iterdir()]
