"""Maestro's commands that hold no others, each as the steps that do the same."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, cast, get_args

from protocol import steps
from protocol.actions import Direction, KeyName
from protocol.journey import FromScreen, Given, SetVariable, Step
from protocol.maestro import launching
from protocol.maestro.reading import Fields, Reading, needed
from protocol.maestro.scope import COPIED, DOLLAR
from protocol.maestro.selector_format import SELECTOR_KEYS, names_something, read_target
from protocol.maestro.steps import (
    ClearKeychain,
    Erase,
    Place,
    RandomForm,
    Seek,
    Settle,
    Snapshot,
    Stroke,
    TouchAt,
    TypeRandom,
)
from protocol.steps import Command
from protocol.targets import quote
from protocol.urls import check_link
from protocol.yaml_source import Node

LOOKUP_SECONDS = 17
OPTIONAL_LOOKUP_SECONDS = 7
SCROLL_SECONDS = 20
ANIMATION_SECONDS = 15
NO_DEFECTS = "no text or control on the screen is cut off, overlapping, garbled or out of place"

Meant = Iterator[Command | Step]

_KEYS: dict[str, KeyName] = {
    **{key: key for key in ("enter", "backspace", "back", "home", "escape", "power", "tab")},
    **{key: key for key in ("volume_up", "volume_down")},
    **{f"remote_{key}": key for key in get_args(KeyName) if key.startswith(("dpad", "media"))},
    "remote_menu": "menu",
    "lock": "power",
}
_SWIPES: dict[Direction, tuple[int, int]] = {"up": (50, 50), "down": (50, 20), "left": (90, 50), "right": (10, 50)}


@dataclass(frozen=True)
class Form:
    read: Callable[[Reading, Node, Fields], Meant]
    keys: tuple[str, ...] = ()  # A lone value stands for the first.


def worded(command: Command, timeout: float | None = None) -> Step:
    text = str(command).replace(f"${{{DOLLAR}}}", "$").replace(COPIED, "maestro.copiedText")
    return Step(text=text, command=command, timeout=timeout)


def _always(command: Command) -> Form:
    return Form(lambda *_: iter([command]))


def _direction(reading: Reading, node: Node) -> Direction:
    return cast(Direction, reading.word(node, get_args(Direction)))


def _touch(how: Literal["tap", "double tap", "long press"], reading: Reading, node: Node, fields: Fields) -> Meant:
    on_screen = "point" in fields and not names_something(fields)
    spaced = how == "double tap" and "delay" in fields
    yield TouchAt(
        target=None if on_screen else read_target(reading, node, fields),
        place=reading.place(fields["point"]) if "point" in fields else None,
        how="tap" if spaced else how,
        times=2 if spaced else max(1, reading.count(fields.get("repeat"), 1, 0, 1000)),
        gap=reading.seconds(fields.get("delay"), 0.1),
        again_if_unchanged=reading.flag(fields.get("retryTapIfNoChange")),
    )


def _assert(negated: bool, reading: Reading, node: Node, fields: Fields) -> Meant:
    yield steps.IsVisible(target=read_target(reading, node, fields), negated=negated)


def _wait_until(reading: Reading, node: Node, fields: Fields) -> Meant:
    if not fields.keys() & {"visible", "notVisible"}:
        raise node.refuse("This command needs visible: or notVisible:.")
    for key in ("visible", "notVisible"):
        if key in fields:
            check = steps.IsVisible(target=read_target(reading, fields[key]), negated=key == "notVisible")
            yield worded(check, reading.seconds(fields.get("timeout"), LOOKUP_SECONDS))


def _claim(reading: Reading, node: Node, fields: Fields) -> Meant:
    if not needed(fields, "assertion", node).text().strip():
        raise node.refuse("The assertion is empty.")
    yield steps.Claim(text=reading.text(fields["assertion"]).strip(), mode="visual")


def _swipe(reading: Reading, node: Node, fields: Fields) -> Meant:
    stroke = partial(Stroke, seconds=min(60, reading.seconds(fields.get("duration"), 0.4)))
    if fields.keys() & {"start", "end"}:
        if fields.keys() & {"direction", "from"}:
            raise node.refuse("A swipe has either start: and end:, or a direction:.")
        start, end = (reading.place(needed(fields, key, node)) for key in ("start", "end"))
        yield stroke(start=start, end=end)
        return
    direction = _direction(reading, needed(fields, "direction", node))
    if "from" in fields:
        origin = reading.fields(fields["from"], (*SELECTOR_KEYS, "point"), "text")
        within = reading.place(origin["point"]) if "point" in origin else None
        yield stroke(target=read_target(reading, fields["from"], origin), start=within, end=direction)
    else:
        x, y = _SWIPES[direction]
        yield stroke(start=Place(x=x, y=y, percent=True), end=direction)


def _seek(reading: Reading, node: Node, fields: Fields) -> Meant:
    seek = Seek(
        target=read_target(reading, needed(fields, "element", node)),
        direction=_direction(reading, fields["direction"]) if "direction" in fields else "down",
        whole=reading.count(fields.get("visibilityPercentage"), 100, 0, 100) > 50,
        centred=reading.flag(fields.get("centerElement")),
    )
    yield worded(seek, reading.seconds(fields.get("timeout"), SCROLL_SECONDS))


def _input(reading: Reading, node: Node, fields: Fields) -> Meant:
    yield steps.Type(text=reading.text(needed(fields, "text", node)))


def _random(form: RandomForm, reading: Reading, node: Node, fields: Fields) -> Meant:
    yield TypeRandom(form=form, length=reading.count(fields.get("length"), 8, 0, 1000) or 8)


def _erase(reading: Reading, node: Node, fields: Fields) -> Meant:
    yield Erase(count=reading.count(fields.get("charactersToErase"), 50, 0, 10_000))


def _copy(reading: Reading, node: Node, fields: Fields) -> Meant:
    target = read_target(reading, node, fields)
    yield Step(text=f"Copy the text of {target}", command=SetVariable(name=COPIED, source=FromScreen(target=target)))


def _set_clipboard(reading: Reading, node: Node, fields: Fields) -> Meant:
    text = reading.text(needed(fields, "text", node))
    yield Step(text=f"Copy {quote(text)}", command=SetVariable(name=COPIED, source=Given(text=text)))


def _paste(reading: Reading, node: Node, fields: Fields) -> Meant:
    yield Step(text="Paste the copied text", command=steps.Type(text=f"${{{COPIED}}}"))


def _press(reading: Reading, node: Node, fields: Fields) -> Meant:
    yield steps.Press(key=_KEYS[reading.word(needed(fields, "key", node), _KEYS)])


def _open(reading: Reading, node: Node, fields: Fields) -> Meant:
    link = reading.text(needed(fields, "link", node))
    if reading.flag(fields.get("browser")) and not (reading.own_app and reading.own_app.web):
        raise fields["browser"].refuse("browser: true is not supported: a link that the app takes opens in the app.")
    yield steps.Open(url=link if not link or re.match(r"[\w+.-]*\$\{", link) else check_link(link))


def _locate(reading: Reading, node: Node, fields: Fields) -> Meant:
    yield steps.Locate(
        latitude=reading.number(needed(fields, "latitude", node), -90, 90),
        longitude=reading.number(needed(fields, "longitude", node), -180, 180),
    )


def _settle(reading: Reading, node: Node, fields: Fields) -> Meant:
    yield worded(Settle(), reading.seconds(fields.get("timeout"), ANIMATION_SECONDS))


def _snapshot(reading: Reading, node: Node, fields: Fields) -> Meant:
    yield Snapshot(name=reading.text(needed(fields, "path", node)))


# waitToSettleTimeoutMs, waitUntilVisible, speed and autoVerify tune waits and work-arounds that Tapproof does not need.
_TAP = (*SELECTOR_KEYS, "point", "delay", "retryTapIfNoChange", "waitToSettleTimeoutMs", "waitUntilVisible")
_SEEK = ("element", "direction", "timeout", "visibilityPercentage", "centerElement", "speed", "waitToSettleTimeoutMs")
FORMS = {
    "tapOn": Form(partial(_touch, "tap"), (*_TAP, "repeat")),
    "doubleTapOn": Form(partial(_touch, "double tap"), _TAP),
    "longPressOn": Form(partial(_touch, "long press"), (*_TAP, "repeat")),
    "assertVisible": Form(partial(_assert, False), SELECTOR_KEYS),
    "assertNotVisible": Form(partial(_assert, True), SELECTOR_KEYS),
    "extendedWaitUntil": Form(_wait_until, ("visible", "notVisible", "timeout")),
    "assertWithAI": Form(_claim, ("assertion",)),
    "assertNoDefectsWithAI": _always(steps.Claim(text=NO_DEFECTS, mode="visual")),
    "launchApp": Form(launching.launch, launching.LAUNCH_KEYS),
    "stopApp": Form(launching.stop, ("appId",)),
    "killApp": Form(launching.stop, ("appId",)),
    "clearState": Form(launching.clear, ("appId",)),
    "clearKeychain": _always(ClearKeychain()),
    "inputText": Form(_input, ("text",)),
    "inputRandomText": Form(partial(_random, "text"), ("length",)),
    "inputRandomNumber": Form(partial(_random, "number"), ("length",)),
    "inputRandomEmail": Form(partial(_random, "email")),
    "inputRandomPersonName": Form(partial(_random, "name")),
    "inputRandomCityName": Form(partial(_random, "city")),
    "inputRandomCountryName": Form(partial(_random, "country")),
    "inputRandomColorName": Form(partial(_random, "colour")),
    "eraseText": Form(_erase, ("charactersToErase",)),
    "copyTextFrom": Form(_copy, SELECTOR_KEYS),
    "setClipboard": Form(_set_clipboard, ("text",)),
    "pasteText": Form(_paste),
    "hideKeyboard": _always(steps.HideKeyboard()),
    "pressKey": Form(_press, ("key",)),
    "back": _always(steps.Press(key="back")),
    "scroll": _always(steps.ScrollBy(direction="down")),
    "scrollUntilVisible": Form(_seek, _SEEK),
    "swipe": Form(_swipe, ("direction", "start", "end", "from", "duration", "waitToSettleTimeoutMs")),
    "openLink": Form(_open, ("link", "browser", "autoVerify")),
    "openBrowser": Form(_open, ("link",)),
    "setLocation": Form(_locate, ("latitude", "longitude")),
    "waitForAnimationToEnd": Form(_settle, ("timeout",)),
    "takeScreenshot": Form(_snapshot, ("path",)),
}
