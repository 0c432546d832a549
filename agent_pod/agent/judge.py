"""Turns a model's opinion of a claim into a ruling, if it survives code's checks and the controls."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agent_pod.agent.exhibits import Case, Cited, Exhibit
from agent_pod.agent.grounds import Grounds, denies_something, find, ground
from agent_pod.replay.course import Ruling, Scene
from agent_pod.steps.predicates import evaluate
from protocol.errors import ModelError, Undecided
from protocol.predicates import Predicate
from protocol.result import Evidence
from protocol.screen import Rect, Screen
from protocol.text import one_line
from protocol.view import name
from skills.answers import Unusable
from skills.client import Client
from skills.images import Shot
from skills.line import Blind
from skills.roles.verifier import Opinion, decoy, opine, opposite

Mode = Literal["auto", "tree", "visual"]

_REMEDY = "Reword the claim, write it as a plain check, or use a more capable model."


@dataclass(frozen=True)
class Judgement:
    """An unproven one asks for other evidence. An opinion that cannot be trusted is no judgement at all."""

    verdict: Literal["holds", "refuted", "unproven"]
    reason: str
    screen: Screen  # The one that the evidence's bounds are on.
    evidence: tuple[Evidence, ...] = ()
    predicate: Predicate | None = None  # True on `screen`, and false on the control screen.
    pictured: bool = False  # The model was shown the picture.
    alone: bool = True  # No other screen gave evidence.

    def ruling(self, claim: str) -> Ruling:
        toasts = tuple(element.text for element in self.screen.elements if "toast" in element.labels)
        return Ruling(claim, Scene(self.screen, toasts), self.predicate, self.pictured, self.alone)

    def about(self, subject: str) -> str:
        """For a message: the subject, then the model's reason."""
        return f"{subject.rstrip('. ')}. {self.reason}".strip()


class Judge:
    def __init__(self, client: Client, notes: str) -> None:
        self._client = client
        self._notes = notes

    async def rule(
        self, claim: str, exhibits: Sequence[Exhibit], mode: Mode = "auto", deed: Sequence[str] | None = None
    ) -> Judgement:
        """Raises Undecided if the model invents evidence or fails a control. Asking again would only be a new bet."""
        case = Case(tuple(exhibits))
        try:
            if mode == "visual":
                case = _pictured(case, len(exhibits) - 1)
            grounds = await self._first(claim, case, deed)
            if grounds.opinion.verdict == "need_image" and mode == "auto":
                case = _pictured(case, grounds.focus)
                grounds = await self._first(claim, case, deed)
        except Blind as error:
            raise Undecided(f"The claim is about looks, and {error.message}", error.remedy) from None
        match grounds.opinion.verdict:
            case "holds":
                await self._control_holds(claim, case, grounds)
                return replace(_judgement("holds", case, grounds), predicate=_replayable(case, grounds))
            case "refuted":
                await self._control_refuted(claim, case, grounds)
                return _judgement("refuted", case, grounds)
        return _judgement("unproven", case, grounds)

    async def _first(self, claim: str, case: Case, deed: Sequence[str] | None) -> Grounds:
        flaws: list[str] = []

        def accept(opinion: Opinion) -> Grounds:
            try:
                return ground(opinion, claim, case, deed)
            except Unusable as flaw:
                flaws.append(str(flaw))
                raise

        try:
            return await opine(self._client, claim, self._notes, case.text(), case.image, accept)
        except ModelError as error:
            if flaws and error.cause == "model_malformed":
                raise Undecided(f"The model's evidence does not stand up: {flaws[-1]}.", _REMEDY) from None
            raise

    async def _control_holds(self, claim: str, case: Case, grounds: Grounds) -> None:
        # No, no, yes after the first yes: neither a constant nor an alternating endpoint gives that.
        altered = _altered(case, grounds)
        opinion = await self._ask(claim, altered)
        if opinion.verdict == "holds" and (more := _further_evidence(opinion, claim, altered, grounds)):
            # A screen may show one fact twice. With the second sign gone too, the model must give way.
            opinion = await self._ask(claim, altered.altered(more))
        if opinion.verdict == "holds":
            raise _failed("it still agreed after its evidence was altered")
        if (await self._ask(opposite(claim), case)).verdict != "refuted":
            raise _failed("it did not deny the opposite claim")
        # Planted text may offer itself as the evidence. So may text in an image, which code cannot cut short.
        exposed = grounds.box or any(citation.wordy(claim) for citation in grounds.cited)
        if exposed and (await self._ask(decoy(claim), case)).verdict == "holds":
            raise _failed("it agreed to the claim with a falsehood added")
        if (await self._ask(claim, _bare(claim, case, grounds))).verdict != "holds":
            raise _failed("it no longer agreed once the text around its evidence was cut short")

    async def _control_refuted(self, claim: str, case: Case, grounds: Grounds) -> None:
        """The app is not blamed on the word of a model that denies everything."""
        if (await self._ask(claim, _bare(claim, case, grounds))).verdict != "refuted":
            raise _failed("it no longer denied the claim once the text around its evidence was cut short")
        if (await self._ask(opposite(claim), case)).verdict != "holds":
            raise _failed("it denied the claim, but did not agree to its opposite")

    async def _ask(self, claim: str, case: Case) -> Opinion:
        return await opine(self._client, claim, self._notes, case.text(), case.image, lambda opinion: opinion)


def _failed(how: str) -> Undecided:
    return Undecided(f"The model failed its control: {how}.", _REMEDY)


def _pictured(case: Case, position: int) -> Case:
    image = case.exhibits[position].screen.image
    if image is None:
        raise Undecided("The claim is about looks, and this screen allows no screenshot.")
    return replace(case, image=Shot.of(image), pictured=position)


def _altered(case: Case, grounds: Grounds) -> Case:
    if grounds.box:
        return case.altered((), box=grounds.box)  # Only the image changes, so only a model that sees it can tell.
    return case.altered(grounds.cited, grounds.opinion.counterexample, grounds.focus)


def _bare(claim: str, case: Case, grounds: Grounds) -> Case:
    absence = bool(grounds.opinion.counterexample) or denies_something(claim)
    return case.bare(claim, grounds.cited, absence, grounds.box)


def _further_evidence(opinion: Opinion, claim: str, altered: Case, grounds: Grounds) -> list[Cited]:
    if grounds.box or grounds.opinion.counterexample:
        return []
    try:
        cited = [find(citation, claim, altered) for citation in opinion.evidence]
    except Unusable:
        return []
    used = {(citation.exhibit, citation.element.index) for citation in grounds.cited if citation.instead is not None}
    return [replace(c, instead=c.instead or "") for c in cited if (c.exhibit, c.element.index) not in used]


def _replayable(case: Case, grounds: Grounds) -> Predicate | None:
    """The predicate, if it notices the control screen, and each of its alterations alone."""
    if grounds.predicate is None or len(case.exhibits) > 1:
        return None
    controls = [_altered(case, grounds), *(case.altered([c]) for c in grounds.cited if c.instead is not None)]
    if grounds.opinion.counterexample:
        controls.append(case.altered((), grounds.opinion.counterexample))
    return None if any(_true_on(grounds.predicate, control) for control in controls) else grounds.predicate


def _true_on(predicate: Predicate, case: Case) -> bool:
    try:
        return evaluate(predicate, case.exhibits[0].screen).holds
    except Undecided:
        return False


def _judgement(verdict: Literal["holds", "refuted", "unproven"], case: Case, grounds: Grounds) -> Judgement:
    shown = max((c.exhibit for c in grounds.cited), default=grounds.focus) if case.pictured is None else case.pictured
    screen = case.exhibits[shown].screen
    reason = one_line(grounds.opinion.reason, 500)
    evidence = [
        Evidence(
            text=citation.quote or name(citation.element),
            bounds=citation.element.bounds if citation.exhibit == shown and citation.element.bounds.area else None,
        )
        for citation in grounds.cited
    ]
    if case.image and grounds.box:
        scales = (screen.width / case.image.width, screen.height / case.image.height) * 2
        bounds = Rect(*(round(edge * scale) for edge, scale in zip(grounds.box, scales, strict=True)))
        evidence.append(Evidence(text=reason or "This part of the screenshot", bounds=bounds))
    if grounds.computed:
        evidence.append(Evidence(text=f"Checked by code: {grounds.computed}"))
    alone = all(citation.exhibit == shown for citation in grounds.cited)
    return Judgement(verdict, reason, screen, tuple(evidence), pictured=case.image is not None, alone=alone)
