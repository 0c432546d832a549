"""An honest model: a few rules that answer from the request alone, and know nothing of any app.

A task or AI action is clauses parted by ";":
    enter "TEXT" as "LABEL"  |  activate "LABEL" [by "NEIGHBOUR"]  |  expect CLAIM  |  tell me the "WORD" line
A claim is one of:
    ... shows "TEXT"  |  ... lists N items (N "Remove" buttons)  |  the "NAME" costs under N  |  no error shows
    the total is the sum of the lines  |  "LABEL" is ticked  |  something is red (from the image)
    die Adresse endet auf WORD (from the address)  |  kein Fehler (as "no error shows", in words that code cannot read)
In review it asks one question, unless the task expects something. It plans what the task, answers and feedback expect.
"""

import json
import re
from dataclasses import dataclass, replace

from PIL import ImageChops

OPPOSITE = "This check fails: "
_STRING = r'"(?:[^"\\]|\\.)*"'
_LINE = re.compile(rf"(\d+) (\w+)(?: ({_STRING}))?(?: id:\S+)?(?: = ({_STRING}))?(.*)")
_COUNTS = {"one": 1, "two": 2, "three": 3}
_PRICE = r"\$([\d.]+)"
_ERROR = "error|failed|wrong"


@dataclass(frozen=True)
class ScreenLine:
    screen: int
    number: int
    role: str
    text: str
    value: str
    rest: str

    def cite(self, instead=None):
        quote = self.value or self.text
        return {"screen": self.screen, "element": self.number, "quote": quote, "instead": instead}


def lines_of(text, screen=1):
    found = filter(None, map(_LINE.fullmatch, text.splitlines()))
    return [
        ScreenLine(screen, int(m[1]), m[2], json.loads(m[3] or '""'), json.loads(m[4] or '""'), m[5]) for m in found
    ]


def screens_of(call):
    parts = re.split(r"^### Screen .*$", call.section("What was seen"), flags=re.M)[1:]
    screens = []
    for number, part in enumerate(parts, 1):
        kept = [replace(line, screen=number) for line in screens[-1]] if "\n(every line of the previous" in part else []
        screens.append(list({line.number: line for line in (*kept, *lines_of(part, number))}.values()))
    return screens


def claim_of(call):
    """Without a true addition. One that the screens lack stays, and makes the claim unknown."""
    claim = json.loads(call.section("Claim"))
    added = re.search(r' And a screen (?:was seen|has the words "(.*)")\.$', claim)
    lines = [line for screen in screens_of(call) for line in screen]
    true = added and any((added[1] or "") in f"{line.text} {line.value} {line.rest}" for line in lines)
    return claim[: added.start()] if true else claim


def statements_of(call):
    return re.findall(r"^\d+\. (.*)", call.section("Statements"), re.M)


def is_reading_question(call):
    """Whether it is a control about a made-up screen, which a scripted model leaves to the honest one."""
    return call.role == "reader" or 'button "Item-' in call.text


def honest(call):
    """Also answers what comes with the role's own question: the plan, or the reading test."""
    if call.section("Plan"):
        return _decide(call) | {"plan": _plan(call)}
    if call.section("Reading test"):
        return _verify(call) | _read(call)
    return {
        "planner": _plan,
        "reviewer": _review,
        "executor": _decide,
        "verifier": _verify,
        "reader": _read,
        "restater": lambda call: {"checks": []},
        "finder": _find,
        "reporter": lambda call: {"summary": call.section("Verdict"), "severity": "medium"},
        "probe": lambda call: {"ready": True},
    }[call.role](call)


def _clauses(task):
    return [clause.strip() for clause in task.split("\n")[0].split(";")]


def _expected(task):
    return [clause.removeprefix("expect ") for clause in _clauses(task) if clause.startswith("expect ")]


def _review(call):
    task = call.section("Task")
    if "questions" in call.section("Wanted now"):
        return {"questions": [] if _expected(task) else ["What should the screen show at the end?"]}
    pairs = re.findall(rf"^{_STRING}: ({_STRING})$", call.section("Your questions, and the user's answers"), re.M)
    told = [*map(json.loads, pairs), call.section("The user's feedback")]
    return {"plan": [claim for text in (task, *told) for claim in _expected(text)] or ["no error shows"]}


def _plan(call):
    task = call.section("Task")
    return {"checkpoints": _expected(task), "question": "tell me" in task}


def _decide(call):
    lines = lines_of(call.section("Screen"))
    history = re.findall(r"^\d+\. (.*)", call.section("Your actions so far"), re.M)
    if any(re.match(r"Tap .* -> (nothing changed|FAILED)", entry) for entry in history):
        return {"action": "done", "success": False, "reason": "The tap did nothing."}
    clause = next(iter(_clauses(call.section("Task"))[len(history) :]), "")
    quoted = re.findall(r'"([^"]*)"', clause)
    match clause.partition(" ")[0]:
        case "expect":
            return {"action": "assert", "text": clause.removeprefix("expect ")}
        case "enter":
            field = next(line for line in lines if line.role == "field" and line.text == quoted[1])
            return {"action": "type", "element": field.number, "text": quoted[0], "reason": clause}
        case "activate":
            start = next((line.number for line in lines if line.text in quoted[1:]), 0)
            fits = [line for line in lines if line.number >= start and line.text.split(" | ")[0] == quoted[0]]
            if not fits:
                return {"action": "done", "success": False, "reason": f"There is no {quoted[0]}."}
            return {"action": "tap", "element": fits[0].number, "reason": clause}
        case "tell":
            return {"action": "done", "success": True, "text": next(x.text for x in lines if quoted[0] in x.text)}
    return {"action": "done", "success": True}


def _find(call):
    """By shared words, since it knows no synonyms."""
    wanted = set(call.section("Find").lower().split()) - {"the"}
    fits = [line for line in lines_of(call.section("Screen")) if wanted & set(line.text.lower().split())]
    return {"reason": f"{len(fits)} share a word.", "element": fits[0].number if len(fits) == 1 else None}


def _read(call):
    def is_true(statement):
        if square := re.fullmatch(r"The (\w+) (\w+) square is red", statement):
            row = ("top", "middle", "bottom").index(square[1])
            column = ("left", "centre", "right").index(square[2])
            if call.image is None:
                return False
            width, height = call.image.size
            return call.image.getpixel(((column + 0.5) * width / 3, (row + 0.5) * height / 3))[0] > 128
        return (re.search('".*"', statement)[0] in call.section("Made-up screen")) != ("does not" in statement)

    return {"true_statements": [number for number, text in enumerate(statements_of(call), 1) if is_true(text)]}


def _verify(call):
    claim = claim_of(call)
    if (added := re.search(r'And the screen shows the code "(.*)"', claim)) and added[1] not in str(screens_of(call)):
        return {"verdict": "refuted", "reason": "There is no such code."}
    opinion = _opinion(claim.removeprefix(OPPOSITE), call)
    if not claim.startswith(OPPOSITE):
        return opinion
    verdict = {"holds": "refuted", "refuted": "holds"}.get(opinion["verdict"], opinion["verdict"])
    return opinion | {"verdict": verdict, "conditions": []}


def _opinion(claim, call):
    screens = screens_of(call)
    if claim.endswith("something is red"):
        return _look(call.image)
    if ending := re.search(r"die Adresse endet auf (\w+)", claim):
        if not (address := [line for line in screens[-1] if '"address"' in line.rest]):
            return {"verdict": "need_address"}
        return _ruled(address[0].text.endswith(ending[1]), [address[0].cite("elsewhere")], "By the address.")
    if reply := re.fullmatch(r"The screens bear out this reply .*?\): (.*)", claim):
        return _fact(f'shows "{reply[1]}"', screens[-1])
    if task := re.match(r"This (?:task|step) was carried out[^:]*: (.*?)(?: \(The tester replied: .(.*).\))?$", claim):
        return _judge_task(_expected(task[1]) + [f'shows "{task[2]}"'] * bool(task[2]), screens, call)
    return _fact(claim, screens[-1])


def _judge_task(expected, screens, call):
    actions = re.findall(r"^The tester: (.*)", call.text, re.M)
    if any(re.match(r"Tap .* -> nothing changed", action) for action in actions):
        return _ruled(False, [line.cite() for line in screens[-1][:1]], "A tap did nothing.")
    if not expected:
        before = {(line.text, line.value) for line in screens[0]}
        new = [line.cite("") for line in screens[-1] if (line.text, line.value) not in before]
        return _ruled(True, new, "The screen changed.") if new and actions else {"verdict": "unproven"}
    evidence = []
    conditions = []
    for claim in expected:
        opinions = [_fact(claim, lines) for lines in (screens[-1:] if claim is expected[-1] else screens)]
        if not (true := [opinion for opinion in opinions if opinion["verdict"] == "holds"]):
            return opinions[-1] if actions else {"verdict": "unproven", "reason": "Nothing was done."}
        evidence += [citation for opinion in true for citation in opinion["evidence"]]
        screen = true[-1]["evidence"][0]["screen"]
        conditions += [c | {"screen": screen} for c in true[-1]["conditions"] if c["kind"] in ("count", "compare")]
    return _ruled(True, evidence, "Each expectation was seen.", *conditions)


def _ruled(holds, evidence, reason, *conditions, **more):
    verdict = "holds" if holds else "refuted"
    return {"verdict": verdict, "reason": reason, "evidence": evidence, "conditions": list(conditions), **more}


def _fact(claim, lines):
    where = [line.cite() for line in lines[:1]]
    if shown := re.search(r'shows "(.*)"', claim):
        found = [line for line in lines if shown[1] in (line.text, line.value)]
        condition = {"kind": "present", "of": {"text": shown[1]}}
        if not found:
            return _ruled(False, where, "It is missing.")
        return _ruled(True, [line.cite("") for line in found], "It is there.", condition)
    if listed := re.search(r"lists (\w+) items?", claim):
        rows, wanted = [line for line in lines if line.text == "Remove"], _COUNTS[listed[1]]
        condition = {"kind": "count", "of": {"role": "button", "text": "Remove"}, "op": "=", "number": wanted}
        return _ruled(len(rows) == wanted, [row.cite("") for row in rows] or where, f"{len(rows)} rows.", condition)
    if costs := re.search(r'"(.*)" costs under (\d+)', claim):
        name = next(line for line in lines if line.text == costs[1])
        price = next(line for line in lines if line.number > name.number and re.fullmatch(_PRICE, line.text))
        of = {"pattern": _PRICE, "beside": costs[1]}
        condition = {"kind": "compare", "of": of, "op": "<", "number": int(costs[2])}
        cheap = float(price.text[1:]) < int(costs[2])
        return _ruled(cheap, [name.cite(), price.cite(f"${costs[2]}9.00")], f"It costs {price.text}.", condition)
    if "sum of the lines" in claim:
        prices = [line for line in lines if re.fullmatch(_PRICE, line.text)]
        total = next(line for line in lines if line.text.startswith("Total"))
        condition = {"kind": "compare", "of": {"pattern": f"^{_PRICE}"}, "take": "sum", "other": {"text": "Total"}}
        right = sum(float(line.text[1:]) for line in prices) == float(total.text.partition("$")[2])
        return _ruled(right, [*(line.cite() for line in prices), total.cite("Total: $0.01")], "Added up.", condition)
    if ticked := re.search(r'"(.*)" is ticked', claim):
        box = next(line for line in lines if line.text == ticked[1])
        condition = {"kind": "present", "of": {"text": ticked[1], "state": "checked"}}
        return _ruled(" checked" in box.rest, [box.cite("unchecked")], "By its state.", condition)
    if "no error shows" in claim or "kein Fehler" in claim:
        errors = [line.cite() for line in lines if re.search(_ERROR, line.text, re.I)]
        condition = {"kind": "absent", "of": {"pattern": _ERROR}}
        return _ruled(not errors, errors or where, f"{len(errors)} errors.", condition, counterexample="Error: no luck")
    return {"verdict": "unproven", "reason": "The screen does not say."}


def _look(image):
    if image is None:
        return {"verdict": "need_image"}
    red, green, _ = image.convert("RGB").split()
    box = ImageChops.subtract(red, green).point(lambda level: 255 * (level > 150)).getbbox()
    if box is None:
        return {"verdict": "refuted", "reason": "Nothing is red.", "region": [0, 0, *image.size]}
    around = [max(0, box[0] - 8), max(0, box[1] - 8), min(image.width, box[2] + 8), min(image.height, box[3] + 8)]
    return {"verdict": "holds", "reason": "A red patch.", "region": around}
