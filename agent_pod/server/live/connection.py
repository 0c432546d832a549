"""Serves one viewer's WebSocket."""

import asyncio
import json
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from starlette.websockets import WebSocket, WebSocketDisconnect

from agent_pod.server.live import messages
from agent_pod.server.live.broadcast import FrameBroadcast, FrameSubscription
from agent_pod.server.live.feeds import VideoFeed, VideoFeeds
from agent_pod.server.live.input_queue import MAX_BURST, MAX_MESSAGES_PER_SECOND, InputQueue, MessageRateLimit
from agent_pod.server.live.recording import ViewerRecording
from agent_pod.server.live.scope import ViewerScope
from agent_pod.server.reservation import Reservation
from protocol.actions import Launch, PressKey
from protocol.errors import BadInput, TapproofError
from protocol.events import PhaseChanged
from protocol.runner import HandBack

CLOSE_NORMAL = 1000
CLOSE_BAD_TOKEN = 4401
MAX_REFUSALS = 5
RETRY_SECONDS = 2
POLL_SECONDS = 0.5
BLANKED_NOTE = "This run has secrets. You see its screenshots with them blanked, instead of live video."
NO_PICTURE_NOTE = "This run reads a secret from the app. Until it has, a watch-only link shows no picture."


class CloseSocket(Exception):
    """Raised to close the socket with a code and a reason."""

    def __init__(self, code: int, reason: str = "") -> None:
        self.code = code
        self.reason = reason


class ViewerConnection:
    """Sends frames and state, and carries out input. Each job is a task, so a stalled socket blocks only sending."""

    def __init__(self, socket: WebSocket, scope: ViewerScope, feeds: VideoFeeds, wants_h264: bool) -> None:
        self._socket = socket
        self._scope = scope
        self._feeds = feeds
        self._wants_h264 = wants_h264
        self._input = InputQueue()
        self._feed: VideoFeed | None = None
        self._last_source: tuple[FrameBroadcast, FrameSubscription] | None = None  # Of the last frame sent.
        self._note = ""
        self._recording: ViewerRecording | None = None
        self._refusals: deque[str] = deque(maxlen=MAX_REFUSALS)
        self._state_changed = asyncio.Event()
        self._sending = asyncio.Lock()

    async def serve(self) -> CloseSocket:
        jobs = self._close_at_expiry, self._send_states, self._follow_reservations, self._receive, self._perform_input
        try:
            async with asyncio.TaskGroup() as tasks:
                for job in (*jobs, self._keep_device_open if self._scope.whole_pod else self._follow_run):
                    tasks.create_task(job())
        except* CloseSocket as closings:
            closing = closings.exceptions[0]
        assert isinstance(closing, CloseSocket)
        return closing

    async def _close_at_expiry(self) -> NoReturn:
        await asyncio.sleep(self._scope.grant.seconds_left)
        raise CloseSocket(CLOSE_BAD_TOKEN, "The token has expired. Ask for a new link.")

    async def _follow_run(self) -> NoReturn:
        async for event in self._scope.pod.events(self._scope.grant.run_id):
            if isinstance(event.what, PhaseChanged):
                self._state_changed.set()
        raise CloseSocket(CLOSE_NORMAL, "The run that this link is for has ended.")

    async def _keep_device_open(self) -> NoReturn:
        """Open an idle pod's device so that there is something to show, and keep it until a caller wants it."""
        queue = self._scope.pod.queue
        may_open = True
        while True:
            kind = queue.current.kind if queue.current else None
            if kind == "visit":
                await self._visit()
            elif kind in ("run", "conversation", "lease"):
                may_open = False  # Opening it between a caller's runs would slow them.
            elif may_open and not queue.busy:  # Not at once, if the pod is still warming up.
                may_open = False
                await self._visit()
            await asyncio.sleep(POLL_SECONDS)

    async def _visit(self) -> None:
        try:
            await _finish_anyway(asyncio.create_task(self._scope.pod.manual_control.visit()))
        except TapproofError as error:
            self._refuse(error)

    async def _send(self, message: bytes | str, still_due: Callable[[], bool] = lambda: True) -> None:
        async with self._sending:
            with suppress(WebSocketDisconnect, RuntimeError):  # `_receive` hears of a hang-up too, and ends it all.
                if still_due():
                    await self._socket.send(
                        {"type": "websocket.send", "bytes" if isinstance(message, bytes) else "text": message}
                    )

    def _refuse(self, error: TapproofError) -> None:
        self._refusals.append(self._scope.masked(str(error)))
        self._state_changed.set()

    async def _send_states(self) -> NoReturn:
        sent = None
        sent_recording = None
        while True:
            self._state_changed.clear()
            state = self._scope.state() | {"note": self._note}
            if state != sent:
                sent = state
                await self._send(json.dumps(state))
            if self._recording and (recording := self._recording.message()) != sent_recording:
                sent_recording = recording
                await self._send(json.dumps(recording))
            while self._refusals:
                await self._send(json.dumps({"type": "refused", "message": self._refusals.popleft()}))
            await self._state_changed.wait()

    async def _follow_reservations(self) -> NoReturn:
        """Stream the screen of each reservation that the token covers."""
        while True:
            reservation = self._scope.reservation
            self._feed = self._feeds.feed_of(reservation) if reservation else None
            self._last_source = None
            self._note = ""
            if self._recording:
                self._recording.is_on = False
            self._input.clear()  # What was meant for one screen must not land on the next.
            async with asyncio.TaskGroup() as tasks:
                showing = tasks.create_task(self._show(self._feed)) if self._feed else None
                while self._scope.reservation is reservation:
                    self._state_changed.set()
                    await self._scope.pod.queue.changed().wait()
                if showing:
                    showing.cancel()

    async def _show(self, feed: VideoFeed) -> NoReturn:
        """Stream live frames until there is a secret that this viewer may not see, and blanked ones from then on."""
        async with asyncio.TaskGroup() as tasks:
            live = tasks.create_task(self._show_live(feed))
            while not self._scope.must_blank(feed.reservation):  # noqa: ASYNC110  `_relay` checks each frame.
                await asyncio.sleep(POLL_SECONDS)
            live.cancel()
        self._set_note(NO_PICTURE_NOTE if feed.reservation.shows_unknown_secret else BLANKED_NOTE)
        await self._relay(feed, feed.blanked, on_frame=lambda: self._set_note(BLANKED_NOTE))

    async def _show_live(self, feed: VideoFeed) -> NoReturn:
        if feed.h264 and self._wants_h264:
            if not self._feeds.scrcpy_failure:
                await self._show_h264(feed, feed.h264)
            self._set_note(f"This is JPEG, not H.264. {self._feeds.scrcpy_failure}")
        await self._show_jpeg(feed)

    async def _show_h264(self, feed: VideoFeed, h264: FrameBroadcast) -> None:
        """Stream H.264, and return if scrcpy fails. JPEG is sent until its first frame, which may need a download."""
        async with asyncio.TaskGroup() as tasks:
            meanwhile = None if h264.has_frames else tasks.create_task(self._show_jpeg(feed))
            try:
                await self._relay(feed, h264, on_frame=meanwhile.cancel if meanwhile else lambda: None)
            except TapproofError as error:
                self._feeds.record_scrcpy_failure(str(error))
            if meanwhile:
                meanwhile.cancel()

    async def _show_jpeg(self, feed: VideoFeed) -> NoReturn:
        note = self._note
        while True:
            try:
                await self._relay(feed, feed.jpeg, on_frame=lambda: self._set_note(note))
            except TapproofError as error:
                self._set_note(f"The picture has stopped. {self._scope.masked(str(error))}")
            await asyncio.sleep(RETRY_SECONDS)

    def _set_note(self, note: str) -> None:
        if note != self._note:
            self._note = note
            self._state_changed.set()

    async def _relay(self, feed: VideoFeed, broadcast: FrameBroadcast, on_frame: Callable[[], object]) -> NoReturn:
        def may_see() -> bool:
            blanked_if_needed = broadcast is feed.blanked or not self._scope.must_blank(feed.reservation)
            return self._scope.reservation is feed.reservation and blanked_if_needed

        async with broadcast.subscribe() as subscription:
            while True:
                frame = await subscription.next()
                on_frame()
                self._last_source = broadcast, subscription
                await self._send(frame.data, may_see)

    async def _receive(self) -> NoReturn:
        rate_limit = MessageRateLimit()
        while (event := await self._socket.receive())["type"] == "websocket.receive":
            if not rate_limit.allows():
                if rate_limit.dropped % MAX_BURST == 1:
                    self._refuse(
                        BadInput(f"More than {MAX_MESSAGES_PER_SECOND} messages a second came. Some were dropped.")
                    )
                await asyncio.sleep(0)  # A flood must leave the loop to others.
                continue
            try:
                self._accept(messages.parse_viewer_message(event.get("text")))
            except BadInput as error:
                self._refuse(error)
        await self._input.idle.wait()  # What was sent before a hang-up is still meant.
        raise CloseSocket(CLOSE_NORMAL)

    def _accept(self, message: messages.ViewerMessage) -> None:
        if isinstance(message, messages.KeyFrameMessage):
            if self._last_source and self._feed and self._last_source[0] is self._feed.h264:
                self._last_source[1].skip_to_key_frame()
        elif not self._scope.may_control:
            raise BadInput("This link lets you watch, but not touch.")
        else:
            self._input.put(message)

    async def _perform_input(self) -> NoReturn:
        while True:
            message = await self._input.take()
            try:
                await _finish_anyway(asyncio.create_task(self._perform(message)))
            except TapproofError as error:
                self._refuse(error)

    async def _perform(self, message: messages.ControlMessage) -> None:
        pod = self._scope.pod
        reservation = self._scope.reservation
        if isinstance(message, messages.OpenMessage):
            if not self._scope.whole_pod:
                raise BadInput("This link is for one run, and cannot open the device.")
            await pod.manual_control.visit()
        elif reservation is None or self._feed is None or reservation is not self._feed.reservation:
            raise BadInput("The device is not on show, so nothing was sent to it.")
        elif isinstance(message, messages.HandBackMessage):
            if reservation.record is None or reservation.record.current_phase != "awaiting_human":
                raise BadInput("The agent is not waiting for a person.")
            await pod.send(reservation.record.id, HandBack())
        elif isinstance(message, messages.RecordMessage):
            await self._record(message, reservation)
        else:
            action = messages.to_action(message, self._last_source[0].size if self._last_source else None)
            at_home = action == PressKey("home") and pod.settings.platform == "web"
            recorder = self._recording.recorder.perform if self._recording and self._recording.is_on else None
            # A browser's home is its start page.
            await pod.manual_control.perform(Launch() if at_home else action, recorder)

    async def _record(self, message: messages.RecordMessage, reservation: Reservation) -> None:
        if message.do == "start" and reservation.device:
            self._recording = ViewerRecording(reservation, await reservation.device.peek(), self._state_changed.set)
        elif self._recording is None:
            raise BadInput("Nothing is being recorded.")
        else:
            await self._recording.carry_out(message)
        self._state_changed.set()


async def _finish_anyway(work: asyncio.Task[object]) -> None:
    """Let the work finish even if the socket closes. A swipe that was cut short would leave a finger down."""
    work.add_done_callback(lambda _: work.cancelled() or work.exception())
    await asyncio.shield(work)
