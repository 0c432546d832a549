"""The steps of a Maestro flow that only run JavaScript."""

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.trace import StepTrace
from formats.maestro.scope import COPIED
from formats.maestro.values import is_true
from formats.text import one_line
from formats.variables import fill
from protocol.errors import AppFault, Undecided
from protocol.journey import AssertTrue, RunScript, Step
from protocol.result import Evidence
from protocol.steps import VisibleCheck
from protocol.targets import quote


async def bind_scripts(session: DeviceSession, step: Step, trace: StepTrace) -> None:
    """Evaluate the ${…} of a step, so that its command can be filled in."""
    all_defined = await session.scripts.bind(step.scripts)
    trace.message = session.scripts.take_log()
    if not all_defined and isinstance(step.command, VisibleCheck) and step.command.negated:
        remedy = "Check the spelling of its names, and that an earlier script sets them."
        raise Undecided(
            "A script in this check is undefined, so its absence proves nothing.", remedy, cause="bad_input"
        )


async def run_script(session: DeviceSession, script: RunScript, trace: StepTrace) -> None:
    if script.source:
        await session.scripts.run(script.source, script.file)
        trace.message = session.scripts.take_log()
    # Its requests may change what the app shows, so to Maestro it is an action.
    session.acted_at = session.now()
    session.invalidate_screen()


def assert_true(session: DeviceSession, check: AssertTrue, trace: StepTrace) -> None:
    def shown(text: str) -> str:
        return quote(one_line(session.secrets.mask(text), 200))

    value = fill(check.condition, session.variables)
    copied = session.variables.get(COPIED) if "copiedText" in check.written else None
    detail = "" if copied is None else f" The copied text is {shown(copied)}."
    trace.proof = "proved"
    if not is_true(value):
        raise AppFault(f"Expected {check.written} to be true, but it is {shown(value)}.{detail}")
    if check.can_fail:
        trace.evidence = (Evidence(text=f"It is {shown(value)}.{detail}"),)
    else:
        trace.proof = None
