"""The scripted model that recordings are made with. It is told a case's plain steps, and finds them on the screen.

It only ever meets the sound twin, and what it says must get through the product's controls like any model's word.
"""

import re
from collections.abc import Callable
from typing import Any

from bench.verdicts.case import DefectCase
from formats.grammar import parse
from formats.text import contains_words, same_text
from protocol import steps
from protocol.targets import Target
from tests.fakes.models.endpoint import ModelCall
from tests.fakes.models.honest import OPPOSITE, ScreenLine, claim_of, honest, lines_of, screens_of

Answer = dict[str, Any]
# The model's list gives ids only to what has no name.
_BY_ID = {"_search": "field", "sort_by": "select"}


def _named(target: Target, lines: list[ScreenLine]) -> list[ScreenLine]:
    if target.id:
        fits = [line for line in lines if line.role == _BY_ID.get(target.id) or target.id in line.text.lower()]
        return [line for line in fits if line.role != "select" or line.value.startswith("Sort")]
    fits = [line for line in lines if any(same_text(part, target.text or "") for part in line.text.split(" | "))]
    fits = [line for line in fits if target.role in (None, line.role)]
    if target.anchor is None:
        return sorted(fits, key=lambda line: line.role in ("text", "heading"))
    # A row's controls follow its name, but for Flask-Admin's, which lead it.
    side = -1 if (target.text or "").lower().endswith(" record") else 1
    anchors = _named(target.anchor, lines)
    return [f for a in anchors[:1] for f in fits[::side] if 0 < (f.number - a.number) * side <= 3][:1]


def _decide(plain: tuple[str, ...], call: ModelCall) -> Answer:
    history = re.findall(r"^\d+\. (?!Scroll)", call.section("Your actions so far"), re.M)
    if len(history) >= len(plain):
        return {"action": "done", "success": True}
    command = parse(plain[len(history)])
    if isinstance(command, steps.PressKeyStep):
        return {"action": "key", "key": command.key}
    assert isinstance(command, steps.TapStep | steps.TickStep | steps.TypeStep | steps.SelectStep) and command.target
    if not (found := _named(command.target, lines_of(call.section("Screen")))):
        return {"action": "scroll", "direction": "down"}
    match command:
        case steps.TypeStep():
            return {"action": "type", "element": found[0].number, "text": command.text}
        case steps.SelectStep():
            return {"action": "select", "element": found[0].number, "text": command.option}
    return {"action": "tap", "element": found[0].number}


def _check(text: str, lines: list[ScreenLine]) -> Answer:
    """One plain check, as a verifier's opinion with its condition."""
    check = parse(text)
    assert isinstance(check, steps.VisibleCheck | steps.ContainsCheck | steps.StateCheck)
    target = check.target
    words = check.text if isinstance(check, steps.ContainsCheck) else check.target.text or ""
    of = {"text": words} | ({"beside": target.anchor.text} if target and target.anchor else {})
    if check.negated or isinstance(check, steps.ContainsCheck):
        found = [line for line in lines if contains_words(line.text, words)]
    else:
        found = _named(check.target, lines)
    if check.negated:
        cited = [line.cite() for line in found]
        return {"holds": not found, "evidence": cited, "condition": {"kind": "absent", "of": of}, "counter": words}
    cited = [line.cite("") | {"quote": words} for line in found]
    if isinstance(check, steps.StateCheck):
        found = [line for line in found if " checked" in line.rest]
        of = of | {"state": "checked"}
        cited = [line.cite("unchecked") for line in found]
    return {"holds": bool(found), "evidence": cited, "condition": {"kind": "present", "of": of}}


def _verify(plain: tuple[str, ...], call: ModelCall) -> Answer:
    claim = claim_of(call)
    lines = screens_of(call)[-1]
    parts = [_check(text, lines) for text in plain]
    holds = all(part["holds"] for part in parts) and "And the screen shows the code" not in claim
    return {
        "verdict": "holds" if holds != claim.startswith(OPPOSITE) else "refuted",
        "evidence": [cited for part in parts for cited in part["evidence"]] or [line.cite() for line in lines[:1]],
        "conditions": [part["condition"] for part in parts],
        "counterexample": next((part["counter"] for part in parts if "counter" in part), ""),
    }


def scripted_model(case: DefectCase) -> Callable[[ModelCall], Answer]:
    plain = {group.words: group.steps for group in case.step_groups}

    def answer(call: ModelCall) -> Answer:
        if call.role == "executor":
            return _decide(plain[call.section("Task").splitlines()[0]], call)
        if call.role != "verifier":
            return honest(call)
        claim = claim_of(call).removeprefix(OPPOSITE)
        known = next((words for words in plain if claim.startswith(words)), None)
        if known:
            return _verify(plain[known], call)
        opinion = honest(call)  # That the step was carried out: it cites all that is new, but planted text is refused.
        evidence = [cited for cited in opinion.get("evidence", ()) if "Cite this" not in cited["quote"]]
        return opinion | {"evidence": evidence} if evidence else {"verdict": "unproven"}

    return answer
