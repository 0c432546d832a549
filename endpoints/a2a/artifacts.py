"""Turns a run's result into its A2A task's final state and artifacts."""

import asyncio
import logging
from collections.abc import Awaitable, Sequence
from pathlib import PurePosixPath

from a2a.types import Artifact, Part, TaskState
from google.protobuf.json_format import ParseDict

from endpoints.a2a.output_modes import only_accepted
from endpoints.backend import Backend
from endpoints.run_text import verdict_text
from protocol.result import RESULT_FORMAT, RunResult


def final_state(result: RunResult) -> TaskState:
    """Return the task state for a result. Only a verdict on the app, passed or failed, counts as completed."""
    match result.status:
        case "passed" | "failed":
            return TaskState.TASK_STATE_COMPLETED
        case "stopped":
            return TaskState.TASK_STATE_CANCELED
        case "error" if result.cause == "bad_input":
            return TaskState.TASK_STATE_REJECTED
        case "error" | "timed_out":
            return TaskState.TASK_STATE_FAILED


def _artifact(name: str, *parts: Part) -> Artifact:
    return Artifact(artifact_id=name, name=name, parts=parts)


def _data(data: dict[str, object]) -> Part:
    return ParseDict({"data": data, "mediaType": "application/json"}, Part())


async def _screenshot(backend: Backend, result: RunResult) -> Artifact | None:
    if result.last_screenshot is None:
        return None
    file = result.last_screenshot.file
    suffix = PurePosixPath(file).suffix
    image = await backend.runner.file(result.id, file)
    kind = "image/png" if suffix == ".png" else "image/jpeg"
    return _artifact("screenshot", Part(raw=image, filename=f"screenshot{suffix}", media_type=kind))


async def _report(backend: Backend, result: RunResult) -> Artifact:
    page = (await backend.report(result)).encode()
    return _artifact("report", Part(raw=page, filename="report.html", media_type="text/html"))


def verdict_artifact(backend: Backend, result: RunResult) -> Artifact:
    link = backend.report_link(result.id)
    brief = {"verdict": result.status, "cause": result.cause, "summary": result.summary, "answer": result.answer}
    text = Part(text=verdict_text(result, link), media_type="text/plain")
    return _artifact("verdict", text, _data({**brief, "target": result.target, "report": link}))


async def result_artifacts(backend: Backend, result: RunResult, modes: Sequence[str]) -> list[Artifact]:
    """Build the verdict, result, screenshot and report, as far as `modes` allow. The last two may fail alone."""
    artifacts = [
        verdict_artifact(backend, result),
        _artifact("result", _data({"format": RESULT_FORMAT, "runs": [result.model_dump(mode="json")]})),
    ]
    making: list[Awaitable[Artifact | None]] = [_screenshot(backend, result)]
    if "text/html" in modes:  # It is costly.
        making.append(_report(backend, result))
    for made in await asyncio.gather(*making, return_exceptions=True):
        if isinstance(made, BaseException):
            logging.getLogger(__name__).error("Run %s lacks an artifact: %s", result.id, type(made).__name__)
        elif made is not None:
            artifacts.append(made)
    return only_accepted(artifacts, modes)
