"""Reads a journey file, or a task in which every line is a plain step."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

from formats.examples import Rows, read_examples
from formats.grammar import MAX_STEP_LENGTH, parse
from formats.journey_keys import FORMAT, KEYS, SERVER_KEYS, STATE_KEYS, read_allow, read_list
from formats.project_phrases import ProjectPhrase
from formats.step_reader import IncludeReader, PhraseReader, StepReader, no_phrases, read_condition, read_seconds
from formats.verity import Dialect
from formats.yaml_reader import YamlNode
from protocol.errors import BadInput
from protocol.journey import Journey, SignInState, Step
from protocol.result import Origin
from protocol.steps import AiAction, AiCheck

_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")


@dataclass(frozen=True)
class AppServer:
    """A journey's `server`. It is no part of a run spec, so it never reaches a pod or a gateway."""

    command: str
    url: str | None = None
    timeout: float = 60


@dataclass(frozen=True)
class JourneyFile:
    """The content of a journey file or a Maestro flow, before flags, settings and the lock are applied."""

    spec: dict[str, Any]  # Fields of a RunSpec.
    description: str = ""
    tags: tuple[str, ...] = ()
    profiles: tuple[str, ...] = ()
    apks: tuple[str, ...] = ()  # Paths, from the file's own folder.
    context: str | None = None
    server: AppServer | None = None
    phrases: tuple[str, ...] = ()  # The words by which other journeys run this one.
    examples: Rows | str = ()  # Rows, or a CSV file. The loader makes a `JourneyFile` of each row.
    case: str = ""  # In a file with several tests, this one's name among the locks and baselines.
    label: str = ""  # What is added to its name, if it is one row of examples.
    row: frozenset[str] = frozenset()  # The variables that this row sets. Nothing overrides them.
    env_wins: bool = False  # As in Maestro, the file's env: beats -e.
    sequence: str | None = None  # Files that share this value run one after another, in the order given.
    stops_sequence: bool = False  # If it does not pass, the rest of its sequence is not run.


def _no_includes(node: YamlNode) -> NoReturn:
    raise node.error("This journey cannot run other files.", "Put their steps in its place.")


def _read_state(node: YamlNode, reader: StepReader) -> SignInState:
    fields = node.fields(STATE_KEYS) if isinstance(node.value, dict) else {}
    steps = reader.steps(fields.get("steps"))
    checks = read_condition(fields["check"]).checks if "check" in fields else ()
    if not (steps and checks):
        raise node.error(
            "state: needs the steps: that sign in, and a check: that holds only when signed in.",
            'For example, check: "Sign out" is visible.',
        )
    return SignInState(steps=steps, check=checks[0])


def read_journey(
    document: YamlNode, include: IncludeReader = _no_includes, phrases: PhraseReader = no_phrases
) -> JourneyFile:
    """Read one YAML document as a journey. `include` reads the file that a `run:` step names."""
    if not isinstance(document.value, dict):
        raise document.error("A journey has a name:, a url: or app:, and its list under steps:.")
    fields = {key: node for key, node in document.fields(KEYS).items() if not node.empty}
    if "format" in fields and fields["format"].count() > FORMAT:
        raise fields["format"].error(f"This Tapproof reads journeys up to format {FORMAT}.", "Upgrade it.")
    spec = {key.field: key.read(fields[name]) for name, key in KEYS.items() if key.field and name in fields}
    reader = StepReader(include, Dialect.of(fields), phrases)
    setup, steps, teardown = (reader.steps(fields.get(key)) for key in ("setup", "steps", "teardown"))
    if "task" in fields and (setup or steps or teardown):
        raise fields["task"].error("A file has either a task or steps.", "Write the task as a step: - action: ….")
    for key in ("allow", "state"):
        if "task" in fields and key in fields:
            raise fields[key].error(
                f"{key}: goes with steps, not with a task.", "Write the task as a step: - action: …."
            )
    if "task" not in fields:
        if not steps:
            raise document.error("This journey has no steps.", "List them under steps:.")
        spec["journey"] = Journey(
            steps=steps,
            setup=setup,
            teardown=teardown,
            source=document.origin.file,
            allow=read_allow(fields.get("allow")),
            state=_read_state(fields["state"], reader) if "state" in fields else None,
        )
    description = fields["description"].value if "description" in fields else ""
    return JourneyFile(
        spec,
        description=description if isinstance(description, str) else "",  # It is free-form, and may be a list.
        tags=read_list(fields.get("tags")),
        profiles=read_list(fields.get("profiles")) + read_list(fields.get("profile")),
        apks=tuple(item.text() for item in fields["apk"].items()) if "apk" in fields else (),
        context=fields["context"].text() if "context" in fields else None,
        server=_read_server(fields["server"]) if "server" in fields else None,
        phrases=_read_phrases(fields["phrase"]) if "phrase" in fields else (),
        examples=read_examples(fields["examples"]) if "examples" in fields else (),
    )


def _read_server(node: YamlNode) -> AppServer:
    fields = node.fields(SERVER_KEYS) if isinstance(node.value, dict) else {"command": node}
    if "command" not in fields or not fields["command"].text().strip():
        raise node.error("server: needs a command.", "For example, server: npm run dev.")
    return AppServer(
        fields["command"].text(),
        fields["url"].text() if "url" in fields else None,
        read_seconds(fields["timeout"]) if "timeout" in fields else AppServer.timeout,
    )


def _read_phrases(node: YamlNode) -> tuple[str, ...]:
    for item in node.items():
        ProjectPhrase.read(item)
    return tuple(item.text() for item in node.items())


def without_examples(file: JourneyFile) -> JourneyFile:
    """Refuse `examples` for a caller that gets one verdict, since a pass would say nothing about the rows."""
    if file.examples:
        remedy = "Run the file with `tapproof run`, or give one row's values as variables."
        raise BadInput("The journey has examples:, and this is one run.", remedy)
    return file


def task_steps(task: str) -> Iterator[Step]:
    """Read each line of a task as a step. Lines may be bulleted or numbered."""
    for number, line in enumerate(task.splitlines(), 1):
        if text := _BULLET.sub("", line).strip():
            command = parse(text) if len(text) <= MAX_STEP_LENGTH else AiAction(text=text)
            yield Step(text=text, command=command, origin=Origin(file="task", line=number))


def task_as_journey(task: str) -> Journey | None:
    """Read a task as a journey, if every line is a plain step."""
    steps = []
    for step in task_steps(task):
        if isinstance(step.command, AiAction | AiCheck):
            return None
        steps.append(step)
    return Journey(steps=tuple(steps)) if steps else None
