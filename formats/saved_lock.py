"""Makes the recordings that go with a journey which was saved from a model's run."""

from collections.abc import Iterator, Sequence

from formats.lock import step_keys
from formats.variables import variable_names
from protocol.journey import Journey
from protocol.recording import Act, Check, Recording
from protocol.spec import RunSpec
from protocol.steps import AiCheck


def check_recordings(parts: Sequence[Act | Check], journey: Journey, spec: RunSpec) -> Iterator[Recording]:
    """Recordings for the checks that would otherwise need a model."""
    keys = {id(step): key for step, key in step_keys(journey)}
    for part, step in zip(parts, journey.steps, strict=False):
        target = getattr(step.command, "target", None)
        needs_model = isinstance(step.command, AiCheck) or (target is not None and not target.literal)
        if isinstance(part, Check) and needs_model and (part.conditions or part.screens):
            variables = tuple(sorted(variable_names(part.model_dump_json())))
            twin = keys[id(step)].twin
            yield Recording(step=step.text, platform=spec.platform, variables=variables, twin=twin, do=(part,))


def model_remarks(parts: Sequence[Act | Check]) -> list[str]:
    """Name the checks that code cannot decide alone."""
    return [
        f"Needs a model if the screen differs: {part.claim}" if part.screens else f"Needs a model: {part.claim}"
        for part in parts
        if isinstance(part, Check) and not part.conditions
    ]
