"""A script's `http`."""

import asyncio
from typing import Any

import httpx

from formats.http import check_header
from formats.urls import check_web_address
from protocol.errors import BadInput

TIMEOUT_SECONDS = 300
MAX_RESPONSE_BYTES = 10_000_000


def _content(options: dict[str, Any]) -> dict[str, Any]:
    form = options.get("multipartForm")
    if not isinstance(form, dict):
        body = options.get("body")
        return {"content": body.encode(errors="replace") if isinstance(body, str) else None}
    if any(isinstance(value, dict) for value in form.values()):
        raise BadInput("A script cannot read files, so a multipartForm cannot have a filePath.")
    return {"files": {name: (None, str(value)) for name, value in form.items()}}


def _headers(options: dict[str, Any]) -> dict[str, str]:
    given = options.get("headers")
    headers = {name: str(value).strip() for name, value in given.items()} if isinstance(given, dict) else {}
    for name, value in headers.items():
        check_header(name, value)
    return headers


async def answer_http_call(
    transport: httpx.AsyncBaseTransport | None, method: object, url: str, options: object
) -> dict[str, Any]:
    """Send the request. The answer has the `value` that the script gets, or an `error` that it may catch.

    An address that the policy forbids raises, and so ends the run.
    """
    options = options if isinstance(options, dict) else {}
    call = f"{method} {url.partition('?')[0]}"
    try:
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            httpx.AsyncClient(timeout=None, follow_redirects=True, transport=transport) as client,
            client.stream(str(method), check_web_address(url), headers=_headers(options), **_content(options)) as reply,
        ):
            body = bytearray()
            async for part in reply.aiter_bytes():
                body += part
                if len(body) > MAX_RESPONSE_BYTES:
                    return {"error": f"The answer to {call} is over {MAX_RESPONSE_BYTES:,} bytes"}
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, TimeoutError) as error:
        return {"error": f"{call} failed: {type(error).__name__}"}  # The error's own words may quote a header.
    text = body.decode(reply.encoding or "utf-8", errors="replace")
    headers = {name: ",".join(reply.headers.get_list(name)) for name in reply.headers}
    return {"value": {"ok": reply.is_success, "status": reply.status_code, "body": text, "headers": headers}}
