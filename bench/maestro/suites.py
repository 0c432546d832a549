"""Counts the Maestro flows under a folder that load, each on its own. Nothing is run.

python -m bench.maestro.suites PATH/TO/.maestro…
"""

import re
import sys
from collections import Counter
from pathlib import Path

from formats.validation import validate_run
from protocol.errors import BadInput
from tapproof.suite.jobs import JobPlanner, RunFlags
from tapproof.suite.loading import load_journey

_UNSET = re.compile(r"The variable (\w+) has no value")


def is_flow_file(path: Path) -> bool:
    text = path.read_text(errors="replace")
    return bool(re.search(r"^(appId|url) *:", text, re.M) and re.search(r"^---", text, re.M))


def refusal(path: Path) -> str:
    """Why the flow is refused, or "". Each variable that a team would pass with -e gets a made-up value."""
    variables: dict[str, str] = {}
    while True:
        planner = JobPlanner(RunFlags(variables=variables), {})
        try:
            for job in planner.jobs(load_journey(path, variables).file, path):
                validate_run(job.spec, has_model=True, secrets=job.secrets)
        except BadInput as error:
            unset = _UNSET.search(error.message)
            if unset is None or unset[1] in variables or unset[1].startswith("maestro_"):
                return str(error)
            variables[unset[1]] = "http://localhost" if re.search("URL|HOST", unset[1], re.I) else "com.example"
        else:
            return ""


def main() -> None:
    for folder in map(Path, sys.argv[1:]):
        refusals = [refusal(path) for path in sorted(folder.rglob("*.y*ml")) if is_flow_file(path)]
        print(f"{folder}: {refusals.count('')} of {len(refusals)} flows load")
        for line, count in Counter(line for text in refusals for line in text.splitlines()).most_common():
            print(f"  {count} × {line}")


if __name__ == "__main__":
    main()
