"""Turns a model's answer about a claim into a judgement, if its evidence stands and it passes the controls."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from agent_pod.agent.concurrency import started
from agent_pod.agent.controls import WEAK_MODEL_REMEDY, Controls, altered_input, no_vision_error
from agent_pod.agent.evidence import CheckedEvidence, check_evidence
from agent_pod.agent.verifier_input import EvidenceScreen, VerifierInput
from agent_pod.context.action_history import PageFacts, ScreenState, VerifiedClaim
from agent_pod.context.claim_text import is_about_address, is_negative_claim
from agent_pod.context.trace import StepTrace
from agent_pod.steps.predicates import TOAST_LABEL, evaluate
from formats.screen_text import element_summary
from formats.text import one_line
from protocol.errors import ModelError, Undecided
from protocol.predicates import Predicate
from protocol.result import Evidence
from protocol.screen import Element, Rect, Screen
from skills.llm.answers import InvalidAnswer
from skills.llm.client import ModelClient
from skills.llm.images import ModelImage
from skills.llm.retry import ImagesUnsupported
from skills.roles.reader import ReadingTest
from skills.roles.verifier import AnswerWithReading, VerifierAnswer, ask_verifier

JudgeMode = Literal["auto", "tree", "visual"]
ClaimVerdict = Literal["holds", "refuted", "unproven"]


@dataclass(frozen=True)
class Judgement:
    """What a model found of one claim. An unproven one asks for other evidence."""

    verdict: ClaimVerdict
    reason: str
    screen: Screen  # The one that the evidence's bounds are on.
    evidence: tuple[Evidence, ...] = ()
    predicate: Predicate | None = None  # True on `screen`, and false on the control screen.
    visual: bool = False  # The model was shown the picture.
    single_screen: bool = True  # No other screen gave evidence.
    uses_address: bool = False  # The model was shown the URL or activity, and the page facts.
    absence: bool = False  # It rests on something being absent.
    out_of_sight: tuple[Element, ...] = ()  # Of `screen`, as `page_facts` are.
    page_facts: PageFacts = ()
    cited: tuple[str, ...] = ()  # The whole text of each element that was cited.

    def as_verified(self, claim: str) -> VerifiedClaim:
        toasts = tuple(element.text for element in self.screen.elements if TOAST_LABEL in element.labels)
        state = ScreenState(self.screen, toasts, out_of_sight=self.out_of_sight, page_facts=self.page_facts)
        return VerifiedClaim(
            claim, state, self.predicate, self.visual, self.single_screen, self.uses_address, self.absence
        )

    def show_in(self, trace: StepTrace) -> None:
        trace.screen = self.screen
        trace.evidence = self.evidence
        trace.message = self.reason

    def message(self, subject: str) -> str:
        """The subject, then the model's reason."""
        return f"{subject.rstrip('. ')}. {self.reason}".strip()


class Judge:
    """Judges the claims of one run.

    With `in_task`, the reading test goes in the first question's request, which saves a call. Otherwise it is a short
    call of its own, so that a small model that cannot read is not waited for.
    """

    def __init__(self, client: ModelClient, notes: str, random: Random | None = None, in_task: bool = False) -> None:
        self._in_task = in_task
        self._client = client
        self._notes = notes
        self._controls = Controls(client, notes, random or Random())

    async def judge_claim(
        self,
        claim: str,
        screens: Sequence[EvidenceScreen],
        mode: JudgeMode = "auto",
        verified_claims: Sequence[str] | None = None,
        decisive: bool = True,
    ) -> Judgement:
        """Judge a claim. If it is a whole goal, `verified_claims` are those that were verified on the way.

        A claim that is not `decisive` can neither pass nor fail the run, so its only control is the reading test.
        Raises Undecided if the model invents evidence or fails a control, since asking again would only be a new bet.
        """
        shown = VerifierInput.of(screens)
        if verified_claims is not None or is_about_address(claim):
            shown = shown.with_address()
        if is_negative_claim(claim):
            shown = shown.with_out_of_sight()
        if mode == "visual":
            shown = _with_image(shown, len(screens) - 1)
        controls = self._controls
        retest = controls.has_tested_reading
        checked = await self._ask_and_test_reading(claim, shown, verified_claims)
        while fuller := _with_what_is_needed(shown, checked, mode):
            shown = fuller
            checked = await self._ask_for_evidence(claim, shown, verified_claims)
        incomplete = shown.image is None and screens[checked.focus].screen.unreadable
        if checked.answer.verdict == "holds":
            await (controls.confirm_holds(claim, shown, checked) if decisive else controls.confirm_reads(shown))
            return replace(_judgement("holds", screens, shown, checked), predicate=_replayable(shown, checked))
        if checked.answer.verdict == "refuted" and not incomplete:
            await (
                controls.confirm_refuted(claim, shown, checked, retest) if decisive else controls.confirm_reads(shown)
            )
            return _judgement("refuted", screens, shown, checked)
        return _judgement("unproven", screens, shown, checked)

    async def _ask_and_test_reading(
        self, claim: str, shown: VerifierInput, verified_claims: Sequence[str] | None
    ) -> CheckedEvidence:
        if self._in_task and shown.image is None:
            async with self._controls.reading_test_to_add() as test:
                if test:
                    return await self._ask_for_evidence(claim, shown, verified_claims, test)
        async with (
            started([self._controls.confirm_reads(shown)]) as [reading],
            started([self._ask_for_evidence(claim, shown, verified_claims)]) as [asking],
        ):
            await reading
            return await asking

    async def _ask_for_evidence(
        self, claim: str, shown: VerifierInput, verified_claims: Sequence[str] | None, test: ReadingTest | None = None
    ) -> CheckedEvidence:
        flaws: list[str] = []
        space = self._client.coordinates("verifier", shown.image) if shown.image else None

        def accept(answer: VerifierAnswer) -> CheckedEvidence:
            if test and isinstance(answer, AnswerWithReading):
                self._controls.grade_added_test(test, answer.true_statements)
            try:
                return check_evidence(answer, claim, shown, verified_claims, space)
            except InvalidAnswer as flaw:
                flaws.append(str(flaw))
                raise

        try:
            return await ask_verifier(self._client, claim, self._notes, shown.text(), shown.image, accept, test)
        except ImagesUnsupported as error:
            raise no_vision_error(error) from None
        except ModelError as error:
            if flaws and error.cause == "model_malformed":
                raise Undecided(f"The model's evidence does not stand up: {flaws[-1]}.", WEAK_MODEL_REMEDY) from None
            raise


def _with_what_is_needed(shown: VerifierInput, checked: CheckedEvidence, mode: JudgeMode) -> VerifierInput | None:
    """The input with what the answer turns out to need, or None if it has all that. Each thing is added once."""
    match checked.answer.verdict:
        case "need_image" if mode == "auto" and shown.image is None:
            return _with_image(shown, checked.focus)
        case "need_address" if not shown.shows_address:
            return shown.with_address()
        case "holds" if checked.absence and not shown.shows_out_of_sight:
            fuller = shown.with_out_of_sight()
            return fuller if fuller.screens != shown.screens else None
    return None


def _with_image(shown: VerifierInput, position: int) -> VerifierInput:
    image = shown.screens[position].screen.image
    if image is None:
        raise Undecided("The claim is about looks, and this screen allows no screenshot.")
    return replace(shown, image=ModelImage.from_screenshot(image), image_position=position)


def _replayable(shown: VerifierInput, checked: CheckedEvidence) -> Predicate | None:
    """The predicate, if it notices the control screen, and each of its alterations alone."""
    if checked.predicate is None or len(shown.screens) > 1:
        return None
    controls = [altered_input(shown, checked), *(shown.altered([c]) for c in checked.cited if c.instead is not None)]
    if checked.answer.counterexample:
        controls.append(shown.altered((), checked.answer.counterexample))
    return None if any(_true_on(checked.predicate, control) for control in controls) else checked.predicate


def _true_on(predicate: Predicate, shown: VerifierInput) -> bool:
    try:
        return evaluate(predicate, shown.screens[0].screen).holds
    except Undecided:
        return False


def _judgement(
    verdict: ClaimVerdict, screens: Sequence[EvidenceScreen], shown: VerifierInput, checked: CheckedEvidence
) -> Judgement:
    cited = [c for c in checked.cited if verdict != "holds" or not shown.proves_nothing(c.element)]
    position = shown.image_position
    if position is None:
        position = max((citation.position for citation in cited), default=checked.focus)
    screen = screens[position].screen
    reason = one_line(checked.answer.reason, 500)
    evidence = [
        Evidence(
            text=citation.quote or element_summary(citation.element),
            bounds=citation.element.bounds if citation.position == position and citation.element.bounds.area else None,
        )
        for citation in cited
    ]
    if shown.image and checked.box:
        scales = (screen.width / shown.image.width, screen.height / shown.image.height) * 2
        bounds = Rect(*(round(edge * scale) for edge, scale in zip(checked.box, scales, strict=True)))
        evidence.append(Evidence(text=reason or "This part of the screenshot", bounds=bounds))
    if checked.computed:
        evidence.append(Evidence(text=f"Checked by code: {checked.computed}"))
    return Judgement(
        verdict,
        reason,
        screen,
        tuple(evidence),
        visual=shown.image is not None,
        single_screen=all(citation.position == position for citation in cited),
        uses_address=shown.shows_address,
        absence=checked.absence,
        out_of_sight=screens[position].out_of_sight,
        page_facts=screens[position].page_facts,
        cited=tuple(citation.element.text for citation in cited),
    )
