"""Reads the values in a flow. Reading goes on after a problem, so that all are reported at once."""

import difflib
import os
import posixpath
import re
from collections.abc import Callable, Collection, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar

from formats.maestro.scope import VariableScope
from formats.maestro.values import read_number, read_point, read_seconds
from formats.variables import VARIABLE_NAME
from formats.yaml_reader import YamlNode
from protocol.errors import BadInput
from protocol.maestro_steps import MaestroPoint
from protocol.selectors import STATES

T = TypeVar("T")
Fields = dict[str, YamlNode]
# Gives the path and text of the file that a node names, to a caller that is itself inside these files.
FlowOpener = Callable[[YamlNode, tuple[str, ...]], tuple[str, str]]

MAX_PROBLEMS = 200
# Left empty, as by a slip of indentation, these would make a check looser than it reads.
_NARROWING = (
    *("text", "id", "index", *STATES, "below", "above", "leftOf", "rightOf", "childOf", "containsChild"),
    *("containsDescendants", "visible", "notVisible", "true", "css", "when", "while"),
)


class AnyKey:
    """Holds every key."""

    def __contains__(self, key: object) -> bool:
        return True


@dataclass(frozen=True)
class FlowApp:
    """The app or page that a flow names."""

    node: YamlNode  # A package, a bundle id or an address, perhaps with scripts.
    web: bool
    known: str | None  # With the variables filled in, if they can be yet.
    opened_by_launch: bool = False  # It is a page whose address a script gives, so the run has no `url`.

    def same_as(self, other: "FlowApp") -> bool:
        return (self.known or self.node.value) == (other.known or other.node.value)


@dataclass
class FlowDiagnostics:
    """The problems and remarks of a flow and its sub-flows together."""

    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def add(self, problem: BadInput) -> None:
        if len(self.problems) < MAX_PROBLEMS and (line := " ".join(str(problem).splitlines())) not in self.problems:
            self.problems.append(line)

    def remark(self, text: str) -> None:
        if len(self.remarks) < MAX_PROBLEMS and text not in self.remarks:
            self.remarks.append(text)


@dataclass(frozen=True)
class FlowContext:
    """Reads the values of a flow, with its variables, and collects the problems that it meets."""

    scope: VariableScope
    diagnostics: FlowDiagnostics
    open: FlowOpener
    files: tuple[str, ...]  # From the flow that is run down to the one being read.
    own_app: FlowApp | None = None  # That of the flow that is run.
    app: FlowApp | None = None  # That of the file being read.

    def for_command(self) -> "FlowContext":
        """The context for one command or condition, which collects its own scripts."""
        return replace(self, scope=replace(self.scope, scripts={}))

    @contextmanager
    def collect_errors(self, node: YamlNode) -> Iterator[None]:
        try:
            with node.locate_errors():
                yield
        except BadInput as problem:
            self.diagnostics.add(problem)

    def fields(
        self, node: YamlNode, known: Collection[str], short: str | None = None, ignored: Container[str] = ()
    ) -> Fields:
        """`short` is the key that a lone value stands for. Maestro accepts the `ignored` keys, to no effect."""
        is_list = short == "files" and isinstance(node.value, tuple)
        if short and (isinstance(node.value, str) or is_list) and not node.empty:
            return {short: node}
        fields = {}
        for key, value in node.pairs().items():
            if key not in known and key in ignored:
                self.diagnostics.remark(ignored_option(key, value, known))
            elif key not in known:
                self.diagnostics.add(unsupported_option(key, value, known))
            elif not value.empty:
                fields[key] = value
            elif key in _NARROWING:
                self.diagnostics.add(
                    value.error(f"{key}: has no value.", "Give it one, indented under it, or remove it.")
                )
        return fields

    def text(self, node: YamlNode) -> str:
        with self.collect_errors(node):
            return self.scope.template(node.text_as_meant())
        return ""

    def env(self, node: YamlNode | None) -> dict[str, str]:
        env = {}
        for name, value in node.pairs().items() if node else ():
            with self.collect_errors(value):
                if value.empty:
                    raise value.error(f"{name} has no value.", f'Write {name}: "" for an empty one.')
                if re.fullmatch(VARIABLE_NAME, name):
                    env[name] = self.text(value)
                else:
                    self.diagnostics.remark(str(value.error(f"{name} has no effect, since ${{…}} cannot name it.")))
        return env

    def value(self, node: YamlNode, read: Callable[[str], T]) -> T | str:
        """The value if it is known now, or else a text with variables, which the run fills in and reads."""
        template = self.scope.template(node.text())
        known = self.scope.resolve(template)
        with self.collect_errors(node):
            return template if known is None else read(known)
        return template

    def _resolved(self, node: YamlNode) -> YamlNode:
        """Numbers and choices that shape the run have their variables filled in before it."""
        value = self.scope.resolve(self.scope.template(node.text()))
        if value is None:
            raise node.error(f"{node.text()} must be known before the run.", "Set it under env: or pass it with -e.")
        return YamlNode(node.origin, value)

    def number(self, node: YamlNode, low: float, high: float) -> float:
        with self.collect_errors(node):
            return read_number(self._resolved(node).text(), low, high)
        return low

    def count(self, node: YamlNode | None, default: int, low: int, high: int) -> int:
        """As in Maestro, a fraction is dropped, and a number that is too small counts as `low`."""
        return max(low, int(self.number(node, -high, high))) if node else default

    def seconds(self, milliseconds: YamlNode | None, default: float) -> float:
        if milliseconds:
            with self.collect_errors(milliseconds):
                return read_seconds(self._resolved(milliseconds).text())
        return default

    def flag(self, node: YamlNode | None, default: bool = False) -> bool:
        if node:
            with self.collect_errors(node):
                return self._resolved(node).flag()
        return default

    def word(self, node: YamlNode, choices: Collection[str]) -> str:
        with self.collect_errors(node):
            return self._resolved(node).word(choices)
        return next(iter(choices))

    def position(self, node: YamlNode) -> MaestroPoint:
        with self.collect_errors(node):
            return read_point(self._resolved(node).text())
        return MaestroPoint(x=0, y=0)

    def app_named(self, node: YamlNode, web: bool = False) -> FlowApp:
        node = replace(node, comment="")  # Neither has a space, so a # after it is a comment.
        template = self.for_command().text(node).strip()
        known = self.scope.resolve(template)
        # Before Maestro had url:, a page's address went under appId:.
        return FlowApp(node, web or bool(re.match(r"https?://|data:", known or template, re.I)), known)

    def from_top_folder(self, path: str) -> str:
        """A path in the file being read, as seen from the folder of the flow that is run."""
        top, here = (os.path.dirname(os.path.abspath(file)) for file in (self.files[0], self.files[-1]))  # noqa: PTH100, PTH120
        return posixpath.normpath(posixpath.join(os.path.relpath(here, top), path).replace("\\", "/"))

    def name_of(self, app: FlowApp) -> str:
        return self.text(app.node).strip()


def unsupported_option(key: str, node: YamlNode, known: Collection[str]) -> BadInput:
    return node.error(f"The option {key!r} is not supported here.", did_you_mean(key, known))


def ignored_option(key: str, node: YamlNode, known: Collection[str]) -> str:
    return str(node.error(f"{key}: is ignored here, as it is by Maestro.", did_you_mean(key, known)))


def did_you_mean(word: str, known: Collection[str]) -> str:
    """Maestro's lists are too long to recite."""
    return "".join(f"Did you mean {close!r}?" for close in difflib.get_close_matches(word, known, 1))


def required_field(fields: Fields, key: str, node: YamlNode) -> YamlNode:
    if key not in fields:
        raise node.error(f"This command needs {key}:.")
    return fields[key]
