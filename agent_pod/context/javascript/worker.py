"""The process in which scripts run. It reads requests and writes answers as lines of JSON.

QuickJS is built without its modules for files and processes, so a script reaches only what `_host` answers.
"""

import json
import signal
import sys
from importlib.resources import files

import quickjs

MAX_MEMORY_BYTES = 128 * 2**20
MAX_STACK_BYTES = 2**20


def _write(message: str) -> None:
    sys.stdout.buffer.write(message.encode(errors="replace") + b"\n")
    sys.stdout.buffer.flush()


def _host(call: str) -> str:
    name, *parameters = json.loads(call)
    if name == "faker":
        from agent_pod.context.javascript.fake_data import fake

        try:
            return json.dumps({"value": fake(*parameters)})
        except (ValueError, TypeError) as error:
            return json.dumps({"error": str(error)})
    _write(json.dumps({"http": parameters}))
    return sys.stdin.readline()


def main() -> None:
    context = quickjs.Context()
    context.set_memory_limit(MAX_MEMORY_BYTES)
    context.set_max_stack_size(MAX_STACK_BYTES)
    context.add_callable("host", _host)
    run = context.eval(files(__package__).joinpath("globals.js").read_text(encoding="utf-8"))
    while request := sys.stdin.readline():
        # The signal ends the process wherever it is, in a regular expression too, and even if its parent has died.
        signal.setitimer(signal.ITIMER_PROF, json.loads(request)["seconds"])
        try:
            outcome = run(request)
            while context.execute_pending_job():
                pass
            _write(outcome())
        except quickjs.JSException:  # There was no memory left in which to report the script's own error.
            _write(json.dumps({"logged": [], "error": "InternalError: out of memory", "stack": ""}))


if __name__ == "__main__":
    main()
