"""What the first release stored still opens whole.

That release wrote the results, baselines, databases and files in format_1/. Never write them again.
Its lock is replayed in tests/tapproof/test_locks.py.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from agent_pod.runner.execution import RunEnvironment
from agent_pod.runner.local_runner import LocalRunner
from gateway.context import open_context
from gateway.history.reindex import reindex_old_sessions
from gateway.settings import GatewaySettings
from protocol.result import RunResult
from tapproof.suite.jobs import JobPlanner, RunFlags
from tapproof.suite.loading import load_journey
from tests.support.gateway_server import SECRET_KEY, ServedGateway
from tests.support.runs import assert_passed, finish, verdict
from tests.support.users import UserClient

STORED = Path(__file__).with_name("format_1")


def losses(old, new, path=""):
    """Yield the path of each value in `old` that `new` lacks or has changed. `new` may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            yield from losses(value, new.get(name, ...), f"{path}/{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, value in enumerate(old):
            yield from losses(value, new[index], f"{path}/{index}")
    elif old != new:
        yield path


def test_a_lost_or_changed_value_is_noticed():
    old = {"kept": 1, "gone": None, "rows": [{"a": 1}], "short": [1, 2]}
    new = {"kept": 1, "added": 2, "rows": [{"a": 2}], "short": [1]}
    assert list(losses(old, new)) == ["/gone", "/rows/0/a", "/short"]


def test_a_result_loses_no_field():
    (stored,) = json.loads((STORED / "result.json").read_text(encoding="utf-8"))["runs"]
    assert list(losses(stored, RunResult.model_validate(stored).model_dump(mode="json"))) == []


@pytest.fixture
def run_card(browser_host, site, tmp_path):
    """Runs the stored journey, with its baselines, on its page with one change."""

    async def run(old="", new="", wait=15):
        path = STORED / "suite/card.journey.yaml"
        url = site.page(path.with_name("card.html").read_text().replace(old, new))
        planner = JobPlanner(RunFlags({"step_timeout": wait}, variables={"URL": url}), {})
        (job,) = planner.jobs(load_journey(path).file, path)
        runner = LocalRunner(tmp_path, RunEnvironment(lambda _: browser_host, planner.path_of, None))
        return await finish(runner, job.spec)

    return run


async def test_the_baselines_still_match_their_page(run_card):
    result = await run_card("gold", "pink")  # Only the masked badge differs.
    assert_passed(result)
    known = {finding.rule: finding.known for finding in result.findings if finding.rule}
    assert known == {"button-name": True, "color-contrast": True}


async def test_the_visual_baseline_still_fails_a_changed_page(run_card):
    assert verdict(await run_card("navy", "green", wait=1)) == ("failed", "check_failed")


@pytest.fixture
def first_answers(storage, request):
    """Restores the stored gateway. Gives a member's key, and what the first release answered on some routes."""
    home = Path(storage["TAPPROOF_HOME"])
    shutil.copytree(STORED / "files", home / "files")
    folder = STORED / ("postgres" if "DATABASE_URL" in storage else "sqlite")
    dump = (folder / "database.sql").read_text(encoding="utf-8")
    if url := storage.get("DATABASE_URL"):
        request.getfixturevalue("postgres").sql(dump, url.rpartition("/")[2]).check_returncode()
    else:
        with closing(sqlite3.connect(home / "tapproof.db")) as database:
            database.executescript(dump)
    return json.loads((folder / "answers.json").read_text(encoding="utf-8"))


@pytest.mark.slow
async def test_a_gateway_keeps_its_history_files_accounts_and_queue(
    storage, first_answers, start_gateway, start_fake_pods
):
    # The device comes first, since a gateway with none would end the queued session as an error.
    (pod,) = await start_fake_pods()
    settings = GatewaySettings.from_env(storage | {"SECRET_KEY": SECRET_KEY, "PROVISIONER": "none"})
    async with open_context(settings) as ctx:
        await ServedGateway("", ctx, None, None).add_pod(pod)
    gateway = await start_gateway()
    for route, answer in first_answers["answers"].items():
        reply = await gateway.http.get(f"/api/{route}")
        assert list(losses(answer, reply.json(), route)) == []
    screenshot = await gateway.http.get("/api/sessions/S1/steps/2/screenshot")
    assert screenshot.content == (STORED / "files/sessions/1/1/screens/0002.jpg").read_bytes()
    assert "Sign in" in (await gateway.http.get("/api/suites/T1/report.xml")).text

    async with UserClient(base_url=gateway.url, trust_env=False) as ada:
        assert (await ada.get("/api/sessions", headers=first_answers["headers"])).status_code == 200
        assert (await ada.enter("login", email="ada@example.com")).is_success

    assert_passed(await gateway.result(4))  # It was waiting in the queue, with an encrypted secret.
    assert pod.runs[0].secrets == {"PIN": "90210"}
    assert await gateway.submit() == 5

    await reindex_old_sessions(gateway.ctx)
    old = [(await gateway.http.get(f"/api/sessions/S{number}")).json() for number in (1, 2, 3)]
    for session in old:
        journey = (await gateway.http.get(f"/api/journeys/{session['journey']}")).json()
        assert session["id"] in [run["session"] for build in journey["builds"] for run in build["runs"]]
    failing = (await gateway.http.get("/api/journeys/failing")).json()["first_failures"]
    assert [one["id"] for one in failing] == [one["id"] for one in old if one["status"] == "failed"] != []
