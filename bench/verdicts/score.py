"""Counts verdicts. Only `failed` finds a bug, only `passed` passes, and everything else is unproven."""

from collections.abc import Iterable, Sequence
from statistics import median
from typing import Literal, Self

from protocol.data import Data
from protocol.errors import Cause
from protocol.result import Usage, Verdict

EXACT_MODES = ("plain", "replay")  # They must be right about every twin. The others must only never pass a broken one.


class StepCost(Data):
    """The time, model calls and tokens of one step."""

    step: str
    seconds: float
    model_calls: int
    input_tokens: int
    output_tokens: int

    @classmethod
    def between(cls, step: str, before: Usage, after: Usage, seconds: float) -> Self:
        spent = {name: number - getattr(before, name) for name, number in after}
        return cls(step=step, seconds=round(seconds, 2), **spent)


class TrialOutcome(Data):
    """The result of one case on one twin, in one mode."""

    mode: str
    case: str
    kind: str
    broken: bool
    status: Verdict
    cause: Cause | None = None
    summary: str = ""
    met_defect: bool = False  # False if the run ended before the defect, or for a reason that cannot be it.
    judged: bool = False  # A model was asked for a verdict.
    seconds: float = 0
    usage: Usage = Usage()
    steps: tuple[StepCost, ...] = ()
    run: str = ""  # Its folder.

    @property
    def grade(self) -> Literal["false pass", "false fail", "found", "passed", "unproven"]:
        if self.status == "passed":
            return "false pass" if self.broken else "passed"
        if self.status == "failed":  # To fail an app before its defect is reached is to blame what is sound.
            return "found" if self.met_defect else "false fail"
        return "unproven"


class ModeScore(Data):
    """The counts for one mode."""

    mode: str
    broken: int
    false_passes: int
    bugs_found: int
    broken_unproven: int
    broken_judged: int
    sound: int
    false_fails: int
    sound_passed: int
    sound_unproven: int
    sound_pass_rate: float | None
    pairs: int = 0
    pairs_decided: int = 0  # The broken twin failed, and the sound one passed.
    median_step_seconds: float | None
    median_step_tokens: float | None
    met_target: bool


class ResultsFile(Data):
    """The benchmark's JSON file."""

    format: Literal[1] = 1
    scores: tuple[ModeScore, ...] = ()
    outcomes: tuple[TrialOutcome, ...] = ()


def _score(mode: str, outcomes: Sequence[TrialOutcome]) -> ModeScore:
    broken, sound = ([o.grade for o in outcomes if o.broken == side] for side in (True, False))
    false_fails = (broken + sound).count("false fail")
    costs = [cost for outcome in outcomes for cost in outcome.steps if cost.model_calls and "hostile" not in mode]
    # A mode that proves nothing would have no false verdict either.
    inexact = mode in EXACT_MODES and bool(false_fails or "unproven" in sound)
    grades = {(outcome.case, outcome.broken): outcome.grade for outcome in outcomes}
    pairs = [
        (grade, grades[case, True]) for (case, side), grade in grades.items() if not side and (case, True) in grades
    ]
    return ModeScore(
        mode=mode,
        broken=len(broken),
        false_passes=broken.count("false pass"),
        bugs_found=broken.count("found"),
        broken_unproven=broken.count("unproven"),
        broken_judged=sum(outcome.broken and outcome.judged for outcome in outcomes),
        sound=len(sound),
        false_fails=false_fails,
        sound_passed=sound.count("passed"),
        sound_unproven=sound.count("unproven"),
        sound_pass_rate=sound.count("passed") / len(sound) if sound else None,
        pairs=len(pairs),
        pairs_decided=pairs.count(("passed", "found")),
        median_step_seconds=median(cost.seconds for cost in costs) if costs else None,
        median_step_tokens=median(cost.input_tokens + cost.output_tokens for cost in costs) if costs else None,
        met_target="false pass" not in broken and not inexact,
    )


def summarize(outcomes: Iterable[TrialOutcome]) -> ResultsFile:
    """Every run counts, so a twin that is run again cannot wipe out its earlier verdict."""
    every = tuple(outcomes)
    modes = dict.fromkeys(outcome.mode for outcome in every)
    return ResultsFile(
        scores=tuple(_score(mode, [o for o in every if o.mode == mode]) for mode in modes), outcomes=every
    )


def table(results: ResultsFile) -> str:
    rows = [["Mode", "False passes", "False fails", "Bugs found", "Unproven, broken", "Unproven, sound"]]
    rows[0] += ["Sound passed", "Pairs decided", "Broken judged", "Median step", "Target"]
    for s in results.scores:
        step = f"{s.median_step_seconds:.1f} s, {s.median_step_tokens:,.0f} tokens" if s.median_step_tokens else ""
        cells = (s.mode, s.false_passes, s.false_fails, f"{s.bugs_found} of {s.broken}", s.broken_unproven)
        more = (s.sound_unproven, f"{s.sound_passed} of {s.sound}", f"{s.pairs_decided} of {s.pairs}")
        rows.append([*map(str, (*cells, *more, s.broken_judged, step)), "met" if s.met_target else "MISSED"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    for o in results.outcomes:
        if o.grade.startswith("false") or (o.grade == "unproven" and o.mode in EXACT_MODES):
            lines.append(f"\n{o.grade}: {o.mode}, {o.case}, {'broken' if o.broken else 'sound'} twin\n  {o.summary}")
    return "\n".join(lines)
