"""The rung between recordings and the model. It abstains when unsure, because a wrong tap can become a false pass."""

import asyncio
import logging
import os
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

from agent_pod.match.drawn import Line, drawn_lines, has_drawing, may_be_drawn, place_of
from agent_pod.match.wording import as_meant
from agent_pod.steps.describe import describe
from agent_pod.steps.matching import matches
from protocol.screen import Role, Screen
from protocol.targets import Target

if TYPE_CHECKING:
    from agent_pod.match.meaning import Meaning
    from agent_pod.match.ocr import Reader

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_EXTRA = ("huggingface_hub", "numpy", "onnxruntime", "rapidocr", "tokenizers")

log = logging.getLogger(__name__)


def load_matcher(environ: Mapping[str, str]) -> "Matcher | None":
    """None if matching is switched off or the extra is not installed. Models are loaded on first use."""
    if environ.get("LOCAL_MATCH", "").strip() == "0" or not all(map(find_spec, _EXTRA)):
        return None
    return Matcher(environ.get("MATCH_MODEL", "").strip() or DEFAULT_MODEL)


def forbid_telemetry() -> None:
    """Both libraries report by default, and read these from the process's own environment as they are imported."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


class Matcher:
    def __init__(self, model: str) -> None:
        self._model = model
        self._turn = threading.Lock()  # Parallel runs share the models, and take one core between them.

    async def find(self, target: Target, screen: Screen, roles: Sequence[Role] = ()) -> Target | None:
        """What an action's unquoted target means, spelt as `describe` does. `roles` are those that the step suits."""
        # Counting and placing are exact, so a guess at what is counted would not be the thing asked for.
        if target.loose is None or not target.text or target.ordinal or target.anchor or target.id:
            return None
        return await asyncio.to_thread(self._find, target, screen, roles)

    def _find(self, target: Target, screen: Screen, roles: Sequence[Role]) -> Target | None:
        if matches(target, screen):
            return None
        with self._turn:
            forbid_telemetry()
            element = self._meaning.element(target, screen, roles) if self._meaning else None
            # The very words on a canvas beat a control that only means the same.
            meant = as_meant(target)
            worth_reading = not roles and may_be_drawn(meant, screen) and (element is None or has_drawing(screen))
            lines = self._read(screen) if worth_reading else []
        if drawn_lines(meant, lines):
            return place_of(meant, lines, screen)
        if element is None:
            return None
        described = describe(element, screen)
        return None if described.at and element.point is None else described

    def _read(self, screen: Screen) -> list[Line]:
        return self._reader.lines(screen) if self._reader else []

    @cached_property
    def _meaning(self) -> "Meaning | None":
        try:
            from agent_pod.match.embedding import load_embedder
            from agent_pod.match.meaning import Meaning

            return Meaning(load_embedder(self._model))
        except (ImportError, OSError, ValueError) as error:
            log.warning(
                "Targets are not matched by meaning, because the model %s could not be loaded: %s\n"
                "Set MATCH_MODEL to a folder with tokenizer.json and onnx/model.onnx, or set LOCAL_MATCH=0.",
                self._model,
                str(error).strip().partition("\n")[0],
            )
            return None

    @cached_property
    def _reader(self) -> "Reader | None":
        try:
            from agent_pod.match.ocr import Reader

            return Reader()
        except (ImportError, OSError) as error:
            log.warning("Drawn text is not read: %s\nInstall the match extra again, or set LOCAL_MATCH=0.", error)
            return None
