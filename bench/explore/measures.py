"""The measurements on one app. Tapproof is run as a command, and the app's proxy counts the crashes."""

import argparse
import asyncio
import json
import re
import shutil
import sys
from pathlib import Path
from random import Random
from time import monotonic
from typing import Any

import yaml

from bench.explore.crashes import Crash
from bench.explore.dead_controls import dead_script, live_controls
from bench.explore.peers import run_bombadil, run_gremlins
from bench.mutants.catalog import BenchApp
from bench.mutants.proxy import MutantProxy, Visit

Result = dict[str, Any]


async def _tapproof(folder: Path, *arguments: object) -> list[Result]:
    with (folder / "tapproof.log").open("a") as log:
        command = sys.executable, "-m", "tapproof", *map(str, arguments), "--json"
        process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE, stderr=log)
        output, _ = await process.communicate()
    runs: list[Result] = json.loads(output)["runs"]
    return runs


def _seeded_name(text: str) -> str | None:
    found = re.search(r"Seeded crash ([\w-]+)", text)
    return found[1] if found else None


class AppBench:
    """Each measurement gets its own copy of the app's data."""

    def __init__(
        self,
        proxy: MutantProxy,
        app: BenchApp,
        crashes: list[Crash],
        script: str,
        folder: Path,
        given: argparse.Namespace,
    ) -> None:
        self._proxy = proxy
        self._app = app
        self._crashes = crashes
        self._script = script
        self._folder = folder
        self._given = given

    async def _visit(self, script: str = "") -> Visit:
        visit = await self._proxy.visit(self._app)
        visit.script = script
        return visit

    async def measure(self, part: str) -> Result:
        if part in ("gremlins", "bombadil"):
            visit = await self._visit(self._script)
            await (run_gremlins if part == "gremlins" else run_bombadil)(visit.url, self._given.seconds, self._folder)
            return {"found": sorted(set(visit.notes))}
        return await {"shortest": self._shortest, "explore": self._find_crashes, "suite": self._try_suite}[part]()

    async def _shortest(self) -> Result:
        """Check that each crash can be reached, by the steps that are taken to be the fewest."""
        folder = self._folder / "shortest"
        folder.mkdir(exist_ok=True)
        for crash in self._crashes:
            others = [f"Seeded crash {other.name}" for other in self._crashes if other.name not in crash.name]
            visit = await self._visit(self._script)
            journey = {"name": crash.name, "url": visit.url, "allow": others, "steps": list(crash.steps)}
            (folder / f"{crash.name}.journey.yaml").write_text(yaml.safe_dump(journey))
        runs = await _tapproof(self._folder, "run", folder, "--out", self._folder / "runs")
        return {"unreachable": {run["name"]: run["summary"] for run in runs if not _seeded_name(run["summary"])}}

    async def _explore(self, visit: Visit, name: str, *flags: object) -> Result:
        given = self._given
        limit = ("--max-actions", given.max_actions) if given.max_actions else ()
        shutil.rmtree(self._folder / name, ignore_errors=True)
        arguments = "--url", visit.url, "--seed", given.seed, "--max-seconds", given.seconds, *limit, *flags
        [run] = await _tapproof(self._folder, "explore", *arguments, "--out", self._folder / name)
        return run

    async def _find_crashes(self) -> Result:
        """Only a bug that was confirmed counts. For a monkey, it is enough that the crash happened."""
        began = monotonic()
        found = (await self._explore(await self._visit(self._script), "seeded", "--no-suite"))["exploration"]
        steps = {_seeded_name(bug["text"]): len(bug["journey"]["steps"]) for bug in found["bugs"]}
        return {
            "found": sorted(filter(None, steps)),
            "steps": {name: count for name, count in steps.items() if name},
            "not_repeated": [bug["text"] for bug in found["not_repeated"]],
            "other_bugs": [bug["text"] for bug in found["bugs"] if not _seeded_name(bug["text"])],
            "actions": found["actions"],
            "seconds": round(monotonic() - began),
        }

    async def _run_suite(self, visit: Visit, *flags: object) -> list[Result]:
        journeys = self._folder / "unbroken" / "journeys"
        return await _tapproof(
            self._folder, "run", journeys, "--url", visit.url, "--out", self._folder / "runs", *flags
        )

    async def _try_suite(self) -> Result:
        """Explore the unbroken app. Then run its suite on fresh data, again and again, and with one dead control."""
        found = (await self._explore(await self._visit(), "unbroken"))["exploration"]
        result: Result = {"alarms": [bug["text"] for bug in found["bugs"]], "journeys": len(found["journeys"])}
        if not found["journeys"]:
            return result
        runs = await self._run_suite(await self._visit(), "--repeat", self._given.repeats)
        result |= {"runs": len(runs), "failures": [run["summary"] for run in runs if run["status"] != "passed"]}
        controls = await live_controls(await self._visit(), self._run_suite)
        sample = Random(self._given.seed).sample(controls, min(self._given.dead, len(controls)))
        missed = []
        for control in sample:
            runs = await self._run_suite(await self._visit(dead_script(control)), "--fail-fast", "--timeout", 2)
            missed += [] if any(run["status"] == "failed" for run in runs) else [control]
        shutil.rmtree(self._folder / "runs")
        return result | {"controls": len(controls), "dead": len(sample), "missed": missed}
