"""The command as a user or a pipeline meets it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.tapproof.command import TAPPROOF, environment, tapproof

HEAVY = {"playwright", "pydantic", "PIL", "yaml", "jinja2", "adbutils", "httpx", "fastapi", "uvicorn", "mcp"}
MODEL_LIBRARIES = {"langchain_core", "langchain_openai", "langgraph", "openai", "onnxruntime"}


def journey(folder, name, url, *steps, head=""):
    lines = "".join(f"  - {step}\n" for step in steps)
    (folder / f"{name}.journey.yaml").write_text(f"name: {name}\nurl: {url}\n{head}steps:\n{lines}")


def imported_by(folder, *arguments, **env):
    command = [sys.executable, "-X", "importtime", *TAPPROOF[1:], *arguments]
    done = subprocess.run(command, cwd=folder, env=environment(**env), capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


def test_help_loads_no_heavy_library(tmp_path):
    loaded = imported_by(tmp_path, "--help")
    assert "typer" in loaded
    assert not loaded & (HEAVY | MODEL_LIBRARIES)


def test_a_plain_run_loads_no_model_library_though_a_model_is_set(tmp_path, site):
    arguments = "run", "--url", site.page("<p>Here</p>"), "--task", 'Verify "Here" is visible'
    loaded = imported_by(tmp_path, *arguments, VLM_URL=site.route("", "/v1"), VLM_MODEL="m")
    assert "pydantic" in loaded
    assert not loaded & {"playwright", *MODEL_LIBRARIES}


def test_the_demo_gives_both_verdicts_and_keeps_its_password(tmp_path):
    done = tapproof(tmp_path, "demo")
    assert (done.returncode, "Both verdicts are right" in done.stdout) == (0, True), done.stdout + done.stderr
    assert not [file for file in tmp_path.rglob("*.*") if b"correct-horse" in file.read_bytes()]


def test_a_suite_leaves_json_junit_reports_and_an_exit_code(tmp_path, site):
    url = site.page("<p>Here [bold]&#27;[2J</p>")
    journey(tmp_path, "good", url, 'Verify the screen contains "Here"', head="profiles: [small, tablet]\n")
    journey(tmp_path, "bad", url, 'Verify "There" is visible', head="timeout: 0.2\n")
    journey(tmp_path, "free", url, "Buy the cheapest mug")
    done = tapproof(tmp_path, "run", "--json", "--junit", "out/junit.xml", "--out", "out", "--workers", 2)
    printed = json.loads(done.stdout)
    assert (done.returncode, printed["format"]) == (1, 1)
    assert [(run["name"], run["status"], run["cause"]) for run in printed["runs"]] == [
        ("bad", "failed", "check_failed"),
        ("free", "error", "bad_input"),
        ("good (small)", "passed", None),
        ("good (tablet)", "passed", None),
    ]
    bad, free, small, _ = printed["runs"]
    assert bad["summary"].startswith(
        'bad.journey.yaml:5: Expected "There" to be visible. Nothing like it is on the screen, which shows text "Here'
    )
    assert "free.journey.yaml:4" in free["summary"]
    assert free["steps"] == []
    assert small["usage"] == {"model_calls": 0, "input_tokens": 0, "output_tokens": 0}
    assert {"text", "status", "resolved_by", "proof", "evidence", "healed", "duration_ms"} <= small["steps"][1].keys()
    folder = tmp_path / "out" / small["id"]
    assert json.loads((folder / "result.json").read_text())["runs"] == [small]
    assert all((folder / step["screenshot"]["file"]).is_file() for step in small["steps"])
    assert f"{small['id']}/report.html" in (tmp_path / "out/index.html").read_text()
    assert (folder / "report.html").is_file()
    totals = ElementTree.parse(tmp_path / "out/junit.xml").getroot().attrib
    assert (totals["tests"], totals["failures"], totals["errors"]) == ("4", "1", "1")
    assert "\x1b" not in done.stderr
    assert "[bold]" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["nowhere.yaml"], 2, "There is no nowhere.yaml"),
        ([], 2, "No journeys were found"),
        (["--task", "Buy a mug", "--url", "http://127.0.0.1:1/"], 2, "needs a model"),
        (["--task", "Press Enter", "-e", "hunter2"], 2, "not of the form NAME=value"),
        (["--task", "Press Enter", "--font-scale", "9"], 2, "font_scale"),
        (["--task", "Press Enter", "--apk", __file__], 2, "APK"),
        (["--task", "Press Enter", "--url", "http://127.0.0.1:1/"], 3, "Could not open"),
    ],
)
def test_bad_input_and_a_broken_set_up_never_blame_the_app(tmp_path, arguments, code, said):
    done = tapproof(tmp_path, "run", *arguments)
    assert (done.returncode, said in done.stdout + done.stderr) == (code, True), done.stdout + done.stderr
    assert "hunter2" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("flags", "code", "attempts"),
    [(["--retries", 3], 1, 2), (["--retries", 3, "--allow-flaky"], 0, 2), (["--repeat", 3, "--allow-flaky"], 1, 3)],
)
def test_a_journey_that_fails_and_then_passes_is_flaky(tmp_path, site, flags, code, attempts):
    pages = iter(["Broken"])
    url = site.route(lambda _: (200, "text/html", next(pages, "Fine")))
    journey(tmp_path, "shaky", url, 'Verify "Fine" is visible', head="timeout: 0.2\n")
    done = tapproof(tmp_path, "run", "--json", *flags)
    runs = json.loads(done.stdout)["runs"]
    assert done.returncode == code
    assert [(run["attempt"], run["status"] == "passed", run["flaky"]) for run in runs] == [
        (number, number > 1, True) for number in range(1, attempts + 1)
    ]
    assert len(list(tmp_path.glob("tapproof-results/*/screens"))) == attempts


def test_a_dry_run_and_a_list_touch_no_device(tmp_path):
    journey(tmp_path, "mixed", "http://127.0.0.1:1/", 'Tap "Save"', "Buy a mug", head="tags: [smoke]\n")
    done = tapproof(tmp_path, "run", "--dry-run", "--json", BROWSER_PATH="/no/browser")
    assert [step["resolved_by"] for step in json.loads(done.stdout)["plans"][0]["steps"]] == ["plain", "model"]
    assert tapproof(tmp_path, "list").stdout.split() == ["mixed.journey.yaml", "mixed", "2", "steps,", "smoke"]
    assert done.returncode == 0
    assert not (tmp_path / "tapproof-results").exists()


def marked_processes(mark):
    def carries(path):
        try:
            return mark.encode() in path.read_bytes()
        except OSError:
            return False

    return [path.parent.name for path in Path("/proc").glob("[0-9]*/environ") if carries(path)]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_a_report_and_no_process(tmp_path, site, name, request):
    number = getattr(signal, name)
    for file in ("a", "b"):
        journey(tmp_path, file, site.page("<p>Here</p>"), 'Verify "Here" is visible', "Wait 200 seconds")
    temporary = Path(tempfile.mkdtemp())  # Chromium's socket needs a short path.
    request.addfinalizer(lambda: shutil.rmtree(temporary))
    env, mark = environment(MARK=str(tmp_path), TMPDIR=str(temporary)), f"MARK={tmp_path}"
    # Under `nohup` the command would inherit an ignored SIGHUP, and rightly keep it so.
    request.addfinalizer(partial(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, signal.SIG_DFL)))
    with subprocess.Popen([*TAPPROOF, "run"], cwd=tmp_path, env=env, stdout=subprocess.PIPE, process_group=0) as run:
        next(line for line in run.stdout if b"Verify" in line)
        assert len(marked_processes(mark)) > 2
        os.killpg(run.pid, number)  # As a terminal does.
        run.stdout.read()
    assert run.returncode == 3
    results = json.loads((tmp_path / "tapproof-results/results.json").read_text())["runs"]
    assert [(run["status"], len(run["steps"])) for run in results] == [("stopped", 3), ("stopped", 0)]
    assert len(list(tmp_path.glob("tapproof-results/*/report.html"))) == 2
    deadline = time.monotonic() + 20
    while marked_processes(mark) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not marked_processes(mark)
    assert not list(temporary.glob("*/"))


def test_screen_lists_a_dump_and_draws_on_a_page(tmp_path, site):
    node = '<node class="android.widget.Button" text="Pay" clickable="true" enabled="true" bounds="[0,0][200,100]"/>'
    (tmp_path / "dump.xml").write_text(f'<hierarchy rotation="0">{node}</hierarchy>')
    (element,) = json.loads(tapproof(tmp_path, "screen", "dump.xml", "--json").stdout)["elements"]
    assert (element["index"], element["role"], element["text"], element["bounds"]) == (
        1,
        "button",
        "Pay",
        [0, 0, 200, 100],
    )
    done = tapproof(tmp_path, "screen", "--url", site.page("<button>Pay</button>"), "--boxes", "boxes.png")
    assert done.stdout == '1 button "Pay"\n'
    assert (tmp_path / "boxes.png").read_bytes().startswith(b"\x89PNG")
