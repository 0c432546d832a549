"""The images by themselves."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.fleet.provisioners.contract import get
from tests.support.waiting import until
from tests.tapproof.command import tapproof

pytestmark = pytest.mark.infrastructure
SHELL = "chromium-headless-shell"
PROJECT = Path(__file__).parents[4]


@pytest.mark.parametrize(("image", "programs"), [("tapproof-agent", ["adb", SHELL]), ("tapproof-gateway", [])])
def test_an_image_is_not_root_and_holds_no_more_than_it_needs(engine, image, programs):
    script = f"id -u; for name in adb {SHELL} uv pip pytest; do command -v $name >/dev/null && echo $name; done; true"
    assert engine.containers.run(image, entrypoint=["sh", "-c", script], remove=True).decode().split() == [
        "10001",
        *programs,
    ]


def test_doctor_finds_the_engine_and_names_the_image_that_it_lacks(engine, tmp_path):
    done = tapproof(tmp_path, "doctor", "--only", "docker", DOCKER_HOST=os.environ["DOCKER_HOST"])
    assert re.search(r"✓ Docker +engine \d.*\n✓ Image +tapproof-agent\n· Image.*\n +docker pull redroid/", done.stdout)


async def test_run_local_serves_a_phone_of_the_hosts_adb_server_once_it_appears(
    engine, tmp_path, adb_server, start_phone
):
    phone, log = start_phone(faults=["unauthorized"]), tmp_path / "log"
    options = ["--build-arg", "BASE_IMAGE=tapproof-test-base", "--build-arg", "FETCH_SCRCPY=0"]
    command = [PROJECT / "scripts/run-local.sh", phone.serial, *options, "--build-arg", "PIP_INDEX_URL"]
    with log.open("w") as out:
        env = os.environ | adb_server.env | {"PORT": "8090"}
        process = subprocess.Popen(command, cwd=tmp_path, env=env, stdout=out, stderr=out)  # noqa: ASYNC220

    def said(words):
        assert process.poll() is None, log.read_text()
        return re.search(words, log.read_text())

    try:
        await until(lambda: said("Waiting for the device"), 240)
        phone.fault("unauthorized", on=False)
        await until(lambda: said(r"Viewer: +http://127.0.0.1:8090/stream.html#token=ey"), 120)
        assert await get("http://127.0.0.1:8090/metrics", said(r"API key: (\S+)")[1]) == 200
    finally:
        process.terminate()
        code = process.wait(120)
    assert code == 0
