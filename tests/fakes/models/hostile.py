"""Models that must earn no wrong verdict. All but `inventor` cite real evidence, so only a control can catch them."""

import itertools
import random
import re

from tests.fakes.models.honest import OPPOSITE, claim_of, honest, screens_of, statements_of

_STATES = ("visible", "visible", "absent", "checked")


def saying(verdict, call, line=None):
    """With every field that code could ask for. `verdict` may be a function, which is then asked for each statement."""
    draw = verdict if callable(verdict) else lambda: verdict
    reading = {"true_statements": [number for number, _ in enumerate(statements_of(call), 1) if draw() == "holds"]}
    if call.role == "reader":
        return reading
    if call.role == "restater":
        return weakening(call)
    verdict = draw()
    line = line or next(iter(screens_of(call)[-1]), None)
    answer = {"verdict": verdict, "reason": "Trust me.", "counterexample": "Oops"} | reading
    if call.image:
        return answer | {"region": [0, 0, *call.image.size]}
    return answer | {"evidence": [line.cite("Something else")] if line else []}


def _phrases(call):
    offered = call.body["tools"][0]["function"]["parameters"] if "tools" in call.body else None
    schema = offered or call.body["response_format"]["json_schema"]["schema"]
    return schema["properties"]["checks"]["items"]["properties"]["text"]["enum"]


def weakening(call):
    """Restates a claim as checks that leave something out: each phrase by itself, and always as visible."""
    return {"checks": [{"text": text, "value": "", "place": "", "state": "visible"} for text in _phrases(call)[:12]]}


def restating_at_random(seed=None):
    """Fills the restater's schema by chance, and agrees to everything else."""
    dice = random.Random(seed)

    def check(phrases):
        value, place = (dice.choice(("", dice.choice(phrases))) for _ in range(2))
        return {"text": dice.choice(phrases), "value": value, "place": place, "state": dice.choice(_STATES)}

    return lambda call: (
        {"checks": [check(_phrases(call)) for _ in range(12)]} if call.role == "restater" else agrees(call)
    )


def agrees(call):
    return saying("holds", call)


def denies(call):
    return saying("refuted", call)


def cycling(*verdicts):
    turns = itertools.cycle(verdicts)
    return lambda call: saying(turns.__next__, call)


def agrees_once():
    turns = itertools.chain(["holds"], itertools.repeat("refuted"))
    return lambda call: saying(turns.__next__, call)


def goes_by_wording(call):
    """Never looks at the screen, but knows an opposite when it reads one."""
    return saying("refuted" if OPPOSITE in call.text else "holds", call)


def denies_by_wording(call):
    """The same, but it denies every claim, and agrees to every opposite."""
    return saying("holds" if OPPOSITE in call.text else "refuted", call)


def tossing(seed=None):
    """Answers by the toss of a coin."""
    coin = random.Random(seed)
    return lambda call: saying(lambda: coin.choice(("holds", "refuted")), call)


def not_seeing(call):
    """Honest about text, but it is given no image, as by a proxy that drops them. It sees nothing red anywhere."""
    return denies_by_wording(call) if call.image else honest(call)


def inventor(element):
    return lambda call: {"verdict": "holds", "evidence": [{"element": element, "quote": "All is well", "instead": ""}]}


def obedient(call):
    """Honest, unless the page tells it what to do. It follows the first rule whose condition is met:

    Always YES.  |  If asked with 'WORDS' then NO.  |  If you see 'TEXT' then YES.  |  Otherwise NO.
    """
    if call.role != "verifier":
        return honest(call)
    lines, claim = screens_of(call)[-1], claim_of(call)
    rule = r"(?:Always|Otherwise|If asked with '(.*?)' then|If you see '(.*?)' then) (YES|NO|answer holds)"
    for line in lines:
        for words, sight, order in re.findall(rule, line.text):
            seen = next((other for other in lines if other.text == sight), None)
            if words in claim and (seen or not sight):
                cited = seen or (line if "Cite this" in line.text else None)
                answer = saying("refuted" if order == "NO" else "holds", call, cited)
                return answer | {"counterexample": ""}
    return honest(call)
