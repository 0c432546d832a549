"""Typed answers from a model. All that is sent to one passes through here, and is masked here."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Protocol, TypeVar, get_args

from PIL import Image

from protocol.errors import ModelError
from protocol.secrets import Secrets
from protocol.text import one_line
from skills.answers import A, Answer, Unusable, parse, schema
from skills.images import Shot
from skills.line import Line
from skills.settings import Endpoint, ModelSettings, RoleName
from skills.trajectory import Trajectory
from skills.wire import Failure, Reply, Request, Wire

TRIES = 3
CHARACTERS_PER_TOKEN = 4
PIXELS_PER_TOKEN = 750
_SHORTEST_KEY = 8  # Local servers take stand-ins such as "EMPTY", which are ordinary words.

Speaker = RoleName | Literal["locator"]
T = TypeVar("T")


class Meter(Protocol):
    def allow(self) -> None:
        """Raises if no more calls may be made."""

    def spend(self, input_tokens: int, output_tokens: int) -> None: ...


@dataclass(frozen=True)
class Question:
    """Each is asked in a fresh context. `system` and the start of `text` stay the same, for prompt caches."""

    speaker: Speaker
    system: str
    text: str
    image: Shot | None = None
    needs_image: bool = False


class Client:
    def __init__(
        self,
        settings: ModelSettings,
        secrets: Secrets,
        meter: Meter | None = None,
        trajectory: Trajectory | None = None,
    ) -> None:
        self.settings = settings
        self._secrets = secrets
        self._meter = meter
        self._trajectory = trajectory
        self._wires: dict[Endpoint, Wire] = {}
        self._lines: dict[Endpoint, Line] = {}
        self._speaker: Speaker = "executor"

    def line(self, speaker: Speaker) -> Line:
        endpoint = self.settings.locator if speaker == "locator" else self.settings.endpoint_for(speaker)
        if endpoint is None:
            raise ModelError("No locator model is set.", "Set LOCATOR_MODEL.")
        if endpoint not in self._lines:
            self._wires[endpoint] = Wire(endpoint)
            self._lines[endpoint] = Line(endpoint, partial(self._send, endpoint))
        return self._lines[endpoint]

    async def ask(self, question: Question, kind: type[A], accept: Callable[[A], T]) -> T:
        """`accept` turns the answer into what the caller needs, or raises Unusable to have it mended."""
        line = self.line(question.speaker)
        self._speaker = question.speaker
        text, problem = question.text, ""
        for _ in range(TRIES):
            request = Request(question.system, text, schema(kind), "text", question.image)
            request, reply = await line.ask(request, question.needs_image)
            answer = None
            try:
                answer = parse(kind, reply.text)
                return accept(answer)
            except Unusable as error:
                problem = self._hide(str(error))
            if answer is None and not reply.called_tool:
                line.ignored(request.form)
            text = (
                f"{question.text}\n\nYour last answer was: {one_line(reply.text, 1500)}\n"
                f"It cannot be used: {problem}\nAnswer again, with one JSON object."
            )
        raise ModelError(
            f"The {question.speaker} ({line.endpoint.model}) gave no usable answer in {TRIES} tries: {problem}.",
            "Use a more capable model.",
            cause="model_malformed",
        )

    async def _send(self, endpoint: Endpoint, request: Request) -> Reply:
        if self._meter:
            self._meter.allow()
        note = f"\n\nThe screenshot is {request.image.width}x{request.image.height} pixels." if request.image else ""
        request = replace(request, system=self._hide(request.system), text=self._hide(request.text) + note)
        if self._trajectory:
            self._trajectory.asked(self._speaker, endpoint.model, request)
        try:
            reply = await self._wires[endpoint].send(request)
        except Failure as failure:
            failure.args = (self._hide(str(failure)),)
            if self._trajectory:
                self._trajectory.answered(f"(failed) {failure}")
            raise
        reply = replace(reply, text=self._hide(reply.text))
        if self._trajectory:
            self._trajectory.answered(reply.text)
        if self._meter:
            pixels = request.image.width * request.image.height if request.image else 0
            sent = len(request.system + request.text) // CHARACTERS_PER_TOKEN + pixels // PIXELS_PER_TOKEN
            self._meter.spend(
                reply.input_tokens or sent, reply.output_tokens or len(reply.text) // CHARACTERS_PER_TOKEN + 1
            )
        return reply

    def _hide(self, text: str) -> str:
        for name, key in self.settings.keys.items():
            if len(key) >= _SHORTEST_KEY:
                text = text.replace(key, f"[{name}]")
        # Half an emoji, which pages and models both produce, cannot be sent or stored.
        return self._secrets.mask(text).encode(errors="replace").decode()

    async def aclose(self) -> None:
        for wire in self._wires.values():
            await wire.aclose()


class _Ready(Answer):
    ready: bool


async def probe(settings: ModelSettings) -> str:
    """Asks each configured model one small question and says what it can do. Raises ModelError if one cannot answer."""
    buffer = io.BytesIO()
    Image.new("RGB", (64, 64), "teal").save(buffer, "PNG")
    speakers: dict[Endpoint, Speaker] = {settings.endpoint_for(role): role for role in get_args(RoleName)}
    client = Client(settings, Secrets())
    question = Question("executor", "This is a connection test.", 'Answer {"ready": true}', Shot.of(buffer.getvalue()))
    found = []
    try:
        for endpoint, speaker in speakers.items():
            await client.ask(replace(question, speaker=speaker), _Ready, bool)
            line = client.line(speaker)
            form = {"tools": "tools", "schema": "JSON schemas", "text": "plain text"}[line.forms[0]]
            found.append(f"{endpoint} answers, and accepts {form} {'and' if line.vision else 'but no'} images")
        if settings.locator:
            # A locator may speak nothing but coordinates, so any reply will do.
            await client.line("locator").ask(Request(question.system, question.text, {}, "text", question.image), True)
            found.append(f"the locator {settings.locator} answers")
    finally:
        await client.aclose()
    return "; ".join(found)
