"""Sums up the results in a folder, and holds them against the targets."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from bench.explore.crashes import Crash

TOOLS = ("explore", "gremlins", "bombadil")


def _read(folder: Path, part: str) -> dict[str, Any]:
    path = folder / f"{part}.json"
    result: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}
    return result


def _counts(folder: Path, crashes: list[Crash]) -> Counter[str]:
    suite = _read(folder, "suite")
    steps = _read(folder, "explore").get("steps", {})
    counts = Counter({tool: len(_read(folder, tool).get("found", ())) for tool in TOOLS})
    counts["seeded"] = len(crashes)
    counts["short"] = sum(steps[crash.name] <= len(crash.steps) + 1 for crash in crashes if crash.name in steps)
    counts["alarms"] = len(suite.get("alarms", ()))
    counts["runs"] = suite.get("runs", 0)
    counts["passes"] = counts["runs"] - len(suite.get("failures", ()))
    if not suite.get("failures"):  # A suite that fails anyway proves nothing by failing.
        counts["dead"] = suite.get("dead", 0)
        counts["caught"] = counts["dead"] - len(suite.get("missed", ()))
    return counts


def _row(name: str, counts: Counter[str]) -> str:
    cells = [name, *(counts[key] for key in ("seeded", *TOOLS))]
    cells += [f"{counts['short']} of {counts['explore']}", counts["alarms"]]
    cells += [f"{counts['passes']} of {counts['runs']}", f"{counts['caught']} of {counts['dead']}"]
    return f"| {' | '.join(map(str, cells))} |"


def report(out: Path, crashes: dict[str, list[Crash]]) -> bool:
    """Print a table, and return whether every target was measured and met."""
    print(
        "| App | Seeded | Tapproof | gremlins.js | Bombadil | Shrunk | Bugs if unbroken | Suite passes | Dead caught |"
    )
    total: Counter[str] = Counter()
    names = [name for name in crashes if any((out / name).glob("*.json"))]
    for name in names:
        counts = _counts(out / name, crashes[name])
        total.update(counts)
        print(_row(name, counts))
    print(_row("All", total))
    found, best_peer = total["explore"], max(total["gremlins"], total["bombadil"])
    targets = [
        ("90% of the crashes are found", ["explore"], found >= 0.9 * total["seeded"]),
        ("more are found than by either peer", TOOLS, found > best_peer),
        ("no bug is reported in an unbroken app", ["suite"], not total["alarms"]),
        ("each is shrunk to within one step of the fewest", ["explore"], total["short"] == found > 0),
        ("the suites always pass", ["suite"], total["passes"] == total["runs"] > 0),
        ("they catch 80% of dead controls", ["suite"], total["caught"] >= 0.8 * total["dead"] > 0),
    ]
    outcomes = []
    for target, parts, is_met in targets:
        is_measured = bool(names) and all(_read(out / name, part) for name in names for part in parts)
        outcomes.append(("Met" if is_met else "MISSED") if is_measured else "Not measured")
        print(f"{outcomes[-1]}: {target}")
    return set(outcomes) == {"Met"}
