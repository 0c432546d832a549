"""The `tapproof session` commands. Each sends one line of JSON to the session's process, and prints its answer."""

import json
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from formats.variables import variable_names
from protocol.errors import BadInput, TapproofError
from tapproof.session.registry import entry_path, open_entries, read_entry


def _print_answer(line: bytes) -> int:
    if not line:
        raise TapproofError("The session's process ended without an answer.", "Open the session again.")
    answer = json.loads(line)
    print(answer["text"], file=sys.stderr if answer["is_error"] else sys.stdout)
    return int(answer["code"])


def open_session(name: str, target: Mapping[str, object], settings: Mapping[str, str]) -> int:
    # It keeps none of this command's streams, since a caller such as $(…) waits until they are all closed.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "tapproof.session.server"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert process.stdin and process.stdout
    try:
        with process.stdin:  # The settings may hold secrets, so they are no arguments.
            process.stdin.write(json.dumps({"name": name, "target": target, "settings": settings}).encode())
        return _print_answer(process.stdout.readline())
    except KeyboardInterrupt:
        process.terminate()
        raise


def ask(name: str, request: Mapping[str, object]) -> int:
    """Send a request to the session of this folder, or of the nearest one above it that has one."""
    entries = (read_entry(entry_path(name, folder)) for folder in (Path.cwd(), *Path.cwd().parents))
    entry = next(filter(None, entries), None)
    if entry is None:
        raise BadInput(
            f"No session named {name} is open in this folder. One ends after an hour with no command.",
            "Begin with `tapproof session open --url …`.",
        )
    try:
        with socket.create_connection(("127.0.0.1", entry.port)) as connection, connection.makefile("rb") as answers:
            connection.sendall(json.dumps({**request, "token": entry.token}).encode() + b"\n")
            line = answers.readline()
    except OSError:
        line = b""
    return _print_answer(line)


def run_steps(name: str, steps: Sequence[str], settings: Mapping[str, str]) -> int:
    variables = {name: settings[name] for name in variable_names(" ".join(steps)) if name in settings}
    return ask(name, {"type": "step", "steps": steps, "variables": variables})


def list_sessions() -> None:
    lines = [f"{entry.name}  {entry.target}  in {entry.folder}" for entry in open_entries()]
    print("\n".join(lines) or "No session is open.")
