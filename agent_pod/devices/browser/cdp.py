"""The Chrome DevTools Protocol over a pair of pipes. Each message is JSON, and ends in a zero byte."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Callable
from itertools import count
from typing import Any, BinaryIO, Self

Params = dict[str, Any]
Handler = Callable[[Params], object]


class CdpError(Exception):
    """The browser refused a command, or its target closed before it answered."""


class CdpSession:
    """The commands and events of one target: the browser, a tab, a frame in its own process, or a worker."""

    def __init__(self, connection: "CdpConnection", session_id: str, parent: "CdpSession | None" = None) -> None:
        self.id = session_id
        self.closed = False
        self._connection = connection
        self._parent = parent
        self._answers: dict[int, asyncio.Future[Params]] = {}
        self._handlers: defaultdict[str, list[Handler]] = defaultdict(list)
        self._close_handlers: list[Callable[[], object]] = []

    def send(self, method: str, params: Params | None = None) -> asyncio.Future[Params]:
        """Send a command now. Commands leave in order, so a caller need await only the answers that it uses."""
        answer: asyncio.Future[Params] = asyncio.get_running_loop().create_future()
        answer.add_done_callback(lambda _: answer.cancelled() or answer.exception())
        if self.closed:
            answer.set_exception(CdpError(f"{method}: the target has closed"))
        else:
            self._answers[self._connection.write(self.id, method, params or {})] = answer
        return answer

    def on(self, event: str, handler: Handler) -> None:
        self._handlers[event].append(handler)

    def off(self, event: str, handler: Handler) -> None:
        if not self.closed:
            self._handlers[event].remove(handler)

    def on_close(self, handler: Callable[[], object]) -> None:
        if self.closed:
            handler()
        else:
            self._close_handlers.append(handler)

    def child(self, session_id: str) -> "CdpSession":
        """The session of a target that has been attached through this one."""
        sessions = self._connection.sessions
        if session_id not in sessions:
            sessions[session_id] = CdpSession(self._connection, session_id, self)
        return sessions[session_id]

    def receive(self, message: Params) -> None:
        if "id" in message:
            answer = self._answers.pop(message["id"], None)
            if answer is None or answer.done():
                return
            if "error" in message:
                answer.set_exception(CdpError(message["error"]["message"]))
            else:
                answer.set_result(message["result"])
            return
        params = message.get("params", {})
        if message["method"] == "Target.detachedFromTarget":
            self.child(params["sessionId"]).close()
        for handler in tuple(self._handlers.get(message["method"], ())):
            handler(params)

    def close(self) -> None:
        """Fail the commands that are unanswered, here and in the sessions that were attached through this one."""
        self.closed = True
        self._connection.sessions.pop(self.id, None)
        for child in [session for session in self._connection.sessions.values() if session._parent is self]:
            child.close()
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(CdpError("The target has closed"))
        self._answers.clear()
        self._handlers.clear()
        while self._close_handlers:
            self._close_handlers.pop()()


class CdpConnection(asyncio.Protocol):
    """Carries the messages of all sessions with one browser."""

    _output: asyncio.WriteTransport
    _input: asyncio.ReadTransport

    def __init__(self) -> None:
        self.root = CdpSession(self, "")
        self.sessions = {"": self.root}
        self._loop = asyncio.get_running_loop()
        self._ids = count(1)
        self._unfinished: list[bytes] = []

    @classmethod
    async def open(cls, commands: BinaryIO, answers: BinaryIO) -> Self:
        loop = asyncio.get_running_loop()
        connection = cls()
        connection._output, _ = await loop.connect_write_pipe(asyncio.Protocol, commands)
        connection._input, _ = await loop.connect_read_pipe(lambda: connection, answers)
        return connection

    def write(self, session_id: str, method: str, params: Params) -> int:
        """Returns the id that the answer will have."""
        command_id = next(self._ids)
        message = {"id": command_id, "method": method, "params": params}
        if session_id:
            message["sessionId"] = session_id
        self._send(json.dumps(message))
        return command_id

    def close(self) -> None:
        """Chromium exits when its pipes close."""
        if not self._output.is_closing():
            self._output.abort()
        self._input.close()
        self.root.close()

    def data_received(self, data: bytes) -> None:
        *ends, rest = data.split(b"\0")
        for end in ends:
            message = json.loads(b"".join([*self._unfinished, end]).decode(errors="replace"))
            self._unfinished = []
            self._loop.call_soon(self._deliver, message)  # So a handler that fails costs no other message.
        self._unfinished.append(rest)

    def connection_lost(self, exc: Exception | None) -> None:
        self.close()

    def _send(self, message: str) -> None:
        if not self._output.is_closing():
            self._output.write(message.encode() + b"\0")

    def _deliver(self, message: Params) -> None:
        if session := self.sessions.get(message.get("sessionId", "")):
            session.receive(message)
