"""The planner turns a task into checkpoints."""

from typing import Annotated

from pydantic import Field, StringConstraints

from skills.answers import Answer
from skills.client import Client, Question
from skills.prompts import sections, system_prompt


class Plan(Answer):
    checkpoints: tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)], ...] = (
        Field(min_length=1, max_length=6)
    )
    question: bool = False


async def plan(client: Client, task: str, notes: str, device: str, screen: str) -> Plan:
    text = sections(("The user's notes", notes), ("Device", device), ("Task", task), ("First screen", screen))
    question = Question("planner", system_prompt("planner", client.settings), text)
    return await client.ask(question, Plan, lambda answer: answer)
