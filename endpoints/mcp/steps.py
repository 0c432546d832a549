"""Parses a tool's arguments into plain steps, which need no model."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import NoReturn

from formats.feature_reader import is_feature, read_one_scenario
from formats.grammar import MAX_STEP_LENGTH, parse, parse_target
from formats.grammar.suggestions import nearest_plain_step
from formats.journey_reader import JourneyFile, read_journey, without_examples
from formats.maestro.commands import COMMANDS
from formats.maestro.flow_reader import BLOCK_COMMANDS, is_flow, read_flow
from formats.phrases import QUOTE_MARKER, Sentence
from formats.verity import Dialect, parse_step
from formats.yaml_reader import YamlNode, read_documents
from protocol.errors import BadInput
from protocol.journey import Group, Journey, Loop, Step, StepCondition, flatten
from protocol.spec import RunSpec
from protocol.steps import AiAction, AiCheck, Command, PlainCheck
from protocol.targets import Target, quote

SOURCE = "yaml"  # The argument's name stands for a file's in messages.
_NUMBER = re.compile(r"(?<!\S)#(\d{1,6})(?!\S)")
_MAESTRO = "|".join([*COMMANDS, *BLOCK_COMMANDS.keys() - {"repeat", "retry"}])
_MAESTRO_COMMAND = re.compile(rf"^\s*-\s+(?:{_MAESTRO})\s*(?::|$)", re.M)


def require_plain_steps(steps: Iterable[Step]) -> None:
    for step in flatten(steps):
        if isinstance(step.command, AiAction | AiCheck):
            raise BadInput(
                f"`{step.text}` is not a plain step, so nothing was done.",
                f"Did you mean `{nearest_plain_step(step.text, isinstance(step.command, AiCheck))}`? "
                "Put texts in quotes. get_context gives the grammar, and run_task takes free words.",
            )


def plain_step(text: str, timeout: float | None = None) -> Step:
    step = Step(text=text, command=parse_step(text, "either", Dialect()), timeout=timeout)
    require_plain_steps([step])
    return step


def replace_element_numbers(text: str, describe: Callable[[int], Target]) -> str:
    """Turn `Tap #7` into `Tap "Save"`, since the number would mean nothing on the next run."""

    def named(found: re.Match[str]) -> str:
        if parse_target(words := str(target := describe(int(found[1])))) is None or target.at:
            raise BadInput(f"Nothing but its place tells {found[0]} from other elements.", "Give it a label or an id.")
        return words

    if len(text) > MAX_STEP_LENGTH or not _NUMBER.search((sentence := Sentence(text)).template):
        return text
    return sentence.as_written(_NUMBER.sub(named, sentence.template))


def loop_step(action: str, until: str, limit: int) -> Step:
    """Build a loop. `until` is a plain check with its text in quotes, or else words to look for."""
    sentence = Sentence(until)
    if re.fullmatch(QUOTE_MARKER, sentence.template):
        check: Command = parse(f"the screen contains {until}", "assert")
    elif not (
        re.search(f"{QUOTE_MARKER}|^id:", sentence.template) and isinstance(check := parse(until, "assert"), PlainCheck)
    ):
        check = parse(f"the screen contains {quote(until)}", "assert")
    if not isinstance(check, PlainCheck):
        raise BadInput("until is neither a text nor a plain check.", 'Write Checkout, or "Play" is focused.')
    loop = Loop(steps=(plain_step(action),), while_=StepCondition(checks=(check,), negated=True), limit=limit)
    return Step(text=f"Until {str(check).removeprefix('Verify ')}", command=loop)


def _no_files(node: YamlNode, *_: object) -> NoReturn:
    raise node.error("YAML that is sent as text cannot run other files.", "Put their steps in its place.")


def read_yaml(text: str, given: Mapping[str, str]) -> JourneyFile:
    """Read the text of a journey or a Maestro flow."""
    if is_feature(text):
        return read_one_scenario(text, SOURCE)
    if is_flow(text) and re.search(r"^\W?(appId|url)\W? *:", text, re.M):
        return read_flow(text, SOURCE, _no_files, given)
    documents = read_documents(text, SOURCE)
    if len(documents) != 1:
        raise BadInput("Expected the YAML of one journey or flow.")
    document = documents[0]
    if isinstance(document.value, tuple):
        document = YamlNode(document.origin, {"steps": document})
    return without_examples(read_journey(document, _no_files))


def _with_header(spec: RunSpec, commands: str, given: Mapping[str, str]) -> JourneyFile:
    header = json.dumps({"url": spec.url} if spec.url else {"appId": spec.app or "app"})
    try:
        return read_flow(f"{header}\n---\n{commands}", SOURCE, _no_files, given)
    except BadInput as error:  # The caller did not write those two lines.
        raise BadInput(re.sub(rf"(?<={SOURCE}:)\d+", lambda line: str(int(line[0]) - 2), str(error))) from None


def parse_flow(spec: RunSpec, text: str) -> Journey:
    """Parse a journey, a flow or a bare list of either's steps, for a session that was opened with `spec`."""
    given = {name: f"${{{name}}}" for name in spec.secrets} | spec.env
    if _MAESTRO_COMMAND.search(text) and not re.search(r"^(appId|url|steps) *:", text, re.M):
        file = _with_header(spec, re.sub(r"\A(\s*)---", r"\1", text), given)
    else:
        file = read_yaml(text, given)
    journey: Journey | None = file.spec.get("journey")
    if journey is None:
        raise BadInput("This file has a task, and no steps.", "Give it to run_journey.")
    if file.spec.get("mocks") or journey.state:
        raise BadInput("This file has mocks: or state:, which hold for a whole run.", "Give it to run_journey.")
    require_plain_steps((*journey.setup, *journey.steps, *journey.teardown))
    env = file.spec.get("env", {})

    def with_file_settings(step: Step) -> Step:
        step = step.model_copy(update={"timeout": step.timeout or file.spec.get("step_timeout")})
        scope = Group(steps=(step,), env=env) if file.env_wins else Group(steps=(step,), defaults=env)
        scope = scope.model_copy(update={"allow": journey.allow})
        wrapper = Step(text=step.text, command=scope, origin=step.origin, maestro=step.maestro)
        return wrapper if env or journey.allow else step

    steps = tuple(map(with_file_settings, (*journey.definitions, *journey.setup, *journey.steps)))
    return Journey(steps=steps, teardown=tuple(map(with_file_settings, journey.teardown)), allow=journey.allow)
