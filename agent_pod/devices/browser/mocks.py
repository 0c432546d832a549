"""Answers, delays or fails the requests that a run's mocks match, and drops those that a filter picks."""

import asyncio
import base64
import json
import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial
from http import HTTPStatus
from typing import Literal
from urllib.parse import unquote, urlsplit

from agent_pod.devices.browser.cdp import CdpSession, Params
from agent_pod.devices.browser.context import BrowserContext
from agent_pod.devices.browser.frames import Target
from agent_pod.devices.browser.network import NetworkMonitor
from protocol.device import MockUsage, OutgoingRequest, RequestFilter
from protocol.mocks import Mock

# The only kinds of request that can write, or lead to another page.
_FILTERED = [{"resourceType": kind} for kind in ("Document", "XHR", "Fetch", "Ping")]
_FILTER_BINDING = "tapproofFilterMessage"  # No WebSocket message can be paused, so main_world/sockets.js asks.


def matches(mock: Mock, method: str, url: str) -> bool:
    """A pattern that begins with / is for the path on any host. The query counts only if the pattern has one."""
    parts = urlsplit(url)
    origin = "" if mock.url.startswith("/") else f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    query = f"?{parts.query}" if "?" in mock.url else ""
    pattern = re.sub(r"[\[?]", r"[\g<0>]", unquote(mock.url))  # Only * is special.
    return mock.method in (None, method) and fnmatchcase(unquote(origin + parts.path + query), pattern)


def _describe(mock: Mock) -> str:
    delay = [f"delayed {mock.delay:g} s"] if mock.delay else []
    outcome = ["failed"] if mock.fail else [f"answered {mock.status or 200}"] if mock.answers else []
    return " and ".join(delay + outcome)


def _request_header(paused: Params, name: str) -> str | None:
    return next((value for key, value in paused["request"]["headers"].items() if key.lower() == name), None)


def _response(paused: Params, status: int, headers: dict[str, str], body: str = "") -> Params:
    """A page of any origin may read it, unless the headers say otherwise."""
    if (origin := _request_header(paused, "origin")) and "access-control-allow-origin" not in headers:
        headers = {"access-control-allow-origin": origin, "access-control-allow-credentials": "true"} | headers
    return {
        "requestId": paused["requestId"],
        "responseCode": status,
        "responsePhrase": next((known.phrase for known in HTTPStatus if known == status), "Unknown"),
        "responseHeaders": [{"name": name, "value": value} for name, value in headers.items()],
        "body": base64.b64encode(body.encode(errors="replace")).decode(),
    }


def _answer(paused: Params, mock: Mock) -> Params:
    is_json = mock.json_body is not None
    body = json.dumps(mock.json_body) if is_json else mock.body or ""
    is_page = paused["resourceType"] == "Document"
    media_type = "application/json" if is_json else "text/html" if is_page else "text/plain"
    headers = {"content-type": f"{media_type}; charset=utf-8"}
    headers |= {name.lower(): value for name, value in mock.headers.items()}
    return _response(paused, mock.status or 200, headers, body)


def _outgoing(target: Target, paused: Params) -> OutgoingRequest:
    method, url = paused["request"]["method"], paused["request"]["url"]
    if paused["resourceType"] == "Document":
        is_top = target.kind == "page" and paused["frameId"] == target.id
        return OutgoingRequest(method, url, "page" if is_top else "frame")
    kind: Literal["beacon", "fetch"] = "beacon" if paused["resourceType"] == "Ping" else "fetch"
    return OutgoingRequest(method, url, kind, paused["request"].get("postData", ""))


def _empty_answer(paused: Params) -> Params:
    """A browser that is answered 204 stays on its page. A script is likely to expect JSON."""
    if paused["resourceType"] == "Document":
        return _response(paused, 204, {})
    return _response(paused, 200, {"content-type": "application/json"}, "{}")


class MockRouter:
    """Gives each request to the first mock that matches it and is not used up."""

    def __init__(self, network: NetworkMonitor) -> None:
        self._network = network
        self._mocks: Sequence[Mock] = ()
        self._taken: Counter[int] = Counter()  # By the mock's place in the list.
        self._delaying: list[Mock] = []
        self._routed: BrowserContext | None = None
        self._is_dropped: RequestFilter | None = None
        self._filtered: BrowserContext | None = None

    async def start(self, mocks: Sequence[Mock], context: BrowserContext) -> None:
        self._mocks = mocks
        self._taken = Counter()
        await self.attach(context)

    async def drop(self, is_dropped: RequestFilter | None, context: BrowserContext) -> None:
        self._is_dropped = is_dropped
        await self.attach(context)

    async def attach(self, context: BrowserContext) -> None:
        """Routing turns the browser's cache off, so a context is routed only once there are mocks."""
        if self._mocks and context is not self._routed:
            self._routed = context
            await context.configure(("Network.setCacheDisabled", {"cacheDisabled": True}), ("Fetch.enable", {}))
        if self._is_dropped and context is not self._filtered:
            self._filtered = context
            await context.configure(("Runtime.addBinding", {"name": _FILTER_BINDING}))
            if context is not self._routed:
                await context.configure(("Fetch.enable", {"patterns": _FILTERED}))

    def listen(self, target: Target) -> None:
        target.session.on("Fetch.requestPaused", partial(self._on_paused, target))
        target.session.on("Runtime.bindingCalled", partial(self._on_socket_message, target.session))

    def stop(self) -> MockUsage:
        """The route stays: removing it would send the requests that are held back to the real server."""
        unused = tuple(mock for place, mock in enumerate(self._mocks) if not self._taken[place])
        usage = MockUsage(unused, tuple(mock for mock in self._mocks if mock in self._delaying))
        self._mocks = ()
        return usage

    def _find(self, method: str, url: str) -> int | None:
        """The place of the mock that would take this request."""
        usable = (place for place, mock in enumerate(self._mocks) if self._taken[place] != mock.times)
        return next((place for place in usable if matches(self._mocks[place], method, url)), None)

    def _on_paused(self, target: Target, paused: Params) -> None:
        session = target.session
        if self._is_dropped and self._is_dropped(_outgoing(target, paused)):
            session.send("Fetch.fulfillRequest", _empty_answer(paused))
            return
        method, url = paused["request"]["method"], paused["request"]["url"]
        asked_method = _request_header(paused, "access-control-request-method") if method == "OPTIONS" else None
        place = None if "redirectedRequestId" in paused else self._find(asked_method or method, url)
        mock = None if place is None else self._mocks[place]
        if asked_method and mock and (mock.answers or mock.fail):  # A CORS preflight, for a server that is not asked.
            allowed = {"access-control-allow-methods": asked_method}
            allowed["access-control-allow-headers"] = _request_header(paused, "access-control-request-headers") or ""
            session.send("Fetch.fulfillRequest", _response(paused, 204, allowed))
        elif asked_method or place is None or mock is None:
            _release(session, paused, None)
        else:
            self._taken[place] += 1
            self._network.note_mocked(paused, _describe(mock), replaced=mock.answers or mock.fail)
            if mock.delay:
                self._delaying.append(mock)
                asyncio.get_running_loop().call_later(mock.delay, self._end_delay, session, paused, mock)
            else:
                _release(session, paused, mock)

    def _on_socket_message(self, session: CdpSession, event: Params) -> None:
        url, _, body = event["payload"].partition(" ")
        is_dropped = self._is_dropped and self._is_dropped(OutgoingRequest("SEND", url, "socket", body))
        question = json.dumps({"detail": "dropMessage" if is_dropped else "sendMessage"})
        expression = f"dispatchEvent(new CustomEvent('tapproof-question', {question}))"
        session.send("Runtime.evaluate", {"expression": expression, "contextId": event["executionContextId"]})

    def _end_delay(self, session: CdpSession, paused: Params, mock: Mock) -> None:
        self._delaying.remove(mock)
        _release(session, paused, mock)


def _release(session: CdpSession, paused: Params, mock: Mock | None) -> None:
    """Let a paused request go on, to the mock or else to its server. The page may have gone meanwhile."""
    if mock and mock.fail:
        session.send("Fetch.failRequest", {"requestId": paused["requestId"], "errorReason": "ConnectionFailed"})
    elif mock and mock.answers:
        session.send("Fetch.fulfillRequest", _answer(paused, mock))
    else:
        session.send("Fetch.continueRequest", {"requestId": paused["requestId"]})
