"""The `Runner` for this machine: runs take turns on its devices, and each keeps its files in a folder."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex

from agent_pod.run.execution import Execution, Workplace
from agent_pod.run.record import RunRecord
from agent_pod.screen.redact import Redactor
from protocol.errors import BadInput
from protocol.events import Event, Finished, Happening, PhaseChanged
from protocol.runner import RunCommand
from protocol.secrets import Secrets
from protocol.spec import RunSpec


@dataclass
class _Run:
    folder: Path
    events: list[Event] = field(default_factory=list)
    grew: asyncio.Event = field(default_factory=asyncio.Event)
    commands: asyncio.Queue[RunCommand] = field(default_factory=asyncio.Queue)
    task: asyncio.Task[None] | None = None
    cancelled: bool = False

    def emit(self, what: Happening) -> None:
        self.events.append(Event(number=len(self.events) + 1, at=datetime.now(UTC), what=what))
        self.grew.set()
        self.grew = asyncio.Event()


def new_run_id(name: str) -> str:
    """It names the run's folder, so it sorts by time and says what ran."""
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "run"
    return f"{datetime.now():%Y%m%d-%H%M%S}-{slug}-{token_hex(3)}"


class LocalRunner:
    def __init__(self, out: Path, workplace: Workplace) -> None:
        self._out, self._workplace = out, workplace
        self._runs: dict[str, _Run] = {}
        self._keys: dict[str, str] = {}
        self._turn = asyncio.Lock()

    async def submit(self, spec: RunSpec, key: str, secrets: Mapping[str, str] | None = None) -> str:
        if key in self._keys:
            return self._keys[key]
        hidden = Secrets(secrets)
        run_id = self._keys[key] = new_run_id(hidden.mask(spec.name))
        run = self._runs[run_id] = _Run(self._out / run_id)
        run.folder.mkdir(parents=True)
        record = RunRecord(run.folder, Redactor(hidden), run.emit, run.commands if spec.attended else None)
        execution = Execution(spec, secrets or {}, record, self._workplace)

        async def carry_out() -> None:
            run.emit(Finished(result=await execution.run(self._turn)))

        run.emit(PhaseChanged(phase="queued"))
        run.task = asyncio.create_task(carry_out())
        await asyncio.sleep(0)  # A task that is cancelled before it has begun would end with no result.
        return run_id

    def _run(self, run_id: str) -> _Run:
        if run_id not in self._runs:
            raise BadInput(f"There is no run {run_id!r}.")
        return self._runs[run_id]

    async def events(self, run_id: str, after: int = 0) -> AsyncIterator[Event]:
        run = self._run(run_id)
        while True:
            while after < len(run.events):
                after += 1
                yield run.events[after - 1]
            if isinstance(run.events[-1].what, Finished):
                return
            await run.grew.wait()

    async def send(self, run_id: str, command: RunCommand) -> None:
        self._run(run_id).commands.put_nowait(command)

    async def cancel(self, run_id: str) -> None:
        run = self._run(run_id)
        if run.task and not run.cancelled:  # A second cancellation would cut short the restoring of the device.
            run.cancelled = True
            run.task.cancel()

    async def file(self, run_id: str, name: str) -> bytes:
        folder = self._run(run_id).folder.resolve()
        path = (folder / name).resolve()
        if not path.is_relative_to(folder) or not path.is_file():
            raise BadInput(f"The run has no file {name!r}.")
        return path.read_bytes()

    async def aclose(self) -> None:
        """Stops what still runs, and waits for each result."""
        for run_id in self._runs:
            await self.cancel(run_id)
        await asyncio.gather(*(run.task for run in self._runs.values() if run.task))
