"""Edits the steps of a journey file, and leaves every other line as its author wrote it."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count, pairwise
from typing import Self

from formats.journey_keys import KEYS, read_list
from formats.journey_writer import Document, dump_document
from formats.step_reader import STEP_KEYS
from formats.yaml_reader import YamlNode, read_documents
from protocol.errors import BadInput

_DASH = re.compile(r"(\s*)-(\s|$)")
_MAP_STEP = re.compile(rf"({'|'.join(STEP_KEYS)}):\s", re.I)
_COMMENT_AFTER = re.compile(r"""\s+# [^"']*$""")
_ids = count(1)


@dataclass(frozen=True)
class DraftStep:
    """One item of `steps`, with the comments and blank lines above it."""

    text: str  # A sentence, or for a step with keys, its YAML.
    lines: tuple[str, ...]
    above: tuple[str, ...] = ()
    id: int = field(default_factory=lambda: next(_ids))

    @property
    def comment(self) -> str:
        return " ".join(line.strip().lstrip("#").strip() for line in self.above if line.strip())


def has_keys(text: str) -> bool:
    """Whether a step's text is YAML such as `repeat: 3`, and not a sentence."""
    return bool(_MAP_STEP.match(text))


def _is_filler(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith("#")


def _without_trailing_filler(lines: Sequence[str], start: int, end: int) -> int:
    while end > start and _is_filler(lines[end - 1]):
        end -= 1
    return end


def _fields(text: str, file: str) -> dict[str, YamlNode]:
    documents = read_documents(text, file)
    if len(documents) != 1 or not isinstance(documents[0].value, dict):
        raise BadInput(f"{file} is not a journey.", "A journey has a url: or app:, and its list under steps:.")
    return documents[0].fields(KEYS)


def _step_text(node: YamlNode, lines: Sequence[str]) -> str:
    if isinstance(node.value, str):
        return " ".join(node.value.split("\n")).strip()
    return textwrap.dedent("\n".join([lines[0].replace("-", " ", 1), *lines[1:]])).strip()


@dataclass(frozen=True)
class JourneyDraft:
    """A journey file as the lines before its steps, the steps, and the lines after. Each edit returns a new draft."""

    head: tuple[str, ...]  # Up to and with `steps:`.
    steps: tuple[DraftStep, ...] = ()
    tail: tuple[str, ...] = ()
    indent: str = "  "
    newline: str = "\n"

    @classmethod
    def new(cls, keys: Document) -> Self:
        return cls((*dump_document(keys).splitlines(), "steps:"))

    @classmethod
    def read(cls, text: str, file: str) -> Self:
        fields = _fields(text, file)
        if "task" in fields:
            raise fields["task"].error("This file has a task, and no steps to edit.", "`run --save` makes steps of it.")
        lines = text.splitlines()
        newline = "\r\n" if "\r\n" in text else "\n"
        if "steps" not in fields:
            return cls((*lines, "steps:"), newline=newline)
        node = fields["steps"]
        first = node.origin.line  # The index of the line after `steps:`.
        if node.value == ():
            lines[first - 1] = re.sub(r"\s*\[\s*\]", "", lines[first - 1], count=1)
        later_keys = (other.origin.line - 1 for other in fields.values() if other.origin.line > first)
        markers = (at for at in range(first, len(lines)) if lines[at].startswith(("---", "...")))
        end = _without_trailing_filler(lines, first, min([*later_keys, *markers, len(lines)]))
        dashes = [(at, found[1]) for at in range(first, end) if (found := _DASH.match(lines[at]))]
        indent = dashes[0][1] if dashes else "  "
        starts = [at for at, lead in dashes if lead == indent]
        items = node.value if isinstance(node.value, tuple) else ()
        if len(starts) != len(items) or not re.fullmatch(r"\W?steps\W? ?:\s*(#.*)?", lines[first - 1], re.I):
            raise node.error("These steps cannot be edited one by one.", 'Put each on a line of its own, after "- ".')
        steps = []
        done = first
        for item, (start, stop) in zip(items, pairwise([*starts, end]), strict=True):
            if not item.empty:  # A lone dash stays among the lines above the next step.
                stop = _without_trailing_filler(lines, start, stop)
                own = tuple(lines[start:stop])
                steps.append(DraftStep(_step_text(item, own), own, tuple(lines[done:start])))
                done = stop
        return cls(tuple(lines[:first]), tuple(steps), tuple(lines[done:]), indent, newline)

    def text(self) -> str:
        body = (line for step in self.steps for line in (*step.above, *step.lines))
        return "".join(line + self.newline for line in (*self.head, *body, *self.tail))

    def index_of(self, step_id: int) -> int:
        for index, step in enumerate(self.steps):
            if step.id == step_id:
                return index
        raise BadInput("That step is no longer in the journey.")

    def _step(self, text: str) -> DraftStep:
        text = text.strip()
        if not text:
            raise BadInput("The step is empty.")
        if has_keys(text):
            first, *rest = text.splitlines()
            lines = [f"- {first}", *(f"  {line}" for line in rest)]
        else:
            lines = textwrap.dedent(dump_document({"steps": [text]}).partition("\n")[2]).splitlines()
        return DraftStep(text, tuple(self.indent + line for line in lines))

    def splice(self, start: int, stop: int, texts: Sequence[str]) -> Self:
        """Put new steps in place of those from `start` up to `stop`. One whose text is the same stays as it is."""
        old = self.steps[start:stop]
        new = [old[at] if at < len(old) and old[at].text == text else self._step(text) for at, text in enumerate(texts)]
        return replace(self, steps=(*self.steps[:start], *new, *self.steps[stop:]))

    def edit(self, index: int, text: str) -> Self:
        old = self.steps[index]
        if text.strip() == old.text:
            return self
        lines = self._step(text).lines
        if len(old.lines) == 1 and (comment := _COMMENT_AFTER.search(old.lines[0])) and comment[0] not in old.text:
            lines = (lines[0] + comment[0], *lines[1:])
        step = replace(old, text=text.strip(), lines=lines)
        return replace(self, steps=(*self.steps[:index], step, *self.steps[index + 1 :]))

    def delete(self, index: int) -> Self:
        """Remove a step. The comments above it stay, since they may head the steps that follow."""
        steps = list(self.steps)
        above = steps.pop(index).above
        if index == len(steps):
            return replace(self, steps=tuple(steps), tail=(*above, *self.tail))
        steps[index] = replace(steps[index], above=(*above, *steps[index].above))
        return replace(self, steps=tuple(steps))

    def move(self, index: int, to: int) -> Self:
        steps = list(self.steps)
        steps.insert(to, steps.pop(index))
        return replace(self, steps=tuple(steps))

    def with_key(self, key: str, value: str) -> Self:
        """Set a key that `new` wrote, on its line."""
        line = dump_document({key: value}).rstrip("\n")
        return replace(self, head=tuple(line if old.startswith(f"{key}:") else old for old in self.head))

    def with_secrets(self, names: Sequence[str]) -> Self:
        """Add names to `secrets`, in the style that the file has."""
        if not names:
            return self
        node = _fields("\n".join((*self.head, *self.tail)), "journey").get("secrets")
        known = read_list(node)
        missing = [name for name in names if name not in known]
        lines = [*self.head, *self.tail]
        head_length = len(self.head)
        if not missing:
            return self
        if node is None:
            at = _without_trailing_filler(lines, 0, head_length - 1)
            return replace(self, head=(*self.head[:at], f"secrets: [{', '.join(missing)}]", *self.head[at:]))
        at = node.origin.line - 1
        last = node.value[-1].origin.line - 1 if isinstance(node.value, tuple) and node.value else at
        if last == at:
            comment = _COMMENT_AFTER.search(lines[at])
            lines[at] = f"secrets: [{', '.join((*known, *missing))}]{comment[0] if comment else ''}"
        elif dash := _DASH.match(lines[last]):
            lines[last + 1 : last + 1] = [f"{dash[1]}- {name}" for name in missing]
            head_length += len(missing) if at < head_length else 0
        else:  # A list in brackets, over several lines.
            lines[at] = lines[at].replace("[", f"[{', '.join(missing)}, ", 1)
        return replace(self, head=tuple(lines[:head_length]), tail=tuple(lines[head_length:]))
