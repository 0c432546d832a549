"""The analysis of a finished run, for pods and the gateway. It cannot change the verdict."""

from protocol.result import Analysis, Checkpoint, RunResult, Severity
from skills.llm.client import ModelClient
from skills.roles.reporter import explain_result

MAX_RECOMMENDATIONS = 5
# Nobody wants to wait or pay for one more call after these causes.
NO_MORE_CALLS = ("cancelled", "time_budget", "token_budget", "model_unavailable")


async def model_analysis(client: ModelClient, task: str, result: RunResult, screens: str = "") -> Analysis:
    """The reporter's analysis, with the checkpoints of `result.analysis`. Raises ModelError."""
    plain = default_analysis(result, result.analysis.checkpoints if result.analysis else ())
    written = await explain_result(client, task, result, plain.checkpoints, screens)
    return Analysis(
        summary=written.summary,
        checkpoints=plain.checkpoints,
        explanation=written.explanation or plain.explanation,
        # Only a failure has a severity, and a failure always has one.
        severity=written.severity if result.status == "failed" and written.severity != "none" else plain.severity,
        recommendations=written.recommendations[:MAX_RECOMMENDATIONS],
        written_by="model",
    )


def _checks(result: RunResult) -> tuple[Checkpoint, ...]:
    return tuple(
        Checkpoint(text=step.text, status="passed" if step.status == "passed" else "failed", reason=step.message)
        for step in result.steps
        if step.proof
    )


def default_analysis(result: RunResult, checkpoints: tuple[Checkpoint, ...]) -> Analysis:
    """An analysis written by code. If there are no checkpoints, it lists the run's checks."""
    checkpoints = checkpoints or _checks(result)
    passed = sum(checkpoint.status == "passed" for checkpoint in checkpoints)
    lines = [f"{passed} of {len(checkpoints)} checkpoints passed." if checkpoints else "Nothing was verified."]
    lines += [f"{c.status.replace('_', ' ')}: {c.text} {c.reason}".strip() for c in checkpoints if c.status != "passed"]
    severity: Severity = "none"
    recommendations: tuple[str, ...] = ()
    if result.status == "failed":
        severity = "critical" if result.cause in ("crash", "anr") else "high"
        recommendations = (f"Repeat the steps up to step {len(result.steps)}, and compare with its screenshot.",)
    elif result.status != "passed":
        recommendations = ("This run says nothing about the app. Remove the cause and run it again.",)
    return Analysis(
        summary=result.summary,
        checkpoints=checkpoints,
        explanation="\n".join(lines),
        severity=severity,
        recommendations=recommendations,
    )
