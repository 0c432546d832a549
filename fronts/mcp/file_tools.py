"""The tools that read and write the project's files. The docstrings are what an agent reads."""

import asyncio
import os
from pathlib import Path
from typing import Annotated

from mcp.types import CallToolResult
from pydantic import Field

from fronts.mcp import arguments as a
from fronts.mcp.answers import LONGEST_TEXT, answer
from fronts.mcp.desk import Desk
from fronts.mcp.guide import GRAMMAR, JOURNEY
from fronts.mcp.spelling import write_session
from protocol.errors import BadInput

CONTEXT_FOLDER = "context"
InProject = Annotated[str, Field(description="From the project's folder.", max_length=1000)]


class FileTools:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    async def list_journeys(self, path: InProject = ".") -> CallToolResult:
        """List the paths of the journeys and Maestro flows in the project's folder, or in a folder inside it."""
        paths = await asyncio.to_thread(sorted, self._desk.project().journeys(path))
        return answer("\n".join(paths) or "There are no journeys here.")

    async def load_journey(self, path: InProject) -> CallToolResult:
        """Show the YAML of a journey or a Maestro flow."""
        text = self._desk.project().journey(path)
        if len(text) > LONGEST_TEXT:  # The first part of a journey could be run, and pass, in place of the whole.
            raise BadInput(f"{path} is longer than {LONGEST_TEXT:,} characters.", "run_journey takes its path.")
        return answer(text)

    async def get_context(self, path: InProject | None = None) -> CallToolResult:
        """Show the step grammar, the journey format, and the project's notes on its app: the .md and .txt files at
        path or, by default, in the folder named context."""
        folder = self._desk.folder
        if path is None and folder and (folder.root / CONTEXT_FOLDER).is_dir():
            path = CONTEXT_FOLDER
        notes = [] if path is None else await asyncio.to_thread(sorted, self._desk.project().notes(path))
        return answer("\n\n".join([GRAMMAR, JOURNEY, *(f"## {name}\n{text.strip()}" for name, text in notes)]))

    async def save_journey(
        self,
        session_id: a.SessionId,
        name: Annotated[str, Field(min_length=1, max_length=200)],
        path: Annotated[str | None, Field(description="Such as tests/checkout.journey.yaml.", max_length=1000)] = None,
        overwrite: bool = False,
    ) -> CallToolResult:
        """Turn the steps and checks that passed in this session into a journey that `tapproof run` replays with no
        model. Verify the outcome first. Secrets are written by name. Answers with the YAML and, given a path, writes
        it in the project's folder."""
        lease = await self._desk.lessor.leased(session_id)
        file = None if path is None else self._desk.project().destination(path)
        apks = []
        for apk in lease.spec.apk:
            folder = self._desk.project()
            found = await asyncio.to_thread(folder.holding, apk)
            apks.append(Path(os.path.relpath(found, file.parent if file else folder.root)).as_posix())
        written = await write_session(name, lease, apks)
        head = "NOT WRITTEN to a file, as no path was given. Keep the YAML as a .journey.yaml."
        if file:
            self._desk.project().save(file, written.text, overwrite)
            head = f"SAVED {path}"
        remarks = "\n".join([head, *written.remarks])
        return answer(f"{remarks}\n\n{written.text}", data={"path": path, "yaml": written.text, "remarks": remarks})
