"""The planner turns a task into checkpoints."""

from typing import Annotated

from pydantic import Field, StringConstraints

from skills.llm.answers import ModelAnswer
from skills.llm.client import ModelClient, Prompt
from skills.llm.settings import ModelSettings
from skills.roles.prompts import built_in_prompt, sections, system_prompt


class PlannerAnswer(ModelAnswer):
    """A task's checkpoints, and whether the task is a question."""

    checkpoints: tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)], ...] = (
        Field(min_length=1, max_length=12)
    )
    question: bool = False


def executor_may_plan(settings: ModelSettings) -> bool:
    """Whether the plan can come with the executor's first answer: the planner has no model or prompt of its own."""
    return settings.endpoint_for("planner") == settings.endpoint_for("executor") and "planner" not in settings.prompts


def plan_request() -> str:
    """The planner's instructions, as a part of the executor's first turn."""
    guidance, answer = built_in_prompt("planner")
    return f'{guidance}\n\nOn this turn only, add a "plan" to your answer, beside the action. It is: {answer}'


async def plan_task(client: ModelClient, task: str, notes: str) -> PlannerAnswer:
    text = sections(("The user's notes", notes), ("Task", task))
    prompt = Prompt("planner", system_prompt("planner", client.settings), text)
    return await client.ask(prompt, PlannerAnswer, lambda answer: answer)
