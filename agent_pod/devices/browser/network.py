"""Follows a browser context's requests, exceptions and console."""

import asyncio
import re
from collections import Counter, deque
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from http import HTTPStatus
from time import monotonic
from typing import Literal
from urllib.parse import urlsplit

from agent_pod.devices.browser.cdp import Params
from agent_pod.devices.browser.console import describe, read_exception, valid
from agent_pod.devices.browser.frames import Target
from protocol.device import BrowserLogEntry
from protocol.screen import Notice, PageState

_AWAITED = ("document", "fetch", "xhr", "script", "stylesheet")
# These may be slow or endless and yet harmless. Only those that a touch or key began at once are awaited, and briefly.
_MEDIA = ("image", "media")
MEDIA_START_SECONDS = 1
MEDIA_SECONDS = 1.5
PUSH_SECONDS = 1.5  # For the outcome of a write, if that is likely to come apart from its response.
STATUS_FAILURE = "net::ERR_HTTP_RESPONSE_CODE_FAILURE"  # An error status with no body.
MAX_LOG_LINES = 5000
MAX_LOG_ENTRIES = 500
MAX_WAITING_NOTICES = 500
MAX_REMEMBERED = 2000
POLL_REPEATS = 3  # A request that is made this often with no action in between is a poll.
OWN_REQUEST_SECONDS = 0.1  # What begins this soon after an action is the action's, even if a poll asks the same.
# An abort is how a page cancels its own request. The rest are what this browser refuses or lacks, and a phone has.
_NOT_THE_APP = re.compile(
    r"^(Abort|NotAllowed|NotSupported|NotReadable)Error:|Requested device not found|navigator\.(canS|s)hare"
)
_SEVERITIES: dict[str, Literal["warning", "error"]] = {"warning": "warning", "error": "error", "assert": "error"}
_CHANGING_NUMBER = re.compile(r"\d{6,}|0\.\d+")  # A time or a random number, added to get past a cache.


@dataclass(frozen=True, eq=False)
class Request:
    """A request that has begun. A redirect ends it, and begins another with the same id."""

    id: str
    method: str
    url: str
    resource_type: str = ""
    body: str = ""
    loads_tab: str | None = None  # The id of the tab, if this is for its top document.
    frame: str = ""
    sent_at: datetime = field(default_factory=lambda: datetime.now(UTC))


def _address(request: Request) -> str:
    """The method and URL, without the query or a password, where tokens live."""
    parts = urlsplit(request.url)
    return f"{request.method} {parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _origin(url: str) -> str:
    parts = urlsplit(url.removeprefix("blob:"))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _poll_key(request: Request) -> tuple[str, str, int]:
    return request.method, _CHANGING_NUMBER.sub("", request.url), hash(request.body)


class NetworkMonitor:
    """Knows which requests the last action still waits for, and which errors are the app's own."""

    def __init__(self) -> None:
        self.notices: list[Notice] = []
        self.log: deque[str] = deque(maxlen=MAX_LOG_LINES)
        self._entries: deque[BrowserLogEntry] = deque(maxlen=MAX_LOG_ENTRIES)
        self._unanswered: dict[str, Request] = {}
        self.page_error: Notice | None = None  # How the last page to be loaded failed, if it did.
        self.page_status = 0  # 0 if its server did not answer.
        self._console_errors: deque[str] = deque(maxlen=MAX_REMEMBERED)
        self._requests: deque[tuple[str, str]] = deque(maxlen=MAX_REMEMBERED)
        self._not_found: deque[tuple[str, str]] = deque(maxlen=MAX_REMEMBERED)
        self._downloads: list[str] = []
        self.page_failure = ""  # The network's error, if its server did not answer.
        self.loaded = 0  # How many images and fonts have come. They change the picture, and not the DOM.
        self.origins: dict[str, None] = {}  # Of all documents that were shown, in order.
        self._mocked: deque[str] = deque(maxlen=MAX_REMEMBERED)  # Ids. Their answers and failures are not the app's.
        self._mocked_urls: deque[str] = deque(maxlen=MAX_REMEMBERED)
        self._by_id: dict[str, Request] = {}
        self._open: set[Request] = set()
        self._awaited: set[Request] = set()
        self._after_input: set[Request] = set()
        self._long_polls: set[str] = set()
        self._polls: set[tuple[str, str, int]] = set()
        self._repeats: Counter[tuple[str, str, int]] = Counter()
        self._own_origins: set[str] = set()
        self._errors_of_load: set[str] = set()
        self._page_url = ""
        self._is_loading = True
        self._acted_at = 0.0
        self._media_until = 0.0
        self._push_until = 0.0
        self._quiet = asyncio.Event()
        self._quiet.set()

    def listen(self, target: Target) -> None:
        session = target.session
        session.on("Network.requestWillBeSent", partial(self._on_request, target))
        session.on("Network.responseReceived", self._on_response)
        session.on("Network.loadingFinished", self._on_finished)
        session.on("Network.loadingFailed", self._on_failure)
        session.on("Network.eventSourceMessageReceived", self._on_push)
        session.on("Network.webSocketFrameReceived", self._on_push)
        session.on("Page.frameNavigated", self._on_document)
        session.on("Page.frameDetached", self._on_frame_gone)
        if target.kind != "service_worker":
            session.on("Runtime.exceptionThrown", self._on_exception)
            session.on("Runtime.consoleAPICalled", partial(self._on_console, target))
            session.on("Log.entryAdded", self._on_log_entry)

    def page_state(self, title: str) -> PageState:
        errors, requests, downloads = tuple(self._console_errors), tuple(self._requests), tuple(self._downloads)
        return PageState(title, errors, requests, downloads, not_found=frozenset(self._not_found))

    def log_entries(self) -> tuple[BrowserLogEntry, ...]:
        unanswered = (
            BrowserLogEntry(
                kind="request",
                time=request.sent_at,
                text=f"{_address(request)} has not been answered",
                severity="warning",
            )
            for request in self._unanswered.values()
            if request in self._open and request.resource_type in _AWAITED
        )
        return tuple(sorted((*self._entries, *unanswered), key=lambda entry: entry.time))

    def _log_request(self, request: Request, outcome: str, went_wrong: bool) -> None:
        """Images and fonts are left out, unless they fail."""
        self._unanswered.pop(request.id, None)
        if went_wrong or request.resource_type in _AWAITED:
            self._entries.append(
                BrowserLogEntry(
                    kind="request",
                    time=request.sent_at,
                    text=valid(f"{_address(request)} {outcome}{' (a mock)' if request.id in self._mocked else ''}"),
                    severity="error" if went_wrong else "info",
                    duration_ms=(datetime.now(UTC) - request.sent_at) // timedelta(milliseconds=1),
                )
            )

    def add_own_origin(self, url: str) -> None:
        """The run opened this address itself, so what comes from its origin is the app's."""
        self._own_origins.add(_origin(url))

    def note_mocked(self, paused: Params, outcome: str, *, replaced: bool) -> None:
        request = Request(paused.get("networkId", ""), paused["request"]["method"], paused["request"]["url"])
        self._add(Notice("device", f"{_address(request)} was {outcome} by a mock"))
        if replaced:
            self._mocked.append(request.id)
            self._mocked_urls.append(request.url)

    def note_download(self, event: Params) -> None:
        self._downloads.append(valid(event["suggestedFilename"]))

    def forget_console_errors(self) -> None:
        self._console_errors.clear()

    def mark_action(self, *, loads: bool) -> None:
        """Begin to follow an action. Errors while a step `loads` a page are only findings."""
        self._is_loading = loads
        self._acted_at = monotonic()
        self._media_until = 0 if loads else self._acted_at + MEDIA_START_SECONDS
        self._repeats.clear()
        self._requests.clear()
        self._not_found.clear()
        self._downloads.clear()
        # What is open now is not an answer to this action. If it is asked for again, it is a long poll.
        self._long_polls = {_address(r) for r in self._open if r.method == "GET" and r.resource_type != "document"}
        self._awaited = {request for request in self._awaited if request.method != "GET"}
        self._on_end(None)

    @property
    def busy(self) -> str:
        return next((f"{_address(request)} has not been answered" for request in self._awaited), "")

    @property
    def awaits_push(self) -> str:
        return "the server has yet to send the outcome of a write" if monotonic() < self._push_until else ""

    async def quiet(self, seconds: float) -> None:
        """Wait at most this long for the action's requests to be answered."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._quiet.wait()

    def take_notices(self) -> tuple[Notice, ...]:
        notices = tuple(self.notices)
        self.notices = []
        return notices

    def forget_requests(self, closed_tab: str = "") -> None:
        """A page that is left never reports the end of its requests."""
        self._open = {r for r in self._open if r.loads_tab and r.loads_tab != closed_tab}
        self._by_id = {request.id: request for request in self._open}
        self._unanswered = dict(self._unanswered.items() & self._by_id.items())
        self._awaited &= self._open
        self._after_input &= self._open
        self._on_end(None)

    def _add(self, notice: Notice) -> None:
        if len(self.notices) < MAX_WAITING_NOTICES or (notice.blames_app and notice not in self.notices[-10:]):
            self.notices.append(notice)

    def _on_request(self, target: Target, event: Params) -> None:
        sent = event["request"]
        kind = event.get("type", "Other").lower()
        if sent["url"].startswith("data:") or sent["url"].endswith("/favicon.ico"):
            return
        if event["initiator"]["type"] == "preflight":
            return
        is_top = target.kind == "page" and event.get("frameId") == target.id
        loads_tab = target.id if kind == "document" and is_top else None
        body = sent.get("postData", "")
        request = Request(
            event["requestId"], sent["method"], sent["url"], kind, body, loads_tab, event.get("frameId", "")
        )
        redirected = self._by_id.get(request.id)
        if redirected and "redirectResponse" in event:
            self._log_request(redirected, f"was answered {event['redirectResponse']['status']}", went_wrong=False)
        self._by_id[request.id] = self._unanswered[request.id] = request
        self._open.add(request)
        self._requests.append((request.method, request.url))
        if not self._is_loading:
            self._after_input.add(request)
        is_new_media = kind in _MEDIA and monotonic() < self._media_until
        if is_new_media or (kind in _AWAITED and not self._is_poll(request)):
            self._awaited.add(request)
            self._quiet.clear()
        if is_new_media:
            asyncio.get_running_loop().call_later(MEDIA_SECONDS, self._stop_awaiting, request)
        self._on_end(redirected)

    def _is_poll(self, request: Request) -> bool:
        if request.resource_type not in ("fetch", "xhr"):
            return False
        key = _poll_key(request)
        if monotonic() - self._acted_at < OWN_REQUEST_SECONDS:
            return False
        self._repeats[key] += 1
        if self._repeats[key] >= POLL_REPEATS:
            self._polls.add(key)
        return key in self._polls or (request.method == "GET" and _address(request) in self._long_polls)

    def _on_end(self, request: Request | None) -> None:
        self._open -= {request}
        self._after_input -= {request}
        self._stop_awaiting(request)

    def _stop_awaiting(self, request: Request | None) -> None:
        self._awaited -= {request}
        if not self._awaited:
            self._quiet.set()

    def _on_finished(self, event: Params) -> None:
        request = self._by_id.pop(event["requestId"], None)
        self.loaded += request is not None and request.resource_type in ("image", "font")
        self._on_end(request)

    def _on_failure(self, event: Params) -> None:
        request = self._by_id.pop(event["requestId"], None)
        self._on_end(request)
        failure = event["errorText"] or event.get("blockedReason", "")
        self._unanswered.pop(event["requestId"], None)
        # The page itself aborts requests, by leaving or by asking again. An error status is reported by its response.
        if request is None or failure in ("net::ERR_ABORTED", STATUS_FAILURE):
            return
        notice = Notice("request_failed", f"{_address(request)} failed: {failure}")
        self._log_request(request, f"failed: {failure}", went_wrong=True)
        if request.id not in self._mocked:
            self._add(notice)
        if request.loads_tab:
            self.page_error = notice
            self.page_failure = failure
            self.page_status = 0

    def _on_response(self, event: Params) -> None:
        if (request := self._by_id.get(event["requestId"])) is None:
            return
        status = event["response"]["status"]
        self._log_request(request, f"was answered {status}", went_wrong=status >= 400)
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            self._not_found.append((request.method, request.url))
        notice = None
        if status >= 400 and request.id not in self._mocked:
            own = request in self._after_input and _origin(request.url) in self._own_origins
            text = f"{_address(request)} was answered {status}"
            notice = Notice("request_failed", text, blames_app=own and status >= 500)
            self._add(notice)
        if request.loads_tab:
            self.page_error = notice
            self.page_failure = ""
            self.page_status = status
        if request.method != "GET" and request in self._awaited and _origin(request.url) in self._own_origins:
            has_stream = any(other.resource_type == "eventsource" for other in self._open)
            if status == HTTPStatus.ACCEPTED or has_stream:
                self._push_until = monotonic() + PUSH_SECONDS
        # A stream stays open for good, and the end of a body that the page never reads is not reported.
        if request.resource_type in ("fetch", "xhr", "media"):
            self._on_end(request)

    def _on_push(self, _: Params) -> None:
        self._push_until = 0

    def _on_document(self, event: Params) -> None:
        frame = event["frame"]
        if frame["url"].startswith("http"):
            self.origins[_origin(frame["url"])] = None
        if "parentId" not in frame:
            self._page_url = frame["url"]
            self._media_until = self._push_until = 0  # A new page's images and streams are not the action's work.

    def _on_frame_gone(self, event: Params) -> None:
        """A frame that is removed may never report the end of its requests. One that is swapped goes on elsewhere."""
        if event["reason"] == "remove":
            for request in [request for request in self._open if request.frame == event["frameId"]]:
                self._on_end(request)

    def _on_exception(self, event: Params) -> None:
        thrown = read_exception(event["exceptionDetails"])
        if self._is_loading:
            self._errors_of_load.add(thrown.text)
        # A script with no address, such as one that `eval` made, is its page's.
        url = thrown.url if thrown.url.startswith(("http", "blob:")) else self._page_url
        # One that the page already threw as it loaded, as a broken timer does again and again, is not the action's.
        is_new = thrown.text not in self._errors_of_load
        blames_app = is_new and not _NOT_THE_APP.search(thrown.text) and _origin(url) in self._own_origins
        self._console_errors.append(thrown.text)
        self._entries.append(
            BrowserLogEntry(kind="console", time=datetime.now(UTC), text=thrown.text, severity="error")
        )
        self._add(Notice("exception", thrown.text, thrown.stack, blames_app))

    def _on_console(self, target: Target, event: Params) -> None:
        self._add_line(event["type"], " ".join(map(describe, event["args"])))
        if any("objectId" in value for value in event["args"]):  # The browser would keep them for us.
            target.session.send("Runtime.releaseObjectGroup", {"objectGroup": "console"})

    def _on_log_entry(self, event: Params) -> None:
        """A message of the browser's own. A worker's comes through its own session too."""
        entry = event["entry"]
        url = entry.get("url", "")
        if entry["source"] == "worker" or url.endswith("/favicon.ico"):
            return
        about_a_mock = entry["text"].startswith("Failed to load resource") and url in self._mocked_urls
        self._add_line(entry["level"], entry["text"], counts=not about_a_mock)

    def _add_line(self, level: str, text: str, counts: bool = True) -> None:
        now = datetime.now(UTC)
        self.log.append(valid(f"{now.isoformat(timespec='milliseconds')} {level}: {text}"))
        severity = _SEVERITIES.get(level, "info")
        self._entries.append(BrowserLogEntry(kind="console", time=now, text=valid(text), severity=severity))
        if counts and level in ("error", "assert"):
            self._console_errors.append(valid(text))
