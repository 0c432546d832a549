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


def load(path: Path) -> tuple[str, dict[str, str]]:
    """Why the flow is refused, or "", and the made-up value of each variable that -e or a calling flow would give."""
    variables: dict[str, str] = {}
    while True:
        planner = JobPlanner(RunFlags(variables=variables), {})
        try:
            for job in planner.jobs(load_journey(path, variables).file, path):
                validate_run(job.spec, has_model=True, secrets=job.secrets)
        except BadInput as error:
            unset = _UNSET.search(error.message)
            name = unset[1] if unset else ""
            if not name or name in variables or name.startswith("maestro_"):
                return str(error), variables
            variables[name] = "http://localhost" if re.search("URL|HOST", name, re.I) else "com.example"
        else:
            return "", variables


def main() -> None:
    for folder in map(Path, sys.argv[1:]):
        outcomes = [load(path) for path in sorted(folder.rglob("*.y*ml")) if is_flow_file(path)]
        given = [variables for refusal, variables in outcomes if not refusal]
        print(f"{folder}: {len(given)} of {len(outcomes)} flows load, {sum(map(bool, given))} of them with variables")
        print("  variables:", *sorted({name for variables in given for name in variables}))
        for line, count in Counter(line for text, _ in outcomes for line in text.splitlines()).most_common():
            print(f"  {count} × {line}")


if __name__ == "__main__":
    main()
