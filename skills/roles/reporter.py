"""The reporter explains a verdict that is already settled."""

from collections.abc import Sequence

from pydantic import Field

from formats.text import one_line
from protocol.result import Checkpoint, RunResult, Severity, StepResult
from skills.llm.answers import ModelAnswer
from skills.llm.client import ModelClient, Prompt
from skills.roles.prompts import quote_for_prompt, sections, system_prompt

MAX_STEPS = 40
MAX_FINDINGS = 10
MAX_EVIDENCE = 8


class ReporterAnswer(ModelAnswer):
    """The reporter's summary, explanation and advice."""

    summary: str = Field(min_length=1, max_length=2000)
    explanation: str = Field(default="", max_length=10_000)
    severity: Severity
    recommendations: tuple[str, ...] = ()


async def explain_result(
    client: ModelClient, task: str, result: RunResult, checkpoints: Sequence[Checkpoint], screens: str
) -> ReporterAnswer:
    steps = [f"{number}. {_step(step)}" for number, step in enumerate(result.steps, 1)]
    findings = [f"{f.kind}: {quote_for_prompt(one_line(f'{f.text} {f.detail}', 500))}" for f in result.findings]
    text = sections(
        ("Task", task),
        (
            "Verdict",
            f"{result.status}{f' ({result.cause})' if result.cause else ''}: {quote_for_prompt(result.summary)}",
        ),
        ("Reply to the user", result.answer or ""),
        ("Checkpoints", "\n".join(f"[{c.status}] {quote_for_prompt(c.text)} {c.reason}".strip() for c in checkpoints)),
        ("Steps", "\n".join(steps[-MAX_STEPS:])),
        ("What was seen", screens),
        ("Findings in the app's logs", "\n".join(findings[-MAX_FINDINGS:])),
    )
    prompt = Prompt("reporter", system_prompt("reporter", client.settings), text)
    return await client.ask(prompt, ReporterAnswer, lambda answer: answer)


def _step(step: StepResult) -> str:
    remark = f" {quote_for_prompt(one_line(step.message, 500))}" if step.status != "passed" and step.message else ""
    quotes = ", ".join(quote_for_prompt(one_line(evidence.text, 120)) for evidence in step.evidence[:MAX_EVIDENCE])
    seen = f" Evidence: {quotes}" if quotes and step.status != "passed" else ""
    return f"[{step.status}] {one_line(step.text, 300)}{remark}{seen}"
