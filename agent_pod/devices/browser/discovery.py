"""Finding a Chromium on this machine."""

import shutil
import sys
from collections.abc import Mapping

from protocol.errors import DeviceError

_USUAL = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)


def find_browser(environ: Mapping[str, str], playwrights_own: str) -> str:
    if chosen := environ.get("BROWSER_PATH"):
        if found := shutil.which(chosen):
            return found
        raise DeviceError(f"BROWSER_PATH is {chosen!r}, which is not a program.", "Point it at Chromium or Chrome.")
    if found := next(filter(None, map(shutil.which, (*_USUAL, playwrights_own))), None):
        return found
    raise DeviceError(
        "No Chromium or Chrome was found.",
        f"Install one, set BROWSER_PATH, or run: {sys.executable} -m playwright install --with-deps chromium",
    )
