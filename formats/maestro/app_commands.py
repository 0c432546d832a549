"""Maestro's commands that start, stop and clear an app, and set its permissions."""

import json
import re
from collections.abc import Iterator

from formats.maestro.context import Fields, FlowApp, FlowContext, required_field
from formats.maestro.values import PERMISSION_STATES
from formats.yaml_reader import YamlNode
from protocol import steps
from protocol.maestro_steps import (
    ALLOW_ALL,
    MaestroClearKeychain,
    MaestroKillApp,
    MaestroPermissions,
    MaestroSetPermissions,
)
from protocol.steps import Command

LAUNCH_KEYS = ("appId", "url", "clearState", "clearKeychain", "stopApp", "permissions", "arguments")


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


def _permissions(context: FlowContext, node: YamlNode) -> MaestroPermissions:
    for name, state in node.pairs().items():
        if state.empty:
            context.diagnostics.add(state.error(f"{name} has no value.", "Write allow, deny or unset."))
        elif "${" not in state.text() and state.text() not in PERMISSION_STATES:
            context.diagnostics.remark(str(state.error(f"{state.text()!r} denies the permission, as in Maestro.")))
    return tuple((context.scope.template(name), context.text(state)) for name, state in node.pairs().items())


def _other_package(context: FlowContext, fields: Fields) -> str | None:
    other = _other_app(context, fields)
    return context.name_of(other) if other and not other.web else None


def set_permissions(context: FlowContext, node: YamlNode, fields: Fields) -> Iterator[Command]:
    permissions = _permissions(context, required_field(fields, "permissions", node))
    yield MaestroSetPermissions(permissions=permissions, app=_other_package(context, fields))


def launch(context: FlowContext, node: YamlNode, fields: Fields) -> Iterator[Command]:
    other = _other_app(context, fields)
    cleared = context.flag(fields.get("clearState"))
    app = other or context.own_app
    permissions = _permissions(context, fields["permissions"]) if "permissions" in fields else ALLOW_ALL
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
        if permissions != ALLOW_ALL:
            yield MaestroSetPermissions(permissions=permissions)
        yield steps.OpenUrlStep(url=context.name_of(other))
        return
    yield steps.LaunchAppStep(
        app=context.name_of(other) if other else None,
        restart=context.flag(fields.get("stopApp"), True),
        arguments=tuple((context.scope.template(name), _argument(context, v)) for name, v in arguments.items()),
        permissions=permissions,
    )


def stop(context: FlowContext, node: YamlNode, fields: Fields) -> Iterator[Command]:
    yield steps.StopAppStep(app=_other_package(context, fields))


def kill(context: FlowContext, node: YamlNode, fields: Fields) -> Iterator[Command]:
    yield MaestroKillApp(app=_other_package(context, fields))


def clear(context: FlowContext, node: YamlNode, fields: Fields) -> Iterator[Command]:
    other = _other_app(context, fields)
    if other and other.web and not (context.own_app and context.own_app.web):
        raise node.error(f"A phone's browser is never cleared, so {other.node.value} cannot be.")
    yield steps.ClearDataStep(app=_other_package(context, fields))
