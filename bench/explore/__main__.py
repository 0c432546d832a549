"""Counts the seeded crashes that `tapproof explore` and two monkeys find, and tries the suites that it writes."""

import argparse
import asyncio
import json
import os
import shutil
import sys
from pathlib import Path

from bench.explore.crashes import crash_script, load_crashes
from bench.explore.measures import AppBench
from bench.explore.results import report
from bench.mutants.catalog import load_apps
from bench.mutants.install import CACHE
from bench.mutants.proxy import serve_proxy

PARTS = ("shortest", "explore", "gremlins", "bombadil", "suite")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.explore", description=__doc__)
    add = parser.add_argument
    add("--app", nargs="+", metavar="NAME", help="Only these apps.")
    add(
        "--part", nargs="*", choices=PARTS, default=PARTS, help="Only these parts. With none, count the results so far."
    )
    add("--seconds", type=float, default=60, help="For each app and tool. Default: 60.")
    add("--max-actions", type=int, help="End Tapproof's walk after so many, whatever the machine's speed.")
    add("--seed", type=int, default=1)
    add("--repeats", type=int, default=20, help="Runs of each suite. Default: 20.")
    add("--dead", type=int, default=8, help="Controls to make dead in each app, one at a time. Default: 8.")
    add("--out", type=Path, default=CACHE / "explore", help="Results are added here. Default: %(default)s")
    return parser.parse_args()


async def _measure(given: argparse.Namespace) -> None:
    apps = load_apps()
    crashes = load_crashes()
    async with serve_proxy() as proxy:
        for name in given.app or crashes:
            folder = given.out / name
            folder.mkdir(parents=True, exist_ok=True)
            bench = AppBench(proxy, apps[name], crashes[name], crash_script(crashes[name]), folder, given)
            for part in given.part:
                result = await bench.measure(part) | {"load": round(os.getloadavg()[0], 1)}
                (folder / f"{part}.json").write_text(json.dumps(result))
                print(name, part, json.dumps(result), flush=True)


def main() -> int:
    given = _arguments()
    os.environ.setdefault("BROWSER_PATH", shutil.which("chromium-headless-shell") or shutil.which("chromium") or "")
    asyncio.run(_measure(given))
    return 0 if report(given.out, load_crashes()) else 1


if __name__ == "__main__":
    sys.exit(main())
