"""Encodes a run as a chat completion, either as one JSON object or as a stream."""

import json
from dataclasses import dataclass, field
from time import time
from typing import Any

from endpoints.openai.chat import ChatRequest
from endpoints.openai.result_schema import fit_to_schema
from endpoints.run_text import progress_text, verdict_text
from protocol.events import Event
from protocol.result import RunResult

REPEATED_NOTE = "(This repeats the result of an earlier attempt at the same request. Nothing was run again.)"


def _usage(result: RunResult) -> dict[str, int]:
    read = result.usage.input_tokens
    written = result.usage.output_tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


@dataclass(frozen=True)
class _Reply:
    chat: ChatRequest
    run_id: str
    report_link: str
    repeated: bool
    created: int = field(default_factory=lambda: int(time()))

    def _content(self, result: RunResult) -> str:
        asked = self.chat.response_format
        if asked is None or asked.type == "text":
            text = verdict_text(result, self.report_link)
            return f"{text}\n\n{REPEATED_NOTE}" if self.repeated else text
        return json.dumps(fit_to_schema(self._data(result), asked.json_schema.shape), ensure_ascii=False)

    def _data(self, result: RunResult) -> dict[str, Any]:
        return result.model_dump(mode="json") | {"report": self.report_link, "ignored": self.chat.ignored}

    def _object(self, kind: str, choices: list[dict[str, Any]], **more: Any) -> bytes:
        head = {"id": f"chatcmpl-{self.run_id}", "object": kind, "created": self.created, "model": self.chat.model}
        return json.dumps(head | {"choices": choices} | more).encode()


class JsonEncoder(_Reply):
    """Encodes the answer as one JSON object."""

    media_type = "application/json"

    def opening(self) -> bytes:
        return b""

    def heartbeat(self) -> bytes:
        return b"\n"  # JSON may begin with any amount of white space.

    def progress(self, event: Event) -> bytes:
        return b""

    def closing(self, result: RunResult) -> bytes:
        message = {"role": "assistant", "content": self._content(result), "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
        return self._object("chat.completion", [choice], usage=_usage(result), tapproof=self._data(result))


class StreamEncoder(_Reply):
    """Encodes the answer as server-sent chunks."""

    media_type = "text/event-stream"

    def _chunk(self, delta: dict[str, str] | None, finish: str | None = None, **more: Any) -> bytes:
        choices = [] if delta is None else [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}]
        return b"data: " + self._object("chat.completion.chunk", choices, **more) + b"\n\n"

    def opening(self) -> bytes:
        return self._chunk({"role": "assistant", "content": ""})

    def heartbeat(self) -> bytes:
        return self._chunk({})  # A comment would not do: LangChain times the gap between chunks.

    def progress(self, event: Event) -> bytes:
        """Send progress as reasoning, because the content must begin with the verdict."""
        text = progress_text(event)
        return self._chunk({"reasoning_content": f"{text}\n"}) if text else b""

    def closing(self, result: RunResult) -> bytes:
        options = self.chat.stream_options
        return b"".join(
            [
                self._chunk({"content": self._content(result)}),
                self._chunk({}, "stop", tapproof=self._data(result)),
                self._chunk(None, usage=_usage(result)) if options and options.include_usage else b"",
                b"data: [DONE]\n\n",
            ]
        )
