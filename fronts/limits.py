"""How much one request may ask for."""

from collections.abc import Mapping, Sequence

from protocol.errors import BadInput
from protocol.journey import Loop, Retry, Step
from protocol.spec import RunSpec

DEEPEST = 100
MOST_PARTS = 500_000
LONGEST = {"task": 100_000, "context": 200_000, "url": 8192} | dict.fromkeys(("app", "profile", "build", "suite"), 255)
MOST_VARIABLES, LONGEST_VALUE = 500, 100_000
MOST_SECRETS, SECRETS_LENGTH = 50, 16_384
MOST_APKS = 50
MOST_CHECKPOINTS, LONGEST_CHECKPOINT = 20, 500
MOST_STEPS = 100_000
MOST_SECONDS = 4 * 3600
MOST_MODEL_STEPS, MOST_TOKENS = 1000, 100_000_000


def check_shape(data: object) -> None:
    """Before anything walks it by recursion, or has to write it as UTF-8."""
    level, parts = [data], 0
    for _ in range(DEEPEST):
        if (parts := parts + len(level)) > MOST_PARTS:
            raise BadInput(f"The request has over {MOST_PARTS:,} parts.")
        try:
            "".join(part for part in level if isinstance(part, str)).encode()
        except UnicodeEncodeError:
            raise BadInput("The request holds half of a surrogate pair, which is not text.") from None
        lists = [(*part, *part.values()) if isinstance(part, Mapping) else part for part in level]
        if not (level := [inner for part in lists if isinstance(part, list | tuple) for inner in part]):
            return
    raise BadInput(f"The request nests deeper than {DEEPEST}.")


def _within(what: str, amount: float, most: int) -> None:
    if not amount <= most:
        raise BadInput(f"{what} is over the limit of {most:,}.")


def check_variables(env: Mapping[str, str], secrets: Mapping[str, str]) -> None:
    _within("The number of variables", len(env), MOST_VARIABLES)
    _within("The number of secrets", len(secrets), MOST_SECRETS)
    _within("The length of a variable", max(map(len, env.values()), default=0), LONGEST_VALUE)
    _within("The length of all secrets together", sum(map(len, secrets.values())), SECRETS_LENGTH)


def _unrolled(steps: Sequence[Step]) -> int:
    def rounds(step: Step) -> int:
        match step.command:
            case Loop(while_=None) as loop:
                return MOST_STEPS if loop.times is None else loop.times
            case Retry(retries=retries):
                return retries + 1
        return 1

    return sum(1 + rounds(step) * max(_unrolled(step.inner), isinstance(step.command, Loop)) for step in steps)


def check_checkpoints(checkpoints: Sequence[str]) -> None:
    _within("The number of checkpoints", len(checkpoints), MOST_CHECKPOINTS)
    _within("The length of a checkpoint", max(map(len, checkpoints), default=0), LONGEST_CHECKPOINT)
    if not all(map(str.strip, checkpoints)):
        raise BadInput("A checkpoint is empty.")


def check_limits(spec: RunSpec) -> None:
    check_checkpoints(spec.checkpoints)
    if spec.checkpoints and spec.journey:  # To pass without them would be a false pass.
        raise BadInput("Checkpoints go with a free-form task, not with steps.", "Write each as a Verify step.")
    for name, most in LONGEST.items():
        _within(f"The length of {name}", len(getattr(spec, name) or ""), most)
    _within("The number of APKs", len(spec.apk), MOST_APKS)
    _within("step_timeout", spec.step_timeout, 3600)
    _within("budgets.seconds", spec.budgets.seconds, MOST_SECONDS)
    _within("budgets.steps", spec.budgets.steps, MOST_MODEL_STEPS)
    _within("budgets.tokens", spec.budgets.tokens, MOST_TOKENS)
    if journey := spec.journey:
        steps = _unrolled((*journey.setup, *journey.steps, *journey.teardown))
        _within("The number of steps, with every repeat counted,", steps, MOST_STEPS)
