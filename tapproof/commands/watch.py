"""`tapproof run --watch`: runs a suite, and runs it again whenever a journey or the app's source is saved."""

import signal
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import watchfiles

from protocol.errors import BadInput, TapproofError
from tapproof.commands.run import JourneySelection, RunOptions, run
from tapproof.suite import outputs
from tapproof.suite.jobs import RunFlags
from tapproof.terminal import Terminal, print_line, styled

# Only these count, since a run changes the app's own database and logs, and would otherwise start the next one.
_SOURCES = (
    *(".yaml", ".yml", ".feature", ".csv", ".apk", ".toml", ".env"),
    *(".html", ".css", ".scss", ".less", ".js", ".mjs", ".jsx", ".ts", ".tsx", ".vue", ".svelte", ".astro"),
    *(".py", ".jinja", ".rb", ".erb", ".php", ".go", ".rs", ".cs", ".razor", ".ex", ".heex"),
)
POLL_MILLISECONDS = 200


def watch(
    selection: JourneySelection, flags: RunFlags, options: RunOptions, settings: Callable[[], Mapping[str, str]]
) -> int:
    """Run until a signal comes, and return the exit code of the last run."""
    if options.gateway or options.save or options.json or selection.shard:
        raise BadInput("--watch does not go with --gateway, --save, --json or --shard.")
    console = Terminal()
    out = options.out.resolve()
    is_kept = watchfiles.DefaultFilter()
    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())

    def is_source(change: watchfiles.Change, path: str) -> bool:
        is_result = out != Path.cwd() and Path(path).is_relative_to(out)
        is_report = Path(path).name == "report.html" or Path(path) == out / "index.html"
        return path.lower().endswith(_SOURCES) and is_kept(change, path) and not (is_result or is_report)

    def run_once(changed: frozenset[Path]) -> int:
        try:
            return run(replace(selection, changed=changed), flags, replace(options, on_stop=stopped.set), settings())
        except TapproofError as error:  # The next save may mend it.
            print_line(console, styled((f"Error: {error}", "yellow")))
            return outputs.BAD_INPUT if isinstance(error, BadInput) else outputs.OTHER

    # An editor saves by replacing the file, so it is the folder that is watched.
    named = (path.resolve() for path in (*selection.paths, *flags.apks) if path.exists())
    folders = {Path.cwd(), *(path if path.is_dir() else path.parent for path in named)}
    code = None
    for changes in watchfiles.watch(
        *folders,
        watch_filter=is_source,
        stop_event=stopped,
        rust_timeout=POLL_MILLISECONDS,
        yield_on_timeout=True,  # So the first run begins with the watch in place, and no save is missed.
        ignore_permission_denied=True,
    ):
        if code is not None and not changes:
            continue
        changed = frozenset(Path(path) for _, path in changes if code is not None)
        if changed:
            print_line(
                console, styled((f"\nChanged: {', '.join(sorted({path.name for path in changed})[:5])}", "cyan"))
            )
        code = run_once(changed)
        if not stopped.is_set():
            print_line(console, styled(("Watching for changes. Ctrl-C stops.", "dim")))
    return outputs.OTHER if code is None else code
