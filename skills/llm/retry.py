"""Retries a model's passing faults, and asks more plainly for what its endpoint cannot do."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace

from tenacity import AsyncRetrying, RetryCallState

from formats.text import one_line
from protocol.errors import ModelError
from skills.llm.settings import AnswerFormat, LimitField, ModelEndpoint
from skills.llm.transport import ModelReply, ModelRequest, ModelRequestError

BACKOFF_SECONDS = (0.5, 1.0, 2.0)
OVERLOAD_BACKOFF_SECONDS = (1.0, 4.0, 10.0, 20.0, 30.0)
MAX_RETRY_AFTER_SECONDS = 120.0
CONTEXT_REMEDY = "Give the model a context of 16,000 tokens or more. For Ollama, set OLLAMA_CONTEXT_LENGTH."

_OVERLOADED = (429, 503, 529)
# OpenRouter answers 404 when no provider has a feature, and llama.cpp answers 500.
_MAY_BE_A_FEATURE = (400, 404, 413, 415, 422, 500, 501)
_ABOUT_IMAGES = re.compile(r"image|\bvision|multi-?modal|mmproj", re.I)
_ABOUT_FORMATS = re.compile(r"tool|function|response_format|schema|grammar", re.I)
_ABOUT_LIMIT = re.compile(r"max_?(completion_?|output_?|new_?)?tokens|in the completion", re.I)
_ABOUT_CONTEXT = re.compile(r"context[ _](length|size|window)|maximum model length|prompt is too long", re.I)


class ImagesUnsupported(ModelError):
    """The question needs an image, and the endpoint takes none."""

    cause = "unsupported"


class ModelConnection:
    """Sends requests to one endpoint, and remembers which features it has refused."""

    def __init__(self, endpoint: ModelEndpoint, send: Callable[[ModelRequest], Awaitable[ModelReply]]) -> None:
        self.endpoint = endpoint
        self.formats = list(endpoint.formats)
        self.vision = endpoint.vision
        self.saw_image = False  # In the request that was last answered.
        self._send = send
        self._limit_field: LimitField | None = endpoint.limit_field
        self._refusals: Counter[str] = Counter()
        self._dead: ModelError | None = None

    async def ask(self, request: ModelRequest, needs_image: bool) -> tuple[ModelRequest, ModelReply]:
        """Returns the request as it was answered, which may lack its image."""
        if self._dead:
            raise self._dead
        if needs_image and not self.vision:
            raise self._no_vision_error()
        images = [request.image, None] if request.image and self.vision else [None]
        variants = [replace(request, answer_format=form, image=image) for image in images for form in self.formats]
        first = variants[0]
        failures: list[ModelRequestError] = []
        while True:
            tried = variants[0]
            try:
                reply = await self._send_with_retries(tried, retry_500=all(f.status != 500 for f in failures))
                break
            except ModelRequestError as failure:
                if self._drop_limit_field(failure):
                    continue
                failures.append(failure)
                variants = _variants_after(failure, tried, variants[1:])
                if not variants or (needs_image and _is_too_long(failure)):
                    error = self._unavailable_error(failure)
                    # The next role should not wait for it all over again, unless only this request was refused.
                    self._dead = None if failure.status in (400, 413, 422) else error
                    raise error from None
        self._remember(first, tried, failures)
        if needs_image and not tried.image:
            raise self._no_vision_error()
        return tried, reply

    def drop_format(self, answer_format: AnswerFormat) -> None:
        """Stop using a format that the endpoint refuses or ignores. The plainest is always kept."""
        if answer_format in self.formats[:-1]:
            self.formats.remove(answer_format)

    def _drop_limit_field(self, failure: ModelRequestError) -> bool:
        """If the output limit was refused, turn to its other name, or else to none. Returns whether it did."""
        if self._limit_field is None or failure.status not in (400, 422) or not _ABOUT_LIMIT.search(str(failure)):
            return False
        renamed = self._limit_field == "max_tokens" and "max_completion_tokens" in str(failure)
        self._limit_field = "max_completion_tokens" if renamed else None
        return True

    def _remember(self, first: ModelRequest, answered: ModelRequest, failures: list[ModelRequestError]) -> None:
        """Give up the features that the answered request went without."""
        # A bare 500 may have been a passing fault, so it must happen twice before a feature is given up.
        certain = all(failure.status != 500 or _names_a_feature(failure) for failure in failures)

        def gives_up(feature: str) -> bool:
            self._refusals[feature] += 1
            return certain or self._refusals[feature] > 1

        if first.image and not answered.image and not any(map(_is_too_long, failures)):
            self.vision = not gives_up("vision")
        if answered.answer_format != first.answer_format and gives_up(first.answer_format):
            for refused in self.endpoint.formats[: self.endpoint.formats.index(answered.answer_format)]:
                self.drop_format(refused)
        self.saw_image = answered.image is not None

    async def _send_with_retries(self, request: ModelRequest, retry_500: bool) -> ModelReply:
        def delay(state: RetryCallState) -> float | None:
            failure = state.outcome.exception() if state.outcome else None
            if not isinstance(failure, ModelRequestError) or (failure.status == 500 and not retry_500):
                return None
            return _retry_delay(failure, state.attempt_number)

        retrying = AsyncRetrying(retry=lambda state: delay(state) is not None, wait=lambda state: delay(state) or 0)

        async def send() -> ModelReply:
            return await self._send(replace(request, limit_field=self._limit_field))

        return await retrying(send)

    def _no_vision_error(self) -> ImagesUnsupported:
        return ImagesUnsupported(f"{self.endpoint} takes no images.", "Use a model with vision.")

    def _unavailable_error(self, failure: ModelRequestError) -> ModelError:
        prefix = self.endpoint.prefix
        remedy = {
            401: f"Check the key, in {prefix}_API_KEY or in a gateway's Settings.",
            402: "Check the account's credit, or lower VLM_MAX_OUTPUT_TOKENS.",
            403: f"Check {prefix}_API_KEY, and that it may use this model.",
            404: f"Check {prefix}_MODEL, and that {prefix}_URL ends as the provider says, often in /v1.",
            429: "Check the account's rate limit and quota.",
        }.get(failure.status or 0, f"Check {prefix}_URL and {prefix}_MODEL, and that the server is up.")
        if failure.timed_out:
            remedy = "Raise VLM_TIMEOUT if the model is just slow."
        elif _is_too_long(failure):
            remedy = CONTEXT_REMEDY
        why = "it refuses the API key (HTTP 401)" if failure.status == 401 else one_line(str(failure), 300).rstrip(".")
        return ModelError(f"The model {self.endpoint} failed: {why}.", remedy)


def _is_too_long(failure: ModelRequestError) -> bool:
    return failure.status in _MAY_BE_A_FEATURE and bool(_ABOUT_CONTEXT.search(str(failure)))


def _names_a_feature(failure: ModelRequestError) -> bool:
    return bool(_ABOUT_IMAGES.search(str(failure)) or _ABOUT_FORMATS.search(str(failure)))


def _retry_delay(failure: ModelRequestError, attempts: int) -> float | None:
    """The seconds to wait after this many attempts, or None if the request is not to be sent again."""
    backoff: tuple[float, ...] = ()
    if failure.timed_out:
        backoff = BACKOFF_SECONDS[:1]
    elif failure.status in _OVERLOADED:
        backoff = OVERLOAD_BACKOFF_SECONDS
    elif failure.status in (500, 501) and (_names_a_feature(failure) or _is_too_long(failure)):
        return None
    elif failure.status is None or failure.status in (408, 409) or failure.status >= 500:
        backoff = BACKOFF_SECONDS
    if attempts > len(backoff) or (failure.retry_after or 0) > MAX_RETRY_AFTER_SECONDS:
        return None
    return backoff[attempts - 1] if failure.retry_after is None else failure.retry_after


def _variants_after(failure: ModelRequestError, tried: ModelRequest, rest: list[ModelRequest]) -> list[ModelRequest]:
    """The plainer requests that are still worth sending."""
    if failure.status not in _MAY_BE_A_FEATURE:
        return []
    if _is_too_long(failure):  # vLLM's message for this speaks of images, whatever the prompt holds.
        return [request for request in rest if tried.image and request.image is None]
    if tried.image and _ABOUT_IMAGES.search(str(failure)):
        return [request for request in rest if request.image is None]
    if tried.answer_format != "text" and _ABOUT_FORMATS.search(str(failure)):
        return [request for request in rest if request.answer_format != tried.answer_format]
    return [] if failure.status == 404 else rest
