"""The APKs that callers have sent, by content. The least recently used go first."""

import asyncio
import hashlib
from collections.abc import Callable, Collection
from pathlib import Path
from secrets import token_hex

from agent_pod.devices.android.apk import read_apk
from agent_pod.server.settings import MB, Limits
from protocol.errors import BadInput, Busy
from protocol.spec import Blob
from protocol.text import one_line

MOST_APKS = 200


class ApkStore:
    def __init__(self, folder: Path, limits: Limits, in_use: Callable[[], Collection[str]]) -> None:
        self._folder, self._limits, self._in_use = folder, limits, in_use
        self._sizes: dict[str, int] = {}

    async def keep(self, name: str, content: bytes) -> Blob:
        name = one_line(name.replace("\\", "/").rpartition("/")[2], 200) or "app.apk"
        if len(content) > self._limits.apk_bytes:
            raise BadInput(f"{name} is over the limit of {self._limits.apk_bytes / MB:g} MB.")
        self._folder.mkdir(parents=True, exist_ok=True)
        arriving = self._folder / f"{token_hex(8)}.part"

        def check() -> str:
            arriving.write_bytes(content)
            read_apk(arriving, name)
            return hashlib.sha256(content).hexdigest()

        try:
            blob = Blob(sha256=await asyncio.to_thread(check), name=name)
            if blob.sha256 not in self._sizes:  # Left as it is, a build that is installed is not installed again.
                self._make_room(len(content))
                arriving.replace(self._folder / blob.sha256)
                self._sizes[blob.sha256] = len(content)
        finally:
            arriving.unlink(missing_ok=True)
        self.path(blob)
        return blob

    def path(self, blob: Blob) -> Path:
        if blob.sha256 not in self._sizes:
            raise BadInput(f"This pod does not have the APK {one_line(blob.name, 200)}.", "Attach it to the request.")
        self._sizes[blob.sha256] = self._sizes.pop(blob.sha256)
        return self._folder / blob.sha256

    def _make_room(self, size: int) -> None:
        needed = self._in_use()
        spare = [sha256 for sha256 in self._sizes if sha256 not in needed]
        while sum(self._sizes.values()) + size > self._limits.apk_store_bytes or len(self._sizes) >= MOST_APKS:
            if not spare:
                raise Busy("The pod has no room for another APK until the runs in its line are done.", 30)
            del self._sizes[oldest := spare.pop(0)]
            (self._folder / oldest).unlink(missing_ok=True)
