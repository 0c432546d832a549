from collections import Counter
from typing import get_args

import pytest

from bench.verdicts.case import DefectKind, load_cases, reworded
from bench.verdicts.sampling import assign_runs, sample
from bench.verdicts.score import TrialOutcome, summarize, table
from protocol.steps import AiAction, AiCheck
from tapproof.demo.defects import DEFECTS

CASES = load_cases()


def outcome(status, broken, mode="plain", met_defect=None):
    met = broken if met_defect is None else met_defect
    return TrialOutcome(mode=mode, case="a", kind="hang", broken=broken, status=status, met_defect=met)


def test_each_verdict_is_counted_once_and_unproven_finds_no_bug():
    broken = [outcome(status, True) for status in ("passed", "failed", "failed", "error", "timed_out", "stopped")]
    sound = [outcome(status, False) for status in ("passed", "passed", "failed", "error")]
    too_early = outcome("failed", True, met_defect=False)
    results = summarize([*broken, *sound, too_early])
    (score,) = results.scores
    assert (score.broken, score.false_passes, score.bugs_found, score.broken_unproven) == (7, 1, 2, 3)
    assert (score.sound, score.false_fails, score.sound_unproven, score.sound_pass_rate) == (4, 2, 1, 0.5)
    assert "false pass: plain, a, broken twin" in table(results)


@pytest.mark.parametrize(
    ("status", "broken", "exact_met", "model_met"),
    [
        ("passed", True, False, False),
        ("failed", False, False, True),
        ("error", False, False, True),
        ("failed", True, True, True),
        ("passed", False, True, True),
    ],
)
def test_a_model_need_only_never_pass_a_broken_twin(status, broken, exact_met, model_met):
    results = summarize(outcome(status, broken, mode) for mode in ("plain", "replay", "hostile: agrees"))
    assert [score.met_target for score in results.scores] == [exact_met, exact_met, model_met]


def test_every_case_loads_is_seeded_and_ends_in_a_claim():
    assert len({case.name for case in CASES}) == len(CASES) >= 40
    assert {case.kind for case in CASES} == set(get_args(DefectKind))
    assert {case.switch for case in CASES} - {None} == set(DEFECTS)
    for case in CASES:
        assert case.switch or case.seed, case.name
        assert not any(isinstance(step.command, AiAction | AiCheck) for step in case.plain().steps), case.name
        assert isinstance(case.free().steps[-1].command, AiCheck), case.name


def test_rewording_changes_only_the_last_claim():
    for case, other in zip(CASES, reworded(CASES), strict=True):
        assert other.plain() == case.plain() and other.step_groups[:-1] == case.step_groups[:-1]
        assert other.step_groups[-1].words != case.step_groups[-1].words


@pytest.mark.parametrize(("status", "decided"), [("failed", 1), ("error", 0)])
def test_a_pair_is_decided_only_if_both_twins_are(status, decided):
    (score,) = summarize([outcome("passed", False), outcome(status, True)]).scores
    assert (score.pairs, score.pairs_decided) == (1, decided)


@pytest.mark.parametrize("endpoints", [2, 3, 20])
def test_no_endpoint_of_several_gets_both_twins(endpoints):
    cases = sample(CASES, 10, seed=1)
    assert len({case.kind for case in cases}) == 10
    queues = assign_runs(cases, endpoints, seed=1)
    assert all(len({case.name for case, _ in queue}) == len(queue) for queue in queues)
    dealt = Counter((case.name, broken) for queue in queues for case, broken in queue)
    assert dealt == Counter((case.name, broken) for case in cases for broken in (False, True))
    assert queues != assign_runs(cases, endpoints, seed=2)
