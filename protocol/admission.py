"""What makes a run impossible, found before any device is touched."""

from collections.abc import Collection, Iterator

from protocol.errors import BadInput
from protocol.spec import RunSpec
from protocol.steps import Claim, Errand, Step
from protocol.urls import check_link, check_web_address
from protocol.variables import names_in

MODEL_REMEDY = "Set VLM_URL (or VLM_PROVIDER) and VLM_MODEL"


def steps_of(spec: RunSpec) -> Iterator[Step]:
    if journey := spec.journey:
        yield from (*journey.setup, *journey.steps, *journey.teardown)


def _at(step: Step) -> str:
    return f"{step.origin}: " if step.origin else ""


def admit(spec: RunSpec, *, has_model: bool, secrets: Collection[str]) -> None:
    if spec.url:
        (check_web_address if spec.platform == "web" else check_link)(spec.url)
    if unset := [name for name in spec.secrets if name not in secrets]:
        raise BadInput(f"The secret {unset[0]} has no value.", "Set it in the environment or in .env.")
    if spec.task is not None and not has_model:
        raise BadInput("This task needs a model, and none is set.", f"{MODEL_REMEDY}, or write it as plain steps.")
    known = {*spec.env, *secrets}
    for where, text in [("", spec.task or ""), *((_at(step), step.text) for step in steps_of(spec))]:
        if unset := [name for name in names_in(text) if name not in known]:
            raise BadInput(
                f"{where}the variable {unset[0]} has no value.",
                f"Set it under env:, list it under secrets:, or pass -e {unset[0]}=VALUE.",
            )
    for step in steps_of(spec):
        if isinstance(step.command, Errand | Claim) and not has_model:
            raise BadInput(
                f"{_at(step)}`{step.text}` is not a plain step, so it needs a model, and none is set.",
                f'{MODEL_REMEDY}, or write it plainly, with texts in quotes: Tap "Save", Verify "Saved" is visible.',
            )
