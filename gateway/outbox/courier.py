"""One try at a delivery. Nothing that it says holds the address's path, or what the endpoint answered."""

import asyncio
import re
import time
from dataclasses import dataclass
from functools import cached_property

import httpx

from fronts.outbound import GuardedTransport
from gateway.outbox.deliveries import Parcel
from gateway.outbox.signing import signed_headers
from protocol.policy import Forbidden, Policy

ANSWER_SECONDS = 15


@dataclass(frozen=True)
class Outcome:
    text: str
    delivered: bool = False
    hopeless: bool = False
    retry_after: int = 0


def _request(parcel: Parcel, secret: str) -> httpx.Request:
    signature = signed_headers(parcel.signed_as, int(time.time()), parcel.body, secret) if parcel.signed_as else {}
    request = httpx.Request("POST", parcel.url, content=parcel.body, headers=parcel.headers | signature)
    request.headers.setdefault("User-Agent", "Tapproof")
    if request.url.userinfo and "authorization" not in request.headers:
        return next(httpx.BasicAuth(request.url.username, request.url.password).auth_flow(request))
    return request


class Courier:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    @cached_property
    def _transport(self) -> GuardedTransport:
        """Used bare: a client would log each address, and keep one endpoint's cookies for the next caller."""
        return GuardedTransport(self._policy)

    async def carry(self, parcel: Parcel, secret: str) -> Outcome:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                response = await self._transport.handle_async_request(_request(parcel, secret))
                await response.aclose()
        except Forbidden as error:
            return Outcome(str(error), hopeless=True)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, ValueError):
            return Outcome("The address or a header cannot be sent.", hopeless=True)
        except TimeoutError:
            return Outcome(f"The endpoint did not answer in {ANSWER_SECONDS} s.")
        except httpx.ConnectError:
            return Outcome("Could not connect. Check the host, the port and the certificate.")
        except httpx.HTTPError:
            return Outcome("The endpoint broke off, or did not answer in HTTP.")
        status, pause = response.status_code, re.fullmatch("[0-9]{1,9}", response.headers.get("retry-after", ""))
        text = f"The endpoint answered {status}." + (" Redirects are not followed." if response.is_redirect else "")
        return Outcome(text, response.is_success, hopeless=status == 410, retry_after=int(pause[0]) if pause else 0)
