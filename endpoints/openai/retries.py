"""Tells an SDK's automatic retry apart from a deliberate second request.

The SDKs send no idempotency key. A retry differs from its first attempt only in `x-stainless-retry-count`.
"""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from time import monotonic
from typing import Protocol, Self
from uuid import uuid4

from endpoints.openai.errors import OpenAIRequestError

MAX_REMEMBERED_CALLS = 10_000
REMEMBERED_SECONDS = 3600
BACKOFF_SECONDS = 10  # The SDKs wait 8 at most, unless Retry-After says more.


@dataclass
class ChatCall:
    """One call by a user, however many attempts the SDK makes at it."""

    digest: str
    key: str = field(default_factory=lambda: uuid4().hex)
    retries: int = 0
    connected: int = 0
    left_at: float = 0
    retry_due: float = 0  # Until then a retry is expected.
    run_id: str | None = None
    joinable: bool = False  # Its run outlives the server that took it, and has no verdict yet.

    @property
    def run_key(self) -> str:
        return f"openai-{self.key}"

    def arrive(self, retries: int) -> None:
        self.retries, self.connected = retries, self.connected + 1

    def leave(self, now: float, answered: bool, retry_after: float) -> None:
        self.connected = self.connected - 1
        self.left_at = now
        self.retry_due = 0 if answered else now + retry_after + BACKOFF_SECONDS


@dataclass(frozen=True)
class ChatAttempt:
    """One HTTP request: a call's first attempt, or a retry."""

    digest: str
    keyed: bool  # It has an Idempotency-Key.
    retries: int

    @classmethod
    def read(cls, headers: Mapping[str, str], body: bytes) -> Self:
        given = headers.get("idempotency-key", "")
        # With the caller's key in it, the digest is one caller's alone, and no clue to a secret in the body.
        digest = hashlib.sha256(f"{headers.get('authorization')}\n{given}\n".encode() + body).hexdigest()
        count = headers.get("x-stainless-retry-count", "")
        return cls(digest, bool(given), int(count[:9]) if count.isdecimal() else 0)

    def new_call(self) -> ChatCall:
        return ChatCall(self.digest, self.digest) if self.keyed else ChatCall(self.digest)

    def find_call(self, calls: Iterable[ChatCall], now: float) -> ChatCall | None:
        """Return the earlier call that this attempt belongs to, or None if it begins a new one."""
        alike = (call for call in calls if call.digest == self.digest)
        if self.keyed:
            return next(alike, None)
        return _retried(alike, self.retries, now) if self.retries else None


def ambiguous_retry(run_id: str) -> OpenAIRequestError:
    return OpenAIRequestError(
        f"This retry may belong to run {run_id} or to a new request, so nothing was run.",
        "Send the request again for a new run. With an Idempotency-Key, a retry gets its run's verdict.",
        status=409,
        code="ambiguous_retry",
    )


def _retried(alike: Iterable[ChatCall], retries: int, now: float) -> ChatCall | None:
    def quiet(call: ChatCall) -> float:
        return 0 if call.connected else now - call.left_at

    def likelihood(call: ChatCall) -> tuple[bool, bool, float]:
        return not call.connected and now < call.retry_due, call.retries < retries, -quiet(call)

    call = max((call for call in alike if quiet(call) < REMEMBERED_SECONDS), key=likelihood, default=None)
    if call and call.run_id and not call.joinable:
        # Either its answer was lost, or the first attempt of a new call was. An old pass must not answer for that.
        raise ambiguous_retry(call.run_id)
    return call


class CallLog(Protocol):
    """Remembers recent calls: in a pod's memory, or in a gateway's database."""

    persistent: bool  # It outlives the process, so a retry is known whatever broke the answer off.

    async def arrive(self, headers: Mapping[str, str], body: bytes) -> ChatCall:
        """Record an attempt and return its call. Each `arrive` must be followed by a `leave`."""

    async def leave(self, call: ChatCall, *, answered: bool = False, retry_after: float = 0) -> None:
        """Record that an attempt has ended. Afterwards `call.connected` counts those that are still open."""


class MemoryCallLog:
    """A `CallLog` within one process."""

    persistent = False

    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self._clock = clock
        self._calls: deque[ChatCall] = deque(maxlen=MAX_REMEMBERED_CALLS)

    async def arrive(self, headers: Mapping[str, str], body: bytes) -> ChatCall:
        attempt = ChatAttempt.read(headers, body)
        if (call := attempt.find_call(self._calls, self._clock())) is None:
            self._calls.append(call := attempt.new_call())
        call.arrive(attempt.retries)
        return call

    async def leave(self, call: ChatCall, *, answered: bool = False, retry_after: float = 0) -> None:
        call.leave(self._clock(), answered, retry_after)
