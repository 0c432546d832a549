"""The reporter explains a verdict that is already settled."""

from collections.abc import Sequence

from pydantic import Field

from protocol.result import Checkpoint, RunResult, Severity, StepResult
from protocol.text import one_line
from skills.answers import Answer
from skills.client import Client, Question
from skills.prompts import quoted, sections, system_prompt

STEPS_LIMIT = 40
FINDINGS_LIMIT = 10


class Account(Answer):
    summary: str = Field(min_length=1, max_length=2000)
    explanation: str = Field(default="", max_length=10_000)
    severity: Severity
    recommendations: tuple[str, ...] = ()


async def explain(client: Client, task: str, result: RunResult, checkpoints: Sequence[Checkpoint]) -> Account:
    steps = [f"{number}. {_step(step)}" for number, step in enumerate(result.steps, 1)]
    findings = [f"{f.kind}: {quoted(one_line(f'{f.text} {f.detail}', 500))}" for f in result.findings]
    text = sections(
        ("Task", task),
        ("Verdict", f"{result.status}{f' ({result.cause})' if result.cause else ''}: {quoted(result.summary)}"),
        ("Reply to the user", result.answer or ""),
        ("Checkpoints", "\n".join(f"[{c.status}] {quoted(c.text)} {c.reason}".strip() for c in checkpoints)),
        ("Steps", "\n".join(steps[-STEPS_LIMIT:])),
        ("Findings in the app's logs", "\n".join(findings[-FINDINGS_LIMIT:])),
    )
    question = Question("reporter", system_prompt("reporter", client.settings), text)
    return await client.ask(question, Account, lambda answer: answer)


def _step(step: StepResult) -> str:
    remark = f" {quoted(one_line(step.message, 500))}" if step.status != "passed" and step.message else ""
    return f"[{step.status}] {one_line(step.text, 300)}{remark}"
