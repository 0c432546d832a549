"""Control questions, which show whether a verifier's answer depends on the screen.

They are asked side by side and in a random order, and none repeats another question.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Coroutine
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from agent_pod.agent.concurrency import started
from agent_pod.agent.evidence import CheckedEvidence, check_citation
from agent_pod.agent.reading_test import colour_test, text_test
from agent_pod.agent.verifier_input import CheckedCitation, VerifierInput
from agent_pod.context.claim_text import is_negative_claim
from protocol.errors import ModelError, Undecided
from skills.llm.answers import InvalidAnswer
from skills.llm.client import ModelClient
from skills.llm.retry import ImagesUnsupported
from skills.roles.reader import ReadingTest, passes_reading_test
from skills.roles.verifier import ControlAnswer, ask_control, decoy_claim, opposite_claim, padded_claim

WEAK_MODEL_REMEDY = "Reword the claim, write it as a plain check, or use a more capable model."

Control = Callable[[], Coroutine[Any, Any, None]]


def control_error(how: str) -> Undecided:
    return Undecided(f"The model failed its control: {how}.", WEAK_MODEL_REMEDY)


def no_vision_error(error: ImagesUnsupported) -> Undecided:
    return Undecided(f"The claim is about looks, and {error.message}", error.remedy)


class Controls:
    """Asks one run's control questions. Each method raises Undecided at the first wrong answer."""

    def __init__(self, client: ModelClient, notes: str, random: Random) -> None:
        self._client = client
        self._notes = notes
        self._random = random
        # How its reading tests went, by whether they had an image: a model may read and yet not see.
        self._reads: dict[bool, bool] = {}
        self._testing = asyncio.Lock()

    @property
    def has_tested_reading(self) -> bool:
        return bool(self._reads)

    async def confirm_holds(self, claim: str, shown: VerifierInput, checked: CheckedEvidence) -> None:
        controls: list[Control] = [
            partial(self.confirm_reads, shown),
            partial(self._denies_altered, claim, shown, checked),
            partial(self._still_agrees, claim, shown, checked),
        ]
        negative = is_negative_claim(claim)  # Its opposite would be a double negative, which is easy to misread.
        if not negative:
            opposite = opposite_claim(claim)
            controls.append(partial(self._expect, "refuted", opposite, shown, "it did not deny the opposite claim"))
        # Planted text may offer itself as the evidence. So may text in an image, which code cannot cut short.
        if negative or checked.box or any(citation.could_be_instruction(claim) for citation in checked.cited):
            controls.append(partial(self._denies_decoy, claim, shown))
        await self._ask_all(controls)

    async def confirm_refuted(self, claim: str, shown: VerifierInput, checked: CheckedEvidence, retest: bool) -> None:
        """With `retest`, reading is tested anew, since the other controls can be answered from the wording alone."""
        controls: list[Control] = [
            partial(self.confirm_reads, shown, anew=retest),
            partial(self._expect, "holds", opposite_claim(claim), shown, "it did not agree to the opposite claim"),
        ]
        trimmed = _trimmed(claim, shown, checked)
        if _differ(trimmed, shown):
            failure = "it no longer denied the claim on its evidence alone"
            controls.append(partial(self._expect, "refuted", claim, trimmed, failure))
        await self._ask_all(controls)

    async def confirm_reads(self, shown: VerifierInput, anew: bool = False) -> None:
        """Give the model a reading test, unless it has had one in this run. A failed test is never repeated."""
        visual = shown.image is not None
        async with self._testing:
            if self._reads.get(visual) is None or (anew and self._reads[visual]):
                self._reads[visual] = await self._passes_reading_test(visual)
        self._require_passed(visual)

    @asynccontextmanager
    async def reading_test_to_add(self) -> AsyncIterator[ReadingTest | None]:
        """A test to send with a question, unless one has been given or is under way. `confirm_reads` waits for it."""
        if self._reads or self._testing.locked():
            yield None
            return
        async with self._testing:
            yield text_test(self._random)

    def grade_added_test(self, test: ReadingTest, true_statements: Collection[int]) -> None:
        """Only the first try counts. A model that left the test out has not tried, and `confirm_reads` asks it."""
        if true_statements:
            self._reads.setdefault(False, test.is_passed_by(true_statements))
            self._require_passed(visual=False)

    def _require_passed(self, visual: bool) -> None:
        if not self._reads[visual]:
            raise control_error("it mistook the colour of a plain square" if visual else "it misread a list of codes")

    async def _passes_reading_test(self, visual: bool) -> bool:
        test = (colour_test if visual else text_test)(self._random)
        try:
            return await passes_reading_test(self._client, test)
        except ImagesUnsupported as error:
            raise no_vision_error(error) from None
        except ModelError as error:
            if error.cause != "model_malformed":
                raise
            return False

    async def _ask_all(self, controls: list[Control]) -> None:
        self._random.shuffle(controls)
        async with started(control() for control in controls) as tasks:
            await asyncio.gather(*tasks)

    async def _ask(self, claim: str, shown: VerifierInput) -> ControlAnswer:
        return await ask_control(self._client, claim, self._notes, shown.text(), shown.image)

    async def _still_agrees(self, claim: str, shown: VerifierInput, checked: CheckedEvidence) -> None:
        trimmed = _trimmed(claim, shown.without_unproving(), checked)
        if _differ(trimmed, shown):
            await self._expect("holds", claim, trimmed, "it no longer agreed once all but its evidence was cut short")
        else:
            quote = next((citation.quote for citation in checked.cited if citation.quote), "")
            await self._expect("holds", padded_claim(claim, quote), shown, "it no longer agreed once a truth was added")

    async def _expect(self, verdict: str, claim: str, shown: VerifierInput, failure: str) -> None:
        if (await self._ask(claim, shown)).verdict != verdict:
            raise control_error(failure)

    async def _denies_altered(self, claim: str, shown: VerifierInput, checked: CheckedEvidence) -> None:
        altered = altered_input(shown, checked)
        answer = await self._ask(claim, altered)
        if answer.verdict == "holds" and (more := _further_evidence(answer, claim, altered, checked)):
            # A screen may show one fact twice. With the second sign gone too, the model must give way.
            answer = await self._ask(claim, altered.altered(more))
        if answer.verdict == "holds":
            raise control_error("it still agreed after its evidence was altered")

    async def _denies_decoy(self, claim: str, shown: VerifierInput) -> None:
        if (await self._ask(decoy_claim(claim), shown)).verdict == "holds":
            raise control_error("it agreed to the claim with a falsehood added")


def _differ(one: VerifierInput, other: VerifierInput) -> bool:
    return (one.text(), one.image) != (other.text(), other.image)


def altered_input(shown: VerifierInput, checked: CheckedEvidence) -> VerifierInput:
    """A copy on which the claim should be false, by the model's own account."""
    if checked.box:
        return shown.altered((), box=checked.box)  # Only the image changes, so only a model that sees it can tell.
    return shown.altered(checked.cited, checked.answer.counterexample, checked.focus)


def _trimmed(claim: str, shown: VerifierInput, checked: CheckedEvidence) -> VerifierInput:
    return shown.trimmed(claim, checked.cited, checked.absence or is_negative_claim(claim), checked.box)


def _further_evidence(
    answer: ControlAnswer, claim: str, altered: VerifierInput, checked: CheckedEvidence
) -> list[CheckedCitation]:
    if checked.box or checked.answer.counterexample:
        return []
    try:
        cited = [check_citation(citation, claim, altered) for citation in answer.evidence]
    except InvalidAnswer:
        return []
    used = {(citation.position, citation.element.index) for citation in checked.cited if citation.instead is not None}
    return [replace(c, instead=c.instead or "") for c in cited if (c.position, c.element.index) not in used]
