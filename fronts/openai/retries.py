"""Tells the SDK's automatic retry from a second request that a user means.

The SDKs send no idempotency key. A retry differs from its first attempt only in `x-stainless-retry-count`.
"""

import hashlib
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from time import monotonic
from uuid import uuid4

from fronts.openai.errors import Refusal

MOST_REMEMBERED = 10_000
REMEMBERED_SECONDS = 3600
BACKOFF_SECONDS = 10  # The SDKs wait 8 at most, unless Retry-After says more.
FRESH_SECONDS = 30


@dataclass
class Call:
    """One call by a user, however many attempts the SDK makes at it."""

    digest: str
    key: str = field(default_factory=lambda: uuid4().hex)
    retries: int = 0
    connected: int = 0
    left_at: float = 0
    retry_due: float = 0  # Until then a retry is expected.
    answered: bool = False
    run_id: str | None = None


class Calls:
    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self._clock = clock
        self._calls: deque[Call] = deque(maxlen=MOST_REMEMBERED)

    def arrive(self, headers: Mapping[str, str], body: bytes) -> Call:
        """Each arrival must be followed by a `leave`."""
        given = headers.get("idempotency-key", "")
        # With the caller's key in it, the digest is one caller's alone, and no clue to a secret in the body.
        digest = hashlib.sha256(f"{headers.get('authorization')}\n{given}\n".encode() + body).hexdigest()
        count = headers.get("x-stainless-retry-count", "")
        retries = int(count[:9]) if count.isdecimal() else 0
        if given:
            call = next((call for call in self._calls if call.digest == digest), None)
        else:
            call = self._retried(digest, retries) if retries else None
        if call is None:
            self._calls.append(call := Call(digest, digest) if given else Call(digest))
        call.retries, call.connected = retries, call.connected + 1
        return call

    def leave(self, call: Call, *, answered: bool = False, retry_after: float = 0) -> None:
        call.connected, call.left_at = call.connected - 1, self._clock()
        call.answered |= answered
        call.retry_due = 0 if answered else call.left_at + retry_after + BACKOFF_SECONDS

    def _retried(self, digest: str, retries: int) -> Call | None:
        now = self._clock()

        def quiet(call: Call) -> float:
            return 0 if call.connected else now - call.left_at

        def likelihood(call: Call) -> tuple[bool, bool, float]:
            return not call.connected and now < call.retry_due, call.retries < retries, -quiet(call)

        alike = (call for call in self._calls if call.digest == digest and quiet(call) < REMEMBERED_SECONDS)
        call = max(alike, key=likelihood, default=None)
        if call and call.answered and quiet(call) > FRESH_SECONDS:
            # Either that answer was lost, or the first attempt of a new call was. An old pass must not answer for it.
            raise Refusal(
                f"This retry may belong to run {call.run_id}, which has been answered, so nothing was run.",
                "Send the request again for a new run.",
                status=409,
                code="ambiguous_retry",
            )
        return call
