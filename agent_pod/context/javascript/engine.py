"""A run's JavaScript engine. It is a process of its own, which starts when the first script runs."""

import asyncio
import json
import os
import re
import signal
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from formats.secrets import Secrets
from formats.text import one_line
from formats.valid_text import valid_text
from formats.variables import MAX_VALUE_LENGTH, fill
from protocol.device import Platform
from protocol.errors import BadInput, TapproofError

if TYPE_CHECKING:
    from httpx import AsyncBaseTransport

MAX_CPU_SECONDS = 30.0
MAX_MESSAGE_BYTES = 20_000_000
MAX_QUOTED_LENGTH = 2000
_WORKER = (sys.executable, "-I", "-m", "agent_pod.context.javascript.worker")


class ScriptEngine:
    """Runs scripts with the run's variables. `output` and `maestro` last from one script to the next."""

    def __init__(
        self,
        variables: dict[str, str],
        secrets: Callable[[], Secrets],
        platform: Platform,
        transport: "Callable[[], AsyncBaseTransport | None]",
    ) -> None:
        """`transport` is asked for each request of a script, and gives None where no address policy holds."""
        self._transport = transport
        self.cpu_seconds = MAX_CPU_SECONDS  # For each script.
        self._variables = variables
        self._secrets = secrets
        self._for_maestro = {"platform": platform.removesuffix("-tv")}  # Not yet told to the process.
        self._logged: list[str] = []
        self._process: asyncio.subprocess.Process | None = None

    def set_copied_text(self, text: str) -> None:
        self._for_maestro["copiedText"] = text

    def take_log(self) -> str:
        """What `console` was given since the last call, masked."""
        log = "\n".join(self._logged)
        self._logged.clear()
        return self._quoted(log)

    async def run(self, source: str, name: str) -> None:
        """Run a script for its effects."""
        await self._execute(source, name, wants_value=False)

    async def evaluate(self, source: str) -> str | None:
        """The value of an expression as text, or None if it is undefined."""
        name = f"${{{one_line(self._secrets().mask_written(fill(source, self._variables)), 200)}}}"
        value = await self._execute(source, name, wants_value=True)
        if value and len(value) > MAX_VALUE_LENGTH:
            raise BadInput(f"The value of {name} is over the limit of {MAX_VALUE_LENGTH:,} characters.")
        return value and valid_text(value)

    async def bind(self, scripts: Mapping[str, str]) -> None:
        """Evaluate each expression in turn, and set its variable."""
        values = {name: await self.evaluate(source) for name, source in scripts.items()}
        self._variables |= {name: "undefined" if value is None else value for name, value in values.items()}

    async def aclose(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    def _quoted(self, text: str) -> str:
        masked = valid_text(self._secrets().mask(text[:MAX_VALUE_LENGTH]))
        return masked if len(masked) <= MAX_QUOTED_LENGTH else masked[:MAX_QUOTED_LENGTH] + "…"

    async def _execute(self, source: str, name: str, wants_value: bool) -> str | None:
        request = {
            "source": fill(source, self._variables),  # A password in an address has been taken out of it.
            "variables": self._variables,
            "maestro": self._for_maestro,
            "wantsValue": wants_value,
            "seconds": self.cpu_seconds,
        }
        try:
            answer = await self._exchange(request, name)
            while "http" in answer:
                from agent_pod.context.javascript.http_calls import answer_http_call

                answer = await self._exchange(await answer_http_call(self._transport(), *answer["http"]), name)
        except BaseException:  # The process is in the middle of a script, and can run no other.
            await self.aclose()
            raise
        self._for_maestro.pop("copiedText", None)  # A script may set its own.
        self._logged += answer["logged"]
        if "error" in answer:
            raise self._thrown(answer, name, has_lines=not wants_value)
        value: str | None = answer["value"]
        return value

    def _thrown(self, answer: dict[str, Any], name: str, has_lines: bool) -> TapproofError:
        """As in Maestro, no `optional` or `retry` gets past it. It does not blame the app."""
        line = re.search(r"<input>:(\d+)", answer["stack"]) if has_lines and not answer.get("hostCall") else None
        where = f"{name}:{line[1]}" if line else name
        log = self.take_log()
        message = f"{where} threw {self._quoted(answer['error']).rstrip('.')}." + (f" It logged: {log}" if log else "")
        return TapproofError(message, cause="http_failed") if answer.get("hostCall") == "http" else BadInput(message)

    async def _exchange(self, message: dict[str, Any], name: str) -> dict[str, Any]:
        process = self._process = self._process or await asyncio.create_subprocess_exec(
            *_WORKER,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env={"TZ": os.environ["TZ"]} if "TZ" in os.environ else {},
            limit=MAX_MESSAGE_BYTES,
            start_new_session=True,  # Ctrl-C is for the run, which then ends this process.
        )
        assert process.stdin and process.stdout
        process.stdin.write(json.dumps(message).encode() + b"\n")
        try:
            line = await process.stdout.readline()
        except ValueError:
            raise BadInput(f"{name} sent or logged more than {MAX_MESSAGE_BYTES:,} bytes at once.") from None
        if line.endswith(b"\n"):
            answer: dict[str, Any] = json.loads(line)
            return answer
        if await process.wait() == -signal.SIGPROF:
            remedy = "Look for a loop that never ends. A longer --timeout gives a script more time."
            raise BadInput(f"{name} was stopped after {self.cpu_seconds:g} s of processor time.", remedy)
        raise TapproofError(f"The JavaScript engine ended with code {process.returncode} while it ran {name}.")
