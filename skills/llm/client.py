"""Gets typed answers from a model. Everything that is sent to one passes through here, and is masked here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, Protocol, TypeVar

from formats.secrets import Secrets
from formats.text import one_line
from formats.valid_text import valid_text
from protocol.errors import ModelError
from skills.llm.answers import A, InvalidAnswer, answer_schema, parse_answer
from skills.llm.coordinates import CoordinateSpace
from skills.llm.images import ModelImage
from skills.llm.retry import CONTEXT_REMEDY, ModelConnection
from skills.llm.settings import ModelEndpoint, ModelSettings, RoleName
from skills.llm.trajectory import Trajectory
from skills.llm.transport import ModelReply, ModelRequest, ModelRequestError, ModelTransport

MAX_TRIES = 3
CHARACTERS_PER_TOKEN = 4
PIXELS_PER_TOKEN = 750
_OLLAMA_CONTEXTS = (2048, 4096, 8192, 16384, 32768)
_MIN_KEY_LENGTH = 8  # Local servers take stand-ins such as "EMPTY", which are ordinary words.

ModelRole = RoleName | Literal["locator"]
T = TypeVar("T")


class UsageMeter(Protocol):
    """Counts tokens, and may refuse further calls."""

    def allow(self) -> None:
        """Raises if no more calls may be made."""

    def spend(self, input_tokens: int, output_tokens: int) -> None: ...


@dataclass(frozen=True)
class Prompt:
    """One question, asked in a fresh context. `system` and the start of `text` stay the same, for prompt caches."""

    role: ModelRole
    system: str
    text: str
    image: ModelImage | None = None
    needs_image: bool = False
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)  # All that a field may hold, by name.


class ModelClient:
    """Asks each role's model, and asks again if the answer cannot be used."""

    def __init__(
        self,
        settings: ModelSettings,
        secrets: Secrets,
        meter: UsageMeter | None = None,
        trajectory: Trajectory | None = None,
    ) -> None:
        self.settings = settings
        self._secrets = secrets
        self._meter = meter
        self._trajectory = trajectory
        self._transports: dict[ModelEndpoint, ModelTransport] = {}
        self._connections: dict[ModelEndpoint, ModelConnection] = {}

    def connection(self, role: ModelRole) -> ModelConnection:
        endpoint = self.settings.locator if role == "locator" else self.settings.endpoint_for(role)
        if endpoint is None:
            raise ModelError("No locator model is set.", "Set LOCATOR_MODEL.")
        if endpoint not in self._connections:
            self._transports[endpoint] = ModelTransport(endpoint)
            self._connections[endpoint] = ModelConnection(endpoint, partial(self._send, endpoint))
        return self._connections[endpoint]

    def coordinates(self, role: ModelRole, image: ModelImage) -> CoordinateSpace:
        """How to read the positions that this role's model gives on the image."""
        return CoordinateSpace.of(self.connection(role).endpoint, image)

    async def ask(self, prompt: Prompt, kind: type[A], accept: Callable[[A], T]) -> T:
        """Ask one question. `accept` converts the answer, or raises InvalidAnswer to have the model correct it."""
        connection = self.connection(prompt.role)
        endpoint = connection.endpoint
        choices = {name: list(map(self._masked, values)) for name, values in prompt.choices.items()}
        schema = answer_schema(kind, choices)
        request = ModelRequest(
            prompt.system, prompt.text, schema, "text", prompt.image, endpoint.output_tokens, role=prompt.role
        )
        for _ in range(MAX_TRIES):
            sent, reply = await connection.ask(request, prompt.needs_image)
            if reply.cut_off:  # LangChain completes half a tool call, which may then read as another answer.
                problem = f"it was cut off at {request.output_tokens:,} tokens"
                request = replace(request, output_tokens=2 * request.output_tokens)
                continue
            if _ignored_format(sent, reply):
                connection.drop_format(sent.answer_format)
            try:
                return accept(parse_answer(kind, reply.text))
            except InvalidAnswer as error:
                problem = self._masked(str(error))
            correction = f"Your last answer was: {one_line(reply.text, 1500)}\nIt cannot be used: {problem}"
            request = replace(request, text=f"{prompt.text}\n\n{correction}\nAnswer again, with one JSON object.")
        raise ModelError(
            f"The {prompt.role} ({endpoint.model}) gave no usable answer in {MAX_TRIES} tries: {problem}.",
            "Raise VLM_MAX_OUTPUT_TOKENS, or the model's context." if reply.cut_off else "Use a more capable model.",
            cause="model_malformed",
        )

    async def _send(self, endpoint: ModelEndpoint, request: ModelRequest) -> ModelReply:
        if self._meter:
            self._meter.allow()
        note = ""
        if request.image:
            note = f"\n\nGive any position in {CoordinateSpace.of(endpoint, request.image).description}."
        system = self._without_keys(self._secrets.mask_written(request.system))
        request = replace(request, system=system, text=self._masked(request.text) + note)
        call = self._trajectory.add_request(request.role, endpoint.model, request) if self._trajectory else ""
        try:
            reply = await self._transports[endpoint].send(request)
        except ModelRequestError as failure:
            failure.args = (self._masked(str(failure)),)
            if self._trajectory:
                self._trajectory.add_answer(call, f"(failed) {failure}")
            raise
        reply = replace(reply, text=self._masked(reply.text))
        if self._trajectory:
            self._trajectory.add_answer(call, reply.text)
        pixels = request.image.width * request.image.height if request.image else 0
        sent = len(request.system + request.text) // CHARACTERS_PER_TOKEN + pixels // PIXELS_PER_TOKEN
        if self._meter:
            self._meter.spend(
                reply.input_tokens or sent, reply.output_tokens or len(reply.text) // CHARACTERS_PER_TOKEN + 1
            )
        # Ollama drops what does not fit, and says so only by a count of tokens that just fills its context.
        if endpoint.is_ollama and any(size - 8 <= reply.input_tokens <= size < sent for size in _OLLAMA_CONTEXTS):
            raise ModelError(f"{endpoint} cut the prompt short, at {reply.input_tokens:,} tokens.", CONTEXT_REMEDY)
        return reply

    def _masked(self, text: str) -> str:
        return self._secrets.mask(self._without_keys(text))

    def _without_keys(self, text: str) -> str:
        for name, key in self.settings.keys.items():
            if len(key) >= _MIN_KEY_LENGTH:
                text = text.replace(key, f"[{name}]")
        return valid_text(text)

    async def aclose(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()


def _ignored_format(sent: ModelRequest, reply: ModelReply) -> bool:
    """Whether the server left the answer's form to the model. A poor answer in the right form does not show that."""
    if sent.answer_format == "tools":
        return not reply.called_tool
    return "{" not in reply.text
