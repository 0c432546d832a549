from typing import Literal

import jsonschema
import pytest
from openai.lib._pydantic import to_strict_json_schema
from pydantic import BaseModel

from endpoints.openai.errors import OpenAIRequestError
from endpoints.openai.result_schema import check_schema, fit_to_schema
from protocol.result import RunResult
from tests.viewer.results import run_saying

TEXT = {"type": "string"}


class Step(BaseModel):
    text: str
    proof: str | None


class Verdict(BaseModel):
    status: Literal["passed", "failed", "error", "stopped", "timed_out"]
    answer: str | None
    duration_ms: float
    steps: list[Step]
    report: str


def with_status(**fields):
    return {"type": "object", "properties": {"status": TEXT} | fields, "additionalProperties": False}


@pytest.mark.parametrize(
    "schema",
    [
        to_strict_json_schema(Verdict),
        with_status(usage={"type": "object", "additionalProperties": {"type": "integer"}}),
        with_status(attempt={"type": "integer", "minimum": -(2**53 - 1), "maximum": 2**53 - 1}),
        with_status(cause={"type": ["string", "null"]}, answer=TEXT, mood=TEXT),
        {},
    ],
)
def test_every_result_meets_a_schema_that_was_accepted(schema):
    check_schema(schema)
    for result in (run_saying(str), RunResult(id="1", name="", status="error", summary="")):
        fitted = fit_to_schema(result.model_dump(mode="json") | {"report": "link"}, schema)
        jsonschema.validate(fitted, schema)
        assert fitted["status"] == result.status


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        (with_status(status={"type": "boolean"}), "status can be of the type string"),
        (with_status(status={"enum": ["passed", "failed"]}), "status can also be stopped, error, timed_out"),
        (with_status(analysis={"type": "object"}), "analysis can be of the type null"),
        (with_status(summary=TEXT | {"maxLength": 20}), "summary may not meet its maxLength"),
        (with_status(steps={"type": "array", "items": TEXT}), r"steps\[\] can be of the type object"),
        (with_status(steps={"items": {"properties": {"ok": {}}, "required": ["ok"]}}), r"steps\[\] has no ok"),
        (with_status() | {"allOf": [{"required": ["ok"]}]}, "allOf"),
        ({"type": "array"}, "the result can be of the type object"),
        ({"properties": {"summary": TEXT}}, "leaves out the verdict"),
        ({"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/a"}}}, "not a valid JSON schema"),
        ({"properties": 7}, "not a valid JSON schema"),
    ],
)
def test_a_schema_that_some_result_would_violate_is_refused(schema, words):
    with pytest.raises(OpenAIRequestError, match=words):
        check_schema(schema)
