"""`tapproof session`, by the commands that SKILL.md gives to a coding agent."""

import json
import re
import shlex
import socket
from functools import partial
from pathlib import Path

import pytest

from formats.grammar import parse
from protocol.steps import AiAction, AiCheck
from tests.tapproof.command import tapproof

SKILL = (Path(__file__).parents[2] / "SKILL.md").read_text()


def test_every_step_that_the_skill_shows_is_plain():
    rows = re.findall(r"^\| (?:Act|Check|Say which) \|.*", SKILL, re.M)
    steps = re.findall("`(.*?)`", "".join(rows))
    assert len(steps) > 15
    assert [step for step in steps if isinstance(parse(step), AiAction | AiCheck)] == []


@pytest.mark.slow
def test_a_session_holds_the_app_between_commands_and_saves_what_passed(tmp_path, shop):
    run = partial(tapproof, tmp_path, XDG_CACHE_HOME=str(tmp_path / "cache"), PASSWORD="correct-horse-42")
    lines = re.search(r"```sh\n(.*?)```", SKILL, re.S)[1].replace("http://127.0.0.1:8000/", shop).splitlines()
    opening, sign_in, check, save, close, replay = (shlex.split(line, comments=True)[1:] for line in lines)
    try:
        assert 'field "Email"' in run(*opening).stdout
        assert 'Checks for what changed:\n  Verify "Welcome back" is visible' in run(*sign_in).stdout
        done = run(*check, "Tap #4", 'assert: Verify "Your baskets" is visible\ntimeout: 0.2', "Go back")
        assert (done.returncode, "Steps not run: 1" in done.stdout) == (1, True), done.stdout
        assert run("session", "step", "Buy the cheapest mug").returncode == 2
        (entry,) = (json.loads(path.read_text()) for path in tmp_path.glob("cache/tapproof/sessions/*.json"))
        with socket.create_connection(("127.0.0.1", entry["port"])) as stranger:
            stranger.sendall(b'{"type": "close", "token": "wrong"}\n')
            assert stranger.recv(1) == b""
        assert run(*save).returncode == 0
    finally:
        closed = run(*close)
    assert (closed.returncode, run("session", "list").stdout) == (0, "No session is open.\n")
    saved = (tmp_path / save[-1]).read_text()
    assert saved.endswith('  - Verify "Welcome back" is visible\n  - Tap "Basket"\n')
    assert ("secrets: [PASSWORD]" in saved, "horse" in saved) == (True, False)
    assert run(*replay).returncode == 0
