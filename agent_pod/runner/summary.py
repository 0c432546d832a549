"""Summarises a run in one or two sentences."""

from collections.abc import Sequence

from agent_pod.context.trace import ACCEPTED
from protocol.result import StepResult, Verdict


def _count(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"


def summarise(status: Verdict, message: str, steps: Sequence[StepResult]) -> str:
    if status != "passed":
        # The step that raised carries the same message, which is how it is told from one in the tear-down.
        step = next((step for step in steps if step.status == status and step.message == message), None)
        in_file = step and step.origin and step.origin.file not in ("task", "journey")  # These were typed or sent.
        return f"{step.origin}: {message}" if step and in_file else message
    passed = [step for step in steps if step.status == "passed"]
    proved, judged = (sum(step.proof == proof for step in passed) for proof in ("proved", "judged"))
    accepted = sum(step.message.startswith(ACCEPTED) and step.resolved_by == "plain" for step in passed)
    unverified = f" {_count(accepted, 'check')} not verified: what was found was accepted." if accepted else ""
    if not proved + judged:
        return f"{_count(len(passed), 'step')} ran" + (
            f".{unverified}" if accepted else ", but nothing was verified: there was no check."
        )
    counts = {"proved by code": proved, "judged by a model": judged}
    checks = [f"{_count(number, 'check')} {how}" for how, number in counts.items() if number]
    # Only a journey's steps were promised. What the agent tried and dropped was not.
    skipped = sum(step.status == "skipped" and step.origin is not None for step in steps)
    left_out = f" {_count(skipped, 'step')} left out." if skipped else ""
    return f"{_count(len(passed), 'step')} passed, with {' and '.join(checks)}.{left_out}{unverified}"
