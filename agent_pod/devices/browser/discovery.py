"""Finding a Chromium on this machine."""

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from protocol.errors import DeviceError

# A headless shell comes first: it starts sooner, and draws frames on demand.
_SHELLS = ("chromium-headless-shell", "chrome-headless-shell")
_FULL_BROWSERS = (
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
_PLAYWRIGHT_SHELLS = (
    "chromium_headless_shell-*/*/chrome-headless-shell*",
    "chromium_headless_shell-*/*/headless_shell*",
)
_PLAYWRIGHT_BROWSERS = ("chromium-*/*/chrome", "chromium-*/*/chrome.exe", "chromium-*/*/*.app/Contents/MacOS/*")
_CACHES = {"darwin": "~/Library/Caches", "win32": "~/AppData/Local"}


def find_browser(environ: Mapping[str, str]) -> str:
    """The path of the browser to use."""
    if chosen := environ.get("BROWSER_PATH"):
        if found := shutil.which(chosen):
            return found
        raise DeviceError(f"BROWSER_PATH is {chosen!r}, which is not a program.", "Point it at Chromium or Chrome.")
    shells = *_SHELLS, *_installed_by_playwright(environ, _PLAYWRIGHT_SHELLS)
    others = *_FULL_BROWSERS, *_installed_by_playwright(environ, _PLAYWRIGHT_BROWSERS)
    if found := next(filter(None, map(shutil.which, (*shells, *others))), None):
        return found
    install = f"{sys.executable} -m playwright install --with-deps --only-shell chromium"
    raise DeviceError("No Chromium or Chrome was found.", f"Install one, set BROWSER_PATH, or run: {install}")


def is_headless_shell(path: str) -> bool:
    return "headless-shell" in Path(path).name.replace("_", "-")


def _installed_by_playwright(environ: Mapping[str, str], patterns: tuple[str, ...]) -> list[str]:
    """The newest first."""
    cache = _CACHES.get(sys.platform) or environ.get("XDG_CACHE_HOME") or "~/.cache"
    # Unlike Path.expanduser, this does not raise for a user who has no home.
    folder = Path(os.path.expanduser(environ.get("PLAYWRIGHT_BROWSERS_PATH") or f"{cache}/ms-playwright"))  # noqa: PTH111
    return sorted((str(path) for pattern in patterns for path in folder.glob(pattern)), reverse=True)
