import re
from pathlib import Path

from endpoints.mcp.instructions import ACTIONS, CHECKS, CONTROL_STEPS, TARGETS
from endpoints.mcp.steps import parse_flow, plain_step
from formats.grammar import parse, parse_target
from protocol.steps import AiAction, AiCheck, EitherStep
from tests.support.runs import spec_of

MANUAL = Path(__file__).parents[3] / "docs/steps.md"


def examples(text):
    return re.split(r" \| |\n", text)


def test_the_reference_has_every_kind_of_step_that_the_manual_has():
    taught = {type(plain_step(text).command) for text in examples(f"{ACTIONS}\n{CHECKS}")}
    tables = MANUAL.read_text(encoding="utf-8").partition("## Actions")[2].partition("## How a sentence")[0]
    cells = [row.split("|")[2] for row in tables.splitlines() if row.startswith("| ")]
    in_manual = {type(parse(text)) for cell in cells for text in re.findall(r"`([^`]+)`", cell)}
    assert len(in_manual) > 30
    assert in_manual - taught - {AiAction, AiCheck, EitherStep} == set()


def test_its_targets_and_control_steps_can_be_read():
    assert all(map(parse_target, examples(TARGETS)))
    assert len(parse_flow(spec_of("http://127.0.0.1/", "Press Back"), CONTROL_STEPS).steps) == 5
