import json

import pytest

from bench.explore.crashes import Crash
from bench.explore.results import report

CRASHES = {app: [Crash(name="save", css="button", steps=('Tap "Save"',))] for app in ("notes", "shop")}
GOOD = {
    "explore": {"found": ["save"], "steps": {"save": 1}},
    "gremlins": {"found": []},
    "bombadil": {"found": []},
    "suite": {"alarms": [], "runs": 20, "failures": [], "dead": 5, "missed": []},
}


def save(out, app, parts):
    (out / app).mkdir()
    for part, result in parts.items():
        (out / app / f"{part}.json").write_text(json.dumps(result))


def outcomes(capsys):
    return [line.split(":")[0] for line in capsys.readouterr().out.splitlines() if not line.startswith("|")]


def test_good_results_meet_every_target(tmp_path, capsys):
    save(tmp_path, "notes", GOOD)
    save(tmp_path, "shop", {})  # An app that was never run does not count.
    assert report(tmp_path, CRASHES)
    assert outcomes(capsys) == ["Met"] * 6


def test_a_false_alarm_misses_its_target(tmp_path, capsys):
    save(tmp_path, "notes", GOOD | {"suite": GOOD["suite"] | {"alarms": ["The screen is blank"]}})
    assert not report(tmp_path, CRASHES)
    assert outcomes(capsys) == ["Met", "Met", "MISSED", "Met", "Met", "Met"]


@pytest.mark.parametrize(("absent", "targets"), [("bombadil", [1]), ("suite", [2, 4, 5]), ("explore", [0, 1, 3])])
def test_a_target_is_not_met_if_one_app_lacks_its_part(tmp_path, capsys, absent, targets):
    save(tmp_path, "notes", GOOD)
    save(tmp_path, "shop", {part: result for part, result in GOOD.items() if part != absent})
    assert not report(tmp_path, CRASHES)
    assert outcomes(capsys) == ["Not measured" if target in targets else "Met" for target in range(6)]


def test_an_empty_folder_meets_no_target(tmp_path, capsys):
    assert not report(tmp_path, CRASHES)
    assert outcomes(capsys) == ["Not measured"] * 6
