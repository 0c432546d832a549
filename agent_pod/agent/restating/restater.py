"""Has a model restate a claim as plain checks, and decides those by code."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

from agent_pod.agent.judge import Judgement
from agent_pod.agent.restating.facts import decide_fact
from agent_pod.agent.restating.finding import Finding
from agent_pod.agent.restating.guard import Fact, Restatement, faithful_restatements, phrases_of, spell
from agent_pod.agent.restating.idioms import without_idioms
from agent_pod.agent.restating.lines import ScreenLines
from agent_pod.agent.restating.search import EarlierScreens, FactSearch
from agent_pod.agent.restating.words import text_key
from agent_pod.agent.verifier_input import EvidenceScreen
from formats.screen_text import element_summary
from protocol.errors import ModelError
from protocol.predicates import Condition, Match, Predicate
from protocol.result import Evidence
from protocol.screen import Element, Screen
from protocol.targets import Target
from skills.llm.client import ModelClient
from skills.roles.restater import restate


async def restate_claim(client: ModelClient, claim: str) -> list[Restatement]:
    """The faithful readings of what the model makes of the claim. There may be none."""
    claim = without_idioms(claim)
    if not (phrases := phrases_of(claim)):
        return []
    try:
        return faithful_restatements(claim, await restate(client, claim, phrases))
    except ModelError as error:
        if error.cause != "model_malformed":
            raise
        return []


def decide_restated(
    restatements: Sequence[Restatement], seen: EvidenceScreen, earlier_texts: Iterable[Iterable[str]]
) -> Judgement | None:
    """Code's verdict on a restated claim, or None if it takes a judge. `earlier_texts` are by past screen."""
    if not restatements:
        return None
    earlier = [{text_key(line) for text in texts for line in text.splitlines()} for texts in earlier_texts]
    lines = ScreenLines(seen.screen)

    @cache
    def read(fact: Fact) -> Finding | None:
        finding = decide_fact(FactSearch(fact, lines, seen.out_of_sight, earlier))
        return finding or _undrawn(fact, seen.screen, earlier)

    judgements = [found for restatement in restatements if (found := _decide(restatement, read, lines, seen))]
    return judgements[0] if len({judgement.verdict for judgement in judgements}) == 1 else None


def _decide(
    restatement: Restatement, read: Callable[[Fact], Finding | None], lines: ScreenLines, seen: EvidenceScreen
) -> Judgement | None:
    findings: list[tuple[Fact, Finding]] = []
    conditions: list[Condition] = []
    for fact in restatement.facts:
        finding = read(fact)
        if finding and not finding.holds:
            return _judgement([(fact, finding)], seen, None)
        if finding:
            findings.append((fact, finding))
            conditions.append(finding.condition(fact))
            conditions += (
                Condition(kind="present", of=Match(role=h.element.role, text=h.text))
                for h in lines.headings(text_key(spell(fact.place)))
            )
    if not restatement.whole or len(findings) < len(restatement.facts):
        return None
    return _judgement(findings, seen, Predicate(conditions=tuple(dict.fromkeys(conditions))))


def _undrawn(fact: Fact, screen: Screen, earlier: EarlierScreens) -> Finding | None:
    """A refutation, if the fact would be true but for a text that is covered or not drawn."""
    if fact.state != "visible" or screen.keyboard:
        return None
    hidden = {element.index for element in screen.elements if element.sight == "covered"}
    uncovered = tuple(replace(e, sight="visible") if e.index in hidden else e for e in screen.elements)
    finding = decide_fact(FactSearch(fact, ScreenLines(replace(screen, elements=uncovered)), (), earlier))
    culprits = [element for element in finding.elements if element.index in hidden] if finding and finding.holds else []
    if not culprits or _may_be_under_a_bar(culprits[0], screen):
        return None
    return Finding(False, tuple(culprits), found=f"{element_summary(culprits[0])} is covered or is not drawn")


def _may_be_under_a_bar(element: Element, screen: Screen) -> bool:
    """Whether a scroll might uncover it."""
    areas = (area for area in screen.elements if area.scrollable)
    return element.point is None and any(area.bounds.contains(element.bounds.centre) for area in areas)


def _plain_check(fact: Fact) -> str:
    """The fact as a plain step would say it."""
    text = Target(text=spell(fact.text))
    target = Target(text=spell(fact.value), relation="next to", anchor=text) if fact.value else text
    place = f" under {Target(text=spell(fact.place))}" if fact.place else ""
    return f"Verify {target}{place} is {'not visible' if fact.state == 'absent' else fact.state}"


def _judgement(findings: list[tuple[Fact, Finding]], seen: EvidenceScreen, predicate: Predicate | None) -> Judgement:
    elements = list(dict.fromkeys(element for _, finding in findings for element in finding.elements))
    checks = "; ".join(_plain_check(fact) for fact, _ in findings)
    evidence = [
        Evidence(text=e.text or element_summary(e), bounds=e.bounds if e.bounds.area else None) for e in elements
    ]
    return Judgement(
        "holds" if predicate else "refuted",
        f"Restated as: {checks}." + ("" if predicate else f" But {findings[0][1].found}."),
        seen.screen,
        (*evidence, Evidence(text=f"Checked by code: {checks}")),
        predicate,
        absence=any(fact.state == "absent" for fact, _ in findings),
        out_of_sight=seen.out_of_sight,
        page_facts=seen.page_facts,
        cited=tuple(element.text for element in elements),
    )
