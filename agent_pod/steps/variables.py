"""Steps that give a variable its value: from the screen, an HTTP call, a TOTP secret, or at random."""

import asyncio
import random
import string
import time
from collections.abc import Awaitable, Callable

import regex

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.trace import StepTrace
from agent_pod.steps import messages
from agent_pod.steps.actionability import wait_for_actionable
from agent_pod.steps.locator import locate
from agent_pod.steps.maestro import copy_text
from formats.http import check_header
from formats.json_path import json_path_value
from formats.maestro.scope import COPIED
from formats.text import one_line
from formats.urls import check_web_address
from formats.valid_text import valid_text
from formats.variables import check_total_length, fill, fill_all, fill_url
from protocol.errors import AppFault, BadInput, TapproofError, Undecided
from protocol.journey import (
    Expression,
    FromModel,
    FromScreen,
    HttpRequest,
    LiteralValue,
    SetVariable,
    TotpCode,
    UniqueValue,
)
from protocol.result import Evidence
from protocol.screen import Element

POLL_SECONDS = 0.25
MAX_RESPONSE_LENGTH = 10_000_000
PATTERN_SECONDS = 2
# A code that is about to expire would be refused by the time it is typed.
TOTP_MARGIN_SECONDS = 4

TextExtractor = Callable[[str, StepTrace, float], Awaitable[str]]


class HttpFailed(TapproofError):
    """An HTTP step did not succeed. It is the test's own set-up, so the app is not blamed."""

    def __init__(self, message: str) -> None:
        super().__init__(message, cause="http_failed")


def _extract(text: str, pattern: str | None) -> str | None:
    if pattern is None:
        return text
    try:
        found = regex.search(pattern, text, timeout=PATTERN_SECONDS)
    except TimeoutError:
        raise BadInput(f"The pattern /{pattern}/ takes too long to match.", "Make it simpler.") from None
    return found[1 if found.re.groups else 0] if found else None


async def _send_once(session: DeviceSession, request: HttpRequest, timeout: float) -> tuple[int, str]:
    import httpx

    transport = session.new_transport()
    try:
        async with (
            asyncio.timeout(max(timeout, 10)),
            httpx.AsyncClient(timeout=None, follow_redirects=True, transport=transport) as client,
            client.stream(
                request.method, request.url, headers=request.headers, json=request.json_body, content=request.body
            ) as response,
        ):
            body = ""
            async for part in response.aiter_text():
                if len(body := body + part) > MAX_RESPONSE_LENGTH:
                    raise HttpFailed(f"The answer is longer than {MAX_RESPONSE_LENGTH:,} characters.")
            return response.status_code, body
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, TimeoutError) as error:
        # The error's own words may quote a header.
        match error:
            case TimeoutError():
                why = "it took too long"
            case httpx.ConnectError():
                why = "no connection could be made"
            case httpx.InvalidURL() | httpx.LocalProtocolError() | httpx.UnsupportedProtocol() | UnicodeError():
                why = "its address or one of its headers cannot be sent"
            case _:
                why = "no complete answer came"
        raise HttpFailed(f"{request.method} {request.url.partition('?')[0]} failed: {why}.") from None


async def send_request(
    session: DeviceSession, request: HttpRequest, pattern: str | None, trace: StepTrace, timeout: float
) -> str:
    """Make an HTTP call, and return the value picked from its answer. Only a GET is safe to repeat."""
    url = check_web_address(fill_url(request.url, session.variables))
    request = fill_all(request, session.variables).model_copy(update={"url": url})
    for name, header in request.headers.items():
        check_header(name, header)
    deadline = session.now() + timeout
    while True:
        status, body = await _send_once(session, request, timeout)
        picked = json_path_value(body, request.path) if request.path else body
        if not (status == request.status if request.status else 200 <= status < 300):
            problem = f"was answered {status}"
        elif picked is None:
            problem = f"has nothing at {request.path}"
        elif (value := _extract(picked, pattern)) is None:
            problem = f"has nothing that matches /{pattern}/"
        else:
            trace.message = f"Answered {status}."
            return valid_text(value)
        if request.method != "GET" or session.now() >= deadline:
            raise HttpFailed(f"{request.method} {url.partition('?')[0]} {problem}.")
        await asyncio.sleep(POLL_SECONDS)


def _text_of(element: Element) -> str:
    return "" if element.password else element.text if element.value is None else element.value


async def _from_screen(
    session: DeviceSession, step: SetVariable, source: FromScreen, trace: StepTrace, timeout: float
) -> str:
    pattern = step.pattern
    target = source.target and fill_all(source.target, session.variables)
    if target and target.selector:
        return await copy_text(session, target, trace, timeout)
    if target:
        await wait_for_actionable(session, target, trace, timeout, touch=False)
    async for screen in session.poll(timeout):
        trace.screen = screen
        candidates = [e for e in locate(target, screen) if e.sight == "visible"] if target else screen.visible
        found = {value: element for element in candidates if (value := _extract(_text_of(element), pattern))}
        if len(found) == 1 and not screen.busy:
            break
    if len(found) > 1:
        for value in found if step.secret else ():  # Any of them may be it.
            session.redact.add_secret(step.name, value)
        listed = messages.list_elements(session, list(found.values()), screen)
        raise Undecided(f"Several things fit: {listed}.", "Narrow the pattern.", cause="ambiguous_target")
    for value, element in found.items():
        trace.evidence = (Evidence(text=element.role, bounds=element.bounds),)
        return value
    wanted = f"text that matches /{pattern}/" if pattern else "some text"
    raise AppFault(f"Expected {wanted} in {target or 'the screen'}, but found none.", cause="target_missing")


def _unique(source: UniqueValue) -> str:
    generator = random.SystemRandom()

    def letters(count: int) -> str:
        return "".join(generator.choices(string.ascii_lowercase, k=count))

    match source.form:
        case "number":
            return str(generator.randrange(10 ** (source.length - 1), 10**source.length))
        case "email":
            return f"test-{letters(source.length)}@example.com"
        case "name":
            return f"{letters(5)} {letters(source.length)}".title()
    return letters(source.length)


async def _totp(secret: str) -> str:
    from agent_pod.steps.totp import read_totp

    totp = read_totp(secret)
    seconds_left = totp.interval - time.time() % totp.interval
    if seconds_left < TOTP_MARGIN_SECONDS:
        await asyncio.sleep(seconds_left)
    return totp.now()


async def _evaluated(session: DeviceSession, expression: Expression, pattern: str | None) -> str:
    value = await session.scripts.evaluate(expression.source)
    if value is None or value == "NaN":
        remedy = "Check its names. It sees the variables under env: and secrets:, those of -e, and those that were set."
        raise BadInput(f"The expression is {value or 'undefined'}.", remedy)
    return _extract(value, pattern) or ""


async def set_variable(
    session: DeviceSession, step: SetVariable, trace: StepTrace, timeout: float, extract_text: TextExtractor
) -> None:
    match source := step.source:
        case HttpRequest():
            value = await send_request(session, source, step.pattern, trace, timeout)
        case FromScreen():
            value = await _from_screen(session, step, source, trace, timeout)
        case TotpCode():
            value = await _totp(fill(source.secret, session.variables))
        case UniqueValue():
            value = _unique(source)
        case LiteralValue():
            value = _extract(fill(source.text, session.variables), step.pattern) or ""
        case FromModel():
            value = await extract_text(source.query, trace, timeout)
        case Expression():
            value = await _evaluated(session, source, step.pattern)
    check_total_length(sum(map(len, (session.variables | {step.name: value}).values())))
    session.variables[step.name] = value
    if step.name == COPIED:
        session.scripts.set_copied_text(value)
    if step.secret:
        session.redact.add_secret(step.name, value)
    trace.message = f"{step.name} is " + (
        "a secret." if step.secret else f"{one_line(session.secrets.mask(value), 200)}"
    )
