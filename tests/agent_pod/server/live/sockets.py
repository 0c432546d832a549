"""A viewer with no browser."""

import asyncio
import json
from uuid import uuid4

from websockets.exceptions import ConnectionClosed

from endpoints.viewer_tokens import create_token
from tests.support.live_frames import TIMEOUT_SECONDS, FrameDecoder
from tests.support.pod_server import STREAM_SECRET
from tests.support.runs import spec_of


def token_for(served, run_id=None, role="viewer", seconds=600):
    return create_token(STREAM_SECRET, run_id or served.settings.run_id, role, seconds)


async def hold(served, url, until="Hit", secrets=None, wait=100, **options):
    """Starts a run that keeps the device until that text shows."""
    spec = spec_of(url, f'Wait for "{until}"', step_timeout=wait, secrets=tuple(secrets or ()), **options)
    return await served.pod.submit(spec, uuid4().hex, secrets)


class Watcher:
    def __init__(self, socket):
        self.socket = socket
        self.said, self.frames, self.images = [], [], []
        self._pictures = FrameDecoder()

    async def _read_until(self, find):
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while not (found := find()):
                if isinstance(message := await self.socket.recv(), str):
                    self.said.append(json.loads(message))
                else:
                    self.frames.append(message)
                    self.images.append(self._pictures.read(message))
        return found

    @property
    def format(self):
        return "jpeg" if self.frames[-1].startswith(b"\xff\xd8") else "h264"

    async def sees(self, test, format=None):
        await self._read_until(lambda: self.images and test(self.images[-1]) and format in (None, self.format))

    async def state(self, test=lambda _: True, type="state", **fields):
        def find():
            last = next((each for each in reversed(self.said) if each["type"] == type), None)
            return last and fields.items() <= last.items() and test(last) and last

        return await self._read_until(find)

    async def refusal(self):
        refusal = await self._read_until(lambda: next((each for each in self.said if each["type"] == "refused"), None))
        self.said.remove(refusal)
        return refusal["message"]

    async def closing(self):
        try:
            await self._read_until(lambda: None)
        except ConnectionClosed as closed:
            return closed.rcvd.code, closed.rcvd.reason

    async def send(self, type, **fields):
        await self.socket.send(json.dumps({"type": type, **fields}))

    async def tap_the_button(self):
        width, height = self.images[-1].size
        await self.send("tap", x=0.74 * width, y=0.205 * height, width=width, height=height)
