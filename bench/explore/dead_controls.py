"""Finds the controls on the screens that a suite visits, and makes one of them dead."""

import json
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import unquote

from bench.mutants.proxy import Visit

_FUNCTION = Path(__file__).with_name("dead_controls.js").read_text().rstrip().removesuffix(";")
_LEFT_ALONE = re.compile(r"(?i)delete|remove|destroy|drop|clear.completed|log ?out|password")  # By default, on purpose.


def dead_script(name: str) -> str:
    return f"({_FUNCTION})({json.dumps(name)})"


async def live_controls(visit: Visit, run_suite: Callable[[Visit], Awaitable[object]]) -> list[str]:
    visit.script = dead_script("")
    await run_suite(visit)
    names = {name for note in visit.notes for name in json.loads(unquote(note))}
    # A link to a record that the suite stored has another name on each run, so it cannot be made dead.
    return sorted(name for name in names if not (_LEFT_ALONE.search(name) or "marigold" in name.lower()))
