"""Runs Tapproof and bare Playwright on mutants of other people's apps. Exits 1 if Tapproof misses a target."""

import argparse
import asyncio
import os
import shutil
import signal
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from itertools import islice
from pathlib import Path

from playwright.async_api import async_playwright

from bench.mutants.catalog import BenchApp, load_apps
from bench.mutants.install import CACHE
from bench.mutants.mutators import Mutant, mutant_stream
from bench.mutants.oracle import Oracle, app_version
from bench.mutants.proxy import MutantProxy, serve_proxy
from bench.mutants.results import OracleResult, ResultLog, ScoredMutant, TapproofResult, meets_targets, report
from bench.mutants.tapproof_run import TapproofCommand

BATCH_SIZE = 150  # Journeys for one `tapproof run`.


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.mutants", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1, help="Picks the mutants. Default: 1.")
    add("--defects", type=int, default=1000, metavar="N", help="Default: 1000.")
    add("--twins", type=int, default=300, metavar="N", help="Harmless mutants. Default: 300.")
    add("--quick", action="store_true", help="Only the first 40 defects and 12 twins.")
    add("--app", nargs="+", metavar="NAME", help="Only these apps.")
    add("--workers", type=int, default=4, help="Mutants at once. Default: 4.")
    add("--out", type=Path, default=CACHE / "results", help="Results are added here, and reused. Default: %(default)s")
    add("--tapproof", type=Path, default=Path(__file__).parents[2], metavar="CHECKOUT", help="Measure another one.")
    only = parser.add_mutually_exclusive_group().add_argument
    only("--oracle-only", action="store_true", help="Run the oracle and Playwright, and leave Tapproof for later.")
    only("--sum", action="store_true", help="Run nothing, and count the results so far.")
    only("--replay", nargs="+", metavar="ID", help="Run these mutants again, and keep their reports and screenshots.")
    only("--unchanged", action="store_true", help="Run Tapproof on each whole journey, with no mutant.")
    given = parser.parse_args()
    if given.workers < 1 or min(given.defects, given.twins) < 0:
        parser.error("--workers must be above 0, and --defects and --twins must not be below 0")
    if given.quick:
        given.defects, given.twins = 40, 12
    return given


def _browser_path() -> str:
    path = os.environ.get("BROWSER_PATH") or shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not path:
        raise SystemExit("No browser was found. Install chromium-headless-shell, or set BROWSER_PATH.")
    return path


@asynccontextmanager
async def _start_oracle(proxy: MutantProxy) -> AsyncIterator[Oracle]:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=_browser_path(), args=["--disable-gpu"])
        yield Oracle(browser, proxy)


class Benchmark:
    """One seed's mutants and their results."""

    def __init__(self, apps: Sequence[BenchApp], given: argparse.Namespace) -> None:
        self._apps = apps
        self._given = given
        self._versions = {app.name: app_version(app) for app in apps}
        self._oracle_log = ResultLog(given.out / "oracle.jsonl", OracleResult)
        self._tapproof_log = ResultLog(given.out / "tapproof.jsonl", TapproofResult)
        self._tapproof = TapproofCommand(given.tapproof.resolve(), _browser_path(), given.workers)

    def _judged(self, mutant: Mutant) -> OracleResult | None:
        return self._oracle_log.get(mutant, self._versions[mutant.target.app.name])

    def _drawn(self) -> list[Mutant]:
        """As many mutants as are wanted, with one more for each that was discarded.

        Defects and twins are mixed evenly, so that a run that is cut short is still a fair sample.
        """
        places: list[tuple[float, Mutant]] = []
        for harmless, wanted in ((False, self._given.defects), (True, self._given.twins)):
            kept = 0
            for mutant in mutant_stream(self._apps, self._given.seed, harmless):
                if kept == wanted:
                    break
                places.append((kept / wanted, mutant))
                judged = self._judged(mutant)
                kept += not (judged and judged.discarded)
        return [mutant for _, mutant in sorted(places, key=lambda place: place[0])]

    async def run_oracle(self, proxy: MutantProxy) -> None:
        async def work(oracle: Oracle, mutants: Iterator[Mutant]) -> None:
            for mutant in mutants:
                result = await oracle.judge(mutant)
                self._oracle_log.add(result)
                print(f"oracle    {result.discarded or 'kept':20}{mutant.id}", file=sys.stderr)

        while waiting := [mutant for mutant in self._drawn() if not self._judged(mutant)]:
            queue = islice(waiting, BATCH_SIZE)
            async with _start_oracle(proxy) as oracle, asyncio.TaskGroup() as workers:
                for _ in range(self._given.workers):
                    workers.create_task(work(oracle, queue))

    async def run_tapproof(self, proxy: MutantProxy) -> None:
        kept = [mutant for mutant in self._drawn() if (judged := self._judged(mutant)) and not judged.discarded]
        waiting = [mutant for mutant in kept if not self._tapproof_log.get(mutant, self._tapproof.version(mutant))]
        for start in range(0, len(waiting), BATCH_SIZE):
            batch = waiting[start : start + BATCH_SIZE]
            async with aclosing(self._tapproof.judge(proxy, batch, self._given.out / "wrong")) as results:
                async for result in results:
                    self._tapproof_log.add(result)
                    print(f"tapproof  {result.status:20}{result.mutant}", file=sys.stderr)

    def summarize(self) -> bool:
        rows = []
        discarded = []
        for mutant in self._drawn():
            judged = self._judged(mutant)
            if judged and judged.discarded:
                discarded.append((mutant, judged.discarded))
            elif judged and (result := self._tapproof_log.get(mutant, self._tapproof.version(mutant))):
                rows.append(ScoredMutant(mutant, judged.playwright, result))
        print(report(rows, discarded))
        return meets_targets(rows)

    async def replay(self, proxy: MutantProxy, mutants: Sequence[Mutant]) -> bool:
        """Its results are not added to the logs."""
        keep = self._given.out / "replays"
        judged = {}
        async with _start_oracle(proxy) as oracle:
            for mutant in mutants:
                shutil.rmtree(keep / mutant.id, ignore_errors=True)
                judged[mutant.id] = mutant, await oracle.judge(mutant, keep / mutant.id)
        rows = []
        async for result in self._tapproof.judge(proxy, mutants, keep, keep_all=True):
            mutant, found = judged[result.mutant]
            truth = "harmless" if mutant.harmless else "broken"
            if found.discarded:
                truth = f"discarded, {found.discarded}"
            print(f"{mutant.id}\n  Oracle: {truth}. Playwright: {found.playwright}.")
            print(f"  Tapproof: {result.status}. {result.summary}\n  {keep / mutant.id}")
            rows.append(ScoredMutant(mutant, found.playwright, result))
        return all(row.is_right for row in rows)

    async def run_unchanged(self, proxy: MutantProxy) -> bool:
        journeys = [
            {
                "name": f"{app.name}.{name}",
                "url": (await proxy.visit(app)).url,
                "steps": [text for step in steps for text in step.texts],
            }
            for app in self._apps
            for name, steps in app.journeys.items()
        ]
        passes = 0
        async for result, folder in self._tapproof.run(journeys):
            passes += result["status"] == "passed"
            if result["status"] != "passed":
                kept = shutil.copytree(folder, self._given.out / "wrong" / result["name"], dirs_exist_ok=True)
                print(f"{result['status']:7}{result['name']}  {result['summary']}\n       {kept}")
        print(f"{passes} of {len(journeys)} journeys passed.")
        return passes == len(journeys)


async def _run(benchmark: Benchmark, replayed: Sequence[Mutant], given: argparse.Namespace) -> bool:
    async with serve_proxy() as proxy:
        if replayed:
            return await benchmark.replay(proxy, replayed)
        if given.unchanged:
            return await benchmark.run_unchanged(proxy)
        await benchmark.run_oracle(proxy)
        if given.oracle_only:
            return True
        await benchmark.run_tapproof(proxy)
    return benchmark.summarize()


def main() -> int:
    given = _arguments()
    apps = {name: app for name, app in load_apps().items() if app.journeys}
    if unknown := set(given.app or ()) - set(apps):
        raise SystemExit(f"There is no app called {', '.join(sorted(unknown))}. The apps are {', '.join(apps)}.")
    try:
        replayed = [Mutant.parse(text, apps) for text in given.replay or ()]
    except ValueError as error:
        raise SystemExit(str(error)) from None
    given.out.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark([app for app in apps.values() if not given.app or app.name in given.app], given)
    if given.sum:
        return 0 if benchmark.summarize() else 1
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # So that the browsers are closed.
    with suppress(KeyboardInterrupt):
        return 0 if asyncio.run(_run(benchmark, replayed, given)) else 1
    print("Stopped. Run the same command to go on, or add --sum to count the results so far.", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
