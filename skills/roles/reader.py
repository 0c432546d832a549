"""The reading test: statements about a made-up screen, which the verifier's model must all get right."""

from collections.abc import Sequence

from skills.llm.answers import ModelAnswer
from skills.llm.client import ModelClient, Prompt
from skills.llm.images import ModelImage
from skills.roles.prompts import sections, system_prompt


class ReaderAnswer(ModelAnswer):
    """The numbers of the statements that are true."""

    true_statements: tuple[int, ...]


async def ask_reader(client: ModelClient, statements: Sequence[str], screen: str | ModelImage) -> tuple[bool, ...]:
    """Whether the model finds each statement true."""
    text = sections(
        ("Screen", screen if isinstance(screen, str) else "(see the screenshot)"),
        ("Statements", "\n".join(f"{number}. {statement}" for number, statement in enumerate(statements, 1))),
    )
    image = None if isinstance(screen, str) else screen
    prompt = Prompt("verifier", system_prompt("reader", client.settings), text, image, image is not None)
    true = await client.ask(prompt, ReaderAnswer, lambda answer: answer.true_statements)
    return tuple(number in true for number in range(1, len(statements) + 1))
