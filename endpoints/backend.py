"""The interface between the endpoints and the pod or gateway that serves them."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import httpx

from protocol.lease import LeaseProvider
from protocol.result import RunResult
from protocol.runner import Runner
from protocol.spec import Blob


@dataclass(frozen=True)
class Backend:
    """Everything that an endpoint needs from its server."""

    name: str
    runner: Runner
    leases: LeaseProvider
    # Fields of a run spec for a request that does not give them, such as a pod's platform and target.
    # If it has a `device`, even None, no request may name another. The runner adds the target to a new conversation.
    defaults: Mapping[str, Any]
    # Checks an APK and keeps it for the runs that name it.
    store_apk: Callable[[str, bytes], Awaitable[Blob]]
    # The self-contained HTML report.
    report: Callable[[RunResult], Awaitable[str]]
    # Where the report of the run with this id can be read.
    report_link: Callable[[str], str]
    # Raises `BadInput` for an address that may not be called, such as a webhook's.
    check_url: Callable[[str], Awaitable[None]]
    # Where a person can watch a run and take over, if anywhere. The link carries a token, so it is never logged.
    viewer_link: Callable[[str], str | None]
    # Makes the transport for webhooks. It checks each connection, in case a name now leads somewhere else.
    transport: Callable[[], httpx.AsyncBaseTransport]
    # Where callers reach the server, if it was told. Otherwise a request's own address serves.
    public_url: str | None = None
    # Whether A2A takes a gateway's orders, which skip `parse_run_request`.
    accepts_orders: bool = False
    # Makes the id of a conversation whose caller gave none.
    new_conversation_id: Callable[[], str] = lambda: str(uuid4())
