"""The requests that the studio's page sends, and the state that it is sent."""

import asyncio
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from typing import Annotated, Any, Literal, assert_never

from pydantic import Field, TypeAdapter

from agent_pod.authoring.device import reading_session
from agent_pod.authoring.inspector import completions, inspect_point
from formats.grammar import MAX_STEP_LENGTH, parse
from formats.journey_draft import DraftStep, has_keys
from formats.secrets import map_texts
from protocol.data import Data
from protocol.errors import BadInput, TapproofError
from protocol.screen import Point
from protocol.steps import AiAction, AiCheck, AuditCheck, PlainCheck
from tapproof.studio.editor import StudioEditor
from viewer.formatting import format_duration

_Text = Annotated[str, Field(max_length=MAX_STEP_LENGTH, repr=False)]
_Index = Annotated[int, Field(ge=0)]
_Fraction = Annotated[float, Field(ge=0, le=1)]


class PlainRequest(Data):
    """A request with no arguments."""

    type: Literal["stop", "restart", "undo", "save", "overwrite", "reload", "keep_secrets", "complete"]


class RecordRequest(Data):
    """Begin or end recording."""

    type: Literal["record"]
    on: bool


class TextRequest(Data):
    """Run and add a step, only add it, add an offered check, or name the journey."""

    type: Literal["add", "insert", "check", "rename"]
    text: _Text


class StepRequest(Data):
    """Change one step."""

    type: Literal["edit", "delete", "move"]
    step: int
    text: _Text = ""
    to: _Index = 0


class PlaceRequest(Data):
    """Choose where new steps go."""

    type: Literal["place"]
    position: _Index


class RunRequest(Data):
    """Run the steps from `start` up to `stop`."""

    type: Literal["run"]
    start: _Index
    stop: _Index
    restart: bool = False


class InspectRequest(Data):
    """Describe what is at a point, given as fractions of the screen."""

    type: Literal["inspect"]
    x: _Fraction
    y: _Fraction


Request = PlainRequest | RecordRequest | TextRequest | StepRequest | PlaceRequest | RunRequest | InspectRequest
REQUESTS: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="type")])


async def _inspect(editor: StudioEditor, request: InspectRequest) -> object:
    device = editor.stepper.device
    screen = await device.peek()
    point = Point(int(request.x * screen.width), int(request.y * screen.height))
    found = await inspect_point(reading_session(device), point, screen)
    return map_texts([asdict(one) for one in found], editor.mask)


async def _complete(editor: StudioEditor) -> object:
    found = await asyncio.to_thread(completions, await editor.stepper.device.peek())
    return map_texts([asdict(one) for one in found], editor.mask)


async def carry_out(editor: StudioEditor, request: Request) -> object:
    """Do what the page asks, and return the answer, if there is one."""
    match request:
        case InspectRequest():
            return await _inspect(editor, request)
        case PlainRequest(type="complete"):
            return await _complete(editor)
        case TextRequest(type="add"):
            return await editor.add(request.text)
        case TextRequest(type="insert"):
            await editor.insert(request.text)
        case TextRequest(type="check"):
            await editor.add_offered_check(request.text)
        case TextRequest():
            editor.document.rename(request.text)
            editor.notify()
        case PlainRequest(type="stop"):
            editor.stop()
        case PlainRequest(type="restart"):
            await editor.restart()
        case PlainRequest(type="undo"):
            await editor.undo()
        case PlainRequest(type="reload"):
            await editor.reload()
        case PlainRequest(type="keep_secrets"):
            await editor.keep_secrets()
        case PlainRequest():
            await editor.save(overwrite=request.type == "overwrite")
        case RecordRequest():
            await editor.set_recording(request.on)
        case StepRequest(type="edit"):
            await editor.edit(request.step, request.text)
        case StepRequest(type="delete"):
            await editor.delete(request.step)
        case StepRequest():
            await editor.move(request.step, request.to)
        case PlaceRequest():
            await editor.place(request.position)
        case RunRequest():
            await editor.run(request.start, request.stop, request.restart)
        case _:
            assert_never(request)
    return None


@lru_cache(maxsize=4096)
def _kind_of(text: str) -> str:
    if has_keys(text):
        return "block"
    with suppress(BadInput):
        command = parse(text)
        if isinstance(command, AiAction | AiCheck):
            return "free"
        return "check" if isinstance(command, PlainCheck | AuditCheck) else "action"
    return "free"


def _step_state(editor: StudioEditor, step: DraftStep) -> dict[str, Any]:
    progress = editor.progress
    result = progress.results.get(step.id)
    status = result.status if result else "recorded" if step.id in progress.recorded else ""
    return {
        "id": step.id,
        "text": step.text,
        "comment": step.comment,
        "kind": _kind_of(step.text),
        "status": "running" if progress.running == step.id else status,
        "time": format_duration(result.duration_ms) if result else "",
    }


def _device_state(editor: StudioEditor) -> dict[str, Any] | None:
    with suppress(TapproofError):
        device = editor.stepper.device
        screen = device.last_screen
        return {"name": device.info.name, "size": screen and (screen.width, screen.height)}
    return None


def state_of(editor: StudioEditor) -> dict[str, Any]:
    document = editor.document
    progress = editor.progress
    failure = progress.failure
    return {
        "type": "state",
        "file": document.path.as_posix(),
        "name": None if document.is_named else document.name,
        "exists": document.exists,
        "saved": document.is_saved,
        "changed_elsewhere": document.changed_elsewhere,
        "can_undo": document.can_undo,
        "unkept_secrets": list(editor.unkept_secrets()),
        "device": _device_state(editor),
        "recording": editor.is_recording,
        "activity": editor.activity,
        "steps": [_step_state(editor, step) for step in document.draft.steps],
        "position": document.position,
        "checks": progress.checks,
        "warning": progress.warning,
        "passed": progress.passed is not None and progress.passed.steps == document.draft.steps,
        "failure": failure
        and {
            "step": failure.step_id,
            "text": failure.text,
            "status": failure.result.status,
            "message": failure.result.message,
            "evidence": [evidence.bounds for evidence in failure.result.evidence if evidence.bounds],
            "corrections": [asdict(correction) for correction in failure.corrections],
        },
    }
