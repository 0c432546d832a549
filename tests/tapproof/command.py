"""Runs the real command in a folder of its own, with none of this machine's settings."""

import os
import subprocess
import sys

TAPPROOF = [sys.executable, "-m", "tapproof"]
_KEPT = ("PATH", "HOME", "TMPDIR", "LANG", "BROWSER_PATH", "PLAYWRIGHT_BROWSERS_PATH")


def environment(**more):
    return {name: os.environ[name] for name in _KEPT if name in os.environ} | {"LOCAL_MATCH": "0"} | more


def tapproof(folder, *arguments, **env):
    command = [*TAPPROOF, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment(**env), capture_output=True, text=True, check=False)
