"""The reusable action, and the workflows that users copy."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tapproof.commands.init import workflow_text
from tests.fleet.provisioners.kubernetes.cluster import program

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]


def test_the_action_passes_its_inputs_as_arguments_and_never_as_code(tmp_path):
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][1]
    (tmp_path / "tapproof").write_text('#!/bin/sh\nprintf "%s\\n" "$@"; exit 1')
    (tmp_path / "tapproof").chmod(0o755)
    inputs = {
        "INPUT_PATHS": "my journeys\n*\n",
        "INPUT_URL": "$(echo a) b",
        "INPUT_SHARD": "",
        "INPUT_ARGUMENTS": "--tag=a",
    }
    assert inputs.keys() == step["env"].keys()
    env = inputs | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-e", "-c", step["run"]], env=env, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout.splitlines()[4:]) == (
        1,
        ["my journeys", "*", "--tag=a", "--url", "$(echo a) b"],
    )


@pytest.mark.infrastructure
def test_actionlint_accepts_the_action_and_every_workflow(tmp_path):
    workflows = tmp_path / ".github/workflows"
    workflows.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    for example in ROOT.glob("examples/github-actions*.yml"):  # It reads the metadata only of a local action.
        (workflows / example.name).write_text(example.read_text().replace("OWNER/tapproof@TAG", "./"))
    for android in (False, True):
        (workflows / f"init-{android}.yml").write_text(workflow_text(android))
    done = subprocess.run([program("actionlint")], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
