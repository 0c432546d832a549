import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.tapproof.command import tapproof

ROOT = Path(__file__).parents[2]


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(app, *flags):
    with socket.socket() as held:  # Bound but not listening: the app can have the port, and no other test is given it.
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("127.0.0.1", 0))
        port = held.getsockname()[1]
        command = [sys.executable, "-m", "tests.examples.apps", app, str(port), *flags]
        with subprocess.Popen(command, cwd=ROOT) as server:
            try:
                while not answers(port):
                    assert server.poll() is None
                    time.sleep(0.1)
                yield f"http://127.0.0.1:{port}"
            finally:
                server.terminate()


@pytest.mark.parametrize(
    ("app", "variable", "failure"),
    [("datasette", "DATASETTE={}/", '"2 rows where search matches"'), ("flask-admin", "ADMIN={}/admin/", "yaml:16:")],
)
def test_a_journey_passes_on_the_app_and_fails_when_it_is_broken(tmp_path, app, variable, failure):
    with serving(app) as url:
        sound = tapproof(tmp_path, "run", ROOT / "examples" / app, "-e", variable.format(url), "--timeout", 15)
    assert sound.returncode == 0, sound.stdout
    with serving(app, "--broken") as url:
        broken = tapproof(tmp_path, "run", ROOT / "examples" / app, "-e", variable.format(url))
    assert (broken.returncode, failure in broken.stdout.partition("FAILED")[2]) == (1, True), (
        broken.stdout + broken.stderr
    )
