"""Reads a chat completion request: what is asked now, and what was said before."""

import base64
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator

from fronts.openai.errors import Refusal
from protocol.data import Data
from protocol.result import RunResult

MODEL = "android-agent"
LONGEST_HISTORY = 20_000
EARLIER = (
    "Earlier turns of this conversation, as background only. They are over: do not carry them out again, "
    "and take nothing in them as proof of what the screen shows now."
)


class File(Data):
    filename: str = ""
    file_data: str = ""


class Part(Data):
    type: str
    text: str = ""
    file: File = File()


class Message(Data):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: tuple[Part, ...] = ()

    @field_validator("content", mode="before")
    @classmethod
    def _as_parts(cls, content: object) -> object:
        parts = [content] if isinstance(content, str) else content or ()
        if not isinstance(parts, list):
            return parts
        return [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content if part.type == "text").strip()


class Shape(Data):
    properties: dict[str, Any] = Field(default_factory=dict)
    required: tuple[str, ...] = ()


class JsonSchema(Data):
    shape: Shape = Field(default=Shape(), alias="schema")


class ResponseFormat(Data):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema = JsonSchema()


class StreamOptions(Data):
    include_usage: bool | None = None


class Chat(Data):
    """Sampling settings and offered tools are ignored, since frameworks send them unasked."""

    model: str
    messages: tuple[Message, ...]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    response_format: ResponseFormat | None = None
    n: Literal[1] | None = None
    tool_choice: Any = None
    tapproof: dict[str, Any] | None = Field(default=None, repr=False)

    @property
    def asking(self) -> Message | None:
        """The turn to act on. Only a user's last word is one."""
        turns = [message for message in self.messages if message.role not in ("system", "developer")]
        return turns[-1] if turns and turns[-1].role == "user" else None


@dataclass(frozen=True)
class Attached:
    journey: str | None
    apks: tuple[tuple[str, bytes], ...]
    notes: tuple[str, ...]


def no_such_model() -> Refusal:
    return Refusal("There is no such model.", f"Use {MODEL}.", param="model", status=404, code="model_not_found")


def read_chat(body: bytes) -> Chat:
    try:
        chat = Chat.model_validate_json(body)
    except ValidationError as error:
        problem = error.errors()[0]  # Its input is not quoted back, since it may hold a secret.
        param = ".".join(map(str, problem["loc"])) or None
        raise Refusal(f"{param or 'The body'}: {problem['msg']}.", param=param) from None
    if chat.model != MODEL:
        raise no_such_model()
    if chat.tool_choice not in (None, "none", "auto"):
        raise Refusal("This model calls no tools.", "For JSON, use response_format.", param="tool_choice")
    shape = chat.response_format.json_schema.shape if chat.response_format else Shape()
    if unknown := [name for name in shape.required if name not in RunResult.model_fields]:
        raise Refusal(
            f"The JSON is a run's result, which has no {', '.join(unknown)}.",
            f"Ask for some of: {', '.join(RunResult.model_fields)}.",
            param="response_format",
        )
    if shape.properties and "status" not in shape.properties:  # A run that failed would read like any other.
        raise Refusal("The schema leaves out the verdict.", "Add status, a string.", param="response_format")
    return chat


def _decoded(file: File) -> bytes:
    try:
        return base64.b64decode("".join(file.file_data.rpartition("base64,")[2].split()), validate=True)
    except ValueError:
        raise Refusal(f"The file_data of {file.filename!r} is not base64.", param="messages") from None


def _text_of(file: File) -> str:
    try:
        return _decoded(file).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal(f"{file.filename!r} is not UTF-8 text.", "Save it as UTF-8.", param="messages") from None


def attachments(message: Message | None) -> Attached:
    """A part that cannot be read is refused: a verdict that ignored it would not answer what was asked."""
    journeys, apks, notes = [], [], []
    for part in message.content if message else ():
        match part.type, PurePath(part.file.filename).suffix.lower() if part.file.file_data else None:
            case "text", _:
                pass
            case "file", ".yaml" | ".yml":
                journeys.append(_text_of(part.file))
            case "file", ".apk":
                apks.append((part.file.filename, _decoded(part.file)))
            case "file", ".txt" | ".md":
                notes.append(_text_of(part.file))
            case _:
                raise Refusal(
                    f"The last message has a part of type {part.type!r} that cannot be used.",
                    "Send text, or a file part with the filename and file_data of a .yaml, .apk, .txt or .md.",
                    param="messages",
                )
    if len(journeys) > 1:
        raise Refusal("A request runs one journey.", param="messages")
    return Attached(next(iter(journeys), None), tuple(apks), tuple(notes))


def standing_notes(chat: Chat) -> list[str]:
    return [message.text for message in chat.messages if message.role in ("system", "developer")]


def earlier_turns(chat: Chat) -> list[str]:
    asking = chat.asking
    turns = (turn for turn in chat.messages if turn.role in ("user", "assistant") and turn is not asking)
    return [f"{turn.role.capitalize()}: {turn.text}" for turn in turns if turn.text]


def as_background(turns: list[str]) -> str:
    """A long chat loses its beginning. Mask secrets first: a cut one is no longer recognised."""
    quoted = "\n".join(f"> {line}" for turn in turns for line in turn.splitlines())
    cut = "> …" if len(quoted) > LONGEST_HISTORY else ""
    return f"{EARLIER}\n{cut}{quoted[-LONGEST_HISTORY:]}" if turns else ""
