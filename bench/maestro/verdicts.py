"""Runs the flows of cases.yaml through Tapproof and through maestro-runner, and compares their verdicts.

maestro-runner calls its maker's server, so this runs only in a network namespace that has nothing but loopback:

    unshare -rn sh -c 'ip link set lo up; python -m bench.maestro.verdicts PATH/TO/maestro-runner'
"""

import argparse
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import yaml

HERE = Path(__file__).parent
FLOW_SECONDS = 120
LAUNCHED = re.compile(r"✓.*(launchApp|Launch the app)")


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def passes(command: list[str], folder: Path) -> bool | None:
    """None if the flow did not even launch the page, which is no verdict."""
    homes = {"HOME": str(folder), "MAESTRO_RUNNER_HOME": str(folder), "MAESTRO_NO_SANDBOX": "1"}
    done = subprocess.run(command, cwd=folder, env=os.environ | homes, capture_output=True, timeout=FLOW_SECONDS)
    (folder / "output.txt").write_bytes(output := done.stdout + done.stderr)
    return done.returncode == 0 if LAUNCHED.search(output.decode(errors="replace")) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runner", type=Path, help="maestro-runner's binary")
    parser.add_argument("names", nargs="*", help="cases, or must_pass or must_fail; by default all")
    parser.add_argument("--keep", type=Path, help="a folder for the flows, reports and output")
    options = parser.parse_args()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        parser.error("this machine has a network; run it under unshare")
    cases = yaml.safe_load((HERE / "cases.yaml").read_text())
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=str(HERE / "site")))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    site = f"http://127.0.0.1:{server.server_port}"
    browser = ["--platform", "web", "--browser", os.environ["BROWSER_PATH"], "--window-size", "412x839"]
    tools = {
        "Tapproof": [str(Path(sys.executable).with_name("tapproof")), "run", "flow.yaml"],
        "maestro-runner": [str(options.runner.resolve()), *browser, "test", "flow.yaml"],
    }
    right = dict.fromkeys(tools, 0)
    total = 0
    with tempfile.TemporaryDirectory() as scratch:
        for group in ("must_pass", "must_fail"):
            for name, commands in cases[group].items():
                if options.names and not {name, group} & set(options.names):
                    continue
                total += 1
                flow = yaml.safe_dump_all([{"url": site, "env": {"SITE": site}}, ["launchApp", *commands]])
                wrong = []
                for tool, command in tools.items():
                    folder = (options.keep or Path(scratch)) / name / tool
                    folder.mkdir(parents=True)
                    for file, text in (cases["files"] | {"flow.yaml": flow}).items():
                        (folder / file).write_text(text)
                    if passes(command, folder) == (group == "must_pass"):
                        right[tool] += 1
                    else:
                        wrong.append(tool)
                print(f"{group:10} {name:30} {'wrong: ' + ', '.join(wrong) if wrong else 'both right'}", flush=True)
    print(", ".join(f"{tool}: {count} of {total}" for tool, count in right.items()))


if __name__ == "__main__":
    main()
