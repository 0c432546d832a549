"""Reads a Maestro flow: its header, its list of commands, and the commands that hold others."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from protocol.errors import BadInput
from protocol.journey import Condition, Group, Journey, Loop, Retry, Step
from protocol.journey_format import JourneyFile
from protocol.maestro.commands import FORMS, LOOKUP_SECONDS, OPTIONAL_LOOKUP_SECONDS, worded
from protocol.maestro.launching import check_grants
from protocol.maestro.reading import Fields, Notes, Opener, Reading, nearest, needed
from protocol.maestro.scope import DOLLAR, NO_JAVASCRIPT, Scope
from protocol.maestro.selector_format import read_target
from protocol.result import Origin
from protocol.steps import Claim, IsVisible
from protocol.yaml_source import Node, SourceError, read_documents

HEADER_KEYS = ("appId", "url", "name", "tags", "env", "onFlowStart", "onFlowComplete", "properties", "jsEngine")
MOST_RETRIES = 3
MOST_ROUNDS = 1000
_COMMON = ("label", "optional")
_HOLDERS = {
    "runFlow": ("file", "commands", "env", "when"),
    "retry": ("file", "commands", "env", "maxRetries"),
    "repeat": ("commands", "times", "while"),
}
_SCRIPTS = ("evalScript", "runScript", "assertTrue")
_UNSUPPORTED = (
    *("assertScreenshot", "extractTextWithAI", "addMedia", "travel", "setOrientation", "setPermissions"),
    *("startRecording", "stopRecording", "setAirplaneMode", "toggleAirplaneMode"),
    *("setDarkMode", "toggleDarkMode", "assertDarkMode", "assertLightMode"),
)
_OLD_SPELLINGS = {"hide keyboard": "hideKeyboard"}
_NO_BREAK_SPACE = re.compile(r"^[ -]*+(?:\w+:)?\xa0", re.M)
_FLOW = re.compile(r"""^["']?appId["']? *:|^---.*\n(?:[ \t]*(?:#.*)?\n)*+[ \t]*(?:-\s|\[)""", re.M)


class FlowRefused(BadInput):
    """Its message has a line for each thing in the flow that cannot be run."""

    def __init__(self, problems: list[str], name: str, tags: tuple[str, ...] | None) -> None:
        super().__init__("\n".join(problems))
        self.name, self.tags = name, tags


def is_flow(text: str) -> bool:
    return bool(_FLOW.search(text)) and not re.search(r"^(steps|task) *:", text, re.M | re.I)


def _parts(reading: Reading, text: str) -> tuple[Node, Fields, Node]:
    """The header, its fields, and the commands."""
    file = reading.files[-1]
    if pasted := _NO_BREAK_SPACE.search(text):
        origin = Origin(file=file, line=text.count("\n", 0, pasted.end()) + 1)
        raise SourceError(origin, "This line has a no-break space where YAML needs a plain one.", "Type it again.")
    documents = read_documents(text, file, mend=False)
    if len(documents) != 2 or not isinstance(documents[0].value, dict):
        shape = "A Maestro flow has a header with appId: or url:, then a line of ---, then its list of commands."
        raise documents[-1].refuse(shape) if documents else BadInput(f"{file} is empty.", shape)
    return documents[0], reading.fields(documents[0], HEADER_KEYS), documents[1]


def _entered(reading: Reading, header: Fields) -> tuple[Reading, dict[str, str]]:
    """How the commands under this header are read, and its env."""
    env = reading.env(header.get("env"))
    reading = replace(reading, scope=reading.scope.within(env))
    named = header.get("url") or header.get("appId")
    app = reading.app_named(named, "url" in header) if named else reading.app
    return replace(reading, app=app, own_app=reading.own_app or app), env


def _steps(reading: Reading, node: Node | None) -> tuple[Step, ...]:
    steps: list[Step] = []
    if node:
        with reading.noting(node):
            for item in node.items():
                with reading.noting(item):
                    steps += _command(reading, item)
    return tuple(steps)


def _named(item: Node) -> tuple[str, Node]:
    if isinstance(item.value, str) and not item.empty:
        return _OLD_SPELLINGS.get(item.value, item.value), Node(item.origin, "")
    if not isinstance(item.value, dict) or not item.value:
        raise item.refuse("Expected a command here.")
    (name, value), *others = item.value.items()
    if others:
        remedy = f'Indent it further if it is an option of {name}, or begin it with "- ".'
        raise others[0][1].refuse(f"{others[0][0]}: stands beside the command {name}.", remedy)
    return _named(value) if name == "action" and isinstance(value.value, str) else (name, value)


def _command(reading: Reading, item: Node) -> list[Step]:
    name, node = _named(item)
    if name in _SCRIPTS:
        raise item.refuse(f"{name} {NO_JAVASCRIPT}")
    if name in _UNSUPPORTED:
        raise item.refuse(f"{name} is not supported.")
    if name not in FORMS and name not in _HOLDERS:
        raise item.refuse(f"{name!r} is not a Maestro command.", nearest(name, [*FORMS, *_HOLDERS]))
    keys = _HOLDERS.get(name) or FORMS[name].keys
    fields = reading.fields(node, (*keys, *_COMMON), next(iter(keys), None))
    optional = reading.flag(fields.get("optional"))
    for key in fields.keys() & {"element", "from", "visible", "notVisible"}:
        # Older flows say it on the command's selector.
        if isinstance(inner := fields[key].value, dict) and "optional" in inner:
            optional |= reading.flag(inner["optional"])
            fields[key] = replace(fields[key], value={k: v for k, v in inner.items() if k != "optional"})
    if name in _HOLDERS:
        steps = [_holder(reading, name, node, fields)]
    else:
        steps = [one if isinstance(one, Step) else worded(one) for one in FORMS[name].read(reading, node, fields)]
        if optional:
            steps = [step.model_copy(update={"timeout": step.timeout or OPTIONAL_LOOKUP_SECONDS}) for step in steps]
    if "label" in fields:
        # What a model judged is recorded under the step's text, so a label must not hide a change of claim.
        claim = f": {steps[-1].text}" if isinstance(steps[-1].command, Claim) else ""
        steps[-1] = steps[-1].model_copy(update={"text": " ".join(fields["label"].text().split()) + claim})
    return [step.model_copy(update={"origin": item.origin, "optional": optional}) for step in steps]


def _condition(reading: Reading, node: Node) -> tuple[Condition, str]:
    fields = reading.fields(node, ("visible", "notVisible", "platform", "true", "label"))
    if "true" in fields:
        reading.notes.add(fields["true"].refuse(f"true: {NO_JAVASCRIPT}"))
    elif all(key == "label" or value.empty for key, value in node.pairs().items()):
        reading.notes.add(node.refuse("A condition needs visible:, notVisible: or platform:."))
    checks = [
        IsVisible(target=read_target(reading, fields[key]), negated=key == "notVisible")
        for key in ("visible", "notVisible")
        if key in fields
    ]
    platform = reading.word(fields["platform"], ("android", "ios", "web")) if "platform" in fields else None
    words = [f"the platform is {platform}"] * bool(platform) + [worded(c).text.removeprefix("Verify ") for c in checks]
    condition = Condition.model_validate({"checks": checks, "platform": platform, "within": OPTIONAL_LOOKUP_SECONDS})
    return condition, fields["label"].text() if "label" in fields else " and ".join(words)


def _sub_flow(reading: Reading, node: Node) -> tuple[Step, ...]:
    if "${" in node.text():
        raise node.refuse("A flow's file cannot be named by a variable.")
    file, text = reading.open(node, reading.files)
    reading = replace(reading, files=(*reading.files, file))
    top, header, commands = _parts(reading, text)
    reading, env = _entered(reading, header)
    steps = _steps(reading, header.get("onFlowStart")) + _steps(reading, commands)
    teardown = _steps(reading, header.get("onFlowComplete"))
    if not (env or teardown):
        return steps
    # A group of its own, since its env beats what the caller passes and may be made from that.
    group = Group(steps=steps, env=env, teardown=teardown)
    return (Step(text=f"Enter {PurePath(file).name}", command=group, origin=top.origin),)


def _holder(reading: Reading, name: str, node: Node, fields: Fields) -> Step:
    guard = fields.get("when") or fields.get("while")
    condition, words = _condition(reading, guard) if guard else (None, "")
    if name == "repeat":
        times = reading.count(fields["times"], 0, 0, 10_000) if "times" in fields else None
        if times is None and condition is None:
            reading.notes.add(node.refuse("This would repeat for ever.", "Add times: or while:."))
        steps = _steps(reading, needed(fields, "commands", node))
        text = "Repeat" + f" {times} times" * (times is not None) + f" while {words}" * bool(words)
        return Step(text=text, command=Loop(steps=steps, times=times, while_=condition, limit=MOST_ROUNDS))
    if ("file" in fields) == ("commands" in fields):
        raise node.refuse(f"{name} needs either file: or commands:.")
    env = reading.env(fields.get("env"))
    retries = min(MOST_RETRIES, reading.count(fields.get("maxRetries"), 1, 0, 10_000))
    inner = replace(reading, scope=reading.scope.within(env))
    steps = _sub_flow(inner, fields["file"]) if "file" in fields else _steps(inner, fields["commands"])
    text = f"Run {fields['file'].text()}" if "file" in fields else "Run these commands"
    group = Step(
        text=text + f" if {words}" * bool(words),
        command=Group(steps=steps, when=condition, env=env),
        origin=node.origin,
    )
    if name == "runFlow":
        return group
    return Step(
        text=f"{text} up to {retries + 1} times", command=Retry(steps=(group,) if env else steps, retries=retries)
    )


def _spec(reading: Reading, top: Node, header: Fields, commands: Node) -> dict[str, Any]:
    reading, env = _entered(reading, header)
    if reading.app is None:
        reading.notes.add(top.refuse("A flow's header needs appId: or url:."))
    journey = Journey(
        setup=_steps(reading, header.get("onFlowStart")),
        teardown=_steps(reading, header.get("onFlowComplete")),
        steps=_steps(reading, commands),
        launch=False,
        source=reading.files[0],
    )
    if not journey.steps and not reading.notes.problems:
        raise commands.refuse("This flow has no commands.")
    spec = {"journey": journey, "step_timeout": LOOKUP_SECONDS, "grant_permissions": check_grants(reading)}
    if reading.app:
        # Maestro leaves an app's data alone unless the flow clears it.
        spec |= {"url": reading.app.name} if reading.app.web else {"app": reading.app.name, "reset": "none"}
    needs_dollar = DOLLAR in f"{journey.model_dump_json()}{env}{reading.app}"
    return spec | {"env": ({DOLLAR: "$"} if needs_dollar else {}) | env}


def read_flow(text: str, file: str, open_flow: Opener, given: Mapping[str, str]) -> JourneyFile:
    """`given` are the variables that come from outside the flow."""
    name = PurePath(file).stem
    reading = Reading(Scope(given, name), Notes(), open_flow, (file,))
    spec: dict[str, Any] = {}
    tags = None
    try:
        top, header, commands = _parts(reading, text)
        name = header["name"].text().strip() if "name" in header else name
        tags = tuple(tag.text() for tag in header["tags"].items()) if "tags" in header else ()
        spec = _spec(reading, top, header, commands)
    except BadInput as problem:
        reading.notes.add(problem)
    if reading.notes.problems:
        raise FlowRefused(reading.notes.problems, name, tags)
    return JourneyFile(spec | {"name": name}, tags=tags or (), env_wins=True)
