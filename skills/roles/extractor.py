"""The extractor copies from a screen the text that answers a query, for Maestro's `extractTextWithAI`."""

from collections.abc import Callable
from typing import Self, TypeVar

from pydantic import ConfigDict, model_validator

from skills.llm.answers import ModelAnswer
from skills.llm.client import ModelClient, Prompt
from skills.llm.images import ModelImage
from skills.roles.prompts import sections, system_prompt

T = TypeVar("T")


class ExtractorAnswer(ModelAnswer):
    """The text, or the reason why the screen has none."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    reason: str = ""
    extracted_text: str | None = None

    @model_validator(mode="after")
    def _explains_none(self) -> Self:
        if not (self.extracted_text or self.reason):
            raise ValueError("give the text, or the reason why there is none")
        return self


async def ask_extractor(
    client: ModelClient, query: str, screen: str, image: ModelImage | None, accept: Callable[[ExtractorAnswer], T]
) -> T:
    text = sections(("Screen", screen), ("Query", query))
    prompt = Prompt("verifier", system_prompt("extractor", client.settings), text, image)
    return await client.ask(prompt, ExtractorAnswer, accept)
