"""Where a session's process says how it can be reached. It holds a lock for as long as it lives."""

import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout


@dataclass(frozen=True)
class SessionEntry:
    """One open session. Only its user can read this."""

    name: str
    folder: str
    target: str
    port: int
    token: str = field(repr=False)


def _directory() -> Path:
    directory = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tapproof" / "sessions"
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return directory


def entry_path(name: str, folder: Path) -> Path:
    key = hashlib.sha256(os.fsencode(f"{folder}\0{name}")).hexdigest()[:24]
    return _directory() / f"{key}.json"


def lock_of(path: Path) -> FileLock:
    return FileLock(path.with_suffix(".lock"))


def write_entry(path: Path, entry: SessionEntry) -> None:
    path.write_text(json.dumps(asdict(entry)), encoding="utf-8")


def read_entry(path: Path) -> SessionEntry | None:
    """Return the entry, unless its process has gone. Another program may have its port by then."""
    try:
        entry = SessionEntry(**json.loads(path.read_text(encoding="utf-8")))
        with lock_of(path).acquire(timeout=0):
            path.unlink(missing_ok=True)
    except Timeout:
        return entry
    except (OSError, ValueError):
        pass
    return None


def open_entries() -> Iterator[SessionEntry]:
    return filter(None, map(read_entry, sorted(_directory().glob("*.json"))))
