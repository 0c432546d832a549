"""`tapproof studio`: serves the studio on loopback until a signal comes."""

import asyncio
import socket
import sys
import webbrowser
from collections.abc import Mapping
from pathlib import Path

from agent_pod.server.http_server import listen, serve_app
from protocol.errors import TapproofError
from tapproof.project_files import JOURNEY_FOLDER, journey_file_name
from tapproof.signals import on_stop_signals
from tapproof.stepper import DraftPlanner, open_stepper
from tapproof.studio.document import NEW_NAME, JourneyDocument
from tapproof.studio.editor import StudioEditor
from tapproof.studio.server import build_studio_app, studio_token
from tapproof.suite.jobs import RunFlags
from tapproof.terminal import Terminal, print_line, styled

HOST = "127.0.0.1"


async def _serve(document: JourneyDocument, planner: DraftPlanner, listener: socket.socket, opens: bool) -> None:
    console = Terminal()
    signalled = asyncio.Event()
    job = planner.plan(document.draft)
    # The signals stay caught until the device is restored, so that a second one cannot cut that short.
    with on_stop_signals(signalled.set):
        async with open_stepper(planner, job, lambda text: print_line(console, styled((text, "dim")))) as stepper:
            editor = StudioEditor(document, planner, stepper, Path())
            try:
                await editor.restart()
            except TapproofError as error:
                if not stepper.has_device:
                    raise
                editor.progress.warning = str(error)  # The set-up failed, and the screen may show why.
            async with serve_app(build_studio_app(editor), listener):
                link = f"http://{HOST}:{listener.getsockname()[1]}/#token={studio_token(editor)}"
                print_line(console, styled("The studio is at ", (link, "bold"), "\nCtrl-C stops it."))
                if opens:
                    await asyncio.to_thread(webbrowser.open, link)
                await signalled.wait()


def studio(file: Path | None, flags: RunFlags, port: int, open_page: bool, settings: Mapping[str, str]) -> int:
    folder = Path(JOURNEY_FOLDER) if Path(JOURNEY_FOLDER).is_dir() else Path()
    planner = DraftPlanner(file or folder / journey_file_name(NEW_NAME), flags, settings)
    document = JourneyDocument(planner, Path(), is_named=file is not None)
    # With no display, Python would open a text browser in this terminal.
    has_display = sys.platform != "linux" or bool(settings.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"})
    with listen(HOST, port) as listener:
        try:
            asyncio.run(_serve(document, planner, listener, open_page and has_display and sys.stdout.isatty()))
        finally:
            if not document.is_saved:
                draft = document.draft.with_secrets(list(planner.used_secrets(document.draft)))
                print_line(Terminal(), styled(("These changes were not saved:\n", "yellow"), draft.text()))
    return 0
