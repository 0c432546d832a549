"""Whatever goes wrong with one result, the suite goes on, and says so in plain text."""

import io
import json
from pathlib import Path

import pytest
from rich.console import Console

from protocol.result import Finding, RunResult
from tapproof.suite import outputs
from tapproof.suite.jobs import Job
from tapproof.suite.runner import SuiteRunner
from tapproof.suite.worker_pool import SuiteWorker
from tapproof.terminal import _step_lines, print_json, print_line, styled
from tests.fakes.memory.widgets import Text
from tests.support.runs import spec_of
from tests.tapproof.command import tapproof
from tests.viewer.results import step

HALF_AN_EMOJI = "Great mug \ud83d"


class OneWorker:
    def __init__(self, runner):
        self._runner = runner

    def workers_for(self, jobs):
        return [SuiteWorker(self._runner, browser=True)]

    def is_stopped(self):
        return False


class RefusesOne:
    """A runner whose disk is full when it gets the run called First."""

    def __init__(self, runner):
        self._runner = runner
        self.events = runner.events

    async def submit(self, spec, key, secrets=None):
        if spec.name == "First":
            Path("/dev/full").write_text("x")
        return await self._runner.submit(spec, key, secrets)


@pytest.mark.parametrize(("status", "kept"), [("passed", "error"), ("failed", "failed")])
def test_a_result_that_cannot_be_written_gives_way_to_a_short_one(tmp_path, status, kept):
    finding = Finding.model_construct(kind="exception", text=HALF_AN_EMOJI)
    result = RunResult(id="a", name="A", status=status, summary="Done.", findings=(finding,))
    written = outputs.write_run(tmp_path, result)
    assert written.status == kept and "cannot be written" in written.summary
    assert outputs.report_path(tmp_path, written).stat().st_size
    assert outputs.write_index(tmp_path, [written]).stat().st_size


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
async def test_the_suite_goes_on_after_a_run_breaks_off(tmp_path, memory_host, make_memory_runner):
    url = memory_host.page(Text("Here"))
    jobs = [Job(spec_of(url, 'Verify "Here" is visible', name=name), {}) for name in ("First", "Second")]
    workers = OneWorker(RefusesOne(make_memory_runner()))
    runner = SuiteRunner(tmp_path / "runs", {}, None, Path, Console(file=io.StringIO()), remote=workers)
    (first,), (second,) = await runner.run(jobs)
    assert (first.status, second.status) == ("error", "passed")
    assert "No space left" in first.summary
    assert len(list(tmp_path.glob("runs/*/report.html"))) == 2


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_one_line_and_never_exit_code_0(tmp_path, site):
    url = site.page("<p>Here</p>")
    done = tapproof(tmp_path, "run", "--url", url, "--task", 'Verify "Here" is visible', "--junit", "/dev/full")
    assert done.returncode == 3 and "1 passed" in done.stdout
    (line,) = done.stderr.splitlines()
    assert line.startswith("Error: The disk that holds /dev/full is full.")


@pytest.mark.parametrize(
    "text",
    [
        "a\n::error::x",
        "a\n \t::set-output name=a::b",
        "::stop-commands::x",
        "a\r::error::x",
        "a ##[error]x",
        "##vso[x]",
    ],
)
def test_outside_text_is_never_a_command_to_a_ci_system(text, capsys):
    print_line(Console(), styled(text), 2)
    print_json({"text": text})
    lines = capsys.readouterr().out.splitlines()
    assert not any(line.lstrip().startswith("::") or "##[" in line or "##vso[" in line for line in lines)
    assert json.loads(lines[-1]) == {"text": text}


@pytest.mark.parametrize(("status", "words"), [("passed", "proved"), ("failed", "checked by code")])
def test_only_a_check_that_passed_is_called_proved(status, words):
    ((_, line),) = _step_lines(step("Verify", status, proof="proved"))
    assert f"Verify  {words}, " in line.plain
