"""The reviewer agrees a plan with a person, before any device is taken. It speaks with the planner's model."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, StringConstraints

from skills.answers import Answer
from skills.client import Client, Question
from skills.prompts import quoted, sections, system_prompt

MOST_QUESTIONS = 5
MOST_DRAFTED = 12

Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class Questions(Answer):
    questions: tuple[Sentence, ...]


class Draft(Answer):
    plan: tuple[Sentence, ...] = Field(min_length=1, max_length=MOST_DRAFTED)


async def ask_questions(client: Client, task: str, notes: str, target: str) -> tuple[str, ...]:
    """None if the task is clear. Raises `ModelError`."""
    question = _question(client, task, notes, target, ("Wanted now", "Your questions."))
    return await client.ask(question, Questions, lambda answer: _distinct(answer.questions)[:MOST_QUESTIONS])


async def draft_plan(
    client: Client,
    task: str,
    notes: str,
    target: str,
    answers: Sequence[tuple[str, str]],
    feedback: str,
    rejected: Sequence[str],
) -> tuple[str, ...]:
    """Checkpoints. `rejected` is the last draft, if the person sent it back with `feedback`. Raises `ModelError`."""
    replies = (f"{quoted(asked)}: {quoted(reply) if reply.strip() else '(no answer)'}" for asked, reply in answers)
    question = _question(
        client,
        task,
        notes,
        target,
        ("Your questions, and the user's answers", "\n".join(replies)),
        ("The plan that the user rejected", "\n".join(map(quoted, rejected))),
        ("The user's feedback", feedback.strip()),
        ("Wanted now", "The plan."),
    )
    return await client.ask(question, Draft, lambda answer: _distinct(answer.plan))


def _question(client: Client, task: str, notes: str, target: str, *more: tuple[str, str]) -> Question:
    text = sections(("The user's notes", notes), ("App", target), ("Task", task), *more)
    return Question("planner", system_prompt("reviewer", client.settings), text)


def _distinct(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))
