"""The restater takes a claim apart into plain checks. It sees no screen, so nothing on one can steer it."""

from collections.abc import Sequence
from typing import Literal

from pydantic import ConfigDict, Field

from formats.text import one_line
from skills.llm.answers import AnswerPart, ModelAnswer
from skills.llm.client import ModelClient, Prompt
from skills.roles.prompts import system_prompt

CheckState = Literal["visible", "absent", "checked", "unchecked", "enabled", "disabled", "selected"]


class RestatedCheck(AnswerPart):
    """One fact of a claim, in the claim's own words. Every field is required, so that a schema leads a small model."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    text: str
    value: str
    place: str
    state: CheckState


class RestaterAnswer(ModelAnswer):
    """The checks that a claim consists of."""

    checks: tuple[RestatedCheck, ...] = Field(max_length=12)


async def restate(client: ModelClient, claim: str, phrases: Sequence[str]) -> tuple[RestatedCheck, ...]:
    """`phrases` are the parts of the claim that a check may be made of."""
    choices = {"text": phrases, "value": ["", *phrases], "place": ["", *phrases]}
    prompt = Prompt(
        "verifier", system_prompt("restater", client.settings), f"Claim: {one_line(claim)}", choices=choices
    )
    return await client.ask(prompt, RestaterAnswer, lambda answer: answer.checks)
