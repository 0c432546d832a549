"""The process that holds a session's device. It reads what to open from stdin, and then answers on loopback."""

import asyncio
import hmac
import json
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path
from secrets import token_urlsafe
from typing import Any

from filelock import Timeout

from protocol.errors import BadInput, TapproofError
from tapproof.commands.target import target_flags
from tapproof.session.commands import Answer, SessionCommands
from tapproof.session.registry import SessionEntry, entry_path, lock_of, write_entry
from tapproof.signals import on_stop_signals
from tapproof.stepper import DraftPlanner, open_stepper
from tapproof.studio.document import JourneyDocument
from tapproof.studio.editor import StudioEditor
from tapproof.suite import outputs
from tapproof.terminal import as_plain_text

IDLE_SECONDS = 3600
LOCK_SECONDS = 1  # `session list` may be trying the lock just now.
MAX_REQUEST_BYTES = 4 << 20


async def _answer_line(work: Callable[[], Awaitable[Answer]]) -> bytes:
    try:
        answer = await work()
    except TapproofError as error:
        answer = Answer(f"Error: {error}", outputs.BAD_INPUT if isinstance(error, BadInput) else outputs.OTHER, True)
    except Exception as error:  # noqa: BLE001  The command must hear of it, and the device must be restored.
        answer = Answer(f"Error: Tapproof itself went wrong: {type(error).__name__}.", outputs.OTHER, True)
    return json.dumps(asdict(replace(answer, text=as_plain_text(answer.text)))).encode() + b"\n"


class SessionServer:
    """Opens one session, and carries out its commands in turn."""

    def __init__(self, opening: dict[str, Any]) -> None:
        self.ended = asyncio.Event()
        self.resources = AsyncExitStack()
        self._opening = opening
        self._token = token_urlsafe(32)
        self._turn = asyncio.Lock()
        self._idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.ended.set)
        self._commands: SessionCommands | None = None

    @property
    def is_open(self) -> bool:
        return self._commands is not None

    async def open(self) -> Answer:
        name = self._opening["name"]
        path = entry_path(name, Path.cwd())
        try:
            self.resources.enter_context(lock_of(path).acquire(timeout=LOCK_SECONDS))
        except Timeout:
            remedy = "End it with `tapproof session close`, or give this one a --name."
            raise BadInput(f"A session named {name} is open in this folder already.", remedy) from None
        path.unlink(missing_ok=True)
        planner = DraftPlanner(Path("session.yaml"), target_flags(**self._opening["target"]), self._opening["settings"])
        document = JourneyDocument(planner, Path(), is_named=False)
        job = planner.plan(document.draft)
        stepper = await self.resources.enter_async_context(open_stepper(planner, job, lambda _: None))
        editor = StudioEditor(document, planner, stepper, Path())
        await editor.restart()
        await stepper.wait_for_load()
        commands = SessionCommands(editor)
        screen = await commands.screen()
        server = await asyncio.start_server(self._serve, "127.0.0.1", limit=MAX_REQUEST_BYTES)
        self.resources.callback(server.close)
        target = job.spec.url or job.spec.app or job.spec.apk[0].name
        write_entry(path, SessionEntry(name, str(Path.cwd()), target, server.sockets[0].getsockname()[1], self._token))
        self.resources.callback(path.unlink, missing_ok=True)
        self._commands = commands
        return Answer(f"Opened {target} on {stepper.device.info.name}.\n\n{screen.text}")

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, ValueError, KeyError, TypeError):  # It is no command of ours, or has hung up.
            request = json.loads(await reader.readline())
            if hmac.compare_digest(request["token"], self._token):
                async with self._turn:
                    self._idle_timer.cancel()
                    writer.write(await _answer_line(lambda: self._carry_out(request)))
                    self._idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.ended.set)
                if request["type"] == "close":
                    self.ended.set()
                await writer.drain()
        writer.close()

    async def _carry_out(self, request: dict[str, Any]) -> Answer:
        assert self._commands
        match request["type"]:
            case "step":
                return await self._commands.step(request["steps"], request["variables"])
            case "screen":
                return await self._commands.screen(request["path"] and Path(request["path"]))
            case "save":
                return self._commands.save(Path(request["path"]), request["overwrite"])
        await self.resources.aclose()
        return Answer("Closed.")


async def _main() -> None:
    server = SessionServer(json.load(sys.stdin))
    # Chromium and adb would inherit the pipe to `session open`, and write to it after that has gone.
    opener = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    with on_stop_signals(server.ended.set):
        async with server.resources:
            answer = await _answer_line(server.open)
            if not server.is_open:
                await server.resources.aclose()
            with opener:
                opener.write(answer)
            if server.is_open:
                await server.ended.wait()


if __name__ == "__main__":
    asyncio.run(_main())
