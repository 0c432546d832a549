"""Helps an exploration: values for a form that was refused, and names for the journeys. It decides no verdict."""

from collections.abc import Sequence

from pydantic import ConfigDict, Field

from formats.text import one_line
from skills.llm.answers import AnswerPart, InvalidAnswer, ModelAnswer
from skills.llm.client import ModelClient, Prompt
from skills.roles.prompts import sections, system_prompt

MAX_VALUE_LENGTH = 200


class FieldValue(AnswerPart):
    """What to type into one field."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    element: int
    text: str


class FormAnswer(ModelAnswer):
    """The values for a form. With none, the form was not refused."""

    values: tuple[FieldValue, ...] = Field(max_length=30)


class NamesAnswer(ModelAnswer):
    """One name for each journey."""

    names: tuple[str, ...]


async def suggest_values(client: ModelClient, screen: str, fields: Sequence[int], notes: str) -> dict[int, str]:
    """Return what to type, by the numbers of the screen's elements."""

    def accept(answer: FormAnswer) -> dict[int, str]:
        if any(value.element not in fields for value in answer.values):
            raise InvalidAnswer(f"the only fields are the elements {', '.join(map(str, fields))}")
        return {value.element: one_line(value.text)[:MAX_VALUE_LENGTH] for value in answer.values}

    text = sections(("Notes from the tester", notes), ("Screen", screen))
    return await client.ask(Prompt("planner", system_prompt("form_filler", client.settings), text), FormAnswer, accept)


async def name_journeys(client: ModelClient, journeys: Sequence[Sequence[str]]) -> list[str]:
    def accept(answer: NamesAnswer) -> list[str]:
        if len(answer.names) != len(journeys) or not all(map(str.strip, answer.names)):
            raise InvalidAnswer(f"there must be exactly {len(journeys)} names")
        return [one_line(name, 80) for name in answer.names]

    text = sections(*((f"Journey {number}", "\n".join(steps)) for number, steps in enumerate(journeys, 1)))
    return await client.ask(Prompt("planner", system_prompt("namer", client.settings), text), NamesAnswer, accept)
