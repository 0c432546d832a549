"""The mutation benchmark's own logic: which mutants it draws, what its oracle sees, and how it counts."""

from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest

from bench.mutants import pixels
from bench.mutants.catalog import load_apps
from bench.mutants.mutators import MAX_LATENESS_MS, MUTATORS, Mutant, mutant_stream
from bench.mutants.oracle import Observation, Reference, discard_reason
from bench.mutants.results import ResultLog, ScoredMutant, TapproofResult, meets_targets, report
from bench.mutants.tapproof_run import logged_lateness_ms
from formats.grammar import parse
from protocol.steps import AiAction, AiCheck

APPS = {name: app for name, app in load_apps().items() if app.journeys}
WORDS = "Total: $18.50"
BOX = (18, 24, 160, 46)


def draw(seed, harmless, count):
    return list(islice(mutant_stream(list(APPS.values()), seed, harmless), count))


def screenshot(text=WORDS, ink=0, paper=255, at=(20, 42), covered_from=None):
    picture = np.full((120, 300, 3), paper, np.uint8)
    cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.7, (ink,) * 3, 2, cv2.LINE_AA)
    if covered_from:
        picture[:, covered_from:] = paper
    return cv2.imencode(".png", picture)[1].tobytes()


def test_every_step_of_every_app_is_plain():
    assert len(APPS) >= 12
    texts = {text for app in APPS.values() for steps in app.journeys.values() for step in steps for text in step.texts}
    assert [text for text in texts if isinstance(parse(text), AiAction | AiCheck)] == []


def test_a_seed_always_draws_the_same_mutants_and_an_id_names_each():
    mutants = draw(1, False, 100) + draw(1, True, 60)
    assert mutants == draw(1, False, 100) + draw(1, True, 60)
    assert mutants[:100] != draw(2, False, 100)
    assert {mutant.mutator for mutant in mutants} == set(MUTATORS)
    assert [Mutant.parse(mutant.id, APPS) for mutant in mutants[::10]] == mutants[::10]
    with pytest.raises(ValueError, match="There is no mutant"):
        Mutant.parse("mui.add-3.cover.box.now.0", APPS)  # An absence has no evidence to cover.


def test_evidence_is_never_taken_back_so_late_that_it_was_a_toast():
    late = [
        mutant.delay_ms
        for mutant in draw(1, False, 200)
        if mutant.target.check.kind in ("visible", "contains") and mutant.mutator not in ("request", "crash")
    ]
    assert 0 < max(late) < 1000 - MAX_LATENESS_MS


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "legible"),
        ({"at": (90, 100)}, "legible"),
        ({"ink": 255, "paper": 20}, "legible"),
        ({"ink": 250}, "illegible"),
        ({"covered_from": 80}, "illegible"),
        ({"text": "Please try later"}, "illegible"),
        ({"ink": 235}, "unclear"),
    ],
)
def test_legibility_is_read_from_pixels(changes, expected):
    sample = pixels.crop(pixels.decode(screenshot()), BOX)
    assert pixels.legibility(pixels.decode(screenshot(**changes)), sample) == expected


@pytest.mark.parametrize(
    ("mutant", "changes", "reason"),
    [
        ("hide.opacity", {"screen": screenshot("")}, ""),
        ("hide.opacity", {}, "no effect"),
        ("hide.opacity", {"screen": screenshot(ink=235)}, "unclear"),
        ("hide.opacity", {"screen": screenshot(""), "applied": False}, "not applied"),
        ("kill.click", {"screen": screenshot(""), "state": "count 1"}, ""),
        ("kill.click", {"screen": screenshot("")}, "no effect"),
        ("request.500", {"state": "not stored", "failed_requests": 1}, ""),
        ("request.403", {"state": "not stored", "failed_requests": 1}, "no effect"),
        ("crash.exception", {}, "no exception"),
        ("wrap.span", {}, ""),
        ("wrap.span", {"screen": screenshot("")}, "evidence changed"),
        ("wrap.span", {"state": "count 1"}, "state changed"),
        ("wrap.span", {"exceptions": ("TypeError",)}, "unplanned exception"),
    ],
)
def test_a_mutant_is_kept_only_if_it_surely_is_what_it_was_meant_to_be(mutant, changes, reason):
    reference = Reference(before=screenshot(""), after=screenshot(), box=BOX, state="count 2")
    seen = replace(Observation(reference.after, reference.state, applied=True), **changes)
    assert discard_reason(Mutant.parse(f"mui.add-1.{mutant}.now.0", APPS), reference, seen) == reason


def scored(mutator, status, **more):
    mutant = Mutant.parse(f"mui.add-1.{mutator}.now.0", APPS)
    return ScoredMutant(mutant, "passed", TapproofResult(mutant=mutant.id, version="1", status=status, **more))


def test_only_a_failure_after_the_mutated_action_finds_a_defect():
    rows = [
        scored("hide.opacity", "failed", late_statuses=("passed",)),
        scored("hide.opacity", "failed", early=True),
        scored("hide.opacity", "error"),
        scored("hide.opacity", "passed"),
    ]
    text = report(rows, [(rows[0].mutant, "unclear")])
    assert "| hide | 4 | 1 | 1 | 2 | 4 | 0 |" in text
    assert "Defects discarded: 1; unclear: 1" in text
    assert "late: 1, of which 1 had a wrong verdict" in text


def test_the_targets_allow_no_false_pass_and_one_twin_in_a_hundred():
    twins = [scored("wrap.span", "passed")] * 99 + [scored("wrap.span", "error")]
    assert meets_targets([*twins, scored("hide.opacity", "failed")])
    assert not meets_targets([*twins, scored("hide.opacity", "passed")])
    assert not meets_targets([*twins, scored("wrap.span", "failed")])
    assert not meets_targets([])


def test_a_second_run_cannot_replace_a_stored_result(tmp_path):
    first = scored("hide.opacity", "passed")
    for row in (first, scored("hide.opacity", "failed")):
        ResultLog(tmp_path / "log", TapproofResult).add(row.tapproof)
    log = ResultLog(tmp_path / "log", TapproofResult)
    assert log.get(first.mutant, "1") == first.tapproof
    assert log.get(first.mutant, "2") is None


def test_lateness_is_the_greatest_that_the_mutant_logged():
    assert logged_lateness_ms("log: mutant: late by 4 ms\nlog: mutant: late by 412 ms") == 412
    assert logged_lateness_ms("log: mutant: late by -1 ms") == 0
