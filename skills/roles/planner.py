"""The planner turns a task into checkpoints."""

from typing import Annotated

from pydantic import Field, StringConstraints

from skills.llm.answers import ModelAnswer
from skills.llm.client import ModelClient, Prompt
from skills.roles.prompts import sections, system_prompt


class PlannerAnswer(ModelAnswer):
    """A task's checkpoints, and whether the task is a question."""

    checkpoints: tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)], ...] = (
        Field(min_length=1, max_length=12)
    )
    question: bool = False


async def plan_task(client: ModelClient, task: str, notes: str) -> PlannerAnswer:
    text = sections(("The user's notes", notes), ("Task", task))
    prompt = Prompt("planner", system_prompt("planner", client.settings), text)
    return await client.ask(prompt, PlannerAnswer, lambda answer: answer)
