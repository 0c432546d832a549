"""Sends requests to one pod, and turns its error responses back into our errors."""

import math
from collections.abc import AsyncIterable, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import TypeVar, cast, get_args

import httpx
from pydantic import ValidationError

from formats.http import retry_after_seconds
from protocol.claim import CLAIM_HEADER, CLAIM_LOST, ClaimLost, PodClaim
from protocol.data import Data
from protocol.errors import AppFault, BadInput, Busy, Cause, DeviceError, LeaseExpired, TapproofError

CONNECT_TIMEOUT_SECONDS = 5
RESPONSE_TIMEOUT_SECONDS = 30
_APP_FAULTS = ("check_failed", "target_missing", "input_rejected", "load_failed", "blocked", "crash", "anr")

D = TypeVar("D", bound=Data)
Body = Data | bytes | AsyncIterable[bytes] | None


class PodUnreachable(DeviceError):
    """The pod gave no usable answer: a timeout, a broken stream or a server error. A retry may work."""


class KeyRefused(DeviceError):
    """The pod has another API key."""


class NotOnPod(BadInput):
    """The pod has no such run, file or lease."""


def parse_response(model: type[D], content: bytes) -> D:
    try:
        return model.model_validate_json(content)
    except ValidationError:
        raise PodUnreachable("The pod's answer cannot be read.") from None


def _why_unreachable(error: httpx.RequestError) -> str:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted"
    if isinstance(error, httpx.TimeoutException):
        return "it took too long"
    return "no connection could be made" if isinstance(error, httpx.ConnectError) else "the connection broke"


def _error_from(response: httpx.Response) -> TapproofError:
    status = response.status_code
    code = ""
    message = f"The pod answered with HTTP {response.status_code}."
    try:
        error = response.json()["error"]
        code = str(error["code"])
        message = str(error["message"])
    except (ValueError, LookupError, TypeError):  # It may be a proxy's page.
        if status != 429:
            return PodUnreachable(message)
    if status == 429:
        wait = math.ceil(retry_after_seconds(response.headers) or 1)
        return Busy(message.removesuffix(f" Try again in {wait} s."), wait)
    if code == CLAIM_LOST:
        return ClaimLost(message)
    if status >= 500:
        if code not in get_args(Cause):
            return PodUnreachable(message)
        return (AppFault if code in _APP_FAULTS else DeviceError)(message, cause=cast(Cause, code))
    return {401: KeyRefused, 404: NotOnPod, 410: LeaseExpired}.get(status, BadInput)(message)


class PodConnection:
    """One pod's address, with the API key and the claim that each request carries."""

    def __init__(self, http: httpx.AsyncClient, url: str, key: str, claim: PodClaim | None) -> None:
        self._http = http
        self._url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self._headers |= {CLAIM_HEADER: claim.header} if claim else {}

    @asynccontextmanager
    async def stream(
        self,
        method: str,
        path: str,
        body: Body = None,
        *,
        seconds: float = RESPONSE_TIMEOUT_SECONDS,
        headers: Mapping[str, str] | None = None,
    ) -> AsyncIterator[httpx.Response]:
        """Open a response for streaming. `seconds` is the longest wait for the next byte."""
        try:
            async with self._http.stream(
                method,
                self._url + path,
                content=body.model_dump_json() if isinstance(body, Data) else body,
                headers={**self._headers, **(headers or {})},
                timeout=httpx.Timeout(seconds, connect=min(seconds, CONNECT_TIMEOUT_SECONDS)),
            ) as response:
                if not response.is_success and (method, response.status_code) != ("HEAD", 404):
                    await response.aread()
                    raise _error_from(response)
                yield response
        except httpx.RequestError as error:
            raise PodUnreachable(f"The pod does not answer: {_why_unreachable(error)}.") from None

    async def request(
        self,
        method: str,
        path: str,
        body: Body = None,
        *,
        seconds: float = RESPONSE_TIMEOUT_SECONDS,
        headers: Mapping[str, str] | None = None,
    ) -> bytes:
        async with self.stream(method, path, body, seconds=seconds, headers=headers) as response:
            return await response.aread()
