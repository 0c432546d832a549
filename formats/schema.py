"""The JSON Schema of a journey file, for editors. `tapproof schema` prints it.

Its keys come from the readers' own lists, so a key that is added there and not described here is an error.
"""

from typing import get_args

from formats.journey_keys import (
    FLAG,
    KEYS,
    NAME,
    SECONDS,
    STEPS,
    TEXT,
    VARIABLES,
    WORDS,
    Schema,
    integer_schema,
    object_schema,
)
from formats.step_reader import COMMON_KEYS, HTTP_KEYS, STEP_KEYS
from protocol.journey import HttpRequest, UniqueValue

_REQUIRED = {"if": ["then"], **{kind: ["steps"] for kind, keys in STEP_KEYS.items() if "steps" in keys}}
_SOURCES = ("from", "http", "totp", "unique", "value", "expression")


def _request() -> Schema:
    methods = get_args(HttpRequest.model_fields["method"].annotation)
    meanings = {
        "url": (WORDS, "The address to call."),
        "method": ({"enum": [*methods, *map(str.lower, methods)]}, "GET, or POST if there is a body."),
        "headers": ({"type": "object", "additionalProperties": TEXT}, "Headers to send."),
        "json": ({}, "A body, sent as JSON."),
        "body": (TEXT, "A body, sent as it is."),
        "status": (integer_schema(100, 599), "The status to expect. Any 2xx by default."),
        "path": (
            WORDS,
            "A JSON path into the answer, such as $.messages[0].text. A GET is repeated until it is there.",
        ),
    }
    return {"anyOf": [WORDS, object_schema(HTTP_KEYS, meanings, required=["url"])]}


def _step() -> Schema:
    meanings = {
        "action": (WORDS, "Something to do, plainly or in free words."),
        "assert": (WORDS, "Something that must be true, plainly or in free words."),
        "run": (WORDS, "Another journey's file, from this one's folder."),
        "with": (VARIABLES, "Variables for that journey."),
        "if": (WORDS, 'A plain check, or "the platform is web".'),
        "then": (STEPS, "Steps to run if it holds."),
        "else": (STEPS, "Steps to run if it does not."),
        "repeat": (integer_schema(0, 10_000), "How many times to run the steps."),
        "while": (WORDS, "Run the steps while this plain check holds."),
        "until": (WORDS, "Run the steps until this plain check holds."),
        "max": (integer_schema(1, 10_000), "The loop fails if it needs more rounds than this."),
        "retry": (integer_schema(0, 10), "How many more times the steps may be tried."),
        "steps": (STEPS, "The steps inside."),
        "set": (NAME, "The variable to set."),
        "from": (WORDS, 'A target to read, or "the screen" with a pattern.'),
        "http": ({"$ref": "#/definitions/request"}, "An HTTP call."),
        "totp": (WORDS, "A TOTP secret, in base32 or as an otpauth:// address."),
        "unique": ({"enum": get_args(UniqueValue.model_fields["form"].annotation)}, "The kind of value to make up."),
        "value": (TEXT, "The value itself."),
        "expression": (TEXT, "JavaScript that gives the value. It names variables bare: PRICE * 2."),
        "pattern": (WORDS, "A regular expression. Its first group is kept, or else all that it matches."),
        "secret": (FLAG, "Keep the value out of logs, reports and prompts."),
        "optional": (FLAG, "Go on if this step cannot be done."),
        "timeout": (SECONDS, "How long this step may wait."),
    }
    forms = [
        object_schema((kind, *keys, *COMMON_KEYS), meanings, required=[kind, *_REQUIRED.get(kind, ())])
        | ({"oneOf": [{"required": [source]} for source in _SOURCES]} if kind == "set" else {})
        for kind, keys in STEP_KEYS.items()
    ]
    examples = ['Tap "Sign in"', 'Type "text" into "Email"', 'Verify "Welcome" is visible', 'Scroll down until "End"']
    examples += ["Verify the screen is accessible", 'Verify the screen looks like "name"']
    return {"anyOf": [{**WORDS, "description": "A step in words.", "examples": examples}, *forms]}


def journey_schema() -> Schema:
    meanings = {name: (key.schema, key.description) for name, key in KEYS.items()}
    seconds = [
        {"type": "number", "exclusiveMinimum": 0, "maximum": 3600},
        {"type": "string", "pattern": r"^\d+(\.\d+)? ?(ms|s|sec|seconds?|m|min)?$"},
    ]
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Tapproof journey",
        **object_schema(KEYS, meanings, oneOf=[{"required": ["steps"]}, {"required": ["task"]}]),
        "definitions": {
            "steps": {
                "anyOf": [
                    {"type": "array", "items": {"$ref": "#/definitions/step"}},
                    {"type": "string", "pattern": r"\S\s*\n\s*\S", "description": "A step to each line."},
                ]
            },
            "step": _step(),
            "request": _request(),
            "seconds": {"anyOf": seconds},
        },
    }
