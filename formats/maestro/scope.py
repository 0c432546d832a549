"""Reads Maestro's ${…}. Variables and their defaults are worked out here, and other JavaScript during the run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from formats.variables import VARIABLE_NAME, check_total_length, escape, fill, variable_names

COPIED = "maestro_copiedText"
# To Maestro "$${PRICE}" is a dollar sign and a value, and to us an escape, so that sign goes through a variable.
DOLLAR = "maestro_dollar"
SCRIPT_PREFIX = "maestro_script_"  # With a number, it names the value of one of a command's scripts.

_STRING = r""""[^"\\]*"|'[^'\\]*'"""
_OPERAND = rf"{_STRING}|-?(?:0|[1-9]\d*)(?:\.\d*[1-9])?|maestro\.copiedText|{VARIABLE_NAME}"
_ALTERNATIVES = re.compile(rf"\s*(?:{_OPERAND})(?:\s*\|\|\s*(?:{_OPERAND}))*\s*")
_OPENING = re.compile(r"(\\?)\$\{")
_UP_TO_LAST_BRACE = re.compile(r"[^$]*\}")
_BRACE = re.compile(r"[{}]")
_BRACE_OR_STRING = re.compile(r"""[{}]|(["'`])(?:\\.|(?!\1)[^\\])*+(?:\1|\Z)""", re.S)
_FALSY = ("''", '""', "0", "false", "null", "undefined")
_GLOBALS = ("output", "maestro", "NaN", "Infinity")


def _closing_brace(tokens: re.Pattern[str], text: str, start: int, end: int) -> int | None:
    depth = 1
    for token in tokens.finditer(text, start, end):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.start()
    return None


def _script_end(text: str, start: int) -> int | None:
    """Maestro takes the last brace before the next dollar sign. Where that cuts a script wrongly, we read it whole."""
    maestros = _UP_TO_LAST_BRACE.match(text, start)
    if maestros and _closing_brace(_BRACE, text, start, maestros.end()) == maestros.end() - 1:
        return maestros.end() - 1
    return _closing_brace(_BRACE_OR_STRING, text, start, len(text))


@dataclass
class ScriptUsage:
    """What the scripts of a flow and its sub-flows have been seen to do."""

    names: set[str] = field(default_factory=set)  # Every word in them, and so every variable that they may read.
    changed: set[str] = field(default_factory=set)  # Variables that only the run can know from here on.

    def add(self, source: str) -> None:
        self.names.update(re.findall(VARIABLE_NAME, source))
        if re.search(r"copiedText\W{0,3}=(?!=)", source):
            self.changed.add(COPIED)


@dataclass(frozen=True)
class VariableScope:
    """The variables that are set at one place in a flow. A value is None if only the run will know it."""

    values: Mapping[str, str | None]
    file_name: str = ""
    usage: ScriptUsage = field(default_factory=ScriptUsage)
    scripts: dict[str, str] = field(default_factory=dict)  # Those of the command being read, by their variables.

    @property
    def built_in(self) -> dict[str, str]:
        return {"MAESTRO_FILENAME": self.file_name, "MAESTRO_SHARD_ID": "1", "MAESTRO_SHARD_INDEX": "0"}

    def with_env(self, env: Mapping[str, str]) -> "VariableScope":
        scope = replace(self, values=(values := dict(self.values)))
        length = sum(len(value or "") for value in values.values())
        for name, text in env.items():
            values[name] = scope.resolve(text)
            length += len(values[name] or "")
            check_total_length(length)
        return scope

    def resolve(self, template: str) -> str | None:
        names = variable_names(template)
        known = {n: value for n in names if (value := self.values.get(n)) is not None and n not in self.usage.changed}
        values = known | {DOLLAR: "$"}
        return fill(template, values) if values.keys() >= set(names) else None

    def scripts_in(self, written: str) -> dict[str, str]:
        """The scripts whose values a text uses."""
        used = variable_names(written)
        return {name: escape(source) for name, source in self.scripts.items() if name in used}

    def as_written(self, text: str) -> str:
        """A text for people, with each script in place of its variable."""
        for name, source in self.scripts.items():
            text = text.replace(f"${{{name}}}", f"${{{' '.join(source.split())}}}")
        return text

    def template(self, text: str, may_be_unset: bool = False) -> str:
        """The text with our own ${NAME} in place of each script. With `may_be_unset`, a variable needs no value."""
        done = ""
        plain = ""
        position = 0
        while (opening := _OPENING.search(text, position)) and (end := _script_end(text, opening.end())) is not None:
            plain += text[position : opening.start()]
            position = end + 1
            source = text[opening.end() : end]
            name, constant = (None, f"${{{source}}}") if opening[1] else self._evaluate(source, may_be_unset)
            plain += constant
            if name:
                done += re.sub(r"\$\Z", f"${{{DOLLAR}}}", escape(plain)) + f"${{{name}}}"
                plain = ""
        return done + escape(plain + text[position:])

    def _is_variable(self, operand: str) -> bool:
        return operand not in (*_FALSY, "true", *self.built_in) and bool(re.fullmatch(VARIABLE_NAME, operand))

    def _needs_engine(self, operands: list[str], may_be_unset: bool) -> bool:
        *preferred, last = operands
        if any(name == COPIED or name in self.usage.changed or self.values.get(name, "") is None for name in preferred):
            return True
        if last == COPIED:
            return COPIED in self.usage.changed or may_be_unset
        is_unset = self._is_variable(last) and last not in self.values
        return (may_be_unset and is_unset) or any(name in _GLOBALS for name in operands)

    def _evaluate(self, source: str, may_be_unset: bool) -> tuple[str | None, str]:
        """A variable's name, or a constant."""
        if not source.strip():
            return None, ""
        operands = re.findall(_OPERAND, source) if _ALTERNATIVES.fullmatch(source) else []
        operands = [COPIED if operand == "maestro.copiedText" else operand for operand in operands]
        if not operands or self._needs_engine(operands, may_be_unset):
            name = f"{SCRIPT_PREFIX}{len(self.scripts) + 1}"
            self.scripts[name] = source
            self.usage.add(source)
            return name, ""
        *preferred, last = operands
        truthy = (o for o in preferred if (self.values.get(o) if self._is_variable(o) else o not in _FALSY))
        chosen = next(truthy, last)
        if self._is_variable(chosen):
            return chosen, ""
        return None, self.built_in.get(chosen, chosen[1:-1] if chosen[0] in "\"'" else chosen)
