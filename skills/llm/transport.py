"""One request to an OpenAI-compatible endpoint, with nothing taken from the process's environment."""

import asyncio
import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import openai
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.runnables import Runnable
from langchain_core.utils.env import env_var_is_set
from langchain_openai import ChatOpenAI
from langsmith import tracing_context

from formats.http import retry_after_seconds
from protocol.errors import BadInput
from skills.llm.images import ModelImage
from skills.llm.settings import DEFAULT_OUTPUT_TOKENS, AnswerFormat, LimitField, ModelEndpoint

TOOL_NAME = "answer"
_HEADERS = frozenset(
    {"host", "accept", "accept-encoding", "connection", "content-type", "content-length"}
    | {"x-stainless-raw-response"}  # The SDK reads this one back from its own request.
)


@dataclass(frozen=True)
class ModelRequest:
    """A prompt, and the form in which its answer is asked for."""

    system: str
    text: str
    schema: dict[str, Any]
    answer_format: AnswerFormat
    image: ModelImage | None = None
    output_tokens: int = DEFAULT_OUTPUT_TOKENS
    limit_field: LimitField | None = None  # None sends no limit.
    role: str = "executor"


@dataclass(frozen=True)
class ModelReply:
    """What a model said, before it is parsed."""

    text: str  # The tool call's arguments if there was one.
    called_tool: bool
    input_tokens: int  # 0 if the endpoint does not say.
    output_tokens: int
    cut_off: bool = False  # It reached the limit of output tokens.


class ModelRequestError(Exception):
    """A request that got no chat completion. `status` is None if no usable HTTP answer came."""

    def __init__(
        self, detail: str, status: int | None = None, retry_after: float | None = None, timed_out: bool = False
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.retry_after = retry_after
        self.timed_out = timed_out


@contextmanager
def untraced() -> Iterator[None]:
    """Keeps LangChain and LangGraph from sending a run to LangSmith, whatever the environment says."""
    for name in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER"):
        if env_var_is_set(name):
            raise BadInput(f"{name} is set, and with it LangChain refuses to run untraced.", "Unset it.")
    with tracing_context(enabled=False):
        yield


class ModelTransport:
    """Sends requests to one endpoint through LangChain."""

    def __init__(self, endpoint: ModelEndpoint) -> None:
        self._endpoint = endpoint
        self._unanswered = 0
        # No redirect is followed: screens and the key go to the configured address or nowhere.
        self._http = openai.DefaultAsyncHttpxClient(
            follow_redirects=False, event_hooks={"request": [self._own_headers]}
        )
        self._chat = ChatOpenAI(
            model=endpoint.model,
            base_url=endpoint.url,
            api_key=self._api_key,
            http_async_client=self._http,
            http_socket_options=(),
            max_retries=0,
            openai_proxy=None,
            output_version="v0",
            use_responses_api=False,
        )

    async def _api_key(self) -> str:
        """Given an async function, LangChain builds no blocking client. It refuses an empty key."""
        return self._endpoint.api_key or "none"

    async def _own_headers(self, request: Any) -> None:
        """The SDK adds an organisation and other headers from OPENAI_* variables, and facts about the host."""
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        request.headers["user-agent"] = "tapproof"
        if self._endpoint.api_key:
            request.headers["authorization"] = f"Bearer {self._endpoint.api_key}"

    def _model_for(self, request: ModelRequest) -> Runnable[LanguageModelInput, AIMessage]:
        """The model, bound to the answer's format. A strict schema would make it fill in every optional field."""
        match request.answer_format:
            case "tools":
                tool = {"name": TOOL_NAME, "description": "Give your answer.", "parameters": request.schema}
                return self._chat.bind_tools([tool], tool_choice=TOOL_NAME, strict=False)
            case "schema":
                schema = {"name": TOOL_NAME, "schema": request.schema, "strict": False}
                return self._chat.bind(response_format={"type": "json_schema", "json_schema": schema})
            case "text":
                return self._chat

    async def send(self, request: ModelRequest) -> ModelReply:
        """Send the request once. Raises ModelRequestError."""
        messages = [SystemMessage(request.system), HumanMessage(_content(request))]
        # LangChain would rename max_tokens to a field that most other servers ignore.
        limit = {request.limit_field: request.output_tokens} if request.limit_field else None
        self._unanswered += 1
        timeout = self._endpoint.timeout * self._unanswered  # A local server may answer them one at a time.
        try:
            with untraced():
                # One deadline for the whole exchange: a server that drips bytes never trips a read timeout.
                async with asyncio.timeout(timeout):
                    message = await self._model_for(request).ainvoke(messages, extra_body=limit)
        except TimeoutError:
            raise ModelRequestError(f"no answer within {timeout:g} s", timed_out=True) from None
        except openai.LengthFinishReasonError as error:
            usage = error.completion.usage
            tokens = (usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0)
            return ModelReply(error.completion.choices[0].message.content or "", False, *tokens, cut_off=True)
        except openai.APIStatusError as error:
            is_page = error.response.text.lstrip().lower().startswith(("<!doctype html", "<html"))
            detail = f"HTTP {error.status_code}: {'the answer is a web page' if is_page else error.response.text}"
            raise ModelRequestError(detail, error.status_code, retry_after_seconds(error.response.headers)) from None
        except openai.APIConnectionError as error:
            raise ModelRequestError(f"no connection ({error.__cause__ or error})") from None
        except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelRequestError(f"the answer is not a chat completion ({error})") from None
        finally:
            self._unanswered -= 1
        return _reply(message)

    async def aclose(self) -> None:
        await self._http.aclose()


def _content(request: ModelRequest) -> str | list[str | dict[str, Any]]:
    if request.image is None:
        return request.text
    url = "data:image/jpeg;base64," + base64.b64encode(request.image.jpeg).decode()
    return [{"type": "text", "text": request.text}, {"type": "image_url", "image_url": {"url": url}}]


def _reply(message: AIMessage) -> ModelReply:
    calls = [json.dumps(call["args"], ensure_ascii=False) for call in message.tool_calls]
    calls += [call["args"] or "" for call in message.invalid_tool_calls]
    usage = message.usage_metadata
    tokens = (usage["input_tokens"], usage["output_tokens"]) if usage else (0, 0)
    cut_off = message.response_metadata.get("finish_reason") == "length"
    return ModelReply("\n".join(calls) or str(message.text), bool(calls), *tokens, cut_off=cut_off)
