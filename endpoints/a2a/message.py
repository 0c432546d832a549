"""Parses a caller's A2A message, and makes a copy without secrets for the task's history."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from a2a.types import Message, Part, Role, SendMessageRequest
from a2a.utils.errors import ContentTypeNotSupportedError
from google.protobuf.json_format import MessageToDict

from endpoints.a2a.output_modes import MODES_KEY, OUTPUT_MODES, accepted_modes
from endpoints.backend import Backend
from endpoints.orders import parse_order
from endpoints.run_options import OPTIONS_KEY, merge_options, options_in_metadata, refuse_options_in
from endpoints.run_request import RunRequest, parse_run_request
from formats.secrets import Secrets
from protocol.claim import ORDER_TYPE
from protocol.errors import BadInput

APK_TYPE = "application/vnd.android.package-archive"
JOURNEY_TYPE = "application/yaml"
MAX_ID_CHARS = 200
MAX_PARTS = 100
MAX_HISTORY_TEXT_CHARS = 10_000
_YAML_TYPES = (JOURNEY_TYPE, "application/x-yaml", "text/yaml", "text/x-yaml")
_ZIP = b"PK\x03\x04"


@dataclass
class MessageContents:
    """The parts of a message, sorted by type."""

    texts: list[str] = field(default_factory=list)
    journey: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    apks: list[tuple[str, bytes]] = field(default_factory=list)

    @property
    def text(self) -> str | None:
        return "\n".join(self.texts).strip() or None


def check_envelope(message: Message) -> None:
    if max(len(message.message_id), len(message.context_id)) > MAX_ID_CHARS:
        raise BadInput(f"A messageId or contextId has at most {MAX_ID_CHARS} characters.")
    if len(message.parts) > MAX_PARTS:
        raise BadInput(f"A message has at most {MAX_PARTS} parts.")


def refuse_stray_options(body: dict[str, Any], query: Mapping[str, str]) -> None:
    """Refuse a run option in a place where the SDK, which drops fields that A2A lacks, would lose it."""
    params = body.get("params", body)
    for place in (query, body, params, params.get("message"), params.get("configuration")):
        refuse_options_in("an A2A request", place, "Put it in a data part.")


def copy_options_to_message(request: SendMessageRequest) -> None:
    """Copy the run options in the metadata of the request and its parts to the message's, for `read_message`."""
    holders: list[SendMessageRequest | Message | Part] = [request, request.message, *request.message.parts]
    if options := merge_options(*(options_in_metadata(MessageToDict(one.metadata)) for one in holders)):
        request.message.metadata.update({OPTIONS_KEY: options})


def idempotency_key(message: Message) -> str:
    """Return a key that is the same for a resent message.

    The content is part of it, so a message that reuses an id for another request does not get an old verdict.
    """
    digest = sha256(repr((message.message_id, message.context_id, message.task_id)).encode())
    for part in message.parts if order_bytes(message) is None else ():  # An order's id is its idempotency key.
        digest.update(sha256(part.SerializeToString(deterministic=True)).digest())
    if options := options_in_metadata(MessageToDict(message.metadata)):
        digest.update(json.dumps(options, sort_keys=True).encode())
    return f"a2a-{digest.hexdigest()}"


def order_bytes(message: Message) -> bytes | None:
    """Return the gateway's order that the message carries, or None for an ordinary message."""
    parts = message.parts
    return parts[0].raw if len(parts) == 1 and parts[0].media_type == ORDER_TYPE else None


def message_contents(message: Message) -> MessageContents:
    """Sort the message's parts. An unusable part is refused, since a run that ignored it could pass falsely."""
    contents = MessageContents()
    for part in message.parts:
        match part.WhichOneof("content"):
            case "text":
                contents.texts.append(part.text)
            case "data":
                _add_options(contents, part)
            case "raw":
                _add_file(contents, part)
            case "url":
                raise BadInput("Files are not fetched from a URL.", "Send the file's bytes in the part.")
            case _:
                raise BadInput("A part of the message is empty.", "Give it text, data or a file's bytes.")
    return contents


def _add_options(contents: MessageContents, part: Part) -> None:
    if not part.data.HasField("struct_value"):
        raise BadInput("A data part must be an object with the fields of a run spec.")
    options = MessageToDict(part.data.struct_value)
    if twice := sorted(options.keys() & contents.options.keys()):
        raise BadInput(f"Two data parts give {', '.join(twice)}.", "Give each field once.")
    contents.options |= options


def _add_file(contents: MessageContents, part: Part) -> None:
    name = part.filename.lower()
    kind = part.media_type.partition(";")[0].strip().lower()
    content = part.raw
    if kind == APK_TYPE or name.endswith(".apk") or content.startswith(_ZIP):
        contents.apks.append((part.filename or "app.apk", content))
    elif kind in _YAML_TYPES or name.endswith((".yaml", ".yml")):
        if contents.journey is not None:
            raise BadInput("The message has two journeys.", "Send each in a message of its own.")
        try:
            contents.journey = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise BadInput("The journey is not UTF-8 text.", "Save it as UTF-8.") from None
    else:
        raise ContentTypeNotSupportedError(
            f"A file must be a journey (.yaml, or {JOURNEY_TYPE}) or an APK (.apk, or {APK_TYPE})."
        )


async def read_message(backend: Backend, message: Message, new_context: str) -> tuple[RunRequest, str]:
    """Return the run that the message asks for and its context id, which is `new_context` if it names none."""
    if backend.accepts_orders and (content := order_bytes(message)) is not None:
        order = parse_order(content)
        return RunRequest(order.spec, order.secrets), order.spec.conversation or new_context
    contents = message_contents(message)
    options = merge_options(contents.options, options_in_metadata(MessageToDict(message.metadata)))
    context_id = message.context_id or str(options.get("conversation") or new_context)
    if str(options.get("conversation") or context_id) != context_id:
        raise BadInput("The contextId and the conversation differ.", "Give only one of them.")
    asked = parse_run_request(
        backend,
        text=contents.text,
        journey=contents.journey,
        options={"attended": True} | options | {"conversation": context_id},
        apks=[await backend.store_apk(name, content) for name, content in contents.apks],
    )
    return asked, context_id


def history_copy(message: Message, task_id: str, context_id: str, secrets: Secrets) -> Message:
    """Copy a message for the history. Files and data are only named: files may be huge, and data holds secrets."""

    def words(part: Part) -> str:
        match part.WhichOneof("content"):
            case "raw":
                return f"[file {part.filename or 'without a name'}, {len(part.raw)} bytes]"
            case "data":
                return f"[run spec with {', '.join(sorted(part.data.struct_value.fields))}]"
        return part.text

    modes = accepted_modes(message)
    return Message(
        metadata=None if modes == OUTPUT_MODES else {MODES_KEY: modes},
        message_id=message.message_id,
        task_id=task_id,
        context_id=context_id,
        role=Role.ROLE_USER,
        parts=[Part(text=secrets.mask(words(part))[:MAX_HISTORY_TEXT_CHARS]) for part in message.parts],
    )
