"""From a step's words to its meaning. What is not in the grammar is left to a model, as an errand or a claim."""

import re
from collections.abc import Callable, Iterator
from typing import Any, Literal, cast, get_args

from pydantic import ValidationError

from protocol import steps
from protocol.actions import KeyName
from protocol.errors import BadInput
from protocol.phrases import TEXT, Sentence
from protocol.steps import Claim, Command, Errand, Inspection, PlainAction, PlainCheck
from protocol.targets import Target

LONGEST_STEP = 10_000
LONGEST_PLAIN_FRAME = 2_000

Intent = Literal["either", "action", "assert"]
Rule = tuple[str, Callable[..., Any]]

_WAY = "(up|down|left|right)"
_APP = "(?:the )?(?:app|application|page|site|website)"
_NUMBER = r"(-?\d+(?:\.\d+)?)"
_SHOWN = "(?:visible|displayed|shown|on(?: the)? screen)"
_IS = "(?:is|are)"
_NEGATION = "( not|n['’]t| no longer)?"
_SCREEN = "(?:the )?(?:screen|page)"
_KEY_ALIASES = {
    "return": "enter", "esc": "escape", "del": "delete", "spacebar": "space", "mute": "volume_mute",
    "up": "dpad_up", "down": "dpad_down", "left": "dpad_left", "right": "dpad_right",
    "dpad_centre": "dpad_center", "dpad_select": "dpad_center", "dpad_ok": "dpad_center", "center": "dpad_center",
    "recent_apps": "recents", "media_forward": "media_fast_forward",
}  # fmt: skip
_ASSERTING = re.compile(
    r"(?:verify|validate(?= that)|assert|ensure|expect|make sure|(check|confirm))(?: that| if| whether|:)? (.+)", re.I
)
# "Check the terms box" and "Confirm the order" are things to do. With a verb of their own they are claims.
_STATES = re.compile(
    r"^\w+ (that|if|whether)\b|\b(is|are|was|were|has|have|does|do|shows?|contains?|says?|lists?|appears?|displays?"
    r"|equals?|matches|reads?|costs?|holds?|includes?|exists?|can|cannot|isn['’]t|doesn['’]t)\b",
    re.I,
)
# These speak of a kind of thing, which no label spells out.
_INDEFINITE = re.compile(r"(an?|any|some|no|nothing|every|all|each|only|both|either|at least|at most|exactly) ", re.I)
# "Close the dialog if it is visible" ends like a check, and is none.
_CLAUSE = re.compile(r"\s(if|when|unless|until|once|while|that|which|where|it)$|\s(if|when|unless|until|which)\s", re.I)
# What should be so is for a model to judge, and not to bring about.
_EXPECTATION = re.compile(
    rf"(?:(?:the|there|an?|no|it) |{TEXT})[^,;]*?\b(?:should|must){_NEGATION} (?:be|have|show|contain|say|appear)\b",
    re.I,
)


class _NotPlain(Exception):
    pass


def key_named(words: str) -> KeyName | None:
    name = re.sub(r"[\s/-]+", "_", words.lower()).replace("d_pad", "dpad").removeprefix("arrow_").removesuffix("_arrow")
    name = _KEY_ALIASES.get(name, name)
    return next((cast(KeyName, key) for key in (name, f"media_{name}") if key in get_args(KeyName)), None)


def _rules_for_actions(sentence: Sentence) -> Iterator[Rule]:
    text = sentence.text

    def on(phrase: str | None) -> Any:
        return phrase and _target(sentence, phrase)

    def tick(phrase: str, checked: bool) -> steps.Tick:
        target = on(phrase)
        return steps.Tick(
            target=target.model_copy(update={"role": None}) if target.role == "field" else target, on=checked
        )

    def press(name: str, times: str | None) -> steps.Press:
        if (key := key_named(text(name))) is None:
            raise _NotPlain
        return steps.Press(key=key, times=int(times or 1))

    def scroll(way: str | None, within: str | None, until: str | None, limit: str | None) -> steps.ScrollBy:
        direction = (way or "down").lower()
        return steps.ScrollBy(
            direction=direction, within=on(within), until=on(until), limit=limit or steps.DEFAULT_SCROLLS
        )

    def address(url: str) -> steps.Open:
        if not re.match(r"[a-z][a-z0-9+.-]*:(//|\S+$)|\$\{\w+\}\S*$", text(url), re.I) or " " in url:
            raise _NotPlain
        return steps.Open(url=text(url))

    yield (
        rf"(?:launch|start|open|restart|relaunch) {_APP}(?: ({TEXT}))?",
        lambda app: steps.LaunchApp(app=app and text(app)),
    )
    yield rf"(?:stop|quit|close|kill) (?:the )?app(?: ({TEXT}))?", lambda app: steps.QuitApp(app=app and text(app))
    yield r"clear (?:the )?app(?:['’]s)? (?:data|state)", steps.ClearData
    yield r"(?:open|go to|visit|navigate to) (.+)", address
    yield rf"set (?:the )?location to {_NUMBER}, ?{_NUMBER}", lambda a, b: steps.Locate(latitude=a, longitude=b)
    yield r"(?:hide|dismiss|close) (?:the )?keyboard", steps.HideKeyboard
    yield r"pull (?:down )?to refresh", steps.Refresh
    yield r"(?:go|navigate) back", lambda: steps.Press(key="back")
    yield r"press (?:the )?([^\ue000]+?)(?: key)?(?: (\d+) times)?", press
    yield rf"press (?:the )?({TEXT}) key(?: (\d+) times)?", press
    yield r"double[ -]?(?:tap|click)(?: on)? (.+)", lambda x: steps.Touch(target=on(x), how="double tap")
    yield (
        r"(?:long[ -]?(?:press|tap)|(?:press|tap) and hold)(?: on)? (.+)",
        lambda x: steps.Touch(target=on(x), how="long press"),
    )
    yield r"(?:tap|click)(?: on)? (.+)", lambda x: steps.Touch(target=on(x))
    yield rf"press (.*{TEXT}.*|.+ button)", lambda x: steps.Touch(target=on(x))
    yield r"(?:tick|turn on|switch on) (.+)", lambda x: tick(x, True)
    yield rf"check ({TEXT}|.*(?:box|switch|toggle)(?: next to .+)?)", lambda x: tick(x, True)
    yield r"(?:untick|uncheck|turn off|switch off) (.+)", lambda x: tick(x, False)
    yield r"drag (.+?)(?<! next) (?:to|onto) (.+)", lambda x, y: steps.DragTo(target=on(x), to=on(y))
    yield rf"swipe {_WAY}(?: (?:on|in) (.+))?", lambda way, x: steps.SwipeOver(direction=way.lower(), target=on(x))
    yield rf"swipe (.+?) {_WAY}", lambda x, way: steps.SwipeOver(direction=way.lower(), target=on(x))
    typed = rf"(?:type|enter) ({TEXT}|\$\{{\w+\}})"
    yield rf"{typed}(?: (?:into|in) (.+))?", lambda words, x: steps.Type(text=text(words), target=on(x))
    yield rf"fill(?: in)? (.+?) with ({TEXT})", lambda x, words: steps.Type(text=text(words), target=on(x))
    yield r"clear (.+)", lambda x: steps.Type(text="", target=on(x))
    yield rf"(?:select|choose) ({TEXT}) (?:in|from) (.+)", lambda o, x: steps.Select(option=text(o), target=on(x))
    yield r"(?:move (?:the )?focus to|focus(?: on)?) (.+)", lambda x: steps.MoveFocus(target=on(x))
    goal = rf"(?:(?<! next) (?:until|to(?! the (?:top|bottom|end)\b)) (?:you see )?(.+?)(?: {_IS} {_SHOWN}| appears)?)?"
    yield rf"scroll(?: {_WAY})?(?: in (.+?))?{goal}(?:,? up to (\d+) times?)?", scroll
    yield r"(?:wait|pause)(?: for)? (\d+(?:\.\d+)?) ?(?:s|secs?|seconds?)", lambda n: steps.Pause(seconds=n)
    yield r"(?:wait|pause)(?: for)? (\d+) ?(?:ms|milliseconds?)", lambda n: steps.Pause(seconds=int(n) / 1000)
    yield r"(?:wait|pause)(?: for)? (\d+) ?(?:mins?|minutes?)", lambda n: steps.Pause(seconds=int(n) * 60)
    gone = rf"(?:to (?:disappear|go away|go)|disappears|{_IS} (?:gone|not {_SHOWN}))"
    yield rf"wait (?:for|until) (.+?) {gone}", lambda x: steps.WaitFor(target=_literal(on(x)), gone=True)
    yield (
        rf"wait (?:for|until) (.+?)(?: to appear| appears| (?:{_IS}|to be) {_SHOWN})?",
        lambda x: steps.WaitFor(target=on(x)),
    )


def _rules_for_checks(sentence: Sentence) -> Iterator[Rule]:
    text = sentence.text

    def on(phrase: str) -> Target:
        if _INDEFINITE.match(phrase) or _CLAUSE.search(phrase):
            raise _NotPlain
        return _target(sentence, phrase)

    def visible(phrase: str, negation: str | None) -> steps.IsVisible:
        target = on(phrase)
        if target.role in ("text", "list") and not (target.text or target.id):
            raise _NotPlain  # Any words at all would do for "the message".
        return steps.IsVisible(target=_literal(target) if negation else target, negated=bool(negation))

    def state(phrase: str, negation: str | None, word: str) -> steps.HasState:
        opposite = {"unchecked": "checked", "unticked": "checked", "disabled": "enabled", "off": "checked"}
        name = opposite.get(word := word.lower()) or {"ticked": "checked", "on": "checked"}.get(word, word)
        return steps.HasState(target=on(phrase), state=name, negated=bool(negation) != (word in opposite))

    def contains(phrase: str | None, negation: str | None, words: str) -> steps.Contains:
        if not text(words).strip():
            raise BadInput("Everything contains the empty text.", "Put the words to look for between the quotes.")
        return steps.Contains(text=text(words), target=phrase and on(phrase), negated=bool(negation))

    def looks(phrase: str, name: str, masks: str | None) -> steps.LooksLike:
        steps.baseline_name(text(name))
        ignoring = [sentence.target(mask) for mask in re.split(r"(?i),? and |, ?", masks)] if masks else []
        if None in ignoring:  # A model knows no baseline, so it must not be left to one.
            raise BadInput("What follows `ignoring` is not a list of targets.", 'Write: ignoring "Today" and id:ad.')
        whole = re.fullmatch(_SCREEN, phrase, re.I)
        return steps.LooksLike(name=text(name), target=None if whole else on(phrase), ignoring=ignoring)

    yield rf"{_SCREEN} (?:is|(?:should|must|to) be) accessible", steps.IsAccessible
    yield rf"(.+?) (?:looks|(?:should|must|to) look) like ({TEXT})(?:,? (?:ignoring|masking|except) (.+))?", looks
    has = "(?:contains|(?:should |must |to )contain|((?:does|should|must)(?: not|n['’]t)|not to) contain)"
    yield rf"(?:the |a )?toast (?:says|reads|shows) ({TEXT})", lambda words: steps.ToastSays(text=text(words))
    yield rf"{_SCREEN} {has} ({TEXT})", lambda negation, words: contains(None, negation, words)
    yield rf"(.+?) {has} ({TEXT})", contains
    for be in (f"{_IS}{_NEGATION}", f"(?:should|must){_NEGATION} be", "(not )?to be"):
        yield rf"(.+?) {be} {_SHOWN}", visible
        yield rf"(.+?) {be} (focused|checked|enabled|selected|unchecked|disabled|ticked|unticked|on|off)", state
    yield rf"(?:I|you|the user) should{_NEGATION} see (.+)", lambda negation, phrase: visible(phrase, negation)
    yield rf"({TEXT}) appears", lambda phrase: visible(phrase, None)
    yield rf"({TEXT})", lambda phrase: visible(phrase, None)


def _target(sentence: Sentence, phrase: str) -> Target:
    if (target := sentence.target(phrase)) is None:
        raise _NotPlain
    return target


def _literal(target: Target) -> Target:
    """Code can prove the absence of given words, but not of whatever unquoted words may describe."""
    if not target.literal:
        raise _NotPlain
    return target


def _first_fit(rules: Iterator[Rule], frame: str) -> Any:
    for pattern, build in rules if len(frame) <= LONGEST_PLAIN_FRAME else ():
        if found := re.fullmatch(pattern, frame, re.I):
            try:
                return build(*found.groups())
            except _NotPlain:
                continue
            except ValidationError as error:
                problem = error.errors()[0]
                raise BadInput(f"{problem['loc'][0]} is out of range. {problem['msg']}.") from None
    return None


def parse_target(phrase: str) -> Target | None:
    sentence = Sentence(phrase)
    return sentence.target(sentence.frame)


def parse(step: str, intent: Intent = "either") -> Command:
    """Under `assert` the words are a check even with no Verify. A check is a check under `action` too."""
    if not step.strip() or len(step) > LONGEST_STEP:
        raise BadInput(f"A step must have between 1 and {LONGEST_STEP:,} characters.")
    sentence = Sentence(step)
    asserting = _ASSERTING.fullmatch(sentence.frame)
    if asserting and asserting[1] and intent != "assert" and not _STATES.search(sentence.frame):
        asserting = None
    claimed = asserting[2] if asserting else sentence.frame
    if not asserting and intent != "assert":
        action: PlainAction | None = _first_fit(_rules_for_actions(sentence), sentence.frame)
        if action or re.fullmatch(TEXT, claimed):
            return action or Errand(text=step.strip())
    # "Set the alarm to be on" is something to do.
    errand = not asserting and intent != "assert" and re.search(r" to (be|contain|look) ", claimed, re.I)
    check: PlainCheck | Inspection | None = None if errand else _first_fit(_rules_for_checks(sentence), claimed)
    if asserting or intent == "assert" or (intent == "either" and _EXPECTATION.match(claimed)):
        return check or Claim(text=sentence.as_written(claimed))
    return check or Errand(text=step.strip())
