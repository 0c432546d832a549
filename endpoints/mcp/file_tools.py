"""The MCP tools that read and write the project's files. Calling agents read the tools' docstrings."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from mcp.types import CallToolResult
from pydantic import Field

from endpoints.mcp import arguments as a
from endpoints.mcp.context import UPLOADED_APK_NAME, ToolContext
from endpoints.mcp.instructions import reference
from endpoints.mcp.results import MAX_TEXT_CHARS, tool_result
from endpoints.mcp.steps import plain_step
from formats.saved_journey import SavedJourney, save_journey
from formats.text import one_line
from protocol.errors import BadInput
from protocol.journey import Journey, Step
from protocol.lease import DeviceLease
from protocol.steps import PlainCheck

CONTEXT_FOLDER = "context"
InProject = Annotated[str, Field(description="From the project's folder.", max_length=1000)]


def _chosen_steps(history: Sequence[Step], leave_out: Sequence[int], failing_check: str | None) -> tuple[Step, ...]:
    for number in leave_out:
        if not 1 <= number <= len(history):
            raise BadInput(f"This session has no step {number}.", "Without leave_out, the answer lists its steps.")
    steps = tuple(step for number, step in enumerate(history, 1) if number not in leave_out)
    if not failing_check:
        return steps
    check = plain_step(failing_check.strip())
    if not isinstance(check.command, PlainCheck):
        raise BadInput("failing_check is not a check.", 'Write one such as Verify "Saved" is visible.')
    return (*steps, check)


async def _save_session(name: str, lease: DeviceLease, steps: tuple[Step, ...], apks: Sequence[str]) -> SavedJourney:
    """Only the lease knows its secrets, and it may be remote. So a first pass collects the texts for it to mask."""
    journey = Journey(steps=steps, allow=lease.spec.journey.allow if lease.spec.journey else ())
    texts: dict[str, str] = {}
    save_journey(name, lease.spec, journey, apks, lambda text: texts.setdefault(text, text))
    masked = dict(zip(texts, await lease.mask(list(texts)), strict=True))
    return save_journey(name, lease.spec, journey, apks, masked.__getitem__)


class FileTools:
    """Tools that list, load and save journeys, and read the project's notes."""

    def __init__(self, tool_context: ToolContext) -> None:
        self._context = tool_context

    async def list_journeys(self, path: InProject = ".") -> CallToolResult:
        """List the paths of the journeys and Maestro flows in the project's folder, or in a folder inside it."""
        paths = await asyncio.to_thread(sorted, self._context.require_folder().journeys(path))
        return tool_result("\n".join(paths) or "There are no journeys here.")

    async def load_journey(self, path: InProject) -> CallToolResult:
        """Show the YAML of a journey or a Maestro flow."""
        text = self._context.require_folder().journey(path)
        if len(text) > MAX_TEXT_CHARS:  # The first part of a journey could be run, and pass, in place of the whole.
            raise BadInput(f"{path} is longer than {MAX_TEXT_CHARS:,} characters.", "run_journey takes its path.")
        return tool_result(text)

    async def get_context(self, path: InProject | None = None) -> CallToolResult:
        """Show every kind of step, target and journey key, and the project's notes on its app: the .md and .txt files
        at path or, by default, in the folder named context."""
        folder = self._context.folder
        if path is None and folder and (folder.root / CONTEXT_FOLDER).is_dir():
            path = CONTEXT_FOLDER
        notes = [] if path is None else await asyncio.to_thread(sorted, self._context.require_folder().notes(path))
        return tool_result("\n\n".join([reference(), *(f"## {name}\n{text.strip()}" for name, text in notes)]))

    async def save_journey(
        self,
        session_id: a.SessionId,
        name: Annotated[str, Field(min_length=1, max_length=200)],
        path: Annotated[str | None, Field(description="Such as tests/checkout.journey.yaml.", max_length=1000)] = None,
        overwrite: bool = False,
        leave_out: Annotated[
            tuple[int, ...], Field(description="Numbers of steps to drop, such as a wrong turn.")
        ] = (),
        failing_check: Annotated[str | None, Field(description="A check to end with, which a bug now fails.")] = None,
    ) -> CallToolResult:
        """Turn the steps and checks that passed in this session into a journey that `tapproof run` replays with no
        model. Verify the outcome first. Secrets are written by name. Answers with the YAML and the numbers of the
        session's steps. Given a path, it writes the YAML in the project's folder."""
        lease = await self._context.leases.leased(session_id)
        file = None if path is None else self._context.require_folder().destination(path)
        apks = []
        notes = []
        for apk in lease.spec.apk:
            if apk.name == UPLOADED_APK_NAME:
                apks.append(apk.name)
                notes.append("Under apk:, put the path of the APK that you uploaded.")
                continue
            folder = self._context.require_folder()
            found = await asyncio.to_thread(folder.find_apk, apk)
            apks.append(Path(os.path.relpath(found, file.parent if file else folder.root)).as_posix())
        written = await _save_session(name, lease, _chosen_steps(lease.history, leave_out, failing_check), apks)
        if leave_out or failing_check:
            notes.append("These steps have not run in this order. Try them with run_journey.")
        head = "NOT WRITTEN to a file, as no path was given. Keep the YAML as a .journey.yaml."
        if file:
            self._context.require_folder().save(file, written.text, overwrite)
            head = f"SAVED {path}"
        remarks = "\n".join([head, *written.remarks, *notes])
        texts = await lease.mask([step.text for step in lease.history])
        numbered = [f"{number}. {text}" for number, text in enumerate(texts, 1)]
        # As comments, so that all that follows the remarks is YAML.
        listing = "".join(f"# {one_line(line, 300)}\n" for line in ("The session's steps, for leave_out:", *numbered))
        data = {"path": path, "yaml": written.text, "remarks": remarks, "steps": numbered}
        return tool_result(f"{remarks}\n\n{written.text}\n{listing}", data=data)
