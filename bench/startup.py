"""Times whole processes, start-up included: `python -m bench.startup journey | maestro | pod`.

All of them use the same Chromium on Backbone's TodoMVC, and take turns. Tapproof takes a screenshot of every step.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

import httpx
import yaml

from agent_pod.devices.browser.discovery import find_browser
from agent_pod.devices.browser.profiles import find_profile
from agent_pod.devices.browser.switches import SWITCHES
from bench.mutants.install import node_modules

MAESTRO_RUNNER = "maestro-runner@1.1.27"
FIELD = "What needs to be done?"
TODOS = [f"Buy {thing}" for thing in "milk eggs tea rice jam salt figs oats kale leeks plums soap".split()]  # noqa: SIM905
BARE_SCRIPT = Path(__file__).with_name("bare_playwright.py")

Work = Callable[[], object]


def journey_steps() -> Iterator[tuple[str, list[str]]]:
    """Sixty steps, of which 24 are checks. Each comes with the same for the bare script."""
    for todo in TODOS:
        yield f'Type "{todo}" into "{FIELD}"', ["fill", todo]
        yield "Press Enter", ["enter", ""]
        yield f'Verify "{todo}" is visible', ["see", todo]
    for done, todo in enumerate(TODOS, 1):
        yield f'Tick the checkbox left of "{todo}"', ["tick", todo]
        yield f'Verify "Clear completed ({done})" is visible', ["see", f"Clear completed ({done})"]


def maestro_commands() -> Iterator[object]:
    yield "launchApp"
    for todo in TODOS:
        yield from ({"tapOn": {"id": "new-todo"}}, {"inputText": todo}, {"pressKey": "Enter"}, {"assertVisible": todo})


@contextmanager
def serve_todomvc() -> Iterator[str]:
    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            pass

    folder = node_modules(["todomvc@0.1.1"]) / "todomvc/examples/backbone"
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def command(folder: Path, *arguments: object, **environ: str) -> Work:
    def run() -> None:
        done = subprocess.run(
            list(map(str, arguments)), cwd=folder, env=os.environ | environ, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def compare(title: str, works: Mapping[str, Work], rounds: int) -> None:
    """Print each median beside that of the first. One more round comes first, to warm the disk's cache."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds + 1):
        for name, work in works.items():
            began = time.perf_counter()
            own_time = work()
            times[name].append(own_time if isinstance(own_time, float) else time.perf_counter() - began)
    medians = {name: median(taken[1:]) for name, taken in times.items()}
    print(f"{title} (medians of {rounds})")
    for name, taken in medians.items():
        print(f"  {name:44}{taken:6.2f} s {taken / next(iter(medians.values())):6.2f}", flush=True)


def tapproof_run(folder: Path, file: str) -> Work:
    return command(folder, sys.executable, "-m", "tapproof", "run", file)


def journey(url: str, folder: Path, options: argparse.Namespace) -> None:
    plain, bare = zip(*journey_steps(), strict=True)
    (folder / "todo.journey.yaml").write_text(yaml.safe_dump({"url": url, "steps": list(plain)}))
    phone = find_profile(None)
    plan = {"url": url, "steps": bare, "switches": SWITCHES, "size": phone.size, "density": phone.density}
    (folder / "plan.json").write_text(json.dumps(plan))
    works = {
        "Bare Playwright, no screenshots": command(folder, sys.executable, BARE_SCRIPT, "plan.json"),
        "Tapproof": tapproof_run(folder, "todo.journey.yaml"),
    }
    compare(f"A journey of {len(plain)} steps", works, options.rounds)


def maestro(url: str, folder: Path, options: argparse.Namespace) -> None:
    commands = list(maestro_commands())
    (folder / "flow.yaml").write_text(yaml.safe_dump_all([{"url": url}, commands]))
    (program,) = node_modules([MAESTRO_RUNNER]).glob("@devicelab/maestro-runner-*/bin/maestro-runner")
    width, height = find_profile(None).size
    flags = "--platform", "web", "--browser", os.environ["BROWSER_PATH"], "--window-size", f"{width}x{height}"
    home = {"HOME": str(folder), "MAESTRO_RUNNER_HOME": str(folder), "MAESTRO_NO_SANDBOX": "1"}
    theirs = partial(command, folder, program, *flags, "test", "--output", "out", "--flatten", **home)
    works = {
        "maestro-runner, no screenshots": theirs("flow.yaml"),
        "Tapproof": tapproof_run(folder, "flow.yaml"),
        "maestro-runner, a screenshot of every step": theirs("--artifacts", "always", "flow.yaml"),
    }
    compare(f"A Maestro flow of {len(commands)} commands", works, options.rounds)


def first_action(python: str, url: str, folder: Path) -> float:
    """Seconds from starting a pod to the verdict on one typed step."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    key = "k" * 32
    request = {"model": "android-agent", "messages": [{"role": "user", "content": f'Type "Milk" into "{FIELD}"'}]}
    with httpx.Client(headers={"Authorization": f"Bearer {key}"}, timeout=120, trust_env=False) as http:
        began = time.perf_counter()
        arguments = python, "-m", "tapproof", "pod", "--port", str(port), "--url", url
        quiet = subprocess.DEVNULL
        with subprocess.Popen(arguments, cwd=folder, env=os.environ | {"API_KEY": key}, stdout=-1, stderr=quiet) as pod:
            assert pod.stdout and b"is ready" in pod.stdout.readline()
            answer = http.post(f"http://127.0.0.1:{port}/v1/chat/completions", json=request)
            took = time.perf_counter() - began
            pod.terminate()
            pod.communicate()
    assert "PASSED" in answer.text, answer.text
    return took


def pod(url: str, folder: Path, options: argparse.Namespace) -> None:
    pythons = ({"The other version": options.against} if options.against else {}) | {"This version": sys.executable}
    works = {name: partial(first_action, python, url, folder) for name, python in pythons.items()}
    compare("A cold pod's first action", works, options.rounds)


def rerun_with_only_loopback(arguments: Sequence[str]) -> None:
    """maestro-runner asks its maker's server for updates, so everything runs in a network namespace of its own."""
    script = 'ip link set lo up && exec "$@" --isolated'
    namespace = ["unshare", "--net", "--map-root-user", "sh", "-c", script, "sh"]
    sys.exit(subprocess.run([*namespace, sys.executable, "-m", "bench.startup", *arguments]).returncode)


PARTS = {"journey": journey, "maestro": maestro, "pod": pod}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.startup", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="All of them, if none is named.")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--against", metavar="PYTHON", help="The Python of another installed version, for the pod.")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"There is no part {', '.join(unknown)}.")
    os.environ["BROWSER_PATH"] = find_browser(os.environ)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with serve_todomvc() as address, tempfile.TemporaryDirectory() as scratch:
        if not given.isolated:
            node_modules([MAESTRO_RUNNER])
            rerun_with_only_loopback(sys.argv[1:])
        for part in given.parts or PARTS:
            PARTS[part](address, Path(scratch), given)
