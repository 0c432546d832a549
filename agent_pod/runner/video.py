"""Records a run's video, and those of a Maestro flow's `startRecording`.

Live frames cannot be blanked, so they stay in memory until the run is known to have no secret. If it has one, the
video is made of its blanked screenshots instead.
"""

import asyncio
import io
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from fractions import Fraction
from importlib.util import find_spec
from time import monotonic

from agent_pod.context.run_record import RunRecord
from formats.maestro.screenshots import output_stem
from protocol.device import Device
from protocol.errors import BadInput, TapproofError
from protocol.screen import Notice
from protocol.spec import RunSpec

VIDEO_FILE = "video.mp4"
MAX_BYTES = 32 * 2**20  # The report holds it whole.
MAX_SIDE_PIXELS = 960
MAX_RECORDINGS = 20  # They stay in memory until the run ends.
FRAMES_PER_SECOND = 10
LAST_FRAME_SECONDS = 0.4  # For the last action's effect to reach the video.
MIN_SCREENSHOT_SECONDS = 0.8
_MILLISECOND = Fraction(1, 1000)


def check_video(spec: RunSpec) -> None:
    if spec.video and find_spec("av") is None:
        raise BadInput("A video needs the `video` extra.", "Install tapproof[video], or run without a video.")


class VideoEncoder:
    """Encodes timed JPEGs as H.264 in an MP4. Later frames are fitted into the first one's shape."""

    def __init__(self) -> None:
        import av

        self._file = io.BytesIO()
        self._container = av.open(self._file, "w", format="mp4")
        self._stream = self._container.add_stream("libx264", time_base=_MILLISECOND)
        self._stream.options = {"preset": "veryfast", "tune": "zerolatency", "crf": "28", "threads": "1", "g": "50"}
        self._stream.options["x264-params"] = "colormatrix=smpte170m"  # Untold, a browser assumes another matrix.
        self._stream.codec_context.time_base = _MILLISECOND
        self._last: tuple[bytes, int] | None = None

    @property
    def full(self) -> bool:
        return self._file.tell() > MAX_BYTES

    def add(self, jpeg: bytes, seconds: float) -> None:
        import av
        from PIL import Image, ImageOps

        image = Image.open(io.BytesIO(jpeg)).convert("RGB")
        stream = self._stream
        if self._last is None:
            scale = min(1, MAX_SIDE_PIXELS / max(image.size))
            stream.width, stream.height = (round(side * scale / 2) * 2 for side in image.size)
            stream.pix_fmt = "yuv420p"
        fitted = ImageOps.pad(image, (stream.width, stream.height), Image.Resampling.BILINEAR)
        frame = av.VideoFrame.from_image(fitted)  # type: ignore[no-untyped-call]
        frame.pts = max(round(seconds * 1000), self._last[1] + 1) if self._last else 0
        frame.time_base, self._last = _MILLISECOND, (jpeg, frame.pts)
        self._container.mux(stream.encode(frame))

    def finish(self, seconds: float) -> bytes | None:
        if self._last is None:
            return None
        self.add(self._last[0], seconds)  # A still screen sends nothing, but lasts.
        self._container.mux(self._stream.encode(None))
        self._container.close()
        return self._file.getvalue()


def _why_blanked(record: RunRecord) -> str:
    """Why live frames may not be kept, or "". A secret may be on screen before the run learns that it is one."""
    if record.mask.has_secrets:
        return "the run has secrets"
    return "a person used the device, and may have typed a secret" if record.helped else ""


def _video_of_screenshots(record: RunRecord, steps: slice) -> bytes | None:
    """Show each stored screenshot for as long as its step took, and at least long enough to be seen."""
    encoder = VideoEncoder()
    seconds = 0.0
    for step in record.steps[steps]:
        shown = (*(move.screenshot for move in step.moves), step.screenshot)
        pictures = [picture for picture in shown if picture]
        for picture in pictures:
            if (image := record.files.read(picture.file)) and not encoder.full:
                encoder.add(image, seconds)
                seconds += max(MIN_SCREENSHOT_SECONDS, step.duration_ms / 1000 / len(pictures))
    return encoder.finish(seconds)


class _VideoRecorder:
    """Records from its creation until `stop`."""

    def __init__(self, device: Device, record: RunRecord) -> None:
        self._device = device
        self._record = record
        self._began = monotonic()
        self._newest: tuple[bytes, float] | None = None
        self._stopping = False
        self._steps = slice(len(record.steps), None)
        self._video: bytes | None = None
        self._tasks = None
        if not _why_blanked(record):
            self._tasks = asyncio.create_task(self._watch()), asyncio.create_task(self._encode())

    async def stop(self) -> None:
        if self._stopping:
            return
        self._steps = slice(self._steps.start, len(self._record.steps))
        try:
            if self._tasks:
                await asyncio.wait([self._tasks[0]], timeout=LAST_FRAME_SECONDS)
        finally:
            self._stopping = True
            if self._tasks:
                self._tasks[0].cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)
            self._video = self._tasks[1].result()

    async def finish(self) -> bytes | None:
        """The video. Call this only when the run is over, since only then are all its secrets known."""
        await self.stop()
        record = self._record
        video = self._video
        if why := _why_blanked(record):
            record.files.release()
            video = await asyncio.to_thread(_video_of_screenshots, record, self._steps)
        if video is None:
            record.add_notice(Notice("device", "No video was kept: the device gave no picture."))
        elif why:
            record.add_notice(Notice("device", f"The video shows only the steps' screenshots, since {why}."))
        return video

    async def _watch(self) -> None:
        try:
            async with aclosing(self._device.watch()) as frames:
                async for frame in frames:
                    self._newest = frame.data, monotonic() - self._began
        except TapproofError:
            pass  # The run reports a lost device itself, and the video ends here.

    async def _encode(self) -> bytes | None:
        """Encode frames until the recorder stops. It is never cancelled, since a thread cannot be."""
        encoder = await asyncio.to_thread(VideoEncoder)
        last_round = False
        while not (last_round or encoder.full):
            await asyncio.sleep(1 / FRAMES_PER_SECOND)
            last_round = self._stopping
            newest = self._newest
            self._newest = None
            if newest:
                await asyncio.to_thread(encoder.add, *newest)
        if encoder.full:
            self._record.add_notice(Notice("device", f"The video stops early, at its limit of {MAX_BYTES >> 20} MB."))
        return await asyncio.to_thread(encoder.finish, monotonic() - self._began)


@asynccontextmanager
async def record_video(device: Device, record: RunRecord, wanted: bool) -> AsyncIterator[None]:
    """Record while inside. However the run ends, `record.video` then names the file, or a finding says why not."""
    if not wanted:
        yield
        return
    recorder = _VideoRecorder(device, record)
    try:
        yield
    finally:
        if video := await recorder.finish():
            record.store_video(VIDEO_FILE, video)


class FlowRecordings:
    """The videos between a flow's `startRecording` and `stopRecording`. They are written when it is closed."""

    def __init__(self, device: Device, record: RunRecord) -> None:
        self._device = device
        self._record = record
        self._recorders: list[tuple[str, _VideoRecorder]] = []

    async def start(self, path: str) -> None:
        """A recording proves nothing, so one that cannot be made fails nothing."""
        stem = output_stem("startRecording", self._record.redact.secrets.mask(path)).removesuffix(".mp4")
        await self.stop()
        if find_spec("av") is None:
            self._record.add_notice(Notice("device", "Nothing was recorded. Install tapproof[video] for that."))
        elif len(self._recorders) == MAX_RECORDINGS:
            self._record.add_notice(Notice("device", f"Only the first {MAX_RECORDINGS} recordings are made."))
        else:
            self._recorders.append((stem, _VideoRecorder(self._device, self._record)))

    async def stop(self) -> None:
        if self._recorders:
            await self._recorders[-1][1].stop()

    async def aclose(self) -> None:
        await self.stop()
        for stem, recorder in self._recorders:
            if video := await recorder.finish():
                self._record.store_flow_file(stem, ".mp4", video)
