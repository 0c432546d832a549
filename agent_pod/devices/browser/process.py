"""The operating system's side of a Chromium: its processes, its pipes and its profile folder.

It imports little, so that a command can start the browser first and import the rest meanwhile.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from agent_pod.devices.browser import switches
from agent_pod.devices.browser.discovery import find_browser, is_headless_shell
from protocol.errors import DeviceError

PROFILE_PREFIX = "tapproof-browser-"
# Chromium reads commands from descriptor 3, answers on 4, and exits when they close. The profile is then removed, even
# if we have been killed. Its output has the page's console in it, so only the last line is kept, and in no file.
_WRAPPER = """exec 3<&0 4>&1 </dev/null >/dev/null
"$@" 2>&1 | (exec 3<&- 4>&-; tail -n 1 >&2; rm -rf "$0") &
exec 3<&- 4>&-
wait"""


class BrowserProcess:
    """A Chromium that has been started. It need not be ready: commands wait in its pipe."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.path = find_browser(environ)
        self.is_shell = is_headless_shell(self.path)
        self.frames_on_demand = self.is_shell and sys.platform != "darwin"
        self._profile = tempfile.mkdtemp(prefix=PROFILE_PREFIX)
        command = [self.path, *switches.SWITCHES, f"--user-data-dir={self._profile}", "--remote-debugging-pipe"]
        command += switches.FRAMES_ON_DEMAND if self.frames_on_demand else ()
        self._process, self.commands, self.answers = _spawn(command, self._profile)

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def last_output(self) -> str:
        """The last line that it wrote, if it exits within a second."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
            if self._process.stderr:
                return self._process.stderr.read().decode(errors="replace").strip()
        return ""

    def kill(self) -> None:
        """End all of its processes, and remove its profile."""
        if sys.platform == "win32":
            self._process.kill()
        elif self._process.returncode is None:  # Until it is reaped, its id cannot be another's.
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        shutil.rmtree(self._profile, ignore_errors=True)
        if self._process.stderr:
            self._process.stderr.close()


@contextmanager
def started_early(environ: Mapping[str, str], wanted: bool) -> Iterator[list[BrowserProcess]]:
    """Start a browser that a `BrowserHost` may take out of the list. If none does, it is ended."""
    spare: list[BrowserProcess] = []
    with suppress(DeviceError):  # Whoever needs a browser is told why there is none.
        spare = [BrowserProcess(environ)] if wanted else []
    try:
        yield spare
    finally:
        for process in spare:
            process.kill()
            process.commands.close()
            process.answers.close()


def _spawn(command: list[str], profile: str) -> tuple["subprocess.Popen[bytes]", Any, Any]:
    """Returns the process, the pipe for commands and the pipe of answers. Ctrl-C does not reach the process."""
    if sys.platform == "win32":
        from asyncio.windows_utils import PipeHandle, pipe

        their_input, commands = pipe(duplex=True, overlapped=(False, True))
        answers, their_output = pipe(overlapped=(True, False))
        with PipeHandle(their_input), PipeHandle(their_output):
            os.set_handle_inheritable(their_input, True)
            os.set_handle_inheritable(their_output, True)
            process = subprocess.Popen(
                [*command, f"--remote-debugging-io-pipes={their_input},{their_output}"],
                startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": [their_input, their_output]}),
                creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,
            )
        return process, PipeHandle(commands), PipeHandle(answers)
    process = subprocess.Popen(
        ["/bin/sh", "-c", _WRAPPER, profile, *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    return process, process.stdin, process.stdout
