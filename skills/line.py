"""The line to one model: retries what may pass, and asks more plainly for what the endpoint cannot do."""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace

from protocol.errors import ModelError
from protocol.text import one_line
from skills.settings import Endpoint, Form
from skills.wire import Failure, Reply, Request

BACKOFF = (0.5, 1.0, 2.0)
RATE_LIMIT_BACKOFF = (1.0, 4.0, 10.0, 20.0, 30.0)
RETRY_AFTER_LIMIT = 120.0

# OpenRouter answers 404 when no provider has a feature, and llama.cpp answers 500.
_MAY_BE_A_FEATURE = (400, 404, 413, 415, 422, 500, 501)
_ABOUT_IMAGES = re.compile(r"image|\bvision|multi-?modal|mmproj", re.I)
_ABOUT_FORMS = re.compile(r"tool|function|response_format|schema|grammar", re.I)


class Blind(ModelError):
    """The question needs an image, and the endpoint takes none."""

    cause = "unsupported"


class Line:
    def __init__(self, endpoint: Endpoint, send: Callable[[Request], Awaitable[Reply]]) -> None:
        self.endpoint = endpoint
        self.forms = list(endpoint.forms)
        self.vision = endpoint.vision
        self.saw_image = False  # In the request that was last answered.
        self._send = send
        self._doubts: Counter[str] = Counter()
        self._dead: ModelError | None = None

    async def ask(self, request: Request, needs_image: bool) -> tuple[Request, Reply]:
        """Returns the request as it was answered, which may lack its image."""
        if self._dead:
            raise self._dead
        if needs_image and not self.vision:
            raise self._blind()
        images = [request.image, None] if request.image and self.vision else [None]
        ladder = [replace(request, form=form, image=image) for image in images for form in self.forms]
        first, patient, sure = ladder[0], True, True
        while True:
            tried = ladder.pop(0)
            try:
                reply = await self._persist(tried, patient)
                break
            except Failure as failure:
                patient = patient and failure.status != 500
                sure = sure and (failure.status != 500 or _names_a_feature(failure))
                if not (ladder := _what_is_left(ladder, tried, failure)):
                    error = self._unavailable(failure)
                    # The next role should not wait for it all over again, unless only this request was refused.
                    self._dead = None if failure.status in (400, 413, 422) else error
                    raise error from None
        # A bare 500 may have been a passing fault, so it must happen twice before a feature is given up.
        if first.image and not tried.image:
            self.vision = not self._given_up("vision", sure)
        if tried.form != first.form and self._given_up(first.form, sure):
            self.forms = self.forms[self.forms.index(tried.form) :]
        self.saw_image = tried.image is not None
        if needs_image and not tried.image:
            raise self._blind()
        return tried, reply

    def ignored(self, form: Form) -> None:
        """The endpoint took this form of request and paid it no heed."""
        if form in self.forms[:-1]:
            self.forms.remove(form)

    def _given_up(self, feature: str, sure: bool) -> bool:
        self._doubts[feature] += 1
        return sure or self._doubts[feature] > 1

    async def _persist(self, request: Request, patient: bool) -> Reply:
        attempt = 0
        while True:
            try:
                return await self._send(request)
            except Failure as failure:
                waits = _waits(failure) if patient or failure.status != 500 else ()
                if attempt >= len(waits) or (failure.retry_after or 0) > RETRY_AFTER_LIMIT:
                    raise
                await asyncio.sleep(waits[attempt] if failure.retry_after is None else failure.retry_after)
                attempt += 1

    def _blind(self) -> Blind:
        return Blind(f"{self.endpoint} takes no images.", "Use a model with vision.")

    def _unavailable(self, failure: Failure) -> ModelError:
        prefix = self.endpoint.prefix
        remedy = {
            401: f"Check {prefix}_API_KEY.",
            402: "Check the account's credit.",
            403: f"Check {prefix}_API_KEY, and that it may use this model.",
            404: f"Check {prefix}_MODEL, and that {prefix}_URL ends as the provider says, often in /v1.",
            429: "Check the account's rate limit and quota.",
        }.get(failure.status or 0, f"Check {prefix}_URL and {prefix}_MODEL, and that the server is up.")
        return ModelError(
            f"The model {self.endpoint} failed: {one_line(str(failure), 300).rstrip('.')}.",
            "Raise VLM_TIMEOUT if the model is just slow." if failure.hung else remedy,
        )


def _names_a_feature(failure: Failure) -> bool:
    return bool(_ABOUT_IMAGES.search(str(failure)) or _ABOUT_FORMS.search(str(failure)))


def _waits(failure: Failure) -> tuple[float, ...]:
    if failure.hung:
        return BACKOFF[:1]
    if failure.status == 429:
        return RATE_LIMIT_BACKOFF
    if failure.status in (500, 501) and _names_a_feature(failure):
        return ()
    return BACKOFF if failure.status in (None, 408, 409) or (failure.status or 0) >= 500 else ()


def _what_is_left(ladder: list[Request], tried: Request, failure: Failure) -> list[Request]:
    if failure.status not in _MAY_BE_A_FEATURE:
        return []
    if tried.image and _ABOUT_IMAGES.search(str(failure)):
        return [request for request in ladder if request.image is None]
    if tried.form != "text" and _ABOUT_FORMS.search(str(failure)):
        return [request for request in ladder if request.form != tried.form]
    return [] if failure.status == 404 else ladder
