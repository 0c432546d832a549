"""Finds the files that a run's `Upload` and `addMedia` steps name."""

from collections.abc import Iterable, Iterator, Mapping

from formats.variables import fill_known
from protocol.journey import Group, Step
from protocol.maestro_steps import MaestroAddMedia
from protocol.spec import RunSpec
from protocol.steps import CompoundStep, EitherStep, UploadStep


def _files_in(command: object) -> Iterator[str]:
    match command:
        case UploadStep():
            yield command.file
        case MaestroAddMedia():
            yield from command.files
        case CompoundStep():
            yield from (file for part in command.parts for file in _files_in(part))
        case EitherStep():
            yield from (file for part in (command.usual, command.other) for file in _files_in(part))


def _with_values(steps: Iterable[Step], values: Mapping[str, str]) -> Iterator[tuple[Step, Mapping[str, str]]]:
    for step in steps:
        yield step, values
        inner = values
        if isinstance(step.command, Group):
            inner = {**values, **{name: fill_known(value, values) for name, value in step.command.env.items()}}
            inner = {name: fill_known(value, inner) for name, value in step.command.defaults.items()} | inner
        yield from _with_values(step.children, inner)


def with_known_values(spec: RunSpec) -> Iterator[tuple[Step, Mapping[str, str]]]:
    """Every step, with the values that its variables are known to have before the run."""
    return _with_values(spec.journey.outer_steps() if spec.journey else (), spec.env)


def uploads_of(spec: RunSpec) -> list[tuple[Step, str]]:
    """Each step that uploads, with its file's name. A variable that is not known before the run stays in the name."""
    if not any(file for step in (spec.journey.all_steps() if spec.journey else ()) for file in _files_in(step.command)):
        return []
    steps = with_known_values(spec)
    return [(step, fill_known(file, values)) for step, values in steps for file in _files_in(step.command)]
