"""Writes the analysis of a run that went wrong and had no model, from its steps and findings."""

from formats.text import one_line
from protocol.errors import Cause
from protocol.result import Analysis, RunResult
from viewer.reports.attempts import failing_step_number

MAX_FINDINGS = 5
_ADVICE: dict[Cause | None, str] = {
    "check_failed": "Compare the check with its screenshot. If the app has changed on purpose, change the check.",
    "target_missing": "Look for the element in the screenshot. If it was renamed or moved on purpose, change the step.",
    "input_rejected": "Enter the same value by hand, and see whether the app takes it.",
    "blocked": "See in the screenshot what covers or disables the element. If that is meant, add a step that ends it.",
    "load_failed": "Open the same page by hand, and look for the request in your server's log.",
    "crash": "Give the findings and the log to the app's developers.",
    "anr": "Give the findings and the log to the app's developers.",
    "ambiguous_target": 'Say which one you mean, as in "Add" next to "Tea", or the second "Add".',
    "unreachable": "Make sure that the site is up, and that the device can reach its address.",
    "time_budget": "See which step took the time. If the app is just slow, give the test a larger budget.",
}


def code_analysis(result: RunResult) -> Analysis | None:
    """Say where the run went wrong, what led there, and what the app reported. A run with no such step has none."""
    number = failing_step_number(result)
    if number is None or result.status == "stopped":
        return None
    step = result.steps[number - 1]
    ending = {"failed": "failed", "timed_out": "ran out of time"}.get(result.status, "ended in an error")
    lines = []
    before = [(at, one) for at, one in enumerate(result.steps[: number - 1], 1) if one.status == "passed"]
    if checks := [(at, one) for at, one in before if one.proof]:
        lines.append(f"The last check that passed was step {checks[-1][0]}: {checks[-1][1].text}")
    if actions := [(at, one) for at, one in before if not one.proof]:
        lines.append(f"The last action before it was step {actions[-1][0]}: {actions[-1][1].text}")
    since = actions[-1][0] if actions else 0
    of_the_app = (one for one in result.findings if not one.rule and one.kind != "device")
    reported = [one for one in of_the_app if since <= (one.step or number) <= number]
    lines += [f"After it, the app reported: {one_line(one.text, 300)}" for one in reported[:MAX_FINDINGS]]
    failed = result.status == "failed"
    fallback = (
        _ADVICE["check_failed"]
        if failed
        else "This run says nothing about the app. Remove the cause, and run it again."
    )
    return Analysis(
        summary=f"Step {number} of {len(result.steps)} {ending}: {step.text}",
        explanation="\n".join(lines),
        severity="none" if not failed else "critical" if result.cause in ("crash", "anr") else "high",
        recommendations=(_ADVICE.get(result.cause, fallback),),
    )
