"""Maestro's commands that start, stop and clear an app."""

import json
import re
from collections.abc import Iterator

from formats.maestro.context import Fields, FlowApp, FlowContext
from formats.yaml_reader import YamlNode
from protocol import steps
from protocol.maestro_steps import MaestroClearKeychain
from protocol.steps import Command

LAUNCH_KEYS = ("appId", "url", "clearState", "clearKeychain", "stopApp", "permissions", "arguments")
_ALL_OR_NONE = "Tapproof grants all of an app's permissions for a whole flow, or none."


def _other_app(context: FlowContext, fields: Fields) -> FlowApp | None:
    """None for the flow's own, so that --app and --url can stand in for it."""
    named = fields.get("url") or fields.get("appId")
    app = context.app_named(named, "url" in fields) if named else context.app
    own = context.own_app
    return None if app is None or own is None or (app.same_as(own) and not own.opened_by_launch) else app


def _argument(context: FlowContext, node: YamlNode) -> str | bool | int | float:
    if not node.quoted and re.fullmatch(r"true|false|-?(0|[1-9]\d{0,17})(\.\d+)?", node.text(), re.I):
        typed: bool | int | float = json.loads(node.text().lower())
        return typed
    return context.text(node)


def _read_permissions(context: FlowContext, node: YamlNode, cleared: bool) -> bool:
    allowed = {name: context.word(v, ("allow", "deny", "unset")) == "allow" for name, v in node.pairs().items()}
    if "all" not in allowed or len(set(allowed.values())) > 1:
        raise node.error(_ALL_OR_NONE, "Write all: allow, or all: deny.")
    if not allowed["all"] and not cleared:
        raise node.error("Only clearing an app takes its permissions away.", "Add clearState: true.")
    return allowed["all"]


def check_permissions(context: FlowContext) -> bool:
    """Whether the flow's launches allow permissions. They must agree."""
    grants = context.diagnostics.grants
    for node, granted in grants:
        if granted != grants[0][1]:
            remedy = f"Give it the permissions of the launch at {grants[0][0].origin}."
            context.diagnostics.add(node.error(_ALL_OR_NONE, remedy))
    return not grants or grants[0][1]


def launch(context: FlowContext, node: YamlNode, fields: Fields) -> Iterator[Command]:
    other = _other_app(context, fields)
    cleared = context.flag(fields.get("clearState"))
    app = other or context.own_app
    with context.collect_errors(node):
        granted = "permissions" not in fields or _read_permissions(context, fields["permissions"], cleared)
        if other is None or not granted:
            context.diagnostics.grants.append((fields.get("permissions", node), granted))
    arguments = fields["arguments"].pairs() if "arguments" in fields else {}
    if arguments and app and app.web:
        context.diagnostics.add(
            fields["arguments"].error("A web page takes no launch arguments.", "Put them in its url.")
        )
    if context.flag(fields.get("clearKeychain")):
        yield MaestroClearKeychain()
    if cleared:
        yield from clear(context, fields["clearState"], fields)
    if other and other.web:
        yield steps.OpenUrlStep(url=context.name_of(other))
        return
    yield steps.LaunchAppStep(
        app=context.name_of(other) if other else None,
        restart=context.flag(fields.get("stopApp"), True),
        arguments=tuple((context.scope.template(name), _argument(context, v)) for name, v in arguments.items()),
    )


def stop(context: FlowContext, node: YamlNode, fields: Fields) -> Iterator[Command]:
    other = _other_app(context, fields)
    yield steps.StopAppStep(app=context.name_of(other) if other and not other.web else None)


def clear(context: FlowContext, node: YamlNode, fields: Fields) -> Iterator[Command]:
    other = _other_app(context, fields)
    if other and not (other.web and context.own_app and context.own_app.web):
        raise node.error(f"Only the flow's own app can be cleared, not {other.node.value}.")
    yield steps.ClearDataStep()
