"""Reads a Maestro flow: its header, its list of commands, and the commands that hold others."""

import re
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

from formats.journey_reader import JourneyFile
from formats.maestro.commands import COMMANDS, LOOKUP_SECONDS, OPTIONAL_LOOKUP_SECONDS, read_truth, to_step
from formats.maestro.context import (
    AnyKey,
    Fields,
    FlowApp,
    FlowContext,
    FlowDiagnostics,
    FlowOpener,
    did_you_mean,
    required_field,
)
from formats.maestro.scope import DOLLAR, VariableScope
from formats.maestro.selectors import read_target
from formats.maestro.values import read_retries, read_times
from formats.secrets import looks_secret
from formats.variables import escape, variable_names
from formats.yaml_reader import SourceError, YamlNode, read_documents
from protocol.errors import BadInput
from protocol.journey import Group, Journey, LiteralValue, Loop, Retry, RunScript, SetVariable, Step, StepCondition
from protocol.mocks import Mock
from protocol.result import Origin
from protocol.steps import AiCheck, VisibleCheck

HEADER_KEYS = ("appId", "url", "name", "tags", "env", "onFlowStart", "onFlowComplete", "properties", "jsEngine")
APP = "maestro_appId"  # Holds the name of the app, if a script gives it.
INLINE_PAGE_URL = "http://data.localhost/"
WEB_VIEW_KEY = "androidWebViewHierarchy"
MAX_WHILE_ROUNDS = 1000
_COMMON = ("label", "optional")
BLOCK_COMMANDS = {
    "runFlow": ("file", "commands", "env", "when"),
    "retry": ("file", "commands", "env", "maxRetries"),
    "repeat": ("commands", "times", "while"),
    "runScript": ("file", "env", "when"),
}
_OLD_SPELLINGS = {"hide keyboard": "hideKeyboard"}
_NO_BREAK_SPACE = re.compile(r"^[ -]*+(?:\w+:)?\xa0", re.M)
_FLOW = re.compile(r"""^["']?appId["']? *:|^---.*\n(?:[ \t]*(?:#.*)?\n)*+[ \t]*(?:-\s|\[)""", re.M)


class InvalidFlow(BadInput):
    """A flow that cannot be run. Its message has a line for each problem."""

    def __init__(self, problems: list[str], name: str, tags: tuple[str, ...] | None) -> None:
        super().__init__("\n".join(problems))
        self.name = name
        self.tags = tags


def is_flow(text: str) -> bool:
    """Whether the text is meant as a Maestro flow, and not as a journey."""
    return bool(_FLOW.search(text)) and not re.search(r"^(steps|task) *:", text, re.M | re.I)


def _split_flow(context: FlowContext, text: str) -> tuple[YamlNode, Fields, YamlNode]:
    """The header, its fields, and the commands."""
    file = context.files[-1]
    if pasted := _NO_BREAK_SPACE.search(text):
        origin = Origin(file=file, line=text.count("\n", 0, pasted.end()) + 1)
        raise SourceError(origin, "This line has a no-break space where YAML needs a plain one.", "Type it again.")
    documents = read_documents(text, file, mend=False)
    if len(documents) < 2 or not isinstance(documents[0].value, dict):
        shape = "A Maestro flow has a header with appId: or url:, then a line of ---, then its list of commands."
        raise documents[-1].error(shape) if documents else BadInput(f"{file} is empty.", shape)
    for extra in documents[2:]:
        remedy = "Remove the line of --- above it."
        context.diagnostics.remark(str(extra.error("What follows a second --- is never run, as in Maestro.", remedy)))
    return documents[0], context.fields(documents[0], (*HEADER_KEYS, WEB_VIEW_KEY), ignored=AnyKey()), documents[1]


def _apply_header(context: FlowContext, header: Fields) -> tuple[FlowContext, dict[str, str]]:
    """How the commands under this header are read, and its env."""
    env = context.env(header.get("env"))
    context = replace(context, scope=context.scope.with_env(env))
    named = header.get("url") or header.get("appId")
    app = context.app_named(named, "url" in header) if named else context.app
    return replace(context, app=app, own_app=context.own_app or app), env


def _steps(context: FlowContext, node: YamlNode | None) -> tuple[Step, ...]:
    steps: list[Step] = []
    if node:
        with context.collect_errors(node):
            for item in node.items():
                with context.collect_errors(item):
                    steps += _command(context.for_command(), item)
    return tuple(steps)


def _command_name(item: YamlNode) -> tuple[str, YamlNode]:
    if isinstance(item.value, str) and not item.empty:
        return _OLD_SPELLINGS.get(item.value, item.value), YamlNode(item.origin, "")
    if not isinstance(item.value, dict) or not item.value:
        raise item.error("Expected a command here.")
    (name, value), *others = item.value.items()
    if others:
        remedy = f'Indent it further if it is an option of {name}, or begin it with "- ".'
        raise others[0][1].error(f"{others[0][0]}: stands beside the command {name}.", remedy)
    return _command_name(value) if name == "action" and isinstance(value.value, str) else (name, value)


def _command(context: FlowContext, item: YamlNode) -> list[Step]:
    name, node = _command_name(item)
    if name not in COMMANDS and name not in BLOCK_COMMANDS:
        raise item.error(f"{name!r} is not a Maestro command.", did_you_mean(name, [*COMMANDS, *BLOCK_COMMANDS]))
    keys = BLOCK_COMMANDS.get(name) or COMMANDS[name].keys
    ignored = COMMANDS[name].ignored if name in COMMANDS else ()
    fields = context.fields(node, (*keys, *_COMMON), next(iter(keys), None), ignored)
    optional = context.flag(fields.get("optional"))
    for key in fields.keys() & {"element", "from", "visible", "notVisible"}:
        # Older flows say it on the command's selector.
        if isinstance(inner := fields[key].value, dict) and "optional" in inner:
            optional |= context.flag(inner["optional"])
            fields[key] = replace(fields[key], value={k: v for k, v in inner.items() if k != "optional"})
    if name in BLOCK_COMMANDS:
        steps = [_block_command(context, name, node, fields)]
    else:
        steps = [one if isinstance(one, Step) else to_step(one) for one in COMMANDS[name].read(context, node, fields)]
        if optional:
            steps = [step.model_copy(update={"timeout": step.timeout or OPTIONAL_LOOKUP_SECONDS}) for step in steps]
    steps = [_finished(context, step, item).model_copy(update={"optional": optional}) for step in steps]
    if "label" in fields:
        # What a model judged is recorded under the step's text, so a label must not hide a change of claim.
        claim = f": {steps[-1].text}" if isinstance(steps[-1].command, AiCheck) else ""
        steps[-1] = steps[-1].model_copy(update={"text": " ".join(fields["label"].text().split()) + claim})
    return steps


def _finished(context: FlowContext, step: Step, node: YamlNode) -> Step:
    """The step with its line, and with the scripts whose values it uses."""
    changes: dict[str, Any] = {"origin": node.origin, "maestro": True}
    if context.scope.scripts and not step.scripts:
        own = step.command.model_dump_json(exclude={"steps", "teardown", "when", "while_"})
        changes["scripts"] = context.scope.scripts_in(f"{own} {step.timeout_from}")
        changes["text"] = context.scope.as_written(step.text)
    return step.model_copy(update=changes)


def _condition(context: FlowContext, node: YamlNode) -> tuple[StepCondition, str]:
    context = context.for_command()
    fields = context.fields(node, ("visible", "notVisible", "platform", "true", "label", "optional"))
    if all(key in _COMMON or value.empty for key, value in node.pairs().items()):
        context.diagnostics.add(node.error("A condition needs visible:, notVisible:, true: or platform:."))
    checks = [
        VisibleCheck(target=read_target(context, fields[key]), negated=key == "notVisible")
        for key in ("visible", "notVisible")
        if key in fields
    ]
    platform = context.word(fields["platform"], ("android", "ios", "web")) if "platform" in fields else None
    words = [f"the platform is {platform}"] if platform else []
    parts = {"checks": checks, "platform": platform, "within": OPTIONAL_LOOKUP_SECONDS}
    if "true" in fields:
        parts["true"], _ = read_truth(context, fields["true"])
        words.append(" ".join(fields["true"].text().split()))
    words += [context.scope.as_written(to_step(check).text).removeprefix("Verify ") for check in checks]
    condition = StepCondition.model_validate(parts | {"scripts": context.scope.scripts_in(str(parts))})
    return condition, fields["label"].text() if "label" in fields else " and ".join(words)


def _open_file(context: FlowContext, node: YamlNode) -> tuple[str, str]:
    if "${" in node.text():
        raise node.error("A file cannot be named by a variable.")
    return context.open(node, context.files)


def _sub_flow(context: FlowContext, node: YamlNode) -> tuple[Step, ...]:
    file, text = _open_file(context, node)
    context = replace(context.for_command(), files=(*context.files, file))
    top, header, commands = _split_flow(context, text)
    context, env = _apply_header(context, header)
    steps = _steps(context, header.get("onFlowStart")) + _steps(context, commands)
    teardown = _steps(context, header.get("onFlowComplete"))
    if not (env or teardown):
        return steps
    # A group of its own, since its env beats what the caller passes and may be made from that.
    group = Group(steps=steps, env=env, teardown=teardown)
    return (_finished(context, Step(text=f"Enter {PurePath(file).name}", command=group), top),)


def _script(context: FlowContext, node: YamlNode) -> Step:
    _, source = _open_file(context, node)
    context.scope.usage.add(source)
    script = RunScript(source=escape(source), file=escape(node.text()))
    return Step(text=f"Run {node.text()}", command=script, origin=node.origin, maestro=True)


def _repeat(context: FlowContext, node: YamlNode, fields: Fields) -> Step:
    condition, words = _condition(context, fields["while"]) if "while" in fields else (None, "")
    times = context.value(fields["times"], read_times) if "times" in fields else None
    if times is None and condition is None:
        context.diagnostics.add(node.error("This would repeat for ever.", "Add times: or while:."))
    loop = Loop(
        steps=_steps(context, required_field(fields, "commands", node)),
        times=times if isinstance(times, int) else None,
        times_from=times if isinstance(times, str) else None,
        while_=condition,
        limit=MAX_WHILE_ROUNDS,
    )
    text = "Repeat" + (f" {times} times" if times is not None else "") + (f" while {words}" if words else "")
    return Step(text=text, command=loop)


def _block_command(context: FlowContext, name: str, node: YamlNode, fields: Fields) -> Step:
    if name == "repeat":
        return _repeat(context, node, fields)
    condition, words = _condition(context, fields["when"]) if "when" in fields else (None, "")
    env = context.env(fields.get("env"))
    inner = replace(context, scope=context.scope.with_env(env))
    if name == "runScript":
        steps: tuple[Step, ...] = (_script(inner, required_field(fields, "file", node)),)
        if not (env or condition):
            return steps[0]
    elif ("file" in fields) == ("commands" in fields):
        raise node.error(f"{name} needs either file: or commands:.")
    else:
        steps = _sub_flow(inner, fields["file"]) if "file" in fields else _steps(inner, fields["commands"])
    text = f"Run {fields['file'].text()}" if "file" in fields else "Run these commands"
    group = Step(text=f"{text} if {words}" if words else text, command=Group(steps=steps, when=condition, env=env))
    if name != "retry":
        return group
    steps = (_finished(context, group, node),) if env else steps
    retries = context.value(fields["maxRetries"], read_retries) if "maxRetries" in fields else 1
    if isinstance(retries, str):
        return Step(text=f"{text} with up to {retries} retries", command=Retry(steps=steps, retries_from=retries))
    return Step(text=f"{text} up to {retries + 1} times", command=Retry(steps=steps, retries=retries))


def _definition(context: FlowContext, name: str, template: str, node: YamlNode) -> Step:
    command = SetVariable(name=name, source=LiteralValue(text=template), secret=looks_secret(name))
    scripts = context.scope.scripts_in(template)
    return Step(text=f"Set {name}", command=command, origin=node.origin, maestro=True, scripts=scripts)


def _inline_page(app: FlowApp) -> Mock:
    """The browser opens no data: address, so its page is served by a mock."""
    kind, _, content = (app.known or "").partition(",")
    try:
        page = b64decode(unquote(content)).decode() if kind.lower().endswith(";base64") else unquote(content)
    except ValueError:
        raise app.node.error("This data: address does not hold a page in UTF-8.") from None
    return Mock(url=INLINE_PAGE_URL, body=escape(page), optional=True)


def _target(context: FlowContext, app: FlowApp, scripted: set[str]) -> tuple[FlowContext, dict[str, Any], list[Step]]:
    """The fields of the spec that name the app or page, and the definition that they need if a script names it."""
    name = context.name_of(app)
    by_script = bool({*scripted, *context.scope.scripts} & set(variable_names(name)))
    if app.web and by_script:
        return replace(context, own_app=replace(app, opened_by_launch=True)), {"platform": "web"}, []
    if app.web and (app.known or "").lower().startswith("data:"):
        return context, {"url": INLINE_PAGE_URL, "mocks": (_inline_page(app),)}, []
    if app.web:
        return context, {"url": name}, []
    definitions = [_definition(context, APP, name, app.node)] if by_script else []
    # Maestro leaves an app's data and permissions alone until a command changes them.
    untouched = {"reset": "none", "grant_permissions": False}
    return context, {"app": f"${{{APP}}}" if by_script else name, **untouched}, definitions


def _spec(context: FlowContext, top: YamlNode, header: Fields, commands: YamlNode) -> dict[str, Any]:
    given = context.scope.values
    context, written_env = _apply_header(context, header)
    env = {}
    definitions = []
    scripted = set(context.scope.scripts)
    for name, template in written_env.items():
        if scripted & set(variable_names(template)):
            scripted.add(name)
            definitions.append(_definition(context, name, template, header["env"]))
        else:
            env[name] = template
    spec: dict[str, Any] = {}
    if context.app:
        context, spec, for_app = _target(context, context.app, scripted)
        definitions += for_app
    else:
        context.diagnostics.add(top.error("A flow's header needs appId: or url:."))
    if hierarchy := header.get(WEB_VIEW_KEY):  # As in Maestro, a sub-flow's has no effect.
        if hierarchy.value == "devtools":
            spec["web_view_devtools"] = True
        else:
            context.diagnostics.remark(str(hierarchy.error(f"{WEB_VIEW_KEY}: has no effect unless it is devtools.")))
    journey = Journey(
        definitions=tuple(definitions),
        setup=_steps(context, header.get("onFlowStart")),
        steps=_steps(context, commands),
        teardown=_steps(context, header.get("onFlowComplete")),
        launch=False,
        source=context.files[0],
        remarks=tuple(context.diagnostics.remarks),
    )
    if not journey.steps and not context.diagnostics.problems:
        raise commands.error("This flow has no commands.")
    # The environment may hold keys that are none of this flow's business, so only what its scripts name is sent along.
    outer = {name: f"${{{name}}}" for name in given} | {name: escape(v) for name, v in context.scope.built_in.items()}
    outer = {name: value for name, value in outer.items() if name in context.scope.usage.names}
    if DOLLAR in f"{journey.model_dump_json()}{env}{spec}":
        outer[DOLLAR] = "$"
    return spec | {"journey": journey, "step_timeout": LOOKUP_SECONDS, "env": outer | env}


def read_flow(text: str, file: str, open_flow: FlowOpener, given: Mapping[str, str]) -> JourneyFile:
    """`given` are the variables that come from outside the flow."""
    name = PurePath(file).stem
    context = FlowContext(VariableScope(given, name), FlowDiagnostics(), open_flow, (file,))
    spec: dict[str, Any] = {}
    tags = None
    try:
        top, header, commands = _split_flow(context, text)
        name = header["name"].text().strip() if "name" in header else name
        tags = tuple(tag.text() for tag in header["tags"].items()) if "tags" in header else ()
        spec = _spec(context, top, header, commands)
    except BadInput as problem:
        context.diagnostics.add(problem)
    if context.diagnostics.problems:
        raise InvalidFlow(context.diagnostics.problems, name, tags)
    return JourneyFile(spec | {"name": name}, tags=tags or (), env_wins=True)
