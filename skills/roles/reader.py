"""The reading test: statements about a made-up screen, which the verifier's model must all get right."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from skills.llm.answers import ModelAnswer
from skills.llm.client import ModelClient, Prompt
from skills.llm.images import ModelImage
from skills.roles.prompts import sections, system_prompt


@dataclass(frozen=True)
class ReadingTest:
    """A made-up screen, and statements about it, each with whether it is true."""

    screen: str | ModelImage
    statements: Mapping[str, bool]

    @property
    def sections(self) -> list[tuple[str, str]]:
        """What the model is shown, for a prompt."""
        return [
            ("Made-up screen", self.screen if isinstance(self.screen, str) else "(see the screenshot)"),
            ("Statements", "\n".join(f"{number}. {text}" for number, text in enumerate(self.statements, 1))),
        ]

    def is_passed_by(self, true_statements: Collection[int]) -> bool:
        return all((number in true_statements) == true for number, true in enumerate(self.statements.values(), 1))


class ReaderAnswer(ModelAnswer):
    """The numbers of the statements that are true."""

    true_statements: tuple[int, ...]


async def passes_reading_test(client: ModelClient, test: ReadingTest) -> bool:
    """Give the test in a call of its own."""
    image = None if isinstance(test.screen, str) else test.screen
    system = system_prompt("reader", client.settings)
    prompt = Prompt("verifier", system, sections(*test.sections), image, image is not None)
    return await client.ask(prompt, ReaderAnswer, lambda answer: test.is_passed_by(answer.true_statements))
