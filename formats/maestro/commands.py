"""Maestro's commands that hold no others, each as the steps that do the same."""

import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, cast, get_args

from formats.maestro import app_commands, device_commands
from formats.maestro.context import AnyKey, Fields, FlowContext, ignored_option, required_field
from formats.maestro.scope import COPIED, DOLLAR
from formats.maestro.selectors import IGNORED_SELECTOR_KEYS, SELECTOR_KEYS, has_selector, read_target
from formats.maestro.values import is_true, read_point, read_seconds, read_threshold
from formats.step_reader import read_name
from formats.urls import check_link
from formats.variables import escape, fill, variable_names
from formats.yaml_reader import YamlNode
from protocol import steps
from protocol.actions import Direction, KeyName
from protocol.journey import AssertTrue, FromModel, FromScreen, LiteralValue, RunScript, SetVariable, Step
from protocol.maestro_steps import (
    MaestroAssertDarkMode,
    MaestroClearKeychain,
    MaestroEraseText,
    MaestroInputRandom,
    MaestroPoint,
    MaestroRecording,
    MaestroReference,
    MaestroScreenshot,
    MaestroScrollUntilVisible,
    MaestroSetMode,
    MaestroSwipe,
    MaestroTap,
    MaestroWaitForAnimation,
    RandomForm,
)
from protocol.steps import Command
from protocol.targets import quote

LOOKUP_SECONDS = 17
OPTIONAL_LOOKUP_SECONDS = 7
SCROLL_SECONDS = 20
ANIMATION_SECONDS = 15
NO_DEFECTS = "no text or control on the screen is cut off, overlapping, garbled or out of place"

ParsedSteps = Iterator[Command | Step]

_KEYS: dict[str, KeyName] = {
    **{key: key for key in ("enter", "backspace", "back", "home", "escape", "power", "tab")},
    **{key: key for key in ("volume_up", "volume_down")},
    **{f"remote_{key}": key for key in get_args(KeyName) if key.startswith(("dpad", "media"))},
    **{key: key for key in get_args(KeyName) if key.startswith("remote_") and "tv" not in key},
    **{key.removeprefix("remote_"): key for key in get_args(KeyName) if key.startswith("remote_tv")},
    "remote_menu": "menu",
    "lock": "power",
}
_SWIPES: dict[Direction, tuple[int, int]] = {"up": (50, 50), "down": (50, 20), "left": (90, 50), "right": (10, 50)}


@dataclass(frozen=True)
class CommandSyntax:
    """The options of one Maestro command, and how it is read."""

    read: Callable[[FlowContext, YamlNode, Fields], ParsedSteps]
    keys: tuple[str, ...] = ()  # A lone value stands for the first.
    ignored: Container[str] = ()


def to_step(command: Command, timeout: float | None = None) -> Step:
    text = str(command).replace(f"${{{DOLLAR}}}", "$").replace(COPIED, "maestro.copiedText")
    return Step(text=text, command=command, timeout=timeout)


def _with_timeout(context: FlowContext, command: Command, fields: Fields, default: float) -> Step:
    timeout = context.value(fields["timeout"], read_seconds) if "timeout" in fields else default
    if isinstance(timeout, str):
        return to_step(command).model_copy(update={"timeout_from": timeout})
    return to_step(command, timeout)


def read_truth(context: FlowContext, node: YamlNode) -> tuple[str, bool]:
    """The text of an `assertTrue` or a `true:`, and whether it can be false."""
    template = context.scope.template(node.text(), may_be_unset=True)
    outside_scripts = fill(template, dict.fromkeys(variable_names(template), ""))
    can_fail = not is_true(outside_scripts)
    if not can_fail and outside_scripts.strip().lower() != "true":
        remark = "Maestro takes this for a text, and so it is always true."
        context.diagnostics.remark(str(node.error(remark, "Put all of the condition inside one ${…}.")))
    return template, can_fail


def _assert_true(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    written = required_field(fields, "condition", node)
    condition, can_fail = read_truth(context, written)
    words = " ".join(written.text().split())
    yield Step(
        text=f"Verify {words} is true", command=AssertTrue(condition=condition, written=words, can_fail=can_fail)
    )


def _eval_script(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    written = required_field(fields, "script", node)
    scripts = context.scope.scripts_in(context.scope.template(written.text()))
    if "${" not in written.text():
        remark = "Maestro takes this for a text, and so it does nothing."
        context.diagnostics.remark(str(written.error(remark, "Put the script inside ${…}.")))
    yield Step(text=f"Evaluate {' '.join(written.text().split())}", command=RunScript(), scripts=scripts)


def _always(command: Command) -> CommandSyntax:
    return CommandSyntax(lambda *_: iter([command]))


def _direction(context: FlowContext, node: YamlNode) -> Direction:
    return cast(Direction, context.word(node, get_args(Direction)))


def _tap(
    how: Literal["tap", "double tap", "long press"], context: FlowContext, node: YamlNode, fields: Fields
) -> ParsedSteps:
    on_screen = "point" in fields and not has_selector(fields)
    spaced = how == "double tap" and "delay" in fields
    yield MaestroTap(
        target=None if on_screen else read_target(context, node, fields),
        place=context.value(fields["point"], read_point) if "point" in fields else None,
        how="tap" if spaced else how,
        times=2 if spaced else max(1, context.count(fields.get("repeat"), 1, 0, 1000)),
        gap=context.seconds(fields.get("delay"), 0.1),
        again_if_unchanged=context.flag(fields.get("retryTapIfNoChange")),
    )


def _assert(negated: bool, context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    yield steps.VisibleCheck(target=read_target(context, node, fields), negated=negated)


def _wait_until(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    if not fields.keys() & {"visible", "notVisible"}:
        raise node.error("This command needs visible: or notVisible:.")
    for key in ("visible", "notVisible"):
        if key in fields:
            check = steps.VisibleCheck(target=read_target(context, fields[key]), negated=key == "notVisible")
            yield _with_timeout(context, check, fields, LOOKUP_SECONDS)


def _assert_with_ai(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    if not required_field(fields, "assertion", node).text().strip():
        raise node.error("The assertion is empty.")
    yield steps.AiCheck(text=context.text(fields["assertion"]).strip(), mode="visual")


def _swipe(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    swipe = partial(MaestroSwipe, seconds=min(60, context.seconds(fields.get("duration"), 0.4)))
    if fields.keys() & {"start", "end"}:
        if "direction" in fields:
            raise node.error("A swipe has either start: and end:, or a direction:.")
        if "from" in fields:
            context.diagnostics.remark(ignored_option("from", fields["from"], ()))
        start, end = (context.position(required_field(fields, key, node)) for key in ("start", "end"))
        yield swipe(start=start, end=end)
        return
    direction = _direction(context, required_field(fields, "direction", node))
    if "from" in fields:
        origin = context.fields(fields["from"], (*SELECTOR_KEYS, "point"), "text", IGNORED_SELECTOR_KEYS)
        within = context.value(origin["point"], read_point) if "point" in origin else None
        yield swipe(target=read_target(context, fields["from"], origin), start=within, end=direction)
    else:
        x, y = _SWIPES[direction]
        yield swipe(start=MaestroPoint(x=x, y=y, percent=True), end=direction)


def _scroll_until_visible(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    scroll = MaestroScrollUntilVisible(
        target=read_target(context, required_field(fields, "element", node)),
        direction=_direction(context, fields["direction"]) if "direction" in fields else "down",
        whole=context.count(fields.get("visibilityPercentage"), 100, 0, 10_000) > 50,
        centred=context.flag(fields.get("centerElement")),
    )
    yield _with_timeout(context, scroll, fields, SCROLL_SECONDS)


def _input(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    yield steps.TypeStep(text=context.text(required_field(fields, "text", node)))


def _random(form: RandomForm, context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    yield MaestroInputRandom(form=form, length=context.count(fields.get("length"), 8, 0, 1000) or 8)


def _erase(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    yield MaestroEraseText(count=context.count(fields.get("charactersToErase"), 50, 0, 10_000))


def _copy(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    target = read_target(context, node, fields)
    yield Step(text=f"Copy the text of {target}", command=SetVariable(name=COPIED, source=FromScreen(target=target)))


def _set_clipboard(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    text = context.text(required_field(fields, "text", node))
    yield Step(text=f"Copy {quote(text)}", command=SetVariable(name=COPIED, source=LiteralValue(text=text)))


def _paste(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    yield Step(text="Paste the copied text", command=steps.TypeStep(text=f"${{{COPIED}}}"))


def _press(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    yield steps.PressKeyStep(key=_KEYS[context.word(required_field(fields, "key", node), _KEYS)])


def _open(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    link = context.text(required_field(fields, "link", node))
    url = link if not link or re.match(r"[\w+.-]*\$\{", link) else check_link(link)
    on_web = context.own_app is not None and context.own_app.web
    yield steps.OpenUrlStep(url=url, in_browser=context.flag(fields.get("browser")) and not on_web)


def _wait_for_animations(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    yield _with_timeout(context, MaestroWaitForAnimation(), fields, ANIMATION_SECONDS)


def _take_screenshot(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    target = read_target(context, fields["cropOn"]) if "cropOn" in fields else None
    yield MaestroScreenshot(name=context.text(required_field(fields, "path", node)), target=target)


def _assert_screenshot(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    threshold = context.value(fields["thresholdPercentage"], read_threshold) if "thresholdPercentage" in fields else 95
    yield steps.VisualCheck(
        name=context.text(required_field(fields, "path", node)),
        target=read_target(context, fields["cropOn"]) if "cropOn" in fields else None,
        reference=MaestroReference(folder=escape(context.from_top_folder(".")), threshold=str(threshold)),
    )


def _start_recording(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    yield MaestroRecording(name=context.text(required_field(fields, "path", node)))


def _extract_text(context: FlowContext, node: YamlNode, fields: Fields) -> ParsedSteps:
    query = context.text(required_field(fields, "query", node)).strip()
    named = fields.get("outputVariable")
    name = read_name(named, named.text()) if named else "aiOutput"
    context.scope.usage.changed.add(name)
    yield Step(text=f"Extract {quote(query)} as {name}", command=SetVariable(name=name, source=FromModel(query=query)))


# waitToSettleTimeoutMs, waitUntilVisible, speed and autoVerify tune waits and work-arounds that Tapproof does not need.
_TAP_KEYS = (*SELECTOR_KEYS, "point", "delay", "retryTapIfNoChange", "waitToSettleTimeoutMs", "waitUntilVisible")
_SCROLL_KEYS = (
    "element",
    "direction",
    "timeout",
    "visibilityPercentage",
    "centerElement",
    "speed",
    "waitToSettleTimeoutMs",
)
_SWIPE_KEYS = ("direction", "start", "end", "from", "duration", "waitToSettleTimeoutMs")
COMMANDS = {
    "tapOn": CommandSyntax(partial(_tap, "tap"), (*_TAP_KEYS, "repeat"), IGNORED_SELECTOR_KEYS),
    "doubleTapOn": CommandSyntax(partial(_tap, "double tap"), _TAP_KEYS, IGNORED_SELECTOR_KEYS),
    "longPressOn": CommandSyntax(partial(_tap, "long press"), (*_TAP_KEYS, "repeat"), IGNORED_SELECTOR_KEYS),
    "assertVisible": CommandSyntax(partial(_assert, False), SELECTOR_KEYS, IGNORED_SELECTOR_KEYS),
    "assertNotVisible": CommandSyntax(partial(_assert, True), SELECTOR_KEYS, IGNORED_SELECTOR_KEYS),
    "assertTrue": CommandSyntax(_assert_true, ("condition",), AnyKey()),
    "evalScript": CommandSyntax(_eval_script, ("script",), AnyKey()),
    "extendedWaitUntil": CommandSyntax(_wait_until, ("visible", "notVisible", "timeout")),
    "assertWithAI": CommandSyntax(_assert_with_ai, ("assertion",)),
    "assertNoDefectsWithAI": _always(steps.AiCheck(text=NO_DEFECTS, mode="visual")),
    "launchApp": CommandSyntax(app_commands.launch, app_commands.LAUNCH_KEYS),
    "stopApp": CommandSyntax(app_commands.stop, ("appId",)),
    "killApp": CommandSyntax(app_commands.kill, ("appId",)),
    "setPermissions": CommandSyntax(app_commands.set_permissions, ("permissions", "appId", "url")),
    "clearState": CommandSyntax(app_commands.clear, ("appId",)),
    "clearKeychain": _always(MaestroClearKeychain()),
    "inputText": CommandSyntax(_input, ("text",), AnyKey()),
    "inputRandomText": CommandSyntax(partial(_random, "text"), ("length",)),
    "inputRandomNumber": CommandSyntax(partial(_random, "number"), ("length",)),
    "inputRandomEmail": CommandSyntax(partial(_random, "email")),
    "inputRandomPersonName": CommandSyntax(partial(_random, "name")),
    "inputRandomCityName": CommandSyntax(partial(_random, "city")),
    "inputRandomCountryName": CommandSyntax(partial(_random, "country")),
    "inputRandomColorName": CommandSyntax(partial(_random, "colour")),
    "eraseText": CommandSyntax(_erase, ("charactersToErase",)),
    "copyTextFrom": CommandSyntax(_copy, SELECTOR_KEYS, IGNORED_SELECTOR_KEYS),
    "setClipboard": CommandSyntax(_set_clipboard, ("text",)),
    "pasteText": CommandSyntax(_paste),
    "hideKeyboard": _always(steps.HideKeyboardStep()),
    "pressKey": CommandSyntax(_press, ("key",)),
    "back": _always(steps.PressKeyStep(key="back")),
    "scroll": _always(steps.ScrollStep(direction="down")),
    "scrollUntilVisible": CommandSyntax(_scroll_until_visible, _SCROLL_KEYS),
    "swipe": CommandSyntax(_swipe, _SWIPE_KEYS, AnyKey()),
    "openLink": CommandSyntax(_open, ("link", "browser", "autoVerify")),
    "openBrowser": CommandSyntax(_open, ("link",)),
    "setLocation": CommandSyntax(device_commands.set_location, ("latitude", "longitude")),
    "waitForAnimationToEnd": CommandSyntax(_wait_for_animations, ("timeout",)),
    "takeScreenshot": CommandSyntax(_take_screenshot, ("path", "cropOn")),
    "assertScreenshot": CommandSyntax(_assert_screenshot, ("path", "cropOn", "thresholdPercentage")),
    "startRecording": CommandSyntax(_start_recording, ("path",)),
    "stopRecording": _always(MaestroRecording()),
    "extractTextWithAI": CommandSyntax(_extract_text, ("query", "outputVariable")),
    "travel": CommandSyntax(device_commands.travel, ("points", "speed")),
    "addMedia": CommandSyntax(device_commands.add_media, ("files",)),
    "setOrientation": CommandSyntax(device_commands.set_orientation, ("orientation",), AnyKey()),
    "setAirplaneMode": CommandSyntax(partial(device_commands.set_mode, "airplane"), ("value",), AnyKey()),
    "setDarkMode": CommandSyntax(partial(device_commands.set_mode, "dark"), ("value",), AnyKey()),
    "toggleAirplaneMode": _always(MaestroSetMode(mode="airplane")),
    "toggleDarkMode": _always(MaestroSetMode(mode="dark")),
    "assertDarkMode": _always(MaestroAssertDarkMode(dark=True)),
    "assertLightMode": _always(MaestroAssertDarkMode(dark=False)),
}
