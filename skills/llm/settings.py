"""Which model to call, and what to tell it. Loads no model library, and reads only the mapping it is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

RoleName = Literal["planner", "executor", "verifier", "reporter"]
# How a typed answer is asked for: as a tool call, under a JSON schema, or in words alone.
AnswerFormat = Literal["tools", "schema", "text"]
# The field of a request that limits the answer's length. Few endpoints take both.
LimitField = Literal["max_tokens", "max_completion_tokens"]
Coordinates = Literal["pixels", "thousandths", "fractions"]

DEFAULT_TIMEOUT_SECONDS = 120.0
DEFAULT_OUTPUT_TOKENS = 8192
MAX_PROMPT_LENGTH = 100_000  # Characters in one prompt, or in all of the user's playbook pages.


@dataclass(frozen=True)
class ProviderPreset:
    """What is known of a provider before it is called."""

    url: str
    needs_key: bool = True
    formats: tuple[AnswerFormat, ...] = ("tools", "schema", "text")
    limit_field: LimitField = "max_tokens"


PRESETS: Mapping[str, ProviderPreset] = {
    # It ignores response_format.
    "anthropic": ProviderPreset("https://api.anthropic.com/v1", formats=("tools", "text")),
    "deepseek": ProviderPreset("https://api.deepseek.com", formats=("tools", "text")),  # It refuses json_schema.
    "fireworks": ProviderPreset("https://api.fireworks.ai/inference/v1"),
    "gemini": ProviderPreset("https://generativelanguage.googleapis.com/v1beta/openai"),
    # It enforces a schema on any model, and drops tools if the model's template has none.
    "llamacpp": ProviderPreset("http://localhost:8080/v1", needs_key=False, formats=("schema", "text")),
    # It cannot be told to call a tool.
    "ollama": ProviderPreset("http://localhost:11434/v1", needs_key=False, formats=("schema", "text")),
    "openai": ProviderPreset("https://api.openai.com/v1", limit_field="max_completion_tokens"),
    "openrouter": ProviderPreset("https://openrouter.ai/api/v1"),
    # Schemas work on any vLLM server; tools depend on the flags it was started with.
    "vllm": ProviderPreset("http://localhost:8000/v1", needs_key=False, formats=("schema", "text")),
}


@dataclass(frozen=True)
class ModelEndpoint:
    """One model at one address."""

    url: str
    model: str
    api_key: str = field(default="", repr=False)
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    formats: tuple[AnswerFormat, ...] = ProviderPreset.formats
    vision: bool = True  # Until it refuses an image.
    prefix: str = "VLM"  # Of the variables that set it, for remedies.
    output_tokens: int = DEFAULT_OUTPUT_TOKENS
    limit_field: LimitField = ProviderPreset.limit_field
    coordinates: Coordinates | None = None  # None if the model's name decides.
    is_ollama: bool = False

    def __str__(self) -> str:
        return f"{self.model} at {self.url}"


@dataclass(frozen=True)
class ModelSettings:
    """The models of a run, and the user's changes to their prompts."""

    endpoint: ModelEndpoint
    models: Mapping[RoleName, str] = field(default_factory=dict)
    prompts: Mapping[RoleName, str] = field(default_factory=dict, repr=False)  # In place of the built-in ones.
    playbook: Mapping[str, str] = field(default_factory=dict, repr=False)  # The user's pages, by file name.
    locator: ModelEndpoint | None = None
    trajectory_dir: Path | None = None

    def endpoint_for(self, role: RoleName) -> ModelEndpoint:
        return replace(self.endpoint, model=self.models.get(role, self.endpoint.model))

    @property
    def keys(self) -> dict[str, str]:
        """The API keys by variable name, to be masked."""
        return {f"{e.prefix}_API_KEY": e.api_key for e in (self.endpoint, self.locator) if e and e.api_key}

    @classmethod
    def from_env(cls, environ: Mapping[str, str]) -> "ModelSettings | None":
        """None if no model is configured."""
        given = {name for name, value in environ.items() if value.strip()}
        # A key alone does not ask for a model: CI often exports one for every job.
        if not given & {"VLM_URL", "VLM_PROVIDER", "VLM_MODEL", "LOCATOR_URL", "LOCATOR_MODEL"}:
            return None
        from skills.llm.variables import ModelVariables  # A run with no model starts faster without it.

        return ModelVariables.from_env(environ).to_settings()
