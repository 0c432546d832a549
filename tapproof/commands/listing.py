"""`tapproof list`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.console import Console

from tapproof.suite import outputs
from tapproof.suite.discovery import Refused, discover
from tapproof.suite.loading import Loaded
from tapproof.terminal import say, words


def _row(found: Loaded | Refused) -> dict[str, Any]:
    if isinstance(found, Refused):
        return {"path": found.source, "name": found.name, "tags": [], "steps": 0, "problem": str(found.error)}
    journey = found.file.spec.get("journey")
    steps = sum(not step.inner for step in journey.every_step()) if journey else 0
    return {
        "path": str(found.path),
        "name": found.file.spec["name"],
        "tags": found.file.tags,
        "steps": steps,
        "problem": None,
    }


def list_journeys(paths: Sequence[Path], tags: Sequence[str], without: Sequence[str], as_json: bool) -> int:
    rows = [_row(found) for found in discover(paths or [Path()], tags, without)]
    if as_json:
        print(json.dumps({"format": 1, "journeys": rows}))
    else:
        console, widest = Console(highlight=False), max(len(row["path"]) for row in rows)
        for row in rows:
            size = f"{row['steps']} step{'s' * (row['steps'] > 1)}" if row["steps"] else "a task"
            about = words((row["name"], "bold"), (f"  {', '.join([size, *row['tags']])}", "dim"))
            say(
                console,
                words(f"{row['path']:{widest}}  ") + (words((row["problem"], "yellow")) if row["problem"] else about),
            )
    return outputs.BAD_INPUT if any(row["problem"] for row in rows) else outputs.PASSED
