"""An OpenAI-compatible endpoint on loopback, answered by a function.

    with serve(honest) as endpoint:
        settings = ModelSettings.from_env(endpoint.environ)

A behaviour takes a `ModelCall` and returns a dict (sent as a tool call if tools were offered), a str (sent as
content), or an `RawResponse` (sent as it is).
"""

import base64
import io
import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

_ROLES = {
    '{"checkpoints"': "planner",
    '"action": "type"': "executor",
    '"verdict": "holds"': "verifier",
    '{"true_statements"': "reader",
    '{"checks"': "restater",
    '{"questions"': "reviewer",
    '{"summary"': "reporter",
    '"element": 7}': "finder",
    '"extracted_text"': "extractor",
    '{"x": 120': "locator",
}


@dataclass(frozen=True)
class RawResponse:
    status: int
    body: str = ""
    headers: dict = field(default_factory=dict)
    drip: bool = False  # Send a space now and then, for ever, as a stuck proxy does.


@dataclass(frozen=True)
class ModelCall:
    path: str
    headers: dict
    body: dict

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def _parts(self):
        content = self.body["messages"][-1]["content"]
        return [{"text": content}] if isinstance(content, str) else content

    @property
    def text(self):
        return "\n".join(part["text"] for part in self._parts if "text" in part)

    @property
    def image(self):
        urls = [part["image_url"]["url"] for part in self._parts if "image_url" in part]
        return Image.open(io.BytesIO(base64.b64decode(urls[0].partition(",")[2]))) if urls else None

    @property
    def role(self):
        """Told by the answer format that is asked for."""
        return next((role for sign, role in _ROLES.items() if sign in self.system), "probe")

    def section(self, heading):
        found = re.search(rf"^## {re.escape(heading)}\n(.*?)(?=\n\n|\Z)", self.text, re.S | re.M)
        return found[1] if found else ""


@dataclass
class FakeModelEndpoint:
    url: str
    behaviour: object
    calls: list = field(default_factory=list)

    @property
    def environ(self):
        return {"VLM_URL": self.url, "VLM_MODEL": "scripted"}

    def of(self, role):
        return [call for call in self.calls if call.role == role]


def completion(call, answer, usage=True):
    message = {"role": "assistant", "content": answer if isinstance(answer, str) else json.dumps(answer)}
    if isinstance(answer, dict) and "tools" in call.body:
        function = {"name": call.body["tools"][0]["function"]["name"], "arguments": json.dumps(answer)}
        message |= {"content": None, "tool_calls": [{"id": "call_1", "type": "function", "function": function}]}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
    body = {"id": "1", "object": "chat.completion", "created": 0, "model": call.body["model"], "choices": [choice]}
    if usage:
        body["usage"] = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return RawResponse(200, json.dumps(body))


@contextmanager
def serve_model(behaviour, usage=True):
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *args):
            pass

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            call = ModelCall(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
            endpoint.calls.append(call)
            answer = endpoint.behaviour(call)
            reply = answer if isinstance(answer, RawResponse) else completion(call, answer, usage)
            with suppress(ConnectionError):
                self.send_response(reply.status)
                for name, value in {"Content-Type": "application/json", **reply.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.body.encode())
                while reply.drip and not closing.wait(0.05):
                    self.wfile.write(b" ")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        endpoint = FakeModelEndpoint(f"http://127.0.0.1:{server.server_port}/v1", behaviour)
        thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
        thread.start()
        try:
            yield endpoint
        finally:
            closing.set()
            server.shutdown()
            thread.join()


def in_turn(*answers):
    """Each answer once, then the last for ever. An answer may be a behaviour."""
    left = list(answers)

    def behaviour(call):
        answer = left.pop(0) if len(left) > 1 else left[0]
        return answer(call) if callable(answer) else answer

    return behaviour


def by_role(otherwise, **roles):
    """The planner's and the reader's behaviours also answer their parts of another role's call."""

    def behaviour(call):
        answer = roles.get(call.role, otherwise)(call)
        if isinstance(answer, dict) and call.section("Plan") and "planner" in roles:
            return answer | {"plan": roles["planner"](call)}
        if isinstance(answer, dict) and call.section("Reading test") and "reader" in roles:
            return answer | {"true_statements": roles["reader"](call)["true_statements"]}
        return answer

    return behaviour
