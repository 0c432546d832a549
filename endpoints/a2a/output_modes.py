"""Applies `acceptedOutputModes`, the media types that a caller can read."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from a2a.types import Artifact, Message, SendMessageRequest
from a2a.utils.errors import ContentTypeNotSupportedError
from google.protobuf.json_format import MessageToDict

OUTPUT_MODES = ("text/plain", "application/json", "image/png", "image/jpeg", "text/html")
# The modes are kept in the metadata of the task's first message, so that they hold for every later reading.
MODES_KEY = "acceptedOutputModes"
_SHORT_NAMES = {"text": "text/plain", "json": "application/json", "data": "application/json", "image": "image/*"}


def _matching(accepted: Iterable[str]) -> list[str]:
    names = {mode.partition(";")[0].strip().lower() for mode in accepted}
    patterns = [_SHORT_NAMES.get(name, name) for name in names]
    return [mode for mode in OUTPUT_MODES if any(fnmatchcase(mode, pattern) for pattern in patterns)]


def copy_modes_to_message(request: SendMessageRequest) -> None:
    """Note in the message which of our media types the caller accepts. A caller who accepts none is refused."""
    if not request.configuration.accepted_output_modes:
        return
    modes = _matching(request.configuration.accepted_output_modes)
    if not modes:
        raise ContentTypeNotSupportedError(f"acceptedOutputModes must have one of: {', '.join(OUTPUT_MODES)}.")
    request.message.metadata.update({MODES_KEY: modes})


def accepted_modes(message: Message) -> Sequence[str]:
    noted = MessageToDict(message.metadata).get(MODES_KEY)
    return [mode for mode in OUTPUT_MODES if mode in noted] if isinstance(noted, list) else OUTPUT_MODES


def only_accepted(artifacts: Iterable[Artifact], modes: Sequence[str]) -> list[Artifact]:
    """Drop the parts of other types, and any artifact that is then empty."""
    kept = []
    for artifact in artifacts:
        if parts := [part for part in artifact.parts if part.media_type in modes]:
            kept.append(Artifact(artifact_id=artifact.artifact_id, name=artifact.name, parts=parts))
    return kept
