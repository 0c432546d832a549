"""Maestro's commands that start, stop and clear an app."""

import json
import re
from collections.abc import Iterator

from protocol import steps
from protocol.maestro.reading import App, Fields, Reading
from protocol.maestro.steps import ClearKeychain
from protocol.steps import Command
from protocol.yaml_source import Node

LAUNCH_KEYS = ("appId", "url", "clearState", "clearKeychain", "stopApp", "permissions", "arguments")
_ALL_OR_NONE = "Tapproof grants all of an app's permissions for a whole flow, or none."


def _other_app(reading: Reading, fields: Fields) -> App | None:
    """None for the flow's own, so that --app and --url can stand in for it."""
    named = fields.get("url") or fields.get("appId")
    app = reading.app_named(named, "url" in fields) if named else reading.app
    return None if app is None or reading.own_app is None or app.same_as(reading.own_app) else app


def _argument(reading: Reading, node: Node) -> str | bool | int | float:
    if not node.quoted and re.fullmatch(r"true|false|-?(0|[1-9]\d{0,17})(\.\d+)?", node.text(), re.I):
        typed: bool | int | float = json.loads(node.text().lower())
        return typed
    return reading.text(node)


def _grants(reading: Reading, node: Node, cleared: bool) -> bool:
    allowed = {name: reading.word(v, ("allow", "deny", "unset")) == "allow" for name, v in node.pairs().items()}
    if "all" not in allowed or len(set(allowed.values())) > 1:
        raise node.refuse(_ALL_OR_NONE, "Write all: allow, or all: deny.")
    if not allowed["all"] and not cleared:
        raise node.refuse("Only clearing an app takes its permissions away.", "Add clearState: true.")
    return allowed["all"]


def check_grants(reading: Reading) -> bool:
    """Whether the flow's launches allow permissions. They must agree."""
    grants = reading.notes.grants
    for node, granted in grants:
        if granted != grants[0][1]:
            remedy = f"Give it the permissions of the launch at {grants[0][0].origin}."
            reading.notes.add(node.refuse(_ALL_OR_NONE, remedy))
    return not grants or grants[0][1]


def launch(reading: Reading, node: Node, fields: Fields) -> Iterator[Command]:
    other, cleared = _other_app(reading, fields), reading.flag(fields.get("clearState"))
    app = other or reading.own_app
    with reading.noting(node):
        granted = "permissions" not in fields or _grants(reading, fields["permissions"], cleared)
        if other is None or not granted:
            reading.notes.grants.append((fields.get("permissions", node), granted))
    arguments = fields["arguments"].pairs() if "arguments" in fields else {}
    if arguments and app and app.web:
        reading.notes.add(fields["arguments"].refuse("A web page takes no launch arguments.", "Put them in its url."))
    if reading.flag(fields.get("clearKeychain")):
        yield ClearKeychain()
    if cleared:
        yield from clear(reading, fields["clearState"], fields)
    if other and other.web:
        yield steps.Open(url=other.name)
        return
    yield steps.LaunchApp(
        app=other.name if other else None,
        restart=reading.flag(fields.get("stopApp"), True),
        arguments=tuple((reading.scope.template(name), _argument(reading, v)) for name, v in arguments.items()),
    )


def stop(reading: Reading, node: Node, fields: Fields) -> Iterator[Command]:
    other = _other_app(reading, fields)
    yield steps.QuitApp(app=other.name if other and not other.web else None)


def clear(reading: Reading, node: Node, fields: Fields) -> Iterator[Command]:
    other = _other_app(reading, fields)
    if other and not (other.web and reading.own_app and reading.own_app.web):
        raise node.refuse(f"Only the flow's own app can be cleared, not {other.name}.")
    yield steps.ClearData()
