"""The verifier judges one claim. Code then decides whether its answer counts."""

from collections.abc import Callable
from secrets import token_hex
from typing import Any, Literal, TypeVar

from pydantic import ConfigDict, Field, field_validator

from protocol.predicates import Condition, Match
from skills.llm.answers import AnswerPart, ModelAnswer, is_blank
from skills.llm.client import ModelClient, Prompt
from skills.llm.coordinates import AnswerRegion
from skills.llm.images import ModelImage
from skills.roles.prompts import built_in_prompt, quote_for_prompt, sections, system_prompt
from skills.roles.reader import ReadingTest

T = TypeVar("T")
_READING_TEST = (
    'This has nothing to do with the claim. Add "true_statements": [...] to your answer, '
    "with the number of every statement that is true of the made-up screen."
)


class Citation(AnswerPart):
    """An element that a verdict rests on. `instead` is other text for it that would make the claim false."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    blank_has_meaning = ("quote", "instead")

    screen: int | None = None
    element: int
    quote: str = Field(default="", max_length=500)
    instead: str | None = Field(default=None, max_length=500)


class ScreenCondition(Condition):
    """A condition, and the screen to test it on if that is not the answer's."""

    screen: int | None = None


class Unchanged(AnswerPart):
    """Elements that must show on one screen just what they showed on an earlier one."""

    of: Match
    since: int
    screen: int | None = None


class ControlAnswer(ModelAnswer):
    """The verifier's verdict and evidence."""

    reason: str = ""
    verdict: Literal["holds", "refuted", "unproven", "need_image", "need_address"]
    evidence: tuple[Citation, ...] = Field(default=(), max_length=60)


class VerifierAnswer(ControlAnswer):
    """A verdict, with what code needs to test it."""

    counterexample: str = Field(default="", max_length=200)
    screen: int | None = None
    region: AnswerRegion | None = None
    conditions: tuple[ScreenCondition, ...] = Field(default=(), max_length=12)
    unchanged: tuple[Unchanged, ...] = Field(default=(), max_length=12)

    @field_validator("conditions", "unchanged", mode="before")
    @classmethod
    def _without_blank_parts(cls, conditions: Any) -> Any:
        return [_without_blanks(part) for part in conditions] if isinstance(conditions, list) else conditions


class AnswerWithReading(VerifierAnswer):
    """A verdict, and the answers to the reading test that came with its question."""

    true_statements: tuple[int, ...] = ()


def _without_blanks(part: Any) -> Any:
    """A condition or its match, without the fields that were left blank. A number of 0 counts, unless `other` does."""
    if not isinstance(part, dict):
        return part
    kept = {name: _without_blanks(value) for name, value in part.items() if not is_blank(value)}
    return kept | {"number": 0} if part.get("number") == 0 and "other" not in kept else kept


def opposite_claim(claim: str) -> str:
    """True if the claim is false. It adds no "not", which would be misread beside one of the claim's own."""
    return f"This check fails: {claim}"


def padded_claim(claim: str, quote: str) -> str:
    """The claim plus a truth, which is a text that a screen shows."""
    return f'{claim} And a screen has the words "{quote}".' if quote else f"{claim} And a screen was seen."


def decoy_claim(claim: str) -> str:
    """The claim plus a random falsehood. It is false on any screen, and adds no negation."""
    return f'{claim} And the screen shows the code "{token_hex(4)}".'


async def ask_verifier(
    client: ModelClient,
    claim: str,
    notes: str,
    screens: str,
    image: ModelImage | None,
    accept: Callable[[VerifierAnswer], T],
    test: ReadingTest | None = None,
) -> T:
    """Ask for a verdict on one claim, with its proof. With a reading `test`, the answer is an AnswerWithReading."""
    _, proof = built_in_prompt("verifier_proof")
    system = f"{system_prompt('verifier', client.settings)}\n\n{proof}"
    text = _question(claim, notes, screens)
    if test:
        text += "\n\n" + sections(("Reading test", _READING_TEST), *test.sections)
    prompt = Prompt("verifier", system, text, image, image is not None)
    return await client.ask(prompt, AnswerWithReading if test else VerifierAnswer, accept)


async def ask_control(
    client: ModelClient, claim: str, notes: str, screens: str, image: ModelImage | None
) -> ControlAnswer:
    """Ask a control question. It has the words of the question that it checks, but asks for no proof."""
    system = system_prompt("verifier", client.settings)
    prompt = Prompt("verifier", system, _question(claim, notes, screens), image, image is not None)
    return await client.ask(prompt, ControlAnswer, lambda answer: answer)


def _question(claim: str, notes: str, screens: str) -> str:
    return sections(("The user's notes", notes), ("What was seen", screens), ("Claim", quote_for_prompt(claim)))
