"""--grep, --last-failed, --fail-fast, --shard and --watch, `tapproof report`, and what GitHub is told."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from protocol.errors import BadInput
from protocol.journey import Journey
from protocol.result import Origin, RunResult, Shard, StepResult
from protocol.spec import RunSpec
from tapproof.commands.report import report
from tapproof.github import report_to_github
from tapproof.suite import outputs
from tapproof.suite.jobs import Job
from tapproof.suite.selection import jobs_of_shard, jobs_that_failed, read_shard
from tapproof.suite.worker_pool import AttemptPolicy
from tests.tapproof.command import TAPPROOF, environment, tapproof
from viewer.reports.attempts import group_attempts


def job(name, sequence=None):
    return Job(RunSpec(name=name, journey=Journey(steps=())), {}, Path(f"{name}.yaml"), sequence)


def result(name, status="passed", /, **more):
    return RunResult(**{"id": name, "name": name, "source": f"{name}.yaml", "status": status, "summary": ""} | more)


def names(jobs):
    return "".join(job.spec.name for job in jobs)


def write_journey(folder, name, url, text):
    step = f'Verify "{text}" is visible'
    wait = 20 if text == "Here" else 0.1
    (folder / f"{name}.journey.yaml").write_text(f"url: {url}\ntimeout: {wait}\nsteps:\n  - {step}\n")


def verdicts(folder):
    runs = json.loads((folder / "tapproof-results/results.json").read_text())["runs"]
    return {run["name"]: run["status"] for run in runs}


def test_shards_have_every_job_once_and_keep_a_sequence_together():
    jobs = [job("a"), job("b", "flows"), job("c"), job("d", "flows"), job("e")]
    assert [names(jobs_of_shard(jobs, read_shard(f"{n}/3"))) for n in (1, 2, 3)] == ["ae", "bd", "c"]


@pytest.mark.parametrize("text", ["0/2", "3/2", "1", "1/0", "a/b", ""])
def test_a_shard_that_does_not_exist_is_refused(text):
    with pytest.raises(BadInput, match="names no shard"):
        read_shard(text)


def test_last_failed_takes_what_did_not_pass_with_its_sequence_and_under_its_new_name():
    jobs = [job("a"), job("b"), job("c", "flows"), job("d", "flows"), job("e"), job("f")]
    earlier = [result("a"), result("b", "stopped"), result("c"), result("d", "failed"), result("f")]
    assert names(jobs_that_failed(jobs, [*earlier, result("old", "error", source="e.yaml")])) == "bcde"


def test_fail_fast_ends_repeats_but_allows_retries():
    failed = [result("a"), result("a", "failed")]
    assert not AttemptPolicy(repeat=5, fail_fast=True).should_continue(failed)
    assert AttemptPolicy(retries=1, fail_fast=True).should_continue(failed[1:])


@pytest.mark.slow
def test_the_inner_loop(tmp_path, site):
    url = site.page("<p>Here</p>")
    for name, text in {"a": "Here", "b": "There", "c": "Here"}.items():
        write_journey(tmp_path, name, url, text)
    github = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(tmp_path.parent), "GITHUB_STEP_SUMMARY": "summary.md"}
    done = tapproof(tmp_path, "run", "--fail-fast", **github)
    assert (done.returncode, verdicts(tmp_path)) == (1, {"a": "passed", "b": "failed", "c": "stopped"})
    annotations = [line for line in done.stdout.splitlines() if line.startswith("::")]
    assert [line.partition("::Expected")[0] for line in annotations] == [
        f"::error file={tmp_path.name}/b.journey.yaml,line=4,title=b%3A failed"
    ]
    assert "### Tapproof: 1 failed, 1 stopped, 1 passed" in (tmp_path / "summary.md").read_text()
    plans = json.loads(tapproof(tmp_path, "run", "--last-failed", "--dry-run", "--json").stdout)["plans"]
    assert [plan["name"] for plan in plans] == ["b", "c"]
    assert tapproof(tmp_path, "run", "--grep", "nowhere").returncode == 2
    done = tapproof(tmp_path, "run", "--grep", "B.JOURNEY", "--shard", "2/2")
    assert (done.returncode, verdicts(tmp_path)) == (0, {})
    assert outputs.read_results(tmp_path / "tapproof-results").shard == Shard(number=2, total=2)


@pytest.mark.full
def test_watch_runs_a_saved_journey_alone_and_all_for_the_apps_code(tmp_path, site):
    url = site.page("<p>Here</p>")
    write_journey(tmp_path, "a", url, "Here")
    write_journey(tmp_path, "b", url, "There")
    command = [*TAPPROOF, "run", "--watch"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment(), stdout=subprocess.PIPE, text=True) as watching:

        def next_verdicts():
            assert any(line.startswith("Watching") for line in watching.stdout)
            return verdicts(tmp_path)

        try:
            assert next_verdicts() == {"a": "passed", "b": "failed"}
            (tmp_path / "app.sqlite").write_text("The app's own data starts no run.")
            write_journey(tmp_path, "b", url, "Here")
            assert next_verdicts() == {"b": "passed"}
            (tmp_path / "app.js").write_text("")
            assert next_verdicts() == {"a": "passed", "b": "passed"}
        finally:
            watching.send_signal(signal.SIGTERM)
    assert watching.returncode == 0


@pytest.fixture
def shards(tmp_path):
    folders = [tmp_path / name for name in "abc"]
    for number, folder in enumerate(folders, 1):
        folder.mkdir()
        run = outputs.write_run(folder, result(folder.name, "failed" if number == 3 else "passed"))
        outputs.write_index(folder, [run], shard=Shard(number=number, total=3))
    return folders


def test_report_merges_shards_with_their_reports(shards, tmp_path):
    assert report([*shards, shards[0]], tmp_path / "all", tmp_path / "junit.xml", False, {}) == 1
    assert [run.name for run in outputs.read_results(tmp_path / "all").runs] == ["a", "b", "c"]
    assert len(list(tmp_path.glob("all/*/report.html"))) == 3
    assert 'tests="3"' in (tmp_path / "junit.xml").read_text()


def test_a_missing_shard_is_no_pass(shards, tmp_path):
    assert report(shards[:2], tmp_path / "all", None, False, {}) == 2
    assert "shard 3/3 are missing" in (tmp_path / "all/index.html").read_text()
    shutil.rmtree(shards[0] / "a")
    with pytest.raises(BadInput, match="whole folder"):
        report(shards, tmp_path / "all", None, False, {})


def test_the_apps_text_stays_text_on_github(tmp_path):
    text = "100% \\| ``x` ![a](http://127.0.0.1/a) <img> ##[group]\n::stop-commands::x"
    step = StepResult(text=text, status="failed", origin=Origin(file=str(tmp_path / "a,b.yaml"), line=7))
    run = result("a", "failed", name=text, summary=text, steps=(step,))
    settings = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": tmp_path, "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
    console = Console(record=True, width=20)
    report_to_github(group_attempts([run], False), settings, console)
    (line,) = console.export_text().splitlines()
    assert line.startswith("::error file=a%2Cb.yaml,line=7,title=100%25 ")
    assert "##[" not in line
    page = MarkdownIt("commonmark").enable("table").render((tmp_path / "summary").read_text())
    assert (page.count("<td>"), page.count("<code>"), page.count("<img")) == (4, 3, 0)
