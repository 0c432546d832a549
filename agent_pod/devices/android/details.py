"""What only an audit asks of a phone. Each costs a process there, so no other run does."""

import re

from agent_pod.devices.android.images import is_whole
from agent_pod.devices.android.link import Link
from agent_pod.devices.android.paths import Paths
from protocol.errors import DeviceError


def read_density(output: str) -> int | None:
    """From `wm density`. An override, which is the user's display size, comes last and is what apps are laid out in."""
    found = re.findall(r"(?:Physical|Override) density: ([1-9]\d{1,3})\b", output)
    return int(found[-1]) if found else None


class Details:
    def __init__(self, link: Link, paths: Paths) -> None:
        self._link, self._paths = link, paths
        self._dpi: int | None = None

    async def dpi(self) -> int:
        self._dpi = self._dpi or read_density(await self._link.say("wm", "density"))
        if self._dpi is None:
            raise DeviceError(
                "The phone does not say its density, so nothing can be measured in dp.", cause="unsupported"
            )
        return self._dpi

    async def photograph(self) -> bytes | None:
        """The fast path has only JPEG."""
        image = await self._paths.stock.screenshot()
        return image if image and is_whole(image) else None
