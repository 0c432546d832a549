"""Parses a chat completion request into the current turn, its attachments and the earlier turns."""

import base64
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal

from pydantic import ConfigDict, Field, ValidationError, field_validator

from endpoints.openai.errors import OpenAIRequestError
from endpoints.openai.result_schema import check_schema
from endpoints.run_options import merge_options, options_in_metadata, refuse_misnamed_options, refuse_options_in
from protocol.data import Data
from protocol.spec import RunSpec

MODELS = ("android-agent", "tapproof")  # Two names for the same thing.
MAX_HISTORY_CHARS = 20_000
WHERE_OPTIONS_GO = "Put it in the body's tapproof object."
_OPTION_HOLDERS = ("metadata", "extra_body")
HISTORY_PREAMBLE = (
    "Earlier turns of this conversation, as background only. They are over: do not carry them out again, "
    "and take nothing in them as proof of what the screen shows now."
)


class ChatFile(Data):
    """A file attached to a message, in base64."""

    filename: str = ""
    file_data: str = ""


class ChatPart(Data):
    """One part of a message's content."""

    type: str
    text: str = ""
    file: ChatFile = ChatFile()


class ChatMessage(Data):
    """One message of the conversation."""

    model_config = ConfigDict(extra="allow")

    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: tuple[ChatPart, ...] = ()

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


class JsonSchema(Data):
    """The `json_schema` of a response format."""

    shape: dict[str, Any] = Field(default_factory=dict, alias="schema")


class ResponseFormat(Data):
    """Whether the caller wants text or JSON."""

    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema = JsonSchema()


class StreamOptions(Data):
    """The `stream_options` of a request."""

    include_usage: bool | None = None


class ChatRequest(Data):
    """A chat completion request. Sampling settings and tools are ignored, since frameworks send them by default."""

    model_config = ConfigDict(extra="allow")

    model: str
    messages: tuple[ChatMessage, ...]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    response_format: ResponseFormat | None = None
    n: Literal[1] | None = None
    tool_choice: Any = None
    tapproof: dict[str, Any] | None = Field(default=None, repr=False)

    @property
    def run_options(self) -> dict[str, Any]:
        """The fields of a run spec. Some SDKs put those of `tapproof` at the top of the body instead."""
        extra = self.model_extra or {}
        refuse_misnamed_options(extra)
        if asking := self.current_turn:
            refuse_options_in("a message", asking.model_extra, WHERE_OPTIONS_GO)
        at_top = {key: value for key, value in extra.items() if key in RunSpec.model_fields}
        # Only Python's SDK unpacks `extra_body`. The others send it as it is.
        nested = (options_in_metadata(extra.get(key)) for key in _OPTION_HOLDERS)
        return merge_options(self.tapproof or {}, at_top, *nested)

    @property
    def ignored(self) -> list[str]:
        """The names of the fields that have no effect on the run, such as `temperature`."""
        return sorted((self.model_extra or {}).keys() - {*RunSpec.model_fields, *_OPTION_HOLDERS})

    @property
    def current_turn(self) -> ChatMessage | None:
        """The message to act on: the last one, if it is the user's."""
        turns = [message for message in self.messages if message.role not in ("system", "developer")]
        return turns[-1] if turns and turns[-1].role == "user" else None


@dataclass(frozen=True)
class ChatAttachments:
    """The journey, APKs and notes attached to the current turn."""

    journey: str | None
    apks: tuple[tuple[str, bytes], ...]
    notes: tuple[str, ...]


def no_such_model() -> OpenAIRequestError:
    return OpenAIRequestError(
        "There is no such model.", f"Use {' or '.join(MODELS)}.", param="model", status=404, code="model_not_found"
    )


def parse_chat_request(body: bytes) -> ChatRequest:
    try:
        chat = ChatRequest.model_validate_json(body)
    except ValidationError as error:
        problem = error.errors()[0]  # Its input is not quoted back, since it may hold a secret.
        param = ".".join(map(str, problem["loc"])) or None
        raise OpenAIRequestError(f"{param or 'The body'}: {problem['msg']}.", param=param) from None
    if chat.model not in MODELS:
        raise no_such_model()
    if chat.tool_choice not in (None, "none", "auto"):
        raise OpenAIRequestError("This model calls no tools.", "For JSON, use response_format.", param="tool_choice")
    if chat.response_format:
        check_schema(chat.response_format.json_schema.shape)
    return chat


def _decoded(file: ChatFile) -> bytes:
    try:
        return base64.b64decode("".join(file.file_data.rpartition("base64,")[2].split()), validate=True)
    except ValueError:
        raise OpenAIRequestError(f"The file_data of {file.filename!r} is not base64.", param="messages") from None


def _text_of(file: ChatFile) -> str:
    try:
        return _decoded(file).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise OpenAIRequestError(
            f"{file.filename!r} is not UTF-8 text.", "Save it as UTF-8.", param="messages"
        ) from None


def attachments(message: ChatMessage | None) -> ChatAttachments:
    """Read a message's files. An unusable part is refused, since a verdict that ignored it would be misleading."""
    journeys = []
    apks = []
    notes = []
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
                raise OpenAIRequestError(
                    f"The last message has a part of type {part.type!r} that cannot be used.",
                    "Send text, or a file part with the filename and file_data of a .yaml, .apk, .txt or .md.",
                    param="messages",
                )
    if len(journeys) > 1:
        raise OpenAIRequestError("A request runs one journey.", param="messages")
    return ChatAttachments(next(iter(journeys), None), tuple(apks), tuple(notes))


def system_notes(chat: ChatRequest) -> list[str]:
    return [message.text for message in chat.messages if message.role in ("system", "developer")]


def earlier_turns(chat: ChatRequest) -> list[str]:
    asking = chat.current_turn
    turns = (turn for turn in chat.messages if turn.role in ("user", "assistant") and turn is not asking)
    return [f"{turn.role.capitalize()}: {turn.text}" for turn in turns if turn.text]


def history_text(turns: list[str]) -> str:
    """Quote earlier turns for the model, dropping the oldest text if there is too much.

    Mask secrets first: one that has been cut in half is no longer recognised.
    """
    quoted = "\n".join(f"> {line}" for turn in turns for line in turn.splitlines())
    cut = "> …" if len(quoted) > MAX_HISTORY_CHARS else ""
    return f"{HISTORY_PREAMBLE}\n{cut}{quoted[-MAX_HISTORY_CHARS:]}" if turns else ""
