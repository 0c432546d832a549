"""Runs each seeded defect and its sound twin, and counts the wrong verdicts. Exits 1 if a target is missed."""

import argparse
import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, aclosing
from datetime import datetime
from functools import partial
from pathlib import Path

from filelock import FileLock

from agent_pod.devices.browser.discovery import find_browser
from bench.verdicts import modes
from bench.verdicts.case import DefectCase, load_cases, reworded
from bench.verdicts.llama import require_llama, serve_smollm
from bench.verdicts.sampling import assign_runs, sample
from bench.verdicts.score import ResultsFile, TrialOutcome, summarize, table
from bench.verdicts.worker import BenchWorker
from formats.files import write_atomically
from protocol.errors import TapproofError
from protocol.spec import Budgets
from skills.llm.settings import ModelSettings

Job = Callable[[BenchWorker], AsyncIterator[TrialOutcome]]
SCRIPTED = {"plain": modes.plain, "replay": modes.replay, "hostile": modes.hostile_judges}
MODES = (*SCRIPTED, "smollm")
SMOLLM_CLAIMS = 10
SMOLLM_TASKS = 2
SMOLLM_BUDGETS = Budgets(steps=5, seconds=300)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.verdicts", description=__doc__)
    add = parser.add_argument
    add("--mode", nargs="+", choices=MODES, help="Default: all of them, unless --endpoint is given.")
    add("--endpoint", nargs="*", metavar="URL", help="Grade VLM_MODEL on the tasks, at VLM_URL or at these in turn.")
    add("--claims", action="store_true", help="With --endpoint: grade it on each case's last claim, not on the task.")
    add("--reworded", action="store_true", help="Take each last claim from cases/reworded.yaml.")
    add("--case", nargs="+", metavar="NAME", help="Only these cases, or the cases of these apps.")
    add("--judge", nargs="+", choices=modes.HOSTILE, default=modes.HOSTILE, help="Only these hostile endpoints.")
    add("--sample", type=int, metavar="N", help=f"Only N cases, spread over the kinds. For smollm: {SMOLLM_CLAIMS}.")
    add("--broken-only", action="store_true", help="Leave out the sound twins, except for tasks.")
    add("--seed", type=int, default=0, help="For the sample, and for the order in which endpoints get twins.")
    add("--workers", type=int, default=1, help="Runs at once. Each of several endpoints has one at a time.")
    add("--timeout", type=float, default=10, help="Seconds that a step waits. Default: 10.")
    add("--max-seconds", type=float, default=900, help="For each run. Default: 900.")
    add("--max-steps", type=int, default=30, help="Actions that a model may choose. Default: 30.")
    add("--json", type=Path, metavar="FILE", help="Results are added to it as they come. Runs are kept beside it.")
    add("--sum", type=Path, nargs="+", metavar="FILE", help="Run nothing, and sum up these files.")
    add("--list", action="store_true", help="Run nothing, and list the cases.")
    given = parser.parse_args()
    if min(given.workers, given.timeout, given.max_seconds, given.max_steps, given.sample or 1) <= 0:
        parser.error("numbers must be above 0")
    given.mode = given.mode or (MODES if given.endpoint is None else ())
    given.json = given.json or Path("tapproof-results", f"verdicts-{datetime.now():%Y%m%d-%H%M%S}.json")
    return given


def _chosen(names: Sequence[str] | None) -> list[DefectCase]:
    cases = load_cases()
    if unknown := set(names or ()) - {name for case in cases for name in (case.name, case.app)}:
        raise SystemExit(f"There is no case called {', '.join(sorted(unknown))}. See --list.")
    return [case for case in cases if not names or case.name in names or case.app in names]


def _read(path: Path) -> tuple[TrialOutcome, ...]:
    return ResultsFile.model_validate_json(path.read_bytes()).outcomes


def _append(path: Path, *outcomes: TrialOutcome) -> ResultsFile:
    with FileLock(f"{path}.lock"):  # Several benchmarks may share the file.
        results = summarize((*(_read(path) if path.exists() else ()), *outcomes))
        write_atomically(path, results.model_dump_json(indent=1).encode())
    return results


async def _work(queues: Sequence[Sequence[Job]], workers: int, given: argparse.Namespace, budgets: Budgets) -> None:
    """Runs the queues side by side. The jobs in one queue run in order."""
    waiting = iter(queues)

    async def drain_queues() -> None:
        async with AsyncExitStack() as stack:
            worker = BenchWorker(
                stack, given.json.with_suffix(".runs"), {"step_timeout": given.timeout, "budgets": budgets}
            )
            for job in (job for queue in waiting for job in queue):
                async with aclosing(job(worker)) as outcomes:
                    async for o in outcomes:
                        await asyncio.to_thread(_append, given.json, o)
                        twin = "broken" if o.broken else "sound"
                        print(f"{o.mode:30}{o.case:22}{twin:8}{o.grade:12}{o.cause or ''}", file=sys.stderr)

    async with asyncio.TaskGroup() as tasks:
        for _ in range(workers):
            tasks.create_task(drain_queues())


def _tasks(cases: Sequence[DefectCase], mode: str, endpoints: Sequence[ModelSettings], seed: int) -> list[list[Job]]:
    queues: list[list[Job]] = [
        [partial(modes.task, case=case, broken=broken, mode=mode, models=models) for case, broken in queue]
        for models, queue in zip(endpoints, assign_runs(cases, len(endpoints), seed), strict=True)
    ]
    return queues if len(queues) > 1 else [[job] for job in queues[0]]


def _endpoints(urls: Sequence[str]) -> list[ModelSettings]:
    found = [ModelSettings.from_env({**os.environ, **named}) for named in [{"VLM_URL": url} for url in urls] or [{}]]
    if not all(found):
        raise SystemExit("No model is set. Set VLM_URL or VLM_PROVIDER, and VLM_MODEL.")
    return [models for models in found if models]


async def _run(cases: list[DefectCase], given: argparse.Namespace) -> None:
    budgets = Budgets(steps=given.max_steps, seconds=given.max_seconds)
    some = sample(cases, given.sample, given.seed) if given.sample else cases
    twins = (True,) if given.broken_only else (False, True)
    if "smollm" in given.mode:
        require_llama()
    if given.endpoint is not None and given.claims:
        judges = {f"claims: {os.environ.get('VLM_MODEL')}": _endpoints(given.endpoint)[0]}
        claims = [[partial(modes.judged_by, case=case, twins=twins, judges=lambda: judges)] for case in some]
        await _work(claims, given.workers, given, budgets)
    elif given.endpoint is not None:
        mode = f"tasks: {os.environ.get('VLM_MODEL')}"
        await _work(_tasks(some, mode, _endpoints(given.endpoint), given.seed), given.workers, given, budgets)
    scripted = SCRIPTED | {"hostile": partial(modes.hostile_judges, names=tuple(given.judge))}
    for run in (scripted[mode] for mode in given.mode if mode in scripted):
        await _work([[partial(run, case=case, twins=twins)] for case in some], given.workers, given, budgets)
    if "smollm" in given.mode:
        few = sample(cases, given.sample or SMOLLM_CLAIMS, given.seed)
        with serve_smollm(given.json.with_suffix(".llama.log")) as models:
            judge = partial(modes.judged_by, twins=twins, judges=lambda: {"SmolLM2: claims": models})
            tasks = _tasks(few[:SMOLLM_TASKS], "SmolLM2: tasks", [models], given.seed)
            await _work([*([partial(judge, case=case)] for case in few), *tasks], 1, given, SMOLLM_BUDGETS)


def main() -> int:
    given = _arguments()
    cases = reworded(_chosen(given.case)) if given.reworded else _chosen(given.case)
    if given.list:
        print("\n".join(f"{case.name:22}{case.app:11}{case.kind:15}{case.defect}" for case in cases))
        return 0
    if given.sum:
        results = summarize(outcome for path in given.sum for outcome in _read(path))
    else:
        os.environ["BROWSER_PATH"] = find_browser(os.environ)  # The virtual phone uses it too.
        given.json.parent.mkdir(parents=True, exist_ok=True)
        print(f"Writing {given.json}", file=sys.stderr)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the devices are closed.
        asyncio.run(_run(cases, given))
        results = _append(given.json)
    print(table(results))
    return 0 if all(score.met_target for score in results.scores) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (TapproofError, FileNotFoundError) as error:
        sys.exit(str(error))
